"""The plugin, and the hook by which importers register."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ancon import App, AssetFile, Commands, Entity, Floats, LayerMask, Phase, Plugin, hookimpl, hookspec
from ancon_models._animation.system import AnimationSystem
from ancon_models._convert import convert_model
from ancon_models._instance import rebuilding
from ancon_models._model import InstanceRebuilder, Model
from ancon_scene import Look, StandardMaterial


class ModelHooks:
    """What the plugin offers to others."""

    @hookspec(firstresult=True)
    def ancon_import_model(self, file: AssetFile, app: App) -> Model | None:
        """Read `file` as a `Model`, or return None if its format is not yours. Raise `AssetError` if it is damaged.

        Called once per file and app, in the plugins' order with the built-in importers last, until one answers.
        """

    @hookspec
    def ancon_find_ground(
        self, app: App, origins: Floats, distance: float, layers: LayerMask, owners: Sequence[Entity]
    ) -> tuple[Floats, Floats] | None:
        """For `FootIK`: how many metres straight below each of the (n, 3) `origins` your ground is, and its normals.

        Give infinity where there is none on `layers` within `distance`. `owners` has the character of each origin,
        which must not count as ground. It is called once a frame for all feet with the same layers, and the nearest
        answer counts.
        """


class ModelsPlugin(Plugin):
    """Imports models, and plays their clips."""

    name = "models"
    api = 1
    hookspecs = (ModelHooks,)
    messages = ("on_animation_event", "on_animation_finished", "on_animation_state")

    @hookimpl
    def ancon_setup(self, app: App) -> None:
        system = AnimationSystem(app)
        app.provide(system)
        app.provide(InstanceRebuilder(rebuilding))
        app.assets.add_preparer(partial(_prepare, app, system))
        app.add_system(system.update, Phase.UPDATE, name="animation.update", after="behaviours.coroutines")

    @hookimpl(trylast=True)
    def ancon_import_model(self, file: AssetFile, app: App) -> Model | None:
        from ancon_models._gltf.reader import read_gltf  # Games with no model files skip this import.

        if file.path.lower().endswith((".glb", ".gltf", ".vrm")):
            return read_gltf(file.read(), file, app)
        if file.path.lower().endswith(".stl"):
            from ancon_models._stl import read_stl

            return read_stl(file)
        glb = convert_model(file)
        return None if glb is None else read_gltf(glb, file, app)

    @hookimpl
    def ancon_commands(self, commands: Commands) -> None:
        from ancon_models._cli import add_commands  # Games skip importing the viewer.

        add_commands(commands)


def _prepare(app: App, system: AnimationSystem, things: Sequence[object]) -> Iterator[Callable[[], object] | None]:
    for model in things:
        if isinstance(model, Model):
            yield from system.prepare(model)
            for node in model.nodes.values():
                for mesh, material in node.parts:
                    skinned = node.skin is not None and mesh.joints is not None
                    look = Look(mesh, material or StandardMaterial(), skinned, bool(mesh.blend_shapes))
                    yield from app.assets.prepare([look])
