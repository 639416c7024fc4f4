"""Game records: JSON Lines, a whole game on each line, with its moves in notation."""

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from gamenight.envs.core.game import Game, stored_game
from gamenight.envs.core.state import State
from gamenight.envs.support.errors import GamenightError, IllegalMoveError, printable, quote
from gamenight.envs.support.files import read_lines, writing

FORMAT = 2  # which adds a language model's replies and forfeit. A line without them is still of format 1.
HUMAN = "human"  # a person's name in a record
MAX_LINE = 2**24  # characters
_PAYOFF_TOLERANCE = 1e-3  # other programs round a third


class Exchange(NamedTuple):
    """One call to a language model."""

    prompt: str  # its version, from which it can be written again
    reply: str
    fault: str | None = None  # why the reply was refused
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Talk(NamedTuple):
    """The calls for one decision."""

    decision: int  # among the game's, from 1
    seat: int
    exchanges: tuple[Exchange, ...]


@dataclass(frozen=True)
class GameRecord:
    """One game, replayed. `game.new_state()` and `moves` lead to `state`, which may be unfinished."""

    state: State
    agents: tuple[str, ...]  # by seat
    moves: tuple[str, ...]  # chance's and secret ones too
    seed: int | None  # of the chance, if it came from one
    pretrained: str | None = None  # what that name stood for among the agents, if the record says
    replies: tuple[Talk, ...] = ()  # of language models
    forfeit: int | None = None  # the seat that gave no legal move, which ended the game

    @property
    def is_over(self) -> bool:
        return self.state.is_terminal or self.forfeit is not None

    def line(self) -> bytes:
        given = (self.seed, list(self.moves), self.pretrained, self.replies, self.forfeit)
        return record_line(self.state, self.agents, *given)

    @property
    def game(self) -> Game:
        return self.state.game


class _Result(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    scores: list[int]
    payoffs: list[float]
    capped: bool


class _Call(BaseModel):
    decision: int
    prompt: str
    reply: str
    fault: str | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Line(BaseModel):
    game: str
    game_version: int
    options: dict[str, Any]
    agents: list[str]
    seed: int | None = None
    pretrained: str | None = None
    moves: list[str]
    result: _Result | None
    replies: list[_Call] = []
    forfeit: int | None = None


def notated_moves(state: State) -> list[str]:
    """Every move of a game from its start, secret ones too."""
    replayed, moves = state.game.new_state(), []
    for move in state.move_ids:
        moves.append(replayed.notation(move))
        replayed.apply_unchecked(move)
    return moves


def record_line(
    state: State,
    agents: Sequence[str],
    seed: int | None,
    moves: list[str] | None = None,
    pretrained: str | None = None,
    replies: Sequence[Talk] = (),
    forfeit: int | None = None,
) -> bytes:
    """`state` must hold its moves from the start. Giving their notation spares a replay."""
    game = state.game
    result = {"scores": state.scores(), "payoffs": state.payoffs(), "capped": state.is_capped}
    line = {
        "format": FORMAT if replies or forfeit is not None else 1,
        "game": game.name,
        "game_version": game.version,
        "options": game.options,
        "agents": list(agents),
        **({"pretrained": pretrained} if pretrained else {}),
        "seed": seed,
        "moves": notated_moves(state) if moves is None else moves,
        "result": result if state.is_terminal else None,
        **({} if forfeit is None else {"forfeit": forfeit}),
    }
    calls: list[dict[str, Any]] = [
        {"decision": talk.decision} | one._asdict() for talk in replies for one in talk.exchanges
    ]
    while True:
        text = json.dumps(line | ({"replies": calls} if calls else {}), separators=(",", ":")) + "\n"
        if len(text) <= MAX_LINE:
            return text.encode()
        # Rather than lose the game, the longest replies lose their beginnings.
        if not (kept := max((len(call["reply"]) for call in calls), default=0) // 2):
            raise GamenightError(
                f"this game's record would be longer than the limit of {MAX_LINE:,} characters"
            )
        calls = [call | {"reply": call["reply"][-kept:]} for call in calls]


class RecordWriter:
    """Adds lines to a file of records. Unless it may `append`, one that holds something is refused."""

    def __init__(self, path: str | os.PathLike[str], append: bool = False) -> None:
        self.path = Path(path)
        try:
            if not append and self.path.is_file() and self.path.stat().st_size:
                raise GamenightError(f"{path} already exists; record to a new file, or delete it first")
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("ab", buffering=0)
        except OSError as error:
            raise GamenightError(f"cannot record to {path}: {error.strerror}") from None

    def write(self, lines: bytes) -> None:
        with writing(self.path):
            rest = memoryview(lines)
            while rest:
                rest = rest[self._file.write(rest) :]

    def sync(self) -> None:
        with writing(self.path):
            if self.path.is_file():
                os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def write_records(path: str | os.PathLike[str], games: Iterable[tuple[State, Sequence[str]]]) -> None:
    """Streams games to a new file. Each is a state, finished or not, and a name for each seat."""
    with closing(RecordWriter(path)) as file:
        for state, agents in games:
            names = [] if isinstance(agents, str) else [str(agent) for agent in agents]
            if len(names) != state.game.players:
                raise GamenightError(
                    f"give a name for each of {state.game.players} seats, not {quote(agents)}"
                )
            file.write(record_line(state, names, None, list(state.moves)))


def read_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """Replays and checks each game in turn. A last line that was cut short is skipped, with a warning."""
    number = 0
    for number, text in _lines(Path(path)):
        if record := _read_line(f"{path}, line {number}", text):
            yield record
        else:
            warnings.warn(f"{printable(path)}, line {number} was cut short, and is skipped", stacklevel=2)
    if not number:
        warnings.warn(f"{printable(path)} holds no games", stacklevel=2)


def count_records(path: Path) -> int:
    """Without checking them. A pipe can be read only once, so it counts as 0."""
    return sum(1 for _ in _lines(path)) if path.is_file() else 0


def first_heading(path: Path) -> tuple[str, list[str], bool]:
    """The first game's name, its agents, and whether it is over. Its moves are not checked."""
    try:
        line = _parse(next(_lines(path))[1])
    except (StopIteration, json.JSONDecodeError):
        raise GamenightError(f"{path} does not begin with a game") from None
    return line.game, line.agents, line.result is not None or line.forfeit is not None


def numbered_record(path: Path, wanted: int) -> tuple[GameRecord, int]:
    """A file's game of that number, from 1, and how many it holds. Only that game is replayed and checked."""
    record, count = None, 0
    for count, (number, text) in enumerate(_lines(path), 1):
        is_read = count == wanted or not text.lstrip().startswith("{")  # a stray line would count as a game
        if is_read and not (record := _read_line(f"{path}, line {number}", text)):
            raise GamenightError(f"{path}, line {number} was cut short")
    if not count:
        raise GamenightError(f"{path} holds no games")
    if not record:
        raise GamenightError(f"{path} has no game {quote(wanted)}; choose from 1 to {count}")
    return record, count


def _read_line(where: str, text: str) -> GameRecord | None:
    """None for a last line that was cut short."""
    try:
        return _replay(_parse(text))
    except json.JSONDecodeError as error:
        if text.endswith("\n") or not text.lstrip().startswith("{") or error.msg == "Extra data":
            fault = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
            raise GamenightError(f"{where}: {fault}; each line must be one JSON object") from None
        return None
    except GamenightError as error:
        raise GamenightError(f"{where}: {error}") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that are not blank, with their numbers."""
    for number, line in read_lines(path, "records", MAX_LINE):
        text = line.removeprefix("\ufeff")  # joined files have a mark on any line
        if text.strip():
            yield number, text


def _tidy_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    tidy: dict[str, Any] = {}
    for key, value in pairs:
        first = tidy.setdefault(key.strip().lower(), value)
        if first is not value and first != value:  # NaN != NaN
            raise GamenightError(f"{quote(key)} is given twice")
    return tidy


def _parse(text: str) -> _Line:
    try:
        found = json.loads(text, object_pairs_hook=_tidy_keys)
    except (json.JSONDecodeError, GamenightError):
        raise
    except (RecursionError, ValueError):
        raise GamenightError("this is nested too deeply, or has a number too long, to be a record") from None
    if not isinstance(found, dict) or "format" not in found:
        raise GamenightError('this is not a game record, which is one JSON object with a "format" number')
    if (number := str(found["format"]).removesuffix(".0")) not in ("1", str(FORMAT)):
        raise GamenightError(f"its format is {quote(found['format'])}, and this release reads up to {FORMAT}")
    try:
        # In format 1 these were a user's own keys, which are ignored.
        return _Line.model_validate(found | ({"replies": [], "forfeit": None} if number == "1" else {}))
    except ValidationError as error:
        fault = error.errors()[0]
        field = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        raise GamenightError(f"{field}: {fault['msg'].split(' or instance')[0].lower()}") from None


@lru_cache(8)
def _game(name: str, version: int, options: str) -> Game:
    return stored_game(name, version, json.loads(options))


def _replay(line: _Line) -> GameRecord:
    game = _game(line.game, line.game_version, json.dumps(line.options))
    if len(line.agents) != game.players:
        raise GamenightError(f"it names {len(line.agents)} agents for {game.players} seats")
    state, movers = game.new_state(), list[int]()
    for number, move in enumerate(line.moves, 1):
        movers += [state.player] * (not state.is_chance)
        try:
            state.apply(move)
        except IllegalMoveError as error:
            raise GamenightError(f"at move {number}, {error}") from None
    _check_result(line.result, state)
    if line.forfeit is not None:
        if not 0 <= line.forfeit == state.player:
            raise GamenightError(f"seat {line.forfeit} forfeits, but is not to move after the last move")
        movers.append(line.forfeit)
    moves, talks = tuple(notated_moves(state)), _talks(line.replies, movers)
    return GameRecord(state, tuple(line.agents), moves, line.seed, line.pretrained, talks, line.forfeit)


def _talks(calls: list[_Call], movers: list[int]) -> tuple[Talk, ...]:
    by_decision = defaultdict[int, list[Exchange]](list)
    for call in calls:
        if not 1 <= call.decision <= len(movers):
            raise GamenightError(f"it has a reply to decision {quote(call.decision)}, of only {len(movers)}")
        by_decision[call.decision].append(Exchange(**call.model_dump(exclude={"decision"})))
    return tuple(
        Talk(number, movers[number - 1], tuple(by_decision[number])) for number in sorted(by_decision)
    )


def _check_result(result: _Result | None, state: State) -> None:
    if result is None:
        return
    if not state.is_terminal:
        raise GamenightError(f"it has a result, but the game is not over after move {len(state.move_ids)}")
    scores, payoffs, capped = state._results()
    close = len(result.payoffs) == len(payoffs) and all(
        abs(claimed - paid) <= _PAYOFF_TOLERANCE
        for claimed, paid in zip(result.payoffs, payoffs, strict=True)
    )
    if not close or (result.scores, result.capped) != (scores, capped):
        raise GamenightError(
            f"its result is not that of its {len(state.move_ids)} moves, which give "
            f"scores {scores}, payoffs {payoffs} and capped {json.dumps(capped)}"
        )
