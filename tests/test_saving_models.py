"""What a game does to a model's nodes and animator comes back from a save."""

import pytest

from ancon import App, Component
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_save import Saves
from ancon_scene import Light

LAMP = Model(
    [ModelNode("Bulb", components=[Light.point()])],
    [Clip("Sway", [Track("Bulb", "position", [0, 1], [(0, 0, 0)] * 2)])],
)


@pytest.fixture
def world():
    with App(headless=True, plugins=["models", "save"]) as app:
        yield app.world


def twice_again(world):
    for _ in range(2):
        world.app[Saves].save("slot.json")
        world.app[Saves].load("slot.json")


def test_a_node_of_a_model_on_a_models_node_may_go_to_an_older_entity(world):
    player, holder = world.spawn("Player"), world.spawn("Level")
    for name in ("Room", "Chest", "Key"):
        holder = holder.add(ModelInstance(Model([ModelNode(name)]))).nodes[name]
    holder.parent = player
    twice_again(world)
    assert (world.find("Key").parent.name, world.entity_count) == ("Player", 5)


def test_a_model_may_hang_from_its_own_node(world):
    lamp = world.spawn("Lamp", ModelInstance(LAMP))
    world.find("Bulb").parent = None
    lamp.parent = world.find("Bulb")
    twice_again(world)
    assert (world.find("Lamp").parent.name, world.find("Bulb").parent) == ("Bulb", None)


def test_a_removed_animator_stays_removed(world):
    world.spawn("Lamp", ModelInstance(LAMP)).remove(Animator)
    twice_again(world)
    assert not world.find("Lamp").has(Animator)


def test_a_games_own_animator_takes_the_place_of_the_models(world):
    class Swayer(Animator):
        pass

    world.spawn("Lamp", ModelInstance(LAMP), Swayer("Sway"))
    twice_again(world)
    assert [type(one) for one in world.find("Lamp").get_all(Component)] == [ModelInstance, Swayer]
    assert world.single(Swayer).current == "Sway"


def test_an_animator_may_outlive_its_model(world):
    world.spawn("Lamp", ModelInstance(LAMP), Animator()).remove(ModelInstance)
    snapshot = world.app[Saves].snapshot()
    world.clear()
    world.app[Saves].restore(snapshot)
    twice_again(world)
    assert [type(one) for one in world.find("Lamp").get_all(Component)] == [Animator]


def test_a_light_of_another_kind_in_a_built_ones_place(world):
    (bulb,) = world.spawn(ModelInstance(LAMP)).children
    bulb.remove(Light), bulb.add(Light.spot())
    twice_again(world)
    assert world.single(Light).kind == "spot"


def test_a_node_that_was_switched_on_in_a_disabled_model_stays_on(world):
    world.spawn(ModelInstance(LAMP))[ModelInstance].enabled = False
    world.find("Bulb").active = True
    twice_again(world)
    assert world.find("Bulb").active
