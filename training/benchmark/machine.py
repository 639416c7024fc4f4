"""The hardware and the versions that a run's figures belong to."""

import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.support.memory import memory_limit

_PACKAGES = ("gamenight", "numpy", "numba", "pettingzoo", "open-spiel", "pgx", "jax", "torch", "sb3-contrib")


def hardware() -> dict[str, Any]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if named := re.search(r"(?m)^model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8")):
            processor = named[1]
    return {
        "processor": processor,
        "cores": usable_cores(),
        "memory_gib": round(memory_limit() / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found
