"""Super Hack Override's hand-written players. Each looks as far as the end of the current turn."""

from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines.super_hack_override import expert, greedy

BASELINES = {
    "greedy": Baseline(0, greedy.rate, lambda options: False),
    "staller": Baseline(0, greedy.rate, lambda options: True),
    "expert": Baseline(0, expert.rate, expert.weights),
}
