"""The linear values of the few colours that a frame reads again and again."""

from functools import lru_cache

from ancon import vec3, vec4
from ancon_scene import to_linear


@lru_cache(maxsize=64)
def linear_rgb(color: vec3 | vec4) -> tuple[float, ...]:
    return tuple(to_linear(tuple(color)[:3]).tolist())


@lru_cache(maxsize=64)
def premultiplied(color: vec4) -> tuple[float, ...]:
    return *(part * color.w for part in linear_rgb(color)), color.w
