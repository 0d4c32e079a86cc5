"""The impulse that each measured joint gave over a whole step.

Rapier keeps only that of its last substep, which is right for a steady load and misses an impact altogether. So that is
a first estimate, and the momentum that the bodies gained beyond what it, gravity, pushes and contacts explain is then
shared among the joints that could have given it.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import rapier3d as rapier
from pyglm import glm

from ancon import ZERO, AnyArray, quat, vec3
from ancon_physics._rapier.geometry import vector
from ancon_physics._rapier.joint_rows import LOCKS, ROWS, read_rows
from ancon_physics._rapier.space import Space
from ancon_physics.solver import BodySpec, JointSpec

_MAX_PASSES = 64  # The most conjugate gradient iterations. An impact propagates about one joint further in each.
_SETTLED = 1e-4  # The fraction of the load's energy that may stay unexplained: a hundredth of the load itself.
_REDUNDANT = 1e-9  # A row with less than this fraction of its weight left is redundant with the rows before it.


class JointImpulses:
    """Measures joint impulses. It keeps nothing between steps that a snapshot would need."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._wanted: Collection[int] = ()
        self._joints: list[int] = []  # Those that dynamic bodies link to a measured one.
        self._bodies: list[int] = []
        self._before: dict[int, tuple[vec3, vec3, vec3, vec3]] = {}  # Both momenta, the force and the torque.

    def forget(self) -> None:
        """Call it when a joint is added or removed."""
        self._wanted = ()

    def before_step(self, wanted: Collection[int], specs: Mapping[int, JointSpec]) -> None:
        space = self._space
        if wanted != self._wanted:
            self._wanted, (self._joints, self._bodies) = wanted, _linked(wanted, specs, space.specs)
        self._before = {}
        for body in self._bodies:
            if not (view := space.bodies[body]).is_sleeping:
                self._before[body] = (
                    *_momentum(view, space.specs[body], _pose(space, body)[1]),
                    vector(view.user_force),
                    vector(view.user_torque),
                )

    def after_step(
        self, specs: Mapping[int, JointSpec], handles: Mapping[int, rapier.ImpulseJointHandle]
    ) -> dict[int, tuple[vec3, vec3]]:
        space, world = self._space, self._space.world
        awake = [body for body in self._bodies if not space.bodies[body].is_sleeping]
        index: dict[int | None, int] = {body: at for at, body in enumerate(awake)}
        joints = [joint for joint in self._joints if specs[joint].body in index or specs[joint].other in index]
        if not joints or world.quarantine.bodies:
            return {}
        pairs = [(specs[joint].body, specs[joint].other) for joint in joints]
        poses = {end: _pose(space, end) for end in set().union(*pairs)}
        rows = read_rows([(specs[joint], world.impulse_joints[handles[joint]]) for joint in joints], poses)

        # The last body stands for all that cannot move.
        ends = np.array([[index.get(end, len(awake)) for end in pair] for pair in pairs])
        table, touches = np.zeros((len(awake) + 1, 9)), {}
        for at, body in enumerate(awake):
            center = space.bodies[body].center_of_mass.to_tuple()
            momentum, touches[at] = self._gained(body, vec3(center), poses[body][1])
            table[at] = center + momentum
        centers, gained = table[:, :3], table[:, 3:]
        gives = _inverse_masses([(space.specs[body], poses[body][1]) for body in awake])

        # (joints, rows, 2 ends, 6): what each row gives to each body, about its centre of mass.
        spread = np.stack((rows.gradients, -rows.gradients), axis=2)
        spread[..., 3:] += np.cross((rows.anchors[:, None] - centers[ends])[:, None], spread[..., :3])
        both = np.ascontiguousarray(np.concatenate((rows.gradients[:, :, None], spread), axis=2))  # Mixed alike.
        _decouple(both, gives[ends], LOCKS, ROWS - 1)  # As Rapier does, which leaves its motors as they are.
        given = np.einsum("jr,jrek->jek", rows.impulses * world.integration_parameters.num_solver_iterations, both)

        scale = np.einsum("jek,jekl,jel->", given[:, 1:], gives[ends], given[:, 1:])
        np.subtract.at(gained, ends, given[:, 1:])
        for at, grips in touches.items():
            if grips:
                gained[at] -= _friction(gained[at], gives[at], grips)
        both *= rows.rigid[:, :, None, None]
        both *= _decouple(both, gives[ends], ROWS, ROWS)[:, :, None, None]
        shares = _share(both[:, :, 1:], ends, gives, gained, scale)
        totals = (given[:, 0] + np.einsum("jr,jrk->jk", shares, both[:, :, 0])).tolist()
        found = zip(joints, totals, strict=True)
        return {joint: (vec3(total[:3]), vec3(total[3:])) for joint, total in found if joint in self._wanted}

    def _gained(
        self, body: int, center: vec3, rotation: quat
    ) -> tuple[tuple[float, ...], list[tuple[vec3, vec3, float, float]]]:
        """Its momentum from joints and friction; and each contact's arm, normal, most friction and radius."""
        space, (linear_before, angular_before, force, torque) = self._space, self._before.get(body, (ZERO,) * 4)
        view, spec, dt = space.bodies[body], space.specs[body], space.world.integration_parameters.dt
        assert spec.mass is not None
        force = force + vector(space.world.gravity) * (spec.gravity_scale * spec.mass.mass)
        linear, angular = _momentum(view, spec, rotation)
        linear = linear * (1 + dt * spec.linear_damping) - linear_before - force * dt
        angular = angular * (1 + dt * spec.angular_damping) - angular_before - torque * dt
        grips = []
        for collider in view.colliders:
            for pair in space.world.narrow_phase.contact_pairs_with(collider):
                for point, normal, impulse, friction, radius in _patches(space, pair, collider):
                    linear -= normal * impulse
                    angular -= glm.cross(point - center, normal * impulse)
                    grips.append((point - center, normal, impulse * friction, radius))
        return linear.to_tuple() + angular.to_tuple(), grips


def _linked(
    wanted: Collection[int], specs: Mapping[int, JointSpec], bodies: Mapping[int, BodySpec]
) -> tuple[list[int], list[int]]:
    """The joints and the dynamic bodies that an impact on a measured joint could reach."""
    held: dict[int | None, list[int]] = {}
    for joint, spec in specs.items():
        for end in (spec.body, spec.other):
            if end is not None and bodies[end].mass is not None:
                held.setdefault(end, []).append(joint)
    joints, found, waiting = set(wanted), [], list(wanted)
    for joint in waiting:
        for end in (specs[joint].body, specs[joint].other):
            if end is not None and end in held:
                found.append(end)
                waiting += set(held[end]) - joints
                joints.update(held.pop(end))
    return sorted(joints), sorted(found)


def _pose(space: Space, body: int | None) -> tuple[vec3, quat]:
    if body is None:
        return vec3(), quat()
    x, y, z, w = space.bodies[body].rotation.to_tuple()
    return vector(space.bodies[body].translation), quat(w, x, y, z)


def _momentum(view: Any, spec: BodySpec, rotation: quat) -> tuple[vec3, vec3]:
    assert spec.mass is not None
    axes = rotation * spec.mass.axes
    return vector(view.linvel) * spec.mass.mass, axes * (glm.conjugate(axes) * vector(view.angvel) * spec.mass.inertia)


def _inverse_masses(bodies: list[tuple[BodySpec, quat]]) -> AnyArray:
    """(n + 1, 6, 6), the last of which is zero."""
    rows = []
    for spec, rotation in bodies:
        assert spec.mass is not None
        axes = glm.mat3_cast(rotation * spec.mass.axes).to_tuple()
        others = spec.free_rotation, spec.mass.inertia, spec.free_translation / spec.mass.mass
        rows.append((*axes, *[one.to_tuple() for one in others]))
    table, gives = np.array(rows), np.zeros((len(bodies) + 1, 6, 6))
    turning = table[:, :3] * table[:, 3:4]  # A principal axis in each row, less what is locked.
    gives[:-1, 3:, 3:] = turning.transpose(0, 2, 1) / table[:, 4:5] @ turning
    gives[:-1, :3, :3] = table[:, 5:] * np.eye(3)
    return gives


def _patches(space: Space, pair: Any, own: rapier.ColliderHandle) -> list[tuple[vec3, vec3, float, float, float]]:
    """Where each manifold pushed, its normal towards `own`, its impulse, its friction and its radius."""
    found, first = [], pair.collider1 == own
    for manifold in pair.manifolds if pair.has_any_active_contact else ():
        pushes = [(point.impulse, vector(point.local_p1 if first else point.local_p2)) for point in manifold.points]
        if (total := sum(impulse for impulse, _ in pushes)) > 0:
            middle = sum((point * impulse for impulse, point in pushes), vec3()) / total
            radius = max(glm.distance(point, middle) for _, point in pushes)
            (body, part), (other, other_part) = (
                space.owners[own],
                space.owners[pair.collider2 if first else pair.collider1],
            )
            shape, (position, rotation) = space.specs[body].parts[part], _pose(space, body)
            friction = (shape.friction * space.specs[other].parts[other_part].friction) ** 0.5
            point = position + rotation * (shape.position + shape.rotation * middle)
            found.append((point, vector(manifold.data.normal) * (-1 if first else 1), total, friction, radius))
    return found


def _friction(gained: AnyArray, give: AnyArray, grips: list[tuple[vec3, vec3, float, float]]) -> AnyArray:
    """The part of a body's gained momentum that friction could explain. Rapier does not report the friction impulse."""
    ways = []
    for arm, normal, most, radius in grips:
        along = glm.normalize(glm.cross(normal, vec3(1, 0, 0) if abs(normal.x) < 0.6 else vec3(0, 1, 0))) * most
        ways += [(*way, *glm.cross(arm, way)) for way in (along, glm.cross(normal, along))]
        ways.append((0, 0, 0, *(normal * (most * radius))))
    basis = np.array(ways)
    weighed = basis @ give
    amounts = np.linalg.lstsq(weighed @ basis.T, weighed @ gained, rcond=1e-6)[0].reshape(-1, 3)
    amounts[:, :2] /= np.maximum(np.linalg.norm(amounts[:, :2], axis=1, keepdims=True), 1)
    return np.asarray(amounts.clip(-1, 1).ravel() @ basis)


def _decouple(rows: AnyArray, gives: AnyArray, sources: int, end: int) -> AnyArray:
    """Gram-Schmidt, in place: take each of the first rows out of those up to `end`.

    Returns the factors that would give the first rows a weight of 1, or 0 for those with nothing left.
    """
    count = len(rows)
    flat = rows.reshape(count, ROWS, 18)
    responses = (rows[:, :, 1:].transpose(0, 2, 1, 3) @ gives).transpose(0, 2, 1, 3).reshape(count, ROWS, 12)
    shared = responses @ flat[:, :, 6:].transpose(0, 2, 1)  # (joints, ROWS, ROWS)
    whole = shared.diagonal(axis1=1, axis2=2).copy()
    # Elimination on that small matrix finds the mixture, which is then applied to the rows once.
    both, inverses = np.concatenate((shared, np.broadcast_to(np.eye(ROWS), shared.shape)), axis=2), np.zeros_like(whole)
    for row in np.flatnonzero(whole[:, :sources].any(axis=0)).tolist():
        weight = both[:, row, row]
        np.divide(1, weight, out=inverses[:, row], where=weight > _REDUNDANT * whole[:, row])
        both[:, row + 1 : end] -= (both[:, row + 1 : end, row] * inverses[:, row, None])[:, :, None] * both[
            :, row, None
        ]
    flat[:] = both[:, :, ROWS:] @ flat
    return np.asarray(np.sqrt(inverses))


def _share(rows: AnyArray, ends: AnyArray, gives: AnyArray, gained: AnyArray, scale: float) -> AnyArray:
    """The impulses of `rows` that best explain `gained`, by conjugate gradients."""
    count = len(rows)
    responses = (rows.transpose(0, 2, 1, 3) @ gives[ends]).transpose(0, 2, 1, 3).reshape(count, ROWS, 12)
    rows, cells = rows.reshape(count, ROWS, 12), (ends[:, :, None] * 6 + np.arange(6)).reshape(count, 12, 1)
    left = (responses @ gained.take(cells))[:, :, 0]
    shares, way, error = np.zeros_like(left), left.copy(), np.vdot(left, left)
    enough = _SETTLED * max(scale / len(ends), error) + 1e-30
    for _ in range(_MAX_PASSES):
        if error <= enough:
            break
        given = np.bincount(cells.ravel(), (way[:, None] @ rows).ravel())
        moved = (responses @ given.take(cells))[:, :, 0]
        stride = error / np.vdot(way, moved)
        shares += stride * way
        left -= stride * moved
        error, before = np.vdot(left, left), error
        way = left + error / before * way
    return np.asarray(shares)
