"""The base of the components that `Scene` lists."""

from ancon import Component, engine_hook
from ancon_scene._tables.scene import Scene


class Listed(Component):
    """In `app[Scene]` for as long as it runs."""

    __slots__ = ()

    @engine_hook
    def on_enable(self) -> None:
        self.app[Scene]._enter(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Scene]._leave(self)
