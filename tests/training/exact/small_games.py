"""Games that can be solved, and an agent that only its history explains."""

import zlib

import numpy as np

from gamenight.agents import Analysis
from gamenight.envs import load_game

SMALL = load_game("super_hack_override", size="small")
SHORT = SMALL.with_options(max_turns=4)


class ByHistory:
    """Its odds are random, but the same whenever it has seen the same."""

    wants_history = True

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def odds(self, view):
        seed = zlib.crc32(repr(view.history).encode())
        return np.random.default_rng(seed).dirichlet(np.ones(len(view.legal_actions)))

    def act(self, view):
        return int(self.rng.choice(view.legal_actions, p=self.odds(view)))

    def analyze(self, views):
        return Analysis(np.concatenate([self.odds(view) for view in views]), None, None)
