"""Playing the policy to collect decisions for PPO to learn from."""

from dataclasses import dataclass

import numpy as np

from gamenight.agents.networks.decisions import MARGIN, PAYOFF, Decisions, Forward
from gamenight.agents.networks.sampling import sample
from gamenight.envs import Step
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.envs.support.errors import one_of
from gamenight.training.algorithms.afterstate_td.rollout import Afterstates
from gamenight.training.algorithms.buffer import DecisionBuffer
from gamenight.training.algorithms.returns import seat_advantages
from gamenight.training.algorithms.sequences import SeatSequences
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan


@dataclass
class RolloutBuffer:
    """A row for each decision that the policy made, step after step."""

    decisions: DecisionBuffer
    choices: Ints  # which of its legal actions, counted from 0
    log_probs: Floats
    values: Floats
    returns: Floats
    advantages: Floats  # of the seat that moved, by [decision, PAYOFF or MARGIN]
    players: Ints
    states: Floats  # a recurrent network's, before the decision
    sequences: SeatSequences | None  # for a recurrent network
    metrics: dict[str, float]
    afterstates: Afterstates | None = None  # for a network that values them


def feature_weights(plan: Plan[PpoConfig], key: str, shape: tuple[int, ...] = ()) -> Floats:
    """The config's table by the names of action features, as an array by the places of those in a row."""
    layout = plan.games[0].action_encoder
    weights = np.zeros((layout.size, *shape), np.float32)
    for name, weight in getattr(plan.config, key).items():
        part = layout.slices[one_of(f"action feature in {key}", name, list(layout.slices))]
        weights[part.start : part.stop] = weight
    return weights


class RolloutCollector:
    def __init__(self, plan: Plan[PpoConfig], envs: TrainingEnvs, state_size: int = 0) -> None:
        self.states: Floats = np.zeros((plan.config.num_envs, plan.seats, state_size), np.float32)
        self._plan = plan
        self._envs = envs
        self._buffers = [DecisionBuffer(), DecisionBuffer()]  # one is filled while the other is learned from
        self._is_shaped = (envs.players != plan.games[0].players) | plan.config.shapes_smallest_table
        self._bonuses = feature_weights(plan, "bonuses") / plan.config.score_unit

    def collect(self, policy: Forward, rng: np.random.Generator) -> RolloutBuffer:
        config, envs = self._plan.config, self._envs
        steps, games = config.horizon, config.num_envs
        # By [step, game]. Rewards and values go on by [PAYOFF or MARGIN, seat].
        movers = np.zeros((steps + 1, games), np.int64)
        values = np.zeros((steps + 1, games, 2, self._plan.seats), np.float32)
        points, payoffs = np.zeros((2, steps, *envs.step.rewards.shape))
        bonuses = np.zeros((steps, games), np.float32)
        choices = np.zeros((steps, games), np.int64)
        log_probs = np.zeros((steps, games), np.float32)
        done, capped, is_ours = np.zeros((3, steps, games), np.bool_)
        states = np.zeros((steps, games, self.states.shape[2]), np.float32)
        self._buffers.reverse()
        buffer = self._buffers[0]
        buffer.clear()

        for step in range(steps):
            movers[step] = envs.step.player
            is_ours[step] = envs.own_turns()
            actions = np.zeros(games, np.int64)
            if is_ours[step].any():
                ours = slice(None) if is_ours[step].all() else np.flatnonzero(is_ours[step])
                decisions = self._decisions(step, is_ours[step])
                buffer.add(decisions)
                states[step, ours], scores, values[step, ours] = self._ask(
                    policy, decisions, ours, advances=True
                )
                rows, log_probs[step, ours] = sample(scores, decisions.offsets, rng)
                actions[ours] = decisions.legal_actions[rows]
                choices[step, ours] = rows - decisions.offsets[:-1]
                self._note_choices(step, decisions, scores, rows)
                if config.bonuses:
                    bonuses[step, ours] = (
                        decisions.action_features[rows, : len(self._bonuses)] @ self._bonuses
                    )
            after = self._advance(step, actions, rng)
            done[step], capped[step] = after.done, after.capped
            points[step], payoffs[step] = after.rewards, after.final_payoffs
            if states.size:
                self.states[after.done] = 0

        movers[steps] = envs.step.player
        _, _, values[steps] = self._ask(policy, self._decisions(steps, None), slice(None), advances=False)
        rewards = self._rewards(points, payoffs, capped, movers[:-1], bonuses)
        decays = (config.discount, config.gae_lambda)
        advantages, returns = seat_advantages(
            rewards, values, movers, done, envs.players, *decays, own=is_ours
        )
        return RolloutBuffer(
            buffer,
            choices=choices[is_ours],
            log_probs=log_probs[is_ours],
            values=values[:-1][is_ours],
            returns=returns[is_ours],
            advantages=advantages[:, :, :, 0][is_ours],
            players=np.tile(envs.players, (steps, 1))[is_ours],
            states=states[is_ours],
            sequences=SeatSequences(movers[:-1], done, is_ours) if states.size else None,
            metrics=envs.take_metrics(),
        )

    def _decisions(self, step: int, is_ours: Flags | None) -> Decisions:
        """After the last step, those of every game."""
        return self._envs.decisions(is_ours)

    def _note_choices(self, step: int, decisions: Decisions, scores: Floats, rows: Ints) -> None:
        """For a subclass to collect more."""

    def _advance(self, step: int, actions: Ints, rng: np.random.Generator) -> Step:
        return self._envs.advance(actions, rng)

    def _ask(
        self, policy: Forward, decisions: Decisions, games: Ints | slice, advances: bool
    ) -> tuple[Floats, ...]:
        """The states before, which are of size 0 unless the policy is recurrent, then scores and values."""
        if not self.states.size:
            return np.zeros(0, np.float32), *policy(decisions)
        seats = np.arange(len(self.states))[games], self._envs.step.player[games]
        before = self.states[seats]
        scores, values, after = policy(decisions, before)
        if advances:
            self.states[seats] = after
        return before, scores, values

    def _rewards(
        self, points: Floats, payoffs: Floats, capped: Flags, movers: Ints, bonuses: Floats
    ) -> Floats:
        """By [step, game, PAYOFF or MARGIN, seat]."""
        players, seats = self._envs.players[:, None], points.shape[2]
        rewards = np.zeros((*capped.shape, 2, self._plan.seats), np.float32)
        drew = (capped & self._is_shaped)[..., None] & (payoffs > 1e-9 - 1 / (players - 1))
        rewards[:, :, PAYOFF, :seats] = payoffs - self._plan.config.draw_cost * drew
        np.put_along_axis(rewards[:, :, MARGIN], movers[..., None], bonuses[..., None], 2)
        rewards[:, :, MARGIN, :seats] += self._envs.margins(points)
        rewards[:, ~self._is_shaped, MARGIN] = 0
        return rewards
