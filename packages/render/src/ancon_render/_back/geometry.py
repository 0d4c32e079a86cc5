"""Meshes on the GPU. Those with the same attributes share buffers, so one call can draw many different ones."""

from collections.abc import Mapping
from operator import attrgetter
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

import numpy as np

from ancon import AnyArray
from ancon_render._back.tangents import smooth_tangents
from ancon_render._contract import Buffer, Device, VertexInput
from ancon_render._descriptors import BufferLayout, VertexLayout
from ancon_scene import Mesh, to_linear

Layout = tuple[tuple[str, ...], str]  # The attributes' names, and the topology.
# In the order of their locations in `vertex.glsl`, with their widths.
_ATTRIBUTES = {
    "positions": 3,
    "normals": 3,
    "uvs": 2,
    "uvs2": 2,
    "tangents": 4,
    "colors": 4,
    "joints": 4,
    "weights": 4,
    "more_joints": 4,
    "more_weights": 4,
}
_PLACES = {name: (location, width) for location, (name, width) in enumerate(_ATTRIBUTES.items())}
_PLACES["point_sizes"] = _PLACES["tangents"][0], 1  # Every location is taken, and a point has no use for a tangent.
_MATRICES = BufferLayout(64, True, tuple((10 + column, 3, 16 * column) for column in range(4)))
_EXTRAS = BufferLayout(32, True, ((14, 4, 0), (15, 4, 16)))


class Instances:
    """The per-object attributes of some draws."""

    def __init__(self, device: Device) -> None:
        self.matrices, self.extras = device.buffer("geometry"), device.buffer("geometry")


class Placement:
    """Where one mesh lies in an arena."""

    __slots__ = ("__weakref__", "arena", "first_index", "first_vertex", "indices", "version", "vertices")

    def __init__(self, arena: "Arena", vertices: int, indices: int) -> None:
        self.arena, self.vertices, self.indices = arena, vertices, indices
        self.first_vertex = self.first_index = self.version = 0
        arena.live_vertices += vertices

    def __del__(self) -> None:
        self.arena.live_vertices -= self.vertices


class Arena:
    """The shared buffers of any number of meshes. It is freed with the last of them."""

    def __init__(self, device: Device, layout: Layout) -> None:
        self.layout, self._device = layout, device
        self.defines = frozenset(
            f"ANCON_{name.upper()}"
            for name in (*layout[0], layout[1])
            if name in ("uvs", "uvs2", "tangents", "colors", "more_joints", "points", "point_sizes")
        )
        self.blend_shapes: Buffer | None = None
        self.shared = False
        self.live_vertices = 0
        self.repacks = 0  # Each moves the meshes.
        self._placements: WeakSet[Placement] = WeakSet()
        self._inputs: WeakKeyDictionary[Instances, VertexInput] = WeakKeyDictionary()
        self._stride = 0
        self._used = self._room = (0, 0)  # Vertices and indices.
        own = []
        for name in layout[0]:
            location, width = _PLACES[name]
            own.append((location, width, self._stride))
            self._stride += 4 * width
        self._vertex_layout = VertexLayout(
            layout[1], (BufferLayout(self._stride, False, tuple(own)), _MATRICES, _EXTRAS)
        )
        self._vertices, self._indices = device.buffer("geometry"), device.buffer("geometry")

    def vertex_input(self, instances: Instances) -> VertexInput:
        """Its vertex input, valid until it is repacked."""
        if instances not in self._inputs:
            buffers = self._vertices, instances.matrices, instances.extras
            self._inputs[instances] = self._device.vertex_input(self._vertex_layout, buffers, self._indices)
        return self._inputs[instances]

    def fill(self, vertices: AnyArray, indices: AnyArray) -> Placement:
        """Make this mesh the only one."""
        self._vertices.write(vertices)
        self._indices.write(indices)
        return Placement(self, len(vertices), indices.size)

    def add(self, vertices: AnyArray, indices: AnyArray) -> Placement:
        """Add a mesh. Other meshes may move."""
        placement = Placement(self, len(vertices), indices.size)
        if self._used[0] + placement.vertices > self._room[0] or self._used[1] + placement.indices > self._room[1]:
            self._repack(placement.vertices, placement.indices)
        self._append(placement)
        self._vertices.patch(placement.first_vertex * self._stride, vertices)
        self._indices.patch(placement.first_index * 4, indices)
        self._placements.add(placement)
        return placement

    def trim(self) -> bool:
        """Free memory if most of the meshes were removed. Returns whether the rest moved."""
        if sparse := self.live_vertices * 4 < self._room[0]:
            self._repack(0, 0)
        return sparse

    def _append(self, placement: Placement) -> None:
        placement.first_vertex, placement.first_index = self._used
        self._used = self._used[0] + placement.vertices, self._used[1] + placement.indices

    def _repack(self, more_vertices: int, more_indices: int) -> None:
        placements = sorted(self._placements, key=attrgetter("first_vertex"))
        old = np.array([(each.first_vertex, each.first_index) for each in placements], np.int64).reshape(-1, 2)
        sizes = np.array([(each.vertices, each.indices) for each in placements], np.int64).reshape(-1, 2)
        vertex_count, index_count = sizes.sum(axis=0).tolist()
        self._used, self._room = (0, 0), (2 * vertex_count + more_vertices, 2 * index_count + more_indices)
        vertices = self._device.buffer("geometry", self._room[0] * self._stride)
        indices = self._device.buffer("geometry", self._room[1] * 4)
        vertices.copy_from(self._vertices, _packed(old[:, 0] * self._stride, sizes[:, 0] * self._stride))
        indices.copy_from(self._indices, _packed(old[:, 1] * 4, sizes[:, 1] * 4))
        for placement in placements:
            self._append(placement)
        self._vertices, self._indices = vertices, indices
        self._inputs.clear()
        self.repacks += 1


def _packed(starts: AnyArray, sizes: AnyArray) -> list[list[int]]:
    """The copies that close the gaps between some ascending spans: from, to and length. Adjacent spans are merged."""
    moves = np.column_stack((starts, sizes.cumsum() - sizes, sizes))
    firsts = np.diff(moves[:, 0] - moves[:, 1], prepend=-1).nonzero()[0]
    moves = moves[firsts]
    moves[:, 2] = np.diff(moves[:, 1], append=sizes.sum())
    result: list[list[int]] = moves.tolist()
    return result


class Geometry:
    def __init__(self, device: Device) -> None:
        self.version = 0  # Advances when placements have moved.
        self._device = device
        self._placements: WeakKeyDictionary[Mesh, Placement] = WeakKeyDictionary()
        self._with_tangents: WeakKeyDictionary[Mesh, Placement] = WeakKeyDictionary()
        self._shared: WeakValueDictionary[Layout, Arena] = WeakValueDictionary()

    def place(self, mesh: Mesh, tangents: bool = False) -> Placement:
        """A mesh's up-to-date placement. With `tangents`, a mesh that lacks them gets a second placement with generated
        ones.
        """
        tangents = tangents and mesh.tangents is None and mesh.uvs is not None and mesh.indices.shape[1:] == (3,)
        placements = self._with_tangents if tangents else self._placements
        old = placements.get(mesh)
        if old is not None and old.version == mesh.version:
            return old
        arrays = _arrays(mesh, tangents)
        layout = (tuple(arrays), mesh.topology)
        vertices, indices = self._device.arrange(mesh.topology, interleaved(arrays), np.ascontiguousarray(mesh.indices))
        if old is None and indices.size and not mesh.blend_shapes:
            arena = self._shared.get(layout)
            if arena is None:
                arena = self._shared[layout] = Arena(self._device, layout)
                arena.shared = True
            repacks = arena.repacks
            placement = arena.add(vertices, indices)
            self.version += arena.repacks - repacks
        else:  # A mesh that changed once will change again. And blend shapes are found by gl_VertexID.
            reusable = old is not None and not old.arena.shared and old.arena.layout == layout
            arena = old.arena if old is not None and reusable else Arena(self._device, layout)
            placement = arena.fill(vertices, indices)
            if mesh.blend_shapes and arena.blend_shapes is None:
                arena.blend_shapes = self._device.buffer("table")
                arena.blend_shapes.write(_blend_shapes(mesh))
        placement.version = mesh.version
        placements[mesh] = placement
        return placement

    def trim(self) -> None:
        for reference in self._shared.valuerefs():
            if arena := reference():
                self.version += arena.trim()


def interleaved(arrays: Mapping[str, AnyArray]) -> AnyArray:
    return np.concatenate(list(arrays.values()), axis=1, dtype=np.float32)


def _arrays(mesh: Mesh, tangents: bool) -> dict[str, AnyArray]:
    found = {name: getattr(mesh, name, None) for name in _ATTRIBUTES}
    if tangents and mesh.uvs is not None and len(mesh.indices):
        found["tangents"] = smooth_tangents(mesh.positions, mesh.normals, mesh.uvs, mesh.indices)
    if mesh.colors is not None:
        found["colors"] = to_linear(mesh.colors)
    if mesh.point_size is not None:
        found["tangents"], found["point_sizes"] = None, np.full((len(mesh.positions), 1), mesh.point_size)
    if mesh.joints is not None and mesh.weights is not None and mesh.joints.shape[1] > 4:
        found["joints"], found["more_joints"] = np.hsplit(mesh.joints, 2)
        found["weights"], found["more_weights"] = np.hsplit(mesh.weights, 2)
    return {name: array for name, array in found.items() if array is not None}


def _blend_shapes(mesh: Mesh) -> AnyArray:
    """As `vertex.glsl` reads them."""
    shapes = mesh.blend_shapes
    texels = np.zeros((1 + len(mesh.positions) * len(shapes) * 2, 4), np.float32)
    texels[0, 0] = len(shapes)
    offsets = texels[1:].reshape(len(mesh.positions), len(shapes), 2, 4)
    for number, shape in enumerate(shapes):
        offsets[:, number, 0, :3] = shape.positions
        offsets[:, number, 1, :3] = 0 if shape.normals is None else shape.normals
    return texels
