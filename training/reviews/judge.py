"""A reviewer's verdict on each move, from what the mover knew and nothing else."""

import zlib
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.agent import BatchAgent, RandomAgent
from gamenight.agents.analysis import Analysis
from gamenight.agents.loading import AgentSource
from gamenight.agents.luck import Luck, luck_by
from gamenight.agents.luck.rollouts import Horizon, played_out, rollout_values, sampled_worlds
from gamenight.agents.luck.sampled import SAMPLES, sampled_luck
from gamenight.agents.luck.values import analyzed_values, checked_analysis
from gamenight.agents.networks.sampling import sample
from gamenight.agents.pretrained import pinned, version_of
from gamenight.agents.search.agent import SearchAgent, policy_behind
from gamenight.envs import Game, GamenightError, State, Views
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.transcripts import Transcripts
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.training.reviews.results import MARKS, Decision

_WORLDS = (192, 768)  # that each of two moves is played out in: at first, and if that leaves a mark in doubt
_HORIZON = 12  # decisions, after which a reviewer's own values end a rollout
_AT_ONCE = 256
_DIGITS = 5


class _Verdict(NamedTuple):
    best: int
    loss: float
    error: float
    chances: Floats


class Judge:
    """It goes by the reviewer's action values. Without those, it plays out both its move and the one made."""

    def __init__(self, source: AgentSource, game: Game) -> None:
        self.name = pinned(source.name, version_of(source.pretrained))
        self.game = game
        player = source.player(game, 0)
        self._agent: Any = player.agent
        self._own_luck = luck_by(player, game)  # refuses a reviewer that cannot serve
        self._rollout_agent = _rollout_agent(self.name, self._agent, game)

    def decision(self, state: State, action: int, number: int) -> Decision:
        """Without the chances of winning, which may take many rollouts."""
        position = Positions(state.position, self.game.setup, np.zeros(1, np.int64))
        return next(self._decisions(position, np.array([action]), number, with_chances=False))

    def decisions(self, transcript: Transcripts) -> Iterator[Decision]:
        rows = np.flatnonzero(transcript.records["player"][:-1] >= 0)
        for first in range(0, len(rows), _AT_ONCE):
            some = rows[first : first + _AT_ONCE]
            yield from self._decisions(transcript.positions(some), transcript.moves[some], first + 1)

    def luck(self, transcript: Transcripts) -> Floats:
        """Each seat's in one game."""
        seeds = np.array([zlib.crc32(transcript.moves.tobytes())])
        total: Floats = self._luck(transcript, seeds).sum(0)
        return total

    @cached_property
    def _luck(self) -> Luck:
        """Only win shares will do here, since no weight is fitted to the result."""
        if self._horizon:
            return self._own_luck
        return partial(sampled_luck, partial(rollout_values, self._rollout_agent), repeats=SAMPLES)

    @cached_property
    def _horizon(self) -> Horizon | None:
        """None if the rollout agent has no win shares of its own."""
        state = self.game.new_state()
        while state.is_chance:
            state.apply(state.chance_outcomes()[0][0])
        valuer = policy_behind(self._agent) or self._agent
        views = state.view(state.player).batched
        if not hasattr(valuer, "analyze") or checked_analysis(self.name, valuer, views).values is None:
            return None
        return Horizon(_HORIZON, partial(analyzed_values, self.name, valuer, self.game))

    def _decisions(
        self, positions: Positions, actions: Ints, first_number: int, with_chances: bool = True
    ) -> Iterator[Decision]:
        views = movers_views([self.game], positions)
        probs, action_values, values = self._analysis(views)
        if not with_chances:
            values = np.zeros((len(views), 0))
        for row, action in enumerate(actions.tolist()):
            view, span = views[row : row + 1], slice(views.offsets[row], views.offsets[row + 1])
            legal, chances = view.legal_actions, None if values is None else values[row]
            if action_values is None:
                verdict = self._by_rollouts(view, action, int(legal[probs[span].argmax()]), chances)
            else:
                own = action_values[span]
                best = int(legal[np.lexsort([probs[span], own])[-1]])
                loss = float(own.max() - own[legal == action][0])
                chances = self._by_rollouts(view, best, best, chances).chances
                verdict = _Verdict(best if loss else action, loss, 0.0, chances)
            yield self._written(view, first_number + row, action, verdict)

    def _analysis(self, views: Views) -> Analysis:
        if isinstance(self._agent, BatchAgent):
            self._agent.reseed(np.random.default_rng(0))
        if hasattr(self._agent, "analyze"):
            analysis = checked_analysis(self.name, self._agent, views)
            if any(part is not None and np.abs(part - 0.5).max() > 0.501 for part in analysis):
                raise GamenightError(
                    f"{self.name}.analyze must give probabilities and win shares, from 0 to 1"
                )
            return analysis
        probs = np.zeros(len(views.legal_actions))
        for row in range(len(views)):  # one by one, so that its draws do not depend on other seats' views
            self._agent.reseed(np.random.default_rng(0))
            span = slice(views.offsets[row], views.offsets[row + 1])
            probs[span] = views.legal_actions[span] == self._agent.choose(views[row : row + 1])
        return Analysis(probs, None, None)

    def _by_rollouts(self, view: Views, action: int, best: int, chances: Floats | None) -> _Verdict:
        """Both moves meet the same hidden cards and the same dice."""
        if action == best and chances is not None:
            return _Verdict(best, 0.0, 0.0, chances)
        for count in _WORLDS:
            worlds = sampled_worlds(self.game, view.positions.records, count)
            after_best = played_out(self._rollout_agent, *worlds, best, self._horizon)
            chances = after_best.mean(0) if chances is None else chances
            if action == best:
                return _Verdict(best, 0.0, 0.0, chances)
            after_played = played_out(self._rollout_agent, *worlds, action, self._horizon)
            gaps = (after_best - after_played)[:, view.seats[0]]
            loss, error = max(0.0, float(gaps.mean())), float(gaps.std(ddof=1) / np.sqrt(count))
            if loss > 3 * error or gaps.mean() + 2 * error < MARKS["bad"]:
                break
        assert chances is not None
        return _Verdict(best if loss else action, loss, error, chances)

    def _written(self, view: Views, number: int, action: int, verdict: _Verdict) -> Decision:
        describe = partial(self.game.definition.describe, view.positions.records[0], self.game.setup[0])
        loss, error = round(verdict.loss, _DIGITS), round(verdict.error, _DIGITS)
        marks = (mark for mark, least in MARKS.items() if loss >= least and loss > 2 * error)
        return Decision(
            number=number,
            seat=int(view.seats[0]),
            move=describe(action),
            best=describe(verdict.best),
            loss=loss,
            error=error,
            mark=next(marks, None),
            forced=len(view.legal_actions) == 1,
            chances=tuple(verdict.chances.round(_DIGITS).tolist()),
        )


class _ByItsProbs(BatchAgent):
    """A user's reviewer, playing as its `analyze` says that it does."""

    def __init__(self, name: str, game: Game, reviewer: Any) -> None:
        super().__init__(name, game, 0)
        self._reviewer = reviewer

    def choose(self, views: Views) -> Ints:
        probs = checked_analysis(self.name, self._reviewer, views).probs
        rows, _ = sample(np.log(np.maximum(probs, 1e-30)).astype(np.float32), views.offsets, self.rng, 1.0)
        return np.asarray(views.legal_actions[rows], np.int64)


def _rollout_agent(name: str, reviewer: Any, game: Game) -> BatchAgent:
    """A search is too slow to play rollouts."""
    if isinstance(reviewer, SearchAgent):
        return reviewer.guide or RandomAgent("random", game, 0)
    return reviewer if isinstance(reviewer, BatchAgent) else _ByItsProbs(name, game, reviewer)
