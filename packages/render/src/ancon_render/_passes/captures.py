"""Cameras as sensors: their colour, depth, ids and normals, drawn as the tiles of a sheet that is read back once.

Ids are drawn as labels, which are rows of the world's table. They take a pass of their own, with one sample a pixel,
since ids cannot be averaged. Where the CPU draws, that would nearly double the cost, so a picture that has no use for
its alpha carries them there.
"""

from collections.abc import Callable, Sequence, Set
from functools import cached_property

import numpy as np

from ancon import AnyArray, Rows
from ancon_render._back.colors import premultiplied
from ancon_render._back.draw_list import SCREEN, DrawList, Variant
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._contract import Target
from ancon_render._descriptors import Rect, Size
from ancon_render._front.batching import Queue
from ancon_render._front.frustum import Frustum
from ancon_render._passes.frame import CameraFrame, Shot
from ancon_scene import Camera, Captures, Renderables, View

LABELS = frozenset(("ANCON_LABELS",))
_LABELS_PASS = LABELS | {"ANCON_NORMALS_PASS"}
_READINGS = frozenset(("ids", "depth"))
_MAX_IN_ALPHA = 30 * 1024  # Labels: one for each normal half float.
_SHEET_HEIGHT, _SHEET_PIXELS = 8192, 2048**2  # Cameras that do not fit go on further sheets.
_FULL_SHADOWS = 1024  # A capture that is this many pixels across gets shadow maps of the size in the settings.
_Cameras = Sequence[tuple[Camera | None, View]]


class _Sheet:
    """A column of tiles, which reads back as (tiles, height, width, channels). Its targets are made when first used."""

    def __init__(self, gpu: Gpu, tile: Size, tiles: int, wanted: Set[str]) -> None:
        self._gpu, self._tile, self._size, self._wanted = gpu, tile, (tile[0], tile[1] * tiles), wanted

    def rect(self, number: int) -> Rect:
        return 0, number * self._tile[1], *self._tile

    @cached_property
    def colors(self) -> Target:
        return self._gpu.scratch("capture", self._size, "srgb8")

    @cached_property
    def readings(self) -> Target:
        """Labels, metres, or both."""
        format = "rgba32f" if self._wanted >= _READINGS else "r32f"
        return self._gpu.scratch(("readings", format), self._size, format)

    @cached_property
    def drawn(self) -> Target:
        """For labels that take a pass of their own. Each texel is minus a label, and then any normal."""
        device, size, format = self._gpu.device, self._size, "rgba32f" if "normals" in self._wanted else "r32f"
        target = self._gpu.pool.sized(
            ("labels", format), size, lambda: device.target(device.image(format, size), device.image("depth32f", size))
        )
        device.render(target, [], {}, clear_color=(0, 0, 0, 0), clear_depth=True)
        return target

    def read(self) -> Captures:
        wanted = self._wanted
        color = depth = ids = normals = None
        if "color" in wanted:
            color = self._read(self.colors, 3)
        if not wanted.isdisjoint(_READINGS):
            texels = self._read(self.readings, 4 if wanted >= _READINGS else 1)
            if "ids" in wanted:
                ids = self._gpu.app.world.table.ids(texels[..., 0].astype(np.intp))
            if "depth" in wanted:
                depth = np.ascontiguousarray(texels[..., int("ids" in wanted)])
        if "normals" in wanted:
            normals = np.ascontiguousarray(self._read(self.drawn, 4)[..., 1:])
        return Captures(color, depth, ids, normals)

    def _read(self, target: Target, channels: int) -> AnyArray:
        return target.picture.read(channels).reshape(-1, self._tile[1], self._tile[0], channels)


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
        self._in_alpha = plain and "normals" not in wanted and not gpu.draw.any_lines
        self._readings = frozenset(map(str.upper, _READINGS & wanted))  # As defines.
        self._shrink = 1 << max((_FULL_SHADOWS // max(size)).bit_length() - 1, 0)

    def run(self, cameras: _Cameras) -> Captures:
        width, height = self._size
        most = max(min(_SHEET_HEIGHT // height, _SHEET_PIXELS // (width * height)), 1)
        sheets = [self._fill(cameras[start : start + most], start) for start in range(0, len(cameras), most)]
        if len(sheets) == 1:
            return sheets[0]
        return Captures._make(None if each[0] is None else np.concatenate(each) for each in zip(*sheets, strict=True))

    def _fill(self, cameras: _Cameras, first: int) -> Captures:
        gpu, sheet = self._gpu, _Sheet(self._gpu, self._size, len(cameras), self._wanted)
        if "color" in self._wanted and any(view.clear not in ("all", "color") for _, view in cameras):
            gpu.device.render(sheet.colors, [], {}, clear_color=premultiplied(gpu.environment.clear_color))
        for at, (camera, view) in enumerate(cameras):
            self._draw_tile(id(camera) if camera else first + at, camera, view, sheet, sheet.rect(at))
        return sheet.read()

    def _draw_tile(self, key: int, camera: Camera | None, view: View, sheet: _Sheet, rect: Rect) -> None:
        seen = None
        if self._labelled:
            frustum, seen = self._cull(key, view)
        if "color" in self._wanted:
            fits = isinstance(seen, LabelledList) and self._in_alpha and view.clear == "all" and seen.fits_in_alpha
            shot = Shot(view, self._size, sheet.colors, rect, shrink=self._shrink)
            frame = self._draw(key, shot, camera, seen if fits else None)
            fits = fits and not (frame.light.fog and frame.light.fog.has_shafts(view))  # Those are blended over it.
            if fits or seen is None:
                self._copy_readings(frame.canvas.target, "SAMPLES" if frame.canvas.samples else "CANVAS", sheet, rect)
                return
        assert seen is not None
        self._draw_labels(frustum, seen, sheet.drawn, rect)
        self._copy_readings(sheet.drawn, "DRAWN", sheet, rect)

    def _draw_labels(self, frustum: Frustum, seen: DrawList, labels: Target, rect: Rect) -> None:
        gpu, variant = self._gpu, Variant(_LABELS_PASS, frustum.mirrored, blend=False)
        gpu.view.update(gpu.view_values(frustum, self._size, None))
        shared = gpu.shared | dict.fromkeys(SCREEN, gpu.textures.blank(cube=False))
        lists = [seen.commands(queue, variant)[0] for queue in sorted(seen.runs)]
        gpu.device.render(labels, lists, shared, viewport=rect)

    def _copy_readings(self, source: Target, kind: str, sheet: _Sheet, rect: Rect) -> None:
        """Call while `gpu.view` is still that of the tile."""
        if self._readings:
            assert source.depth is not None
            gpu = self._gpu
            shared: Shared = {"AnconView": gpu.view.buffer, "ancon_depths": source.depth}
            if "IDS" in self._readings:
                shared["ancon_picture"] = source.picture
            commands = gpu.programs.cover("readings.frag", self._readings | {kind})
            gpu.device.render(sheet.readings, [commands], shared, viewport=rect)
