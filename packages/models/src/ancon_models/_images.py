"""The images inside models."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from ancon_scene import Texture

_ORIENTATION = 274
_TURN = Image.Transpose
_UNDO = {
    2: _TURN.FLIP_LEFT_RIGHT,
    3: _TURN.ROTATE_180,
    4: _TURN.FLIP_TOP_BOTTOM,
    5: _TURN.TRANSPOSE,
    6: _TURN.ROTATE_90,
    7: _TURN.TRANSVERSE,
    8: _TURN.ROTATE_270,
}


def stored_texture(data: bytes, warn: Callable[[str], object], *, name: str, **options: Any) -> Texture:
    """An image as its pixels are stored, whatever its EXIF orientation: modelling tools lay UVs on those."""
    texture = Texture.from_bytes(data, name=name, **options)
    if (undo := _UNDO.get(_orientation(data))) is not None:
        warn(f"the EXIF orientation of {name!r} is ignored, as UVs are laid on its stored pixels. Save it upright.")
        texture.update(np.asarray(Image.fromarray(texture.pixels).transpose(undo)))
    return texture


def _orientation(data: bytes) -> Any:
    """The one that `Texture.from_bytes` has applied."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), "r", ("PNG", "JPEG", "WEBP")) as image,
        ):
            (exif := Image.Exif()).load(image.info["exif"])
            return exif.get(_ORIENTATION)
    except Exception:  # It has none, or Pillow raises one of many kinds on a damaged one.
        return None
