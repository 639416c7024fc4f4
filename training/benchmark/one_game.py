"""One game at a time, from Python: the AEC loop and single states, beside PettingZoo and OpenSpiel."""

import random
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any

from gamenight.envs import Game, State, make
from gamenight.training.benchmark.timing import DECISIONS, Bench, Case, Row

AEC = "AEC loop"
PETTINGZOO = "PettingZoo connect_four_v3"
OPEN_SPIEL = "OpenSpiel connect_four"
STATE_CASES = {"moves only": False, "with observation and mask": True}
CLONE_CASES = {"a clone's view": False, "a clone's history": True}
CLONED_AFTER = (100, 2000)  # moves
_CLONES = 20


def _play_aec(env: Any, rng: random.Random) -> int:
    """Plays a game at random, and returns its decisions. Ours and PettingZoo's both go through here."""
    env.reset()
    decisions = 0
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            env.step(None)
        else:
            legal = seen["action_mask"].view(bool).nonzero()[0]
            env.step(legal[int(rng.random() * len(legal))])
            decisions += 1
    return decisions


def aec(bench: Bench) -> list[Row]:
    envs = {game.variant: make(game.id, **game.given_options) for game in bench.games}
    try:
        envs[PETTINGZOO] = import_module("pettingzoo.classic.connect_four.connect_four").env()
    except ImportError:
        bench.skip(f"{PETTINGZOO}: pip install pygame-ce")
    for env in envs.values():
        env.reset(seed=0)
    play = partial(_play_aec, rng=random.Random(0))
    return bench.timed([(Row(name, AEC, DECISIONS), partial(play, env)) for name, env in envs.items()])


def _play_state(game: Game, observed: bool, rng: random.Random) -> int:
    """Chance is drawn here, and its moves count."""
    state = game.new_state()
    moves = 0
    while not state.is_terminal:
        if state.is_chance:
            ticket = rng.random()
            for move, prob in state.chance_outcomes():  # noqa: B007
                if (ticket := ticket - prob) < 0:
                    break
        else:
            if observed:
                view = state.view(state.player)
                _ = view.observation, view.action_mask
            legal = state.legal_actions()
            move = legal[int(rng.random() * len(legal))]
        state.apply(move)
        moves += 1
    return moves


def _play_open_spiel(game: Any, observed: bool, rng: random.Random) -> int:
    state = game.new_initial_state()
    decisions = 0
    while not state.is_terminal():
        if observed:
            _ = state.observation_tensor(), state.legal_actions_mask()
        legal = state.legal_actions()
        state.apply_action(legal[int(rng.random() * len(legal))])
        decisions += 1
    return decisions


def state(bench: Bench) -> list[Row]:
    players = {game.variant: partial(_play_state, game) for game in bench.games}
    try:
        players[OPEN_SPIEL] = partial(_play_open_spiel, import_module("pyspiel").load_game("connect_four"))
    except ImportError:
        bench.skip(f"{OPEN_SPIEL}: pip install open-spiel")
    cases: list[Case] = [
        (Row(name, case, "moves/s"), partial(play, observed, random.Random(0)))
        for name, play in players.items()
        for case, observed in STATE_CASES.items()
    ]
    return bench.timed(cases)


def _after(game: Game, moves: int) -> State:
    """At Code Omega no seat then calls done, so every race lasts as long as it can."""
    state = game.new_state()
    for _ in range(moves):
        state.apply(state.chance_outcomes()[0][0] if state.is_chance else state.legal_actions()[0])
    return state


def _view_a_clone(state: State, reads_history: bool) -> int:
    for _ in range(_CLONES):
        view = state.clone().view(0)
        _ = view.observation, reads_history and view.history
    return _CLONES


def clones(bench: Bench) -> list[Row]:
    """At Code Omega, whose games can be the longest."""
    cases: list[Case] = []
    for game in (one for one in bench.games if one.name == "code_omega"):
        for moves, (case, reads) in product(CLONED_AFTER, CLONE_CASES.items()):
            work = partial(_view_a_clone, _after(game.with_options(rounds=100), moves), reads)
            cases.append((Row(game.variant, f"{case} after {moves:,} moves", "views/s"), work))
    return bench.timed(cases)
