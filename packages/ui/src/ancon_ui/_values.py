"""The values that elements take, and their checks."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ancon import AnconError, ArgumentError, check
from ancon_scene import RenderTexture, Sprite, Texture

_T = TypeVar("_T")
Box: TypeAlias = tuple[float, float, float, float]
EdgesLike: TypeAlias = float | tuple[float, float] | Box
PictureLike: TypeAlias = Texture | RenderTexture | Sprite | str
FARTHEST = 1e7  # Canvas units. Beyond this, float32 cannot tell one unit from the next.
_UNSET = object()


class Watched(check.Field[_T]):
    """A field that calls its owner's `refresh` when it changes, so that assigning it every frame costs nothing."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self._kept_in = f"_{name}"

    def __set__(self, holder: Any, value: object) -> None:
        before = getattr(holder, self._kept_in, _UNSET)
        try:
            super().__set__(holder, value)
        except AnconError:  # Its `then` could not load what the value names.
            if before is not _UNSET:
                setattr(holder, self._kept_in, before)
            raise
        if before is not _UNSET and getattr(holder, self._kept_in) != before:
            holder.refresh()


def length(value: object, what: str) -> float:
    return check.number(value, what, least=0, most=FARTHEST)


def text_size(value: object, what: str) -> float:
    return check.number(value, what, above=0, most=FARTHEST)


def edges(value: Any, what: str) -> Box:
    """Left, top, right and bottom, from one number, (across, down), or all four."""
    several = hasattr(value, "__len__") and getattr(value, "shape", None) != () and not isinstance(value, str)
    parts = list(value) if several else [value]
    if len(parts) not in (1, 2, 4):
        raise ArgumentError(f"{what} must be a number, (across, down) or (left, top, right, bottom), not {value!r}.")
    left, top, right, bottom = (length(part, what) for part in parts * (4 // len(parts)))
    return left, top, right, bottom


def picture(value: object, what: str) -> PictureLike:
    if isinstance(value, os.PathLike):
        return check.text(os.fspath(value), what)
    if not isinstance(value, Texture | RenderTexture | Sprite | str):
        raise ArgumentError(f"{what} must be a Texture, a RenderTexture, a Sprite or an image's path, not {value!r}.")
    return value


def callback(value: object, what: str) -> Callable[..., object] | None:
    if value is not None and not callable(value):
        raise ArgumentError(f"{what} must be a function or None, not {value!r}. Pass it without calling it.")
    return value


def overlap(first: Box, second: Box) -> Box:
    """Of two boxes given by their edges. If they are apart, its edges are crossed."""
    return max(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), min(first[3], second[3])
