"""Pointers: what turns a mouse, a gaze or a controller into a ray and a trigger."""

import math
from typing import Literal, NamedTuple, TypeAlias, get_args

from ancon import Component, Entity, LayerMask, LayersLike, MouseButton, check, engine_hook, vec2, vec4
from ancon_scene._components.camera import Camera
from ancon_scene._components.listed import Listed
from ancon_scene._hits import Hit, HitTesters
from ancon_scene._tables.scene import Scene
from ancon_scene._view import Ray, View

CastMode: TypeAlias = Literal["continuous", "on_demand"]
DragPolicy: TypeAlias = Literal["plane", "contact"]


class PointerDriver(Component):
    """Extend this for a device that moves its entity, such as a controller. Pointers at or below it follow it."""

    __slots__ = ()

    @property
    def driving(self) -> bool:
        """Whether pointers should follow it now. If not, they use a camera or a driver further up."""
        return True

    @property
    def tracked(self) -> bool:
        """Whether its pose is known. If not, its pointers have no ray."""
        return True

    @property
    def trigger_control(self) -> str | None:
        """The control that presses its pointers, such as "xr/left/trigger". With None, they press by dwelling."""
        return None


class PointerAim(NamedTuple):
    """Where a pointer points, and what presses it."""

    ray: Ray
    """In world space."""
    screen: vec2 | None
    """The window pixel that the ray goes through, for a cursor."""
    control: str | None
    """None when it presses by dwelling."""


class PointerSample(NamedTuple):
    """A pointer in one frame. A tap within a frame is both `pressed` and `released`."""

    aim: PointerAim | None = None
    """None if it pointed nowhere."""
    cast: bool = False
    """Whether a ray was cast, so that `hit` is meaningful."""
    hit: Hit | None = None
    """What it met, or None."""
    down: bool = False
    """Whether it is held."""
    pressed: bool = False
    """Whether it went down in this frame."""
    released: bool = False
    """Whether it came up in this frame."""
    dwell: float = 0.0
    """How near a dwelling pointer is to pressing, from 0 to 1."""


class Pointer(Listed):
    """Points at UI, meshes and colliders. Its entity's ancestry gives it a ray and a trigger.

    At or under a window's camera, those are the cursor and the left button. Under a
    `PointerDriver`, even one above that camera, they are its entity's -Z axis and the driver's
    trigger. With neither, it points down -Z and only its own `control` presses it.
    """

    __slots__ = (
        "_control",
        "_drag",
        "_dwell_seconds",
        "_dwelt",
        "_frame",
        "_layers",
        "_max_distance",
        "_mode",
        "_requested",
        "_sample",
    )
    _frame: int
    _sample: PointerSample

    mode = check.Field(check.choice, options=get_args(CastMode))
    """Whether it is cast every frame, or only while pressed and after `request_cast`. Dwelling always casts."""
    max_distance = check.Field(check.optional(check.number), above=0)
    """How far it reaches, in metres; or None. A cursor also stops at its camera's far plane."""
    layers = check.Field(LayerMask.of)
    """The layers that it can hit. A cursor also misses those that its camera does not see."""
    control = check.Field(check.optional(check.text))
    """A control that presses it, in place of the one from its ancestry."""
    dwell_seconds = check.Field(check.number, above=0)
    """How long a gaze rests on one thing to click it."""
    drag = check.Field(check.choice, options=get_args(DragPolicy))
    """Whether a drag follows a plane through where it began, or goes on only while the ray is on its target."""

    def __init__(
        self,
        *,
        mode: CastMode = "continuous",
        max_distance: float | None = None,
        layers: LayersLike = LayerMask.ALL,
        control: str | None = None,
        dwell_seconds: float = 1.0,
        drag: DragPolicy = "plane",
    ) -> None:
        self.mode, self.max_distance, self.layers, self.control = mode, max_distance, layers, control
        self.dwell_seconds, self.drag = dwell_seconds, drag
        self._requested = False
        self._forget()

    def aim(self) -> PointerAim | None:
        """As it stands now; or None if its device is not tracked, or the cursor is not on its camera's picture."""
        return self._aim(*self._sources())

    def request_cast(self) -> None:
        """Have the next sample cast, whatever the `mode`."""
        self._requested = True

    def sample(self) -> PointerSample:
        """Its state in this frame. It is taken at the frame's first call, so that all callers get the same."""
        if self._frame != self.app.time.frame:
            self._frame, self._sample = self.app.time.frame, self._take_sample()
        return self._sample

    @engine_hook
    def on_disable(self) -> None:
        super().on_disable()
        self._forget()

    def _forget(self) -> None:
        self._frame, self._sample, self._dwelt = -1, PointerSample(), 0.0

    def _sources(self) -> tuple[PointerDriver | None, Camera | None]:
        """The nearest driver or, failing that, the nearest camera that draws to the window."""
        camera = None
        entity: Entity | None = self.entity
        while entity is not None:
            for driver in entity.get_all(PointerDriver):
                if driver.enabled and driver.driving:
                    return driver, None
            camera = camera or next((c for c in entity.get_all(Camera) if c.enabled and c.target is None), None)
            entity = entity.parent
        return None, camera

    def _aim(self, driver: PointerDriver | None, camera: Camera | None) -> PointerAim | None:
        if camera is None:
            if driver is not None and not driver.tracked:
                return None
            ray = Ray(self.transform.world_position, self.transform.forward)
            return PointerAim(ray, None, self.control or (driver.trigger_control if driver else None))
        control, controls = self.control or MouseButton.LEFT, self.app.input
        if controls.cursor_locked:  # It aims through the middle, as a crosshair does.
            return PointerAim(camera.view().ray((0.5, 0.5)), None, control)
        if self._sample.down or self._shows(camera, controls.cursor):  # A drag may leave the viewport.
            return PointerAim(camera.screen_to_ray(controls.cursor), controls.cursor, control)
        return None

    def _shows(self, camera: Camera, cursor: vec2) -> bool:
        """Whether its picture is under the cursor, and not an inset that is drawn over it."""
        for other in reversed(self.app[Scene].cameras):
            if other is camera:
                break
            covers = other.auto_draw and other.target is None and other.clear in ("all", "color")
            if covers and other.contains(cursor):
                return False
        return camera.contains(cursor)

    def _take_sample(self) -> PointerSample:
        driver, camera = self._sources()
        aim, before, controls = self._aim(driver, camera), self._sample, self.app.input
        if aim is None:
            self._dwelt = 0.0
            return PointerSample(cast=True, released=before.down)
        pressed = aim.control is not None and controls.pressed(aim.control)
        down = aim.control is not None and controls.down(aim.control) and (pressed or before.down)
        released = (pressed or before.down) and not down
        dwelling = aim.control is None and driver is not None
        if not (self.mode == "continuous" or self._requested or dwelling or down or released):
            return PointerSample(aim)
        self._requested = False
        layers, reach = self.layers, self.max_distance or math.inf
        if camera is not None:
            layers, reach = layers & camera.culling_mask, min(reach, _to_far_plane(camera.view(), aim.ray))
        hit = self.app[HitTesters].cast(aim.ray, reach, layers=layers, screen=aim.screen)
        if not dwelling:
            return PointerSample(aim, True, hit, down, pressed, released)
        resting = hit is not None and before.hit is not None and hit.entity is before.hit.entity
        self._dwelt = self._dwelt + self.app.time.unscaled_delta if resting else 0.0
        dwell = min(self._dwelt / self.dwell_seconds + 1e-6, 1.0) if resting else 0.0
        clicked = dwell == 1 > before.dwell  # It clicks only once, until it looks away.
        return PointerSample(aim, True, hit, False, clicked, clicked or released, dwell)


def _to_far_plane(view: View, ray: Ray) -> float:
    """For a ray from the near plane."""
    inwards = -(view.matrix * vec4(ray.direction, 0)).z
    return max(view.far - view.near, 0) / inwards if inwards > 0 else math.inf
