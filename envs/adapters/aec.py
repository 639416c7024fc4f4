"""The PettingZoo AEC environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import DTypeLike
from pettingzoo import AECEnv

from gamenight.envs.adapters.rendering import FRAMES_A_SECOND, MODES, Renderer
from gamenight.envs.adapters.text import text_space, written
from gamenight.envs.core.batch import REWARDS
from gamenight.envs.core.encoder import BYTE_SCALE, FLOAT32, observation_dtype
from gamenight.envs.core.game import Game, load_game
from gamenight.envs.core.game_ids import new_game_id
from gamenight.envs.core.moves import share_out
from gamenight.envs.core.state import State
from gamenight.envs.core.state_kernels import NO_ACTION
from gamenight.envs.core.streams import checked_seed, streams_from
from gamenight.envs.core.view import View
from gamenight.envs.support.arrays import Floats, Records
from gamenight.envs.support.errors import (
    GamenightError,
    IllegalMoveError,
    flag,
    is_move,
    one_of,
    quote,
    unknown,
    whole_number,
)

_TEXT = "text"


class GameEnv(AECEnv):  # type: ignore[misc]
    """Every seat stays in `agents` until the game ends; then all are ended and paid in the same step."""

    _dtype = FLOAT32  # of one that 0.1.0 stored

    def __init__(
        self,
        game: Game,
        encoder: str,
        action_features: bool,
        reward: str,
        on_illegal: str,
        max_cycles: int | None,
        render_mode: str | None,
        render_seat: int | str,
        dtype: DTypeLike = "float32",
    ) -> None:
        super().__init__()
        self.game = game
        self._renderer = Renderer(game, render_mode, render_seat)
        self.render_mode = self._renderer.mode
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": list(MODES),
            "render_fps": FRAMES_A_SECOND,
            "is_parallelizable": False,
        }
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1, 10**9)
        self._encoder = _encoder_name(game, encoder)
        self._dtype = observation_dtype(dtype)
        if self._encoder == _TEXT and self._dtype != FLOAT32:
            raise GamenightError("text observations have no dtype; leave it out")
        self._with_features = flag("action_features", action_features)
        self._pays_score = one_of("reward", reward, REWARDS) == "score"
        self._forfeits = one_of("on_illegal", on_illegal, ("raise", "forfeit")) == "forfeit"
        self._state: State | None = None
        self._stream: Records | None = None

        self.possible_agents = [f"player_{seat}" for seat in range(game.players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents}
        size = max(game.player_counts) * game.encoder("raw").size
        self.state_space = observation_box(size, self._dtype)

    def _new_observation_space(self) -> spaces.Dict:
        actions = self.game.num_actions
        size = None if self._encoder == _TEXT else self.game.encoder(self._encoder).size
        parts: list[tuple[str, spaces.Space[Any]]] = [
            ("observation", text_space() if size is None else observation_box(size, self._dtype)),
            ("action_mask", spaces.Box(0, 1, (actions,), np.int8)),
        ]
        if self._with_features:
            shape = (actions, self.game.action_encoder.size)
            parts.append(("action_features", spaces.Box(-1, 1, shape, np.float32)))
        return spaces.Dict(parts)  # a list of pairs keeps its order; a dict would be sorted

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[self.possible_agents[self._seat(agent)]]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[self.possible_agents[self._seat(agent)]]

    @property
    def game_state(self) -> State:
        """The state behind the environment, secrets and all. Clone it before playing moves on it."""
        if self._state is None:
            raise GamenightError("the environment has no game yet: call reset() first")
        return self._state

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """`options={"state": s}` starts from a copy of `s`. PettingZoo has it ignore unknown keys."""
        refuse_game_options(self.game, options)
        state = self._starting_state((options or {}).get("state"))
        if seed is not None or self._stream is None:
            self._stream = streams_from([checked_seed(seed)])
        self._state = state
        self._decisions = 0
        self._over = False
        self._scores = state.scores() if self._pays_score else []
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"capped": False} for agent in self.agents}
        self._move_on()
        if self.render_mode == "human":
            self.render()

    def _starting_state(self, given: object) -> State:
        if given is None:
            return self.game.new_state()
        if not isinstance(given, State) or given.game != self.game:
            found = repr(given.game) if isinstance(given, State) else quote(given)
            raise GamenightError(f'options["state"] must be a State of {self.game!r}, not of {found}')
        if given.is_terminal:
            raise GamenightError('options["state"] is a finished game; give one that is still in play')
        state = given.clone()
        state.game_id = new_game_id()
        return state

    def step(self, action: int | str | None) -> None:
        state = self.game_state
        if self._over:
            if action is not None or not self.agents:
                wanted = "each remaining agent steps with None" if self.agents else "call reset()"
                raise IllegalMoveError(f"cannot play {quote(action)}: the game is over; {wanted}")
            self._was_dead_step(None)
            return
        mover = self.agent_selection
        try:
            move = state.identify(action)
        except IllegalMoveError:
            if not (self._forfeits and is_move(action)):
                raise
            self._cumulative_rewards[mover] = 0.0
            self._forfeit(self._seats[mover])
        else:
            self._cumulative_rewards[mover] = 0.0
            self._decisions += 1
            self._move_on(move)
            if self.render_mode == "human":
                self.render()

    def _move_on(self, action: int = NO_ACTION) -> None:
        """Plays the action and chance, pays what is due, and hands over to the next seat or ends the game."""
        state = self.game_state
        assert self._stream is not None
        state.advance(self._stream, action)
        if self._pays_score:
            before, self._scores = self._scores, state.scores()
            self._pay([float(now - then) for now, then in zip(self._scores, before, strict=True)])
        elif state.is_terminal:
            self._pay(state.payoffs())
        if state.is_terminal:
            self.infos = {agent: {"capped": state.is_capped} for agent in self.agents}
            self._end(self.terminations)
        elif self.max_cycles is not None and self._decisions >= self.max_cycles * self.game.players:
            self._end(self.truncations)
        else:
            self.agent_selection = self.possible_agents[state.player]

    def _forfeit(self, offender: int) -> None:
        """Everyone else wins jointly."""
        payoffs = np.zeros(self.game.players)
        share_out(~(1 << offender), self.game.players, payoffs)
        self._pay(payoffs.tolist())
        self._end(self.terminations)

    def _pay(self, amounts: list[float]) -> None:
        self.rewards = dict(zip(self.agents, amounts, strict=True))
        self._accumulate_rewards()

    def _end(self, flags: dict[str, bool]) -> None:
        self._over = True
        flags.update(dict.fromkeys(self.agents, True))
        self.agent_selection = self.agents[0]

    def observe(self, agent: str) -> dict[str, Any]:
        state, seat = self.game_state, self._seat(agent)
        return self._observed(state, seat, seat == state.player and not self._over)

    def _observed(self, state: State, seat: int, deciding: bool) -> dict[str, Any]:
        mask = state.legal_mask().copy() if deciding else np.zeros(self.game.num_actions, np.int8)
        if self._encoder == _TEXT:
            observation: Any = written(state.view(seat), deciding)
        else:
            observation = state.encoded(seat, self._encoder, self._dtype)
        seen = {"observation": observation, "action_mask": mask}
        if self._with_features:
            rows = View(self.game, state.position, seat).action_features
            seen["action_features"] = rows if deciding else np.zeros_like(rows)
        return seen

    def state(self) -> Floats:
        """For a centralised critic: every seat's raw observation in seat order, and zeros for empty seats."""
        stacked = np.zeros((max(self.game.player_counts), self.game.encoder("raw").size), self._dtype)
        for seat in range(self.game.players):
            stacked[seat] = self.game_state.encoded(seat, "raw", self._dtype)
        return stacked.reshape(-1)

    def render(self) -> Any:
        """The position as the selected agent knows it, unless `render_seat` says otherwise."""
        return self._renderer.render(self.game_state, self._seats[self.agent_selection])

    def close(self) -> None:
        self._renderer.close()

    def _seat(self, agent: str) -> int:
        if agent not in self._seats:
            raise unknown("agent", agent, self.possible_agents)
        return self._seats[agent]


def observation_box(size: int, dtype: np.dtype[Any]) -> spaces.Box:
    return spaces.Box(0, 1 if dtype == FLOAT32 else BYTE_SCALE, (size,), dtype.type)


def refuse_game_options(game: Game, options: Mapping[str, Any] | None) -> None:
    """Among the `options` of a reset."""
    for key in options or ():
        if key in game.definition.options.model_fields:
            raise GamenightError(f"reset cannot change {key}; give it when you make the environment")


def _encoder_name(game: Game, encoder: str) -> str:
    try:
        return game.encoder(encoder).name
    except GamenightError:
        return one_of("encoder", encoder, [*game.encoders, _TEXT])


def make(
    name: str,
    /,
    *,
    encoder: str = "features",
    dtype: DTypeLike = "float32",
    action_features: bool = False,
    reward: str = "win",
    on_illegal: str = "raise",
    max_cycles: int | None = None,
    render_mode: str | None = None,
    render_seat: int | str = "agent",
    **options: Any,
) -> GameEnv:
    """A PettingZoo AEC environment. `options` are the game's, as for `load_game`."""
    game = load_game(name, **options)
    return GameEnv(
        game, encoder, action_features, reward, on_illegal, max_cycles, render_mode, render_seat, dtype
    )
