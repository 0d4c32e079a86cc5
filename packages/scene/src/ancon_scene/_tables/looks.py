"""Batch keys: the distinct pairings of mesh and material, each of which can be one instanced draw."""

from typing import NamedTuple, TypeAlias

import numpy as np

from ancon import AnyArray, ColumnStore, Floats, column
from ancon_scene._assets.material import Material, StandardMaterial
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.watching import AssetWatcher
from ancon_scene._tables.boxes import local_box

Key: TypeAlias = tuple[Mesh, Material | None, bool, bool]  # A `Look`, before None is given its material.


class Look(NamedTuple):
    """A batch key: what objects must share to be drawn together."""

    mesh: Mesh
    """The geometry."""
    material: Material
    """A plain white one for renderers that have none."""
    skinned: bool
    """Whether bones move it."""
    has_blend_shapes: bool
    """Whether blend shapes move it."""


class BatchKeys(ColumnStore[tuple[Key, object]]):
    """Numbers each batch key, and holds its mesh's box. A row's owner is its key, and the watch on its mesh."""

    boxes: Floats = column(np.float32, 6, order="F")  # The centre and the half-size.
    stamps: AnyArray = column(np.int64, fill=None)  # The `version` at which it was added or removed.
    in_use: AnyArray = column(np.bool_)

    def __init__(self) -> None:
        super().__init__()
        self.by_number: dict[int, Look] = {}
        self.version = 0  # Advances when a batch key is added or removed.
        self._numbers: dict[Key, int] = {}
        self._meshes = AssetWatcher[int]()
        self._plain: Material | None = None

    def number(self, key: Key) -> int:
        number = self._numbers.get(key)
        if number is None:
            mesh, number = key[0], self.add_row()
            self.owners[number] = key, self._meshes.watch(mesh, number)
            self._numbers[key], self.by_number[number] = number, self.look(key)
            self.version += 1
            self.boxes[number], self.stamps[number], self.in_use[number] = local_box(mesh), self.version, True
        return number

    def look(self, key: Key) -> Look:
        mesh, material, skinned, has_blend_shapes = key
        if material is None:
            material = self._plain = self._plain or StandardMaterial()
        return Look(mesh, material, skinned, has_blend_shapes)

    def remeasure(self) -> list[int]:
        """Bring `boxes` up to date, and return the batch keys whose meshes were updated."""
        updated = list(self._meshes.changed)
        self._meshes.changed.clear()
        for number in updated:
            self.boxes[number] = local_box(self.by_number[number].mesh)
        return updated

    def keep_only(self, used: AnyArray) -> None:
        """Release the meshes and materials of every other batch key."""
        idle = self.in_use.copy()
        idle[used] = False
        for number in idle.nonzero()[0].tolist():
            owner = self.owners[number]
            assert owner is not None
            del self._numbers[owner[0]], self.by_number[number]
            self.remove_row(number)
            self._meshes.changed.discard(number)
            self.stamps[number] = self.version = self.version + 1
