"""`expert` finishes its turn in the way that leaves it the best estimated chance of winning."""

import math
from typing import NamedTuple

from gamenight.envs.kit import Floats, Ints, Records, Stream, compiled, has, uniform
from gamenight.envs.super_hack_override.actions import SEAT, card_of
from gamenight.envs.super_hack_override.cards import (
    NO_CARD,
    Card,
    face_in,
    face_out,
    hack_of,
    is_face_in,
    is_face_out,
    owner_of,
)
from gamenight.envs.super_hack_override.foresight.dangers import (
    jail_chance,
    on_the_brink,
    peril,
    threat,
    verdict,
)
from gamenight.envs.super_hack_override.foresight.endings import SWAP, Ending, finish, swap
from gamenight.envs.super_hack_override.foresight.outlook import Outlook, holds, turn_over
from gamenight.envs.super_hack_override.hacks import (
    FIREWALL,
    GOGGLES,
    PUPPET,
    SCREEN_DOOR,
    SPOOF,
    STOLEN_GOODS,
)
from gamenight.envs.super_hack_override.options import SuperHackOverrideOptions
from gamenight.envs.super_hack_override.piles import copies, cred_in
from gamenight.envs.super_hack_override.position import Phase, Position, Setup
from gamenight.envs.super_hack_override.seats import next_free

from .planning import BEGUN, TRIED, planner


class Weights(NamedTuple):
    """A seat's strength is a sum of these terms, and its chance of winning goes as e to that power."""

    cred: float  # times the share of the winning cred
    cred_squared: float
    hand_cred: float
    government: float
    hand_government: float
    brink: float
    threat: float
    peril: float
    firewall: float
    firewall_lent: float  # times the share of the winning cred, which others can use it to flip
    spoof: float
    screen: float
    puppet: float
    tools_held: float  # Screen Door, Goggles, Stolen Goods and Firewall
    tools_lent: float  # a face-out Screen Door or Goggles, for others to execute
    ordered: float
    moves_next: float
    # For the expert's own gain in this turn, and more in each round, so that it does not stall.
    ambition: float
    impatience: float
    # Outside the sum: the shares of threats and of perils that come true.
    next_strikes: float
    later_strikes: float
    jailers_strike: float
    restlessness: float  # noise that grows with each round, to break cycles


# With two players and with more. Tuned for outright wins against `greedy` and earlier settings.
_TUNED = {
    "cred": (2.1, 0.98),
    "cred_squared": (0.35, 1.01),
    "hand_cred": (0.68, -0.95),
    "government": (-0.55, -0.32),
    "hand_government": (-0.49, -0.17),
    "brink": (0.12, -0.25),
    "threat": (0.11, -0.07),
    "peril": (-0.13, -0.35),
    "firewall": (-0.05, 0.08),
    "firewall_lent": (0.17, 0.37),
    "spoof": (0.23, 0.15),
    "screen": (0.03, 0.17),
    "puppet": (0.25, -0.03),
    "tools_held": (0.08, 0.05),
    "tools_lent": (0.07, -0.15),
    "ordered": (-1.07, -0.42),
    "moves_next": (0.5, 0.25),
    "ambition": (1.23, -0.09),
    "impatience": (0.41, 0.3),
    "next_strikes": (0.86, 0.71),
    "later_strikes": (0.39, 0.44),
    "jailers_strike": (0.83, 0.89),
    "restlessness": (0.01, 0.01),
}
_LONGEST_WAIT = 50  # rounds, after which impatience grows no more


def weights(options: SuperHackOverrideOptions) -> Weights:
    return Weights(**{name: values[options.players > 2] for name, values in _TUNED.items()})


@compiled
def _rounds(position: Position, setup: Setup) -> float:
    return min(position.turns / setup.players, _LONGEST_WAIT)


@compiled
def _strength(outlook: Outlook, setup: Setup, seat: int, weigh: Weights) -> float:
    table, share = outlook.table[seat], outlook.cred[seat] / setup.winning_cred
    firewall, tools = copies(table, FIREWALL) > 0, 0.0
    for hack in (SCREEN_DOOR, GOGGLES, STOLEN_GOODS, FIREWALL):
        tools += holds(outlook, seat, hack)
    return float(
        share * (weigh.cred + weigh.cred_squared * share + weigh.firewall_lent * firewall)
        + weigh.hand_cred * outlook.hand_cred[seat] / setup.winning_cred
        + weigh.government * outlook.government[seat]
        + weigh.hand_government * outlook.hand_government[seat]
        + weigh.brink * on_the_brink(outlook, setup, seat)
        + weigh.firewall * firewall
        + weigh.spoof * (copies(table, SPOOF) > 0)
        + weigh.screen * has(outlook.screened, seat)
        + weigh.puppet * holds(outlook, seat, PUPPET)
        + weigh.tools_held * tools
        + weigh.tools_lent * (copies(table, SCREEN_DOOR) + copies(table, GOGGLES) > 0)
        + weigh.ordered * _hampered(outlook.order[seat])
    )


@compiled
def _hampered(order: Card) -> float:
    """An order to execute a card that makes a swap or a flip is no hardship."""
    if is_face_out(order) and hack_of(order) <= FIREWALL:
        return 0.0
    return 0.5 if is_face_in(order) else 1.0 * (order != NO_CARD)


@compiled
def _chance_of_winning(position: Position, setup: Setup, outlook: Outlook, weigh: Weights) -> float:
    following = next_free(position, setup, position.turn, True)
    result = verdict(outlook, setup)
    goes_on = (1 - result.jail) * (1 - result.beaten) - result.win
    own = rivals = 0.0
    for seat in range(setup.players):
        if has(outlook.free, seat) and goes_on > 0:
            can_win, can_be_jailed = threat(outlook, setup, seat), peril(outlook, setup, seat)
            power = (
                _strength(outlook, setup, seat, weigh) + weigh.threat * can_win + weigh.peril * can_be_jailed
            )
            odds = math.exp(power + weigh.moves_next * (seat == following))
            if seat == outlook.seat:
                gain = (outlook.cred[seat] - cred_in(position.table[seat])) / setup.winning_cred
                own = odds * math.exp(gain * (weigh.ambition + weigh.impatience * _rounds(position, setup)))
                goes_on *= 1 - weigh.jailers_strike * can_be_jailed
            else:
                stays_free = 1 - jail_chance(outlook, setup, seat)
                rivals += odds * stays_free
                goes_on *= 1 - stays_free * can_win * (
                    weigh.next_strikes if seat == following else weigh.later_strikes
                )
    return result.win + (goes_on * own / (own + rivals) if own else 0.0)


@compiled
def _appraise(
    position: Position,
    setup: Setup,
    action: int,
    outlooks: Records,
    ending: Ending,
    best: float,
    weigh: Weights,
) -> float:
    tried = outlooks[TRIED]
    outlooks[TRIED] = outlooks[BEGUN]
    finish(tried, setup, ending)
    chance = _chance_of_winning(position, setup, tried, weigh)
    if ending.kind != SWAP or chance <= best or position.phase == Phase.PUPPET:
        return chance
    executed = position.phase == Phase.EXECUTE and action < SEAT
    if (hack_of(card_of(position, setup, action)) if executed else position.hack) == SPOOF:
        return chance
    for going, other in ((ending.first, ending.second), (ending.second, ending.first)):
        party = owner_of(going)
        has_puppet = holds(outlooks[BEGUN], party, PUPPET)
        if party != position.turn and has_puppet:
            outlooks[TRIED] = outlooks[BEGUN]
            turn_over(tried, face_in(party, PUPPET))
            swap(tried, face_out(party, PUPPET), other)
            chance += has_puppet * min(0.0, _chance_of_winning(position, setup, tried, weigh) - chance)
    return chance


_plan = planner(_appraise)


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, weigh: Weights, stream: Stream
) -> None:
    _plan(position, setup, actions, action_values, weigh)
    for index in range(len(actions)):
        if action_values[index] < 1:
            action_values[index] *= math.exp(-weigh.restlessness * _rounds(position, setup) * uniform(stream))
