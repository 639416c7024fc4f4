"""Reading text, and writing files so that nothing is lost."""

import io
import itertools
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from gamenight.envs.support.errors import GamenightError, WriteError

Location = str | os.PathLike[str]

_PARTIAL = re.compile(r"\..+\.[0-9a-f]{8}\.partial")
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0, 1.0)  # seconds
_HEAD_BYTES = 2**16


def read_lines(path: Path, what: str, longest: int) -> Iterator[tuple[int, str]]:
    """Numbered lines of at most `longest` characters. The encoding is a byte-order mark's, or UTF-8."""
    number = 1
    try:
        with path.open("rb") as raw:
            file = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), "surrogateescape")
            for number in itertools.count(1):
                line = file.readline(longest + 1)
                if not line:
                    return
                if len(line) > longest:
                    raise GamenightError(f"{path}, line {number}: longer than {longest:,} characters")
                line.encode()  # a bad byte raises here, after the lines before it have been given out
                yield number, line
    except UnicodeError:
        raise GamenightError(f"{path}, line {number}: this is not UTF-8; save the file as UTF-8") from None
    except OSError as error:
        raise GamenightError(f"cannot read the {what} {path}: {error.strerror}") from None


def read_text(path: Path, what: str, most_mib: int) -> str:
    most = most_mib << 20
    text = io.StringIO()
    too_large = GamenightError(f"the {what} {path} is larger than the limit of {most_mib} MiB")
    with suppress(OSError):  # reading it will say what is wrong
        if path.stat().st_size > most:
            raise too_large
    for _, line in read_lines(path, what, most):
        text.write(line)
        if text.tell() > most:  # a pipe has no size to check first
            raise too_large
    return text.getvalue()


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Names the file in an error of the system."""
    try:
        yield
    except OSError as error:
        raise WriteError(f"cannot write {path}: {error.strerror or error}") from error


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """A crash leaves the old file or the new one. The old file's permissions stay, and so do symlinks."""
    with writing(path):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:48]}.{secrets.token_hex(4)}.partial")
        try:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                _copy_permissions(target, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or a device. /dev/stdout counts even when a shell has sent it to a file."""
    return (path.exists() and not path.is_file()) or str(path).startswith(("/dev/std", "/dev/fd/"))


def _copy_permissions(old: Path, new: Path) -> None:
    if not old.exists():
        return
    if hasattr(os, "chown"):
        status = old.stat()
        with suppress(OSError):  # only root may give a file away, but a member may keep its group
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # some file systems have no permissions
        shutil.copymode(old, new)


def _replace(new: Path, old: Path) -> None:
    """Windows refuses for as long as any program has the old file open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(pause)
    new.replace(old)


def remove_partial_files(folder: Path) -> None:
    """Those that a killed `write_atomically` left behind."""
    for path in folder.iterdir():
        if _PARTIAL.fullmatch(path.name):
            path.unlink()


class FileKind(NamedTuple):
    """A kind of output. A file is only ever replaced by another of its own kind."""

    name: str
    beginning: bytes  # a regular expression

    def check(self, path: Path) -> None:
        """Refuses a path that cannot be written, or that holds something else."""
        with writing(path):
            if fault := self._obstacle(path):
                raise GamenightError(f"cannot write {path}: {fault}")

    def write(self, path: Path, content: bytes) -> None:
        self.check(path)
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)

    def is_in(self, path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.match(self.beginning, file.read(_HEAD_BYTES), re.DOTALL))

    def _obstacle(self, path: Path) -> str:
        if path.is_dir():
            return "it is a folder; name a file"
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if nearest != path and not nearest.is_dir():
            return f"{nearest} is not a folder"
        if not os.access(nearest, os.W_OK):
            return "permission denied"
        if path.is_file() and not _is_stream(path) and path.stat().st_size and not self.is_in(path):
            return f"it already exists, and is not {self.name}; move it, or choose another name"
        return ""


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps other processes out of a folder. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout  # slow to import

    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise GamenightError(f"another process is working in {folder}") from None
    except OSError as error:
        raise GamenightError(f"cannot use {folder} as a folder: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
