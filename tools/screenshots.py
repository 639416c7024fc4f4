"""Retakes docs/pictures/browser.png. Given a folder, it also shoots every variant there, to look at."""

import io
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image

from gamenight.envs.core import registry
from gamenight.envs.core.game import variants
from tests.browser import driving

PICTURE = Path(__file__).parents[1] / "docs" / "pictures" / "browser.png"
GUTTER = 24


def shot(page: Any, address: str, folder: Path, variant: str, players: int, moves: int) -> Image.Image:
    """With a hint, after so many of the champion's moves in the person's seat."""
    driving.begin(page, address, variant, "human", *["pretrained"] * (players - 1))
    driving.reseed(page, folder)
    for _ in range(moves):
        if not driving.is_over(page):
            driving.follow_the_hint(page)
    page.click("#hint")
    driving.settle(page)
    page.evaluate("scrollTo(0, 0)")
    return Image.open(io.BytesIO(page.screenshot()))


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        driving.serving(name) as address,
        driving.chromium() as browser,
    ):
        pages = {size: driving.new_page(browser, size) for size in driving.SIZES}
        wide = shot(pages["desktop"], address, Path(name), "pick_a_pen_level1", 2, 9)
        narrow = shot(pages["phone"], address, Path(name), "super_hack_override", 4, 3)
        both = Image.new("RGB", (wide.width + GUTTER + narrow.width, wide.height), "white")
        both.paste(wide)
        both.paste(narrow, (wide.width + GUTTER, (wide.height - narrow.height) // 2))
        both.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3, dither=Image.Dither.NONE).save(
            PICTURE, optimize=True
        )

        games = [game for known in registry.names() for game in variants(known)] if sys.argv[1:] else []
        for game in games:
            for players in {game.player_counts[0], game.player_counts[-1]}:
                for size, page in pages.items():
                    image = shot(page, address, Path(name), game.variant, players, 5)
                    image.save(Path(sys.argv[1], f"{size}-{game.variant}-{players}.png"))


if __name__ == "__main__":
    main()
