import numpy as np
import pytest

from ancon import euler
from ancon_scene import Emitter, Mesh, MeshRenderer, ParticleSystem, StandardMaterial, Texture

pytestmark = pytest.mark.slow
WHITE = Texture(np.full((1, 1, 4), 255, np.uint8))


def at(*places):
    return Emitter(lambda _, count: (np.array(places), np.zeros((count, 3))))


def cloud(stage, *places, **options):
    system = ParticleSystem(at(*places), **{"rate": 0, "size": 2, "texture": WHITE, **options})
    stage.world.spawn(system)
    system.burst(len(places))
    return system


def test_a_particle_faces_the_camera_and_changes_over_its_life(stage):
    stage.eye.transform.position = (10, 0, 0)
    stage.eye.transform.look_at((0, 0, 0))
    cloud(stage, (0, 1, -1), sizes=(1, 3), colors=[(0.8, 0, 0), (0.8, 0, 0), (0, 0, 0.8)])
    stage.app.step(0.25)
    picture = stage.display.screenshot()
    assert stage.extent(picture.any(axis=2)) == (28, 12, 52, 36)
    assert picture[24, 40].tolist() == [204, 0, 0]
    assert stage.app.stats["render.draws"] == 1


def test_a_texture_stands_upright_and_a_cloud_that_reaches_into_view_is_not_culled(stage):
    cloud(stage, (4.5, 0, 0), texture=Texture(np.array([[255, 0], [0, 0]], np.uint8), filter="nearest"))
    assert stage.extent(stage.shot().any(axis=2)) == (60, 24, 64, 32)


def test_blended_particles_are_sorted_and_additive_ones_add(stage):
    sorted_cloud = cloud(stage, (-2, 0, 1), colors=[(1, 0, 0), (0, 0, 1)], sizes=(1, 1))
    stage.app.step(0.9)
    sorted_cloud.emitter = at((-2, 0, -1))
    sorted_cloud.burst(1)
    cloud(stage, (2, 0, 0), (2, 0, 1), colors=[(0, 1, 0)], intensity=1.5, additive=True)
    stage.app.step(0)
    light = stage.light()
    assert stage.at(light, -2, 0)[2] > 0.7
    assert stage.at(light, 2, 0) == [0, 3, 0]


def test_systems_of_different_colours_and_spaces_are_one_draw(stage):
    cloud(stage, (-2, 0, 0), colors=[(1, 0, 0)])
    cloud(stage, *[(0, 0, 0)] * 100, colors=[(0, 1, 0)], intensity=2)
    cloud(stage, (0, 0, 0), colors=[(0, 0, 1)], space="local").transform.position = (2, 0, 0)
    stage.app.step(0)
    light = stage.light()
    assert [stage.at(light, x, 0) for x in (-2, 0, 2)] == [[1, 0, 0], [0, 2, 0], [0, 0, 1]]
    assert stage.app.stats["render.objects"] == 3 * stage.app.stats["render.draws"]


def test_a_pane_of_glass_lies_between_two_systems(stage):
    cloud(stage, (0, 0, 1), colors=[(1, 0, 0, 0.5)])
    cloud(stage, (0, 0, -1), colors=[(0, 0, 1)])
    stage.world.spawn(MeshRenderer(Mesh.quad(), StandardMaterial(color=(0, 1, 0, 0.5), unlit=True)))
    stage.app.step(0)
    assert stage.at(stage.light(), 0, 0) == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


@pytest.mark.parametrize("count", [1, 9000])
def test_particles_in_a_turned_local_space_are_sorted_as_the_world_sees_them(stage, count):
    cloud(stage, (3, 0, 0))
    turned = cloud(stage, *[(0, 0, -1)] * count, colors=[(1, 0, 0), (0, 0, 1)], size=0.5, space="local")
    turned.transform.rotation = euler(yaw=180)
    stage.app.step(0.9)
    turned.emitter = at((0, 0, 1))
    turned.burst(1)
    stage.app.step(0)
    assert stage.at(stage.light(), 0, 0)[2] > 0.7
