"""What a batch hands back."""

from dataclasses import dataclass

import numpy as np

from gamenight.envs.core.fields import Flags, Floats, Ints
from gamenight.envs.core.game import Game
from gamenight.envs.core.state_kernels import move_buffer


@dataclass
class Step:
    """A row for each game. Seats are absolute, and columns beyond a game's player count are zero."""

    observation: Floats  # of the seat to move; after an ending, in the new game
    action_mask: Ints
    player: Ints
    rewards: Floats
    done: Flags
    # These are zero unless `done`.
    capped: Flags
    final_scores: Ints
    final_payoffs: Floats
    final_observation: Floats  # of the seat that made the last move
    # These are empty unless the batch has `action_features=True`.
    legal_actions: Ints  # of all the games, end to end
    action_features: Floats  # a row for each of them
    offsets: Ints  # game i's lie from offsets[i] up to offsets[i + 1]


def blank_step(game: Game, count: int, seats: int, observation_size: int) -> Step:
    return Step(
        observation=np.zeros((count, observation_size), np.float32),
        action_mask=np.zeros((count, game.num_actions), np.int8),
        player=np.zeros(count, np.int64),
        rewards=np.zeros((count, seats), np.float32),
        done=np.zeros(count, np.bool_),
        capped=np.zeros(count, np.bool_),
        final_scores=np.zeros((count, seats), np.int32),
        final_payoffs=np.zeros((count, seats), np.float64),
        final_observation=np.zeros((count, observation_size), np.float32),
        legal_actions=move_buffer(0),
        action_features=np.empty((0, game.action_encoder.size), np.float32),
        offsets=np.empty(0, np.int64),
    )
