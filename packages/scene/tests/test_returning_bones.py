"""A rollback can bring back a bone that was destroyed."""

import numpy as np
import pytest

from ancon import App
from ancon_scene import Mesh, Renderables, Skin, SkinnedMeshRenderer


def test_a_bone_that_a_rollback_brings_back_moves_its_skin_again():
    saves = pytest.importorskip("ancon_save").Saves
    with App(headless=True, plugins=["save"]) as app:
        cube, bone = Mesh.cube(), app.world.spawn(position=(5, 0, 0))
        mesh = Mesh(cube.positions, cube.indices, joints=np.zeros((24, 4), int), weights=[(1, 0, 0, 0)] * 24)
        app.world.spawn(SkinnedMeshRenderer(mesh, skin=Skin([np.eye(4)]), bones=[bone]))

        def drawn_at():
            app.step()
            app[Renderables].refresh()
            return app[Renderables].palette[0, 0, 3]

        assert drawn_at() == 5
        snapshot = app[saves].snapshot()
        bone.destroy()
        assert drawn_at() == 0
        app[saves].restore(snapshot)
        assert drawn_at() == 5


def test_the_palette_has_the_bones_that_move_no_vertex_too():
    with App(headless=True, plugins=[]) as app:
        cube, bones = Mesh.cube(), [app.world.spawn(position=(x, 0, 0)) for x in (1, 2, 3)]
        mesh = Mesh(cube.positions, cube.indices, joints=np.ones((24, 4), int), weights=[(1, 0, 0, 0)] * 24)
        app.world.spawn(SkinnedMeshRenderer(mesh, skin=Skin([np.eye(4)] * 3), bones=bones))
        table = app[Renderables]
        for x in (3, 7):
            bones[2].transform.position = (x, 0, 0)
            table.refresh()
            assert table.weighted_palette[1, 0, 3] == 2
            assert table.palette[:, 0, 3].tolist() == [1, 2, x]
