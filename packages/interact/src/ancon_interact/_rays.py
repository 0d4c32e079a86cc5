"""Where a ray meets a plane, or passes a line."""

from pyglm import glm

from ancon import vec3
from ancon_scene import Ray

_GRAZING = 0.02  # At a flatter angle, a pixel's movement would throw the point far away.


def on_plane(ray: Ray, point: vec3, normal: vec3) -> vec3 | None:
    """None if the plane is behind the ray, or edge on."""
    slope = glm.dot(ray.direction, normal)
    distance = glm.dot(point - ray.origin, normal) / slope if abs(slope) > _GRAZING else -1
    return ray.at(distance) if distance >= 0 else None


def along_line(ray: Ray, point: vec3, axis: vec3) -> float | None:
    """How far from `point` along the unit `axis` the ray passes nearest. None if that is behind it, or end on."""
    cosine, offset = glm.dot(ray.direction, axis), point - ray.origin
    sine2 = 1 - cosine * cosine
    if sine2 < _GRAZING**2:
        return None
    ahead, along = glm.dot(offset, ray.direction), glm.dot(offset, axis)
    return (ahead * cosine - along) / sine2 if ahead - along * cosine >= 0 else None
