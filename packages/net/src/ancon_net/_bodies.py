"""The network's integration with physics, in an app that has loaded it."""

from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ancon import App, Entity, quat, vec3

_GROUND_PROBE = vec3(0, -1e-3, 0)


class BodyPose(NamedTuple):
    """An entity's simulated, uninterpolated world pose, and whether a character is grounded there."""

    position: vec3
    rotation: quat
    grounded: bool


class PhysicsLink:
    plugin = "net"

    def __init__(self, app: App) -> None:
        self._app = app
        self._made_kinematic: WeakKeyDictionary[Entity, None] = WeakKeyDictionary()

    @cached_property
    def _physics(self) -> Any:
        if "physics" not in self._app.plugins:
            return None
        import ancon_physics

        return ancon_physics

    def body(self, entity: Entity) -> Any:
        return self._physics and entity.get(self._physics.RigidBody)

    def body_pose(self, entity: Entity) -> BodyPose:
        if body := self.body(entity):
            character = entity.get(self._physics.CharacterController)
            return BodyPose(body.position, body.rotation, bool(character and character.grounded))
        return BodyPose(entity.transform.world_position, entity.transform.world_rotation, False)

    def place(self, entity: Entity, position: vec3 | None, rotation: quat | None, grounded: bool = False) -> None:
        if body := self.body(entity):
            body.teleport(position, rotation)
            character = entity.get(self._physics.CharacterController) if grounded else None
            if character and character.enabled and body.solver_index is not None and body.kind == "kinematic":
                character.move(_GROUND_PROBE)  # A teleport clears the ground contact, so a tiny move finds it again.
            return
        if position is not None:
            entity.transform.world_position = position
        if rotation is not None:
            entity.transform.world_rotation = rotation

    def follow(self, entity: Entity, follows: bool) -> None:
        """Make a dynamic body kinematic while another app has authority over its pose."""
        body = self.body(entity)
        if body and follows and body.kind == "dynamic":
            body.velocity = body.angular_velocity = (0, 0, 0)
            body.kind, self._made_kinematic[entity] = "kinematic", None
        elif body and not follows and entity in self._made_kinematic:
            del self._made_kinematic[entity]
            body.kind = "dynamic"
