"""Tables and progress bars. Results go to stdout, and everything else to stderr."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

from gamenight.envs.core.records import Exchange
from gamenight.envs.core.settings import spell
from gamenight.envs.support.errors import ServiceError, printable
from gamenight.training import AgentError, MatchResult, Progress
from gamenight.training.config.origins import Setting
from gamenight.training.evaluation.stats import MET_NOTE
from gamenight.training.reports.spreadsheet import USAGE_HEADS, usage_rows

_PLAIN_LINE_SECONDS = 10
_LONGEST_VALUE = 60


def say(line: str = "", file: TextIO | None = None) -> None:
    """A line may hold a user's names, which must not be able to send the terminal commands."""
    file = file or sys.stdout
    print(_shown(line, file), file=file, flush=True)


def tell(line: str) -> None:
    say(line, sys.stderr)


def _shown(text: object, file: TextIO) -> str:
    encoding = file.encoding or "utf-8"
    return printable(text).encode(encoding, "replace").decode(encoding)


def print_table(
    title: str, heads: Sequence[str], rows: Iterable[Sequence[object]], numeric_from: int = 1
) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, head in enumerate(heads):
        table.add_column(Text(head), justify="right" if index >= numeric_from else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_shown(cell, sys.stdout)) for cell in row))  # so that no name is read as markup
    say(title)
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_settings(changed: Sequence[Setting]) -> None:
    if changed:
        rows = [
            (key, shorten(spell({"": value})[1:], _LONGEST_VALUE), origin) for key, value, origin in changed
        ]
        print_table("Settings that differ from the defaults:", ["Key", "Value", "From"], rows, numeric_from=3)


def shorten(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def interval(bounds: Sequence[float], scale: float = 100, digits: int = 1) -> str:
    return f"{bounds[0] * scale:.{digits}f} to {bounds[1] * scale:.{digits}f}"


def print_matches(title: str, results: Sequence[MatchResult]) -> None:
    heads = ["Against", "Seats", "Games", "Share %", "95% interval", "Won", "Drawn", "Lost", "Score", "Cap %"]
    rows = []
    for r in results:
        share = (f"{100 * r.win_share:.1f}", interval(r.ci95))
        counts = (r.wins, r.draws, r.losses, f"{r.mean_score:.1f}", f"{100 * r.cap_share:.1f}")
        rows.append([r.against + r.mark, r.options["players"], r.games, *share, *counts])
    print_table(title, heads, rows)
    for r in results:
        if r.opponent_shares:
            shares = (f"{name} {share:.1%}" for name, share in r.opponent_shares.items())
            say(f"The opponents' shares: {', '.join(shares)}")
        if r.adjusted_ci95:
            adjusted = f"{r.adjusted_share:.1%} ({interval(r.adjusted_ci95)})"
            say(f"With luck taken out, as measured by {r.reviewer}: {adjusted}")
    explain_marks(results)
    print_usage(results)


def print_usage(results: Sequence[MatchResult]) -> None:
    """A table would be too wide for a terminal."""
    for model, against, prompt, *counts in usage_rows(results):
        pairs = zip(USAGE_HEADS[3:], counts, strict=True)
        say(f"{model} against {against}, with {prompt}:")
        say("  " + "; ".join(f"{head.lower()} {count}" for head, count in pairs))


def reply_lines(seat: int, exchanges: Sequence[Exchange]) -> Iterator[str]:
    """Each line of a reply is marked as such, so that none can pass for ours."""
    for one in exchanges:
        yield f"Seat {seat}'s reply was refused, since {one.fault}:" if one.fault else f"Seat {seat} replied:"
        yield from (f"  > {printable(line.expandtabs())}" for line in one.reply.splitlines() or [""])


def explain_pretrained(version: str | None) -> None:
    if version:
        say(f"Here, pretrained is {version}.")


def explain_marks(results: Sequence[MatchResult]) -> None:
    explain_pretrained(next((result.pretrained for result in results), None))
    if any(result.met_in_training for result in results):
        say(MET_NOTE)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, str], None]]:
    """Yields `show(fraction, note)`. Away from a terminal, that prints a plain line now and then."""
    console, printed = Console(stderr=True), time.monotonic()
    columns = (TextColumn(label, markup=False), BarColumn(12), TaskProgressColumn())
    note_column = TextColumn("{task.description}", markup=False)
    with Bar(
        *columns,
        note_column,
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("getting ready (the first run compiles)", total=1)

        def show(fraction: float, note: str) -> None:
            nonlocal printed
            bar.update(task, completed=fraction, description=printable(note))
            if not console.is_terminal and time.monotonic() > printed + _PLAIN_LINE_SECONDS:
                tell(f"{label} {fraction:.0%} {note}")
                printed = time.monotonic()

        yield show


def showing_training(show: Callable[[float, str], None]) -> Callable[[Progress], None]:
    def progress(now: Progress) -> None:
        shares = "".join(f", {share:.0%} v {name}" for name, share in now.win_shares.items())
        show(now.fraction, f"{now.seconds:.0f} s, {now.steps / 1e6:.2f}M steps{shares}")

    return progress


def report_agent_failure(error: AgentError) -> None:
    if isinstance(error.__cause__, ServiceError):
        tell(f"error: {error}")
        return
    position = error.state.view(max(0, error.state.player)).text
    print(f"error: {error}\n\n{position}\n\nMoves: {'; '.join(error.moves)}", file=sys.stderr)
