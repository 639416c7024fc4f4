"""A result as CSV, with a row for each match."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import quote
from gamenight.envs.support.files import FileKind, Location
from gamenight.training.evaluation.stats import MatchResult
from gamenight.training.evaluation.tournaments import TournamentResult
from gamenight.training.evaluation.usage import Usage

Result = MatchResult | TournamentResult

CSV = FileKind(
    "a gamenight CSV of results",
    rb'"agent","against","games",[^\n]*"(package_version|met_in_training|pretrained)"\r\n',
)

USAGE_HEADS = (
    *("Model", "Against", "Prompt", "Forfeits", "Decisions", "Failed decisions"),
    *("Calls", "Bad replies", "Tokens in", "Tokens out"),
)
_COUNTS = ("fair_share", "wins", "draws", "losses", "mean_score", "mean_opponent_score", "cap_share")
_SOURCE = ("game", "game_version", "options", "seed", "package_version", "met_in_training", "pretrained")


def matches_of(result: Result) -> tuple[MatchResult, ...]:
    if not isinstance(result, MatchResult | TournamentResult):
        raise GamenightError(f"expected the result of evaluate() or tournament(), not {quote(result)}")
    return (result,) if isinstance(result, MatchResult) else result.matches


def usage_rows(matches: Sequence[MatchResult]) -> list[list[str]]:
    """Under `USAGE_HEADS`, a row for each side of a match that is a language model."""
    # With two players a tournament has each match from both sides, and then they are equal.
    sides = {(one.agent, one.against, usage): None for one in matches if (usage := one.usage)}
    sides |= {(one.against, one.agent, usage): None for one in matches if (usage := one.opponent_usage)}
    return [
        [agent, against, " ".join(usage.prompts), *(f"{count:,}" for count in usage.counts)]
        for agent, against, usage in sides
    ]


def _inert(cell: Any) -> Any:
    """A spreadsheet takes a cell that begins with one of these for a formula, unless an apostrophe leads."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(tuple("=+-@")) + cell


def _row(match: MatchResult, result: Result) -> dict[str, Any]:
    row = {name: getattr(match, name) for name in ("agent", "against", "games", "win_share")}
    row |= {"ci95_low": match.ci95[0], "ci95_high": match.ci95[1]}
    row |= {name: getattr(match, name) for name in _COUNTS}
    if match.adjusted_ci95:
        low, high = match.adjusted_ci95
        row |= {"adjusted_share": match.adjusted_share, "adjusted_low": low, "adjusted_high": high}
        row |= {"reviewer": match.reviewer}
    if any(one.usage or one.opponent_usage for one in matches_of(result)):
        for prefix, usage in (("", match.usage or Usage()), ("opponent_", match.opponent_usage or Usage())):
            cells = asdict(usage) | {"prompts": " ".join(usage.prompts)}
            row |= {prefix + name: cell for name, cell in cells.items()}
    if isinstance(result, TournamentResult):
        found = [(one.rating, *one.ci95, one.one_sided) for one in result.ratings if one.agent == match.agent]
        heads = ("rating", "rating_low", "rating_high", "rating_one_sided")
        row |= dict(zip(heads, found[0] if found else [""] * len(heads), strict=True), anchor=result.anchor)
        row |= {"mixed": True} if result.mixed else {}
    return row | {name: getattr(match, name) for name in _SOURCE} | {"options": json.dumps(match.options)}


def write_csv(result: Result, path: Location) -> None:
    """The result of `evaluate` or `tournament`. A rating is that of the row's `agent`."""
    CSV.write(Path(path), csv_bytes([_row(match, result) for match in matches_of(result)]))


def csv_bytes(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Every row has the keys of the first."""
    text = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons or tabs finds no new cell inside a name.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([*map(list, rows[:1]), *([_inert(cell) for cell in row.values()] for row in rows)])
    return text.getvalue().encode(errors="backslashreplace")
