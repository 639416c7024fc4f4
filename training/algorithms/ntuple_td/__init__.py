"""`--algo lookahead` at a game with patterns: each board's final score, learned by TD(lambda)."""
