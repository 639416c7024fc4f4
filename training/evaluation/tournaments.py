"""Every agent against a table of every other on the same dice, or at mixed tables."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import AgentSpec, source_of
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.errors import quote
from gamenight.training.evaluation.chunks import Chunk
from gamenight.training.evaluation.matches import met_in_training, pretrained_used
from gamenight.training.evaluation.ratings import Rating, lone_wins, mixed_wins, rate
from gamenight.training.evaluation.schedule import Schedule, introduce
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.standings import Standings
from gamenight.training.evaluation.stats import FORMAT, MatchResult, seat_advantage

MAX_AGENTS = 32
# Games in a chunk. Agents are seeded afresh for each, so changing these changes every result.
_BATCHED_CHUNK, _LOOPED_CHUNK = 512, 64
_REPEATED = ("game", "game_version", "options", "agents", "games_per_match", "seed", "package_version")


@dataclass(frozen=True)
class TournamentResult:
    """The first eight fields are what it takes to repeat the tournament."""

    game: str
    game_version: int
    options: dict[str, Any]
    agents: dict[str, str]  # each name, and what it stood for: a baseline's version, a checkpoint's digest
    anchor: str
    games_per_match: int
    seed: int
    package_version: str
    games: int  # in all
    ratings: tuple[Rating, ...]  # best first
    win_matrix: dict[str, dict[str, float]]  # [a][b] is one a's win share against a table of b
    seat_advantage: tuple[tuple[float, float, float], ...]  # whoever sits there: (win share, low, high)
    matches: tuple[MatchResult, ...]  # one for each cell of the matrix
    mixed: bool = False  # if so, a cell has a's games at the tables that also seated b
    reviewer: str | None = None  # if luck was taken out of the ratings, whose values measured it
    pretrained: str | None = None  # what that name stood for, if it was given bare

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)


@dataclass
class Tournament(Schedule[TournamentResult]):
    kind = "tournament"

    anchor: str
    mixed: bool

    @cached_property
    def tables(self) -> list[tuple[str, ...]]:
        """For each match, the agent in each place. With two seats, a match fills two cells of the matrix."""
        names, seats = list(self.entrants), self.game.players
        if self.mixed:
            return mixed_tables(names, seats, np.random.default_rng(derive_seed(self.seed, "tables")))
        pairs = itertools.combinations(names, 2) if seats == 2 else itertools.permutations(names, 2)
        return [(lone, *[table] * (seats - 1)) for lone, table in pairs]

    @property
    def rounds(self) -> int:
        return self._seating(self.tables[0]).rounds_for(self.games)

    @property
    def matches(self) -> int:
        return len(self.tables)

    def chunks(self) -> Iterator[Chunk]:
        """Mixed tables have dice of their own, since a cell adds up several and needs independent seeds."""
        for number, table in enumerate(self.tables):
            names = tuple(dict.fromkeys(table))
            entrants = tuple(self.entrants[name] for name in names)
            batched = all(entrant.probe.is_batched for entrant in entrants)
            size = max(1, (_BATCHED_CHUNK if batched else _LOOPED_CHUNK) // self.game.players)
            first = number * self.rounds * self.mixed
            all_rounds, seating = range(first, first + self.rounds), self._seating(table)
            recorded = self.record is not None
            for start in range(0, len(all_rounds), size):
                rounds = all_rounds[start : start + size]
                yield Chunk(self.game, names, entrants, seating, self.seed, rounds, recorded, self.reviewer)

    def _seating(self, table: Sequence[str]) -> Seating:
        return Seating(tuple(map(list(dict.fromkeys(table)).index, table)), self.mixed)

    def has_seated(self, number: int, agents: Sequence[str]) -> bool:
        is_dealt = number < self.rounds * (self.matches if self.mixed else 1)
        return is_dealt and len(self.entrants.keys() & agents) == len(set(self.tables[0]))

    def plan(self) -> dict[str, Any]:
        return super().plan() | {"mixed": self.mixed or None}

    def result(self, standings: Standings) -> TournamentResult:
        names, tallies = list(self.entrants), standings.tallies
        cells = [(a, b) for a in names for b in names if b in tallies.get(a, {})]
        players = {name: entrant.probe for name, entrant in self.entrants.items()}
        met = {(a, b): met_in_training(players[a], players[b], self.game) for a, b in cells}
        reviewer = self.reviewer.name if self.reviewer else None
        results = (tallies[a][b].result(self.game, a, b, self.seed, met[a, b], reviewer) for a, b in cells)
        pretrained = pretrained_used(players.values(), self.reviewer)
        matches = tuple(replace(one, pretrained=pretrained) for one in results)
        stats = {(names.index(a), names.index(b)): tallies[a][b] for a, b in cells}
        if self.game.players == 2:
            stats = {(a, b): one for (a, b), one in stats.items() if a < b}
        groups = {cell: one.best_groups() for cell, one in stats.items()}
        wins = (mixed_wins if self.mixed else lone_wins)(len(names), self.game.players, groups)
        return TournamentResult(
            **{key: standings.plan[key] for key in _REPEATED},
            anchor=self.anchor,
            games=standings.games,
            ratings=rate(names, names.index(self.anchor), wins),
            win_matrix={a: {m.against: m.win_share for m in matches if m.agent == a} for a in names},
            seat_advantage=seat_advantage(np.sum([one.groups for one in stats.values()], 0)),
            matches=matches,
            mixed=self.mixed,
            reviewer=reviewer,
            pretrained=pretrained,
        )


def mixed_tables(names: list[str], seats: int, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """Tables with as many different agents as fit: all of them, or a draw that seats everyone about as often.

    There are no more than the matches of a tournament without mixed tables.
    """
    copies, more = divmod(seats, len(names))
    most = len(names) * (len(names) - 1)
    if math.comb(len(names), more) <= most:
        return [(*names * copies, *extra) for extra in itertools.combinations(names, more)]
    tables: list[tuple[str, ...]] = []
    while len(tables) < most:
        ring = [names[index] for index in rng.permutation(len(names))] * 2
        tables += [(*names * copies, *ring[first : first + more]) for first in range(0, len(names), more)]
    return tables[:most]


def entrants_of(
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec],
    anchor: str,
    game: Game,
    pretrained_version: int | None = None,
) -> tuple[dict[str, Entrant], str]:
    """Loads each agent once, so that a bad one is refused before any game is played."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise GamenightError(f"agents must be a list, or a dict of names and agents, not {quote(agents)}")
    given = list(agents.items()) if isinstance(agents, Mapping) else [("", spec) for spec in agents]
    if not 1 <= len(given) <= MAX_AGENTS:
        raise GamenightError(f"a tournament takes 1 to {MAX_AGENTS} agents, not {len(given)}")
    entrants: dict[str, Entrant] = {}
    for label, spec in given:
        source = source_of(spec, game, pretrained_version)
        if (name := str(label) or source.name) in entrants:
            raise GamenightError(f"two agents are called {quote(name)}; each needs a name of its own")
        entrants[name] = Entrant(source, game)
    if anchor not in entrants:
        specs = {name: one.source.name for name, one in entrants.items() if not one.source.is_object}
        anchor = next(
            (n for n, spec in specs.items() if spec.strip().lower() == anchor.strip().lower()), anchor
        )
    if anchor not in entrants:
        entrants[anchor] = Entrant(source_of(anchor, game, pretrained_version), game)
    if len(entrants) < 2:
        raise GamenightError(f"{anchor} has nobody to play; name another agent")
    introduce(list(entrants.values()), game)
    return entrants, anchor
