"""`gamenight replay`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from gamenight.agents.loading import built_in, source_of
from gamenight.envs import Game, GamenightError, State
from gamenight.envs.core.records import numbered_record
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.pictures import MOST_FRAMES, picture, write_gif
from gamenight.envs.support.errors import quote
from gamenight.scripts.arguments import checked_seconds
from gamenight.scripts.output import progress_bar, reply_lines, say
from gamenight.scripts.play.game_log import GameLog, Snapshot, chosen_seat, is_human
from gamenight.scripts.play.prompt import is_quit
from gamenight.scripts.play.screen import Screen
from gamenight.scripts.play.terminal import Terminal
from gamenight.training.reviews.judge import Judge

_SEAT = (
    "Whose view is shown, or `all` for every secret. The default is the first person's or model's, else 0."
)
_KEYS = "Enter: next, b: back, N: move N, end, seat N|all, game N, history, quit"


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Game records, from `play` or --record.")],
    game: Annotated[int, typer.Option(metavar="N", help="Which of the file's games, from 1.")] = 1,
    seat: Annotated[str | None, typer.Option(metavar="N", help=_SEAT)] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a new GIF instead.")] = None,
    seconds: Annotated[float | None, typer.Option(help="For each move in the GIF; 1 by default.")] = None,
    marks: Annotated[bool, typer.Option(help="Mark the moves that the reviewer finds poor.")] = True,
    reviewer: Annotated[str | None, typer.Option(help="Who marks them; pretrained, where that fits.")] = None,
) -> None:
    """Step through a recorded game, or export it as a GIF."""
    seconds = checked_seconds(seconds, None if gif else "--gif")
    if reviewer and (gif or not marks):
        raise GamenightError(f"--reviewer does nothing with {'--gif' if gif else '--no-marks'}")
    judge_for = cache(lambda rules: _judge(rules, reviewer) if marks and not gif else None)
    replay, terminal = _Replay(file, game, seat, judge_for), Terminal()
    if gif:
        _export(replay, gif, seconds)
    elif terminal.is_interactive:
        with suppress(EOFError):
            _browse(replay, terminal)
    else:
        for step in range(replay.steps + 1):
            replay.show(step, terminal)


def _judge(game: Game, reviewer: str | None) -> Judge | None:
    if reviewer:
        return Judge(source_of(reviewer, game), game)
    try:
        return Judge(built_in("pretrained", game), game)
    except GamenightError:
        return None  # none ships, or it does not fit these options


class _Replay:
    """A step is a decision and the chance that follows it. Step 0 is the opening deal or roll."""

    def __init__(
        self, file: Path, number: int, seat: str | None, judge_for: Callable[[Game], Judge | None]
    ) -> None:
        self.judge_for = judge_for
        self.file = file
        self.number = number
        self.asked_seat = seat
        self._record, self._games = numbered_record(file, number)
        game = self._record.game
        self._judge = judge_for(game)
        people = (place for place, name in enumerate(self._record.agents) if is_human(name))
        first = next(people, next((talk.seat for talk in self._record.replies), 0))
        self.seat = first if seat is None else chosen_seat(seat, game.players)
        self._moves, self._log = self._record.state.move_ids, GameLog(game)
        self._ends: list[int] = []  # how many moves have been played at each step
        for played, move in enumerate(self._moves):
            if not self._log.state.is_chance:
                self._ends.append(played)
            self._log.play(move)
        self.steps = len(self._ends)
        self._ends.append(len(self._moves))

    def state(self, step: int) -> State:
        return self._at(step).state

    def snapshot(self, step: int) -> Snapshot:
        return self._at(step).snapshot(self.seat)

    def screen(self, terminal: Terminal) -> Screen:
        return Screen(terminal, self._record.game, self._record.agents)

    def show(self, step: int, terminal: Terminal) -> None:
        viewer = "with every secret" if self.seat is None else f"as seat {self.seat} saw it"
        game = f"Game {self.number} of {self._games}. " * (self._games > 1)
        earlier, screen = self.snapshot(step - 1) if step else None, self.screen(terminal)
        mark = self._mark(step) if step else ""
        screen.show(self.snapshot(step), earlier, f"Move {step} of {self.steps}, {viewer}", game)
        if not (step or self._judge):
            terminal.say(
                "No moves are marked, since there is no reviewer; --reviewer names one.", style="dim"
            )
        self._show_replies(step, terminal)
        if mark:
            terminal.say(mark, style="bold yellow")
        if self.state(step).is_terminal:
            screen.result(self.state(step))
        elif step == self.steps and self._record.forfeit is not None:
            self._show_replies(step + 1, terminal)
            terminal.say(
                f"Seat {self._record.forfeit} gave no legal move, and forfeits the game.", style="bold"
            )
        elif step == self.steps:
            terminal.say("", "The record ends here, before the game does.", style="bold")

    def _show_replies(self, decision: int, terminal: Terminal) -> None:
        """Another seat's may name its secrets."""
        for talk in (talk for talk in self._record.replies if talk.decision == decision):
            if self._record.game.has_secrets and self.seat not in (None, talk.seat):
                terminal.say(f"Seat {talk.seat}'s reply is shown in its own view, or in `all`.", style="dim")
            else:
                terminal.say(*reply_lines(talk.seat, talk.exchanges))

    def _mark(self, step: int) -> str:
        """That of another seat's move would give its secrets away."""
        before = self.state(step - 1)
        if not self._judge or (before.game.has_secrets and self.seat not in (None, before.player)):
            return ""
        decision = self._judge.decision(before, self._moves[self._ends[step - 1]], step)
        return (
            f"{self._judge.name} on seat {decision.seat}'s move: {decision.remark}" if decision.mark else ""
        )

    def _at(self, step: int) -> GameLog:
        if len(self._log.moves) > self._ends[step]:
            self._log = GameLog(self._record.game)
        for move in self._moves[len(self._log.moves) : self._ends[step]]:
            self._log.play(move)
        return self._log


def _browse(replay: _Replay, terminal: Terminal) -> None:
    step, is_stale = 0, True
    while True:
        if is_stale:
            replay.show(step, terminal)
            terminal.say(_KEYS, style="dim")
        if is_quit(typed := terminal.ask("> ")):
            return
        is_stale = False
        if typed.lower() == "history":
            replay.screen(terminal).history(replay.snapshot(step))
            continue
        try:
            (replay, step), is_stale = _obeyed(typed, replay, step), True
        except GamenightError as error:
            terminal.say(str(error), style="yellow")


def _obeyed(typed: str, replay: _Replay, step: int) -> tuple[_Replay, int]:
    match typed.lower().split():
        case [] | ["n" | "next"]:
            wanted = step + 1
        case ["b" | "back"]:
            wanted = step - 1
        case ["end"]:
            wanted = replay.steps
        case [number] if _is_number(number):
            wanted = int(number)
        case ["seat", seat]:
            return _Replay(replay.file, replay.number, seat, replay.judge_for), step
        case ["game", number] if _is_number(number):
            return _Replay(replay.file, int(number), replay.asked_seat, replay.judge_for), 0
        case _:
            raise GamenightError(f"{quote(typed)} is no command. {_KEYS}")
    if not 0 <= wanted <= replay.steps:
        raise GamenightError(f"The moves go from 0 to {replay.steps}.")
    return replay, wanted


def _is_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 20


def _export(replay: _Replay, path: Path, seconds: float) -> None:
    if os.path.lexists(path):
        raise GamenightError(f"{path} already exists; export to a new file, or delete it first")
    count = min(replay.steps + 1, MOST_FRAMES)
    if count <= replay.steps:
        print(f"warning: a GIF holds {count:,} frames, so it skips some of the moves", file=sys.stderr)
    steps = np.linspace(0, replay.steps, count).round().astype(int).tolist()
    with progress_bar("Drawing") as show:

        def frame(step: int) -> Pixels:
            show(step / max(1, replay.steps), f"move {step}")
            return picture(replay.state(step), replay.seat)

        write_gif(path, map(frame, steps), seconds)
    say(f"Wrote {path}")
