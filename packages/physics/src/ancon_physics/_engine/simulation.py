"""One app's bodies, and the fixed step that moves them."""

import heapq
from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm

from ancon import AnconError, App, Entity, Rows, quat, vec3
from ancon_physics._engine.catalogue import find_solver
from ancon_physics._engine.dynamics import velocity_between
from ancon_physics._engine.joints import Joints
from ancon_physics._engine.messages import Messages
from ancon_physics._engine.poses import Poses, split
from ancon_physics._errors import FARTHEST, Blame, PhysicsError, point
from ancon_physics._rapier.solver import RapierSolver
from ancon_physics._rapier.space import Space
from ancon_physics._settings import PhysicsSettings
from ancon_physics.solver import BodySpec, Motion

if TYPE_CHECKING:
    from ancon_physics._components.body import RigidBody
    from ancon_physics._components.character import CharacterController

_MOST_REMOVALS = 256  # Rapier frees what was removed only when it next looks for collisions.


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
        self.vacant: list[int] = []  # A heap.
        self.version = 0  # Advances when a body comes or goes.
        self.poses = Poses(app.world.table)
        self.joints = Joints(self)
        self.messages = Messages(self)
        self.characters: dict[Entity, CharacterController] = {}
        self.forces: dict[int, tuple[vec3, vec3]] = {}  # For the next step, like `targets`.
        self.targets: dict[int, tuple[vec3, quat]] = {}
        self.drifts: dict[int, tuple[vec3, vec3]] = {}  # The velocities that kinematic bodies were given.
        self.speeds: dict[int, tuple[vec3, vec3]] = {}  # Those at which they went in the last step.
        self.aiming = False  # Between the start of a fixed step and the solver's turn.
        self._layers = (-1, -1)
        # Queries and sensors run on Rapier's geometry. Another solver's bodies are mirrored into it when needed.
        self.mirror = None if isinstance(self.solver, RapierSolver) else Space(simulated=False)
        self._space = self.solver.space if isinstance(self.solver, RapierSolver) else self.mirror
        self._unmirrored: set[int] = set()

    # Bodies

    def add(self, body: "RigidBody", spec: BodySpec, scale: vec3) -> int:
        point(body.transform.world_position, "The position of a body")
        slot = self.vacant[0] if self.vacant else len(self.bodies)
        self.poses.add(slot, body.entity, scale, dynamic=spec.kind == "dynamic")
        try:
            self._enter(slot, spec)
        except BaseException:
            self.poses.remove(slot)
            raise
        if self.vacant:
            heapq.heappop(self.vacant)
        self.bodies[slot] = body
        self.version += 1
        return slot

    def remove(self, slot: int) -> None:
        """Messages that this causes are queued: call `messages.deliver` once the body's own state is in order."""
        self.messages.forget(slot)
        self._leave(slot)
        self.poses.remove(slot)
        del self.bodies[slot], self.specs[slot]
        heapq.heappush(self.vacant, slot)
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
        """Make the body anew where it is, at rest."""
        self._leave(slot)
        self._enter(slot, spec)
        self.poses.dynamic[slot] = spec.kind == "dynamic"
        self.joints.connect_all(self.bodies[slot].entity)

    def _enter(self, slot: int, spec: BodySpec) -> None:
        pose = self.poses.pose(slot)
        self.solver.add_body(slot, spec, *pose)
        self.specs[slot] = spec
        if self.mirror:
            self.mirror.add(slot, spec, *pose)

    def _leave(self, slot: int) -> None:
        self.joints.disconnect_all(self.bodies[slot].entity)
        self.solver.remove_body(slot)
        if self.mirror:
            self.mirror.remove(slot)
        self._unmirrored.discard(slot)
        for pending in (self.forces, self.targets, self.drifts, self.speeds):
            pending.pop(slot, None)

    def rebuild_mirror(self) -> None:
        if self.mirror:
            self.mirror = self._space = Space(simulated=False)
            self._unmirrored.clear()
            for slot, spec in sorted(self.specs.items()):
                self.mirror.add(slot, spec, *self.poses.pose(slot))

    def space(self) -> Space:
        """Where queries are answered. Call `pull` first."""
        assert self._space is not None
        if self._unmirrored:
            slots = sorted(self._unmirrored)
            for slot, pose in zip(slots, self.poses.true[slots].tolist(), strict=True):
                self._space.place(slot, *split(pose))
            self._unmirrored.clear()
        return self._space

    # Poses

    def pull(self) -> None:
        """Act on what the game has written to transforms. A bad value is refused once, after the rest are done."""
        refused: AnconError | None = None
        for slot, position, rotation, scale in self.poses.edits():
            try:
                if position is not None or rotation is not None:
                    if position is not None:
                        with Blame(self.bodies[slot]):
                            point(position, "The position of a body")
                    platform = self.specs[slot].kind == "kinematic" and self.bodies[slot].entity not in self.characters
                    aimed = self.aiming and platform
                    (self.aim if aimed else self.teleport)(slot, position, rotation)
                if scale is not None:
                    self.bodies[slot]._rescale(scale)
            except AnconError as error:
                refused = refused or error
        if refused is not None:
            raise refused

    def teleport(self, slot: int, position: vec3 | None, rotation: quat | None) -> None:
        poses = self.poses
        if position is not None:
            poses.true[slot, :3] = poses.previous[slot, :3] = tuple(position)
            if (character := self.characters.get(self.bodies[slot].entity)) is not None:
                character._footing = None
        if rotation is not None:
            poses.true[slot, 3:] = poses.previous[slot, 3:] = tuple(rotation)
        self.targets.pop(slot, None)
        self._place(slot)

    def aim(self, slot: int, position: vec3 | None, rotation: quat | None) -> None:
        was_at, was_turned = self.targets.get(slot) or self.poses.pose(slot)
        self.targets[slot] = was_at if position is None else position, was_turned if rotation is None else rotation

    def shift(self, slot: int, delta: vec3, *, glide: bool) -> None:
        """Move a body and its transform at once, after a `pull`. With `glide`, the move is interpolated."""
        poses, transform = self.poses, self.bodies[slot].transform
        poses.true[slot, :3] += tuple(delta)
        if glide:
            poses.moving[slot] = True
        else:
            poses.previous[slot, :3] += tuple(delta)
        transform.world_position += delta
        poses.note_shown(slot, transform)
        poses.note_alone()
        self._place(slot)

    def reveal(self, slot: int) -> None:
        """Give a body's transform its true pose now."""
        self.follow(self.poses.show_true(np.array([slot])))

    def _place(self, slot: int) -> None:
        self.solver.set_pose(slot, *self.poses.pose(slot))
        if self.mirror:
            self._unmirrored.add(slot)

    def follow(self, slots: Rows) -> None:
        """Move static and kinematic bodies to where a moving ancestor took their transforms."""
        for slot in slots.tolist():
            if (self.poses.true[slot] != self.poses.shown[slot]).any():
                self.poses.true[slot] = self.poses.previous[slot] = self.poses.shown[slot]
                self._place(slot)

    def follow_layers(self) -> None:
        layers = self.app.world.layers
        state = layers.version, len(layers.names)
        if state != self._layers:
            self._layers = state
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
        self.follow_layers()
        self.messages.find_listeners()
        self.joints.steer(dt)
        aimed = self._send_targets(dt)
        for slot, (force, torque) in self.forces.items():
            self.solver.set_force(slot, force, torque)
        self.forces.clear()
        with self.app.scope("physics.solve"):
            motion = self.solver.step(dt)
        lost = self._write_back(motion, aimed)
        if self.mirror and self.mirror.removals > _MOST_REMOVALS:
            self.space().detect()
        self.messages.collect()
        for character in self.characters.values():
            character._ride(glide=True)
        self.app.stats["physics.bodies"], self.app.stats["physics.awake"] = len(self.bodies), len(motion.bodies)
        self.messages.deliver()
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
        poses, slots, lost = self.poses, motion.bodies, []
        if len(slots):
            moved = np.concatenate((motion.positions, motion.rotations), axis=1)
            if not np.abs(moved).max() <= FARTHEST:
                sound = (np.abs(moved) <= FARTHEST).all(axis=1)
                for slot in np.unique(slots[~sound]).tolist():
                    lost.append(self.bodies[slot].entity.name)
                    self.replace(slot, self.specs[slot])
                slots, moved = slots[sound], moved[sound]
            poses.true[slots], poses.moving[slots] = moved, True
        if self.mirror:
            self._unmirrored.update(slots.tolist(), aimed)
        if aimed:
            poses.moving[aimed] = True
            unshown = (poses.true[aimed] != poses.shown[aimed]).any(axis=1)
            slots = np.concatenate((slots, np.array(aimed)[unshown]))
        self.follow(poses.show_true(slots))
        return lost
