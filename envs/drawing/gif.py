"""Writing pictures as a GIF."""

import io
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.support.errors import GamenightError, quote
from gamenight.envs.support.extras import from_render_extra
from gamenight.envs.support.files import FileKind

MOST_FRAMES = 1000
_LONGEST_SIDE = 2048
LEAST_SECONDS, MOST_SECONDS = 0.02, 60  # a frame; browsers slow down anything quicker
_FLAT_COLOURS, _EDGE_COLOURS = 64, 63
_COLOURS_COUNTED = 4096  # of each frame
_GIF = FileKind("a GIF", rb"GIF8[79]a")


def write_gif(path: str | os.PathLike[str], frames: Iterable[Pixels], seconds_a_frame: float = 0.5) -> None:
    """Writes 1 to `MOST_FRAMES` pictures of one size as a GIF that loops. A failure leaves any old file."""
    image = from_render_extra("PIL.Image")
    target = _checked_path(path)
    is_number = isinstance(seconds_a_frame, Real) and not isinstance(seconds_a_frame, bool)
    if not (is_number and LEAST_SECONDS <= seconds_a_frame <= MOST_SECONDS):
        raise GamenightError(
            f"seconds_a_frame must be a number from {LEAST_SECONDS} to {MOST_SECONDS}, "
            f"not {quote(seconds_a_frame)}"
        )
    # Frames wait, packed, for one palette that suits them all: with one each, flat colours would flicker.
    packed, counts = [], Counter[tuple[int, int, int]]()
    for frame in _checked_frames(frames):
        size = frame.shape[1], frame.shape[0]
        packed.append(zlib.compress(frame.tobytes(), 1))
        used = image.fromarray(frame).getcolors(size[0] * size[1])
        counts.update({colour: count for count, colour in sorted(used)[-_COLOURS_COUNTED:]})
    if not packed:
        raise GamenightError("a GIF needs at least one frame")
    palette = _palette(image, [colour for colour, _ in counts.most_common()])
    indexed = (
        image.frombytes("RGB", size, zlib.decompress(one)).quantize(palette=palette, dither=image.Dither.NONE)
        for one in packed
    )
    out, milliseconds = io.BytesIO(), 10 * round(100 * seconds_a_frame)
    next(indexed).save(out, "GIF", save_all=True, append_images=indexed, duration=milliseconds, loop=0)
    _GIF.write(target, out.getvalue())


def _checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise GamenightError(f"expected a path for the GIF, not {quote(path)}")
    _GIF.check(Path(path))
    return Path(path)


def _checked_frames(frames: Iterable[Pixels]) -> Iterator[Pixels]:
    if not isinstance(frames, Iterable):
        raise GamenightError(f"frames must be a list or other iterable of pictures, not {quote(frames)}")
    too_many = GamenightError(f"a GIF holds at most {MOST_FRAMES:,} frames; leave some out")
    if isinstance(frames, Sized) and len(frames) > MOST_FRAMES:
        raise too_many
    first = None
    for index, frame in enumerate(frames):
        if index == MOST_FRAMES:
            raise too_many
        found = f"{frame.dtype} {frame.shape}" if isinstance(frame, np.ndarray) else quote(frame)
        is_picture = isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,)
        if not (is_picture and all(1 <= side <= _LONGEST_SIDE for side in frame.shape)):
            raise GamenightError(
                f"frame {index} must be a uint8 array of rows by columns by 3, "
                f"with 1 to {_LONGEST_SIDE:,} of each, not {found}"
            )
        first = first or frame.shape
        if frame.shape != first:
            raise GamenightError(f"frame {index} has the shape {frame.shape}, but the first has {first}")
        yield frame


def _palette(image: Any, colours: list[tuple[int, int, int]]) -> Any:
    """The commonest colours as they are, and a spread of the rest, which lie along smoothed edges."""
    channels = [channel for colour in colours[:_FLAT_COLOURS] for channel in colour]
    if rest := colours[_FLAT_COLOURS:]:
        channels += image.fromarray(np.array([rest], np.uint8)).quantize(_EDGE_COLOURS).getpalette()
    palette = image.new("P", (1, 1))
    palette.putpalette(channels)
    return palette
