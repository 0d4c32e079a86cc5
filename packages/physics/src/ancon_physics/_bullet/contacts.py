"""Contacts in Bullet, which must be polled; and restitution, which it would get wrong."""

from collections.abc import Collection, Mapping
from typing import Any

from pyglm import glm

from ancon import UP, ZERO, vec3
from ancon_physics._bullet.body import Body, give, push_apart
from ancon_physics._bullet.client import TONNES, BulletClient
from ancon_physics._rapier.space import Pair
from ancon_physics.solver import Contact

_TOUCHING = 0.005  # Metres.
_MIN_BOUNCE_SPEED = 0.5  # Metres a second. Slower impacts come to rest.
_FEW = 8  # Each request walks all of Bullet's contacts, so for more bodies than this, one request fetches them all.


class Contacts:
    """Bullet multiplies restitutions, so a ball would not bounce on a plain floor. Bounces are added here instead."""

    def __init__(self, client: BulletClient, bodies: Mapping[int, Body], owners: Mapping[int, int]) -> None:
        self.touching: set[Pair] = set()
        self._client, self._bodies, self._owners = client, bodies, owners
        self._points: dict[Pair, list[Any]] = {}
        self._bounces: dict[Pair, float] = {}  # The impulses that they added.
        self._before: dict[int, tuple[vec3, vec3]] = {}

    def before_step(self, bouncy: Collection[int]) -> None:
        """Note the velocities of all that may bounce."""
        near = set(bouncy) if len(bouncy) <= _FEW else set(self._bodies)
        for body in bouncy if len(bouncy) <= _FEW else ():
            reach = _TOUCHING * 10 + glm.length(self._bodies[body].velocity()[0]) * 0.05
            near.update(self._owners[piece] for piece in self._bodies[body].neighbours(reach) if piece in self._owners)
        self._before = {body: self._bodies[body].velocity() for body in near}

    def after_step(self, watched: Collection[int], bouncy: Collection[int], dt: float) -> None:
        earlier, self._points, self._bounces = self._points, self._fetch({*watched, *bouncy}), {}
        touching = set()
        for pair, points in self._points.items():
            pushed = any(point[9] > 0 for point in points)
            if pushed and (pair[0] in bouncy or pair[1] in bouncy):
                self._bounce(pair, dt)
            close = pair in earlier and any(point[8] < _TOUCHING for point in points)
            if (pushed or close) and (pair[0] in watched or pair[1] in watched):
                touching.add(pair)
        self.touching = touching

    def contact(self, pair: Pair, dt: float) -> Contact:
        points = self._points[pair]
        total = sum(point[9] for point in points)
        middle, normal = vec3(), vec3()
        for point in points:
            weight = point[9] / total if total > 0 else 1 / len(points)
            middle += (vec3(*point[5]) + vec3(*point[6])) * (weight / 2)
            normal += vec3(*point[7]) * (weight if self._owners[point[1]] == pair[0] else -weight)
        normal = glm.normalize(normal) if glm.length2(normal) > 0 else UP
        return Contact(middle, normal, total * dt / TONNES + self._bounces.get(pair, 0))

    def _fetch(self, wanted: set[int]) -> dict[Pair, list[Any]]:
        get, owners, bodies = self._client.getContactPoints, self._owners, self._bodies
        pieces = [piece.id for body in sorted(wanted) for piece in bodies[body].pieces]
        found: dict[Pair, list[Any]] = {}
        for asked, points in [(None, get())] if len(pieces) > _FEW else [(piece, get(piece)) for piece in pieces]:
            for point in points or ():
                first, second = owners[point[1]], owners[point[2]]
                if asked is not None and second in wanted and second < first:
                    continue  # The same contact is listed again for the other body.
                if (first in wanted or second in wanted) and (bodies[first].dynamic or bodies[second].dynamic):
                    found.setdefault((min(first, second), max(first, second)), []).append(point)
        return found

    def _bounce(self, pair: Pair, dt: float) -> None:
        first, second = self._bodies[pair[0]], self._bodies[pair[1]]
        if pair[0] not in self._before or pair[1] not in self._before:
            return
        for body in (first, second):
            body.asleep = body.asleep and body.velocity() == (ZERO, ZERO)
        at, normal, _ = self.contact(pair, dt)
        met = {piece for point in self._points[pair] for piece in point[1:3]}
        restitution = max(piece.restitution for body in (first, second) for piece in body.pieces if piece.id in met)
        closing = glm.dot(
            second.velocity_at(at, self._before[pair[1]]) - first.velocity_at(at, self._before[pair[0]]), normal
        )
        parting = glm.dot(first.velocity_at(at) - second.velocity_at(at), normal)
        yielding = give(first, at, second, at, normal)
        if restitution and closing > _MIN_BOUNCE_SPEED and parting < restitution * closing and yielding > 0:
            self._bounces[pair] = (restitution * closing - parting) / yielding
            push_apart(first, at, second, at, normal * self._bounces[pair])
