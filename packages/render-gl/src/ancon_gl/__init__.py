"""The window, input devices and OpenGL renderer. Games reach it through `ancon_scene.Display`."""

from ancon_gl._settings import RenderSettings

__all__ = ["RenderSettings"]
