"""Colliders and joints as lines."""

import itertools
from weakref import WeakKeyDictionary

import numpy as np
from pyglm import glm

from ancon import AnyArray, vec3
from ancon_physics._engine.poses import split
from ancon_physics._engine.simulation import Simulation
from ancon_physics.solver import Box, Capsule, Cylinder, Part, Shape, Sphere
from ancon_scene import Draw

COLORS = {
    "static": (0.6, 0.6, 0.6),
    "kinematic": (0.3, 0.6, 1.0),
    "dynamic": (0.2, 1.0, 0.3),
    "sleeping": (0.1, 0.45, 0.2),
    "sensor": (1.0, 0.85, 0.1),
    "joint": (1.0, 0.3, 0.9),
    "solver": (1.0, 0.2, 0.2),
}
_CROSS = np.stack((-np.eye(3), np.eye(3)), axis=1) * 0.1
_ANGLES = (np.arange(24)[:, None] + (0, 1)) * np.pi / 12
_RING = np.stack((np.cos(_ANGLES), 0 * _ANGLES, np.sin(_ANGLES)), axis=-1)  # About Y.
_HOOPS = np.concatenate((_RING[..., [0, 2, 1]], _RING[..., [1, 2, 0]]))  # Through the poles.
_POSTS = np.array([[(x, -1, z), (x, 1, z)] for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))])
_CORNERS = list(itertools.product((-1, 1), repeat=3))
_BOX = np.array([(a, b) for a, b in itertools.combinations(_CORNERS, 2) if np.count_nonzero(np.subtract(a, b)) == 1])


class Outlines:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._wires: WeakKeyDictionary[Shape, AnyArray] = WeakKeyDictionary()

    def draw(self) -> None:
        """Bodies are drawn where their transforms are, so that the lines stay on their meshes."""
        simulation = self._simulation
        simulation.pull()
        alike: dict[tuple[str, Part], list[int]] = {}
        for slot, spec in simulation.specs.items():
            color: str = "sleeping" if spec.kind == "dynamic" and simulation.solver.sleeping(slot) else spec.kind
            for part in spec.parts:
                alike.setdefault(("sensor" if part.sensor else color, part), []).append(slot)
        lines: dict[str, list[AnyArray]] = {"solver": [simulation.solver.debug_lines()]}
        for (color, part), slots in alike.items():
            lines.setdefault(color, []).append(self._placed(part, simulation.poses.shown[slots]))
        for _, joint in simulation.joints.connected.values():
            ends = np.array([self._anchor(joint.body, joint.anchor), self._anchor(joint.other, joint.other_anchor)])
            lines.setdefault("joint", []).extend((ends[None], ends[0] + _CROSS, ends[1] + _CROSS))
        for color, groups in lines.items():
            if len(segments := np.concatenate(groups)):
                simulation.app[Draw].lines(segments, COLORS[color], depth_test=color not in ("joint", "solver"))

    def _anchor(self, slot: int | None, anchor: vec3) -> vec3:
        if slot is None:
            return anchor
        position, rotation = split(self._simulation.poses.shown[slot].tolist())
        return position + rotation * anchor

    def _placed(self, part: Part, poses: AnyArray) -> AnyArray:
        wire = self._wires.get(part.shape)
        if wire is None:
            wire = self._wires[part.shape] = _wire(part.shape)
        points = wire.reshape(-1, 3) @ np.array(glm.mat3_cast(part.rotation)).T + np.array(part.position)
        w, axis = poses[:, None, 3:4], poses[:, None, 4:]
        twice = 2 * np.cross(axis, points)
        placed: AnyArray = poses[:, None, :3] + points + w * twice + np.cross(axis, twice)
        return placed.reshape(-1, 2, 3)


def _wire(shape: Shape) -> AnyArray:
    match shape:
        case Box():
            return np.asarray(_BOX * shape.half_size)
        case Sphere():
            return np.concatenate((_RING, _HOOPS)) * shape.radius
        case Capsule() | Cylinder():
            up, ring = np.array((0, shape.half_height, 0)), _RING * shape.radius
            wires = [ring + up, ring - up, _POSTS * (shape.radius, shape.half_height, shape.radius)]
            if isinstance(shape, Capsule):
                wires.append(_HOOPS * shape.radius + np.sign(_HOOPS[..., 1].sum(axis=1))[:, None, None] * up)
            return np.concatenate(wires)
    edges = np.sort(shape.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    return np.asarray(shape.points[np.unique(edges, axis=0)])
