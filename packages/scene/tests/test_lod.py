from itertools import pairwise

import numpy as np
import pytest

from ancon import ArgumentError
from ancon_scene import BlendShape, Lod, Mesh, MeshRenderer, Renderables
from ancon_scene._lod.simplify import simplify


def rows(*arrays):
    return {tuple(row) for row in np.column_stack(arrays).tolist()}


def corners(mesh):
    return np.asarray(mesh.positions)[mesh.indices].transpose(1, 0, 2)


def face_normals(mesh):
    a, b, c = corners(mesh)
    return np.cross(b - a, c - a)


def test_a_sphere_halves_and_stays_closed_round_and_mapped():
    sphere = Mesh.sphere(segments=48)
    levels = simplify(sphere, 11)
    counts = [len(mesh.indices) for mesh in (sphere, *(level.mesh for level in levels))]
    assert len(levels) >= 3
    assert all(after <= before / 2 for before, after in pairwise(counts))
    for mesh, error in levels:
        assert rows(mesh.positions, mesh.normals, mesh.uvs) <= rows(sphere.positions, sphere.normals, sphere.uvs)
        middles, normals = corners(mesh).mean(axis=0), face_normals(mesh)
        assert np.abs(normals.sum(axis=0)).max() < 1e-4  # As only a closed surface's do.
        assert (np.einsum("ij,ij->i", middles, normals) > 0).all()
        assert 0.5 - np.linalg.norm(middles, axis=1).min() < 2 * error * 3**0.5
        assert np.ptp(np.asarray(mesh.uvs)[mesh.indices][..., 0], axis=1).max() < 0.75  # None spans the seam.


def test_a_flat_sheet_costs_no_error_but_keeps_what_is_painted_on_it():
    sheet = Mesh.plane(segments=24)
    plain = simplify(sheet, 11)[-1]
    assert len(plain.mesh.indices) < 64
    assert plain.error < 1e-3
    assert np.linalg.norm(face_normals(plain.mesh), axis=1).sum() / 2 == pytest.approx(1)
    spot = np.abs(sheet.positions - (0.25, 0, 0.25)).sum(axis=1) < 1e-3
    for extra in (
        {"colors": np.where(spot[:, None], 1.0, np.zeros(3))},
        {"uvs": sheet.uvs + spot[:, None] * 0.05},
        {"joints": spot[:, None] * 1, "weights": np.ones((len(spot), 1))},
        {"blend_shapes": [BlendShape("Bump", spot[:, None] * np.array((0, 0.1, 0)))]},
    ):
        mesh = next(level for level in simplify(Mesh(sheet.positions, sheet.indices, **extra), 11)).mesh
        assert (0.25, 0, 0.25) in rows(np.round(mesh.positions, 4)), extra.keys()
        assert [len(shape.positions) for shape in mesh.blend_shapes] in ([], [len(mesh.positions)])


def test_hard_edges_stay_hard():
    for mesh, _ in simplify(Mesh.cylinder(segments=96), 11):
        normals = face_normals(mesh) / np.linalg.norm(face_normals(mesh), axis=1, keepdims=True)
        assert np.einsum("fi,fci->fc", normals, np.asarray(mesh.normals)[mesh.indices]).min() > 0.8


@pytest.mark.parametrize("seed", range(6))
def test_any_soup_of_triangles_gives_sound_levels(seed):
    random = np.random.default_rng(seed)
    positions = random.integers(0, 2 + seed, (60, 3)) * 10.0 ** (3 * seed - 8) * (1, seed % 2, seed % 3)
    mesh = Mesh(positions, random.integers(0, 60, (200, 3)), uvs=random.integers(0, 2, (60, 2)))
    for level in simplify(mesh, 11):
        assert rows(level.mesh.positions) <= rows(mesh.positions)
        assert 0 <= level.error < 0.25


def test_levels_are_made_once_for_a_mesh_and_go_with_it(app):
    objects, mesh = app[Renderables], Mesh.sphere().copy()
    things = [app.world.spawn(MeshRenderer(mesh), Lod()) for _ in range(3)]
    objects.refresh()
    assert len(objects.looks) == 1 + len(simplify(mesh, 11))
    mesh.update(positions=mesh.positions * 2)
    objects.refresh()
    assert [look.mesh for look in objects.looks.values()] == [mesh]
    for thing in things:
        thing.destroy()
    app.step()
    objects.refresh()
    assert not objects.looks
    assert not objects.lods


@pytest.mark.parametrize(
    ("levels", "options", "words"),
    [
        (Mesh.cube(), {}, "square brackets"),
        ([Mesh.cube(), "Far"], {}, "all meshes"),
        ([Mesh.cube()], {"sizes": [0.5, 0.2]}, "needs 1"),
        ([], {"sizes": [0.5]}, "use `bias`"),
        (["A", "B", "C"], {"sizes": [0.1, 0.2]}, "must fall"),
        (["A", "B", "C"], {"distances": [20, 10]}, "must rise"),
        (["A", "B"], {"sizes": [0.1], "distances": [5]}, "not both"),
        ([Mesh.cube()] * 12, {}, "at most 12"),
        ([], {"max_distance": 0}, "max_distance"),
    ],
)
def test_bad_levels_are_refused(levels, options, words):
    with pytest.raises(ArgumentError, match=words):
        Lod(levels, **options)
