"""The public functions that choose between this machine and Ray, or that train and then evaluate."""
