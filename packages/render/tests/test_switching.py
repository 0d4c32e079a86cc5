"""What a script draws or switches on in `render` counts for that frame."""

import numpy as np
import pytest
from pyglm import glm

from ancon import Behaviour
from ancon_scene import Draw, Mesh, ReflectionProbe, Skin, SkinnedMeshRenderer, Skybox, StandardMaterial

pytestmark = pytest.mark.slow


class Blink(Behaviour):
    def __init__(self, shown):
        self.shown = shown

    def render(self):
        self.shown.enabled = self.app.time.frame % 2 == 1


def test_a_sky_shows_in_the_frame_that_enables_it_and_in_its_own_colours(stage):
    stage.perspective(fov=150)
    sky = Skybox(zenith_color=(1, 0, 0), horizon_color=(0, 1, 0), ground_color=(0, 0, 1))
    stage.world.spawn(sky, Blink(sky))
    assert stage.shot()[[0, 31, 63], 32].argmax(axis=1).tolist() == [0, 1, 2]
    assert stage.shot().max() == 0
    assert stage.shot().max() > 0


def test_a_posed_mesh_shows_in_the_frame_that_enables_it(stage):
    quad = Mesh.quad()
    mesh = Mesh(quad.positions, quad.indices, joints=np.zeros((4, 4), int), weights=[(1, 0, 0, 0)] * 4)
    bone = stage.world.spawn(position=(2, 0, 0))
    renderer = SkinnedMeshRenderer(mesh, StandardMaterial(unlit=True), skin=Skin([np.eye(4)]), bones=[bone])
    stage.world.spawn(renderer, Blink(renderer))
    assert [stage.at(stage.shot(), 2, 0)[0] > 200 for _ in range(3)] == [True, False, True]


def test_a_probe_captures_what_was_drawn_in_its_frame(stage):
    class Flash(Behaviour):
        def render(self):
            red = StandardMaterial(color=(1, 0, 0), unlit=True, double_sided=True)
            self.app[Draw].mesh(Mesh.cube(), red, glm.scale(glm.vec3(40)))
            self.enabled = False

    stage.add(StandardMaterial(metallic=1, roughness=0), Mesh.sphere(), scale=4)
    stage.world.spawn(ReflectionProbe.on_start(16), Flash())
    stage.shot()
    picture = stage.shot()
    assert (picture[32, 32, 0] > 200, picture[0, 0].tolist()) == (True, [0, 0, 0])
