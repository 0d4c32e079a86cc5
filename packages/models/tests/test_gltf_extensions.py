import io

import numpy as np
import pytest
from PIL import Image

from ancon_models import Model
from ancon_scene import Light, MeshRenderer, Texture


@pytest.fixture
def material(app, gltf):
    def load(**fields):
        gltf.node(name="Only", mesh=gltf.mesh(material=gltf.add("materials", **fields)))
        return app.assets.load(gltf.save(), Model).nodes["Only"].parts[0][1]

    return load


def test_each_thing_left_out_has_one_warning(gltf, spawn, caplog):
    coated = {"KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": 1}}
    extra = {"COLOR_1": gltf.accessor(np.eye(3)), "_HEAT": gltf.accessor([0, 1, 2])}
    for _ in range(2):
        mesh = gltf.mesh(attributes=extra, material=gltf.add("materials", extensions=coated), targets=[{"COLOR_0": 0}])
        gltf.add("scenes", nodes=[gltf.node(mesh=mesh, extensions={"ACME_undeclared": {}})])
    gltf.json["extensionsUsed"] = [*coated, "ACME_declared"]
    spawn(gltf.save())
    named = [*coated, *extra, "COLOR_0", "ACME_undeclared", "ACME_declared", "several scenes"]
    assert [sum(word in message for message in caplog.messages) for word in named] == [1] * len(caplog.messages)


def test_a_hidden_node_hides_the_meshes_and_lights_below_it(gltf, spawn):
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "point"}]}}
    gltf.json["extensionsRequired"] = ["KHR_node_visibility"]
    below = gltf.node(mesh=gltf.mesh(), extensions={"KHR_lights_punctual": {"light": 0}})
    gltf.node(children=[below], extensions={"KHR_node_visibility": {"visible": False}})
    gltf.node(mesh=0)
    model = spawn(gltf.save())
    assert [each.enabled for each in model.get_all_in_children(MeshRenderer)] == [False, True]
    assert not model.get_in_children(Light).enabled


def test_a_skin_on_two_moved_nodes_is_placed_by_its_bones_alone(gltf, spawn):
    weights = {"JOINTS_0": gltf.accessor([(0,) * 4] * 3, "uint8"), "WEIGHTS_0": gltf.accessor([(1, 0, 0, 0)] * 3)}
    mesh = gltf.mesh(attributes=weights)
    for x in (1, 2):
        skin = gltf.add("skins", joints=[gltf.node(translation=[x, 0, 0])])
        gltf.node(children=[gltf.node(mesh=mesh, skin=skin, scale=[3, 3, 3])], translation=[0, 9, 0])
    gltf.node(mesh=mesh, translation=[0, 0, 4])
    corners = [each.world_vertices()[1].tolist() for each in spawn(gltf.save()).get_all_in_children(MeshRenderer)]
    assert corners == [[2, 0, 0], [3, 0, 0], [1, 0, 4]]


@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_image_in_a_model_is_taken_as_stored(gltf, material, caplog, orientation):
    pixels, exif = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), Image.Exif()
    exif[274] = orientation
    Image.fromarray(pixels).save(image := io.BytesIO(), "PNG", exif=exif)
    texture = gltf.add("textures", source=gltf.add("images", bufferView=gltf.view(image.getvalue())))
    assert material(emissiveTexture={"index": texture}).emissive_map.texture.pixels.tolist() == pixels.tolist()
    assert Texture.from_bytes(image.getvalue()).pixels.tolist() != pixels.tolist()
    assert ["EXIF orientation" in message for message in caplog.messages] == [True]
