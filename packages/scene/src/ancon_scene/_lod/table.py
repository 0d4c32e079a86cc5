"""Every running `Lod`, as columns."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import AnyArray, ColumnStore, Entity, Floats, Rows, TransformTable, column, suggest
from ancon_scene._assets.mesh import Mesh
from ancon_scene._lod.simplify import Level, simplify
from ancon_scene._tables.looks import Key

if TYPE_CHECKING:
    from ancon_scene._components.renderer import MeshRenderer
    from ancon_scene._lod.component import Lod

MAX_LEVELS = 12  # Halving each time, that takes a million triangles down to 500.
USUAL_HEIGHT = 2 * math.tan(math.radians(30))  # Of the picture of a camera of 60 degrees, a metre away.
_TOLERANCE = 1 / 1080  # How far a generated level may deviate on screen, as a fraction of the picture's height.
_HIDDEN = -1
_log = logging.getLogger("ancon.scene")


class _Subjects(ColumnStore[Any]):
    """What changes level as one: a renderer, or all those of a group, whose entity is then the owner."""

    rows: Rows = column(np.intp)  # In `world.table`.
    skinned: Rows = column(np.intp, fill=-1)  # The slot whose posed box measures it instead.
    local: Floats = column(np.float32, 4)  # Its centre and diameter, before its entity's matrix.
    sizes: Floats = column(np.float32, MAX_LEVELS - 1)
    hysteresis: Floats = column(np.float32)
    reaches: Floats = column(np.float32, fill=np.inf)
    stamps: AnyArray = column(np.int64)
    users: AnyArray = column(np.intp)
    places: Floats = column(np.float32, 4, order="F")


class _Members(ColumnStore[None]):
    """By slot."""

    subjects: Rows = column(np.intp, fill=-1)
    looks: Rows = column(np.intp, MAX_LEVELS + 1, fill=_HIDDEN)


class _Measure(NamedTuple):
    sphere: Sequence[float]
    sizes: Sequence[float]


class LodTable:
    """`app[Renderables].lods`: what a renderer needs to choose levels of detail. It is false while it is empty.

    A subject is what changes level as one: a renderer, or all those of a group. Read after `Renderables.refresh`.
    """

    slots: Rows
    """Those of `Renderables` that have levels."""
    subjects: Rows
    """For each of `slots`, its subject."""
    looks: Rows
    """For each of `slots` and each level, the batch key's number or -1 for none. The last level is for objects that are
    too far.
    """
    places: Floats
    """(4, subjects): in the world, its centre and its diameter."""
    sizes: Floats
    """(subjects, changes), falling: the fraction of the picture's height below which it takes each coarser level."""
    hysteresis: Floats
    """By subject, as `Lod` has it."""
    reaches: Floats
    """By subject: `Lod.max_distance`, or infinity."""
    stamps: AnyArray
    """By subject: the `version` at which it was added, or its levels changed."""

    def __init__(self, table: TransformTable, number: Callable[[Key], int]) -> None:
        self.version = 0
        """Advances when anything but `places` changes."""
        self._table, self._number = table, number
        self._subjects, self._members = _Subjects(), _Members()
        self._running: dict[Entity, Lod] = {}
        self._touched: dict[int, Lod] = {}  # By id.
        self._groups: dict[object, int] = {}  # Their subjects.
        self._made: WeakKeyDictionary[Mesh, tuple[int, list[Level]]] = WeakKeyDictionary()  # With the mesh's version.
        self._warned: set[str] = set()
        self._outdated = False
        self._any_own_skinning = False  # Whether a skinned renderer has ever had levels that the game supplied.
        self._held: dict[int, object] = {}  # By slot: what was last written for it.
        self._synced = self._measured = self._placed = 0  # Versions: of the transforms, of `Renderables`, and its own.
        self._tabulate()

    def __bool__(self) -> bool:
        return bool(self._running or self._subjects.used or self._touched or self._outdated)

    def simplifications(self, lod: "Lod") -> Iterator[Callable[[], object]]:
        """For loading across frames: functions, for any thread, that make the levels which `lod` will need."""
        for renderer in () if lod.levels else lod._renderers(include_inactive=True):
            if renderer.mesh not in self._made:
                yield partial(self._levels_of, renderer.mesh)

    # Components report here.

    def _enter(self, lod: "Lod") -> None:
        self._running[lod.entity] = self._touched[id(lod)] = lod

    def _leave(self, lod: "Lod") -> None:
        del self._running[lod.entity]
        self._touched.pop(id(lod), None)
        for renderer in lod._renderers() if self._subjects.used else ():
            renderer._changed()

    def _touch(self, lod: "Lod") -> None:
        if self._running.get(lod.entity) is lod:
            self._touched[id(lod)] = lod

    # `Renderables` reports here.

    def _spread(self) -> None:
        """Have the renderers of each `Lod` that changed written again."""
        touched, self._touched = self._touched, {}
        for lod in touched.values():
            for renderer in lod._renderers():
                renderer._changed()

    def _free_slots(self, slots: Sequence[int]) -> None:
        members, subjects = self._members, self._subjects
        for slot in slots:
            if slot < members.capacity and (subject := int(members.subjects[slot])) >= 0:
                members.subjects[slot], self._outdated = -1, True
                subjects.users[subject] -= 1
                del self._held[slot]
                if not subjects.users[subject]:
                    self._groups.pop(subjects.owners[subject], None)
                    subjects.remove_row(subject)

    def _write(self, renderers: Sequence["MeshRenderer"]) -> None:
        described: dict[object, tuple[list[int], _Measure]] = {}  # Many renderers are alike.
        for renderer in renderers:
            path, lods = self._above(renderer.entity)
            if not (lods and self._join(renderer, path, lods, described)):
                self._free_slots([renderer._slot])

    def _remeasure(self, renderers: Sequence[Any], updated: AnyArray) -> None:
        for slot in self.slots[updated.take(self.slots)].tolist():
            renderers[slot]._changed()

    def _used_looks(self) -> Rows:
        self._tabulate_if_outdated()
        return self._used

    def _place(self, boxes: Floats, version: int) -> None:
        """Fit `places` to what has moved. The arguments are those of `Renderables`."""
        self._tabulate_if_outdated()
        store, count = self._subjects, self._subjects.count
        if self._measured == version or not count:
            return
        since, self._synced, self._measured = self._synced, self._table.sync(), version
        moved = self._table.changed(store.rows[:count], since) | (self.stamps > self._placed)
        self._placed = self.version
        if len(chosen := moved.nonzero()[0]):
            rows, local = store.rows.take(chosen), store.local.take(chosen, 0).T
            columns = np.ascontiguousarray(self._table.world_matrices(rows).transpose(2, 1, 0)[:, :3])
            places = np.empty((4, len(chosen)), np.float32)
            places[:3] = np.einsum("kin,kn->in", columns[:3], local[:3]) + columns[3]
            places[3] = local[3] * np.sqrt(np.einsum("kin,kin->kn", columns[:3], columns[:3]).max(axis=0))
            self.places[:, slice(None) if len(chosen) == count else chosen] = places
        if len(self._skinned):
            posed = boxes.take(store.skinned.take(self._skinned), 1)
            self.places[:3, self._skinned] = posed[:3]
            self.places[3, self._skinned] = 2 * np.sqrt(np.einsum("in,in->n", posed[4:], posed[4:]))

    def _tabulate_if_outdated(self) -> None:
        if self._outdated:
            self._outdated, self.version = False, self.version + 1
            self._tabulate()

    def _tabulate(self) -> None:
        members, store, count = self._members, self._subjects, self._subjects.count
        self.slots = (members.subjects >= 0).nonzero()[0]
        self.subjects, self.looks = members.subjects.take(self.slots), members.looks.take(self.slots, 0)
        self.places, self.sizes, self.stamps = store.places[:count].T, store.sizes[:count], store.stamps[:count]
        self.hysteresis, self.reaches = store.hysteresis[:count], store.reaches[:count]
        self._skinned = (store.skinned[:count] >= 0).nonzero()[0]
        self._used = np.bincount(self.looks.ravel() + 1)[1:].nonzero()[0]

    # One renderer

    def _above(self, entity: Entity | None) -> tuple[list[Entity], list["Lod"]]:
        """The entities from there to just below the nearest `Lod`, and every `Lod` on the way to the top."""
        path, lods = [], []
        while entity is not None:
            if (lod := self._running.get(entity)) is not None:
                lods.append(lod)
            elif not lods:
                path.append(entity)
            entity = entity.parent
        return path, lods

    def _join(self, renderer: Any, path: list[Entity], lods: list["Lod"], described: dict[Any, Any]) -> bool:
        lod, key, slot = lods[0], renderer._look_key(), renderer._slot
        level = _level_in(lod, path) if lod._is_group() else None
        if level is None:
            given = None if (path and lod.levels) or lod._is_group() else (lod.levels, lod.sizes, lod.distances)
            if (key, given) not in described:
                described[key, given] = self._describe(key, lod if given else None)
            looks, measure = described[key, given]
        else:
            looks = [self._number(key) if each == level else _HIDDEN for each in range(MAX_LEVELS)]
            measure = described.get(lod.entity) or described.setdefault(lod.entity, self._measure_group(lod))
        reach = min(each.max_distance or math.inf for each in lods)
        if reach == math.inf and level is None and not measure.sizes:
            return False
        members, store, owner = self._members, self._subjects, None if level is None else lod.entity
        members.reserve(slot + 1)
        subject = int(members.subjects[slot])
        if fresh := subject < 0 or store.owners[subject] is not owner:
            self._free_slots([slot])
            subject = self._groups[owner] if owner in self._groups else store.add_row(owner)
            members.subjects[slot] = subject
            store.users[subject] += 1
            if owner is not None:
                self._groups[owner] = subject
        bias = math.prod(each.bias for each in lods)
        sizes = [size / bias for size in measure.sizes] + [0.0] * (MAX_LEVELS - 1 - len(measure.sizes))
        row = (renderer.entity if owner is None else owner).row
        values = (row, measure.sphere, sizes, lod.hysteresis, reach, slot if key[2] and owner is None else -1, looks)
        if fresh or values != self._held.get(slot):  # A new tint leaves the level as it is.
            self._held[slot], self._outdated = values, True
            store.rows[subject], store.local[subject], store.sizes[subject] = values[:3]
            store.hysteresis[subject], store.reaches[subject], store.skinned[subject] = values[3:6]
            members.looks[slot, :MAX_LEVELS], store.stamps[subject] = looks, self.version + 1
        return True

    def _describe(self, key: Key, lod: "Lod | None") -> tuple[list[int], _Measure]:
        """The batch key at each level, and the values that choose among them. With no `lod`, there is only the
        renderer's own.
        """
        mesh, material, skinned, shaped = key
        diameter = glm.length(mesh.bounds.size)
        meshes: Sequence[Any] = ()
        sizes: Sequence[float] = ()
        if lod is not None and lod.levels:
            meshes, sizes = lod.levels, lod._sizes_for(diameter)
            self._any_own_skinning |= skinned
        elif lod is not None:
            levels = self._levels_of(mesh)
            meshes = [level.mesh for level in levels]
            # The error is seen from the mesh's near side, which is half a diameter before its centre.
            sizes = [1 / (USUAL_HEIGHT / 2 + level.error / _TOLERANCE) for level in levels]
        looks = [self._number(key)]
        for each in meshes:
            alike = shaped and len(each.blend_shapes) == len(mesh.blend_shapes)
            looks.append(self._number((each, material, skinned and each.joints is not None, alike)))
        return looks + looks[-1:] * (MAX_LEVELS - len(looks)), _Measure((*mesh.bounds.center, diameter), sizes)

    def _levels_of(self, mesh: Mesh) -> list[Level]:
        """A mesh that changes has none, since it would be simplified again in every frame."""
        if mesh not in self._made:
            self._made[mesh] = mesh.version, simplify(mesh, MAX_LEVELS - 1)
        version, levels = self._made[mesh]
        return levels if version == mesh.version else []

    def _measure_group(self, lod: "Lod") -> _Measure:
        """By the box around all its levels, as they stand."""
        corners, found = [np.zeros((0, 3))], set()
        for renderer in lod._renderers():
            path, lods = self._above(renderer.entity)
            if lods[0] is lod and (level := _level_in(lod, path)) is not None:
                matrix, bounds = glm.mat4(), renderer.mesh.bounds
                for entity in path:
                    pose = entity.transform
                    matrix = glm.scale(glm.translate(pose.position) * glm.mat4_cast(pose.rotation), pose.scale) * matrix
                center, half = np.array(matrix * bounds.center), np.abs(np.array(matrix)[:3, :3]) @ (bounds.size / 2)
                corners.append(np.array((center - half, center + half)))
                found.add(level)
        if len(found) < len(lod.levels):
            self._warn_of_names(lod)
        points = np.concatenate(corners)
        diameter = float(np.linalg.norm(np.ptp(points, axis=0)))
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        return _Measure((*center.tolist(), diameter), lod._sizes_for(diameter))

    def _warn_of_names(self, lod: "Lod") -> None:
        below, names = [lod.entity], set()
        for entity in below:
            below += entity.children
            names.add(entity.name)
        for name in sorted({*map(str, lod.levels)} - names - self._warned):
            self._warned.add(name)
            _log.warning(
                "The Lod on %r names the level %r, and no entity below it has that name, so nothing is drawn there.%s",
                *(lod.entity.name, name, suggest(name, names)),
            )


def _level_in(lod: "Lod", path: list[Entity]) -> int | None:
    return next((lod.levels.index(entity.name) for entity in reversed(path) if entity.name in lod.levels), None)
