"""Finds the back ends, and opens the first that works."""

import logging
import os
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

from ancon import App, Plugin, suggest
from ancon_scene import DisplayError

if TYPE_CHECKING:
    from ancon_render._contract import Device, DeviceRequest

_log = logging.getLogger("ancon.render")
_PREFIX = "render-"
_process = SimpleNamespace(has_drawn=False, is_fork=False)  # Mirrors the drivers' own state: they have started threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_process, "is_fork", _process.has_drawn))


class Backend(Plugin):
    """A plugin that opens devices. Its name is "render-" and a word, which becomes `Display.backend`.

    An app tries those that it has loaded, or else those that are installed, in the order of their names.
    """

    requires = ("render",)
    platforms: tuple[str, ...] = ("linux", "win32", "darwin")
    """The values of `sys.platform` that a game may be built for with it."""

    def open_device(self, request: "DeviceRequest") -> "Device":
        """Raises `DisplayError`, with the cause and the fix, if this machine cannot give one."""
        raise NotImplementedError


class Choice(NamedTuple):
    backend: Backend
    device: "Device"
    fallback_reason: str | None

    @property
    def word(self) -> str:
        return self.backend.name.removeprefix(_PREFIX)


def open_first(app: App, request: "DeviceRequest") -> Choice:
    refusals: dict[str, DisplayError] = {}
    for name in _candidates(app):
        try:
            backend = app.plugins.get(name) or _load(name)
            assert isinstance(backend, Backend)
            device = backend.open_device(request)
        except DisplayError as error:
            refusals[name] = error
            continue
        reason = " ".join(f"{each!r} was passed over. {error}" for each, error in refusals.items()) or None
        if reason:
            _log.info("This app draws with %r. %s", name, reason)
        return Choice(backend, device, reason)
    if len({str(error) for error in refusals.values()}) == 1:
        raise next(iter(refusals.values()))
    raise DisplayError("No back end can draw here." + "".join(f"\n{name}: {why}" for name, why in refusals.items()))


def refuse_in_a_fork() -> None:
    """Refuse to draw in a forked process, which has none of the driver's threads, and would wait for them for ever."""
    _process.has_drawn = True
    if _process.is_fork:
        raise DisplayError(
            "This process is a fork of one that has drawn, so it cannot draw. "
            'Start it with multiprocessing\'s "spawn", as in AsyncVectorEnv(..., context="spawn").'
        )


def in_a_fork() -> bool:
    return bool(_process.is_fork)


def _candidates(app: App) -> list[str]:
    loaded = sorted(name for name, plugin in app.plugins.items() if isinstance(plugin, Backend))
    if word := os.environ.get("ANCON_RENDERER", "").strip().lower():
        known = loaded if _PREFIX + word in loaded else sorted({*loaded, *_installed()})
        if _PREFIX + word not in known:
            words = [name.removeprefix(_PREFIX) for name in known]
            raise DisplayError(
                f"ANCON_RENDERER is {word!r}, and this game has the back ends {', '.join(words) or 'none'}. "
                f"Unset it, or install ancon-{_PREFIX}{word}.{suggest(word, words)}"
            )
        return [_PREFIX + word]
    if not (names := loaded or _installed()):
        raise DisplayError("The renderer has no back end. Install ancon-render-gl, or ancon-render-wgpu on macOS.")
    return names


def _installed() -> list[str]:
    from importlib.metadata import entry_points

    return sorted(name for name in entry_points(group="ancon.plugins").names if name.startswith(_PREFIX))


def _load(name: str) -> Backend:
    from importlib.metadata import entry_points

    try:
        backend = entry_points(group="ancon.plugins")[name].load()()
    except (Exception, SystemExit) as error:
        raise DisplayError(f"The plugin {name!r} cannot be loaded: {error!r}. Reinstall it.") from error
    if not isinstance(backend, Backend):
        raise DisplayError(f"The plugin {name!r} is not a back end. Give it a name that does not start {_PREFIX!r}.")
    return backend
