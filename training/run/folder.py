"""A run's folder: the policy, what it takes to resume, the snapshots and the logs."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from gamenight.agents.checkpoint import POLICY_FILE, Checkpoint, write_checkpoint
from gamenight.agents.tensor_files import BEGINNING, read_tensors, require_finite_tensors, write_tensors
from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.files import FileKind, claimed, remove_partial_files, write_atomically, writing
from gamenight.training.run.config_file import write_config
from gamenight.training.run.metrics import METRICS_FILE, lines_up_to
from gamenight.training.run.results import SNAPSHOT_FILES, SNAPSHOTS

FORMAT = 1
RESUME_FILE = "resume.safetensors"
_TENSORBOARD = "tensorboard"
_EVENTS = "events.out.tfevents.*"
_KIND = "training state"
_FILES = {
    POLICY_FILE: FileKind("a gamenight checkpoint", BEGINNING),
    RESUME_FILE: FileKind("a gamenight run's state", BEGINNING),
    METRICS_FILE: FileKind("a gamenight run's log", rb'\{"steps": \d+, "seconds": [^,]+, "steps_per_second"'),
}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._board: SummaryWriter | None = None

    def _check_for_new_run(self, overwrite: bool) -> None:
        """Even `overwrite` replaces only the files of a run."""
        for name, kind in _FILES.items():
            kind.check(self.path / name)
        holds_a_run = any((self.path / name).exists() for name in _FILES)
        for path in self._snapshots():
            _FILES[POLICY_FILE].check(path)
            holds_a_run = True
        if holds_a_run and not overwrite:
            raise GamenightError(
                f"{self.path} already holds a run: resume it, overwrite it, or choose another folder"
            )
        if not holds_a_run and any((self.path / _TENSORBOARD).glob(_EVENTS)):
            raise GamenightError(
                f"{self.path / _TENSORBOARD} holds another program's logs; choose another folder"
            )

    def has_save(self) -> bool:
        return (self.path / RESUME_FILE).exists()

    def last_save(self) -> tuple[Tensors, dict[str, Any]]:
        if not self.has_save():
            raise GamenightError(f"there is no run to resume in {self.path}; leave out resume to start one")
        return read_tensors(self.path / RESUME_FILE, _KIND, FORMAT)

    @contextmanager
    def claimed(self, resume: bool, overwrite: bool) -> Iterator[None]:
        with claimed(self.path):
            if not resume:
                self._check_for_new_run(overwrite)
            try:
                yield
            finally:
                if self._board:
                    with writing(self.path / _TENSORBOARD):
                        self._board.close()

    def begin(self, steps: int) -> None:
        """Drops what was logged or kept after the save at `steps`, and what a crash left half written."""
        remove_partial_files(self.path)
        write_atomically(self.path / METRICS_FILE, "".join(lines_up_to(self.path, steps)).encode())
        with writing(self.path / SNAPSHOTS):
            if (self.path / SNAPSHOTS).is_dir():
                remove_partial_files(self.path / SNAPSHOTS)
            for path in self._snapshots():
                if int(path.stem) > steps:
                    _FILES[POLICY_FILE].check(path)
                    path.unlink()
        logs = self.path / _TENSORBOARD
        with writing(logs):
            for events in logs.glob(_EVENTS) if steps == 0 else ():
                events.unlink()
            self._board = SummaryWriter(str(logs), purge_step=steps + 1, flush_secs=5)

    def save(self, checkpoint: Checkpoint, state: Tensors, more: dict[str, Any]) -> None:
        """The state goes first: it alone is needed to resume, and resuming writes the policy again."""
        require_finite_tensors("the policy to save", checkpoint.weights)
        _FILES[POLICY_FILE].check(self.path / POLICY_FILE)
        about = checkpoint.description.model_dump() | more
        write_tensors(self.path / RESUME_FILE, _KIND, FORMAT, state, about)
        write_checkpoint(self.path / POLICY_FILE, checkpoint)
        write_config(self.path, checkpoint.description)

    def keep_snapshot(self, steps: int, checkpoint: Checkpoint) -> None:
        path = self.path / SNAPSHOTS / f"{steps:012d}.safetensors"
        with writing(path):
            path.parent.mkdir(exist_ok=True)
        write_checkpoint(path, checkpoint)

    def _snapshots(self) -> list[Path]:
        return list((self.path / SNAPSHOTS).glob(SNAPSHOT_FILES))

    def log(self, row: dict[str, float]) -> None:
        path = self.path / METRICS_FILE
        with writing(path), path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")
        with writing(self.path / _TENSORBOARD):
            for name, value in row.items():
                if self._board and name != "steps":
                    self._board.add_scalar(name, value, row["steps"])
