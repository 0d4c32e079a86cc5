"""Image files as arrays."""

import io
import re
import warnings
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, AssetError
from ancon_scene._assets.ktx2 import MAGIC, Ktx2

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 16384  # What every OpenGL 4.5 driver can hold.
# Only some of Pillow's formats are allowed, since others start external programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "TGA")
_ORIENTATION_TAG = 274
# Whether rows and columns swap, and then the step down and the step across.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def decode(data: bytes, name: str) -> AnyArray:
    """(height, width, 3 or 4), upright and top row first: uint8, or linear float32 from .hdr or a float TIFF."""
    if data.startswith(b"#?"):
        return _decode_radiance(data, name)
    if data.startswith(MAGIC):
        return Ktx2(data, name, MAX_SIDE).pixels()
    from PIL import Image, UnidentifiedImageError  # Games with no image files skip this import.

    # Pillow refuses images of twice this many pixels. Its default limit would refuse the largest image that is allowed.
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_SIDE**2 // 2
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            _check_size(*image.size, name)
            # Pillow applies a TIFF's orientation itself.
            exif = None if image.format == "TIFF" else image.info.get("exif")
            return _upright(_pixels(image), exif)
    except AssetError:
        raise
    except Image.DecompressionBombError:
        raise AssetError(f"The image {name!r} is too large: each side must be 1 to {MAX_SIDE}. Resize it.") from None
    except Exception as error:  # Pillow's decoders raise all kinds.
        reason = "its format is unknown" if isinstance(error, UnidentifiedImageError) else error
        raise AssetError(f"The image {name!r} cannot be read: {reason}. Save it again as PNG or JPEG.") from error
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def _pixels(image: "Image") -> AnyArray:
    if image.mode == "F":  # Pillow would take floats to run from 0 to 255.
        return np.dstack((np.nan_to_num(np.asarray(image)),) * 3)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip rather than scale.
        grey: AnyArray = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
        return np.dstack((grey, grey, grey))
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def _upright(pixels: AnyArray, exif: bytes | None) -> AnyArray:
    """Apply the EXIF orientation, as viewers do. Pillow's exif_transpose also rewrites the tags, and fails on many real
    ones.
    """
    if not exif:
        return pixels
    from PIL.Image import Exif

    try:
        (tags := Exif()).load(exif)
        swapped, down, across = _ORIENTATIONS[tags[_ORIENTATION_TAG]]
    except Exception:  # It has no orientation, or a damaged one, which must not stop the image from loading.
        return pixels
    return np.ascontiguousarray((pixels.swapaxes(0, 1) if swapped else pixels)[::down, ::across])


def _check_size(width: int, height: int, name: str) -> None:
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise AssetError(f"The image {name!r} is {width} x {height}, and each side must be 1 to {MAX_SIDE}. Resize it.")


def _decode_radiance(data: bytes, name: str) -> AnyArray:
    header = re.search(rb"\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9}) *\r?\n", data[:65536])
    if header is None or b"FORMAT=32-bit_rle_xyze" in data[: header.start()]:
        raise AssetError(f"The image {name!r} has no RGBE header of the usual kind. Save it again as Radiance .hdr.")
    height, width = int(header[2]), int(header[4])
    _check_size(width, height, name)
    at, rows = header.end(), []
    try:
        for _ in range(height):
            row, at = _radiance_row(data, at, width)
            rows.append(row)
    except (IndexError, ValueError):
        raise AssetError(f"The image {name!r} is cut short or damaged at row {len(rows)}. Get it again.") from None
    rgbe = np.stack(rows)[:: 1 if header[1] == b"-" else -1, :: 1 if header[3] == b"+" else -1]
    scales = np.ldexp(np.float32(1), rgbe[..., 3:].astype(np.int32) - 136) * (rgbe[..., 3:] > 0)
    pixels: AnyArray = rgbe[..., :3] * scales
    return pixels


def _radiance_row(data: bytes, at: int, width: int) -> tuple[AnyArray, int]:
    """One row as (width, 4), and where the next begins."""
    if data[at : at + 4] != bytes((2, 2, width >> 8, width & 255)):
        return _flat_row(data, at, width)
    at += 4
    channels = bytearray()  # Run-length coded, one whole channel after another.
    while len(channels) < width * 4:
        count = data[at]
        if count > 128:
            channels += data[at + 1 : at + 2] * (count - 128)
            at += 2
        else:
            channels += data[at + 1 : at + 1 + count]
            at += 1 + count
    return np.frombuffer(channels, np.uint8).reshape(4, width).T, at


def _flat_row(data: bytes, at: int, width: int) -> tuple[AnyArray, int]:
    """A row of whole pixels. In older files, (1, 1, 1, n) repeats the one before; a second such counts in 256s."""
    if len(data) - at >= width * 4:
        row = np.frombuffer(data, np.uint8, width * 4, at).reshape(width, 4)
        if not (row[:, :3] == 1).all(axis=1).any():
            return row, at + width * 4
    pixels, shift = bytearray(), 0
    while len(pixels) < width * 4:
        count = data[at + 3]
        if data[at : at + 3] == b"\1\1\1":
            pixels += pixels[-4:] * min(count << shift, width)
            shift = min(shift + 8, 16)
        else:
            pixels += data[at : at + 4]
            shift = 0
        at += 4
    return np.frombuffer(pixels, np.uint8).reshape(width, 4), at
