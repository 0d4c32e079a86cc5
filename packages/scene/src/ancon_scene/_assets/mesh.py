"""Geometry."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray, ArgumentError, ArrayLike, Asset, Floats, check, freeze, vec3
from ancon_scene._assets import primitives
from ancon_scene._assets.watching import notify_watchers
from ancon_scene._color import rgba_rows

Topology: TypeAlias = Literal["triangles", "lines", "points"]
_CORNERS = {"triangles": 3, "lines": 2, "points": 1}
_WIDTHS = {"normals": 3, "tangents": 4, "uvs": 2, "uvs2": 2, "colors": None, "joints": None, "weights": None}
_MAX_INFLUENCES = 8  # Two attributes of four. Beyond that the weakest bones are dropped.
_MAX_SEGMENTS = 2048
_LARGEST_POINT = 60  # Pixels. Some drivers stop at 63.
_SHAPES = ("cube", "sphere", "capsule", "cylinder", "cone", "plane", "quad")


class BlendShape(NamedTuple):
    """Offsets that are added to a mesh's vertices, times a weight."""

    name: str
    """What `Animator.set_blend_shape_weight` calls it."""
    positions: Floats
    """(n, 3), in metres."""
    normals: Floats | None = None
    """(n, 3), or None to leave the normals alone."""


class Bounds(NamedTuple):
    """An axis-aligned box, given by its minimum and maximum corners."""

    min: vec3
    """The minimum corner, in metres."""
    max: vec3
    """The maximum corner, in metres."""

    @property
    def center(self) -> vec3:
        """The middle of the box."""
        return (self.min + self.max) / 2

    @property
    def size(self) -> vec3:
        """Its full extent along each axis."""
        return self.max - self.min


class Mesh(Asset):
    """Vertices, and the triangles, lines or points between them. Its arrays are frozen: use `update`.

    Args:
        positions: (n, 3), in metres.
        indices: Flat, or a row per triangle, anticlockwise seen from the front. By default, the vertices in order.
        normals: (n, 3). By default they are derived, smooth wherever triangles share a vertex.
        tangents: (n, 4), with the handedness in w. Normal maps work without them.
        uvs: (n, 2), with (0, 0) at a texture's top left. `uvs2` is a second set.
        colors: (n, 3) or (n, 4) in sRGB, from 0 to 1. They multiply the material's colour.
        joints: (n, k) indices into a skin's bones, with their `weights`, which are made to sum to 1.
        blend_shapes: Each has offsets for all n vertices.
        point_size: Pixels across each point, up to 60, in place of 2.
    """

    __slots__ = ("_arrays", "_blend_shapes", "_derived", "_point_size", "_topology", "_version", "name")

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        uvs2: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        blend_shapes: Sequence[BlendShape] = (),
        topology: Topology = "triangles",
        point_size: float | None = None,
        name: str = "Mesh",
    ) -> None:
        self.name = check.text(name, "A mesh's name")
        """What errors call it."""
        self._topology: Topology = check.choice(topology, "The topology", ("triangles", "lines", "points"))
        self._point_size = check.optional(check.number)(point_size, "The size of points", least=1, most=_LARGEST_POINT)
        if point_size is not None and topology != "points":
            raise ArgumentError(f"The mesh {name!r} has {topology}, so it takes no point_size. Give topology='points'.")
        self._arrays: dict[str, AnyArray] = {}
        self._blend_shapes: tuple[BlendShape, ...] = ()
        self._version = 0
        surface = {"normals": normals, "tangents": tangents, "uvs": uvs, "uvs2": uvs2, "colors": colors}
        self.update(positions=positions, indices=indices, joints=joints, weights=weights, **surface)
        self._blend_shapes = tuple(self._checked_shape(shape) for shape in blend_shapes)

    def __repr__(self) -> str:
        return f"<Mesh {self.name!r}: {len(self.positions):,} vertices, {len(self.indices):,} {self._topology}>"

    def update(self, **arrays: ArrayLike | None) -> None:
        """Replace some arrays, named as in the constructor; None removes one. If it raises, nothing changes.

        Normals that were derived are derived anew. Normals that were given stay: pass `normals=None`.
        """
        merged = {**self._arrays}
        for name, values in arrays.items():
            check.choice(name, "The name of a mesh's array", ("positions", "indices", *_WIDTHS))
            merged.pop(name, None)
            if values is not None or name == "positions":
                merged[name] = self._checked(name, values)
        self._check_together(merged)
        if "joints" in merged and arrays.keys() & {"joints", "weights"}:
            merged["joints"], merged["weights"] = _strongest(merged["joints"], merged["weights"])
        self._arrays = {name: freeze(array) for name, array in merged.items()}
        self._derived: dict[str, Any] = {}
        self._version += 1
        notify_watchers(self)

    def _checked(self, name: str, values: Any) -> AnyArray:
        what = f"The {name} of the mesh {self.name!r}"
        if name == "indices":
            corners = _CORNERS[self._topology]
            indices = check.array(values, what, (None, corners) if _has_rows(values) else (None,), np.uint32)
            if indices.size % corners:
                raise ArgumentError(f"{what} number {indices.size}, and {self._topology} need a multiple of {corners}.")
            return indices.reshape(-1, corners)
        array = check.array(values, what, (None, _WIDTHS.get(name, 3)), np.uint16 if name == "joints" else np.float32)
        if name == "colors":
            return rgba_rows(array, what)
        if name == "weights" and array.min(initial=0) < 0:
            raise ArgumentError(f"{what} must not be negative, and one is {array.min()}.")
        return array

    def _check_together(self, arrays: dict[str, AnyArray]) -> None:
        count, corners, mesh = len(arrays["positions"]), _CORNERS[self._topology], f"The mesh {self.name!r}"
        per_vertex = {name: array for name, array in arrays.items() if name != "indices"}
        for name, array in (*per_vertex.items(), *(("blend-shape offsets", s.positions) for s in self._blend_shapes)):
            if len(array) != count:
                raise ArgumentError(f"{mesh} has {count} positions but {len(array)} {name}. Give one per vertex.")
        if "indices" not in arrays and count % corners:
            raise ArgumentError(f"{mesh} has {count} vertices, not a multiple of {corners}. Give it indices.")
        if "indices" in arrays and arrays["indices"].size and arrays["indices"].max() >= count:
            raise ArgumentError(f"{mesh} has the index {arrays['indices'].max()}, but only {count} vertices.")
        if getattr(arrays.get("joints"), "shape", None) != getattr(arrays.get("weights"), "shape", None):
            raise ArgumentError(f"{mesh} needs joints and weights together, with the same shape.")

    def _checked_shape(self, shape: BlendShape) -> BlendShape:
        name, positions, normals = check.instance(shape, "Each blend shape", BlendShape)
        what, size = f"The blend shape {name!r} of {self.name!r}", self.positions.shape
        checked_normals = None if normals is None else freeze(check.array(normals, what, size))
        return BlendShape(name, freeze(check.array(positions, what, size)), checked_normals)

    @property
    def version(self) -> int:
        """Advances with each `update`."""
        return self._version

    @property
    def topology(self) -> Topology:
        """What the indices describe."""
        return self._topology

    @property
    def point_size(self) -> float | None:
        """Pixels across each point, or None for the usual 2."""
        return self._point_size

    @property
    def positions(self) -> Floats:
        """(n, 3)."""
        return self._arrays["positions"]

    @property
    def indices(self) -> AnyArray:
        """uint32, with a row of 3 per triangle, of 2 per line or of 1 per point."""
        if "indices" not in self._arrays and "indices" not in self._derived:
            in_order = np.arange(len(self.positions), dtype=np.uint32)
            self._derived["indices"] = freeze(in_order.reshape(-1, _CORNERS[self._topology]))
        return self._arrays.get("indices", self._derived.get("indices"))  # type: ignore[return-value]

    @property
    def normals(self) -> Floats:
        """(n, 3). Zero where there is no surface to derive one from; such vertices are drawn unlit."""
        if "normals" not in self._arrays and "normals" not in self._derived:
            self._derived["normals"] = freeze(_smooth_normals(self.positions, self.indices))
        return self._arrays.get("normals", self._derived.get("normals"))  # type: ignore[return-value]

    @property
    def tangents(self) -> Floats | None:
        """(n, 4), or None."""
        return self._arrays.get("tangents")

    @property
    def uvs(self) -> Floats | None:
        """(n, 2), or None."""
        return self._arrays.get("uvs")

    @property
    def uvs2(self) -> Floats | None:
        """(n, 2), or None."""
        return self._arrays.get("uvs2")

    @property
    def colors(self) -> Floats | None:
        """(n, 4) in sRGB, or None."""
        return self._arrays.get("colors")

    @property
    def joints(self) -> AnyArray | None:
        """uint16 (n, 4) or (n, 8), or None."""
        return self._arrays.get("joints")

    @property
    def weights(self) -> Floats | None:
        """The shape of `joints`, each row summing to 1; or None."""
        return self._arrays.get("weights")

    @property
    def blend_shapes(self) -> tuple[BlendShape, ...]:
        """In the order of `SkinnedMeshRenderer.blend_weights`."""
        return self._blend_shapes

    @property
    def bounds(self) -> Bounds:
        """The box around its positions."""
        if "bounds" not in self._derived:
            by_axis = np.ascontiguousarray(self.positions.T) if len(self.positions) else np.zeros((3, 1))
            corners = (freeze(vec3(*corner.tolist())) for corner in (by_axis.min(axis=1), by_axis.max(axis=1)))
            self._derived["bounds"] = Bounds(*corners)
        return self._derived["bounds"]  # type: ignore[no-any-return]

    def _last_joint(self) -> int:
        if "last_joint" not in self._derived:
            self._derived["last_joint"] = self._arrays["joints"].max(initial=0)
        return int(self._derived["last_joint"])

    def copy(self) -> "Mesh":
        """A mesh of its own with the same arrays, which may be updated."""
        given: dict[str, Any] = {**self._arrays, "blend_shapes": self._blend_shapes, "point_size": self._point_size}
        return Mesh(**given, topology=self._topology, name=self.name)

    def save_state(self) -> dict[str, Any]:
        shapes = [list(shape) for shape in self._blend_shapes]
        size = {} if self._point_size is None else {"point_size": self._point_size}
        return {"name": self.name, "topology": self._topology, **size, **self._arrays, "blend_shapes": shapes}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Any:
        options = dict(state)
        if "shape" in options:
            return getattr(Mesh, check.choice(options.pop("shape"), "A mesh's shape", _SHAPES))(**options)
        options["blend_shapes"] = [BlendShape(*shape) for shape in options.get("blend_shapes", ())]
        return cls(**options)

    @staticmethod
    def point_cloud(points: ArrayLike, colors: ArrayLike | None = None, *, size: float | None = None) -> "Mesh":
        """Points from an array of any shape that ends in 3, each `size` pixels across. Any not finite is skipped.

        `colors` has one for each point: sRGB from 0 to 1, or uint8 as a capture gives.
        """
        try:
            positions = np.asarray(points, np.float64)
            rows = None if colors is None else np.asarray(colors)
        except (TypeError, ValueError):
            positions, rows = np.zeros(()), None
        if positions.shape[-1:] != (3,) or (rows is not None and rows.shape[:-1] != positions.shape[:-1]):
            raise ArgumentError("A point cloud needs an array of numbers that ends in 3, and any colours in its shape.")
        kept = np.isfinite(positions).all(axis=-1)
        if rows is not None:
            rows = rows[kept] / 255 if rows.dtype == np.uint8 else rows[kept]
        return Mesh(positions[kept], colors=rows, topology="points", point_size=size, name="Point cloud")

    # The primitive shapes. Equal calls give one shared mesh, so that all its users are drawn together.

    @staticmethod
    def cube() -> "Mesh":
        """A cube of side 1."""
        return _shape("cube")

    @staticmethod
    def sphere(*, segments: int = 32) -> "Mesh":
        """A sphere of diameter 1, with `segments` around its equator."""
        return _shape("sphere", _segments(segments, 3))

    @staticmethod
    def capsule(*, height: float = 1.0, diameter: float = 0.5, segments: int = 32) -> "Mesh":
        """A capsule along Y whose `height` includes its caps. It takes sizes because scaling would squash them."""
        diameter = check.number(diameter, "A capsule's diameter", above=0)
        height = check.number(height, "A capsule's height, which includes its caps,", least=diameter)
        return _shape("capsule", height, diameter, _segments(segments, 3))

    @staticmethod
    def cylinder(*, segments: int = 32) -> "Mesh":
        """A cylinder along Y, of height 1 and diameter 1."""
        return _shape("cylinder", _segments(segments, 3))

    @staticmethod
    def cone(*, segments: int = 32) -> "Mesh":
        """A cone of height 1 and diameter 1, with its tip up."""
        return _shape("cone", _segments(segments, 3))

    @staticmethod
    def plane(*, segments: int = 1) -> "Mesh":
        """A square of side 1 that faces up, cut into `segments` each way."""
        return _shape("plane", _segments(segments, 1))

    @staticmethod
    def quad() -> "Mesh":
        """An upright square of side 1 that faces +Z."""
        return _shape("quad")


class _SharedMesh(Mesh):
    """Every app in the process may hold it, so it never changes."""

    __slots__ = ("_sizes",)
    _sizes: tuple[Any, ...]

    def save_state(self) -> dict[str, Any]:
        names = ("height", "diameter", "segments")[3 - len(self._sizes) :]
        return {"shape": self.name, **dict(zip(names, self._sizes, strict=True))}

    def update(self, **arrays: ArrayLike | None) -> None:
        if self._version:
            raise ArgumentError(f"Mesh.{self.name}() is shared, so it cannot be updated. Update a copy() of it.")
        super().update(**arrays)


@lru_cache(maxsize=256)
def _shape(name: str, *sizes: Any) -> Mesh:
    builders: dict[str, Any] = {
        "sphere": lambda segments: primitives.capsule(1, 1, segments),
        "plane": lambda segments: primitives.face((0, 1, 0), (0, 0, -1), 0, segments),
        "quad": lambda: primitives.face((0, 0, 1), (0, 1, 0)),
    }
    shape = (builders.get(name) or getattr(primitives, name))(*sizes)
    mesh = _SharedMesh(shape.positions, shape.indices, normals=shape.normals, uvs=shape.uvs, name=name)
    mesh._sizes = sizes
    return mesh


def _has_rows(values: Any) -> bool:
    try:
        return bool(values.ndim > 1) if isinstance(values, np.ndarray) else hasattr(values[0], "__len__")
    except (TypeError, LookupError):  # Empty, or no sequence, which the array check then reports.
        return False


def _segments(count: int, least: int) -> int:
    return check.integer(count, "segments", least=least, most=_MAX_SEGMENTS)


def _smooth_normals(positions: Floats, indices: AnyArray) -> Floats:
    """Each vertex gets the sum of its triangles' normals, weighted by area."""
    sums = np.zeros(positions.shape)
    if indices.shape[1] == 3:
        a, b, c = np.asarray(positions, np.float64)[indices.T]
        faces = np.cross(b - a, c - a)
        for axis in range(3):
            sums[:, axis] = np.bincount(indices.ravel(), faces[:, axis].repeat(3), len(positions))
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    return (sums / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def _strongest(joints: AnyArray, weights: Floats) -> tuple[AnyArray, Floats]:
    """Keep the four or eight strongest influences of each vertex, summing to 1. A vertex with no weight follows its
    first joint.
    """
    if joints.shape[1] > 4:
        order = np.argsort(-weights, axis=1, kind="stable")[:, :_MAX_INFLUENCES]
        joints, weights = np.take_along_axis(joints, order, 1), np.take_along_axis(weights, order, 1)
    width = _MAX_INFLUENCES if weights[:, 4:].any() else 4
    padding = ((0, 0), (0, max(width - joints.shape[1], 0)))
    joints, weights = np.pad(joints[:, :width], padding), np.pad(weights[:, :width], padding)
    weights[weights.sum(axis=1) == 0, 0] = 1
    joints[weights == 0] = 0  # Exporters leave any number there.
    return joints, weights / weights.sum(axis=1, keepdims=True)
