"""What training tells its caller."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gamenight.agents import Agent
from gamenight.agents.checkpoint import POLICY_FILE


class Progress(NamedTuple):
    steps: int
    seconds: float
    fraction: float  # of the budget
    win_shares: dict[str, float]  # against each baseline, in the latest live match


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
