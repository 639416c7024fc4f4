"""Agents as users write them. Worker processes import this module too."""

import os
from pathlib import Path

import numpy as np

HERE = __name__
FAULT = "GAMENIGHT_TEST_FAULT"  # in the environment: a file, while which exists `Fragile` fails


class Dicey:
    def __init__(self, game, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, view):
        return self.rng.choice(view.legal_actions)


class First:
    def act(self, view):
        return view.describe(view.legal_actions[0]).upper()


class Quick:
    def act(self, view):
        return view.legal_actions[0]

    def act_batch(self, views):
        return views.legal_actions[views.offsets[:-1]]


class Chatty(Quick):
    def act_batch(self, views):
        print("thinking")
        return super().act_batch(views)


class Tiring:
    """Plays `good` decisions, and then does what `then` does."""

    def __init__(self, good, then):
        self.good, self.then = good, then

    def act(self, view):
        self.good -= 1
        return view.legal_actions[0] if self.good >= 0 else self.then(view)


def tiring():
    return Tiring(16 * 16 + 40, lambda view: 1 / 0)  # 16 games of Pick a Pen have 16 decisions each


class Fragile(Quick):
    def act_batch(self, views):
        if Path(os.environ[FAULT]).exists():
            raise RuntimeError("out of order")
        return super().act_batch(views)


class Crashing(Quick):
    def act_batch(self, views):
        os._exit(3)
