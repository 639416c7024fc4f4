"""`--algo lookahead`: a value of the position after a turn, learned by TD(lambda) in self-play."""
