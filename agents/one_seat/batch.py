"""A batch of games with a learner in one seat of each. All the one-seat environments are views of this."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from gamenight.agents.loading import AgentSpec
from gamenight.agents.networks.decisions import OwnEncoder
from gamenight.agents.one_seat.observations import Observations, Observer, one_row
from gamenight.agents.one_seat.opponents import Opponents
from gamenight.agents.one_seat.seats import LearnerSeats
from gamenight.envs import BatchEnv, Game, GamenightError, IllegalMoveError, State, Views
from gamenight.envs.adapters.aec import refuse_game_options
from gamenight.envs.core.batch import MAX_ENVS, REWARDS
from gamenight.envs.core.game import as_games
from gamenight.envs.core.moves import share_out
from gamenight.envs.core.streams import checked_seed, derive_seed
from gamenight.envs.support.arrays import Flags, Floats, Ints, Tensors
from gamenight.envs.support.errors import one_of, whole_number
from gamenight.envs.support.memory import require_room

MOST_SKIPPED = 1000
TEXT_MODES = ("ansi",)  # all that the vector environments render
NO_ENDING = {"payoff": 0.0, "score": 0, "capped": False}  # what `info` holds until a game ends


class Outcome(NamedTuple):
    """What a step brought the learner in each game, by the time that it was to move again."""

    reward: Floats
    done: Flags
    lead: Floats  # points gained, less those of the mean other seat
    ending: Tensors  # payoff, score and capped; zero unless done


class OneSeatBatch:
    """Between calls, each game either waits for the learner or is `over`.

    A game that is over shows its last position, until `restart` seats the learner in the next.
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
        dtype: DTypeLike = "float32",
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
        self.observer = Observer(games[0], encoder, action_features, dtype)
        # A batched space holds its bounds four times over, and two observations are alive at once.
        require_room(count, 18 * (self.observer.size + games[0].num_actions * self.observer.row_size))
        self.opponents = Opponents.seated(opponents, games, count)
        draws = self.render_mode not in (None, *TEXT_MODES)  # a picture reads the last move from the history
        history = with_history or draws or self.opponents.want_history or self.observer.wants_history
        self._envs = BatchEnv(
            games, count, encoder=None, reward="score", threads=threads, copy=False, history=history
        )
        self.players = self._envs.players
        self._seats = LearnerSeats(seat, self.players)
        self.seats = self._seats.current
        self.over = np.ones(count, np.bool_)
        self.skipped = np.zeros(count, np.int64)  # games that ended before the learner's first move
        self._step = self._envs.reset()
        self._unpaid = np.zeros(self._step.rewards.shape)  # every seat's points since the learner's last step
        self._is_seeded = self._is_ready = False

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
        with self._changing():
            if (unfinished := where & ~self.over).any():
                self._abandon(unfinished, np.zeros_like(self._step.final_payoffs))
            # Not before the first reset, or copies of an unused environment would all deal the same games.
            if not self._is_seeded and not seeded.all():
                self._seed_all(checked_seed(None))
            self._is_seeded = True
            if seeded.any():
                self._seed_each(seeded, numbers)
            self.restart(where)

    def restart(self, where: Flags) -> None:
        """Seats the learner, and plays up to its first move. A game that ends sooner is skipped."""
        if not where.any():
            return
        self.skipped[where] = 0
        with self._changing():
            for _ in range(MOST_SKIPPED):
                self._seats.draw(where)
                self.over[where] = False
                self._unpaid[where] = 0
                self._play_opponents(ending=None)
                where = where & self.over
                self.skipped += where
                if not where.any():
                    return
            raise GamenightError(
                f"{MOST_SKIPPED:,} games running ended before the learner's first move; "
                "choose an earlier seat, other opponents, or options that make the game longer"
            )

    def step(self, actions: ArrayLike, where: Flags | bool = True) -> Outcome:
        """Ignores the actions for games that are over. An illegal one raises before any game moves."""
        self.require_ready()
        ids = _checked_ids(actions, self.count)
        playing = ~self.over & where
        illegal = playing & ~_are_legal(ids, self._step.action_mask)
        if illegal.any() and not self.forfeits:
            self._envs.step(ids, where=playing)  # which raises, and lists the legal moves
        ending = {key: np.full(self.count, nothing) for key, nothing in NO_ENDING.items()}
        with self._changing():
            if illegal.any():
                self._forfeit(illegal, ending)
            self._play(ids, playing & ~illegal, ending)
            self._play_opponents(ending)

        points = self._unpaid * playing[:, None]
        self._unpaid[playing] = 0
        own = points[np.arange(self.count), self.seats]
        lead = own - (points.sum(1) - own) / (self.players - 1)
        reward = own + ending["payoff"] * illegal if self._pays_score else ending["payoff"].copy()
        return Outcome(reward, playing & self.over, lead, ending)

    def observe(self) -> Observations:
        """The learner's view of every game; in one that is over, of its last position."""
        self.require_ready()
        live = self.observer.decisions(self.views(~self.over))
        if self.over.any():
            flat = np.empty((self.count, self.observer.size), self.observer.dtype)
            flat[~self.over] = live.observation
            flat[self.over] = self.observer.encode(self._last_views())
            offsets = live.offsets[np.concatenate([[0], np.cumsum(~self.over)])]
            live = live._replace(observation=flat, offsets=offsets)
        return self.observer.show(live)

    def views(self, where: Flags | None = None) -> Views:
        """For the learner's encoder."""
        return self._envs.select_views(where, self.observer.wants_history)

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
        return self._envs.last_state(index) if self.over[index] else self._envs.state(index)

    def render(self, index: int) -> str | None:
        return self.render_mode and self.state(index).view(int(self.seats[index])).text

    def game_ids(self) -> Ints:
        return self._envs.game_ids(np.arange(self.count))

    def state_dict(self) -> Tensors:
        """As bytes for a file, while no game is over."""
        own = {"seat_streams": self._seats.streams, "unpaid": self._unpaid}
        return self._envs.state_dict() | {name: array.view(np.uint8).copy() for name, array in own.items()}

    def load_state_dict(self, saved: Tensors) -> None:
        self._step = self._envs.load_state_dict(saved)
        self.seats[:] = self._step.player
        self._seats.streams[:] = saved["seat_streams"].view(self._seats.streams.dtype)
        self._unpaid[:] = saved["unpaid"].view(self._unpaid.dtype)

    def require_ready(self) -> None:
        if not self._is_ready:
            raise GamenightError("the environment has no game in play: call reset() first")

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """After Ctrl-C or an opponent's failure, a game may have the wrong seat to move until a reset."""
        self._is_ready = False
        yield
        self._is_ready = True

    def _seed_all(self, seed: int) -> None:
        self._step = self._envs.reset(seed)
        self._seats.seed_all(seed)
        self.opponents.reseed(np.random.default_rng(derive_seed(seed, "opponents")))

    def _seed_each(self, where: Flags, seeds: Ints) -> None:
        self._step = self._envs.reset(seeds=seeds, where=where)
        self._seats.seed_each(where, seeds)
        rng = np.random.default_rng(derive_seed(int(seeds[where][0]), "opponents"))
        self.opponents.reseed(rng, games_go_on=not self.over.all())

    def _play_opponents(self, ending: Tensors | None) -> None:
        while (turn := ~self.over & (self._step.player != self.seats)).any():
            places = (self._step.player - self.seats) % self.players
            self._play(self.opponents.choose(self._envs, turn, places), turn, ending)

    def _play(self, actions: Ints, where: Flags, ending: Tensors | None) -> None:
        """Writes the learner's result into `ending`, for each game that this ends."""
        self._step = step = self._envs.step(actions, where=where)
        self._unpaid += step.rewards
        self.over |= step.done
        if ending and len(games := np.flatnonzero(step.done)):
            ending["payoff"][games] = step.final_payoffs[games, self.seats[games]]
            ending["score"][games] = step.final_scores[games, self.seats[games]]
            ending["capped"][games] = step.capped[games]
        self.opponents.end_games(self._envs, step.done, self.seats, step.final_payoffs)

    def _forfeit(self, where: Flags, ending: Tensors) -> None:
        """Everyone else wins jointly."""
        payoffs = np.zeros_like(self._step.final_payoffs)
        for game in np.flatnonzero(where).tolist():
            seat = int(self.seats[game])
            share_out(~(1 << seat), int(self.players[game]), payoffs[game])
            ending["payoff"][game] = payoffs[game, seat]
            ending["score"][game] = self._envs.bare_state(game).scores()[seat]
        self._abandon(where, payoffs)

    def _abandon(self, where: Flags, payoffs: Floats) -> None:
        self.over |= where
        self._step = self._envs.abandon(where)
        self.opponents.end_games(self._envs, where, self.seats, payoffs)

    def _last_views(self) -> Views:
        games = np.flatnonzero(self.over)
        return self._envs.last_views(games, self.seats[games], self.observer.wants_history)


def _checked_ids(actions: object, count: int) -> Ints:
    ids = np.asarray(actions)
    if ids.shape != (count,) or ids.dtype.kind not in "iu":
        raise IllegalMoveError(f"expected {count} integer ids, one a game, not {ids.dtype} {ids.shape}")
    return ids.astype(np.int64)


def _are_legal(actions: Ints, mask: Ints) -> Flags:
    within = actions % mask.shape[1]
    legal: Flags = (within == actions) & (mask[np.arange(len(mask)), within] == 1)
    return legal
