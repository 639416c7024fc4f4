"""Playing the policy against itself, or against fixed opponents, to gather decisions to learn from."""

from collections.abc import Sequence

import numpy as np

from gamenight.agents import Agent
from gamenight.agents.agent import BatchAgent
from gamenight.agents.policy import Forward, encode_each
from gamenight.agents.scorer import MARGIN, PAYOFF, Decisions, draw_rows
from gamenight.agents.tensor_files import Tensors
from gamenight.envs import BatchEnv, GamenightError
from gamenight.envs.core.fields import Flags, Floats, Ints
from gamenight.envs.core.streams import derive_seed
from gamenight.training.experience import DecisionStore, Rollout
from gamenight.training.plan import Plan
from gamenight.training.returns import seat_returns

_SELF_PLAY = -1
_LONGEST_HEAD_START = 120


class Arena:
    """The games of a run. Against an opponent the policy has one seat, and the next in the next game."""

    def __init__(self, plan: Plan, opponents: Sequence[Agent], seed: int) -> None:
        self._plan, self._opponents, config = plan, opponents, plan.config
        self.batch = BatchEnv(
            plan.games,
            config.num_envs,
            derive_seed(seed, "games"),
            encoder=None if plan.encoder else config.encoder,
            action_features=True,
            reward="score",
            threads=plan.threads_each,
        )
        self._players, self._stores = self.batch.players, [DecisionStore(), DecisionStore()]
        table = np.arange(config.num_envs) // len(plan.games)
        with_opponent = np.arange(config.num_envs) < config.num_envs * config.opponent_share * bool(opponents)
        self._opponent_of = np.where(with_opponent, table % max(1, len(opponents)), _SELF_PLAY)
        self._own_seat = table // max(1, len(opponents)) % self._players
        # Games of one length would otherwise all be at the same turn in every iteration.
        self._step = self.batch.reset()
        longest = min(plan.games[-1].max_decisions, _LONGEST_HEAD_START)
        head_start = np.random.default_rng(derive_seed(seed, "head start")).integers(
            longest, size=config.num_envs
        )
        for step in range(longest):
            self._step = self.batch.step(self.batch.sample_actions(), where=head_start > step)

    def decisions(self) -> Decisions:
        step, own = self._step, self._plan.encoder
        observation = encode_each(own, self.batch.views()) if own else step.observation
        return Decisions(observation, step.action_features, step.legal_actions, step.offsets)

    def play(self, forward: Forward, rng: np.random.Generator) -> Rollout:
        config = self._plan.config
        shape, kinds = (config.horizon, config.num_envs), (2, self._plan.seats)
        movers, values = (
            np.zeros((shape[0] + 1, shape[1]), np.int64),
            np.zeros((shape[0] + 1, shape[1], *kinds), np.float32),
        )
        choices, log_odds = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        rewards, done, own = (
            np.zeros(shape + kinds, np.float32),
            np.zeros(shape, np.bool_),
            np.zeros(shape, np.bool_),
        )
        self._stores.reverse()  # the other may still be being learned from
        store, points, capped = self._stores[0], 0.0, 0
        store.clear()
        for opponent in self._opponents:
            if isinstance(opponent, BatchAgent):  # so that a resumed run needs none of their state
                opponent._rng = rng
        for step in range(config.horizon + 1):
            decisions = self.decisions()
            movers[step] = self._step.player
            scores, values[step] = forward(decisions)
            if not np.isfinite(scores).all():
                raise GamenightError("the network's scores are no longer finite; lower learning_rate")
            if step == config.horizon:
                break
            store.add(decisions)
            draw_rows(
                np.ascontiguousarray(scores),
                decisions.offsets,
                1.0,
                rng.random(shape[1]),
                choices[step],
                log_odds[step],
            )
            actions = decisions.legal_actions[choices[step]]
            choices[step] -= decisions.offsets[:-1]
            own[step] = (self._opponent_of == _SELF_PLAY) | (movers[step] == self._own_seat)
            self._let_opponents_choose(actions, ~own[step])
            self._step = after = self.batch.step(actions)
            done[step] = after.done
            self._own_seat = np.where(after.done, (self._own_seat + 1) % self._players, self._own_seat)
            self._pay(rewards[step])
            points += float((after.final_scores.sum(1) / self._players).sum())
            capped += int(after.capped.sum())
        returns = seat_returns(
            movers, rewards, done, values, self._players, config.discount, config.gae_lambda
        )
        games = int(done.sum())
        metrics = {"mean_score": points / games, "cap_share": capped / games} if games else {}
        return Rollout(
            store,
            learners=np.flatnonzero(own),
            choices=choices.reshape(-1),
            log_odds=log_odds.reshape(-1),
            values=values[:-1].reshape(-1, *kinds),
            returns=returns.reshape(-1, *kinds),
            players=np.tile(self._players, config.horizon),
            metrics=metrics,
        )

    def _let_opponents_choose(self, actions: Ints, theirs: Flags) -> None:
        for index, opponent in enumerate(self._opponents):
            turn = theirs & (self._opponent_of == index)
            views = self.batch.views(turn)
            if hasattr(opponent, "act_batch"):
                actions[turn] = opponent.act_batch(views)
            else:
                games = np.flatnonzero(turn).tolist()
                actions[turn] = [
                    self.batch.state(g)._identify(opponent.act(v)) for g, v in zip(games, views, strict=True)
                ]

    def _pay(self, rewards: Floats) -> None:
        step, config, players = self._step, self._plan.config, self._players[:, None]
        seats, drew = (
            step.rewards.shape[1],
            step.capped[:, None] & (step.final_payoffs > 1e-9 - 1 / (players - 1)),
        )
        rewards[:, PAYOFF, :seats] = step.final_payoffs - config.draw_cost * drew
        others = (step.rewards.sum(1, keepdims=True) - step.rewards) / (players - 1)
        rewards[:, MARGIN, :seats] = (step.rewards - others) / config.score_unit

    def state(self) -> Tensors:
        records = {"positions": self.batch._positions, "streams": self.batch._streams}
        layout = np.frombuffer(self._layout(), np.uint8)
        return {name: array.view(np.uint8).copy() for name, array in records.items()} | {
            "own_seat": self._own_seat,
            "layout": layout,
        }

    def restore(self, state: Tensors) -> None:
        """Games stored by a release with other records are dropped, and new ones go on with their streams."""
        batch = self.batch
        same = state["layout"].tobytes() == self._layout()
        positions = state["positions"].view(batch._positions.dtype) if same else batch._positions
        self._step = batch._resume(positions, state["streams"].view(batch._streams.dtype))
        self._own_seat = state["own_seat"]

    def _layout(self) -> bytes:
        return repr(self.batch._positions.dtype.descr).encode()
