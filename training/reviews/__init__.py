"""Judging every move of recorded games."""
