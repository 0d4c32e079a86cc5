import random

import pytest

from ancon import Behaviour


@pytest.mark.parametrize("seed", range(5))
def test_finds_agree_with_a_plain_search_as_entities_come_go_and_change(world, seed):
    chance, living = random.Random(seed), []
    words = {"name": ["a", "b"], "tag": ["x", "y", "Untagged"], "layer": ["Default", "Water"]}
    for _ in range(400):
        roll = chance.random()
        if roll < 0.4 or not living:
            living.append(world.spawn(**{key: chance.choice(options) for key, options in words.items()}))
        elif roll < 0.7:
            living.pop(chance.choice([0, chance.randrange(len(living))])).destroy()
        else:
            key = chance.choice(list(words))
            setattr(chance.choice(living), key, chance.choice(words[key]))
        wanted = {key: chance.choice(options) for key, options in words.items() if chance.random() < 0.5}
        expected = [entity for entity in living if all(getattr(entity, key) == word for key, word in wanted.items())]
        assert (world.find_all(**wanted), world.find(**wanted)) == (expected, next(iter(expected), None))


def test_a_class_that_is_first_met_after_a_search_is_found_by_the_next(world, script):
    assert (world.components(Behaviour), world.components_version(Behaviour)) == ([], 0)
    world.spawn(newcomer := script())
    assert (world.single(Behaviour), world.components_version(Behaviour)) == (newcomer, 1)


def test_a_world_remembers_what_was_removed_from_an_entity(world):
    entity, other = world.spawn(Behaviour()), world.spawn(Behaviour())
    entity.remove(Behaviour)
    assert (world.removed_from(entity), world.removed_from(other)) == ({Behaviour}, set())
