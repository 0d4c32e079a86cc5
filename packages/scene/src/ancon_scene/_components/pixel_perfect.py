"""A camera for pixel art."""

from ancon import Behaviour, check, disallow_multiple, engine_hook, require, vec2
from ancon_scene._components.camera import Camera, PixelGrid
from ancon_scene._display import Display, _size


@disallow_multiple
@require(Camera)
class PixelPerfect(Behaviour):
    """Makes its camera show each pixel of the art as a whole number of the screen's, at any size of window.

    It sets the camera's `height` and `viewport`. The camera, sprites and tile maps are drawn at the nearest pixel of
    the art, and their transforms are left alone.
    """

    __slots__ = ("_letterbox", "_pixels_per_metre", "_size")

    size = check.Field(_size)
    """The width and height, in pixels of the art, that must be in view."""
    pixels_per_metre = check.Field(check.number, least=1e-3, most=1e6)
    """That of the game's sprites and tiles."""
    letterbox = check.Field(check.flag)
    """Whether the rest of the window shows `Environment.clear_color`, rather than more of the world."""

    def __init__(
        self, size: tuple[int, int] = (320, 180), *, pixels_per_metre: float = 16, letterbox: bool = False
    ) -> None:
        self.size, self.pixels_per_metre, self.letterbox = size, pixels_per_metre, letterbox

    @property
    def zoom(self) -> int:
        """Pixels of the screen across one of the art: the most at which `size` fits, and at least 1."""
        width, height = self._surface()
        return max(min(width // self.size[0], height // self.size[1]), 1)

    @engine_hook
    def on_enable(self) -> None:
        self._fit()

    @engine_hook
    def on_disable(self) -> None:
        if camera := self.entity.get(Camera):
            camera._grid = None

    def render(self) -> None:
        self._fit()

    def _surface(self) -> tuple[int, int]:
        camera = self.entity[Camera]
        if camera.target is not None:
            width, height = camera.target.size
        elif display := self.app.get(Display):
            width, height = display.resolution or display.pixel_size
        else:
            width, height = self.app.size
        return width, height

    def _fit(self) -> None:
        camera, zoom, (across, down) = self.entity[Camera], self.zoom, self._surface()
        if not (across and down):  # It is minimised.
            return
        width, height = across, down
        if self.letterbox:
            width, height = min(self.size[0] * zoom, across), min(self.size[1] * zoom, down)
        left, top = (across - width) // 2, (down - height) // 2
        camera.viewport = left / across, top / down, width / across, height / down
        pixel = 1 / (zoom * self.pixels_per_metre)
        camera.height = height * pixel
        camera._grid = PixelGrid(self.pixels_per_metre, vec2(width % 2, height % 2) * (pixel / 2))
