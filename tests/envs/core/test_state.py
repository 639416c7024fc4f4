import gc
import pickle

import numpy as np
import pytest

from gamenight.envs import GamenightError, IllegalMoveError, State, load_game, make
from gamenight.envs.contract.playing import play_on
from gamenight.envs.core.moves import share_out
from tests.scenes import play, scene

ROLL = "pen red 1; pen orange 2; pen green 3; pen blue 4; pen purple 5"


def test_an_unknown_game_names_the_known_ones():
    with pytest.raises(
        GamenightError, match=r"unknown game 'pick_a_pan' \(did you mean pick_a_pen\?\); choose from"
    ):
        load_game("pick_a_pan")
    assert load_game(" Pick_A_Pen ", players=np.int64(3)).players == 3


@pytest.mark.parametrize("move", [80, -1, 2**70, 1.0, np.float32(1), True, None, "take pink r1c1", [1], b"1"])
def test_a_bad_move_gets_one_line_with_the_choices_and_changes_nothing(move):
    state = scene("pick_a_pen", ROLL)
    before = state.view(0).text
    with pytest.raises(
        IllegalMoveError, match=r"choose from 0 \(take red r1c1\), 1 .* and 56 more$"
    ) as error:
        state.apply(move)
    assert "\n" not in str(error.value)
    assert (state.view(0).text, len(state.view(0).history)) == (before, 5)


def test_no_move_follows_the_end(game):
    *_, state = play_on(game.new_state(), np.random.default_rng(0))
    assert (state.legal_actions(), state.chance_outcomes()) == ([], [])
    with pytest.raises(IllegalMoveError, match="the game is over"):
        state.apply(0)


def test_clones_and_pickles_are_independent():
    state = scene("pick_a_pen", ROLL)
    for twin in (state.clone(), pickle.loads(pickle.dumps(state))):
        assert play(twin, "take blue r1c1").scores() == [4, 0]
        assert twin.view(1).history[-2:] == ("pen purple 5", "take blue r1c1")
    assert (state.scores(), state.player) == ([0, 0], 0)


def test_a_view_keeps_no_path_to_its_state():
    state = scene("pick_a_pen", ROLL)
    view = state.view(0)
    assert view.observation.any()
    assert not np.shares_memory(view.batched.positions.records, state.position)
    reached = [view]
    for _ in range(4):
        reached = gc.get_referents(*(one for one in reached if not isinstance(one, type)))
        assert not any(isinstance(one, State) for one in reached)


def test_an_observation_puts_the_observer_first(game):
    state = scene("pick_a_pen", ROLL, "take blue r1c2")
    for seat, place in ((0, 0), (1, 1)):
        numbers = game.encoder().unpack(state.view(seat).observation)["number"]
        assert np.argwhere(numbers).tolist() == [[place, 0, 1]]
        assert numbers[place, 0, 1] == pytest.approx(4 / 6)


@pytest.mark.parametrize(
    ("winners", "expected"),
    [(0b01, [1, -1]), (0b11, [0, 0]), (0b010, [-0.5, 1, -0.5]), (0b0101, [1 / 3, -1 / 3, 1 / 3, -1 / 3])],
)
def test_payoffs_follow_the_win_shares(winners, expected):
    payoffs = np.zeros(len(expected))
    share_out(winners, len(expected), payoffs)
    assert payoffs == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoder": "pixels"}, "unknown encoder 'pixels'; choose from features, raw"),
        ({"reward": "points"}, "choose from win, score"),
        ({"on_illegal": "ignore"}, "choose from raise, forfeit"),
        ({"render_mode": "svg"}, "choose from ansi"),
        ({"max_cycles": 0}, "max_cycles must be a whole number from 1"),
    ],
)
def test_bad_settings_of_an_environment_are_named(settings, message):
    with pytest.raises(GamenightError, match=message):
        make("pick_a_pen", **settings)


def test_an_environment_starts_from_a_copy_of_a_given_state():
    state, env = scene("pick_a_pen", ROLL, "take blue r1c1"), make("pick_a_pen")
    with pytest.raises(GamenightError, match=r"call reset\(\) first"):
        env.step(0)
    env.reset(options={"state": state})
    assert env.agent_selection == "player_1"
    env.step("take purple r1c1")
    assert (env.unwrapped.game_state.scores(), state.scores()) == ([4, 5], [4, 0])
    with pytest.raises(GamenightError, match="must be a State of"):
        make("pick_a_pen", level=2).reset(options={"state": state})


def test_pettingzoo_makes_the_games_by_id():
    import pettingzoo

    env = pettingzoo.make("aec", "gamenight/pick_a_pen-v0", players=3, level=2)
    env.reset(seed=0)
    assert env.agents == ["player_0", "player_1", "player_2"]
    assert list(env.last()[0]) == ["observation", "action_mask"]
