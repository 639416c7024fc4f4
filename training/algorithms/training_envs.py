"""The games of a run, and who sits at them."""

from collections.abc import Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions, encoded, reads_history
from gamenight.envs import BatchEnv, Game, Step, Views
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Flags, Floats, Ints, Tensors
from gamenight.training.algorithms.memories import load_memories, saved_memories
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

LONGEST_HEAD_START = 120
_SELF_PLAY = -1


class Rivals(NamedTuple):
    """A league's players of one kind, and the games that are kept for them."""

    players: Sequence[Player]
    plan: Plan[RunConfig]  # whose player counts they sit at
    games: int
    sit_alone: bool  # among copies of the policy, and not around it


class TrainingEnvs:
    """A run's `num_envs` games, with its player counts, options and opponents. `step` is the latest `Step`.

    Against an opponent the policy has one seat, and the next in the next game. Else it has them all.
    """

    def __init__(
        self,
        plan: Plan[RunConfig],
        opponents: Sequence[Player] = (),
        *,
        history: bool = False,
        encoded: bool = True,
        dtype: str = "float32",
        rivals: Sequence[Rivals] = (),
    ) -> None:
        """With `history`, its views have histories. Without `encoded`, no step encodes its games in advance.

        The last games are kept for `rivals`. Until those are admitted, they are self-play.
        """
        self._config = config = plan.config
        self._dtype = dtype
        self._encoder = plan.encoder or config.encoder
        self._with_history = history or reads_history(plan.encoder)
        self._opponents = [*opponents, *(player for kind in rivals for player in kind.players)]
        self._encoded = encoded and not self._opponents and not plan.encoder
        usual = config.num_envs - sum(kind.games for kind in rivals)
        games = plan.training_games
        if rivals:
            games = _dealt(plan, usual) + [game for kind in rivals for game in _dealt(kind.plan, kind.games)]
        self.batch = BatchEnv(
            games,
            config.num_envs,
            derive_seed(config.seed, "games"),
            encoder=config.encoder if self._encoded else None,
            dtype=dtype,
            action_features=self._encoded,
            reward="score",
            threads=plan.threads_each,
            history=self._with_history or any(one.wants_history for one in opponents),
        )
        self.players = self.batch.players
        table = np.arange(config.num_envs) // len(plan.games)
        # A game against opponents yields one seat's decisions, and one of self-play every seat's.
        share = config.opponent_share * bool(opponents)
        games_share = share * self.players / (share * self.players + 1 - share)
        with_opponent = np.arange(config.num_envs) < usual * games_share
        self._opponent_of = np.where(with_opponent, table % max(1, len(opponents)), _SELF_PLAY)
        self._own_seat = table // max(1, len(opponents)) % self.players
        self._own_seats = np.where(with_opponent, 1, self.players)  # how many, clockwise from that one
        self._rivals = rivals
        self._ended, self._capped, self._points = 0, 0, 0.0
        self._payoffs: list[float] = []  # the policy's, against opponents
        # Games of one length would otherwise all be at the same turn in every iteration.
        self.step = self.batch.reset()
        longest = min(plan.games[-1].max_decisions, LONGEST_HEAD_START)
        rng = np.random.default_rng(derive_seed(config.seed, "head start"))
        head_start = rng.integers(longest, size=config.num_envs)
        for step in range(longest):
            self.step = self.batch.step(self.batch.sample_actions(), where=head_start > step)

    def admit(self, *admitted: bool) -> None:
        """Whether each kind of the `rivals` plays its games."""
        first_game = self.batch.num_envs - sum(kind.games for kind in self._rivals)
        first_player = len(self._opponents) - sum(len(kind.players) for kind in self._rivals)
        for kind, plays in zip(self._rivals, admitted, strict=True):
            games = slice(first_game, first_game + kind.games)
            in_a_row = max(1, min(len(kind.plan.games), kind.games // max(1, len(kind.players))))
            place = np.arange(kind.games) // in_a_row % len(kind.players)
            own_seats = self.players[games] - 1 if kind.sit_alone else 1
            self._opponent_of[games] = first_player + place if plays else _SELF_PLAY
            self._own_seats[games] = own_seats if plays else self.players[games]
            first_game += kind.games
            first_player += len(kind.players)

    def views(self, where: Flags | None = None) -> Views:
        """Of every game, or of those flagged."""
        return self.batch.select_views(where, self._with_history)

    def decisions(self, where: Flags | None = None) -> Decisions:
        """Those views, encoded."""
        if self._encoded and (where is None or where.all()):
            step = self.step
            return Decisions(step.observation, step.action_features, step.legal_actions, step.offsets)
        return encoded(self.views(where), self._encoder, self._dtype)

    def margins(self, points: Floats | None = None) -> Floats:
        """By [game, seat]: the latest step's points, less the mean other seat's, in units of `score_unit`.

        It also takes the `rewards` of several steps, stacked.
        """
        points, players = self.step.rewards if points is None else points, self.players[:, None]
        others = (points.sum(-1, keepdims=True) - points) / (players - 1)
        margins: Floats = (
            (points - others) / self._config.score_unit * (np.arange(points.shape[-1]) < players)
        )
        return margins

    def own_turns(self) -> Flags:
        """The games in which the policy is to move."""
        own: Flags = (self.step.player - self._own_seat) % self.players < self._own_seats
        return own

    def advance(self, actions: Ints, rng: np.random.Generator) -> Step:
        """Plays `actions` where the policy is to move, and the opponents' choices elsewhere."""
        actions = np.array(actions)
        movers = np.where(self.own_turns(), _SELF_PLAY, self._opponent_of)
        for index, opponent in enumerate(self._opponents):
            opponent.reseed(rng)  # so that a resumed run needs none of its state
            turn = movers == index
            if turn.any():
                actions[turn] = opponent.choose(self.batch, turn)
        self.step = step = self.batch.step(actions)
        ended = step.done.nonzero()[0]
        players = self.players[ended]
        if self._opponents:
            over = ended[self._opponent_of[ended] != _SELF_PLAY]
            self._payoffs += step.final_payoffs[over, self._own_seat[over]].tolist()
            self._end_games(step)
        self._own_seat[ended] = (self._own_seat[ended] + 1) % players
        self._ended += len(ended)
        self._capped += int(np.count_nonzero(step.capped))
        self._points += float((step.final_scores[ended] / players[:, None]).sum())
        return step

    def _end_games(self, step: Step) -> None:
        for index, opponent in enumerate(self._opponents):
            if opponent.has_memory:
                seats = np.arange(step.final_payoffs.shape[1])
                places = (seats - self._own_seat[:, None]) % self.players[:, None]
                theirs = (seats < self.players[:, None]) & (places >= self._own_seats[:, None])
                ended = step.done & (self._opponent_of == index)
                opponent.end_games(self.batch, theirs & ended[:, None], step.final_payoffs)

    def take_metrics(self) -> dict[str, float]:
        """What to log of the games that have ended since the last call."""
        ended, payoffs = self._ended, self._payoffs
        row = {"mean_score": self._points / ended, "cap_share": self._capped / ended} if ended else {}
        self._ended, self._capped, self._points, self._payoffs = 0, 0, 0.0, []
        return row | ({"payoff": fmean(payoffs)} if payoffs else {})

    def state_dict(self) -> Tensors:
        own = {"own_seat": self._own_seat.copy()}
        return self.batch.state_dict() | own | saved_memories(self._opponents, self._game_ids())

    def load_state_dict(self, state: Tensors) -> None:
        self.step = self.batch.load_state_dict(state)
        self._own_seat = state["own_seat"].copy()
        load_memories(self._opponents, self._game_ids(), state)
        self.take_metrics()

    def _game_ids(self) -> Ints:
        return self.batch.game_ids(np.arange(self.batch.num_envs))


def _dealt(plan: Plan[RunConfig], count: int) -> list[Game]:
    return list(islice(cycle(plan.training_games), count))
