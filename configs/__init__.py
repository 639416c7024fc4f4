"""One training config per variant, named after it."""
