import io

import numpy as np
import pytest
from PIL import Image

from ancon_models import Model
from ancon_scene import Light, MeshRenderer, Texture, to_linear

GLOSSY = "KHR_materials_pbrSpecularGlossiness"
GOLD = (1, 0.77, 0.34)


@pytest.fixture
def material(app, gltf):
    def load(**fields):
        gltf.node(name="Only", mesh=gltf.mesh(material=gltf.add("materials", **fields)))
        return app.assets.load(gltf.save(), Model).nodes["Only"].parts[0][1]

    return load


def test_each_thing_left_out_has_one_warning(gltf, spawn, caplog):
    coated = {"KHR_materials_clearcoat": {"clearcoatFactor": 1}, "KHR_materials_ior": {"ior": 2.4}}
    extra = {"COLOR_1": gltf.accessor(np.eye(3)), "_HEAT": gltf.accessor([0, 1, 2])}
    for _ in range(2):
        mesh = gltf.mesh(attributes=extra, material=gltf.add("materials", extensions=coated), targets=[{"COLOR_0": 0}])
        gltf.add("scenes", nodes=[gltf.node(mesh=mesh, extensions={"ACME_undeclared": {}})])
    gltf.json["extensionsUsed"] = [*coated, "ACME_declared"]
    spawn(gltf.save())
    named = [*coated, *extra, "COLOR_0", "ACME_undeclared", "ACME_declared", "several scenes"]
    assert [sum(word in message for message in caplog.messages) for word in named] == [1] * len(caplog.messages)


def test_extensions_that_ask_for_nothing_are_quiet(gltf, material, caplog):
    plain = {
        "KHR_materials_ior": {"ior": 1.45},
        "KHR_materials_specular": {"specularColorFactor": [1, 1, 1]},
        "KHR_materials_transmission": {},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0, "clearcoatRoughnessFactor": 0.03},
    }
    gltf.json["extensionsUsed"] = [*plain, "KHR_xmp_json_ld"]
    assert material(extensions=plain, extras={"extensions": {"notes": {}}}).alpha_mode == "opaque"
    assert not caplog.records


def test_glass_is_see_through_and_says_how(gltf, material, caplog):
    gltf.json["extensionsRequired"] = ["KHR_materials_transmission"]
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    glass = material(pbrMetallicRoughness={"metallicFactor": 0}, extensions=clear)
    assert (glass.alpha_mode, glass.color.w < 0.25) == ("blend", True)
    assert ["KHR_materials_transmission is drawn as" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_specular_glossiness_gives_back_the_material_that_it_was_made_from(material, metallic):
    specular = 0.04 * (1 - metallic) + np.array(GOLD) * metallic
    diffuse = np.array(GOLD) * (1 - metallic) * 0.96 / max(1 - specular.max(), 1e-6)
    fields = {"diffuseFactor": [*diffuse, 1], "specularFactor": list(specular), "glossinessFactor": 0.6}
    made = material(extensions={GLOSSY: fields})
    assert (*to_linear(made.color), made.metallic, made.roughness) == pytest.approx((*GOLD, 1, metallic, 0.4), abs=0.02)


def test_specular_glossiness_maps_are_converted_by_the_pixel(gltf, material):
    Image.fromarray(np.uint8([[(255, 200, 100, 255), (0, 0, 0, 55)]])).save(image := io.BytesIO(), "PNG")
    texture = gltf.add("textures", source=gltf.add("images", bufferView=gltf.view(image.getvalue())))
    made = material(extensions={GLOSSY: {"specularGlossinessTexture": {"index": texture}}})
    assert made.color_map.texture.pixels[0, :, :3].tolist() == [[255, 200, 100], [255, 255, 255]]
    assert made.metallic_roughness_map.texture.pixels[0, :, 1:3].tolist() == [[0, 255], [200, 0]]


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
