import pytest

from gamenight.envs.contract import CHECKS
from tests.scenes import all_tables, all_variants, brief, full_variants, label

UNDER_BOUNDS_CHECKS = {"bounds_hold_in_the_longest_games", "samples_play_on_to_an_end"}
ONE_OF_EACH_GAME = {game.name: game for game in full_variants()}.values()


def case(game, check):
    starts_python = check == "another_process_plays_the_same_game"
    is_slow = game not in (ONE_OF_EACH_GAME if starts_python else all_variants())
    marks = [pytest.mark.bounds] * (check in UNDER_BOUNDS_CHECKS) + [pytest.mark.slow] * is_slow
    return pytest.param(game, check, marks=marks, id=f"{label(game)}-{check}")


@pytest.mark.parametrize(("game", "check"), [case(game, check) for game in all_tables() for check in CHECKS])
def test_contract(game, check):
    CHECKS[check](brief(game))
