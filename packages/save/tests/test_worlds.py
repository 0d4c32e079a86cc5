"""Saving and loading whole worlds, and switching between them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import Behaviour, Built, Component, Entity, euler, require, vec3
from ancon_save import SaveError, Unsaved


@dataclass
class Link(Behaviour):
    to: Any = None


def outline(entity):
    pose = entity.transform
    traits = entity.name, entity.tag, entity.layer, entity.active, pose.position, tuple(pose.rotation), pose.scale
    return *traits, [link.enabled for link in entity.get_all(Link)], [outline(child) for child in entity.children]


_number = st.floats(-1e4, 1e4, width=32)
_triple = st.tuples(_number, _number, _number)
_word = st.text(max_size=5)


@settings(max_examples=40)
@given(st.lists(st.tuples(_word, _word, _triple, _triple, st.booleans(), st.integers(0, 9)), max_size=8))
def test_any_hierarchy_comes_back_bit_for_bit(world, again, saves, rows):
    world.clear()
    made = []
    for name, tag, position, angles, on, above in rows:
        parent = made[above] if above < len(made) else None
        pose = {"position": position, "rotation": euler(*angles), "scale": angles}
        made.append(world.spawn(name, Link(), parent=parent, tag=tag, layer=f"L{above}", active=on, **pose))
        made[-1][Link].enabled = above % 2 == 0
    before = [outline(entity) for entity in made if entity.parent is None]
    assert [outline(top) for top in again()] == before
    assert world.entity_count == len(rows)
    saves.save("twice.json")
    assert (saves.folder / "twice.json").read_bytes() == (saves.folder / "again.json").read_bytes()


def test_the_old_world_goes_before_the_new_one_wakes_whole(app, world, again):
    heard = []

    @dataclass
    class Actor(Behaviour):
        partner: str

        def awake(self):
            heard.append(("awake", [other.has(Actor) for other in self.world.find_all(self.partner)]))

        def on_destroy(self):
            heard.append("destroyed")
            if not app.closed:
                self.world.spawn("Wreck")

        def on_world_loaded(self):
            heard.append("loaded")

    world.spawn("A", Actor("B")), world.spawn("B", Actor("A"))
    heard.clear()
    again()
    assert heard == ["destroyed"] * 2 + [("awake", [True])] * 2 + ["loaded"] * 2
    assert world.find("Wreck") is None


def test_components_that_require_each_other_load(world, again):
    class Hen(Component):
        pass

    @require(Hen)
    class Egg(Component):
        pass

    world.spawn(Egg(), require(Egg)(Hen)())
    assert [type(one) for one in again()[0].get_all(Component)] == [Egg, Hen]


def test_unsaved_entities_stay_and_are_found_by_name(world, again, saves):
    label = world.spawn("Score", Link(), parent=world.spawn("HUD", Unsaved()))
    player = world.spawn("Player", Link([label, label[Link]]))
    player.add(Link(world.spawn("Flash", Unsaved(), parent=player)))
    (player,) = again()
    assert player[Link].to[0] is label
    assert player[Link].to[1] is label[Link]
    assert (player.children, player.get_all(Link)[1].to.alive) == ((), False)
    world.spawn("Score", parent=label.parent)
    with pytest.raises(SaveError, match=r"'HUD/Score'.* has 2 of that name"):
        saves.save("again.json")


def test_switching_levels_keeps_chosen_entities_where_they_are(app, world, saves, tmp_path):
    player = world.spawn("Player")
    world.spawn("Troll", Link(player))
    saves.save(tmp_path / "cave.json", skip=[player])
    world.find("Troll").destroy()
    raft = world.spawn("Raft", position=(5, 0, 0))
    player.parent = raft
    hat = world.spawn("Hat", parent=player)

    (troll,) = saves.load(app.assets.find("cave.json"), keep=[player])
    assert (raft.alive, hat.parent, player.parent, troll[Link].to) == (False, player, None, player)
    assert player.transform.position == (5, 0, 0)
    with pytest.raises(SaveError, match="keep it or make it Unsaved"):
        saves.load(app.assets.find("cave.json"))


def test_a_behaviour_may_load_over_itself(app, world, saves):
    class Door(Behaviour):
        def update(self, dt):
            self.app[type(saves)].load("empty.json")
            self.transform.position = (1, 2, 3)

    world.spawn("Rock")
    saves.save("empty.json")
    world.spawn(Door()), world.spawn(Door())
    app.step()
    assert [entity.name for entity in world.find_all()] == ["Rock"]


@pytest.mark.parametrize("callback", ["on_disable", "on_destroy"])
def test_a_fault_in_a_leaving_script_is_raised_once_the_load_is_done(world, saves, callback):
    world.spawn("New")
    saves.save("new.json")
    world.spawn(type("Faulty", (Behaviour,), {callback: lambda self: 1 / 0})()), world.spawn("Old")
    with pytest.raises(ZeroDivisionError):
        saves.load("new.json")
    assert [entity.name for entity in world.find_all()] == ["New"]


@dataclass
class Fence(Component):
    posts: int
    _made: list[Entity] = field(default_factory=list)

    def save_state(self):
        return {"posts": self.posts}

    def on_attach(self):
        self._made = [
            self.world.spawn(str(x), Link(), parent=self.entity, position=(x, 0, 0)) for x in range(self.posts)
        ]

    def built_entities(self):
        return {
            str(x): Built(post, self.entity, (x, 0, 0), (1, 0, 0, 0), (1, 1, 1), [Link()])
            for x, post in enumerate(self._made)
        }


def test_built_entities_are_not_doubled_and_keep_their_changes(world, again, saves, caplog):
    posts = world.spawn("Fence", Fence(7)).children
    posts[0].transform.position = (0, 9, 0)
    posts[1].destroy()
    posts[2][Link].to = posts[3][Link]
    posts[4].remove(Link)
    posts[4].add(Link("new")), posts[4].add(Fence(1))
    world.spawn("Crow", parent=posts[5])
    before = outline(world.find("Fence"))
    assert outline(again()[0]) == before
    assert world.find("2")[Link].to is world.find("3")[Link]
    assert world.find("4")[Link].to == "new"
    file = saves.folder / "again.json"
    assert '"key": "6"' not in file.read_text()

    file.write_text(file.read_text().replace('"posts": 7', '"posts": 5'))
    saves.load("again.json")
    assert world.find("Crow").parent.parent is world.find("Fence")
    assert "'5' is saved, but is no longer built" in caplog.text


def test_a_record_that_many_share_is_written_once_and_each_gets_its_own_values(world, saves, again):
    for _ in range(40):
        world.spawn(Link([vec3(1), (2.5, "three")]))
    world.spawn(Link("odd"))
    first, second, *_, last = (top[Link].to for top in again())
    assert (saves.folder / "again.json").read_text().count("three") == 1
    assert (first, second, last) == ([vec3(1), (2.5, "three")], first, "odd")
    assert first is not second
    assert first[0] is not second[0]


def test_a_name_may_be_of_a_subclass_of_str(world, again):
    foe = world.spawn(StrEnum("Foes", ["orc"]).orc)
    world.spawn(Link(foe))
    foe.destroy()
    assert again()[0][Link].to.name == "orc"
