"""The surroundings of a character that keeps its Z: the world's cross-section, whose normals lie in that plane."""

import math

from ancon import vec3
from ancon_physics._character.blocks import Block
from ancon_physics._character.surroundings import Surroundings
from ancon_physics._errors import FARTHEST
from ancon_physics._rapier.probe import Found

_FACING = 0.05  # A normal with less than this in the plane faces the viewer, and gives no direction to separate along.


class PlanarSurroundings(Surroundings):
    __slots__ = ()

    def _gather(self) -> None:
        super()._gather()
        start, blocks = self._start, self._blocks
        for index, (normal, _, block) in enumerate(blocks):
            if normal.z and block.turn is None and abs(start.z - block.center.z) <= block.half.z:
                # It is deep in a thin tile, whose nearest face is its front. It must leave by an edge.
                half = vec3(block.half.x, block.half.y, FARTHEST)
                deep = Block(block.body, block.part, block.center, half, block.radius, None)
                gap, outward = deep.clearance(start, self._spine, self._capsule.radius)
                blocks[index] = outward, gap, deep

    def inside(self, position: vec3) -> list[Found]:
        return [found for found in super().inside(position) if _project(found)]

    def cast(self, origin: vec3, direction: vec3, reach: float, flattest: float) -> Found | None:
        found = super().cast(origin, direction, reach, flattest)
        if found is not None and not _project(found):
            found.normal, found.depth = -direction, 0.0
        return found


def _project(found: Found) -> bool:
    """Project a contact into the plane. Returns whether that was possible."""
    x, y, z = found.normal
    share = math.hypot(x, y)
    if z and share >= _FACING:
        found.normal, found.depth = vec3(x / share, y / share, 0), found.depth / share
    return share >= _FACING
