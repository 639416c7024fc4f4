"""Collecting afterstates, and what they turned out to be worth."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import Expectimax, TurnCache
from gamenight.agents.networks.afterstate.playing import apply_each
from gamenight.agents.networks.afterstate.values import leads
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs import Step, Views
from gamenight.envs.core.definition import TERMINAL
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.training.algorithms.afterstate_td.returns import Trajectory, afterstate_returns
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig


class Afterstates(NamedTuple):
    positions: Records
    setup_of: Ints
    movers: Ints  # the seat whose stop left each
    targets: Floats  # by [afterstate, PAYOFF or MARGIN to come, seat from that mover]

    def take(self, rows: Ints) -> "Afterstates":
        return Afterstates._make(part.take(rows, 0) for part in self)


class Noise(NamedTuple):
    """For exploration. The two scales are in units of payoff."""

    of_moves: float
    of_turns: float
    share_of_turns: float


class AfterstateRecorder:
    """Follows a rollout. After `begin`, each step is a `rate` and an `advance`, whoever chooses the moves."""

    def __init__(self, plan: Plan[RunConfig], envs: TrainingEnvs) -> None:
        self._plan = plan
        self._game = plan.games[0]
        self._envs = envs
        self._turns = TurnCache.empty(self._game, plan.config.num_envs)
        self._afterstates = np.zeros((plan.config.horizon, plan.config.num_envs), self._game.position_dtype)

    def begin(self) -> None:
        config = self._plan.config
        self.played = Trajectory.empty(config.horizon, config.num_envs, self._plan.seats)
        self._turns.is_new[:] = True

    def rate(self, step: int, value: Expectimax) -> tuple[Views, Floats]:
        """Every game's view, and a score for each legal action. The opponents' are 0."""
        views = self._envs.batch.select_views(None, False)
        ours = np.flatnonzero(self._envs.own_turns())
        scores, self.played.expected[step] = value.rate(views, ours, self._plan.threads, self._turns, True)
        return views, scores

    def explore(
        self, views: Views, scores: Floats, value: Expectimax, noise: Noise, rng: np.random.Generator
    ) -> Floats:
        """After `rate`: some new turns get Gumbel noise on their stops' values, and so other scores.

        It holds for the whole turn, so the rerolls aim at a stop that noise on single moves would not reach.
        """
        turns = self._turns
        is_exploring = turns.is_new & self._envs.own_turns() & (rng.random(len(views)) < noise.share_of_turns)
        rows = np.flatnonzero(is_exploring)
        turns.action_values[rows] += rng.gumbel(0, noise.of_turns, (len(rows), self._game.num_actions))
        noisy, _ = value.rate(views, rows, self._plan.threads, turns._replace(is_new=~is_exploring))
        return np.where(is_exploring.repeat(np.diff(views.offsets)), noisy, scores)

    def advance(self, step: int, actions: Ints, rng: np.random.Generator) -> Step:
        """As that of the `TrainingEnvs`."""
        envs, turns, now = self._envs, self._turns, self.played.at(step)
        games, is_ours = np.arange(len(actions)), envs.own_turns()
        now.movers[:] = envs.step.player
        now.began[:] = is_ours & turns.is_new
        now.stopped[:] = is_ours & turns.is_stop[games, actions]
        now.reached[:] = turns.values[games, actions]
        turns.is_new[:] = now.stopped | ~is_ours
        stopped = np.flatnonzero(now.stopped)
        apply_each(self._game, envs.batch.positions, stopped, actions[stopped], self._afterstates[step])

        after = envs.advance(actions, rng)
        now.done[:] = after.done
        now.outcomes[:, PAYOFF, : after.final_payoffs.shape[1]] = after.final_payoffs
        unit = self._plan.config.score_unit
        now.outcomes[:, MARGIN] = leads(self._game, envs.batch.last_positions, np.zeros_like(games), unit)
        return after

    def finish(self, td_lambda: float) -> tuple[Afterstates, Floats]:
        """The afterstates that have a target, and by [step, game, ...] a target less its estimate, or 0."""
        played = self.played
        targets = afterstate_returns(played, self._envs.players, td_lambda)
        goes_on = self._afterstates["player"] != TERMINAL  # though the roll after it may end the game
        kept = played.stopped & goes_on & ~np.isnan(targets[:, :, PAYOFF, 0])
        _, setups, setup_of = self._envs.batch.positions
        found = Afterstates(
            self._afterstates[kept], setup_of[kept.nonzero()[1]], played.movers[kept], targets[kept]
        )
        positions = Positions(found.positions, setups, found.setup_of)
        found.targets[:, MARGIN] -= leads(self._game, positions, found.movers, self._plan.config.score_unit)
        return found, np.where(kept[:, :, None, None], targets - played.reached, 0)
