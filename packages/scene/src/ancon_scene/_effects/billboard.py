"""Entities that turn to face a camera."""

import numpy as np
from pyglm import glm

from ancon import (
    AnyArray,
    App,
    ColumnStore,
    Component,
    Floats,
    Phase,
    Rows,
    Service,
    StateError,
    check,
    column,
    disallow_multiple,
    engine_hook,
    quat,
)
from ancon_scene._components.camera import Camera
from ancon_scene._drawing.draw import Draw
from ancon_scene._tables.scene import Scene

# (16, 4). The product of one quaternion's conjugate and another is linear in the products of their parts.
_UNITS = [quat(*parts) for parts in np.identity(4).tolist()]
_UNTURNED = np.array([tuple(glm.conjugate(left) * right) for left in _UNITS for right in _UNITS], np.float32)


@disallow_multiple
class Billboard(Component):
    """Turns its entity in each frame, so that its +Z, which is a quad's or a sprite's front, faces a camera."""

    __slots__ = ("_camera", "_row", "_table", "_upright")

    upright = check.Field(check.flag, then="_changed")
    """Whether it turns only about the world's Y axis, as a tree does. If not, it lies parallel to the screen."""
    camera = check.Field(check.optional(check.instance), kind=Camera, then="_changed")
    """The one to face. With None, or while that one does not run, it is the main camera."""

    def __init__(self, *, upright: bool = False, camera: Camera | None = None) -> None:
        self._table: Billboards | None = None  # While it runs.
        self._row = -1
        self.upright, self.camera = upright, camera

    @engine_hook
    def on_enable(self) -> None:
        self._table = self.app[Billboards]
        self._row = self._table.add_row(self)
        self._table.read(self._row, self)

    @engine_hook
    def on_disable(self) -> None:
        if self._table is not None:
            self._table.leave(self._row)
            self._table = None

    def _changed(self) -> None:
        if self._table is not None:
            self._table.read(self._row, self)


class Billboards(ColumnStore[Billboard], Service):
    """One pass for each camera that is faced. While a camera stands still, only the entities that moved are rotated."""

    entities: Rows = column(np.intp)  # Rows of `world.table`; 0 where this row is free.
    upright: AnyArray = column(np.bool_)
    cameras: AnyArray = column(np.uint64)  # The id of its own camera, or 0.

    def __init__(self, app: App) -> None:
        super().__init__()
        self._table, self._scene = app.world.table, app[Scene]
        self._groups: dict[int, tuple[Rows, AnyArray]] | None = None  # By camera: the entities, and which are upright.
        self._faced: dict[int, object] = {}  # By camera: its last pose.
        self._is_billboard: AnyArray = np.zeros(1, np.bool_)  # By row of `world.table`. The last stands for the rest.
        self._synced = 0
        app.add_system(self._face, Phase.RENDER, name="billboards.face", before="behaviours.render")
        self._app = app
        app[Draw].add_source(self._face_late)

    def read(self, row: int, billboard: Billboard) -> None:
        self.entities[row], self.upright[row] = billboard.entity.row, billboard.upright
        self.cameras[row], self._groups = 0 if billboard.camera is None else id(billboard.camera), None

    def leave(self, row: int) -> None:
        self.remove_row(row)
        self._groups = None

    def _face_late(self) -> tuple[()]:
        """For a picture between frames, which may have had no render phase. It has no meshes to give."""
        if self._app.phase is None:
            self._face(0)
        return ()

    def _face(self, _dt: float) -> None:
        if not self.used:
            return
        if self._groups is None:
            self._groups, self._faced = self._grouped(), {}
        main = self._scene.main_camera or next(iter(self._scene.cameras), None)
        for key, (entities, upright) in self._groups.items():
            camera = next((each for each in self._scene.cameras if id(each) == key), main) if key else main
            if camera is None:
                continue
            stood = id(camera), tuple(camera.transform.world_position), tuple(camera.transform.world_rotation)
            due = self._table.changed(entities, self._synced) if stood == self._faced.get(key) else slice(None)
            self._faced[key] = stood
            if len(turned := entities[due]):
                self._turn(turned, self._rotations(camera, turned, upright[due]))
        self._synced = self._table.sync()

    def _grouped(self) -> dict[int, tuple[Rows, AnyArray]]:
        rows = self.entities[: self.count].nonzero()[0]
        cameras = self.cameras.take(rows)
        self._is_billboard = np.zeros(self.entities.max() + 2, np.bool_)
        self._is_billboard[self.entities.take(rows)] = True
        chosen = {key: rows[cameras == key] for key in set(cameras.tolist())}
        return {key: (self.entities.take(own), self.upright.take(own)) for key, own in chosen.items()}

    def _rotations(self, camera: Camera, entities: Rows, upright: AnyArray) -> Floats:
        pose, rotations = camera.transform, np.empty((len(entities), 4), np.float32)
        rotations[:] = tuple(pose.world_rotation)
        if np.count_nonzero(upright):
            if camera.view().orthographic:
                right = pose.right  # Unlike its forward, this still has a heading when it looks straight down.
                halves = np.arctan2([-right.z], [right.x]) / 2
            else:
                ways = tuple(pose.world_position) - self._table.world_matrices(entities[upright])[:, :3, 3]
                halves = np.arctan2(ways[:, 0], ways[:, 2]) / 2
            turns = np.zeros((len(halves), 4), np.float32)
            turns[:, 0], turns[:, 2] = np.cos(halves), np.sin(halves)
            rotations[upright] = turns
        return rotations

    def _turn(self, entities: Rows, rotations: Floats) -> None:
        table, above = self._table, self._table.parents(entities)
        _, turns, scales = table.local_poses(above)
        deep = np.count_nonzero(table.parents(above)) or np.count_nonzero(self._is_billboard.take(above, mode="clip"))
        if deep or np.count_nonzero(scales < 0):
            self._turn_nested(entities, rotations)
        else:  # Nested, as a health bar on a character is. `set_world` would take three times as long.
            table.set_local(entities, None, (turns[:, :, None] * rotations[:, None]).reshape(-1, 16) @ _UNTURNED)

    def _turn_nested(self, entities: Rows, rotations: Floats) -> None:
        table = self._table
        try:
            table.set_world(entities, None, rotations)
        except StateError:  # Some lie under a scale of zero, where nothing shows.
            shown, above = np.ones(len(entities), np.bool_), table.parents(entities)
            while above.any():
                shown &= table.local_poses(above)[2].all(axis=1) | (above == 0)
                above = table.parents(above) * (above != 0)
            table.set_world(entities[shown], None, rotations[shown])
