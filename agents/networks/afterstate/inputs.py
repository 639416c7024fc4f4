"""What the value network reads of each seat: a game's own facts, or else the seat's observation."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import Facts
from gamenight.envs.core.fields import dtype_of
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.envs.support.errors import quote


class ValueInputs(NamedTuple):
    name: str  # with its version; a checkpoint files its first layer under it
    facts: Facts
    are_listed: bool = False  # by the game; else they are an observation's numbers


def inputs_of(game: Game, config: Mapping[str, Any]) -> ValueInputs:
    """By its `encoder` and `facts_version`. Also refuses a game that cannot be played by looking ahead."""
    definition, layout = game.definition, game.encoder(config.get("encoder", ""))
    if definition.rules.conceal is not None:
        raise GamenightError(
            f"lookahead needs a game without secrets, unlike {game.name}; use selfplay or sb3"
        )
    kind = layout.name.rpartition("-v")[0]
    if game.facts and kind == "features":
        version, known = config.get("facts_version"), game.facts_by_version
        version = game.facts.version if version is None else version
        if version not in list(known):
            raise GamenightError(
                f"{game.name} has no facts_version {quote(version)} here, only {', '.join(map(str, known))}"
            )
        return ValueInputs(f"facts-v{version}", known[version], True)
    encoding = definition.encoders(game.settings)[kind]
    describe = _observing(encoding.fill, dtype_of(encoding.layout, encoding.sizes))
    return ValueInputs(layout.name, Facts(encoding.version, layout.size, layout.size, describe))


@cache
def _observing(fill: Callable[..., None], dtype: np.dtype[Any]) -> Callable[[Any, Any, Ints, Floats], None]:
    @compiled
    def describe(position: Any, setup: Any, facts: Ints, amounts: Floats) -> None:
        observations = amounts.reshape(-1).view(dtype)
        for seat in range(setup.players):
            for slot in range(facts.shape[1]):
                facts[seat, slot], amounts[seat, slot] = slot, 0
            fill(position, setup, seat, observations[seat])

    return describe
