"""A seat's view in words, for a reader who has never seen the game."""

import string
from functools import partial

from gymnasium import spaces

from gamenight.envs.core.view import View
from gamenight.envs.support.errors import GamenightError, quote

_HISTORY_LINES = 20
_LONGEST_TEXT = 50_000


def text_space() -> spaces.Text:
    return spaces.Text(_LONGEST_TEXT, charset=string.printable)


def text_observation(view: View) -> str:
    """The rules in brief, the latest moves and the position as the seat knows them, and its legal moves."""
    if not isinstance(view, View):
        raise GamenightError(f"expected a view from state.view(seat), not {quote(view)}")
    return written(view, offer_moves=True)


def written(view: View, offer_moves: bool) -> str:
    """An environment that has ended a game early offers no moves, though the position still has some."""
    game, definition = view.game, view.game.definition
    sections = {
        "Rules": definition.summary(game.settings),
        "Latest moves, oldest first": "\n".join(view.history[-_HISTORY_LINES:]),
        "Position": view.text,
        "Your legal moves": "\n".join(legal_moves(view)) if offer_moves else "",
    }
    heading = f"# {definition.title}\nYou are in seat {view.seat}. The seats are 0 to {game.players - 1}."
    return "\n\n".join([heading, *(f"## {title}\n{body}" for title, body in sections.items() if body)])


def legal_moves(view: View) -> dict[str, int]:
    """Each legal action's id, by its notation."""
    describe = partial(view.game.definition.describe, view.batched.positions.records[0], view.game.setup[0])
    return {describe(action): action for action in view.legal_actions}
