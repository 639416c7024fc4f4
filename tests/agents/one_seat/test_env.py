import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gamenight.agents import load_agent
from gamenight.agents.one_seat import OneSeatEnv
from gamenight.envs import GamenightError, IllegalMoveError, load_game
from tests.agents.one_seat.referee import Middling, Referee, pick, same
from tests.scenes import all_variants, brief, label, three

MAINFRAMES = [0] * 9 + [24]  # they have no effect, so nobody moves out of turn


def transcript(env, seed=None, games=1):
    """Every step of some games, in which the learner plays its first legal action."""
    steps = []
    for index in range(games):
        steps.append(env.reset(seed=None if index else seed)[0].tobytes())
        steps += finish(env)
    return steps


def finish(env):
    steps, done = [], False
    while not done:
        observation, reward, done, _, _ = env.step(env.action_masks().argmax())
        steps.append((observation.tobytes(), reward))
    return steps


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_gymnasiums_checker_passes_without_a_warning(game, features):
    settings = {"on_illegal": "forfeit", "action_features": features, "opponents": "greedy"}
    env = gymnasium.make(f"gamenight/{game.id}", **three(game).given_options | settings)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


@pytest.mark.parametrize("reward", ["win", "score"])
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_it_shows_and_pays_what_the_aec_environment_does(game, reward):
    game = three(brief(game))
    env = OneSeatEnv(game, opponents=Middling(), action_features=True, reward=reward)
    referee, rng = Referee(game, 5), np.random.default_rng(0)
    for seed in (5, None):
        observation, info = env.reset(seed=seed)
        referee.begin(seat := info["seat"])
        total, done = 0, False
        while not done:
            assert same(observation, referee.seen())
            assert same(env.action_masks(), observation["action_mask"] == 1)
            referee.play(action := pick(rng, info["action_mask"]))
            observation, paid, done, truncated, info = env.step(action)
            total += paid
            assert (done, truncated) == (referee.state.is_terminal, False)
        end = referee.state
        assert same(observation, referee.seen())
        assert total == (end.payoffs() if reward == "win" else end.scores())[seat]
        assert (info["payoff"], info["score"]) == (end.payoffs()[seat], end.scores()[seat])
        assert info["capped"] == end.is_capped
        assert env.game_state.payoffs() == end.payoffs()


def test_the_seat_is_fixed_or_drawn_evenly():
    fixed, drawn = OneSeatEnv("pick_a_pen", players=3, seat=2), OneSeatEnv("pick_a_pen", players=3)
    for seed in range(5):
        assert fixed.reset(seed=seed)[1]["seat"] == fixed.seat == fixed.game_state.player == 2
    seats = [drawn.reset(seed=seed)[1]["seat"] for seed in range(150)]
    assert np.bincount(seats, minlength=3).min() > 30


def test_a_list_of_opponents_sits_clockwise_and_sees_its_history():
    class Witness:
        def __init__(self):
            self.seats, self.history = set(), ()

        def act(self, view):
            self.seats.add(view.seat)
            self.history = view.history
            return view.describe(view.legal_actions[0])

    left, right = Witness(), Witness()
    transcript(OneSeatEnv("pick_a_pen", players=3, seat=1, opponents=[left, right]), seed=0)
    assert (left.seats, right.seats) == ({2}, {0})
    assert len(left.history) > 40


def test_games_that_end_before_the_learners_move_are_skipped_and_counted():
    env = OneSeatEnv("super_hack_override", players=4, max_turns=2, deck=MAINFRAMES)
    skipped = 0
    for seed in range(30):
        _, info = env.reset(seed=seed)
        assert env.game_state.player == info["seat"] < 2
        assert env.action_masks().any()
        skipped += info["skipped_games"]
    assert skipped > 10


def test_a_seat_that_never_moves_is_refused():
    env = OneSeatEnv("super_hack_override", max_turns=1, deck=MAINFRAMES, seat=1)
    with pytest.raises(GamenightError, match="1,000 games running ended before the learner's first move"):
        env.reset(seed=0)


def test_a_seed_repeats_chance_seats_and_opponents_and_spares_a_shared_agent(game):
    shared, twin = load_agent("random", game, seed=1), load_agent("random", game, seed=1)
    env = OneSeatEnv(game, opponents=shared)
    first = transcript(env, seed=3, games=2)
    assert transcript(env, seed=4, games=2) != first
    assert transcript(env, seed=3, games=2) == first == transcript(OneSeatEnv(game), seed=3, games=2)
    env.reset()
    view = env.game_state.view(env.seat)
    assert [shared.act(view) for _ in range(9)] == [twin.act(view) for _ in range(9)]


class Drifter:
    def __init__(self, game, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, view):
        return self.rng.choice(view.legal_actions)


def test_a_seed_reaches_an_opponent_made_by_a_factory(game):
    env = OneSeatEnv(game, opponents=f"{__name__}:Drifter")
    assert transcript(env, seed=3) == transcript(env, seed=3)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(game, duplicate):
    env = OneSeatEnv(game, opponents="greedy")
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    twin = duplicate(env)
    assert finish(env) + transcript(env) == finish(twin) + transcript(twin)


@pytest.mark.parametrize("action", ["illegal", -1, 10**30, "pass the salt"])
def test_an_illegal_action_raises_and_changes_nothing_or_forfeits(action):
    game = load_game("pick_a_pen", players=3)
    strict, twin, lenient = OneSeatEnv(game), OneSeatEnv(game), OneSeatEnv(game, on_illegal="forfeit")
    for env in (strict, twin, lenient):
        before, _ = env.reset(seed=0)
        while env.action_masks().all():
            before, *_ = env.step(0)
    action = strict.action_masks().argmin() if action == "illegal" else action
    with pytest.raises(IllegalMoveError, match="choose from"):
        strict.step(action)
    assert finish(strict) == finish(twin)

    after, reward, done, truncated, info = lenient.step(action)
    assert (reward, info["payoff"], done, truncated) == (-0.5, -0.5, True, False)
    assert same(after, before)
    lenient.reset()
    assert len(finish(lenient)) == 16  # a whole new sheet


def test_it_takes_notation_and_renders_the_learners_view():
    env = OneSeatEnv("super_hack_override", seat=1, render_mode="ansi")
    env.reset(seed=0)
    state = env.game_state
    assert env.render() == state.view(1).text != state.view(0).text
    twin, action = copy.deepcopy(env), state.legal_actions()[-1]
    assert same(env.step(state.describe(action))[0], twin.step(action)[0])


def test_stepping_needs_a_game_in_play(game):
    env = OneSeatEnv(game)
    with pytest.raises(GamenightError, match=r"call reset\(\) first"):
        env.step(0)
    transcript(env)
    assert not env.action_masks().any()
    with pytest.raises(IllegalMoveError, match="the game is over"):
        env.step(0)


@pytest.mark.parametrize("batched", [False, True])
def test_an_opponent_that_breaks_the_rules_is_named_and_forfeits_nothing(game, batched):
    class Cheat:
        def act(self, view):
            return 999

    if batched:
        Cheat.act_batch = lambda self, views: np.full(len(views), 999)
    env = OneSeatEnv(game, seat=0, opponents=Cheat(), on_illegal="forfeit")
    env.reset(seed=0)
    with pytest.raises(GamenightError, match="the opponent Cheat broke the rules: move 999 is not legal"):
        finish(env)
    with pytest.raises(GamenightError, match=r"call reset\(\) first"):
        env.step(0)
    env.reset(seed=0)
    assert env.game_state.player == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seat": 2}, 'seat must be "random" or a whole number from 0 to 1, not 2'),
        ({"seat": "first"}, "seat must be"),
        ({"opponents": "exprt"}, "did you mean expert"),
        ({"opponents": ["random", "greedy"]}, "a list of 1, one for each other seat; this list has 2"),
        ({"opponents": 3}, "not an agent"),
        ({"reward": "points"}, "choose from win, score"),
        ({"encoder": None}, "choose from features, raw"),
        ({"on_illegal": "ignore"}, "choose from raise, forfeit"),
        ({"render_mode": "x"}, "choose from ansi"),
        ({"players": 9}, "from 2 to 4"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(GamenightError, match=message):
        OneSeatEnv("pick_a_pen", **settings)
