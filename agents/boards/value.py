"""The board network's forward pass in compiled code, and rating actions by it."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.boards import FINISHED, Boards
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.threads import in_slices, usable_cores
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Floats, Ints, Records, Tensors

WIDTH, LINEAR = 16, 4  # units, and those of them that have no ReLU; fixed, so that the loops unroll
GAIN, SHIFT = 0, 1  # of each unit, at a stage
_SMALLEST_SLICE = 16
_BREADTH = 8  # moves followed up in play; in training, more games teach more
_LOGISTIC = 1.7  # the slope that fits a logistic curve to a normal one


def network_name(boards: Boards) -> str:
    return f"boards-v{boards.version}"


class _Layers(NamedTuple):
    """Mirrors `gamenight.training.boards.BoardNetwork`, in points."""

    table: Floats
    by_stage: Floats
    level: Floats
    patterns: Ints  # these two are room to work in
    sums: Floats


class BoardValue:
    def __init__(self, name: str, game: Game, boards: Boards, weights: Tensors, score_unit: float) -> None:
        stages = (boards.stages,)
        shapes = {
            "table": (boards.kinds(game._options), WIDTH),
            "shared": (2, WIDTH),
            "by_stage": (*stages, 2, WIDTH),
        }
        if {key: array.shape for key, array in weights.items()} != shapes | {
            "level": stages,
            "variance": stages,
        }:
            raise GamenightError(f"{name} has other shapes than the boards of {game!r}")
        self._boards, self._unit, self._seats = boards, score_unit, max(game.player_counts)
        by_stage = (weights["by_stage"] + weights["shared"]) * np.array([[score_unit], [1]])
        arrays = (weights["table"], by_stage, weights["level"] * score_unit)
        self._arrays = tuple(np.array(array, np.float32) for array in arrays)
        self._variance_to_come = np.cumsum(weights["variance"][::-1])[::-1] * score_unit**2

    def rate(self, views: Views, rows: Ints, threads: int, breadth: int = 0) -> Floats:
        """The worth in points of the legal actions of those `rows` of the views."""
        worth = np.zeros(len(views.legal_actions))
        given = (views._positions, views._setups, views._setup_of, views.legal_actions, views.offsets)
        rate = _kernels(self._boards)[0]
        in_slices(
            lambda part: rate(part, *given, self._layers(), breadth, worth), rows, threads, _SMALLEST_SLICE
        )
        return worth

    def appraise(self, views: Views) -> tuple[Floats, Floats]:
        """As `PolicyAgent.appraise`. Win shares take the final scores to be normal and independent."""
        now, final = np.zeros((2, len(views), self._seats))
        stages = np.full(now.shape, FINISHED)
        _kernels(self._boards)[1](
            views._positions, views._setups, views._setup_of, self._layers(), now, final, stages
        )
        players = views._setups["players"][views._setup_of, None].astype(np.int64)
        seated, to_come = np.arange(self._seats) < players, final - now
        variance = (self._variance_to_come[stages] * (stages != FINISHED)).sum(1, keepdims=True) / players
        odds = seated * np.exp(
            (final - final.max(1, keepdims=True)) * _LOGISTIC / np.sqrt(2 * variance + 0.1)
        )
        values = np.zeros((len(views), 2, self._seats), np.float32)
        values[:, PAYOFF] = (players * odds / odds.sum(1, keepdims=True) - 1) / (players - 1)
        values[:, MARGIN] = (players * to_come - to_come.sum(1, keepdims=True)) / ((players - 1) * self._unit)
        return self.rate(views, np.arange(len(views)), usable_cores(), _BREADTH), values * seated[:, None]

    def _layers(self) -> _Layers:
        table, by_stage, level = self._arrays
        return _Layers(
            table, by_stage, level, np.empty(self._boards.slots, np.int32), np.empty(WIDTH, np.float32)
        )


@cache
def _kernels(boards: Boards) -> tuple[Callable[..., None], Callable[..., None]]:
    board_of, stage_of, points, patterns = boards.board, boards.stage, boards.points, boards.patterns

    @compiled
    def appraise(board: Any, setup: Any, layers: _Layers) -> float:
        stage, sums, worth = stage_of(board, setup), layers.sums, float(points(board, setup))
        if stage == FINISHED:
            return worth
        for unit in range(WIDTH):
            sums[unit] = layers.by_stage[stage, SHIFT, unit]
        for slot in range(patterns(board, setup, layers.patterns)):
            pattern = np.uint32(
                layers.patterns[slot]
            )  # unsigned, which spares the check for negative indices
            for unit in range(WIDTH):
                sums[unit] += layers.table[pattern, unit]
        for unit in range(WIDTH):
            worth += layers.by_stage[stage, GAIN, unit] * (
                sums[unit] if unit < LINEAR else max(sums[unit], 0.0)
            )
        return float(worth + layers.level[stage])

    plan = boards.planner(appraise)

    @kernel
    def rate(
        rows: Ints,
        positions: Records,
        setups: Records,
        setup_of: Ints,
        legal: Ints,
        offsets: Ints,
        layers: _Layers,
        breadth: int,
        worth: Floats,
    ) -> None:
        for row in rows:
            first, last = offsets[row], offsets[row + 1]
            if first < last:
                plan(
                    positions[row],
                    setups[setup_of[row]],
                    legal[first:last],
                    worth[first:last],
                    layers,
                    breadth,
                )
                best = -np.inf
                for index in range(first, last):
                    best = max(best, worth[index])
                for index in range(first, last):
                    worth[index] -= best

    @kernel
    def estimate(
        positions: Records,
        setups: Records,
        setup_of: Ints,
        layers: _Layers,
        now: Floats,
        final: Floats,
        stages: Ints,
    ) -> None:
        for row in range(len(positions)):
            setup = setups[setup_of[row]]
            for place in range(setup.players):
                board = board_of(
                    positions[row], seat_after(max(0, positions[row].player), place, setup.players)
                )
                now[row, place], final[row, place] = points(board, setup), appraise(board, setup, layers)
                stages[row, place] = stage_of(board, setup)

    return rate, estimate
