"""Joins XR to an app."""

from argparse import ArgumentParser

from ancon import App, Phase, Plugin, hookimpl
from ancon_xr._settings import XrSettings
from ancon_xr._xr import Xr


class XrPlugin(Plugin):
    """Provides `app[Xr]`. Nothing of OpenXR is imported until a session is started or probed."""

    name = "xr"
    api = 1
    after = ("renderer",)

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Add the stages "xr.track", "xr.claim" and "xr.draw"."""
        xr = self._xr = Xr(app, app.settings(XrSettings))
        app.provide(xr)
        app.add_system(xr._track, Phase.INPUT, name="xr.track", after="window.poll", before="input.snapshot")
        app.add_system(
            xr._stereo.claim, Phase.RENDER, name="xr.claim", after="behaviours.post_render", before="render.draw"
        )
        app.add_system(xr._draw, Phase.RENDER, name="xr.draw", after=("xr.claim", "render.draw"))

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        """End the session, while the GL context is still there."""
        self._xr.stop()

    @hookimpl
    def ancon_run_options(self, parser: ArgumentParser) -> None:
        """Add `--simulate-xr`."""
        parser.add_argument("--simulate-xr", action="store_true", help="play an XR game with the mouse and keys")
