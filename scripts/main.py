"""The `gamenight` command: its subcommands, and turning faults into one line."""

import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import typer

from gamenight.envs import GamenightError
from gamenight.scripts import benchmark, evaluate, exploit, list_games, play, replay, tournament, train
from gamenight.scripts.output import report_agent_failure
from gamenight.training import AgentError

app = typer.Typer(
    help="Tabletop games as reinforcement-learning environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("list")(list_games.command)
app.command("train")(train.command)
app.command("evaluate")(evaluate.command)
app.command("tournament")(tournament.command)
app.command("exploit")(exploit.command)
app.command("play")(play.command)
app.command("replay")(replay.command)
app.command("benchmark")(benchmark.command)


def _one_line_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0, 1 if an agent or the system failed, 2 for bad input, or 130 after Ctrl-C."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # for module:factory; last, so that a stray file shadows nothing
    with warnings.catch_warnings():
        warnings.showwarning = _one_line_warning
        try:
            return int(app(arguments, prog_name="gamenight", standalone_mode=False) or 0)
        except AgentError as error:
            report_agent_failure(error)
            return 1
        except GamenightError as error:
            fault, status = str(error), 2
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (OSError, MemoryError) as error:
            fault, status = str(error) or "out of memory", 1
        except typer.Abort:
            return 130
        except typer.TyperException as error:
            if not (sys.argv[1:] if arguments is None else arguments):
                print(error.format_message())
                return 2
            fault, status = error.format_message(), 2
    print(f"error: {fault}", file=sys.stderr)
    return status
