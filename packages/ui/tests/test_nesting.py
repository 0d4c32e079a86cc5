import pytest

from ancon import StateError
from ancon_ui import Column, Grid, Image, Row, ScrollView, Text

GROUPS = {
    "rows": lambda level: [Row(padding=1)],
    "columns": lambda level: [Column(padding=1)],
    "grids": lambda level: [Grid(1, padding=1)],
    "mixed": lambda level: [(Row, Column)[level % 2](padding=1)],
    "scroll views": lambda level: [Column(padding=1), ScrollView()],
}


def nest(desk, groups, depth):
    chain = [desk.canvas]
    for level in range(depth):
        chain.append(desk.add(*groups(level), parent=chain[-1]).entity)
    return chain[1:]


@pytest.mark.parametrize("kind", ["rows", "columns", "grids", "mixed"])
def test_the_deepest_element_sizes_every_group_above_it(desk, kind):
    chain = nest(desk, GROUPS[kind], 63)
    leaf = desk.add(Image(color="#ffffff"), size=(10, 20), parent=chain[-1])
    assert len(desk.drawn()) == 1
    assert desk.box(leaf) == (395, 290, 10, 20)
    assert desk.box(chain[0].get(Row) or chain[0].get(Column) or chain[0][Grid])[2:] == (136, 146)


@pytest.mark.parametrize("kind", GROUPS)
def test_what_lies_deeper_is_named_once_and_the_rest_is_drawn(desk, kind):
    desk.add(Image(color="#ffffff"), size=(10, 10))
    chain = nest(desk, GROUPS[kind], 400)
    chain[64].name = "Too far"
    desk.add(Text("a"), parent=chain[-1])
    with pytest.raises(StateError, match=r"'Too far' is not drawn.* 64 deep"):
        desk.app.step()
    before = len(desk.drawn())
    assert before >= 1
    chain[-1].set_parent(desk.canvas)
    assert len(desk.drawn()) == before + 1


def test_two_chains_that_fit_are_too_deep_once_joined(desk):
    first, second = nest(desk, GROUPS["rows"], 40), nest(desk, GROUPS["rows"], 40)
    desk.add(Image(color="#ffffff"), size=(10, 10), parent=second[-1])
    assert len(desk.drawn()) == 1
    second[0].set_parent(first[-1])
    with pytest.raises(StateError, match="64 deep"):
        desk.app.step()
    assert len(desk.drawn()) == 0
    second[0].set_parent(desk.canvas)
    assert len(desk.drawn()) == 1
