"""Pick a Pen's hand-written players."""

from gamenight.agents.baseline import Baseline
from gamenight.agents.baselines.pick_a_pen import appraisal, greedy
from gamenight.agents.baselines.pick_a_pen.draft import drafter

BASELINES = {
    "greedy": Baseline(0, greedy.rate),
    "expert": Baseline(0, drafter(appraisal.appraise), appraisal.tables_for),
}
