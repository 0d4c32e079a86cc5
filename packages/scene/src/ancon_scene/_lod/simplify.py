"""Makes coarser copies of a mesh, by collapsing edges in the order of their quadric error.

A collapse moves one end of an edge onto the other, so every vertex that is left is one of the mesh's own, with its
UVs, normal, bones and blend shapes. Each pass makes many collapses, no two of which move the same triangle.
"""

from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from ancon import AnyArray, Rows
from ancon_scene._assets.mesh import BlendShape, Mesh

_MIN_TRIANGLES = 32  # Triangles. Fewer save nothing beside the cost of an instance.
_MIN_ERROR, _MAX_ERROR = 1e-4, 0.25  # As a fraction of the mesh's diameter, like every length here.
_GROWTH = 1.25  # The factor by which the allowed error grows whenever a pass finds little to collapse.
_BORDER_WEIGHT = 4.0  # An outline that moves can open a crack to the next mesh.
_SHADING_WEIGHT = 1.25  # A normal may be out by 0.1 over eight pixels. With less weight, bumps are seen to fade.
_MAX_CONTRAST = 0.25  # So any change of shading passes in a triangle of three pixels.
_LONGEST_UV = 2.0  # The length of a whole texture. A palette's UVs have next to no area, and would give any length.
_NEXT = [1, 2, 0]


class Level(NamedTuple):
    mesh: Mesh
    error: float  # How far it deviates from the full mesh, as a fraction of that mesh's diameter.


def simplify(mesh: Mesh, most: int) -> list[Level]:
    """Up to `most` levels, each with half the triangles of the one before, or fewer."""
    if mesh.topology != "triangles" or len(mesh.indices) < 2 * _MIN_TRIANGLES or not glm.length(mesh.bounds.size):
        return []
    surface, levels = _Surface(mesh), list[Level]()
    allowed, last = _MIN_ERROR, len(mesh.indices)
    while allowed < _MAX_ERROR and last >= 2 * _MIN_TRIANGLES and len(levels) < most and len(surface.faces):
        before = len(surface.faces)
        surface.collapse(allowed)
        if len(surface.faces) > 0.85 * before:
            allowed *= _GROWTH
            if 0 < len(surface.faces) <= last // 2:
                last = len(surface.faces)
                levels.append(Level(_part(mesh, surface.faces, len(levels) + 1), surface.error))
    return levels


class _Surface:
    """The mesh being simplified. Vertices at one position form a point; a point's vertices that differ only in their
    normals form a wedge.
    """

    def __init__(self, mesh: Mesh) -> None:
        self.error = 0.0
        self._random = np.random.default_rng(0)
        diameter = glm.length(glm.dvec3(mesh.bounds.size))
        self._places = (np.asarray(mesh.positions, float) - tuple(mesh.bounds.center)) / diameter
        self._normals = np.asarray(mesh.normals, float)
        bones, shapes = self._signatures(mesh, diameter)
        uvs = [np.asarray(each, float) for each in (mesh.uvs, mesh.uvs2) if each is not None]
        colors = [] if mesh.colors is None else [np.asarray(mesh.colors)]
        handedness = [] if mesh.tangents is None else [np.asarray(mesh.tangents)[:, 3:]]
        self._points = _numbered([self._places, *bones, *shapes])
        self._wedges = _numbered([self._points[:, None], *uvs, *colors, *handedness])
        self._by_wedge = self._wedges.argsort(kind="stable")
        self._wedge_starts = np.concatenate(([0], np.bincount(self._wedges).cumsum()))
        faces = np.asarray(mesh.indices).astype(np.intp)
        self.faces = faces[(self._points[faces] != self._points[faces[:, _NEXT]]).all(axis=1)]
        # A change in the first of these is a length. One in the second shows as far as its triangle is large.
        self._lengths = np.column_stack([self._places[:, :0], *shapes, *(uv * self._uv_length(uv) for uv in uvs)])
        self._shading = np.column_stack([self._normals, *colors, *bones])
        self._terms = np.empty((self._points.max() + 1, 10))
        self._terms[self._points] = _products(np.column_stack((self._places, np.ones(len(self._places)))))
        self._terms[:, [1, 2, 3, 5, 6, 8]] *= 2
        self._quadrics, self._areas = self._first_quadrics()

    def collapse(self, allowed: float) -> None:
        """One pass, of collapses that each err by no more than `allowed`."""
        corners = self._points[self.faces]
        targets, errors = self._choose(corners, allowed)
        faces, at = (targets[corners] >= 0).nonzero()
        triangles = self.faces[faces[:, None], (at[:, None] + (0, 1, 2)) % 3]  # The corner that moves comes first.
        movers = self._points[triangles[:, 0]]
        meets = self._points[triangles] == targets[movers, None]
        dies = meets.any(axis=1)
        # The triangles along an edge say which wedge each becomes. Any other wedge would tear a seam.
        old, new = self._wedges[triangles[dies, 0]], self._wedges[triangles[meets]]
        becomes = np.full(len(self._wedge_starts), -1)
        becomes[old] = new
        wedges = becomes[self._wedges[triangles[:, 0]]]
        errors[movers[wedges < 0]] = errors[movers[dies][becomes[old] != new]] = np.inf
        stays = (~dies & (errors[movers] <= allowed)).nonzero()[0]
        vertices = self._try(triangles[stays], wedges[stays], errors)
        made = errors <= allowed
        self.faces[faces[stays], at[stays]] = np.where(made[movers[stays]], vertices, triangles[stays, 0])
        self.faces = np.delete(self.faces, faces[dies & made[movers]], axis=0)
        np.add.at(self._quadrics, targets[made], self._quadrics[made])
        np.add.at(self._areas, targets[made], self._areas[made])
        self.error = float(errors[made].max(initial=self.error))

    def _choose(self, corners: Rows, allowed: float) -> tuple[Rows, AnyArray]:
        """For each point: the point that it collapses to, or -1; and the error of that. No two collapsing points are
        neighbours.
        """
        count, starts, ends = len(self._areas), corners.ravel(), corners[:, _NEXT].ravel()
        costs = np.einsum("ij,ij->i", self._quadrics.take(starts, 0), self._terms.take(ends, 0)) / self._areas[starts]
        cheap = (costs <= allowed**2).nonzero()[0]
        # With some noise, a point whose best collapse is refused tries another in the next pass.
        noisy = (costs[cheap] + allowed**2 / 8) * self._random.uniform(1, 2, len(cheap))
        least, targets, errors = np.full(count, np.inf), np.full(count, -1), np.full(count, np.inf)
        np.minimum.at(least, starts[cheap], noisy)
        best = cheap[noisy == least[starts[cheap]]]
        targets[starts[best]], errors[starts[best]] = ends[best], np.sqrt(np.abs(costs[best]))
        waiting, going = targets >= 0, np.zeros(count, np.bool_)
        for _ in range(3):  # Luby's rounds: each takes those that beat all their neighbours.
            rivals = waiting[starts] & waiting[ends]
            starts, ends, winning = starts[rivals], ends[rivals], waiting.copy()
            winning[np.where(least[starts] < least[ends], ends, starts)] = False
            going |= winning
            waiting &= ~winning
            waiting[ends[winning[starts]]] = waiting[starts[winning[ends]]] = False
        return np.where(going, targets, -1), np.where(going, errors, np.inf)

    def _try(self, triangles: Rows, wedges: Rows, errors: AnyArray) -> Rows:
        """The vertices that the first corners get in `wedges`. The resulting visual error is added to `errors`."""
        movers, (old, b, c) = self._points[triangles[:, 0]], self._places[triangles.T]
        a = self._places[self._by_wedge[self._wedge_starts[wedges]]]
        was, normals = np.cross(b - old, c - old), np.cross(b - a, c - a)
        squares, old_squares = _dots(normals, normals), _dots(was, was)
        errors[movers[(_dots(was, normals) <= 0.25 * np.sqrt(squares * old_squares)) & (old_squares > 0)]] = np.inf
        vertices = self._most_facing(wedges, normals)
        # The old vertex is compared with what the new triangle that lies under it shows there.
        shares = np.array([_dots(np.cross(p - old, q - old), normals) for p, q in ((b, c), (c, a), (a, b))])
        inside, deepest = shares.min(axis=0) / (squares + 1e-300), np.full(len(errors), -np.inf)
        np.maximum.at(deepest, movers, inside)
        under = (inside == deepest[movers]).nonzero()[0]
        shares = shares[:, under].clip(1e-300)
        shares /= shares.sum(axis=0)
        new = np.array((vertices[under], *triangles[under, 1:].T))
        shading = self._shading, _MAX_CONTRAST, _SHADING_WEIGHT * squares[under] ** 0.25
        for values, most, weight in ((self._lengths, np.inf, 1), shading):
            change = np.einsum("kn,knv->nv", shares, values[new]) - values[triangles[under, 0]]
            np.maximum.at(errors, movers[under], np.sqrt(_dots(change, change)).clip(0, most) * weight)
        return vertices

    def _most_facing(self, wedges: Rows, normals: AnyArray) -> Rows:
        """Of each wedge, the vertex whose normal is nearest the one given, which keeps hard edges hard."""
        starts = self._wedge_starts[wedges]
        counts = self._wedge_starts[wedges + 1] - starts
        owners = np.arange(len(wedges)).repeat(counts)
        vertices = self._by_wedge[np.arange(len(owners)) + (starts + counts - counts.cumsum()).repeat(counts)]
        facing, most = _dots(self._normals[vertices], normals[owners]), np.full(len(wedges), -np.inf)
        np.maximum.at(most, owners, facing)
        chosen, best = np.empty(len(wedges), np.intp), facing == most[owners]
        chosen[owners[best]] = vertices[best]
        return chosen

    def _first_quadrics(self) -> tuple[AnyArray, AnyArray]:
        """For each point, the planes of its triangles, and planes that stand on its borders and seams; and its area."""
        corners, count = self._places[self.faces], len(self._terms)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.sqrt(_dots(normals, normals))
        points, wedges = self._points[self.faces], self._wedges[self.faces]
        quadrics = _sums(points, _planes(normals, corners[:, 0]) * areas[:, None], count)
        faces, at = _unpaired(wedges).nonzero()
        starts, along = corners[faces, at], corners[faces, (at + 1) % 3] - corners[faces, at]
        weights = _dots(along, along) * np.where(_unpaired(points)[faces, at], _BORDER_WEIGHT, 1)
        ends = np.column_stack((points[faces, at], points[faces, (at + 1) % 3]))
        quadrics += _sums(ends, _planes(np.cross(along, normals[faces]), starts) * weights[:, None], count)
        return quadrics, _sums(points, areas[:, None], count)[:, 0] + 1e-30

    def _uv_length(self, uvs: AnyArray) -> float:
        a, b, c = self._places[self.faces.T]
        u, v = (uvs[self.faces[:, 1:]] - uvs[self.faces[:, :1]]).transpose(1, 0, 2)
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()
        return min(float(area / (np.abs(u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]).sum() + 1e-30)) ** 0.5, _LONGEST_UV)

    def _signatures(self, mesh: Mesh, diameter: float) -> tuple[list[AnyArray], list[AnyArray]]:
        """Random mixtures of a vertex's bones and of its blend shapes, which differ about as much as those do."""
        bones, shapes = [], []
        if mesh.joints is not None and mesh.weights is not None:
            marks = self._random.normal(0, 0.35, (int(mesh.joints.max()) + 1, 4))
            bones.append(np.einsum("vk,vki->vi", mesh.weights, marks[mesh.joints]).round(4))
        if mesh.blend_shapes:
            turns = np.linalg.qr(self._random.normal(size=(len(mesh.blend_shapes), 3, 3)))[0]
            shapes.append(sum(each.positions @ turn for each, turn in zip(mesh.blend_shapes, turns, strict=True)))
        return bones, [np.asarray(each) / diameter for each in shapes]


def _numbered(columns: list[AnyArray]) -> Rows:
    """Equal rows get one number, though rounding may have left them a little apart."""
    rows = np.column_stack(columns).round(6) + 0.0  # Which turns -0 into 0.
    return np.unique(rows.view(f"V{rows.strides[0]}")[:, 0], return_inverse=True)[1]


def _unpaired(corners: Rows) -> AnyArray:
    """For the edge from each corner to the next: whether no triangle has it the other way round."""
    following, count = corners[:, _NEXT], corners.max(initial=0) + 1
    return ~np.isin(corners * count + following, following * count + corners)


def _dots(first: AnyArray, second: AnyArray) -> AnyArray:
    result: AnyArray = np.einsum("ij,ij->i", first, second)
    return result


def _products(rows: AnyArray) -> AnyArray:
    first, second = np.triu_indices(4)
    result: AnyArray = rows[:, first] * rows[:, second]
    return result


def _planes(normals: AnyArray, places: AnyArray) -> AnyArray:
    units = normals / (np.sqrt(_dots(normals, normals))[:, None] + 1e-300)
    return _products(np.column_stack((units, -_dots(units, places))))


def _sums(owners: Rows, values: AnyArray, count: int) -> AnyArray:
    """Each row of `values` is added to every point in its row of `owners`."""
    columns = [np.bincount(owners.ravel(), column.repeat(owners.shape[1]), count) for column in values.T]
    return np.column_stack(columns)


def _part(mesh: Mesh, faces: Rows, number: int) -> Mesh:
    kept, indices = np.unique(faces, return_inverse=True)
    arrays: dict[str, Any] = {name: array[kept] for name, array in mesh._arrays.items() if name != "indices"}
    shapes = [
        BlendShape(name, positions[kept], None if normals is None else normals[kept])
        for name, positions, normals in mesh.blend_shapes
    ]
    arrays |= {"normals": mesh.normals[kept], "indices": indices.reshape(-1, 3)}
    return Mesh(**arrays, blend_shapes=shapes, name=f"{mesh.name} (level {number})")
