"""How much memory this process can have."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from gamenight.envs.support.errors import GamenightError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def memory_limit() -> int:
    """In bytes: the machine's, or less under a container's or a job's limit."""
    return min([int(psutil.virtual_memory().total), *_group_limits()])


def memory_left() -> int:
    """The limit, less what this process already holds."""
    process = psutil.Process()
    used = process.memory_info()
    left = memory_limit() - used.rss
    if hasattr(psutil, "RLIMIT_AS") and (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        left = min(left, addresses - used.vms)
    return max(0, int(left))


def require_room(count: int, bytes_each: int) -> None:
    """For `num_envs` games."""
    if count * bytes_each > (left := memory_left()):
        raise GamenightError(
            f"num_envs={count:,} needs {count * bytes_each / 2**30:.1f} GiB, and this process has "
            f"{left / 2**30:.1f} left; at most {left // bytes_each:,} games fit"
        )


def _group_limits() -> list[int]:
    """Those of this process's control group and all above it, in either version of cgroups."""
    limits = []
    with suppress(OSError, ValueError):
        for line in _OWN_GROUPS.read_text("utf-8").splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # it may be out of sight, or say "max"
                    limits.append(int((_GROUPS / controllers / folder / name).read_text("utf-8")))
    return limits
