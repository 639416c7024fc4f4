"""One game at a time, from Python: the AEC loop and single states, beside PettingZoo and OpenSpiel."""

import random
from functools import partial
from importlib import import_module
from typing import Any

from gamenight.envs import Game, make
from gamenight.training.benchmark.timing import DECISIONS, Bench, Case, Row

AEC = "AEC loop"
PETTINGZOO = "PettingZoo connect_four_v3"
OPEN_SPIEL = "OpenSpiel connect_four"
_STATE_CASES = {"moves only": False, "with observation and mask": True}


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
    state = game.new_state()
    decisions = 0
    while not state.is_terminal:
        if state.is_chance:
            outcomes, probs = zip(*state.chance_outcomes(), strict=True)
            state.apply(rng.choices(outcomes, probs)[0])
            continue
        if observed:
            view = state.view(state.player)
            _ = view.observation, view.action_mask
        legal = state.legal_actions()
        state.apply(legal[int(rng.random() * len(legal))])
        decisions += 1
    return decisions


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
        (Row(name, case, DECISIONS), partial(play, observed, random.Random(0)))
        for name, play in players.items()
        for case, observed in _STATE_CASES.items()
    ]
    return bench.timed(cases)
