"""What a game hands to the core. Everything else in the library is built from one `GameDefinition`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default
from typing import Any, NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.fields import Record, field
from gamenight.envs.core.settings import Options
from gamenight.envs.core.streams import Stream
from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.support.arrays import Floats, Ints

CHANCE = -1
TERMINAL = -2


class BasePosition(Record):
    """A game in progress. It starts as zeros, and holds no random generator."""

    player: int = field(np.int8)  # the seat to decide, CHANCE or TERMINAL


class BaseSetup(Record):
    """Options and components. The rules only read it."""

    players: int = field(np.int8)


@compiled
def _never(position: Any, setup: Any) -> bool:
    return False


@dataclass(frozen=True)
class Rules:
    """A game's `@compiled` functions. Each takes the position and the setup first."""

    position: type[BasePosition]
    setup: type[BaseSetup]
    # Turns a zeroed position into the start, before any roll or deal.
    start: Callable[[Any, Any], None]
    # Writes a whole-number weight for each outcome id below the count it returns; 0 means impossible.
    outcome_weights: Callable[[Any, Any, Ints], int]
    apply_outcome: Callable[[Any, Any, int], None]
    # Writes the legal ids in ascending order, and returns their count, which is never 0.
    legal_actions: Callable[[Any, Any, Ints], int]
    apply_action: Callable[[Any, Any, int], None]
    # A seat's score as things stand.
    score: Callable[[Any, Any, int], int]
    # The winning seats of a finished game, as bits; at least one is set.
    winners: Callable[[Any, Any], int]
    # Whether a finished game was ended by a limit of ours, rather than by the rulebook.
    capped: Callable[[Any, Any], bool] = _never
    # Erases all that a seat does not know; doing it twice changes nothing more. Encoders, text, baselines
    # and views are only ever given a concealed position. None: everything is public.
    conceal: Callable[[Any, Any, int], None] | None = None
    # Fills a position concealed for a seat back in at random, such that concealing it gives the same bytes.
    redeal: Callable[[Any, Any, int, Stream], None] | None = None
    # legal_word(position, setup, word): the legal ids from 64 * word on, as 64 bits. With hundreds of ids, a
    # batch is quicker with it. `legal_actions` is then `listed(legal_word, ids)`.
    legal_word: Callable[[Any, Any, int], int] | None = None


class ActionBlock(NamedTuple):
    """A run of consecutive action ids, as the docs list it."""

    ids: int
    notation: str
    meaning: str


class Encoding(NamedTuple):
    """A record of `feature`s, and the `@compiled` function that fills a zeroed one.

    An observation's is `fill(position, setup, seat, out)`, with values in [0, 1].
    The action features' is `fill(position, setup, actions, rows)`, a row a legal action, in [-1, 1].
    """

    version: int
    layout: type[Record]
    fill: Callable[..., None]
    sizes: Mapping[str, int] = {}


class TurnTable(NamedTuple):
    """For `--adjust-luck` and `review`: the value of every position within a turn, also between two dice."""

    rows: int
    row: Callable[[Any, Any], int]  # of a position that a die has just left, and the setup
    # fill(position, setup, action_values, stop_values, table), at the turn's first decision. It writes the
    # table, by [row, seat], from the stops' values by [action id, seat]. The mover goes by `action_values`.
    fill: Callable[[Any, Any, Floats, Floats, Floats], None]


class Turn(NamedTuple):
    """For learners that look ahead, where one seat's decisions and rolls lead up to a single stop."""

    # stops(position, setup, actions): writes the ids that could end this turn, and returns their count.
    # `apply_action` must take each of them now, and leave what it would after any rolls.
    stops: Callable[[Any, Any, Ints], int]
    # back_up(position, setup, action_values, probs, whole_turn), with arrays by action id. From the stops'
    # values it writes the other legal actions', and to the zeroed `probs` how likely best play is to end in
    # each stop. With `whole_turn`, those at a turn's first decision are as before its first roll.
    back_up: Callable[[Any, Any, Floats, Floats, bool], None]
    # None: luck is measured against a sample of other rolls, which is slower.
    table: TurnTable | None = None


class Draft(NamedTuple):
    """For learners that look ahead, where seats take turns to pick from a pool, which the facts omit."""

    items: int  # in a full pool, of which any seat can take any. Time grows as its factorial.
    item: Callable[[Any, Any, int], int]  # of a position, the setup and an action that picks
    # picks(position, setup): how many are left before chance or the end, or 0 if this decision is no pick.
    picks: Callable[[Any, Any], int]
    # put_back(after, before, setup): fills the pool as it was before a pick, and changes nothing else.
    put_back: Callable[[Any, Any, Any], None]


class Facts(NamedTuple):
    """What a learned value reads of an afterstate: the position that a move leaves, before any chance.

    `describe(position, setup, facts, amounts)` writes an id below `kinds` in every [seat, slot] of `facts`.
    A slot's amount stays 1 if it is never written.
    """

    version: int
    kinds: int
    slots: int
    describe: Callable[[Any, Any, Ints, Floats], None]
    # For speed, where a decision's afterstates differ only in the mover's facts. Given those of one of them,
    # describe_mover(position, setup, seat, facts, amounts) writes that seat's for another.
    describe_mover: Callable[[Any, Any, int, Ints, Floats], None] | None = None
    # is_unfinished(position, setup): whether the mover must finish its move with one more decision. Each
    # choice is then tried, so `describe` never meets such a position. Not for a game with a `Turn`.
    is_unfinished: Callable[[Any, Any], bool] = _never
    # So many of the last ids are stages of the game. Each seat has one in its last slot, and by it the value
    # learns how much all its other facts count.
    stages: int = 0


class Gesture(NamedTuple):
    """A way to make a move in the browser, by the names of a board's targets. With none, it is a button."""

    targets: Sequence[str] = ()
    # False: they are pointed at in this order, and the last one plays the move.
    # True: they are selected in any order, and then a button plays it.
    confirm: bool = False
    label: str = ""  # of the button; the move's notation by default


class Board(NamedTuple):
    """A game's drawing, for pictures, notebooks and the browser, and how its moves are pointed at."""

    # draw(position, setup, seat, history, narrow): the first four are as for `picture`. With `narrow`, it is
    # laid out for a phone.
    draw: Callable[[Any, Any, int | None, Sequence[str], bool], Canvas]
    # gestures(position, setup, action): the ways to make a legal move, the usual one first.
    gestures: Callable[[Any, Any, int], Sequence[Gesture]] = lambda position, setup, action: [Gesture()]
    # instruction(position, setup): a line that tells the mover what to point at.
    instruction: Callable[[Any, Any], str] = lambda position, setup: ""
    # gloss(line, seat): a line of that seat's history as a newcomer is shown it, or "" to leave it out.
    gloss: Callable[[str, int | None], str] = lambda line, seat: line


class Briefing(NamedTuple):
    """What a language model's prompt holds besides a game's `summary` and `text`. Positions are concealed."""

    # guide(options): the notation, how to read the text, and any rule that the summary leaves out.
    guide: Callable[[Any], str] = lambda options: ""
    # notes(position, setup, seat): facts that are hard to read from the text.
    notes: Callable[[Any, Any, int], str] = lambda position, setup, seat: ""
    # shortlist(position, setup, actions): the legal actions to list, and the others in words.
    shortlist: Callable[[Any, Any, Sequence[int]], tuple[Sequence[int], str]] = (
        lambda position, setup, actions: (
            actions,
            "",
        )
    )
    history_lines: int = 20  # 0 where the position tells all that matters
    any_order: bool = False  # whether the words after a move's first mean the same in any order


@dataclass(frozen=True)
class GameDefinition:
    name: str
    # Names the rules and the action ids, on which stored games depend.
    version: int
    title: str
    # The rules in a few paragraphs of our own words, for the given options.
    summary: Callable[[Any], str]
    options: type[Options]
    rules: Rules
    # Writes the options into a zeroed setup, whose `players` is already set.
    fill_setup: Callable[[Any, Any], None]
    actions: Callable[[Any], Sequence[ActionBlock]]
    # Outcome ids lie below this.
    num_outcomes: int
    # No game with these options has more decisions.
    max_decisions: Callable[[Any], int]
    # "features" and "raw". Their sizes may not depend on the player count.
    encoders: Callable[[Any], Mapping[str, Encoding]]
    action_features: Callable[[Any], Encoding]
    # describe(position, setup, move): the notation of a legal action or a possible outcome.
    describe: Callable[[Any, Any, int], str]
    # text(position, setup, seat): a position, already concealed for that seat, in plain text.
    text: Callable[[Any, Any, int], str]
    # recount(before, setup, move, after, seat): the lines that a move adds to a seat's history. Together
    # they hold all that the seat has ever seen, and nothing else. None: every seat sees every move.
    recount: Callable[[Any, Any, int, Any, int], Sequence[str]] | None = None
    # Each variant's name and the options that select it. Empty: the game is its only variant.
    variants: Mapping[str, Mapping[str, Any]] = default(default_factory=dict)
    # None: every action is a stop.
    turn: Turn | None = None
    # Or a function that gives the same `Facts` for equal options. None: PPO has no afterstate value, and
    # that of `lookahead` reads each seat's observation.
    # Several versions come oldest first. The first is the default, so that stored runs keep their meaning.
    facts: Facts | Sequence[Facts] | Callable[[Any], Facts | Sequence[Facts]] | None = None
    # open_text(position, setup): the text with every secret. None: the seats' own texts stand in for it.
    open_text: Callable[[Any, Any], str] | None = None
    # picture(position, setup, seat, history): rows by columns by RGB, in a shape that only the setup decides.
    # The position is concealed for the seat, and the history is its own. For the all-seeing view the seat
    # is None, the position is whole, and the history is seat 0's. None: the text is drawn.
    picture: Callable[[Any, Any, int | None, Sequence[str]], Pixels] | None = None
    # Chance never moves more often in a row.
    max_chance_run: int = 64
    # simultaneous(position, setup): how many decisions in a row, from this one, are made at the same time.
    # They are of different seats, with no chance between them, and each is hidden until the last is made.
    simultaneous: Callable[[Any, Any], int] | None = None
    # legend(position, setup, seat): lines for a person, under the text, that explain what is in sight. The
    # position is concealed for the seat, or whole if that is None.
    legend: Callable[[Any, Any, int | None], Sequence[str]] | None = None
    # remark(position, setup, action): a few words for a person beside a legal action, such as a card's name.
    remark: Callable[[Any, Any, int], str] | None = None
    # The first version whose observations and actions mean the same. Checkpoints then play either version.
    takes_policies_of: int | None = None
    # None: a move is rated by its own afterstate alone.
    draft: Draft | None = None
    # In place of a `picture`, a drawing that scales and can be pointed at.
    board: Board | None = None
    briefing: Briefing | None = None
