"""Cameras as sensors: their colour, depth, ids and normals, drawn as the tiles of a sheet that is read back once."""

import math
from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Rows
from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu
from ancon_render._contract import Image, Target
from ancon_render._descriptors import Rect, Size
from ancon_render._front.frustum import Frustum
from ancon_render._passes.canvas import Canvas
from ancon_render._passes.frame import Shot
from ancon_scene import Camera, Captures, Environment, Renderables, View, to_linear

_Cameras = Sequence[tuple[Camera | None, View]]
_DrawShot = Callable[[object, Shot, Camera | None], Canvas]
_IDS = frozenset(("ANCON_NORMALS_PASS", "ANCON_IDS_PASS"))
_NEAREST = frozenset(("NEAREST",))
_SHEET_SIDE = 2048  # Pixels. Cameras that do not fit go on further sheets.
_FULL_SHADOWS = 1024  # A capture that is this many pixels across gets shadow maps of the size in the settings.


class _Sheet(NamedTuple):
    """A grid of tiles."""

    tile: Size
    columns: int
    count: int

    @property
    def size(self) -> Size:
        return self.tile[0] * self.columns, self.tile[1] * math.ceil(self.count / self.columns)

    def rect(self, number: int) -> Rect:
        row, column = divmod(number, self.columns)
        return column * self.tile[0], row * self.tile[1], *self.tile

    def read(self, image: Image, channels: int) -> AnyArray:
        """(count, height, width, channels)."""
        width, height = self.tile
        grid = image.read(channels).reshape(-1, height, self.columns, width, channels)
        return grid.swapaxes(1, 2).reshape(-1, height, width, channels)[: self.count]


class _Labelled(DrawList):
    """Each object carries its entity's row to the shaders, in place of whether it receives shadows."""

    def write_objects(self, objects: Renderables, order: Rows | slice) -> None:
        extras = objects.extras[order].copy()
        extras[:, 4] = objects.rows[order]
        self.matrices.write(objects.matrices[order])
        self.extras.write(extras)

    def _patch(self, objects: Renderables, changed: AnyArray, *, extras_too: bool) -> None:
        self.write_objects(objects, self._order)


def capture(gpu: Gpu, cameras: _Cameras, size: Size, wanted: Set[str], draw: _DrawShot) -> Captures:
    """`draw` makes one camera's finished picture, and gives what it drew on."""
    columns, rows = (max(_SHEET_SIDE // side, 1) for side in size)
    sheets = []
    for start in range(0, len(cameras), columns * rows):
        some = cameras[start : start + columns * rows]
        sheet = _Sheet(size, math.ceil(len(some) / rows), len(some))
        sheets.append(_capture_sheet(gpu, some, start, sheet, wanted, draw))
    if len(sheets) == 1:
        return sheets[0]
    return Captures._make(None if parts[0] is None else np.concatenate(parts) for parts in zip(*sheets, strict=True))


def _capture_sheet(
    gpu: Gpu, cameras: _Cameras, first: int, sheet: _Sheet, wanted: Set[str], draw: _DrawShot
) -> Captures:
    keys = [id(camera) if camera else ("capture", first + number) for number, (camera, _) in enumerate(cameras)]
    frusta = [Frustum(view) for _, view in cameras] if wanted != {"color"} else []
    depths = gpu.scratch("captured depth", sheet.size, "r32f") if "depth" in wanted else None
    labelled = "color" not in wanted or not wanted.isdisjoint(("ids", "normals"))
    color = metres = ids = normals = None
    if "color" in wanted:
        color = sheet.read(_draw_colors(gpu, cameras, keys, sheet, draw, None if labelled else depths), 3)
    if labelled:
        labels = _draw_labels(gpu, frusta, keys, sheet, "rgba32f" if "normals" in wanted else "r32f", depths)
        if "normals" in wanted:
            rows, normals = np.split(sheet.read(labels, 4), [1], axis=-1)
            normals = np.ascontiguousarray(normals)
        if "ids" in wanted:
            rows = rows if "normals" in wanted else sheet.read(labels, 1)
            ids = gpu.app.world.table.ids(rows[..., 0].astype(np.intp))
    if depths is not None:
        stored = sheet.read(depths.picture, 1)[..., 0]
        metres = np.stack([frustum.metres(tile) for frustum, tile in zip(frusta, stored, strict=True)])
    return Captures(color, metres, ids, normals)


def _draw_colors(
    gpu: Gpu, cameras: _Cameras, keys: Sequence[object], sheet: _Sheet, draw: _DrawShot, depths: Target | None
) -> Image:
    target = gpu.scratch("capture", sheet.size, "srgb8")
    *linear, alpha = to_linear(gpu.app[Environment].clear_color).tolist()
    gpu.device.render(target, [], {}, clear_color=[*(part * alpha for part in linear), alpha])
    shrink = 1 << max((_FULL_SHADOWS // max(sheet.tile)).bit_length() - 1, 0)
    for number, (key, (camera, view)) in enumerate(zip(keys, cameras, strict=True)):
        canvas = draw(key, Shot(view, sheet.tile, target, sheet.rect(number), shrink=shrink), camera)
        if depths is not None:
            lists = [gpu.programs.cover("copy.frag", _NEAREST)]
            gpu.device.render(depths, lists, {"ancon_picture": canvas.depth()}, viewport=sheet.rect(number))
    return target.picture


def _draw_labels(
    gpu: Gpu, frusta: Sequence[Frustum], keys: Sequence[object], sheet: _Sheet, format: str, depths: Target | None
) -> Image:
    """Each texel is a row of the world's table, and then a normal. It is one sample: the mean of two ids is neither."""
    device, size, plan, layers = gpu.device, sheet.size, gpu.planner.plan(shadows=False), gpu.app.world.layers
    target = gpu.pool.sized(
        ("labels", format), size, lambda: device.target(device.image(format, size), device.image("depth32f", size))
    )
    shared = gpu.shared | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False))
    device.render(target, [], {}, clear_color=(0, 0, 0, 0), clear_depth=True)
    for number, (key, frustum) in enumerate(zip(keys, frusta, strict=True)):
        seen = gpu.pool.get((key, "labels"), lambda: _Labelled(gpu, plan))
        seen.update(gpu.objects, frustum.planes[None], layers.bits(frustum.view.culling_mask), frustum.depth_plane)
        variant = Variant(_IDS, frustum.mirrored, blend=False)
        gpu.view.set(**gpu.view_values(frustum, sheet.tile, None))
        lists = [seen.commands(queue, variant)[0] for queue in sorted(seen.runs)]
        device.render(target, lists, shared, viewport=sheet.rect(number))
    if depths is not None and target.depth is not None:
        device.render(depths, [gpu.programs.cover("depth_of.frag")], {"ancon_depths": target.depth})
    return target.picture
