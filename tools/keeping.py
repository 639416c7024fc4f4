"""What the measuring scripts share: finished measurements, and the generated tables of a page."""

import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gamenight.envs.support.files import write_atomically

ROOT = Path(__file__).parents[1]
KEPT = ROOT / "docs" / "measurements"


def kept(name: str, inputs: str, measure: Callable[[], Any]) -> Any:
    """A measurement is made only if there is none with these inputs, so a stopped script goes on.

    The script's arguments, if any, are words that a name must have to be measured now. Others give None.
    """
    path = KEPT / f"{name.replace(' ', '-').replace(':', '_')}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    if stored.get("inputs") != inputs:
        if not set(sys.argv[1:]) <= set(name.split()):
            return None
        print(name, flush=True)
        stored = {"inputs": inputs, "result": measure()}
        KEPT.mkdir(exist_ok=True)
        write_atomically(path, json.dumps(stored).encode() + b"\n")
    return stored["result"]


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings."""
    return "".join(f"| {' | '.join(row)} |\n" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]))


def write_block(page: str, marker: str, text: str) -> None:
    """Replaces what follows `<!-- generated: marker -->`."""
    block = rf"(?s)(<!-- generated: {marker} -->\n).*?(<!-- end -->)"
    whole = re.sub(block, lambda found: found[1] + text + found[2], (ROOT / page).read_text("utf-8"))
    write_atomically(ROOT / page, whole.encode())


def write_table(page: str, marker: str, rows: Sequence[Sequence[str]]) -> None:
    write_block(page, marker, markdown(rows))
