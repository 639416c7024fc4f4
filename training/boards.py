"""Learning a board's final score from self-play, by TD(lambda) along each seat's own turns."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gamenight.agents.boards import Boards
from gamenight.agents.boards.value import GAIN, LINEAR, SHIFT, WIDTH, BoardValue
from gamenight.agents.dispatch import Player
from gamenight.agents.scorer import draw_rows
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records, Tensors
from gamenight.training.learner import NetworkLearner, weights_generator
from gamenight.training.networks import Network, SumOfRows
from gamenight.training.plan import Plan
from gamenight.training.seating import Seating


class BoardNetwork(Network):
    """Each pattern adds a row of the table. The board's stage then shifts and weighs the units."""

    level: Tensor  # what a stage's boards still gain, on top of what their patterns say
    variance: Tensor  # of the change in the estimate over one turn

    def __init__(self, kinds: int, stages: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(kinds, WIDTH, generator=generator))
        self.shared = nn.Parameter(
            torch.stack([0.1 * torch.randn(WIDTH, generator=generator), torch.zeros(WIDTH)])
        )
        self.by_stage = nn.Parameter(torch.zeros(stages, 2, WIDTH))
        self.register_buffer("level", torch.zeros(stages))
        self.register_buffer("variance", torch.zeros(stages))

    def forward(self, patterns: csr_array, stages: Ints) -> Tensor:
        """The points still to come, in units of `score_unit`."""
        index = torch.from_numpy(stages)
        staged = (self.by_stage + self.shared).index_select(0, index)
        sums = SumOfRows.of(self.table, patterns) + staged[:, SHIFT]
        units = torch.cat([sums[:, :LINEAR], sums[:, LINEAR:].relu()], 1)
        return (units * staged[:, GAIN]).sum(1) + self.level[index]


class BoardLearner(NetworkLearner):
    """Plays on all its threads, then learns, so that their number changes no result."""

    def __init__(
        self, plan: Plan, boards: Boards, opponents: Sequence[Player], start: Tensors | None
    ) -> None:
        self._boards, self._kinds = boards, boards.kinds(plan.games[0]._options)
        self._values = BoardNetwork(self._kinds, boards.stages, weights_generator(plan))
        super().__init__(plan, self._values, Seating(plan, opponents), start)

    def iterate(self) -> dict[str, float]:
        config, rng = self._plan.config, self._rng("boards")
        fading = config.fading(self.steps)
        patterns, stages, movers, gains, done = self._play(config.exploration * fading, rng)
        with torch.no_grad():
            estimates = (
                self._values(patterns, np.maximum(stages, 0).reshape(-1)).numpy().reshape(stages.shape)
            )
        estimates[stages < 0] = np.nan
        targets, surprises = (
            own_returns(movers, gains, done, estimates, decay).reshape(-1)
            for decay in (config.td_lambda, 0.0)
        )
        known, stages, estimates = (
            np.flatnonzero(~np.isnan(targets)),
            stages.reshape(-1),
            estimates.reshape(-1),
        )
        self._recentre(stages[known], targets[known] - estimates[known], surprises[known] - estimates[known])

        self._optimiser.param_groups[0]["lr"], losses = config.learning_rate * fading, []
        for chosen in self._minibatches(known, rng):
            loss = (
                (self._values(patterns[chosen], stages[chosen]) - torch.from_numpy(targets[chosen]))
                .square()
                .mean()
            )
            self._optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
            self._optimiser.step()
            losses.append(loss.item())
        self._count_iteration()
        return (
            self._seating.endings()
            | {"learning_rate": config.learning_rate * fading}
            | ({"value_loss": float(np.mean(losses))} if losses else {})
        )

    def _play(
        self, exploration: float, rng: np.random.Generator
    ) -> tuple[csr_array, Ints, Ints, Floats, Flags]:
        """By [step, game], the first three with a step more. A stage of -1 means nothing to learn."""
        config, seating, game = self._plan.config, self._seating, self._plan.games[0]
        value = BoardValue("the network", game, self._boards, self._values.exported(), config.score_unit)
        steps, games = config.horizon, config.num_envs
        stages, movers, counts = np.zeros((3, steps + 1, games), np.int64)
        gains, done = (
            np.zeros((steps, games, self._plan.seats), np.float32),
            np.zeros((steps, games), np.bool_),
        )
        listed, shown = np.empty((games, self._boards.slots), np.int32), []
        for step in range(steps + 1):
            views, own = seating.batch._views(None, False), seating.own_turns()
            _listing_kernel(self._boards)(
                views._positions, views._setups, views._setup_of, own, listed, counts[step], stages[step]
            )
            shown.append(listed[np.arange(listed.shape[1]) < counts[step, :, None]])
            movers[step] = views.seats
            if step < steps:
                worth = value.rate(views, np.flatnonzero(own), self._plan.threads)
                chosen, _ = draw_rows(worth, views.offsets, exploration, rng.random(games))
                after = seating.advance(views.legal_actions[chosen], rng)
                gains[step, :, : after.rewards.shape[1]], done[step] = (
                    after.rewards / config.score_unit,
                    after.done,
                )
        ids, starts = np.concatenate(shown), np.concatenate([[0], counts.cumsum()]).astype(np.int32)
        return (
            csr_array((np.ones(len(ids), np.float32), ids, starts), (counts.size, self._kinds)),
            stages,
            movers,
            gains,
            done,
        )

    def _recentre(self, stages: Ints, errors: Floats, surprises: Floats) -> None:
        """Each stage's mean error goes straight into its level.

        Left to the gradient, it would raise whichever patterns the policy happens to visit, and lock them in.
        """
        seen = np.maximum(1, np.bincount(stages, minlength=self._boards.stages))
        mean, square = (np.bincount(stages, part, len(seen)) / seen for part in (errors, surprises**2))
        self._values.level += torch.from_numpy(mean.astype(np.float32))
        self._values.variance.copy_(torch.from_numpy(square))


@kernel
def own_returns(movers: Ints, gains: Floats, done: Flags, estimates: Floats, td_lambda: float) -> Floats:
    """The mover's lambda-return of its own points, by [step, game]; NaN without an estimate or a sequel."""
    steps, games, seats = gains.shape
    returns = np.full((steps, games), np.nan, np.float32)
    for game in range(games):
        for seat in range(seats):
            ahead = estimates[steps, game] if movers[steps, game] == seat else np.nan
            for step in range(steps - 1, -1, -1):
                ahead = gains[step, game, seat] + (0.0 if done[step, game] else ahead)
                estimate = estimates[step, game]
                if movers[step, game] == seat and not np.isnan(estimate):
                    returns[step, game] = ahead
                    ahead = estimate if np.isnan(ahead) else td_lambda * ahead + (1 - td_lambda) * estimate
    return returns


@cache
def _listing_kernel(boards: Boards) -> Callable[..., None]:
    board_of, between_turns, stage_of, patterns = (
        boards.board,
        boards.between_turns,
        boards.stage,
        boards.patterns,
    )

    @kernel
    def list_patterns(
        positions: Records,
        setups: Records,
        setup_of: Ints,
        own: Flags,
        listed: Ints,
        counts: Ints,
        stages: Ints,
    ) -> None:
        for row in range(len(positions)):
            board, setup = board_of(positions[row], positions[row].player), setups[setup_of[row]]
            stages[row] = -1
            if own[row] and between_turns(positions[row]):
                stages[row], counts[row] = stage_of(board, setup), patterns(board, setup, listed[row])

    return list_patterns
