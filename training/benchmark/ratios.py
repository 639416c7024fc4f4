"""Ratios between the rows of one run, which depend less on the machine than the rows do."""

from collections.abc import Iterator, Sequence

from gamenight.training.benchmark.batches import (
    BATCH,
    BYTES,
    HISTORY,
    NO_COPY,
    SIZES,
    VIEWS,
    VIEWS_AND_HISTORY,
    WRITE_LIMIT,
)
from gamenight.training.benchmark.learners import GAVE_UP, REACHED, STOCK
from gamenight.training.benchmark.one_game import (
    AEC,
    CLONE_CASES,
    CLONED_AFTER,
    OPEN_SPIEL,
    PETTINGZOO,
    STATE_CASES,
)
from gamenight.training.benchmark.pgx_peer import PGX
from gamenight.training.benchmark.timing import Row


def ratios(rows: Sequence[Row]) -> list[Row]:
    """Those for which the rows hold both sides."""
    peers = (OPEN_SPIEL, PETTINGZOO, PGX, STOCK)
    variants = dict.fromkeys(row.subject for row in rows if row.subject not in peers)
    return [ratio for variant in variants for ratio in _of_variant(rows, variant)]


def _of_variant(rows: Sequence[Row], variant: str) -> Iterator[Row]:
    def best(subject: str = variant, **wanted: object) -> Row | None:
        matching = (row for row in rows if row.subject == subject and wanted.items() <= vars(row).items())
        return max(matching, key=lambda row: row.median, default=None)

    small = best(case=BATCH, games=SIZES[0])
    fastest = best(case=BATCH)
    limit = fastest and best(case=WRITE_LIMIT, games=fastest.games, threads=fastest.threads)
    early, late = CLONED_AFTER
    one, two = (best(case=BATCH, games=SIZES[-1], threads=threads) for threads in (1, 2))
    pairs = [
        (f"batch / Pgx, {SIZES[0]:,} games", small, best(PGX, case=BATCH, games=SIZES[0])),
        ("batch / Pgx, each at its best", fastest, best(PGX)),
        ("uint8 batch / Pgx, each at its best", best(case=BYTES), best(PGX)),
        (f"batch / copy=False, {SIZES[0]:,} games", small, best(case=NO_COPY)),
        (f"history / none, {SIZES[0]:,} games", best(case=HISTORY), small),
        ("history / none, with views", best(case=VIEWS_AND_HISTORY), best(case=VIEWS)),
        ("batch / write limit", fastest, limit),
        (f"two threads / one, {SIZES[-1]:,} games", two, one),
        ("AEC / PettingZoo", best(case=AEC), best(PETTINGZOO)),
        ("time to learn / MaskablePPO", best(case=REACHED), best(STOCK, case=REACHED)),
        ("time to learn / MaskablePPO, at most", best(case=REACHED), best(STOCK, case=GAVE_UP)),
    ]
    for case in STATE_CASES:
        pairs.append((f"State / OpenSpiel, {case}", best(case=case), best(OPEN_SPIEL, case=case)))
    for case in CLONE_CASES:
        sooner, later = (best(case=f"{case} after {moves:,} moves") for moves in (early, late))
        pairs.append((f"time of {case}, after {late:,} moves / {early}", sooner, later))
    for name, above, below in pairs:
        if above and below:
            turns = zip(above.runs, below.runs, strict=True)  # a machine's speed drifts from turn to turn
            yield Row(variant, name, "times", runs=[first / second for first, second in turns])
