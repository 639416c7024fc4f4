"""Monte Carlo tree search, the same for every game."""
