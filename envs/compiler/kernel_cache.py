"""Compiled kernels on disk, filed under a digest of all that went into them, so none is ever stale."""

import contextlib
import hashlib
import itertools
import os
import pickle
import secrets
import stat
import sys
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import bytecode, compiler, config, serialize
from numba.core.runtime import rtsys
from numba.cpython import hashing  # noqa: F401 (it defines symbols that stored code may use)

from gamenight.envs.compiler import borrowing, pipeline
from gamenight.envs.compiler.fingerprint import fingerprint
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.files import write_atomically

_CHECKSUM_BYTES = 32


def cache_folder() -> Path:
    """In a folder that others may write to, each user has a private one."""
    folder = _chosen_folder()
    with contextlib.suppress(OSError):
        if not _is_trusted(folder.stat()):
            return folder / f"user-{os.getuid()}"
    return folder


def _is_trusted(status: os.stat_result) -> bool:
    """Whether only this user, or root, can have written it. Windows keeps no such permissions here."""
    if not hasattr(os, "getuid"):
        return True
    return status.st_uid in (os.getuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _read_if_trusted(path: Path) -> bytes:
    """A kernel is machine code, so whoever could write it could run anything as this user."""
    if not _is_trusted(path.parent.stat()):
        return b""
    with path.open("rb") as file:
        return file.read() if _is_trusted(os.fstat(file.fileno())) else b""


def _chosen_folder() -> Path:
    if chosen := os.environ.get("GAMENIGHT_CACHE_DIR"):
        return Path(chosen)
    if shared := os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME"):
        return Path(shared) / "gamenight"
    return Path.home() / ".cache" / "gamenight"


@cache
def _announce() -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # stderr may be None, or closed
        if sys.stderr.isatty():
            print("gamenight: compiling, for up to half a minute; later runs start at once", file=sys.stderr)


@cache
def _our_compiler() -> str:
    sources = (Path(module.__file__ or "").read_bytes() for module in (borrowing, pipeline))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class KernelCache:
    """Stands in for a Numba dispatcher's own cache. One file a kernel, so processes share no index."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    @property
    def cache_path(self) -> str:
        return str(cache_folder())

    def load_overload(self, signature: Any, context: Any) -> Any:
        # All that stored code needs. Numba's own cache also loads every part of the compiler, which is slow.
        rtsys.initialize(context)
        # RuntimeError: there is no home folder. ImportError: it was compiled from code that has no module.
        with contextlib.suppress(OSError, RuntimeError, ImportError):
            stored = _read_if_trusted(self._path(signature, context.codegen()))
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        # Numba names symbols by a counter that starts at 1 in every process. Two kernels compiled in two
        # processes could then share a name, and a third that loaded both would call the wrong one.
        bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
        context.refresh()
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return  # it holds addresses that mean nothing in another process
        payload = serialize.dumps(result._reduce())
        # With nowhere to write, each process compiles.
        with contextlib.suppress(OSError, RuntimeError, WriteError):
            path = self._path(signature, result.codegen)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_trusted(path.parent.stat()):
                path.unlink(missing_ok=True)  # the new file must not inherit its permissions
                write_atomically(path, hashlib.sha256(payload).digest() + payload, mode=0o644)

    def _path(self, signature: Any, codegen: Any) -> Path:
        toolchain = (sys.version, numba.__version__, np.__version__, codegen.magic_tuple(), _our_compiler())
        flags = (config.BOUNDSCHECK, config.OPT, config.DEBUGINFO_DEFAULT)
        key = repr((fingerprint(self._function), str(signature), toolchain, flags))
        name = f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"
        return cache_folder() / name
