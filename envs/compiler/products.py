"""A matrix product for small matrices, on the calling thread. Each row's result is the same in any batch."""

import numpy as np

from gamenight.envs.compiler.jit import compiled
from gamenight.envs.compiler.lanes import LANES, filled, load, store, times_plus
from gamenight.envs.support.arrays import Floats

_ZERO = np.float32(0)


@compiled
def product(left: Floats, right: Floats, out: Floats, adds: bool) -> None:
    """Writes or adds `left @ right`, six rows at a time. Beyond the last row, it does that row again."""
    last = len(left) - 1
    for unit in range(0, right.shape[1], LANES):
        for a in range(0, len(left), 6):
            b, c, d, e, f = (
                min(a + 1, last),
                min(a + 2, last),
                min(a + 3, last),
                min(a + 4, last),
                min(a + 5, last),
            )
            of_a = of_b = of_c = of_d = of_e = of_f = filled(_ZERO)
            if adds:
                of_a, of_b, of_c = load(out, a, unit), load(out, b, unit), load(out, c, unit)
                of_d, of_e, of_f = load(out, d, unit), load(out, e, unit), load(out, f, unit)
            for inner in range(left.shape[1]):
                lanes = load(right, inner, unit)
                of_a = times_plus(filled(left[np.uint64(a), np.uint64(inner)]), lanes, of_a)
                of_b = times_plus(filled(left[np.uint64(b), np.uint64(inner)]), lanes, of_b)
                of_c = times_plus(filled(left[np.uint64(c), np.uint64(inner)]), lanes, of_c)
                of_d = times_plus(filled(left[np.uint64(d), np.uint64(inner)]), lanes, of_d)
                of_e = times_plus(filled(left[np.uint64(e), np.uint64(inner)]), lanes, of_e)
                of_f = times_plus(filled(left[np.uint64(f), np.uint64(inner)]), lanes, of_f)
            store(out, a, unit, of_a)
            store(out, b, unit, of_b)
            store(out, c, unit, of_c)
            store(out, d, unit, of_d)
            store(out, e, unit, of_e)
            store(out, f, unit, of_f)
