import pytest

from ancon import Behaviour, Component, DeadEntityError, Phase


def test_a_destroyed_entity_is_gone_at_once_and_freed_at_the_end_of_the_phase(app, world, probe, script, log):
    def update(self, dt):
        victim.destroy()
        log.append((victim.alive, world.find("Victim"), world.find_all(tag="Foe"), world.components(type(watch))))
        log.append(victim.transform.position)

    world.spawn(script(update=update, late_update=lambda self, dt: log.append("late")))
    watch = probe("v", update=lambda _: None)
    victim = world.spawn("Victim", watch, tag="Foe", position=(1, 2, 3))
    log.clear()
    app.step()
    assert log == ["v.start", "v.on_disable", (False, None, [], []), (1, 2, 3), "v.on_destroy", "v.on_detach", "late"]


def test_children_are_freed_first_and_all_is_readable_in_on_destroy(world, script, log):
    def watcher():
        return script(on_destroy=lambda self: log.append((self.entity.name, self.transform.world_position.x)))

    top = world.spawn("Top", watcher(), position=(1, 0, 0))
    left = world.spawn("Left", watcher(), parent=top, position=(1, 0, 0))
    world.spawn("Right", watcher(), parent=top)
    world.spawn("Leaf", watcher(), parent=left, position=(1, 0, 0))
    top.destroy()
    assert log == [("Leaf", 3), ("Left", 2), ("Right", 1), ("Top", 1)]


def test_behaviours_go_before_the_components_that_they_use(world, probe, log):
    entity = world.spawn(probe("body", plain=True), probe("a"))
    log.clear()
    entity.destroy()
    assert log == ["a.on_disable", "body.on_disable", "a.on_destroy", "a.on_detach", "body.on_detach"]


@pytest.mark.parametrize(
    "use",
    [
        lambda entity, pose: entity.transform,
        lambda entity, pose: entity.children,
        lambda entity, pose: entity.tag,
        lambda entity, pose: entity[Component],
        lambda entity, pose: entity.add(Component()),
        lambda entity, pose: setattr(entity, "active", False),
        lambda entity, pose: pose.position,
        lambda entity, pose: pose.rotate((0, 1, 0), 5),
        lambda entity, pose: setattr(pose, "position", (1, 1, 1)),
    ],
)
def test_a_freed_entity_raises_and_cannot_reach_the_heir_of_its_row(world, use):
    entity = world.spawn("Old")
    pose, row, lookup = entity.transform, entity.row, {entity: "kept"}
    entity.destroy()
    heir = world.spawn()
    with pytest.raises(DeadEntityError, match="'Old'"):
        use(entity, pose)
    entity.destroy()
    assert (entity.alive, entity.name, lookup[entity], repr(entity)) == (
        False,
        "Old",
        "kept",
        "<Entity 'Old', destroyed>",
    )
    assert heir.row == row
    assert heir.alive
    assert heir not in lookup


def test_a_behaviour_that_never_woke_gets_no_on_destroy(world, probe, log):
    world.spawn(probe("a"), active=False).destroy()
    assert log == ["a.on_attach", "a.on_detach"]


def test_an_entity_may_destroy_itself_in_awake(world, probe, log):
    entity = world.spawn(probe("a", awake=lambda self: self.entity.destroy()), probe("b"))
    assert not entity.alive
    assert log == ["a.on_attach", "b.on_attach", "a.awake", "a.on_destroy", "a.on_detach", "b.on_detach"]


def test_a_long_chain_reaction_and_a_deep_tree_do_not_overflow_the_stack(world):
    class Fuse(Behaviour):
        def __init__(self, following):
            self.following = following

        def on_destroy(self):
            self.following.destroy()

    top = entity = world.spawn()
    for _ in range(1500):
        entity = world.spawn(parent=entity)
    for _ in range(1500):
        top = world.spawn(Fuse(top))
    top.destroy()
    assert world.entity_count == 0


def test_an_error_in_one_farewell_stops_no_other(world, probe, log, fail):
    entity = world.spawn("Bomb", probe("a", on_disable=fail, on_destroy=fail), probe("b"))
    log.clear()
    with pytest.raises(ZeroDivisionError) as caught:
        entity.destroy()
    assert log == ["a.on_disable", "b.on_disable", "a.on_destroy", "a.on_detach", "b.on_destroy", "b.on_detach"]
    assert "Probe.on_disable on the entity 'Bomb'" in caught.value.__notes__[0]
    assert "Probe.on_destroy" in caught.value.__notes__[1]


def test_a_fault_in_many_copies_gives_a_short_report(world, script, fail):
    world.spawn_many(200, script(on_destroy=fail))
    with pytest.raises(ZeroDivisionError) as caught:
        world.clear()
    assert len(caught.value.__notes__) <= 10
    assert world.entity_count == 0


def test_a_component_rescued_from_a_destroyed_entity_outlives_it(app, world, probe):
    sword = probe("sword")
    victim, looter = world.spawn(sword), world.spawn()

    def loot(dt):
        victim.destroy()
        victim.remove(sword)
        assert not victim.has(Behaviour)
        looter.add(sword)

    app.add_system(loot, Phase.UPDATE, name="loot")
    app.step()
    assert sword.attached
    assert world.components(Behaviour) == looter.get_all(Behaviour) == [sword]


def test_closing_destroys_everything_even_what_on_destroy_spawns(app, world, probe, log):
    world.spawn(probe("a", on_destroy=lambda _: world.spawn(probe("debris"))))
    app.close()
    app.close()
    assert (log.count("a.on_destroy"), log.count("debris.on_destroy"), world.entity_count) == (1, 1, 0)
