"""The distinct pairings of mesh and material: each can be one instanced draw."""

from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats
from ancon_scene._assets.material import Material, StandardMaterial
from ancon_scene._assets.mesh import Mesh
from ancon_scene._tables.boxes import local_box


class Look(NamedTuple):
    """What objects must share to be drawn together."""

    mesh: Mesh
    """The geometry."""
    material: Material
    """A plain white one for renderers that have none."""
    skinned: bool
    """Whether bones move it."""
    has_blend_shapes: bool
    """Whether blend shapes move it."""


class Looks:
    """Numbers each look, and knows its mesh's box."""

    def __init__(self) -> None:
        self.by_number: dict[int, Look] = {}
        self.version = 0  # Advances when a look comes or goes.
        self.boxes: Floats = np.zeros((6, 0), np.float32)
        self._numbers: dict[tuple[Mesh, Material | None, bool, bool], int] = {}
        self._mesh_versions: dict[int, int] = {}
        self._free: list[int] = []
        self._plain: Material | None = None

    def number(self, key: tuple[Mesh, Material | None, bool, bool]) -> int:
        number = self._numbers.get(key)
        if number is None:
            mesh, material, skinned, has_blend_shapes = key
            if material is None:
                material = self._plain = self._plain or StandardMaterial()
            number = self._numbers[key] = self._free.pop() if self._free else len(self.by_number)
            self.by_number[number] = Look(mesh, material, skinned, has_blend_shapes)
            self.version += 1
        return number

    def measure(self) -> list[int]:
        """Bring `boxes` up to date, and return the looks whose meshes were updated."""
        seen = self._mesh_versions
        stale = [number for number, look in self.by_number.items() if seen.get(number) != look.mesh.version]
        updated = [number for number in stale if number in seen]
        if stale and max(stale) >= self.boxes.shape[1]:
            self.boxes = np.pad(self.boxes, ((0, 0), (0, max(stale) + 1)))
        for number in stale:
            mesh = self.by_number[number].mesh
            self.boxes[:, number], seen[number] = local_box(mesh), mesh.version
        return updated

    def keep_only(self, used: AnyArray) -> None:
        """Let go of the meshes and materials of every other look."""
        counts = np.bincount(used, minlength=len(self.by_number) + len(self._free)).tolist()
        for key, number in [(key, number) for key, number in self._numbers.items() if not counts[number]]:
            del self._numbers[key], self.by_number[number]
            self._mesh_versions.pop(number, None)
            self._free.append(number)
            self.version += 1
