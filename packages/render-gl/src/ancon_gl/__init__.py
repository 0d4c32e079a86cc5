"""The renderer's back end on OpenGL 4.5. Games reach it through `ancon_scene.Display`."""

from ancon_render import RenderSettings

__all__ = ["RenderSettings"]
