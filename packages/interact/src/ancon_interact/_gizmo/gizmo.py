"""The gizmo as a component."""

from typing import Literal, get_args

import numpy as np
from pyglm import glm

from ancon import App, Behaviour, Entity, Service, check, disallow_multiple, engine_hook, quat, vec3
from ancon_interact._events import PointerEvent
from ancon_interact._gizmo import handles
from ancon_interact._gizmo.grip import Frame, HandleDrag, Snaps
from ancon_interact._gizmo.handles import Handle, Mode
from ancon_scene import Camera, Draw, Hit, HitQuery, HitTester, HitTesters, Pointer, Ray, Scene, StandardMaterial

_AXIS_COLORS = ("#e8433f", "#6cc332", "#3d7ff0")
_CENTRE_COLOR, _LIT_COLOR = "#d8d8d8", "#ffd426"


@disallow_multiple
class Gizmo(Behaviour):
    """Handles that any pointer can drag to move, turn or scale `target`. Put it on an entity of its own.

    It is drawn on that entity's layer, over everything, and is hit before anything but overlays.
    """

    __slots__ = (
        "_camera",
        "_grip",
        "_holder",
        "_mode",
        "_size",
        "_snap_degrees",
        "_snap_metres",
        "_snap_scale",
        "_space",
        "_target",
    )
    plugin = "interact"

    target = check.Field(check.optional(check.instance), kind=Entity, then="_release")
    """What it changes. With None, once that is destroyed, or under a parent of zero scale, it is hidden."""
    mode = check.Field(check.choice, options=get_args(Mode), then="_release")
    """Arrows and squares, rings, or levers and a centre that scales evenly."""
    space = check.Field(check.choice, options=("world", "local"), then="_release")
    """Whether its axes are the world's or the target's. Scaling always uses the target's."""
    size = check.Field(check.number, above=0)
    """The length of its axes, as a fraction of the picture's height."""
    camera = check.Field(check.optional(check.instance), kind=Camera)
    """The camera of that picture: by default, the main camera."""
    snap_metres = check.Field(check.optional(check.number), above=0)
    """A drag moves by whole multiples of this; or None."""
    snap_degrees = check.Field(check.optional(check.number), above=0)
    """A drag rotates by whole multiples of this; or None."""
    snap_scale = check.Field(check.optional(check.number), above=0)
    """A drag's scale factor is a whole multiple of this; or None."""

    def __init__(
        self,
        target: Entity | None = None,
        *,
        mode: Mode = "translate",
        space: Literal["world", "local"] = "world",
        size: float = 0.18,
        camera: Camera | None = None,
        snap_metres: float | None = None,
        snap_degrees: float | None = None,
        snap_scale: float | None = None,
    ) -> None:
        self._grip: HandleDrag | None = None
        self._holder: Pointer | None = None
        self.target, self.mode, self.space, self.size, self.camera = target, mode, space, size, camera
        self.snap_metres, self.snap_degrees, self.snap_scale = snap_metres, snap_degrees, snap_scale

    @property
    def dragging(self) -> bool:
        """Whether a pointer holds one of its handles."""
        return self._grip is not None

    @engine_hook
    def on_enable(self) -> None:
        self.app[_Gizmos].running[id(self)] = self

    @engine_hook
    def on_disable(self) -> None:
        del self.app[_Gizmos].running[id(self)]
        self._release()

    def on_pointer_down(self, event: PointerEvent) -> None:
        frame, target = self._frame(), self.target
        if self._grip is None and frame and target and (found := self._pick(frame, event.ray)):
            self._grip = HandleDrag(found[0], frame, target.transform, event.ray, event.ray.at(found[1]))
            self._holder = event.pointer

    def on_drag_start(self, event: PointerEvent) -> None:
        if event.drag is not None:
            event.drag.policy = "plane"  # The pointer soon slips off a thin handle.

    def on_drag(self, event: PointerEvent) -> None:
        if self._grip and event.pointer is self._holder and self.target and self.target.alive:
            self._grip.follow(event.ray, Snaps(self.snap_metres, self.snap_degrees, self.snap_scale))

    def on_pointer_up(self, event: PointerEvent) -> None:
        if event.pointer is self._holder:
            self._release()

    def render(self) -> None:
        frame, camera = self._frame(), self._viewer()
        if frame is None:
            return
        view = camera and camera.view()
        toward = vec3(1) if not view else view.forward if view.orthographic else frame.origin - view.position
        local = np.array(glm.conjugate(frame.rotation) * glm.normalize(toward))
        matrix = glm.scale(glm.translate(frame.origin) * glm.mat4_cast(frame.rotation), vec3(frame.length))
        draw, ink, lit = self.app[Draw], self.app[_Gizmos].ink, self._highlighted(frame)
        for handle in handles.HANDLES[self.mode]:
            if handle in lit or handles.usable(handle, local):
                color = _CENTRE_COLOR if handle.kind == "centre" else _AXIS_COLORS[handle.axis]
                tint = (_LIT_COLOR if handle in lit else color) + ("90" if handle.kind == "square" else "")
                draw.mesh(handle.mesh, ink, matrix, tint=tint, layer=self.entity.layer, cast_shadows=False)

    def _release(self) -> None:
        self._grip = self._holder = None

    def _highlighted(self, frame: Frame) -> list[Handle]:
        if self._grip is not None:
            return [self._grip.handle]
        samples = (pointer.sample() for pointer in self.app[Scene].running(Pointer))
        rays = (each.aim.ray for each in samples if each.aim and each.hit and each.hit.entity is self.entity)
        return [found[0] for ray in rays if (found := self._pick(frame, ray))]

    def _viewer(self) -> Camera | None:
        chosen: Camera | None = self.camera
        if chosen is not None and chosen.attached:
            return chosen
        scene = self.app[Scene]
        return scene.main_camera or next(reversed(scene.cameras), None)

    def _frame(self) -> Frame | None:
        target, camera = self.target, self._viewer()
        if target is None or not target.alive:
            return None
        if target.parent is not None and not glm.determinant(glm.dmat4(target.parent.transform.world_matrix)):
            return None  # Under a scale of zero, no place in the world can be reached.
        origin, length = target.transform.world_position, 1.0
        if camera is not None:
            view = camera.view()
            depth = 1.0 if view.orthographic else glm.dot(origin - view.position, view.forward)
            length = self.size * 2 * depth / abs(view.projection[1, 1])
        local = self.space == "local" or self.mode == "scale"
        return Frame(origin, target.transform.world_rotation if local else quat(), length) if length > 0 else None

    def _pick(self, frame: Frame, ray: Ray) -> tuple[Handle, float] | None:
        back = glm.conjugate(frame.rotation)
        origin = back * (ray.origin - frame.origin) / frame.length
        found = handles.pick(self.mode, np.array(origin, float), np.array(back * ray.direction, float))
        return found and (found[0], found[1] * frame.length)


class _Gizmos(Service, HitTester):
    """An app's running gizmos, and what they share."""

    def __init__(self, app: App) -> None:
        self.running: dict[int, Gizmo] = {}
        self.ink = StandardMaterial(unlit=True, alpha_mode="blend", depth_test=False, name="Gizmo")
        app[HitTesters].add(self)

    def hit(self, query: HitQuery) -> Hit | None:
        hits = [
            Hit(gizmo.entity, query.ray.at(found[1]), -query.ray.direction, found[1], on_top=True)
            for gizmo in self.running.values()
            if gizmo.entity.layer in query.layers and (frame := gizmo._frame())
            if (found := gizmo._pick(frame, query.ray)) and found[1] <= query.max_distance
        ]
        return min(hits, key=lambda hit: hit.distance, default=None)
