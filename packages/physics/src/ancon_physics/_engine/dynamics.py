"""The arithmetic of rigid bodies, in radians."""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from pyglm import glm

from ancon import ArgumentError, quat, vec3
from ancon_physics._errors import point
from ancon_physics._rapier.geometry import principal, unit_mass
from ancon_physics.solver import BodySpec, Mass, Part, Sphere

Inertia: TypeAlias = tuple[float, ...] | tuple[tuple[float, ...], ...]
LIGHTEST, HEAVIEST = 1e-9, 1e12  # Kilograms.
_STAND_IN = (Part(Sphere(0.5), vec3(), quat(), 0, 0, False),)  # Gives a body with no colliders its inertia.


@lru_cache(maxsize=256)
def weigh(parts: tuple[Part, ...], mass: float | None, density: float | None) -> Mass:
    """Compute mass properties, spreading the mass evenly through the solid parts, or through the sensors if there are
    none.
    """
    unit = unit_mass(tuple(part for part in parts if not part.sensor) or parts or _STAND_IN)
    total = unit.mass * density if density is not None else 1.0 if mass is None else mass
    if not LIGHTEST <= total <= HEAVIEST:
        raise ArgumentError(f"A body's mass must be from {LIGHTEST:g} to {HEAVIEST:g} kg, and comes to {total:g}.")
    return unit._replace(mass=total, inertia=unit.inertia * (total / unit.mass))


def redistribute(mass: Mass, center: vec3 | None, inertia: Inertia | None, scale: vec3) -> Mass:
    """Apply the centre of mass and the inertia that a game chose. Given a centre alone, the moments move with it."""
    if center is not None:
        mass = mass._replace(center=point(scale * center, "The centre of mass, once it is scaled,"))
    if inertia is not None:
        given = np.array(inertia)
        moments, axes = principal(np.diag(given) if given.ndim == 1 else given)
        mass = mass._replace(inertia=moments, axes=axes)
    return mass


def kick(spec: BodySpec, rotation: quat, impulse: vec3, twist: vec3) -> tuple[vec3, vec3]:
    """What a linear and an angular impulse add to the velocities of a dynamic body."""
    assert spec.mass is not None
    axes = rotation * spec.mass.axes
    spin = axes * (glm.conjugate(axes) * (twist * spec.free_rotation) / spec.mass.inertia)
    return impulse * spec.free_translation / spec.mass.mass, spin * spec.free_rotation


def velocity_between(start: tuple[vec3, quat], end: tuple[vec3, quat], dt: float) -> tuple[vec3, vec3]:
    """The linear and angular velocity that lead from one pose to another in `dt`."""
    turn = end[1] * glm.conjugate(start[1])
    axis = vec3(turn.x, turn.y, turn.z) * (1 if turn.w >= 0 else -1)
    sine = glm.length(axis)
    return (end[0] - start[0]) / dt, axis * (2 * math.atan2(sine, abs(turn.w)) / (sine * dt) if sine > 0 else 0)
