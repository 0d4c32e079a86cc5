"""The app: one world, its plugins and services, and the loop that runs them."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property, partial
from pathlib import Path
from threading import get_ident
from types import MappingProxyType
from typing import Any, Self, TypeVar

import numpy as np

from ancon._assets.assets import Assets
from ancon._errors import ArgumentError, ErrorHandler, StateError
from ancon._input.input import Input
from ancon._launch import LAUNCH, Launch, asset_roots, listed_plugins, script_folder
from ancon._loop import running
from ancon._loop.frame import Loop
from ancon._loop.signals import SIGNALS
from ancon._loop.sources import FrameSource, RealTime, Unpaced
from ancon._loop.systems import Phase
from ancon._loop.time import Time
from ancon._loop.tracing import NO_SCOPE, Scope, Tracer
from ancon._math import check
from ancon._plugins.host import Host
from ancon._plugins.loading import Catalogue, resolve, survey
from ancon._plugins.plugin import Plugin
from ancon._services import Services
from ancon._world.dispatcher import Dispatcher
from ancon._world.threads import refuse_thread
from ancon._world.world import World

_T = TypeVar("_T")
_PathLike = str | os.PathLike[str]
MAX_SIZE = 16384  # Pixels: the largest render target that every OpenGL 4.5 driver supports.


class App:
    """A game, server or simulation. Apps share nothing, so many can live in one process.

    Args:
        title: The window's title.
        size: The window's, or the offscreen picture's, width and height in pixels.
        vsync: Whether the window waits for the display between frames.
        headless: Open no window and no sound device, and let `run()` go as fast as it can.
        plugins: Names or instances; what they require is added. By default, those under
            `[tool.ancon] plugins` in the game's pyproject.toml, or else all that are installed.
        settings: Instances of plugins' settings classes.
        assets: The folder, or folders, that asset paths start from. By default, the main script's.
        seed: Seeds `random`.
    """

    def __init__(
        self,
        title: str = "Ancon",
        *,
        size: tuple[int, int] = (1280, 720),
        vsync: bool = True,
        headless: bool = False,
        plugins: Iterable[str | Plugin] | None = None,
        settings: Iterable[object] = (),
        assets: _PathLike | Iterable[_PathLike] | None = None,
        seed: int | None = None,
    ) -> None:
        launch = LAUNCH.get() or Launch()
        self._title = check.text(title, "The title")
        self._size = _check_size(size)
        self._vsync = check.flag(vsync, "vsync")
        self._headless = check.flag(headless, "headless") or bool(launch.options.get("headless"))
        if seed is not None:
            self._seed = check.integer(seed, "The seed", least=0)
        self._options = MappingProxyType(dict(launch.options))
        self._closing = self._closed = self._quitting = self._was_quit = self._running = self._in_with = False
        self._handles_signals = False
        self._services = Services(self, settings)
        self._plugins = _choose_plugins(plugins, launch)
        self._host = Host(self._plugins)

        self.time = Time(self.refuse_if_deterministic)
        """The game's clock."""
        self.input = Input()
        """The frame's keys, mouse, gamepads, actions and axes."""
        self.assets = Assets(self, asset_roots(assets), [Path(p.assets) for p in self._plugins.values() if p.assets])
        """Finds and loads files."""
        self.dispatcher = Dispatcher(self)
        """For plugins: delivers messages and callbacks to the game's code."""
        self.world = World(self)
        """The entities."""
        self.stats: dict[str, float] = {}
        """Counts from the last frame, such as "entities". Plugins add their own as "plugin.name"."""
        self.tracer: Tracer | None = None
        """Is told when each scope begins and ends. A profiler sets it."""
        self.on_error: ErrorHandler | None = None
        """If set, it is given each exception from a frame's callbacks and systems, and the frame goes on."""
        self.frame_source: FrameSource = Unpaced(self.time) if self._headless else RealTime(self.time)
        """Paces `run()`. A window or an XR session puts its own here."""
        self._loop = Loop(self)

        with ExitStack() as shutdown:
            shutdown.callback(self.assets._close)
            for name in self._plugins:
                try:
                    self._host.call(name, "ancon_setup", app=self)
                except BaseException as error:
                    if isinstance(error, Exception) and (conflicts := Catalogue().conflicts(name)):
                        error.add_note(conflicts)
                    self._end_world()
                    raise
                shutdown.callback(partial(self._host.call, name, "ancon_shutdown", app=self))
            self._shutdown = shutdown.pop_all()

    def __enter__(self) -> Self:
        self._in_with = True
        self._handles_signals = self._handles_signals or SIGNALS.install()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.close()
        finally:
            if self._handles_signals:
                self._handles_signals = False
                SIGNALS.uninstall()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    # How it was made

    @property
    def title(self) -> str:
        """The title that it was made with. `Display.title` is the window's own."""
        return self._title

    @property
    def size(self) -> tuple[int, int]:
        """The size that it was made with. `Display.size` follows the window."""
        return self._size

    @property
    def vsync(self) -> bool:
        """Whether it was made with vsync. `Display.vsync` changes it."""
        return self._vsync

    @property
    def headless(self) -> bool:
        """Whether it runs without a window and a sound device."""
        return self._headless

    @property
    def options(self) -> Mapping[str, Any]:
        """The flags of the `ancon` command that started it, by their argparse names; else empty."""
        return self._options

    @property
    def plugins(self) -> Mapping[str, Plugin]:
        """The loaded plugins by name, in order."""
        return MappingProxyType(self._plugins)

    @property
    def hooks(self) -> Any:
        """Calls a hook on every plugin: `app.hooks.name(**arguments)` gives their results, in order."""
        return self._host.hooks

    @cached_property
    def random(self) -> "np.random.Generator":
        """A NumPy generator, seeded by `seed`."""
        return np.random.default_rng(self._seed)

    @cached_property
    def _seed(self) -> int:
        """With none given, it is drawn at first use, so that forked processes differ. A rollback needs it again."""
        return int.from_bytes(os.urandom(16))

    # Services

    def _repr_png_(self) -> bytes | None:
        """For Jupyter: the picture of the first service that has one, which is the renderer's."""
        shows = (getattr(service, "_repr_png_", None) for service in (() if self.closed else self.services))
        return next((show() for show in shows if show), None)

    def __getitem__(self, kind: type[_T]) -> _T:
        """The service of class `kind`. Raises `NotFoundError` when no plugin provides it."""
        try:
            return self._services.provided[kind]  # type: ignore[no-any-return]
        except KeyError:
            return self._services.require(kind)

    def get(self, kind: type[_T]) -> _T | None:
        """The service of class `kind`, or None."""
        return self._services.get(kind)

    def provide(self, service: object, kind: type | None = None) -> None:
        """Make `service` what `app[kind]` gives. `kind` is its own class unless given."""
        self._services.provide(service, kind)

    @property
    def services(self) -> tuple[object, ...]:
        """Every service so far, oldest first."""
        return tuple({id(service): service for service in self._services.provided.values()}.values())

    def settings(self, kind: type[_T]) -> _T:
        """The instance of `kind` that the app was made with, or else `kind()`."""
        return self._services.settings(kind)

    # Systems

    def add_system(
        self,
        system: Callable[[float], object],
        phase: Phase,
        *,
        name: str,
        before: str | Iterable[str] = (),
        after: str | Iterable[str] = (),
    ) -> None:
        """Call `system(dt)` in `phase`: last, unless `before` or `after` name other systems.

        Names that no system has are ignored, so a plugin can order itself against an optional one.
        """
        self._loop.schedule.add(system, phase, name, before, after)

    def remove_system(self, name: str) -> None:
        """Stop calling the system named `name`."""
        self._loop.schedule.remove(name)

    def systems(self, phase: Phase) -> tuple[str, ...]:
        """The names of the systems in `phase`, in the order in which they run."""
        return self._loop.schedule.names[check.instance(phase, "The phase", Phase)]

    def may_call(self, callback: str) -> bool:
        """For plugins: False if no behaviour is to get that per-frame callback, such as "on_gui", as things stand."""
        lifecycle = self.world._lifecycle
        if callback not in lifecycle.call_lists:
            check.choice(callback, "The callback", lifecycle.call_lists)
        return bool(lifecycle.unstarted) or not lifecycle.call_lists[callback].idle

    @property
    def phase(self) -> Phase | None:
        """The phase that is running, or None between frames."""
        return self._loop.phase

    def scope(self, name: str) -> AbstractContextManager[None]:
        """Name a block for the profiler: `with app.scope("pathfinding"):`. Nearly free when there is none."""
        return NO_SCOPE if self.tracer is None else Scope(self.tracer, name)

    def refuse_if_deterministic(self, what: str) -> None:
        """Raise if a `@deterministic` behaviour is the caller. Guard any value that a replay could not repeat."""
        reader = self.world._deterministic
        if reader is not None:
            raise StateError(
                f"{type(reader).__name__} is @deterministic, so it may not read {what}. "
                "Read that in another behaviour and hand it over as input, or drop the decorator."
            )

    # Threads

    def call_soon(self, function: Callable[..., _T], *args: object) -> Future[_T]:
        """From any thread: have `function(*args)` called at the start of the next frame, on the thread that runs it.

        The future gets its result or its error, or is cancelled if the app closes first. An error is also the frame's,
        as any callback's is.
        """
        return self._loop.inbox.post(function, args)

    def refuse_if_other_thread(self) -> None:
        """Raise if another thread is running the app or changing its world. Guard a plugin's calls with it."""
        thread = self.world._lifecycle.claim.thread
        if thread and thread != get_ident():
            refuse_thread()

    # Running

    def step(self, dt: float = 1 / 60, *, render: bool = True) -> None:
        """Run one frame of `dt` seconds, with as many fixed steps as that takes. It reads no clock."""
        self._require_open()
        self._loop.run_frame(check.number(dt, "dt", least=0), render=render, most_fixed_steps=math.inf)

    def step_fixed(self, count: int = 1) -> None:
        """Run the fixed phase alone, now, as after a rollback in `update`. `time.tick` and `time.elapsed` go on."""
        self._require_open()
        self._loop.run_extra_fixed_steps(check.integer(count, "The count of steps", least=0))

    def run(self, frames: int | None = None, *, real_time: bool = False) -> None:
        """Run until `quit()`, the window closes, or `frames` frames. With `real_time`, a headless app keeps the pace.

        The app is then closed, unless it is in a `with` block, which does that itself. Ctrl-C and SIGTERM end it
        after the frame too, and are then raised, as `KeyboardInterrupt` and `SystemExit`.
        """
        running.run(self, frames, real_time)

    async def run_async(self, frames: int | None = None, *, real_time: bool = False) -> None:
        """As `run`, under asyncio. Other tasks run between frames, and may change the world. Cancelling it ends it."""
        await running.run_async(self, frames, real_time)

    def quit(self) -> None:
        """End `run()` after this frame."""
        self._quitting = True

    @property
    def quitting(self) -> bool:
        """Whether `quit()`, the window or `--frames` has ended the game: the condition for a loop of `step` calls."""
        return self._quitting or self._was_quit or self.time.frame >= (self._options.get("frames") or math.inf)

    def first_state(self, kind: type) -> dict[str, Any] | None:
        """For plugins: the initial `save_state()` of a saveable `Service`, or None for any other object."""
        return self._services.first_state(kind)

    @property
    def closed(self) -> bool:
        """Whether `close` has emptied the world. It is true while the plugins shut down."""
        return self._closed

    @property
    def closing(self) -> bool:
        """Whether `close` has begun, so that `on_destroy` can tell the end of the game from a death."""
        return self._closing

    def close(self) -> None:
        """Destroy every entity, then shut the plugins down in reverse order. Safe to repeat."""
        self._require_idle("An app cannot be closed from inside its own frame or callbacks. Call app.quit().")
        with SIGNALS, self.world._lifecycle.claim:
            if not self._closed:
                with self._shutdown:
                    self._end_world()

    def _end_world(self) -> None:
        self._closing = True
        self._loop.inbox.close()
        self.assets._stop_loading()
        try:
            self.world.clear()
        finally:  # Entities that on_destroy spawned are destroyed too, and may not spawn more.
            self._closed = True
            self.world.clear()

    def _require_idle(self, complaint: str) -> None:
        lifecycle = self.world._lifecycle
        if lifecycle.claim.runs:
            self.refuse_if_other_thread()
        if self._running or lifecycle.busy:
            raise StateError(complaint)

    def _require_open(self) -> None:
        if self._closed:
            raise StateError("This app is closed. Make a new App, or use `with App() as app:` to go on after run().")

    def _shared(self) -> list[object]:
        """What a copied component should refer to rather than copy."""
        own = [self.time, self.input, self.assets, self.stats, self.world.layers, self.world.table]
        return [*own, vars(self).get("random"), *self._plugins.values(), *self.services]


def _check_size(size: object) -> tuple[int, int]:
    width, height = (
        check.integer(side, "Each side of size", least=1, most=MAX_SIZE)
        for side in check.array(size, "size", (2,), np.int64).tolist()
    )
    return width, height


def _choose_plugins(given: Iterable[str | Plugin] | None, launch: Launch) -> dict[str, Plugin]:
    catalogue = Catalogue()
    if given is None:
        given = listed_plugins(script_folder())
        if given is None:  # The game did not ask for these plugins by name, so a broken one must not stop it.
            working, faults = survey(catalogue, Host)
            for fault in faults:
                logging.getLogger("ancon").warning("%s", fault)
            given = working.values()
    elif isinstance(given, str) or not isinstance(given, Iterable):
        raise ArgumentError(f"plugins must be a list. Write plugins=[{given!r}].")
    return resolve([*given, *launch.plugins], catalogue)
