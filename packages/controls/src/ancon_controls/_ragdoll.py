"""A character that goes limp, and gets up again."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pyglm import glm

from ancon import (
    DOWN,
    ArgumentError,
    Component,
    ComponentError,
    Entity,
    Floats,
    LayerMask,
    NotFoundError,
    StateError,
    Vec3Like,
    check,
    disallow_multiple,
    engine_hook,
    quat,
    suggest,
    vec3,
)
from ancon_controls._ragdoll_shapes import Part
from ancon_controls._ragdolls import Ragdolls, local_poses
from ancon_physics import CharacterController, Joint, Physics, RigidBody

if TYPE_CHECKING:
    from ancon_models import ModelInstance

_DAMPING = 3.0  # Per second, of each body's spin. It stands in for the joints' friction.
_SAVED = ("limp", "bodies", "stopped", "nodes", "standing", "lying", "hips", "left", "seconds")


@disallow_multiple
class Ragdoll(Component):
    """Hands the skeleton of its entity's `ModelInstance` to physics: `hero.add(Ragdoll())`. It needs ancon-models.

    While it is limp, the animator is switched off, as are the character's own controller and body.

    Args:
        bones: Those that get a body. By default, a humanoid's trunk, head and limbs; or those that move most of a mesh.
        limp: Whether it falls at once. If not, it waits for `fall`.
        layer: The one for its bodies, which collide with all but that layer.
    """

    __slots__ = ("_bones", "_layer", "_mass", "_ragdolls", *(f"_{name}" for name in _SAVED))
    plugin = "models"

    mass = check.Field(check.number, least=0.01, most=1e6)
    """Kilograms in all, from the next fall on."""
    layer = check.Field(check.text)
    """The layer of its bodies, from the next fall on."""

    def __init__(
        self, bones: Iterable[str] | None = None, *, mass: float = 70.0, limp: bool = True, layer: str = "Ragdoll"
    ) -> None:
        if bones is not None and (isinstance(bones, str) or not isinstance(bones, Iterable)):
            raise ArgumentError(f"The bones of a Ragdoll must be a list of names, not {bones!r}.")
        self._bones = None if bones is None else tuple(check.text(bone, "Each bone of a Ragdoll") for bone in bones)
        self.mass, self.layer, self._limp = mass, layer, check.flag(limp, "limp")
        self._ragdolls: Ragdolls | None = None  # While it runs.
        self._bodies: dict[str, Entity] = {}
        # The components that it disabled. A load gives None for one that no longer exists.
        self._stopped: list[Component | None] = []
        self._hips = vec3()  # Where its first body was as it fell, in the entity's space.
        self._nodes: list[Entity] = []
        self._standing: Floats | None = None  # Each node's local pose before the fall,
        self._lying: Floats | None = None  # and, while it recovers, after it.
        self._left = self._seconds = 0.0  # The time left in the recovery.

    @property
    def bones(self) -> tuple[str, ...] | None:
        """The `bones` that it was given."""
        return self._bones

    @property
    def limp(self) -> bool:
        """Whether physics has the skeleton: from `fall` until `recover`."""
        return self._limp

    @property
    def recovering(self) -> bool:
        """Whether it is blending back to its clips."""
        return self._lying is not None

    @property
    def bodies(self) -> dict[str, RigidBody]:
        """While it is limp, the body of each bone that has one. The first is the trunk's."""
        return {bone: body[RigidBody] for bone, body in self._bodies.items() if body.alive}

    def body(self, bone: str) -> RigidBody:
        """The body that a bone moves with, to push or to read: a hand's is its forearm's."""
        nodes, bodies = self._instance().model.nodes, self.bodies
        if check.text(bone, "A bone's name") not in nodes:
            raise NotFoundError(f"{self.entity.name!r} has no bone {bone!r}.{suggest(bone, nodes)}")
        if not bodies:
            raise StateError(
                f"The ragdoll of {self.entity.name!r} has bodies only while it is limp. Call fall() first."
            )
        name: str | None = bone
        while name is not None and name not in bodies:
            name = nodes[name].parent
        return bodies[name or next(iter(bodies))]

    def fall(self, velocity: Vec3Like | None = None) -> None:
        """Go limp from the pose that shows, at `velocity`, or else at that of the character's own body."""
        speed = check.optional(check.vec3)(velocity, "The velocity")
        ragdolls, instance = self._running(), self._instance()
        if self._bodies:
            if speed is not None:
                for body in self.bodies.values():
                    body.velocity = speed
            return
        carrier = self._carrier()
        own = carrier.get(RigidBody)
        if speed is None:
            speed = vec3(own.velocity) if own is not None and own.enabled else vec3()
        self._build(ragdolls.parts(instance.model, self._bones), instance.nodes, speed)
        if not self._nodes:  # Otherwise it fell again while it was getting up.
            self._nodes = list(instance.nodes.values())
            self._standing = local_poses(self._nodes)
        found = (self._animator(), carrier.get(CharacterController), own)
        self._stopped, self._limp, self._lying = [one for one in found if one is not None and one.enabled], True, None
        self._switch(on=False)
        ragdolls.changed(self)

    def recover(self, seconds: float = 0.5) -> None:
        """Move the character to where it lies, and blend from that pose to its clips over `seconds`."""
        seconds, ragdolls = check.number(seconds, "The seconds of a recovery", least=0), self._running()
        if self._limp:
            poses = [(bone, one.transform.world_position, one.transform.world_rotation) for bone, one in self._pairs()]
            if poses:
                self._move_to(vec3(poses[0][1]))
            for bone, position, rotation in poses:  # Parents come first.
                bone.transform.world_position, bone.transform.world_rotation = position, rotation
            self._lying, self._left, self._seconds = local_poses(self._nodes), seconds, seconds
            self._let_go()
            ragdolls.changed(self)

    def save_state(self) -> dict[str, Any]:
        """Its bodies are entities below its own, which save themselves."""
        return super().save_state() | {name: getattr(self, f"_{name}") for name in _SAVED}

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state({name: value for name, value in state.items() if name not in _SAVED})
        now = {name: state.get(name, getattr(self, f"_{name}")) for name in _SAVED}
        for name in ("standing", "lying"):
            if now[name] is not None or (name == "standing" and now["nodes"]):
                now[name] = check.array(now[name], f"The {name} pose of a saved ragdoll", (len(now["nodes"]), 7))
        for name, value in now.items():
            setattr(self, f"_{name}", value)
        if self._ragdolls is not None:
            self._ragdolls.changed(self)

    @engine_hook
    def on_enable(self) -> None:
        ragdolls = self.app[Ragdolls]
        ragdolls.parts(self._instance().model, self._bones)
        self._ragdolls = ragdolls
        if self._limp and not self._bodies:
            self.fall()
        ragdolls.add(self)

    @engine_hook
    def on_disable(self) -> None:
        if self._ragdolls is not None:
            self._ragdolls.remove(self)
            self._ragdolls = None

    @engine_hook
    def on_detach(self) -> None:
        if self.entity.alive:
            self._let_go()
            for node, pose in zip(self._nodes, [] if self._standing is None else self._standing.tolist(), strict=True):
                if node.alive:
                    node.transform.position, node.transform.rotation = pose[:3], pose[3:]
            self._forget_poses()

    def _build(self, parts: list[Part], nodes: Mapping[str, Entity], velocity: vec3) -> None:
        """Create the bodies and joints. A joint's zero is its bodies' first pose, so they are joined at rest and then
        posed. Only then do they start, which spares the solver moving them.
        """
        limited, bodies = "limits" in self.app[Physics].solver.features, dict[str, Entity]()
        parts = [part for part in parts if nodes[part.bone].alive]
        poses = {part.bone: nodes[part.bone].transform for part in parts}
        turns = {part.bone: quat(poses[part.bone].world_rotation) * glm.conjugate(part.rotation) for part in parts}
        shared: Any = {"angular_damping": _DAMPING, "collides_with": ~LayerMask(self.layer), "velocity": velocity}
        try:
            with self.world.building():
                for part in parts:
                    body = RigidBody.dynamic(part.collider, mass=self.mass * part.share, **shared)
                    place: Any = {"position": part.position, "rotation": part.rotation, "layer": self.layer}
                    bodies[part.bone] = self.world.spawn(f"{part.bone} body", body, parent=self.entity, **place)
                    if part.parent in bodies:
                        bent = glm.conjugate(turns[part.parent] * part.rotation) * turns[part.bone] * part.rotation
                        bodies[part.bone].add(_joint(part, bodies[part.parent], bent, limited=limited))
                for bone, entity in bodies.items():
                    entity[RigidBody].teleport(poses[bone].world_position, poses[bone].world_rotation)
        except BaseException:
            for entity in bodies.values():
                entity.destroy()
            raise
        self._bodies = bodies
        if parts:
            self._hips = vec3(self.transform.inverse_transform_point(poses[parts[0].bone].world_position))

    def _move_to(self, hips: vec3) -> None:
        """Stand the character on the ground below its hips. With none near, it hangs where they are."""
        carrier, origin = self._carrier(), self.transform.world_position
        shift = hips - self.transform.transform_point(self._hips)
        height = glm.distance(vec3(origin), vec3(self.transform.transform_point(self._hips)))
        if hit := self.app[Physics].raycast(hips, DOWN, 2 * height, layers=~LayerMask(self.layer), ignore=carrier):
            shift.y = hit.point.y - origin.y
        carrier.transform.world_position += shift

    def _let_go(self) -> None:
        bodies, self._bodies, self._limp = self._bodies, {}, False
        for body in bodies.values():
            body.destroy()
        self._switch(on=True)
        self._stopped = []

    def _switch(self, *, on: bool) -> None:
        for component in self._stopped:
            if component is not None and component.attached:
                component.enabled = on

    def _forget_poses(self) -> None:
        self._nodes, self._standing, self._lying, self._left, self._seconds = [], None, None, 0.0, 0.0
        if self._ragdolls is not None:
            self._ragdolls.changed(self)

    def _pairs(self) -> Iterator[tuple[Entity, Entity]]:
        """Each bone with its body."""
        instance = self._find_instance() if self._bodies else None
        for name, body in self._bodies.items():
            if instance is not None and (bone := instance.nodes.get(name)) is not None and bone.alive and body.alive:
                yield bone, body

    def _carrier(self) -> Entity:
        """The entity that walks: its own, or a parent that has the controller."""
        parent = self.entity.parent
        walks = parent is not None and parent.has(CharacterController) and not self.entity.has(RigidBody)
        return parent if parent is not None and walks else self.entity

    def _running(self) -> Ragdolls:
        if self._ragdolls is None:
            raise StateError("This Ragdoll is not running. Add it to an active entity, and leave it enabled.")
        return self._ragdolls

    def _instance(self) -> "ModelInstance":
        if (instance := self._find_instance()) is None:
            raise ComponentError(f"Ragdoll requires ModelInstance, which {self.entity.name!r} lacks. Add that first.")
        return instance

    def _find_instance(self) -> "ModelInstance | None":
        from ancon_models import ModelInstance  # An extra, which only ragdolls need.

        return self.entity.get(ModelInstance)

    def _animator(self) -> Component | None:
        from ancon_models import Animator

        return self.entity.get(Animator)


def _joint(part: Part, other: Entity, bent: quat, *, limited: bool) -> Joint:
    """Make a joint. `bent` is its rotation from rest; the limits are widened to include that, so that the fall starts
    smoothly.
    """
    if not limited:
        return Joint.spherical(other) if part.swing is not None else Joint.revolute(other, axis=part.axis)
    along = glm.dot(vec3(bent.x, bent.y, bent.z), part.axis)
    twist = math.degrees(math.remainder(2 * math.atan2(along, bent.w), math.tau))
    limits = min(part.limits[0], twist), max(part.limits[1], twist)
    if part.swing is None:
        return Joint.revolute(other, axis=part.axis, limits=limits)
    swing = math.degrees(2 * math.acos(min(math.hypot(along, bent.w), 1)))
    return Joint.spherical(other, axis=part.axis, swing=max(part.swing, swing), limits=limits)
