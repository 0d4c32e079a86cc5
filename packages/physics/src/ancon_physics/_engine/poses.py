"""Keeps bodies and their transforms in step, a batch at a time.

A pose is seven numbers: a position, then a rotation as w, x, y, z. Each body has its `true` pose,
the `previous` one from before the last step, and the one that its transform was last `shown`
with. A transform that differs from that was written by the game.
"""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Entity, Floats, Rows, Transform, TransformTable, quat, vec3

_NONE: Rows = np.zeros(0, np.intp)
_ROUNDING = 1e-5  # Relative. World values of nested entities differ by this with the way they are worked out.
_FEW = 24  # Up to this many nested bodies, their transforms are quicker than the fixed cost of array passes.
_COLUMNS: dict[str, tuple[tuple[int, ...], type]] = {
    "rows": ((), np.intp),  # 0, the root that never changes, for a vacant slot.
    "true": ((7,), np.float32),
    "previous": ((7,), np.float32),
    "shown": ((7,), np.float32),
    "local": ((7,), np.float32),  # What a blended transform held before.
    "scales": ((3,), np.float32),
    "dynamic": ((), np.bool_),
    "moving": ((), np.bool_),  # It moved in the last step.
    "blended": ((), np.bool_),
    "touched": ((), np.bool_),  # Its `local` is out of date.
}


class Edit(NamedTuple):
    """What the game wrote to a body's transform. The parts that it left alone are None."""

    slot: int
    position: vec3 | None
    rotation: quat | None
    scale: vec3 | None


class Poses:
    rows: Rows
    true: Floats
    previous: Floats
    shown: Floats
    local: Floats
    scales: Floats
    dynamic: AnyArray
    moving: AnyArray
    blended: AnyArray
    touched: AnyArray

    def __init__(self, table: TransformTable) -> None:
        self._table = table
        self._transforms: dict[int, Transform] = {}
        self._seen = 0  # The table's version when it last held no news.
        self._nested: Rows | None = _NONE  # The slots whose entities have a parent; None until worked out again.
        for name, (shape, kind) in _COLUMNS.items():
            setattr(self, name, np.zeros((0, *shape), kind))

    def add(self, slot: int, entity: Entity, scale: vec3, *, dynamic: bool) -> None:
        while slot >= len(self.rows):
            for name, (shape, kind) in _COLUMNS.items():
                column = getattr(self, name)
                setattr(self, name, np.concatenate((column, np.zeros((len(column) // 2 + 16, *shape), kind))))
        self.rows[slot], self.scales[slot], self.dynamic[slot] = entity.row, tuple(scale), dynamic
        self._transforms[slot] = entity.transform
        self.note_shown(slot, entity.transform)
        self.true[slot] = self.previous[slot] = self.shown[slot]
        self._nested = None

    def remove(self, slot: int) -> None:
        self.rows[slot] = self.dynamic[slot] = self.moving[slot] = self.blended[slot] = False
        del self._transforms[slot]
        self._nested = None

    def note_shown(self, slot: int, transform: Transform) -> None:
        """Take the transform as it stands for our own work, and not for the game's."""
        self.shown[slot] = tuple(transform.world_position) + tuple(transform.world_rotation)
        self.touched[slot] = True

    def note_alone(self) -> None:
        """Spare `edits` a look at one write that `note_shown` has just covered, unless it took other bodies along."""
        nested = self._nested_slots()
        if not (len(nested) and self._table.changed(self.rows[nested], self._seen).any()):
            self._seen = self._table.sync()

    def reparented(self, slot: int) -> None:
        self.touched[slot] = True
        self._nested = None

    def pose(self, slot: int) -> tuple[vec3, quat]:
        return split(self.true[slot].tolist())

    def edits(self) -> list[Edit]:
        """What the game has written since the last call. Call it before each of the methods below."""
        table = self._table
        if table.sync() == self._seen:
            return []
        slots = table.changed(self.rows, self._seen).nonzero()[0]
        self._seen = table.sync()
        if not len(slots):
            return []
        poses, scales = self._read(slots)
        shown, slack = self.shown[slots], _ROUNDING * (table.parents(self.rows[slots]) != 0)
        errors = np.abs(poses - shown)
        moved = errors[:, :3].max(axis=1) > slack / 5 * (1 + np.abs(poses[:, :3]).max(axis=1))
        turned = errors[:, 3:].max(axis=1) > slack
        resized = (np.abs(scales - self.scales[slots]) > _ROUNDING * np.abs(scales)).any(axis=1)
        # What is within rounding stays as it was, so that a slow creep adds up to an edit.
        self.shown[slots[moved], :3], self.shown[slots[turned], 3:] = poses[moved, :3], poses[turned, 3:]
        self.scales[slots[resized]], self.touched[slots] = scales[resized], True
        edits = []
        for at in (moved | turned | resized).nonzero()[0].tolist():
            position, rotation = split(poses[at].tolist())
            scale = vec3(*scales[at].tolist()) if resized[at] else None
            edits.append(Edit(int(slots[at]), position if moved[at] else None, rotation if turned[at] else None, scale))
        return edits

    def show_true(self, slots: Rows) -> Rows:
        """Write true poses to transforms. Returns the static and kinematic bodies that this took along."""
        return self._show(slots, self.true.take(slots, 0)) if len(slots) else _NONE

    def show_blend(self, alpha: float) -> None:
        slots = self.moving.nonzero()[0]
        if not len(slots):
            return
        fresh = slots[~self.blended[slots]]
        self.local[fresh, :3], self.local[fresh, 3:], _ = self._table.local_poses(self.rows[fresh])
        self.blended[fresh], self.touched[fresh] = True, False
        start, end = self.previous.take(slots, 0), self.true.take(slots, 0)
        start[np.einsum("ij,ij->i", start[:, 3:], end[:, 3:]) < 0, 3:] *= -1  # Turn the short way round.
        poses = start + (end - start) * np.float32(alpha)
        poses[:, 3:] /= np.sqrt(np.einsum("ij,ij->i", poses[:, 3:], poses[:, 3:]))[:, None]
        self._show(slots, poses)

    def unblend(self) -> Rows:
        """Undo `show_blend`. Local poses go back bit for bit, so that children of moving parents never drift."""
        slots = self.blended.nonzero()[0]
        if not len(slots):
            return _NONE
        self.blended[slots] = False
        local, touched = self.local.take(slots, 0), slots[self.touched[slots]]
        self._table.set_local(self.rows[slots], local[:, :3], local[:, 3:])
        if len(touched):
            self._write(touched, self.true[touched])
        return self._settle(slots, self.true.take(slots, 0))

    def begin_step(self) -> None:
        if np.count_nonzero(self.moving):
            self.previous[:] = self.true  # The rest are equal already, and one copy is quicker than choosing.
            self.moving.fill(False)

    def _show(self, slots: Rows, poses: Floats) -> Rows:
        self._write(slots, poses)
        return self._settle(slots, poses)

    def _write(self, slots: Rows, poses: Floats) -> None:
        table, rows = self._table, self.rows.take(slots)
        nested = table.parents(rows).nonzero()[0] if len(self._nested_slots()) else _NONE
        if not len(nested):
            table.set_local(rows, poses[:, :3], poses[:, 3:])
            return
        placeable: AnyArray = np.abs(self.scales[slots]).min(axis=1) > 0  # Nothing can be placed under a scale of zero.
        singly = nested[placeable[nested]] if len(nested) <= _FEW else _NONE
        placeable[singly] = False
        table.set_world(rows[placeable], poses[placeable, :3], poses[placeable, 3:])
        transforms = (self._transforms[slot] for slot in slots[singly].tolist())
        for transform, pose in sorted(zip(transforms, poses[singly].tolist(), strict=True), key=_depth):
            transform.world_position, transform.world_rotation = split(pose)

    def _settle(self, slots: Rows, poses: Floats) -> Rows:
        """After a write, put back the dynamic bodies that it took along, and return the others."""
        self.shown[slots] = poses
        followers, nested = _NONE, self._nested_slots()
        if len(nested):
            taken = self._table.changed(self.rows, self._seen)
            taken[slots] = False
            pinned, followers = (taken & self.dynamic).nonzero()[0], (taken & ~self.dynamic).nonzero()[0]
            if len(pinned):
                self._write(np.concatenate((slots, pinned)), np.concatenate((poses, self.true[pinned])))
            if len(followers):
                self.shown[followers] = self._read(followers)[0]
        self._seen = self._table.sync()
        return followers

    def _read(self, slots: Rows) -> tuple[Floats, Floats]:
        rows = self.rows[slots]
        nested = self._table.parents(rows).nonzero()[0].tolist()
        few = len(nested) <= _FEW
        positions, rotations, scales = (self._table.local_poses if few else self._table.world_poses)(rows)
        for at in nested if few else ():
            transform = self._transforms[int(slots[at])]
            positions[at], rotations[at] = tuple(transform.world_position), tuple(transform.world_rotation)
            scales[at] = tuple(transform.world_scale)
        return np.concatenate((positions, rotations), axis=1), scales

    def _nested_slots(self) -> Rows:
        if self._nested is None:
            self._nested = self._table.parents(self.rows).nonzero()[0]
        return self._nested


def split(pose: list[float]) -> tuple[vec3, quat]:
    return vec3(*pose[:3]), quat(*pose[3:])


def _depth(item: tuple[Transform, object]) -> int:
    depth, entity = 0, item[0].entity.parent
    while entity is not None:
        depth, entity = depth + 1, entity.parent
    return depth
