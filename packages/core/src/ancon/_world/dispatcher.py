"""Delivers all messages and callbacks to a game's code, and handles their errors in one way."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from ancon._world.calls import call, combine, guarded, take_others
from ancon._world.component import LIVE, Component

if TYPE_CHECKING:
    from ancon._app import App
    from ancon._world.entity import Entity


class Dispatcher:
    """`app.dispatcher`: how a plugin calls a game's code. If one receiver raises, the others are still called.

    In a frame, each error goes to `app.on_error`; with none set, the first is raised once the running system
    returns. Between frames, it is raised at the end of `with app.dispatcher:`, or else by the call itself.
    """

    def __init__(self, app: "App") -> None:
        self._app = app
        self._held: list[list[Exception]] = []  # The errors collected in each open block. A frame counts as a block.
        self._in_frame = False
        # Errors that `on_error` itself raised, which must not be passed to it again.
        self._passed_on: list[BaseException] = []

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __enter__(self) -> Self:
        self._held.append([])
        return self

    def __exit__(self, _kind: object, cause: BaseException | None, _traceback: object) -> None:
        if errors := self._held.pop():
            first = combine(errors, cause)
            if cause is None:
                raise first

    def send(self, entity: "Entity", message: str, *args: object) -> None:
        """Call the method named `message` on each running component of `entity` that has one. It may be dead."""
        if entity._alive and (errors := self._deliver(entity, message, args)):
            self._report(errors)

    def call(self, source: Component, function: Callable[..., object], *args: object) -> None:
        """Call a function that the game gave to `source`, as it gives `on_click` to a button."""
        receiver = getattr(function, "__self__", None)
        try:
            with self._app.world._lifecycle:
                if isinstance(receiver, Component) and receiver._ancon_deterministic and receiver.entity:
                    guarded(receiver, function, *args)
                else:
                    function(*args)
        except Exception as error:
            where = f" on the entity {source.entity.name!r}" if source.entity else ""
            name = getattr(function, "__qualname__", "a function")
            error.add_note(f"Raised in {name}, a callback of the {type(source).__name__}{where}.")
            self._report([error])

    def _send_for_script(self, entity: "Entity", message: str, args: tuple[object, ...]) -> None:
        """Send on behalf of a script. The first error is raised to the sender, which may want to catch it."""
        if errors := self._deliver(entity, message, args):
            raise combine([errors[0], *self._unhandled(errors[1:])])

    def _deliver(self, entity: "Entity", message: str, args: tuple[object, ...]) -> list[Exception]:
        errors: list[Exception] = []
        for component in entity._components:
            if hasattr(component, message):
                break
        else:
            return errors
        try:
            with self._app.world._lifecycle:
                for component in entity._components:
                    running = component._ancon_stage & LIVE and entity._alive and entity._in_hierarchy
                    if running and component.entity is entity and hasattr(component, message):
                        try:
                            call(component, message, *args)
                        except Exception as error:
                            errors.append(error)
        except Exception as error:  # From the `on_destroy` of what the receivers destroyed.
            errors.append(error)
        return errors

    def _report(self, errors: list[Exception]) -> None:
        if errors := self._unhandled(errors):
            if not self._held:
                raise combine(errors)
            self._held[-1] += errors

    def _unhandled(self, errors: list[Exception]) -> list[Exception]:
        left = []
        for error in errors:
            try:
                self._handle(error)
            except Exception as raised:
                left.append(raised)
        return left

    def _handle(self, error: Exception) -> None:
        """Give `error` to `app.on_error`, and then those that were raised with it; or raise it."""
        handler = self._app.on_error
        if handler is None or not self._in_frame or any(error is passed for passed in self._passed_on):
            raise error
        try:
            handler(error)
        except Exception as raised:
            self._passed_on.append(raised)
            raise
        for other in take_others(error):
            self._handle(other)
