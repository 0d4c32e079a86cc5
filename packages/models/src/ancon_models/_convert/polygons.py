"""Polygons as the points, lines and triangles that can be drawn."""

import numpy as np
from mapbox_earcut import triangulate_float64

from ancon import AnyArray

_FLAT = 1e-7  # The fraction of a polygon's area below which a triangle counts as degenerate.


def primitives(positions: AnyArray, corners: AnyArray, sizes: AnyArray) -> list[tuple[AnyArray, AnyArray]]:
    """Points, lines and triangles, each as its faces and the polygon that each face is from.

    `corners` indexes `positions`, one polygon after another, and `sizes` counts the corners of each.
    """
    starts = np.cumsum(sizes) - sizes
    by_kind: dict[int, list[tuple[AnyArray, AnyArray]]] = {}
    for size in np.unique(sizes[sizes > 0]).tolist():
        polygons = np.flatnonzero(sizes == size)
        faces = corners[starts[polygons, None] + np.arange(size)]
        if size > 3:
            faces, owners = _triangulated(positions, faces)
            polygons = polygons[owners]
        by_kind.setdefault(min(size, 3), []).append((faces, polygons))
    found = []
    for pieces in by_kind.values():
        faces, polygons = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(polygons, kind="stable")
        found.append((faces[order], polygons[order]))
    return found


def _triangulated(positions: AnyArray, polygons: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Triangles for (n, size) polygons, and the row that each is from. A fan is used unless it folds over."""
    size = polygons.shape[1]
    normals, folded = _fans(positions[polygons])
    if size == 4:  # A concave quad needs only its other diagonal. A twisted one may fold on both.
        own, other = polygons[folded], np.roll(polygons[folded], -1, axis=1)
        polygons = polygons.copy()
        polygons[folded] = np.where((_quad_areas(positions, other) < _quad_areas(positions, own))[:, None], other, own)
        folded = np.zeros_like(folded)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, size - 1)])
    triangles, rows = [polygons[~folded][:, fan].reshape(-1, 3)], [np.flatnonzero(~folded).repeat(size - 2)]
    for row in np.flatnonzero(folded).tolist():
        triangles.append(polygons[row][_ears(positions[polygons[row]], normals[row])])
        rows.append(np.full(len(triangles[-1]), row))
    return np.concatenate(triangles), np.concatenate(rows)


def _quad_areas(positions: AnyArray, quads: AnyArray) -> AnyArray:
    """Twice the area of the two triangles that meet at each one's first corner."""
    first, second = (np.linalg.norm(face_areas(positions, quads[:, half]), axis=1) for half in ([0, 1, 2], [0, 2, 3]))
    areas: AnyArray = first + second
    return areas


def _fans(outlines: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Each outline's normal, and whether a fan from its first corner has a triangle that faces the other way."""
    spokes = (outlines[:, 1:] - outlines[:, :1]).astype(np.float64)
    areas = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = areas.sum(axis=1)
    facing = np.einsum("nti,ni->nt", areas, normals)
    return normals, (facing < -_FLAT * facing.sum(axis=1, keepdims=True)).any(axis=1)


def _ears(outline: AnyArray, normal: AnyArray) -> AnyArray:
    """Ear clipping: triangles that fill the outline and wind as it does."""
    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1), np.float64)
    triangles: AnyArray = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    return triangles if (face_areas(outline, triangles) @ normal).sum() >= 0 else triangles[:, ::-1]


def face_areas(positions: AnyArray, triangles: AnyArray) -> AnyArray:
    """Each triangle's normal, as long as twice its area."""
    a, b, c = positions[triangles.T].astype(np.float64)
    return np.cross(b - a, c - a)


def unit_vectors(vectors: AnyArray) -> AnyArray:
    """Normalise vectors. Those with no direction become zero."""
    finite = np.where(np.isfinite(vectors), vectors, 0)
    result: AnyArray = finite / np.maximum(np.linalg.norm(finite, axis=1, keepdims=True), 1e-30)
    return result


def equal_rows(arrays: list[AnyArray]) -> tuple[AnyArray, AnyArray]:
    """The first of each set of rows that agree in every array, in order; and the set that each row is in."""
    rows = np.ascontiguousarray(np.hstack(arrays, dtype=np.float32)) + np.float32(0)  # Adding zero turns -0 into 0.
    _, firsts, groups = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[groups]
