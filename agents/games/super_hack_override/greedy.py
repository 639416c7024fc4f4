"""`greedy` takes a sure win, or else the most cred short of jail. `staller` first flips a card back."""

from gamenight.envs.kit import Floats, Ints, Records, Stream, compiled, has
from gamenight.envs.super_hack_override.actions import HAND, TABLE, card_of
from gamenight.envs.super_hack_override.cards import hack_of, owner_of
from gamenight.envs.super_hack_override.foresight.dangers import verdict
from gamenight.envs.super_hack_override.foresight.endings import ORDER, Ending, finish
from gamenight.envs.super_hack_override.position import Phase, Position, Setup

from .planning import BEGUN, TRIED, planner

_DECISIVE = 1000  # more than any cred


@compiled
def _appraise(
    position: Position,
    setup: Setup,
    action: int,
    outlooks: Records,
    ending: Ending,
    best: float,
    stalls: bool,
) -> float:
    if ending.kind == ORDER:  # it changes no cred this turn
        return -1.0 * (ending.to_seat == position.player)
    outlooks[TRIED] = outlooks[BEGUN]
    finish(outlooks[TRIED], setup, ending)
    result = verdict(outlooks[TRIED], setup)
    return float(outlooks[TRIED].cred[position.player] + _DECISIVE * ((result.win >= 1) - (result.jail >= 1)))


_plan = planner(_appraise)


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, stalls: bool, stream: Stream
) -> None:
    _plan(position, setup, actions, action_values, stalls)
    if stalls and position.phase == Phase.EXECUTE:
        for index in range(len(actions)):
            if TABLE <= actions[index] < HAND:
                card = card_of(position, setup, actions[index])
                action_values[index] += (
                    4 * _DECISIVE * hack_of(card) * (not has(position.jailed, owner_of(card)))
                )
