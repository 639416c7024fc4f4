"""What a model is sent. A version's words never change, so that results stay comparable."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from gamenight.agents.language.replies import read_move
from gamenight.envs import View, text_observation
from gamenight.envs.adapters.text import legal_moves
from gamenight.envs.core.definition import Briefing
from gamenight.envs.support.errors import one_of


class Prompt(NamedTuple):
    """Complaints about earlier replies go between its two parts."""

    situation: str
    request: str
    read: Callable[[str], int]  # the action that a reply chooses


def _text_observation(view: View, moves: Mapping[str, int]) -> Prompt:
    request = (
        'Choose one of your legal moves. End your reply with a line of "Move:" and that move, as listed.'
    )
    return Prompt(text_observation(view), request, partial(read_move, moves=moves))


def _briefed(view: View, moves: Mapping[str, int]) -> Prompt:
    """What is the same throughout a game comes first, for servers that cache a prompt's beginning."""
    game, definition = view.game, view.game.definition
    briefing = definition.briefing or Briefing()
    position, setup = view.batched.positions.records[0], game.setup[0]
    listed, others = briefing.shortlist(position, setup, list(moves.values()))
    names = {action: name for name, action in moves.items()}
    history = view.history[-briefing.history_lines :] if briefing.history_lines else ()
    sections = {
        "Rules": [definition.summary(game.settings)],
        "Details and notation": [briefing.guide(game.settings)],
        "Latest moves, oldest first": ["\n".join(history)],
        "Position": [f"You are in seat {view.seat}.", view.text, briefing.notes(position, setup, view.seat)],
        "Your legal moves": ["\n".join(names[action] for action in listed), others],
    }
    bodies = {title: "\n\n".join(filter(None, parts)) for title, parts in sections.items()}
    heading = f"# {definition.title}\nYou are one of {game.players} players, seated from 0. Play to win."
    situation = "\n\n".join([heading, *(f"## {title}\n{body}" for title, body in bodies.items() if body)])
    request = (
        'Choose one legal move. You may think first. End your reply with a line of "Move:" and that move.'
    )
    return Prompt(situation, request, partial(read_move, moves=moves, any_order=briefing.any_order))


PROMPTS = {"prompt-v0": _text_observation, "prompt-v1": _briefed}
NEWEST = "prompt-v1"


def checked_version(name: object) -> str:
    """As with encoders, the bare name means the newest."""
    chosen = one_of("prompt", name, ["prompt", *PROMPTS])
    return NEWEST if chosen == "prompt" else chosen


def prompt_for(view: View, version: str) -> Prompt:
    return PROMPTS[version](view, legal_moves(view))
