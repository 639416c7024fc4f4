"""What the browser is told of a game. All of it comes from one seat's view, which is chosen here."""

import hashlib
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from gamenight.envs import GamenightError, View
from gamenight.envs.core.definition import Gesture
from gamenight.envs.core.drawings import as_svg
from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.pictures.positions import position_legend
from gamenight.envs.support.errors import printable, whole_number
from gamenight.scripts.web.news import told
from gamenight.scripts.web.open_game import OpenGame, StaleError

MOST_LINES = 500  # of the history, the latest
_LINES_BEFORE_THE_NEWS = 20


class Asked(BaseModel):
    file: str
    number: int = Field(1, ge=1)  # of the game in its file
    seat: int | Literal["all"] | None = None
    step: int | None = Field(None, ge=0)  # decisions from the start; the latest by default
    narrow: bool = False
    version: str = ""  # of the page that asks


class Scene:
    """Until a person's game is over, they get their own view, whatever they ask for."""

    def __init__(self, opened: OpenGame, asked: Asked) -> None:
        self._opened = opened
        self._asked = asked
        self._game = opened.game
        self._is_private = bool(opened.people) and not opened.record.is_over
        self._is_played = self._is_private and opened.goes_on
        self._steps = len(opened.log.decisions)
        self._step = self._steps if asked.step is None or self._is_played else min(asked.step, self._steps)
        self._state = [*opened.log.decisions, opened.state][self._step]
        self._seat = self._persons_seat() if self._is_private else self._onlookers_seat()
        shares_screen = self._is_private and len(opened.people) > 1 and self._game.has_secrets
        self._hands_over = shares_screen and asked.seat != self._seat
        self._history = opened.log.history(self._state, self._seat)

    @property
    def turn(self) -> Literal["person", "agent"] | None:
        """Who moves next, if the game goes on from here. Chance counts as an agent."""
        if self._hands_over or not self._opened.goes_on or self._step < self._steps:
            return None
        return "person" if self._state.player in self._opened.people else "agent"

    def require(self, *turns: str) -> None:
        """That the page which asks shows this position, and that it is one of any `turns` given."""
        if self._asked.version != self._version or (turns and self.turn not in turns):
            raise StaleError("the game has moved on since this page showed it")

    def page(self) -> dict[str, Any]:
        opened, game, state = self._opened, self._game, self._state
        table = {
            "title": game.definition.title,
            "rules": game.definition.summary(game.settings),
            "seats": list(map(printable, opened.names)),
            "people": opened.people,
            "games_in_file": opened.games_in_file,
            "seat": self._seat,
            "hands_over": self._hands_over,
        }
        if self._hands_over:
            return table
        seen = self._lines_seen_before()
        return table | {
            "version": self._version,
            "variant": game.variant,
            "is_played": self._is_played,
            "has_other_views": game.has_secrets and not self._is_private,
            "step": self._step,
            "steps": self._steps,
            "goes_on": opened.goes_on,
            "is_over": opened.record.is_over,
            "forfeit": opened.record.forfeit if self._step == self._steps else None,
            "replies": self._replies(),
            "result": {"scores": state.scores(), "winners": self._winners()} if state.is_terminal else None,
            "turn": self.turn,
            "mover": state.player if state.player >= 0 else None,
            "is_simultaneous": self._step == self._steps and opened.simultaneous > 1,
            "can_undo": opened.can_undo,
            "can_hint": self._can_hint,
            "notes": opened.notes,
            "board": self._board(),
            "text": state.known_text(self._seat),
            "legend": position_legend(state, self._seat),
            "earlier": told(game, self._seat, self._history[:seen][-_LINES_BEFORE_THE_NEWS:]),
            "news": told(game, self._seat, self._history[seen:][-MOST_LINES:]),
            "history": told(game, self._seat, self._history[-MOST_LINES:]),
            **(self._choice() if self.turn == "person" else {"instruction": "", "moves": []}),
        }

    def hint(self) -> dict[str, Any]:
        if not self._can_hint:
            raise GamenightError("a hint is only for the seat that is shown, when it is to move")
        self.require()
        view = self._state.view(self._state.player)
        name, (chance, rated) = self._opened.advice(view)
        moves = _moves(view, [one.action for one in rated])
        return {
            "adviser": printable(name),
            "chance": chance,
            "moves": [move | one._asdict() for move, one in zip(moves, rated, strict=True)],
        }

    def _persons_seat(self) -> int:
        people = self._opened.people
        return next(
            seat for seat in (self._opened.state.player, self._asked.seat, people[0]) if seat in people
        )

    def _onlookers_seat(self) -> int | None:
        """None sees everything."""
        asked, people = self._asked.seat, self._opened.people
        if asked is None:
            return people[0] if people else 0 if self._game.has_secrets else None
        return None if asked == "all" else whole_number("the seat", asked, 0, self._game.players - 1)

    @property
    def _version(self) -> str:
        """It outlasts a restart, and is made of nothing that the seat does not know."""
        known = (self._game.id, self._seat, self._step, *self._history)
        return hashlib.sha256(repr(known).encode()).hexdigest()[:16]

    @property
    def _can_hint(self) -> bool:
        mover = self._state.player
        is_in_sight = self._seat in (mover, None) or not (self._game.has_secrets or self._is_private)
        return mover >= 0 and is_in_sight and not self._hands_over

    def _lines_seen_before(self) -> int:
        """Before a person's latest decision, or for an onlooker before anybody's."""
        log = self._opened.log
        earlier = reversed(log.decisions[: self._step])
        latest = next((one for one in earlier if not self._is_played or one.player == self._seat), None)
        return len(log.history(latest, self._seat)) if latest else 0

    def _replies(self) -> list[dict[str, Any]]:
        """A language model's, to the latest decision and to a forfeit. Another seat's may name secrets."""
        shown = (self._step, self._step + (self._step == self._steps))
        talks = (talk for talk in self._opened.record.replies if talk.decision in shown)
        return [
            {"seat": talk.seat, "reply": one.reply, "fault": one.fault}
            for talk in talks
            if self._seat in (talk.seat, None) or not self._game.has_secrets
            for one in talk.exchanges
        ]

    def _winners(self) -> list[int]:
        payoffs = self._state.payoffs()
        return [seat for seat, payoff in enumerate(payoffs) if payoff == max(payoffs)]

    def _board(self) -> dict[str, Any] | None:
        drawing = self._state.known_drawing(self._seat, self._asked.narrow)
        if drawing is None:
            return None
        targets = drawing.targets if isinstance(drawing, Canvas) else []
        return {
            "svg": as_svg(drawing),
            "targets": [
                {"name": name, "label": label, "box": list(map(float, box))} for name, box, label in targets
            ],
        }

    def _choice(self) -> dict[str, Any]:
        view, board = self._state.view(self._state.player), self._game.definition.board
        instruction = board and board.instruction(view.batched.positions.records[0], self._game.setup[0])
        return {"instruction": instruction or "Choose a move.", "moves": _moves(view, view.legal_actions)}


def _moves(view: View, actions: Sequence[int]) -> list[dict[str, Any]]:
    definition, moves = view.game.definition, []
    position, setup = view.batched.positions.records[0], view.game.setup[0]
    for action in actions:
        notation = definition.describe(position, setup, action)
        remark = definition.remark(position, setup, action) if definition.remark else ""
        label = f"{notation} ({remark})" if remark else notation
        gestures = definition.board.gestures(position, setup, action) if definition.board else [Gesture()]
        ways = [one._replace(label=one.label or label)._asdict() for one in gestures]
        moves.append({"action": action, "label": label, "gestures": ways})
    return moves
