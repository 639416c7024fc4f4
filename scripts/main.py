"""The `gamenight` command: its subcommands, and turning faults into one line."""

import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from gamenight.agents.dispatch import AgentFailedError
from gamenight.envs import GamenightError
from gamenight.envs.support.errors import WriteError
from gamenight.scripts import (
    benchmark,
    compare,
    dataset,
    evaluate,
    exploit,
    list_games,
    play,
    replay,
    review,
    serve,
    sweep,
    tournament,
    train,
)
from gamenight.scripts.output import report_agent_failure, tell
from gamenight.training import AgentError


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep only the last value of a flag that is repeated."""
        given = self.make_parser(ctx).parse_args(args=list(args))[2]
        for parameter, count in Counter(given).items():
            if count > 1 and not parameter.multiple:
                names = " or ".join([*parameter.opts, *parameter.secondary_opts])
                raise GamenightError(f"{names} is given {count} times; give it once")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Tabletop games as reinforcement-learning environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_MODULES = (
    *(list_games, train, sweep, evaluate, compare, tournament, exploit),
    *(review, dataset, play, serve, replay, benchmark),
)
for _module in _MODULES:
    _name = _module.__name__.rpartition(".")[2].removesuffix("_games")
    app.command(_name, cls=_Command)(_module.command)


def _one_line_warning(message: Warning | str, *_: object, **__: object) -> None:
    tell(f"warning: {message}")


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
        except (AgentFailedError, WriteError) as error:
            fault, status = str(error), 1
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
    tell(f"error: {fault}")
    return status
