"""The compiled loops over many games. Each works on the games listed in its first argument.

`legal` holds each game's legal actions as the bits of a few words. The mask cannot serve: users hold it.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import carray

from gamenight.envs.compiler.bits import WORD, as_bits, as_flags, has, nth, size
from gamenight.envs.compiler.jit import compiled, disjoint, kernel
from gamenight.envs.compiler.native import call, pointer
from gamenight.envs.compiler.prefetch import prefetch
from gamenight.envs.core.definition import TERMINAL, Rules
from gamenight.envs.core.fields import Record, dtype_of, field
from gamenight.envs.core.moves import add_members, flagger_of, moves_of, zero
from gamenight.envs.core.streams import below
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

# In place of an action: abandon the game and begin another, only list its legal actions, or leave it alone.
RESTART, STAY, SKIP = -1, -2, -3
LAST = 0  # the column of a log that says where its row's latest action is


class Episode(Record):
    number: int = field(np.int64)  # how many games its environment has begun
    origin: np.uint64 = field(np.uint64)  # the stream's counter before its first roll
    length: int = field(np.int64)  # in decisions


class BatchKernels(NamedTuple):
    advance: Callable[..., None]
    snapshot: Callable[[Ints, Records, Records, Ints, Ints, Records], None]
    list_legal: Callable[[Records, Records, Ints, Ints, Ints], None]


def _offering(rules: Rules) -> Callable[[Any, Any, Ints, Ints, Ints, Ints], int]:
    """It writes the mask and its bits, and returns their count. `listed` and `flags` are room to work in."""
    flag_legal, legal_word = flagger_of(rules), rules.legal_word

    @disjoint
    def from_list(position: Any, setup: Any, listed: Ints, flags: Ints, mask: Ints, legal: Ints) -> int:
        count = flag_legal(position, setup, listed, flags)
        for action in range(len(mask)):
            mask[action] = flags[action]
        for word in range(len(legal)):
            legal[word] = as_bits(flags, word)
        return count

    if legal_word is None:
        return from_list

    @disjoint
    def from_words(position: Any, setup: Any, listed: Ints, flags: Ints, mask: Ints, legal: Ints) -> int:
        count, whole = 0, len(mask) // WORD
        for word in range(len(legal)):
            legal[word] = legal_word(position, setup, word)
        for word in range(len(legal)):
            count += size(legal[word])
            as_flags(legal[word], mask if word < whole else flags, word)
        for action in range(WORD * whole, len(mask)):
            mask[np.uint64(action)] = flags[np.uint64(action)]
        return count

    return from_words


@cache
def batch_kernels(rules: Rules) -> BatchKernels:
    start, score, was_capped = rules.start, rules.score, rules.capped
    apply_action, legal_actions = rules.apply_action, rules.legal_actions
    settle, pay, _, conceal, _ = moves_of(rules)
    position_dtype = dtype_of(rules.position)

    @disjoint
    def play(position: Any, setup: Any, action: int) -> None:
        apply_action(position, setup, action)

    offer = _offering(rules)

    @kernel
    def advance(
        games: Ints,
        actions: Ints,
        positions: Records,
        setups: Records,
        setup_of: Ints,
        streams: Records,
        episodes: Records,
        legal: Ints,
        legal_count: Ints,
        player: Ints,
        rewards: Floats,
        done: Flags,
        capped: Flags,
        final_positions: Records,
        final_player: Ints,
        final_scores: Ints,
        final_payoffs: Floats,
        pays_score: bool,
        num_outcomes: int,
        mask: Ints,
    ) -> None:
        """Plays an action in each game and chance after it. Those that end are restarted."""
        weights = np.empty(num_outcomes, np.int32)
        listed, flags = np.empty(mask.shape[1], np.int32), np.empty(WORD * legal.shape[1], np.int8)
        blank = np.zeros(1, position_dtype)
        for game in games:
            prefetch(positions, game + 2)
            prefetch(mask, game + 1)
            prefetch(legal, game + 2)
            position, setup, stream = positions[game], setups[setup_of[game]], streams[game]
            if actions[game] >= 0:
                if pays_score:
                    for seat in range(setup.players):
                        rewards[game, seat] = -score(position, setup, seat)
                play(position, setup, actions[game])
                settle(position, setup, stream, weights)
                if pays_score:
                    for seat in range(setup.players):
                        rewards[game, seat] += score(position, setup, seat)
                if position.player == TERMINAL:
                    done[game], capped[game] = True, was_capped(position, setup)
                    final_positions[game] = position
                    final_player[game] = player[game]
                    pay(position, setup, final_payoffs[game])
                    for seat in range(setup.players):
                        final_scores[game, seat] = score(position, setup, seat)
                        if not pays_score:
                            rewards[game, seat] = final_payoffs[game, seat]
            if actions[game] == RESTART or position.player == TERMINAL:
                positions[game] = blank[0]
                episodes[game].number += 1
                episodes[game].origin, episodes[game].length = stream.counter, 0
                start(position, setup)
                settle(position, setup, stream, weights)
            player[game] = position.player
            legal_count[game] = offer(position, setup, listed, flags, mask[game], legal[game])

    @kernel
    def snapshot(
        games: Ints, positions: Records, setups: Records, setup_of: Ints, seats: Ints, out: Records
    ) -> None:
        """Copies the games to the front of `out`, each concealed for its seat."""
        for row in range(len(games)):
            out[row] = positions[games[row]]
            conceal(out[row], setups[setup_of[games[row]]], seats[games[row]])

    @kernel
    def list_legal(positions: Records, setups: Records, setup_of: Ints, legal: Ints, offsets: Ints) -> None:
        """Lays the legal actions end to end, for positions in which a seat is to move."""
        for row in range(len(positions)):
            count = legal_actions(positions[row], setups[setup_of[row]], legal[offsets[row] :])
            offsets[row + 1] = offsets[row] + count

    return BatchKernels(advance, snapshot, list_legal)


class Stage(IntEnum):
    """Each game's rows of action features can be placed only once all the games have moved."""

    MOVING = 0
    DESCRIBING = 1


class Output(IntEnum):
    """What changes while a helper thread still holds the same `Stepping`. Most are addresses."""

    STAGE = 0
    MASK = 1
    OBSERVATION = 2
    LOG = 3
    LOG_WIDTH = 4
    ACTIONS = 5
    OFFSETS = 6
    ROWS = 7


class Stepping(NamedTuple):
    """What `step_block` works on. Each address is a kernel's, and is followed by its middle arguments."""

    advance: int
    moving: tuple[Any, ...]
    observe: int  # 0 for no observations
    observing: tuple[Any, ...]
    describe: int  # 0 for no action features
    games: tuple[Any, ...]
    outputs: Ints  # by `Output`
    legal: Ints
    row_size: int
    like_observation: Any  # an array of its type
    num_actions: int
    observation_size: int
    actions: Ints
    listed: Ints  # room to work in
    episodes: Records  # these two are a `MoveLog`'s
    finished: Records
    rewards: Floats
    done: Flags
    capped: Flags
    final_scores: Ints
    final_payoffs: Floats


@compiled
def _log(work: Stepping, log: Ints, game: int) -> None:
    log[game, LAST] += 1
    log[game, log[game, LAST]] = work.actions[game]
    episode = work.episodes[game]
    episode.length += 1
    work.finished[game] = episode  # if this action ends it


@compiled
def step_block(first: int, last: int, work: Stepping) -> None:
    """A stage of a step for these games, as a `Relay`'s job."""
    if work.outputs[Output.STAGE.value] == Stage.MOVING.value:
        _move(first, last, work)
    else:
        _describe(first, last, work)


@compiled
def _describe(first: int, last: int, work: Stepping) -> None:
    listed = work.listed[first:last]
    offsets = carray(pointer(work.outputs[Output.OFFSETS.value]), len(work.listed) + 1, np.int64)
    actions = carray(pointer(work.outputs[Output.ACTIONS.value]), offsets[-1], np.int32)
    rows = carray(pointer(work.outputs[Output.ROWS.value]), (offsets[-1], work.row_size), np.float32)
    for game in range(first, last):
        work.listed[game] = game
        _list_bits(work.legal[game], actions, offsets[game])
    call(work.describe, listed, work.games + (actions, offsets, rows))  # noqa: RUF005


@compiled
def _move(first: int, last: int, work: Stepping) -> None:
    listed, count = work.listed, first
    log_shape = len(listed), work.outputs[Output.LOG_WIDTH.value]
    log = carray(pointer(work.outputs[Output.LOG.value]), log_shape, np.int32)
    for game in range(first, last):
        zero(work.rewards[game])
        if work.done[game]:
            work.done[game] = work.capped[game] = False
            zero(work.final_scores[game])
            zero(work.final_payoffs[game])
        if log.shape[1] and work.actions[game] >= 0:
            _log(work, log, game)
        listed[count] = game
        count += work.actions[game] != SKIP
    mask = carray(pointer(work.outputs[Output.MASK.value]), (len(listed), work.num_actions), np.int8)
    call(work.advance, listed[first:count], work.moving + (mask,))  # noqa: RUF005 (Numba)
    if work.observe:
        address, shape = pointer(work.outputs[Output.OBSERVATION.value]), (len(listed), work.observation_size)
        observation = carray(address, shape, work.like_observation.dtype)
        call(work.observe, listed[first:count], work.observing + (observation,))  # noqa: RUF005


@kernel
def first_illegal(games: Ints, actions: Ints, legal: Ints) -> int:
    """The first game whose action is not legal, or -1."""
    for game in games:
        action = actions[game]
        if not (0 <= action < WORD * legal.shape[1] and has(legal[game, action // WORD], action % WORD)):
            return int(game)
    return -1


@kernel
def pick_at_random(streams: Records, legal: Ints, legal_count: Ints, actions: Ints) -> None:
    """For all the games, in three loops, since the first and the last then take several games at a time."""
    ranks, words = np.empty_like(actions), np.empty_like(actions)
    for game in range(len(actions)):
        ranks[game] = below(streams[game], legal_count[game])
    for game in range(len(actions)):
        word, left, rank = 0, ranks[game], np.uint64(ranks[game])
        for index in range(legal.shape[1] - 1):
            left -= size(legal[game, index])
            word += left >= 0
            rank = min(rank, np.uint64(np.int64(left)))  # unsigned, a negative is never less
        actions[game], words[game], ranks[game] = WORD * word, legal[game, word], rank
    for game in range(len(actions)):
        actions[game] += nth(words[game], ranks[game])


@kernel
def pack(games: Ints, legal: Ints, packed: Ints) -> None:
    """Lays the games' legal actions end to end."""
    count = 0
    for game in games:
        count = _list_bits(legal[game], packed, count)


@compiled
def _list_bits(words: Ints, out: Ints, count: int) -> int:
    """Adds them after the first `count`, and returns the new count."""
    for word in range(len(words)):
        count = add_members(words[word], WORD * word, out, count)
    return count
