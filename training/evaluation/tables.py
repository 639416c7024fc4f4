"""Playing a set of seeded games to the end, with given agents in given seats."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from gamenight.agents.dispatch import AgentFailedError, ChoiceError, Player, pretrained_among
from gamenight.agents.luck import Luck
from gamenight.envs import BatchEnv, Game, State
from gamenight.envs.core.records import Talk, notated_moves, record_line
from gamenight.envs.core.streams import streams_from
from gamenight.envs.core.transcripts import transcripts_of
from gamenight.envs.support.arrays import Flags, Floats, Ints


@dataclass
class Played:
    """A row for each game, and a column for each seat."""

    game: Game
    seeds: Ints
    lineup: Ints  # indices into the players
    finished: Flags
    scores: Ints
    payoffs: Floats
    capped: Flags
    decisions: Ints
    actions: list[Ints]  # each step's; a game's own are its first `decisions`
    places: Ints  # as a `Seating` numbers them
    luck: Floats | None = None  # in win share
    talks: list[tuple[Talk, ...]] | None = None  # with a language model at the table
    forfeits: list[int | None] | None = None  # likewise: the seat that gave no legal move

    @property
    def shares(self) -> Floats:
        """1 for a sole win, 1/k for each of k joint winners, else 0."""
        players = self.game.players
        winners = self.payoffs > -1 / (players - 1) + 1e-9
        shares: Floats = winners / np.maximum(winners.sum(1, keepdims=True), 1)
        return shares

    def replay(self, index: int) -> State:
        """One game as far as it went, with all its moves."""
        state, stream = self.game.new_state(), streams_from([int(self.seeds[index])])
        state.advance(stream)
        for step in self.actions[: self.decisions[index]]:
            state.apply_unchecked(int(step[index]))
            state.advance(stream)
        return state

    def luck_by(self, luck: Luck) -> Floats:
        """Each seat's, over all of a finished game."""
        games, totals = np.flatnonzero(self.finished), np.zeros(self.lineup.shape)
        if len(games):
            actions = np.stack(self.actions, 1)[games]
            for some in transcripts_of(self.game, self.seeds[games], actions, self.decisions[games]):
                rows, games = np.split(games, [len(some.offsets) - 1])
                totals[rows] = np.add.reduceat(luck(some, self.seeds[rows]), some.offsets[:-1])
        return totals

    def record_lines(self, players: Sequence[Player]) -> Iterator[bytes]:
        """Of the finished games."""
        for index in np.flatnonzero(self.finished).tolist():
            seated = [players[player] for player in self.lineup[index]]
            agents, seed = [player.name for player in seated], int(self.seeds[index])
            talks = self.talks[index] if self.talks else ()
            forfeit = self.forfeits[index] if self.forfeits else None
            yield record_line(
                self.replay(index), agents, seed, None, pretrained_among(seated), talks, forfeit
            )


class AgentError(AgentFailedError):
    """An agent raised, or chose an illegal action.

    `state` is where it happened, `moves` the way there in notation, and `result` what had been finished.
    """

    def __init__(self, message: str, state: State, played: Played | None) -> None:
        super().__init__(message)
        self.state = state
        self.moves = notated_moves(state)
        self.result: Any = None
        self._played = played

    def __reduce__(self) -> tuple[Any, ...]:
        return AgentError, (str(self), self.state, self._played), {"result": self.result}


def play_tables(game: Game, players: Sequence[Player], lineup: Ints, seeds: Ints) -> Played:
    """Game i has the chance seed `seeds[i]`, and `players[lineup[i, seat]]` in each seat."""
    count = len(seeds)
    with_history = any(player.wants_history for player in players)
    batch = BatchEnv(game, count, 0, encoder=None, copy=False, history=with_history)
    step = batch.reset(seeds=seeds)
    played = Played(
        game,
        seeds,
        lineup,
        finished=np.zeros(count, np.bool_),
        scores=np.zeros((count, game.players), np.int32),
        payoffs=np.zeros((count, game.players)),
        capped=np.zeros(count, np.bool_),
        decisions=np.zeros(count, np.int64),
        actions=[],
        places=lineup,
    )
    while (live := ~played.finished).any():
        movers = lineup[np.arange(count), step.player]
        actions = np.zeros(count, np.int32)
        for index in np.unique(movers[live]):
            turn = live & (movers == index)
            with _blaming(players[index], played):
                actions[turn] = players[index].choose(batch, turn)
        step = batch.step(actions, where=live)
        played.actions.append(actions)
        played.decisions += live
        ended = np.flatnonzero(step.done)
        played.finished[ended], played.capped[ended] = True, step.capped[ended]
        played.scores[ended], played.payoffs[ended] = step.final_scores[ended], step.final_payoffs[ended]
        for index, player in enumerate(players):
            if player.has_memory and len(ended):
                with _blaming(player, played):
                    player.end_games(batch, step.done[:, None] & (lineup == index), step.final_payoffs)
    return played


@contextmanager
def _blaming(player: Player, played: Played) -> Iterator[None]:
    try:
        yield
    except ChoiceError as error:
        state, decision = played.replay(error.index), played.decisions[error.index] + 1
        raise blamed(player, error, state, decision, played) from error.__cause__


def blamed(
    player: Player, error: ChoiceError, state: State, decision: int, played: Played | None
) -> AgentError:
    """`played` has the games that are not counted yet."""
    where = "at the end of" if state.is_terminal else f"in seat {state.player}, at decision {decision} of"
    return AgentError(f"agent {player.name}, {where} a game, {error.fault}", state, played)
