"""glTF cameras, lights and levels of detail as components."""

import math
from collections.abc import Mapping

from ancon import Component
from ancon_models._gltf.parts import Part
from ancon_scene import Camera, Light, Lod, to_srgb

_LIGHTS = "KHR_lights_punctual"
_FAR_PER_NEAR = 1e6  # Stands in for an infinite far plane.


class Components:
    def __init__(self, root: Part, names: Mapping[int, str]) -> None:
        self._names = names
        lights = root.extension(_LIGHTS)
        self._lights = lights.children("lights") if lights else []

    def of(self, node: Part, visible: bool) -> list[Component]:
        found: list[Component] = []
        if "camera" in node:
            found.append(_camera(node.link("camera", "cameras")))
        if light := node.extension(_LIGHTS):
            found.append(_light(light.link("light", self._lights)))
            found[-1].enabled = visible
        if "ancon_lod" in node.extras:  # What the converter made of an FBX file's LOD group.
            found.append(self._lod(node.child("extras").child("ancon_lod")))
        return found

    def _lod(self, part: Part) -> Lod:
        levels = [self._names.get(level.index, "") for level in part.links("levels", "nodes")]
        sizes, distances, reach = map(part.fields.get, ("sizes", "distances", "max_distance"))
        with part.locating_errors():
            return Lod(levels, sizes=sizes, distances=distances, max_distance=reach)


def _camera(part: Part) -> Camera:
    kind = part.option("type", {"perspective": "perspective", "orthographic": "orthographic"})
    lens = part.child(kind)
    with lens.locating_errors():
        if kind == "perspective":
            near, fov = lens.number("znear", least=1e-6), math.degrees(lens.number("yfov"))
            camera = Camera.perspective(min(fov, 179), near, lens.number("zfar", near * _FAR_PER_NEAR))
        else:
            camera = Camera.orthographic(2 * abs(lens.number("ymag")), lens.number("znear"), lens.number("zfar"))
    camera.enabled = False  # Otherwise a model would take over the game's view.
    return camera


def _light(part: Part) -> Light:
    spot = part.child("spot")
    with part.locating_errors():
        return Light(
            part.option("type", {"directional": "directional", "point": "point", "spot": "spot"}),
            color=to_srgb(part.numbers("color", (1, 1, 1)).clip(0, 1)),
            intensity=part.number("intensity", 1.0, least=0),
            range=part.number("range", 0.0, least=0) or None,
            angle=min(2 * math.degrees(spot.number("outerConeAngle", math.pi / 4, least=1e-4)), 180),
            inner_angle=min(2 * math.degrees(spot.number("innerConeAngle", 0.0, least=0)), 180),
        )
