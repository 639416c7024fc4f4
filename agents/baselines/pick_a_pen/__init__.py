"""Pick a Pen's hand-written players."""

from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines.pick_a_pen import expert, greedy

BASELINES = {"greedy": Baseline(0, greedy.rate), "expert": Baseline(0, expert.rate, expert.prepare)}
