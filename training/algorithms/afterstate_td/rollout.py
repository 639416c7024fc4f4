"""Playing by expectimax, to collect afterstates and what they turned out to be worth."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import Expectimax, TurnCache
from gamenight.agents.networks.afterstate.values import leads
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.agents.networks.sampling import sample
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import Rules
from gamenight.envs.core.positions import Positions
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.training.algorithms.afterstate_td.returns import Trajectory, afterstate_returns
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import AfterstateConfig
from gamenight.training.config.plan import Plan


class Afterstates(NamedTuple):
    positions: Records
    setup_of: Ints
    movers: Ints  # the seat whose stop left each
    targets: Floats  # by [afterstate, PAYOFF or MARGIN to come, seat from that mover]


class AfterstateCollector:
    def __init__(self, plan: Plan[AfterstateConfig], envs: TrainingEnvs) -> None:
        self._plan = plan
        self._game = plan.games[0]
        self._envs = envs
        self._turns = TurnCache.empty(self._game, plan.config.num_envs)

    def collect(self, policy: Expectimax, rng: np.random.Generator) -> tuple[Afterstates, dict[str, float]]:
        """Also returns what to log."""
        config, envs = self._plan.config, self._envs
        played = Trajectory.empty(config.horizon, config.num_envs, self._plan.seats)
        afterstates = np.zeros(played.movers.shape, self._game.position_dtype)
        self._turns.is_new[:] = True
        for step in range(config.horizon):
            self._play_step(policy, played.at(step), afterstates[step], rng)

        targets = afterstate_returns(played, envs.players, config.td_lambda)
        kept = played.stopped & ~played.done & ~np.isnan(targets[:, :, PAYOFF, 0])
        _, setups, setup_of = envs.batch.positions
        found = Afterstates(
            afterstates[kept], setup_of[kept.nonzero()[1]], played.movers[kept], targets[kept]
        )
        positions = Positions(found.positions, setups, found.setup_of)
        found.targets[:, MARGIN] -= leads(self._game, positions, found.movers, config.score_unit)
        metrics = envs.take_metrics()
        if kept.any():
            metrics["td_error"] = float(np.abs(targets - played.reached)[kept][:, PAYOFF, 0].mean())
        return found, metrics

    def _play_step(
        self, policy: Expectimax, now: Trajectory, afterstates: Records, rng: np.random.Generator
    ) -> None:
        """Every move is the best known: the game's own chance does the exploring."""
        envs, turns = self._envs, self._turns
        games = np.arange(len(afterstates))
        views = envs.batch.select_views(None, False)
        is_ours = envs.own_turns()
        scores, now.expected[:] = policy.rate(views, games[is_ours], self._plan.threads, turns)
        rows, _ = sample(scores, views.offsets, rng, temperature=0.0)
        actions = views.legal_actions[rows]

        now.movers[:] = views.seats
        now.began[:] = is_ours & turns.is_new
        now.stopped[:] = is_ours & turns.is_stop[games, actions]
        now.reached[:] = turns.values[games, actions]
        turns.is_new[:] = now.stopped | ~is_ours
        _afterstate_kernel(self._game.definition.rules)(*envs.batch.positions, actions, afterstates)

        step = envs.advance(actions, rng)
        now.done[:] = step.done
        now.outcomes[:, PAYOFF, : step.final_payoffs.shape[1]] = step.final_payoffs
        unit = self._plan.config.score_unit
        now.outcomes[:, MARGIN] = leads(self._game, envs.batch.last_positions, np.zeros_like(games), unit)


@cache
def _afterstate_kernel(rules: Rules) -> Callable[[Records, Records, Ints, Ints, Records], None]:
    apply_action = rules.apply_action

    @kernel
    def apply_each(positions: Records, setups: Records, setup_of: Ints, actions: Ints, out: Records) -> None:
        """Each position after its action, and before any chance."""
        for game in range(len(positions)):
            out[game] = positions[game]
            apply_action(out[game], setups[setup_of[game]], actions[game])

    return apply_each
