"""The games that are kept in memory, each used by one request at a time."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from gamenight.scripts.web.folder import served_file
from gamenight.scripts.web.open_game import OpenGame
from gamenight.scripts.web.roster import Roster

MOST_OPEN = 64  # the one that was used longest ago makes room, and opens again from its file
_PATIENCE = 0.3  # seconds


class OpenGames:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._games = OrderedDict[tuple[Path, int], OpenGame]()
        self._locks = WeakValueDictionary[Path, threading.RLock]()
        self._bookkeeping = threading.Lock()

    @contextmanager
    def reading(self, file: str, number: int) -> Iterator[OpenGame]:
        """It does not wait for an agent that is thinking: the file has the latest position."""
        path, lock = self._locked_by(file)
        if not lock.acquire(timeout=_PATIENCE):
            yield OpenGame(path, number, self._roster)
            return
        try:
            with self.using(file, number) as game:
                yield game
        finally:
            lock.release()

    def _locked_by(self, file: str) -> tuple[Path, threading.RLock]:
        path = served_file(file, ".jsonl", "record")
        with self._bookkeeping:
            return path, self._locks.setdefault(path, threading.RLock())

    @contextmanager
    def using(self, file: str, number: int) -> Iterator[OpenGame]:
        path, lock = self._locked_by(file)
        with lock:
            with self._bookkeeping:
                game = self._games.pop((path, number), None)
            if game is None or not game.is_current:
                game = OpenGame(path, number, self._roster)
            with self._bookkeeping:
                self._games[path, number] = game
                if len(self._games) > MOST_OPEN:
                    self._games.popitem(last=False)
            yield game
