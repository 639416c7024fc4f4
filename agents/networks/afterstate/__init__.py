"""Playing by a learned value of afterstates: the positions that a turn's last action, its stop, leaves."""
