"""The agents in the other seats."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.agents.dispatch import ChoiceError, Player
from gamenight.agents.loading import AgentSource, AgentSpec, source_of
from gamenight.envs import BatchEnv, Game, GamenightError
from gamenight.envs.support.arrays import Flags, Floats, Ints


class Opponents:
    """`lineup[game, k]` is the index of the player that sits k + 1 places clockwise from the learner."""

    def __init__(self, players: Sequence[Player], lineup: Ints) -> None:
        self._lineup = lineup
        # Copies, so that seeding them here does not disturb an agent that is also playing elsewhere.
        self._players = [
            replace(one, agent=copy.copy(one.agent)) if isinstance(one.agent, BatchAgent) else one
            for one in players
        ]
        self._factories: dict[int, tuple[AgentSource, Game]] = {}

    @classmethod
    def seated(cls, given: AgentSpec | Sequence[AgentSpec], games: Sequence[Game], count: int) -> "Opponents":
        """One agent in all the other seats of `count` games, or a list with one for each of those seats."""
        game, others = games[0], max(game.players for game in games) - 1
        if isinstance(given, list | tuple) and len(given) != others:
            raise GamenightError(
                f"opponents must be one agent, or a list of {others}, one for each other seat; "
                f"this list has {len(given)}"
            )
        specs: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
        sources = [source_of(spec, game) for spec in specs]
        lineup = np.tile(np.arange(others) % len(sources), (count, 1))
        opponents = cls([source.player(game, None) for source in sources], lineup)
        opponents._factories = {
            index: (source, game)
            for index, (source, player) in enumerate(zip(sources, opponents._players, strict=True))
            if source.is_factory and not isinstance(player.agent, BatchAgent)
        }
        return opponents

    @property
    def want_history(self) -> bool:
        return any(player.wants_history for player in self._players)

    def reseed(self, rng: np.random.Generator, games_go_on: bool = False) -> None:
        """A factory is called again, unless its agent remembers games that go on.

        An object of the user's own keeps whatever randomness it has.
        """
        for player in self._players:
            player.reseed(rng)
        for index, (source, game) in self._factories.items():
            if not (games_go_on and self._players[index].has_memory):
                self._players[index] = source.player(game, int(rng.integers(2**63)))

    def choose(self, batch: BatchEnv, turn: Flags, places: Ints) -> Ints:
        """A legal action in each game flagged in `turn`, whose mover sits `places` from the learner."""
        actions = np.zeros(batch.num_envs, np.int64)
        movers = self._lineup[np.arange(batch.num_envs), places - 1]
        for index, player in enumerate(self._players):
            if (its_turn := turn & (movers == index)).any():
                with _unwrapped():
                    actions[its_turn] = player.choose(batch, its_turn)
        return actions

    def end_games(self, batch: BatchEnv, ended: Flags, learners_seats: Ints, payoffs: Floats) -> None:
        """`payoffs` is by [game, seat]."""
        if not (any(player.has_memory for player in self._players) and ended.any()):
            return
        seats, players = np.arange(payoffs.shape[1]), batch.players[:, None]
        places = (seats - learners_seats[:, None]) % players
        sitting = np.take_along_axis(self._lineup, places - 1, 1)
        theirs = ended[:, None] & (seats < players) & (places > 0)
        for index, player in enumerate(self._players):
            with _unwrapped():
                player.end_games(batch, theirs & (sitting == index), payoffs)


@contextmanager
def _unwrapped() -> Iterator[None]:
    """An agent's own error reaches the caller."""
    try:
        yield
    except ChoiceError as error:
        raise error.__cause__ or error from None
