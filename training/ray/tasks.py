"""A tournament's chunks as Ray tasks."""

import pickle
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import printable
from gamenight.training.evaluation.chunks import Chunk, Outcome, in_order, play_elsewhere
from gamenight.training.evaluation.stats import package_version
from gamenight.training.ray.address import check_release
from gamenight.training.ray.connection import cpus_of_nodes
from gamenight.training.ray.failures import as_own_error

_AHEAD_FOR_EACH_CPU = 4


def play_on_ray(
    chunks: Iterator[Chunk], play_here: Callable[[Chunk], Outcome], workers: int | None
) -> Generator[Outcome, None, None]:
    """In order, with at most `workers` under way. Ray plays a chunk again if its process dies."""
    if not (cpus := sum(cpus_of_nodes())):
        raise GamenightError("the Ray cluster has no CPUs to play on; add a node that has some")
    release = package_version()
    play, under_way = ray.remote(num_cpus=1)(_play), set[Any]()

    def start(chunk: Chunk) -> Callable[[], Outcome | None]:
        task = play.remote(release, pickle.dumps(chunk))
        under_way.add(task)

        def finish() -> Outcome | None:
            outcome: Outcome | None = ray.get(task)
            under_way.remove(task)
            if outcome is None:
                match = printable(" v ".join(chunk.names))
                warnings.warn(f"a Ray node cannot load {match}, so this process plays for it", stacklevel=1)
            return outcome

        return finish

    try:
        yield from in_order(start, chunks, play_here, workers or _AHEAD_FOR_EACH_CPU * cpus)
    except RayError as error:
        if isinstance(failure := as_own_error(error), GamenightError):
            raise failure from None
        raise ChildProcessError(f"a Ray task failed: {failure}") from error
    finally:
        for task in under_way:
            with suppress(RayError):
                ray.cancel(task)


def _play(release: str, pickled: bytes) -> Outcome | None:
    check_release(release)
    return play_elsewhere(pickled)
