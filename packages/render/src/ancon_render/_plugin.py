"""Joins the renderer to an app."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from ancon import App, Phase, Plugin, hookimpl
from ancon_render._display import RenderDisplay
from ancon_render._settings import RenderSettings
from ancon_render._stages import RenderStages
from ancon_render._window.pacing import WindowPacing
from ancon_scene import Display


class RenderPlugin(Plugin):
    """Provides `app[Display]` and `app[RenderStages]`. The window and the device are made when first needed."""

    name = "render"
    api = 1
    provides = ("renderer",)
    former_names = ("render-gl",)  # That was the whole renderer in the first release.

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        """Add the stages "window.poll", "render.draw" and "render.present"."""
        display = self._display = RenderDisplay(app, app.settings(RenderSettings))
        app.provide(display, Display)
        app.provide(RenderStages())
        app.assets.add_preparer(display.preload)
        app.add_system(display.poll, Phase.INPUT, name="window.poll", before="input.snapshot")
        app.add_system(display.draw_frame, Phase.RENDER, name="render.draw", after="behaviours.post_render")
        app.add_system(display.present_frame, Phase.GUI, name="render.present", after="behaviours.on_gui")
        if not app.headless:
            app.frame_source = WindowPacing(display)
        elif app.options.get("screenshot") and not app.options.get("frames"):
            app.add_system(lambda _: app.quit(), Phase.GUI, name="render.quit")

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        """Write the picture that `--screenshot` asked for, and close the window."""
        try:
            if (path := app.options.get("screenshot")) and self._display.has_picture:
                self._display.save_screenshot(path)
        finally:
            self._display.close()

    @hookimpl
    def ancon_run_options(self, parser: ArgumentParser) -> None:
        """Add `--screenshot`."""
        parser.add_argument(
            "--screenshot",
            type=_image_path,
            metavar="FILE",
            help="save the last frame as an image; with --headless and no --frames, that is the first",
        )


def _image_path(word: str) -> Path:
    """Checked before the game runs, and made absolute before it can change directory."""
    if Path(word).suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".tif", ".tiff"):
        raise ArgumentTypeError(f"{word!r} has no suffix of an image; end it in .png or .jpg")
    return Path(word).absolute()
