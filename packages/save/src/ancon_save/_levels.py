"""Levels that load and unload in steps, so that no frame takes long."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from ancon import App, AssetFile, Behaviour, CancelledError, Component, Entity, Loading, LoadingSteps, StateError
from ancon_save._errors import raise_within
from ancon_save._files import document
from ancon_save._format.outside import below
from ancon_save._format.stepped import SteppedReader, in_batches

LOADED = "on_world_loaded"
MAX_UNIT_SIZE = 128  # The most entities that are activated or destroyed together. A larger branch is split if possible.
_MAX_NOTES = 10
_UNITS_AT_ONCE = 8  # Units destroyed in one step, since a step has a fixed cost.
_READ, _BUILT, _PREPARED, _CLEARED = 0.3, 0.65, 0.75, 0.85  # The progress at the end of each part.
Kept: TypeAlias = Callable[[], tuple[set[Entity], set[int]]]  # Gives the entities and the services' id()s that stay.


class _Unit(NamedTuple):
    """A root with all its descendants; or the root alone, if its branch is `split`."""

    root: Entity
    entities: list[Entity]
    split: bool


class Levels:
    """Runs level loads and unloads one at a time, in the order of their requests."""

    def __init__(self, app: App) -> None:
        self.changing: set[object] = set()  # The levels that are partly in the world.
        self._app = app
        self._waiting: list[Loading[Any]] = []

    def load(self, find: Callable[[], AssetFile], name: str, kept: Kept | None) -> Loading[list[Entity]]:
        load = _Load(self._app, self, kept)
        return self._start(load.steps(find), name, lambda: not load.committed)

    def unload(self, tops: Sequence[Entity]) -> Loading[None]:
        def steps() -> LoadingSteps[None]:
            with self.in_progress():
                yield from _with_progress(_destroy(self._app, tops, failures := list[Exception]()), 0, 1, len(tops) + 1)
            raise_first(failures)

        return self._start(steps(), "the removal of a level", lambda: False)

    @contextmanager
    def in_progress(self) -> Iterator[None]:
        self.changing.add(token := object())
        try:
            yield
        finally:
            self.changing.remove(token)

    def refuse_if_changing(self, what: str) -> None:
        if self.changing:
            raise StateError(
                f"A world cannot be {what} while a level is half loaded or half unloaded. "
                "Wait for that Loading, or until Saves.busy is false."
            )

    def _start(self, steps: LoadingSteps[Any], name: str, cancellable: Callable[[], bool]) -> Loading[Any]:
        earlier = self._waiting = [loading for loading in self._waiting if not loading.done]

        def in_turn(before: list[Loading[Any]]) -> LoadingSteps[Any]:
            yield from before
            return (yield from steps)

        self._waiting.append(self._app.assets.start_loading(in_turn(earlier[:]), name, cancellable=cancellable))
        return self._waiting[-1]


class _Load:
    def __init__(self, app: App, levels: Levels, kept: Kept | None) -> None:
        # Whether anything has been activated or destroyed, after which the load cannot be cancelled.
        self.committed = False
        self._app, self._world, self._levels, self._kept = app, app.world, levels, kept
        self._failures: list[Exception] = []  # Errors raised by scripts, which do not abort the load.

    def steps(self, find: Callable[[], AssetFile]) -> LoadingSteps[list[Entity]]:
        file = find()
        staying, services = self._kept() if self._kept else (None, None)
        with _naming_file(file):
            reader: SteppedReader = yield lambda: _read(self._app, file, staying)
            yield from self._app.assets.prepare(reader.assets)
        with self._levels.in_progress():
            try:
                with _naming_file(file):
                    yield from _with_progress(reader.build_in_steps(), _READ, _BUILT, 3 * reader.count)
                    yield from _with_progress(self._prepare(reader), _BUILT, _PREPARED, reader.count // 8)
                    if services is not None:
                        reader.load_services(services)
            except Exception:
                yield from _destroy(self._app, reader.tops, [])
                raise
            self.committed, tops = True, reader.tops
            if self._kept is not None:
                with collect_errors(self._failures):  # Such as the level's fog, which was loaded with its services.
                    yield from self._app.assets.prepare(list(self._app.services))
                yield from _with_progress(
                    self._clear(self._kept, reader, set(tops)), _PREPARED, _CLEARED, 2 * reader.count
                )
            yield from _with_progress(self._wake(reader, tops), _CLEARED, 1, 2 * reader.count)
            yield from reader.release_in_steps()
        raise_first(self._failures)
        return [top for top in tops if top.alive]

    def _prepare(self, reader: SteppedReader) -> Iterator[Any]:
        units = _units(reader.tops, lambda _: True)
        components = (one for unit in units for each in unit.entities if each.alive for one in each.get_all(Component))
        while some := list(islice(components, 16)):
            yield
            yield from self._app.assets.prepare(some)

    def _clear(self, kept: Kept, reader: SteppedReader, new: set[Entity]) -> Iterator[None]:
        """Destroy the old world, in two rounds: a destroyed entity may spawn another, as an enemy leaves a wreck."""
        for _ in range(2):
            staying = kept()[0]
            for entity in staying:
                if entity.parent is not None and entity.parent not in staying:
                    _attempt(self._failures, entity.set_parent, None, keep_world=True)
            leaving = []
            for some in in_batches(self._world):
                leaving += [one for one in some if one not in new and one not in staying and one.parent is None]
                yield
            yield from _destroy(self._app, leaving, self._failures)
        yield from reader.number_in_steps(kept()[0])

    def _wake(self, reader: SteppedReader, tops: list[Entity]) -> Iterator[None]:
        """Activate the level, scenery first, so that nothing falls through a floor that is not yet active."""
        scenery, movers, timed, owners = list[Entity](), list[_Unit](), list[Entity](), reader.timer_owners()
        for unit in _units(tops, lambda root: root not in owners and _may_split(root)):
            if not owners.isdisjoint(unit.entities):
                timed += unit.entities
            elif not unit.split and _moves(unit.entities):
                movers.append(unit)
            else:
                self._activate(reader, unit.entities)
                scenery += unit.entities
            yield
        listeners = [*(self._kept()[0] if self._kept else ()), *scenery]
        for unit in movers:
            self._activate(reader, unit.entities)
            listeners += unit.entities
            yield
        if timed:  # A timer must be running before its owner's `awake` starts it again, and all timers resume together.
            with ExitStack() as replaying:
                with collect_errors(self._failures), self._world.building():
                    self._activate(reader, timed)
                    replaying.enter_context(reader.timers.resume())
                self._announce(timed)
        for start in range(0, len(listeners), 32):
            self._announce(listeners[start : start + 32])
            yield

    def _activate(self, reader: SteppedReader, entities: list[Entity]) -> None:
        """Activate a unit, its root last, so that all of its components start together."""
        for entity in reversed(entities):
            if entity in reader.to_activate and entity.alive:
                _attempt(self._failures, setattr, entity, "active", True)

    def _announce(self, entities: Iterable[Entity]) -> None:
        with collect_errors(self._failures), self._app.dispatcher as dispatcher:
            for entity in entities:
                dispatcher.send(entity, LOADED)


@contextmanager
def collect_errors(failures: list[Exception]) -> Iterator[None]:
    """Collect errors raised by scripts, which are raised at the end of a load and do not abort it."""
    try:
        yield
    except Exception as error:
        failures.append(error)


def raise_first(failures: list[Exception]) -> None:
    for later in failures[1:_MAX_NOTES]:
        failures[0].add_note(" ".join([f"Then {later!r} was raised too.", *getattr(later, "__notes__", ())]))
    if failures:
        raise failures[0]


@contextmanager
def _naming_file(file: AssetFile) -> Iterator[None]:
    try:
        yield
    except CancelledError:
        raise
    except Exception as error:
        raise_within(f"{file.path} cannot be loaded", error)


def _read(app: App, file: AssetFile, staying: set[Entity] | None) -> SteppedReader:
    reader = SteppedReader(app, document.read(file, document.WORLD), staying)
    with suppress(RecursionError):  # The build reports the error with its location.
        reader.preload()
    return reader


def _destroy(app: App, tops: Sequence[Entity], failures: list[Exception]) -> Iterator[None]:
    """Destroy entities in steps. All that moves is deactivated first,
    so that no script runs among destroyed entities.
    """
    roots = []
    for root, entities, split in _units(tops, lambda _: True):
        for script in root.get_all(Behaviour) if split else ():
            _attempt(failures, setattr, script, "enabled", False)
        if not split and root.active_in_hierarchy and _moves(entities):
            _attempt(failures, setattr, root, "active", False)
        roots.append(root)
        yield
    while roots:  # From the leaves up.
        with (
            collect_errors(failures),
            app.world.building(),
        ):  # Leaving the block runs each on_destroy, within this step.
            for _ in range(min(len(roots), _UNITS_AT_ONCE)):
                _attempt(failures, roots.pop().destroy)
        yield


def _units(tops: Sequence[Entity], may_split: Callable[[Entity], bool]) -> Iterator[_Unit]:
    """Parents first."""
    stack = list(reversed(tops))
    while stack:
        if (root := stack.pop()).alive:
            entities = list(islice(below(root), MAX_UNIT_SIZE + 1))
            if len(entities) <= MAX_UNIT_SIZE:
                yield _Unit(root, entities, split=False)
            elif may_split(root):
                stack += reversed(root.children)
                yield _Unit(root, [root], split=True)
            else:
                yield _Unit(root, list(below(root)), split=False)


def _may_split(root: Entity) -> bool:
    """Whether a branch may be split. A built-in component may need its descendants, as a body that takes its shape from
    their renderers does.
    """
    return all(isinstance(component, Behaviour) for component in root.get_all(Component))


def _moves(entities: list[Entity]) -> bool:
    components = (component for entity in entities for component in entity.get_all(Component))
    return any(isinstance(one, Behaviour) or getattr(one, "wakes_last", False) for one in components)


def _with_progress(steps: Iterator[Any], start: float, end: float, expected: int) -> Iterator[Any]:
    """Run the steps, and yield the progress for each that yields nothing else."""
    for count, request in enumerate(steps):
        yield request or start + (end - start) * min(count / max(expected, 1), 1)


def _attempt(failures: list[Exception], function: Callable[..., object], *args: object, **options: object) -> None:
    try:
        function(*args, **options)
    except Exception as error:
        failures.append(error)
