"""Times `gamenight serve` over loopback, and rewrites the table in docs/browser.md. Run nothing beside it."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import numpy as np
from measurements import built_in_variants, write_table

from gamenight.envs import Game
from tests.browser.driving import serving
from tests.scripts.web.tabs import Tab

GAMES, AT_ONCE, PAUSE = 5, 20, 0.7  # the pause is in seconds, as the page's own between two moves
MOVES_IN_A_CROWD = 30


def waits(client: httpx2.Client, game: Game, pause: float = 0, most: int = 200) -> list[float]:
    """In milliseconds, from sending each of a person's moves until the next agent's has come back."""
    rng, found = np.random.default_rng(), list[float]()
    time.sleep(pause * rng.random())
    tab = Tab.begin(client, game.variant, "human", *["pretrained"] * (game.players - 1))
    while tab.page["turn"] and len(found) < most:
        began = time.perf_counter()
        tab.go_on(rng.choice)
        if tab.page["turn"] == "agent":
            tab.go_on()
        found.append(1000 * (time.perf_counter() - began))
        tab.wait()
        time.sleep(pause)
    return found


def row(name: str, times: list[float]) -> list[str]:
    return [name, f"{len(times):,}", *(f"{one:.0f}" for one in np.percentile(times, (50, 99, 100)))]


def main() -> None:
    rows = [["", "Moves", "Median", "99th percentile", "Longest"]]
    games = built_in_variants()
    with tempfile.TemporaryDirectory() as folder, serving(folder) as address:
        client = httpx2.Client(base_url=address, timeout=300, trust_env=False)
        for size, place in (("Fewest", 0), ("Most", -1)):
            tables = [game.with_options(players=game.player_counts[place]) for game in games]
            for table in tables:
                waits(client, table)  # compiles
            rows.append(
                row(f"{size} players", [one for table in tables * GAMES for one in waits(client, table)])
            )
        with ThreadPoolExecutor(AT_ONCE) as pool:
            crowd = pool.map(
                lambda game: waits(client, game, PAUSE, MOVES_IN_A_CROWD), (games * AT_ONCE)[:AT_ONCE]
            )
            rows.append(row(f"{AT_ONCE} two-player games at once", [one for times in crowd for one in times]))
        idle = [1000 * client.get("/api/status").elapsed.total_seconds() for _ in range(200)]
        rows.append(row("A request that does nothing", idle))
    write_table("docs/browser.md", "latency", rows)


if __name__ == "__main__":
    main()
