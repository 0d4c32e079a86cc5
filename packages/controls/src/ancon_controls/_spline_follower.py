"""Moving an entity along a spline."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

from pyglm import glm

from ancon import UP, Behaviour, check, disallow_multiple
from ancon_controls._spline import Spline
from ancon_physics import RigidBody

Repeat: TypeAlias = Literal["loop", "ping_pong", "once"]
_UPRIGHT = 0.9999  # A direction with more Y than this has no heading.


@disallow_multiple
class SplineFollower(Behaviour):
    """Moves its entity along a spline, which is in the space of that entity's parent.

    With a body, it moves in the fixed steps, so a kinematic one carries its riders. At either end it sends its
    entity `on_spline_end()`.
    """

    __slots__ = ("_distance", "_face_forward", "_placed", "_repeat", "_speed", "_spline")

    spline = check.Field(check.instance, kind=Spline, then="_jumped")
    """The path. Assigning it puts the entity on it with no sweep."""
    speed = check.Field(check.number, least=-1e6, most=1e6)
    """Metres a second. A negative one goes back, and "ping_pong" flips the sign."""
    distance = check.Field(check.number, then="_jumped")
    """Metres along the path. Assigning it puts the entity there with no sweep."""
    repeat: check.Field[Repeat] = check.Field(check.choice, options=get_args(Repeat))
    """At an end, "loop" goes on from the other, "ping_pong" turns back, and "once" stops."""
    face_forward = check.Field(check.flag)
    """Whether the entity is turned to look the way that it goes. Clear it for a platform."""

    def __init__(
        self,
        spline: Spline,
        speed: float = 2.0,
        *,
        distance: float = 0.0,
        repeat: Repeat = "loop",
        face_forward: bool = True,
    ) -> None:
        self.spline, self.speed, self.repeat, self.face_forward = spline, speed, repeat, face_forward
        self.distance = distance
        self._placed = False  # Once the entity is on the path, its moves are sweeps.

    def save_state(self) -> dict[str, Any]:
        return super().save_state() | {"placed": self._placed}

    def load_state(self, state: Mapping[str, Any]) -> None:
        rest = dict(state)
        placed = check.optional(check.flag)(rest.pop("placed", None), "placed")
        super().load_state(rest)
        self._placed = self._placed if placed is None else placed

    def fixed_update(self, dt: float) -> None:
        if (body := self.entity.get(RigidBody)) is not None:
            self._advance(dt, body)

    def update(self, dt: float) -> None:
        if not self.entity.has(RigidBody):
            self._advance(dt, None)

    def _jumped(self) -> None:
        self._placed = False

    def _advance(self, dt: float, body: RigidBody | None) -> None:
        spline, before, speed = self.spline, self.distance, self.speed
        length, distance, sweeps = spline.length, before + speed * dt, self._placed
        ended = (distance >= length and speed > 0) or (distance <= 0 and speed < 0)
        if ended and self.repeat == "once":
            ended, distance = (before < length if speed > 0 else before > 0), min(max(distance, 0.0), length)
        elif ended and self.repeat == "loop":
            ended, distance, sweeps = bool(dt), distance % length, sweeps and spline.closed
        elif ended:
            laps, distance = divmod(distance, length)
            if laps % 2:
                distance, self.speed = length - distance, -speed
            elif not distance:
                self.speed = abs(speed)
        if self._placed and distance == before:
            return
        self._distance, self._placed = distance, True
        pose = self.transform
        pose.position = spline.point_at(distance)
        if self.face_forward:
            way = spline.direction_at(distance) * (-1 if self.speed < 0 else 1)
            pose.rotation = glm.quatLookAt(way, UP if abs(way.y) < _UPRIGHT else pose.rotation * UP + (0, 0, 1e-3))
        if body is not None and not sweeps:
            body.teleport(pose.world_position, pose.world_rotation)
        if ended:
            self.app.dispatcher.send(self.entity, "on_spline_end")
