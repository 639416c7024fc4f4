"""The PettingZoo Parallel environment."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from pettingzoo import ParallelEnv

from gamenight.envs.adapters.aec import make
from gamenight.envs.adapters.rendering import Renderer
from gamenight.envs.core.state import State
from gamenight.envs.support.arrays import Floats
from gamenight.envs.support.errors import IllegalMoveError, is_move, quote, whole_number

ByAgent = dict[str, Any]


class ParallelGameEnv(ParallelEnv):  # type: ignore[misc]
    """A step takes an action from each seat that is deciding, and ignores those of the others.

    It plays them in an AEC environment, so the two have the same chance, observations and rewards.
    """

    def __init__(
        self,
        name: str,
        max_cycles: int | None,
        render_mode: str | None,
        render_seat: int | str,
        settings: Mapping[str, Any],
    ) -> None:
        self._aec = aec = make(name, **settings)
        self.game = aec.game
        self._renderer = Renderer(self.game, render_mode, render_seat)
        self.render_mode = self._renderer.mode
        self.metadata = aec.metadata | {"is_parallelizable": True}
        self.max_cycles = None if max_cycles is None else whole_number("max_cycles", max_cycles, 1, 10**9)
        self.possible_agents = list(aec.possible_agents)
        self.agents: list[str] = []
        self.observation_spaces = aec.observation_spaces
        self.action_spaces = aec.action_spaces
        self.state_space = aec.state_space
        self._cycles = 0
        self._deciding: dict[str, State] = {}

    def observation_space(self, agent: str) -> spaces.Dict:
        return self._aec.observation_space(agent)

    def action_space(self, agent: str) -> "spaces.Space[Any]":
        return self._aec.action_space(agent)

    @property
    def game_state(self) -> State:
        """The state behind the environment, secrets and all. Clone it before playing moves on it."""
        return self._aec.game_state

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        self._aec.reset(seed, options)
        self._cycles = 0
        self.agents = list(self.possible_agents)
        return self._present()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """An illegal action raises before any seat moves."""
        aec = self._aec
        self._check(actions)
        rewards = dict.fromkeys(self.agents, 0.0)
        for agent in self._deciding:
            if not aec.terminations[agent]:  # by a forfeit
                aec.step(actions[agent])
                rewards = {one: paid + aec.rewards[one] for one, paid in rewards.items()}
        self._cycles += 1
        is_over = all(aec.terminations.values())
        is_cut = not is_over and self.max_cycles is not None and self._cycles >= self.max_cycles
        if is_over or is_cut:
            self.agents = []
        observations, infos = self._present()
        return observations, rewards, dict.fromkeys(rewards, is_over), dict.fromkeys(rewards, is_cut), infos

    def state(self) -> Floats:
        """For a centralised critic, as in the AEC environment."""
        return self._aec.state()

    def render(self) -> Any:
        """The position as the first deciding seat knows it, unless `render_seat` says otherwise."""
        return self._renderer.render(self.game_state, max(0, self.game_state.player))

    def close(self) -> None:
        self._renderer.close()

    def _check(self, actions: object) -> None:
        if not self.agents:
            raise IllegalMoveError("there is no game in play: call reset()")
        if not isinstance(actions, Mapping):
            raise IllegalMoveError(f"actions must be a dict from agents to actions, not {quote(actions)}")
        for agent, state in self._deciding.items():
            if agent not in actions:
                raise IllegalMoveError(f"{agent} is deciding, and was given no action")
            if not (self._aec._forfeits and is_move(actions[agent])):
                state.identify(actions[agent])

    def _present(self) -> tuple[ByAgent, ByAgent]:
        self._deciding = deciding = self._turns() if self.agents else {}
        observations, infos = {}, {}
        for seat, agent in enumerate(self.possible_agents):
            is_deciding = agent in deciding
            observations[agent] = self._aec._observed(deciding.get(agent, self.game_state), seat, is_deciding)
            infos[agent] = self._aec.infos[agent] | {"deciding": is_deciding}
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def _turns(self) -> dict[str, State]:
        """The state in which each deciding seat is to move.

        The moves before its own are hidden from it, so any legal ones can stand in for them.
        """
        state, simultaneous = self.game_state, self.game.definition.simultaneous
        turns = {self.possible_agents[state.player]: state}
        for _ in range(simultaneous(state.position[0], self.game.setup[0]) - 1 if simultaneous else 0):
            state = state.clone()
            state.apply_unchecked(state.legal_actions()[0])
            turns[self.possible_agents[state.player]] = state
        return turns


def parallel_env(
    name: str,
    /,
    *,
    max_cycles: int | None = None,
    render_mode: str | None = None,
    render_seat: int | str = "agent",
    **settings: Any,
) -> ParallelGameEnv:
    """A PettingZoo Parallel environment, with the arguments of `make`. `max_cycles` counts its steps."""
    return ParallelGameEnv(name, max_cycles, render_mode, render_seat, settings)
