"""The solid parts of every body, and the geometry that they share."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ancon import AnyArray, ColumnStore, column, vec3
from ancon_physics import PhysicsError
from ancon_physics.solver import BodySpec, Box, Capsule, Cylinder, Hull, Part, Shape, Sphere, TriMesh
from ancon_xpbd import _layout as layout
from ancon_xpbd._baking import bake_hull, bake_mesh
from ancon_xpbd._tables import blank

_TOLERANCE = 0.02  # As a fraction of a shape's smallest half extent.
_ROLLING = 0.1  # A cylinder rolls off its contact points, so they are renewed this much sooner.


class GeometryPool:
    """The baked arrays of many shapes, concatenated. It is immutable, so snapshots share it."""

    def __init__(self, baked: dict[Any, tuple[AnyArray, AnyArray]], empty: tuple[AnyArray, AnyArray]) -> None:
        self.arrays = tuple(np.concatenate(arrays) for arrays in zip(empty, *baked.values(), strict=True))
        self.spans: dict[Shape, tuple[int, int, int, int]] = {}
        self._empty, first, second = empty, 0, 0
        for shape, (one, two) in baked.items():
            self.spans[shape] = first, first + len(one), second, second + len(two)
            first, second = first + len(one), second + len(two)

    def holding(self, shapes: list[Any], bake: Callable[[Any], tuple[AnyArray, AnyArray]]) -> "GeometryPool":
        """A pool that holds only these shapes."""
        return GeometryPool({shape: self._baked(shape) or bake(shape) for shape in dict.fromkeys(shapes)}, self._empty)

    def _baked(self, shape: Shape) -> tuple[AnyArray, AnyArray] | None:
        span = self.spans.get(shape)
        return span and (self.arrays[0][span[0] : span[1]], self.arrays[1][span[2] : span[3]])


class Colliders(ColumnStore[Shape]):
    """A row for each part. Changes wait for `flush`, so that many share one rebuilding of the pools."""

    _records: AnyArray = column(layout.PART, fill=blank(layout.PART, kind=layout.NOTHING, body=layout.GROUND))

    def __init__(self) -> None:
        super().__init__()
        self.hulls = GeometryPool({}, (np.zeros((0, 3)), np.zeros(0, layout.FACE)))
        self.meshes = GeometryPool({}, (np.zeros(0, layout.TRIANGLE_RECORD), np.zeros(0, layout.NODE)))
        self._pending: dict[int, BodySpec | None] = {}
        self._slots: dict[int, tuple[int, ...]] = {}  # By body.

    @property
    def parts(self) -> AnyArray:
        return self._records[: self.count]

    def copy(self) -> Self:
        twin = super().copy()
        twin._pending, twin._slots = self._pending.copy(), self._slots.copy()
        return twin

    def assign(self, body: int, spec: BodySpec | None) -> None:
        for part in spec.parts if spec else ():
            if isinstance(part.shape, TriMesh) and len(part.shape.triangles) > 1 << layout.TRIANGLE_BITS:
                raise PhysicsError(
                    f"The solver 'xpbd' takes {1 << layout.TRIANGLE_BITS:,} triangles in one collider, not "
                    f"{len(part.shape.triangles):,}. Split the mesh."
                )
        self._pending[body] = spec

    def flush(self, bodies: AnyArray) -> bool:
        """Returns whether anything changed."""
        if not self._pending:
            return False
        placed: list[int] = []
        for body, spec in self._pending.items():
            for slot in self._slots.pop(body, ()):
                self.remove_row(slot)
            if spec is not None:
                center = spec.mass.center if spec.mass else vec3()
                added = [self._add(body, part, center) for part in spec.parts if not part.sensor]
                self._slots[body] = tuple(slot for slot, _ in added)
                bodies["reach"][body] = max((reach for _, reach in added), default=0.5)
                placed += self._slots[body]
        self._pending.clear()
        self.hulls = self._add_to_pool(self.hulls, Hull, bake_hull, placed)
        self.meshes = self._add_to_pool(self.meshes, TriMesh, bake_mesh, placed)
        return True

    def _add(self, body: int, part: Part, center: vec3) -> tuple[int, float]:
        """Returns its slot, and how far it reaches from the centre of mass."""
        if self.used == 1 << layout.PART_BITS:
            raise PhysicsError(f"The solver 'xpbd' takes {self.used:,} colliders at most. Destroy some bodies.")
        slot = self.add_row(part.shape)
        kind, middle, half, radius = _measure(part.shape)
        tolerance = _TOLERANCE * (min(half) + radius) * {layout.CYLINDER: _ROLLING, layout.MESH: 0}.get(kind, 1)
        position = tuple(part.position - center)
        core = position
        if isinstance(part.shape, Hull):  # The middle of its bounds may be outside it.
            core = tuple(part.position - center + part.rotation * vec3(*part.shape.points.mean(axis=0)))
        self.parts[slot] = (
            *(kind, body, position, tuple(part.rotation), middle, half, radius, core),
            *(tolerance, part.friction, part.restitution, 0),
        )
        return slot, math.hypot(*position) + math.hypot(*middle) + math.hypot(*half) + radius

    def _add_to_pool(
        self, pool: GeometryPool, kind: type[Hull | TriMesh], bake: Callable[[Any], Any], placed: list[int]
    ) -> GeometryPool:
        """Add shapes to a pool. Unused shapes are dropped whenever a new one is added."""
        shapes = {slot: shape for slot in placed if isinstance(shape := self.owners[slot], kind)}
        if any(shape not in pool.spans for shape in shapes.values()):
            shapes = {slot: shape for slot, shape in enumerate(self.owners) if isinstance(shape, kind)}
            pool = pool.holding(list(shapes.values()), bake)
        for slot, shape in shapes.items():
            start, end, *rest = pool.spans[shape]
            self.parts["span"][slot] = start, start + len(shape.points) if isinstance(shape, Hull) else end, *rest
        return pool


def _measure(shape: Shape) -> tuple[int, tuple[float, ...], tuple[float, ...], float]:
    """The shape's kind, the centre and half extents of its core, and the radius around the core."""
    origin = (0.0, 0.0, 0.0)
    match shape:
        case Sphere():
            return layout.SPHERE, origin, origin, shape.radius
        case Capsule():
            return layout.CAPSULE, origin, (0.0, shape.half_height, 0.0), shape.radius
        case Box():
            return layout.BOX, origin, shape.half_size, 0.0
        case Cylinder():
            return layout.CYLINDER, origin, (shape.radius, shape.half_height, shape.radius), 0.0
    low, high = shape.points.min(axis=0).astype(float), shape.points.max(axis=0).astype(float)
    kind = layout.HULL if isinstance(shape, Hull) else layout.MESH
    return kind, tuple((low + high) / 2), tuple((high - low) / 2), 0.0
