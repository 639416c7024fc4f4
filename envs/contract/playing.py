"""Seeded random play, and comparisons, for the checks to share."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from gamenight.envs.adapters.aec import GameEnv, make
from gamenight.envs.core.game import Game
from gamenight.envs.core.state import State
from gamenight.envs.core.view import View


def require(holds: object, fault: str, state: State | None = None) -> None:
    """An assertion that `python -O` keeps."""
    if not holds:
        where = f", after the moves {state.move_ids}" if state else ""
        raise AssertionError(fault + where)


def env_of(game: Game, **settings: Any) -> GameEnv:
    return make(game.id, **game.given_options, **settings)


def random_move(state: State, rng: np.random.Generator) -> int:
    if state.is_chance:
        outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
        return int(rng.choice(outcomes, p=probabilities))
    legal = state.legal_actions()
    require(legal, "a live position has no legal action", state)
    return legal[rng.integers(len(legal))]


def play_on(state: State, rng: np.random.Generator) -> Iterator[State]:
    """Plays `state` itself to the end, yielding it at every position."""
    decisions = 0
    while not state.is_terminal:
        yield state
        decisions += not state.is_chance
        require(decisions <= state.game.max_decisions, "a game outlasts max_decisions")
        state.apply(random_move(state, rng))
    yield state


@lru_cache(1)
def positions(game: Game, most: int = 120) -> list[State]:
    """Positions spread over three random games, with their starts and ends. Do not play on them."""
    rng, chosen = np.random.default_rng(0), []
    for _ in range(3):
        start, *middle, end = (_kept(state) for state in play_on(game.new_state(), rng))
        deciding = [index for index, state in enumerate(middle) if not state.is_chance]
        picks = {*rng.permutation(deciding)[: most // 4], *rng.permutation(len(middle))[: most // 12]}
        chosen += [start, *(middle[index] for index in sorted(picks)), end]
    return chosen


def _kept(state: State) -> State:
    state.view(0)  # brings the history up to date, or each clone would work it out from the start
    return state.clone()


def pick(observed: dict[str, Any], rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(observed["action_mask"])))


def advance(env: GameEnv, rng: np.random.Generator) -> tuple[Any, ...]:
    """One random step of an environment. Returns all that the agent saw and did."""
    observed, reward, terminated, truncated, _ = env.last()
    action = None if terminated or truncated else pick(observed, rng)
    arrays = [array.tobytes() for array in observed.values()]
    seen = (env.agent_selection, reward, terminated, truncated, action, *arrays)
    env.step(action)
    return seen


def transcript(env: GameEnv, most: int = 150) -> str:
    """A digest of random play from where the environment stands."""
    rng = np.random.default_rng(0)
    steps = [advance(env, rng) for _ in env.agent_iter(most)]
    return hashlib.sha256(repr(steps).encode()).hexdigest()


def contents(view: View) -> dict[str, Any]:
    """All that a view gives, in a form that `==` compares."""
    return {
        "who is to move": view.player,
        "observation": view.observation.tobytes(),
        "raw observation": view.encode("raw").tobytes(),
        "mask": view.action_mask.tobytes(),
        "action features": view.action_features.tobytes(),
        "text": view.text,
        "history": view.history,
        "record": view.batched.positions.records.tobytes(),
    }
