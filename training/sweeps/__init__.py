"""A grid of settings times seeds: its runs, and what they show."""
