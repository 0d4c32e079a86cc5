"""`app[PlayerSettings]`."""

import logging
import math
import numbers
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, cast

from ancon import AnconError, App, ArgumentError, NotFoundError, Phase, check, suggest
from ancon_save._errors import SaveError
from ancon_save._files import document, storage
from ancon_save._saves import Saves

_T = TypeVar("_T")
_log = logging.getLogger("ancon.save")
MAX_BYTES = 2**20  # It is written whole, in a frame, after each change.
_FILE, _STAGE = "settings.json", "settings.write"
_DEBOUNCE_SECONDS = 1.0  # A debounce delay, so that dragging a slider causes one write.


class _Setting(NamedTuple):
    default: Any
    options: tuple[Any, ...] | None
    apply: Callable[[Any], object] | None


class PlayerSettings:
    """What the player chose, such as the volume, kept in `settings.json` in the player's folder.

    They belong to no save, and no load or rollback changes them. A bad file never stops the game from starting.
    """

    __slots__ = ("_app", "_damaged", "_settings", "_stored", "_until_write", "_values")
    plugin = "save"

    def __init__(self, app: App) -> None:
        self._app, self._damaged = app, False
        self._settings: dict[str, _Setting] = {}
        self._values: dict[str, Any] = {}
        self._stored: dict[str, Any] | None = None  # The file's content, including settings that are not defined.
        self._until_write: float | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def path(self) -> Path:
        """The file, which is written a second after the last change, and when the app closes."""
        return self._app[Saves].folder / _FILE

    def define(
        self,
        name: str,
        default: _T,
        apply: Callable[[_T], object] | None = None,
        *,
        options: Iterable[_T] | None = None,
    ) -> _T:
        """Define a setting, and return its value: the player's, or else `default`.

        Args:
            name: Its key in the file. Defining it again replaces the rest.
            default: A bool, int, float or str, or a tuple of those. Without `options`, values must be of its kind.
            apply: Called with the value now, and at each change. It may refuse one by raising an `AnconError`.
            options: The only values that it may have. They may be of different kinds, and one may be None.
        """
        what = f"The setting {check.text(name, 'The name of a setting')!r}"
        if not (apply is None or callable(apply)):
            raise ArgumentError(f"{what} must be applied by a function, not {apply!r}. Pass it without calling it.")
        if options is not None and (isinstance(options, str) or not isinstance(options, Iterable)):
            raise ArgumentError(f"{what} must have a list of options, not {options!r:.60}.")
        setting = _Setting(default, None if options is None else tuple(options), apply)
        for option in setting.options or ():
            if option is not None:
                _like(option, option, what)
        setting = setting._replace(default=_checked(setting, default, what))
        stored, taken = self._read(), False
        if name in stored:
            try:
                self._take(name, setting, stored[name])
                taken = True
            except AnconError as error:
                _log.warning("%s in %s is not used, and has its default. %s", what, self.path, error)
        if not taken:
            self._take(name, setting, default)
        self._settings[name] = setting
        value: _T = self._values[name]
        return value

    def __getitem__(self, name: str) -> Any:
        self._find(name)
        return self._values[name]

    def __setitem__(self, name: str, value: object) -> None:
        self.set(name, value)

    def __contains__(self, name: object) -> bool:
        return name in self._settings

    def set(self, name: str, value: object) -> None:
        """As `settings[name] = value`, for a callback: apply it, and keep it."""
        setting, stored = self._find(name), self._read()
        value = _checked(setting, value, f"The setting {name!r}")
        if value != self._values[name] or stored.get(name, value) != value:
            _dump(stored | {name: value})
            self._take(name, setting, value)
            stored[name] = value
            self._write_soon()

    def reset(self, name: str | None = None) -> None:
        """Give a setting, or with None each that is defined, its default. It then follows later defaults too."""
        for each in list(self._settings) if name is None else [name]:
            setting = self._find(each)
            if self._values[each] != setting.default:
                self._take(each, setting, setting.default)
            if each in (stored := self._read()):
                del stored[each]
                self._write_soon()

    def save(self) -> None:
        """Write the file now. Unlike the writes that happen by themselves, a failure raises `SaveError`."""
        data = _dump(self._read())
        if self._until_write is not None:
            self._until_write = None
            self._app.remove_system(_STAGE)
        storage.write(self._app[Saves]._target(_FILE), data, back_up=lambda _: self._damaged)
        self._damaged = False

    def _find(self, name: str) -> _Setting:
        if check.text(name, "The name of a setting") not in self._settings:
            raise NotFoundError(
                f"There is no setting {name!r}. Call define({name!r}, default) first.{suggest(name, self._settings)}"
            )
        return self._settings[name]

    def _take(self, name: str, setting: _Setting, value: object) -> None:
        """`apply` may read this setting, and sees the new value."""
        value, before = _checked(setting, value, f"The setting {name!r}"), (dict(self._settings), dict(self._values))
        self._settings[name], self._values[name] = setting, value
        try:
            if setting.apply is not None:
                setting.apply(value)
        except BaseException:
            self._settings, self._values = before
            raise

    def _read(self) -> dict[str, Any]:
        if self._stored is None:
            self._stored, saves = {}, self._app[Saves]
            try:
                if saves.exists(_FILE):
                    with saves._find(_FILE).open() as stream:
                        data = _within_limit(stream.read(MAX_BYTES + 1))
                    content = document.read_bytes(data, document.SETTINGS).content
                    self._stored = document.fields(content, "The file", {"values": dict}).get("values", {})
                    _dump(self._stored)
            except (AnconError, OSError, ValueError) as error:
                self._stored, self._damaged = {}, True
                _log.warning(
                    "%s cannot be read, so every setting has its default. It will be kept as %s.bak. %s",
                    *(self.path, _FILE, error),
                )
        return self._stored

    def _write_soon(self) -> None:
        if self._until_write is None:
            self._app.add_system(self._wait, Phase.LATE_UPDATE, name=_STAGE)
        self._until_write = _DEBOUNCE_SECONDS

    def _wait(self, _dt: float) -> None:
        if self._until_write is not None:
            self._until_write -= self._app.time.unscaled_delta
            if self._until_write <= 0:
                self._flush()

    def _flush(self) -> None:
        try:
            if self._until_write is not None:
                self.save()
        except SaveError as error:
            _log.warning("The player's settings are not kept. %s", error)


def _checked(setting: _Setting, value: object, what: str) -> Any:
    """Validate a value. With options, return the option that equals it, so that an enum or a named tuple keeps its
    type.
    """
    if setting.options is None:
        return _like(setting.default, value, what)
    for option in setting.options:
        with suppress(ArgumentError):
            if value is option or (option is not None and _like(option, value, what) == option):
                return option
    raise ArgumentError(f"{what} must be one of {setting.options!r:.200}, not {value!r:.60}.")


def _like(default: object, value: Any, what: str) -> Any:
    """`value` converted to the plain type of `default`."""
    if isinstance(default, bool):
        return check.flag(value, what)
    if isinstance(default, str):
        return check.text(value, what)
    if isinstance(default, int | float):
        if isinstance(value, bool) or not (
            isinstance(value, numbers.Real) and -math.inf < cast(float, value) < math.inf
        ):
            raise ArgumentError(f"{what} must be a finite number, not {value!r:.60}.")
        if isinstance(default, float):
            return check.number(value, what)
        if value % 1:
            raise ArgumentError(f"{what} must be a whole number, as its default is, not {value!r}. Or define a float.")
        return int(value)  # type: ignore[call-overload]
    if not isinstance(default, tuple):
        raise ArgumentError(f"{what} must be a bool, int, float or str, or a tuple of those, not {default!r:.60}.")
    if not isinstance(value, tuple | list) or len(value) != len(default):
        raise ArgumentError(f"{what} must be {len(default)} values, as in {default!r}, not {value!r:.60}.")
    return tuple(_like(kind, part, what) for kind, part in zip(default, value, strict=True))


def _dump(values: dict[str, Any]) -> bytes:
    return _within_limit(document.dump(document.SETTINGS, {"values": values}))


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise SaveError(f"The player's settings may take {MAX_BYTES:,} bytes. Keep large data in a save.")
    return data
