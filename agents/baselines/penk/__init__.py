"""Penk!'s hand-written players."""

from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines.penk import expert, forecasts, greedy

BASELINES = {"greedy": Baseline(0, greedy.rate), "expert": Baseline(0, expert.rate, forecasts.prepare)}
