import sys

import pytest

from ancon import AssetError
from ancon_models import Animator


@pytest.fixture
def refusal(gltf, app, spawn):
    def refusal(data=None, name=None):
        path = gltf.save(data, name)
        with pytest.raises(AssetError) as caught:
            spawn(path)
        assert path.name in str(caught.value)
        assert app.world.entity_count == 0
        return str(caught.value)

    return refusal


def test_every_truncation_is_refused(gltf, refusal):
    gltf.node(mesh=gltf.mesh())
    whole = gltf.glb()
    for length in range(4, len(whole), 7):
        assert "cut short" in refusal(whole[:length])


def test_a_short_side_file(gltf, refusal):
    gltf.node(mesh=gltf.mesh())
    gltf.save(gltf.binary[:-4], "a.bin")
    assert "buffers[0] is cut short at 32" in refusal(gltf.text("a.bin").encode(), "a.gltf")


def test_a_vertex_index_out_of_range(gltf, refusal):
    gltf.node(mesh=gltf.mesh(indices=gltf.accessor([0, 1, 3], "uint16")))
    assert "meshes[0].primitives[0].indices holds the index 3, and there are 3 vertices" in refusal()


@pytest.mark.parametrize("index", [1, -1, 0.5, "0", True, [0]])
def test_a_reference_that_points_nowhere(gltf, refusal, index):
    gltf.mesh()
    gltf.node(mesh=index)
    assert f"nodes[0].mesh is {index!r}" in refusal()


@pytest.mark.parametrize("children", [[[0]], [[1], [0]], [[], [2, 0], [1]]])
def test_a_cycle_of_nodes(gltf, refusal, children):
    for each in children:
        gltf.node(children=each)
    assert "is its own ancestor" in refusal()


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("wood.png", "images[0] is the file 'wood.png', which is missing"),
        ("https://example.invalid/wood.png", "never fetched"),
        ("data:image/png;base64,AAAA", "because of images[0]"),
    ],
)
def test_a_texture_that_cannot_be_had(gltf, refusal, uri, words):
    texture = gltf.add("textures", source=gltf.add("images", uri=uri))
    gltf.node(mesh=gltf.mesh(material=gltf.add("materials", normalTexture={"index": texture})))
    assert words in refusal()


def test_an_unknown_extension_matters_only_if_required(gltf, app, spawn, refusal):
    gltf.json["extensionsUsed"] = ["ACME_fur"]
    spawn(gltf.save()).destroy()
    gltf.json["extensionsRequired"] = ["ACME_fur"]
    assert "requires the extension ACME_fur" in refusal()


def test_a_position_that_is_not_a_number(gltf, refusal):
    gltf.node(mesh=gltf.mesh([(0, 0, 0), (1, 0, 0), (0, float("nan"), 0)]))
    assert "meshes[0].primitives[0]" in refusal()


def test_a_small_file_cannot_ask_for_gigabytes(gltf, refusal):
    zeros = gltf.add("accessors", componentType=5126, type="VEC3", count=900_000_000)
    gltf.node(mesh=gltf.mesh(attributes={"POSITION": zeros}))
    assert "the limit for a file of its size" in refusal()


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        (b"", "a.glb", "neither a GLB file nor whole JSON"),
        (b"[" * 100_000, "a.gltf", "neither a GLB file nor whole JSON"),
        (b'{"asset": {"version": "1.0"}}', "a.gltf", "only glTF 2"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a.glb", "git lfs pull"),
        (b"BLENDER", "a.blend", "No importer reads"),
    ],
    ids=["empty", "deep", "old", "lfs", "blend"],
)
def test_files_that_are_not_models(refusal, data, name, words):
    assert words in refusal(data, name)


def test_a_missing_decoder_names_its_extra(gltf, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    gltf.node(mesh=gltf.mesh(extensions={"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {}}}))
    assert "Install ancon-models[draco]" in refusal()


def test_clips_with_no_nodes_to_move_still_play(gltf, app, spawn):  # Found by fuzzing.
    gltf.add("scenes")
    gltf.animation(gltf.node(), "scale", [0, 1], [(1, 1, 1)] * 2, name="Idle")
    animator = spawn(gltf.save())[Animator]
    animator.cross_fade("Idle")
    app.step(1)
    assert animator.weights == {"Idle": 1}


def test_a_key_that_is_not_a_number_in_a_later_track(gltf, refusal):
    gltf.animation(gltf.node(), "scale", [0, 1], [(1, 1, 1)] * 2)
    (animation,) = gltf.json["animations"]
    animation["samplers"].append({**animation["samplers"][0], "output": gltf.accessor([(1, 1, float("inf"))] * 2)})
    animation["channels"].append({"sampler": 1, "target": {"node": 0, "path": "translation"}})
    assert "animations[0] holds keys that are not finite" in refusal()


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("odd", [None, -1, 2**31, 0.5, float("nan"), "text", [], {}], ids=repr)
def test_any_field_set_to_anything_loads_or_is_refused_by_name(gltf, app, spawn, odd):
    skinning = {"JOINTS_0": gltf.accessor([(0, 0, 0, 0)] * 3, "uint8"), "WEIGHTS_0": gltf.accessor([(1, 0, 0, 0)] * 3)}
    material = gltf.add("materials", emissiveTexture={"index": gltf.texture(sampler=gltf.add("samplers", wrapS=10497))})
    mesh = gltf.mesh(attributes=skinning, material=material, targets=[{"POSITION": gltf.accessor([(0, 0, 1)] * 3)}])
    gltf.node(mesh=mesh, skin=gltf.add("skins", joints=[1]), children=[1], rotation=[0, 0, 0, 1], weights=[1])
    gltf.node(camera=gltf.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 1}))
    gltf.animation(0, "weights", [0, 1], [0, 1])
    refusals = []
    for container, key in list(places(gltf.json)):
        old, container[key] = container[key], odd
        path = gltf.save()
        container[key] = old
        try:
            spawn(path).destroy()
        except AssetError as error:
            refusals.append(path.name in str(error))
    assert refusals
    assert all(refusals)
    assert app.world.entity_count == 0
