"""Measuring how strong an agent is. Nothing here needs torch."""
