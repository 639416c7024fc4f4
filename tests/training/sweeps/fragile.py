"""An algorithm that fails on request, for other processes to import."""

import os

from examples import ppo


class Config(ppo.Config):
    fate: str = "live"


class Fragile(ppo.PPO):
    config_type = Config

    def iterate(self):
        if self.config.seed == 1 and self.config.fate == "raise":
            raise KeyError("<b>lost</b>")
        if self.config.seed == 1 and self.config.fate == "die":
            os._exit(1)
        return super().iterate()
