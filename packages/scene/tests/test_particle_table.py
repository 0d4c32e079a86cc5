"""Systems share one table and one pass, and none may notice the others."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import UP, App, euler
from ancon_scene import Draw, Emitter, ParticleSystem, Texture


@pytest.fixture
def app():
    with App(headless=True, plugins=[], seed=1) as app:
        yield app


def spawn(app, system, **pose):
    app.world.spawn(system, **pose)
    return system


def places(system):
    return np.sort(system.positions, axis=0)


def instances(app):
    return sum(len(draw.matrices) for draw in app[Draw].meshes)


def scattered(random, count):
    return random.normal(size=(count, 3)), np.tile((0, 1, 0), (count, 1))


KINDS = [
    (Emitter.cone(40, 1), {"rate": 25, "spin": (-90, 90)}),
    (Emitter.sphere(2), {"rate": 300, "gravity": (0, -9, 1), "drag": 2}),
    (Emitter.box((1, 2, 3)), {"rate": 9000, "space": "local"}),
    (Emitter(scattered), {"rate": 40, "gravity": (1, 0, 0)}),
    (Emitter.cone(), {"rate": 0, "max_particles": 50}),
]
DEEDS = {
    "burst": lambda system: system.burst(7, at=(1, 2, 3)),
    "flood": lambda system: system.burst(9000),
    "clear": lambda system: system.clear(),
    "switch": lambda system: setattr(system, "enabled", not system.enabled),
    "rate": lambda system: setattr(system, "rate", system.rate / 2 + 30),
    "speed": lambda system: setattr(system, "speed", (4, 5)),
    "turn": lambda system: system.transform.rotate((1, 0, 0), 40),
    "move": lambda system: system.transform.translate((1, 0, 0)),
    "hurry": lambda system: system.late_update(0.1),
    "save": lambda system: system.load_state(copy.deepcopy(system.save_state())),
}


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from(list(DEEDS)), st.booleans()), max_size=14))
def test_a_system_does_the_same_among_others_as_alone(script):
    def play(numbers):
        with App(headless=True, plugins=[]) as app:
            systems = {
                n: spawn(app, ParticleSystem(KINDS[n][0], lifetime=(0.1, 0.6), seed=n, **KINDS[n][1])) for n in numbers
            }
            for number, deed, step in [(0, "move", True), *script, (0, "move", True)]:
                if number in systems:
                    DEEDS[deed](systems[number])
                if step:
                    app.step(0.05)
            assert all(system.count == len(system.positions) for system in systems.values())
            return [places(system) for system in systems.values()]

    for number, together in enumerate(play(range(5))):
        np.testing.assert_allclose(together, play([number])[0], atol=1e-4)


def test_a_seed_gives_the_particles_that_its_generator_does_and_a_save_holds_what_was_used(app):
    rain = spawn(app, ParticleSystem(Emitter.box(2), rate=20, speed=0, lifetime=99, seed=7))
    random, expected = np.random.default_rng(7), []
    for _ in range(80):  # Past the numbers that are read ahead.
        app.step(0.1)
        expected += list(random.random((2, 3)) * 2 - 1)
        random.random(2 * 5)  # Their directions, speeds, lifetimes and sizes.
    assert np.allclose(places(rain), np.sort(expected, axis=0), atol=1e-6)
    assert rain.save_state()["random"].random() == random.random()


def test_a_saved_generator_of_another_kind_serves_too(app):
    rain, random = spawn(app, ParticleSystem(Emitter.box(2), rate=10, speed=0)), np.random.Generator(np.random.SFC64(1))
    rain.load_state({"random": copy.deepcopy(random)})
    app.step(0.1)
    assert np.allclose(rain.positions, random.random(8)[:3] * 2 - 1)
    assert rain.save_state()["random"].random() == random.random()


@pytest.mark.parametrize("count", [2, 40])
def test_streams_turn_with_their_parents(app, count):
    parent = app.world.spawn(rotation=euler(roll=-90), scale=3)
    jets = [spawn(app, ParticleSystem(Emitter.cone(0), rate=1, lifetime=9), parent=parent) for _ in range(count)]
    app.step(1.5)
    parent.transform.rotate(UP, 90, space="world")
    app.step(1)
    assert all(np.allclose(places(jet), [(0, 0, -1), (3, 0, 0)], atol=1e-5) for jet in jets)


def test_a_burst_keeps_the_settings_and_the_pose_of_its_moment(app):
    sparks = spawn(app, ParticleSystem(Emitter.cone(0), rate=0, speed=1, lifetime=9))
    sparks.burst(1)
    sparks.speed, sparks.transform.position = 5, (7, 0, 0)
    sparks.burst(1)
    app.step(1)
    assert np.allclose(places(sparks), [(0, 1, 0), (7, 5, 0)])


def test_a_new_system_inherits_nothing_from_one_that_was_destroyed(app):
    keeper, old = spawn(app, ParticleSystem(rate=10, lifetime=9)), spawn(app, ParticleSystem(gravity=(0, -9, 0)))
    app.step(0.5)
    old.burst(5)
    old.entity.destroy()
    new = spawn(app, ParticleSystem(rate=0, speed=0), position=(1, 2, 3))
    new.burst(1)
    app.step(0.5)
    assert (old.count, len(keeper.positions), new.positions.tolist()) == (0, 10, [[1, 2, 3]])


def test_a_burst_waits_while_its_system_is_not_running(app):
    early = ParticleSystem(Emitter.cone(0), rate=0, speed=1, space="local", seed=1)
    early.burst(2)
    assert (early.count, early.positions.shape) == (2, (2, 3))
    spawn(app, early, active=False)
    app.step(5)
    assert (early.count, instances(app)) == (2, 0)
    early.entity.active = True
    app.step(0.5)
    assert (early.positions[:, 1].tolist(), instances(app)) == ([0.5, 0.5], 1)


def test_a_subclass_decides_when_it_steps_and_draws(app):
    class Slow(ParticleSystem):
        visible = False

        def on_enable(self):
            self.burst(1)

        def on_disable(self):
            pass

        def late_update(self, dt):
            super().late_update(dt / 4)
            self.height = self.positions[0, 1]

        def render(self):
            if self.visible:
                ParticleSystem.render(self)

    slow = spawn(app, Slow(Emitter.cone(0), rate=0, speed=1))
    app.step(1)
    assert (slow.height, instances(app)) == (0.25, 0)
    slow.visible = True
    app.step(1)
    assert (slow.height, instances(app)) == (0.5, 1)
    slow.enabled = False
    app.step(1)
    assert (slow.positions[0, 1], instances(app)) == (0.5, 0)


def test_a_faulty_emitter_is_named_and_stops_no_other(app):
    errors = []
    app.on_error = errors.append
    app.world.spawn("Geyser", ParticleSystem(Emitter(lambda *_: 1 / 0)))
    sound = [spawn(app, ParticleSystem(emitter, rate=10)) for emitter in (None, Emitter(scattered))]
    app.step(0.5)
    assert [system.count for system in sound] == [5, 5]
    assert [type(error) for error in errors] == [ZeroDivisionError]
    assert "'Geyser'" in errors[0].__notes__[0]


def test_systems_share_a_draw_unless_their_textures_blending_or_layers_differ(app):
    systems = [spawn(app, ParticleSystem(colors=[(n / 9, 0, 0)], intensity=n), position=(n, 0, 0)) for n in range(9)]
    app.step(0.1)
    assert [len(draw.matrices) for draw in app[Draw].meshes] == [9]
    systems[0].additive, systems[1].texture = True, Texture(np.zeros((1, 1, 4), np.uint8))
    systems[2].entity.layer = systems[3].entity.layer = "Smoke"
    app.step(0.1)
    smoke = app.world.layers.index("Smoke")
    assert sorted((len(draw.matrices), draw.layer) for draw in app[Draw].meshes) == [(1, 0), (1, 0), (2, smoke), (5, 0)]
