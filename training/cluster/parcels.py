"""Sending an agent to a machine that may lack its checkpoint, or hold another at the same path."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gamenight.agents import Agent, load_agent
from gamenight.agents.checkpoint import POLICY_FILE, Checkpoint, write_checkpoint
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import SearchAgent
from gamenight.envs import Game, GamenightError
from gamenight.training.evaluation.tallies import package_version


class Parcel(NamedTuple):
    spec: str  # with a checkpoint, what comes before its path
    checkpoint: Checkpoint | None

    @classmethod
    def of(cls, spec: str | os.PathLike[str], loaded: Agent) -> "Parcel":
        text = os.fspath(spec).strip()
        if isinstance(loaded, PolicyAgent) and loaded.name == text:
            return cls("", loaded.checkpoint)
        if isinstance(loaded, SearchAgent) and loaded.guide and text.count(":") > 1:
            return cls(text.removesuffix(loaded.guide.name), loaded.guide.checkpoint)
        return cls(text, None)

    def load(self, game: Game, seed: int) -> Agent:
        if self.checkpoint is None:
            return load_agent(self.spec, game, seed)
        with TemporaryDirectory(prefix="gamenight-") as folder:
            path = Path(folder) / POLICY_FILE
            write_checkpoint(path, self.checkpoint)
            return load_agent(f"{self.spec}{path}", game, seed)


def check_release(senders: str) -> None:
    if senders != package_version():
        raise GamenightError(
            f"a Ray node has gamenight {package_version()}, not {senders}; install the same on every node"
        )
