"""A small game's distinct positions and the moves between them. Many histories lead to each position."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gamenight.envs import Game, GamenightError, State
from gamenight.envs.core.history import Lines
from gamenight.envs.core.settings import spell

MAX_HISTORIES = 1_000_000

# The product of the numbers of moves along a random game has a mean of at most the number of histories. So
# by Markov's inequality, all the probes of a game within the limit pass it 100-fold less than once in 10^16.
_PROBES = 8
_FAR_BEYOND = 100 * MAX_HISTORIES


class Edge(NamedTuple):
    chance: float  # 1 for an action
    child: "Node"
    lines: tuple[Lines, ...]  # what each seat sees of the move


class Node:
    """A position. `known` holds all those that have been reached, so that each is worked out once."""

    def __init__(self, game: Game, data: bytes, known: dict[bytes, "Node"]) -> None:
        self.game = game
        self.data = data
        self._known = known
        state = self.state()
        self.player = state.player
        self.moves = _moves(state)

    def state(self) -> State:
        """It has no history."""
        return State(self.game, np.frombuffer(self.data, self.game.position_dtype))

    @cached_property
    def children(self) -> list["Node"]:
        found = [state.position.tobytes() for state in self._after_each()]
        for data in found:
            if data not in self._known:
                self._known[data] = Node(self.game, data, self._known)
        return [self._known[data] for data in found]

    @cached_property
    def edges(self) -> list[Edge]:
        seats = range(self.game.players)
        lines = [tuple(map(state.known_history, seats)) for state in self._after_each()]
        return list(map(Edge, self.moves.values(), self.children, lines))

    @cached_property
    def seen(self) -> bytes:
        """The position as the seat to move knows it."""
        return self.state().view(self.player).batched.positions.records.tobytes()

    @cached_property
    def payoffs(self) -> list[float]:
        return self.state().payoffs()

    def _after_each(self) -> list[State]:
        state = self.state()
        states = [state.clone() for _ in self.moves]
        for after, move in zip(states, self.moves, strict=True):
            after.apply_unchecked(move)
        return states


def _moves(state: State) -> dict[int, float]:
    return dict(state.chance_outcomes()) or dict.fromkeys(state.legal_actions(), 1.0)


def root_of(game: Game) -> tuple[Node, int]:
    """The start, and the number of histories, finished or not. A game with too many is refused."""
    rng = np.random.default_rng(0)
    if all(_is_far_too_large(game, rng) for _ in range(_PROBES)):
        raise _too_large(game)
    root = Node(game, game.new_state().position.tobytes(), {})
    level, histories = Counter([root]), 1
    while level:
        histories += sum(count * len(node.moves) for node, count in level.items())
        if histories > MAX_HISTORIES:
            raise _too_large(game)
        following = Counter[Node]()
        for node, count in level.items():
            for child in node.children:
                following[child] += count
        level = following
    return root, histories


def _is_far_too_large(game: Game, rng: np.random.Generator) -> bool:
    state, estimate = game.new_state(), 1
    while estimate <= _FAR_BEYOND and (moves := list(_moves(state))):
        estimate *= len(moves)
        state.apply_unchecked(moves[rng.integers(len(moves))])
    return estimate > _FAR_BEYOND


def _too_large(game: Game) -> GamenightError:
    chosen = f" with {spell(game.given_options)}" if game.given_options else ""
    return GamenightError(
        f"{game.id}{chosen} has more than {MAX_HISTORIES:,} histories, too many for an exact best response; "
        "train an exploiter instead, or choose a smaller game, such as super_hack_override with size=small"
    )
