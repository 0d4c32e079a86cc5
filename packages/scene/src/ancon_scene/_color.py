"""Colours. Those that users type are sRGB; lighting needs them linear."""

import re
from typing import TypeAlias

import numpy as np

from ancon import ArgumentError, ArrayLike, Floats, Vec3Like, Vec4Like, check, vec3, vec4

ColorLike: TypeAlias = Vec3Like | Vec4Like | str
"""An sRGB colour: three or four numbers from 0 to 1, or text such as "#ff8000"."""
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)
_VECTORS = (vec3, vec4)
_SLACK = 1.001  # Exporters round.


def rgba(value: object, what: str = "A colour") -> vec4:
    """Check a colour: three or four numbers from 0 to 1, or text such as `"#ff8800"`."""
    if isinstance(value, str):
        if not _HEX.fullmatch(value):
            raise ArgumentError(f"{what} must be written as '#rrggbb' or '#rrggbbaa', not {value!r}.")
        digits = value[1:] if len(value) > len("#rgba") else "".join(digit * 2 for digit in value[1:])
        value = [byte / 255 for byte in bytes.fromhex(digits)]
    try:
        color = check.vec4(value, what) if len(value) == 4 else vec4(check.vec3(value, what), 1)  # type: ignore[arg-type]
    except TypeError:
        raise ArgumentError(f"{what} must be three or four finite numbers, or '#rrggbb', not {value!r}.") from None
    parts = tuple(color)
    if min(parts) < 0 or max(parts) > _SLACK:
        raise ArgumentError(
            f"{what} must have parts from 0 to 1, not {value!r}. Divide bytes by 255; for more light, set an intensity."
        )
    return color


def rgba_rows(colors: Floats, what: str) -> Floats:
    """Check (n, 3) or (n, 4) colours, and give (n, 4)."""
    if len(colors) and colors.shape[1] not in (3, 4):
        raise ArgumentError(f"{what} must have 3 or 4 parts each, but their shape is {colors.shape}.")
    low, high = colors.min(initial=0), colors.max(initial=0)
    if low < 0 or high > _SLACK:
        worst = low if low < 0 else high
        raise ArgumentError(f"{what} must have parts from 0 to 1, not {worst:g}. Divide bytes by 255.")
    if colors.shape[1] == 4:
        return colors
    result = np.ones((len(colors), 4), np.float32)
    result[:, : colors.shape[1]] = colors[:, :4]
    return result


def rgb(value: object, what: str = "A colour") -> vec3:
    """Check a colour, and drop its alpha."""
    return vec3(rgba(value, what))


def linear(color: vec3 | vec4) -> tuple[float, ...]:
    """`to_linear` for one colour, without the cost of an array."""
    red, green, blue, *alpha = color
    return _decoded(red), _decoded(green), _decoded(blue), *alpha


def _decoded(part: float) -> float:
    return part / 12.92 if part <= 0.04045 else float(((part + 0.055) / 1.055) ** 2.4)


def to_linear(colors: ArrayLike | ColorLike) -> Floats:
    """sRGB colours, (..., 3) or (..., 4), as linear light. Alpha is kept, and text gives four parts."""
    if isinstance(colors, _VECTORS):
        return np.array(linear(colors), np.float32)
    result: Floats = np.array(rgba(colors) if isinstance(colors, str) else colors, np.float32)
    c = result[..., :3]
    c[...] = np.where(c <= 0.04045, c / 12.92, ((np.maximum(c, 0) + 0.055) / 1.055) ** 2.4)
    return result


def to_srgb(colors: ArrayLike | Vec3Like | Vec4Like) -> Floats:
    """Linear colours, (..., 3) or (..., 4), as sRGB. Alpha is kept."""
    result: Floats = np.array(colors, np.float32)
    c = result[..., :3]
    c[...] = np.where(c <= 0.0031308, c * 12.92, 1.055 * np.maximum(c, 0) ** (1 / 2.4) - 0.055)
    return result
