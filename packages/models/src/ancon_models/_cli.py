"""The package's commands."""

from argparse import Namespace
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ancon import App, ArgumentError, Commands, PluginError, atomic_write
from ancon_models._convert import convert_model
from ancon_models._instance import ModelInstance
from ancon_models._viewer import ClipPlayer, VariantChooser, stage
from ancon_scene import Display, Quality


def add_commands(commands: Commands) -> None:
    view = commands.add("view", _view, summary="Show a model. Drag to orbit, and scroll to zoom.", makes_app=True)
    view.add_argument("model", type=Path, help="a .glb, .gltf, .fbx, .obj, .dae or .stl file")
    view.add_argument("--yaw", type=float, default=30, metavar="DEGREES", help="look from this far right of +Z")
    view.add_argument("--pitch", type=float, default=20, metavar="DEGREES", help="look from this far above")
    view.add_argument("--clip", metavar="NAME", help="the clip to play; the first by default")
    view.add_argument("--time", type=float, metavar="SECONDS", help="pause the clip this far in")
    view.add_argument("--variant", metavar="NAME", help="the variant of its materials to show")
    view.add_argument(
        "--quality",
        choices=(*Quality.PRESETS, "auto"),
        default="auto",
        help="the preset; by default the one that suits the GPU",
    )
    convert = commands.add("convert", _convert, summary="Convert an FBX, OBJ or DAE model to a GLB file.")
    convert.add_argument("model", type=Path, help="a .fbx, .obj or .dae file")
    convert.add_argument("output", type=Path, nargs="?", help="the .glb to write; by default, beside the model")
    convert.add_argument("--force", action="store_true", help="replace the output if it exists")


def _convert(arguments: Namespace) -> None:
    from ancon_models._gltf.reader import read_gltf

    with App(headless=True, plugins=[]) as app:
        file = app.assets.find(arguments.model.absolute())
        output = arguments.output or arguments.model.with_suffix(".glb")
        if output.suffix.lower() != ".glb":
            raise ArgumentError(f"The output, {str(output)!r}, must end in .glb. Give a file's name.")
        if output.exists() and not arguments.force:
            raise ArgumentError(f"{output} exists. Give another name, or --force to replace it.")
        glb = convert_model(file)
        if glb is None:
            raise ArgumentError(f"{arguments.model} is not an .fbx, .obj or .dae file. glTF and STL load as is.")
        model = read_gltf(glb, file, app)  # This validates the result, and logs what could not be converted.
    try:
        atomic_write(output, glb)
    except OSError as error:
        raise ArgumentError(f"{output} cannot be written: {error.strerror}. Choose another place.") from None
    print(f"Wrote {output}, with {len(model.nodes)} nodes and {len(model.clips)} clips.")


def _view(arguments: Namespace) -> None:
    installed = {entry.name: _plugin_class(entry) for entry in entry_points(group="ancon.plugins")}
    if not any("renderer" in getattr(plugin, "provides", ()) for plugin in installed.values()):
        raise PluginError("ancon view needs a renderer, and none is installed. Install one, as ancon[desktop] does.")
    importers = [
        name for name, plugin in installed.items() if name != "models" and hasattr(plugin, "ancon_import_model")
    ]
    with App(arguments.model.name, plugins=["models", "renderer", *importers]) as app:
        app[Display].quality = arguments.quality
        instance = ModelInstance(arguments.model.absolute(), variant=arguments.variant)
        model = app.world.spawn(arguments.model.stem, instance)
        for variant in instance.model.variants:
            print(f"  variant  {variant}")
        if instance.model.variants:
            model.add(VariantChooser())
        clips = instance.model.clips
        for clip in clips.values():
            print(f"{clip.length_seconds:7.2f} s  {clip.name}")
        if clips:
            model.add(ClipPlayer(arguments.clip or next(iter(clips)), arguments.time))
        elif arguments.clip is not None or arguments.time is not None:
            raise ArgumentError(f"{arguments.model} has no clips. Leave out --clip and --time.")
        stage(model, arguments.yaw, arguments.pitch)
        app.run(1 if app.headless and arguments.frames is None else None)


def _plugin_class(entry: EntryPoint) -> object:
    try:
        return entry.load()
    except (Exception, SystemExit):  # The `ancon` command has already reported each plugin that cannot be loaded.
        return None
