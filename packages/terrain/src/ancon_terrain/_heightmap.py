"""Heights as an asset, from an array or a file."""

import io
import math
import os
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from ancon import AnyArray, App, ArgumentError, ArrayLike, Asset, AssetError, AssetFile, Floats, check, freeze
from ancon_scene import Texture

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_SIDE = 8193  # Heights. They take 268 MB, and four times that once they are drawn.
MAX_HEIGHT = 1e5  # Metres, at which float32 is down to steps of a centimetre. Survey data marks its gaps far beyond.
_FORMATS = ("PNG", "TIFF", "BMP", "TGA", "JPEG", "WEBP")
_RAW = {".raw": "u2", ".r16": "u2", ".r32": "f4"}
_NO_DATA = 42113  # The TIFF tag in which survey data names the value that marks its gaps.
# Bytes in the wrong order read as noise. Data this many times rougher than its byte-swapped form is taken to be
# big-endian.
_BYTE_ORDER_ROUGHNESS = 4
_MAX_CHANNEL_SPREAD = 8  # Of 255: how far lossy formats let the channels of a grey picture drift apart.


class Heightmap(Asset):
    """A grid of heights in metres, as `heights[z, x]`. Terrains can share one, since their edits never change it."""

    __slots__ = ("_heights",)

    def __init__(self, heights: ArrayLike) -> None:
        if isinstance(heights, str | os.PathLike | Texture):
            name = heights.name if isinstance(heights, Texture) else os.fspath(heights)
            raise ArgumentError(f"For a file, use app.assets.load({name!r}, Heightmap, height=metres).")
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
    def from_file(
        cls,
        file: AssetFile,
        app: App,
        /,
        *,
        height: float | None = None,
        byte_order: Literal["little", "big"] | None = None,
    ) -> Self:
        """Read a grey picture, or a square of bare numbers: of 16 bits in .raw or .r16, and floats in .r32.

        Black is 0, and white is `height` metres. Floats and signed numbers are metres, times any `height`.
        The top row lies at -Z. Bare numbers are little-endian, unless `byte_order` says otherwise.
        """
        metres = check.optional(check.number)(height, "A height map's height", above=0, most=MAX_HEIGHT)
        check.choice(byte_order, "A height map's byte_order", (None, "little", "big"))
        try:
            kind = _RAW.get(file.path[-4:].lower())
            values, white = _read_raw(file.read(), np.dtype(kind), byte_order) if kind else _read_picture(file.read())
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


def _read_raw(data: bytes, kind: np.dtype[Any], byte_order: str | None) -> tuple[AnyArray, int | None]:
    size = kind.itemsize
    side = math.isqrt(len(data) // size)
    if size * side * side != len(data):
        raise ArgumentError(
            f"Its {len(data):,} bytes are no square of {8 * size}-bit numbers. Export it as a 16-bit PNG."
        )
    _check_sides((side, side))
    values = np.frombuffer(data, kind.newbyteorder(">" if byte_order == "big" else "<")).reshape(side, side)
    if kind.kind == "f":
        return values, None
    if byte_order is None and _roughness(values) > _BYTE_ORDER_ROUGHNESS * _roughness(values.view(">u2")):
        raise ArgumentError('It looks big-endian, as Unity\'s "Mac" order is. Give byte_order="big", or else "little".')
    return values, 2**16 - 1


def _roughness(values: AnyArray) -> float:
    """The mean step from one value to the next, over a sample of rows."""
    return float(np.abs(np.diff(values[:: len(values) // 64 + 1].astype(np.int32))).mean())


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
    gap = getattr(image, "tag_v2", {}).get(_NO_DATA)
    if gap is not None and (np.asarray(image) == float(gap)).any():
        raise ArgumentError(f"It has gaps, which are marked as {gap}. Fill them in, as gdal_fillnodata does.")
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        return np.asarray(image), None
    if image.mode.startswith("I"):
        return np.asarray(image), 2**16 - 1
    if any(";16" in str(tile[3]) for tile in image.tile):  # Pillow would keep 8 bits, and the ground would have steps.
        raise ArgumentError("It has 16 bits with colour or alpha. Save it as 16-bit grey, with no alpha.")
    colours = np.asarray(image.convert("RGBA"))[..., :3]
    if np.ptp(colours, axis=2).max() > _MAX_CHANNEL_SPREAD:
        raise ArgumentError("It is in colour, so its heights are unclear. Save it as 16-bit grey.")
    return colours[..., 1], 2**8 - 1
