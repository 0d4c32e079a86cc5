import threading
from dataclasses import dataclass, field

import numpy as np
import pytest

from ancon import (
    App,
    ArgumentError,
    Asset,
    Behaviour,
    Component,
    ComponentError,
    DeadEntityError,
    FrozenError,
    StateError,
    Transform,
    check,
    euler,
)


@dataclass
class Cargo(Behaviour):
    load: object = None
    items: list = field(default_factory=list)


def test_default_names_count_up_and_restart_after_clear(world):
    assert [world.spawn().name for _ in range(3)] == ["Entity", "Entity (1)", "Entity (2)"]
    world.clear()
    assert world.entity_count == 0
    assert world.spawn(Cargo()).name == "Entity"


def test_every_component_attaches_before_behaviours_wake_in_the_order_given(world, probe, log):
    world.spawn(probe("a"), probe("body", plain=True), probe("b"))
    assert log == [
        *("body.on_attach", "a.on_attach", "b.on_attach"),
        *("body.on_enable", "a.awake", "a.on_enable", "b.awake", "b.on_enable"),
    ]


def test_awake_sees_the_parent_the_pose_later_components_and_finds(world, script, log):
    def awake(self):
        log.extend([self.entity.parent, self.transform.world_position, self.entity.has(Cargo), world.find("Child")])

    parent = world.spawn(position=(1, 0, 0))
    child = world.spawn("Child", script(awake=awake), Cargo(), parent=parent, position=(0, 2, 0))
    assert log == [parent, (1, 2, 0), True, child]


def test_an_inactive_entity_defers_awake(app, probe, log):
    parent = app.world.spawn(active=False)
    app.world.spawn(probe("a"), parent=parent)
    app.step()
    assert log == ["a.on_attach"]
    parent.active = True
    assert log == ["a.on_attach", "a.awake", "a.on_enable"]


@pytest.mark.parametrize("callback", ["on_attach", "awake", "on_enable"])
def test_a_failed_spawn_leaves_nothing_behind(app, world, probe, log, callback):
    def spawn_then_fail(self):
        world.spawn("Child", Cargo(), parent=self.entity)
        world.spawn("Stray", tag="Loot")
        raise ZeroDivisionError

    parent = world.spawn()
    with pytest.raises(ZeroDivisionError):
        world.spawn(probe("a", frames=True), probe("bad", **{callback: spawn_then_fail}), parent=parent)
    assert (world.find_all(), world.find_all(tag="Loot"), world.components(Component)) == ([parent], [], [])
    assert parent.children == ()
    for arrival, departure in (("on_attach", "on_detach"), ("awake", "on_destroy"), ("on_enable", "on_disable")):
        assert log.count(f"a.{arrival}") == log.count(f"a.{departure}")
    app.step()
    assert "a.update" not in log


def test_a_failed_spawn_spares_older_entities_that_were_moved_under_it(world, script):
    old = world.spawn()
    with pytest.raises(ZeroDivisionError):
        world.spawn(script(awake=lambda self: (old.set_parent(self.entity), 1 / 0)))
    assert old.alive
    assert old.parent is None


def test_the_components_of_a_failed_spawn_can_be_used_again_in_the_same_phase(app, world, script, fail):
    cargo = Cargo()

    def start(self):
        with pytest.raises(ZeroDivisionError):
            world.spawn(cargo, script(awake=fail))
        world.spawn("Second", cargo)

    world.spawn(script(start=start))
    app.step()
    assert cargo.attached
    assert world.components(Cargo)[0].entity is world.find("Second")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"position": (1, 2)}, "3 finite numbers"),
        ({"position": (0, float("nan"), 0)}, "3 finite numbers"),
        ({"rotation": (0, 90, 0)}, "euler"),
        ({"scale": "big"}, "scale"),
        ({"tag": 3}, "string"),
        ({"layer": None}, "string"),
        ({"active": "no"}, "True or False"),
        ({"parent": "Root"}, "an Entity"),
    ],
)
def test_bad_arguments_are_explained_and_spawn_nothing(world, arguments, words):
    with pytest.raises(ArgumentError, match=words):
        world.spawn(**arguments)
    assert world.entity_count == 0


def test_a_class_or_a_stranger_in_place_of_a_component_is_explained(world):
    with pytest.raises(ArgumentError, match=r"Give an instance: Cargo\(\)"):
        world.spawn("A", Cargo)
    with pytest.raises(ArgumentError, match="must extend Behaviour"):
        world.spawn("A", object())
    assert world.entity_count == 0


def test_a_parent_must_be_alive_and_of_this_world(world):
    gone = world.spawn()
    gone.destroy()
    with pytest.raises(DeadEntityError):
        world.spawn(parent=gone)
    with App(plugins=[]) as other, pytest.raises(ArgumentError, match="another app"):
        world.spawn(parent=other.world.spawn())


def test_a_component_belongs_to_one_entity(world):
    cargo = Cargo()
    owner = world.spawn("Owner", cargo)
    with pytest.raises(ComponentError, match="already belongs to 'Owner'"):
        world.spawn(cargo)
    assert world.find_all() == [owner]
    assert cargo.entity is owner
    assert cargo.attached


def test_nothing_spawns_in_a_closed_app(app):
    app.close()
    with pytest.raises(StateError, match="closed"):
        app.world.spawn()


def test_spawn_many_takes_a_pose_each_or_one_for_all(world):
    places = np.arange(9).reshape(3, 3)
    made = world.spawn_many(3, positions=places, rotations=euler(yaw=90), scales=2, name="Bee", tag="Swarm")
    assert [entity.transform.position for entity in made] == [(0, 1, 2), (3, 4, 5), (6, 7, 8)]
    assert tuple(made[2].transform.forward) == pytest.approx((-1, 0, 0), abs=1e-6)
    assert made[1].transform.scale == (2, 2, 2)
    assert world.find_all("Bee", tag="Swarm") == made
    assert world.spawn_many(0, positions=[]) == []


def test_spawn_many_copies_components_deeply(world):
    template = Cargo(items=[[1]])
    first, second = (entity[Cargo] for entity in world.spawn_many(2, template))
    first.items[0].append(2)
    assert second.items == template.items == [[1]]
    assert not template.attached


def test_spawn_many_shares_assets_entities_and_the_apps_own_objects(app, world):
    class Score:
        pass

    app.provide(Score())
    app.input.connect_gamepad(0)
    app.step()
    target = world.spawn(Cargo())
    shared = [Asset(), target, target.transform, target[Cargo], app, world, world.table, app[Score], app.random]
    shared += [app.time, app.input, app.input.gamepads[0], app.stats]
    (copy,) = world.spawn_many(1, Cargo(items=shared))
    assert [id(item) for item in copy[Cargo].items] == [id(item) for item in shared]


def test_later_copies_share_and_copy_what_the_first_does(world):
    template = Cargo(load=(Asset(), 1), items=([1], 2))
    copies = [entity[Cargo] for entity in world.spawn_many(3, template)]
    assert all(copy.load is template.load and copy.items == template.items for copy in copies)
    assert len({id(one.items[0]) for one in (template, *copies)}) == 4


def test_templates_that_refer_to_each_other_give_copies_that_do(world):
    engine = Cargo()
    for entity in world.spawn_many(2, Cargo(load=engine), engine):
        car, its_engine = entity.get_all(Cargo)
        assert car.load is its_engine


def test_a_copied_array_field_stays_frozen(world):
    class Path(Component):
        __slots__ = ("_points",)
        points = check.Field(check.array, shape=(None,))

    template = Path()
    template.points = [1, 2]
    (entity,) = world.spawn_many(1, template)
    with pytest.raises(FrozenError):
        entity[Path].points[0] = 5


def test_spawn_many_names_a_field_that_cannot_be_copied(world):
    with pytest.raises(ArgumentError, match=r"Cargo\.load cannot be copied.*awake"):
        world.spawn_many(2, Cargo(load=threading.Lock()))


def test_spawn_many_makes_all_or_none(world, script):
    with pytest.raises(ZeroDivisionError):
        world.spawn_many(5, script(awake=lambda self: 1 / (3 - self.world.entity_count)))
    assert world.entity_count == 0


@pytest.mark.parametrize("arguments", [{"count": -1}, {"count": 10**9}, {"count": 2, "positions": np.zeros((3, 3))}])
def test_spawn_many_refuses_bad_counts_at_once(world, arguments):
    with pytest.raises(ArgumentError):
        world.spawn_many(**arguments)
    assert world.entity_count == 0


def test_spawn_many_reads_its_templates_for_each_copy(world, script):
    template = Cargo(load=0)
    counter = script(awake=lambda self: setattr(template, "load", template.load + 1))
    assert [entity[Cargo].load for entity in world.spawn_many(3, template, counter)] == [0, 1, 2]


def test_a_transform_cannot_be_made_by_hand():
    with pytest.raises(ArgumentError, match=r"entity\.transform"):
        Transform(position=(1, 2, 3))
