"""Undoes what a step did to a body that struck a seam between static colliders.

pybullet cannot modify contacts. So the body keeps its earlier velocity, and misses one step of friction.
"""

from collections.abc import Mapping
from typing import Any

from pyglm import glm

from ancon import quat, vec3
from ancon_physics._bullet.body import Body
from ancon_physics._bullet.client import BulletClient, xyzw
from ancon_physics._engine.seams import HIGHEST, Plane, Seams, facing, is_tile, true_plane

_MIN_SPEED = 0.02  # Metres a second.
_FLAT = 0.999  # The cosine between a contact's normal and that of the floor, for it to be the floor's.
_LEEWAY = 5  # Bullet pads meshes by a centimetre, and keeps old contact points as a body goes on.
_ACROSS = 0.04  # Metres to each side of a contact, within which a wall is looked for.
_SUNK = 0.005  # Metres that a body may be in the floor before it is lifted.
_FEW = 8  # Each request walks all of Bullet's contacts, so for more bodies than this, one request fetches them all.


class BulletSeamFilter:
    def __init__(self, client: BulletClient, bodies: Mapping[int, Body], owners: Mapping[int, int]) -> None:
        self._client, self._bodies, self._owners = client, bodies, owners
        self._seams = Seams(triangles=True)
        self._tiles: dict[int, list[int]] = {}  # The parts of each body that can have seams.
        self._before: dict[int, tuple[vec3, quat, vec3, vec3]] = {}

    def put(self, number: int) -> None:
        """Note a body that was added."""
        body = self._bodies[number]
        if not body.dynamic and (parts := [at for at, part in enumerate(body.spec.parts) if is_tile(part)]):
            position, rotation = body.pose()
            self._tiles[number] = parts
            self._seams.put(number, body.spec, (*position, *rotation))

    def moved(self, number: int) -> None:
        if number in self._tiles and self._bodies[number].spec.kind == "kinematic":
            self._seams.disturb({number})
        else:
            self.put(number)

    def remove(self, number: int) -> None:
        if self._tiles.pop(number, None):
            self._seams.remove(number)

    def before_step(self, dynamic: Mapping[int, Body]) -> None:
        self._before = {}
        for number in self._seams.settled():
            self.put(number)
        if dynamic and self._tiles:
            self._seams.refresh()
            if len(self._tiles) > 1 or any(self._planes(number) for number in self._tiles):
                for number, body in dynamic.items():
                    if not body.asleep and glm.length((velocity := body.velocity())[0]) > _MIN_SPEED:
                        self._before[number] = body.center, body.turn, *velocity

    def after_step(self, dt: float) -> None:
        points: dict[int, list[Any]] = {number: [] for number in self._before}
        get, owners = self._client.getContactPoints, self._owners
        if len(points) <= _FEW:
            points = {number: list(get(self._bodies[number].id) or ()) for number in points}
        else:
            for point in get() or ():
                for piece in point[1:3]:
                    points.get(owners[piece], []).append(point)
        for number, touches in points.items():
            if plane := self._struck_seam(number, [point for point in touches if point[9] > 0]):
                self._resume_motion(number, plane, touches, dt)

    def _struck_seam(self, number: int, pushes: list[Any]) -> Plane | None:
        """The plane of the floor, if a seam in it pushed the body and nothing but that floor touched it."""
        struck, others = None, []
        for push in pushes:
            first = self._owners[push[1]] == number
            other, point, normal = self._owners[push[1 + first]], vec3(push[5 + first]), vec3(push[7]) * (2 * first - 1)
            planes = facing(self._planes(other), normal, self._before[number][0]) if other in self._tiles else []
            if planes and (plane := true_plane(planes, normal, [point], _LEEWAY)):
                if self._is_wall(plane, point, normal):
                    return None
                struck = plane
            else:
                others.append((other in self._tiles, point, normal))
        if struck is None:
            return None
        for tiled, point, normal in others:
            in_floor = tiled and glm.dot(point, struck.normal) - struck.offset < HIGHEST
            if not (in_floor or abs(glm.dot(normal, struck.normal)) > _FLAT):
                return None
        return struck

    def _is_wall(self, plane: Plane, point: vec3, normal: vec3) -> bool:
        """Whether something stands on the floor there. In one mesh, the foot of a wall looks like a seam."""
        above = point + plane.normal * (plane.offset + 2 * HIGHEST - glm.dot(point, plane.normal))
        across = glm.normalize(normal - plane.normal * glm.dot(normal, plane.normal)) * _ACROSS
        ((piece, *_),) = self._client.rayTest(tuple(above + across), tuple(above - across))
        return self._owners.get(piece) in self._tiles

    def _planes(self, number: int) -> list[Plane]:
        parts = self._tiles[number]
        if len(parts) == 1:
            return self._seams.planes((number, parts[0]))
        return [plane for part in parts for plane in self._seams.planes((number, part))]

    def _resume_motion(self, number: int, plane: Plane, touches: list[Any], dt: float) -> None:
        body, (center, turn, linear, angular) = self._bodies[number], self._before[number]
        linear -= plane.normal * min(glm.dot(linear, plane.normal), 0)
        own = [vec3(touch[5 + (self._owners[touch[1]] != number)]) for touch in touches]
        lowest = min(own, key=lambda point: glm.dot(point, plane.normal))
        if (depth := plane.offset - glm.dot(lowest, plane.normal) - _SUNK) > 0:  # Otherwise it would go on tipping in.
            arm, (push, twist) = lowest - center, body.response(plane.normal, lowest)
            sinking = -glm.dot(linear + glm.cross(angular, arm), plane.normal)
            if sinking > 0 and (give := glm.dot(push + glm.cross(twist, arm), plane.normal)) > 0:
                angular = angular + twist * (sinking / give)
            center = center + plane.normal * depth
        if (rate := glm.length(angular)) > 0:
            turn = glm.normalize(glm.angleAxis(rate * dt, angular / rate) * turn)
        self._client.resetBasePositionAndOrientation(body.id, tuple(center + linear * dt), xyzw(turn))
        body.set_velocity(linear, angular)
