"""Bone matrices and blend weights for every skinned renderer, a skin at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, TransformTable
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.skin import Skin, check_joints
from ancon_scene._tables.boxes import blend_reach, by_component, moved

if TYPE_CHECKING:
    from ancon_scene._components.renderer import SkinnedMeshRenderer


class Crowd:
    """All who wear one skin. The renderers of one character share a rig: one set of bones."""

    def __init__(self, skin: Skin) -> None:
        self.members: dict[int, SkinnedMeshRenderer] = {}  # By slot.
        self._skin = skin
        self._rigs: dict[tuple[Entity, ...], Rows] = {}  # The bones' rows.
        self._meshes: dict[Mesh, int] = {}  # The versions that `_boxes` was measured for.
        self.stale = True

    def regroup(self, table: TransformTable) -> None:
        known, self._rigs = self._rigs, {}
        worn = []
        for member in self.members.values():
            bones = member.bones
            if bones not in self._rigs and bones not in known:
                bones = tuple(member._living_bones())  # With a bone gone, each renderer has a rig of its own.
            if bones not in self._rigs:
                self._rigs[bones] = known[bones] if bones in known else np.array([bone.row for bone in bones], np.intp)
            worn.append(bones)
        numbers = {bones: number for number, bones in enumerate(self._rigs)}
        self.slots = np.array(list(self.members), np.intp)
        self.rig_of = np.array([numbers[bones] for bones in worn], np.intp)
        self.rows = np.stack(list(self._rigs.values()), axis=1)  # (bones, rigs)
        self._occupants = table.occupants(self.rows.ravel())
        meshes = {member.mesh: member.mesh.version for member in self.members.values()}
        if meshes != self._meshes:
            self._meshes, (self._weighted, self._boxes) = meshes, _bone_boxes(self._skin, list(meshes))
        self.stale = False

    def check(self, table: TransformTable) -> None:
        """Go stale if a bone was freed, since its row may be another's now, or if a mesh was updated."""
        if self._rigs and not np.array_equal(table.occupants(self.rows.ravel()), self._occupants):
            self._rigs, self.stale = {}, True
        if any(mesh.version != version for mesh, version in self._meshes.items()):
            self.stale = True

    def pose(self, table: TransformTable, palette: Floats) -> tuple[Floats, Floats]:
        """Fill `palette`, (rigs, bones, 3, 4), and return each rig's centre and half-size."""
        bones, rigs = self.rows.shape
        matrices = table.world_matrices(self.rows.ravel())
        # One product per bone, over all the rigs: (bones, rigs * 3, 4) @ (bones, 4, 4).
        posed = np.ascontiguousarray(matrices[:, :3]).reshape(bones, -1, 4) @ self._skin.inverse_binds
        palette[:] = posed.reshape(bones, rigs, 3, 4).transpose(1, 0, 2, 3)
        # A vertex is a weighted mean of its places on its bones, so it lies within their boxes' union.
        columns = by_component(matrices.transpose(0, 2, 1)).reshape(4, 3, bones, rigs)
        centers, halves = moved(columns, self._boxes[:, :, None])
        low = (centers - halves)[:, self._weighted].min(axis=1)
        high = (centers + halves)[:, self._weighted].max(axis=1)
        return (low + high) / 2, (high - low) / 2


def _bone_boxes(skin: Skin, meshes: list[Mesh]) -> tuple[Rows, AnyArray]:
    """The bones that move any vertex, and (6, bones): the box of those vertices in each bone's space."""
    binds = np.asarray(skin.inverse_binds)
    low, high = np.full((2, len(binds), 3), np.array((np.inf, -np.inf))[:, None, None], np.float32)
    for mesh in meshes:
        check_joints(skin, mesh)  # It may have been updated.
        if mesh.joints is not None and mesh.weights is not None:
            vertices, influences = np.nonzero(mesh.weights)
            joints = mesh.joints[vertices, influences]
            turns = binds[joints, :3, :3]
            places = np.einsum("vij,vj->vi", turns, mesh.positions[vertices]) + binds[joints, :3, 3]
            reach = np.einsum("vij,vj->vi", np.abs(turns), blend_reach(mesh)[vertices])
            np.minimum.at(low, joints, places - reach)
            np.maximum.at(high, joints, places + reach)
    weighted = np.isfinite(low[:, 0])
    low[~weighted] = high[~weighted] = 0
    return np.flatnonzero(weighted) if weighted.any() else np.zeros(1, np.intp), np.hstack(
        (low + high, high - low)
    ).T / 2


class Deformers:
    """The skinned renderers of one `Renderables`."""

    def __init__(self, table: TransformTable) -> None:
        self.palette: Floats = np.zeros((0, 3, 4), np.float32)
        self.weights: Floats = np.zeros(0, np.float32)
        self.version = 0
        self.layout_version = 0  # Advances when any renderer's start in the palette or the weights may have moved.
        self._table = table
        self._crowds: dict[Skin, Crowd] = {}
        self._skins: dict[int, Skin] = {}  # By slot.
        self._shaped: dict[int, SkinnedMeshRenderer] = {}  # By slot: those with blend shapes.
        self._weight_starts: dict[int, int] = {}
        self._reweighed: set[int] = set()
        self._reshaped = False

    def __bool__(self) -> bool:
        return bool(self._crowds or self._shaped or self._reshaped)

    def enter(self, slot: int, renderer: "SkinnedMeshRenderer") -> None:
        if renderer.skin is not None:
            self._skins[slot] = renderer.skin
            if renderer.skin not in self._crowds:
                self._crowds[renderer.skin] = Crowd(renderer.skin)
            crowd = self._crowds[renderer.skin]
            crowd.members[slot], crowd.stale = renderer, True
        if renderer.mesh.blend_shapes:
            self._shaped[slot], self._reshaped = renderer, True

    def leave(self, slot: int) -> None:
        if skin := self._skins.pop(slot, None):
            crowd = self._crowds[skin]
            del crowd.members[slot]
            crowd.stale = True
            if not crowd.members:
                del self._crowds[skin]
                for other in self._crowds.values():  # Their places in the palette move.
                    other.stale = True
        if self._shaped.pop(slot, None):
            self._reshaped = True

    def reweigh(self, renderer: "SkinnedMeshRenderer") -> None:
        self._reweighed.add(renderer._slot)

    def pose(self, since: int, placed: AnyArray, extras: Floats) -> Iterator[tuple[Rows, Floats, Floats]]:
        """Update the palette. Yields the slots that were `placed` or whose bones moved, with centres and half-sizes."""
        for crowd in self._crowds.values():
            crowd.check(self._table)
        regrouped = [crowd for crowd in self._crowds.values() if crowd.stale]
        for crowd in regrouped:
            crowd.regroup(self._table)
        if regrouped:
            self.layout_version += 1
            self.palette = np.zeros((sum(crowd.rows.size for crowd in self._crowds.values()), 3, 4), np.float32)
        start = 0
        for crowd in self._crowds.values():
            bones, rigs = crowd.rows.shape
            moving: Any = self._table.changed(crowd.rows.ravel(), since).reshape(bones, rigs).any(axis=0) | bool(
                regrouped
            )
            members = np.flatnonzero(moving[crowd.rig_of] | placed[crowd.slots])
            if len(members):
                centers, halves = crowd.pose(
                    self._table, self.palette[start : start + bones * rigs].reshape(rigs, bones, 3, 4)
                )
                extras[crowd.slots, 5] = start + crowd.rig_of * bones
                self.version += 1
                yield crowd.slots[members], centers[:, crowd.rig_of[members]], halves[:, crowd.rig_of[members]]
            start += bones * rigs

    def weigh(self, extras: Floats) -> list[int]:
        """Update the weights, and return the slots whose weights changed."""
        if self._reshaped:
            self.layout_version += 1
            counts = [len(renderer.blend_weights) for renderer in self._shaped.values()]
            self._weight_starts = dict(zip(self._shaped, np.cumsum([0, *counts]).tolist(), strict=False))
            self.weights = np.zeros(sum(counts), np.float32)
            extras[list(self._shaped), 6] = list(self._weight_starts.values())
        slots = list(self._shaped) if self._reshaped else sorted(self._reweighed & self._shaped.keys())
        for slot in slots:
            weights, start = self._shaped[slot].blend_weights, self._weight_starts[slot]
            self.weights[start : start + len(weights)] = weights
        self._reweighed.clear()
        self._reshaped = False
        self.version += bool(slots)
        return slots
