"""Material extensions across packages: Khronos's test models, saves and builds."""

import json
import shutil
import sys

import numpy as np
import pytest

from ancon import App
from ancon_models import Model, ModelInstance
from ancon_render import RenderSettings
from ancon_save import Saves
from ancon_scene import Camera, Display, Environment, Mesh, MeshRenderer, RenderTexture, StandardMaterial, Texture
from ancon_tools._builder.choosing import choose_distributions
from ancon_tools._builder.game import read_game
from ancon_tools._builder.targets import LINUX


@pytest.fixture
def models(data):
    if not (data / "gltf-materials").is_dir():
        pytest.skip("The public test data has no gltf-materials.")
    return {path.stem: path for path in (data / "gltf-materials").glob("*/glTF*/*.gl*")}


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["models", "save"], assets=tmp_path) as app:
        yield app


def materials(entity):
    return [renderer.material for renderer in entity.get_all_in_children(MeshRenderer)]


def test_every_model_loads_with_no_warning(app, models, caplog):
    for path in models.values():
        assert any(material.extensions for material in materials(app.world.spawn(ModelInstance(path)))), path
    assert (len(models) >= 8, caplog.messages) == (True, [])


@pytest.mark.slow
def test_each_column_of_the_attenuation_test_is_one_shade(models):
    settings = [RenderSettings(msaa=0)]
    with App(headless=True, size=(200, 200), plugins=["render-gl", "models"], settings=settings) as app:
        app[Environment].clear_color = (1, 1, 1)
        model, cubes = app.world.spawn(ModelInstance(models["AttenuationTest"])), []
        for renderer in model.get_all_in_children(MeshRenderer):
            renderer.enabled = bool(renderer.material.transmission)
            if renderer.enabled and not renderer.material.thickness_map:
                cubes.append(renderer.transform.world_position)
            elif renderer.enabled:  # One mesh holds this row.
                height = renderer.world_vertices()[:, 1].mean()
        camera = app.world.spawn(Camera.orthographic(20), position=(0, 0, 20))[Camera]
        app[Display].draw(camera, target := RenderTexture(200, 200, color_format="rgba32f"))
        light, view = app[Display].read(target), camera.view(1)
    rows = [*{round(cube.y, 1) for cube in cubes}, height]
    places = [[view.project((x, y, 0)) for y in rows] for x in sorted({round(cube.x, 1) for cube in cubes})]
    shades = np.array([[light[int(at.y * 200), int(at.x * 200), :3] for at in column] for column in places])
    assert shades.shape == (5, 5, 3)
    assert np.ptp(shades, axis=1).max() < 0.02
    assert (np.diff(shades[:, 0, 0]) < 0).all()


def test_a_save_keeps_the_fields_and_a_snapshot_puts_them_back(app, tmp_path):
    scratches = Texture(np.full((2, 2), 7, np.uint8))
    made = StandardMaterial(transmission=0.5, ior=1.33, sheen_color=(1, 0.5, 0), clearcoat_normal_map=scratches)
    app.world.spawn(MeshRenderer(Mesh.cube(), made))
    app[Saves].save(tmp_path / "world.json")
    (loaded,) = materials(app[Saves].load(tmp_path / "world.json")[0])
    assert (loaded.transmission, loaded.ior, tuple(loaded.sheen_color)) == (0.5, 1.33, (1, 0.5, 0))
    assert (len(loaded.extensions), loaded.clearcoat_normal_map.texture.pixels.max()) == (4, 7)
    state, twin = made.save_state(), made.copy()
    made.ior, made.clearcoat = 1.5, 1
    assert twin.save_state() == state != made.save_state()
    made.load_state(state)
    assert made.extensions == twin.extensions


def test_a_save_and_a_snapshot_keep_a_variant_and_refer_to_its_materials(app, models, tmp_path):
    chair = app.world.spawn("Chair", ModelInstance(models["SheenChair"]))
    usual, snapshot = materials(chair), app[Saves].snapshot()
    chair[ModelInstance].variant = "Peacock Velvet"
    peacock = materials(chair)
    velvet = next(material for material in peacock if material not in usual and material.extensions)
    app.world.spawn("Cushion", MeshRenderer(Mesh.cube(), velvet))
    app[Saves].save(tmp_path / "room.json")
    app[Saves].restore(snapshot)
    assert (chair[ModelInstance].variant, materials(chair)) == (None, usual)
    chair, cushion = app[Saves].load(tmp_path / "room.json")
    assert (chair[ModelInstance].variant, materials(chair), materials(cushion)) == ("Peacock Velvet", peacock, [velvet])
    text = (tmp_path / "room.json").read_text("utf-8")
    (tmp_path / "old.json").write_text(text.replace('"Peacock Velvet"', '"Withdrawn"'), "utf-8")
    assert materials(app[Saves].load(tmp_path / "old.json")[0]) == usual


def test_a_copy_of_a_models_material_is_saved_without_its_pixels(app, models, tmp_path):
    lamp = app.world.spawn(ModelInstance(models["AnisotropyBarnLamp"]))
    metal = next(each for each in lamp.get_all_in_children(MeshRenderer) if each.material.anisotropy)
    texture, metal.material = metal.material.anisotropy_map.texture, metal.material.copy()
    app[Saves].save(tmp_path / "lamp.json")
    loaded = materials(app[Saves].load(tmp_path / "lamp.json")[0])
    assert [each.anisotropy_map.texture for each in loaded if each.anisotropy] == [texture]
    assert (len(texture.blocks) > 1, (tmp_path / "lamp.json").stat().st_size < 20_000) == (True, True)


def test_without_the_extra_a_model_has_its_fallback_images(app, models, tmp_path, monkeypatch):
    path = shutil.copytree(models["AnisotropyBarnLamp"].parent, tmp_path / "lamp") / "AnisotropyBarnLamp.gltf"
    shutil.copy(models["SheenChair"].parent / "chair_label.png", path.parent)
    gltf = json.loads(path.read_bytes())
    gltf["textures"] = [texture | {"source": len(gltf["images"])} for texture in gltf["textures"]]
    gltf["images"].append({"uri": "chair_label.png"})
    path.write_text(json.dumps(gltf), "utf-8")
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    inner = app.assets.load(path, Model).inner_assets().values()
    assert {each.name for each in inner if isinstance(each, Texture)} == {"chair_label.png"}


@pytest.mark.parametrize(("asset", "shipped"), [("wall.KTX2", True), ("lamp.gltf", True), ("wall.png", False)])
def test_a_build_has_the_transcoder_only_if_its_assets_need_it(tmp_path, asset, shipped):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / asset).write_text('{"extensionsUsed": ["KHR_texture_basisu"]}', "utf-8")
    (tmp_path / "main.py").write_text("", "utf-8")
    needs = choose_distributions(read_game(tmp_path / "main.py"), [], LINUX)
    assert ("opengl-basisu" in needs.installed) == shipped
