"""Redraws docs/pictures/: a GIF of each game as `expert` plays it, and the four side by side."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from gamenight.agents import load_agent
from gamenight.envs import State, make
from gamenight.envs.pictures import picture, write_gif

FOLDER = Path(__file__).parents[1] / "docs" / "pictures"


class Showing(NamedTuple):
    options: dict[str, Any]
    seed: int
    seconds_a_frame: float
    # Whether a position gets a frame, given the seat that decided before. All would make too large a file.
    is_shown: Callable[[State, int], bool]


SHOWINGS = {
    "pick_a_pen": Showing({"level": 2}, 1, 0.9, lambda state, before: state.player != before),
    "penk": Showing({}, 1, 0.7, lambda state, before: True),
    "super_hack_override": Showing({}, 10, 2, lambda state, before: state.player != before),
    "code_omega": Showing({"side": "hard"}, 1, 0.8, lambda state, before: state.player == 0),
}
STILL_AT = 0.7  # of the way through a game
PAUSE_AT_THE_END = 4  # frames
STILL_HEIGHT, GUTTER = 448, 8
LARGEST_FILE = 400_000


def positions(name: str, showing: Showing) -> list[State]:
    """A whole game, with its end."""
    env, states, before = make(name, **showing.options), [], -1
    env.reset(seed=showing.seed)
    state, expert = env.game_state, load_agent("expert", env.game, seed=showing.seed)
    while not state.is_terminal:
        view = state.view(state.player)
        if showing.is_shown(state, before):
            states.append(state.clone())
        before = state.player
        env.step(expert.act(view))
    return [*states, state]


def side_by_side(stills: list[np.ndarray]) -> Image.Image:
    images = [Image.fromarray(still) for still in stills]
    widths = [image.width * STILL_HEIGHT // image.height for image in images]
    banner, x = Image.new("RGB", (sum(widths) + GUTTER * (len(images) - 1), STILL_HEIGHT), "white"), 0
    for image, width in zip(images, widths, strict=True):
        banner.paste(image.resize((width, STILL_HEIGHT), Image.Resampling.LANCZOS), (x, 0))
        x += width + GUTTER
    return banner.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    stills = []
    for name, showing in SHOWINGS.items():
        frames = [picture(state, 0) for state in positions(name, showing)]
        write_gif(FOLDER / f"{name}.gif", frames + frames[-1:] * PAUSE_AT_THE_END, showing.seconds_a_frame)
        stills.append(frames[int(STILL_AT * len(frames))])
    side_by_side(stills).save(FOLDER / "games.png", optimize=True)
    for path in sorted(FOLDER.iterdir()):
        print(f"{path.name}: {path.stat().st_size:,} bytes")
    if large := [path.name for path in FOLDER.iterdir() if path.stat().st_size > LARGEST_FILE]:
        raise SystemExit(f"larger than {LARGEST_FILE:,} bytes: {', '.join(large)}")


if __name__ == "__main__":
    main()
