"""`exploit --exact`: the whole tree of a small game, and exact best responses in it."""
