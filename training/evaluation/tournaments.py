"""Every agent against a table of every other, on the same dice."""

import hashlib
import itertools
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from gamenight.agents.loading import AgentSpec
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.errors import quote, whole_number
from gamenight.envs.core.game import as_game
from gamenight.envs.core.records import open_records
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.core.threads import MAX_THREADS, usable_cores
from gamenight.training.cluster.address import checked_address, require_ray
from gamenight.training.cluster.parcels import Parcel
from gamenight.training.evaluation.chunks import Chunk, Outcome, play_chunks
from gamenight.training.evaluation.matches import load_player, policy_behind, rounds_for
from gamenight.training.evaluation.ratings import Rating, rate
from gamenight.training.evaluation.standings import (
    PROGRESS_FILE,
    Standings,
    reopened_records,
    saved_standings,
)
from gamenight.training.evaluation.tables import Player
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
    specs: dict[str, AgentSpec]
    players: dict[str, Player]
    anchor: str
    rounds: int
    seed: int
    record: Path | None

    @property
    def pairings(self) -> list[tuple[str, str]]:
        """With two seats, one match fills two cells of the matrix."""
        pairs = itertools.combinations if self.game.players == 2 else itertools.permutations
        return [(lone, table) for lone, table in pairs(self.specs, 2)]

    def chunks(self) -> Iterator[Chunk]:
        for lone, table in self.pairings:
            batched = self.players[lone].is_batched and self.players[table].is_batched
            size = max(1, (_BATCHED_CHUNK if batched else _LOOPED_CHUNK) // self.game.players)
            specs = (self.specs[lone], self.specs[table])
            for start in range(0, self.rounds, size):
                rounds = range(start, min(start + size, self.rounds))
                yield Chunk(self.game, (lone, table), specs, self.seed, rounds, self.record is not None)

    def plan(self) -> dict[str, Any]:
        return {
            "game": self.game.name,
            "game_version": self.game.version,
            "options": self.game.options,
            "agents": {name: _identity(player) for name, player in self.players.items()},
            "order": list(self.specs),
            "games_per_match": self.rounds * self.game.players,
            "seed": self.seed,
            "package_version": package_version(),
            "record": self.record and str(self.record.resolve()),
        }

    def result(self, standings: Standings) -> TournamentResult:
        names, tallies = list(self.specs), standings.tallies
        cells = [(a, b) for a in names for b in names if b in tallies.get(a, {})]
        matches = tuple(tallies[a][b].result(self.game, a, b, self.seed) for a, b in cells)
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
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec], anchor: str, game: Game, seed: int
) -> tuple[dict[str, AgentSpec], dict[str, Player], str]:
    """Loads each agent once, so that a bad one is refused before any game is played."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise GamenightError(f"agents must be a list, or a dict of names and agents, not {quote(agents)}")
    given = list(agents.items()) if isinstance(agents, Mapping) else [("", spec) for spec in agents]
    if not 1 <= len(given) <= MAX_AGENTS:
        raise GamenightError(f"a tournament takes 1 to {MAX_AGENTS} agents, not {len(given)}")
    specs, players = dict[str, AgentSpec](), dict[str, Player]()
    for label, spec in given:
        player = load_player(spec, game, seed)
        if (name := str(label) or player.name) in specs:
            raise GamenightError(f"two agents are called {quote(name)}; each needs a name of its own")
        specs[name], players[name] = spec, player
    if anchor not in specs:
        same = (name for name, spec in specs.items() if str(spec).strip().lower() == anchor.strip().lower())
        anchor = next(same, anchor)
    if anchor not in specs:
        specs[anchor], players[anchor] = anchor, load_player(anchor, game, seed)
    if len(specs) < 2:
        raise GamenightError(f"{anchor} has nobody to play; name another agent")
    return specs, players, anchor


def _begin(schedule: _Schedule, out: Path | None, resume: bool) -> tuple[Standings, IO[bytes] | None]:
    plan, record = schedule.plan(), schedule.record
    if resume:
        if out is None:
            raise GamenightError("resume needs out, the folder of the tournament to go on with")
        saved = saved_standings(out, plan)
        return saved, reopened_records(record, saved.record_bytes) if record else None
    if out is not None:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GamenightError(f"cannot use {out} as a tournament's folder: {error.strerror}") from None
        if (out / PROGRESS_FILE).exists():
            raise GamenightError(f"{out} already holds a tournament; resume it, or choose another folder")
    return Standings(plan, {}), open_records(record) if record else None


def _playing(
    schedule: _Schedule, workers: int | None, ray_address: str | None, cleanup: ExitStack
) -> Callable[[Iterator[Chunk]], Generator[Outcome, None, None]]:
    named = {name: spec for name, spec in schedule.specs.items() if isinstance(spec, str | os.PathLike)}
    objects = [name for name in schedule.specs if name not in named]
    if ray_address is None:
        processes = 1 if objects else workers or usable_cores()
        return lambda chunks: play_chunks(chunks, processes, workers is not None)
    if objects:
        raise GamenightError(
            f"on Ray an agent is a name, a path or module:factory, but {quote(objects[0])} is an object"
        )
    require_ray()
    address = checked_address(ray_address)
    from gamenight.training.cluster.connection import connected
    from gamenight.training.cluster.tasks import play_on_ray

    cleanup.enter_context(connected(address, usable_cores()))
    parcels = {name: Parcel.of(spec, schedule.players[name].agent) for name, spec in named.items()}
    return lambda chunks: play_on_ray(chunks, parcels, workers)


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
    schedule = _Schedule(game, *_entrants(agents, str(anchor), game, seed), rounds, seed, record)
    total, next_save = len(schedule.pairings) * rounds * game.players, 0.0

    def save() -> None:
        nonlocal next_save
        if folder:
            standings.save(folder, records)
        next_save = time.monotonic() + _SAVE_SECONDS

    with ExitStack() as cleanup:
        play = _playing(schedule, workers, ray_address, cleanup)
        standings, records = _begin(schedule, folder, resume)
        if records:
            cleanup.enter_context(records)
        save()
        cleanup.callback(save)
        chunks = itertools.islice(schedule.chunks(), standings.chunks, None)
        for outcome in cleanup.enter_context(closing(play(chunks))):
            if records:
                records.write(outcome.records)
                records.flush()
            if outcome.error:  # its chunk is reported but not saved, so a resumed run plays it again whole
                partial = standings.after(outcome)
                outcome.error.result = schedule.result(partial) if partial.games else None
                raise outcome.error
            standings = standings.after(outcome)
            if time.monotonic() > next_save:
                save()
            if progress:
                progress(standings.games, total)
    return schedule.result(standings)
