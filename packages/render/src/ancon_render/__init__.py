"""The renderer, the window and its input devices. Games reach them through `ancon_scene.Display`."""

from ancon_render._descriptors import Stencil
from ancon_render._settings import RenderSettings
from ancon_render._stages import CameraPass, RenderStages

__all__ = ["CameraPass", "RenderSettings", "RenderStages", "Stencil"]
