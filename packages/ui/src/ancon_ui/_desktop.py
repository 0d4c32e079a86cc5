"""The window and the clipboard, with or without a renderer."""

from functools import cached_property

from ancon import App
from ancon_scene import Display


class Desktop:
    def __init__(self, app: App) -> None:
        self._app = app
        self._clipboard = ""

    @cached_property
    def _display(self) -> Display | None:
        return self._app.get(Display)

    @property
    def size(self) -> tuple[int, int]:
        """The window's size, in the pixels that the cursor and overlays use."""
        return self._display.size if self._display else self._app.size

    @property
    def density(self) -> float:
        """Framebuffer pixels per window pixel."""
        return (self._display.pixel_size[0] / self._display.size[0] or 1.0) if self._display else 1.0

    @property
    def scale(self) -> float:
        """How much the desktop wants interfaces enlarged."""
        return self._display.scale if self._display else 1.0

    @property
    def metrics(self) -> object:
        """Changes when `size`, `density` or `scale` does."""
        display = self._display
        return (display.size, display.pixel_size, display.scale) if display else self._app.size

    @property
    def shows_overlays(self) -> bool:
        """Whether overlays are drawn. If not, as on a headset's mirror, they take no input."""
        return self._display is None or self._display.show_overlays

    @property
    def clipboard(self) -> str:
        return self._display.clipboard if self._display else self._clipboard

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        if self._display:
            self._display.clipboard = text
        else:
            self._clipboard = text
