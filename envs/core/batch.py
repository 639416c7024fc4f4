"""Many games of one variant, stepped together in compiled code."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gamenight.envs.core.batch_kernels import (
    RESTART,
    SKIP,
    STAY,
    Stepping,
    batch_kernels,
    first_illegal,
    pack,
    pick_at_random,
    step_block,
)
from gamenight.envs.core.bits import WORD
from gamenight.envs.core.errors import GamenightError, IllegalMoveError, one_of, whole_number
from gamenight.envs.core.fields import Ints, Records, copy_of
from gamenight.envs.core.game import Game, as_game
from gamenight.envs.core.memory import memory_limit
from gamenight.envs.core.native import address_of
from gamenight.envs.core.relay import Relay
from gamenight.envs.core.state import State
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.step import Step as Step
from gamenight.envs.core.step import blank_step
from gamenight.envs.core.streams import checked_seed, derive_seeds, streams_from
from gamenight.envs.core.threads import MAX_THREADS, in_slices, usable_cores
from gamenight.envs.core.view import Views

MAX_ENVS = 2**24
REWARDS = ("win", "score")
_COUNTERS = 128  # bytes a game, in streams, indices and a step's passing arrays
_PROBED = 64  # games and steps


class BatchEnv:
    """A game that ends is restarted at once. Each has its own random stream, so threads change no result.

    Given several games of one variant, environment i plays `game[i % len(game)]`. `encoder=None` skips the
    observations. `history=True` keeps every game's moves for `state` and `views`, at Python's speed.
    """

    def __init__(
        self,
        game: Game | Sequence[Game],
        num_envs: int = 1024,
        seed: int | None = None,
        *,
        encoder: str | None = "features",
        action_features: bool = False,
        reward: str = "win",
        threads: int | None = None,
        copy: bool = False,
        history: bool = False,
    ) -> None:
        self.games = _of_one_variant(game)
        self.num_envs = count = whole_number("num_envs", num_envs, len(self.games), MAX_ENVS)
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        first = self.games[0]
        self._encoder = None if encoder is None else first.encoder(encoder).name
        self._pays_score = one_of("reward", reward, REWARDS) == "score"
        self._with_features, self._copy, self._with_history = action_features, copy, history
        size = 0 if encoder is None else first.encoder(encoder).size
        words = -(-first.num_actions // WORD)
        seats = max(member.players for member in self.games)
        _refuse_if_too_large(count, self._bytes_each(blank_step(first, 1, seats, size)))

        self._all = np.arange(count)
        places = {one: place for place, one in enumerate(dict.fromkeys(self.games))}
        self._distinct = tuple(places)
        self._setups: Records = np.frombuffer(
            bytearray().join(one._setup.tobytes() for one in places), first._setup.dtype
        )
        self._setup_of = np.array([places[one] for one in self.games])[self._all % len(self.games)]
        self._positions = np.zeros(count, first._position_dtype)
        self._final_positions = np.zeros(count, first._position_dtype)
        self._player, self._final_player = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._legal, self._legal_count = np.zeros((count, words), np.int64), np.zeros(count, np.int64)
        self._step = blank_step(first, count, seats, size)
        self._rows = self._step.action_features
        self._actions, self._ended = np.zeros(count, np.int64), np.zeros(count, np.bool_)
        self._streams = streams_from(self._all)
        self._logged: dict[int, State] = {}
        self._started = False
        self._reseed(seed)

    @property
    def players(self) -> Ints:
        """Each environment's player count."""
        counts: Ints = self._setups["players"].astype(np.int64)[self._setup_of]
        return counts

    def reset(
        self,
        seed: int | None = None,
        *,
        seeds: Sequence[int] | Ints | None = None,
        where: ArrayLike | None = None,
    ) -> Step:
        """Starts new games: all of them, or those flagged in `where`.

        `seed` reseeds the batch as the constructor does. `seeds` has one for each environment, which then
        plays the game that the AEC environment plays from that seed. With neither, the streams go on.
        """
        games = self._all if where is None else self._selected(where)
        if seeds is not None:
            if seed is not None or np.shape(seeds) != (self.num_envs,):
                raise GamenightError(f"give either seed, or seeds with one for each of {self.num_envs} games")
            self._streams[games] = streams_from([checked_seed(one) for one in seeds])[games]
        elif seed is not None:
            if where is not None:
                raise GamenightError("seed reseeds the whole batch; with where, give seeds instead")
            self._reseed(seed)
        self._started = True
        return self._advance(games, RESTART)

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> Step:
        """Plays an action in every game, or in those flagged in `where`, whose other actions are ignored.

        An illegal action raises before any game moves. The next call overwrites the arrays returned, unless
        the batch has `copy=True`.
        """
        games = self._selected(where)
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            found = f"{given.dtype} of shape {given.shape}"
            raise IllegalMoveError(f"actions must be {self.num_envs} integers, one a game, not {found}")
        chosen = np.ascontiguousarray(given, np.int64)
        if (culprit := first_illegal(games, chosen, self._legal)) >= 0:
            try:
                self.state(culprit).apply(given[culprit])
            except IllegalMoveError as error:
                raise IllegalMoveError(f"in game {culprit} of the batch, {error}") from None
        return self._advance(games, chosen)

    def sample_actions(self) -> Ints:
        """A legal action for each game, uniformly. Drawing them does not disturb the games' chance."""
        actions = np.empty(len(self._selected(None)), np.int64)
        pick_at_random(self._action_streams, self._legal, self._legal_count, actions)
        return actions

    def state(self, index: int) -> State:
        """A copy of one game. Without `history=True` its history begins here."""
        index = whole_number("the index", index, 0, len(self._selected(None)) - 1)
        if self._with_history:
            return self._logged[index].clone()
        return State(self._distinct[self._setup_of[index]], copy_of(self._positions[index : index + 1]))

    def views(self, where: ArrayLike | None = None) -> Views:
        """Each game, or each flagged in `where`, as the seat to move knows it."""
        games = self._selected(where)
        positions = np.empty(len(games), self._positions.dtype)
        snapshot = batch_kernels(self.games[0]._definition.rules).snapshot
        snapshot(games, self._positions, self._setups, self._setup_of, self._player, positions)
        seats = self._player[games]
        histories = None
        if self._with_history:
            histories = [
                self._logged[game].view(seat).history for game, seat in zip(games, seats, strict=True)
            ]
        legal, offsets = self._packed(games)
        return Views(
            seats, legal, offsets, self._distinct, self._setups, self._setup_of[games], positions, histories
        )

    def _bytes_each(self, one_game: Step) -> int:
        first, limit = self.games[0], memory_limit()
        copies = 3 if self._copy else 1  # the caller still holds one copy while the next is made
        each = copies * sum(array.nbytes for array in vars(one_game).values())
        each += 2 * first._position_dtype.itemsize + first.num_actions // 8 + _COUNTERS
        # The rows move to a larger buffer as they grow, so for a moment there are two.
        row = (copies + 1) * 4 * (first.action_encoder.size + 1) if self._with_features else 0
        at_worst = each + row * first.num_actions
        if row and limit and self.num_envs * at_worst > limit:
            return int(each + row * _most_legal(self.games))
        return int(at_worst)

    def _resume(self, positions: Records, streams: Records) -> Step:
        """Carries on from the `_positions` and `_streams` of a batch like this one."""
        self._positions[:], self._streams[:], self._started = positions, streams, True
        return self._advance(self._all, STAY)

    def _reseed(self, seed: int | None) -> None:
        seed = checked_seed(seed)
        self._streams[:] = streams_from(derive_seeds(seed, "chance", self.num_envs))
        self._action_streams = streams_from(derive_seeds(seed, "actions", self.num_envs))

    def _selected(self, where: ArrayLike | None) -> Ints:
        if not self._started:
            raise GamenightError("the batch has no games yet: call reset() first")
        if where is None:
            return self._all
        flags = np.asarray(where)
        if flags.shape != (self.num_envs,) or flags.dtype != np.bool_:
            raise GamenightError(
                f"where must be {self.num_envs} booleans, not {flags.dtype} of shape {flags.shape}"
            )
        return np.flatnonzero(flags)

    def _advance(self, games: Ints, actions: Ints | int) -> Step:
        if games is self._all:
            self._actions[:] = actions
        else:
            self._actions.fill(SKIP)
            self._actions[games] = actions if isinstance(actions, int) else actions[games]
        if self._with_history:
            self._log(games, self._actions)
        self._relay.run(self.threads)
        return self._present()

    @cached_property
    def _relay(self) -> Relay:
        """It holds the batch's arrays, so they are only ever written in place."""
        step = Step(*(array.view() for array in vars(self._step).values()))  # a user may reshape the others
        first, listed = self.games[0], self._all.copy()
        setups = (self._setups, self._setup_of)
        paid, last = (step.rewards, step.done, step.capped), (step.final_scores, step.final_payoffs)
        moving = (
            *(self._actions, self._positions, *setups, self._streams),
            *(self._legal, self._legal_count, step.action_mask, self._player),
            *(*paid, self._final_positions, self._final_player, *last),
            *(self._pays_score, first._definition.num_outcomes),
        )
        current = (self._positions, *setups, self._player, step.observation)
        final = (self._final_positions, *setups, self._final_player, step.final_observation)
        advance = address_of(batch_kernels(first._definition.rules).advance, listed, *moving)
        observe = address_of(first.encoder(self._encoder)._write, listed, *current) if self._encoder else 0
        rest = (self._actions, self._ended, listed, *paid, *last, step.final_observation)
        return Relay(step_block, self.num_envs, Stepping(advance, moving, observe, current, final, *rest))

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs threads of its own, and another process has other addresses."""
        return {name: value for name, value in vars(self).items() if name != "_relay"}

    def _present(self) -> Step:
        step = self._step
        step.player[:] = self._player
        if self._with_features:
            legal, offsets = step.legal_actions, step.offsets = self._packed(self._all)
            if len(legal) > len(self._rows):
                self._rows = np.empty((len(legal) * 5 // 4, self._rows.shape[1]), np.float32)
            rows = step.action_features = self._rows[: len(legal)]
            write = self.games[0].action_encoder._write
            arguments = (self._positions, self._setups, self._setup_of, legal, offsets, rows)
            in_slices(lambda part: write(part, *arguments), self._all, self.threads, smallest=64)
        arrays = vars(step).values()
        return Step(*(array.copy() for array in arrays)) if self._copy else Step(*arrays)

    def _packed(self, games: Ints) -> tuple[Ints, Ints]:
        offsets = np.zeros(len(games) + 1, np.int64)
        np.cumsum(self._legal_count[games], out=offsets[1:])
        legal = move_buffer(offsets[-1])
        pack(games, self._legal, legal)
        return legal, offsets

    def _log(self, games: Ints, actions: Ints) -> None:
        """Plays the coming step on a `State` for each game, from a copy of the game's stream."""
        for game, action in zip(games.tolist(), actions[games].tolist(), strict=True):
            stream = copy_of(self._streams[game : game + 1])
            if action != RESTART:
                state = self._logged[game]
                state._play(action)
                state._settle(stream)
            if action == RESTART or state.is_terminal:
                state = self._distinct[self._setup_of[game]].new_state()
                state._settle(stream)
            self._logged[game] = state


def _of_one_variant(game: Any) -> tuple[Game, ...]:
    games = tuple(map(as_game, game if isinstance(game, list | tuple) and game else [game]))
    spaces = {(g.name, g.variant, g.num_actions, g.encoder().size) for g in games}
    if len(spaces) > 1:
        raise GamenightError(
            f"a batch's games must be of one variant, with equal spaces, unlike {list(games)}"
        )
    return games


def _most_legal(games: Sequence[Game]) -> int:
    """The most legal actions that a game of a batch has on average at one step, going by a small one."""
    probe, most = BatchEnv(games, max(_PROBED, len(games)), 0, encoder=None, threads=1), 0.0
    probe.reset()
    for _ in range(_PROBED):
        most = max(most, float(probe._legal_count.mean()))
        probe.step(probe.sample_actions())
    return math.ceil(most)


def _refuse_if_too_large(count: int, bytes_each: int) -> None:
    if (limit := memory_limit()) and count * bytes_each > limit:
        raise GamenightError(
            f"num_envs={count:,} needs {count * bytes_each / 2**30:.1f} GiB, and this machine has "
            f"{limit / 2**30:.1f}; at most {limit // bytes_each:,} games fit"
        )
