import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import ArgumentError, LayerMask, Layers

NAMES = ("Default", "A", "B", "C")
masks = st.tuples(st.sets(st.sampled_from(NAMES)), st.booleans()).map(
    lambda made: ~LayerMask(*made[0]) if made[1] else LayerMask(*made[0])
)


def test_names_get_bits_on_first_use(world):
    world.spawn(layer="Water")
    world.spawn().layer = "Enemy"
    assert world.layers.names == ("Default", "Water", "Enemy")
    assert (world.layers.bits(["Default", "Enemy", "Unused"]), world.layers.bits(~LayerMask("Water"))) == (5, 2**32 - 3)


@given(masks, masks)
def test_masks_combine_as_sets_do(first, second):
    for name in (*NAMES, "Never named"):
        assert (name in first | second) == (name in first or name in second)
        assert (name in first & second) == (name in first and name in second)
        assert (name in ~first) != (name in first)


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES), st.booleans())))
def test_the_collision_matrix_is_symmetric_and_collides_until_told_otherwise(edits):
    layers, model = Layers(), {}
    for first, second, collide in edits:
        layers.set_collision(first, second, collide)
        model[first, second] = model[second, first] = collide
    assert all(layers.get_collision(a, b) == model.get((a, b), True) for a in NAMES for b in NAMES)
    assert layers.version == len(edits)


def test_the_thirty_third_layer_is_refused_and_takes_nothing_with_it(world):
    for number in range(30):
        world.layers.index(f"Layer {number}")
    with pytest.raises(ArgumentError, match="no room for the layer 'Extra'"):
        world.layers.set_collision("Last", "Extra", False)
    entity = world.spawn("Ship", layer="Final")
    with pytest.raises(ArgumentError, match=r"'Ship' cannot be put on that layer.*at most 32"):
        entity.layer = "Extra"
    assert (entity.layer, world.layers.bits("Final")) == ("Final", 2**31)


def test_a_number_is_not_a_mask():
    with pytest.raises(ArgumentError, match="a layer's name or a list of names"):
        LayerMask.of(3)
