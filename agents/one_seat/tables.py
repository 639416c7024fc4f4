"""A batch of games with a learner in one seat of each. All the one-seat environments are views of this."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gamenight.agents.loading import AgentSpec
from gamenight.agents.one_seat.observations import Observations, Observer, one_row
from gamenight.agents.one_seat.opponents import Opponents
from gamenight.agents.policy import OwnEncoder
from gamenight.envs import BatchEnv, Game, GamenightError, IllegalMoveError, State, Views
from gamenight.envs.adapters.aec import refuse_game_options
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.batch import MAX_ENVS, REWARDS
from gamenight.envs.core.game import as_games
from gamenight.envs.core.streams import below, checked_seed, derive_seed, derive_seeds, streams_from
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records
from gamenight.envs.support.errors import as_integer, one_of, quote, whole_number
from gamenight.envs.support.memory import require_room

MOST_SKIPPED = 1000
TEXT_MODES = ("ansi",)  # all that the vector environments render
NO_ENDING = {"payoff": 0.0, "score": 0, "capped": False}  # what `info` holds until a game ends
_SEATING = 0x5EA7 << 48  # sets a game's stream of seats apart from its stream of chance


class Outcome(NamedTuple):
    """What a step brought the learner in each game, by the time that it was to move again."""

    reward: Floats
    done: Flags
    lead: Floats  # points gained, less those of the mean other seat
    ending: dict[str, NDArray[Any]]  # payoff, score and capped; zero unless done


@kernel
def _draw_seats(games: Ints, streams: Records, players: Ints, seats: Ints) -> None:
    for game in games:
        seats[game] = below(streams[game], players[game])


class Tables:
    """Between calls, every game either waits for the learner or is `over`, until `restart` is called for it.

    The batch has by then dealt the next game, in which nobody has moved.
    """

    def __init__(
        self,
        game: Game | str | Sequence[Game],
        num_envs: int,
        render_modes: Sequence[str] = TEXT_MODES,
        with_history: bool = False,
        /,
        *,
        opponents: AgentSpec | Sequence[AgentSpec] = "random",
        seat: int | str | None = "random",
        encoder: str | OwnEncoder = "features",
        action_features: bool = False,
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.games = games = as_games([one.with_options(**options) for one in as_games(game)])
        self.count = count = whole_number("num_envs", num_envs, len(games), MAX_ENVS)
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, render_modes)
        self.forfeits = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        self._pays_score = one_of("reward", reward, REWARDS) == "score"
        self._fixed_seat = _checked_seat(seat, min(one.players for one in games))
        self.observer = Observer(games[0], encoder, action_features)
        # A batched space holds its bounds four times over, and two observations are alive at once.
        require_room(count, 18 * (self.observer.size + games[0].num_actions * self.observer.row_size))
        self.opponents = Opponents.seated(opponents, games, count)
        # A picture reads the last move from the history.
        draws = self.render_mode not in (None, *TEXT_MODES)
        history = with_history or draws or self.opponents.want_history or self.observer.wants_history
        self.batch = BatchEnv(
            games, count, encoder=None, reward="score", threads=threads, copy=False, history=history
        )

        self._all, self.players, self._step = np.arange(count), self.batch.players, self.batch.reset()
        self._seat_streams = streams_from(self._all)
        self.seats = np.full(count, self._fixed_seat or 0)
        self.over, self.skipped = np.ones(count, np.bool_), np.zeros(count, np.int64)
        self._unpaid = np.zeros(self._step.rewards.shape)  # every seat's points since the learner's last step
        self._ending = self._no_ending()
        self._last_states: dict[int, State] = {}  # of the games that were forfeited
        self._ready = self._has_begun = False

    def reset(
        self,
        seeds: Sequence[int | None],
        where: Flags | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Starts new games. A seed gives the chance that the AEC environment draws from that seed."""
        refuse_game_options(self.games[0], options)
        if options and "state" in options:
            raise GamenightError('only the AEC environment, from make(), starts from options["state"]')
        if len(seeds) != self.count:
            raise GamenightError(f"give one seed, or a list of {self.count}, not of {len(seeds)}")
        if where is None:
            where = np.ones(self.count, np.bool_)
        else:
            self.require_ready()
        numbers = np.array([0 if seed is None else checked_seed(seed) for seed in seeds], np.uint64)
        seeded = where & np.array([seed is not None for seed in seeds])
        self._ready = False
        if not self._has_begun and not seeded.all():
            self._take_fresh_entropy()
        self._has_begun = True
        if seeded.any():
            self._step = self.batch.reset(seeds=numbers, where=seeded)
            self._seat_streams[seeded] = streams_from(numbers[seeded] ^ np.uint64(_SEATING))
            self.opponents.reseed(np.random.default_rng(derive_seed(int(numbers[seeded][0]), "opponents")))
        if (abandoned := where & ~seeded & ~self.over).any():
            self._step = self.batch.reset(where=abandoned)
        self.restart(where)
        self._ready = True

    def _take_fresh_entropy(self) -> None:
        """Not before the first reset, or copies of an unused environment would all deal the same games."""
        seed = checked_seed(None)
        self._step = self.batch.reset(seed)
        self._seat_streams = streams_from(derive_seeds(seed, "seats", self.count))
        self.opponents.reseed(np.random.default_rng(derive_seed(seed, "opponents")))

    def restart(self, where: Flags) -> None:
        """Seats the learner, and plays up to its first move. A game that ends sooner is skipped."""
        where = where.copy()
        self.skipped[where] = 0
        for game in np.flatnonzero(where).tolist() if self._last_states else ():
            self._last_states.pop(game, None)
        while where.any():
            if self.skipped.max() == MOST_SKIPPED:
                self._ready, self.skipped[:] = False, 0
                raise GamenightError(
                    f"{MOST_SKIPPED:,} games running ended before the learner's first move; "
                    "choose an earlier seat, other opponents, or options that make the game longer"
                )
            if self._fixed_seat is None:
                _draw_seats(np.flatnonzero(where), self._seat_streams, self.players, self.seats)
            self.over[where], self._unpaid[where] = False, 0
            self._let_opponents_play()
            where &= self.over
            self.skipped += where

    def step(self, actions: ArrayLike, where: Flags | bool = True) -> Outcome:
        """Ignores the actions for games that are over. An illegal one raises before any game moves."""
        self.require_ready()
        ids, playing = _checked_ids(actions, self.count), ~self.over & where
        offending = playing & ~_are_legal(ids, self._step.action_mask)
        if offending.any() and not self.forfeits:
            self.batch.step(ids, where=playing)  # which raises, and lists the legal moves
        self._ready = False  # after Ctrl-C or an opponent's failure, a game may have the wrong seat to move
        self._ending = self._no_ending()
        if offending.any():
            self._forfeit(offending)
        self._advance(ids, playing & ~offending)
        self._let_opponents_play()

        unpaid, payoff = self._unpaid * playing[:, None], self._ending["payoff"]
        self._unpaid[playing] = 0
        own = unpaid[self._all, self.seats]
        lead = own - (unpaid.sum(1) - own) / (self.players - 1)
        reward = own + payoff * offending if self._pays_score else payoff.copy()
        return Outcome(reward, playing & self.over, lead, dict(self._ending))

    def observe(self) -> Observations:
        """The learner's view of every game; in one that is over, of its last position."""
        self.require_ready()
        live = self.observer.decisions(self.views(~self.over))
        if self.over.any():
            flat = np.empty((self.count, self.observer.size), np.float32)
            flat[~self.over], flat[self.over] = live.observation, self.observer.encode(self._last_views())
            offsets = live.offsets[np.concatenate([[0], np.cumsum(~self.over)])]
            live = live._replace(observation=flat, offsets=offsets)
        return self.observer.show(live)

    def views(self, where: Flags | None = None) -> Views:
        """For the learner's encoder."""
        return self.batch._views(where, self.observer.wants_history)

    def last_observations(self) -> dict[int, Any]:
        """`observe`'s row for each game that is over, by its index."""
        shown = self.observer.show(self.observer.decisions(self._last_views()))
        return {game: one_row(shown, row) for row, game in enumerate(np.flatnonzero(self.over).tolist())}

    def masks(self) -> Flags:
        self.require_ready()
        masks: Flags = (self._step.action_mask == 1) & ~self.over[:, None]
        return masks

    def state(self, index: int) -> State:
        """A copy of one game, secrets and all."""
        self.require_ready()
        return self._state(index)

    def _state(self, index: int) -> State:
        if index in self._last_states:
            return self._last_states[index].clone()
        return self.batch._state(index, finished=bool(self.over[index]))

    def render(self, index: int) -> str | None:
        return self.render_mode and self.state(index).view(int(self.seats[index])).text

    def state_dict(self) -> dict[str, NDArray[Any]]:
        """As bytes for a file, while no game is over."""
        own = {"seat_streams": self._seat_streams, "unpaid": self._unpaid}
        return self.batch._state_dict() | {name: array.view(np.uint8).copy() for name, array in own.items()}

    def load_state_dict(self, saved: Mapping[str, NDArray[Any]]) -> None:
        self._step = self.batch._load_state_dict(saved)
        self.seats[:] = self._step.player
        self._seat_streams[:] = saved["seat_streams"].view(self._seat_streams.dtype)
        self._unpaid[:] = saved["unpaid"].view(self._unpaid.dtype)

    def require_ready(self) -> None:
        if not self._ready:
            raise GamenightError("the environment has no game in play: call reset() first")

    def _let_opponents_play(self) -> None:
        self._ready = False
        while (turn := ~self.over & (self._step.player != self.seats)).any():
            places = (self._step.player - self.seats) % self.players
            self._advance(self.opponents.choose(self.batch, turn, places), turn)
        self._ready = True

    def _advance(self, actions: Ints, where: Flags) -> None:
        self._step = step = self.batch.step(actions, where=where)
        self._unpaid += step.rewards
        if len(ended := np.flatnonzero(step.done)):
            own = ended, self.seats[ended]
            self._end(ended, step.final_payoffs[own], step.final_scores[own], step.capped[ended])

    def _forfeit(self, offending: Flags) -> None:
        """Everyone else wins jointly."""
        games = np.flatnonzero(offending)
        self._last_states |= {game: self.batch.state(game) for game in games.tolist()}
        scores = [self._last_states[game].scores()[self.seats[game]] for game in games.tolist()]
        self._end(games, -1 / (self.players[games] - 1), scores, False)
        self.batch._final_positions[games] = self.batch._positions[games]
        self._step = self.batch.reset(where=offending)

    def _end(self, games: Ints, payoff: ArrayLike, score: ArrayLike, capped: ArrayLike) -> None:
        self.over[games] = True
        # In new arrays, since the last outcome holds the old ones while `restart` skips games.
        self._ending = {key: array.copy() for key, array in self._ending.items()}
        for key, values in (("payoff", payoff), ("score", score), ("capped", capped)):
            self._ending[key][games] = values

    def _no_ending(self) -> dict[str, NDArray[Any]]:
        return {key: np.full(self.count, nothing) for key, nothing in NO_ENDING.items()}

    def _last_views(self) -> Views:
        """Only for the encoders, which conceal what the seat cannot know."""
        batch, over = self.batch, self.over
        legal, offsets = np.zeros(0, np.int64), np.zeros(over.sum() + 1, np.int64)
        setup_of, positions = batch._setup_of[over], batch._final_positions[over]
        histories = None
        if self.observer.wants_history:
            histories = [
                self._state(game)._known_lines(self.seats[game]) for game in np.flatnonzero(over).tolist()
            ]
        setups = (batch._distinct, batch._setups, setup_of)
        return Views(self.seats[over], legal, offsets, *setups, positions, histories)


def _checked_ids(actions: object, count: int) -> Ints:
    ids = np.asarray(actions)
    if ids.shape != (count,) or ids.dtype.kind not in "iu":
        raise IllegalMoveError(f"expected {count} integer ids, one a game, not {ids.dtype} {ids.shape}")
    return ids.astype(np.int64)


def _are_legal(actions: Ints, mask: Ints) -> Flags:
    within = actions % mask.shape[1]
    legal: Flags = (within == actions) & (mask[np.arange(len(mask)), within] == 1)
    return legal


def _checked_seat(seat: object, players: int) -> int | None:
    if seat is None or (isinstance(seat, str) and seat.strip().lower() == "random"):
        return None
    if (number := as_integer(seat)) is None or not 0 <= number < players:
        raise GamenightError(
            f'seat must be "random" or a whole number from 0 to {players - 1}, not {quote(seat)}'
        )
    return number
