"""One app's bodies, and the fixed step that moves them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from pyglm import glm

from ancon import AnconError, App, Entity, Rows, quat, vec3
from ancon_physics._character.surroundings import Blocks
from ancon_physics._engine.catalogue import find_solver
from ancon_physics._engine.dynamics import velocity_between
from ancon_physics._engine.forces import Forces
from ancon_physics._engine.joints import Joints
from ancon_physics._engine.messages import Messages
from ancon_physics._engine.motion import store_motion
from ancon_physics._engine.poses import Edits, Poses, split
from ancon_physics._engine.streaming import Sources
from ancon_physics._errors import FARTHEST, NamingEntity, PhysicsError, point
from ancon_physics._rapier.space import Space
from ancon_physics._settings import PhysicsSettings
from ancon_physics.solver import BodySpec, Motion

if TYPE_CHECKING:
    from ancon_physics._components.body import RigidBody
    from ancon_physics._components.character import CharacterController
    from ancon_physics._vehicle.vehicle import Vehicle

_MAX_REMOVALS = 256  # Rapier frees what was removed only when it next looks for collisions.
_FEW_EDITS = 16  # Up to this many written transforms, handling each beats the fixed cost of array passes.
# A slot, and its new position, rotation and scale.
_Edit: TypeAlias = tuple[int, vec3 | None, quat | None, vec3 | None]


class Simulation:
    """Bodies are known by slot: a small number, which is also the solver's."""

    plugin = "physics"

    def __init__(self, app: App) -> None:
        settings = app.settings(PhysicsSettings)
        self.app = app
        self.solver = find_solver(settings.solver)(app)
        self.gravity = vec3(*settings.gravity)
        self.solver.set_gravity(self.gravity)
        self.interpolate = not app.headless if settings.interpolate is None else settings.interpolate
        self.bodies: dict[int, RigidBody] = {}
        self.specs: dict[int, BodySpec] = {}
        self.version = 0  # Advances when a body is added, removed or made anew.
        self.poses = Poses(app.world.table)
        self.blocks = Blocks(self)
        self.joints = Joints(self)
        self.messages = Messages(self)
        self.characters: dict[Entity, CharacterController] = {}
        self.vehicles: dict[Vehicle, None] = {}
        self.wheels_version = 0  # Advances when a wheel is added, removed or moved.
        self.tyres: dict[int, dict[int, tuple[float, float, float]]] = {}  # Each vehicle's last impulses, by wheel.
        self.forces = Forces()  # For the next step, like `targets`.
        self.targets: dict[int, tuple[vec3, quat]] = {}
        self.drifts: dict[int, tuple[vec3, vec3]] = {}  # The velocities that kinematic bodies were given.
        self.speeds: dict[int, tuple[vec3, vec3]] = {}  # Their actual velocities in the last step.
        self.joint_loads: dict[int, tuple[vec3, vec3]] = {}  # By the joint's number: its last force and torque.
        self.sources = Sources()
        self.aiming = False  # True between the start of a fixed step and the solver's step.
        self._layers, self._layers_revision = app.world.layers, -1
        # Queries and sensors run on Rapier's geometry. Another solver's bodies are mirrored into it when needed.
        shared: Space | None = self.solver._shared_space()
        self._space = shared or Space(simulated=False)
        self.mirror = None if shared else self._space
        self._unmirrored: set[int] = set()

    # Bodies

    def add(self, body: "RigidBody", spec: BodySpec, scale: vec3) -> int:
        slot = self.poses.add(body.entity, scale, dynamic=spec.kind == "dynamic")
        try:
            position, rotation = self.poses.pose(slot)
            point(position, "The position of a body")
            self._enter(slot, spec, position, rotation)
        except BaseException:
            self.poses.remove(slot)
            raise
        self.bodies[slot] = body
        self.version += 1
        return slot

    def remove(self, slot: int) -> None:
        """Messages that this causes are queued: call `messages.deliver` once the body's own state is in order."""
        self.messages.forget(slot)
        self._leave(slot)
        self.poses.remove(slot)
        del self.bodies[slot], self.specs[slot]
        self.blocks.forget(slot)
        self.version += 1

    def update(self, slot: int, spec: BodySpec) -> None:
        if spec.kind != self.specs[slot].kind:
            self.replace(slot, spec)
        elif spec != self.specs[slot]:
            self.solver.update_body(slot, spec)
            self.specs[slot] = spec
            if self.mirror:
                self.mirror.update(slot, spec)

    def replace(self, slot: int, spec: BodySpec) -> None:
        """Recreate the body where it is, at rest."""
        self._leave(slot)
        self._enter(slot, spec, *self.poses.pose(slot))
        self.poses.dynamic[slot] = spec.kind == "dynamic"
        self.version += 1
        self.joints.connect_all(self.bodies[slot].entity)

    def _enter(self, slot: int, spec: BodySpec, position: vec3, rotation: quat) -> None:
        self.solver.add_body(slot, spec, position, rotation)
        self.specs[slot] = spec
        if self.mirror:
            self.mirror.add(slot, spec, position, rotation)

    def _leave(self, slot: int) -> None:
        self.joints.disconnect_all(self.bodies[slot].entity)
        self.solver.remove_body(slot)
        if self.mirror:
            self.mirror.remove(slot)
        self._unmirrored.discard(slot)
        for pending in (self.forces.each(), self.targets, self.drifts, self.speeds, self.tyres):
            pending.pop(slot, None)

    def rebuild_mirror(self) -> None:
        if self.mirror:
            self.mirror = self._space = Space(simulated=False)
            self._unmirrored.clear()
            for slot, spec in sorted(self.specs.items()):
                self.mirror.add(slot, spec, *self.poses.pose(slot))

    def space(self) -> Space:
        """Where queries are answered. Call `pull` first."""
        if self._unmirrored:
            slots = np.array(sorted(self._unmirrored))
            self._space.place_many(slots, self.poses.true[slots])
            self._unmirrored.clear()
        return self._space

    # Poses

    def pull(self) -> None:
        """Apply what the game has written to transforms. A bad value raises once, after the rest are applied."""
        self.app.refuse_if_other_thread()
        if slots := self.poses.written():
            self._pull(slots)

    def plain_pose(self, slot: int) -> tuple[vec3, quat] | None:
        """`Poses.plain_pose`. With None, call `pull` and `follow_layers` before moving the body."""
        self.app.refuse_if_other_thread()
        if slot in self.targets or self._layers.revision != self._layers_revision:
            return None
        return self.poses.plain_pose(slot)

    def pull_before_restore(self) -> None:
        """`pull`, but many plain moves are only recorded, since the solver's state is about to be replaced."""
        self.app.refuse_if_other_thread()
        if len(slots := self.poses.written()) > _FEW_EDITS:
            edits = self.poses.edits(np.array(slots))
            if edits.resized.any() or self.poses.blended.any():
                self._apply(self._teleport_many(edits))
        elif slots:
            self._pull(slots)

    def _pull(self, slots: Sequence[int]) -> None:
        if len(slots) == 1:
            self._apply([(slots[0], *self.poses.edit(slots[0]))])
        elif len(slots) <= _FEW_EDITS:
            self._apply([(slot, *self.poses.edit(slot)) for slot in slots])
        else:
            self._apply(self._teleport_many(self.poses.edits(np.array(slots))))

    def _apply(self, edits: list[_Edit]) -> None:
        refused: AnconError | None = None
        for slot, position, rotation, scale in edits:
            try:
                if position is not None and glm.length(position) > FARTHEST:
                    with NamingEntity(self.bodies[slot]):
                        point(position, "The position of a body")
                if position is not None or rotation is not None:
                    (self.aim if self.aiming and self._is_platform(slot) else self.teleport)(slot, position, rotation)
                if scale is not None:
                    self.bodies[slot]._rescale(scale)
            except AnconError as error:
                refused, self.bodies[slot]._refused = refused or error, True
        if refused is not None:
            raise refused

    def _is_platform(self, slot: int) -> bool:
        return self.specs[slot].kind == "kinematic" and self.bodies[slot].entity not in self.characters

    def _teleport_many(self, edits: Edits) -> list[_Edit]:
        """Carry out the edits that are plain teleports, and return the others."""
        poses, (slots, written, scales, moved, turned, resized) = self.poses, edits
        special = resized | ~(np.abs(written[:, :3].T, order="C").max(axis=0) <= FARTHEST)
        if self.aiming or self.characters or self.targets:  # Only kinematic bodies are concerned with those.
            special |= np.array([self.specs[slot].kind == "kinematic" for slot in slots.tolist()])
        plain = (moved | turned) & ~special
        if plain.any():
            for parts, chosen in ((slice(0, 3), plain & moved), (slice(3, 7), plain & turned)):
                poses.true[slots[chosen], parts] = poses.previous[slots[chosen], parts] = written[chosen, parts]
            self._place_many(slots[plain])
        others: list[_Edit] = []
        columns = (column[special].tolist() for column in (slots, written, scales, moved, turned, resized))
        for slot, pose, scale, *news in zip(*columns, strict=True):
            position, rotation = split(pose)
            others.append(
                (slot, position if news[0] else None, rotation if news[1] else None, vec3(scale) if news[2] else None)
            )
        return others

    def teleport(self, slot: int, position: vec3 | None, rotation: quat | None) -> None:
        self.poses.put(slot, position, rotation)
        if position is not None and (character := self.characters.get(self.bodies[slot].entity)) is not None:
            character._footing = None
        self.targets.pop(slot, None)
        self.place(slot, *self.poses.pose(slot))

    def aim(self, slot: int, position: vec3 | None, rotation: quat | None) -> None:
        was_at, was_turned = self.targets.get(slot) or self.poses.pose(slot)
        self.targets[slot] = was_at if position is None else position, was_turned if rotation is None else rotation

    def shift(self, slot: int, delta: vec3, *, glide: bool) -> None:
        """Move a body and its transform at once, after a `pull`. With `glide`, the move is interpolated."""
        self.poses.shift(slot, delta, glide=glide)
        self.place(slot, *self.poses.pose(slot))

    def reveal(self, slot: int) -> None:
        """Give a body's transform its true pose now."""
        self.follow(self.poses.show_true(np.array([slot])))

    def place(self, slot: int, position: vec3, rotation: quat) -> None:
        """Tell the solver of a pose that `poses` has been given."""
        self.solver.set_pose(slot, position, rotation)
        if self.mirror:
            self.mirror.place(slot, position, rotation)

    def _place_many(self, slots: Rows) -> None:
        self.solver.teleport_many(slots, self.poses.true.take(slots, 0))
        if self.mirror:
            self._unmirrored.update(slots.tolist())

    def follow(self, slots: Rows) -> None:
        """Move static and kinematic bodies to where a moving ancestor took their transforms."""
        if len(slots):
            poses = self.poses
            slots = slots[(poses.true[slots] != poses.shown[slots]).any(axis=1)]
            poses.true[slots] = poses.previous[slots] = poses.shown[slots]
            self._place_many(slots)

    def follow_layers(self) -> None:
        if self._layers.revision != self._layers_revision:
            self._layers_revision = self._layers.revision
            for slot, body in self.bodies.items():
                if body._mask() != self.specs[slot].mask:
                    body._changed()

    # The frame

    def prepare(self, _dt: float) -> None:
        """Give fixed updates the true poses."""
        self.aiming = False
        if self.bodies:
            self.pull()
            self.follow(self.poses.unblend())
            self.poses.begin_step()
        self.aiming = True

    def step(self, dt: float) -> None:
        try:
            if not self.bodies:
                return
            self.pull()
        finally:
            self.aiming = False
        if self.sources:
            self.sources.around_bodies(self)
        self.follow_layers()
        self.messages.find_listeners()
        self.joints.steer(dt)
        aimed = self._send_targets(dt) if self.targets or self.drifts or self.speeds else []
        if self.vehicles:
            self._drive_vehicles(dt)
        self.forces.send(self.solver)
        if measuring := bool(self.joints.measured):
            self.joints.measure()
        with self.app.scope("physics.solve"):
            motion = self.solver.step(dt)
        broken = self.joints.break_overloaded(dt) if measuring else ()
        lost = self._write_back(motion, aimed)
        if self.mirror and self.mirror.removals > _MAX_REMOVALS:
            self.space().detect()
        self.messages.collect()
        for character in self.characters.values():
            character._follow_platform(glide=True)
        self.app.stats["physics.bodies"], self.app.stats["physics.awake"] = len(self.bodies), len(motion.bodies)
        self.messages.deliver()
        for joint in broken:
            if joint.attached:
                self.app.dispatcher.send(joint.entity, "on_joint_break", joint)
        if lost:
            raise PhysicsError(
                f"The motion of {', '.join(map(repr, lost[:5]))} blew up, so it was stopped where it last was. "
                "Look for a huge force, impulse or stiffness, or a tiny mass."
            )

    def blend(self, _dt: float) -> None:
        self.aiming = False
        if self.bodies and self.interpolate:
            self.pull()
            self.poses.show_blend(self.app.time.fixed_alpha)

    def _drive_vehicles(self, dt: float) -> None:
        """Step the vehicles in slot order, which a rollback preserves. The order matters, since one may stand on
        another.
        """
        running = {body._slot: vehicle for vehicle in self.vehicles if (body := vehicle._body())._simulation}
        for slot in sorted(running):
            running[slot]._drive(self, self.bodies[slot], dt)

    def _send_targets(self, dt: float) -> list[int]:
        for slot, (linear, angular) in self.drifts.items():
            if slot not in self.targets:
                position, rotation = self.poses.pose(slot)
                if (rate := glm.length(angular)) > 0:
                    rotation = glm.normalize(glm.angleAxis(rate * dt, angular / rate) * rotation)
                self.targets[slot] = glm.clamp(position + linear * dt, -FARTHEST, FARTHEST), rotation
        self.speeds.clear()
        for slot, (position, rotation) in self.targets.items():
            self.speeds[slot] = velocity_between(self.poses.pose(slot), (position, rotation), dt)
            self.solver.set_target(slot, position, rotation)
            self.poses.true[slot] = tuple(position) + tuple(rotation)
        aimed = list(self.targets)
        self.targets.clear()
        return aimed

    def _write_back(self, motion: Motion, aimed: list[int]) -> list[str]:
        """Returns the names of the bodies whose motion blew up."""
        poses, slots, lost = self.poses, np.ascontiguousarray(motion.bodies, np.intp), []
        if len(slots):
            positions, rotations = np.asarray(motion.positions, np.float32), np.asarray(motion.rotations, np.float32)
            sound = store_motion(poses.true, poses.moving, slots, positions, rotations, FARTHEST)
            if 0 in sound.tobytes():
                for slot in np.unique(slots[~sound]).tolist():
                    lost.append(self.bodies[slot].entity.name)
                    self.replace(slot, self.specs[slot])
                slots = slots[sound]
        if self.mirror:
            self._unmirrored.update(slots.tolist(), aimed)
        if aimed:
            poses.moving[aimed] = True
            unshown = (poses.true[aimed] != poses.shown[aimed]).any(axis=1)
            slots = np.concatenate((slots, np.array(aimed)[unshown]))
        self.follow(poses.show_true(slots))
        return lost
