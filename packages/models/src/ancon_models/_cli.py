"""The package's commands."""

from argparse import Namespace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ancon import App, Commands, PluginError
from ancon_models._instance import ModelInstance
from ancon_models._viewer import stage


def add_commands(commands: Commands) -> None:
    view = commands.add("view", _view, summary="Show a model. Drag to orbit, and scroll to zoom.", makes_app=True)
    view.add_argument("model", type=Path, help="a .glb, .gltf, .fbx, .obj or .dae file")
    view.add_argument("--yaw", type=float, default=25, metavar="DEGREES", help="look from this far right of +Z")
    view.add_argument("--pitch", type=float, default=15, metavar="DEGREES", help="look from this far above")


def _view(arguments: Namespace) -> None:
    installed = entry_points(group="ancon.plugins")
    if "render-gl" not in installed.names:
        raise PluginError("ancon view needs a renderer, and none is installed. Install the package ancon-render-gl.")
    importers = [entry.name for entry in installed if entry.name != "models" and _imports_models(entry)]
    with App(arguments.model.name, plugins=["models", "render-gl", *importers]) as app:
        model = app.world.spawn(arguments.model.stem, ModelInstance(arguments.model.absolute()))
        stage(model, arguments.yaw, arguments.pitch)
        app.run(1 if app.headless and arguments.frames is None else None)


def _imports_models(entry: EntryPoint) -> bool:
    try:
        return hasattr(entry.load(), "ancon_import_model")
    except Exception:  # The `ancon` command has already reported each plugin that cannot be loaded.
        return False
