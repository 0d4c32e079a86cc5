"""Argument checks for public functions, public as `ancon.check`.

Each takes a value and the words that name it in an error, and returns the value in the engine's
own type or raises `ArgumentError`.
"""

import math
import operator
import reprlib
from collections.abc import Callable, Collection, Mapping, Set
from typing import TYPE_CHECKING, Any, Generic, NoReturn, Self, TypeVar, overload

import numpy as np
from pyglm import glm

from ancon._errors import ArgumentError, suggest
from ancon._kernel import twin
from ancon._math.frozen import FROZEN, FrozenVec2, FrozenVec3, FrozenVec4, freeze
from ancon._math.types import AnyArray

__all__ = [
    "Field",
    "array",
    "choice",
    "direction",
    "flag",
    "instance",
    "integer",
    "mat4",
    "number",
    "optional",
    "quat",
    "scale",
    "text",
    "vec2",
    "vec3",
    "vec4",
]

_T = TypeVar("_T")
_V = TypeVar("_V", glm.vec2, glm.vec3, glm.vec4)
_FLOAT32_MAX = float(np.finfo(np.float32).max)  # Anything larger is infinite once it is stored.
# Games call these checks thousands of times a frame, and `str | bytes` would make a new object in each call.
_TEXT, _NUMBERS, _FLAGS = (str, bytes), (int, float, np.number), (int, np.bool_, np.integer)
_UNORDERED = (*_TEXT, Set, Mapping)
_GLM_INTEGERS = 2.0**31  # glm silently wraps a whole number that does not fit a C long.
UNIT_TOLERANCE = 1e-5  # A squared length this near 1 is left alone, so a pose that is written back keeps its bits.


def _refuse(what: str, expected: str, value: object, advice: str = "") -> NoReturn:
    raise ArgumentError(f"{what} must be {expected}, not {reprlib.repr(value)}.{advice}") from None


@twin
def number(
    value: object, what: str, *, above: float | None = None, least: float | None = None, most: float | None = None
) -> float:
    """A finite float that is greater than `above`, and from `least` to `most`."""
    try:
        result = value if type(value) is float else math.nan if isinstance(value, _TEXT) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not (
        abs(result) <= _FLOAT32_MAX
        and (above is None or result > above)
        and (least is None or result >= least)
        and (most is None or result <= most)
    ):
        _refuse(what, "a finite number" + _limits(above, least, most), value)
    return result


def integer(value: object, what: str, *, least: int | None = None, most: int | None = None) -> int:
    """A whole number from `least` to `most`."""
    try:
        result = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        result = None
    if result is None or (least is not None and result < least) or (most is not None and result > most):
        _refuse(what, "a whole number" + _limits(None, least, most), value)
    return result


def _limits(above: float | None, least: float | None, most: float | None) -> str:
    named = (("above", above), ("of at least", least), ("of at most", most))
    return " and".join(f" {words} {limit:.10g}" for words, limit in named if limit is not None)


def flag(value: object, what: str) -> bool:
    """True or False. Text and other objects are refused, since `"no"` would count as true."""
    if not isinstance(value, _FLAGS):
        _refuse(what, "True or False", value)
    return bool(value)


def text(value: object, what: str) -> str:
    """A string."""
    if not isinstance(value, str):
        _refuse(what, "a string", value)
    return value


def choice(value: object, what: str, options: Collection[_T]) -> _T:
    """One of `options`."""
    for option in options:
        if isinstance(value, type(option)) and value == option:
            return option
    names = [option for option in options if isinstance(option, str)]
    _refuse(what, "one of " + ", ".join(map(repr, options)), value, suggest(str(value), names))


def instance(value: object, what: str, kind: type[_T]) -> _T:
    """An instance of `kind`."""
    if not isinstance(value, kind):
        article = "an" if kind.__name__[0] in "AEIOU" else "a"
        _refuse(what, f"{article} {kind.__name__}", value)
    return value


def _numbers(value: Any, what: str, count: int, expected: str = "") -> list[float]:
    try:
        if len(value) == count and not isinstance(value, _UNORDERED):
            return [number(item, what) for item in value]
    except (TypeError, ValueError):
        pass
    _refuse(what, expected or f"{count} finite numbers", value)


def vec2(value: object, what: str) -> glm.vec2:
    """A new vector from two finite numbers."""
    return _vector(value, what, glm.vec2, FrozenVec2, 2)


@twin
def vec3(value: object, what: str) -> glm.vec3:
    """A new vector from three finite numbers."""
    kind = type(value)
    if (kind is glm.vec3 or kind is FrozenVec3) and glm.length2(result := +value) < math.inf:  # type: ignore[operator]
        return result  # type: ignore[no-any-return]
    return _vector(value, what, glm.vec3, FrozenVec3, 3)


def vec4(value: object, what: str) -> glm.vec4:
    """A new vector from four finite numbers."""
    return _vector(value, what, glm.vec4, FrozenVec4, 4)


def _vector(value: Any, what: str, make: Callable[..., _V], frozen: type, count: int) -> _V:
    kind = type(value)
    # glm alone would stretch a number and cut a longer sequence.
    if (kind is tuple or kind is make or kind is frozen or kind is list) and len(value) == count:
        try:
            if math.hypot(*value) < _GLM_INTEGERS:
                return make(*value)
        except (TypeError, ValueError, OverflowError):
            pass
    return make(*_numbers(value, what, count))


@twin
def scale(value: object, what: str) -> glm.vec3:
    """A new vector from three finite numbers, or from one for all three axes."""
    return glm.vec3(number(value, what)) if isinstance(value, _NUMBERS) else vec3(value, what)


def direction(value: object, what: str) -> glm.vec3:
    """A new unit vector from three finite numbers that are not all zero."""
    x, y, z = vec3(value, what)
    length = math.hypot(x, y, z)
    if length == 0:
        _refuse(what, "a direction", value, " Give a vector whose length is not zero.")
    return glm.vec3(x / length, y / length, z / length)


@twin
def quat(value: object, what: str) -> glm.quat:
    """A new unit quaternion from a `quat`, or from four numbers in the order w, x, y, z."""
    if isinstance(value, glm.quat) and abs(glm.length(copy := +value) ** 2 - 1) < UNIT_TOLERANCE:  # type: ignore[operator]
        return copy  # type: ignore[no-any-return]
    expected = "a quaternion (w, x, y, z) that is finite and not zero, such as euler(yaw=90)"
    if isinstance(value, glm.vec4):  # Its w comes last. And glm.rotate and glm.mix take a frozen quat for a vec4.
        _refuse(what, expected, value, " If a glm function made this from a rotation, give it quat(rotation).")
    parts = _numbers(value, what, 4, expected)
    length = math.hypot(*parts)
    if length == 0:
        _refuse(what, expected, value)
    if abs(length * length - 1) >= UNIT_TOLERANCE:
        parts = [part / length for part in parts]
    return glm.quat(*parts)


def mat4(value: object, what: str) -> glm.mat4:
    """A new finite matrix from a `mat4`, or from a (4, 4) array indexed by row and then column."""
    return glm.mat4(*array(value, what, (4, 4)).T.ravel().tolist())


def array(value: object, what: str, shape: tuple[int | None, ...], dtype: type = np.float32) -> AnyArray:
    """A new contiguous array of finite numbers. In `shape`, None stands for any length."""
    if type(value) is np.ndarray and value.dtype == dtype and _fits(value.shape, shape):
        copy = value.copy()
        if copy.dtype.kind in "iu" or np.count_nonzero(np.isfinite(copy)) == copy.size:
            return copy
    expected = f"an array of shape {str(shape).replace('None', 'n')}"
    try:
        source = np.asarray(value)
    except (TypeError, ValueError):
        _refuse(what, expected, value)
    if source.shape == (0,) and shape and not shape[0]:  # An empty list has no second axis to go by.
        return np.zeros([length or 0 for length in shape], dtype)
    whole = issubclass(dtype, np.integer)
    if source.size and source.dtype.kind not in ("biu" if whole else "biuf"):
        _refuse(what, f"{expected} that holds {'whole numbers' if whole else 'numbers'}", value)
    if not _fits(source.shape, shape):
        raise ArgumentError(f"{what} must be {expected}, but its shape is {source.shape}.")
    with np.errstate(over="ignore"):
        result: AnyArray = np.array(source, dtype, order="C")
    good = result == source if whole else np.isfinite(result)
    if not good.all():
        at = [int(index) for index in np.argwhere(~good)[0]]
        raise ArgumentError(f"{what} holds {source[tuple(at)]} at {at}, which is not a finite {result.dtype}.")
    return result


def _fits(shape: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    if len(shape) != len(wanted):
        return False
    for got, want in zip(shape, wanted, strict=True):  # noqa: SIM110  A generator costs four times as much.
        if want is not None and want != got:
            return False
    return True


def optional(convert: Callable[..., _T]) -> Callable[..., _T | None]:
    """The check `convert`, but None passes too."""
    return lambda value, what, **limits: None if value is None else convert(value, what, **limits)


if TYPE_CHECKING:
    _Descriptor = object
else:
    _Descriptor = property  # With an `attrgetter`, it reads a value with no Python call.


class Field(_Descriptor, Generic[_T]):
    """An attribute that is checked when it is set: `mass = check.Field(check.number, above=0)`.

    The value is frozen, and kept in the attribute or slot of the same name with a leading
    underscore. After each assignment, the owner's method named `then` is called.
    """

    def __init__(self, convert: Callable[..., _T], *, then: str | None = None, **limits: object) -> None:
        self._convert: Callable[..., Any] = convert
        self._then = then
        self._limits = limits

    def __set_name__(self, owner: type, name: str) -> None:
        self._slot = f"_{name}"
        self._what = f"{owner.__name__}.{name}"
        self._become_property()

    def _become_property(self) -> None:
        property.__init__(self, operator.attrgetter(self._slot), self.__set__, doc="")  # type: ignore[arg-type]

    def __reduce__(self) -> tuple[object, ...]:
        """A property cannot be pickled, and cloudpickle sends a script's classes to other processes whole."""
        return type(self).__new__, (type(self),), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_slot" in state:
            self._become_property()

    if TYPE_CHECKING:

        @overload
        def __get__(self, holder: None, owner: type) -> Self: ...
        @overload
        def __get__(self, holder: object, owner: type) -> _T: ...
        def __get__(self, holder: object, owner: type) -> Any: ...

    def __set__(self, holder: object, value: object) -> None:
        limits = self._limits
        try:
            value = self._convert(value, self._what, **limits) if limits else self._convert(value, self._what)
        except ArgumentError as error:
            self._name_class(error, holder)
            raise
        if type(value) in FROZEN or isinstance(value, np.ndarray):
            value = freeze(value)
        setattr(holder, self._slot, value)
        if self._then is not None:
            getattr(holder, self._then)()

    def _name_class(self, error: ArgumentError, holder: object) -> None:
        """Name the class that the game uses, and not the base that declares the field, which may be private."""
        name = next(cls.__name__ for cls in type(holder).__mro__ if cls.__name__[0] != "_")
        if name != "object" and len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (error.args[0].replace(self._what, f"{name}.{self._slot[1:]}", 1),)
