"""Playing the policy to gather decisions for PPO to learn from."""

import numpy as np

from gamenight.agents.policy import Forward, encode_each, reads_history
from gamenight.agents.scorer import MARGIN, PAYOFF, Decisions, draw_rows
from gamenight.envs import Step
from gamenight.envs.support.arrays import Flags, Floats
from gamenight.envs.support.errors import one_of
from gamenight.training.experience import DecisionStore, Rollout
from gamenight.training.plan import Plan
from gamenight.training.returns import seat_returns
from gamenight.training.seating import Seating


class Arena:
    def __init__(self, plan: Plan, seating: Seating) -> None:
        self._plan, self._seating, self._stores = plan, seating, [DecisionStore(), DecisionStore()]
        # An exploiter would profit from any taste but for winning, so at its table only the payoff counts.
        self._shaped = (seating.players != plan.games[0].players) | (plan.config.algo != "league")
        encoder = plan.games[0].action_encoder
        self._bonuses = np.zeros(encoder.size, np.float32)
        for name, points in plan.config.bonuses.items():
            part = encoder.slices[one_of("action feature in bonuses", name, list(encoder.slices))]
            self._bonuses[part.start : part.stop] = points / plan.config.score_unit

    def decisions(self, where: Flags | None = None) -> Decisions:
        """Of every game, or of those flagged."""
        step, own = self._seating.step, self._plan.encoder
        if self._seating.encoded:
            return Decisions(step.observation, step.action_features, step.legal_actions, step.offsets)
        views = self._seating.batch._views(where, reads_history(own))
        observation = encode_each(own, views) if own else views.observations(self._plan.config.encoder)
        return Decisions(observation, views.action_features(), views.legal_actions, views.offsets)

    def play(self, forward: Forward, rng: np.random.Generator) -> Rollout:
        config, seating = self._plan.config, self._seating
        steps, games, kinds = config.horizon, config.num_envs, (2, self._plan.seats)
        movers, choices = np.zeros((steps + 1, games), np.int64), np.zeros((steps, games), np.int64)
        values, rewards = np.zeros((2, steps + 1, games, *kinds), np.float32)
        done, own = np.zeros((2, steps, games), np.bool_)
        log_odds = np.zeros((steps, games), np.float32)
        self._stores.reverse()  # the other may still be being learned from
        store = self._stores[0]
        store.clear()
        for step in range(steps):
            movers[step], own[step] = seating.step.player, seating.own_turns()
            actions, mine = np.zeros(games, np.int64), np.flatnonzero(own[step])
            if len(mine):
                decisions = self.decisions(own[step])
                store.add(decisions)
                scores, values[step, mine] = forward(decisions)
                rows, log_odds[step, mine] = draw_rows(scores, decisions.offsets, 1.0, rng.random(len(mine)))
                actions[mine] = decisions.legal_actions[rows]
                choices[step, mine] = rows - decisions.offsets[:-1]
                rewards[step, mine, MARGIN, movers[step, mine]] = (
                    decisions.action_features[rows] @ self._bonuses
                )
            after = seating.advance(actions, rng)
            done[step] = after.done
            self._pay(after, rewards[step])
        movers[steps], values[steps] = seating.step.player, forward(self.decisions())[1]
        decays = (config.discount, config.gae_lambda)
        returns = seat_returns(movers, own, rewards[:-1], done, values, seating.players, *decays)
        return Rollout(
            store,
            choices=choices[own],
            log_odds=log_odds[own],
            values=values[:-1][own],
            returns=returns[own],
            players=np.tile(seating.players, (steps, 1))[own],
            metrics=seating.endings(),
        )

    def _pay(self, step: Step, rewards: Floats) -> None:
        config, players, seats = self._plan.config, self._seating.players[:, None], step.rewards.shape[1]
        drew = (step.capped & self._shaped)[:, None] & (step.final_payoffs > 1e-9 - 1 / (players - 1))
        rewards[:, PAYOFF, :seats] = step.final_payoffs - config.draw_cost * drew
        others = (step.rewards.sum(1, keepdims=True) - step.rewards) / (players - 1)
        rewards[:, MARGIN, :seats] += (step.rewards - others) / config.score_unit
        rewards[~self._shaped, MARGIN] = 0
