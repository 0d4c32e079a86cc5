"""Quality presets."""

from dataclasses import replace

import numpy as np
import pytest

from ancon import App, ArgumentError, euler
from ancon_scene import Display, GpuInfo, Mesh, Quality


def test_each_preset_asks_at_least_as_much_as_the_one_before():
    presets = [Quality.preset(name) for name in Quality.PRESETS]
    for field in set(Quality.__slots__) - {"msaa", "fxaa"}:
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
        assert Pretended(app).best_quality == expected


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
