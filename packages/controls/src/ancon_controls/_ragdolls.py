"""The passes that pose every ragdoll's bones: from its bodies while it is limp, and back to its clips after."""

from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ancon import AnyArray, App, Entity, Floats, Phase, Rows, Service, quat, vec3
from ancon_controls._ragdoll_shapes import Part, fit_parts

if TYPE_CHECKING:
    from ancon_controls._ragdoll import Ragdoll
    from ancon_models import Model

_CONJUGATE = np.array((1, -1, -1, -1))
_PARTS = np.array(((0, 1, 2, 3), (1, 0, 3, 2), (2, 3, 0, 1), (3, 2, 1, 0)))
_SIGNS = np.array(((1, -1, -1, -1), (1, 1, -1, 1), (1, 1, 1, -1), (1, -1, 1, 1)))
_FINISHED = 1e-9  # Thirty frames of 1/60 are half a second, though their sum falls just short.


class _Limp(NamedTuple):
    """A row for each body of each limp ragdoll."""

    bones: Rows
    bodies: Rows
    owners: Rows
    above: Rows
    """The row of the nearest bone above it that has a body, or -1."""
    mounts: Floats
    """(n, 10): the position, rotation and scale of the bone's parent, from that body or else from the character."""


_NO_ROWS: Rows = np.zeros(0, np.intp)
_NONE_LIMP = _Limp(_NO_ROWS, _NO_ROWS, _NO_ROWS, _NO_ROWS, np.zeros((0, 10), np.float32))


class _Recovering(NamedTuple):
    """A row for each node of each ragdoll that is blending back. A pose is a position and a rotation."""

    ragdolls: list["Ragdoll"]
    nodes: Rows
    owners: Rows
    standing: Floats
    lying: Floats


class Ragdolls(Service):
    """Made for the first ragdoll, with the stages "ragdolls.prepare" and "ragdolls.update"."""

    def __init__(self, app: App) -> None:
        self._table = app.world.table
        self._ragdolls: dict[int, Ragdoll] = {}
        self._limps: dict[int, _Limp] = {}  # Each ragdoll's own part of `_limp`, by its id.
        self._fitted: WeakKeyDictionary[Model, dict[Any, list[Part]]] = WeakKeyDictionary()
        self._stale, self._since = True, -1
        self._rows, self._occupants = np.zeros(0, np.intp), np.zeros(0, np.int64)
        animation = "animation.update"
        app.add_system(
            self._prepare, Phase.UPDATE, name="ragdolls.prepare", after="behaviours.coroutines", before=animation
        )
        app.add_system(self._update, Phase.UPDATE, name="ragdolls.update", after=animation)

    def parts(self, model: "Model", bones: tuple[str, ...] | None) -> list[Part]:
        from ancon_models import humanoid_bones  # An extra, which only ragdolls need.

        fitted = self._fitted.setdefault(model, {})
        if (key := (next(iter(model.nodes.values()), None), bones)) not in fitted:  # A reload makes new nodes.
            fitted[key] = fit_parts(model, bones, humanoid_bones(model))
        return fitted[key]

    def add(self, ragdoll: "Ragdoll") -> None:
        self._ragdolls[id(ragdoll)] = ragdoll
        self.changed(ragdoll)

    def remove(self, ragdoll: "Ragdoll") -> None:
        self._ragdolls.pop(id(ragdoll), None)
        self.changed(ragdoll)

    def changed(self, ragdoll: "Ragdoll") -> None:
        self._limps.pop(id(ragdoll), None)
        self._stale = True

    def _prepare(self, _dt: float) -> None:
        """Restore the pose from before the fall, so that nodes which no clip animates blend back to it."""
        self._gather()
        if self._rising.ragdolls:
            self._table.set_local(self._rising.nodes, self._rising.standing[:, :3], self._rising.standing[:, 3:])

    def _update(self, dt: float) -> None:
        self._gather()
        limp, table = self._limp, self._table
        if len(limp.bodies):
            changed, self._since = table.changed(limp.bodies, self._since), table.sync()
            if changed.any():  # Sleeping ragdolls are not written, so their cached shadows stay valid.
                self._follow(limp, (np.bincount(limp.owners, changed).take(limp.owners) > 0).nonzero()[0])
        if self._rising.ragdolls:
            self._blend(self._rising, dt)

    def _follow(self, limp: _Limp, chosen: Rows) -> None:
        """Pose the bones from the bodies. Bodies are children of their character, and nodes between bones are fixed, so
        no matrix is read.
        """
        positions, rotations, _ = self._table.local_poses(limp.bodies)
        above, mounts = limp.above.take(chosen), limp.mounts.take(chosen, 0)
        origins: AnyArray = np.vstack((positions, np.zeros(3))).take(above, 0)
        undo: AnyArray = np.vstack((rotations, (1, 0, 0, 0))).take(above, 0) * _CONJUGATE
        unmount = mounts[:, 3:7] * _CONJUGATE
        places = _rotated(unmount, _rotated(undo, positions.take(chosen, 0) - origins) - mounts[:, :3]) / mounts[:, 7:]
        turns = _product(unmount, _product(undo, rotations.take(chosen, 0)))
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        self._table.set_local(limp.bones.take(chosen), places.astype(np.float32), turns.astype(np.float32))

    def _blend(self, rising: _Recovering, dt: float) -> None:
        for ragdoll in rising.ragdolls:
            ragdoll._left = max(ragdoll._left - dt, 0.0)
        left = np.array([ragdoll._left / (ragdoll._seconds or 1) for ragdoll in rising.ragdolls], np.float32)
        weights = (left * left * (3 - 2 * left)).take(rising.owners)[:, None]
        positions, rotations, _ = self._table.local_poses(rising.nodes)
        lying = rising.lying[:, 3:] * np.copysign(1, (rotations * rising.lying[:, 3:]).sum(axis=1, keepdims=True))
        rotations += (lying - rotations) * weights
        rotations /= np.linalg.norm(rotations, axis=1, keepdims=True)
        self._table.set_local(rising.nodes, positions + (rising.lying[:, :3] - positions) * weights, rotations)
        for ragdoll in rising.ragdolls:
            if ragdoll._left < _FINISHED:
                ragdoll._forget_poses()

    def _gather(self) -> None:
        """Build the tables, which are kept until a ragdoll changes or one of its entities is freed."""
        if len(self._rows) and (self._table.occupants(self._rows) != self._occupants).any():
            self._limps.clear()
        elif not self._stale:
            return
        ragdolls = list(self._ragdolls.values())
        self._limps |= {id(one): _gather_limp(one) for one in ragdolls if one._bodies and id(one) not in self._limps}
        self._limp = _join_limp(list(self._limps.values()))
        rising = [one for one in ragdolls if one._lying is not None]
        nodes = [(node, owner) for owner, one in enumerate(rising) for node in one._nodes]
        alive = np.array([node.alive for node, _ in nodes], np.bool_)
        found = np.array([(node.row, owner) for node, owner in nodes if node.alive], np.intp).reshape(-1, 2).T.copy()
        standing, lying = (_joined([getattr(one, name) for one in rising])[alive] for name in ("_standing", "_lying"))
        self._rising = _Recovering(rising, found[0], found[1], standing, lying)
        self._rows = np.concatenate((self._limp.bones, self._limp.bodies, self._rising.nodes))
        self._occupants, self._stale, self._since = self._table.occupants(self._rows), False, -1


def _gather_limp(ragdoll: "Ragdoll") -> _Limp:
    pairs, character = list(ragdoll._pairs()), ragdoll.entity
    places, rows, mounts = {bone: place for place, (bone, _) in enumerate(pairs)}, [], []
    for bone, body in pairs:
        node, position, rotation, scale, above = bone.parent, vec3(), quat(), vec3(1), -1
        while node is not None and node is not character:
            local = node.transform
            above = places.get(node, -1) if above < 0 else above
            position, scale = position * local.scale, scale * local.scale  # A body takes on no bone's scale.
            if above < 0:
                position, rotation = local.position + local.rotation * position, quat(local.rotation) * rotation
            node = node.parent
        rows.append((bone.row, body.row, 0, above))
        mounts.append((*position, *rotation, *(side or 1 for side in scale)))
    bones, bodies, owners, aboves = np.array(rows, np.intp).reshape(-1, 4).T
    return _Limp(bones, bodies, owners, aboves, np.array(mounts, np.float32).reshape(-1, 10))


def _join_limp(limps: list[_Limp]) -> _Limp:
    bones, bodies, _, above, mounts = map(np.concatenate, zip(_NONE_LIMP, *limps, strict=True))
    counts = np.array([len(limp.bones) for limp in limps], np.intp)
    owners = np.arange(len(limps)).repeat(counts)
    starts = (counts.cumsum() - counts).take(owners)
    return _Limp(bones, bodies, owners, np.where(above < 0, above, above + starts), mounts)


def _product(first: AnyArray, second: AnyArray) -> AnyArray:
    """The products of (n, 4) quaternions, computed through the matrices that multiply by the first."""
    products: AnyArray = (first[:, _PARTS] * _SIGNS * second[:, None]).sum(axis=2)
    return products


def _rotated(rotations: AnyArray, vectors: AnyArray) -> AnyArray:
    pure = np.hstack((np.zeros((len(vectors), 1)), vectors))
    return _product(_product(rotations, pure), rotations * _CONJUGATE)[:, 1:]


def _joined(poses: list[AnyArray]) -> Floats:
    return np.concatenate(poses) if poses else np.zeros((0, 7), np.float32)


def local_poses(nodes: list[Entity]) -> Floats:
    """(nodes, 7). Those that were destroyed get zeros."""
    poses = np.zeros((len(nodes), 7), np.float32)
    if alive := [node for node in nodes if node.alive]:
        found = alive[0].world.table.local_poses(np.array([node.row for node in alive]))
        poses[[node.alive for node in nodes]] = np.hstack(found[:2])
    return poses
