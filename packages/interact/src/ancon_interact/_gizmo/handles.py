"""The shapes of a gizmo, in a space where its axes have unit length. The same shapes are drawn and picked."""

import math
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray
from ancon_scene import Mesh

Mode: TypeAlias = Literal["translate", "rotate", "scale"]
_REACH = 0.07  # How near a ray must pass to a line. The lines are drawn thinner.
_THICKNESS = 0.028
_SQUARE = (0.22, 0.48)  # Where a plane's handle starts and ends along its two axes.
_RING_SEGMENTS = 48
_END_ON = 0.985  # An axis that points more nearly at the eye than this cosine cannot be dragged well.


class Handle(NamedTuple):
    kind: Literal["arrow", "square", "ring", "lever", "centre"]
    axis: int
    """The axis that it lies along; or for a square or a ring, the axis normal to it."""

    @property
    def mesh(self) -> Mesh:
        return _mesh(self)


HANDLES: dict[Mode, tuple[Handle, ...]] = {
    "translate": tuple(Handle(kind, axis) for kind in ("square", "arrow") for axis in range(3)),
    "rotate": tuple(Handle("ring", axis) for axis in range(3)),
    "scale": (Handle("centre", 0), *(Handle("lever", axis) for axis in range(3))),
}


def usable(handle: Handle, toward: AnyArray) -> bool:
    """Whether it can be seen well enough from the unit direction `toward`."""
    slant = abs(toward[handle.axis])
    return bool(slant > 0.15 if handle.kind == "square" else slant < _END_ON or handle.kind in ("ring", "centre"))


def pick(mode: Mode, origin: AnyArray, direction: AnyArray) -> tuple[Handle, float] | None:
    """The handle that a ray passes nearest, and how far along the ray."""
    found = [
        (*near, handle)
        for handle in HANDLES[mode]
        if usable(handle, direction) and (near := _passing(handle, origin, direction)) and near[0] <= _REACH
    ]
    _, distance, handle = min(found, default=(0, 0, None))
    return None if handle is None else (handle, distance)


def _passing(handle: Handle, origin: AnyArray, direction: AnyArray) -> tuple[float, float] | None:
    """The distance by which the ray misses the handle, and where along the ray."""
    if handle.kind == "square":
        distance = -origin[handle.axis] / direction[handle.axis]
        across = np.delete(origin + direction * distance, handle.axis)
        inside = distance > 0 and across.min() >= _SQUARE[0] and across.max() <= _SQUARE[1]
        return (_REACH / 2, distance) if inside else None
    offsets = _points(handle) - origin
    distances = offsets @ direction
    misses = np.linalg.norm(offsets - distances[:, None] * direction, axis=1)
    misses[distances <= 0] = np.inf
    if handle.kind == "centre":
        misses -= _REACH
    # Of the points that are about as near, the first along the ray: a ring seen edge on is taken by its front.
    nearest = np.where(misses <= misses.min() + 0.01, distances, np.inf).argmin()
    return float(misses[nearest]), float(distances[nearest])


@cache
def _points(handle: Handle) -> AnyArray:
    """Points along the handle, close enough together to approximate its line."""
    if handle.kind == "ring":
        turns = np.linspace(0, 2 * np.pi, 360, endpoint=False)
        return _along(np.column_stack((np.cos(turns), 0 * turns, np.sin(turns))), handle.axis)
    heights = np.zeros(1) if handle.kind == "centre" else np.linspace(0.15, 1, 60)
    return _along(np.outer(heights, (0, 1, 0)), handle.axis)


def _along(points: AnyArray, axis: int) -> AnyArray:
    """The rotation from Y, along which handles are modelled, to this axis."""
    return np.roll(points, axis - 1, axis=1)


@cache
def _mesh(handle: Handle) -> Mesh:
    def part(mesh: Mesh, size: tuple[float, ...], at: tuple[float, ...]) -> tuple[AnyArray, AnyArray]:
        return mesh.positions * size + at, mesh.indices

    rod, block = Mesh.cylinder(segments=8), Mesh.cube()
    shaft, middle, side = (
        part(rod, (_THICKNESS, 0.75, _THICKNESS), (0, 0.475, 0)),
        sum(_SQUARE) / 2,
        _SQUARE[1] - _SQUARE[0],
    )
    if handle.kind == "ring":
        chord, size = part(block, (_THICKNESS, _THICKNESS, 2.05 * math.pi / _RING_SEGMENTS), (1, 0, 0))
        turns = [(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, 2 * np.pi, _RING_SEGMENTS, endpoint=False)]
        parts = [(chord @ np.array(((c, 0, s), (0, 1, 0), (-s, 0, c))), size) for c, s in turns]
    else:
        parts = {
            "arrow": [shaft, part(Mesh.cone(segments=12), (0.12, 0.22, 0.12), (0, 0.92, 0))],
            "lever": [shaft, part(block, (0.12,) * 3, (0, 0.91, 0))],
            "centre": [part(block, (0.16,) * 3, (0, 0, 0))],
            "square": [part(block, (side, 0.004, side), (middle, 0, middle))],
        }[handle.kind]
    starts = np.cumsum([0, *(len(positions) for positions, _ in parts)])
    positions = _along(np.concatenate([positions for positions, _ in parts]), handle.axis)
    indices = np.concatenate([indices + start for (_, indices), start in zip(parts, starts, strict=False)])
    return Mesh(positions, indices, name=f"Gizmo {handle.kind}")
