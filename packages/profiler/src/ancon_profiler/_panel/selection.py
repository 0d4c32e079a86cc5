"""The selected entity, the gizmo on it, and selecting by a click."""

from ancon import App, Entity, MouseButton
from ancon_interact import Gizmo
from ancon_scene import Camera, HitTesters, Pointer, Scene


class Selection:
    def __init__(self, app: App) -> None:
        self.mode, self.space = "translate", "world"
        self._app = app
        self._entity: Entity | None = None
        self._camera: Camera | None = None  # The one that was last clicked in.
        self._gizmo: Entity | None = None
        self._pointer: Entity | None = None

    @property
    def entity(self) -> Entity | None:
        return self._entity if self._entity and self._entity.alive else None

    @entity.setter
    def entity(self, entity: Entity | None) -> None:
        if entity is None or entity not in (self._gizmo, self._pointer):
            self._entity = entity

    def update(self) -> None:
        app = self._app
        if app.input.pressed(MouseButton.LEFT) and not app.input.cursor_locked:
            self._click()
        shown = self._cameras()
        camera = self._camera if any(each is self._camera for each in shown) else app[Scene].main_camera
        if self.entity is None or camera is None:
            self.close()
            return
        if not (self._gizmo and self._gizmo.alive):
            self._gizmo = app.world.spawn("Profiler gizmo", Gizmo())
        gizmo = self._gizmo[Gizmo]
        if (gizmo.target, gizmo.mode, gizmo.space) != (self.entity, self.mode, self.space):
            gizmo.target, gizmo.mode, gizmo.space = self.entity, self.mode, self.space
            self._gizmo.layer = self.entity.layer
        gizmo.camera = camera
        if self._pointer and self._pointer.alive:
            if self._pointer.parent is camera.entity:
                return
            self._pointer.destroy()
        aims = (pointer.aim() for pointer in app[Scene].running(Pointer))
        if camera.contains(app.input.cursor) and not any(aim and aim.screen is not None for aim in aims):
            self._pointer = app.world.spawn("Profiler pointer", Pointer(), parent=camera.entity)

    def _cameras(self) -> list[Camera]:
        """Those that show in the window: the topmost first, and those that only draw over others last."""
        shown = [camera for camera in self._app[Scene].cameras if camera.target is None and camera.auto_draw]
        return sorted(shown, key=lambda camera: camera.clear in ("all", "color"))[::-1]

    def _click(self) -> None:
        cursor = self._app.input.cursor
        if camera := next((each for each in self._cameras() if each.contains(cursor)), None):
            hit = self._app[HitTesters].cast(camera.screen_to_ray(cursor), layers=camera.culling_mask, screen=cursor)
            self.entity, self._camera = hit and hit.entity, camera

    def close(self) -> None:
        """Take its own entities out of the game's world."""
        for entity in filter(None, (self._gizmo, self._pointer)):
            entity.destroy()
        self._gizmo = self._pointer = None
