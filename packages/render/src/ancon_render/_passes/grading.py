"""Colour grading and the vignette, which `tonemap.frag` applies."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ancon_render._back.colors import linear_rgb
from ancon_render._back.gpu import Gpu, Shared
from ancon_render._contract import Buffer
from ancon_scene import CameraEffects, ColorLut

_LUMINANCE = (0.2126, 0.7152, 0.0722)
_BALANCE_STOPS = 0.5  # Of red against blue, or green against both, at a temperature or tint of 1.


class Grading:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu

    def inputs(self, effects: CameraEffects) -> tuple[str, dict[str, Any], Shared]:
        """The shader's defines, values and own resources."""
        values: dict[str, Any]
        own: Shared
        defines, values, own = "", {}, {}
        if grading := effects.grading:
            warm, pink = (2 ** (_BALANCE_STOPS * each) for each in (grading.temperature, grading.tint))
            gains = warm, 1 / pink, 1 / warm
            brightness = sum(gain * share for gain, share in zip(gains, _LUMINANCE, strict=True))
            passed = linear_rgb(grading.color_filter)
            balance = [gain * part / brightness for gain, part in zip(gains, passed, strict=True)]
            defines += " GRADING"
            values |= {"balance": balance, "contrast": grading.contrast, "saturation": grading.saturation}
        if effects.luts:
            tables, values["table_shares"] = zip(*effects.luts, strict=True)
            key = "colour tables", *tables, *[table.version for table in tables]
            own["tables"], values["second_table"] = self._gpu.pool.get(key, lambda: self._upload(tables))
            defines += " FIRST_TABLE SECOND_TABLE" if len(tables) > 1 else " FIRST_TABLE"
        if vignette := effects.vignette:
            defines += " VIGNETTE"
            values["rim"] = *linear_rgb(vignette.color), vignette.intensity
            values["rim_start"] = vignette.start
        return defines, values, own

    def _upload(self, tables: Sequence[ColorLut]) -> tuple[Buffer, int]:
        """As `color_table.glsl` reads them, with the texel at which the second starts."""
        parts = []
        for table in tables:
            curves = np.zeros((0, 3), np.float32) if table.curves is None else table.curves
            parts += [np.array([(len(table.cube), len(curves), 0)], np.float32), curves, table.cube.reshape(-1, 3)]
        buffer = self._gpu.device.buffer("table")
        buffer.write(np.pad(np.concatenate(parts), ((0, 0), (0, 1))))
        return buffer, sum(map(len, parts[:3]))
