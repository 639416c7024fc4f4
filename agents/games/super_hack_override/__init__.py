"""Super Hack Override's hand-written players. Each looks as far as the end of the current turn."""

from gamenight.agents.baseline import Baseline, register_baseline

from . import expert, greedy

register_baseline("super_hack_override", "greedy", Baseline(0, greedy.rate, lambda options: False))
register_baseline("super_hack_override", "staller", Baseline(0, greedy.rate, lambda options: True))
register_baseline("super_hack_override", "expert", Baseline(0, expert.rate, expert.weights))
