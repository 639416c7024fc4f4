"""A match that saves its progress."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from gamenight.agents.agent import BatchAgent
from gamenight.agents.dispatch import Player
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs.core.streams import derive_seed
from gamenight.training.evaluation.chunks import Chunk, Outcome
from gamenight.training.evaluation.matches import BATCHED_GAMES, LOOPED_GAMES, Match
from gamenight.training.evaluation.schedule import Schedule
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.standings import Standings
from gamenight.training.evaluation.stats import MatchResult

_SLOW_CHUNK = 64  # games, for batched agents that may be slow
_MODEL_CHUNK = 512  # a journal keeps these as they come, and the calls thin out at the end of each chunk


@dataclass
class SavedMatch(Schedule[MatchResult]):
    """The entrants go by their roles, from which their seeds are derived.

    Our agents' generators are saved, so they play as they do in a match that is not. A factory's cannot be,
    so it is called for each chunk.
    """

    kind = "match"

    seating: Seating
    _kept: dict[str, Player] = field(init=False)

    def __post_init__(self) -> None:
        lasting = {role: one for role, one in self.entrants.items() if not one.source.is_factory}
        self._kept = {role: one.player(derive_seed(self.seed, role)) for role, one in lasting.items()}

    @property
    def rounds(self) -> int:
        return self.seating.rounds_for(self.games)

    @property
    def matches(self) -> int:
        return 1

    def chunks(self) -> Iterator[Chunk]:
        games = min(_games_a_chunk(entrant.probe) for entrant in self.entrants.values())
        size = max(1, (_MODEL_CHUNK if self.seats_a_model else games) // self.game.players)
        table = (tuple(self.entrants), tuple(self.entrants.values()), self.seating)
        for start in range(0, self.rounds, size):
            rounds = range(start, min(start + size, self.rounds))
            yield Chunk(self.game, *table, self.seed, rounds, self.record is not None, self.reviewer)

    def has_seated(self, number: int, agents: Sequence[str]) -> bool:
        return number < self.rounds and set(agents) == {one.source.name for one in self.entrants.values()}

    def seated(self, chunk: Chunk) -> list[Player]:
        later = f" from {chunk.rounds.start}" * bool(chunk.rounds.start)
        return [
            self._kept.get(role) or entrant.player(derive_seed(self.seed, role + later))
            for role, entrant in self.entrants.items()
        ]

    def play_here(self, chunk: Chunk) -> Outcome:
        outcome = super().play_here(chunk)
        states = {role: dict(agent.rng.bit_generator.state) for role, agent in self._ours().items()}
        return outcome._replace(generators=states)

    def resume(self, saved: Standings) -> None:
        super().resume(saved)
        for role, agent in self._ours().items():
            if role in saved.generators:
                agent.rng.bit_generator.state = saved.generators[role]

    def plan(self) -> dict[str, Any]:
        seating = list(self.seating.players)
        return super().plan() | {"kind": self.kind, "mixed": self.seating.is_mixed, "seating": seating}

    def result(self, standings: Standings) -> MatchResult:
        players = [entrant.probe for entrant in self.entrants.values()]
        match = Match(self.game, players, self.seating, self.seed, self.reviewer)
        match.tallies = [standings.tallies["agent"]["opponents"]]
        return match.result()

    def _ours(self) -> dict[str, BatchAgent]:
        return {role: one.agent for role, one in self._kept.items() if isinstance(one.agent, BatchAgent)}


def _games_a_chunk(player: Player) -> int:
    if not player.is_batched:
        return LOOPED_GAMES
    is_quick = isinstance(player.agent, BatchAgent) and not isinstance(player.agent, SearchAgent)
    return BATCHED_GAMES if is_quick else _SLOW_CHUNK
