"""The decisions of games with a language model, on disk as they come, so that no reply is paid for twice."""

import json
import threading
from pathlib import Path

from pydantic import TypeAdapter

from gamenight.agents.language.agent import Answer
from gamenight.envs import GamenightError
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.support.files import write_atomically

JOURNAL_FILE = "unfinished.journal"


class Journal:
    """It covers the games that the saved progress does not count yet."""

    def __init__(self, path: Path, resume: bool) -> None:
        self._path = path
        self._answers: dict[tuple[str, int], Answer] = {}
        self._file: RecordWriter | None = None
        self._writing = threading.Lock()
        self._is_closed = False
        if not resume:
            self.clear()
        elif path.exists():
            self._read()

    @property
    def is_empty(self) -> bool:
        return not self._answers and not self._file

    def recall(self, game: str, number: int) -> Answer | None:
        return self._answers.get((game, number))

    def note(self, game: str, number: int, answer: Answer) -> None:
        """Any thread may. After Ctrl-C one may come too late, when the folder is no longer ours."""
        with self._writing:
            if not self._is_closed:
                self._file = self._file or RecordWriter(self._path, append=True)
                self._file.write(json.dumps([game, number, answer]).encode() + b"\n")

    def clear(self) -> None:
        if self._file:
            self._file.close()
        self._file = None
        self._answers.clear()
        self._path.unlink(missing_ok=True)

    def close(self) -> None:
        with self._writing:
            self._is_closed = True
            if self._file:
                self._file.close()

    def _read(self) -> None:
        *lines, cut_short = self._path.read_bytes().split(b"\n")
        parse = TypeAdapter(tuple[str, int, Answer]).validate_json  # as `note` writes them
        try:
            self._answers = {(game, number): answer for game, number, answer in map(parse, lines)}
        except ValueError:
            raise GamenightError(f"{self._path} is damaged; delete it to play its games again") from None
        if cut_short:
            write_atomically(self._path, b"".join(line + b"\n" for line in lines))
