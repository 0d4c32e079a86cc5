"""The impulse that each measured joint applied over a step. pybullet reports none, so it is found from momentum.

A body's change in momentum, less what gravity and its contacts gave, came from its pins. Ropes and springs record their
own impulses.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from pyglm import glm

from ancon import BACK, RIGHT, UP, ZERO, AnyArray, vec3
from ancon_physics._bullet.body import Body
from ancon_physics._bullet.client import TONNES, BulletClient
from ancon_physics._bullet.joints import Link

_HELD_TURNS = {"spherical": (), "revolute": (UP, BACK), "fixed": (RIGHT, UP, BACK)}  # In the joint's frame.
_RIDGE = 1e-10  # Ridge regularisation: where joints form a loop, this picks the smallest loads that fit.


class _Before:
    """A dynamic body as the step begins."""

    def __init__(self, body: Body) -> None:
        assert body.spec.mass is not None
        self.body, self.mass, self.center = body, body.spec.mass, vec3(body.center)
        self.axes = glm.mat3_cast(body.pose()[1] * self.mass.axes)
        self.linear, self.angular = body.velocity()
        self._push, self._twist = vec3(), vec3()  # The linear and angular impulse from its contacts.

    def weights(self) -> AnyArray:
        """(6, 6). They make impulses on light and heavy bodies comparable, and leave out locked axes."""
        spec, weights, axes = self.body.spec, np.zeros((6, 6)), np.array(self.axes.to_list())
        weights[:3, :3] = np.diag(tuple(spec.free_translation)) / math.sqrt(self.mass.mass)
        weights[3:, 3:] = axes * tuple(spec.free_rotation) / np.sqrt(tuple(self.mass.inertia))[:, None]
        return weights

    def touch(self, point: vec3, impulse: vec3) -> None:
        self._push += impulse
        self._twist += glm.cross(point - self.center, impulse)

    def unexplained(self, gravity: vec3, dt: float) -> tuple[float, ...]:
        spec, (linear, angular) = self.body.spec, self.body.velocity()
        fall = gravity * spec.gravity_scale * dt
        push = (linear - self.linear * math.exp(-spec.linear_damping * dt) - fall) * self.mass.mass
        twist = self._momentum(angular - self.angular * math.exp(-spec.angular_damping * dt))
        twist += glm.cross(self.angular, self._momentum(self.angular)) * dt
        return *(push - self._push), *(twist - self._twist)

    def _momentum(self, angular: vec3) -> vec3:
        return self.axes * (self.mass.inertia * (glm.transpose(self.axes) * angular))


class Group:
    """Pinned joints that pass loads to one another. Make it before a step, and solve it after."""

    def __init__(self, links: Mapping[int, Link]) -> None:
        ends = dict.fromkeys(end for link in links.values() for end in (link.body, link.other) if end.dynamic)
        self.bodies, places = list(map(_Before, ends)), {body: 6 * index for index, body in enumerate(ends)}
        self._ways: dict[int, AnyArray] = {}  # (6, n): the impulses that each can give its body, about its anchor.
        columns = []
        for joint, link in links.items():
            position, rotation = link.body.pose()
            turns = [(0, 0, 0, *(rotation * link.spec.frame * axis)) for axis in _HELD_TURNS[link.spec.kind]]
            ways = self._ways[joint] = np.array([*np.eye(3, 6), *turns]).T
            columns.append(effects := np.zeros((6 * len(ends), ways.shape[1])))
            for end, sign in ((link.body, 1), (link.other, -1)):
                if end.dynamic:
                    (x, y, z), at = position + rotation * link.spec.anchor - end.center, places[end]
                    effects[at : at + 6] = ways * sign
                    effects[at + 3 : at + 6, :3] = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)]) * sign
        self._effects = np.hstack(columns).reshape(len(ends), 6, -1)

    def solve(self, gravity: vec3, dt: float) -> dict[int, tuple[vec3, vec3]]:
        if all(one.body.asleep and one.body.velocity() == (ZERO, ZERO) for one in self.bodies):
            return {}
        weights = np.array([one.weights() for one in self.bodies])
        effects = (weights @ self._effects).reshape(6 * len(weights), -1)
        gained = (weights @ np.array([one.unexplained(gravity, dt) for one in self.bodies])[..., None]).ravel()
        normal = effects.T @ effects
        normal += np.diag(normal.diagonal() * _RIDGE + 1e-30)
        amounts, found = np.linalg.solve(normal, effects.T @ gained), {}
        for joint, ways in self._ways.items():
            impulse, amounts = (ways @ amounts[: ways.shape[1]]).tolist(), amounts[ways.shape[1] :]
            found[joint] = vec3(impulse[:3]), vec3(impulse[3:])
        return found


def groups_of(
    measured: Collection[int], links: Mapping[int, Link], links_of: Mapping[int | None, set[int]]
) -> list[Group]:
    groups, seen = [], set[int]()
    for first in sorted(measured):
        members, waiting = {}, [first]
        while waiting:
            if (joint := waiting.pop()) not in seen and not (link := links[joint]).is_line:
                seen.add(joint)
                members[joint] = link
                for number, end in ((link.spec.body, link.body), (link.spec.other, link.other)):
                    waiting += sorted(links_of[number]) if end.dynamic else ()
        if members:
            groups.append(Group(members))
    return groups


def solve(groups: list[Group], client: BulletClient, gravity: vec3, dt: float) -> dict[int, tuple[vec3, vec3]]:
    """All contacts are fetched: asked for one body's, pybullet may swap the sides but leave friction as it was."""
    bodies = {one.body.id: one for group in groups for one in group.bodies}
    for point in client.getContactPoints() or ():
        if point[1] in bodies or point[2] in bodies:
            force = vec3(point[7]) * point[9] + vec3(point[11]) * point[10] + vec3(point[13]) * point[12]
            for side, sign in ((0, 1), (1, -1)):
                if one := bodies.get(point[1 + side]):
                    one.touch(vec3(point[5 + side]), force * (sign * dt / TONNES))
    return {joint: load for group in groups for joint, load in group.solve(gravity, dt).items()}
