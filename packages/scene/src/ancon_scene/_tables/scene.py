"""The cameras, lights, skies, probes and volumes that are running."""

from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from ancon import AnyArray, App, Component, Floats, Rows, Service

if TYPE_CHECKING:
    from ancon_scene._components.camera import Camera
    from ancon_scene._components.light import Light

_C = TypeVar("_C", bound=Component)


class LightTable(NamedTuple):
    """The running lights, a row each. A new table is made when any of them changes, but not when one moves."""

    lights: tuple["Light", ...]
    """The components."""
    rows: Rows
    """Their rows in `world.table`."""
    layers: AnyArray
    """uint32, with the bit of each one's layer."""
    colors: Floats
    """(n, 3): linear, times the intensity."""
    ranges: Floats
    """Metres that each reaches."""
    cones: Floats
    """(n, 2): the cosines of half the outer and half the inner angle."""
    kinds: AnyArray
    """0 for directional, 1 for point and 2 for spot."""
    shadows: AnyArray
    """Whether each asks for shadows."""


class Scene(Service):
    """`app[Scene]`: what a renderer or a tool needs to know, without searching the world."""

    def __init__(self, app: App) -> None:
        self._layers = app.world.layers
        self._running: dict[type, dict[int, Component]] = {}
        self._lights: LightTable | None = None  # None after a light was added, removed or moved to another layer.
        self._cameras: dict[int, Camera] = {}  # Keyed by id, like the dictionary below.
        self._running_lights: dict[int, Light] = {}
        self._light_places: dict[int, int] = {}  # By id.
        self._light_numbers: Floats = np.zeros((0, 8), np.float32)
        self._changed_lights: dict[int, Light] = {}  # By id: those whose values have changed.

    def running(self, kind: type[_C]) -> list[_C]:
        """Each `Camera`, `Light`, `Skybox`, `ReflectionProbe`, `PostVolume` or `Pointer` that runs, oldest first."""
        found = self._running.get(kind)
        return list(found.values()) if found else []  # type: ignore[arg-type]

    @property
    def cameras(self) -> list["Camera"]:
        """The running cameras in drawing order: those with a target first, and each group by rising priority."""
        cameras = list(self._cameras.values())
        return cameras if len(cameras) < 2 else sorted(cameras, key=lambda one: (one.target is None, one.priority))

    @property
    def main_camera(self) -> "Camera | None":
        """The camera that fills most of the window, and of several the topmost: never a minimap or an overlay."""
        shown = [camera for camera in self.cameras if camera.target is None and camera.auto_draw]
        return max(reversed(shown), key=_prominence, default=None)

    @property
    def lights(self) -> LightTable:
        """The running lights as arrays."""
        table = self._lights
        if table is None:
            lights = tuple(self._running_lights.values())
            bits = {name: 1 << index for index, name in enumerate(self._layers.names)}
            rows = np.array([light.entity.row for light in lights], np.intp)
            layers = np.array([bits[light.entity.layer] for light in lights], np.uint32)
            numbers = np.array([light._row() for light in lights], np.float32).reshape(-1, 8)
            self._light_places = {id(light): place for place, light in enumerate(lights)}
        elif self._changed_lights:
            lights, rows, layers, numbers = *table[:3], self._light_numbers.copy()
            numbers[[self._light_places[key] for key in self._changed_lights]] = [
                one._row() for one in self._changed_lights.values()
            ]
        else:
            return table
        parts = numbers[:, :3], numbers[:, 3], numbers[:, 4:6], numbers[:, 6].astype(np.uint8), numbers[:, 7] > 0
        self._lights, self._light_numbers, self._changed_lights = LightTable(lights, rows, layers, *parts), numbers, {}
        return self._lights

    def _light_changed(self, light: "Light") -> None:
        if self._lights is not None and id(light) in self._light_places:
            self._changed_lights[id(light)] = light

    def _enter(self, component: Component) -> None:
        for kind in type(component).__mro__:
            self._running.setdefault(kind, {})[id(component)] = component

    def _leave(self, component: Component) -> None:
        for kind in type(component).__mro__:
            del self._running[kind][id(component)]


def _prominence(camera: "Camera") -> tuple[bool, float]:
    return camera.clear in ("all", "color"), round(camera.viewport.z * camera.viewport.w, 3)
