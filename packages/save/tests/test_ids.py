import json
from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, Built, Component
from ancon_save import Prefab, SaveError, Saves, Unsaved


@dataclass
class Comb(Component):
    teeth: int = 3

    def on_attach(self):
        self._made = [self.world.spawn(f"{self.entity.name}/{at}", parent=self.entity) for at in range(self.teeth)]

    def built_entities(self):
        pose = (0, 0, 0), (1, 0, 0, 0), (1, 1, 1)
        return {f"{self.entity.name}/{at}": Built(one, self.entity, *pose, []) for at, one in enumerate(self._made)}


class Registrar(Behaviour):
    def on_attach(self):
        self.app.stats["seen"] = self.entity.id


def ids(world):
    return {entity.name: entity.id for entity in world.find_all()}


def file_of(*entities):
    return json.dumps({"format": "ancon-world", "version": 1, "entities": entities}).encode()


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["spawn", "comb", "add", "destroy", "load", "rewind"]), st.integers(0, 99))))
def test_ids_stay_unique_and_last_through_saves_and_rollback(steps):
    with App(headless=True, plugins=["save"]) as app, App(headless=True, plugins=["save"]) as other:
        world, saves = app.world, app[Saves]
        snapshot, then = saves.snapshot(), {}
        for number, (step, pick) in enumerate(steps):
            living, before = world.find_all(), ids(world)
            chosen = living[pick % len(living)] if living else None
            if step in ("spawn", "comb"):
                world.spawn(str(number), *[Comb()] * (step == "comb"), parent=chosen if pick % 2 else None)
            elif step == "add" and chosen and not chosen.has(Comb):
                chosen.add(Comb())
            elif step == "destroy" and chosen:
                chosen.destroy()
                assert (chosen.id, world.find_by_id(chosen.id)) == (before[chosen.name], None)
            elif step == "load":
                data = saves.save_bytes()
                saves.load_bytes(data), other[Saves].load_bytes(data)
                assert ids(world) == ids(other.world) == before
            elif step == "rewind":
                later = saves.snapshot()
                saves.restore(snapshot)
                assert ids(world) == then
                snapshot, then = later, before
            assert all(entity.id > 0 and world.find_by_id(entity.id) is entity for entity in world.find_all())


def test_what_stays_keeps_its_id_and_the_loaded_namesake_gets_another(world, saves):
    menu = world.spawn("Menu", Unsaved())
    saves.load_bytes(file_of({"name": "None"}, {"id": 1, "name": "Clash"}, {"id": 2, "name": "Two"}, {"id": "text"}))
    found = ids(world)
    assert (menu.id, found["Two"], len(set(found.values()))) == (1, 2, 5)
    assert world.spawn().id > max(found.values())


@pytest.mark.parametrize("id", [0, -4, 10**30, True])
def test_an_id_out_of_range_only_links_the_records(world, saves, id):
    (top,) = saves.load_bytes(file_of({"id": id}, {"parent": id}))
    assert (top.id, top.children[0].id) == (1, 2)


def test_a_component_is_attached_to_an_entity_that_has_its_saved_id(app, saves):
    saves.load_bytes(file_of({"id": 70, "components": [{"type": "Registrar"}]}))
    assert app.stats["seen"] == 70


def test_each_copy_of_a_prefab_has_its_own_ids(world):
    prefab = Prefab(world.spawn("Comb", Comb()))
    prefab.spawn(world), prefab.spawn(world)
    assert len({entity.id for entity in world.find_all()}) == 12


def test_bytes_are_what_a_file_holds(world, saves):
    world.spawn("Deer", position=(1, 2, 3))
    saves.save("slot.json")
    assert saves.save_bytes() == (saves.folder / "slot.json").read_bytes()


def test_bad_bytes_leave_the_world_as_it_was(world, saves):
    deer = world.spawn("Deer")
    with pytest.raises(SaveError, match=r"These bytes.*cut short"):
        saves.load_bytes(saves.save_bytes()[:-9])
    with pytest.raises(SaveError, match="built_ids"):
        saves.load_bytes(file_of({"built_ids": [7], "components": [{"type": "Comb"}]}))
    with pytest.raises(ArgumentError, match="use load"):
        saves.load_bytes("slot.json")
    assert (world.find_all(), deer.id) == ([deer], 1)
