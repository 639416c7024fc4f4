"""Playing by a learned value of the positions in which a turn can end."""
