"""Driving an algorithm: the checks before it starts, the trainer's loop, and the run's folder."""
