"""What loads across frames is uploaded and compiled by then, and the frames' own thread compiles none of it."""

import threading

import pytest
from PIL import Image

from ancon_models import Model, ModelInstance
from ancon_physics import Collider, RigidBody
from ancon_render._back.programs import Programs
from ancon_render._back.states import DrawState
from ancon_save import Saves, Unsaved
from ancon_scene import Camera, Decal, Display, Environment, Light, Lod, Mesh, MeshRenderer, StandardMaterial, Texture
from ancon_scene._lod import table as lod_table

pytestmark = pytest.mark.slow


@pytest.fixture
def links(monkeypatch):
    """For each program, whether the test's thread made it."""
    made, link, own = [], Programs._link, threading.get_ident()
    monkeypatch.setattr(Programs, "_link", lambda *given: made.append(threading.get_ident() == own) or link(*given))
    return made


def play_until_done(app, loading):
    while not loading.done:
        app.step()
    return loading.result()


def test_a_level_with_a_new_kind_of_light_draws_as_it_did(make_app, tmp_path, links, renderer):
    Image.new("RGB", (256, 256), "#ff0000").save(tmp_path / "red.png")
    app = make_app(plugins=["render", "save"], assets=tmp_path, size=(16, 16))
    app.assets.budget = 0.05
    camera = app.world.spawn(Camera.perspective(), position=(0, 0, 2))
    app.step()
    before = app.stats["render.gpu_bytes"]
    red = play_until_done(app, app.assets.load_async("red.png", Texture))
    assert app.stats["render.gpu_bytes"] - before >= 256 * 256 * 4
    level = [app.world.spawn(MeshRenderer(Mesh.cube(), StandardMaterial(color_map=red)))]
    level.append(app.world.spawn(Light.point(intensity=3), position=(0, 0, 1.5)))
    app[Saves].save(tmp_path / "level.json", skip=[camera])
    links.clear()
    for entity in level:
        entity.destroy()
    play_until_done(app, app[Saves].load_async(app.assets.find("level.json"), add=True))
    app.step()
    assert links == [False, False]  # Without the light, and with it.
    red, green, _ = app[Display].screenshot()[8, 8].tolist()
    assert red > 200 > 2 * green


def test_a_levels_fog_decals_and_levels_of_detail_are_ready_before_it_wakes(make_app, tmp_path, monkeypatch):
    editor = make_app(plugins=["save"])
    editor.world.spawn(MeshRenderer(Mesh.sphere()), Lod())
    editor.world.spawn(Decal(Texture([[1.0]])), position=(0, 9, 0))
    editor[Environment].fog_far = 100
    editor[Saves].save(tmp_path / "level.json")
    app, threads, simplify = make_app(plugins=["render", "save"], size=(16, 16)), [], lod_table.simplify
    monkeypatch.setattr(lod_table, "simplify", lambda *given: threads.append(threading.get_ident()) or simplify(*given))
    app.assets.budget = 0.05
    app.world.spawn(Camera.perspective(), Unsaved(), position=(0, 0, 3))
    app.step()
    monkeypatch.setattr(DrawState, "setup", lambda *given, setup=DrawState.setup: checked(setup, *given))

    def checked(setup, drawn, programs, features, *more):
        assert drawn.is_compiled(programs, features)
        return setup(drawn, programs, features, *more)

    play_until_done(app, app[Saves].load_async(tmp_path / "level.json"))
    app.step()
    assert (app.stats["render.objects"], len(threads), threading.get_ident() in threads) == (1, 1, False)


def test_a_model_is_read_rigged_and_compiled_before_its_level_is_built(make_app, tmp_path, links, data):
    fox = data / "gltf/Fox/glTF-Binary/Fox.glb"
    editor = make_app(plugins=["save", "models"])
    editor.world.spawn(ModelInstance(fox), scale=0.01)
    editor[Saves].save(tmp_path / "level.json")
    app = make_app(plugins=["render", "save", "models"], assets=tmp_path, size=(16, 16))
    app.assets.budget, threads, read = 0.05, [], Model.from_file.__func__
    app.world.spawn(Camera.perspective(), position=(0, 0, 3))
    app.step()
    links.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Model, "from_file", classmethod(lambda *given: threads.append(threading.get_ident()) or read(*given))
        )
        play_until_done(app, app[Saves].load_async(app.assets.find("level.json"), add=True))
    app.step()
    assert (links, app.stats["render.objects"], threading.get_ident() in threads) == ([False], 1, False)


def test_a_body_does_not_wake_before_its_floor(make_app, tmp_path):
    app = make_app(plugins=["save", "physics"], assets=tmp_path)
    app.world.spawn("Ball", RigidBody.dynamic(Collider.sphere()), position=(0, 1, 0))
    app.world.spawn_many(60)
    app.world.spawn(RigidBody.static(Collider.cube()))
    app[Saves].save(tmp_path / "level.json")
    app.assets.budget = 1e-5
    play_until_done(app, app[Saves].load_async(app.assets.find("level.json")))
    assert app.world.find("Ball").transform.position.y == pytest.approx(1, abs=0.02)
