"""The impulses of the joints that a game measures, summed over one step's substeps."""

from collections.abc import Collection

import numpy as np

from ancon import AnyArray, vec3
from ancon_xpbd._layout import ROWS
from ancon_xpbd._rotation import rotate

_SLOTS = np.arange(ROWS)


class JointImpulses:
    def __init__(self, joints: Collection[int]) -> None:
        self._joints = np.array(sorted(joints))
        self._rows: tuple[AnyArray, AnyArray, AnyArray] | None = None
        self._totals = np.zeros((len(joints), 6))  # About the centres of mass.
        self._arms = np.zeros((len(joints), 3))
        self._awake = np.zeros(len(joints), bool)

    def watch(self, bodies: AnyArray, joints: AnyArray, spans: AnyArray, gradients: AnyArray, rows: AnyArray) -> None:
        """Record this substep's rows, whose totals are final only after contacts are solved."""
        self._rows = spans, gradients, rows
        own = joints["a"][self._joints]
        awake = bodies["awake"]
        if not self._awake.any():  # In the first substep.
            self._awake = awake[own] | awake[joints["b"][self._joints]]
            self._arms = rotate(bodies["rotation"][own], joints["anchor_a"][self._joints] - bodies["center"][own])

    def take(self, h: float) -> None:
        if self._rows is not None:
            (spans, gradients, rows), self._rows = self._rows, None
            slots = spans["first"][self._joints, None] + _SLOTS
            used = slots < spans["end"][self._joints, None]
            slots *= used
            self._totals += np.einsum("jr,jrk->jk", rows["total"][slots] * used, gradients[slots, 0]) / h

    def impulses(self) -> dict[int, tuple[vec3, vec3]]:
        linear = self._totals[:, :3]
        angular = self._totals[:, 3:] - np.cross(self._arms, linear)
        found = zip(self._joints.tolist(), self._awake.tolist(), linear.tolist(), angular.tolist(), strict=True)
        return {joint: (vec3(push), vec3(twist)) for joint, awake, push, twist in found if awake}
