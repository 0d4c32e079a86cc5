"""Moving a value towards a goal in bounded steps."""

import math
from typing import overload

from pyglm import glm
from pyglm.glm import vec3

from ancon._math import check
from ancon._math.types import Vec3Like


@overload
def move_towards(value: float, goal: float, max_step: float) -> float: ...
@overload
def move_towards(value: Vec3Like, goal: Vec3Like, max_step: float) -> vec3: ...
def move_towards(value: float | Vec3Like, goal: float | Vec3Like, max_step: float) -> float | vec3:
    """A number or a point, moved straight towards `goal` by at most `max_step`, and never past it."""
    max_step = check.number(max_step, "max_step", least=0)
    if not hasattr(value, "__len__"):
        start, end = check.number(value, "The value"), check.number(goal, "The goal")
        return end if abs(end - start) <= max_step else start + math.copysign(max_step, end - start)
    here, there = check.vec3(value, "The value"), check.vec3(goal, "The goal")
    distance = glm.distance(here, there)
    return there if distance <= max_step else here + (there - here) * (max_step / distance)
