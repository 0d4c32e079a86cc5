"""Where the network meets physics, in an app that has loaded it."""

from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ancon import App, Entity, quat, vec3

_FEEL_FOR_GROUND = vec3(0, -1e-3, 0)


class Stance(NamedTuple):
    """A true pose in the world, and whether a character stands on the ground there."""

    position: vec3
    rotation: quat
    grounded: bool


class Bodies:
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

    def stance(self, entity: Entity) -> Stance:
        if body := self.body(entity):
            character = entity.get(self._physics.CharacterController)
            return Stance(body.position, body.rotation, bool(character and character.grounded))
        return Stance(entity.transform.world_position, entity.transform.world_rotation, False)

    def place(self, entity: Entity, position: vec3 | None, rotation: quat | None, grounded: bool = False) -> None:
        if body := self.body(entity):
            body.teleport(position, rotation)
            character = entity.get(self._physics.CharacterController) if grounded else None
            if character and character.enabled and body.solver_index is not None and body.kind == "kinematic":
                character.move(_FEEL_FOR_GROUND)  # A teleport makes it forget what it stood on.
            return
        if position is not None:
            entity.transform.world_position = position
        if rotation is not None:
            entity.transform.world_rotation = rotation

    def follow(self, entity: Entity, follows: bool) -> None:
        """A dynamic body is kinematic while another app decides where it is."""
        body = self.body(entity)
        if body and follows and body.kind == "dynamic":
            body.velocity = body.angular_velocity = (0, 0, 0)
            body.kind, self._made_kinematic[entity] = "kinematic", None
        elif body and not follows and entity in self._made_kinematic:
            del self._made_kinematic[entity]
            body.kind = "dynamic"
