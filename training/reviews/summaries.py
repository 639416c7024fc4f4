"""From the verdicts on moves to those on a game's players, and on each agent over many games."""

import heapq
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamenight.agents.analysis import win_shares
from gamenight.agents.loading import agent_names
from gamenight.envs import Game, GameRecord
from gamenight.envs.core.records import HUMAN
from gamenight.envs.core.transcripts import transcript_of
from gamenight.training.evaluation.intervals import errors_to_95
from gamenight.training.reviews.judge import Judge
from gamenight.training.reviews.results import (
    MARKS,
    WORST_LISTED,
    AgentReview,
    Blunder,
    Decision,
    GameReview,
    PlayerReview,
)


def reviewed_game(judge: Judge, record: GameRecord, number: int) -> GameReview:
    game, state = record.game, record.state
    transcript = transcript_of(game, state.move_ids)
    replies = {talk.decision: talk.exchanges for talk in record.replies}
    decisions = tuple(
        replace(one, replies=replies.get(one.number, ())) for one in judge.decisions(transcript)
    )
    luck, shares = judge.luck(transcript).tolist(), _shares(record)
    players = []
    for seat, agent in enumerate(record.agents):
        own = [one for one in decisions if one.seat == seat and not one.forced]
        mean_loss = sum(one.loss for one in own) / len(own) if own else None
        figures = (len(own), mean_loss, luck[seat], shares[seat])
        forfeit = replies.get(len(decisions) + 1, ()) if seat == record.forfeit else None
        players.append(PlayerReview(seat, _tidy(agent, game), *figures, _worst(own), forfeit))
    return GameReview(number, game.name, game.version, game.options, tuple(players), decisions, record.moves)


def _shares(record: GameRecord) -> Sequence[float | None]:
    players = record.game.players
    if record.forfeit is not None:
        return [(seat != record.forfeit) / (players - 1) for seat in range(players)]
    shares = win_shares(np.array(record.state.payoffs()), np.array(players)).round(12).tolist()
    return shares if record.state.is_terminal else [None] * players


def _tidy(name: str, game: Game) -> str:
    """Letter case matters in a path, but not in a built-in name."""
    name = unicodedata.normalize("NFC", name).strip()
    return name.lower() if name.lower() in (HUMAN, *agent_names(game)) else name


def _worst(decisions: Sequence[Decision]) -> tuple[Decision, ...]:
    """A loss that may be the rollouts' noise is not listed."""
    sure = (one for one in decisions if one.loss > 2 * one.error)
    return tuple(heapq.nlargest(WORST_LISTED, sure, lambda one: one.loss))


class AgentSums:
    def __init__(self) -> None:
        self._games = 0
        self._deciding_games = 0  # a forfeit may come before any decision
        self._seats = 0
        self._forfeits = 0
        self._luck = 0.0
        self._sums = np.zeros(2)  # of a game's decisions, and of its losses
        self._products = np.zeros((2, 2))
        self._marks = Counter[str]()
        self._worst: list[Blunder] = []

    def add(self, game: GameReview, players: Sequence[PlayerReview]) -> None:
        """`players` are the seats that it held."""
        sums = np.sum([(one.decisions, one.decisions * (one.mean_loss or 0)) for one in players], 0)
        self._games += 1
        self._deciding_games += bool(sums[0])
        self._seats += len(players)
        self._forfeits += sum(one.forfeit is not None for one in players)
        self._luck += sum(one.luck for one in players)
        self._sums += sums
        self._products += np.outer(sums, sums)
        seats = {one.seat for one in players}
        self._marks.update(one.mark for one in game.decisions if one.mark and one.seat in seats)
        found = [Blunder(game.number, decision) for one in players for decision in one.worst]
        self._worst = heapq.nlargest(WORST_LISTED, self._worst + found, lambda one: one.decision.loss)

    def result(self) -> AgentReview:
        decisions = int(self._sums[0])
        mean = float(self._sums[1] / max(1, decisions))
        residual = np.array([-mean, 1])
        error = float(np.sqrt(max(0, residual @ self._products @ residual)) / max(1, decisions))
        reach = error * errors_to_95(max(1, self._deciding_games))
        return AgentReview(
            games=self._games,
            decisions=decisions,
            mean_loss=mean if decisions else None,
            ci95=(max(0.0, mean - reach), mean + reach) if self._deciding_games > 1 else None,
            luck=self._luck / self._seats,
            marks={mark: self._marks[mark] for mark in reversed(MARKS)},
            worst=tuple(self._worst),
            forfeits=self._forfeits,
        )
