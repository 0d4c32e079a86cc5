import re
from pathlib import Path

import numpy as np
import pytest

from ancon import AssetError
from ancon_models import Animator, ModelInstance
from ancon_scene import Camera, Light, MeshRenderer

FLAG = (Path(__file__).parent / "samples/flag.dae").read_text()
SCENE = re.search(r'<visual_scene id="Scene">(.*)</visual_scene>', FLAG, re.DOTALL)[1]


@pytest.fixture
def flag(gltf, spawn):
    """The sample, with other nodes in its scene and more libraries."""

    def load(scene=SCENE, libraries="", text=FLAG, encoding="utf-8"):
        text = text.replace(SCENE, scene).replace("<library_visual_scenes>", f"{libraries}<library_visual_scenes>")
        return spawn(gltf.save(text.encode(encoding), "flag.dae"))

    return load


def tips(model):
    return np.array([each.world_vertices()[2] for each in model.get_all_in_children(MeshRenderer)])


def test_each_instance_of_a_character_has_its_own_bones_and_moves(flag, assimp):
    scene = "".join(
        f'<node id="At{x}"><translate>{x}00 0 0</translate><instance_node url="#Both"/></node>' for x in (1, 5)
    )
    model = flag(scene, f'<library_nodes><node id="Both">{SCENE}</node></library_nodes>')
    assert tips(model) == pytest.approx(np.array([(1, 2, 0), (5, 2, 0)]), abs=1e-4)
    model[Animator].play_at(next(iter(model[Animator].clips)), seconds=2, loop=False)
    assert tips(model) == pytest.approx(np.array([(2, 1, 0), (6, 1, 0)]), abs=1e-4)


def test_one_skin_on_two_skeletons(flag, assimp):
    other = re.sub(r'( id="|#)(Base|Tip|Flag)', r"\1\2Two", SCENE)
    model = flag(f'{SCENE}<node id="Aside"><translate>300 0 0</translate>{other}</node>')
    assert tips(model) == pytest.approx(np.array([(0, 2, 0), (3, 2, 0)]), abs=1e-4)


def test_a_concave_face_on_a_hidden_node(flag, assimp, caplog):
    text = FLAG.replace('count="9">0 0 0 100 0 0 0 0 200', 'count="12">0 0 0 200 100 0 0 200 0 100 100 0')
    text = text.replace('"#places-array" count="3"', '"#places-array" count="4"').replace("triangles", "polylist")
    text = text.replace("<p>0 1 2</p>", "<vcount>4</vcount><p>0 1 2 3</p>")
    bones = SCENE.partition('<node id="Flag"')[0]
    extra = '<extra><technique profile="FCOLLADA"><visibility>0</visibility></technique></extra>'
    model = flag(f'<node id="Dart"><instance_geometry url="#cloth"/>{extra}</node>{bones}', "", text, "utf-16")
    node = model[ModelInstance].model.nodes["Dart"]
    a, b, c = node.parts[0][0].positions[node.parts[0][0].indices.T]
    assert (np.abs(np.cross(b - a, c - a)).sum() / 2, node.visible) == (pytest.approx(1), False)
    assert not caplog.records


def test_cameras_and_lights_start_disabled_and_the_unknown_warns(flag, caplog):
    lens = "<perspective><xfov>90</xfov><aspect_ratio>1</aspect_ratio><znear>10</znear><zfar>900</zfar></perspective>"
    libraries = (
        f'<library_cameras><camera id="c"><optics><technique_common>{lens}</technique_common></optics></camera>'
        '</library_cameras><library_lights><light id="l"><technique_common><point><color>4 4 4</color></point>'
        "</technique_common></light></library_lights><library_force_fields/>"
        '<library_physics_models><physics_model id="p"/></library_physics_models>'
    )
    scene = f'{SCENE}<node id="Post"><instance_camera url="#c"/><instance_light url="#l"/></node>'
    model = flag(scene, libraries)
    camera, light = model.get_in_children(Camera), model.get_in_children(Light)
    assert (camera.fov, camera.near, camera.far, light.intensity) == pytest.approx((90, 0.1, 9, 4))
    assert (camera.enabled, light.enabled) == (False, False)
    physics, lights = caplog.messages
    assert ("<library_physics_models>" in physics, "lights start disabled" in lights) == (True, True)


def test_a_word_among_the_indices_is_refused_before_assimp_hangs_on_it(flag):
    with pytest.raises(AssetError, match="'nan' in place of an index"):
        flag(text=FLAG.replace("<p>0 1 2", "<p>0 nan 2"))


def test_a_path_in_another_encoding_does_not_change_names(gltf, spawn):
    data = FLAG.replace('"Flag"', '"Fähnchen"').encode().replace(b"<asset>", b"<asset><title>C:/Zo\xeb</title>")
    assert "Fähnchen" in spawn(gltf.save(data, "flag.dae"))[ModelInstance].nodes


def test_a_specular_colour_full_transparency_and_loose_points_warn(flag, caplog):
    phong = (
        "<specular><color>1 0.8 0.2 1</color></specular><transparent><color>1 1 1 1</color></transparent>"
        "<transparency><float>0</float></transparency>"
    )
    libraries = (
        f'<library_effects><effect id="e"><profile_COMMON><technique sid="t"><phong>{phong}</phong></technique>'
        '</profile_COMMON></effect></library_effects><library_materials><material id="m"><instance_effect url="#e"/>'
        "</material></library_materials>"
    )
    bound = '<bind_material><technique_common><instance_material symbol="s" target="#m"/></technique_common>'
    scene = f'<node id="Air"><instance_geometry url="#cloth">{bound}</bind_material></instance_geometry></node>'
    cloud = '<geometry id="g"><mesh><source id="s"><float_array id="a" count="3">1 2 3</float_array></source></mesh>'
    text = FLAG.replace("<triangles ", '<triangles material="s" ').replace(
        "</geometry>", f"</geometry>{cloud}</geometry>"
    )
    model = flag(scene + SCENE.partition('<node id="Flag"')[0], libraries, text)
    assert model.get_in_children(MeshRenderer).material.alpha_mode == "opaque"
    named = ("no faces", "full transparency", "specular colour")
    assert [words in message for words, message in zip(named, caplog.messages, strict=True)] == [True] * 3
