"""Widgets' callbacks, which wait until the frame's input is published."""

from collections import deque
from collections.abc import Callable

from ancon import Entity


class Events:
    """So a callback sees the input that the game sees, and may tear down the very menu that called it."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Entity, Callable[..., object], tuple[object, ...]]] = deque()

    def post(self, entity: Entity, listener: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self._waiting.append((entity, listener, arguments))

    def deliver(self, dt: float) -> None:
        while self._waiting:
            entity, listener, arguments = self._waiting.popleft()
            if entity.alive:
                try:
                    listener(*arguments)
                except Exception as error:
                    error.add_note(f"Raised in a callback of the widget on {entity.name!r}.")
                    raise
