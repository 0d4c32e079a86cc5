import importlib.metadata

import pytest

from ancon import App, ArgumentError, Plugin, PluginError, hookimpl
from ancon_models import Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import Light, Lod, Mesh, MeshRenderer, Renderables

LAMP = Model(
    [
        ModelNode("Post", parts=[(Mesh.cube(), None)], position=(0, 1, 0)),
        ModelNode("Bulb", parent="Post", position=(0, 2, 0), components=[Light.point()]),
    ]
)


def test_the_tree_is_there_when_spawn_returns(spawn):
    (post,) = spawn(LAMP, position=(5, 0, 0), layer="Props").children
    (bulb,) = post.children
    assert (bulb.name, bulb.layer, bulb.transform.world_position) == ("Bulb", "Props", (5, 3, 0))
    assert bulb.has(Light)


def test_a_lod_serves_every_part_of_its_model(app, spawn):
    ball = Mesh.sphere()
    spawn(Model([ModelNode("Top"), ModelNode("Ball", parent="Top", parts=[(ball, None)] * 2)])).add(Lod())
    (objects := app[Renderables]).refresh()
    counts = [[len(objects.looks[look].mesh.indices) for look in looks[:2]] for looks in objects.lods.looks]
    assert counts[0] == counts[1]
    assert len(ball.indices) == counts[0][0] >= 2 * counts[0][1]


def test_a_file_is_read_once(gltf, app, spawn):
    gltf.node(mesh=gltf.mesh())
    path = gltf.save(name="a.glb")
    first = spawn(path)
    path.write_bytes(b"no longer a model")
    copies = app.world.spawn_many(3, ModelInstance("A.glb"))
    assert {copy.get_in_children(MeshRenderer).mesh for copy in copies} == {first.get_in_children(MeshRenderer).mesh}


def test_removing_it_takes_the_tree_and_leaves_other_children(app, spawn):
    lamp = spawn(LAMP)
    own = app.world.spawn(parent=lamp)
    lamp.remove(ModelInstance)
    assert lamp.children == (own,)
    assert app.world.entity_count == 2


def test_tint_flash_and_emission_reach_the_models_own_renderers(app):
    instance = app.world.spawn(ModelInstance(LAMP, tint=(1, 0, 0), emission=2))[ModelInstance]
    renderer = instance.nodes["Post"][MeshRenderer]
    held = app.world.spawn(MeshRenderer(Mesh.cube()), parent=instance.nodes["Bulb"])[MeshRenderer]
    assert (renderer.tint, renderer.flash.a, renderer.emission) == ((1, 0, 0, 1), 0, 2)
    instance.tint, instance.flash, instance.emission = (0, 1, 0), (1, 1, 1, 0.5), 0
    assert (renderer.tint, renderer.flash.a, renderer.emission) == ((0, 1, 0, 1), 0.5, 0)
    assert (held.tint, held.flash.a) == ((1, 1, 1, 1), 0)


def test_the_bounds_hold_what_the_nodes_show(spawn):
    instance = spawn(LAMP, position=(5, 0, 0), scale=2)[ModelInstance]
    assert instance.world_bounds == ((4, 1, -1), (6, 3, 1))
    instance.nodes["Bulb"].add(MeshRenderer(Mesh.cube()))
    instance.enabled = False
    assert instance.world_bounds == ((4, 1, -1), (6, 7, 1))
    instance.enabled, instance.nodes["Post"].active = True, False
    assert instance.world_bounds == ((5, 0, 0), (5, 0, 0))


def test_switches_reach_the_nodes(spawn):
    lamp = spawn(LAMP)
    renderer = lamp.get_in_children(MeshRenderer)
    lamp.layer, lamp[ModelInstance].cast_shadows, lamp[ModelInstance].enabled = "Hidden", False, False
    assert (renderer.entity.layer, renderer.cast_shadows, renderer.entity.active) == ("Hidden", False, False)
    lamp[ModelInstance].enabled = True
    assert renderer.entity.active_in_hierarchy


def test_disabling_it_while_inactive_still_hides_the_nodes(spawn):
    lamp = spawn(LAMP, active=False)
    lamp[ModelInstance].enabled = False
    lamp.active = True
    assert lamp.get_in_children(MeshRenderer) is None


def test_a_model_made_in_code_is_checked():
    with pytest.raises(ArgumentError, match="Did you mean 'Post'"):
        Model([ModelNode("Post"), ModelNode("Bulb", parent="Pots")])
    with pytest.raises(ArgumentError, match="two nodes named 'Post'"):
        Model([ModelNode("Post"), ModelNode("Post")])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ModelNode("Post", parts=Mesh.cube()), "parts of the node 'Post' must be a list"),
        (lambda: ModelNode("Post", parts=[Mesh.cube()]), r"\(mesh, None\)"),
        (lambda: ModelNode("Post", components=Light.point()), "must be a list"),
        (lambda: Model(ModelNode("Post")), "nodes of 'Model' must be a list"),
        (lambda: Model([], Clip("Idle", [])), "clips of 'Model' must be a list"),
        (lambda: Clip("Idle", Track("Post", "scale", [0], [(1, 1, 1)])), "tracks of 'Idle' must be a list"),
    ],
)
def test_one_thing_in_place_of_a_list_says_so(make, words):
    with pytest.raises(ArgumentError, match=words):
        make()


def test_a_plugin_adds_a_format(tmp_path):
    class Names(Plugin):
        name, api, requires = "names", 1, ("models",)

        @hookimpl
        def ancon_import_model(self, file):
            return Model(map(ModelNode, file.read_text().split())) if file.path.endswith(".names") else None

    (tmp_path / "a.names").write_text("one two")
    with App(headless=True, plugins=[Names()], assets=tmp_path) as app:
        assert [child.name for child in app.world.spawn(ModelInstance("a.names")).children] == ["one", "two"]


def test_it_needs_its_plugin():
    with App(headless=True, plugins=[]) as app, pytest.raises(PluginError, match="'models'"):
        app.world.spawn(ModelInstance(LAMP))


def test_view_says_what_to_install_without_a_renderer(monkeypatch, command, capsys):
    monkeypatch.setattr("ancon_models._cli.entry_points", lambda group: importlib.metadata.EntryPoints())
    assert command("view", "a.glb") == 1
    assert "Install one, as ancon[desktop] does" in capsys.readouterr().err


def test_a_node_that_is_not_visible_starts_with_its_renderers_disabled(spawn):
    nodes = [ModelNode(name, parts=[(Mesh.cube(), None)], visible=name == "Near") for name in ("Near", "Far")]
    built = spawn(Model(nodes))[ModelInstance].nodes
    assert [built[name][MeshRenderer].enabled for name in ("Near", "Far")] == [True, False]


def test_nodes_that_the_game_switched_off_stay_off_when_a_loaded_instance_is_enabled(app, spawn):
    model = Model([ModelNode("Rock")])
    saved = spawn(model)[ModelInstance]
    saved.nodes["Rock"].active = saved.enabled = False
    loaded = ModelInstance(model)
    loaded.load_state(saved.save_state())
    loaded.enabled = False
    app.world.spawn(loaded)
    loaded.enabled = True
    assert not loaded.nodes["Rock"].active
