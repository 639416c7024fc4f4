import pytest

from gamenight.envs.contract import CHECKS
from tests.scenes import all_tables, brief, label

UNDER_BOUNDS_CHECKS = {"bounds_hold_in_the_longest_games", "samples_play_on_to_an_end"}


@pytest.mark.parametrize(
    "check",
    [pytest.param(name, marks=[pytest.mark.bounds] * (name in UNDER_BOUNDS_CHECKS)) for name in CHECKS],
)
@pytest.mark.parametrize("game", all_tables(), ids=label)
def test_contract(game, check):
    CHECKS[check](brief(game))
