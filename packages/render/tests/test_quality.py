"""Quality presets."""

from dataclasses import replace

import numpy as np
import pytest
from pyglm import glm

from ancon import App, ArgumentError, euler
from ancon_render._back.programs import Programs
from ancon_scene import (
    AutoExposure,
    DepthOfField,
    Display,
    GpuInfo,
    Mesh,
    PostVolume,
    Quality,
    RenderTexture,
    StandardMaterial,
    Vignette,
)


def test_each_preset_asks_at_least_as_much_as_the_one_before():
    presets = [Quality.preset(name) for name in Quality.PRESETS]
    for field in set(Quality.__slots__) - {"fxaa"}:
        values = [getattr(preset, field) for preset in presets]
        assert values == sorted(values), field


@pytest.mark.parametrize(
    ("renderer", "expected"),
    [
        ("llvmpipe (LLVM 15.0.6, 256 bits)", "medium"),
        ("Mesa Intel(R) UHD Graphics 620 (KBL GT2)", "high"),
        ("AMD Radeon(TM) Graphics", "high"),
        ("AMD Radeon RX Vega 8", "high"),
        ("Intel(R) Arc(TM) Graphics", "high"),
        ("Apple M1", "high"),
        ("Apple M2 Max", "ultra"),
        ("NVIDIA GeForce RTX 3060/PCIe/SSE2", "ultra"),
        ("AMD Radeon RX 6700 XT (navi22, LLVM 15.0.6)", "ultra"),
        ("Intel(R) Arc(TM) A770 Graphics", "ultra"),
    ],
)
def test_the_best_preset_follows_the_kind_of_device(renderer, expected):
    class Pretended(Display):
        gpu = GpuInfo("", renderer, "", "llvmpipe" in renderer)

    with App(headless=True, plugins=[]) as app:
        assert Pretended(app).recommended_quality == expected


def test_bad_choices_are_refused_by_name():
    with App(headless=True, plugins=[]) as app:
        with pytest.raises(ArgumentError, match=r"not 'hihg'.*'high'"):
            Display(app).quality = "hihg"
        with pytest.raises(ArgumentError, match="a Quality or None, not 3"):
            Display(app).quality = 3
    with pytest.raises(ArgumentError, match=r"Quality\.reflections"):
        Quality(reflections=4)


@pytest.mark.slow
def test_a_preset_applies_in_a_running_game_and_none_brings_the_old_picture_back(make_stage):
    stage = make_stage(sun_shadow_resolution=256)
    stage.add(stage.chalk(), scale=20)
    stage.add(stage.chalk(color=(1, 0, 0)), Mesh.cube(), position=(0, 0, 2), scale=3, rotation=euler(roll=8))
    stage.sun((1, 1, 2), shadows=True)
    plain, memory = stage.shot(), stage.app.stats["render.gpu_bytes"]
    stage.display.quality = "low"
    low = stage.shot()
    smoothed = [np.count_nonzero((each[..., 1] > 100) & (each[..., 1] < each[..., 0] - 5)) for each in (plain, low)]
    assert smoothed[0] == 0 < smoothed[1]  # Between the cube's red and the wall's white.
    assert stage.app.stats["render.gpu_bytes"] - memory == pytest.approx(4 * 2 * (1024**2 - 256**2), rel=0.05)
    stage.display.quality = replace(Quality.preset("low"), fxaa=False, msaa=4)
    assert (stage.shot() != low).any()
    stage.display.quality = None
    assert (stage.shot() == plain).all()


def shiny_corner(stage):
    stage.perspective((0, 3, 5))
    stage.environment.ambient_color = (0.7, 0.7, 0.7)
    stage.add(StandardMaterial(metallic=0.7, roughness=0.15), scale=30, rotation=euler(pitch=-90))
    stage.add(stage.chalk(color=(1, 0.2, 0.2)), Mesh.cube(), position=(0, 1, 0), scale=2)
    stage.world.spawn(PostVolume(AutoExposure(), DepthOfField(5), Vignette()))
    stage.display.quality = "high"


@pytest.mark.slow
def test_every_effect_works_at_any_size_in_a_mirrored_or_endless_view_and_for_each_eye(stage):
    shiny_corner(stage)
    display, view = stage.display, stage.camera.view()

    def settled(*views):
        targets = [RenderTexture(64, 64) for _ in views]
        for _ in range(10):
            stage.app.step(render=False)
            display.draw_views(list(zip(views, targets, strict=True)))
        return [display.read(target)[..., :3].astype(int) for target in targets]

    [plain] = settled(view)
    endless = replace(view, projection=glm.infinitePerspective(glm.radians(60), 1, 0.1))
    mirrored = replace(view, matrix=glm.scale((-1, 1, 1)) * view.matrix)
    beside = replace(view, matrix=glm.translate((0.5, 0, 0)) * view.matrix)
    first, second, third, fourth = settled(view, beside, endless, mirrored)
    assert np.abs(first - plain).mean() < 0.5 < np.abs(second - plain).mean()  # No eye has another's past.
    assert np.abs(third - plain).mean() < 1.5
    assert np.abs(fourth[:, ::-1] - plain).mean() < 1.5
    for size in ((1, 1), (3, 2), (65, 33)):
        display.size = size
        stage.app.step()
        assert stage.shot().mean() > 40  # What is not a number would show as black.


@pytest.mark.slow
def test_warming_up_prepares_the_materials_for_a_preset(stage, monkeypatch):
    shiny_corner(stage)
    stage.display.warm_up(features=[])
    linked, link = [], Programs._link
    monkeypatch.setattr(Programs, "_link", lambda self, title, *rest: linked.append(title) or link(self, title, *rest))
    stage.shot()
    assert "reflections.frag" in linked
    assert "standard.frag" not in linked
