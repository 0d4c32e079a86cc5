import importlib.util
import os
import shutil
import subprocess
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import pytest

from ancon import App, AssetError
from ancon_models import Animator, Model, convert_model
from ancon_scene import MeshRenderer, to_linear

SAMPLES = Path(__file__).parent / "samples"
OBJ = """mtllib my tiles.mtl
v 0 0 0
v 1 0 0
v 1 1 0
v 0 1 0
vt 0 0
vt 1 0
vt 1 1
vt 0 1
usemtl Wood
f 1/1 2/2 3/3 4/4
usemtl Gläs
f 1/1 2/2 3/3"""
MTL = r"""newmtl Wood
Kd 0.8 0.8 0.8
map_Kd C:\Users\artist\Maps\Wood.png
map_Bump -bm 1 bumps.png
newmtl Gläs
Kd 0.5 0.25 0
d 0.5"""


@pytest.fixture
def no_worker(monkeypatch):
    return lambda: monkeypatch.setattr(subprocess, "Popen", None)


@pytest.fixture
def tiles(gltf):
    gltf.save(MTL.encode(), "my tiles.mtl")
    gltf.save(gltf.png((90, 60, 30)), "maps/wood.png")
    gltf.save(gltf.png((128, 128, 255)), "bumps.png")
    return gltf.save(OBJ.encode(), "tiles.obj")


def check_tiles(model):
    (wood, grain), (_, glass) = (part for node in model.nodes.values() for part in node.parts)
    assert (len(wood.positions), len(wood.indices)) == (4, 2)
    assert wood.uvs == pytest.approx(wood.positions[:, :2] * (1, -1) + (0, 1))  # OBJ counts from the bottom.
    assert (tuple(grain.color), grain.metallic) == (pytest.approx((1, 1, 1, 1)), 0)
    assert grain.color_map.texture.pixels[0, 0].tolist() == [90, 60, 30]
    assert grain.normal_map.texture.pixels[0, 0].tolist() == [128, 128, 255]
    assert (glass.name, glass.alpha_mode) == ("Gläs", "blend")
    assert to_linear(glass.color) == pytest.approx((0.5, 0.25, 0, 0.5), abs=1e-5)


def test_obj_with_materials_and_a_texture_path_from_windows(app, assimp, tiles):
    check_tiles(app.assets.load(tiles, Model))


def test_texture_paths_may_have_quotes_and_trailing_spaces(app, gltf, assimp, tiles):
    gltf.save(MTL.replace("bumps.png", '"bumps.png"').replace("\n", " \t\n").encode(), "my tiles.mtl")
    check_tiles(app.assets.load(tiles, Model))


def test_obj_as_people_type_it(app, gltf, assimp, tiles):
    typed = OBJ.replace("v 1 1 0", "v .1e1 1 -.0").replace("4/4", "4/4 # A quad.")
    gltf.save(textwrap.indent(typed, "  ").encode(), "tiles.obj")
    gltf.save(textwrap.indent(MTL, "\t").encode(), "my tiles.mtl")
    check_tiles(app.assets.load(tiles, Model))


def test_obj_with_several_libraries_finds_textures_beside_each_and_warns_of_a_lost_one(app, gltf, tiles, caplog):
    wood, glass = MTL.split("newmtl Gläs")
    gltf.save(wood.encode(), "looks/wood.mtl")
    gltf.save(f"newmtl Gläs{glass}".encode(), "my glass.mtl")
    (tiles.parent / "bumps.png").rename(tiles.parent / "looks/bumps.png")
    libraries = 'looks\\wood.mtl "my glass.mtl"\nmtllib lost.mtl'
    gltf.save(OBJ.replace("my tiles.mtl", libraries).encode(), "tiles.obj")
    check_tiles(app.assets.load(tiles, Model))
    assert ["'lost.mtl', are missing" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_obj_saved_on_windows_and_read_from_a_pak(gltf, tmp_path, encoding):
    with zipfile.ZipFile(tmp_path / "assets.pak", "w") as pak:
        for name, text in (("TILES.OBJ", OBJ), ("My Tiles.mtl", MTL)):
            pak.writestr(f"props/{name}", text.replace("\n", "\r\n").encode(encoding))
        pak.writestr("props/textures/wood.png", gltf.png((90, 60, 30)))
        pak.writestr("props/bumps.png", gltf.png((128, 128, 255)))
    with App(headless=True, plugins=["models"], assets=tmp_path) as app:
        check_tiles(app.assets.load("props/TILES.OBJ", Model))


def test_obj_maps_are_packed_as_gltf_has_them(app, gltf, tiles, assimp, caplog):
    maps = {"map_Kd": (9, 8, 7), "map_d": (100,) * 3, "map_Pr": (50,) * 3, "map_Pm": (200,) * 3, "bump": (128,) * 3}
    for keyword, color in maps.items():
        gltf.save(gltf.png(color), f"{keyword}.png")
    gltf.save("\n".join(["newmtl Wood", *(f"{keyword} {keyword}.png" for keyword in maps)]).encode(), "my tiles.mtl")
    material = next(node for node in app.assets.load(tiles, Model).nodes.values() if node.parts).parts[0][1]
    assert (material.color_map.texture.pixels[0, 0].tolist(), material.alpha_mode) == ([9, 8, 7, 100], "blend")
    assert material.metallic_roughness_map.texture.pixels[0, 0, 1:].tolist() == [50, 200]
    assert (material.metallic, material.roughness, material.normal_map) == (1, 1, None)
    assert "height map" in caplog.text


def test_fbx_with_estimated_tangents_warns_and_a_tiled_texture_keeps_its_corner(gltf, spawn, caplog):
    text = (SAMPLES / "door.fbx").read_text().replace("a: 260", "a: 264")
    tiling = (
        'Properties70: {\nP: "Scaling", "Vector", "", "A",2,3,1\nP: "Translation", "Vector", "", "A",0.5,0.25,0\n}\n'
    )
    door = spawn(gltf.save(text.replace('FileName: "C:', tiling + 'FileName: "C:').encode(), "door.fbx"))
    laid = door.get_in_children(MeshRenderer).material.color_map
    assert (laid.offset[0], 1 - (laid.offset[1] + laid.scale[1])) == (0.5, 0.25)  # The bottom left, as FBX counts.
    assert "automatic tangents" in caplog.text


@pytest.mark.parametrize(
    ("old", "new"), [('url="#skin"', 'url="#morph"'), ('skin source="#cloth"', 'skin source="#morph"')]
)
def test_dae_blend_shapes_warn_and_leave_the_plain_mesh(gltf, spawn, assimp, caplog, old, new):
    morph = '<controller id="morph"><morph source="#cloth" method="NORMALIZED"><targets/></morph></controller>'
    text = (SAMPLES / "flag.dae").read_text().replace("</library_controllers>", morph + "</library_controllers>")
    flag = spawn(gltf.save(text.replace(old, new).encode(), "flag.dae"))
    assert tuple(flag.get_in_children(MeshRenderer).world_bounds.size) == pytest.approx((1, 2, 0), abs=1e-5)
    assert "blend shapes are left out" in caplog.text


def test_dae_comes_in_metres_with_y_up_and_animates(spawn, assimp):
    flag = spawn(SAMPLES / "flag.dae")
    renderer, (clip,) = flag.get_in_children(MeshRenderer), flag[Animator].clips.values()
    assert renderer.world_vertices() == pytest.approx(np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0)]), abs=1e-5)
    assert tuple(flag[Animator].find_node("Tip").transform.world_scale) == pytest.approx((1, 1, 1))
    flag[Animator].play_at(clip.name, seconds=1)
    assert clip.length_seconds == 2
    assert renderer.world_vertices()[2] == pytest.approx((0.5**0.5, 1 + 0.5**0.5, 0), abs=1e-4)


def test_fbx_with_an_animated_pivot_a_step_and_an_embedded_texture(spawn):
    door = spawn(SAMPLES / "door.fbx")
    renderer, clip = door.get_in_children(MeshRenderer), door[Animator].clips["Open"]
    assert (clip.length_seconds, clip.duration) == (2, 50)
    assert renderer.material.color_map.texture.pixels[0, 0].tolist() == [0, 200, 0]
    for ticks, height in ((24.9, 0), (25, 1), (50, 1)):
        door[Animator].play_at("Open", ticks=ticks)
        angle = np.radians(90 * ticks / 50)
        assert renderer.world_vertices()[0] == pytest.approx((1 - np.cos(angle), height, np.sin(angle)), abs=1e-3)


def test_fbx_with_two_materials_a_partial_skin_and_a_shape(spawn):
    puppet = spawn(SAMPLES / "puppet.fbx")
    parts = {
        each.material.name: each.world_vertices().round(4).tolist() for each in puppet.get_all_in_children(MeshRenderer)
    }
    assert parts == {"First": [[5, 0, 2], [6, 0, 0], [5, 1, 0]], "Second": [[5, 1, 0], [6, 0, 0], [1, 3, 0]]}
    assert puppet[Animator].blend_shapes == ("Poke",)


def test_a_take_from_an_fbx_with_no_mesh_plays_on_another(app, gltf, spawn):
    take = (SAMPLES / "door.fbx").read_text().replace('C: "OO",1,2', "").replace("\n", "\r")
    animator = spawn(SAMPLES / "puppet.fbx")[Animator]
    animator.add_clip(app.assets.load(gltf.save(take.encode(), "open.fbx"), Model).clips["Open"])
    animator.play_at("Open", seconds=2)
    assert tuple(animator.find_node("Door").transform.position) == pytest.approx((1, 1, 1))


def test_the_cache_serves_until_a_side_file_changes(app, gltf, tiles, cache, caplog, no_worker):
    (tiles.parent / "maps/wood.png").unlink()
    file = app.assets.find(tiles)
    app.assets.load(file, Model)
    assert r"Wood.png' is missing" in caplog.text
    gltf.save(gltf.png((90, 60, 30)), "wood.png")
    app.assets.unload()
    check_tiles(app.assets.load(file, Model))
    (entry,) = cache.rglob("*.glb")
    whole = entry.read_bytes()
    entry.write_bytes(whole[:-9])
    assert convert_model(file) == whole
    no_worker()
    assert convert_model(file) == whole


def test_a_build_may_store_the_glb_under_the_models_name(app, tiles, no_worker):
    tiles.write_bytes(convert_model(app.assets.find(tiles)))
    no_worker()
    check_tiles(app.assets.load(tiles, Model))


def test_nothing_is_loaded_from_the_working_directory(app, tiles, tmp_path, monkeypatch):
    for name in (
        "libassimp.so",
        "libassimp.so.5",
        "libassimp.so.6",
    ):  # Any of them would load, and lack every function.
        shutil.copy(importlib.util.find_spec("pyglm.glm").origin, tmp_path / name)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LD_LIBRARY_PATH", ".")
    check_tiles(app.assets.load(tiles, Model))


@pytest.mark.parametrize(("data", "words"), [(b"", "is empty"), (b"version https://git-lfs.github.com/", "lfs pull")])
def test_a_file_that_holds_no_model_says_why(gltf, spawn, data, words):
    with pytest.raises(AssetError, match=words):
        spawn(gltf.save(data, "door.obj"))


def test_a_damaged_file_is_an_error(app, gltf, spawn):
    with pytest.raises(AssetError, match=r"door\.fbx.*Export it again"):
        spawn(gltf.save((SAMPLES / "door.fbx").read_bytes()[:700], "door.fbx"))
    assert app.world.entity_count == 0


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("os.abort()", "crashed"),
        ("time.sleep(60)", "did not finish"),
        ("ctypes.CDLL = lambda name, real=ctypes.CDLL: real('absent' if 'assimp' in name else name)", "apt install"),
        ("sys.modules['pyassimp'] = None", r"ancon-models\[assimp\]"),
    ],
    ids=["crash", "hang", "no library", "no binding"],
)
def test_trouble_in_the_worker_is_a_sentence(spawn, tiles, tmp_path, monkeypatch, fault, words):
    (tmp_path / "sitecustomize.py").write_text(f"import ctypes, os, sys, time\n{fault}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    if "sleep" in fault:
        monkeypatch.setattr("ancon_models._convert.cache._SECONDS", 0.2)
    with pytest.raises(AssetError, match=words):
        spawn(tiles)


def test_the_command_writes_a_glb_that_stands_alone(app, tiles, command, capsys):
    assert [command("convert", tiles, *words) for words in ([], [], ["--force"])] == [0, 1, 0]
    assert "--force to replace it" in capsys.readouterr().err
    shutil.rmtree(tiles.parent / "maps")
    check_tiles(app.assets.load("tiles.glb", Model))
