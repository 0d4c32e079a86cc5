"""What windows and offscreen contexts have in common."""

import threading
from collections.abc import Mapping

from ancon_scene import DisplayError

GL_VERSION = (4, 5)
_thread = threading.local()  # Mirrors the driver's own per-thread state.


class Context:
    """An OpenGL 4.5 core context."""

    def make_current(self) -> None:
        previous: Context | None = getattr(_thread, "context", None)
        if previous is not None and type(previous) is not type(self):
            previous._release()  # EGL and GLX each refuse a thread that the other holds.
        _thread.context = None
        if not self._bind():
            raise DisplayError(
                "This app's OpenGL context cannot be used on this thread, most likely because another holds it. "
                "Draw each app from one thread."
            )
        _thread.context = self

    @staticmethod
    def release_current() -> None:
        if (current := getattr(_thread, "context", None)) is not None:
            current._release()
            _thread.context = None

    def close_when_safe(self) -> None:
        """Close it, from any thread, even in the middle of another app's frame."""
        self.close()

    def close(self) -> None:
        if getattr(_thread, "context", None) is self:
            self.release_current()
        self._destroy()

    def shared(self) -> "Context | None":
        """A second context that shares this one's programs, for another thread, or None if the driver gives none."""
        return None

    def address_of(self, function: str) -> int | None:
        raise NotImplementedError

    def native_handles(self) -> Mapping[str, int | str]:
        raise NotImplementedError

    def _bind(self) -> bool:
        raise NotImplementedError

    def _release(self) -> None:
        raise NotImplementedError

    def _destroy(self) -> None:
        raise NotImplementedError


def too_old(context: Context | None) -> DisplayError:
    """The error for a driver that refuses 4.5. `context` is one of any older version, if the driver gave one."""
    from ancon_gl._api import Gl

    found = "this driver offers no OpenGL at all"
    if context is not None:
        try:
            context.make_current()
            info = Gl(context.address_of).info
            found = f"{info.renderer} offers {info.version}"
        finally:
            context.close()
    return DisplayError(
        f"Ancon needs OpenGL {GL_VERSION[0]}.{GL_VERSION[1]}, and {found}. Update the graphics driver. "
        "Or install ancon-render-wgpu, and load 'render'. On Linux, LIBGL_ALWAYS_SOFTWARE=1 draws without the GPU."
    )
