"""How much memory a batch will need, so that one which is too large is refused before it is made."""

from collections.abc import Callable, Sequence

from gamenight.envs.core.game import Game
from gamenight.envs.core.move_log import ROOM
from gamenight.envs.support.memory import memory_left

ROOM_TO_GROW = 1.25  # the legal actions, and so their rows of features, differ in number from step to step
_COUNTERS = 544  # bytes a game, in streams, indices, ids, payoffs and a step's passing arrays


def bytes_a_game(games: Sequence[Game], observation_bytes: int, copy: bool, history: bool) -> int:
    """Without action features."""
    first = games[0]
    copies = 2 if copy else 1  # the caller still holds one step while the next is made
    logged = max(game.max_decisions for game in games) + 2 * ROOM if history else 0
    outputs = copies * (observation_bytes + first.num_actions)
    return outputs + 3 * first.position_dtype.itemsize + first.num_actions // 8 + 4 * logged + _COUNTERS


def with_features(each: int, game: Game, count: int, most_legal: Callable[[], float]) -> int:
    """`most_legal` has to play some games, so it is asked only if the worst case would not fit."""
    # The rows move to a larger buffer as they grow, while the caller holds the old one.
    row = 2 * ROOM_TO_GROW * 4 * (game.action_encoder.size + 1)
    at_worst = each + row * game.num_actions
    return int(at_worst if count * at_worst <= memory_left() else each + row * most_legal())
