"""Playing the policy to collect decisions for PPO to learn from."""

import numpy as np

from gamenight.agents.networks.decisions import MARGIN, PAYOFF, Decisions, Forward, encoded, reads_history
from gamenight.agents.networks.sampling import sample_rows
from gamenight.envs import Step
from gamenight.envs.support.arrays import Flags, Floats
from gamenight.envs.support.errors import one_of
from gamenight.training.algorithms.ppo.buffer import DecisionBuffer, RolloutBuffer
from gamenight.training.algorithms.ppo.returns import seat_returns
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan


class RolloutCollector:
    def __init__(self, plan: Plan[PpoConfig], envs: TrainingEnvs) -> None:
        self._plan = plan
        self._envs = envs
        self._buffers = [DecisionBuffer(), DecisionBuffer()]  # one is filled while the other is learned from
        self._is_shaped = (envs.players != plan.games[0].players) | plan.config.shapes_smallest_table
        layout = plan.games[0].action_encoder
        self._bonuses = np.zeros(layout.size, np.float32)
        for name, points in plan.config.bonuses.items():
            part = layout.slices[one_of("action feature in bonuses", name, list(layout.slices))]
            self._bonuses[part.start : part.stop] = points / plan.config.score_unit

    def decisions(self, where: Flags | None = None) -> Decisions:
        """Of every game, or of those flagged."""
        if self._envs.encoded:
            step = self._envs.step
            return Decisions(step.observation, step.action_features, step.legal_actions, step.offsets)
        encoder = self._plan.encoder or self._plan.config.encoder
        return encoded(self._envs.batch.select_views(where, reads_history(encoder)), encoder)

    def collect(self, policy: Forward, rng: np.random.Generator) -> RolloutBuffer:
        config, envs = self._plan.config, self._envs
        steps, games = config.horizon, config.num_envs
        # By [step, game]. Rewards and values go on by [PAYOFF or MARGIN, seat].
        movers = np.zeros((steps + 1, games), np.int64)
        values = np.zeros((steps + 1, games, 2, self._plan.seats), np.float32)
        rewards = np.zeros_like(values[:-1])
        choices = np.zeros((steps, games), np.int64)
        log_probs = np.zeros((steps, games), np.float32)
        done, is_ours = np.zeros((2, steps, games), np.bool_)
        self._buffers.reverse()
        buffer = self._buffers[0]
        buffer.clear()

        for step in range(steps):
            movers[step] = envs.step.player
            is_ours[step] = envs.own_turns()
            actions = np.zeros(games, np.int64)
            if len(ours := np.flatnonzero(is_ours[step])):
                decisions = self.decisions(is_ours[step])
                buffer.add(decisions)
                scores, values[step, ours] = policy(decisions)
                tickets = rng.random(len(ours))
                rows, log_probs[step, ours] = sample_rows(scores, decisions.offsets, 1.0, tickets)
                actions[ours] = decisions.legal_actions[rows]
                choices[step, ours] = rows - decisions.offsets[:-1]
                bonuses = decisions.action_features[rows] @ self._bonuses
                rewards[step, ours, MARGIN, movers[step, ours]] = bonuses
            after = envs.advance(actions, rng)
            done[step] = after.done
            self._add_rewards(after, rewards[step])

        movers[steps] = envs.step.player
        _, values[steps] = policy(self.decisions())
        decays = (config.discount, config.gae_lambda)
        returns = seat_returns(movers, is_ours, rewards, done, values, envs.players, *decays)
        return RolloutBuffer(
            buffer,
            choices=choices[is_ours],
            log_probs=log_probs[is_ours],
            values=values[:-1][is_ours],
            returns=returns[is_ours],
            players=np.tile(envs.players, (steps, 1))[is_ours],
            metrics=envs.take_metrics(),
        )

    def _add_rewards(self, step: Step, rewards: Floats) -> None:
        config = self._plan.config
        players = self._envs.players[:, None]
        seats = step.rewards.shape[1]
        drew = (step.capped & self._is_shaped)[:, None] & (step.final_payoffs > 1e-9 - 1 / (players - 1))
        rewards[:, PAYOFF, :seats] = step.final_payoffs - config.draw_cost * drew
        others = (step.rewards.sum(1, keepdims=True) - step.rewards) / (players - 1)
        rewards[:, MARGIN, :seats] += (step.rewards - others) / config.score_unit
        rewards[~self._is_shaped, MARGIN] = 0
