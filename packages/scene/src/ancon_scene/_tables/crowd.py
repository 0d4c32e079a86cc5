"""All the characters that share one skin, whose bone matrices are computed in one pass."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, TransformTable, kernel
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.skin import Skin, check_joints
from ancon_scene._tables.boxes import blend_reach

if TYPE_CHECKING:
    from ancon_scene._components.renderer import SkinnedMeshRenderer


@dataclass(slots=True, eq=False)
class _Rig:
    """One set of bones, which the renderers of a character share."""

    bones: tuple[Entity, ...]
    rows: Rows
    occupants: AnyArray  # A bone that is freed leaves its row to another.
    users: int = 0
    number: int = 0


class _Member(NamedTuple):
    renderer: "SkinnedMeshRenderer"
    mesh: Mesh
    rig: _Rig


class SkinGroup:
    def __init__(self, skin: Skin, table: TransformTable) -> None:
        self.members: dict[int, _Member] = {}  # By slot.
        self.slots: Rows = np.zeros(0, np.intp)
        self.rig_of: Rows = self.slots  # For each of `slots`.
        self.rows: Rows = np.zeros((len(skin.inverse_binds), 0), np.intp)  # (bones, rigs)
        self.weighted_rows = self.rows  # Of the bones that move any vertex.
        self.boxes: Floats = np.zeros((2, 3, 0), np.float32)  # Each rig's centre and half-size.
        self._skin, self._table, self._binds = skin, table, np.asarray(skin.inverse_binds)
        self._rigs: dict[tuple[Entity, ...], _Rig] = {}
        self._occupants: AnyArray = self.rows
        self._frees = -1  # `TransformTable.frees`, when those were last checked.
        self._patched: set[int] = set()  # The slots of renderers whose own entity replaces a destroyed bone.
        self._meshes = Counter[Mesh]()
        self._extents: dict[Mesh, AnyArray] = {}
        self._regroup = self._measure = self._resized = False

    def enter(self, slot: int, renderer: "SkinnedMeshRenderer") -> bool:
        """Returns whether the crowd has changed."""
        if member := self.members.get(slot):
            if member.mesh is renderer.mesh:
                return False
            self.leave(slot)
        rig = self._rigs.get(renderer.bones) or self._rig_for(tuple(renderer._living_bones()))
        if rig.bones != renderer.bones:
            self._patched.add(slot)
        rig.users += 1
        self.members[slot], self._regroup = _Member(renderer, renderer.mesh, rig), True
        self._meshes[renderer.mesh] += 1
        self._measure |= renderer.mesh not in self._extents
        return True

    def leave(self, slot: int) -> None:
        _, mesh, rig = self.members.pop(slot)
        self._patched.discard(slot)
        self._regroup = True
        rig.users -= 1
        if not rig.users:
            del self._rigs[rig.bones]
        self._meshes[mesh] -= 1
        if not self._meshes[mesh]:
            del self._meshes[mesh]
            self._measure = True

    def remeasure(self, mesh: Mesh) -> bool:
        """Handle an update of a mesh. Returns whether any member uses it."""
        measured = self._extents.pop(mesh, None) is not None
        self._measure |= measured
        return measured

    def regroup(self) -> bool:
        """Bring the arrays up to date with the members and their bones. Returns whether they changed."""
        if self._patched:
            self._reenter([slot for slot in self._patched if self._has_other_bones(self.members[slot])])
        changed = self._regroup or self._measure
        if self._regroup:
            self._tabulate()
        if changed or self._frees != self._table.frees:
            self._frees = self._table.frees
            if np.count_nonzero(replaced := self._table.occupants(self.rows) != self._occupants):
                self._reenter(self.slots[replaced.any(axis=0)[self.rig_of]].tolist())
                self._tabulate()
                changed = True
        if self._measure:
            self._measure_bones()
        if changed:
            self.weighted_rows = self.rows.take(self._weighted, 0)
        return changed

    def take_resized(self) -> bool:
        """Whether every rig's box may have changed since the last call, though no bone moved."""
        resized, self._resized = self._resized, False
        return resized

    def pose(self, rigs: Rows, palette: Floats) -> None:
        """Fill in `boxes`, and the weighted bones of `palette`, (rigs, bones, 3, 4), for some of the rigs."""
        rows = self.weighted_rows if len(rigs) == len(palette) else self.weighted_rows.take(rigs, 1)
        matrices = self._table.world_matrices(rows.ravel()).transpose(0, 2, 1).reshape(*rows.shape, 4, 4)
        pose_skins(matrices, rigs, self._weighted, self._weighted_binds, self._bone_boxes, palette, self.boxes)

    def pose_idle_bones(self, palette: Floats) -> None:
        """Fill in the rest of `palette`. Rigs often have as many bones again that only control others."""
        idle = np.setdiff1d(np.arange(len(self._binds)), self._weighted)
        rows = self.rows.take(idle, 0).T
        matrices = self._table.world_matrices(rows.ravel()).reshape(*rows.shape, 4, 4)
        palette[:, idle] = matrices[:, :, :3] @ self._binds.take(idle, 0)

    def _rig_for(self, bones: tuple[Entity, ...]) -> _Rig:
        if bones not in self._rigs:
            rows = np.array([bone.row for bone in bones], np.intp)
            self._rigs[bones] = _Rig(bones, rows, self._table.occupants(rows))
        return self._rigs[bones]

    def _has_other_bones(self, member: _Member) -> bool:
        """A rollback can bring a bone back."""
        return member.rig.bones != tuple(member.renderer._living_bones())

    def _reenter(self, slots: list[int]) -> None:
        renderers = [self.members[slot].renderer for slot in slots]
        for slot in slots:
            self.leave(slot)
        for slot, renderer in zip(slots, renderers, strict=True):
            self.enter(slot, renderer)
        self._resized |= bool(slots)

    def _tabulate(self) -> None:
        rigs = self._rigs.values()
        for number, rig in enumerate(rigs):
            rig.number = number
        self.slots = np.array(list(self.members), np.intp)
        self.rig_of = np.array([member.rig.number for member in self.members.values()], np.intp)
        self.rows = np.array([rig.rows for rig in rigs]).T.copy()
        self._occupants = np.array([rig.occupants for rig in rigs]).T.copy()
        self.boxes, self._regroup = np.zeros((2, 3, len(rigs)), np.float32), False

    def _measure_bones(self) -> None:
        """Find the bones that move any vertex, and the box of those vertices in each bone's space."""
        known = self._extents
        self._extents = {mesh: known[mesh] if mesh in known else _extents(self._skin, mesh) for mesh in self._meshes}
        extents = np.array(list(self._extents.values()))
        low, high = extents[:, 0].min(axis=0), extents[:, 1].max(axis=0)
        weighted = np.isfinite(low[:, 0])
        low[~weighted] = high[~weighted] = 0
        self._weighted = weighted.nonzero()[0] if weighted.any() else np.zeros(1, np.intp)
        self._weighted_binds = self._binds.take(self._weighted, 0)
        self._bone_boxes = np.zeros((len(self._weighted), 2, 4), np.float32)
        self._bone_boxes[..., :3] = np.stack((low + high, high - low), axis=1)[self._weighted] / 2
        self._bone_boxes[:, 0, 3] = 1
        self._measure, self._resized = False, True


@kernel.twin
def pose_skins(
    matrices: Floats, rigs: Rows, bones: Rows, binds: Floats, bone_boxes: Floats, palette: Floats, boxes: Floats
) -> None:
    """`matrices` are (bones, rigs, 4, 4) by column. `bone_boxes` are centres with a 1, and half-sizes with a 0."""
    # One product per bone, over all the rigs: (bones, rigs * 3, 4) @ (bones, 4, 4).
    rows = np.ascontiguousarray(matrices.transpose(0, 1, 3, 2)[:, :, :3]).reshape(len(bones), -1, 4)
    every = len(rigs) == len(palette)
    posed = (rows @ binds).reshape(len(bones), -1, 12).transpose(1, 0, 2)
    palette.reshape(len(palette), -1, 12)[slice(None) if every else rigs[:, None], bones] = posed
    # A vertex is a weighted mean of its places on its bones, so it lies within their boxes' union.
    centers, halves = rows @ bone_boxes[:, 0, :, None], np.abs(rows, out=rows) @ bone_boxes[:, 1, :, None]
    low, high = np.minimum.reduce(centers - halves) / 2, np.maximum.reduce(centers + halves) / 2
    boxes[..., slice(None) if every else rigs] = np.array((high + low, high - low)).reshape(2, -1, 3).transpose(0, 2, 1)


def _extents(skin: Skin, mesh: Mesh) -> AnyArray:
    """(2, bones, 3): the corners of the box around the vertices that each bone moves, in its own space."""
    check_joints(skin, mesh)  # It may have been updated.
    binds = np.asarray(skin.inverse_binds)
    extents = np.full((2, len(binds), 3), np.array((np.inf, -np.inf))[:, None, None], np.float32)
    if mesh.joints is not None and mesh.weights is not None:
        vertices, influences = np.nonzero(mesh.weights)
        joints = mesh.joints[vertices, influences]
        rows, reach = binds[:, :3].take(joints, 0), np.zeros((3, 1), np.float32)
        places = np.einsum("vij,vj->iv", rows[..., :3], mesh.positions.take(vertices, 0)) + rows[..., 3].T
        if mesh.blend_shapes:
            reach = np.einsum("vij,vj->iv", np.abs(rows[..., :3]), blend_reach(mesh).take(vertices, 0))
        for axis in range(3):  # `at` is ten times quicker in one dimension.
            np.minimum.at(extents[0, :, axis], joints, places[axis] - reach[axis])
            np.maximum.at(extents[1, :, axis], joints, places[axis] + reach[axis])
    return extents
