"""Every attached particle system, as columns."""

from itertools import count
from typing import TYPE_CHECKING

import numpy as np
from pyglm import glm

from ancon import AnyArray, ColumnStore, Floats, Rows, World, column, quat, vec3
from ancon_scene._curves import STEPS, curves
from ancon_scene._particles.births import UNMOVED, VALUES

if TYPE_CHECKING:
    from ancon_scene._particles.system import ParticleSystem

PREFETCH = 512  # Random numbers that a system takes from its generator at once: about 70 particles' worth.
_FEW = 32  # Below this many entities with parents, asking each for its rotation beats the fixed cost of the arrays.


class SystemTable(ColumnStore["ParticleSystem"]):
    """Systems report that they changed, and `refresh` reads them."""

    entities: Rows = column(np.intp, fill=None)  # Rows of `world.table`.
    serials: Rows = column(np.intp, fill=None)  # The order in which they were attached.
    stepped: AnyArray = column(np.bool_)  # Whether it runs, and leaves `late_update` to the engine.
    shown: AnyArray = column(np.bool_)  # Whether it runs, and leaves `render` to the engine.
    counts: Rows = column(np.intp, fill=None)  # Of living particles, those that wait to be made included.

    rates: AnyArray = column(float, fill=None)
    owed: AnyArray = column(float, fill=None)  # The fraction of a particle that is left over from the last frame.
    limits: AnyArray = column(float, 2, fill=None)  # The longest lifetime, and `max_particles`.
    forces: AnyArray = column(float, 4)  # Gravity and drag.
    bouncy: AnyArray = column(np.bool_)
    # The plane's normal and offset, `restitution`, `friction`, and gravity along the normal.
    planes: Floats = column(np.float32, 7, fill=None, order="F")
    ranges: AnyArray = column(float, 2, VALUES, fill=None)  # These three are its `Distribution`.
    runs: Rows = column(np.intp, VALUES, fill=None)
    draws: Rows = column(np.intp, fill=None)  # More than `PREFETCH` if its emitter is the user's function.
    random: AnyArray = column(float, PREFETCH, fill=None)
    unread: Rows = column(np.intp, fill=None)  # How many at the end of `random` are still to be used.

    local: AnyArray = column(np.bool_)
    frames: Floats = column(np.float32, 2, 3, 4, fill=None)  # As in a `Request`.
    spaces: Floats = column(np.float32, 3, 4, fill=None)  # From its particles' space to the world.
    origins: Floats = column(np.float32, 3, fill=None)  # Where the entity is. NaN in local space, which has no trail.
    previous: Floats = column(np.float32, 3, fill=None)  # Where it was at the last step, or NaN.
    turned: AnyArray = column(np.bool_, fill=None)  # Whether the directions' frame is out of date.

    curves: Floats = column(np.float32, STEPS, 8, fill=None)  # Laid out as in particles.vert.
    widest: Floats = column(np.float32, fill=None)  # The greatest of `sizes`.
    options: Floats = column(np.float32, 8)  # Also laid out as in particles.vert.
    blended: AnyArray = column(np.bool_, fill=None)
    batches: AnyArray = column(np.int64, fill=None)  # Its material and layer, as one number.
    quads: Rows = column(np.intp)  # How many its mesh has.

    def __init__(self, world: World) -> None:
        super().__init__()
        self.any_force = self.any_local = self.any_plane = False
        self.changed: set[int] = set()  # Rows whose motion has new settings.
        self.subclasses: dict[type[ParticleSystem], tuple[bool, bool]] = {}  # With what `_batched` last gave.
        self._table = world.table
        self._synced = 0
        self._unplaced: list[int] = []
        self._serials = count()

    def enter(self, system: "ParticleSystem") -> int:
        row = self.add_row(system)
        self.entities[row], self.serials[row], self.rates[row] = system.entity.row, next(self._serials), system.rate
        self.counts[row] = self.unread[row] = 0
        self.previous[row], self.owed[row] = np.nan, system._owed
        self.changed.add(row)
        return row

    def leave(self, row: int) -> None:
        self.changed.discard(row)
        self.entities[row] = 0  # Row 0, which never moves.
        self.remove_row(row)

    def refresh(self) -> None:
        """Catch up with the systems' settings and their entities' poses."""
        for cls, batched in self.subclasses.items():
            if cls._batched() != batched:  # A hot reload gave it a callback, or took one away.
                self._switch_all(cls)
        if self.changed:
            self._read_settings()
        since, self._synced = self._synced, self._table.sync()
        if since != self._synced or self._unplaced:
            moved = self._table.changed(self.entities[: self.count], since)
            if self._unplaced:
                moved[self._unplaced], self._unplaced = True, []
            if len(rows := moved.nonzero()[0]):
                self._place(rows)

    def _switch_all(self, cls: type["ParticleSystem"]) -> None:
        self.subclasses[cls] = cls._batched()
        for system in filter(None, self.owners):
            if type(system) is cls and system.enabled and system.entity.active_in_hierarchy:
                system._switch_on()

    def _read_settings(self) -> None:
        for row in self.changed:
            system = self.owners[row]
            assert system is not None
            self.ranges[row], self.runs[row], draws = system._distribution()
            self.draws[row] = draws if system.emitter._built_in() else PREFETCH + 1
            self.limits[row] = system.lifetime[1], system.max_particles
            self.forces[row] = *system.gravity, system.drag
            self.bouncy[row] = system.plane is not None
            if system.plane is not None:
                point, normal = map(vec3, system.plane)
                offset, pull = -glm.dot(normal, point), glm.dot(normal, system.gravity)
                self.planes[row] = *normal, offset, system.restitution, system.friction, pull
            self.local[row] = system.space == "local"
            self.frames[row], self.spaces[row], self.origins[row], self.turned[row] = UNMOVED, UNMOVED[0], np.nan, False
        self._unplaced += self.changed
        self.changed = set()
        self.any_force, self.any_local = bool(self.forces[: self.count].any()), bool(self.local[: self.count].any())
        self.any_plane = bool(self.bouncy[: self.count].any())

    def _place(self, rows: Rows) -> None:
        matrices = self._table.world_matrices(self.entities.take(rows))[:, :3]
        if self.any_local:
            local = self.local.take(rows)
            self.spaces[rows[local]] = matrices[local]
            rows, matrices = rows[~local], matrices[~local]
        self.frames[rows, 0], self.origins[rows], self.turned[rows] = matrices, matrices[:, :, 3], True

    def frames_of(self, rows: Rows) -> Floats:
        """Rotations wait until a system emits, since under a parent they cost more than matrices do."""
        stale = rows[self.turned.take(rows)]
        if len(stale):
            entities = self.entities.take(stale)
            if len(stale) < _FEW and self._table.parents(entities).any():
                systems = filter(None, map(self.owners.__getitem__, stale.tolist()))
                rotations = np.array([tuple(system.transform.world_rotation) for system in systems], np.float32)
            else:
                rotations = self._table.world_poses(entities)[1]
            products = (rotations[:, :, None] * rotations[:, None]).reshape(-1, 16)
            self.frames[stale, 1, :, :3] = (products @ _TO_MATRIX).reshape(-1, 3, 3)
            self.turned[stale] = False
        return self.frames.take(rows, 0)

    def read_curves(self, row: int, system: "ParticleSystem") -> None:
        self.curves[row, :, :6] = curves(system.sizes, tuple(map(tuple, system.colors)))
        self.curves[row, :, 6:] = system.texture is None, system.space == "local"
        if system.intensity != 1:
            self.curves[row, :, :3] *= system.intensity
        self.widest[row] = max(system.sizes)
        self.options[row, :6] = *(system.flipbook or (1, 1, 1)), system.cycles, system.stretch, system.softness


def _to_matrix() -> Floats:
    """(16, 9). A unit quaternion q turns v into q v q*, so its matrix is linear in the products of its parts."""
    units = [quat(*parts) for parts in np.identity(4).tolist()]
    turned = [
        [tuple(left * axis * glm.conjugate(right))[1:] for axis in units[1:]] for left in units for right in units
    ]
    return np.array(turned, np.float32).transpose(0, 2, 1).reshape(16, 9)


_TO_MATRIX = _to_matrix()
