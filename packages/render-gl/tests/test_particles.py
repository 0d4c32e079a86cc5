import numpy as np
import pytest

from ancon_scene import Emitter, ParticleSystem, Texture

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
