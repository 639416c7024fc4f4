"""The agents in the other seats."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamenight.agents.agent import Agent, BatchAgent
from gamenight.agents.loading import AgentSpec, load_agent
from gamenight.envs import BatchEnv, Game, GamenightError, IllegalMoveError
from gamenight.envs.core.fields import Flags, Ints


class Opponents:
    """`lineup[game, k]` is the index of the agent that sits k + 1 places clockwise from the learner."""

    def __init__(self, specs: Sequence[AgentSpec], lineup: Ints, game: Game) -> None:
        self._specs, self._lineup, self._game = list(specs), lineup, game
        loaded = (load_agent(spec, game) for spec in specs)
        # Copies, so that seeding them here does not disturb an agent that is also playing elsewhere.
        self._agents = [copy.copy(agent) if isinstance(agent, BatchAgent) else agent for agent in loaded]

    @classmethod
    def seated(cls, given: AgentSpec | Sequence[AgentSpec], games: Sequence[Game], count: int) -> "Opponents":
        """One agent in all the other seats of `count` games, or a list with one for each of those seats."""
        others = max(game.players for game in games) - 1
        if not isinstance(given, list | tuple):
            return cls([given], np.zeros((count, others), np.int64), games[0])  # type: ignore[list-item]
        if len(given) != others:
            raise GamenightError(
                f"opponents must be one agent, or a list of {others}, one for each other seat; "
                f"this list has {len(given)}"
            )
        return cls(given, np.tile(np.arange(others), (count, 1)), games[0])

    @property
    def need_history(self) -> bool:
        """As in `evaluate`, an agent that has only `act` is shown the moves so far."""
        return any(not hasattr(agent, "act_batch") for agent in self._agents)

    def reseed(self, rng: np.random.Generator) -> None:
        """A factory is called again. An object of the user's own keeps whatever randomness it has."""
        for index, agent in enumerate(self._agents):
            if isinstance(agent, BatchAgent):
                agent._rng = rng
            else:
                self._agents[index] = load_agent(self._specs[index], self._game, int(rng.integers(2**63)))

    def choose(self, batch: BatchEnv, turn: Flags, places: Ints, mask: Ints) -> Ints:
        """A legal action in each game flagged in `turn`, whose mover sits `places` from the learner."""
        actions = np.zeros(batch.num_envs, np.int64)
        movers = self._lineup[np.arange(batch.num_envs), places - 1]
        for index, agent in enumerate(self._agents):
            if (its_turn := turn & (movers == index)).any():
                try:
                    actions[its_turn] = _ask(agent, batch, its_turn, mask)
                except IllegalMoveError as error:
                    name = getattr(agent, "name", type(agent).__name__)
                    raise GamenightError(f"the opponent {name} broke the rules: {error}") from error
        return actions


def _ask(agent: Agent, batch: BatchEnv, turn: Flags, mask: Ints) -> Ints:
    games, views = np.flatnonzero(turn), batch.views(turn)
    if not hasattr(agent, "act_batch"):
        moves = zip(games.tolist(), map(agent.act, views), strict=True)
        return np.array([batch.state(game)._identify(move) for game, move in moves])
    actions = checked_ids(agent.act_batch(replace(views, _histories=None)), len(games))
    for row in np.flatnonzero(~are_legal(actions, games, mask)):
        batch.state(games[row])._identify(actions[row])  # which raises, and lists the legal moves
    return actions


def checked_ids(actions: object, count: int) -> Ints:
    ids = np.asarray(actions)
    if ids.shape != (count,) or ids.dtype.kind not in "iu":
        raise IllegalMoveError(f"expected {count} integer ids, one a game, not {ids.dtype} {ids.shape}")
    return ids.astype(np.int64)


def are_legal(actions: Ints, games: Ints, mask: Ints) -> Flags:
    within = actions % mask.shape[1]
    legal: Flags = (within == actions) & (mask[games, within] == 1)
    return legal
