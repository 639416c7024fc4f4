from itertools import repeat

import numpy as np
import pytest
from PIL import Image, ImageSequence

from gamenight.envs import GamenightError
from gamenight.envs.pictures import MOST_FRAMES, picture, write_gif
from tests.scenes import scene

DOT = np.zeros((2, 2, 3), np.uint8)


def test_the_frames_come_back_in_order_with_colours_that_the_first_lacks(tmp_path):
    frames = [picture(scene("pick_a_pen", moves), 0) for moves in ("", "pen red 6; pen orange 1")]
    write_gif(tmp_path / "game.gif", iter(frames), 0.25)
    with Image.open(tmp_path / "game.gif") as gif:
        assert (gif.info["duration"], gif.info["loop"]) == (250, 0)
        read = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(gif)]
    for written, back in zip(frames, read, strict=True):
        assert np.quantile(abs(back - written), 0.999) < 24


@pytest.mark.parametrize(
    ("frames", "seconds", "fault"),
    [
        ([], 1, "at least one frame"),
        (None, 1, "iterable of pictures"),
        (DOT, 1, "frame 0 must be a uint8 array"),
        ([DOT, DOT / 255], 1, r"frame 1 must be a uint8 array .* not float64 \(2, 2, 3\)"),
        (["a text"], 1, "frame 0 must be a uint8 array"),
        ([np.zeros((1, 2049, 3), np.uint8)], 1, "1 to 2,048 of each"),
        ([DOT, DOT[:1]], 1, r"frame 1 has the shape \(1, 2, 3\)"),
        ([DOT] * (MOST_FRAMES + 1), 1, "at most 1,000 frames"),
        (repeat(DOT), 1, "at most 1,000 frames"),
        *(([DOT], seconds, "a number from 0.02 to 60") for seconds in (0, 61, float("nan"), "1", True)),
    ],
)
def test_bad_input_is_refused_and_leaves_the_old_file(tmp_path, frames, seconds, fault):
    (path := tmp_path / "game.gif").write_text("GIF89a old")
    with pytest.raises(GamenightError, match=fault):
        write_gif(path, frames, seconds)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "GIF89a old")]


@pytest.mark.parametrize(("name", "fault"), [(".", "it is a folder"), ("notes", "is not a GIF")])
def test_a_bad_path_is_refused_before_any_frame_is_drawn(tmp_path, name, fault):
    (tmp_path / "notes").write_text("mine")
    frames = iter([DOT])
    with pytest.raises(GamenightError, match=fault):
        write_gif(tmp_path / name, frames)
    assert next(frames) is DOT
