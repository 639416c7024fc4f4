"""A MaskablePPO model as an agent."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

from gamenight.agents.agent import BatchAgent
from gamenight.agents.networks.decisions import Decisions, OwnEncoder
from gamenight.agents.networks.sampling import sample
from gamenight.agents.one_seat.observations import Observer
from gamenight.envs import Game, GamenightError, Views
from gamenight.envs.core.encoder import BYTE_SCALE
from gamenight.envs.core.game import as_game
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.envs.support.errors import quote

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
        space = model.observation_space
        flat = space.get("observation", space) if isinstance(space, spaces.Dict) else space
        dtype = "uint8" if flat.dtype == np.uint8 else "float32"
        self._observer = Observer(self.game, encoder, isinstance(space, spaces.Dict), dtype)
        trained = _shapes(model.observation_space), model.action_space
        here = _shapes(self._observer.new_space()), spaces.Discrete(self.game.num_actions)
        if trained != here:
            raise GamenightError(
                f"the model takes {trained[0]} and plays {trained[1]}, but {self.game.variant} with this "
                f"encoder has {here[0]} and {here[1]}; give the game and encoder that it was trained with"
            )
        has_secrets = self.game.has_secrets
        self._temperature = float(has_secrets if deterministic is None else not deterministic)
        self._policy = model.policy
        self._normaliser = _normaliser_of(
            model, isinstance(encoder, str), BYTE_SCALE if dtype == "uint8" else 1
        )
        self.wants_history = self._observer.wants_history

    def made_of(self) -> list[object]:
        return [self._policy, self._temperature, getattr(self._normaliser, "obs_rms", None)]

    def choose(self, views: Views) -> Ints:
        if views.game.spaces != self.game.spaces:
            raise GamenightError(f"the model was loaded for {self.game!r}, whose shapes {views.game!r} lacks")
        decisions, count = self._observer.decisions(views), len(views)
        parts = [self._scores(decisions, start, start + _AT_ONCE) for start in range(0, count, _AT_ONCE)]
        rows, _ = sample(np.concatenate(parts), views.offsets, self.rng, self._temperature)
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


def _normaliser_of(model: MaskablePPO, is_bounded: bool, high: int) -> VecNormalize | None:
    """A zip file does not hold its model's VecNormalize, but it shows that there was one."""
    normaliser = model.get_vec_normalize_env()
    if model._last_original_obs is None:
        return normaliser
    if normaliser is None:
        # Our encoders give values from 0 to `high`, which normalising would have moved outside that range.
        last = model._last_obs["observation"] if isinstance(model._last_obs, dict) else model._last_obs
        is_lost = not (is_bounded and last is not None and last.min() >= 0 and last.max() <= high)
    else:
        statistics = getattr(normaliser, "obs_rms", {})
        parts = statistics.values() if isinstance(statistics, dict) else [statistics]
        is_lost = any(part.count < 1 for part in parts)
    if is_lost:
        raise GamenightError(
            "the model was trained under VecNormalize, whose statistics its zip file lacks; "
            "load it with MaskablePPO.load(path, env=VecNormalize.load(their_path, envs))"
        )
    return normaliser


def _shapes(space: "spaces.Space[Any]") -> object:
    return {key: part.shape for key, part in space.items()} if isinstance(space, spaces.Dict) else space.shape
