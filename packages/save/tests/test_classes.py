"""The ways in which people write their classes, and what each gets back."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import pytest

from ancon import App, Behaviour, Entity, Saveable, Service, StateError
from ancon_save import Prefab, SaveError, Saves


@dataclass
class Foe(Behaviour):
    points: int = 3


class Chief(Foe):
    def __init__(self, phase=1):
        super().__init__(30)
        self.phase = phase


class Pocket(Behaviour):
    def __init__(self, held=None):
        self.held = held


def test_a_plain_subclass_of_a_dataclass_keeps_its_own_attributes(world, again):
    world.spawn(Chief())[Chief].phase = 3
    again()
    assert vars(world.single(Chief)) == {"points": 30, "phase": 3}


class Tail(Behaviour):
    def __init__(self, target, modes="walk,run"):
        self.target, self.modes = target.transform, modes.split(",")


def test_a_constructor_may_keep_something_else_under_its_parameters_name(world, again):
    world.spawn(Tail(world.spawn("Fox")))
    again()
    assert vars(world.single(Tail)) == {"target": world.find("Fox").transform, "modes": ["walk", "run"]}


@dataclass
class Errand(Saveable):
    enabled: bool = True
    entity: Entity | None = None


def test_a_value_may_use_the_names_that_components_reserve(world, again):
    world.spawn(Pocket(Errand(False, world.spawn("Well"))))
    again()
    assert world.single(Pocket).held == Errand(False, world.find("Well"))


def test_counters_and_defaultdicts_go_on_counting(world, again):
    world.spawn(Pocket([Counter("aab"), defaultdict(list, {(0, 1): [2]})]))
    again()
    coins, cells = world.single(Pocket).held
    assert (coins.most_common(), coins["z"], cells[0, 1], cells[5, 5]) == ([("a", 2), ("b", 1)], 0, [2], [])


def test_a_rollback_keeps_a_reference_to_the_component_of_a_destroyed_entity(world, saves):
    foe = world.spawn(Foe())[Foe]
    pocket = world.spawn(Pocket(foe))[Pocket]
    foe.entity.destroy()
    saves.restore(saves.snapshot())
    assert pocket.held is foe


class Tally(Service, Saveable):
    def __init__(self, app):
        self.app, self.coins = app, []


def test_a_service_that_holds_its_app_loads(app, again):
    app[Tally].coins.append(1)
    again()
    assert vars(app[Tally]) == {"app": app, "coins": [1]}


def test_a_service_that_was_first_used_since_starts_afresh(app, saves):
    snapshot = saves.snapshot()
    saves.save("start.json")
    for go_back in (lambda: saves.restore(snapshot), lambda: saves.load("start.json")) * 2:
        app[Tally].coins.append(1)
        go_back()
        assert app[Tally].coins == []


def test_a_service_can_be_skipped_and_kept(app, saves):
    app[Tally].coins.append(1)
    saves.save("with.json"), saves.save("without.json", skip=[app[Tally]])
    assert "Tally" not in (saves.folder / "without.json").read_text()
    app[Tally].coins.append(2)
    for name in ("with.json", "without.json"):
        saves.load(name, keep=[app[Tally]])
        assert app[Tally].coins == [1, 2]


class SavesAtTheEnd(Behaviour):
    def on_destroy(self):
        self.app[Saves].save("slot.json")


@pytest.mark.parametrize("end", [App.close, lambda app: app[Saves].load("empty.json")])
def test_a_save_while_the_world_is_taken_down_leaves_the_players_file(app, saves, end):
    saves.save("empty.json")
    app.world.spawn("Gold", SavesAtTheEnd())
    saves.save("slot.json")
    with pytest.raises(StateError, match="being taken down"):
        end(app)
    assert "Gold" in (saves.folder / "slot.json").read_text()


class Fuse(Behaviour):
    def __init__(self, lit=False):
        self.lit, self.loads = lit, 0

    def awake(self):
        if self.lit:
            raise RuntimeError("Bang.")

    def on_world_loaded(self):
        self.loads += 1


def test_a_prefab_whose_awake_raises_leaves_nothing(world):
    prefab = Prefab(world.spawn(Fuse()))
    with pytest.raises(RuntimeError, match="Bang"):
        prefab.spawn(world, overrides={Fuse: {"lit": True}})
    assert world.entity_count == 1


def test_a_slip_in_an_override_of_a_plain_class_is_refused(world):
    with pytest.raises(SaveError, match="Did you mean 'lit'"):
        Prefab(world.spawn(Fuse())).spawn(world, overrides={Fuse: {"litt": True}})


def test_all_hear_of_a_load_though_an_awake_raises(world, saves):
    world.spawn(Fuse())[Fuse].lit = True
    saves.save("lit.json")
    kept = world.spawn(Fuse())
    with pytest.raises(RuntimeError, match="Bang"):
        saves.load("lit.json", keep=[kept])
    assert (kept[Fuse].loads, world.entity_count) == (1, 2)


class Moody(Behaviour):
    def think(self):
        return "calm"

    def rage(self):
        return "angry"

    @cached_property
    def home(self):
        return self.entity.name


def test_a_cached_property_and_a_method_in_anothers_place_load(world, again):
    moody = world.spawn("Cave", Moody())[Moody]
    moody.think, _ = moody.rage, moody.home
    again()
    assert (world.single(Moody).think(), vars(world.single(Moody))["home"]) == ("angry", "Cave")


def test_what_would_not_load_is_refused_at_the_save(world, saves):
    world.spawn(Moody())[Moody].rage = True
    with pytest.raises(SaveError, match=r"Moody\.rage hides a method"):
        saves.save("slot.json")
