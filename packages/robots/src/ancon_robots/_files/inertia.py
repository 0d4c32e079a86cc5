"""Masses and moments of inertia, for links whose files give none."""

import math
from collections.abc import Sequence

import numpy as np
from pyglm import glm
from pyglm.glm import dvec3

from ancon_robots._files.description import Inertial, Shape
from ancon_robots._files.shapes import Shapes
from ancon_scene import Mesh


def inertial_of(parts: Sequence[Shape], shapes: Shapes) -> Inertial | None:
    """The combined mass and inertia of solid shapes, or None if they have no mass."""
    weighed = []
    for part in parts:
        if part.mass != 0 and (part.mass or part.density):
            units = (
                [_of_mesh(mesh) for mesh, _ in shapes.meshes(part)] if part.kind == "mesh" else [_of_primitive(part)]
            )
            if (unit := _combine(units)) is not None:
                weighed.append(with_mass(unit, part.mass or unit.mass * part.density))
    return _combine(weighed)


def with_mass(inertial: Inertial, mass: float) -> Inertial:
    return Inertial(mass, inertial.center, inertial.tensor * (mass / inertial.mass))


def ball(mass: float, center: dvec3, diameter: float) -> Inertial:
    return Inertial(mass, center, np.eye(3) * mass * diameter**2 / 10)


def _combine(parts: Sequence[Inertial]) -> Inertial | None:
    mass = sum(part.mass for part in parts)
    if mass <= 0:
        return None
    center = sum((part.center * part.mass for part in parts), dvec3()) / mass
    tensor = np.zeros((3, 3))
    for part in parts:
        arm = np.array(part.center - center)
        tensor += part.tensor + part.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return Inertial(mass, center, tensor)


def _of_primitive(shape: Shape) -> Inertial:
    """A primitive's mass and inertia at a density of 1. `spread` is the integral of each coordinate's square."""
    x, y, z = size = np.array(shape.size)
    if shape.kind == "capsule":
        radius, length = x / 2, z - x
        tube, caps = math.pi * radius**2 * length, math.pi * x**3 / 6
        across = (tube / 4 + caps / 5) * radius**2
        along = tube * length**2 / 12 + caps * (radius**2 / 5 + 3 * radius * length / 8 + length**2 / 4)
        volume, spread = tube + caps, np.array((across, across, along))
    else:
        share, divisors = {"box": (1, 12), "sphere": (math.pi / 6, 20), "cylinder": (math.pi / 4, (16, 16, 12))}[
            shape.kind
        ]
        volume = share * x * y * z
        spread = volume * size**2 / np.array(divisors)
    axes = np.array(glm.mat3_cast(shape.pose.rotation))
    return Inertial(float(volume), shape.pose.position, axes @ np.diag(spread.sum() - spread) @ axes.T)


def _of_mesh(mesh: Mesh) -> Inertial:
    """A mesh's mass and inertia, as a sum of tetrahedra from its centre.

    None counts as negative, since few meshes are closed.
    """
    corners = np.asarray(mesh.positions, np.float64)[mesh.indices]
    middle = corners.mean(axis=(0, 1))
    corners = corners - middle
    volumes, sums = np.abs(np.linalg.det(corners)) / 6, corners.sum(axis=1)
    volume = max(float(volumes.sum()), 1e-30)
    center = volumes @ sums / (4 * volume)
    spread = (np.einsum("n,nki,nkj->ij", volumes, corners, corners) + (volumes * sums.T) @ sums) / 20
    spread -= volume * np.outer(center, center)
    return Inertial(volume, dvec3(*(center + middle)), np.trace(spread) * np.eye(3) - spread)
