"""Keeps bodies and their transforms in step.

A pose is seven numbers: a position, then a rotation as w, x, y, z. Each body has its `true` pose,
the `previous` one from before the last step, and the one that its transform was last `shown`
with. A transform that differs from that was written by the game.

Code for a single body uses `struct` and glm, since a NumPy call costs ten times as much. PyGLM gives the wrong bytes
for a frozen value, so those are first made plain.
"""

from collections.abc import Mapping, Sequence
from struct import Struct
from typing import NamedTuple

import numpy as np
from pyglm import glm

from ancon import AnyArray, ColumnStore, Entity, Floats, Rows, TransformTable, column, quat, vec3
from ancon_physics._engine.motion import interpolate_poses

_NONE: Rows = np.zeros(0, np.intp)
# A relative tolerance. World values of nested entities differ by this much, depending on how they are computed.
_ROUNDING = 1e-5
_FEW = 24  # Up to this many nested bodies, their transforms are quicker than the fixed cost of array passes.
_UNKNOWN, _NESTED, _SHIFTED = range(3)  # Shifted: no ancestor is rotated, scaled or a body, as under a level's root.
_POSE, _VECTOR, _ROTATION = Struct("7f"), Struct("3f"), Struct("4f")
_STRIDE, _TURN = _POSE.size, _VECTOR.size  # Bytes from one pose to the next, and to its rotation.
_BYTES = Struct(f"{_STRIDE}s").unpack_from


class Edits(NamedTuple):
    """The world poses and scales of transforms that the game wrote to, and which parts of each changed."""

    slots: Rows
    poses: Floats
    scales: Floats
    moved: AnyArray
    turned: AnyArray
    resized: AnyArray


class Poses(ColumnStore[Entity]):
    """A row for each running body. Its number is the body's slot."""

    rows: Rows = column(np.intp)  # Of the transform table.
    true: Floats = column(np.float32, 7, fill=None)
    previous: Floats = column(np.float32, 7, fill=None)
    shown: Floats = column(np.float32, 7, fill=None)
    local: Floats = column(np.float32, 7, fill=None)  # The local pose that an interpolated transform had before.
    scales: Floats = column(np.float32, 3, fill=None)
    dynamic: AnyArray = column(np.bool_)
    moving: AnyArray = column(np.bool_)  # It moved in the last step.
    blended: AnyArray = column(np.bool_)
    touched: AnyArray = column(np.bool_, fill=None)  # Its `local` is out of date.
    nesting: AnyArray = column(np.int8)  # `_UNKNOWN`, `_SHIFTED` or `_NESTED`.
    origins: Floats = column(np.float32, 3, fill=None)  # If it is only shifted: where its parent is.

    def __init__(self, table: TransformTable) -> None:
        super().__init__()
        self._table = table
        self._watch = table.watch()
        self._slots: dict[int, int] = {}  # By the row of the transform table.
        self._unprocessed: set[int] = set()  # Rows that were taken from the watch, and are not yet processed.
        self.nested: set[int] = set()  # The slots whose entities have a parent.
        self._blending = False  # Whether any may be `blended`.

    def on_resize(self) -> None:
        arrays = self.true, self.previous, self.shown, self.scales
        self._true, self._previous, self._shown, self._scales = (one.ravel().view(np.uint8).data for one in arrays)

    # One body

    def add(self, entity: Entity, scale: vec3, *, dynamic: bool) -> int:
        slot, row = self.add_row(entity), entity.row
        self.rows[slot], self.dynamic[slot], self._slots[row] = row, dynamic, slot
        self._watch.add(row)
        self._renest_below(row)
        self._scales[slot * _VECTOR.size : (slot + 1) * _VECTOR.size] = (+scale).to_bytes()
        whole, transform = slice(slot * _STRIDE, (slot + 1) * _STRIDE), entity.transform
        if entity.parent is None:
            position, rotation = transform.position, transform.rotation
        else:
            position, rotation = transform.world_position, transform.world_rotation
            self.nested.add(slot)
        pose = (+position).to_bytes() + quat(rotation).to_bytes()
        self._true[whole] = self._previous[whole] = self._shown[whole] = pose
        self.touched[slot] = True
        return slot

    def remove(self, slot: int) -> None:
        row = self.rows.item(slot)
        self._watch.remove(row)
        self._unprocessed.discard(row)
        self.nested.discard(slot)
        self._renest_below(row)
        del self._slots[row]
        self.remove_row(slot)

    def _renest_below(self, row: int) -> None:
        if self.nested and (below := self._watch.below(row)):
            self.nesting[[self._slots[each] for each in below]] = _UNKNOWN

    def renumber(self, entities: Mapping[int, tuple[Entity, vec3]]) -> None:
        """Start again with these entities and scales in these slots, taking their transforms as they stand."""
        for slot in list(self._slots.values()):
            self.remove(slot)
        self.clear()
        for slot in range(max(entities, default=-1) + 1):
            if slot in entities:
                self.add(*entities[slot], dynamic=False)
            else:
                self.add_row()
        self.remove_rows([slot for slot in range(self.count) if slot not in entities])
        self.written()

    def reparented(self, slot: int) -> None:
        self.touched[slot], self.nesting[slot] = True, _UNKNOWN
        (self.nested.discard if self._entity(slot).parent is None else self.nested.add)(slot)

    def below(self, entity: Entity) -> list[int]:
        """The slots of the bodies on and below an entity."""
        row, slots = entity.row, self._slots
        found = [slots[row]] if row in slots else []
        if self.nested:
            found += map(slots.__getitem__, self._watch.below(row))
        return found

    def numbers(self, slot: int) -> tuple[float, ...]:
        """The true pose, as seven numbers."""
        return _POSE.unpack_from(self._true, slot * _STRIDE)

    def pose(self, slot: int) -> tuple[vec3, quat]:
        x, y, z, w, i, j, k = _POSE.unpack_from(self._true, slot * _STRIDE)
        return vec3(x, y, z), quat(w, i, j, k)

    def put(self, slot: int, position: vec3 | None, rotation: quat | None) -> None:
        """Change a true pose, with nothing to interpolate from."""
        at = slot * _STRIDE
        if position is not None:
            self._true[at : at + _TURN] = self._previous[at : at + _TURN] = (+position).to_bytes()
        if rotation is not None:
            turn = slice(at + _TURN, at + _STRIDE)
            self._true[turn] = self._previous[turn] = quat(rotation).to_bytes()

    def plain_pose(self, slot: int) -> tuple[vec3, quat] | None:
        """The pose of a top-level body, if nothing waits to be pulled but perhaps a turn of it, which this includes.

        A character's script turns it before each move, and `stand` then writes the two together.
        """
        if slot in self.nested or self._unprocessed or (pose := self._watch.lone_pose(self.rows.item(slot))) is None:
            return None
        position, rotation, scale = pose
        at, read = slot * _STRIDE, _VECTOR.unpack_from
        if _BYTES(self._true, at) != _BYTES(self._shown, at):  # The transform shows a blend of two steps.
            return None
        unmoved = position == read(self._true, at) and scale == read(self._scales, slot * _TURN)
        return (position, rotation) if unmoved else None

    def stand(self, slot: int, position: vec3, rotation: quat, *, glide: bool) -> None:
        """Give a body and its transform a pose, after `plain_pose`. With `glide`, the move is interpolated."""
        at, pose = slot * _STRIDE, position.to_bytes() + rotation.to_bytes()
        whole = slice(at, at + _STRIDE)
        self._true[whole] = self._shown[whole] = pose
        if glide:
            self._previous[at + _TURN : at + _STRIDE], self.moving[slot] = pose[_TURN:], True
        else:
            self._previous[whole] = pose
        self.touched[slot] = True
        self._watch.move(self.rows.item(slot), position)

    def shift(self, slot: int, delta: vec3, *, glide: bool) -> None:
        """Move any body and its transform, after a pull. With `glide`, the move is interpolated."""
        entity, at = self._entity(slot), slot * _STRIDE
        place, true, previous = slice(at, at + _TURN), self._true, self._previous
        plain = slot not in self.nested and self._shown[place] == true[place]
        position = delta + _VECTOR.unpack_from(true, at)
        true[place] = position.to_bytes()
        if glide:
            self.moving[slot] = True
        else:
            previous[place] = (delta + _VECTOR.unpack_from(previous, at)).to_bytes()
        if plain:
            self._watch.move(entity.row, position)
        else:
            entity.transform.world_position += delta
            position = +entity.transform.world_position
            self._unprocessed |= self._watch.take() - {entity.row}  # It moved descendant bodies too.
        self._shown[place], self.touched[slot] = position.to_bytes(), True

    def note_shown(self, slot: int) -> None:
        """Record the transform's current pose as written by the engine, so that it is not taken for an edit by the
        game.
        """
        transform = self._entity(slot).transform
        _POSE.pack_into(self._shown, slot * _STRIDE, *transform.world_position, *transform.world_rotation)
        self.touched[slot] = True

    # What the game wrote

    def written(self) -> Sequence[int]:
        """The slots whose transforms were written since the last call. Act on them before any method below."""
        return () if self._watch.idle() and not self._unprocessed else self._slots_of(self._watch.take())

    def _slots_of(self, rows: set[int]) -> Sequence[int]:
        if self._unprocessed:
            rows |= self._unprocessed
            self._unprocessed = set()
        if not rows:
            return ()
        slots = sorted(map(self._slots.__getitem__, rows))
        if self.nested:  # An ancestor may be what was written.
            self.nesting[slots if len(slots) > 1 else slots[0]] = _UNKNOWN
        return slots

    def edit(self, slot: int) -> tuple[vec3 | None, quat | None, vec3 | None]:
        """The new position, rotation and scale of a written transform; None for each that is as it was."""
        entity, at, size = self._entity(slot), slot * _STRIDE, slot * _VECTOR.size
        transform, shown = entity.transform, self._shown
        if entity.parent is None:
            position, rotation, scale = +transform.position, quat(transform.rotation), +transform.scale
            x, y, z, w, i, j, k = _POSE.unpack_from(shown, at)
            moved, turned = position != (x, y, z), rotation != quat(w, i, j, k)
        else:  # A change within rounding is not recorded, so that a slow creep adds up to an edit.
            position, scale = +transform.world_position, +transform.world_scale
            rotation = quat(transform.world_rotation)
            was = _POSE.unpack_from(shown, at)
            moved = _largest(position - was[:3]) > _ROUNDING / 5 * (1 + _largest(position))
            turned = _largest(glm.vec4(*rotation) - was[3:]) > _ROUNDING
        was = _VECTOR.unpack_from(self._scales, size)
        resized = scale != was and glm.any(glm.greaterThan(abs(scale - was), abs(scale) * _ROUNDING))
        if moved:
            shown[at : at + _TURN] = position.to_bytes()
        if turned:
            shown[at + _TURN : at + _STRIDE] = rotation.to_bytes()
        if resized:
            self._scales[size : size + _VECTOR.size] = scale.to_bytes()
        self.touched[slot] = True
        return position if moved else None, rotation if turned else None, scale if resized else None

    def edits(self, slots: Rows) -> Edits:
        """`edit` for many."""
        poses, scales = self._read(slots)
        errors = np.abs(poses - self.shown.take(slots, 0)).T.copy()  # NumPy is slow to reduce along a short axis.
        slack = _ROUNDING * (self._table.parents(self.rows.take(slots)) != 0)
        moved = errors[:3].max(axis=0) > slack / 5 * (1 + np.abs(poses[:, :3].T, order="C").max(axis=0))
        turned = errors[3:].max(axis=0) > slack
        resized = (np.abs(scales - self.scales.take(slots, 0)) > _ROUNDING * np.abs(scales)) @ np.ones(3, np.bool_)
        self.shown[slots[moved], :3], self.shown[slots[turned], 3:] = poses[moved, :3], poses[turned, 3:]
        self.scales[slots[resized]], self.touched[slots] = scales[resized], True
        return Edits(slots, poses, scales, moved, turned, resized)

    # Showing

    def show_true(self, slots: Rows) -> Rows:
        """Write true poses to transforms. Returns the static and kinematic bodies that moved with them
        as descendants.
        """
        return self._show(slots, self.true.take(slots, 0)) if len(slots) else _NONE

    def show_blend(self, alpha: float) -> None:
        slots = self.moving.nonzero()[0]
        if not len(slots):
            return
        self._blending, fresh = True, slots[~self.blended[slots]]
        self.local[fresh, :3], self.local[fresh, 3:], _ = self._table.local_poses(self.rows[fresh])
        self.blended[fresh], self.touched[fresh] = True, False
        self._show(slots, interpolate_poses(self.previous, self.true, slots, alpha))

    def unblend(self) -> Rows:
        """Undo `show_blend`. Local poses go back bit for bit, so that children of moving parents never drift."""
        if not self._blending:
            return _NONE
        self._blending, slots = False, self.blended.nonzero()[0]
        if not len(slots):
            return _NONE
        self.blended[slots] = False
        local, touched = self.local.take(slots, 0), slots[self.touched[slots]]
        self._table.set_local(self.rows[slots], local[:, :3], local[:, 3:])
        if len(touched):
            self._write(touched, self.true[touched])
        return self._settle(slots, self.true.take(slots, 0))

    def begin_step(self) -> None:
        if self.capacity <= 256 or len(slots := self.moving.nonzero()[0]) * 32 > self.count:
            self._previous[:] = self._true  # The rest are equal already, and one copy is quicker than choosing.
        elif len(slots):
            self.previous[slots] = self.true.take(slots, 0)
        self.moving.fill(False)

    def _show(self, slots: Rows, poses: Floats) -> Rows:
        self._write(slots, poses)
        return self._settle(slots, poses)

    def _write(self, slots: Rows, poses: Floats) -> None:
        table, rows = self._table, self.rows.take(slots)
        if self.nested and self._only_shifted(slots):
            table.set_local(rows, poses[:, :3] - self.origins.take(slots, 0), poses[:, 3:])
            return
        nested = table.parents(rows).nonzero()[0] if self.nested else _NONE
        if not len(nested):
            table.set_local(rows, poses[:, :3], poses[:, 3:])
            return
        placeable: AnyArray = np.abs(self.scales[slots]).min(axis=1) > 0  # Nothing can be placed under a scale of zero.
        singly = nested[placeable[nested]] if len(nested) <= _FEW else _NONE
        placeable[singly] = False
        table.set_world(rows[placeable], poses[placeable, :3], poses[placeable, 3:])
        entities = map(self._entity, slots[singly].tolist())
        for entity, pose in sorted(zip(entities, poses[singly].tolist(), strict=True), key=_depth):
            entity.transform.world_position, entity.transform.world_rotation = split(pose)

    def _only_shifted(self, slots: Rows) -> bool:
        nesting = self.nesting.take(slots).tobytes()
        if _UNKNOWN in nesting:
            self._look_up(slots[self.nesting.take(slots) == _UNKNOWN])
            nesting = self.nesting.take(slots).tobytes()
        return _NESTED not in nesting

    def _look_up(self, slots: Rows) -> None:
        self.nesting[slots], self.origins[slots] = _SHIFTED, 0
        above = self._table.parents(self.rows.take(slots))
        while len(slots := slots[above != 0]):
            above = above[above != 0]
            positions, rotations, scales = self._table.local_poses(above)
            tangled = rotations[:, 1:].any(axis=1) | (scales != 1).any(axis=1)
            tangled |= np.fromiter(map(self._slots.__contains__, above.tolist()), np.bool_)
            self.nesting[slots[tangled]] = _NESTED
            self.origins[slots] += positions
            above = np.where(tangled, 0, self._table.parents(above))

    def _settle(self, slots: Rows, poses: Floats) -> Rows:
        """After a write, restore the dynamic descendants that it moved, and return the other bodies that it moved."""
        self.shown[slots] = poses
        rows = self.rows.take(slots)
        if self._watch.skip(rows) or not (others := self._watch.take().difference(rows.tolist())):
            return _NONE
        taken = np.array(sorted(map(self._slots.__getitem__, others)), np.intp)
        pinned, followers = taken[self.dynamic[taken]], taken[~self.dynamic[taken]]
        if len(pinned):
            self._write(np.concatenate((slots, pinned)), np.concatenate((poses, self.true[pinned])))
            self._watch.take()
        if len(followers):
            self.shown[followers] = self._read(followers)[0]
        return followers

    def _read(self, slots: Rows) -> tuple[Floats, Floats]:
        rows = self.rows[slots]
        nested = self._table.parents(rows).nonzero()[0].tolist()
        few = len(nested) <= _FEW
        positions, rotations, scales = (self._table.local_poses if few else self._table.world_poses)(rows)
        for at in nested if few else ():
            transform = self._entity(slots[at]).transform
            positions[at], rotations[at] = tuple(transform.world_position), tuple(transform.world_rotation)
            scales[at] = tuple(transform.world_scale)
        return np.concatenate((positions, rotations), axis=1), scales

    def _entity(self, slot: int) -> Entity:
        return self.owners[slot]  # type: ignore[return-value]


def split(pose: Sequence[float]) -> tuple[vec3, quat]:
    return vec3(*pose[:3]), quat(*pose[3:])


def _largest(vector: vec3 | glm.vec4) -> float:
    return max(map(abs, vector))


def _depth(item: tuple[Entity, object]) -> int:
    depth, entity = 0, item[0].parent
    while entity is not None:
        depth, entity = depth + 1, entity.parent
    return depth
