"""A sweep's runs as Ray tasks. Each works in a folder on its node, and sends its files to the driver."""

import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError

from gamenight.agents.checkpoint import POLICY_FILE
from gamenight.envs import GamenightError
from gamenight.envs.support.files import write_atomically, writing
from gamenight.training.evaluation.stats import package_version
from gamenight.training.ray.address import check_release
from gamenight.training.ray.connection import cpus_of_nodes
from gamenight.training.ray.failures import as_own_error
from gamenight.training.run.folder import RESUME_FILE
from gamenight.training.run.metrics import METRICS_FILE
from gamenight.training.sweeps.task import FINAL_FILE, Outcome, Task, Tick

Files = dict[str, bytes]  # by their paths within a run's folder

_TICK_SECONDS = 0.5
_SENDING_SECONDS = 2.0
# Each of these vouches for the files before it, so it is read before them and written after them.
_LAST = (RESUME_FILE, POLICY_FILE, FINAL_FILE)


def run_on_ray(tasks: Sequence[Task], workers: int | None) -> Generator[Tick, None, None]:
    cpus, threads = cpus_of_nodes(), max(task.job.plan.threads for task in tasks)
    if not (room := sum(count // threads for count in cpus)):
        raise GamenightError(f"no node of the Ray cluster has the {threads} CPUs that a run needs")
    perform = ray.remote(max_retries=0)(_perform)
    waiting, under_way = deque(tasks), dict[Any, Task]()
    try:
        while waiting or under_way:
            while waiting and len(under_way) < (workers or room):
                task = waiting.popleft()
                saved = {
                    name: (task.folder / name).read_bytes()
                    for name in (METRICS_FILE, RESUME_FILE)
                    if (task.folder / name).exists()
                }
                needs = {"num_cpus": task.job.plan.threads}
                under_way[
                    perform.options(**needs).remote(package_version(), cloudpickle.dumps(task), saved)
                ] = task
            ended = []
            for stream in ray.wait(list(under_way), timeout=_TICK_SECONDS)[0]:
                if outcome := _receive(stream, under_way[stream].folder):
                    ended.append((under_way.pop(stream), outcome))
            yield list(under_way.values()), ended
    finally:
        for stream in under_way:
            with suppress(RayError):
                ray.cancel(stream, force=True)


def _receive(stream: Any, folder: Path) -> Outcome | None:
    try:
        files, outcome = ray.get(next(stream))
    except RayError as error:
        return Outcome(str(as_own_error(error)), str(error))
    _write(folder, files)
    found: Outcome | None = outcome
    return found


def _perform(release: str, pickled: bytes, saved: Files) -> Iterator[tuple[Files, Outcome | None]]:
    check_release(release)
    try:
        task: Task = cloudpickle.loads(pickled)
    except ImportError as error:
        raise GamenightError(
            f"a Ray node cannot import your game or algorithm ({error}); install it on every node"
        ) from None
    stopped = threading.Event()

    def go_on(_: object) -> None:
        if stopped.is_set():
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as thread:
        folder, sent = Path(name), dict[Path, object]()
        _write(folder, saved)
        running = thread.submit(replace(task, folder=folder).perform, go_on)
        try:
            while not wait([running], _SENDING_SECONDS).done:
                yield _changed(folder, sent), None
            yield _changed(folder, sent), running.result()
        finally:
            stopped.set()


def _changed(folder: Path, sent: dict[Path, object]) -> Files:
    files = _read(folder, [folder / name for name in reversed(_LAST)], sent)
    others = [path for path in folder.rglob("[!.]*") if path.is_file() and path.name not in _LAST]
    return files | _read(folder, others, sent)


def _read(folder: Path, paths: Sequence[Path], sent: dict[Path, object]) -> Files:
    files = {}
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            if sent.get(path) != (version := (status.st_ino, status.st_mtime_ns, status.st_size)):
                files[path.relative_to(folder).as_posix()], sent[path] = path.read_bytes(), version
    return files


def _write(folder: Path, files: Files) -> None:
    for name in sorted(files, key=lambda name: _LAST.index(name) if name in _LAST else -1):
        with writing(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
