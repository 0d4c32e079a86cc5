"""The system that reloads what was saved, and tells the programmer how it went."""

import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakSet

from ancon import AnconError, App, AssetFile, Phase
from ancon_tools._reload.definitions import RestartNeededError
from ancon_tools._reload.sources import Version, game_modules
from ancon_tools._reload.swap import swap
from ancon_tools._reload.watching import Watcher

# The apps that reload. They share the process's classes, so each must be told of a swap.
_APPS: WeakSet[App] = WeakSet()


class Reloader:
    """Watches one app's code and assets. It follows the wall clock, so a pause does not stop it."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._modules = game_modules()
        self._imported = len(sys.modules)
        self._loaded: object = None
        self._assets: dict[Path, AssetFile] = {}
        self._failed_code: set[Path] = set()
        self._failed_assets: set[Path] = set()
        self._shown: set[object] = set()
        self._watcher = Watcher(self._files)
        _APPS.add(app)
        app.on_error = self._show_once
        app.add_system(self._poll, Phase.INPUT, name="tools.reload", before="input.snapshot")

    def _poll(self, _: float) -> None:
        if saved := self._watcher.poll():
            self.reload(saved)

    def _files(self) -> Iterator[Path]:
        if self._imported != len(sys.modules):
            self._modules, self._imported = game_modules(), len(sys.modules)
        if (loaded := self._app.assets.loaded) != self._loaded:  # Far cheaper than listing the sources.
            self._loaded = loaded
            self._assets = {file.disk_path: file for file in self._app.assets.sources() if file.disk_path}
        yield from self._assets
        yield from (source.path for source in self._modules.values())
        # What failed may be waiting for a file that nothing has loaded yet: a new module, include or texture.
        for folder in {source.path.parent for source in self._modules.values()} if self._failed_code else ():
            yield from (*folder.glob("*.py"), *folder.glob("*/*.py"))
        for folder in {path.parent for path in self._failed_assets}:
            yield from (path for path in folder.glob("*") if path.is_file())

    def reload(self, saved: list[Path]) -> None:
        """Reload these files. Those that failed before get another try, as the fix may lie in another file."""
        for path in sorted({*saved, *self._failed_assets} & self._assets.keys()):
            self._reload_asset(path, asked=path in saved)
        waiting = {*saved, *self._failed_code} & {source.path for source in game_modules().values()}
        while True:  # One file may need a name that another file, saved with it, defines.
            errors = {path: error for path in sorted(waiting) if (error := self._reload_code(path))}
            if len(errors) in (0, len(waiting)):
                break
            waiting = set(errors)
        self._failed_code = set(errors)
        for path, text in errors.items():
            if path in saved or text not in self._shown:
                self._shown.add(text)
                _say(f"{path.name} was not reloaded, and the game goes on with its old code.\n{text}")

    def _reload_asset(self, path: Path, *, asked: bool) -> None:
        file = self._assets[path]
        try:
            self._app.assets.reload(file)
        except Exception as error:
            self._failed_assets.add(path)
            text = str(error) if isinstance(error, AnconError) else _format_error(error)
            if asked or text not in self._shown:
                self._shown.add(text)
                _say(f"{file.path} was not reloaded. {text}")
        else:
            self._failed_assets.discard(path)
            self._shown.clear()
            _say(f"Reloaded {file.path}.")

    def _reload_code(self, path: Path) -> str | None:
        """Returns what went wrong, if anything did."""
        for module, source in game_modules().items():
            if source.path != path:
                continue
            try:
                new = Version(path.read_bytes(), source.running.filename)
                if new.data in (source.running.data, b""):
                    continue
                new.show_in_tracebacks()
                notes = swap(module, new, _rescan)
            except (Exception, SystemExit) as error:
                text = str(error) if isinstance(error, RestartNeededError) else _format_error(error)
                source.running.show_in_tracebacks()
                _rescan()  # Another app may have accepted the swap before it was undone.
                return text
            self._shown.clear()
            _say("\n  ".join([f"Reloaded {path.name}.", *notes]))
        return None

    def _show_once(self, error: Exception) -> None:
        """Show an error once, even if it recurs in every frame or in a thousand entities."""
        place = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if (key := (type(error), *place[-2:])) not in self._shown:
            self._shown.add(key)
            _say(f"The game goes on after this error, which is shown once.\n{_format_error(error)}")


def _rescan() -> None:
    for app in _APPS:
        if not app.closed:
            app.world.rescan()


def _format_error(error: BaseException) -> str:
    """Its traceback from the game's own code on, without the engine's frames that lead there."""
    own = {source.running.filename for source in game_modules().values()}
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith(("<", str(Path(__file__).parent)))]
    start = next((at for at, frame in enumerate(frames) if frame.filename in own), 0)
    report.stack[:] = frames[start:]
    return "".join(report.format()).rstrip()


def _say(text: str) -> None:
    print(f"ancon: {text}", file=sys.stderr, flush=True)  # noqa: T201
