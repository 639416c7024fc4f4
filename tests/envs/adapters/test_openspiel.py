import copy
import gc
import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.observation import make_observation

from gamenight.envs import GamenightError, IllegalMoveError, load_game
from gamenight.envs.adapters.openspiel import spiel_game, spiel_state
from gamenight.envs.contract.playing import play_on, random_move
from tests.scenes import all_tables, all_variants, full_variants, label, scene


def short(game):
    limits = {"super_hack_override": {"max_turns": 30}, "code_omega": {"rounds": 2, "timer": 6}}
    return game.with_options(**limits.get(game.name, {}))


def walk(game, seed=0):
    """One random game, as a single OpenSpiel state at each of its positions."""
    state, rng = spiel_game(game).new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        yield state
        state.apply_action(random_move(state.game_state, rng))
    yield state


def after(game, moves):
    return next(
        state for index, state in enumerate(walk(game)) if index >= moves and state.current_player() >= 0
    )


@pytest.mark.parametrize("game", [game for game in all_tables() if game.players <= 3], ids=label)
def test_random_sim_test(game):
    pyspiel.random_sim_test(spiel_game(short(game)), 1, True, False)


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_openspiel_sees_the_same_game(game):
    game = short(game)
    theirs = spiel_game(game).new_initial_state()
    for index, ours in enumerate(play_on(game.new_state(), np.random.default_rng(0))):
        for move in ours.move_ids[len(theirs.history()) :]:
            theirs.apply_action(move)
        assert (theirs.is_chance_node(), theirs.returns()) == (ours.is_chance, ours.payoffs())
        if ours.is_chance:
            assert theirs.chance_outcomes() == ours.chance_outcomes()
        elif index % 5 == 0 and not ours.is_terminal:
            assert (theirs.current_player(), theirs.legal_actions()) == (ours.player, ours.legal_actions())
            action = ours.legal_actions()[-1]
            assert theirs.action_to_string(action) == ours.describe(action)
            assert np.array_equal(theirs.observation_tensor(1), ours.view(1).observation)
            assert theirs.observation_string(1) == ours.view(1).text
    assert theirs.is_terminal()


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        (
            "pick_a_pen(level=3,bonus=true)",
            "pick_a_pen",
            {"level": 3, "rows": 5, "columns": 5, "bonus": True},
        ),
        ("penk(players=3,row_values=[1;1;2;2;9])", "penk", {"players": 3, "row_values": (1, 1, 2, 2, 9)}),
        ("super_hack_override(players=4)", "super_hack_override-v0", {"players": 4}),
        ("super_hack_override_v1(size=small)", "super_hack_override", {"size": "small"}),
        ("code_omega(side=hard)", "code_omega", {"side": "hard", "rounds": None}),
    ],
)
def test_game_strings_set_options_and_round_trip(text, name, options):
    game = pyspiel.load_game("gamenight_" + text)
    assert game.game == pyspiel.load_game(str(game)).game == load_game(name, **options)


def test_bad_input_is_refused():
    with pytest.raises(GamenightError, match="players must be"):
        pyspiel.load_game("gamenight_penk(players=9)")
    with pytest.raises(GamenightError, match=r"written like \[1;2;3\]"):
        pyspiel.load_game("gamenight_penk(row_values=many)")
    with pytest.raises(GamenightError, match="up to 2,147,483,647"):
        spiel_game(load_game("code_omega", board_seed=2**40))
    with pytest.raises(GamenightError, match="expected a State"):
        spiel_state(scene("penk").view(0))
    state = spiel_game("penk").new_initial_state()
    with pytest.raises(IllegalMoveError):
        state.apply_action(99)
    assert (state.history(), state.action_to_string(0, 3)) == ([], "move 3")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_copy_is_whole_and_independent(duplicate):
    state = after(load_game("super_hack_override", players=3), 40)
    known, moves, twin = state.information_state_string(1), state.history(), duplicate(state)
    state.apply_action(state.legal_actions()[0])
    del state
    gc.collect()
    assert (twin.clone().information_state_string(1), twin.history()) == (known, moves)


def test_observers():
    game, state = spiel_game("super_hack_override"), after(load_game("super_hack_override"), 30)
    raw = make_observation(game, params={"encoder": "raw"})
    raw.set_from(state, 0)
    assert np.array_equal(raw.tensor, state.game_state.view(0, "raw").observation)
    assert list(raw.dict) == list(game.game.encoder("raw").slices)
    public = pyspiel.IIGObservationType(perfect_recall=False, private_info=pyspiel.PrivateInfoType.NONE)
    assert make_observation(game, public) is None
    step = rl_environment.Environment(game).reset()
    assert len(step.observations["info_state"][0]) == game.game.encoder().size


def test_an_information_state_forgets_nothing_that_the_position_does():
    one, other = (scene("penk", dice) for dice in ("die 1; die 2", "die 2; die 1"))
    one, other = spiel_state(one), spiel_state(other)
    assert one.observation_string(0) == other.observation_string(0)
    assert one.information_state_string(0) != other.information_state_string(0)


@pytest.mark.parametrize("game", full_variants("super_hack_override", "code_omega"), ids=label)
def test_resampling_keeps_what_the_seat_knows_and_redeals_the_rest(game):
    sampler, redealt, choices = np.random.default_rng(0).random, 0, {}
    for index, state in enumerate(walk(short(game).with_options(players=3))):
        if index % 7:
            continue
        for seat in range(3):
            twin = state.resample_from_infostate(seat, sampler)
            assert twin.information_state_string(seat) == state.information_state_string(seat)
            assert twin.history() == []
            redealt += twin.game_state.position.tobytes() != state.game_state.position.tobytes()
            if twin.current_player() >= 0:  # IS-MCTS files its nodes under the mover's string
                key = twin.information_state_string()
                assert choices.setdefault(key, twin.legal_actions()) == twin.legal_actions()
    assert redealt


def test_resampling_an_open_game_is_a_clone():
    state = after(load_game("penk"), 20)
    assert state.resample_from_infostate(0, lambda: 0.5).history() == state.history()


def test_mcts_finds_the_move_that_an_exhaustive_search_proves_best():
    def value(state):
        if state.is_terminal:
            return state.payoffs()[0]
        return (min if state.player else max)(values(state).values())

    def values(state):
        children = {action: state.clone() for action in state.legal_actions()}
        for action, child in children.items():
            child.apply(action)
        return {action: value(child) for action, child in children.items()}

    # The last two moves of a 2x2 sheet come from one roll of the pens, so no chance is left.
    game, rng, tried = load_game("pick_a_pen", rows=2, columns=2), np.random.RandomState(0), 0
    for seed in range(30):
        *_, state, _, _ = (one.clone() for one in walk(game, seed))
        worth = values(state.game_state)
        if len(set(worth.values())) > 1:
            rollouts = mcts.RandomRolloutEvaluator(1, rng)
            bot = mcts.MCTSBot(state.get_game(), 2, 100, rollouts, random_state=rng)
            assert worth[bot.step(state)] == (min if state.current_player() else max)(worth.values())
            tried += 1
    assert tried >= 3


def test_is_mcts_runs_with_its_own_sampler_at_a_table_of_three():
    state = after(load_game("super_hack_override", players=3, max_turns=12), 30)
    bot = ismcts.ISMCTSBot(state.get_game(), mcts.RandomRolloutEvaluator(1), 2, 150)
    policy, action = bot.step_with_policy(state)
    assert action in state.legal_actions()
    assert sorted(move for move, _ in policy) == state.legal_actions()


def test_mccfr_gives_a_policy_over_the_legal_actions():
    game = spiel_game(load_game("super_hack_override", max_turns=4))
    solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
    for _ in range(20):
        solver.iteration()
    assert len(solver._infostates) > 40
    state = after(game.game, 0)
    odds = solver.average_policy().action_probabilities(state)
    assert (sorted(odds), sum(odds.values())) == (state.legal_actions(), pytest.approx(1))


@pytest.mark.parametrize("name", ["pick_a_pen", "penk"])
def test_a_game_keeps_within_the_declared_lengths(name):
    game, rng = spiel_game(name), np.random.default_rng(0)
    state = game.new_initial_state()
    while not state.is_terminal():
        state.apply_action(int(rng.choice(state.legal_actions())))
    assert (
        game.max_game_length()
        < len(state.history())
        <= min(game.max_history_length(), game.max_move_number())
    )
