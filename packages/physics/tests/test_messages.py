"""What scripts may do inside messages. When messages are sent is in the conformance suite."""

import logging
import sys
from dataclasses import dataclass, field

import pytest

from ancon import Behaviour
from ancon_physics import Collider, RigidBody

DT = 1 / 60


@dataclass
class Volume(Behaviour):
    act: object = None
    log: list = field(default_factory=list)

    def on_trigger_enter(self, hit):
        if self.act:
            self.act(self, hit)
        self.log.append(("enter", hit.other.name, hit.other.tag))

    def on_trigger_exit(self, hit):
        self.log.append(("exit", hit.other.name, hit.other.tag))


def zone(world, act=None):
    return world.spawn("Zone", RigidBody.static(Collider.cube(9, 9, 9, sensor=True))).add(Volume(act))


def balls(world, names):
    body = RigidBody.dynamic(Collider.sphere(), gravity_scale=0)
    return [
        world.spawn_many(1, body, name=name, tag="Ball", positions=(2 * x, 0, 0))[0] for x, name in enumerate(names)
    ]


def story(volume):
    return [f"{moment} {name}" for moment, name, _ in volume.log]


def test_destroying_the_other_in_enter_gives_one_exit_afterwards_in_which_it_is_readable(app, world):
    volume = zone(world, lambda _, hit: hit.other.destroy())
    balls(world, "ab")
    app.step(0.1)
    assert story(volume) == ["enter a", "enter b", "exit a", "exit b"]
    assert {tag for *_, tag in volume.log} == {"Ball"}


def test_a_pickup_that_destroys_itself_is_taken_once(app, world):
    volume = zone(world, lambda self, _: self.entity.destroy())
    balls(world, "ab")
    app.step(0.1)
    assert story(volume) == ["enter a"]


@pytest.mark.parametrize("bullet_first", [True, False])
def test_a_bullet_that_destroys_itself_still_reaches_its_victim(app, world, bullet_first):
    victim = None if bullet_first else zone(world)
    balls(world, "a")[0].add(Volume(lambda self, _: self.entity.destroy()))
    victim = victim or zone(world)
    app.step(0.1)
    assert story(victim) == ["enter a", "exit a"]


def test_a_body_destroyed_before_its_enter_is_never_heard_of(app, world):
    volume = zone(world, lambda self, _: self.world.find("b").destroy())
    balls(world, "ab")
    app.step(0.1)
    assert story(volume) == ["enter a"]


def test_the_world_may_be_cleared_and_refilled_in_a_message(app, world, physics):
    zone(world, lambda self, _: (self.world.clear(), balls(world, "c")))
    balls(world, "ab")
    app.step(0.1)
    assert [entity.name for entity in physics.overlap_sphere((0, 0, 0), diameter=20, sensors=True)] == ["c"]


def test_the_exit_for_a_destroyed_body_comes_at_once(app, world):
    volume, (ball,) = zone(world), balls(world, "a")
    app.step(0.1)
    ball.destroy()
    assert story(volume) == ["enter a", "exit a"]


def test_a_script_moved_to_another_body_between_steps_is_heard_there(app, world):
    elsewhere = world.spawn(RigidBody.static(Collider.cube()), position=(50, 0, 0))
    volume = elsewhere.add(Volume())
    sensor = world.spawn(RigidBody.static(Collider.cube(9, 9, 9, sensor=True)))
    balls(world, "a")
    app.step(DT)
    elsewhere.remove(volume)
    sensor.add(volume)
    app.step(DT)
    assert story(volume) == ["enter a"]


def test_an_error_in_one_message_loses_no_other(app, world):
    volume = zone(world, lambda _, hit: 1 / (hit.other.name != "a"))
    balls(world, "ab")
    with pytest.raises(ZeroDivisionError) as caught:
        app.step(0.1)
    assert "Volume.on_trigger_enter on the entity 'Zone'" in caught.value.__notes__[0]
    app.step(0.1)
    assert story(volume) == ["enter b"]


def test_a_trigger_has_a_point_inside_both(app, world):
    hits = []
    zone(world, lambda _, hit: hits.append(hit))
    world.spawn(RigidBody.kinematic(Collider.sphere(2)), position=(5, 0, 0))
    app.step(0.1)
    assert [hit[1:4] for hit in hits] == [((4, 0, 0), (-1, 0, 0), 0)]
    assert (hits[0].collider.sensor, hits[0].other_collider.sensor) == (True, False)


def test_a_misspelt_message_is_warned_of(world, caplog):
    with caplog.at_level(logging.WARNING):
        world.spawn(type("Typo", (Behaviour,), {"on_trigger_entr": lambda self, hit: None})())
    assert "Did you mean on_trigger_enter" in caplog.text


def python_calls(action):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(None) if event == "call" else None)
    try:
        action()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("listening", [False, True])
def test_more_bodies_run_no_more_python(app, world, floor, listening):
    counts = []
    for row in range(2):
        parts = RigidBody.dynamic(Collider.cube(), can_sleep=False), *[Volume()] * listening
        for z in (-2, 0, 2):  # Enough that both counts take the paths for many.
            world.spawn_many(30, *parts, positions=[(x * 1.5 - 25, 0.5, z + row * 8) for x in range(30)])
        app.step(0.2)
        counts.append(python_calls(lambda: app.step(DT)))
    assert counts[0] == counts[1]


def test_idle_listeners_are_not_listed_at_each_step(app, world, monkeypatch):
    world.spawn_many(3, RigidBody.static(Collider.sphere(sensor=True)), Volume())
    app.step(DT)
    monkeypatch.setattr(world, "components", pytest.fail)
    world.spawn(RigidBody.static(Collider.sphere()), position=(9, 0, 0))
    app.step(DT)
