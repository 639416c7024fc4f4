"""A MaskablePPO model as an agent."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO

from gamenight.agents.agent import BatchAgent
from gamenight.agents.one_seat.observations import Observer
from gamenight.agents.policy import OwnEncoder
from gamenight.agents.scorer import Decisions, draw_rows
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.core.errors import quote
from gamenight.envs.core.fields import Floats, Ints
from gamenight.envs.core.game import as_game

_AT_ONCE = 256  # positions; each has a row of features for every action id


class Sb3Agent(BatchAgent):
    """Plays a model with any policy, trained on a one-seat environment of this variant with this `encoder`.

    By default it samples in a game with secrets and otherwise takes the best move, as checkpoints do.
    """

    def __init__(
        self,
        model: MaskablePPO,
        game: Game | str,
        *,
        encoder: str | OwnEncoder = "features",
        deterministic: bool | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__("sb3", as_game(game), seed)
        if not isinstance(model, MaskablePPO):
            raise GamenightError(
                f"expected a MaskablePPO model, not {quote(model)}; "
                "MaskablePPO.load() reads a zip file, and runs any code in it"
            )
        self._observer = Observer(self.game, encoder, isinstance(model.observation_space, spaces.Dict))
        trained = _shapes(model.observation_space), model.action_space
        here = _shapes(self._observer.new_space()), spaces.Discrete(self.game.num_actions)
        if trained != here:
            raise GamenightError(
                f"the model takes {trained[0]} and plays {trained[1]}, but {self.game.variant} with this "
                f"encoder has {here[0]} and {here[1]}; give the game and encoder that it was trained with"
            )
        has_secrets = self.game._definition.rules.conceal is not None
        self._temperature = float(has_secrets if deterministic is None else not deterministic)
        self._policy, self._normaliser = model.policy, model.get_vec_normalize_env()

    def _choose(self, views: Views) -> Ints:
        decisions, count = self._observer.decisions(views), len(views)
        parts = [self._scores(decisions, start, start + _AT_ONCE) for start in range(0, count, _AT_ONCE)]
        rows, unused = np.empty(count, np.int64), np.empty(count, np.float32)
        tickets = self._rng.random(count)
        draw_rows(np.concatenate(parts), views.offsets, self._temperature, tickets, rows, unused)
        return views.legal_actions[rows].astype(np.int64)

    def _scores(self, decisions: Decisions, start: int, stop: int) -> Floats:
        """The logit of each legal action of those positions."""
        offsets = decisions.offsets[start : stop + 1]
        theirs = slice(offsets[0], offsets[-1])
        rows, legal = decisions.action_features[theirs], decisions.legal_actions[theirs]
        shown = self._observer.show(Decisions(decisions.observation[start:stop], rows, legal, offsets))
        if self._normaliser:
            shown = self._normaliser.normalize_obs(shown)
        self._policy.set_training_mode(False)
        with torch.no_grad():
            distribution: Any = self._policy.get_distribution(self._policy.obs_to_tensor(shown)[0])
        logits: Floats = distribution.distribution.logits.float().cpu().numpy()
        return logits[np.repeat(np.arange(len(logits)), np.diff(offsets)), legal]


def _shapes(space: "spaces.Space[Any]") -> object:
    return {key: part.shape for key, part in space.items()} if isinstance(space, spaces.Dict) else space.shape
