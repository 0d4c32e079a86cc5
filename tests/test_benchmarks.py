"""The benchmarks run, and are fair. No figure is judged here."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ancon import App
from ancon_models import Animator, ModelInstance
from ancon_scene import Renderables

pytestmark = pytest.mark.slow
BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def art(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(BENCHMARKS)
    import art

    monkeypatch.setattr(art, "STAND_INS", tmp_path)
    return art


def output_of(*words, **variables):
    env = {**os.environ, "GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0", **variables}
    env.pop("DISPLAY", None)
    return subprocess.check_output([sys.executable, *words], cwd=BENCHMARKS, env=env, text=True, timeout=600)


def census(file):
    """What must be equal, and what must be close."""
    with App(headless=True, plugins=["models"]) as app:
        entity = app.world.spawn(ModelInstance(file))
        app[Renderables].refresh()
        meshes = [renderer.mesh for renderer in app[Renderables].renderers]
        clips = len(entity[Animator].clips) if entity.has(Animator) else 0
        exact = app.world.entity_count, len(meshes), len(app[Renderables].palette), clips
        return exact, [sum(len(mesh.positions) for mesh in meshes), sum(len(mesh.indices) for mesh in meshes)]


def test_the_stand_ins_are_as_large_as_the_public_models(art):
    if not art.PUBLIC.is_dir():
        pytest.skip(f"The public data is not at {art.PUBLIC}.")
    folder = art.make_stand_ins()
    for file in (art.KNIGHT, *art.PIECES.values()):
        (exact, sizes), (public_exact, public_sizes) = census(folder / file), census(art.PUBLIC / file)
        assert exact == public_exact
        assert sizes == pytest.approx(public_sizes, rel=0.12)


def test_the_network_benchmark_runs():
    rows = output_of("network.py", "--clients", "1", "--seconds", "0.1", "--only", "predicted").splitlines()
    assert float(rows[-1].split("|")[-2]) > 0


def test_horde_plays_with_the_stand_ins(art):
    variables = {"BENCHMARK_ART": str(art.make_stand_ins()), "BENCHMARK_FRAMES": "2"}
    result = json.loads(output_of("one.py", "horde_minimap", "2", **variables))
    assert (result["ms"] > 0, result["p99"]) == (True, None)


def test_every_growth_case_runs(art):
    listed = output_of("growth.py", "--list").splitlines()
    costs = output_of("growth.py", "--size", "2", "--json", BENCHMARK_ART=str(art.make_stand_ins())).splitlines()
    assert len(costs) == len(listed) - (not art.PUBLIC.is_dir())  # The robots have no stand-in.


def test_one_frame_in_a_hundred_lies_beyond_the_99th_percentile(art):
    assert art.protocol.percentile_99(list(range(300, 0, -1))) == 297
    assert art.protocol.percentile_99([1] * 199) is None


def test_the_navigation_benchmark_runs():
    assert "One tile again" in output_of("navigation.py", "--quick", "pillars")
