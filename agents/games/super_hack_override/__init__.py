"""Super Hack Override's hand-written players. Each looks as far as the end of the current turn."""

from gamenight.agents.baseline import Baseline, register_baseline

from . import expert, greedy

register_baseline("super_hack_override-v0", "greedy", Baseline(0, greedy.rate, lambda options: False))
register_baseline("super_hack_override-v0", "staller", Baseline(0, greedy.rate, lambda options: True))
register_baseline("super_hack_override-v0", "expert", Baseline(0, expert.rate, expert.weights))
