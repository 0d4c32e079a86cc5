"""What a component's fields may hold."""

import json
import math
from collections import deque
from dataclasses import InitVar, dataclass, field
from enum import Enum, Flag, auto
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import (
    App,
    Asset,
    Behaviour,
    Component,
    Key,
    LayerMask,
    Saveable,
    Service,
    check,
    mat4,
    quat,
    vec2,
    vec3,
    vec4,
)
from ancon_save import SaveError, Saves


@dataclass
class Box(Behaviour):
    value: Any = None

    def ring(self):
        return self.value


class Mood(Enum):
    CALM = auto()
    CROSS = auto()


class Powers(Flag):
    FLY = auto()
    SWIM = auto()


class Cell(NamedTuple):
    x: int
    y: int


@dataclass(frozen=True)
class Item:
    name: str
    at: Cell | None = None


@dataclass
class Bag(Component):
    items: "dict[str, list[Item]]" = field(default_factory=dict)


@dataclass
class Stats(Saveable):
    points: int = 3


class Note(Asset):
    def __init__(self, text):
        self.text = text

    @classmethod
    def from_file(cls, file, app, /, *, loud=False):
        return cls(file.read_text().upper() if loud else file.read_text())


@pytest.fixture
def trip(world, again):
    def trip(value):
        world.clear()
        world.spawn(Box(value))
        again()
        return world.single(Box).value

    return trip


_singles = st.floats(width=32, allow_nan=False)
_keys = st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.sampled_from(["$entity", "$", *Mood])
_leaves = (
    _keys
    | st.floats(allow_nan=False)
    | st.text(st.characters(min_codepoint=0xD7F0, max_codepoint=0xD810), max_size=1)
    | st.binary(max_size=9)
    | st.builds(vec2, _singles, _singles)
    | st.builds(vec3, _singles, _singles, _singles)
    | st.builds(vec4, _singles, _singles, _singles, _singles)
    | st.builds(quat, _singles, _singles, _singles, _singles)
    | st.sets(_keys, max_size=3)
)
_values = st.recursive(
    _leaves,
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(_keys, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150)
@given(_values)
def test_any_plain_value_comes_back_equal_and_of_its_type(trip, value):
    back = trip(value)
    assert back == value
    assert type(back) is type(value)


@pytest.mark.parametrize(
    "value",
    [
        mat4(*range(16)),
        Key.SPACE,
        Powers.FLY | Powers.SWIM,
        frozenset({(1, 2)}),
        deque([1, 2], maxlen=3),
        Path("a/b.png"),
        ~LayerMask("UI"),
        Stats(9),
        10**30,
    ],
    ids=repr,
)
def test_other_values_come_back(trip, value):
    back = trip(value)
    assert (back, type(back), repr(back)) == (value, type(value), repr(value))


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.1, 0.2]], np.float32),
        np.array([0.1, np.nan, -np.inf]),
        np.arange(600, dtype=">i2").reshape(20, 30).T,
        np.zeros((0, 3)),
        np.array(True),
        np.array([((1, 2, 3), 4)], [("at", "f4", 3), ("id", "u4")]),
    ],
)
def test_arrays_keep_their_shape_type_and_values(trip, array):
    back = trip(array)
    assert (back.shape, back.dtype, back.flags.writeable) == (array.shape, array.dtype.newbyteorder("="), True)
    np.testing.assert_array_equal(back, array)


def test_the_file_is_strict_json_and_short_decimals_stay_short(trip, saves):
    back = trip([math.nan, np.float32(0.5), vec3(0.1, 2, math.inf)])
    text = (saves.folder / "again.json").read_text()
    json.loads(text, parse_constant=pytest.fail)
    assert '[0.1, 2.0, "inf"]' in text
    assert math.isnan(back[0])


def test_a_generator_goes_on_where_it_was(trip):
    random = np.random.default_rng(5)
    random.random(3)
    assert trip(random).random() == np.random.default_rng(5).random(4)[3]


def test_dataclasses_named_in_annotations_need_no_code(world, again):
    world.spawn(Bag({"left": [Item("key", Cell(1, 2))]}))
    again()
    assert world.single(Bag).items == {"left": [Item("key", Cell(1, 2))]}
    assert world.single(Bag).items["left"][0].at.y == 2


def test_an_object_that_two_components_share_stays_shared(world, again):
    stats = Stats()
    world.spawn(Box(stats), Box([stats, Stats()]))
    again()
    first, second = world.components(Box)
    assert first.value is second.value[0]
    assert first.value is not second.value[1]


def test_references_may_point_forwards_backwards_and_in_circles(app, world, again):
    first = world.spawn("First", Box())
    second = world.spawn("Second", Box("one"), Box(first[Box]))
    first[Box].value = [second, second.transform, second.get_all(Box)[1], second[Box].ring, app.quit, world, app[Saves]]
    first, second = again()
    entity, transform, box, ring, quit_, same_world, same_saves = first[Box].value
    assert (entity, transform, ring(), quit_) == (second, second.transform, "one", app.quit)
    assert box is second.get_all(Box)[1]
    assert box.value is first[Box]
    assert (same_world, same_saves) == (world, app[Saves])


def test_what_was_destroyed_is_still_destroyed(world, again):
    foe = world.spawn("Foe", Box())
    world.spawn(Box([foe, foe.transform, foe[Box], foe[Box].ring]))
    foe.destroy()
    again()
    entity, *rest = world.single(Box).value
    assert (entity.name, entity.alive, rest) == ("Foe", False, [None, None, None])


def test_a_loaded_asset_is_saved_as_its_path_and_options(app, trip, saves, tmp_path):
    (tmp_path / "sign.txt").write_text("keep out")
    note = app.assets.load("sign.txt", Note, loud=True)
    assert trip(note) is note
    assert "KEEP" not in (saves.folder / "again.json").read_text()
    with App(headless=True, plugins=["save"], assets=tmp_path) as other:
        other[Saves].load("again.json")
        assert other.world.single(Box).value.text == "KEEP OUT"


def test_an_asset_made_in_code_is_spelled_out_once(trip):
    note = Note("hello")
    first, second = trip([note, note])
    assert first is second
    assert first.text == "hello"


def test_an_unattached_component_is_a_value(trip):
    template = Box(4)
    template.enabled = False
    back = trip(template)
    assert (back.value, back.attached, back.enabled) == (4, False, False)


def test_a_plain_class_saves_its_attributes_and_checked_fields(world, again):
    class Plain(Behaviour):
        reach = check.Field(check.number, above=0)

        def __init__(self, side):
            self._double, self.reach = 2 * side, 4

        def awake(self):
            self.blinking = self.start_timer(1, print)

    world.spawn(Plain(3))
    again()
    assert (world.single(Plain)._double, world.single(Plain).reach, world.single(Plain).blinking.done) == (6, 4, False)


def test_a_dataclass_saves_its_fields_alone_and_is_constructed(world, again):
    @dataclass
    class Gun(Behaviour):
        rounds: int
        heat: float = field(default=0.0, init=False)

        def __post_init__(self):
            self.made, self.junk = self.rounds, lambda: None

    @dataclass
    class Seeded(Behaviour):
        seed: InitVar[int]
        seen: list = field(default_factory=list)

    world.spawn(Gun(5), Seeded(1, [2]))[Gun].heat = 0.5
    again()
    assert (world.single(Gun).made, world.single(Gun).heat, world.single(Seeded).seen) == (5, 0.5, [2])


def test_save_state_and_load_state_replace_the_default(world, again):
    class Maze(Component):
        def __init__(self):
            self.walls = object()

        def save_state(self):
            return {"seed": 7}

        def load_state(self, state):
            self.seed = state["seed"]

    world.spawn(Maze())
    again()
    assert vars(world.single(Maze)).keys() == {"walls", "seed"}


def test_saveable_services_are_saved(app, saves):
    class Score(Service, Saveable):
        points = 0

    app[Score].points = 12
    saves.save("score.json")
    app[Score].points = 0
    saves.load("score.json")
    assert app[Score].points == 12


@dataclass
class Stranger:
    pass


_loop = []
_loop.append(_loop)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (lambda: None, "Use a method of a behaviour"),
        (object(), "extend Saveable"),
        (Stranger(), "Stranger is not registered"),
        (np.array(["a"]), "Use one of numbers"),
        (_loop, "contains itself"),
    ],
)
def test_what_cannot_be_saved_is_named_and_no_file_is_made(world, saves, value, words):
    world.spawn("Chest", Box({"inner": value}))
    with pytest.raises(SaveError, match=rf"'Chest': Box\.value: .*{words}"):
        saves.save("bad.json")
    assert not saves.exists("bad.json")
