"""The plugin's entry point."""

from ancon import App, Phase, Plugin, hookimpl
from ancon_audio._audio import Audio


class AudioPlugin(Plugin):
    """Provides `app[Audio]`, and the systems `audio.advance` and `audio.update`."""

    name = "audio"
    api = 1

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        audio = Audio(app)
        app.provide(audio)
        app.add_system(audio._mixer.begin_frame, Phase.INPUT, name="audio.advance", before="behaviours.start")
        app.add_system(audio._mixer.end_frame, Phase.LATE_UPDATE, name="audio.update", after="behaviours.late_update")

    @hookimpl
    def ancon_shutdown(self, app: App) -> None:
        app[Audio]._mixer.close()
