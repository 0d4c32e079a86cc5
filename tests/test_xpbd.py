"""The XPBD solver's manual runs as written, and its examples go on to do what they say."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from ancon import App

ROOT = Path(__file__).parent.parent
pytestmark = pytest.mark.slow  # The solver has to be compiled first.


@pytest.mark.parametrize("page", ["docs/xpbd.md", "packages/physics-xpbd/README.md"])
def test_the_code_in_the_manual_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert "assert" in "".join(blocks)
    exec("\n".join(blocks), {"__name__": "manual"})


@pytest.fixture
def example(monkeypatch):
    """Builds an example's scene with no window, and gives its globals."""
    make, apps = App.__init__, []
    monkeypatch.setattr(
        App, "__init__", lambda app, *title, **options: make(app, *title, **options, headless=True, plugins=["physics"])
    )
    monkeypatch.setattr(App, "run", lambda app, frames=None: apps.append(app))
    yield lambda name: runpy.run_path(str(ROOT / "examples" / "xpbd" / f"{name}.py"))
    apps[0].close()


def test_the_cloth_lies_on_the_bodies_and_keeps_its_size(example):
    scene = example("cloth")
    scene["app"].step(3)
    places, (a, b) = scene["batch"].positions, scene["pairs"].T
    assert places[:, 1].max() == pytest.approx(1.5 + 4 / 24 / 2, abs=0.02)
    assert places[:, 1].min() > 0.07
    assert np.linalg.norm(places[a] - places[b], axis=1).max() < 4 / 24 * 1.02


def test_a_nut_falls_as_its_thread_allows(example):
    scene = example("screw")
    scene["app"].step(0.5)
    falling = 9.81 / (1 + (1.2**2 / 6) / (scene["pitch"] / (2 * np.pi)) ** 2)
    assert tuple(scene["nut"].transform.position) == pytest.approx((2.5, 3.5 - falling / 8, 0), abs=0.01)
