"""Cameras as sensors: their colour, depth, ids and normals, drawn as the tiles of a sheet that is read back once.

Ids are drawn as labels, which are rows of the world's table. They take a pass of their own, with one sample a pixel,
since ids cannot be averaged. Where the CPU draws, that would nearly double the cost, so a picture that has no use for
its alpha carries them there.
"""

import math
from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import numpy as np

from ancon import AnyArray, Floats, Rows
from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._contract import GpuImage, Target
from ancon_render._descriptors import PipelineState, Rect, Size
from ancon_render._front.batching import Queue
from ancon_render._front.frustum import Frustum
from ancon_render._passes.canvas import HdrTarget
from ancon_render._passes.frame import CameraFrame, Shot
from ancon_scene import Camera, Captures, Draw, Environment, Renderables, View, to_linear

LABELS = frozenset(("ANCON_LABELS",))
_LABELS_PASS = LABELS | {"ANCON_NORMALS_PASS"}
_WITH_DEPTH = PipelineState(depth_test=True, depth_write=True)
_MAX_IN_ALPHA = 30 * 1024  # Labels: one for each normal half float.
_SHEET_SIDE = 2048  # Pixels. Cameras that do not fit go on further sheets.
_FULL_SHADOWS = 1024  # A capture that is this many pixels across gets shadow maps of the size in the settings.
_Cameras = Sequence[tuple[Camera | None, View]]


class _Sheet(NamedTuple):
    """A grid of tiles."""

    tile: Size
    columns: int
    tiles: int

    @property
    def size(self) -> Size:
        return self.tile[0] * self.columns, self.tile[1] * math.ceil(self.tiles / self.columns)

    def rect(self, number: int) -> Rect:
        row, column = divmod(number, self.columns)
        return column * self.tile[0], row * self.tile[1], *self.tile

    def read(self, image: GpuImage, channels: int) -> AnyArray:
        """(tiles, height, width, channels)."""
        width, height = self.tile
        grid = image.read(channels).reshape(-1, height, self.columns, width, channels)
        return grid.swapaxes(1, 2).reshape(-1, height, width, channels)[: self.tiles]


class LabelledList(DrawList):
    """In place of whether it receives shadows, each object has its label plus 1, negated if it does not."""

    highest = 0

    def write_objects(self, objects: Renderables, order: Rows | slice) -> None:
        extras, rows = objects.extras[order].copy(), objects.rows[order]
        extras[:, 4], self.highest = np.copysign(rows + 1, extras[:, 4] - 0.5), rows.max(initial=0)
        self.matrices.write(objects.matrices[order])
        self.extras.write(extras)

    def _patch(self, objects: Renderables, changed: AnyArray, *, extras_too: bool) -> None:
        if extras_too:
            self.write_objects(objects, self._order)
        else:
            super()._patch(objects, changed, extras_too=False)

    @property
    def fits_in_alpha(self) -> bool:
        return self.highest < _MAX_IN_ALPHA and self.runs.keys() <= {Queue.OPAQUE}


class Capture:
    """One call. The pictures are `plain` if they have one sample a pixel, and no stage or effect could read alpha."""

    def __init__(
        self,
        gpu: Gpu,
        size: Size,
        wanted: Set[str],
        cull: Callable[[object, View], tuple[Frustum, DrawList]],
        draw: Callable[[object, Shot, Camera | None, DrawList | None], CameraFrame],
        *,
        plain: bool,
    ) -> None:
        self._gpu, self._size, self._wanted, self._cull, self._draw = gpu, size, wanted, cull, draw
        self._labelled = "color" not in wanted or "ids" in wanted or "normals" in wanted
        lines = gpu.app[Draw].segments or gpu.app[Draw].wide_segments is not None
        self._in_alpha = plain and "normals" not in wanted and not lines
        self._shrink = 1 << max((_FULL_SHADOWS // max(size)).bit_length() - 1, 0)

    def run(self, cameras: _Cameras) -> Captures:
        columns, rows = (max(_SHEET_SIDE // side, 1) for side in self._size)
        sheets = []
        for start in range(0, len(cameras), columns * rows):
            some = cameras[start : start + columns * rows]
            sheets.append(self._fill(_Sheet(self._size, math.ceil(len(some) / rows), len(some)), some, start))
        if len(sheets) == 1:
            return sheets[0]
        return Captures._make(None if each[0] is None else np.concatenate(each) for each in zip(*sheets, strict=True))

    def _fill(self, sheet: _Sheet, cameras: _Cameras, first: int) -> Captures:
        colors = self._colors(sheet.size) if "color" in self._wanted else None
        labels = self._labels(sheet.size) if self._wanted != {"color"} else None
        frusta = [
            self._draw_tile(id(camera) if camera else first + at, camera, view, sheet.rect(at), colors, labels)
            for at, (camera, view) in enumerate(cameras)
        ]
        depth = ids = normals = None
        if labels and "depth" in self._wanted:
            depth = self._read_depth(sheet, labels, frusta)
        if labels and not self._wanted <= {"color", "depth"}:
            texels = sheet.read(labels.picture, 4 if "normals" in self._wanted else 1)
            if "ids" in self._wanted:  # A shader that does not call `ancon_output` leaves its colour, and so no id.
                ids = self._gpu.app.world.table.ids(np.fmax(-texels[..., 0], 0).astype(np.intp))
            if "normals" in self._wanted:
                normals = np.ascontiguousarray(texels[..., 1:])
        return Captures(sheet.read(colors.picture, 3) if colors else None, depth, ids, normals)

    def _colors(self, size: Size) -> Target:
        gpu = self._gpu
        target, (*linear, alpha) = gpu.scratch("capture", size, "srgb8"), to_linear(gpu.app[Environment].clear_color)
        gpu.device.render(target, [], {}, clear_color=[float(part * alpha) for part in (*linear, 1)])
        return target

    def _labels(self, size: Size) -> Target:
        """Each texel is minus a label, and then any normal."""
        device, format = self._gpu.device, "rgba32f" if "normals" in self._wanted else "r32f"
        target = self._gpu.pool.sized(
            ("labels", format), size, lambda: device.target(device.image(format, size), device.image("depth32f", size))
        )
        device.render(target, [], {}, clear_color=(0, 0, 0, 0), clear_depth=True)
        return target

    def _draw_tile(
        self, key: int, camera: Camera | None, view: View, rect: Rect, colors: Target | None, labels: Target | None
    ) -> Frustum:
        seen = None
        if self._labelled:
            frustum, seen = self._cull(key, view)
        if colors is not None:
            fits = isinstance(seen, LabelledList) and self._in_alpha and view.clear == "all" and seen.fits_in_alpha
            shot = Shot(view, self._size, colors, rect, shrink=self._shrink)
            frame = self._draw(key, shot, camera, seen if fits else None)
            fits = fits and not (frame.light.fog and frame.light.fog.has_shafts(view))  # Those are blended over it.
            if labels is not None and (fits or seen is None):
                self._copy_labels(frame.canvas, labels, rect)
            frustum, seen = frame.frustum, None if fits else seen
        if labels is not None and seen is not None:
            self._draw_labels(frustum, seen, labels, rect)
        return frustum

    def _copy_labels(self, canvas: HdrTarget, labels: Target, rect: Rect) -> None:
        assert canvas.target.depth is not None
        commands = self._gpu.programs.cover(
            "labels_of.frag", frozenset(["SAMPLES"] * bool(canvas.samples)), _WITH_DEPTH
        )
        shared: Shared = {"ancon_picture": canvas.target.picture, "ancon_depths": canvas.target.depth}
        self._gpu.device.render(labels, [commands], shared, viewport=rect)

    def _draw_labels(self, frustum: Frustum, seen: DrawList, labels: Target, rect: Rect) -> None:
        gpu, variant = self._gpu, Variant(_LABELS_PASS, frustum.mirrored, blend=False)
        gpu.view.update(gpu.view_values(frustum, self._size, None))
        shared = gpu.shared | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False))
        lists = [seen.commands(queue, variant)[0] for queue in sorted(seen.runs)]
        gpu.device.render(labels, lists, shared, viewport=rect)

    def _read_depth(self, sheet: _Sheet, labels: Target, frusta: Sequence[Frustum]) -> Floats:
        assert labels.depth is not None
        gpu, plain = self._gpu, self._gpu.scratch("captured depth", sheet.size, "r32f")
        gpu.device.render(plain, [gpu.programs.cover("depth_of.frag")], {"ancon_depths": labels.depth})
        depths = sheet.read(plain.picture, 1)[..., 0]
        for frustum, tile in zip(frusta, depths, strict=True):
            tile[:] = frustum.metres(tile)
        return depths
