"""The one place that asks agents for moves, checks their answers, and tells them how games ended."""

import traceback
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gamenight.agents.agent import Agent, BatchAgent
from gamenight.agents.generators import OwnGenerators
from gamenight.agents.language.agent import Answer, LanguageAgent, NoMoveError
from gamenight.envs import BatchEnv, GamenightError, IllegalMoveError, State, View
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.envs.support.errors import ServiceError


class AgentFailedError(GamenightError):
    """An agent raised, or broke the rules."""


class ChoiceError(AgentFailedError):
    """`fault` says what the agent did in the batch's game `index`. If it raised, that is the `__cause__`."""

    def __init__(self, name: str, index: int, fault: str) -> None:
        self.index = index
        self.fault = " ".join(fault.split())
        super().__init__(f"the opponent {name} {self.fault}")


@dataclass
class Player:
    """An agent, under the name that results and errors give it."""

    name: str
    agent: Agent
    generators: OwnGenerators = field(default_factory=OwnGenerators)
    pretrained: str | None = None  # what a bare `pretrained` in its name stood for

    @property
    def is_batched(self) -> bool:
        return hasattr(self.agent, "act_batch")

    @property
    def wants_history(self) -> bool:
        """A batch that it plays in must keep its games' moves."""
        return bool(getattr(self.agent, "wants_history", not self.is_batched))

    @property
    def has_memory(self) -> bool:
        return hasattr(self.agent, "on_game_end")

    @property
    def model(self) -> LanguageAgent | None:
        """The agent, if it is a language model that a subclass has not taught to act in another way."""
        agent = self.agent
        return agent if isinstance(agent, LanguageAgent) and type(agent).act is LanguageAgent.act else None

    def answer(self, view: View, rng: np.random.Generator, may_forfeit: bool) -> Answer:
        """A `model`'s. The global generators cannot be its own while several threads ask."""
        assert self.model
        with self.generators.in_use() if self.model.concurrency == 1 else nullcontext():
            answer: Answer = self._call(0, partial(self.model.answer, rng=rng, may_forfeit=may_forfeit), view)
            return answer

    def reseed(self, rng: np.random.Generator) -> None:
        """A built-in agent draws from `rng` from now on. A user's keeps whatever randomness it has."""
        if isinstance(self.agent, BatchAgent):
            self.agent.reseed(rng)

    def choose(self, batch: BatchEnv, turn: Flags) -> Ints:
        """A legal action for each game that is flagged in `turn`."""
        games = np.flatnonzero(turn)
        views = batch.select_views(turn, self.wants_history)  # what it sees must not depend on whom it plays
        with self.generators.in_use():
            if not self.is_batched:
                asked = zip(games.tolist(), views, strict=True)
                moves = ((game, self._call(game, self.agent.act, view)) for game, view in asked)
                return np.array([self._legal(game, batch.bare_state(game), move) for game, move in moves])
            others = f"or in one of {len(games) - 1} asked with it, " if len(games) > 1 else ""
            chosen = self._call(games[0], self._act_batch, views, others)
        if chosen.shape != games.shape or chosen.dtype.kind not in "iu":
            found = f"{chosen.dtype} of shape {chosen.shape}"
            raise ChoiceError(self.name, games[0], f"gave {found} for {len(games)} integer ids")
        actions = np.zeros(batch.num_envs, np.int64)
        actions[games] = chosen
        if (game := batch.first_illegal(games, actions)) >= 0:
            self._legal(game, batch.bare_state(game), chosen[games == game][0])
        return actions[games]

    def choose_in(self, state: State) -> int:
        """A legal action in one game."""
        with self.generators.in_use():
            return self._legal(0, state, self._call(0, self.agent.act, state.view(state.player)))

    def end_games(self, batch: BatchEnv, held: Flags, payoffs: Floats) -> None:
        """For the games that the batch has just ended. `held` flags its seats; both are by [game, seat]."""
        if not (self.has_memory and held.any()):
            return
        games, seats = held.nonzero()
        views = batch.last_views(games, np.ascontiguousarray(seats), self.wants_history)
        with self.generators.in_use():
            for game, view in zip(games.tolist(), views, strict=True):
                self._end(game, view, float(payoffs[game, view.seat]))

    def end_game_in(self, state: State, seat: int, payoff: float) -> None:
        if self.has_memory:
            with self.generators.in_use():
                self._end(0, state.view(seat), payoff)

    def _end(self, game: int, view: View, payoff: float) -> None:
        self._call(game, lambda view: self.agent.on_game_end(view, payoff), view)  # type: ignore[attr-defined]

    def _act_batch(self, views: Any) -> Ints:
        return np.asarray(self.agent.act_batch(views))  # type: ignore[attr-defined]

    def _call(self, game: int, method: Callable[[Any], Any], argument: object, prefix: str = "") -> Any:
        try:
            return method(argument)
        except (ServiceError, NoMoveError) as error:
            raise ChoiceError(self.name, game, f"{prefix}stopped: {error}") from error
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(frame.filename).name}, line {frame.lineno}"
            fault = f"{prefix}raised {type(error).__name__}: {error} ({where})"
            raise ChoiceError(self.name, game, fault) from error

    def _legal(self, game: int, state: State, move: object) -> int:
        try:
            return state.identify(move)
        except IllegalMoveError as error:
            raise ChoiceError(self.name, game, f"broke the rules: {error}") from None


def pretrained_among(players: Iterable[Player]) -> str | None:
    return next((player.pretrained for player in players if player.pretrained), None)
