"""What training tells its caller."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gamenight.agents import Agent
from gamenight.agents.checkpoint import POLICY_FILE
from gamenight.envs import GamenightError

SNAPSHOTS = "snapshots"
SNAPSHOT_FILES = "[0-9]" * 12 + ".safetensors"  # by their steps


class _Figures(NamedTuple):
    steps: int
    seconds: float
    fraction: float  # of the budget
    win_shares: dict[str, float]  # against each baseline, in the latest live match


class Progress(_Figures):
    _make_agent: Callable[[], Agent] | None = None

    @property
    def agent(self) -> Agent:
        """A copy of the present policy, which you may keep. Read it before your function returns."""
        if self._make_agent is None:
            raise GamenightError("training has moved on; read progress.agent within the call that gives it")
        return self._make_agent()

    def __getstate__(self) -> None:
        """A copy has the figures alone."""


@dataclass(frozen=True)
class Run:
    agent: Agent
    folder: Path | None
    config: dict[str, Any]  # every key of its algorithm, as it was used
    steps: int
    seconds: float
    metrics: list[dict[str, float]]  # the rows that this call logged

    @property
    def checkpoint(self) -> Path | None:
        return self.folder and self.folder / POLICY_FILE

    @property
    def snapshots(self) -> list[Path]:
        """The checkpoints that `snapshot_steps` kept, oldest first."""
        return sorted((self.folder / SNAPSHOTS).glob(SNAPSHOT_FILES)) if self.folder else []
