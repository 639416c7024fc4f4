"""Reading, merging and checking the settings of a run."""
