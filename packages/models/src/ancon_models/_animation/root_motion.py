"""Root motion: a clip's travel over the ground, extracted from its pose.

A point on the ground is the complex number z + ix, so turning left is a product with e^(i * angle).
"""

import cmath
import math
from bisect import bisect_right
from collections.abc import Mapping

import numpy as np
from pyglm import glm

from ancon import UP, AnyArray, Entity, mat4, quat, vec3
from ancon_models._animation.clip import Channel, Clip, Track
from ancon_models._animation.curves import Curves
from ancon_models._model import ModelNode

_MAX_KNOTS = 2**16


class RootPath:
    """How the node `root` moves in `clip`, and the clip with that removed.

    Only the clip's net turn is taken, spread evenly, so hips that sway do not steer a straight walk.
    """

    def __init__(self, clip: Clip, root: str, nodes: Mapping[str, ModelNode]) -> None:
        node, self._length = nodes[root], clip.length_seconds
        own = {t.channel: t for t in clip.tracks if t.node == root and t.channel in ("position", "rotation")}
        curves = {channel: Curves([track]) for channel, track in own.items()}
        knots = [np.linspace(0, self._length, 33), *(curve.knots(_MAX_KNOTS) for curve in curves.values())]
        times = np.unique(np.concatenate(knots).clip(0, self._length))

        def sampled(channel: Channel, rest: object) -> AnyArray:
            return curves[channel].at(times)[:, 0] if channel in curves else np.tile(np.array(rest), (len(times), 1))

        to_model, turn = _rest_frame(node, nodes)
        places = sampled("position", node.position) @ to_model[:3, :3].T + to_model[:3, 3]
        self._times: list[float] = times.tolist()
        self._places: list[complex] = (places[:, 2] + 1j * places[:, 0]).tolist()
        places[:, ::2] = places[0, ::2]
        turns = [turn * quat(*row) for row in sampled("rotation", node.rotation).tolist()]
        twists = [each * glm.conjugate(turns[0]) for each in turns]
        self._turn = float(np.unwrap([2 * math.atan2(twist.y, twist.w) for twist in twists])[-1])
        rotations = [
            tuple(glm.conjugate(turn) * glm.angleAxis(-self._angle(time), glm.vec3(0, 1, 0)) * each)
            for time, each in zip(times.tolist(), turns, strict=True)
        ]
        positions = (places - to_model[:3, 3]) @ np.linalg.pinv(to_model[:3, :3]).T
        kept = [track for track in clip.tracks if track not in own.values()]
        made = [Track(root, "position", times, positions), Track(root, "rotation", times, rotations)]
        self.in_place = Clip(clip.name, [*kept, *(t for t in made if t.channel in own)], length_seconds=self._length)

    def between(self, start: float, end: float) -> tuple[complex, float]:
        """The step, in the character's space at `start`, and the turn in radians. Times may be laps apart."""
        if not self._length:
            return 0j, 0.0
        lap = math.floor(start / self._length) * self._length
        start, end = start - lap, end - lap
        step = self._offset(end) - self._offset(start)
        return (step * cmath.exp(-1j * self._angle(start)), self._angle(end - start)) if self._turn else (step, 0.0)

    def _angle(self, seconds: float) -> float:
        return self._turn * seconds / (self._length or 1)

    def _offset(self, seconds: float) -> complex:
        """The position of the character's origin at a time."""
        times, places = self._times, self._places
        laps, within = divmod(seconds, self._length)
        knot = bisect_right(times, within, 1, len(times) - 1) - 1
        along = (within - times[knot]) / (times[knot + 1] - times[knot])
        offset = places[knot] + (places[knot + 1] - places[knot]) * along
        offset -= places[0] * cmath.exp(1j * self._angle(within)) if self._turn else places[0]
        if not laps:
            return offset
        spin = cmath.exp(1j * self._turn)
        whole_laps = laps if abs(spin - 1) < 1e-9 else (spin**laps - 1) / (spin - 1)
        return (places[-1] - spin * places[0]) * whole_laps + spin**laps * offset


def move_by_root(entity: Entity, step: complex, degrees: float, *, apply: bool) -> vec3:
    """The step along the world's axes. With `apply`, the entity takes it and turns."""
    transform, parent = entity.transform, entity.parent
    offset: vec3 = transform.rotation * (transform.scale * vec3(step.imag, 0, step.real))
    if apply:
        transform.position += offset
        if degrees:
            transform.rotate(UP, degrees, "self")
    return offset if parent is None else glm.mat3(parent.transform.world_matrix) * offset


def _rest_frame(node: ModelNode, nodes: Mapping[str, ModelNode]) -> tuple[AnyArray, quat]:
    """The matrix and the rotation from the space of its parent, at rest, to the model's."""
    matrix, turn = mat4(), quat()
    while node.parent is not None:
        node = nodes[node.parent]
        rotation = quat(*node.rotation)
        matrix = (
            glm.translate(glm.vec3(*node.position))
            * glm.mat4_cast(rotation)
            * glm.scale(glm.vec3(*node.scale))
            * matrix
        )
        turn = rotation * turn
    return np.array(matrix, np.float64), turn
