"""The file that a game is saved to after every move."""

import itertools
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from gamenight.envs import GamenightError
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.files import write_atomically, writing


class SaveFile:
    """It only ever replaces what it knows to be this game. Rather than that, or fail, it takes a new name."""

    def __init__(self, stem: str, path: Path | None = None, content: bytes = b"") -> None:
        """`content` is what `path` may be overwritten for holding."""
        self.path = path
        self.notes: list[str] = []
        self._stem, self.content = stem, content

    @classmethod
    def at(cls, stem: str, path: Path) -> "SaveFile":
        if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (too long a name)
            raise GamenightError(f"cannot record to {path}: it is not a plain file")
        RecordWriter(path).close()
        return cls(stem, path)

    def write(self, content: bytes) -> None:
        if self.path is None:
            self.path = self._new_file(content)
        elif fault := self._replace(self.path, content):
            left, self.path = self.path, self._new_file(content)
            self.notes.append(f"{left} {fault}, so the game is now saved to {self.path}.")
        self.content = content

    def _replace(self, path: Path, content: bytes) -> str:
        """What stood in the way, if anything."""
        try:
            if not path.is_file() or not os.access(path, os.W_OK):
                return "cannot be written"
            if path.read_bytes() != self.content:
                return "was written by something else"
            write_atomically(path, content)
        except (OSError, WriteError) as error:
            return f"cannot be written ({getattr(error.__cause__ or error, 'strerror', error)})"
        return ""

    def _new_file(self, content: bytes) -> Path:
        with suppress(OSError, WriteError):
            return new_record_file(Path(), self._stem, content)
        return new_record_file(Path(tempfile.gettempdir()), self._stem, content)


def new_record_file(folder: Path, stem: str, content: bytes) -> Path:
    """Under the first free name, such as penk-1.jsonl."""
    for number in itertools.count(1):
        path = folder / f"{stem}-{number}.jsonl"
        with writing(path), suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        write_atomically(path, content)
    except WriteError:
        path.unlink()
        raise
    return path
