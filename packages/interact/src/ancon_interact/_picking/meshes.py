"""The hit tester for mesh renderers."""

from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import AnyArray, App, Floats, Rows, vec3
from ancon_interact._picking.tree import BoxTree, corners
from ancon_interact._picking.triangles import Triangles
from ancon_scene import Hit, HitQuery, HitTester, Mesh, Renderables


class MeshTester(HitTester):
    """Hits what is drawn: posed, and only from behind if double-sided. It does nothing until a ray is cast."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._tree: BoxTree | None = None
        self._version = -1
        self._triangles: WeakKeyDictionary[Mesh, tuple[int, Triangles]] = WeakKeyDictionary()

    def hit(self, query: HitQuery) -> Hit | None:
        objects = self._app[Renderables]
        origin, direction = np.array((tuple(query.ray.origin), tuple(query.ray.direction)))
        slots, entries = self._current_tree(objects).crossed(origin, direction, query.max_distance)
        wanted = slots < objects.count
        wanted[wanted] = objects.layers[slots[wanted]] & np.uint32(self._app.world.layers.bits(query.layers)) != 0
        best, reach = None, query.max_distance
        for entry, slot in sorted(zip(entries[wanted].tolist(), slots[wanted].tolist(), strict=True)):
            if entry > reach:
                break
            if found := self._hit_one(objects, slot, origin, direction, reach):
                best, reach = (slot, found[1]), found[0]
        renderer = None if best is None else objects.renderers[best[0]]
        if best is None or renderer is None:
            return None
        normal = vec3(*(best[1] / np.linalg.norm(best[1])).tolist())
        facing = -normal if glm.dot(normal, query.ray.direction) > 0 else normal
        return Hit(renderer.entity, query.ray.at(reach), facing, reach)

    def _current_tree(self, objects: Renderables) -> BoxTree:
        objects.refresh(draws=False)
        if self._tree is not None and objects.version != self._version:
            moved = np.flatnonzero(objects.stamps[: objects.count] > self._version)
            outgrown = not self._tree.capacity // 4 - 16 <= objects.count <= self._tree.capacity
            if outgrown or (len(moved) and not self._tree.refit(moved, _boxes(objects, moved))):
                self._tree = None
        if self._tree is None:
            self._tree = BoxTree(_boxes(objects, np.arange(objects.count)), room=objects.count // 8 + 16)
        self._version = objects.version
        return self._tree

    def _hit_one(
        self, objects: Renderables, slot: int, origin: AnyArray, direction: AnyArray, reach: float
    ) -> tuple[float, AnyArray] | None:
        renderer, look = objects.renderers[slot], objects.looks[objects.look_numbers[slot]]
        if renderer is None or look.mesh.topology != "triangles":
            return None
        side = 0 if look.material.double_sided else 1
        matrix = objects.matrices[slot].astype(float)  # By column, so points multiply it from the left.
        if look.skinned or look.has_blend_shapes or not np.linalg.det(matrix[:3, :3]):
            posed = Triangles(renderer.world_vertices(), look.mesh.indices, lasting=False)
            return posed.hit(origin, direction, reach, -side if objects.mirrored[slot] else side)
        inverse = np.linalg.inv(matrix[:3, :3])
        found = self._of(look.mesh).hit((origin - matrix[3, :3]) @ inverse, direction @ inverse, reach, side)
        return found and (found[0], inverse @ found[1])

    def _of(self, mesh: Mesh) -> Triangles:
        known = self._triangles.get(mesh)
        if known is None or known[0] != mesh.version:
            known = self._triangles[mesh] = (mesh.version, Triangles(mesh.positions, mesh.indices))
        return known[1]


def _boxes(objects: Renderables, slots: Rows) -> Floats:
    boxes = objects.boxes.take(slots, 1)
    return corners(boxes[:3] - boxes[4:], boxes[:3] + boxes[4:])
