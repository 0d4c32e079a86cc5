"""Bone matrices and blend weights for every skinned renderer, a skin at a time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, Floats, Rows, TransformTable
from ancon_scene._assets.mesh import Mesh
from ancon_scene._assets.skin import Skin
from ancon_scene._tables.crowd import SkinGroup

if TYPE_CHECKING:
    from ancon_scene._components.renderer import SkinnedMeshRenderer


class Deformers:
    """The skinned renderers of one `Renderables`."""

    def __init__(self, table: TransformTable) -> None:
        self.palette: Floats = np.zeros((0, 3, 4), np.float32)
        self.weights: Floats = np.zeros(0, np.float32)
        self.version = 0
        self.layout_version = 0  # Advances when any renderer's start in the palette or the weights may have moved.
        self._table = table
        self._completed = (-1, -1)  # Its version and the table's, when the palette was last made whole.
        self._crowds: dict[Skin, SkinGroup] = {}
        self._skins: dict[int, Skin] = {}  # By slot.
        self._shaped: dict[int, tuple[SkinnedMeshRenderer, Mesh]] = {}  # By slot: those with blend shapes.
        self._weight_starts: dict[int, int] = {}
        self._reweighed: set[int] = set()
        self._reshaped = self._regrouped = False

    @property
    def pending(self) -> bool:
        """Whether there is work even if no bone has moved."""
        return bool(self._reweighed) or self._reshaped or self._regrouped

    def __bool__(self) -> bool:
        return bool(self._crowds or self._shaped or self.pending)

    def enter(self, slot: int, renderer: "SkinnedMeshRenderer") -> None:
        """Called again whenever the renderer changes. A new tint or layer leaves its crowd as it is."""
        if (skin := renderer.skin) is not None:
            self._skins[slot] = skin
            crowd = self._crowds.get(skin) or self._crowds.setdefault(skin, SkinGroup(skin, self._table))
            self._regrouped |= crowd.enter(slot, renderer)
        shaped = self._shaped.get(slot)
        if renderer.mesh.blend_shapes and (shaped is None or shaped[1] is not renderer.mesh):
            self._shaped[slot], self._reshaped = (renderer, renderer.mesh), True
        elif shaped and not renderer.mesh.blend_shapes:
            del self._shaped[slot]
            self._reshaped = True

    def leave(self, slot: int) -> None:
        if skin := self._skins.pop(slot, None):
            self._crowds[skin].leave(slot)
            self._regrouped = True
            if not self._crowds[skin].members:
                del self._crowds[skin]
        if self._shaped.pop(slot, None):
            self._reshaped = True

    def remeasure(self, meshes: Iterable[Mesh]) -> None:
        """Handle meshes that were updated."""
        for mesh in meshes if self._crowds else ():
            for crowd in self._crowds.values():
                self._regrouped |= crowd.remeasure(mesh)

    def reweigh(self, renderer: "SkinnedMeshRenderer") -> None:
        self._reweighed.add(renderer._slot)

    def pose(
        self, since: int, placed: AnyArray, extras: Floats, *, every_bone: bool
    ) -> Iterator[tuple[Rows, Floats, Floats]]:
        """Update the palette. Yields the slots that were `placed` or whose bones moved, with centres and half-sizes.

        Bones that move no vertex of any renderer's own mesh are left out, unless `every_bone`.
        """
        for crowd in self._crowds.values():
            self._regrouped |= crowd.regroup()
        if regrouped := self._regrouped:
            self.palette = np.zeros((sum(crowd.rows.size for crowd in self._crowds.values()), 3, 4), np.float32)
            self.version += 1
            self.layout_version += 1
            self._regrouped = False
        start = 0
        for crowd in self._crowds.values():
            bones, rigs = crowd.rows.shape
            rows = crowd.rows if every_bone else crowd.weighted_rows
            moving: AnyArray = np.logical_or.reduce(self._table.changed(rows, since))
            moving[crowd.rig_of.compress(placed.take(crowd.slots))] = True
            if regrouped:
                starts = start + crowd.rig_of * bones
                moving[crowd.rig_of[extras[crowd.slots, 5] != starts]] = True
                moving |= crowd.take_resized()
                extras[crowd.slots, 5] = starts
            if (posed := np.count_nonzero(moving)) or regrouped:
                palette = self.palette[start : start + bones * rigs].reshape(rigs, bones, 3, 4)
                crowd.pose(np.arange(rigs) if regrouped else moving.nonzero()[0], palette)
                if every_bone:
                    crowd.pose_idle_bones(palette)
                members = slice(None) if posed == rigs else moving.take(crowd.rig_of)
                boxes = crowd.boxes.take(crowd.rig_of[members], 2)
                self.version += 1
                yield crowd.slots[members], boxes[0], boxes[1]
            start += bones * rigs

    def whole_palette(self) -> Floats:
        """`palette`, with the bones that move no vertex too."""
        if self._completed != (state := (self.version, self._table.sync())) and not self._regrouped:
            self._completed, start = state, 0
            for crowd in self._crowds.values():
                crowd.pose_idle_bones(self.palette[start : start + crowd.rows.size].reshape(*crowd.rows.T.shape, 3, 4))
                start += crowd.rows.size
        return self.palette

    def weigh(self, extras: Floats) -> list[int]:
        """Update the weights, and return the slots whose weights changed."""
        if not (self._reshaped or self._reweighed):
            return []
        if self._reshaped:
            self.layout_version += 1
            counts = [len(mesh.blend_shapes) for _, mesh in self._shaped.values()]
            self._weight_starts = dict(zip(self._shaped, np.cumsum([0, *counts]).tolist(), strict=False))
            self.weights = np.zeros(sum(counts), np.float32)
            extras[list(self._shaped), 6] = list(self._weight_starts.values())
        slots = list(self._shaped) if self._reshaped else sorted(self._reweighed & self._shaped.keys())
        for slot in slots:
            weights, start = self._shaped[slot][0]._current_weights(), self._weight_starts[slot]
            self.weights[start : start + len(weights)] = weights
        self._reweighed.clear()
        self._reshaped = False
        self.version += bool(slots)
        return slots
