"""The most particles that an app can draw. The limit is lowered, since reaching it takes a gigabyte."""

import numpy as np
import pytest

from ancon import App, StateError
from ancon_scene import Draw, ParticleSystem
from ancon_scene._particles import drawing


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(drawing, "MAX_IN_APP", 1000)
    with App(headless=True, plugins=[], seed=1) as app:
        yield app


def test_the_limit_is_the_last_whole_number_that_a_tint_counts_to():
    most = drawing.MAX_IN_APP
    assert int(np.float32(most - 1)) == most - 1
    assert int(np.float32(most + 1)) != most + 1


def test_a_burst_past_the_limit_is_refused_and_emits_nothing(app):
    first, second = (app.world.spawn(ParticleSystem(rate=0))[ParticleSystem] for _ in range(2))
    first.burst(600)
    with pytest.raises(StateError, match=r"1,000 particles at once, not 1,001\. Lower"):
        second.burst(401)
    assert second.count == 0
    second.burst(400)
    app.step()
    first.entity.destroy()
    app.step()
    second.burst(600)
    assert second.count == 1000


def test_streams_past_the_limit_raise_until_they_are_thinned(app):
    systems = [app.world.spawn(ParticleSystem(rate=6000, lifetime=9))[ParticleSystem] for _ in range(2)]
    app.step(0.05)
    with pytest.raises(StateError, match="not 1,200"):
        app.step(0.05)
    systems[0].enabled = False
    app.step(0.05)
    assert [draw.tints[0, 1] for draw in app[Draw].meshes] == [900]
