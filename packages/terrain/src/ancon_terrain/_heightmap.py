"""Heights as an asset, from an array or a file."""

import io
import math
from typing import TYPE_CHECKING, Self

import numpy as np

from ancon import AnyArray, App, ArgumentError, ArrayLike, Asset, AssetError, AssetFile, Floats, check, freeze

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_SIDE = 8193  # Heights. They take 268 MB, and four times that once they are drawn.
MAX_HEIGHT = 1e5  # Metres, at which float32 is down to steps of a centimetre. Survey data marks its gaps far beyond.
_FORMATS = ("PNG", "TIFF", "BMP", "TGA", "JPEG", "WEBP")
_RAW = (".raw", ".r16")
_MOST_COLOUR = 8  # Of 255: how far lossy formats let the channels of a grey picture drift apart.


class Heightmap(Asset):
    """A grid of heights in metres, as `heights[z, x]`. Terrains can share one, since their edits never change it."""

    __slots__ = ("_heights",)

    def __init__(self, heights: ArrayLike) -> None:
        if isinstance(heights, str):
            raise ArgumentError(f"For a file, use app.assets.load({heights!r}, Heightmap, height=metres).")
        if len(shape := getattr(heights, "shape", ())) == 2:  # Before the copy, which could be huge.
            _check_sides(shape)
        self._heights: Floats = freeze(check_heights(heights, "A terrain's heights"))
        _check_sides(self._heights.shape)

    def __repr__(self) -> str:
        return f"<Heightmap: {self._heights.shape[1]} x {self._heights.shape[0]}>"

    @property
    def heights(self) -> Floats:
        """(rows along Z, columns along X), in metres; frozen."""
        return self._heights

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, *, height: float | None = None) -> Self:
        """Read a grey picture, or a square of little-endian 16-bit numbers named .raw or .r16.

        Black is 0, and white is `height` metres. A TIFF of floats or signed numbers holds metres, times any `height`.
        The top row lies at -Z.
        """
        metres = check.optional(check.number)(height, "A height map's height", above=0, most=MAX_HEIGHT)
        try:
            values, white = _read_raw(file.read()) if file.path.lower().endswith(_RAW) else _read_picture(file.read())
            if white is not None and metres is None:
                raise ArgumentError("Say how many metres white stands for, as in load(path, Heightmap, height=200).")
            return cls(values * ((metres or 1) / (white or 1)))
        except ArgumentError as error:
            raise AssetError(f"The height map {file.path!r} cannot be loaded. {error}") from error.__cause__

    def reload(self, fresh: Self, app: App) -> None:
        self._heights = fresh.heights


def check_heights(values: object, what: str) -> Floats:
    heights: Floats = check.array(values, what, (None, None))
    extreme = max(heights.min(initial=0), heights.max(initial=0), key=abs)
    if abs(extreme) > MAX_HEIGHT:
        raise ArgumentError(f"{what} must be within {MAX_HEIGHT:,.0f} m, and one is {extreme:g}. Fill in any gaps.")
    return heights


def _check_sides(shape: tuple[int, ...]) -> None:
    if min(shape) < 2 or max(shape) > MAX_SIDE:
        raise ArgumentError(
            f"A terrain needs 2 to {MAX_SIDE:,} heights each way, not {shape[1]:,} by {shape[0]:,}. "
            "Set several terrains side by side for a larger world."
        )


def _read_raw(data: bytes) -> tuple[AnyArray, int]:
    side = math.isqrt(len(data) // 2)
    if 2 * side * side != len(data):
        raise ArgumentError(f"Its {len(data):,} bytes are no square of 16-bit numbers. Export it as a 16-bit PNG.")
    _check_sides((side, side))
    return np.frombuffer(data, "<u2").reshape(side, side), 2**16 - 1


def _read_picture(data: bytes) -> tuple[AnyArray, int | None]:
    """Its values, and the value of white if they are not metres."""
    from PIL import Image, UnidentifiedImageError  # Games with no pictures skip this import.

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            _check_sides(image.size[::-1])
            return _values(image)
    except ArgumentError:
        raise
    except Image.DecompressionBombError:
        raise ArgumentError(f"It has more than {MAX_SIDE:,} pixels a side. Resize it.") from None
    except Exception as error:  # Pillow's decoders raise all kinds.
        reason = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise ArgumentError(f"It is no picture that can be read: {reason}. Save it as a 16-bit grey PNG.") from error


def _values(image: "ImageFile") -> tuple[AnyArray, int | None]:
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        return np.asarray(image), None
    if image.mode.startswith("I"):
        return np.asarray(image), 2**16 - 1
    if any(";16" in str(tile[3]) for tile in image.tile):  # Pillow would keep 8 bits, and the ground would have steps.
        raise ArgumentError("It has 16 bits with colour or alpha. Save it as 16-bit grey, with no alpha.")
    colours = np.asarray(image.convert("RGBA"))[..., :3]
    if np.ptp(colours, axis=2).max() > _MOST_COLOUR:
        raise ArgumentError("It is in colour, so its heights are unclear. Save it as 16-bit grey.")
    return colours[..., 1], 2**8 - 1
