"""The audio listener component."""

from ancon import Component, disallow_multiple, engine_hook
from ancon_audio._audio import Audio


@disallow_multiple
class AudioListener(Component):
    """Spatial sounds are heard from its entity's world pose. Put one on the camera.

    If several are enabled at the end of a frame, the first is used and a warning names them.
    """

    __slots__ = ()

    plugin = "audio"

    @engine_hook
    def on_enable(self) -> None:
        self.app[Audio]._mixer.space.add_listener(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Audio]._mixer.space.remove_listener(self)
