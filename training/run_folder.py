"""A run's folder: the policy, what it takes to resume, and the logs."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from torch.utils.tensorboard import SummaryWriter

from gamenight.agents.checkpoint import POLICY_FILE, Checkpoint, write_checkpoint
from gamenight.agents.tensor_files import Tensors, read_tensors, write_tensors
from gamenight.envs import GamenightError
from gamenight.envs.core.files import PARTIAL_SUFFIX, write_atomically
from gamenight.training.metrics import METRICS_FILE, read_metrics

FORMAT = 1
_RESUME_FILE, _TENSORBOARD = "resume.safetensors", "tensorboard"
_KIND = "training state"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._board: SummaryWriter | None = None

    def holds_a_run(self) -> bool:
        return any(
            (self.path / name).exists() for name in (POLICY_FILE, _RESUME_FILE, METRICS_FILE, _TENSORBOARD)
        )

    def last_save(self) -> tuple[Tensors, dict[str, Any]]:
        if not (self.path / _RESUME_FILE).exists():
            raise GamenightError(f"there is no run to resume in {self.path}; leave out resume to start one")
        return read_tensors(self.path / _RESUME_FILE, _KIND, FORMAT)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, so a killed run leaves none behind."""
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout:
            raise GamenightError(f"another process is training in {self.path}") from None
        except OSError as error:
            raise GamenightError(f"cannot use {self.path} as a run's folder: {error.strerror}") from None
        try:
            yield
        finally:
            if self._board:
                self._board.close()
            lock.release()

    def begin(self, steps: int) -> None:
        """Drops what was logged after the save at `steps`, and what a crash left half written."""
        for partial in self.path.glob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()
        kept = [json.dumps(row) + "\n" for row in read_metrics(self.path) if row["steps"] <= steps]
        write_atomically(self.path / METRICS_FILE, "".join(kept).encode())
        if steps == 0:
            shutil.rmtree(self.path / _TENSORBOARD, ignore_errors=True)
        self._board = SummaryWriter(str(self.path / _TENSORBOARD), purge_step=steps + 1, flush_secs=5)

    def save(self, checkpoint: Checkpoint, state: Tensors, seconds: float) -> None:
        """The state goes first: it alone is needed to resume, and resuming writes the policy again."""
        try:
            description = checkpoint.description.model_dump() | {"seconds": seconds}
            write_tensors(self.path / _RESUME_FILE, _KIND, FORMAT, state, description)
            write_checkpoint(self.path / POLICY_FILE, checkpoint)
        except OSError as error:
            raise GamenightError(
                f"cannot save in {self.path}: {error.strerror}; the last save is whole"
            ) from None

    def log(self, row: dict[str, float]) -> None:
        with (self.path / METRICS_FILE).open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        for name, value in row.items():
            if self._board and name != "steps":
                self._board.add_scalar(name, value, row["steps"])
