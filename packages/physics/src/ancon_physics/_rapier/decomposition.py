"""A concave mesh as convex pieces, through Rapier's V-HACD."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import rapier3d as rapier

from ancon import AnyArray, ArgumentError, Floats
from ancon_physics._rapier.geometry import hull_of, native
from ancon_physics.solver import Hull, TriMesh

MAX_DECOMPOSED_TRIANGLES = 100_000  # The pieces are found on a grid of 64 cells a side, so more add only time.
_SLIVER = 1e-6  # A fraction of the whole hull's volume. A smaller piece is dropped.


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A mesh, and the hulls that stand for it."""

    points: Floats
    triangles: AnyArray
    hulls: tuple[Hull, ...]


def decompose(mesh: TriMesh) -> Decomposition:
    if len(mesh.triangles) > MAX_DECOMPOSED_TRIANGLES:
        raise ArgumentError(
            f"A convex decomposition takes at most {MAX_DECOMPOSED_TRIANGLES:,} triangles, not "
            f"{len(mesh.triangles):,}. Give it a simpler mesh."
        )
    return Decomposition(mesh.points, mesh.triangles, _hulls(mesh.points.tobytes(), mesh.triangles.tobytes()))


@lru_cache(maxsize=16)  # By content, so that neither a load nor a level that spawns it again repeats the work.
def _hulls(point_bytes: bytes, triangle_bytes: bytes) -> tuple[Hull, ...]:
    points = np.frombuffer(point_bytes, np.float32).reshape(-1, 3)
    triangles = np.frombuffer(triangle_bytes, np.uint32).reshape(-1, 3)
    whole, hulls = hull_of(points), []  # This refuses a flat mesh.
    compound = rapier.SharedShape.convex_decomposition(points.copy(), triangles.copy()).as_compound()
    for _, shape in compound.shapes() if compound else ():  # Each is in the mesh's own space.
        if (piece := shape.as_convex_polyhedron()) is not None:
            with suppress(ArgumentError):  # A flat piece, from a part of the mesh that has no thickness.
                hulls.append(hull_of(piece.to_trimesh()[0]))
    return tuple(hull for hull in hulls if _volume(hull) > _SLIVER * _volume(whole)) or (whole,)


def _volume(hull: Hull) -> float:
    return native(hull).mass_properties(1.0).mass
