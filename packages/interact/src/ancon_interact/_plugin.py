"""Joins picking and gestures to an app."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_interact._events import MESSAGES
from ancon_interact._gestures import Gestures
from ancon_interact._picking.meshes import MeshTester
from ancon_scene import HitTesters


class InteractPlugin(Plugin):
    """Lets pointers hit meshes, and turns what they do into messages."""

    name = "interact"
    api = 1
    messages = tuple(MESSAGES.values())

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Provide `Gestures`, and add the stage "interact.pointers"."""
        gestures = Gestures(app)
        app.provide(gestures)
        app[HitTesters].add(MeshTester(app))
        app.add_system(
            gestures._update,
            Phase.UPDATE,
            name="interact.pointers",
            after="physics.interpolate",
            before="behaviours.update",
        )
