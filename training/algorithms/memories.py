"""Saving what a run's recurrent opponents remember, so that a resumed run meets the same play."""

from collections.abc import Sequence

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.agents.networks.recurrent import RecurrentNetwork
from gamenight.agents.policy import PolicyAgent
from gamenight.envs.support.arrays import Ints, Tensors


def saved_memories(opponents: Sequence[Player], game_ids: Ints) -> Tensors:
    """The states of each recurrent checkpoint among them, with a row for each game."""
    return {
        name: memory.read(*_all_seats(game_ids, seats)).reshape(len(game_ids), -1)
        for name, memory, seats in _memories(opponents)
    }


def load_memories(opponents: Sequence[Player], game_ids: Ints, state: Tensors) -> None:
    for name, memory, seats in _memories(opponents):
        memory.write(*_all_seats(game_ids, seats), state[name].reshape(len(game_ids) * seats, -1))


def _memories(opponents: Sequence[Player]) -> list[tuple[str, RecurrentNetwork, int]]:
    return [
        (f"memory {index}", agent.memory, max(agent.game.player_counts))
        for index, opponent in enumerate(opponents)
        if isinstance(agent := opponent.agent, PolicyAgent) and agent.memory
    ]


def _all_seats(game_ids: Ints, seats: int) -> tuple[Ints, Ints]:
    return game_ids.repeat(seats), np.tile(np.arange(seats), len(game_ids))
