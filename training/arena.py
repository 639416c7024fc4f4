"""Playing the policy to gather decisions for PPO to learn from."""

import numpy as np

from gamenight.agents.policy import Forward, encode_each
from gamenight.agents.scorer import MARGIN, PAYOFF, Decisions, draw_rows
from gamenight.envs import GamenightError, Step
from gamenight.envs.core.fields import Floats
from gamenight.training.experience import DecisionStore, Rollout
from gamenight.training.plan import Plan
from gamenight.training.returns import seat_returns
from gamenight.training.seating import Seating


class Arena:
    def __init__(self, plan: Plan, seating: Seating) -> None:
        self._plan, self._seating, self._stores = plan, seating, [DecisionStore(), DecisionStore()]

    def decisions(self) -> Decisions:
        step, own = self._seating.step, self._plan.encoder
        observation = encode_each(own, self._seating.batch.views()) if own else step.observation
        return Decisions(observation, step.action_features, step.legal_actions, step.offsets)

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
        for step in range(steps + 1):
            decisions, movers[step] = self.decisions(), seating.step.player
            scores, values[step] = forward(decisions)
            if not np.isfinite(scores).all():
                raise GamenightError("the network's scores are no longer finite; lower learning_rate")
            if step == steps:
                break
            store.add(decisions)
            scores, tickets = np.ascontiguousarray(scores), rng.random(games)
            draw_rows(scores, decisions.offsets, 1.0, tickets, choices[step], log_odds[step])
            own[step] = seating.own_turns()
            after = seating.advance(decisions.legal_actions[choices[step]], rng)
            choices[step] -= decisions.offsets[:-1]
            done[step] = after.done
            self._pay(after, rewards[step])
        decays = (config.discount, config.gae_lambda)
        returns = seat_returns(movers, rewards[:-1], done, values, seating.players, *decays)
        return Rollout(
            store,
            learners=np.flatnonzero(own),
            choices=choices.reshape(-1),
            log_odds=log_odds.reshape(-1),
            values=values[:-1].reshape(-1, *kinds),
            returns=returns.reshape(-1, *kinds),
            players=np.tile(seating.players, steps),
            metrics=seating.endings(),
        )

    def _pay(self, step: Step, rewards: Floats) -> None:
        config, players, seats = self._plan.config, self._seating.players[:, None], step.rewards.shape[1]
        drew = step.capped[:, None] & (step.final_payoffs > 1e-9 - 1 / (players - 1))
        rewards[:, PAYOFF, :seats] = step.final_payoffs - config.draw_cost * drew
        others = (step.rewards.sum(1, keepdims=True) - step.rewards) / (players - 1)
        rewards[:, MARGIN, :seats] = (step.rewards - others) / config.score_unit
