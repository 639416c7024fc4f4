"""A game between people and agents: its dice, its agents' moves and its record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from gamenight.agents.dispatch import AgentFailedError, ChoiceError, Player, pretrained_among
from gamenight.agents.loading import source_of
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game
from gamenight.envs.core.records import HUMAN, GameRecord, Talk
from gamenight.envs.core.streams import derive_seed, streams_from
from gamenight.scripts.play.champion import noting_warnings
from gamenight.scripts.play.game_log import GameLog, Snapshot


@contextmanager
def _blaming(player: Player, seat: int) -> Iterator[None]:
    try:
        yield
    except ChoiceError as error:
        # The list of legal moves would show the agent's hand.
        fault = error.fault if error.__cause__ else "chose a move that is not legal"
        raise AgentFailedError(f"agent {player.name}, in seat {seat}, {fault}") from error.__cause__


class Table:
    """Every roll, and every choice of a built-in agent, follows from the seed and the moves before it.

    So a resumed game goes on as the unbroken one would have, and quitting rerolls nothing.
    """

    def __init__(
        self,
        game: Game,
        names: Sequence[str],
        seed: int,
        moves: Sequence[int] = (),
        pretrained_version: int | None = None,
        replies: Sequence[Talk] = (),
    ) -> None:
        self.game = game
        self.names = names
        self.seed = seed
        self.people = [seat for seat, name in enumerate(names) if name == HUMAN]
        self._pretrained_version = pretrained_version
        self.replies = list(replies)
        self.notes: list[str] = []
        self.log = GameLog(game)
        self.state = self.log.state
        self._before_latest: int | None = None  # how many moves came before a person's latest
        self.last_seen: dict[int, Snapshot] = {}  # by each person, on making their latest move
        self._stream = streams_from([seed])
        with noting_warnings(self.notes):
            self.players = {
                seat: source_of(name, game, pretrained_version).player(
                    game, derive_seed(seed, f"seat {seat}")
                )
                for seat, name in enumerate(names)
                if name != HUMAN
            }
        for move in moves:
            if self.state.is_chance:
                self._draw()  # only to move the stream on
            elif self.state.player in self.players:
                self._remind(self.players[self.state.player])
            self._enter(move)
        self._settle()

    def play(self, action: int) -> None:
        self._enter(action)
        self._settle()

    @property
    def undo_refusal(self) -> str:
        """Why no move can be taken back now, or nothing."""
        if len(self.people) > 1:
            return "A move can only be taken back against agents, not against other people."
        return "You have made no move to take back." * (self._before_latest is None)

    def undone(self) -> "Table":
        """The table as it was before the person's latest move."""
        moves = self.state.move_ids[: self._before_latest]
        table = Table(self.game, self.names, self.seed, moves, self._pretrained_version)
        table.replies = [talk for talk in self.replies if talk.decision <= len(table.log.decisions)]
        table.notes = [f"`{self.log.moves[len(table.log.moves)]}` is taken back."]
        return table

    def end(self) -> None:
        """Tells the agents how the game has ended."""
        for seat, player in self.players.items():
            with _blaming(player, seat):
                player.end_game_in(self.state, seat, self.state.payoffs()[seat])

    def agents_action(self) -> int:
        seat = self.state.player
        player = self.players[seat]
        rng = np.random.default_rng(derive_seed(self.seed, f"move {len(self.log.moves)}"))
        with _blaming(player, seat):
            if not player.model:
                player.reseed(rng)
                return player.choose_in(self.state)
            action, exchanges = player.answer(self.state.view(seat), rng, may_forfeit=False)
        if exchanges:
            self.replies.append(Talk(len(self.log.decisions) + 1, seat, exchanges))
        assert action is not None
        return action

    @property
    def pretrained(self) -> str | None:
        return pretrained_among(self.players.values())

    def record(self) -> GameRecord:
        moves, replies = tuple(self.log.moves), tuple(self.replies)
        return GameRecord(self.state, tuple(self.names), moves, self.seed, self.pretrained, replies)

    def _remind(self, player: Player) -> None:
        """A recurrent policy sees its earlier decisions again. A user's agent has the history for that."""
        if isinstance(player.agent, PolicyAgent) and player.has_memory:
            player.choose_in(self.state)

    def _enter(self, move: int) -> None:
        if (seat := self.state.player) in self.people:
            self.last_seen[seat] = self.log.snapshot(seat)
            self._before_latest = len(self.log.moves)
        self.log.play(move)

    def _settle(self) -> None:
        while self.state.is_chance:
            self._enter(self._draw())

    def _draw(self) -> int:
        return self.state.draw(self._stream)
