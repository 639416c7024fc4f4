"""The games of a `--algo sb3` run: who sits at them, what they pay, and saving them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.one_seat.opponents import Opponents
from gamenight.agents.one_seat.tables import TEXT_MODES, Outcome, Tables
from gamenight.agents.scorer import Decisions
from gamenight.envs.core.streams import derive_seeds
from gamenight.envs.support.arrays import Floats, Ints, Tensors
from gamenight.training.plan import Plan
from gamenight.training.sb3.vec_env import OneSeatVecEnv

_LONGEST_HEAD_START = 120


class RunEnv(OneSeatVecEnv):
    """Pays the payoff and the margin as the default trainer does, mixed into SB3's single reward."""

    def __init__(self, plan: Plan, with_history: bool = False) -> None:
        self._config = config = plan.config
        encoder = plan.encoder or config.encoder
        settings: dict[str, Any] = {"encoder": encoder, "action_features": True, "threads": plan.threads_each}
        self._wrap(Tables(plan.games, config.num_envs, TEXT_MODES, with_history, **settings))
        self.score_weight = 0.0
        self._endings: list[Floats] = []

        # Games of one length would otherwise all be at the same turn in every iteration.
        tables, seeds = self._tables, derive_seeds(config.seed, "games", config.num_envs)
        tables.reset(seeds.tolist())
        rng = np.random.default_rng(seeds)
        longest = max(1, min(plan.games[-1].max_decisions, _LONGEST_HEAD_START) // plan.games[-1].players)
        head_start = rng.integers(longest, size=config.num_envs)
        for step in range(longest):
            actions = (rng.random(tables.masks().shape) + tables.masks()).argmax(1)
            tables.restart(tables.step(actions, where=head_start > step).done)

    def seat_opponents(self, agents: Sequence[Player], agent_of: Ints, rng: np.random.Generator) -> None:
        """From now on `agents[agent_of[i]]` fills the other seats of game i."""
        tables = self._tables
        lineup = agent_of[:, None].repeat(tables.players.max() - 1, axis=1)
        tables.opponents = Opponents(agents, lineup)
        tables.opponents.reseed(rng)

    def observe(self) -> Any:
        return self._tables.observe()

    def decisions(self) -> Decisions:
        return self._tables.observer.decisions(self._tables.views())

    def _report(self, outcome: Outcome) -> tuple[Floats, list[dict[str, Any]]]:
        config, (payoff, score, capped) = self._config, outcome.ending.values()
        self._endings.append(np.stack([score, capped, payoff], 1)[outcome.done])
        drew = capped & (payoff > 1e-9 - 1 / (self._tables.players - 1))
        mixed = payoff - config.draw_cost * drew + self.score_weight * outcome.lead / config.score_unit
        return mixed / (1 + self.score_weight), [{}] * self.num_envs

    def take_metrics(self) -> dict[str, float]:
        """Of the games that have ended since the last call."""
        endings, self._endings = np.concatenate(self._endings), []
        means = endings.mean(0).tolist() if len(endings) else ()
        return dict(zip(("mean_score", "cap_share", "mean_payoff"), means, strict=False))

    def state(self) -> Tensors:
        return self._tables.state_dict()

    def restore(self, state: Tensors) -> None:
        self._tables.load_state_dict(state)
