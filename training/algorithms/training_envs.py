"""The games of a run, and who sits at them."""

from collections.abc import Sequence
from itertools import cycle, islice
from statistics import fmean

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions, encoded, reads_history
from gamenight.envs import BatchEnv, Step, Views
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Flags, Floats, Ints, Tensors
from gamenight.training.algorithms.memories import load_memories, saved_memories
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

LONGEST_HEAD_START = 120
_SELF_PLAY = -1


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
        exploiters: Sequence[Player] = (),
        exploiter_games: int = 0,
    ) -> None:
        """With `history`, its views have histories. Without `encoded`, no step encodes its games in advance.

        The last `exploiter_games`, all at the smallest table, are kept for `exploiters`. Until those are
        admitted, they are self-play.
        """
        self._config = config = plan.config
        self._dtype = dtype
        self._encoder = plan.encoder or config.encoder
        self._with_history = history or reads_history(plan.encoder)
        self._opponents = [*opponents, *exploiters]
        self._encoded = encoded and not self._opponents and not plan.encoder
        usual = config.num_envs - exploiter_games
        games = plan.training_games
        if exploiters:
            smallest = games[:: len(plan.games)]
            games = [*islice(cycle(games), usual), *islice(cycle(smallest), exploiter_games)]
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
        self._exploiter_of = len(opponents) + np.arange(exploiter_games) % max(1, len(exploiters))
        self._ended, self._capped, self._points = 0, 0, 0.0
        self._payoffs: list[float] = []  # the policy's, against opponents
        # Games of one length would otherwise all be at the same turn in every iteration.
        self.step = self.batch.reset()
        longest = min(plan.games[-1].max_decisions, LONGEST_HEAD_START)
        rng = np.random.default_rng(derive_seed(config.seed, "head start"))
        head_start = rng.integers(longest, size=config.num_envs)
        for step in range(longest):
            self.step = self.batch.step(self.batch.sample_actions(), where=head_start > step)

    def admit_exploiters(self, admitted: bool) -> None:
        first = len(self._opponent_of) - len(self._exploiter_of)
        self._opponent_of[first:] = self._exploiter_of if admitted else _SELF_PLAY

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
        own: Flags = (self._opponent_of == _SELF_PLAY) | (self.step.player == self._own_seat)
        return own

    def advance(self, actions: Ints, rng: np.random.Generator) -> Step:
        """Plays `actions` where the policy is to move, and the opponents' choices elsewhere."""
        actions = np.array(actions)
        for index, opponent in enumerate(self._opponents):
            opponent.reseed(rng)  # so that a resumed run needs none of its state
            turn = ~self.own_turns() & (self._opponent_of == index)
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
                theirs = (seats < self.players[:, None]) & (seats != self._own_seat[:, None])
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
