"""The compiled entry points behind a single `State` or `View`. A position crosses as a `bytearray`."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, TypeVar

import numpy as np

from gamenight.envs.compiler.jit import compiled, kernel, unchecked
from gamenight.envs.core.definition import CHANCE, TERMINAL, Rules
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.core.moves import flagger_of, moves_of
from gamenight.envs.core.streams import STREAM, weighted
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.envs.support.lazy import lazy

F = TypeVar("F", bound=Callable[..., Any])

Outcomes = list[tuple[int, float]]

NO_ACTION = -1
ILLEGAL = -3  # in place of who is next
MOST_DRAWS = 64  # in one call


class StateKernels:
    """Each is compiled when it is first used, and takes the position and the setup first.

    Where one needs room to list moves, it is given a `limit` that every move's id is below.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        dtype = dtype_of(rules.position)

        @compiled
        def record(position: bytearray) -> Any:
            return np.frombuffer(position, dtype)[0]

        self._record = record

    def _entry(self, function: F, *rest: object) -> F:
        """`rest` are like its further arguments."""
        return unchecked(kernel(function), bytearray(), np.zeros(1, dtype_of(self._rules.setup)), *rest)

    @lazy
    def begin(self) -> Callable[[bytearray, Records], int]:
        """Returns who is first."""
        record, start = self._record, self._rules.start

        def begin(data: bytearray, setup: Records) -> int:
            start(record(data), setup[0])
            return int(record(data).player)

        return self._entry(begin)

    @lazy
    def legal(self) -> Callable[[bytearray, Records, int], list[int]]:
        record, legal_actions = self._record, self._rules.legal_actions

        def legal(data: bytearray, setup: Records, limit: int) -> list[int]:
            actions = np.empty(limit, np.int32)
            return list(actions[: legal_actions(record(data), setup[0], actions)])

        return self._entry(legal, 0)

    @lazy
    def outcomes(self) -> Callable[[bytearray, Records, int], tuple[int, Outcomes]]:
        """How many ids there are, and the possible ones with their odds, unless all are equally likely."""
        record, outcome_weights = self._record, self._rules.outcome_weights

        def outcomes(data: bytearray, setup: Records, limit: int) -> tuple[int, Outcomes]:
            weights, total, is_even = np.empty(limit, np.int32), 0, True
            count = outcome_weights(record(data), setup[0], weights)
            for outcome in range(count):
                total += weights[outcome]
                is_even &= weights[outcome] == weights[0]
            listed = range(0 if is_even else count)
            return count, [(outcome, weights[outcome] / total) for outcome in listed if weights[outcome]]

        return self._entry(outcomes, 0)

    @lazy
    def flag(self) -> Callable[[bytearray, Records, Ints], None]:
        """Writes the mask of the seat to move."""
        record, flag_legal = self._record, flagger_of(self._rules)

        def flag(data: bytearray, setup: Records, mask: Ints) -> None:
            flag_legal(record(data), setup[0], np.empty(len(mask), np.int32), mask)

        return self._entry(flag, np.zeros(1, np.int8))

    @lazy
    def play(self) -> Callable[[bytearray, Records, int, int], int]:
        """Plays a move and returns who is next, or else `ILLEGAL`. A `limit` of 0 vouches for the move."""
        record, rules = self._record, self._rules
        outcome_weights, apply_outcome = rules.outcome_weights, rules.apply_outcome
        legal_actions, apply_action = rules.legal_actions, rules.apply_action

        @compiled
        def is_legal(position: Any, setup: Any, move: int, limit: int) -> bool:
            listed, found = np.empty(limit, np.int32), False
            if position.player == CHANCE:
                return 0 <= move < outcome_weights(position, setup, listed) and listed[move] != 0
            for index in range(0 if position.player == TERMINAL else legal_actions(position, setup, listed)):
                found |= listed[index] == move
            return found

        def play(data: bytearray, setup: Records, move: int, limit: int) -> int:
            position = record(data)
            if limit and not is_legal(position, setup[0], move, limit):
                return ILLEGAL
            if position.player == CHANCE:
                apply_outcome(position, setup[0], move)
            else:
                apply_action(position, setup[0], move)
            return int(position.player)

        return self._entry(play, 0, 0)

    @lazy
    def draw(self) -> Callable[[bytearray, Records, Records, int], int]:
        record, outcome_weights = self._record, self._rules.outcome_weights

        def draw(data: bytearray, setup: Records, stream: Records, limit: int) -> int:
            weights = np.empty(limit, np.int32)
            return weighted(stream[0], weights, outcome_weights(record(data), setup[0], weights))

        return self._entry(draw, np.zeros(1, STREAM), 0)

    @lazy
    def move_on(self) -> Callable[[bytearray, Records, Records, int, int, Ints], tuple[int, list[int]]]:
        """Plays a legal action, or NO_ACTION, then chance.

        Returns who is next, and the moves. If that is a seat, it writes its mask. After MOST_DRAWS outcomes
        it returns anyway, so that Ctrl-C gets its turn.
        """
        record, rules, flag_legal = self._record, self._rules, flagger_of(self._rules)
        outcome_weights, apply_outcome, apply_action = (
            rules.outcome_weights,
            rules.apply_outcome,
            rules.apply_action,
        )

        def move_on(
            data: bytearray, setup: Records, stream: Records, action: int, limit: int, mask: Ints
        ) -> tuple[int, list[int]]:
            position, room, moves = record(data), np.empty(limit, np.int32), [action]
            if action == NO_ACTION:
                moves.clear()
            else:
                apply_action(position, setup[0], action)
            while position.player == CHANCE and len(moves) < MOST_DRAWS:
                moves.append(weighted(stream[0], room, outcome_weights(position, setup[0], room)))
                apply_outcome(position, setup[0], moves[-1])
            if position.player >= 0:
                flag_legal(position, setup[0], room, mask)
            return int(position.player), moves

        return self._entry(move_on, np.zeros(1, STREAM), 0, 0, np.zeros(1, np.int8))

    @lazy
    def results(self) -> Callable[[bytearray, Records, Ints, Floats], bool]:
        """Writes the scores, and a finished game's payoffs; returns whether a cap ended it."""
        record, score, capped, pay = (
            self._record,
            self._rules.score,
            self._rules.capped,
            moves_of(self._rules).pay,
        )

        def results(data: bytearray, setup: Records, scores: Ints, payoffs: Floats) -> bool:
            position = record(data)
            for seat in range(setup[0].players):
                scores[seat] = score(position, setup[0], seat)
            if position.player != TERMINAL:
                return False
            pay(position, setup[0], payoffs)
            return capped(position, setup[0])

        return self._entry(results, move_buffer(1), np.zeros(1))

    @lazy
    def conceal(self) -> Callable[[bytearray, Records, int], int]:
        """Returns who is to move."""
        record, erase = self._record, moves_of(self._rules).conceal

        def conceal(data: bytearray, setup: Records, seat: int) -> int:
            erase(record(data), setup[0], seat)
            return int(record(data).player)

        return self._entry(conceal, 0)

    @lazy
    def sample(self) -> Callable[[bytearray, Records, int, Records], None]:
        record, redeal = self._record, moves_of(self._rules).redeal

        def sample(data: bytearray, setup: Records, seat: int, stream: Records) -> None:
            redeal(record(data), setup[0], seat, stream[0])

        return self._entry(sample, 0, np.zeros(1, STREAM))


state_kernels = cache(StateKernels)


@lru_cache(64)
def even_outcomes(count: int) -> Outcomes:
    """Only for copying."""
    return [(outcome, 1 / count) for outcome in range(count)]


def move_buffer(*shape: int) -> Ints:
    """Room for action ids or outcome weights. One integer type for both means one compiled copy of each."""
    return np.empty(shape, np.int32)
