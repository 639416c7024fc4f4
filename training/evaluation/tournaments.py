"""Every agent against a table of every other, on the same dice."""

import hashlib
import itertools
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import AgentSpec, source_of
from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import MAX_THREADS, usable_cores
from gamenight.envs.core.game import as_game
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import WriteError, quote, whole_number
from gamenight.envs.support.files import claimed
from gamenight.training.cluster.address import checked_address, require_ray
from gamenight.training.evaluation.chunks import Chunk, Outcome, play_chunk, play_chunks, seated
from gamenight.training.evaluation.matches import (
    first_chance_seed,
    met_in_training,
    policy_behind,
    rounds_for,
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
from gamenight.training.evaluation.tables import AgentError
from gamenight.training.evaluation.tallies import FORMAT, MatchResult, package_version, seat_advantage

MAX_AGENTS = 32
# Games in a chunk. Agents are seeded afresh for each, so changing these changes every result.
_BATCHED_CHUNK, _LOOPED_CHUNK = 512, 64
_SAVE_SECONDS = 2.0

Location = str | os.PathLike[str]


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
class _Schedule:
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
        matches = tuple(
            tallies[a][b].result(
                self.game, a, b, self.seed, met_in_training(players[a], players[b], self.game)
            )
            for a, b in cells
        )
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
    if checkpoint := getattr(policy_behind(player.agent) or player.agent, "checkpoint", None):
        weights = sorted(getattr(checkpoint, "weights", {}).items())
        if weights:
            digest = hashlib.sha256(b"".join(array.tobytes() for _, array in weights)).hexdigest()
            return f"{player.name} (weights {digest[:12]})"
    own = str(getattr(player.agent, "name", player.name))
    return own if own.startswith(player.name.strip().lower()) else player.name


def _entrants(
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


def _table(game: Game, resumed: Path | None) -> Game:
    """A held-out option that is not given is that of the tournament to resume, or else the usual one."""
    if resumed is None:
        return game._for_matches()
    saved = saved_standings(resumed).plan["options"]
    kept = {key: saved[key] for key in game._options.held_out if key in saved and key not in game._given}
    return game.with_options(**kept)


def _begin(schedule: _Schedule, out: Path | None) -> tuple[Standings, RecordWriter | None]:
    if out is not None and (out / PROGRESS_FILE).exists():
        raise GamenightError(f"{out} already holds a tournament; resume it, or choose another folder")
    return Standings(schedule.plan(), {}), RecordWriter(schedule.record) if schedule.record else None


def _resume(schedule: _Schedule, out: Path) -> tuple[Standings, RecordWriter | None]:
    saved = saved_standings(out)
    require_same_plan(out, saved.plan, schedule.plan())
    for name, entrant in schedule.entrants.items():
        entrant.resume(saved.traits.get(name))
    played = [len(chunk.rounds) for chunk in itertools.islice(schedule.chunks(), saved.chunks)]
    if (len(played), sum(played) * schedule.game.players) != (saved.chunks, saved.games):
        raise damaged(out)
    return saved, reopened_records(schedule.record, saved, schedule.has_played) if schedule.record else None


def _playing(
    schedule: _Schedule, workers: int | None, ray_address: str | None, cleanup: ExitStack
) -> Callable[[Iterator[Chunk]], Generator[Outcome, None, None]]:
    objects = [name for name, entrant in schedule.entrants.items() if entrant.source.is_object]
    if ray_address is None:
        processes = 1 if objects else workers or usable_cores()
        return lambda chunks: play_chunks(chunks, schedule.play_here, processes, workers is not None)
    if objects:
        raise GamenightError(
            f"on Ray an agent is a name, a path or module:factory, but {quote(objects[0])} is an object"
        )
    require_ray()
    address = checked_address(ray_address)
    from gamenight.training.cluster.connection import connected
    from gamenight.training.cluster.tasks import play_on_ray

    cleanup.enter_context(connected(address, usable_cores()))
    return lambda chunks: play_on_ray(chunks, schedule.play_here, workers)


def tournament(
    game: Game | str,
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec],
    games: int = 2000,
    seed: int = 0,
    *,
    anchor: str = "random",
    workers: int | None = None,
    ray_address: str | None = None,
    out: Location | None = None,
    resume: bool = False,
    record: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> TournamentResult:
    """Plays a match of `games` for each pairing, and rates the agents. `anchor`, rated 0, joins if absent.

    Agents given by name, path or `module:factory` play on `workers` processes, by default one a core, which
    changes no result. If any is an object, this process plays everything. With `ray_address`, Ray tasks play
    instead. `out` is a folder that keeps the progress for `resume`. `progress` is told the games done, and
    their total. If an agent fails, `AgentError.result` has what was finished.
    """
    game, seed = as_game(game), checked_seed(seed)
    rounds = rounds_for(games, game)
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_THREADS)
    folder, record = (None if path is None else Path(path) for path in (out, record))
    if resume and folder is None:
        raise GamenightError("resume needs out, the folder of the tournament to go on with")
    game = _table(game, folder if resume else None)
    schedule = _Schedule(game, *_entrants(agents, str(anchor), game), rounds, seed, record)
    total, next_save = len(schedule.pairings) * rounds * game.players, 0.0

    def save() -> None:
        nonlocal next_save
        if folder:
            traits = {name: entrant.traits for name, entrant in schedule.entrants.items()}
            replace(standings, traits=traits).save(folder, records)
        next_save = time.monotonic() + _SAVE_SECONDS

    with ExitStack() as held:
        play = _playing(schedule, workers, ray_address, held)
        if folder:
            held.enter_context(claimed(folder))
        standings, records = _resume(schedule, folder) if folder and resume else _begin(schedule, folder)
        if records:
            held.callback(records.close)
        save()
        played = standings  # a chunk that fails is reported but not saved, so a resume plays it again whole
        chunks = itertools.islice(schedule.chunks(), standings.chunks, None)
        try:
            with ExitStack() as playing:
                playing.callback(save)
                for outcome in playing.enter_context(closing(play(chunks))):
                    played = standings.after(outcome)
                    if records:
                        records.write(outcome.records)
                    if outcome.error:
                        raise outcome.error
                    standings = played
                    if time.monotonic() > next_save:
                        save()
                    if progress:
                        progress(standings.games, total)
        except (AgentError, WriteError) as error:
            error.result = schedule.result(played) if played.games else None
            raise
    return schedule.result(standings)
