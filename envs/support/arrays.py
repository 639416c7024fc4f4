"""The types of the NumPy arrays that pass between Python and compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Tensors = dict[str, NDArray[Any]]  # by name, as a file holds them
