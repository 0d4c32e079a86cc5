import math
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import App
from ancon_models import Model, ModelInstance
from ancon_scene import Camera, Light, MeshRenderer, to_linear

SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]


@pytest.fixture
def shown(gltf, spawn):
    def shown(mesh, **node):
        gltf.node(mesh=mesh, **node)
        return spawn(gltf.save()).get_in_children(MeshRenderer)

    return shown


def test_interleaved_attributes_follow_their_stride(gltf, shown):
    rows = np.hstack((SQUARE[:3], [(0, 0, 1)] * 3)).astype("f4")
    view = gltf.view(rows.tobytes(), byteStride=24)
    kind = {"bufferView": view, "componentType": 5126, "type": "VEC3", "count": 3}
    attributes = {"POSITION": gltf.add("accessors", **kind), "NORMAL": gltf.add("accessors", byteOffset=12, **kind)}
    mesh = shown(gltf.mesh(attributes=attributes)).mesh
    assert np.hstack((mesh.positions, mesh.normals)).tolist() == rows.tolist()


@pytest.mark.parametrize(("base", "first"), [(True, [9, 9, 9]), (False, [0, 0, 0])])
def test_a_sparse_accessor_replaces_some_items(gltf, shown, base, first):
    values = gltf.view(np.float32([(1, 2, 3), (4, 5, 6)]).tobytes())
    indices = {"bufferView": gltf.view(bytes((1, 2))), "componentType": 5121}
    sparse = gltf.accessor([(9, 9, 9)] * 3, sparse={"count": 2, "indices": indices, "values": {"bufferView": values}})
    if not base:
        del gltf.json["accessors"][sparse]["bufferView"]
    assert shown(gltf.mesh(attributes={"POSITION": sparse})).mesh.positions.tolist() == [first, [1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
def test_normalised_integers_span_one(gltf, shown, dtype):
    limits = np.iinfo(dtype)
    uvs = gltf.accessor([(limits.min, limits.max)] * 3, dtype, normalized=True)
    assert shown(gltf.mesh(attributes={"TEXCOORD_1": uvs})).mesh.uvs2[0].tolist() == [-1 if limits.min else 0, 1]


def test_indices_past_sixteen_bits(gltf, shown):
    positions = np.zeros((70_000, 3))
    positions[-2:] = SQUARE[1:3]
    mesh = shown(gltf.mesh(positions, indices=gltf.accessor([0, 69_998, 69_999], "uint32"))).mesh
    assert mesh.positions[mesh.indices[0]].tolist() == [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("mode", "indices"),
    list(
        enumerate(
            [
                [[0], [1], [2], [3]],
                [[0, 1], [2, 3]],
                [[0, 1], [1, 2], [2, 3], [3, 0]],
                [[0, 1], [1, 2], [2, 3]],
                [[0, 1, 2]],
                [[0, 1, 2], [1, 3, 2]],
                [[1, 2, 0], [2, 3, 0]],
            ]
        )
    ),
)
def test_every_primitive_mode(gltf, shown, mode, indices):
    normals = {"NORMAL": gltf.accessor([(0, 0, 1)] * 4)}
    assert shown(gltf.mesh(SQUARE, normals, mode=mode)).mesh.indices.tolist() == indices


def test_missing_normals_are_flat(gltf, shown):
    corner = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    mesh = shown(gltf.mesh(corner, indices=gltf.accessor([0, 1, 2, 0, 2, 3], "uint8"))).mesh
    assert mesh.normals[mesh.indices].tolist() == [[[0, 0, 1]] * 3, [[1, 0, 0]] * 3]


def test_colours_in_the_file_are_linear(gltf, shown):
    material = gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": [0.5, 0.25, 0, 0.5]})
    renderer = shown(gltf.mesh(attributes={"COLOR_0": gltf.accessor([(0.2, 0.4, 1)] * 3)}, material=material))
    assert to_linear(renderer.material.color) == pytest.approx((0.5, 0.25, 0, 0.5), abs=1e-5)
    assert to_linear(renderer.mesh.colors[0]) == pytest.approx((0.2, 0.4, 1, 1), abs=1e-5)
    assert (renderer.material.alpha_mode, renderer.material.metallic) == ("opaque", 1)


def test_a_material_with_its_extensions(gltf, shown):
    sampler = gltf.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728, minFilter=9729)
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 3], "rotation": math.pi / 2, "texCoord": 1}}
    index = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorTexture": {"index": gltf.texture(sampler=sampler), "extensions": moved}},
        normalTexture={"index": gltf.texture((128, 128, 255)), "scale": 0.5},
        emissiveFactor=[1, 0, 0],
        alphaMode="MASK",
        alphaCutoff=0.25,
        doubleSided=True,
        extensions={"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    )
    material = shown(gltf.mesh(material=index)).material
    laid, texture = material.color_map, material.color_map.texture
    assert (laid.offset, laid.scale, laid.rotation, laid.uv_set) == ((0.5, 0), (2, 3), 90, 1)
    assert texture.wrap == ("clamp", "mirror")
    assert (texture.filter, texture.min_filter, texture.mipmaps) == ("nearest", "linear", False)
    assert material.normal_map.texture.pixels[0, 0].tolist() == [128, 128, 255]
    assert (material.normal_scale, material.emissive_intensity, material.alpha_cutoff) == (0.5, 8, 0.25)
    assert (material.alpha_mode, material.double_sided, material.unlit) == ("mask", True, True)


def test_files_that_embed_one_picture_share_its_texture(gltf, spawn):
    gltf.node(mesh=gltf.mesh(material=gltf.add("materials", emissiveTexture={"index": gltf.texture()})))
    first, second = (spawn(gltf.save()).get_in_children(MeshRenderer).material for _ in range(2))
    assert first is not second
    assert first.emissive_map.texture is second.emissive_map.texture


@given(
    turn=st.tuples(*[st.floats(-3.2, 3.2)] * 3),
    scale=st.tuples(*[st.sampled_from([-2, -1, 0, 0.01, 1, 3])] * 3),
)
def test_a_matrix_keeps_its_effect_even_if_it_mirrors_or_flattens(new_gltf, turn, scale):
    matrix = np.array(glm.translate((1, 2, 3)) * glm.mat4_cast(glm.quat(turn)) * glm.scale(scale), float)
    gltf = new_gltf()
    gltf.node(mesh=gltf.mesh(np.eye(3)), matrix=matrix.T.ravel().tolist())
    with App(headless=True, plugins=["models"]) as app:
        vertices = app.world.spawn(ModelInstance(gltf.save())).get_in_children(MeshRenderer).world_vertices()
    assert vertices == pytest.approx(matrix[:3, :3].T + matrix[:3, 3], abs=1e-4)


def test_cameras_wait_and_lights_shine(gltf, spawn):
    lamp = {"type": "spot", "intensity": 20, "range": 5, "spot": {"outerConeAngle": math.pi / 6}}
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": [lamp]}}
    gltf.node(camera=gltf.add("cameras", type="perspective", perspective={"yfov": math.pi / 4, "znear": 0.5}))
    gltf.node(camera=gltf.add("cameras", type="orthographic", orthographic={"ymag": 2, "znear": 0, "zfar": 9}))
    gltf.node(extensions={"KHR_lights_punctual": {"light": 0}})
    model = spawn(gltf.save())
    (perspective, orthographic), light = model.get_all_in_children(Camera), model.get_in_children(Light)
    assert (perspective.fov, perspective.near, perspective.enabled) == (45, 0.5, False)
    assert (orthographic.height, orthographic.far) == (4, 9)
    assert (light.kind, light.intensity, light.range, round(light.angle), light.enabled) == ("spot", 20, 5, 60, True)


def test_only_the_default_scene_is_built_and_names_differ(gltf, spawn):
    gltf.node(name="Other")
    gltf.add("scenes", nodes=[0])
    gltf.json["scene"] = gltf.add(
        "scenes", nodes=[gltf.node(name="Arm", children=[gltf.node(name="Arm"), gltf.node()])]
    )
    assert list(spawn(gltf.save())[ModelInstance].nodes) == ["Arm", "Arm (1)", "Node 2"]


def test_a_chain_deeper_than_python_recurses(gltf, spawn):
    below = gltf.node(name="Tip", translation=[1, 0, 0])
    for _ in range(1499):
        below = gltf.node(translation=[1, 0, 0], children=[below])
    assert spawn(gltf.save())[ModelInstance].nodes["Tip"].transform.world_position == (1500, 0, 0)


def test_gpu_instancing_makes_a_renderer_per_copy(gltf, spawn):
    poses = {
        "TRANSLATION": gltf.accessor([(0, 0, 0), (5, 0, 0)]),
        "ROTATION": gltf.accessor([(0, 0, 0, 1), (0, 0, 1, 0)]),
        "SCALE": gltf.accessor([(1, 1, 1), (2, 2, 2)]),
    }
    gltf.node(mesh=gltf.mesh(), translation=[0, 10, 0], extensions={"EXT_mesh_gpu_instancing": {"attributes": poses}})
    first, second = spawn(gltf.save()).get_all_in_children(MeshRenderer)
    assert first.mesh is second.mesh
    assert second.world_vertices().tolist() == [[5, 10, 0], [3, 10, 0], [5, 8, 0]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_in_any_usual_encoding(gltf, spawn, encoding):
    gltf.node(mesh=gltf.mesh(), name="Café")
    assert spawn(gltf.save(gltf.text().encode(encoding), "TEXT.GLTF")).children[0].name == "Café"


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("my%20data%E2%9D%A4.bin", "models/my data❤.bin"),
        ("100%25.bin", "models/100%.bin"),
        ("a%20b.bin", "models/a%20b.bin"),
        ("../shared/data.bin", "shared/data.bin"),
        ("..\\Shared\\DATA.bin", "shared/data.bin"),
        ("C:\\Users\\artist\\data.bin", "models/data.bin"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_side_files_are_found_from_the_model(gltf, tmp_path, uri, place, packed):
    gltf.node(mesh=gltf.mesh(SQUARE[1:]))
    files = {"models/a.gltf": gltf.text(uri).encode(), place: gltf.binary}
    with zipfile.ZipFile(tmp_path / "assets.pak", "w") as pak:
        for name, data in files.items():
            pak.writestr(name, data) if packed else gltf.save(data, name)
    with App(headless=True, plugins=["models"], assets=tmp_path) as app:
        ((mesh, _),) = app.assets.load("models/a.gltf", Model).nodes["Node 0"].parts
    assert mesh.positions.tolist() == [[1, 0, 0], [0, 1, 0], [1, 1, 0]]
