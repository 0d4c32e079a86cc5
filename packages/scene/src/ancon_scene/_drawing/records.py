"""The records of what `Draw` is asked to draw in a frame, as renderers read them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ancon import Entity, Floats
from ancon_scene._assets.material import Material
from ancon_scene._assets.mesh import Mesh
from ancon_scene._drawing.batches import OverlayBatch


class LineDraw(NamedTuple):
    """Segments, as (n, 2, 3) ends and (n, 4) linear colours."""

    ends: Floats
    """(n, 2, 3), in metres."""
    colors: Floats
    """(n, 4), in linear light."""
    depth_test: bool
    """Whether nearer things hide them."""


class MeshDraw(NamedTuple):
    """Copies of a mesh, as (n, 4, 4) matrices and (n, 4) or (4,) linear tints."""

    mesh: Mesh
    """The geometry."""
    material: Material | None
    """None is plain white."""
    matrices: Floats
    """(n, 4, 4), from the mesh's space to the world."""
    tints: Floats
    """(n, 4) or (4,), in linear light."""
    layer: int
    """The number of their layer, as `Layers.index` gives it."""
    cast_shadows: bool
    """Whether they block light."""
    receive_shadows: bool
    """Whether shadows fall on them."""

    def with_entity(self, entity: Entity) -> "MeshDraw":
        """A copy for which `Display.capture_ids` gives this entity's id, in place of 0."""
        owned = OwnedDraw(*self)
        owned.row = entity.row
        return owned


class OwnedDraw(MeshDraw):
    row: int  # Not a tuple field, since renderers unpack exactly seven.


class OverlayDraw(NamedTuple):
    """A mesh in window pixels. The fields are the arguments of `Draw.overlay`."""

    mesh: Mesh
    """Its x and y are pixels from the window's top left."""
    material: Material
    """It is drawn unlit."""
    clip: tuple[float, float, float, float] | None
    """The (x, y, width, height) in pixels that it is cut to, or None."""
    span: tuple[int, int] | None
    """The (first, count) rows of indices to draw, or None for all."""
    order: int
    """Higher is on top."""


@dataclass
class FrameLists:
    frame: int
    lines: list[LineDraw] = field(default_factory=list)
    meshes: list[MeshDraw] = field(default_factory=list)
    overlays: list[OverlayDraw | OverlayBatch] = field(default_factory=list)
    single_lines: list[tuple[float, ...]] = field(default_factory=list)  # Two ends, a colour and the depth test.
    wide: list[Floats] = field(default_factory=list)  # These two are laid out as `Draw.wide_segments` is.
    single_wide: list[tuple[float, ...]] = field(default_factory=list)

    def gather_wide(self) -> list[Floats]:
        if self.single_wide:
            self.wide.append(np.array(self.single_wide, np.float32))
            self.single_wide.clear()
        return self.wide

    def gather_lines(self) -> list[LineDraw]:
        """Games draw lines one by one, and an array for each would cost ten times as much."""
        if self.single_lines:
            numbers = np.array(self.single_lines, np.float32)[:, None]
            ends, colors, tests = numbers[..., :6].reshape(-1, 1, 2, 3), numbers[..., 6:10], numbers[:, 0, 10] != 0
            self.lines += map(LineDraw, ends, colors, tests.tolist())
            self.single_lines.clear()
        return self.lines
