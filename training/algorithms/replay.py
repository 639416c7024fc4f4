"""Transitions for value learners: each runs from one decision of a seat to that seat's next."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gamenight.envs import BatchEnv, GamenightError, Views
from gamenight.envs.core.fields import Record, dtype_of, field
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records, Tensors
from gamenight.envs.support.errors import whole_number
from gamenight.envs.support.memory import memory_left

_MOST = 2**26  # transitions
_COPIES = 3  # a save holds two more


class Transitions(NamedTuple):
    """`rows` indexes `views.legal_actions`. A reward is all that the seat got until its next decision.

    Where the game was `done` before that, `next_views` only repeats `views`.
    """

    views: Views
    rows: Ints
    rewards: Floats
    done: Flags
    next_views: Views


class _Entry(Record):
    action: int = field(np.int32)
    setup: int = field(np.int32)
    reward: float = field(np.float32)
    done: bool = field(np.bool_)
    is_open: bool = field(np.bool_)  # while it waits for its seat's next decision


class ReplayBuffer:
    """The latest `capacity` transitions of a batch's games.

    It keeps positions, which are far smaller than their features. So its views have no history or game id.
    """

    def __init__(self, batch: BatchEnv, capacity: int) -> None:
        self._games = batch.distinct_games
        self._batch = batch
        self._seats = int(batch.players.max())
        self._capacity = whole_number("a replay buffer's capacity", capacity, 1, _MOST)
        position = self._games[0].position_dtype
        if (needed := _COPIES * 2 * self._capacity * position.itemsize) > memory_left():
            raise GamenightError(
                f"a replay buffer of {capacity:,} needs about {needed / 2**30:.1f} GiB; choose less"
            )
        self._added = 0
        self._entries = np.zeros(self._capacity, dtype_of(_Entry))
        self._before = np.zeros(self._capacity, position)
        self._after = np.zeros(self._capacity, position)
        # Each seat's latest decision, by game * seats + seat.
        self._open = np.zeros(batch.num_envs * self._seats, dtype_of(_Entry))
        self._open_before = np.zeros(len(self._open), position)

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(
        self, views: Views, actions: ArrayLike, rewards: ArrayLike, done: ArrayLike, own: ArrayLike = True
    ) -> None:
        """Takes every step of the whole batch: the views before it, and the rewards by [game, seat] after.

        `own` flags the learner's decisions. Those of others start no transition.
        """
        count, seats = self._batch.num_envs, self._seats
        actions, rewards, done = np.asarray(actions), np.asarray(rewards), np.asarray(done, np.bool_)
        if not (len(views),) == actions.shape == done.shape == (count,) or rewards.shape != (count, seats):
            raise GamenightError(
                f"a step has {count} views, actions and done flags, and rewards of the shape {(count, seats)}"
            )
        games = np.flatnonzero(np.broadcast_to(own, count))
        slots = games * seats + views.seats[games]
        positions = views.positions.take(games)
        was_open = np.flatnonzero(self._open["is_open"][slots])
        self._close(slots[was_open], positions.records.take(was_open), done=False)

        self._open_before.put(slots, positions.records)
        opened = {"action": actions[games], "setup": positions.setup_of, "reward": 0, "is_open": True}
        for name, value in opened.items():
            self._open[name][slots] = value
        self._open["reward"] += rewards.reshape(-1)
        ended = np.flatnonzero(self._open["is_open"] & done.repeat(seats))
        self._close(ended, self._open_before.take(ended), done=True)

    def sample(self, count: int, rng: np.random.Generator) -> Transitions:
        """Uniformly, with replacement."""
        if not len(self):
            raise GamenightError("the replay buffer is empty: no seat has yet come to its next decision")
        chosen = rng.integers(len(self), size=count)
        entries = self._entries.take(chosen)
        setups = self._batch.positions.setups, entries["setup"].astype(np.int64)
        views, next_views = (
            movers_views(self._games, Positions(records.take(chosen), *setups))
            for records in (self._before, self._after)
        )
        rows = np.flatnonzero(views.legal_actions == entries["action"].repeat(np.diff(views.offsets)))
        if len(rows) != count:
            raise GamenightError("the replay buffer was given an action that is not a legal action's id")
        return Transitions(views, rows, entries["reward"].copy(), entries["done"].copy(), next_views)

    def state_dict(self) -> Tensors:
        """As bytes for a file."""
        saved = {name: np.frombuffer(array.tobytes(), np.uint8) for name, array in self._arrays().items()}
        return saved | {"added": np.array(self._added), "layout": self._batch.layout()}

    def load_state_dict(self, state: Tensors) -> None:
        self._added = int(state["added"])
        for name, array in self._arrays().items():
            is_entries = array.dtype == self._entries.dtype
            data = state[name]
            array[:] = (
                data.view(array.dtype) if is_entries else self._batch.stored_positions(data, state["layout"])
            )

    def _arrays(self) -> dict[str, Records]:
        ring = {"entries": self._entries, "before": self._before, "after": self._after}
        filled = {name: array[: len(self)] for name, array in ring.items()}
        return filled | {"open": self._open, "open_before": self._open_before}

    def _close(self, slots: Ints, after: Records, done: bool) -> None:
        places = (self._added + np.arange(len(slots))) % self._capacity
        self._open["done"][slots] = done
        self._open["is_open"][slots] = False
        self._entries.put(places, self._open.take(slots))
        self._before.put(places, self._open_before.take(slots))
        self._after.put(places, after)
        self._added += len(slots)
