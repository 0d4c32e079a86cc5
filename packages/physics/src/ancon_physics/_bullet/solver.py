"""Bullet as a `Solver`, through pybullet."""

from collections.abc import Collection, Mapping, Set

import numpy as np
from pyglm import glm

from ancon import ONE, ZERO, App, quat, vec3
from ancon_physics._bullet import loads
from ancon_physics._bullet.body import Body
from ancon_physics._bullet.client import BulletClient
from ancon_physics._bullet.contacts import Contacts
from ancon_physics._bullet.joints import Link
from ancon_physics._bullet.smoothing import BulletSeamFilter
from ancon_physics._engine.dynamics import kick
from ancon_physics._rapier.space import Pair
from ancon_physics._settings import PhysicsSettings
from ancon_physics.solver import BodySpec, Contact, JointSpec, Motion, Solver

_NEAR = 0.05  # Metres: bodies this near one that is removed or moved are woken, which Bullet would not do.
_LINE_PASSES = 4
_SLEEP_SPEED = 0.05  # Metres or radians a second. Bullet's own 0.8, which cannot be set, would stop a slow ball dead.
_WAKE_INTERVAL = 0.5  # Seconds between wakings of bodies that are faster than that. Bullet waits 2 before sleep.
_GROUND = BodySpec("static", (), None, 0, 0, 0, 0, 0, ONE, ONE, False, True, False)


class BulletSolver(Solver):
    name = "bullet"
    features = frozenset({"ccd", "joint_forces"})

    def __init__(self, app: App) -> None:
        self._client = BulletClient()
        self._client.setPhysicsEngineParameter(
            numSolverIterations=app.settings(PhysicsSettings).iterations or 10,
            warmStartingFactor=1.0,  # With the usual 0.85, a pyramid of 20 rows falls down.
            collisionFilterMode=0,  # Both masks count.
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            useSplitImpulse=1,
            splitImpulsePenetrationThreshold=0,  # Separating an overlap must not throw the bodies apart.
            contactERP=0.2,
        )
        self._ground = Body(self._client, _GROUND, vec3(), quat())  # The body that joints to the world attach to.
        self._bodies: dict[int, Body] = {}
        self._owners: dict[int, int] = {}  # From Bullet's ids to our numbers.
        self._contacts = Contacts(self._client, self._bodies, self._owners)
        self._smoothing = BulletSeamFilter(self._client, self._bodies, self._owners)
        self._links: dict[int, Link] = {}
        self._links_of: dict[int | None, set[int]] = {}
        self._overrides: dict[int, set[int]] = {}  # Pairs of ids with a collision override, which Bullet never drops.
        self._dynamic: dict[int, Body] = {}
        self._floating: dict[int, Body] = {}  # Dynamic bodies with a gravity scale other than 1.
        self._watched: set[int] = set()
        self._bouncy: set[int] = set()
        self._targets: dict[int, tuple[vec3, quat]] = {}
        self._forces: dict[int, tuple[vec3, vec3]] = {}
        self._measured: Collection[int] = ()
        self._impulses: dict[int, tuple[vec3, vec3]] = {}
        self._gravity, self._dt, self._since_roll_call = vec3(), 0.0, 0.0

    @property
    def raw(self) -> BulletClient:
        return self._client

    def close(self) -> None:
        self._client.disconnect()

    def set_gravity(self, gravity: vec3) -> None:
        for body in self._dynamic.values():  # Sleepers would keep the old gravity.
            body.wake()
        self._gravity = gravity
        self._client.setGravity(*gravity)

    def step(self, dt: float) -> Motion:
        if dt != self._dt:
            self._dt = dt
            self._client.setTimeStep(dt)
        self._keep_awake(dt)
        self._apply_forces(dt)
        for number, target in self._targets.items():
            self._drive(number, *target)
        lines = [link for link in self._links.values() if link.is_line]
        for link in lines:
            link.begin()
        for link in lines * (_LINE_PASSES if len(lines) > 1 else 1):
            link.pull(self._gravity, dt)
        measured, self._measured = self._measured, ()
        groups = loads.groups_of(measured, self._links, self._links_of)
        self._impulses = {
            joint: (pull, vec3()) for joint in measured if (pull := self._links[joint].pulled) is not None
        }
        for link in self._links.values():
            if link.far_flung:
                link.steady(self._gravity, dt)
        self._contacts.before_step(self._bouncy)
        self._smoothing.before_step(self._dynamic)
        self._client.stepSimulation()
        if groups:
            self._impulses |= loads.solve(groups, self._client, self._gravity, dt)
        self._smoothing.after_step(dt)
        self._contacts.after_step(self._watched, self._bouncy, dt)
        for number, target in self._targets.items():
            self._bodies[number].halt()
            self._bodies[number].place(*target)
        self._targets.clear()
        return self._read_motion()

    def _keep_awake(self, dt: float) -> None:
        self._since_roll_call += dt
        if self._since_roll_call >= _WAKE_INTERVAL:
            self._since_roll_call = 0.0
            for body in self._dynamic.values():
                if not body.asleep and max(map(glm.length, body.velocity())) > _SLEEP_SPEED:
                    body.wake()

    def _apply_forces(self, dt: float) -> None:
        for number, (force, torque) in self._forces.items():
            body = self._bodies[number]
            body.wake()
            body.add_velocity(*kick(body.spec, body.pose()[1], force * dt, torque * dt))
        self._forces.clear()
        for body in self._floating.values():
            body.offset_gravity(self._gravity)

    def _drive(self, number: int, position: vec3, rotation: quat) -> None:
        body = self._bodies[number]
        for piece in sorted(body.neighbours(_NEAR) & self._owners.keys()):
            other = self._bodies[self._owners[piece]]
            other.wake()
            if not other.dynamic and not all(piece in self._overrides.get(own.id, ()) for own in body.pieces):
                self._override_collision(body, other)
        for link in self._links_of.get(number, ()):
            self._links[link].wake()
        body.drive(position, rotation, self._dt)
        body.offset_gravity(self._gravity)

    def _read_motion(self) -> Motion:
        read, numbers, poses = self._client.getBasePositionAndOrientation, [], []
        for number, body in self._dynamic.items():
            state = read(body.id)
            if state == body.state:
                body.asleep = body.asleep or (body.spec.can_sleep and body.velocity() == (ZERO, ZERO))
                continue
            before, (center, (x, y, z, w)) = (body.center, body.turn), state
            body.state, body.center, body.turn, body.asleep = state, vec3(*center), quat(w, x, y, z), False
            if body.locked:
                body.keep_locks(*before)
            position, rotation = body.pose()
            numbers.append(number)
            poses.append(tuple(position) + tuple(rotation))
        table = np.array(poses).reshape(-1, 7)
        return Motion(np.array(numbers, np.intp), table[:, :3], table[:, 3:])

    # Bodies

    def add_body(self, body: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        made = self._bodies[body] = Body(self._client, spec, position, rotation)
        self._owners.update((piece.id, body) for piece in made.pieces)
        self._smoothing.put(body)
        if made.dynamic:
            self._dynamic[body] = made
            if spec.gravity_scale != 1 or spec.free_translation != ONE:
                self._floating[body] = made
        if spec.watched:
            self._watched.add(body)
        if any(piece.restitution for piece in made.pieces):
            self._bouncy.add(body)
        ruled = {other for piece in made.pieces for other in self._overrides.get(piece.id, ())}
        for other in sorted({self._owners[piece] for piece in ruled if piece in self._owners}):
            self._override_collision(
                made, self._bodies[other]
            )  # Bullet reuses ids, and their old overrides come with them.
        if not made.dynamic:
            self._wake_around(body)

    def update_body(self, body: int, spec: BodySpec) -> None:
        old = self._bodies[body]
        if spec._replace(watched=old.spec.watched) == old.spec:
            old.spec = spec
            (self._watched.add if spec.watched else self._watched.discard)(body)
            return
        joints = {joint: self._links[joint].spec for joint in sorted(self._links_of.get(body, ()))}
        pose, velocity = old.pose(), old.velocity()
        for joint in joints:
            self.remove_joint(joint)
        self.remove_body(body)
        self.add_body(body, spec, *pose)
        if old.dynamic:
            self.set_velocity(body, *velocity)
        for joint, link in joints.items():
            self.add_joint(joint, link)

    def remove_body(self, body: int) -> None:
        self._wake_around(body)
        for piece in self._bodies.pop(body).pieces:
            self._client.removeBody(piece.id)
            del self._owners[piece.id]
        for table in (self._dynamic, self._floating, self._links_of):
            table.pop(body, None)
        self._smoothing.remove(body)
        self._watched.discard(body)
        self._bouncy.discard(body)

    def set_pose(self, body: int, position: vec3, rotation: quat) -> None:
        moved = self._bodies[body]
        velocity = moved.velocity()
        self._wake_around(body)
        moved.place(position, rotation)
        self._smoothing.moved(body)
        self._wake_around(body)
        if moved.dynamic:
            self.set_velocity(body, *velocity)

    def _wake_around(self, body: int) -> None:
        for piece in self._bodies[body].neighbours(_NEAR) & self._owners.keys():
            self._bodies[self._owners[piece]].wake()
        for joint in self._links_of.get(body, ()):
            self._links[joint].wake()

    def set_target(self, body: int, position: vec3, rotation: quat) -> None:
        self._targets[body] = position, glm.normalize(rotation)
        self._smoothing.moved(body)

    def velocity(self, body: int) -> tuple[vec3, vec3]:
        return self._bodies[body].velocity()

    def set_velocity(self, body: int, linear: vec3, angular: vec3) -> None:
        self._bodies[body].wake()
        self._bodies[body].set_velocity(linear, angular)

    def set_force(self, body: int, force: vec3, torque: vec3) -> None:
        self._forces[body] = force, torque

    def sleeping(self, body: int) -> bool:
        return self._bodies[body].asleep

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        (self._bodies[body].sleep if sleeping else self._bodies[body].wake)()

    def touching(self) -> Set[Pair]:
        return self._contacts.touching

    def contact(self, body: int, other: int) -> Contact:
        return self._contacts.contact((body, other), self._dt)

    # Joints

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        other = self._ground if spec.other is None else self._bodies[spec.other]
        link = self._links[joint] = Link(spec, self._bodies[spec.body], other)
        for end in (spec.body, spec.other):
            self._links_of.setdefault(end, set()).add(joint)
        self._rule_on(link)

    def remove_joint(self, joint: int) -> None:
        link = self._links.pop(joint)
        link.close()
        for end in (link.spec.body, link.spec.other):
            self._links_of[end].remove(joint)
        self._rule_on(link)

    def measure_joints(self, joints: Collection[int]) -> None:
        self._measured = joints

    def joint_impulses(self) -> Mapping[int, tuple[vec3, vec3]]:
        return self._impulses

    def _rule_on(self, link: Link) -> None:
        if link.spec.other is not None and not link.spec.contacts_enabled:
            self._override_collision(link.body, link.other)

    def _override_collision(self, first: Body, second: Body) -> None:
        """Override whether two bodies collide, whatever their masks."""
        shared = self._links_of.get(self._owners[first.id], set()) & self._links_of.get(self._owners[second.id], set())
        collide = (
            (first.dynamic or second.dynamic)
            and first.solid
            and second.solid
            and bool(first.spec.layer & second.spec.mask and second.spec.layer & first.spec.mask)
            and all(self._links[joint].spec.contacts_enabled for joint in shared)
        )
        for one in first.pieces:
            for other in second.pieces:
                self._client.setCollisionFilterPair(one.id, other.id, -1, -1, collide)
                self._overrides.setdefault(one.id, set()).add(other.id)
                self._overrides.setdefault(other.id, set()).add(one.id)
