"""Taking an attribute from one value to another over time."""

from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

from pyglm import glm
from pyglm.glm import dvec2, dvec3, dvec4, quat, vec2, vec3, vec4

from ancon._errors import ArgumentError, DeadEntityError, suggest
from ancon._loop.time import Time
from ancon._math import check
from ancon._world.coroutines import TIME_TOLERANCE, Coroutine
from ancon._world.easings import EASINGS, Easing

if TYPE_CHECKING:
    from ancon._world.component import Behaviour
    from ancon._world.tween_tables import TweenTable

_VECTORS = (vec2, vec3, vec4)
_DOUBLES: dict[type, Any] = {vec2: dvec2, vec3: dvec3, vec4: dvec4}
_PRESENT: Any = object()


class Tween(Coroutine):
    """A running tween. It checks its arguments at once, so that an error is raised at the call and not
    a frame later.
    """

    __slots__ = (
        *("_attribute", "_blend", "_curve", "_ease", "_end", "_passed", "_row"),
        *("_seconds", "_start", "_table", "_target", "_unscaled"),
    )

    def __init__(
        self,
        owner: "Behaviour",
        target: object,
        attribute: str,
        to: object,
        seconds: float,
        ease: str | Easing,
        unscaled: bool,
        start: Any = _PRESENT,
        passed: float = 0.0,
    ) -> None:
        super().__init__(owner)
        self._seconds = check.number(seconds, "A tween's seconds", least=0)
        self._passed = check.number(passed, "A tween's time passed", least=0)  # Stale while it is in a table.
        self._ease, self._curve = ease, _curve(ease)
        self._target, self._attribute = target, check.text(attribute, "A tween's attribute")
        self._unscaled = check.flag(unscaled, "unscaled")
        if start is _PRESENT:
            start, to = _read_ends(target, attribute, to)
        self._start, self._end, self._blend = _interpolator(start, to, attribute)
        self._table: TweenTable | None = None
        self._row = 0

    @property
    def _name(self) -> str:
        return f"tween of {self._attribute}"

    def _begin(self, time: Time) -> bool:
        return self._passed < self._seconds - TIME_TOLERANCE or self._finish()

    def _advance(self, time: Time) -> bool:
        passed = self._passed = self._passed + (time._unscaled_delta if self._unscaled else time._delta)
        if passed >= self._seconds - TIME_TOLERANCE:
            return self._finish()
        try:
            part = self._curve(passed / self._seconds)
            try:
                setattr(self._target, self._attribute, self._end_value() if part == 1 else self._blend(part))
            except ArgumentError:
                if 0 <= part <= 1:
                    raise
                # The easing overshot what the attribute allows.
                setattr(self._target, self._attribute, self._end_value() if part > 1 else self._blend(0.0))
        except DeadEntityError:
            return False  # Its target was destroyed, which ends the tween.
        return True

    def _finish(self) -> bool:
        try:  # noqa: SIM105  Thousands may end in a frame.
            setattr(self._target, self._attribute, self._end_value())
        except DeadEntityError:
            pass
        return False

    def _end_value(self) -> object:
        """Exact, so that rounding never crosses an attribute's limit."""
        return self._blend(1.0) if isinstance(self._end, quat) else type(self._end)(self._end)

    def _release(self, owner: "Behaviour") -> None:
        if self._group is not None:
            owner.world._coroutines.tables.forget(self)

    def _state(self) -> dict[str, Any] | None:
        if self._owner is None:
            return None
        return {
            "target": self._target,
            "attribute": self._attribute,
            "from": self._start,
            "to": self._end,
            "seconds": self._seconds,
            "passed": self._passed if self._table is None else self._table.passed.item(self._row),
            "ease": self._ease,
            "unscaled": self._unscaled,
        }


def _curve(ease: str | Easing) -> Easing:
    if callable(ease):
        return ease
    return EASINGS[ease if isinstance(ease, str) and ease in EASINGS else check.choice(ease, "A tween's ease", EASINGS)]


def _read_ends(target: object, attribute: str, to: object) -> tuple[object, object]:
    start = getattr(target, attribute, _PRESENT)
    if start is _PRESENT:
        raise ArgumentError(f"{target!r} has no attribute {attribute!r} to tween.{suggest(attribute, dir(target))}")
    if isinstance(to, str) and isinstance(start, vec3 | vec4):  # Such as "#ff8000", which only its owner can read.
        setattr(target, attribute, to)
        to = getattr(target, attribute)
        setattr(target, attribute, start)
    return start, to


def _interpolator(start: Any, to: Any, attribute: str) -> tuple[Any, Any, Callable[[float], object]]:
    """Both ends as plain values, and the function that interpolates between them."""
    what = f"The end of the tween of {attribute!r}"
    if isinstance(start, quat):
        first, last = quat(start), check.quat(to, what)
        return first, last, lambda part: glm.slerp(first, last, part)
    if isinstance(start, (*_VECTORS, tuple)):
        starts = _floats(start, "The start of a tween", len(start))
        given = to if isinstance(to, tuple) or not isinstance(to, Real) else [to] * len(starts)
        if len(starts) == 4 and isinstance(given, tuple | list | vec3) and len(given) == 3:
            given = (*given, starts[3])  # A colour keeps its alpha.
        ends = _floats(given, what, len(starts))
        for kind, doubles in _DOUBLES.items():
            if isinstance(start, kind):
                origin, way = doubles(starts), doubles(ends) - doubles(starts)
                return kind(starts), kind(ends), lambda part: kind(origin + way * float(part))  # noqa: B023
        spans = [(a, b - a) for a, b in zip(starts, ends, strict=True)]
        return starts, ends, lambda part: tuple([a + span * part for a, span in spans])
    if isinstance(start, Real) and not isinstance(start, bool):
        number, end = float(start), check.number(to, what)
        return number, end, lambda part: number + (end - number) * part
    raise ArgumentError(f"A tween takes a number, a vector, a tuple or a rotation, and that attribute is {start!r}.")


def _floats(value: Any, what: str, count: int) -> tuple[float, ...]:
    if isinstance(value, (tuple, *_VECTORS)) and len(value) == count:  # An array costs several times as much.
        return tuple([check.number(number, what) for number in value])
    return tuple(check.array(value, what, (count,), float).tolist())
