"""One pass that moves, removes and emits the particles of all of an app's systems."""

from typing import TYPE_CHECKING

import numpy as np

from ancon import AnyArray, App, Floats, Phase, Rows, Service
from ancon_scene._drawing.draw import Draw
from ancon_scene._drawing.records import MeshDraw
from ancon_scene._particles import cloud
from ancon_scene._particles.births import Births, Request
from ancon_scene._particles.bouncing import bounce
from ancon_scene._particles.cloud import AGE, LARGE, POSITION, ParticlePool
from ancon_scene._particles.drawing import ParticleDrawing
from ancon_scene._particles.table import PREFETCH, SystemTable

if TYPE_CHECKING:
    from ancon_scene._particles.system import ParticleSystem


class Particles(Service):
    """Most systems share one cloud. A large one, or one that is not stepped with the rest, has a cloud to itself."""

    def __init__(self, app: App) -> None:
        self.table = SystemTable(app.world)
        self.painter = ParticleDrawing(app, self.table)
        self._shared = ParticlePool()
        self._separate: dict[int, ParticlePool] = {}
        self._sharing: Rows | None = None  # The rows that are stepped with the shared cloud.
        self._requests: dict[int, list[Request]] = {}
        self._cleared: list[int] = []  # Rows whose particles are still in the shared cloud.
        self._stopped: list[int] = []  # Rows that may have to leave it.
        self._app, self._drawn_in = app, -1  # A frame.
        self._late: list[MeshDraw] = []
        app[Draw].add_source(self._draw_late)
        app.add_system(self._update, Phase.LATE_UPDATE, name="particles.update", after="behaviours.late_update")
        app.add_system(
            self._draw, Phase.RENDER, name="particles.draw", after="behaviours.render", before="behaviours.post_render"
        )

    # Systems report here. The work waits for `_flush`, where it is done in bulk.

    def switch(self, row: int, *, stepped: bool, shown: bool) -> None:
        self.table.stepped[row], self.table.shown[row], self._sharing = stepped, shown, None
        if not stepped and self.table.counts[row]:
            self._stopped.append(row)

    def request(self, row: int, request: Request) -> None:
        if request.total:
            self._requests.setdefault(row, []).append(request)
            self.table.counts[row] += request.total

    def clear(self, row: int) -> None:
        table = self.table
        self._requests.pop(row, None)
        if self._separate.pop(row, None) is not None:
            self._sharing = None
        elif table.counts[row] and self._shared.count:
            self._cleared.append(row)
        table.counts[row], table.owed[row], table.previous[row] = 0, 0, np.nan

    def leave(self, row: int) -> None:
        self.clear(row)
        self.painter.leave(row)
        self.table.leave(row)
        self._sharing = None

    def positions(self, row: int) -> Floats:
        self._flush()
        own = self._separate.get(row, self._shared)
        return own.fields[POSITION].T.compress(own.systems[: own.count] == row, 0)

    def step_alone(self, row: int, dt: float) -> None:
        """For a `late_update` that a subclass or a script calls."""
        self._flush()
        self.table.refresh()
        self._step([(self._set_apart(row), np.array([row]))], dt)

    # The frame

    def _update(self, dt: float) -> None:
        table = self.table
        if not (table.used or self._shared.count):
            return
        self._flush()
        table.refresh()
        if self._shared.count >= LARGE:
            for row in (table.counts[: table.count] >= LARGE).nonzero()[0].tolist():
                self._set_apart(row)
        alone = []
        for row, own in list(self._separate.items()):
            if table.stepped[row] and own.count:
                alone.append((own, np.array([row])))
            elif table.stepped[row]:
                del self._separate[row]
                self._sharing = None
        if self._sharing is None:
            sharing = table.stepped[: table.count].copy()
            sharing[list(self._separate)] = False
            self._sharing = sharing.nonzero()[0]
        self._step([(self._shared, self._sharing), *alone], dt)

    def _draw(self, _dt: float) -> None:
        self._flush()
        self._drawn_in, self._late = self._app.time.frame, []
        self._app[Draw]._open().meshes.extend(self.painter.draws(self._shared, self._separate))

    def _draw_late(self) -> list[MeshDraw]:
        """For a capture after a frame that had no render phase."""
        if self._drawn_in == self._app.time.frame:
            return self._late
        if self._app.phase is not None:
            return []
        self._flush()
        self._drawn_in, self._late = self._app.time.frame, self.painter.draws(self._shared, self._separate)
        return self._late

    def _step(self, clouds: list[tuple[ParticlePool, Rows]], dt: float) -> None:
        """Each cloud comes with the rows of its systems. One faulty emitter stops no other."""
        asking: list[tuple[ParticleSystem, int, list[float]]] = []
        for each, rows in clouds:
            if each.count and dt:
                self._advance(each, dt)
            if len(rows):
                asking += self._emit(each, rows, dt)
        errors = []
        for system, count, timing in asking:
            try:
                system._stream(count, timing)
            except Exception as error:
                error.add_note(f"Raised in the emitter of the ParticleSystem on the entity {system.entity.name!r}.")
                errors.append(error)
        self._flush()
        if self.table.any_plane:
            for each, _ in clouds:
                bounce(each, self.table, dt)
        if errors:
            raise errors[0]

    def _advance(self, particles: ParticlePool, dt: float) -> None:
        table, only = self.table, particles.only
        forces = table.forces[: table.count] if only is None else table.forces[only : only + 1]
        systems = particles.systems if only is None else None
        cloud.advance_particles(particles.values.T, particles.count, systems, forces if table.any_force else None, dt)
        self._remove_dead(particles)

    def _remove_dead(self, particles: ParticlePool) -> None:
        systems = particles.remove(particles.values[: particles.count, AGE] >= 1)
        if len(systems):
            self.table.counts -= np.bincount(systems, minlength=self.table.capacity)

    def _emit(self, particles: ParticlePool, rows: Rows, dt: float) -> list[tuple["ParticleSystem", int, list[float]]]:
        """Emit the particles that the rates call for. Returns the systems that must be asked for theirs, with a count
        and a timing.
        """
        table = self.table
        rates = table.rates.take(rows)
        due, owed = np.divmod(table.owed.take(rows) + rates * dt + 1e-9, 1)
        origins, previous = table.origins.take(rows, 0), table.previous.take(rows, 0)
        table.owed.put(rows, owed)
        if origins.tobytes() != previous.tobytes():
            table.previous[rows] = origins
        if not np.count_nonzero(due):
            return []
        longest, most = table.limits.take(rows, 0).T
        counts = np.minimum(np.minimum(due, rates * longest + 1), most - table.counts.take(rows)).astype(np.intp)
        timing = np.empty((len(rows), 6))
        timing[:, 0], timing[:, 1], timing[:, 2], timing[:, 3:] = owed, rates, dt, previous - origins if dt else 0
        timing[np.isnan(timing)] = 0
        emitting = (counts > 0).nonzero()[0]
        if len(emitting) < len(rows):
            rows, counts, timing = rows.take(emitting), counts.take(emitting), timing.take(emitting, 0)
        needed, asking = counts * table.draws.take(rows), []
        left = table.unread.take(rows) - needed
        if len(short := (left < 0).nonzero()[0]):
            # In the order of attachment, since those with no seed take one from `app.random`.
            for at in short[table.serials.take(rows.take(short)).argsort()].tolist():
                system = table.owners[rows[at]]
                assert system is not None
                if system._prefetch(int(needed[at])):
                    left[at] = PREFETCH - needed[at]
                else:
                    asking.append((system, int(counts[at]), timing[at].tolist()))
        if asking:
            rows, counts, timing, needed, left = (each[left >= 0] for each in (rows, counts, timing, needed, left))
        if len(rows):
            table.unread[rows] = left
            table.counts[rows] += counts
            settings = table.ranges.take(rows, 0), table.runs.take(rows, 0), table.frames_of(rows), timing
            self._add(
                particles, Births(rows, counts, *settings, (rows + 1) * PREFETCH - left - needed, table.random.ravel())
            )
        return asking

    def _add(self, particles: ParticlePool, births: Births) -> None:
        fields, systems = births.make(self.table.forces if self.table.any_force else None)
        particles.add(fields, systems)
        if np.count_nonzero(fields[AGE] >= 1):
            self._remove_dead(particles)

    def _flush(self) -> None:
        """Remove the particles that were cleared, and then make those that were requested."""
        table, shared = self.table, self._shared
        if self._cleared:
            gone: AnyArray = np.zeros(table.count, np.bool_)
            gone[self._cleared], self._cleared = True, []
            shared.remove(gone.take(shared.systems[: shared.count]))
        while self._stopped:
            if table.counts[row := self._stopped.pop()] and not table.stepped[row]:
                self._set_apart(row)
        if self._requests:
            requests, self._requests = self._requests, {}
            together: list[tuple[int, Request]] = []
            for row, own in requests.items():
                if row in self._separate or not table.stepped[row] or table.counts[row] >= LARGE:
                    self._add(self._set_apart(row), Births.of([row] * len(own), own))
                else:
                    together += [(row, request) for request in own]
            if together:
                self._add(shared, Births.of(*zip(*together, strict=True)))

    def _set_apart(self, row: int) -> ParticlePool:
        own, shared = self._separate.get(row), self._shared
        if own is None:
            own = self._separate[row] = ParticlePool(row)
            self.painter.changed.add(row)
            self._sharing = None
            if shared.count:
                theirs = shared.systems[: shared.count] == row
                own.add(shared.fields[:, theirs], row)
                shared.remove(theirs)
        return own
