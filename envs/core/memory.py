"""How much memory this process could ever have."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limit() -> int | None:
    """In bytes: the machine's, or less under a container's or a job's limit. None if the system won't say."""
    limits = _group_limits()
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    with suppress(ImportError):
        import resource  # Windows has none

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min((limit for limit in limits if limit > 0), default=None)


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
