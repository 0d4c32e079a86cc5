"""The values that elements take, and their checks."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from ancon import AnconError, ArgumentError, check, freeze, vec4
from ancon_scene import RenderTexture, Sprite, Texture, rgba

_T = TypeVar("_T")
Box: TypeAlias = tuple[float, float, float, float]
Point: TypeAlias = tuple[float, float]
Color: TypeAlias = tuple[float, float, float, float]
EdgesLike: TypeAlias = float | tuple[float, float] | Box
PictureLike: TypeAlias = Texture | RenderTexture | Sprite | str
FARTHEST = 1e7  # Canvas units. Beyond this, float32 cannot tell one unit from the next.
_UNSET = object()
_IMMUTABLE = frozenset((float, str, bool, tuple))


class Watched(check.Field[_T]):
    """A field that calls its owner's `refresh` when it changes, so that assigning it every frame costs nothing."""

    def __init__(
        self, convert: Callable[..., _T], *, then: str | None = None, changed: str = "refresh", **limits: object
    ) -> None:
        """`changed` names a method to call in place of `refresh`."""
        super().__init__(convert, then=then, **limits)
        self._changed = changed

    def __set__(self, holder: Any, value: object) -> None:
        slot, limits = self._slot, self._limits
        before = getattr(holder, slot, _UNSET)
        try:
            after = self._convert(value, self._what, **limits) if limits else self._convert(value, self._what)
        except ArgumentError as error:
            self._name_class(error, holder)
            raise
        setattr(holder, slot, after if type(after) in _IMMUTABLE else freeze(after))
        if self._then is not None:
            try:
                getattr(holder, self._then)()
            except AnconError:  # It could not load what the value names.
                if before is not _UNSET:
                    setattr(holder, slot, before)
                raise
        if before is not _UNSET and after != before:
            getattr(holder, self._changed)()


def color_parts(value: Any) -> Color:
    """As `rgba` checks it, but quick for the vectors and tuples that components and themes hold."""
    if isinstance(value, vec4):
        value = value.x, value.y, value.z, value.w
    if type(value) is tuple and len(value) == 4:
        red, green, blue, alpha = value
        floats = type(red) is type(green) is type(blue) is type(alpha) is float
        if floats and 0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1 and 0 <= alpha <= 1:
            return value
    red, green, blue, alpha = rgba(value)
    return red, green, blue, alpha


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
    """The intersection of two boxes given by their edges. If they do not overlap, its edges are inverted."""
    (left, top, right, bottom), (x0, y0, x1, y1) = first, second
    return (
        left if left > x0 else x0,
        top if top > y0 else y0,
        right if right < x1 else x1,
        bottom if bottom < y1 else y1,
    )
