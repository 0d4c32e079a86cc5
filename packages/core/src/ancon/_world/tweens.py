"""Tweens and timers: the generators that `Behaviour` starts as coroutines."""

import math
from collections.abc import Callable, Generator
from numbers import Real
from typing import Any, TypeAlias

from pyglm import glm
from pyglm.glm import quat, vec2, vec3, vec4

from ancon._errors import ArgumentError, DeadEntityError, suggest
from ancon._loop.time import Time
from ancon._math import check

Easing: TypeAlias = Callable[[float], float]
_SLACK = 1e-6  # Seconds, as for every wait.


def _bounce(t: float) -> float:
    """A ball that falls from 1 and bounces three times, each to a quarter of the height, played backwards."""
    time = (1 - t) * 2.75
    return max(half**2 - (time - middle) ** 2 for middle, half in ((0, 1), (1.5, 0.5), (2.25, 0.25), (2.625, 0.125)))


_STARTS: dict[str, Easing] = {
    "quad": lambda t: t**2,
    "cubic": lambda t: t**3,
    "sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "expo": lambda t: (1024**t - 1) / 1023,
    "back": lambda t: t**2 * (2.70158 * t - 1.70158),  # It draws back by a tenth.
    "elastic": lambda t: (1024**t - 1) / 1023 * math.cos((1 - t) * 2 * math.pi / 0.3),
    "bounce": _bounce,
}


def _family(name: str, start: Easing) -> dict[str, Easing]:
    return {
        f"in_{name}": start,
        f"out_{name}": lambda t: 1 - start(1 - t),
        f"in_out_{name}": lambda t: start(2 * t) / 2 if t < 0.5 else 1 - start(2 - 2 * t) / 2,
    }


EASINGS: dict[str, Easing] = {
    "linear": lambda t: t,
    **{name: curve for family in _STARTS.items() for name, curve in _family(*family).items()},
}


def tween(
    time: Time, target: object, attribute: str, to: object, seconds: float, ease: str | Easing, unscaled: bool
) -> Generator[None, None, None]:
    """Checks all now, so that a fault is raised at the call and not a frame later."""
    seconds = check.number(seconds, "A tween's seconds", least=0)
    curve = ease if callable(ease) else EASINGS[check.choice(ease, "A tween's ease", EASINGS)]
    if not hasattr(target, check.text(attribute, "A tween's attribute")):
        raise ArgumentError(f"{target!r} has no attribute {attribute!r} to tween.{suggest(attribute, dir(target))}")
    check.flag(unscaled, "unscaled")
    start = getattr(target, attribute)
    if isinstance(to, str) and isinstance(start, vec3 | vec4):  # Such as "#ff8000", which only its owner can read.
        setattr(target, attribute, to)
        to = getattr(target, attribute)
        setattr(target, attribute, start)
    blend = _blender(start, to, f"The end of the tween of {attribute!r}")

    def move(part: float) -> None:
        try:
            setattr(target, attribute, blend(part))
        except ArgumentError:
            if 0 <= part <= 1:
                raise
            setattr(target, attribute, blend(float(part > 1)))  # The easing overshot what the attribute allows.

    def run() -> Generator[None, None, None]:
        passed = 0.0
        try:
            while passed < seconds - _SLACK:
                yield
                passed += time.unscaled_delta if unscaled else time.delta
                if passed < seconds - _SLACK:
                    move(curve(passed / seconds))
            move(1.0)
        except DeadEntityError:
            pass  # What it moved is gone, which ends it.

    routine = run()
    routine.__name__ = f"tween of {attribute}"  # type: ignore[attr-defined]
    return routine


def _blender(start: Any, to: object, what: str) -> Callable[[float], object]:
    if isinstance(start, quat):
        first, last = quat(start), check.quat(to, what)
        return lambda part: glm.slerp(first, last, part)
    if isinstance(start, Real) and not isinstance(start, bool):
        end: Any = check.number(to, what)
        return lambda part: _mix(float(start), end, part)
    if isinstance(start, vec2 | vec3 | vec4 | tuple):
        starts = check.array(start, "The start of a tween", (None,), float).tolist()
        given = [to] * len(starts) if isinstance(to, Real) else to
        if len(starts) == 4 and isinstance(given, tuple | list | vec3) and len(given) == 3:
            given = (*given, starts[3])  # A colour keeps its alpha.
        ends = check.array(given, what, (len(starts),), float).tolist()
        kind: Any = next((kind for kind in (vec2, vec3, vec4) if isinstance(start, kind)), tuple)
        return lambda part: kind([_mix(a, b, part) for a, b in zip(starts, ends, strict=True)])
    raise ArgumentError(f"A tween takes a number, a vector, a tuple or a rotation, and that attribute is {start!r}.")


def _mix(start: float, end: float, part: float) -> float:
    """Exact at both ends, and between two that are equal, so that rounding never crosses an attribute's limit."""
    return end if part == 1 else start + (end - start) * part


def timer(time: Time, seconds: float, callback: Callable[[], object], repeat: bool) -> Generator[float, None, None]:
    repeat = check.flag(repeat, "repeat")
    seconds = check.number(seconds, "A timer's seconds", least=0)
    if not callable(callback):
        raise ArgumentError(f"A timer takes a function, not {callback!r}. Leave out the brackets, or use a lambda.")

    def run() -> Generator[float, None, None]:
        due = time.elapsed + seconds
        while True:
            yield max(due - time.elapsed, 0.0)
            callback()
            if not repeat:
                return
            # It keeps its beat, but neither makes up for a long frame nor waits out a rollback.
            due = max(min(due, time.elapsed + _SLACK) + seconds, time.elapsed)

    routine = run()
    routine.__name__ = f"timer of {getattr(callback, '__name__', 'a function')}"  # type: ignore[attr-defined]
    return routine
