import gc
import weakref

import numpy as np
import pytest

from ancon import App, ArgumentError, euler
from ancon_scene import BlendShape, Mesh, MeshRenderer, Renderables, Skin, SkinnedMeshRenderer, StandardMaterial

POINTS = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
SKIN = Skin([np.eye(4), [[1, 0, 0, -1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]])  # The elbow rests at x = 1.


@pytest.fixture
def arm(app):
    reach = BlendShape("Reach", [(0, 0, 0), (0, 0, 0), (2, 0, 0)])
    mesh = Mesh(POINTS, joints=[(0, 1)] * 3, weights=[(1, 0), (1, 1), (0, 1)], blend_shapes=[reach], name="Arm")
    bones = app.world.spawn_many(2, positions=POINTS[:2])
    return app.world.spawn(SkinnedMeshRenderer(mesh, skin=SKIN, bones=bones), position=(50, 0, 0))[MeshRenderer]


def test_world_bounds_are_tight_around_the_moved_vertices(app):
    entity = app.world.spawn(MeshRenderer(Mesh.cube()), position=(5, 0, 0), rotation=euler(yaw=45), scale=2)
    assert tuple(entity[MeshRenderer].world_bounds.max) == pytest.approx((5 + 2**0.5, 1, 2**0.5))
    entity[MeshRenderer].mesh = Mesh([])
    assert entity[MeshRenderer].world_bounds == ((5, 0, 0), (5, 0, 0))


def test_bones_alone_place_a_skinned_mesh_after_its_blend_shapes(arm):
    arm.bones[1].transform.rotation, arm.blend_weights = euler(roll=90), [0.5]
    np.testing.assert_allclose(arm.world_vertices(), [(0, 0, 0), (1, 0, 0), (1, 2, 0)], atol=1e-6)
    arm.bones[0].destroy()
    assert arm.world_vertices()[0].tolist() == [50, 0, 0]


def test_a_mesh_that_does_not_fit_the_skin_is_refused(app, arm):
    with pytest.raises(ArgumentError, match="'cube' has no joints"):
        arm.mesh = Mesh.cube()
    assert arm.mesh.name == "Arm"
    arm.mesh.update(joints=[(7,)] * 3, weights=[(1,)] * 3)
    with pytest.raises(ArgumentError, match="'Arm' has the joint 7, and its skin has 2 bones"):
        app[Renderables].refresh()


def test_bad_renderers_are_explained(app, arm):
    with App(plugins=[]) as other:
        for make, words in (
            (lambda: MeshRenderer("crate.glb"), "must be a Mesh"),
            (lambda: MeshRenderer(Mesh.cube(), (1, 0, 0)), "must be a Material"),
            (lambda: SkinnedMeshRenderer(arm.mesh, skin=SKIN), "given 0 bones"),
            (lambda: other.world.spawn(SkinnedMeshRenderer(arm.mesh, skin=SKIN, bones=arm.bones)), "another app"),
            (lambda: setattr(arm, "blend_weights", [1, 1]), "blend_weights"),
        ):
            with pytest.raises(ArgumentError, match=words):
                make()


def test_a_refresh_touches_only_what_changed(app, arm):
    table = app[Renderables]
    crates = app.world.spawn_many(100, MeshRenderer(Mesh.cube(), StandardMaterial()))
    table.refresh()
    versions = table.version, table.layout_version, table.deformation_version
    app.world.spawn().transform.position = (1, 2, 3)
    table.refresh()
    assert (table.version, table.layout_version, table.deformation_version, len(table.looks)) == (*versions, 2)
    crates[7].transform.position = (1, 2, 3)
    table.refresh()
    assert [table.renderers[slot].entity for slot in np.flatnonzero(table.stamps > versions[0])] == [crates[7]]
    assert (table.layout_version, table.deformation_version) == versions[1:]


def test_slots_and_meshes_are_given_back(app):
    table, mesh = app[Renderables], Mesh(POINTS)
    app.world.spawn_many(1000, MeshRenderer(mesh))
    table.refresh()
    app.world.clear()
    app.world.spawn(MeshRenderer(Mesh.cube()))
    table.refresh()
    mesh = weakref.ref(mesh)
    gc.collect()
    assert (table.count, mesh()) == (1, None)
