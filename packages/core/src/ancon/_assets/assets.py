"""Asset lookup, and the cache of what was loaded."""

import os
import posixpath
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

from ancon._annotations import signature_of
from ancon._assets.files import OPENED, AssetFile, find_on_disk
from ancon._assets.loader import Loader, LoadingSteps
from ancon._assets.loading import Loading
from ancon._errors import ArgumentError, AssetNotFoundError, StateError, suggest
from ancon._math import check
from ancon._saveable import Saveable

if TYPE_CHECKING:
    from ancon._app import App
    from ancon._assets.pak import Pak

_PAK_NAME = "assets.pak"


class Asset(Saveable):
    """Data that entities share, such as a mesh or a sound. Copying a component does not copy it."""

    __slots__ = ("__weakref__",)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @classmethod
    def from_file(cls, file: AssetFile, app: "App", /, *args: Any, **options: Any) -> Self:
        """Read one. Define this, with any options as keywords, and `app.assets.load` can load the class."""
        raise ArgumentError(f"A {cls.__name__} cannot be loaded from a file such as {file.path!r}. Make it in code.")

    def reload(self, fresh: Self, app: "App") -> None:
        """Copy in the content of `fresh`, which was read from the changed file. Define this for hot reload."""

    def inner_assets(self) -> Mapping[str, "Asset"]:
        """The assets that came in its file, as a model's meshes do, by stable keys,
        which saves use to refer to them.
        """
        return {}


class LoadedAsset(NamedTuple):
    """An asset in the cache, and the arguments of `load` that give it."""

    asset: Asset
    """What `load` gives."""
    file: AssetFile
    """What it was read from."""
    kind: type[Asset]
    """The class that was asked for."""
    options: Mapping[str, Hashable]
    """The keywords that were given."""
    sources: frozenset[AssetFile]
    """Every file that was read for it."""


_A = TypeVar("_A", bound=Asset)
_T = TypeVar("_T")


class Assets:
    """`app.assets`: finds files in `assets.pak`, then `assets/`, then the game's folder.

    The working directory is never searched. Slashes, letter case and Unicode form do not matter,
    so a path means the same on every system. An absolute path is taken as it is.
    """

    budget = check.Field(check.number, above=0)
    """The seconds of each frame that `load_async` and levels may take: 0.003. A loading screen can give them more."""

    def __init__(self, app: "App", homes: Sequence[Path], plugins: Sequence[Path] = ()) -> None:
        self.budget = 0.003
        self._app = app
        self._loader: Loader | None = None
        self._preparers: list[Callable[[Sequence[object]], Iterable[Callable[[], object] | None]]] = []
        self._homes = homes
        self._folders = [folder for home in homes for folder in (home / "assets", home)] + list(reversed(plugins))
        self._paks: list[Pak] | None = None
        self._cache: dict[tuple[object, ...], LoadedAsset] = {}
        # A cache by path: searching the disk costs several times as much as playing a sound.
        self._loaded_from: dict[str, AssetFile] = {}

    def find(self, path: str | os.PathLike[str]) -> AssetFile:
        """The file at `path`. Raises `AssetNotFoundError`, which says where it looked."""
        name = _normalised(path)
        file = self._search(name)
        if file is None:
            raise AssetNotFoundError(self._explain_missing(name))
        return file

    def exists(self, path: str | os.PathLike[str]) -> bool:
        """Whether `find` would succeed."""
        return self._search(_normalised(path)) is not None

    def portable(self, path: str) -> str:
        """For saves: an absolute path among the game's assets as a relative one, which holds on any machine."""
        for folder in self._folders if Path(path).is_absolute() else ():
            if Path(path).is_relative_to(folder):
                name = Path(path).relative_to(folder).as_posix()
                if self._search(name) == self._search(_normalised(path)):
                    return name
        return path

    def load(self, path: str | os.PathLike[str] | AssetFile, kind: type[_A], **options: Hashable) -> _A:
        """The file at `path` as a `kind`, such as `Texture`. It is read once, and then shared."""
        chosen = _checked_request(kind, options)
        if isinstance(path, AssetFile):
            file = path
        else:
            known = self._loaded_from.get(name := _normalised(path))
            file = self._loaded_from[name] = (
                known if known and (known, kind, chosen) in self._cache else self.find(name)
            )
        if (key := (file, kind, chosen)) not in self._cache:
            _check_options(kind, options)
            self._cache.setdefault(key, self._read(file, kind, options))  # Another thread may have come first.
        return cast("_A", self._cache[key].asset)

    def load_async(self, path: str | os.PathLike[str] | AssetFile, kind: type[_A], **options: Hashable) -> Loading[_A]:
        """As `load`, but spread over the frames to come, within `budget`. What `load` would raise, its result does.

        The class's `from_file` runs on another thread, so it must leave the world alone.
        """
        chosen, name = _checked_request(kind, options), path.path if isinstance(path, AssetFile) else _normalised(path)
        _check_options(kind, options)

        def steps() -> LoadingSteps[_A]:
            asset: _A = yield lambda: self.load(path, kind, **options)
            for count, function in enumerate(self.prepare([asset])):
                yield function or 1 - 7 / (count + 10)  # The number of steps is not known in advance.
            return asset

        loading = self.start_loading(steps(), name)
        file = path if isinstance(path, AssetFile) else self._loaded_from.get(name)
        if cached := self._cache.get((file, kind, chosen)):
            loading._end(cached.asset, None)
        return loading

    @property
    def busy(self) -> bool:
        """Whether anything is being loaded across frames."""
        return self._loader is not None and bool(self._loader.jobs)

    def start_loading(
        self, steps: LoadingSteps[_T], name: str, *, cancellable: Callable[[], bool] | None = None
    ) -> Loading[_T]:
        """For plugins: run a generator within `budget`, a step at a time. What it returns is the result.

        It yields its progress or None; or a function, which runs on the loading thread, and whose result it is sent;
        or another `Loading`, to wait until that is done. If it is cancelled, which `cancellable()` can refuse, it
        gets a `CancelledError`, and may take more steps to tidy up.
        """
        self._app.refuse_if_other_thread()
        self._app.refuse_if_deterministic("a load that runs across frames")
        if self._app.closing:
            raise StateError(f"This app is closed, so it cannot load {name!r}. Make a new App.")
        if not isinstance(steps, Generator):
            raise ArgumentError(f"start_loading() takes a generator, not {steps!r}. Call a function that yields.")
        self._loader = self._loader or Loader(self._app)
        loading = self._loader.start(steps, name)
        loading._cancellable = cancellable or loading._cancellable
        return loading

    def add_preparer(self, preparer: Callable[[Sequence[object]], Iterable[Callable[[], object] | None]]) -> None:
        """For plugins: call `preparer(things)` with each asset, and with a level's components and services, as they
        load.

        A preparer does the work of their first use in advance, as a renderer uploads meshes and compiles shaders.
        Between steps it yields None, or a function to run on the loading thread.
        """
        self._preparers.append(preparer)

    def prepare(self, things: Sequence[object]) -> Iterator[Callable[[], object] | None]:
        """For plugins: the steps of every preparer."""
        for preparer in self._preparers:
            yield from preparer(things)

    @property
    def loaded(self) -> tuple[LoadedAsset, ...]:
        """What the cache holds."""
        return tuple(self._cache.values())

    def sources(self) -> set[AssetFile]:
        """The files that `reload` can act on, including include files and side files."""
        return {file for entry in self._reloadable().values() for file in entry.sources}

    def reload(self, path: str | os.PathLike[str] | AssetFile) -> None:
        """Read again each asset that used this file, and change it in place. If one cannot be read, none changes."""
        file = path if isinstance(path, AssetFile) else self.find(path)
        stale = {key: entry for key, entry in self._reloadable().items() if file in entry.sources}
        fresh = {key: self._read(entry.file, entry.kind, entry.options) for key, entry in stale.items()}
        for key, entry in stale.items():
            self._cache[key] = entry._replace(sources=fresh[key].sources)
            entry.asset.reload(fresh[key].asset, self._app)

    def unload(self, path: str | os.PathLike[str] | AssetFile | None = None) -> None:
        """Forget what was loaded from `path`, or everything. Each asset is freed once nothing uses it."""
        if not (path is None or isinstance(path, AssetFile)):
            path = self._loaded_from.get(_normalised(path)) or self.find(path)
        self._cache = {key: asset for key, asset in self._cache.items() if path not in (None, key[0])}
        self._loaded_from = {name: file for name, file in self._loaded_from.items() if path not in (None, file)}

    def _read(self, file: AssetFile, kind: type[Asset], options: Mapping[str, Hashable]) -> LoadedAsset:
        token = OPENED.set(opened := {file})
        try:
            return LoadedAsset(kind.from_file(file, self._app, **options), file, kind, options, frozenset(opened))
        finally:
            OPENED.reset(token)

    def _reloadable(self) -> dict[tuple[object, ...], LoadedAsset]:
        return {key: entry for key, entry in self._cache.items() if type(entry.asset).reload is not Asset.reload}

    def _search(self, name: str) -> AssetFile | None:
        if Path(name).is_absolute():
            anchor = Path(name).anchor
            found = find_on_disk(Path(anchor), name[len(anchor) :])
            return AssetFile(name, found.resolve(), None, None, self) if found else None
        for pak in self._open_paks():
            if entry := pak.find(name):
                return AssetFile(name, None, entry, pak, self)
        for folder in self._folders:
            if found := find_on_disk(folder, name):
                return AssetFile(name, found.resolve(), None, None, self)
        return None

    def _open_paks(self) -> list["Pak"]:
        if self._paks is None:
            paks = []
            for path in (home / _PAK_NAME for home in self._homes):
                if path.is_file():
                    from ancon._assets.pak import Pak  # Games with no pak skip importing zipfile.

                    paks.append(Pak(path))
            self._paks = paks
        return self._paks

    def _explain_missing(self, name: str) -> str:
        if Path(name).is_absolute():
            return f"There is no file {name!r}. Check the path."
        if not self._homes:
            return f"{name!r} cannot be found, as there is no main script to look beside. Give App(assets=folder)."
        places = [*(home / _PAK_NAME for home in self._homes if (home / _PAK_NAME).is_file()), *self._folders]
        folder = posixpath.dirname(name)
        try:
            near = [posixpath.join(folder, file.name) for root in self._folders for file in (root / folder).glob("*")]
        except (OSError, ValueError):
            near = []
        near += [path for pak in self._open_paks() for path in pak.paths() if posixpath.dirname(path) == folder]
        return f"There is no asset {name!r}. Put it in one of: {', '.join(map(str, places))}.{suggest(name, near)}"

    def _stop_loading(self) -> None:
        if self._loader is not None:
            self._loader.close()

    def _close(self) -> None:
        self._cache.clear()
        for pak in self._paks or ():
            pak.close()
        self._paks = None


def _checked_request(kind: object, options: dict[str, Hashable]) -> frozenset[tuple[str, Hashable]]:
    if not (isinstance(kind, type) and issubclass(kind, Asset)):
        raise ArgumentError(f"The second argument of load() must be a class of asset, such as Texture, not {kind!r}.")
    try:
        return frozenset(options.items())
    except TypeError:
        raise ArgumentError(f"The options of load() must be hashable, not {options}. Use tuples for lists.") from None


def _check_options(kind: type[Asset], options: dict[str, Hashable]) -> None:
    parameters = signature_of(kind.from_file).parameters.values()
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        known = [parameter.name for parameter in parameters][2:]
        if unknown := next((name for name in options if name not in known), None):
            raise ArgumentError(
                f"A {kind.__name__} has no option {unknown!r}; it has {', '.join(known) or 'none'}."
                f"{suggest(unknown, known)}"
            )


def _normalised(path: object) -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name:
        raise ArgumentError(f"An asset's path must be a string or a Path that is not empty, not {path!r}.")
    return posixpath.normpath(name.replace("\\", "/"))
