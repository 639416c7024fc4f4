"""Every agent against a table of every other, on the same dice."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gamenight.agents.checkpoint import weights_digest
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import AgentSpec, source_of
from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import as_game
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.support.errors import quote
from gamenight.training.evaluation.chunks import Chunk, Outcome, play_chunk, seated
from gamenight.training.evaluation.matches import (
    first_chance_seed,
    met_in_training,
    policy_behind,
    warn_if_not_held_out,
)
from gamenight.training.evaluation.ratings import Rating, rate
from gamenight.training.evaluation.standings import (
    PROGRESS_FILE,
    Standings,
    damaged,
    reopened_records,
    require_same_plan,
    saved_standings,
)
from gamenight.training.evaluation.stats import FORMAT, MatchResult, package_version, seat_advantage

MAX_AGENTS = 32
# Games in a chunk. Agents are seeded afresh for each, so changing these changes every result.
_BATCHED_CHUNK, _LOOPED_CHUNK = 512, 64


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

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)


@dataclass(frozen=True)
class Schedule:
    game: Game
    entrants: dict[str, Entrant]
    anchor: str
    rounds: int
    seed: int
    record: Path | None

    @property
    def pairings(self) -> list[tuple[str, str]]:
        """With two seats, one match fills two cells of the matrix."""
        pairs = itertools.combinations if self.game.players == 2 else itertools.permutations
        return [(lone, table) for lone, table in pairs(self.entrants, 2)]

    def chunks(self) -> Iterator[Chunk]:
        for lone, table in self.pairings:
            entrants = (self.entrants[lone], self.entrants[table])
            batched = all(entrant.probe.is_batched for entrant in entrants)
            size = max(1, (_BATCHED_CHUNK if batched else _LOOPED_CHUNK) // self.game.players)
            for start in range(0, self.rounds, size):
                rounds = range(start, min(start + size, self.rounds))
                yield Chunk(self.game, (lone, table), entrants, self.seed, rounds, self.record is not None)

    def play_here(self, chunk: Chunk) -> Outcome:
        """All the agents are looked at, since those of one module may share its globals."""
        for entrant in self.entrants.values():
            entrant.check(afresh=False)
        players = seated(chunk)
        try:
            return play_chunk(chunk, players)
        finally:
            for entrant in self.entrants.values():
                entrant.after_playing()

    def has_played(self, record: Any) -> bool:
        """Whether a line of records, as JSON, is one of this tournament's games."""
        number = (record["seed"] - int(first_chance_seed(self.seed)[0])) % 2**64
        is_same_game = (record["game"], record["options"]) == (self.game.name, self.game.options)
        return is_same_game and number < self.rounds and len(self.entrants.keys() & record["agents"]) == 2

    def plan(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "game_version": self.game.version,
            "options": self.game.options,
            "agents": {name: _identity(entrant.probe) for name, entrant in self.entrants.items()},
            "order": list(self.entrants),
            "games_per_match": self.rounds * self.game.players,
            "seed": self.seed,
            "package_version": package_version(),
            "record": self.record and str(self.record.resolve()),
        }

    def result(self, standings: Standings) -> TournamentResult:
        names, tallies = list(self.entrants), standings.tallies
        cells = [(a, b) for a in names for b in names if b in tallies.get(a, {})]
        players = {name: entrant.probe for name, entrant in self.entrants.items()}
        met = {(a, b): met_in_training(players[a], players[b], self.game) for a, b in cells}
        matches = tuple(tallies[a][b].result(self.game, a, b, self.seed, met[a, b]) for a, b in cells)
        groups = {
            (names.index(a), names.index(b)): np.array(tallies[a][b].groups)
            for a, b in set(cells).intersection(self.pairings)
        }
        groups = dict(sorted(groups.items()))
        return TournamentResult(
            **{key: value for key, value in standings.plan.items() if key not in ("order", "record")},
            anchor=self.anchor,
            games=standings.games,
            ratings=rate(names, names.index(self.anchor), self.game.players, groups),
            win_matrix={a: {m.against: m.win_share for m in matches if m.agent == a} for a in names},
            seat_advantage=seat_advantage(np.sum(list(groups.values()), 0)),
            matches=matches,
        )


def _identity(player: Player) -> str:
    checkpoint = getattr(policy_behind(player.agent) or player.agent, "checkpoint", None)
    if weights := getattr(checkpoint, "weights", None):
        return f"{player.name} (weights {weights_digest(weights)[:12]})"
    own = str(getattr(player.agent, "name", player.name))
    return own if own.startswith(player.name.strip().lower()) else player.name


def entrants_of(
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec], anchor: str, game: Game
) -> tuple[dict[str, Entrant], str]:
    """Loads each agent once, so that a bad one is refused before any game is played."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise GamenightError(f"agents must be a list, or a dict of names and agents, not {quote(agents)}")
    given = list(agents.items()) if isinstance(agents, Mapping) else [("", spec) for spec in agents]
    if not 1 <= len(given) <= MAX_AGENTS:
        raise GamenightError(f"a tournament takes 1 to {MAX_AGENTS} agents, not {len(given)}")
    entrants: dict[str, Entrant] = {}
    for label, spec in given:
        source = source_of(spec, game)
        if (name := str(label) or source.name) in entrants:
            raise GamenightError(f"two agents are called {quote(name)}; each needs a name of its own")
        entrants[name] = Entrant(source, game)
    if anchor not in entrants:
        specs = {name: one.source.name for name, one in entrants.items() if not one.source.is_object}
        anchor = next(
            (n for n, spec in specs.items() if spec.strip().lower() == anchor.strip().lower()), anchor
        )
    if anchor not in entrants:
        entrants[anchor] = Entrant(source_of(anchor, game), game)
    if len(entrants) < 2:
        raise GamenightError(f"{anchor} has nobody to play; name another agent")
    for entrant, other in itertools.permutations(entrants.values(), 2):
        entrant.allow_for(other)
    for entrant in entrants.values():
        entrant.after_playing()  # loading one may have changed the globals of another
        warn_if_not_held_out(entrant.probe, game)
    return entrants, anchor


def saved_game_id(name: str, resumed: Path) -> str:
    """A bare name means the version that the tournament was begun with."""
    plan = saved_standings(resumed).plan
    return registry.as_stored(name, f"{plan['game']}-v{plan['game_version']}")


def game_to_play(given: Game | str, resumed: Path | None) -> Game:
    """A held-out option that is not given is that of the tournament to resume, or else the usual one."""
    if resumed is None:
        return as_game(given).for_matches()
    game = as_game(saved_game_id(given, resumed) if isinstance(given, str) else given)
    saved = saved_standings(resumed).plan["options"]
    kept = {
        key: saved[key] for key in game.settings.held_out if key in saved and key not in game.given_options
    }
    return game.with_options(**kept)


def begin(schedule: Schedule, out: Path | None) -> tuple[Standings, RecordWriter | None]:
    if out is not None and (out / PROGRESS_FILE).exists():
        raise GamenightError(f"{out} already holds a tournament; resume it, or choose another folder")
    return Standings(schedule.plan(), {}), RecordWriter(schedule.record) if schedule.record else None


def resume_from(schedule: Schedule, out: Path) -> tuple[Standings, RecordWriter | None]:
    saved = saved_standings(out)
    require_same_plan(out, saved.plan, schedule.plan())
    for name, entrant in schedule.entrants.items():
        entrant.resume(saved.traits.get(name))
    played = [len(chunk.rounds) for chunk in itertools.islice(schedule.chunks(), saved.chunks)]
    if (len(played), sum(played) * schedule.game.players) != (saved.chunks, saved.games):
        raise damaged(out)
    return saved, reopened_records(schedule.record, saved, schedule.has_played) if schedule.record else None
