"""`ancon run --record`."""

import logging
from pathlib import Path

from ancon import App, NotFoundError, Phase, PluginError

_log = logging.getLogger("ancon.tools")
_FPS = 25  # A GIF counts in hundredths of a second, so 30 would be uneven.


class Recording:
    """Captures the window by the game's unscaled clock, so that the file plays at its true speed."""

    def __init__(self, app: App, path: Path) -> None:
        try:
            from ancon_scene import Display, VideoRecorder

            self._display = app[Display]
        except (ImportError, NotFoundError):
            raise PluginError("--record needs a renderer. Install one, and name it among the game's plugins.") from None
        self._app, self._recorder = app, VideoRecorder(path, fps=_FPS)
        self._due = 0.0  # Frames that the file is behind.
        self._stopped = False
        app.add_system(self._take, Phase.GUI, name="tools.record", after="render.present")

    def _take(self, _dt: float) -> None:
        self._due += self._app.time.unscaled_delta * _FPS
        picture = self._display.screenshot() if self._due > 1e-6 and not self._stopped else None
        while picture is not None and self._due > 1e-6 and not self._stopped:
            self._recorder.add(picture)
            self._due -= 1
            if self._recorder.full:
                self._stopped = True
                _log.warning("The recording has reached its limit, and ends here. An .mp4 has none.")

    def close(self) -> None:
        self._recorder.close()
