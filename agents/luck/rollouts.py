"""Valuing positions by playing on from them."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.agents.luck.values import Values, with_results
from gamenight.envs import Game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import Rules
from gamenight.envs.core.fields import field_bytes
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.streams import derive_seeds, streams_from
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints, Records

_ROLLOUTS = 32  # for a value
_AT_ONCE = 2048


class Horizon(NamedTuple):
    """After so many decisions, a game that is not over is worth its `values`."""

    decisions: int
    values: Values


def sampled_worlds(game: Game, concealed: Records, count: int) -> tuple[Positions, Records]:
    """Positions that agree with the one that a mover sees, and a stream of chance for each.

    They follow from what the mover sees, and from nothing else.
    """
    streams = streams_from(derive_seeds(zlib.crc32(field_bytes(concealed)), "worlds", count))
    worlds = Positions(concealed, game.setup, np.zeros(1, np.int64)).take(np.zeros(count, np.int64))
    _kernels(game.definition.rules).deal(worlds.records, game.setup, streams)
    return worlds, streams


def played_out(
    agent: BatchAgent,
    starts: Positions,
    streams: Records,
    first_action: int | None = None,
    horizon: Horizon | None = None,
) -> Floats:
    """Win shares by [position, seat], with the agent in every seat. Like arguments give like games."""
    game, live = agent.game, np.arange(len(streams))
    positions, streams = starts.take(live), streams.take(live)
    play, weights = _kernels(game.definition.rules).play, move_buffer(game.definition.num_outcomes)
    if first_action is not None:
        play(live, positions.records, game.setup, streams, np.full(len(live), first_action), weights)
    agent.reseed(np.random.default_rng(0))
    for _ in range(horizon.decisions if horizon else game.max_decisions):
        if not len(live := np.flatnonzero(positions.records["player"] >= 0)):
            break
        actions = agent.choose(movers_views([game], positions.take(live)))
        play(live, positions.records, game.setup, streams, actions, weights)
    return with_results(horizon.values if horizon else _unfinished, game, positions)


def rollout_values(agent: BatchAgent, positions: Positions) -> Floats:
    """The mean result of some games from each position."""
    rows = np.arange(len(positions.records)).repeat(_ROLLOUTS)
    streams = streams_from(derive_seeds(0, "rollouts", len(rows)))
    parts = (slice(first, first + _AT_ONCE) for first in range(0, len(rows), _AT_ONCE))
    shares = np.concatenate([played_out(agent, positions.take(rows[part]), streams[part]) for part in parts])
    means: Floats = shares.reshape(len(positions.records), _ROLLOUTS, -1).mean(1)
    return means


def _unfinished(positions: Positions) -> Floats:
    raise AssertionError("a game has more decisions than its max_decisions")


class _Kernels(NamedTuple):
    deal: Callable[[Records, Records, Records], None]
    play: Callable[[Ints, Records, Records, Records, Ints, Ints], None]


@cache
def _kernels(rules: Rules) -> _Kernels:
    apply_action, settle, redeal = rules.apply_action, moves_of(rules).settle, moves_of(rules).redeal

    @kernel
    def deal(records: Records, setups: Records, streams: Records) -> None:
        for row in range(len(records)):
            redeal(records[row], setups[0], int(records[row].player), streams[row])

    @kernel
    def play(
        rows: Ints, records: Records, setups: Records, streams: Records, actions: Ints, weights: Ints
    ) -> None:
        for index in range(len(rows)):
            apply_action(records[rows[index]], setups[0], actions[index])
            settle(records[rows[index]], setups[0], streams[rows[index]], weights)

    return _Kernels(deal, play)
