"""Times `llm:MODEL` against a slow and faulty stand-in, and rewrites the table in docs/language-models.md."""

import os
import random
import time
from typing import Any

from measurements import write_table

from gamenight.training import evaluate
from tests.agents.language.stand_in import running

GAMES, SECONDS, FAILING = 32, (0.1, 0.3), 0.03
FAULTS = ((429, {}), (500, {}), (503, {}), "hang up")


def main() -> None:
    rng, rows = (
        random.Random(0),
        [["`concurrency`", "Requests", "Failed", "Seconds", "Speed-up", "Same result"]],
    )

    def slow_and_faulty(prompt: str) -> Any:
        time.sleep(rng.uniform(*SECONDS))
        return rng.choice(FAULTS) if rng.random() < FAILING else None

    with running() as server:
        os.environ.update(OPENAI_BASE_URL=server.address, OPENAI_API_KEY="none", no_proxy="127.0.0.1")
        expected = evaluate("pick_a_pen", "llm:stand-in", "greedy", GAMES)  # without faults; it also compiles
        assert expected.usage
        server.answer, times = slow_and_faulty, []
        for count in (1, 16):
            server.requests.clear()
            began = time.perf_counter()
            result = evaluate("pick_a_pen", f"llm:stand-in,concurrency={count}", "greedy", GAMES)
            times.append(time.perf_counter() - began)
            counts = (count, len(server.requests), len(server.requests) - expected.usage.calls)
            figures = (
                f"{times[-1]:.1f}",
                f"{times[0] / times[-1]:.1f}",
                "yes" if result == expected else "no",
            )
            rows.append([*map(str, counts), *figures])
    write_table("docs/language-models.md", "concurrency", rows)


if __name__ == "__main__":
    main()
