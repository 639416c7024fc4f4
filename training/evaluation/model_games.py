"""Playing games that seat a language model. Each goes at its own pace, so a slow reply holds up no other.

A built-in agent's draws follow from its game and its move's number, so the replies' order changes nothing.
"""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from gamenight.agents.dispatch import ChoiceError, Player
from gamenight.agents.language.agent import Answer
from gamenight.envs import Game
from gamenight.envs.core.moves import share_out
from gamenight.envs.core.records import Talk
from gamenight.envs.core.streams import derive_seed, streams_from
from gamenight.envs.support.arrays import Ints
from gamenight.training.evaluation.calls import Calls
from gamenight.training.evaluation.journal import Journal
from gamenight.training.evaluation.tables import Played, blamed

_GAMES_A_THREAD = 2  # in progress, so that a thread that is done finds another question waiting


class _Table:
    """One game."""

    def __init__(self, game: Game, seed: int, rotation: int, seated: Sequence[Player]) -> None:
        self.seated = seated
        self.key = f"{seed} {rotation} {[player.name for player in seated]!a}"
        self.actions: list[int] = []
        self.talks: list[Talk] = []
        self.forfeit: int | None = None
        self.state = game.new_state()
        self._seed = seed
        self._rotation = rotation
        self._stream = streams_from([seed])
        self.state.advance(self._stream)

    @property
    def number(self) -> int:
        """Of the decision that is due, from 1."""
        return len(self.actions) + 1

    @property
    def is_over(self) -> bool:
        return self.state.is_terminal or self.forfeit is not None

    @property
    def mover(self) -> Player:
        return self.seated[self.state.player]

    @property
    def payoffs(self) -> list[float]:
        """After a forfeit, everyone else wins jointly."""
        if self.forfeit is None:
            return self.state.payoffs()
        payoffs = np.zeros(len(self.seated))
        share_out(~(1 << self.forfeit), len(self.seated), payoffs)
        return list(map(float, payoffs))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self._seed, f"game {self._rotation} move {self.number}"))

    def enter(self, answer: Answer) -> None:
        if answer.exchanges:
            self.talks.append(Talk(self.number, self.state.player, answer.exchanges))
        if answer.action is None:
            self.forfeit = self.state.player
        else:
            self.actions.append(self.state.identify(answer.action))
            self.state.advance(self._stream, answer.action)


class ModelGames:
    def __init__(self, game: Game, players: Sequence[Player], journal: Journal | None) -> None:
        self._game = game
        self._players = players
        self._journal = journal
        self._calls = Calls[_Table]([player.model for player in players if player.model])
        self._failure: tuple[ChoiceError, _Table, Player] | None = None

    def play(self, rounds: Iterable[tuple[int, Ints]]) -> Generator[Played, None, None]:
        """Each round is a chance seed and its lineups. They are yielded in order, each as soon as it can be.

        After a failure, it waits for the replies under way, yields every round that was begun, and raises.
        """
        calls, waiting = self._calls, iter(rounds)
        begun = deque[tuple[int, Ints, list[_Table]]]()
        with closing(calls):
            while True:
                while begun and all(table.is_over for table in begun[0][2]):
                    yield self._played(*begun.popleft())
                has_room = not self._failure and calls.pending < _GAMES_A_THREAD * calls.capacity - 1
                if has_room and (upcoming := next(waiting, None)):
                    begun.append((*upcoming, self._begin(*upcoming)))
                elif calls.pending:
                    self._receive()
                else:
                    break
        yield from (self._played(*one) for one in begun)
        if self._failure:
            error, table, player = self._failure
            raise blamed(player, error, table.state, table.number, None) from error.__cause__

    def _begin(self, seed: int, lineups: Ints) -> list[_Table]:
        seatings = ([self._players[index] for index in lineup] for lineup in lineups)
        tables = [_Table(self._game, seed, rotation, seated) for rotation, seated in enumerate(seatings)]
        for table in tables:
            self._go_on(table)
        return tables

    def _receive(self) -> None:
        table, outcome = self._calls.next()
        if isinstance(outcome, Answer):
            table.enter(outcome)
            self._go_on(table)
        elif isinstance(outcome, ChoiceError):
            self._fail(outcome, table, table.mover)
        elif outcome:
            raise outcome

    def _go_on(self, table: _Table) -> None:
        """Until the game is over, or waits for a model."""
        try:
            while not table.is_over:
                player = table.mover
                known = self._journal.recall(table.key, table.number) if self._journal else None
                if known:
                    if player.has_memory and not player.model:
                        player.choose_in(table.state)  # so that it has seen the game
                    table.enter(known)
                elif player.model:
                    self._calls.start(player.model, table, partial(self._models_answer, table))
                    return
                else:
                    player.reseed(table.rng())
                    table.enter(self._noted(table, Answer(player.choose_in(table.state))))
            for seat, player in enumerate(table.seated):
                player.end_game_in(table.state, seat, table.payoffs[seat])
        except ChoiceError as error:
            self._fail(error, table, player)

    def _models_answer(self, table: _Table) -> Answer:
        """It may run on another thread, while nothing else touches the table."""
        view = table.state.view(table.state.player)
        return self._noted(table, table.mover.answer(view, table.rng(), may_forfeit=True))

    def _noted(self, table: _Table, answer: Answer) -> Answer:
        if self._journal:
            self._journal.note(table.key, table.number, answer)
        return answer

    def _fail(self, error: ChoiceError, table: _Table, player: Player) -> None:
        self._calls.stop()
        self._failure = self._failure or (error, table, player)

    def _played(self, seed: int, lineups: Ints, tables: list[_Table]) -> Played:
        lengths = np.array([len(table.actions) for table in tables])
        actions = np.zeros((1 + lengths.max(), len(tables)), np.int32)
        for index, table in enumerate(tables):
            actions[: lengths[index], index] = table.actions
        return Played(
            self._game,
            np.full(len(tables), seed, np.uint64),
            lineups,
            finished=np.array([table.is_over for table in tables]),
            scores=np.array([table.state.scores() for table in tables]),
            payoffs=np.array([table.payoffs for table in tables]),
            capped=np.array([table.state.is_terminal and table.state.is_capped for table in tables]),
            decisions=lengths,
            actions=list(actions),
            places=lineups,
            talks=[tuple(table.talks) for table in tables],
            forfeits=[table.forfeit for table in tables],
        )
