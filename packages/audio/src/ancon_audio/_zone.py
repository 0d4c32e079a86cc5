"""A place with its own reverb."""

from ancon import ArgumentError, Component, Vec3Like, check, engine_hook, vec3
from ancon_audio._audio import Audio
from ancon_audio._reverb import Reverb


def _size(value: object, what: str) -> vec3:
    size = check.scale(value, what)
    if min(size) <= 0:
        raise ArgumentError(f"{what} must be above 0 on every axis, not {value!r}.")
    return size


class ReverbZone(Component):
    """While the listener is in its box, a bus has its reverb. The box follows its entity's world pose and scale."""

    __slots__ = ("_blend_distance", "_bus", "_priority", "_reverb", "_size")
    plugin = "audio"

    reverb = check.Field(check.optional(check.instance), kind=Reverb, then="_changed")
    """What the bus has inside it. None makes a dry place within another zone."""
    size = check.Field(_size, then="_changed")
    """The size of the box, in metres, centred on its entity."""
    blend_distance = check.Field(check.number, least=0, then="_changed")
    """Metres outside the box over which it fades out."""
    priority = check.Field(check.integer, then="_changed")
    """Where zones overlap, the higher wins; of equals, the smaller."""

    def __init__(
        self,
        reverb: Reverb | None,
        size: float | Vec3Like = 10.0,
        *,
        blend_distance: float = 2.0,
        priority: int = 0,
        bus: str = "effects",
    ) -> None:
        self.reverb, self.size, self.blend_distance, self.priority = reverb, size, blend_distance, priority
        self.bus = bus

    @property
    def bus(self) -> str:
        """The name of the bus that it acts on."""
        return self._bus

    @bus.setter
    def bus(self, name: str) -> None:
        check.text(name, "ReverbZone.bus")
        if self.attached:
            self.app[Audio].bus(name)._claim_reverb()
        self._bus = name
        self._changed()

    @engine_hook
    def on_attach(self) -> None:
        self.app[Audio].bus(self.bus)._claim_reverb()

    @engine_hook
    def on_enable(self) -> None:
        self.app[Audio]._mixer.zones.add(self)

    @engine_hook
    def on_disable(self) -> None:
        self.app[Audio]._mixer.zones.remove(self)

    def _changed(self) -> None:
        if self.attached:
            self.app[Audio]._mixer.zones.rewrite(self)
