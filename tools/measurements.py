"""What the measuring tools share: the figures in measurements.json, and the generated tables of a page.

An entry's name is a few words, such as `penk 2p expert` or `penk minute 1`. Given words as arguments, a tool
measures only the missing entries that have them all. To measure entries again, first remove them:

    python tools/measurements.py --forget penk minute
"""

import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gamenight.envs import Game
from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from gamenight.envs.support.files import write_atomically
from gamenight.training import MatchResult

ROOT = Path(__file__).parents[1]
DATA = Path(__file__).with_name("measurements.json")
MATCH_FIGURES = ("games", "win_share", "ci95", "wins", "draws", "losses", "mean_score", "met_in_training")


def built_in_variants() -> list[Game]:
    """Without the small table, which `equilibrium.py` measures."""
    games = (game for name in registry.names() if registry.is_built_in(name) for game in variants(name))
    return [game for game in games if game.options.get("size") != "small"]


def _read() -> dict[str, Any]:
    return json.loads(DATA.read_bytes()) if DATA.exists() else {}


def _write(entries: dict[str, Any]) -> None:
    """One entry a line, so that a diff shows which ones changed."""
    lines = [f"{json.dumps(name)}: {json.dumps(entries[name])}" for name in sorted(entries)]
    write_atomically(DATA, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def _is_chosen(name: str, words: Sequence[str]) -> bool:
    return set(words) <= set(name.split())


def kept(name: str, inputs: str, measure: Callable[[], Any]) -> Any:
    """Measures only if there is no entry with these inputs, so a stopped tool goes on where it was.

    It gives None for a missing entry that the tool's arguments do not choose.
    """
    entry = _read().get(name, {})
    if entry.get("inputs") != inputs:
        if not _is_chosen(name, sys.argv[1:]):
            return None
        print(name, flush=True)
        entry = {"inputs": inputs, "result": measure()}
        _write(_read() | {name: entry})  # another tool may have written meanwhile
    return entry["result"]


def forget(words: Sequence[str]) -> None:
    entries = _read()
    chosen = [name for name in entries if _is_chosen(name, words)]
    if not chosen:
        sys.exit(f"no entry's name has all of these words: {' '.join(words)}")
    _write({name: entry for name, entry in entries.items() if name not in chosen})
    print("Removed:", *chosen, sep="\n  ")


def figures(match: MatchResult) -> dict[str, Any]:
    """What the pages show of a match."""
    return {name: getattr(match, name) for name in MATCH_FIGURES}


def mark(match: dict[str, Any]) -> str:
    return " †" if match.get("met_in_training") else ""


def share(match: dict[str, Any]) -> str:
    low, high = match["ci95"]
    return f"**{100 * match['win_share']:.1f}** ({100 * low:.1f}-{100 * high:.1f}){mark(match)}"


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


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] != "--forget":
        sys.exit("usage: python tools/measurements.py --forget WORD...")
    forget(sys.argv[2:])
