"""What a character's moves have in common, worked out once for as long as its body and its settings stay."""

import math
from typing import TYPE_CHECKING

from ancon import vec3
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
    __slots__ = ("_half", "_height", "_own", "_scale", "_slots", "body", "limits", "offset", "simulation", "slot")

    def __init__(self, character: "CharacterController", simulation: "Simulation", body: "RigidBody") -> None:
        self.simulation, self.body, self.slot, self._scale = simulation, body, body._slot, body._scale
        x, y, z = abs(self._scale)
        radius = character.diameter * max(x, z) / 2
        capsule = Capsule(radius, max(character.height * y / 2 - radius, 0.0))
        self.limits = WalkLimits.of(capsule, math.radians(character.slope_limit), character.step_height, character.snap)
        self.offset, self._slots = self._scale * character.offset, [self.slot]
        self._own = {(self.slot, part) for part in range(len(body._parts))}
        self._height = capsule.half_height + radius + GAP  # Of its middle, above the ground that it stands on.
        self._half = vec3(0, capsule.half_height, 0) + (radius + MARGIN)

    def holds(self) -> bool:
        body = self.body
        running = body._simulation is not None and body._slot == self.slot
        return running and body._kind == "kinematic" and body._scale is self._scale

    def carried(self) -> list[int]:
        """Its own body and those below it, which it must not collide with."""
        poses = self.simulation.poses
        return poses.below(self.body.entity) if poses.nested else self._slots

    def stride(self, floor: Block, start: vec3, step: vec3) -> vec3 | None:
        """Where it stands on `floor` after a level step, if it stays on that block's face and nothing else is near.

        That is the commonest move by far, and needs no `Surroundings`.
        """
        if (point := floor.supports(start + step, self._height)) is None:
            return None
        simulation, aside = self.simulation, step * 0.5
        spec = simulation.specs[self.slot]
        near = solids_near(simulation.space(), start + aside, abs(aside) + self._half, spec, self._slots)
        return point if near - self._own == {(floor.body, floor.part)} else None
