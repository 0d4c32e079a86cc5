"""`app[Saves]`."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from ancon import App, ArgumentError, AssetFile, Entity, Loading, Mark, Phase, Saveable, StateError, World, check
from ancon_save._errors import SaveError, within
from ancon_save._files import bindings, document, storage
from ancon_save._format.decoder import Cache
from ancon_save._format.outside import below
from ancon_save._format.reader import Reader
from ancon_save._format.timers import TimerReader
from ancon_save._format.writer import Writer
from ancon_save._levels import LOADED, Levels, collect_errors, raise_first
from ancon_save._unsaved import Unsaved

_PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class SaveSettings:
    """Give one to `App(settings=[...])`."""

    folder: _PathLike | None = None
    """Where relative paths start. By default: `ANCON_USER_FOLDER`, or the platform's folder for the app's title."""

    def __post_init__(self) -> None:
        if not isinstance(self.folder, str | os.PathLike | None):
            raise ArgumentError(f"SaveSettings.folder must be a path or None, not {self.folder!r}.")


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """What `Saves.snapshot` gives. It can be restored any number of times, in the app that made it."""

    _mark: Mark
    _plugins: tuple[Callable[[], object], ...]

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Saves:
    """Writes and reads the world. A relative path is in `folder`, and may not lead out of it."""

    __slots__ = ("_app", "_levels", "_retiring", "_settings", "_written")
    plugin = "save"

    def __init__(self, app: App, settings: SaveSettings) -> None:
        self._app, self._settings, self._retiring = app, settings, False
        self._levels = Levels(app)
        self._written: dict[Path, int] = {}  # The hash of the data last written to each file.

    @property
    def folder(self) -> Path:
        """The player's folder for this game. The first save makes it."""
        return storage.user_folder(self._settings.folder, self._app.title)

    def exists(self, path: _PathLike) -> bool:
        """Whether there is a file to load, as for a Continue button."""
        return self._app.assets.exists(storage.locate(path, self.folder))

    def save(self, path: _PathLike, *, skip: Iterable[Entity | Saveable] = ()) -> None:
        """Write all but `Unsaved` entities, and the entities or services in `skip`. A failure leaves the old file.

        The file that it replaces is kept, with ".bak" added to its name.
        """
        self._refuse_in_teardown("saved")
        target = self._target(path)
        data = self._write(skip, f"The world cannot be saved to {target}")
        # A damaged file must not push out the good backup.
        storage.write(
            target, data, back_up=lambda old: hash(old) == self._written.get(target) or document.is_whole(old)
        )
        self._written[target] = hash(data)

    def save_bytes(self, *, skip: Iterable[Entity | Saveable] = ()) -> bytes:
        """What `save` would write, for a database or another process."""
        self._refuse_in_teardown("saved")
        return self._write(skip, "The world cannot be saved")

    def _write(self, skip: Iterable[Entity | Saveable], failure: str) -> bytes:
        with self._whole_world("saved"):
            outside, skipped = _outside(self._app, skip, "skip")
            tops = [entity for entity in self._app.world.find_all() if entity.parent is None and entity not in outside]
            services = [one for one in self._app.services if isinstance(one, Saveable) and id(one) not in skipped]
            with _collector_paused(), within(failure):
                return _text_of(Writer(self._app, outside), tops, services)

    def load(self, path: _PathLike | AssetFile, *, keep: Iterable[Entity | Saveable] = ()) -> list[Entity]:
        """Replace the world with a file's, and return its top entities. If the file is at fault, nothing changes.

        `Unsaved` entities stay, and so do the entities or services in `keep`. Then every component is sent
        `on_world_loaded()`. For a level that ships with the game, give `app.assets.find(path)`.
        """
        self._refuse_in_teardown("loaded")
        return self._load(self._find(path), keep)

    def load_bytes(self, data: bytes, *, keep: Iterable[Entity | Saveable] = ()) -> list[Entity]:
        """As `load`, from what `save_bytes` gave or a file holds."""
        self._refuse_in_teardown("loaded")
        if not isinstance(data, bytes | bytearray | memoryview):
            raise ArgumentError(f"load_bytes() takes bytes, not {data!r:.60}. For a path, use load().")
        return self._load(bytes(data), keep)

    def load_async(
        self, path: _PathLike | AssetFile, *, add: bool = False, keep: Iterable[Entity | Saveable] = ()
    ) -> Loading[list[Entity]]:
        """As `load`, but over the frames to come, within `app.assets.budget`. Its result is the top entities.

        With `add`, the file's entities join the world, and nothing else changes. It can be cancelled until the first of
        them is activated, or the old world starts being destroyed.
        """
        chosen = list(keep) if isinstance(keep, Iterable) else keep
        _outside(self._app, chosen, "keep")
        if check.flag(add, "add") and chosen:
            raise ArgumentError("A level that is added keeps everything. Leave out `keep`.")
        name = path.path if isinstance(path, AssetFile) else storage.locate(path, self.folder).name
        kept = None if add else partial(_outside, self._app, chosen, "keep")
        return self._levels.load(partial(self._find, path), name, kept)

    def unload_async(self, entities: Iterable[Entity]) -> Loading[None]:
        """Destroy these, such as the result of `load_async`, over the frames to come. It cannot be cancelled."""
        if not isinstance(entities, Iterable):
            raise ArgumentError(f"unload_async() takes a list of entities, such as a load's result, not {entities!r}.")
        return self._levels.unload([check.instance(entity, "Each thing to unload", Entity) for entity in entities])

    @property
    def busy(self) -> bool:
        """Whether a level is half loaded or half unloaded, during which saves, loads and snapshots are refused."""
        return bool(self._levels.changing)

    def _load(self, file: AssetFile | bytes, keep: Iterable[Entity | Saveable]) -> list[Entity]:
        world = self._app.world
        (staying, kept), failures = _outside(self._app, keep, "keep"), list[Exception]()
        leaving = [entity for entity in world.find_all() if entity not in staying]
        with _collector_paused(), ExitStack() as replaying:
            loaded = False
            try:
                with world.building():
                    tops, timers = self._read(file, staying, kept)
                    loaded = self._retiring = True
                    _destroy(world, leaving, staying, failures)
                    self._retiring = False
                    replaying.enter_context(timers.resume())
            except Exception as error:
                if not loaded:
                    raise
                failures.append(error)
            finally:
                self._retiring = False
            with collect_errors(failures), self._app.dispatcher as dispatcher:
                for entity in world.find_all():
                    dispatcher.send(entity, LOADED)
        raise_first(failures)
        return tops

    def _read(self, file: AssetFile | bytes, staying: set[Entity], kept: set[int]) -> tuple[list[Entity], TimerReader]:
        def build(read: document.Document) -> tuple[list[Entity], TimerReader]:
            return Reader(self._app, read.content, staying, Cache(), untouched=read.untouched).load_world(staying, kept)

        if isinstance(file, bytes):
            with within("These bytes cannot be loaded"):
                return build(document.read_bytes(file, document.WORLD))
        try:
            with within(f"{file.path} cannot be loaded"):
                return build(document.read(file, document.WORLD))
        except SaveError as error:
            if file.disk_path is None or not (backup := storage.backup_of(file.disk_path)).is_file():
                raise
            raise SaveError(f"{error} The save before it is {backup}.") from error.__cause__

    def snapshot(self) -> Snapshot:
        """The whole world in memory, with physics, the clock and `app.random`. Take it between frames to replay."""
        self._refuse_in_fixed_step()
        self._levels.refuse_if_changing("noted in a snapshot")
        app = self._app
        fields = {cls: names for some in app.hooks.ancon_snapshot_fields(app=app) for cls, names in some.items()}
        with self._whole_world("noted in a snapshot"), _collector_paused():
            return Snapshot(_plugins=tuple(app.hooks.ancon_snapshot(app=app)), _mark=Mark(app.world, fields))

    def restore(self, snapshot: Snapshot) -> None:
        """Roll back to `snapshot`. Entities destroyed since are alive again, so every reference to one holds."""
        self._refuse_in_fixed_step()
        self._levels.refuse_if_changing("restored")
        with _collector_paused():
            self._app.world.rewind(check.instance(snapshot, "The snapshot", Snapshot)._mark)
            for go_back in snapshot._plugins:
                go_back()

    def save_bindings(self, path: _PathLike = "bindings.json") -> None:
        """Write the controls of every action and axis."""
        storage.write(self._target(path), document.dump(document.BINDINGS, bindings.note(self._app.input)))

    def load_bindings(self, path: _PathLike | AssetFile = "bindings.json") -> bool:
        """Bind what the file binds, over the game's own, and return True; or False if there is no such file."""
        if not isinstance(path, AssetFile) and not self.exists(path):
            return False
        file = self._find(path)
        with within(f"{file.path} cannot be loaded"):
            bindings.apply(self._app.input, document.read(file, document.BINDINGS).content)
        return True

    def _target(self, path: _PathLike) -> Path:
        """A file whose name differs only in case is the same file, as on Windows."""
        found = self._find(path).disk_path if self.exists(path) else None
        return found or storage.locate(path, self.folder)

    def _find(self, path: _PathLike | AssetFile) -> AssetFile:
        if isinstance(path, AssetFile):
            return path
        if not self.exists(path):
            raise SaveError(
                f"There is no file {storage.locate(path, self.folder)}. Ask exists() first; "
                "or for a level among the game's assets, load app.assets.find(path)."
            )
        return self._app.assets.find(storage.locate(path, self.folder))

    def _refuse_in_fixed_step(self) -> None:
        self._app.refuse_if_other_thread()  # The current phase would be that other thread's.
        if self._app.phase is Phase.FIXED_UPDATE:
            raise StateError("A snapshot cannot be taken or restored in the middle of a fixed step. Do it in update().")

    def _whole_world(self, what: str) -> AbstractContextManager[None]:
        """A block in which no other thread can run a frame or change the world."""
        if self._app.world.changing or self._app.closing:
            raise StateError(
                f"A world cannot be {what} while it is half built or being taken down: inside building(), "
                "spawn_many(), clear(), a restore, on_attach() or on_detach(). Do it in the next update()."
            )
        return self._app.world.building()

    def _refuse_in_teardown(self, what: str) -> None:
        """Refuse a save from `on_destroy` during teardown, which would overwrite the player's save with
        an empty world.
        """
        self._app.refuse_if_other_thread()
        self._levels.refuse_if_changing(what)
        if self._app.closing or self._retiring:
            raise StateError(
                f"A world cannot be {what} while it is being taken down, by close() or a load. "
                "Do it before app.quit(), or after app.run() inside `with App() as app:`."
            )


def _text_of(writer: Writer, tops: list[Entity], services: list[Saveable]) -> bytes:
    content = writer.write(tops, services, whole_world=True)
    return document.dump(document.WORLD, content, checksum=writer.values.needs_checksum)


def _outside(app: App, chosen: Iterable[Entity | Saveable], what: str) -> tuple[set[Entity], set[int]]:
    """The entities that are left alone, and the id()s of the services."""
    if not isinstance(chosen, Iterable):
        raise ArgumentError(f"{what} must be a list of entities. Write {what}=[entity].")
    given, world = list(chosen), app.world
    services = {id(one) for one in given} & {id(service) for service in app.services}
    tops = [
        check.instance(one, f"Each of {what}, if not a service,", Entity) for one in given if id(one) not in services
    ]
    tops += [marker.entity for marker in world.components(Unsaved) if marker.entity.parent is None]
    return {entity for top in tops if top.alive and top.world is world for entity in below(top)}, services


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause garbage collection, which would run repeatedly and find nothing while so many objects are made."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _each(act: Callable[[Entity], object], entities: Iterable[Entity], failures: list[Exception]) -> None:
    for entity in entities:
        try:
            act(entity)
        except Exception as error:
            failures.append(error)


def _destroy(world: World, leaving: list[Entity], staying: set[Entity], failures: list[Exception]) -> None:
    everything = world.find_all()
    wanted = set(everything).difference(leaving)
    carried = [one for one in everything if one in staying and one.parent is not None and one.parent not in staying]
    _each(lambda entity: entity.set_parent(None, keep_world=True), carried, failures)
    with collect_errors(failures), world.building():  # Leaving the block runs each on_destroy, before any new `awake`.
        _each(Entity.destroy, leaving, failures)
    # Entities that on_destroy spawned, such as an enemy's wreck.
    wrecks = [entity for entity in world.find_all() if entity not in wanted]
    _each(Entity.destroy, wrecks, failures)
