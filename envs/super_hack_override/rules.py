"""Super Hack Override's turn flow: the deal, a turn's decisions, jail and the end."""

from gamenight.envs.kit import TERMINAL, Ints, Rules, compiled, has, size

from . import effects, knowledge, swaps
from .actions import (
    EXECUTABLE,
    LEFT,
    PASS,
    PLAY_PUPPET,
    RIGHT,
    SEAT,
    action_for,
    card_of,
    offer_own,
    offer_tables,
    seat_of,
)
from .cards import NO_CARD, Card, owner_of
from .concealment import conceal, redeal
from .hacks import DISKETTE, HACKS
from .handling import draw_weights, drawn, named, next_to_draw, put
from .piles import cards_in, copies, cred_in, government_in, one
from .position import Phase, Position, Seats, Setup, add_pick, ask, clear_picks, leave_to_chance
from .seats import but, everyone, free, next_free


@compiled
def start(position: Position, setup: Setup) -> None:
    position.stock = setup.deck
    leave_to_chance(position, Phase.DISKETTE if copies(setup.deck, DISKETTE) else Phase.DEAL)


@compiled
def next_dealt_to(position: Position, setup: Setup) -> int:
    """Hands are dealt whole, from seat 0 up; -1 once all are."""
    for seat in range(setup.players):
        if position.held[seat] + cards_in(position.table[seat]) < setup.cards_each:
            return seat
    return -1


@compiled
def outcome_weights(position: Position, setup: Setup, weights: Ints) -> int:
    if position.phase == Phase.DEAL:
        for hack in range(HACKS):
            weights[hack] = copies(position.stock, hack)
        return HACKS
    if position.phase == Phase.DRAW or position.phase == Phase.ORDER_DRAW:
        return draw_weights(position, next_to_draw(position), weights)
    count = int(effects.FACTORIALS[position.picked]) if position.phase == Phase.TORNADO else setup.players
    for outcome in range(count):
        weights[outcome] = 1
    return count


@compiled
def apply_outcome(position: Position, setup: Setup, outcome: int) -> None:
    if position.phase == Phase.DISKETTE:
        position.stock -= one(DISKETTE)
        put(position, outcome, DISKETTE, False)
        position.turn, position.phase = outcome, Phase.DEAL
    elif position.phase == Phase.DEAL:
        _deal(position, setup, outcome)
    elif position.phase == Phase.TORNADO:
        effects.tornado(position, setup, outcome)
    elif position.phase == Phase.ORDER_DRAW:
        effects.give_order(position, setup, drawn(position, 0, outcome))
    else:
        index = next_to_draw(position)
        position.picks[index] = drawn(position, index, outcome)
        effects.draw_or_resolve(position, setup)
    if position.phase == Phase.RESOLVED:
        _end_turn(position, setup)


@compiled
def _deal(position: Position, setup: Setup, hack: int) -> None:
    seat = next_dealt_to(position, setup)
    position.stock -= one(hack)
    put(position, seat, hack, True)
    position.known[seat, seat] = position.hand[seat]
    if seat == setup.players - 1 and next_dealt_to(position, setup) < 0:
        ask(position, position.turn, Phase.EXECUTE)


@compiled
def legal_actions(position: Position, setup: Setup, actions: Ints) -> int:
    phase = position.phase
    if phase == Phase.EXECUTE:
        return _executable(position, setup, actions)
    if phase == Phase.SWAP_FIRST:
        return swaps.first_cards(position, setup, actions)
    if phase == Phase.SWAP_SECOND:
        return swaps.second_cards(position, setup, actions)
    if phase == Phase.STEAL:
        return swaps.loot(position, setup, actions)
    if phase == Phase.PUPPET:
        return swaps.answers(position, actions)
    if phase == Phase.PICK:
        return effects.own_cards(position, setup, actions)
    if phase == Phase.ORDER_TARGET:
        return effects.order_targets(position, setup, actions)
    if phase == Phase.ORDER_CARD:
        return effects.order_cards(position, setup, actions)
    if phase == Phase.SPY:
        return effects.hands_to_spy_on(position, setup, actions)
    if phase == Phase.DIRECTION:
        actions[0], actions[1] = LEFT, RIGHT
        return 2
    return effects.flippable(position, setup, actions)


@compiled
def _executable(position: Position, setup: Setup, actions: Ints) -> int:
    if position.order[position.turn] != NO_CARD:
        actions[0] = action_for(position, setup, position.order[position.turn])
        return 1
    opponents = but(everyone(setup), position.turn)
    count = offer_tables(position, setup, actions, offer_own(position, actions), opponents, EXECUTABLE)
    actions[count] = PASS
    return max(count, 1)


@compiled
def apply_action(position: Position, setup: Setup, action: int) -> None:
    if action < SEAT:
        _choose_card(position, setup, named(position, setup, card_of(position, setup, action)))
    elif position.phase == Phase.ORDER_TARGET:
        position.target, position.phase = seat_of(position, setup, action), Phase.ORDER_CARD
    elif position.phase == Phase.DIRECTION:
        position.leftward, position.phase = action == LEFT, Phase.PICK
    elif position.phase == Phase.PUPPET:
        if action == PLAY_PUPPET:
            swaps.play_puppet(position, setup)
        swaps.ask_or_swap(position, setup, position.player)
    else:
        position.phase = Phase.RESOLVED  # a pass
    if position.phase == Phase.RESOLVED:
        _end_turn(position, setup)


@compiled
def _choose_card(position: Position, setup: Setup, card: Card) -> None:
    if position.phase == Phase.EXECUTE:
        effects.execute(position, setup, card)
    elif position.phase == Phase.ORDER_CARD:
        effects.name_order(position, setup, card)
    elif position.phase == Phase.PICK:
        effects.pick(position, setup, card)
    else:
        add_pick(position, card)
        if position.phase == Phase.SPY and position.held[owner_of(card)] > 1:
            add_pick(position, card)
        if position.phase == Phase.SWAP_FIRST:
            position.phase = Phase.SWAP_SECOND
        elif position.phase == Phase.FLIP_FIRST and owner_of(card) != position.turn:
            position.phase = Phase.FLIP_SECOND
        else:
            effects.draw_or_resolve(position, setup)


@compiled
def _end_turn(position: Position, setup: Setup) -> None:
    clear_picks(position)
    position.hack, position.leftward = 0, False
    position.turns += 1
    for seat in range(setup.players):
        if not has(position.jailed, seat) and government_in(position.table[seat]) >= setup.government_limit:
            _jail(position, setup, seat)
    survivors = free(position, setup)
    position.winners = survivors if size(survivors) == 1 else _highest_over_target(position, setup)
    if not position.winners and position.turns == setup.max_turns:
        position.winners, position.capped = survivors, True
    if position.winners:
        position.player = TERMINAL
        return
    position.turn = next_free(position, setup, position.turn, True)
    position.screened = but(position.screened, position.turn)
    ask(position, position.turn, Phase.EXECUTE)


@compiled
def _jail(position: Position, setup: Setup, seat: int) -> None:
    position.jailed |= 1 << seat
    position.screened = but(position.screened, seat)
    position.table[seat] += position.hand[seat]
    position.hand[seat], position.held[seat], position.order[seat] = 0, 0, NO_CARD
    knowledge.all_see_emptied(position, setup, seat)


@compiled
def _highest_over_target(position: Position, setup: Setup) -> Seats:
    best, seats = int(setup.winning_cred), 0
    for seat in range(setup.players):
        cred = score(position, setup, seat)
        if cred > best:
            best, seats = cred, 0
        seats |= (cred == best) << seat
    return seats


@compiled
def score(position: Position, setup: Setup, seat: int) -> int:
    return 0 if has(position.jailed, seat) else cred_in(position.table[seat])


@compiled
def winners(position: Position, setup: Setup) -> Seats:
    return position.winners


@compiled
def capped(position: Position, setup: Setup) -> bool:
    return position.capped


RULES = Rules(
    position=Position,
    setup=Setup,
    start=start,
    outcome_weights=outcome_weights,
    apply_outcome=apply_outcome,
    legal_actions=legal_actions,
    apply_action=apply_action,
    score=score,
    winners=winners,
    capped=capped,
    conceal=conceal,
    redeal=redeal,
)
