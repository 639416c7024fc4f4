"""The parts of an algorithm as arrays for its resume file, and back."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Tensors
from gamenight.training.algorithms.torch_network import arrays_of, load_arrays

RATES = "learning_rates"
# A number often changes its type as it is used, and the type decides how sums are rounded.
_VALUES: dict[str, Any] = {
    "=tensor": Tensor,
    "=array": np.ndarray,
    "=scalar": np.generic,
    "=number": int | float,
}


def state_of(part: Any) -> Tensors:
    if isinstance(part, nn.Module):
        return arrays_of(part)
    if isinstance(part, torch.optim.Optimizer):
        moments = part.state_dict()["state"].items()
        saved = {f"{i}/{name}": _array(value) for i, parts in moments for name, value in parts.items()}
        return saved | {RATES: np.array([group["lr"] for group in part.param_groups])}
    for kind, types in _VALUES.items():
        if isinstance(part, types):
            return {kind: _array(part)}
    if not hasattr(part, "state_dict"):
        raise GamenightError(
            f"cannot save a {type(part).__name__}: also_saved takes modules, optimisers, arrays, numbers, "
            "and objects with state_dict and load_state_dict"
        )
    state: Tensors = part.state_dict()
    return state


def restored(part: Any, state: Tensors) -> Any:
    """The part itself, or for an array or a number, a new one."""
    if isinstance(part, nn.Module):
        load_arrays(part, state)
    elif isinstance(part, torch.optim.Optimizer):
        _restore_optimiser(part, state)
    elif "=tensor" in state:
        return _tensor(part, state["=tensor"])
    elif "=array" in state:
        return state["=array"].copy()
    elif "=scalar" in state:
        return state["=scalar"][()]
    elif "=number" in state:
        return state["=number"].item()
    else:
        part.load_state_dict(state)
    return part


def _tensor(old: object, array: Any) -> Tensor:
    if not isinstance(old, Tensor):
        return torch.tensor(array)
    if not (old.requires_grad and old.is_leaf):
        return torch.tensor(array, device=old.device)
    old.detach().copy_(torch.tensor(array))  # in place, since an optimiser holds it
    return old


def _restore_optimiser(optimiser: torch.optim.Optimizer, state: Tensors) -> None:
    moments: dict[int, dict[str, Tensor]] = {}
    for key, array in state.items():
        if key != RATES:
            index, _, name = key.partition("/")
            moments.setdefault(int(index), {})[name] = torch.tensor(array)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    for group, rate in zip(optimiser.param_groups, state.get(RATES, ()), strict=False):
        group["lr"] = float(rate)


def _array(value: Any) -> Any:
    return np.array(value.detach().cpu().numpy() if isinstance(value, Tensor) else value)
