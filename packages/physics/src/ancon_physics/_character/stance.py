"""What a character's moves have in common, worked out once for as long as its body and its settings stay."""

import math
from typing import TYPE_CHECKING

from ancon import quat, vec3
from ancon_physics._character.blocks import Block
from ancon_physics._character.surroundings import MARGIN
from ancon_physics._character.walking import GAP, WalkLimits
from ancon_physics._rapier.probe import solids_near
from ancon_physics.solver import Capsule

if TYPE_CHECKING:
    from ancon_physics._components.body import RigidBody
    from ancon_physics._components.character import CharacterController
    from ancon_physics._engine.simulation import Simulation


class Stance:
    __slots__ = ("_alone", "_half", "_height", "_offset", "_on_axis", "body", "limits", "scale", "simulation", "slot")

    def __init__(self, character: "CharacterController", simulation: "Simulation", body: "RigidBody") -> None:
        self.simulation, self.body, self.slot, self.scale = simulation, body, body._slot, body._scale
        x, y, z = abs(self.scale)
        radius = character.diameter * max(x, z) / 2
        capsule = Capsule(radius, max(character.height * y / 2 - radius, 0.0))
        self.limits = WalkLimits.of(capsule, math.radians(character.slope_limit), character.step_height, character.snap)
        self._offset, self._alone = self.scale * character.offset, [self.slot]
        self._on_axis = not (self._offset.x or self._offset.z)
        self._height = capsule.half_height + radius + GAP  # Of its middle, above the ground that it stands on.
        self._half = vec3(0, capsule.half_height, 0) + (radius + MARGIN)

    def holds(self) -> bool:
        body = self.body
        return body._simulation is not None and body._slot == self.slot and body._kind == "kinematic"

    def middle(self) -> vec3:
        """The centre of its capsule."""
        x, y, z, w, i, j, k = self.simulation.poses.numbers(self.slot)
        on_axis = self._on_axis and not (i or k)  # Then no turn moves it.
        return (self._offset if on_axis else quat(w, i, j, k) * self._offset) + (x, y, z)

    def carried(self) -> list[int]:
        """Its own body and those below it, which it must not collide with."""
        poses = self.simulation.poses
        return poses.below(self.body.entity) if poses.nested else self._alone

    def stride(self, floor: Block, start: vec3, step: vec3, passed: list[int]) -> vec3 | None:
        """Where it stands on `floor` after a level step, if it stays on that block's face and nothing else is near.

        That is the commonest move by far, and needs no `Surroundings`.
        """
        if (point := floor.supports(start + step, self._height)) is None:
            return None
        space, spec, aside = self.simulation.space(), self.simulation.specs[self.slot], step * 0.5
        near = solids_near(space, start + aside, abs(aside) + self._half, spec, passed)
        return point if near == [(floor.body, floor.part)] else None
