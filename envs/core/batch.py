"""Many games of one variant, stepped together in compiled code."""

import ast
import threading
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gamenight.envs.compiler.bits import WORD
from gamenight.envs.compiler.native import address_of
from gamenight.envs.compiler.relay import Relay
from gamenight.envs.compiler.threads import MAX_THREADS, usable_cores
from gamenight.envs.core.batch_kernels import (
    RESTART,
    SKIP,
    STAY,
    Output,
    Stage,
    Stepping,
    batch_kernels,
    first_illegal,
    pack,
    pick_at_random,
    step_block,
)
from gamenight.envs.core.batch_memory import ROOM_TO_GROW, bytes_a_game, with_features
from gamenight.envs.core.encoder import observation_dtype
from gamenight.envs.core.fields import copy_fields
from gamenight.envs.core.game import Game, as_games
from gamenight.envs.core.game_ids import GameIds
from gamenight.envs.core.move_log import Histories, MoveLog
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.recycling import Recycler
from gamenight.envs.core.state import State
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.step import Step as Step
from gamenight.envs.core.streams import checked_seed, derive_seeds, streams_from
from gamenight.envs.core.view import Views, concealed_for
from gamenight.envs.support.arrays import Floats, Ints, Records, Tensors
from gamenight.envs.support.errors import GamenightError, IllegalMoveError, flag, one_of, whole_number
from gamenight.envs.support.memory import require_room

MAX_ENVS = 2**24
REWARDS = ("win", "score")
_PROBED = 64  # games and steps


class BatchEnv:
    """A game that ends is restarted at once. Each has its own random stream, so threads change no result.

    Given several games of one variant, environment i plays `game[i % len(game)]`. `encoder=None` skips the
    observations, and `dtype="uint8"` gives them times 255. `history=True` keeps every game's moves for
    `state` and `views`. With `copy=False`, a step may overwrite the arrays of the step before.
    """

    def __init__(
        self,
        game: Game | Sequence[Game],
        num_envs: int = 1024,
        seed: int | None = None,
        *,
        encoder: str | None = "features",
        dtype: DTypeLike = "float32",
        action_features: bool = False,
        reward: str = "win",
        threads: int | None = None,
        copy: bool = True,
        history: bool = False,
    ) -> None:
        self.games = as_games(game)
        self.num_envs = count = whole_number("num_envs", num_envs, len(self.games), MAX_ENVS)
        self.threads = usable_cores() if threads is None else whole_number("threads", threads, 1, MAX_THREADS)
        first = self.games[0]
        self._encoder = None if encoder is None else first.encoder(encoder).name
        self._observation_size = 0 if encoder is None else first.encoder(encoder).size
        self._dtype = observation_dtype(dtype)
        self._pays_score = one_of("reward", reward, REWARDS) == "score"
        self._with_features = flag("action_features", action_features)
        self._copy = flag("copy", copy)
        self._with_history = flag("history", history)
        each = bytes_a_game(self.games, self._observation_size * self._dtype.itemsize, copy, history)
        if action_features:
            each = with_features(each, first, count, lambda: max(legal_counts(self.games)))
        require_room(count, each)

        self._all = np.arange(count)
        places = {one: place for place, one in enumerate(dict.fromkeys(self.games))}
        self.distinct_games = tuple(places)
        self._setups: Records = np.frombuffer(
            bytearray().join(one.setup.tobytes() for one in places), first.setup.dtype
        )
        self._setup_of = np.array([places[one] for one in self.games])[self._all % len(self.games)]
        self._positions = np.zeros(count, first.position_dtype)
        self._player = np.zeros(count, np.int64)
        self._legal = np.zeros((count, -(-first.num_actions // WORD)), np.int64)
        self._legal_count = np.zeros(count, np.int64)
        self._actions = np.zeros(count, np.int64)
        self._log = MoveLog(self.distinct_games, self._setup_of, history)
        self._ids = GameIds(count)

        seats = max(member.players for member in self.games)
        self._rewards = np.zeros((count, seats), np.float32)
        self._done = np.zeros(count, np.bool_)
        self._capped = np.zeros(count, np.bool_)
        self._final_scores = np.zeros((count, seats), np.int32)
        self._final_payoffs = np.zeros((count, seats), np.float64)
        self._final_positions = np.zeros(count, first.position_dtype)
        self._final_player = np.zeros(count, np.int64)
        self._masks = Recycler(np.int8, not copy)
        self._observations = Recycler(self._dtype, not copy)
        self._rows = Recycler(np.float32, not copy, ROOM_TO_GROW)
        no_rows = np.empty((0, first.action_encoder.size), np.float32)
        self._no_features = move_buffer(0), no_rows, np.empty(0, np.int64)
        self._outputs = np.zeros(len(Output), np.int64)

        self._lock = threading.RLock()
        self._started = False
        self._streams = streams_from(self._all)
        self._action_streams: Records | None = None  # unseeded until the first reset, so that copies differ
        if seed is not None:
            self._reseed(seed)

    @property
    def players(self) -> Ints:
        """Each environment's player count."""
        return self.positions.players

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
        with self._lock:
            games = self._all if where is None else self._selected(where)
            if seeds is not None and (seed is not None or np.shape(seeds) != (self.num_envs,)):
                raise GamenightError(f"give either seed, or seeds with one for each of {self.num_envs} games")
            if seed is not None and where is not None:
                raise GamenightError("seed reseeds the whole batch; with where, give seeds instead")
            streams = None if seeds is None else streams_from([checked_seed(one) for one in seeds])
            if seed is not None or self._action_streams is None:
                self._reseed(seed)
            self._started = False  # after Ctrl-C, the old games must not go on with the new streams
            if streams is not None:
                self._streams[games] = streams[games]
            return self._advance(games, RESTART)

    def step(self, actions: ArrayLike, *, where: ArrayLike | None = None) -> Step:
        """Plays an action in every game, or in those flagged in `where`, whose other actions are ignored.

        An illegal action raises before any game moves.
        """
        given = np.asarray(actions)
        with self._lock:
            games = self._selected(where)
            if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
                found = f"{given.dtype} of shape {given.shape}"
                raise IllegalMoveError(f"actions must be {self.num_envs} integers, one a game, not {found}")
            chosen = given.astype(np.int64)  # a copy, which no other thread can change once it is checked
            if (culprit := self.first_illegal(games, chosen)) >= 0:
                try:
                    self.bare_state(culprit).apply(given[culprit])
                except IllegalMoveError as error:
                    raise IllegalMoveError(f"in game {culprit} of the batch, {error}") from None
            return self._advance(games, chosen)

    def sample_actions(self) -> Ints:
        """A legal action for each game, uniformly. Drawing them does not disturb the games' chance."""
        with self._lock:
            actions = np.empty(len(self._selected(None)), np.int64)
            assert self._action_streams is not None
            pick_at_random(self._action_streams, self._legal, self._legal_count, actions)
        return actions

    def state(self, index: int) -> State:
        """A copy of one game. Its views have a history only with `history=True`."""
        with self._lock:
            return self._state(whole_number("the index", index, 0, len(self._selected(None)) - 1))

    def views(self, where: ArrayLike | None = None) -> Views:
        """Each game, or each flagged in `where`, as the seat to move knows it."""
        return self.select_views(where, self._with_history)

    # The inner interface, for the library's other folders. It checks nothing.

    @property
    def positions(self) -> Positions:
        """The games in progress themselves, with their secrets."""
        return Positions(self._positions, self._setups, self._setup_of)

    @property
    def last_positions(self) -> Positions:
        """How each environment's latest game ended."""
        return Positions(self._final_positions, self._setups, self._setup_of)

    def game_ids(self, games: Ints, finished: bool = False) -> Ints:
        """Of the games in progress, or of the last to end."""
        return self._ids.of(games, self._log.episodes["number"][games] - finished)

    def bare_state(self, index: int, finished: bool = False) -> State:
        """A copy of one game, without its moves."""
        game = self.distinct_games[self._setup_of[index]]
        positions = self._final_positions if finished else self._positions
        return State(game, positions[index : index + 1], [None] * game.players)

    def first_illegal(self, games: Ints, actions: Ints) -> int:
        """The first of these games whose entry in `actions` is not legal, or -1."""
        return first_illegal(games, actions, self._legal)

    def select_views(self, where: ArrayLike | None, with_history: bool) -> Views:
        """As `views`, which may leave out the histories."""
        with self._lock:
            games = self._selected(where)
            concealed = np.empty(len(games), self._positions.dtype)
            snapshot = batch_kernels(self.games[0].definition.rules).snapshot
            snapshot(games, *self.positions, self._player, concealed)
            positions = Positions(concealed, self._setups, self._setup_of[games])
            seats = self._player[games]
            histories = Histories(self._log.snapshot(games), seats) if with_history else None
            ids = self.game_ids(games)
            return Views(seats, *self._packed(games), self.distinct_games, positions, ids, histories)

    def abandon(self, where: ArrayLike) -> Step:
        """Ends those games where they stand, and deals new ones."""
        games = self._selected(where)
        self._final_positions[games] = self._positions[games]
        self._log.finished[games] = self._log.episodes[games]
        return self.reset(where=where)

    def last_state(self, index: int) -> State:
        """The latest game to end, as long as nobody has moved in the next."""
        return self._state(index, finished=True)

    def last_views(self, games: Ints, seats: Ints, with_history: bool) -> Views:
        """Those last states, as `seats` know them."""
        histories = Histories(self._log.snapshot(games, finished=True), seats) if with_history else None
        ids = self.game_ids(games, finished=True)
        positions = concealed_for(seats, self.games[0], self.last_positions.take(games))
        no_actions = np.zeros(0, np.int64), np.zeros(len(games) + 1, np.int64)
        return Views(seats, *no_actions, self.distinct_games, positions, ids, histories)

    def state_dict(self) -> Tensors:
        """The games in progress, as bytes for a file."""
        parts = {"positions": self._positions, "streams": self._streams}
        if self._with_history:
            actions = self._log.present_actions(max(game.max_decisions for game in self.games))
            parts |= {"episodes": self._log.episodes, "actions": actions.flatten()}
        saved = {name: array.view(np.uint8).copy() for name, array in parts.items()}
        return saved | {"layout": self.layout()}

    def layout(self) -> Ints:
        """What `stored_positions` needs, to read positions that are saved now."""
        return np.frombuffer(repr(self._positions.dtype.descr).encode(), np.uint8)

    def load_state_dict(self, saved: Tensors) -> Step:
        """Carries on from a batch like this one. Games that lack the history wanted here are dealt again."""
        positions = self.stored_positions(saved["positions"], saved["layout"])
        self._streams[:] = saved["streams"].view(self._streams.dtype)
        if self._with_history:
            if "actions" not in saved:
                return self.reset()
            actions = saved["actions"].view(np.int32).reshape(self.num_envs, -1)
            self._log.load(saved["episodes"].view(self._log.episodes.dtype), actions)
        return self.start_from(positions)

    def stored_positions(self, data: Ints, layout: Ints) -> Records:
        """Positions from a file. Their fields may since have changed in order or width."""
        stored = data.view(np.lib.format.descr_to_dtype(ast.literal_eval(layout.tobytes().decode())))
        positions = np.zeros(len(stored), self._positions.dtype)
        try:
            copy_fields(stored, positions)
        except ValueError as error:
            raise GamenightError(
                f"the saved games of {self.games[0].id} do not fit its positions' field {error}; "
                "register the game as it was, and give the changed one a new version"
            ) from None
        return positions

    def start_from(self, positions: Records) -> Step:
        self._positions[:] = positions
        self._ids = GameIds(self.num_envs)
        return self._advance(self._all, STAY)

    def _state(self, index: int, finished: bool = False) -> State:
        games = self._all[index : index + 1]
        if self._with_history:
            with self._log.snapshot(games, finished).replayed(0) as replayed:
                state = replayed.clone()
        else:
            state = self.bare_state(index, finished)
        state.game_id = int(self.game_ids(games, finished)[0])
        return state

    def _reseed(self, seed: int | None) -> None:
        seed = checked_seed(seed)
        self._started = False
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
        mask, mask_address = self._masks.take(self.num_envs, self.games[0].num_actions)
        observation, observation_address = self._observations.take(self.num_envs, self._observation_size)
        if games is self._all:
            self._actions[:] = actions
        else:
            # The other games' rows are still right only in memory that every step has written to.
            is_current = not self._copy and self._outputs[Output.MASK] == mask_address
            self._actions.fill(SKIP if is_current else STAY)
            self._actions[games] = actions if isinstance(actions, int) else actions[games]
        self._outputs[: Output.LOG] = Stage.MOVING, mask_address, observation_address
        if self._with_history:
            self._log.make_room()
        if self._with_history or not self._outputs[Output.LOG]:
            self._outputs[Output.LOG : Output.ACTIONS] = (
                self._log.actions.ctypes.data,
                self._log.actions.shape[1],
            )
        self._relay.run(self.threads)
        self._started = True
        return self._present(observation, mask)

    @cached_property
    def _relay(self) -> Relay:
        """It holds the batch's arrays, so they are only ever written in place."""
        first = self.games[0]
        log = self._log
        listed = self._all.copy()
        games = tuple(self.positions)
        paid = (self._rewards, self._done, self._capped)
        last = (self._final_scores, self._final_payoffs)
        moving = (
            *(self._actions, *games, self._streams, log.episodes),
            *(self._legal, self._legal_count, self._player),
            *(*paid, self._final_positions, self._final_player, *last),
            *(self._pays_score, first.definition.num_outcomes),
        )
        observing = (*games, self._player)
        mask, observation = np.empty((0, 0), np.int8), np.empty((0, 0), self._dtype)
        advance = address_of(batch_kernels(first.definition.rules).advance, listed, *moving, mask)
        observe = describe = 0
        if self._encoder:
            observe = address_of(
                first.encoder(self._encoder).writers[self._dtype], listed, *observing, observation
            )
        if self._with_features:
            legal, rows, offsets = self._no_features
            describe = address_of(first.action_encoder.write, listed, *games, legal, offsets, rows)
        work = Stepping(
            advance=advance,
            moving=moving,
            observe=observe,
            observing=observing,
            describe=describe,
            games=games,
            outputs=self._outputs,
            legal=self._legal,
            row_size=first.action_encoder.size,
            like_observation=observation,
            num_actions=first.num_actions,
            observation_size=self._observation_size,
            actions=self._actions,
            listed=listed,
            episodes=log.episodes,
            finished=log.finished,
            rewards=self._rewards,
            done=self._done,
            capped=self._capped,
            final_scores=self._final_scores,
            final_payoffs=self._final_payoffs,
        )
        return Relay(step_block, self.num_envs, work)

    def _present(self, observation: Floats, mask: Ints) -> Step:
        step = Step(
            *(observation, mask, self._player.copy()),
            *(self._rewards.copy(), self._done.copy(), self._capped.copy()),
            *(self._final_scores.copy(), self._final_payoffs.copy(), observation),
            *(self._action_features() if self._with_features else self._no_features),
        )
        ended = self._done.nonzero()[0] if self._encoder else self._all[:0]
        last = (*self.last_positions.take(ended), self._final_player[ended])
        encode = partial(
            _final_observation, self.games[0], self._encoder, observation.shape, self._dtype, ended, last
        )
        step._defer_final_observation(encode)
        return step

    def _action_features(self) -> tuple[Ints, Floats, Ints]:
        legal, offsets = _room_for_actions(self._legal_count)
        rows, address = self._rows.take(len(legal), self.games[0].action_encoder.size)
        self._outputs[Output.STAGE] = Stage.DESCRIBING
        self._outputs[Output.ACTIONS :] = legal.ctypes.data, offsets.ctypes.data, address
        self._relay.run(self.threads)
        return legal, rows, offsets

    def _packed(self, games: Ints) -> tuple[Ints, Ints]:
        legal, offsets = _room_for_actions(self._legal_count[games])
        pack(games, self._legal, legal)
        return legal, offsets

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs threads and outputs of its own, and another process has other addresses."""
        kept = {name: value for name, value in vars(self).items() if name not in ("_relay", "_lock")}
        return kept | {"_outputs": np.zeros_like(self._outputs)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())


def _room_for_actions(counts: Ints) -> tuple[Ints, Ints]:
    """A buffer for the games' legal actions end to end, and where each game's begin."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return move_buffer(offsets[-1]), offsets


def _final_observation(
    game: Game,
    encoder: str | None,
    shape: tuple[int, int],
    dtype: np.dtype[Any],
    ended: Ints,
    last: tuple[Any, ...],
) -> Floats:
    observation = np.zeros(shape, dtype)
    if encoder and len(ended):
        rows = np.empty((len(ended), shape[1]), dtype)
        game.encoder(encoder).writers[dtype](np.arange(len(ended)), *last, rows)
        observation[ended] = rows
    return observation


def legal_counts(games: Sequence[Game]) -> list[float]:
    """The mean number of legal actions at each step of a small batch, in random play."""
    probe, counts = BatchEnv(games, max(_PROBED, len(games)), 0, encoder=None, threads=1), []
    probe.reset()
    for _ in range(_PROBED):
        counts.append(float(probe._legal_count.mean()))
        probe.step(probe.sample_actions())
    return counts
