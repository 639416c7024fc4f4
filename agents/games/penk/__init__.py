"""Penk!'s hand-written players."""

from gamenight.agents.baseline import Baseline, register_baseline

from . import expert, forecasts, greedy

register_baseline("penk-v0", "greedy", Baseline(0, greedy.rate))
register_baseline("penk-v0", "expert", Baseline(0, expert.rate, forecasts.prepare))
