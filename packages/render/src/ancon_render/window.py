"""The GLFW window that a back end draws in. Importing this loads GLFW, so a back end does so only for a window."""

from ancon_render._window.glfw_library import glfw
from ancon_render._window.native import NativeWindow

__all__ = ["NativeWindow", "glfw"]
