"""Widgets' callbacks, which wait until the frame's input is published."""

from collections import deque
from collections.abc import Callable

from ancon import App, Component, Entity


class CallbackQueue:
    """Queues callbacks, so that each sees the same input as the game, and may destroy the menu that called it."""

    def __init__(self, app: App) -> None:
        self._dispatcher = app.dispatcher
        self._waiting: deque[tuple[Entity, Component, Callable[..., object], tuple[object, ...]]] = deque()

    def post(self, widget: Component, listener: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self._waiting.append((widget.entity, widget, listener, arguments))

    def deliver(self, dt: float) -> None:
        while self._waiting:
            entity, widget, listener, arguments = self._waiting.popleft()
            if entity.alive:
                self._dispatcher.call(widget, listener, *arguments)
