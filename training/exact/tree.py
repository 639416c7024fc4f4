"""A small game in sequence form: its information states, and the histories that end it."""

from typing import NamedTuple

import numpy as np

from gamenight.envs import Game, Views
from gamenight.envs.core.definition import CHANCE, TERMINAL
from gamenight.envs.core.history import Lines
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Ints
from gamenight.training.exact.graph import Node, root_of

NO_SEQUENCE = -1  # before a seat's first action; arrays by sequence keep their last place for it


class Histories:
    """Numbers every run of lines that a seat may have seen. The empty one is 0."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, str], int] = {}
        self._links = [(0, "")]  # each history's number before its last line, and that line

    def extended(self, number: int, lines: Lines) -> int:
        for line in lines:
            link = number, line
            number = self._numbers.setdefault(link, len(self._links))
            if number == len(self._links):
                self._links.append(link)
        return number

    def lines(self, number: int) -> Lines:
        lines = []
        while number:
            number, line = self._links[number]
            lines.append(line)
        return tuple(lines[::-1])


class InformationState(NamedTuple):
    node: Node  # any of its positions
    history: int
    parent: int  # the seat's sequence so far
    depth: int  # its decisions so far
    first: int  # the sequence that ends with its first legal action; the others follow


class GameTree:
    """A *sequence* is an information state and one of its actions, so it stands for all a seat's choices.

    Arrays by sequence are packed as `Views.legal_actions` is.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        root, self.size = root_of(game)
        self.histories = Histories()
        self.states: list[InformationState] = []
        self._found: dict[tuple[int, int, bytes], InformationState] = {}
        self.owners: list[int] = []  # each sequence's information state
        chances, sequences, self.endings = zip(*self._finished(root), strict=True)
        # By finished history, and then by seat.
        self.chances = np.array(chances)
        self.sequences = np.array(sequences)
        self.payoffs = np.array([node.payoffs for node in self.endings])
        # By information state.
        self.seats = np.array([state.node.player for state in self.states], np.int64)
        self.parents = np.array([state.parent for state in self.states], np.int64)
        self.offsets = np.array([*(state.first for state in self.states), len(self.owners)])
        depths = np.array([state.depth for state in self.states], np.int64)
        self.levels = np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths)))[:-1]

    def _finished(self, root: Node) -> list[tuple[float, tuple[int, ...], Node]]:
        players, finished = self.game.players, []
        waiting = [(root, 1.0, (0,) * players, (NO_SEQUENCE,) * players)]
        while waiting:
            node, chance, histories, sequences = waiting.pop()
            mover = node.player
            if mover == TERMINAL:
                finished.append((chance, sequences, node))
                continue
            state = None if mover == CHANCE else self._state(node, histories[mover], sequences[mover])
            for index, edge in enumerate(node.edges):
                seen = tuple(map(self.histories.extended, histories, edge.lines))
                if state:
                    sequences = (*sequences[:mover], state.first + index, *sequences[mover + 1 :])
                waiting.append((edge.child, chance * edge.chance, seen, sequences))
        return finished

    def _state(self, node: Node, history: int, parent: int) -> InformationState:
        key = history, parent, node.seen
        if key not in self._found:
            depth = 0 if parent == NO_SEQUENCE else self.states[self.owners[parent]].depth + 1
            self._found[key] = InformationState(node, history, parent, depth, len(self.owners))
            self.owners += [len(self.states)] * len(node.moves)
            self.states.append(self._found[key])
        return self._found[key]

    def packed(self, states: Ints) -> tuple[Ints, Ints]:
        """The sequences of those information states, end to end, and the offsets of each one's."""
        counts = self.offsets[states + 1] - self.offsets[states]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        return np.repeat(self.offsets[states] - offsets[:-1], counts) + np.arange(offsets[-1]), offsets

    def views(self, states: Ints, game_ids: Ints) -> Views:
        chosen = [self.states[index] for index in states]
        data = bytearray().join(state.node.data for state in chosen)
        records = np.frombuffer(data, self.game.position_dtype)
        positions = Positions(records, self.game.setup, np.zeros(len(chosen), np.int64))
        histories = [self.histories.lines(state.history) for state in chosen]
        return movers_views([self.game], positions, game_ids, histories)
