"""Colliders that are made only where they are needed, for worlds too large to hold all of theirs."""

import math
from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm

from ancon import AnyArray, Rows, vec3
from ancon_physics.solver import Box, Hull, Shape, Sphere, TriMesh

if TYPE_CHECKING:
    from ancon_physics._engine.simulation import Simulation
    from ancon_physics.solver import BodySpec

_LEAD = 4.0  # Metres around each body: how far it moves in a step at 240 m/s, with a sixtieth of a second to a step.


class ColliderSource:
    """For plugins: spawns static bodies just before physics could meet them, as a terrain does its tiles.

    Extend it, and give it to `Physics.add_source`. Both methods are called often, so return at once if nothing is
    missing.
    """

    def before_query(self, origin: vec3, direction: vec3, length: float, radius: float) -> None:
        """Called before a query or move that stays within `radius` of `origin + t * direction`, for `t` to `length`."""

    def before_step(self, centers: AnyArray, radii: AnyArray) -> None:
        """Called before each step, with (n, 3) and (n,) spheres around every body that is not static."""


def radius_of(shape: Shape) -> float:
    """The radius of a sphere about its origin that contains it."""
    if isinstance(shape, Hull | TriMesh):
        return float(np.linalg.norm(shape.points, axis=1).max())
    if isinstance(shape, Box):
        return math.hypot(*shape.half_size)
    return shape.radius if isinstance(shape, Sphere) else shape.radius + shape.half_height


class Sources(list[ColliderSource]):
    """Callers ask whether it is empty first, so a world with none pays nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._specs: dict[int, BodySpec] = {}
        self._known: dict[int, tuple[object, float]] = {}  # By slot: its parts, and their radius.
        self._slots: Rows = np.zeros(0, np.intp)
        self._radii: AnyArray = np.zeros(0)

    def before_query(self, origin: vec3, direction: vec3, length: float, radius: float) -> None:
        for source in self[:]:
            source.before_query(origin, direction, length, radius)

    def around_bodies(self, simulation: "Simulation") -> None:
        if simulation.specs != self._specs:  # Specs that are the same object compare at once.
            self._specs, before, self._known = simulation.specs.copy(), self._known, {}
            for slot, spec in self._specs.items():
                if spec.kind != "static":
                    known = before.get(slot)
                    if known is None or known[0] is not spec.parts:
                        reaches = (glm.length(part.position) + radius_of(part.shape) for part in spec.parts)
                        known = spec.parts, max(reaches, default=0)
                    self._known[slot] = known
            self._slots = np.fromiter(self._known, np.intp)
            self._radii = np.array([radius for _, radius in self._known.values()]) + _LEAD
        for source in self[:]:
            source.before_step(simulation.poses.true.take(self._slots, 0)[:, :3], self._radii)
