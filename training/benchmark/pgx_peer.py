"""Pgx's Connect Four, at its best on a CPU."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from gamenight.training.benchmark.timing import DECISIONS, Case, Row, Work

PGX = "Pgx connect_four"
_STEPS_A_WAIT = 4  # JAX runs one while Python dispatches the next


def pgx_cases(sizes: Sequence[int], cores: int) -> Iterator[Case]:
    """On JAX's usual one device, which chooses its own threads, and split over a device for each core."""
    jax = import_module("jax")
    jax.config.update("jax_platforms", "cpu")
    with suppress(AttributeError, RuntimeError):  # this JAX is too old, or has already begun
        jax.config.update("jax_num_cpu_devices", cores)
    env = import_module("pgx").make("connect_four")
    play = jax.vmap(import_module("pgx.experimental").auto_reset(env.step, env.init))

    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        """The state that it returns holds the masks and observations, so none is optimised away."""
        key, for_actions, for_games = jax.random.split(key, 3)
        counted = state.legal_action_mask.cumsum(1)
        tickets = jax.random.uniform(for_actions, (len(counted), 1)) * counted[:, -1:]
        return play(state, (counted <= tickets).sum(1), jax.random.split(for_games, len(counted))), key

    step = jax.jit(advance, donate_argnums=0)
    begin = jax.jit(jax.vmap(env.init))

    def stepper(size: int, devices: Sequence[Any]) -> Work:
        each = size // len(devices)
        keys = [jax.random.key(seed) for seed in range(len(devices))]
        parts = jax.device_put([(begin(jax.random.split(key, each)), key) for key in keys], list(devices))

        def work() -> int:
            for _ in range(_STEPS_A_WAIT):
                parts[:] = [step(*part) for part in parts]
            jax.block_until_ready(parts)
            return _STEPS_A_WAIT * each * len(devices)

        return work

    devices = jax.devices("cpu")
    for size in sizes:
        yield Row(PGX, "batch", DECISIONS, size), stepper(size, devices[:1])
        if len(devices) > 1:
            yield Row(PGX, "batch, a device a core", DECISIONS, size, len(devices)), stepper(size, devices)
