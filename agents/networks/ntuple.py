"""The n-tuple network's forward pass in compiled code: each board's final score, from the patterns on it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.analysis import win_shares
from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.networks.decisions import MARGIN, PAYOFF, Network, OwnEncoder
from gamenight.agents.networks.patterns import FINISHED, Patterns, patterns_of
from gamenight.agents.networks.sampling import best_rows
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.definition import Rules
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.core.state_kernels import NO_ACTION
from gamenight.envs.support.arrays import Floats, Ints, Tensors

WIDTH, LINEAR = 16, 4  # units, and those of them that have no ReLU; fixed, so that the loops unroll
GAIN, SHIFT = 0, 1  # of each unit, at a stage
_SMALLEST_SLICE = 16
_BREADTH = 8  # moves followed up in play; in training, more games teach more
_LOGISTIC = 1.7  # the slope that fits a logistic curve to a normal one


class _Layers(NamedTuple):
    """Mirrors `gamenight.training.algorithms.ntuple_td.network`, in points."""

    table: Floats
    by_stage: Floats
    level: Floats
    shown: Ints  # these two are room to work in
    sums: Floats


class NTupleValue:
    def __init__(
        self, name: str, game: Game, patterns: Patterns, weights: Tensors, score_unit: float
    ) -> None:
        shapes = {
            "table": (patterns.kinds(game.settings), WIDTH),
            "shared": (2, WIDTH),
            "by_stage": (patterns.stages, 2, WIDTH),
            "level": (patterns.stages,),
            "variance": (patterns.stages,),
        }
        if {key: array.shape for key, array in weights.items()} != shapes:
            raise GamenightError(f"{name} has other shapes than the boards of {game!r}")
        self._game = game
        self._version = patterns.version
        self._unit = score_unit
        by_stage = (weights["by_stage"] + weights["shared"]) * np.array([[score_unit], [1]])
        arrays = (weights["table"], by_stage, weights["level"] * score_unit)
        self._arrays = tuple(np.array(array, np.float32) for array in arrays)
        self._variance_to_come = np.cumsum(weights["variance"][::-1])[::-1] * score_unit**2

    @property
    def patterns(self) -> Patterns:
        """Looked up, so that a pickle holds no compiled code, which another process finds in the cache."""
        return next(one for one in patterns_of(self._game).values() if one.version == self._version)

    def rate(self, views: Views, rows: Ints, threads: int, breadth: int = 0) -> Floats:
        """For those `rows` of the views, each legal action's value in points, less the best one's."""
        action_values = np.zeros(len(views.legal_actions))
        given = (views.positions, views.legal_actions, views.offsets)
        rate = _kernels(self.patterns).rate

        def rate_slice(part: Ints) -> None:
            rate(part, *given, self._layers(), breadth, action_values)  # each thread needs its own scratch

        in_slices(rate_slice, rows, threads, _SMALLEST_SLICE)
        return action_values

    def __call__(self, views: Views) -> tuple[Floats, Floats]:
        final, now, spread = self._estimates(views.positions, views.seats)
        players = views.positions.players[:, None]
        to_come = final - now
        values = np.zeros((len(views), 2, final.shape[1]), np.float32)
        values[:, PAYOFF] = _payoffs(final, spread, players)
        values[:, MARGIN] = (players * to_come - to_come.sum(1, keepdims=True)) / ((players - 1) * self._unit)
        seated = np.arange(final.shape[1]) < players
        return self._rate_all(views), values * seated[:, None]

    def payoffs(self, views: Views) -> tuple[Floats, Floats]:
        """The mover's after each action, and every seat's now.

        Both are read from the boards that best play leaves by the next roll, less the points by which a move
        falls short.
        """
        shortfalls = self._rate_all(views)
        best = best_rows(shortfalls, views.offsets)
        after = self._played_on(views.positions, views.legal_actions[best].astype(np.int64))
        final, _, spread = self._estimates(after, views.seats)
        players = views.positions.players[:, None]
        owners = np.repeat(np.arange(len(views)), np.diff(views.offsets))
        after_each = final[owners]
        after_each[:, 0] += shortfalls
        return _payoffs(after_each, spread[owners], players[owners])[:, 0], _payoffs(final, spread, players)

    def shares_at_next_roll(self, positions: Positions) -> Floats:
        """Win shares by [position, seat], from the boards that its own play would leave by then."""
        after = self._played_on(positions, np.full(len(positions.records), NO_ACTION))
        final, _, spread = self._estimates(after, np.zeros(len(after.records), np.int64))
        players = self._game.players
        return win_shares(_payoffs(final, spread, np.array(players))[:, :players], np.array(players))

    def _played_on(self, positions: Positions, actions: Ints) -> Positions:
        rows = np.arange(len(actions))
        after = positions.take(rows)
        play_on = _playing_kernel(self._game.definition.rules, self.patterns)

        def play_slice(part: Ints) -> None:
            play_on(part, after, actions, self._layers(), self._game.num_actions)

        in_slices(play_slice, rows, usable_cores(), _SMALLEST_SLICE)
        return after

    def _rate_all(self, views: Views) -> Floats:
        return self.rate(views, np.arange(len(views)), usable_cores(), _BREADTH)

    def _estimates(self, positions: Positions, movers: Ints) -> tuple[Floats, Floats, Floats]:
        """Final and present scores by [position, seat from the mover], and the spread of a final lead."""
        now, final = np.zeros((2, len(movers), max(self._game.player_counts)))
        stages = np.full(now.shape, FINISHED)
        _kernels(self.patterns).estimate(positions, movers, self._layers(), now, final, stages)
        variance = (self._variance_to_come[stages] * (stages != FINISHED)).sum(1) / positions.players
        return final, now, np.sqrt(2 * variance + 0.1)[:, None]

    def _layers(self) -> _Layers:
        table, by_stage, level = self._arrays
        shown = np.empty(self.patterns.slots, np.int32)
        return _Layers(table, by_stage, level, shown, np.empty(WIDTH, np.float32))


def _payoffs(final: Floats, spread: Floats, players: Ints) -> Floats:
    """It takes the final scores to be normal and independent."""
    logits = (final - final.max(1, keepdims=True)) * _LOGISTIC / spread
    weights = (np.arange(final.shape[1]) < players) * np.exp(logits)
    payoffs: Floats = (players * weights / weights.sum(1, keepdims=True) - 1) / (players - 1)
    return payoffs


def load(name: str, game: Game, checkpoint: Checkpoint, encoder: OwnEncoder | str) -> Network:
    trained, weights = checkpoint
    return NTupleValue(name, game, patterns_of(game)[trained.network], weights, trained.config["score_unit"])


@cache
def _playing_kernel(rules: Rules, patterns: Patterns) -> Callable[..., None]:
    legal_actions, apply_action, plan = rules.legal_actions, rules.apply_action, _kernels(patterns).plan

    @kernel
    def play_on(rows: Ints, positions: Positions, actions: Ints, layers: _Layers, num_actions: int) -> None:
        """Plays each position's action, if it has one, and then the best moves until chance is to move."""
        legal, action_values = np.empty(num_actions, np.int32), np.empty(num_actions)
        for row in rows:
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            if actions[row] != NO_ACTION:
                apply_action(position, setup, actions[row])
            while position.player >= 0:
                count, best = legal_actions(position, setup, legal), 0
                plan(position, setup, legal[:count], action_values[:count], layers, 0)
                for index in range(count):
                    best = index if action_values[index] > action_values[best] else best
                apply_action(position, setup, legal[best])

    return play_on


class _Kernels(NamedTuple):
    plan: Callable[..., None]
    rate: Callable[..., None]
    estimate: Callable[..., None]


@cache
def _kernels(patterns: Patterns) -> _Kernels:
    board_of, stage_of, points, describe = patterns.board, patterns.stage, patterns.points, patterns.describe

    @compiled
    def appraise(board: Any, setup: Any, layers: _Layers) -> float:
        stage = stage_of(board, setup)
        value = float(points(board, setup))
        if stage == FINISHED:
            return value
        sums = layers.sums
        for unit in range(WIDTH):
            sums[unit] = layers.by_stage[stage, SHIFT, unit]
        for slot in range(describe(board, setup, layers.shown)):
            pattern = np.uint32(layers.shown[slot])  # unsigned, which spares the check for negative indices
            for unit in range(WIDTH):
                sums[unit] += layers.table[pattern, unit]
        for unit in range(WIDTH):
            output = sums[unit] if unit < LINEAR else max(sums[unit], 0.0)
            value += layers.by_stage[stage, GAIN, unit] * output
        return float(value + layers.level[stage])

    plan = patterns.planner(appraise)

    @kernel
    def rate(
        rows: Ints,
        positions: Positions,
        legal: Ints,
        offsets: Ints,
        layers: _Layers,
        breadth: int,
        out: Floats,
    ) -> None:
        for row in rows:
            first, last = offsets[row], offsets[row + 1]
            if first < last:
                setup = positions.setups[positions.setup_of[row]]
                plan(positions.records[row], setup, legal[first:last], out[first:last], layers, breadth)
                best = -np.inf
                for index in range(first, last):
                    best = max(best, out[index])
                for index in range(first, last):
                    out[index] -= best

    @kernel
    def estimate(
        positions: Positions, movers: Ints, layers: _Layers, now: Floats, final: Floats, stages: Ints
    ) -> None:
        for row in range(len(now)):
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            for place in range(setup.players):
                board = board_of(position, seat_after(movers[row], place, setup.players))
                now[row, place] = points(board, setup)
                final[row, place] = appraise(board, setup, layers)
                stages[row, place] = stage_of(board, setup)

    return _Kernels(plan, rate, estimate)
