"""Going somewhere a little at a time."""

import math
from typing import overload

from pyglm import glm
from pyglm.glm import vec3

from ancon._math import check
from ancon._math.types import Vec3Like


@overload
def move_towards(value: float, goal: float, most: float) -> float: ...
@overload
def move_towards(value: Vec3Like, goal: Vec3Like, most: float) -> vec3: ...
def move_towards(value: float | Vec3Like, goal: float | Vec3Like, most: float) -> float | vec3:
    """A number or a point, moved straight towards `goal` by at most `most`, and never past it."""
    most = check.number(most, "most", least=0)
    if not hasattr(value, "__len__"):
        start, end = check.number(value, "The value"), check.number(goal, "The goal")
        return end if abs(end - start) <= most else start + math.copysign(most, end - start)
    here, there = check.vec3(value, "The value"), check.vec3(goal, "The goal")
    distance = glm.distance(here, there)
    return there if distance <= most else here + (there - here) * (most / distance)
