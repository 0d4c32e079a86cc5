"""The plugin, and the hook by which importers register."""

from ancon import App, AssetFile, Commands, Phase, Plugin, hookimpl, hookspec
from ancon_models._animation.mixer import Mixer
from ancon_models._model import Model


class ModelHooks:
    """What the plugin offers to others."""

    @hookspec(firstresult=True)
    def ancon_import_model(self, file: AssetFile, app: App) -> Model | None:
        """Read `file` as a `Model`, or return None if its format is not yours. Raise `AssetError` if it is damaged.

        Called once per file and app, in the plugins' order with the built-in importers last, until one answers.
        """


class ModelsPlugin(Plugin):
    """Imports models, and plays their clips."""

    name = "models"
    api = 1
    hookspecs = (ModelHooks,)
    messages = ("on_animation_event", "on_animation_finished")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        mixer = Mixer(app)
        app.provide(mixer)
        app.add_system(mixer.update, Phase.UPDATE, name="animation.update", after="behaviours.coroutines")

    @hookimpl(trylast=True)
    def ancon_import_model(self, file: AssetFile, app: App) -> Model | None:
        if file.path.lower().endswith((".glb", ".gltf", ".vrm")):
            from ancon_models._gltf.reader import read_gltf  # Games with no model files skip this import.

            return read_gltf(file.read(), file, app)
        return None

    @hookimpl
    def ancon_commands(self, commands: Commands) -> None:
        from ancon_models._cli import add_commands

        add_commands(commands)
