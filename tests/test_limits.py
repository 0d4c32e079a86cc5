"""The table in docs/limits.md is what the engine does."""

import re
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

from ancon import AnconError, App
from ancon_audio import Audio, AudioClip, AudioSettings, Reverb
from ancon_models import AnimationGraph, BlendSpace, Transition
from ancon_physics import Collider, RigidBody
from ancon_render import RenderSettings
from ancon_robots import Lidar
from ancon_scene import (
    Camera,
    ColorLut,
    Draw,
    LineRenderer,
    Material,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    ReflectionProbe,
    RenderTexture,
    Shader,
    Sprite,
    Texture,
)
from ancon_terrain import Terrain, TerrainLayer
from ancon_tiles import TileMap, TileSet
from ancon_ui import Dropdown, ListView, Text, TextField

PAGE = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
TABLE = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", PAGE.split("\n## ")[1])
UNITS = {"": 1, " MiB": 2**20, " GiB": 2**30}
STATED = {
    what: int(figure.replace(",", "")) * UNITS[unit]
    for what, figure, unit in re.findall(r"^\| (.+?) \| (\d+(?:,\d{3})*)( [MG]iB|)", TABLE, re.MULTILINE)
}


def include(app, depth):
    folder = app.folder / str(depth)
    folder.mkdir()
    for level in range(depth + 1):
        (folder / f"{level}.frag").write_text(f'#include "{level + 1}.frag"\n' if level < depth else "void main() {}")
    app.assets.load(folder / "0.frag", Shader)


# Each takes an app and a figure. It must refuse one more than the limit and, where that is cheap, take the limit.
CHEAP = {
    "Rays in a lidar's fan": lambda _, most: Lidar(most),
    "Shader includes": include,
    "Layers in a world": lambda app, most: [app.world.spawn(layer=str(number)) for number in range(1, most)],
    "A side of an image, a render texture or the window": lambda _, most: Texture(np.zeros((1, most, 3), np.uint8)),
    "A side of a reflection probe": lambda _, most: ReflectionProbe.on_start(most),
    "A side of the sun's shadow maps": lambda _, most: RenderSettings(sun_shadow_resolution=most),
    "A side of a local light's shadow map": lambda _, most: RenderSettings(lamp_shadow_resolution=most),
    "Copies of the picture for glass to show": lambda _, most: RenderSettings(refraction_steps=most),
    "Point and spot lights that cast shadows": lambda _, most: RenderSettings(shadowed_lamps=most),
    "Steps in a colour table's curves": lambda _, most: ColorLut(np.zeros((2, 2, 2, 3)), curves=np.zeros((most, 3))),
    "Segments of a built-in mesh": lambda _, most: Mesh.cone(segments=most),
    "Particles in one system": lambda _, most: ParticleSystem(max_particles=most),
    "Frames along a side of a flipbook": lambda _, most: ParticleSystem(flipbook=(most, 1)),
    "Points of a line": lambda _, most: LineRenderer(np.zeros((most, 3))),
    "The width of a line from `Draw`": lambda app, most: app[Draw].line((0, 0, 0), (1, 0, 0), width=most),
    "Heights along a side of a terrain": lambda _, most: Terrain(np.zeros((2, most)), size=1),
    "Metres across a terrain, or up to a height": lambda _, most: Terrain(np.full((2, 2), most), size=most),
    "Layers of a terrain": lambda _, most: Terrain(np.eye(2), size=1, layers=[TerrainLayer()] * most),
    "Textures and normal maps among those": lambda _, most: Terrain(
        np.eye(2), size=1, layers=[TerrainLayer(Texture(np.eye(2))) for _ in range(most)]
    ),
    "Tiles in a set": lambda _, most: TileSet([None] * most, (1, 1)),
    "Cells along a side of a tile map": lambda _, most: TileMap(TileSet([], (1, 1)), np.zeros((1, most), int)),
    "A clip's rate": lambda _, most: AudioClip(np.zeros(8), most),
    "Channels of an array": lambda _, most: AudioClip(np.zeros((100, most)), 48_000),
    "Parameters and triggers of a graph": lambda _, most: AnimationGraph(
        ["A"], triggers=[f"t{n}" for n in range(most)]
    ),
    "Clips in a blend space": lambda _, most: BlendSpace("x", {str(n): n for n in range(most)}),
    "Characters in a transition's condition": lambda _, most: AnimationGraph(["A"], [Transition("A", "A", "0" * most)]),
    "Sounds heard at once": lambda _, most: AudioSettings(voices=most),
    "Characters in a `Text`": lambda _, most: Text("a" * most),
    "Characters in a `TextField` or a `TextArea`": lambda _, most: TextField(max_length=most),
    "Options of a dropdown or tabs": lambda _, most: Dropdown(["a"] * most),
    "Rows of a `ListView`": lambda _, most: ListView(most),
    "Keys of an on-screen keyboard": lambda _, most: TextField(keyboard=["a" * most]),
}
COSTLY = {
    "A side of a colour table": lambda _, most: ColorLut(np.zeros((most, most, most, 3), np.float32)),
    "Cells from one `Sprite.grid`": lambda _, most: Sprite.grid(Texture(np.zeros((most // 256 + 1, 256))), (1, 1)),
    "Entities from one `spawn_many`": lambda app, most: app.world.spawn_many(most),
    "Colliders on one body": lambda app, most: app.world.spawn(RigidBody.static(*[Collider.cube()] * most)),
    "Heights in one height field": lambda app, most: app.world.spawn(
        RigidBody.static(Collider.heightfield(np.zeros((2, most // 2)), 1, 1))
    ),
    "Buses that ever have a reverb": lambda app, most: [
        setattr(app[Audio].add_bus(str(number)), "reverb", Reverb()) for number in range(most)
    ],
    "Seconds from one `mix`": lambda app, most: app[Audio].mix(most),
}
# Too large to reach here, or with another result than a refusal.
CONSTANTS = {
    "An STL file": "ancon_models._stl:MAX_BYTES",
    "Pixels in all frames of a GIF or WebP": "ancon_scene._recorder:MAX_PIXELS",
    "A URDF or MJCF file": "ancon_robots._files.xml:MAX_BYTES",
    "Elements in a robot's file": "ancon_robots._files.xml:MAX_ELEMENTS",
    "Depth of those elements": "ancon_robots._files.xml:MAX_DEPTH",
    "Files that an MJCF includes": "ancon_robots._files.mjcf:MAX_INCLUDES",
    "Links of a robot, with one for each joint after a link's first": "ancon_robots._files.description:MAX_LINKS",
    "Shapes of a robot, counting each use": "ancon_robots._files.description:MAX_SHAPES",
    "Vertices of a robot's meshes, counting each use": "ancon_robots._files.shapes:MAX_VERTICES",
    "Pixels across a point of a mesh": "ancon_scene._assets.mesh:_LARGEST_POINT",
    "Copies in one `Worlds`": "ancon_robots._worlds:MAX_WORLDS",
    "A file that is read whole": "ancon._assets.files:MAX_FILE_BYTES",
    "A file in a build's pak": "ancon_tools._builder.pak:MAX_ENTRY_BYTES",
    "A save, level or prefab": "ancon_save._files.document:MAX_BYTES",
    "The player's settings": "ancon_save._player_settings:MAX_BYTES",
    "Rows of a `ListView` in view": "ancon_ui._widgets.list_view:MAX_ROWS_IN_VIEW",
    "A shader's file": "ancon_scene._assets.shader:_MAX_BYTES",
    "A save's arrays, unpacked": "ancon_save._format.numbers:MAX_UNPACKED",
    "Entities in a save": "ancon_save._files.document:MAX_ENTITIES",
    "Values inside a saved value": "ancon_save._format.encoder:MAX_DEPTH",
    "A glTF file's arrays, unpacked": "ancon_models._gltf.accessors:_FREE_BYTES",
    "A glTF file's pictures, unpacked": "ancon_models._gltf.materials:_FREE_PIXEL_BYTES",
    "Memory to convert a model, on Linux": "ancon_models._convert.worker:_MAX_MEMORY",
    "Side files of a converted model": "ancon_models._convert.cache:_MAX_SIDE_FILES",
    "Keys of a retargeted clip": "ancon_models._animation.retarget:_MAX_KEYS",
    "Loops of a clip whose events one frame sends": "ancon_models._animation.events:MAX_LAPS",
    "UI elements below a canvas": "ancon_ui._tree.tree:MAX_DEPTH",
    "Directional lights": "ancon_render._front.lights:MAX_SUNS",
    "Levels of a `Lod`": "ancon_scene._lod.table:MAX_LEVELS",
    "Light probes in a volume": "ancon_scene._assets.light_probes:MAX_PROBES",
    "Light probes in all running volumes": "ancon_render._passes.light_probes:MAX_RUNNING",
    "Volumes of light probes in one view": "ancon_render._passes.light_probes:MAX_VOLUMES",
    "Reflection probes in one view": "ancon_render._passes.probes:MAX_PROBES",
    "Bones that move one vertex": "ancon_scene._assets.mesh:_MAX_INFLUENCES",
    "Particles in one app": "ancon_scene._particles.drawing:MAX_IN_APP",
    "Decals in one view": "ancon_render._passes.effects:MAX_DECALS",
    "A side of a decal's texture": "ancon_render._back.atlas:MAX_PICTURE",
    "A side of the decals' atlas": "ancon_render._back.atlas:MAX_SIDE",
    "Running trails, and lines, of each kind": "ancon_scene._effects.ribbons:MAX_RIBBONS",
    "Points of all lines in one app": "ancon_scene._effects.line:MAX_IN_APP",
    "Plants of one scatter within its `max_distance`": "ancon_terrain._scatter:MAX_IN_RANGE",
    "Running sprites in one app": "ancon_scene._sprites.table:MAX_SPRITES",
    "Cells in a tile map": "ancon_tiles._map:MAX_CELLS",
    "Cells in all layers of a Tiled map": "ancon_tiles._tiled.layers:MAX_CELLS_IN_FILE",
    "A file of Tiled's": "ancon_tiles._tiled.documents:MAX_BYTES",
    "Triangles of a static mesh whose seams are smoothed": "ancon_physics._engine.faces:MAX_TRIANGLES",
    "Cells under a navigation mesh": "ancon_nav._bake.tiles:MAX_CELLS",
    "Triangles that one bake reads": "ancon_nav._bake.geometry:MAX_TRIANGLES",
    "Cells that triangles fill, in any 128 by 128": "ancon_nav._bake.raster:MAX_FRAGMENTS",
    "Kinds of area and link, by name and cost, with the ground": "ancon_nav._layout:MAX_AREAS",
    "Nodes in one search for a path": "ancon_nav._query.search:MAX_NODES",
    "Stairs in one `move`": "ancon_physics._character.walking:_MAX_STAIRS",
    "Triangles in a convex decomposition": "ancon_physics._rapier.decomposition:MAX_DECOMPOSED_TRIANGLES",
    "Points of a spline": "ancon_controls._spline:MAX_SPLINE_POINTS",
    "Replicated entities": "ancon_net._limits:MAX_ENTITIES",
    "Bytes of a synced field, or of a call's arguments": "ancon_net._limits:MAX_VALUE_BYTES",
    "Calls and writes from one client in a second": "ancon_net._limits:MESSAGE_RATE",
    "Samples of a clip in memory": "ancon_audio._clips.clip:MAX_SAMPLES",
}


def refusal(figure):
    spellings = (str(figure), f"{figure:,}", f"{figure:g}")
    return pytest.raises(AnconError, match="|".join(map(re.escape, spellings)))


@pytest.mark.parametrize("what", CHEAP | COSTLY)
def test_one_more_than_a_limit_is_refused_with_the_figure(make_app, tmp_path, what):
    app, most = make_app(plugins=["physics", "audio"]), STATED[what]
    app.folder = tmp_path
    if what in CHEAP:
        CHEAP[what](app, most)
    with refusal(most):
        (CHEAP | COSTLY)[what](app, most + 1)


def test_targets_and_windows_have_the_limit_of_images():
    most = STATED["A side of an image, a render texture or the window"]
    with refusal(most):
        RenderTexture(1, most + 1)
    with refusal(most):
        App(size=(most + 1, 1), plugins=[])


@pytest.mark.slow
def test_a_shader_may_read_so_many_textures_and_no_more(make_app):
    def reading(count):
        names = [f"map{number}" for number in range(count)]
        declared = "".join(f"uniform sampler2D {name};\n" for name in names)
        product = " * ".join(f"texture({name}, vec2(0))" for name in names)
        return Material(Shader(f"#include <ancon/surface.glsl>\n{declared}void main() {{ ancon_output({product}); }}"))

    app, most = make_app(plugins=["render"], size=(8, 8)), STATED["Textures that one shader reads"]
    app.world.spawn(Camera.perspective(), position=(0, 0, 1))
    quad = app.world.spawn(MeshRenderer(Mesh.quad(), reading(most)))[MeshRenderer]
    app.step()
    assert app.stats["render.objects"] == 1
    quad.material = reading(most + 1)
    with refusal(most):
        app.step()


def test_the_other_figures_are_the_sources():
    assert {what: STATED[what] for what in CONSTANTS} == {what: resolve_name(name) for what, name in CONSTANTS.items()}
