"""An agent that must stay the same one for a whole tournament or run, in every process and after a resume."""

from collections.abc import Mapping
from typing import Any

from gamenight.agents.dispatch import Player
from gamenight.agents.loading import AgentSource
from gamenight.agents.traits import WEIGHTS, traits_of
from gamenight.envs import Game, GamenightError

_PROBE_SEED = 0

# Each trait's digest. One that the agent changes by itself, such as a counter or a cache, has None.
Traits = dict[str, str | None]


class Entrant:
    """A checkpoint is read once, so it cannot change. A factory or an object can, so it is watched."""

    def __init__(self, source: AgentSource, game: Game) -> None:
        self.source = source
        self._game = game
        self._probe: Player | None = None
        self.traits: Traits = dict(self._read(afresh=True))
        if source.can_change:
            self.traits |= dict.fromkeys(self._changed(self._read(afresh=True)))

    @property
    def probe(self) -> Player:
        """The agent as a fixed seed makes it. It is for looking at, not for playing."""
        self._probe = self._probe or self.source.player(self._game, _PROBE_SEED)
        return self._probe

    def player(self, seed: int) -> Player:
        self.check()
        return self.source.player(self._game, seed)

    def check(self, afresh: bool = True) -> None:
        """`afresh` calls a factory again, which may read other files by now."""
        if self.source.can_change:
            self._refuse(self._changed(self._read(afresh)), "since it was loaded, or differs in this process")

    def after_playing(self) -> None:
        """Whatever has changed now is the agent's own doing, and no longer counts. Weights always do."""
        if self.source.can_change:
            changed = self._changed(self._read(afresh=False))
            self.traits |= dict.fromkeys(name for name in changed if name != WEIGHTS)

    def allow_for(self, other: "Entrant") -> None:
        """The two may share a module, whose counters or caches either of them changes."""
        self.traits |= {name: None for name, digest in other.traits.items() if digest is None and "." in name}

    def resume(self, saved: Mapping[str, str | None] | None) -> None:
        """`saved` is its `traits` at the last save, if that has them."""
        if saved is not None:
            self.traits |= {name: None for name, digest in saved.items() if digest is None}
            self._refuse(self._changed(saved), "since the last save, so that cannot be resumed")

    def _read(self, afresh: bool) -> dict[str, str]:
        if afresh:
            self._probe = None
        return traits_of(self.probe.agent, self.source.factory())

    def _changed(self, other: Mapping[str, str | None]) -> list[str]:
        names = (name for name in {**self.traits, **other} if self.traits.get(name, "") is not None)
        return [name for name in names if self.traits.get(name) != other.get(name)]

    def _refuse(self, changed: list[str], when: str) -> None:
        if changed:
            raise GamenightError(f"the agent {self.source.name} has changed {when}: see its {changed[0]}")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_probe": None}
