"""The engine's shaders fit a GPU that has only WebGPU's default limits."""

from typing import get_args

import numpy as np
import pytest

from ancon import App
from ancon_scene import (
    Camera,
    Display,
    LightingFeature,
    Material,
    Mesh,
    MeshRenderer,
    Shader,
    ShaderError,
    StandardMaterial,
    Texture,
)
from ancon_wgpu._native import LIMITS

MAPS = (
    *("color_map", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map", "transmission_map"),
    *("specular_color_map", "clearcoat_map", "specular_map"),
)


def lit(textures):
    samplers = "".join(f"uniform sampler2D map{n};" for n in range(textures))
    reads = "".join(f"s.color *= texture(map{n}, s.uv);" for n in range(textures))
    main = f"void main() {{ Surface s = ancon_surface(); {reads} ancon_output(ancon_fog(ancon_shade(s))); }}"
    return Material(Shader(f"#include <ancon/surface.glsl>\n{samplers}\n{main}"))


@pytest.mark.slow
def test_all_of_the_lighting_leaves_room_for_eight_textures(monkeypatch):
    monkeypatch.delenv("ANCON_RENDERER", raising=False)
    for name, (default, _) in LIMITS.items():
        monkeypatch.setitem(LIMITS, name, (default, default))
    maps = {name: Texture(np.full((2, 2, 4), 200, np.uint8)) for name in MAPS}
    glass = StandardMaterial(transmission=1, **maps)  # Its fourth uniform block would crash lavapipe 22.3.
    with App(headless=True, size=(8, 8), plugins=["render-wgpu"]) as app:
        app[Display].warm_up(features=get_args(LightingFeature))
        app.world.spawn(Camera(clear_color="#ff0000", post="off"), position=(0, 0, 2))
        for material in (lit(8), StandardMaterial(alpha_mode="mask", clearcoat=1, **maps), glass):
            app.world.spawn(MeshRenderer(Mesh.cube(), material))
        app.step()
        assert app[Display].screenshot()[4, 4].tolist() != [255, 0, 0]
        app.world.spawn(MeshRenderer(Mesh.cube(), lit(9)))
        with pytest.raises(ShaderError, match="Read fewer textures"):
            app.step()
