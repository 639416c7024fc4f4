"""An opponent with no randomness, and a replay of one seat's games on the AEC environment."""

import numpy as np

from gamenight.envs import make


class Middling:
    """Plays the middle one of its legal actions."""

    def act(self, view):
        return view.legal_actions[len(view.legal_actions) // 2]

    def act_batch(self, views):
        return views.legal_actions[(views.offsets[:-1] + views.offsets[1:]) // 2]


def pick(rng, masks):
    """A random legal action for a mask, or for each row of a stack of them."""
    return (rng.random(masks.shape) + masks).argmax(-1)


def same(first, second):
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    return np.array_equal(first, second)


class Referee:
    """Follows the games that a one-seat environment plays from `seed` against `Middling`."""

    def __init__(self, game, seed):
        self.env = make(game.name, action_features=True, **game.options)
        self.env.reset(seed=seed)
        self.seat = None

    @property
    def state(self):
        return self.env.game_state

    def begin(self, seat):
        self.seat = seat
        if self.state.is_terminal:
            self.env.reset()
        self._others_play()

    def play(self, action):
        assert self.state.player == self.seat
        self.env.step(int(action))
        self._others_play()

    def seen(self):
        return self.env.observe(f"player_{self.seat}")

    def _others_play(self):
        while not self.state.is_terminal and self.state.player != self.seat:
            legal = self.state.legal_actions()
            self.env.step(legal[len(legal) // 2])
