"""Playing by the n-tuple network, to collect boards and the points that followed them."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gamenight.agents.networks.ntuple import NTupleValue
from gamenight.agents.networks.patterns import Patterns
from gamenight.agents.networks.sampling import sample
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig


class Rollout(NamedTuple):
    """By [step, game]. The first three have a step more."""

    shown: csr_array  # the patterns on the mover's board, with a row for each step and game
    stages: Ints  # -1 where there is nothing to learn
    movers: Ints
    gains: Floats  # of each seat, in units of `score_unit`
    done: Flags


def collect(
    plan: Plan[RunConfig],
    envs: TrainingEnvs,
    policy: NTupleValue,
    temperature: float,
    rng: np.random.Generator,
) -> Rollout:
    steps, games = plan.config.horizon, plan.config.num_envs
    patterns = policy.patterns
    stages, movers, counts = np.zeros((3, steps + 1, games), np.int64)
    gains = np.zeros((steps, games, plan.seats), np.float32)
    done = np.zeros((steps, games), np.bool_)
    listed = np.empty((games, patterns.slots), np.int32)
    shown = []
    for step in range(steps + 1):
        views = envs.batch.select_views(None, False)
        is_ours = envs.own_turns()
        _listing_kernel(patterns)(views.positions, is_ours, listed, counts[step], stages[step])
        shown.append(listed[np.arange(patterns.slots) < counts[step, :, None]])
        movers[step] = views.seats
        if step < steps:
            action_values = policy.rate(views, np.flatnonzero(is_ours), plan.threads)
            rows, _ = sample(action_values, views.offsets, rng, temperature)
            after = envs.advance(views.legal_actions[rows], rng)
            gains[step, :, : after.rewards.shape[1]] = after.rewards / plan.config.score_unit
            done[step] = after.done
    ids = np.concatenate(shown)
    starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    shape = (counts.size, patterns.kinds(plan.games[0].settings))
    return Rollout(
        csr_array((np.ones(len(ids), np.float32), ids, starts), shape), stages, movers, gains, done
    )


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
def _listing_kernel(patterns: Patterns) -> Callable[..., None]:
    board_of, between_turns = patterns.board, patterns.between_turns
    stage_of, describe = patterns.stage, patterns.describe

    @kernel
    def list_patterns(positions: Positions, is_ours: Flags, listed: Ints, counts: Ints, stages: Ints) -> None:
        for row in range(len(is_ours)):
            position, setup = positions.records[row], positions.setups[positions.setup_of[row]]
            stages[row] = -1
            if is_ours[row] and between_turns(position):
                board = board_of(position, position.player)
                stages[row] = stage_of(board, setup)
                counts[row] = describe(board, setup, listed[row])

    return list_patterns
