"""The GLSL of ground and plants, put together for the features in use."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

from ancon_scene import Shader

Slots = tuple[int | None, int | None]  # The samplers of a layer's texture and its normal map.


@cache
def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text("ascii")


@lru_cache(maxsize=16)
def ground_shader(layers: Sequence[Slots], *, blended: bool) -> Shader:
    """GLSL cannot pick a sampler by a variable, so each layer gets a line of its own, topmost first."""
    samplers = sorted({slot for slots in layers for slot in slots if slot is not None})
    lines = [*(f"uniform sampler2D map{slot};" for slot in samplers), "void paint_layers() {"]
    for number, (texture, normal_map) in reversed(list(enumerate(layers))):
        color = "vec3(1.0)" if texture is None else f"projected_color(map{texture}, {number})"
        bump = "vec3(0.0)" if normal_map is None else f"projected_bump(map{normal_map}, {number})"
        lines.append(f"if (claim({number})) paint({number}, {color}, {bump});")
    fragment = "#define BLENDED\n" * blended + _source("ground.frag").replace("PAINT_LAYERS", "\n".join([*lines, "}"]))
    return Shader(fragment, _source("ground.vert"), name="Terrain")


@cache
def plant_shader(defines: Sequence[str], *, sways: bool) -> Shader:
    """Shadows are redrawn in every frame if a shader mentions the time at all, so one that does not sway must not."""
    vertex = _source("plants.vert").replace("TIME", "ancon.time" if sways else "0.0")
    fragment = "".join(f"#define {name}\n" for name in defines) + _source("plants.frag")
    return Shader(fragment, vertex, name="Scatter")
