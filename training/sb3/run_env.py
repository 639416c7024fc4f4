"""The games of a `--algo sb3` run: who sits at them, what they pay, and saving them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions
from gamenight.agents.one_seat.batch import TEXT_MODES, OneSeatBatch, Outcome
from gamenight.agents.one_seat.opponents import Opponents
from gamenight.envs.core.streams import derive_seeds
from gamenight.envs.support.arrays import Floats, Ints, Tensors
from gamenight.training.algorithms.memories import load_memories, saved_memories
from gamenight.training.algorithms.training_envs import LONGEST_HEAD_START
from gamenight.training.config.algorithms import Sb3Config
from gamenight.training.config.plan import Plan
from gamenight.training.sb3.vec_env import OneSeatVecEnv


class RunEnv(OneSeatVecEnv):
    """Pays the payoff and the margin as the default trainer does, mixed into SB3's single reward."""

    def __init__(self, plan: Plan[Sb3Config], opponents: Sequence[Player] = ()) -> None:
        self._config = config = plan.config
        self._fixed = opponents
        with_history = any(opponent.wants_history for opponent in opponents)
        encoder = plan.encoder or config.encoder
        settings: dict[str, Any] = {"encoder": encoder, "action_features": True, "threads": plan.threads_each}
        self._wrap(OneSeatBatch(plan.games, config.num_envs, TEXT_MODES, with_history, **settings))
        self.score_weight = 0.0
        self._endings: list[Floats] = []

        # Games of one length would otherwise all be at the same turn in every iteration.
        batch, seeds = self._batch, derive_seeds(config.seed, "games", config.num_envs)
        batch.reset(seeds.tolist())
        rng = np.random.default_rng(seeds)
        longest = max(1, min(plan.games[-1].max_decisions, LONGEST_HEAD_START) // plan.games[-1].players)
        head_start = rng.integers(longest, size=config.num_envs)
        for step in range(longest):
            actions = (rng.random(batch.masks().shape) + batch.masks()).argmax(1)
            batch.restart(batch.step(actions, where=head_start > step).done)

    def seat_opponents(self, agents: Sequence[Player], agent_of: Ints, rng: np.random.Generator) -> None:
        """From now on `agents[agent_of[i]]` fills the other seats of game i."""
        batch = self._batch
        lineup = agent_of[:, None].repeat(batch.players.max() - 1, axis=1)
        batch.opponents = Opponents(agents, lineup)
        batch.opponents.reseed(rng)

    def observe(self) -> Any:
        return self._batch.observe()

    def decisions(self) -> Decisions:
        return self._batch.observer.decisions(self._batch.views())

    def _report(self, outcome: Outcome) -> tuple[Floats, list[dict[str, Any]]]:
        config, (payoff, score, capped) = self._config, outcome.ending.values()
        self._endings.append(np.stack([score, capped, payoff], 1)[outcome.done])
        drew = capped & (payoff > 1e-9 - 1 / (self._batch.players - 1))
        mixed = payoff - config.draw_cost * drew + self.score_weight * outcome.lead / config.score_unit
        return mixed / (1 + self.score_weight), [{}] * self.num_envs

    def take_metrics(self) -> dict[str, float]:
        """Of the games that have ended since the last call."""
        endings, self._endings = np.concatenate(self._endings), []
        means = endings.mean(0).tolist() if len(endings) else ()
        return dict(zip(("mean_score", "cap_share", "mean_payoff"), means, strict=False))

    def state_dict(self) -> Tensors:
        return self._batch.state_dict() | saved_memories(self._fixed, self._batch.game_ids())

    def load_state_dict(self, state: Tensors) -> None:
        self._batch.load_state_dict(state)
        load_memories(self._fixed, self._batch.game_ids(), state)
