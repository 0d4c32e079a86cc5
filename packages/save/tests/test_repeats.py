"""Components that are alike are encoded once and loaded by copying, which must not show."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import pytest

from ancon import Behaviour, Component, check, vec3
from ancon_save import Prefab

COPIES = 40


class Lamp(Component):
    __module__ = "ancon_lamps"  # As a built-in class.
    __slots__ = ("_color", "power", "wire")
    color = check.Field(check.vec3)

    def __init__(self, power=1.0, color=(1, 1, 1), wire=None):
        self.power, self.color, self.wire = power, color, wire


class NumberedLamp(Lamp):
    __module__ = "ancon_lamps"
    __slots__ = ("_number",)
    _numbers = count()

    def __init__(self):
        super().__init__()
        self._number = next(self._numbers)


@dataclass
class Holder(Behaviour):
    value: Any = None


@pytest.fixture(params=["world", "prefab"])
def copies(request, world, again):
    """Gives loaded copies of the component that `make` gives."""

    def copies(make):
        if request.param == "prefab":
            prefab = Prefab(world.spawn(make()))
            return [prefab.spawn(world)[Component] for _ in range(COPIES)]
        for _ in range(COPIES):
            world.spawn(make())
        return [entity[Component] for entity in again()]

    return copies


@pytest.mark.parametrize("enabled", [True, False])
def test_every_copy_has_the_saved_values(copies, enabled):
    def make():
        lamp = Lamp(2.5, (1, 0.5, 0))
        lamp.enabled = enabled
        return lamp

    assert {(one.power, tuple(one.color), one.enabled) for one in copies(make)} == {(2.5, (1, 0.5, 0), enabled)}


@pytest.mark.parametrize("make", [list, vec3, lambda: ([],)])
def test_copies_share_nothing_that_can_change(copies, make):
    assert len({id(one.wire) for one in copies(lambda: Lamp(wire=make()))}) == COPIES


def test_a_constructor_that_numbers_its_objects_runs_for_each(copies):
    assert len({one._number for one in copies(NumberedLamp)}) == COPIES


def test_an_override_reaches_only_its_own_copy(world):
    prefab = Prefab(world.spawn(Lamp(2.0)))
    powers = [7.0, 7.0, 7.0, None, None, None, 9.0, None]
    made = [prefab.spawn(world, overrides=power and {Lamp: {"power": power}}) for power in powers]
    assert [entity[Lamp].power for entity in made] == [power or 2.0 for power in powers]


def test_each_copy_of_a_prefab_has_its_own_shared_object(world):
    wire = Holder()
    prefab = Prefab(world.spawn(Lamp(wire=wire), Lamp(wire=wire)))
    pairs = [prefab.spawn(world).get_all(Lamp) for _ in range(5)]
    assert all(first.wire is second.wire for first, second in pairs)
    assert len({id(first.wire) for first, _ in pairs}) == 5


def test_neighbours_with_equal_but_different_values_keep_their_own(world, again):
    values = [1, 1.0, True, 0.0, -0.0, (1, 2), (1.0, 2), (1, [2]), None, None, 1]
    for value in values:
        world.spawn(Holder(value))
        world.spawn(Holder(Holder(value)))
    loaded = [entity[Holder].value for entity in again()]
    assert repr(loaded[::2]) == repr([one.value for one in loaded[1::2]]) == repr(values)
