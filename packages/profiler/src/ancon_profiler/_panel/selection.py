"""The selected entity, the gizmo on it, and selecting by a click."""

from ancon import App, Entity, MouseButton
from ancon_interact import Gizmo
from ancon_scene import HitTesters, Pointer, Scene


class Selection:
    def __init__(self, app: App) -> None:
        self.mode, self.space = "translate", "world"
        self._app = app
        self._entity: Entity | None = None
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
        app, camera = self._app, self._app[Scene].main_camera
        if camera and app.input.pressed(MouseButton.LEFT) and not app.input.cursor_locked:
            cursor = app.input.cursor
            hit = app[HitTesters].cast(camera.screen_to_ray(cursor), layers=camera.culling_mask, screen=cursor)
            self.entity = hit and hit.entity
        if self.entity is None or camera is None:
            self.close()
            return
        if not (self._gizmo and self._gizmo.alive):
            self._gizmo = app.world.spawn("Profiler gizmo", Gizmo())
        gizmo = self._gizmo[Gizmo]
        if (gizmo.target, gizmo.mode, gizmo.space) != (self.entity, self.mode, self.space):
            gizmo.target, gizmo.mode, gizmo.space = self.entity, self.mode, self.space
            self._gizmo.layer = self.entity.layer
        aims = (pointer.aim() for pointer in app[Scene].running(Pointer))
        if not (self._pointer and self._pointer.alive) and not any(aim and aim.screen is not None for aim in aims):
            self._pointer = app.world.spawn("Profiler pointer", Pointer(), parent=camera.entity)

    def close(self) -> None:
        """Take its own entities out of the game's world."""
        for entity in filter(None, (self._gizmo, self._pointer)):
            entity.destroy()
        self._gizmo = self._pointer = None
