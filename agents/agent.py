"""What an agent is."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from gamenight.envs import Game, GamenightError, View, Views
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.envs.support.errors import quote


@runtime_checkable
class Agent(Protocol):
    """Anything with `act`. One that also has `act_batch(views)`, giving an id a view, is asked that way.

    Batched views have histories only if the agent has `wants_history = True`. One that has
    `on_game_end(view, payoff)` is told how each game ended, once for each seat that it held.
    """

    def act(self, view: View) -> int | str:
        """A legal action for the view's seat, as an id or in notation."""


class Seeded:
    """Without a seed, its generator is made at the first draw, so that copies of it do not play alike."""

    def __init__(self, seed: int | None) -> None:
        if seed is not None:
            self.reseed(np.random.default_rng(checked_seed(seed)))

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng()

    def reseed(self, rng: np.random.Generator) -> None:
        self.rng = rng


class BatchAgent(Seeded, ABC):
    """The base of the built-in agents, which decide for many games at once."""

    def __init__(self, name: str, game: Game, seed: int | None) -> None:
        super().__init__(seed)
        self.name = name
        self.game = game

    def made_of(self) -> list[object]:
        """What decides its play, besides its seed."""
        return [self.name]

    def act(self, view: View) -> int:
        return int(self.act_batch(self._as_views(view))[0])

    def act_batch(self, views: Views) -> Ints:
        """An action for each of `BatchEnv.views()`."""
        if not isinstance(views, Views):
            raise GamenightError(f"act_batch takes batch.views(), not {quote(views)}")
        self._check_game(views)
        return self.choose(views.untouched()) if len(views) else np.zeros(0, np.int64)

    def _as_views(self, view: object) -> Views:
        if not isinstance(view, View):
            raise GamenightError(f"an agent acts on state.view(seat), not on {quote(view)}")
        if view.player != view.seat:
            raise GamenightError(
                f"seat {view.seat} is not to move in this view, so it has no action to choose"
            )
        return view.batched

    def _check_game(self, views: Views) -> None:
        ours, theirs = self.game, views.game
        if ours.variant != theirs.variant:
            raise GamenightError(f"{self.name} was loaded for {ours.variant}, not {theirs.variant}")
        if ours.policy_version != theirs.policy_version:
            raise GamenightError(f"{self.name} was loaded for {ours.id}, not {theirs.id}")

    @abstractmethod
    def choose(self, views: Views) -> Ints: ...

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self.game.variant}>"


class RandomAgent(BatchAgent):
    def choose(self, views: Views) -> Ints:
        picks = views.offsets[:-1] + self.rng.integers(np.diff(views.offsets))
        return np.asarray(views.legal_actions[picks], np.int64)

    def probs(self, views: Views) -> Floats:
        counts = np.diff(views.offsets)
        return np.repeat(1 / counts, counts)
