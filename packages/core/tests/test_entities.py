import pytest

from ancon import ArgumentError, Component, NotFoundError


class Mark(Component):
    def __init__(self, label=""):
        self.label = label


class BoldMark(Mark):
    pass


def labels(marks):
    return "".join(mark.label for mark in marks)


def test_finds_match_all_that_is_given_oldest_first_active_or_not(world):
    a = world.spawn("Orc", tag="Foe", layer="Ground", active=False)
    b = world.spawn("Bat", tag="Foe", layer="Air")
    c = world.spawn("Orc")
    assert world.find("Orc") is a
    assert world.find("Elf") is None
    assert world.find_all(name="Orc") == [a, c]
    assert world.find_all(tag="Foe") == [a, b]
    assert world.find_all(tag="Foe", layer="Air") == [b]
    assert world.find_all(tag="Untagged") == world.find_all(layer="Default") == [c]


def test_finds_follow_a_change_of_name_tag_or_layer(world):
    old, young = world.spawn("A", tag="X"), world.spawn("B", tag="Y")
    old.name, old.tag, old.layer = "B", "Y", "Water"
    assert world.find_all("A") == world.find_all(tag="X") == []
    assert world.find_all("B") == world.find_all(tag="Y") == [old, young]
    assert world.find(layer="Water") is old


def test_components_are_found_by_class_or_base_in_attach_order(world):
    first = world.spawn(Mark("a"))
    second = world.spawn(BoldMark("b"))
    assert first.add(BoldMark("c")).label == "c"
    assert labels(world.components(Mark)) == "abc"
    assert labels(first.get_all(Mark)) == "ac"
    assert (first[Mark].label, first[BoldMark].label) == ("a", "c")
    second.remove(Mark)
    assert (second.get(Mark), second.has(Mark)) == (None, False)


def test_a_missing_component_is_explained(world):
    entity = world.spawn("Crate", Mark())
    with pytest.raises(NotFoundError, match="'Crate' has no BoldMark; it has Mark"):
        entity[BoldMark]
    with pytest.raises(ArgumentError, match="by class"):
        entity["Mark"]
    with pytest.raises(TypeError):
        list(entity)


def test_searches_go_depth_first_down_and_nearest_first_up(world):
    top = world.spawn(Mark("t"))
    left = world.spawn(Mark("l"), parent=top, active=False)
    world.spawn(Mark("r"), parent=top)
    leaf = world.spawn(BoldMark("f"), parent=left)
    assert labels(top.get_all_in_children(Mark)) == "tr"
    assert labels(top.get_all_in_children(Mark, include_inactive=True)) == "tlfr"
    assert top.get_in_children(BoldMark) is None
    assert top.get_in_children(BoldMark, include_inactive=True).label == "f"
    assert labels(leaf.get_all_in_parent(Mark, include_inactive=True)) == "flt"
    assert leaf.get_in_parent(Mark).label == "t"


def test_children_keep_the_order_in_which_they_came(world):
    a, top = world.spawn(), world.spawn()
    b, c = world.spawn(parent=top), world.spawn(parent=top)
    a.parent = top
    b.parent = top
    assert top.children == (b, c, a)
    c.destroy()
    assert top.children == (b, a)


def test_a_cycle_of_parents_is_refused(world):
    top = world.spawn("Top")
    leaf = world.spawn("Leaf", parent=world.spawn(parent=top))
    for parent in (top, leaf):
        with pytest.raises(ArgumentError, match="cannot be the parent of 'Top'"):
            top.set_parent(parent)
    assert top.parent is None


def test_activity_follows_the_hierarchy_and_keeps_each_own_switch(world):
    off, top = world.spawn(active=False), world.spawn()
    shy, bold = world.spawn(parent=top, active=False), world.spawn(parent=top)
    top.parent = off
    assert (bold.active, bold.active_in_hierarchy) == (True, False)
    off.active = True
    assert (bold.active_in_hierarchy, shy.active_in_hierarchy) == (True, False)


def test_a_misspelt_attribute_raises(world):
    entity = world.spawn()
    for thing in (entity, entity.transform):
        with pytest.raises(AttributeError):
            thing.postion = (1, 2, 3)


@pytest.mark.parametrize("query", [{"name": 3}, {"name": "a", "tag": 3}, {"layer": 0}])
def test_a_find_that_could_never_match_is_refused(world, query):
    with pytest.raises(ArgumentError, match="to find must be a string"):
        world.find_all(**query)
