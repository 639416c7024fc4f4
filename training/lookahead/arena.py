"""Playing by the value network, to gather leaves and what they turned out to be worth."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.lookahead.foresight import Foresight, Memory, leads_kernel
from gamenight.agents.scorer import MARGIN, PAYOFF, draw_rows
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import Rules
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.training.lookahead.returns import leaf_returns
from gamenight.training.plan import Plan
from gamenight.training.seating import Seating


class Leaves(NamedTuple):
    positions: Records
    setup_of: Ints
    movers: Ints  # the seat whose stop left each
    targets: Floats  # by [leaf, PAYOFF or MARGIN to come, seat from that mover]


class TurnArena:
    def __init__(self, plan: Plan, opponents: Sequence[Player]) -> None:
        config, game = plan.config, plan.games[0]
        self._plan, self.seating = plan, Seating(plan, opponents)
        self._memory = Memory.of(game, config.num_envs)

    def no_leaves(self) -> Leaves:
        none, targets = np.zeros(0, np.int64), np.zeros((0, 2, self._plan.seats), np.float32)
        return Leaves(self.seating.batch._positions[:0], none, none, targets)

    def gather(self, foresight: Foresight, rng: np.random.Generator) -> tuple[Leaves, dict[str, float]]:
        """Every move is the best known: the game's own chance does the exploring."""
        plan, seating, batch, memory = self._plan, self.seating, self.seating.batch, self._memory
        config, rules = plan.config, plan.games[0]._definition.rules
        shape, games = (config.horizon, config.num_envs), np.arange(config.num_envs)
        movers, leaves = np.zeros(shape, np.int64), np.zeros(shape, batch._positions.dtype)
        began, stopped, done = np.zeros((3, *shape), np.bool_)
        expected, reached, outcomes = np.zeros((3, *shape, 2, plan.seats), np.float32)
        new = np.ones(len(games), np.bool_)
        for step in range(config.horizon):
            views = batch._views(None, False)
            movers[step] = views.seats
            own = seating.own_turns()
            scores, expected[step] = foresight.rate(views, np.flatnonzero(own), plan.threads, memory, new)
            chosen, _ = draw_rows(scores, views.offsets, 0.0, rng.random(len(games)))
            actions = views.legal_actions[chosen]
            began[step], stopped[step] = own & new, own & memory.is_stop[games, actions]
            reached[step], new = memory.values[games, actions], stopped[step] | ~own
            _leaving_kernel(rules)(batch._positions, batch._setups, batch._setup_of, actions, leaves[step])
            after = seating.advance(actions, rng)
            done[step], seats = after.done, after.final_payoffs.shape[1]
            outcomes[step, :, PAYOFF, :seats] = after.final_payoffs
            leads_kernel(rules)(
                batch._final_positions,
                batch._setups,
                batch._setup_of,
                0 * games,
                config.score_unit,
                outcomes[step],
            )
        targets = leaf_returns(
            movers, began, expected, stopped, reached, done, outcomes, seating.players, config.td_lambda
        )
        kept = stopped & ~done & ~np.isnan(targets[:, :, PAYOFF, 0])
        found = Leaves(leaves[kept], batch._setup_of[kept.nonzero()[1]], movers[kept], targets[kept])
        leads = np.zeros_like(found.targets)
        leads_kernel(rules)(
            found.positions, batch._setups, found.setup_of, found.movers, config.score_unit, leads
        )
        found.targets[:, MARGIN] -= leads[:, MARGIN]
        metrics = seating.endings()
        if kept.any():
            metrics["td_error"] = float(np.abs(targets - reached)[kept][:, PAYOFF, 0].mean())
        return found, metrics


@cache
def _leaving_kernel(rules: Rules) -> Callable[[Records, Records, Ints, Ints, Records], None]:
    apply_action = rules.apply_action

    @kernel
    def leave(positions: Records, setups: Records, setup_of: Ints, actions: Ints, out: Records) -> None:
        """Each position after its action, and before any chance."""
        for game in range(len(positions)):
            out[game] = positions[game]
            apply_action(out[game], setups[setup_of[game]], actions[game])

    return leave
