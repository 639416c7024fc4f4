import numpy as np
import pytest

from gamenight.envs import GamenightError, make, text_observation
from gamenight.envs.contract.playing import env_of, pick, positions
from tests.scenes import all_variants, brief, label, offered, scene, three

MOVES = "## Your legal moves\n"


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_a_game_can_be_played_from_its_text_alone(game):
    game = three(brief(game))
    words, numbers, rng = env_of(game, encoder="text"), env_of(game), np.random.default_rng(0)
    words.reset(seed=0)
    numbers.reset(seed=0)
    while not words.game_state.is_terminal:
        seen, agent = words.observe(words.agent_selection), words.agent_selection
        listed = seen["observation"].partition(MOVES)[2].splitlines()
        assert listed == offered(numbers.game_state)
        action = pick(seen, rng)
        if rng.random() < 0.1:
            assert words.observation_space(agent).contains(seen)
        words.step(listed[numbers.game_state.legal_actions().index(action)])
        numbers.step(action)
    assert words.rewards == numbers.rewards
    assert all(MOVES not in words.observe(agent)["observation"] for agent in words.agents)


def test_the_text_has_the_rules_the_latest_moves_and_the_position():
    state = scene("penk", "die 1; die 2; die 2; die 4; die 5; die J", row_values=(1, 2, 3, 4, 77))
    text = text_observation(state.view(1))
    assert text.startswith("# Penk!\nYou are in seat 1.")
    assert "worth 1, 2, 3, 4, 77" in text
    assert "die 4\ndie 5\ndie J" in text
    assert text.endswith(state.view(1).text)


@pytest.mark.parametrize("game", all_variants("super_hack_override", "code_omega"), ids=label)
def test_redealing_what_a_seat_cannot_see_leaves_its_text_alone(game):
    rng = np.random.default_rng(0)
    for state in positions(brief(game))[::4]:
        for view in map(state.view, range(game.players)):
            assert text_observation(view.sample(rng).view(view.seat)) == text_observation(view)


def test_a_forfeited_game_offers_no_move():
    env = make("penk", encoder=" Text ", on_illegal="forfeit")
    env.reset(seed=0)
    env.step("fly away")
    assert env.rewards == {"player_0": -1, "player_1": 1}
    assert MOVES not in env.observe("player_0")["observation"]


def test_bad_input_names_the_choices():
    with pytest.raises(GamenightError, match=r"did you mean text\?\); choose from features, raw, text"):
        make("penk", encoder="txt")
    with pytest.raises(GamenightError, match=r"state\.view\(seat\)"):
        text_observation(scene("penk"))
