"""The Khronos sample models and the game art."""

import numpy as np
import pytest

from ancon_scene import MeshRenderer


def surface(model):
    """The centre of each triangle, in the world."""
    rows = []
    for renderer in model.get_all_in_children(MeshRenderer):
        mesh, vertices = renderer.mesh, renderer.world_vertices()
        rows.append(vertices[mesh.indices].mean(axis=1))
    return np.concatenate(rows)


def test_every_sample_spawns_with_finite_geometry(data, spawn):
    files = [
        path for folder in ("gltf", "art") for path in (data / folder).rglob("*") if path.suffix in (".glb", ".gltf")
    ]
    assert len(files) > 150
    for path in files:
        model = spawn(path)
        centers = surface(model)
        assert len(centers), path
        assert np.isfinite(centers).all(), path
        model.destroy()


@pytest.mark.parametrize(
    ("plain", "packed"),
    [
        ("Box/glTF-Binary/Box.glb", "Box/glTF-Draco/Box.gltf"),
        ("Duck/glTF-Binary/Duck.glb", "Duck/glTF-Draco/Duck.gltf"),
        ("Duck/glTF-Binary/Duck.glb", "Duck/glTF-Quantized/Duck.gltf"),
        ("RiggedSimple/glTF-Binary/RiggedSimple.glb", "RiggedSimple/glTF-Draco/RiggedSimple.gltf"),
        (
            "MorphPrimitivesTest/glTF-Binary/MorphPrimitivesTest.glb",
            "MorphPrimitivesTest/glTF-Draco/MorphPrimitivesTest.gltf",
        ),
        ("Fox/glTF-Binary/Fox.glb", "derived-meshopt/Fox.meshopt.glb"),
        ("AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb", "derived-meshopt/AnimatedMorphCube.meshopt.glb"),
    ],
)
def test_a_compressed_model_has_the_surface_of_its_original(data, spawn, plain, packed):
    expected, got = (surface(spawn(data / "gltf" / name)) for name in (plain, packed))
    assert len(got) == len(expected)
    gaps = np.linalg.norm(got[:: 1 + len(got) // 300, None] - expected, axis=2).min(axis=1)
    assert gaps.max() < np.ptp(expected, axis=0).max() / 500
