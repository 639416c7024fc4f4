"""Arrays with a JSON description, in one safetensors file. Loading one runs no code."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.files import write_atomically
from gamenight.envs.support.memory import memory_limit

BEGINNING = rb'.{8}\{"__metadata__":\{"gamenight":'  # of all these files
_KEY = "gamenight"  # a single key, since safetensors writes several in no fixed order


def _checksum(tensors: Tensors, description: dict[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, array in sorted(tensors.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def require_finite_tensors(owner: str, tensors: Tensors) -> None:
    for name, array in tensors.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise GamenightError(
                f"{owner} is not finite: {name} holds NaN or infinity; train with a lower learning_rate"
            )


def write_tensors(path: Path, kind: str, version: int, tensors: Tensors, description: dict[str, Any]) -> None:
    """Weights that have diverged never take the place of a good file."""
    require_finite_tensors(f"the {kind} to save", tensors)
    tensors = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    description = json.loads(json.dumps({"kind": kind, "format": version} | description))
    description["sha256"] = _checksum(tensors, description)
    write_atomically(path, save(tensors, {_KEY: json.dumps(description)}))


def read_tensors(path: Path, kind: str, version: int) -> tuple[Tensors, dict[str, Any]]:
    """The arrays and description of a file of this `kind`, whose format is `version` or older."""
    try:
        if path.stat().st_size > memory_limit():
            raise GamenightError(f"{path} is too large for a {kind}: it would not fit in the memory")
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(_KEY)
            tensors = {name: file.get_tensor(name) for name in file.keys()} if text else {}  # noqa: SIM118
        description = json.loads(text or "null")
    except OSError as error:
        raise GamenightError(f"cannot read the {kind} {path}: {error.strerror or error}") from None
    except (SafetensorError, TypeError, json.JSONDecodeError, RecursionError) as error:
        raise GamenightError(f"{path} is damaged, or is not a {kind} ({error})") from None
    if not isinstance(description, dict) or description.get("kind") != kind:
        raise GamenightError(f"{path} is a safetensors file, but not a gamenight {kind}")
    if description.get("format") not in range(1, version + 1):
        found = description.get("format")
        raise GamenightError(
            f"{path} has format {found}, and this release reads up to {version}: upgrade gamenight"
        )
    if description.pop("sha256", None) != _checksum(tensors, description):
        raise GamenightError(f"{path} is damaged: its contents do not match their checksum")
    return tensors, {key: value for key, value in description.items() if key not in ("kind", "format")}
