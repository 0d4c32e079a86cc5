"""A save never destroys progress: it loads, or it is refused, and the file before it is kept."""

import json
from dataclasses import InitVar, dataclass
from functools import partialmethod
from typing import Any, NamedTuple

import pytest

from ancon import Behaviour, Component, Saveable, StateError, require
from ancon_save import Prefab, SaveError, Unsaved


@dataclass
class Purse(Behaviour):
    held: Any = 0


def test_the_save_before_is_kept_and_a_damaged_slot_names_it(world, saves):
    purse = world.spawn(Purse())[Purse]
    for purse.held in (1, 2, 3):
        saves.save("slot.json")
    slot = saves.folder / "slot.json"
    slot.write_bytes(slot.read_bytes()[:40])
    with pytest.raises(SaveError, match=r"cut short.* The save before it is .*slot\.json\.bak\.$"):
        saves.load("slot.json")
    assert saves.load("slot.json.bak")[0][Purse].held == 2


@pytest.mark.parametrize("damage", [b"", bytes(99), b'{"format": "anc'])
def test_a_damaged_slot_does_not_push_out_the_backup(world, saves, damage):
    world.spawn("Far along")
    saves.save("slot.json"), saves.save("slot.json")
    (saves.folder / "slot.json").write_bytes(damage)
    world.clear()
    saves.save("slot.json")
    assert [top.name for top in saves.load("slot.json.bak")] == ["Far along"]


def in_a_block(world, hasty):
    with world.building():
        world.spawn(hasty)[Behaviour].act()


def by_a_clear_in_a_frame(world, hasty):
    world.spawn(hasty, type("Menu", (Behaviour,), {"update": lambda self, dt: world.clear()})())
    world.app.step()


def by_a_rollback(world, hasty):
    mark = world.mark()
    world.spawn(hasty)
    world.rewind(mark)


@pytest.mark.parametrize("attempt", [lambda saves: saves.save("slot.json"), lambda saves: saves.snapshot()])
@pytest.mark.parametrize(
    ("callback", "cause"),
    [
        ("on_destroy", lambda world, hasty: (world.spawn(hasty), world.clear())),
        ("on_disable", lambda world, hasty: (world.spawn(hasty), world.clear())),
        ("on_destroy", by_a_clear_in_a_frame),
        ("on_destroy", by_a_rollback),
        ("on_attach", lambda world, hasty: world.spawn(hasty)),
        ("on_detach", lambda world, hasty: world.spawn(hasty).destroy()),
        ("awake", lambda world, hasty: world.spawn_many(2, hasty)),
        ("act", in_a_block),
    ],
)
def test_a_half_made_world_is_refused(world, saves, attempt, callback, cause):
    world.spawn("Player")
    saves.save("slot.json")
    good = (saves.folder / "slot.json").read_bytes()
    with pytest.raises(StateError, match="half built or being taken down"):
        cause(world, type("Hasty", (Behaviour,), {callback: lambda self: attempt(saves)})())
    assert (saves.folder / "slot.json").read_bytes() == good


def test_a_level_may_save_as_it_wakes_and_a_boss_as_it_dies(world, saves):
    class Boss(Behaviour):
        def awake(self):
            saves.save("start.json")

        def on_destroy(self):
            if self.world.find("Hero"):
                saves.save("won.json")

    world.spawn(Boss()), world.spawn("Rock")
    saves.save("level.json")
    boss, _ = saves.load("level.json")
    hero = world.spawn("Hero")
    boss.destroy()
    hero.destroy()
    counts = [len(json.loads((saves.folder / name).read_text())["entities"]) for name in ("start.json", "won.json")]
    assert counts == [2, 2]


@dataclass
class Potion:
    doses: int
    label: InitVar[str]

    def __post_init__(self, label):
        assert self.doses > 0


class _Pair(NamedTuple):
    low: int
    high: int


class Span(_Pair):
    def __new__(cls, size):
        return super().__new__(cls, 0, size)


@dataclass
class Shield(Saveable):
    points: int

    def __post_init__(self):
        assert self.points > 0


@dataclass
class Life(Behaviour):
    points: int = 5
    gear: tuple[Potion, Span, Shield] = ()

    def __post_init__(self):
        if self.points <= 0:
            raise ValueError("It must begin alive.")
        self.made = True


def test_values_that_a_constructor_would_refuse_load_unless_the_file_was_edited(world, saves):
    life = world.spawn(Life(gear=(Potion(1, "Red"), Span(3), Shield(2))))[Life]
    life.points = life.gear[0].doses = life.gear[2].points = 0
    saves.save("slot.json")
    file = saves.folder / "slot.json"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    life = saves.load("slot.json")[0][Life]
    potion, span, shield = life.gear
    assert (life.points, life.made, potion.doses, span.high, shield.points) == (0, True, 0, 3, 0)
    file.write_bytes(file.read_bytes().replace(b'"points": 0', b'"points": -9'))
    with pytest.raises(SaveError, match="AssertionError"):
        saves.load("slot.json")
    with pytest.raises(SaveError, match="begin alive"):
        Prefab(world.spawn(Life())).spawn(world, overrides={Life: {"points": 0}})


@dataclass
class Boastful(Behaviour):
    def save_state(self):
        return {"fame": 1}


@dataclass
class Forgetful(Behaviour):
    size: int

    def save_state(self):
        return {}


@require(Purse)
class Needy(Component):
    def built_entities(self):
        return {}


class Bell(Behaviour):
    def ring(self, times):
        return times

    twice = partialmethod(ring, 2)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: [Boastful()], "gives more than it takes back"),
        (lambda: [Forgetful(1)], "leaves out 'size'"),
        (lambda: [Purse(), Needy()], "before the Purse that it requires"),
        (lambda: [bell := Bell(), Purse(bell.twice)], "Use a method"),
    ],
)
def test_a_class_that_could_not_load_is_refused(world, saves, make, words):
    world.spawn("It", *make())
    with pytest.raises(SaveError, match=f"On 'It'.*{words}"):
        saves.save("slot.json")


def test_a_state_may_have_a_key_called_enabled(world, again):
    class Lever(Behaviour):
        def save_state(self):
            return {"enabled": self.enabled}

        def load_state(self, state):
            self.was = state["enabled"]

    world.spawn(Lever())
    assert again()[0][Lever].was is True


def test_a_service_that_is_provided_under_its_base_loads(app, again):
    class Ledger(Saveable):
        pass

    class GoldLedger(Ledger):
        gold = 0

    app.provide(GoldLedger(), Ledger)
    app[Ledger].gold = 4
    again()
    assert app[Ledger].gold == 4


def test_a_component_that_another_adds_stays_removed(world, again):
    class Knight(Component):
        def on_attach(self):
            if not self.entity.has(Purse):
                self.entity.add(Purse())

    world.spawn(Knight()).remove(Purse)
    again()
    assert [type(one) for one in again()[0].get_all(Component)] == [Knight]


@pytest.mark.parametrize("since", ["gone", "two of it", "bare"])
def test_what_becomes_of_an_unsaved_entity_does_not_spoil_a_slot(world, saves, caplog, since):
    spark = world.spawn("Spark", Unsaved(), Purse())
    world.spawn(Purse([spark, spark[Purse], spark.transform, spark.destroy]))
    saves.save("slot.json")
    if since == "two of it":
        world.spawn("Spark", Unsaved())
    else:
        spark.destroy() if since == "gone" else spark.remove(Purse)
    entity, purse, *rest = saves.load("slot.json")[0][Purse].held
    assert (entity.name, entity.alive, purse) == ("Spark", since == "bare", None)
    if since != "bare":
        assert (rest, "taken as destroyed" in caplog.text) == ([None, None], True)


def test_a_file_takes_the_lowest_version_that_holds_it(world, saves):
    purse, versions = world.spawn(Purse())[Purse], []
    for _ in range(2):
        saves.save("slot.json")
        versions.append(json.loads((saves.folder / "slot.json").read_text())["version"])
        purse.start_timer(1, purse.entity.destroy)
    assert versions == [1, 2]
