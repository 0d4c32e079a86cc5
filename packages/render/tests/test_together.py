"""Features that meet: glass, flashes, particles and billboards, with other cameras and with captures."""

import numpy as np
import pytest

from ancon import ArgumentError, euler
from ancon_scene import (
    AmbientOcclusion,
    Billboard,
    Camera,
    Decal,
    Emitter,
    LightProbeVolume,
    Mesh,
    MeshRenderer,
    ParticleSystem,
    PostVolume,
    ReflectionProbe,
    StandardMaterial,
)

pytestmark = pytest.mark.slow
RED = (1, 0, 0)


def pane(stage, **options):
    return stage.add(StandardMaterial(transmission=1, roughness=0), position=(0, 0, 1), scale=2, **options)


def test_glass_in_a_camera_that_draws_over_another_shows_that_ones_picture(stage):
    stage.add((0.6, 0, 0), scale=8)
    bare = stage.at(stage.shot(), 0, 0)
    pane(stage, layer="Hands")
    stage.camera.culling_mask = "Default"
    stage.world.spawn(Camera.orthographic(8, clear="depth", culling_mask="Hands", priority=1), position=(0, 0, 10))
    assert stage.at(stage.shot(), 0, 0) == pytest.approx(np.multiply(bare, 0.96 ** (1 / 2.2)), abs=2)  # It mirrors 4%.


def test_a_flash_covers_glass(stage):
    stage.add(RED, scale=8)
    pane(stage, flash=(0, 0, 1, 0.75))
    assert stage.at(stage.light(), 0, 0) == pytest.approx((0.25 * 0.96, 0, 0.75), abs=0.01)


@pytest.mark.gl
def test_a_flash_of_nothing_compiles_nothing(stage, monkeypatch):
    renderer = stage.add(RED, flash=(0, 1, 0, 0))[MeshRenderer]
    stage.light()
    with monkeypatch.context() as patch:
        patch.setattr("ancon_render._back.programs.Programs._link", None)
        renderer.flash, renderer.emission = (0, 0, 1, 0), 0
        assert stage.at(stage.light(), 0, 0) == [1, 0, 0]
    renderer.flash = (0, 0, 1, 1)
    assert stage.at(stage.light(), 0, 0) == [0, 0, 1]
    with pytest.raises(ArgumentError, match="emission must be a finite number"):
        MeshRenderer(Mesh.quad(), emission=np.ones(3))


@pytest.mark.gl
def test_a_capture_has_particles_and_billboards_after_frames_that_drew_nothing(stage):
    stage.add(RED, position=(-2, 0, 0), rotation=euler(yaw=180)).add(Billboard())
    puff = ParticleSystem(Emitter.cone(0), rate=0, speed=2, size=1, lifetime=9, colors=["#0f0"])
    stage.world.spawn(puff, position=(2, 0, 0))
    puff.burst(1)
    for height in (1, 2):
        stage.app.step(0.5, render=False)
        picture = stage.display.capture(stage.camera)
        assert stage.at(picture, -2, 0)[0] > 200
        assert np.nonzero(picture[..., 1] > 100)[0].mean() == pytest.approx(31.5 - 8 * height, abs=0.5)
        assert np.array_equal(stage.display.capture(stage.camera), picture)
    stage.app.step(0)
    assert np.array_equal(stage.display.capture(stage.camera), picture)  # They are not drawn twice.


@pytest.mark.gl
def test_a_warm_up_and_a_bake_may_follow_the_end_of_a_reflection_probe(stage):
    probe = stage.world.spawn(ReflectionProbe(resolution=16))
    stage.app.step()
    probe.destroy()
    assert stage.display.warm_up() == 1
    assert stage.world.spawn(LightProbeVolume(1))[LightProbeVolume].bake(bounces=1).counts == (1, 1, 1)


def test_decals_flashes_and_occlusion_outlast_a_frame_whose_writes_were_lost(stage):
    stage.environment.ambient_color = (1, 1, 1)
    stage.add(stage.chalk(), scale=8, flash=(0, 0, 1, 0.25))
    stage.world.spawn(Decal(tint=RED), rotation=euler(pitch=90), scale=2)
    stage.world.spawn(PostVolume(AmbientOcclusion()))
    before = stage.shot()
    assert stage.at(before, 0, 0)[1] < 60 < stage.at(before, 3, 0)[1]
    stage.display._opened().device.lost_writes = True
    assert np.array_equal(stage.shot(), before)
