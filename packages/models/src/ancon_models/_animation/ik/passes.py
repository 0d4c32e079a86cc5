"""Each kind of constraint, solved for many characters at once.

Rotations are computed in world space, from the matrices as the clips left them, and are then converted to each bone's
own space. So no pass reads a matrix twice, and a mirrored character needs no case of its own.
"""

from typing import TYPE_CHECKING, cast

import numpy as np

from ancon import AnyArray, App, Entity, LayerMask, Rows, check
from ancon_models._animation.ik.table import END, END_PARENT, ENTITY, HIPS, HIPS_PARENT, LOWER, POINT, UPPER, IkTable
from ancon_models._animation.ik.two_bone import reach
from ancon_models._animation.quaternions import TINY, about, conjugate, cross, dot, length, multiply, unit

if TYPE_CHECKING:
    from ancon_models._animation.ik.components import Constraint

_SETTLED = 1e-6  # Smoothing snaps to its goal when this near, to avoid denormal numbers.
_LEVEL = np.array([[0.0], [0.0], [1.0], [0.0]])


class _Frames:
    """The world matrices of (nodes, n) transform rows."""

    def __init__(self, app: App, rows: Rows) -> None:
        matrices = app.world.table.world_matrices(rows.ravel()).transpose(2, 1, 0)[:, :3]
        columns = np.ascontiguousarray(matrices, np.float64).reshape(4, 3, *rows.shape)
        self.rows, self.axes, self.origins = rows, columns[:3], columns[3]  # By axis, component, node and n.

    def outward(self, node: int, vectors: AnyArray) -> AnyArray:
        """From a node's space to the world's."""
        turned: AnyArray = np.add.reduce(self.axes[:, :, node] * vectors[:, None])
        return turned

    def inward(self, node: int, vectors: AnyArray) -> AnyArray:
        axes = self.axes[:, :, node]
        turned: AnyArray = (axes * vectors).sum(axis=1) / np.maximum((axes * axes).sum(axis=1), TINY**2)
        return turned

    def handedness(self, node: int) -> AnyArray:
        """-1 where it is mirrored."""
        x, y, z = self.axes[:, :, node]
        signs: AnyArray = np.copysign(1.0, dot(cross(x, y), z))
        return signs


class Passes:
    def __init__(self, app: App, table: IkTable) -> None:
        self._app, self._table, self._transforms = app, table, app.world.table
        self.forget()

    def forget(self) -> None:
        """Drop cached data, since the rows have new owners."""
        self._walkers: dict[bytes, tuple[tuple[Entity, ...], LayerMask, Rows, Rows]] = {}

    def looks(self, rows: Rows, _dt: float) -> None:
        table = self._table
        rows, targets = self._aimed(rows)
        if len(rows):
            frames, rest = _Frames(self._app, table.nodes.take(rows, 0).T[UPPER:LOWER]), table.rest.take(rows, 0).T
            way, ahead, up = frames.inward(0, targets - frames.origins[:, 0]), rest[:3], rest[3:]
            left = cross(up, ahead)
            across, along = dot(way, left), dot(way, ahead)
            angles = np.array((np.arctan2(across, along), np.arctan2(-dot(way, up), np.hypot(across, along))))
            limits = np.radians(table.limit.take(rows))
            yaw, pitch = np.minimum(np.maximum(angles, -limits), limits) * table.weight.take(rows)
            self._turn(frames.rows[0], multiply(about(up, yaw), about(left, pitch)))

    def limbs(self, rows: Rows, _dt: float) -> None:
        table = self._table
        rows, targets = self._aimed(rows)
        if len(rows):
            frames, weights = _Frames(self._app, table.nodes.take(rows, 0).T[: END_PARENT + 1]), table.weight.take(rows)
            has_pole, poles = self._aims(rows, 1)
            ends = frames.origins[:, END]
            pole = (poles, weights * has_pole) if np.count_nonzero(has_pole) else None
            self._reach(rows, frames, ends + (targets - ends) * weights, pole=pole)
            if np.count_nonzero(matches := table.matches.take(rows)):
                self._match(rows[matches])

    def feet(self, rows: Rows, dt: float) -> None:
        table = self._table
        walkers, layers, firsts, owners = self._group(rows)
        frames, rest = _Frames(self._app, table.nodes.take(rows, 0).T), table.rest.take(rows, 0).T
        footing = self._find_footing(rows, frames, walkers, layers, dt)
        lifts, normals = footing[0], unit(footing[1:])
        # The hips follow the lowest foot, so no leg is stretched further than its clip stretches it.
        drops = np.zeros((3, len(rows)))
        drops[1] = np.minimum.reduceat(lifts, firsts).take(owners)
        self._shift(frames.rows[HIPS].take(firsts), frames.inward(HIPS_PARENT, drops).take(firsts, 1))
        goals = frames.origins[:, END] - drops
        # A tilted foot's ankle is further above the ground that lies straight below it.
        goals[1] += lifts + rest[5] * length(frames.axes[1, :, ENTITY]) * (1 / np.maximum(normals[1], 0.5) - 1)
        tilts = unit(np.array((1 + normals[1], normals[2], np.zeros(len(rows)), -normals[0])))
        self._reach(rows, frames, goals, tilts=tilts, drops=drops * (1 - rest[4]))

    def _group(self, rows: Rows) -> tuple[tuple[Entity, ...], LayerMask, Rows, Rows]:
        """Each foot's entity, the ground's layers, each character's first foot, and each foot's character."""
        if (key := rows.tobytes()) not in self._walkers:
            if len(self._walkers) > 8:
                self.forget()
            starts = np.diff(self._table.animator.take(rows), prepend=-1) != 0
            owners = cast("list[Constraint]", [self._table.owners[row] for row in rows.tolist()])
            entities = tuple(owner.entity for owner in owners)
            self._walkers[key] = entities, owners[0]._ground(), starts.nonzero()[0], starts.cumsum() - 1
        return self._walkers[key]

    def _find_footing(
        self, rows: Rows, frames: _Frames, walkers: tuple[Entity, ...], layers: LayerMask, dt: float
    ) -> AnyArray:
        """(4, n): each foot's lift and the normal of its ground, smoothed towards the ground that is below it now."""
        table, goals = self._table, _LEVEL.repeat(len(rows), 1)
        weights = table.weight.take(rows)
        if len(asking := weights.nonzero()[0]):
            reaches, weights = table.reach.take(rows.take(asking)), weights.take(asking)
            origins = frames.origins[:, END].take(asking, 1)
            origins[1] = frames.origins[1, ENTITY].take(asking) + reaches
            if len(asking) < len(rows):
                walkers = tuple(map(walkers.__getitem__, asking.tolist()))
            depths, normals = self._find_ground(origins, 2 * reaches, walkers, layers)
            found = depths <= 2 * reaches
            slopes = np.hypot(normals[0], normals[2])
            angles = np.minimum(np.arctan2(slopes, np.abs(normals[1])), np.radians(table.limit.take(rows.take(asking))))
            angles *= weights * found
            scales = np.sin(angles) / np.maximum(slopes, TINY)
            lifts = np.where(found, reaches - depths, 0) * weights
            goals[:, asking] = lifts, normals[0] * scales, np.cos(angles), normals[2] * scales
        seconds = table.smoothing.take(rows)
        left = (table.footing.take(rows, 0).T - goals) * (np.exp(-dt / np.maximum(seconds, TINY)) * (seconds > 0))
        footing = (goals + left * (np.abs(left) > _SETTLED)).astype(np.float32)
        table.footing[rows] = footing.T
        return np.asarray(footing, np.float64)

    def _find_ground(
        self, origins: AnyArray, depths: AnyArray, walkers: tuple[Entity, ...], layers: LayerMask
    ) -> tuple[AnyArray, AnyArray]:
        """How far below each origin the nearest ground that any plugin knows of is, and (3, n) normals."""
        points, count = np.ascontiguousarray(origins.T, np.float32), len(depths)
        nearest, normals = np.full(count, np.inf), np.zeros((3, count))
        for found, given in self._app.hooks.ancon_find_ground(
            app=self._app, origins=points, distance=float(depths.max()), layers=layers, owners=walkers
        ):
            faces = check.array(given, "The normals from ancon_find_ground", (count, 3))
            below = np.asarray(found, float)
            nearer = (below >= 0) & (below < nearest)
            nearest, normals = np.where(nearer, below, nearest), np.where(nearer, faces.T, normals)
        return nearest, normals

    def _reach(
        self,
        rows: Rows,
        frames: _Frames,
        goals: AnyArray,
        *,
        pole: tuple[AnyArray, AnyArray] | None = None,
        tilts: AnyArray | None = None,
        drops: AnyArray | float = 0.0,
    ) -> None:
        """Solve the limbs. Their ends keep their world rotations, apart from `tilts`. `drops` move the ends that are
        not parented to a leg.
        """
        rest, hands = self._table.rest.take(rows, 0).T, frames.handedness(UPPER)
        top, middle, end = (frames.origins[:, node] for node in (UPPER, LOWER, END))
        found = reach((top, middle, end), goals, frames.outward(UPPER, rest[:3]) * hands, pole)
        undo, loose = conjugate(multiply(found.swing, found.bend)), rest[3] == 0
        if np.count_nonzero(loose):
            undo[:, loose] = np.eye(4)[:, :1]
            self._shift(frames.rows[END][loose], frames.inward(END_PARENT, found.end + drops - end)[:, loose])
        turns = np.stack((found.swing, found.bend, undo if tilts is None else multiply(undo, tilts)), axis=1)
        axes = frames.axes[:, :, UPPER : END + 1]
        turns[1:] = (axes * turns[1:]).sum(axis=1) * (hands / np.maximum(np.sqrt((axes * axes).sum(axis=1)), TINY))
        self._turn(frames.rows[UPPER : END + 1].ravel(), turns.reshape(4, -1))

    def _match(self, rows: Rows) -> None:
        """Give the ends their targets' rotations."""
        table = self._table
        ends = table.nodes[rows, END]
        now, wanted = np.split(self._transforms.world_poses(np.concatenate((ends, table.aim_rows[rows, 0])))[1].T, 2, 1)
        change = (wanted * np.copysign(1.0, dot(now, wanted)) - now) * table.weight.take(rows)
        self._transforms.set_world(ends, rotations=unit(now + change).T.astype(np.float32))

    def _turn(self, bones: Rows, turns: AnyArray) -> None:
        """Rotate bones, each in its own space."""
        rotations = unit(multiply(self._transforms.local_poses(bones)[1].T, turns))
        self._transforms.set_local(bones, rotations=np.ascontiguousarray(rotations.T, np.float32))

    def _shift(self, bones: Rows, offsets: AnyArray) -> None:
        """Move bones, each in its parent's space."""
        self._transforms.set_local(bones, self._transforms.local_poses(bones)[0] + offsets.T.astype(np.float32))

    def _aimed(self, rows: Rows) -> tuple[Rows, AnyArray]:
        """Those that have a target and a weight, and (3, n) where their targets are."""
        has, points = self._aims(rows, 0)
        has &= self._table.weight.take(rows) > 0
        return rows[has], points[:, has]

    def _aims(self, rows: Rows, place: int) -> tuple[AnyArray, AnyArray]:
        """Whether each has a target, or a pole; and where that is."""
        table, transforms = self._table, self._transforms
        aims, points = table.aim_rows[rows, place], table.aim_points[rows, place].T
        has = aims == POINT
        if len(among := (aims > POINT).nonzero()[0]):
            lost = transforms.occupants(aims[among]) != table.aim_occupants[rows[among], place]
            for row in rows[among[lost]].tolist():
                cast("Constraint", table.owners[row])._store()
            followed = table.aim_rows[rows[among], place]
            there = transforms.occupants(followed) == table.aim_occupants[rows[among], place]
            has[among] = there
            points[:, among[there]] = transforms.world_matrices(followed[there])[:, :3, 3].T
        return has, points
