import math
from collections import Counter

import numpy as np
import pytest

from ancon import ArgumentError, FrozenError
from ancon_scene import BlendShape, Mesh, Skin

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
SOLIDS = [  # With the size and the volume that geometry gives.
    (Mesh.cube(), (1, 1, 1), 1),
    (Mesh.sphere(), (1, 1, 1), math.pi / 6),
    (Mesh.cylinder(), (1, 1, 1), math.pi / 4),
    (Mesh.cone(), (1, 1, 1), math.pi / 12),
    (Mesh.capsule(height=3, diameter=1), (1, 3, 1), math.pi / 6 + math.pi / 2),
]


@pytest.mark.parametrize(("mesh", "size", "volume"), SOLIDS, ids=[mesh.name for mesh, *_ in SOLIDS])
def test_a_solid_is_centred_and_has_its_size_and_volume(mesh, size, volume):
    assert (*mesh.bounds.center, *mesh.bounds.size) == pytest.approx((0, 0, 0, *size), abs=1e-6)
    assert np.linalg.det(mesh.positions[mesh.indices]).sum() / 6 == pytest.approx(volume, rel=0.02)


@pytest.mark.parametrize("segments", [3, 5, 32])
@pytest.mark.parametrize("make", [Mesh.sphere, Mesh.cylinder, Mesh.cone, Mesh.capsule])
def test_a_solid_is_closed_and_its_normals_follow_its_faces(make, segments):
    mesh = make(segments=segments)
    corners = mesh.positions[mesh.indices]
    edges = Counter((tuple(face[i]), tuple(face[i - 1])) for face in corners.round(5).tolist() for i in range(3))
    assert all(count == edges[end, start] == 1 for (start, end), count in edges.items())
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (np.einsum("fi,fci->fc", faces, mesh.normals[mesh.indices]) > 0).all()
    assert np.linalg.norm(mesh.normals, axis=1) == pytest.approx(1)
    assert 0 <= mesh.uvs.min() <= mesh.uvs.max() <= 1


@pytest.mark.parametrize("mesh", [*(mesh for mesh, *_ in SOLIDS), Mesh.quad(), Mesh.plane(segments=3)], ids=repr)
def test_no_shape_mirrors_its_texture(mesh):
    uvs = mesh.uvs[mesh.indices]
    assert (np.linalg.det(uvs[:, 1:] - uvs[:, :1]) < 0).all()  # Anticlockwise, with v running down.


@pytest.mark.parametrize(
    ("mesh", "normal", "top_left"),
    [(Mesh.quad(), [0, 0, 1], [-0.5, 0.5, 0]), (Mesh.plane(), [0, 1, 0], [-0.5, 0, -0.5])],
)
def test_flat_shapes_face_as_they_say(mesh, normal, top_left):
    assert Mesh(mesh.positions, mesh.indices).normals.tolist() == mesh.normals.tolist() == [normal] * 4
    assert mesh.positions[~mesh.uvs.any(axis=1)].tolist() == [top_left]


def test_equal_calls_share_a_shape_that_only_a_copy_can_change():
    assert Mesh.capsule(height=2) is Mesh.capsule(height=2.0, segments=32)
    with pytest.raises(ArgumentError, match=r"Update a copy\(\)"):
        Mesh.cube().update(uvs=None)
    with pytest.raises(FrozenError):
        Mesh.cube().positions[0] = 0
    big = Mesh.cube().copy()
    big.update(positions=big.positions * 2)
    assert (big.bounds.size, Mesh.cube().bounds.size) == ((2, 2, 2), (1, 1, 1))


def test_derived_normals_weigh_faces_by_area_and_follow_an_update():
    positions = np.array([*TRIANGLE, (0, 0, 3), (9, 9, 9)], np.float32)
    mesh = Mesh(positions, [0, 1, 2, 0, 2, 3])
    positions[:] = 0
    assert mesh.normals[[0, 4]].ravel() == pytest.approx(np.array((3, 0, 1, 0, 0, 0)) / math.sqrt(10))
    version = mesh.version
    mesh.update(indices=[(0, 2, 1)])
    assert (mesh.normals[0].tolist(), mesh.version) == ([0, 0, -1], version + 1)


@pytest.mark.parametrize("indices", [None, [], np.zeros((0, 3), int), np.zeros((0, 3))])
def test_a_mesh_may_be_empty(indices):
    mesh = Mesh([], indices, colors=[]).copy()
    assert (mesh.indices.shape, mesh.normals.shape, mesh.colors.shape) == ((0, 3), (0, 3), (0, 4))
    assert mesh.bounds.size == (0, 0, 0)


def test_lines_and_points_have_their_own_rows_and_colours_gain_an_alpha():
    assert Mesh(TRIANGLE, [0, 1, 1, 2], topology="lines").indices.tolist() == [[0, 1], [1, 2]]
    points = Mesh(TRIANGLE, colors=TRIANGLE, topology="points")
    assert (points.indices.shape, points.colors[1].tolist()) == ((3, 1), [1, 0, 0, 1])


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"indices": [0, 1, 3]}, "the index 3, but only 3 vertices"),
        ({"indices": [0, 1, -1]}, "holds -1"),
        ({"indices": [0, 1]}, "a multiple of 3"),
        ({"indices": [(0, 1, 2, 0)]}, r"shape \(n, 3\)"),
        ({"indices": {0, 1, 2}}, "must be an array"),
        ({"positions": [*TRIANGLE, (0, 0, 0)]}, "Give it indices"),
        ({"positions": [(0, 0, math.nan)] * 3}, "holds nan"),
        ({"uvs": [(0, 0)]}, "3 positions but 1 uvs"),
        ({"colors": [(255, 0, 0)] * 3}, "Divide bytes by 255"),
        ({"colors": [(1, 0)] * 3}, "3 or 4 parts"),
        ({"joints": [(0,)] * 3}, "joints and weights together"),
        ({"uv": None}, "Did you mean 'uvs'"),
    ],
)
def test_a_bad_update_is_explained_and_changes_nothing(arrays, words):
    mesh = Mesh(TRIANGLE)
    with pytest.raises(ArgumentError, match=words):
        mesh.update(**arrays)
    assert (mesh.version, mesh.indices.tolist(), mesh.bounds.max) == (1, [[0, 1, 2]], (1, 1, 0))


def test_the_strongest_eight_influences_are_kept_and_sum_to_one():
    weights = np.zeros((3, 10))
    weights[0], weights[1, 9] = np.arange(1, 11), 0.3
    mesh = Mesh(TRIANGLE, joints=np.tile(np.arange(10, 20), (3, 1)), weights=weights)
    assert mesh.joints.tolist() == [list(range(19, 11, -1)), [19, *[0] * 7], [10, *[0] * 7]]
    assert mesh.weights[:, 0] == pytest.approx([10 / 52, 1, 1])
    assert Mesh(TRIANGLE, joints=[(1,)] * 3, weights=[(2,)] * 3).weights.tolist() == [[1, 0, 0, 0]] * 3


def test_bad_shapes_and_skins_are_refused():
    for make, words in (
        (lambda: Mesh.sphere(segments=10**6), "at most 2048"),
        (lambda: Mesh.capsule(height=1, diameter=2), "includes its caps"),
        (lambda: Mesh(TRIANGLE, blend_shapes=[BlendShape("Smile", [(0, 0, 1)])]), "'Smile'"),
        (lambda: Skin([]), "at least one bone"),
    ):
        with pytest.raises(ArgumentError, match=words):
            make()
