"""Ambient occlusion. It is a render stage that uses only what any plugin's may."""

from pathlib import Path

from ancon_render._stages import CameraPass
from ancon_scene import Material, RenderTexture, Shader

_FOLDER = Path(__file__).parent.parent / "_shaders"
_MOST_SIZES = 4
# By detail: the fraction of the picture's size, the slices, and the steps on each side.
_DETAIL = {1: (0.5, 2, 6), 2: (0.5, 3, 7), 3: (1.0, 3, 8)}


def _shader(name: str) -> Shader:
    code, pattern = ((_FOLDER / file).read_text(encoding="ascii") for file in (name, "ancon/pattern.glsl"))
    return Shader(code.replace("#include <ancon/pattern.glsl>", pattern), name=name)  # It is no public include.


class OcclusionStage:
    def __init__(self) -> None:
        self._shaders = _shader("occlusion.frag"), _shader("occlusion_blur.frag")
        # By texture, since a material that reads another one has all draws recorded anew. With the values last given.
        self._kept: dict[RenderTexture, tuple[Material, Material, list[float]]] = {}

    def __call__(self, picture: CameraPass) -> None:
        if (occlusion := picture.effects.ambient_occlusion) is None:
            return
        scale, slices, steps = _DETAIL[picture.effects.detail.ambient_occlusion]
        noisy, smooth = picture.texture("noisy occlusion", scale=scale), picture.texture("occlusion", scale=scale)
        if noisy not in self._kept:
            made = Material(self._shaders[0]), Material(self._shaders[1]), list[float]()
            self._kept = dict([*list(self._kept.items())[1 - _MOST_SIZES :], (noisy, made)])
        search, blur, given = self._kept[noisy]
        if (values := [occlusion.radius, occlusion.intensity, slices, steps]) != given:
            given[:] = values
            search["radius"], search["slices"], search["steps"] = occlusion.radius, slices, steps
            blur["radius"], blur["intensity"], blur["noisy"] = occlusion.radius, occlusion.intensity, noisy
        picture.draw_fullscreen(search, target=noisy)
        picture.draw_fullscreen(blur, target=smooth)
        picture.occlude(smooth)
