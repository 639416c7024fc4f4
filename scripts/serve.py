"""`gamenight serve`."""

from typing import Annotated

import typer

from gamenight.envs.support.extras import require_extra

DEFAULT_PORT = 8642
_AGENT = (
    "One more opponent to offer: a checkpoint's path, search:N:PATH, llm:MODEL or module:factory. Repeatable."
)
_PORT = f"With 0, any free one. The default is {DEFAULT_PORT}, or the next that is free."


def command(
    agent: Annotated[list[str] | None, typer.Option("--agent", metavar="AGENT", help=_AGENT)] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help=_PORT)] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Play, watch and review in the browser. Games are saved in the working folder after every move."""
    require_extra("web", "the browser game", "fastapi", "uvicorn", "PIL")
    from gamenight.scripts.web.server import serve

    ports = range(DEFAULT_PORT, DEFAULT_PORT + 20) if port is None else [port]
    serve(agent or [], ports, opens_browser=not no_browser)
