"""What the whole scene shares."""

from ancon import App, Saveable, Service, check
from ancon_scene._color import rgb, rgba


class Environment(Service, Saveable):
    """`app[Environment]`: ambient light, the background and fog. Colours are sRGB."""

    __slots__ = ("_ambient_color", "_clear_color", "_fog_color", "_fog_far", "_fog_near")

    ambient_color = check.Field(check.optional(rgb))
    """Even light from all sides, added to the sky's. With None, a dim grey if there is no sky, and else none."""
    clear_color = check.Field(rgba)
    """The background where there is no sky."""
    fog_color = check.Field(check.optional(rgb))
    """What distant things fade to. With None, the sky behind them, or else the background."""
    fog_near = check.Field(check.number, least=0)
    """Metres from the camera at which fog begins."""
    fog_far = check.Field(check.optional(check.number), above=0)
    """Metres at which nothing but fog is left, or None for no fog."""

    def __init__(self, app: App) -> None:
        self.ambient_color = self.fog_color = self.fog_far = None
        self.clear_color = (0.1, 0.11, 0.13)
        self.fog_near = 0.0
