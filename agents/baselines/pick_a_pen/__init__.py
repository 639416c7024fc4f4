"""Pick a Pen's hand-written players."""

from typing import Any

from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines.pick_a_pen import appraisal, greedy
from gamenight.agents.baselines.pick_a_pen.draft import drafter
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.streams import Stream
from gamenight.envs.pick_a_pen.position import Position, Setup
from gamenight.envs.support.arrays import Floats, Ints

_plan = drafter(appraisal.appraise)


@compiled
def _expert(
    position: Position, setup: Setup, actions: Ints, worth: Floats, tables: Any, stream: Stream
) -> None:
    _plan(position, setup, actions, worth, tables, 0)


BASELINES = {
    "greedy": Baseline(0, greedy.rate),
    "expert": Baseline(0, _expert, appraisal.tables_for),
}
