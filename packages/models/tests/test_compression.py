import sys

import DracoPy
import meshopt
import meshoptimizer
import numpy as np
import pytest

from ancon import AssetError
from ancon_scene import MeshRenderer

SQUARE = np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])
FACES = np.uint32([(0, 1, 2), (2, 1, 3)])


@pytest.fixture(autouse=True, params=["meshopt", "meshoptimizer"])
def absent_binding(request, monkeypatch):
    """Either binding serves without the other."""
    monkeypatch.setitem(sys.modules, request.param, None)


def triangles(model):
    mesh = model.get_in_children(MeshRenderer).mesh
    return {frozenset(map(tuple, corners)) for corners in mesh.positions[mesh.indices].round(3).tolist()}


def with_meshopt(gltf, keep=None, **changes):
    def packed(data, mode, count, stride, **accessor):
        stored = gltf.view(data[:keep])
        fields = {**gltf.json["bufferViews"][stored], "mode": mode, "count": count, "byteStride": stride}
        view = gltf.add("bufferViews", buffer=1, byteLength=1, extensions={"EXT_meshopt_compression": fields | changes})
        return gltf.add("accessors", bufferView=view, count=count, **accessor)

    positions = packed(meshoptimizer.encode_vertex_buffer(SQUARE), "ATTRIBUTES", 4, 12, componentType=5126, type="VEC3")
    order = meshoptimizer.encode_index_buffer(FACES.ravel(), 6, 4)
    indices = packed(order, "TRIANGLES", 6, 2, componentType=5123, type="SCALAR")
    gltf.node(mesh=gltf.mesh(attributes={"POSITION": positions}, indices=indices))
    return gltf.save()


def with_draco(gltf, keep=None):
    data = DracoPy.encode(SQUARE, FACES)
    draco = {"bufferView": gltf.view(data[:keep]), "attributes": {"POSITION": 0}}
    positions = gltf.add("accessors", componentType=5126, type="VEC3", count=4)
    gltf.node(mesh=gltf.mesh(attributes={"POSITION": positions}, extensions={"KHR_draco_mesh_compression": draco}))
    return gltf.save()


@pytest.mark.parametrize("compressed", [with_meshopt, with_draco])
def test_a_square_comes_back(gltf, spawn, compressed):
    assert triangles(spawn(compressed(gltf))) == {frozenset(map(tuple, corners)) for corners in SQUARE[FACES].tolist()}


@pytest.mark.parametrize("compressed", [with_meshopt, with_draco])
def test_compressed_data_that_is_cut_short(gltf, spawn, compressed):
    with pytest.raises(AssetError, match="holds damaged"):
        spawn(compressed(gltf, keep=20))


def test_the_colour_filter(gltf, spawn, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshopt", meshopt)
    stored = gltf.view(
        meshopt.encode_gltf_buffer(meshopt.encode_filter_color(np.ones((4, 4), "f4"), 4, 8), "ATTRIBUTES")
    )
    fields = {**gltf.json["bufferViews"][stored], "mode": "ATTRIBUTES", "filter": "COLOR", "count": 4, "byteStride": 4}
    view = gltf.add("bufferViews", buffer=1, byteLength=16, extensions={"KHR_meshopt_compression": fields})
    colors = gltf.add("accessors", bufferView=view, count=4, componentType=5121, normalized=True, type="VEC4")
    places = gltf.add("accessors", bufferView=gltf.view(SQUARE.tobytes()), count=4, componentType=5126, type="VEC3")
    gltf.node(mesh=gltf.mesh(attributes={"POSITION": places, "COLOR_0": colors}, mode=0))
    assert spawn(gltf.save()).get_in_children(MeshRenderer).mesh.colors == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "changes", [{"byteStride": 3}, {"filter": "QUATERNION"}, {"mode": "TRIANGLES", "byteStride": 2}]
)
def test_what_meshoptimizer_would_abort_on_never_reaches_it(gltf, spawn, changes):
    with pytest.raises(AssetError, match=r"EXT_meshopt_compression\.(byteStride|count) is"):
        spawn(with_meshopt(gltf, **changes))
