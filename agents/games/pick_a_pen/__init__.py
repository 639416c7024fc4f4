"""Pick a Pen's hand-written players, and its patterns."""

from typing import Any

from gamenight.agents.baseline import Baseline, register_baseline
from gamenight.agents.networks.patterns import register_patterns
from gamenight.envs.kit import Floats, Ints, Stream, compiled
from gamenight.envs.pick_a_pen.position import Position, Setup

from . import appraisal, greedy
from .draft import drafter
from .patterns import PATTERNS

_plan = drafter(appraisal.appraise)


@compiled
def _expert(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Any, stream: Stream
) -> None:
    _plan(position, setup, actions, action_values, tables, 0)


register_baseline("pick_a_pen-v0", "greedy", Baseline(0, greedy.rate))
register_baseline("pick_a_pen-v0", "expert", Baseline(0, _expert, appraisal.tables_for))
register_patterns("pick_a_pen-v0", PATTERNS)
