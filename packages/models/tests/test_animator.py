import gc
import weakref
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, ComponentError, NotFoundError, StateError, euler, require
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import BlendShape, Mesh, MeshRenderer, Renderables, Skin


def slide(node, start, end, seconds=1.0):
    return Track(node, "position", [0, seconds], [(start, 0, 0), (end, 0, 0)])


def turn(node, start, end):
    return Track(node, "rotation", [0, 1], [tuple(euler(yaw=start)), tuple(euler(yaw=end))])


def doll():
    smile = BlendShape("Smile", np.float32([(0, 0, 1)] * 3))
    mesh = Mesh(np.eye(3), joints=[[0]] * 3, weights=[[1]] * 3, blend_shapes=[smile])
    nodes = [
        ModelNode("Hips"),
        ModelNode("Arm", parent="Hips", position=(-1, 0, 0)),
        ModelNode("Hand", parent="Arm"),
        ModelNode("Body", parts=[(mesh, None)], skin=Skin([np.eye(4)]), bones=["Hips"]),
    ]
    clips = [
        Clip("Walk", [slide("Hips", 0, 1)], ticks_per_second=24),
        Clip("Run", [slide("Hips", 10, 12, seconds=0.5), slide("Hand", 3, 3, seconds=0.5)]),
        Clip("Wave", [slide("Hips", 50, 50), slide("Arm", 7, 7)]),
        Clip("Left", [turn("Hips", 170, 170)]),
        Clip("Right", [turn("Hips", -170, -170)]),
        Clip("Grin", [Track("Body", "weights", [0, 1], [[0], [1]])]),
    ]
    return Model(nodes, clips, name="Doll")


DOLL = doll()


@pytest.fixture
def animator(spawn):
    return spawn(DOLL)[Animator]


def x(animator, node="Hips"):
    return pytest.approx(animator.find_node(node).transform.position.x, abs=1e-4)


def test_only_a_model_with_something_to_animate_gets_one(spawn):
    assert not spawn(Model([ModelNode("Rock")])).has(Animator)


@pytest.mark.parametrize(
    ("loop", "speed", "expected"), [(True, 1, 0.25), (False, 1, 1), (True, -1, 0.75), (False, -0.5, 0.375)]
)
def test_time_loops_or_holds_in_either_direction(app, animator, loop, speed, expected):
    animator.speed = speed
    animator.play("Walk", loop=loop)
    app.step(1.25)
    assert x(animator) == expected
    assert animator.normalized_time == pytest.approx(expected)
    assert animator.finished == (expected == 1)


def test_seconds_ticks_and_fractions(animator):
    assert (animator.clips["Walk"].duration, animator.clips["Run"].length_seconds) == (24, 0.5)
    animator.play_at("Walk", ticks=6)
    assert x(animator) == 0.25
    animator.play_at("Run", seconds=0.5)
    assert x(animator) == 12
    animator.normalized_time = 0.5
    assert (x(animator), animator.time) == (11, 0.25)


def test_pausing_disabling_and_deactivating_stop_the_clock(app, animator):
    animator.play("Walk")
    for thing, switch, value in (
        (animator, "paused", True),
        (animator, "enabled", False),
        (animator.entity, "active", False),
    ):
        setattr(thing, switch, value)
        app.step(0.3)
        setattr(thing, switch, not value)
        app.step(0.1)
    assert x(animator) == 0.3


def test_a_held_pose_moves_no_transform(app, animator):
    animator.play("Walk", loop=False)
    app.step(2)
    version = app.world.table.sync()
    app.step(0.1)
    assert app.world.table.sync() == version


def test_what_a_clip_leaves_out_rests_and_what_none_drives_is_yours(app, animator):
    animator.find_node("Hand").transform.scale = 2
    animator.play("Wave")
    animator.play("Walk")
    app.step(0.5)
    assert (x(animator, "Arm"), animator.find_node("Hand").transform.scale.x) == (-1, 2)


def test_stop_fades_to_rest_and_then_lets_go(app, animator):
    animator.play("Wave")
    animator.stop(fade=1)
    app.step(0.5)
    assert (x(animator), animator.current) == (25, None)
    app.step(0.5)
    assert x(animator) == 0
    animator.find_node("Hips").transform.position = (4, 0, 0)
    app.step(0.5)
    assert x(animator) == 4


def test_stop_may_be_called_every_frame(app, animator):
    animator.play("Wave")
    for _ in range(15):
        animator.stop(fade=0.25)
        app.step(1 / 60)
    assert (x(animator), animator.weights) == (0, {})


def test_a_cross_fade_mixes_two_running_clips(app, animator):
    animator.play("Walk")
    for _ in range(6):
        animator.cross_fade("Run", 0.4)  # Asking again changes nothing.
        app.step(1 / 60)
    assert x(animator) == 0.75 * 0.1 + 0.25 * 10.4
    app.step(0.3)
    assert animator.weights == {"Run": 1}


def test_rotations_blend_the_short_way(app, animator):
    animator.play("Left")
    animator.cross_fade("Right", 1)
    app.step(0.5)
    assert tuple(animator.find_node("Hips").transform.forward) == pytest.approx((0, 0, 1), abs=1e-5)


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.booleans(), st.integers(0, 20)), max_size=12))
def test_interrupted_fades_never_jump(orders):
    places = {"A": 0, "B": 1, "C": -1}
    model = Model([ModelNode("Hips")], [Clip(name, [slide("Hips", at, at, 0.2)]) for name, at in places.items()])
    with App(headless=True, plugins=["models"]) as app:
        animator = app.world.spawn(ModelInstance(model), Animator("A"))[Animator]
        hips = animator.find_node("Hips").transform
        for name, loop, frames in orders:
            animator.cross_fade(name, 0.25, loop=loop)
            for _ in range(frames):
                before = hips.position.x
                app.step(1 / 60)
                assert abs(hips.position.x - before) < 2 / 15 + 0.01
                assert sum(animator.weights.values()) == pytest.approx(1)
        app.step(0.25)
        assert hips.position.x == places[animator.current]


def test_a_blend_keeps_its_clips_in_step(app, animator):
    for _ in range(5):  # A lap takes 0.25 * 1 + 0.75 * 0.5 seconds.
        animator.blend({"Walk": 1, "Run": 3, "Wave": 0})
        app.step(0.625 / 10)
    assert (animator.current, animator.normalized_time) == ("Run", pytest.approx(0.5))
    assert x(animator) == 0.25 * 0.5 + 0.75 * 11
    animator.cross_fade("Walk", 0)
    app.step(0.25)
    assert x(animator) == 0.75


def test_a_layer_moves_what_its_mask_and_its_clip_both_cover(app, animator):
    animator.play("Run")
    arm = animator.add_layer("Arm")
    arm.cross_fade("Wave", 0.25)
    app.step(0.25)
    assert [x(animator, node) for node in ("Hips", "Arm", "Hand")] == [11, 7, 3]
    arm.weight, arm.mask = 0.5, None
    app.step(0)
    assert [x(animator, node) for node in ("Hips", "Arm", "Hand")] == [30.5, 3, 3]


def test_copies_animate_independently(app):
    animators = [copy[Animator] for copy in app.world.spawn_many(40, Animator("Walk"), ModelInstance(DOLL))]
    for number, animator in enumerate(animators):
        animator.speed = number / 40
    for animator in animators[::3]:
        animator.entity.destroy()
    animators[1].play("Wave")
    app.step(0.5)
    assert x(animators[1]) == 50
    assert [x(each) for each in animators[2::3]] == [number / 80 for number in range(2, 40, 3)]


def test_late_update_overrides_a_bone_without_piling_up(app, spawn):
    class Lean(Behaviour):
        def late_update(self, dt):
            self.entity[Animator].find_node("Hips").transform.translate((100, 0, 0))

    entity = spawn(DOLL, Animator("Wave", speed=0), Lean())
    for _ in range(3):
        app.step()
    app[Renderables].refresh()
    assert entity.get_in_children(MeshRenderer).world_vertices()[0].tolist() == [151, 0, 0]
    assert app[Renderables].boxes[0, 0] == pytest.approx(150.5)  # It is culled where it is posed.


def test_a_destroyed_bones_row_is_left_to_its_next_owner(app, animator):
    animator.play("Run")
    row = animator.find_node("Hand").row
    animator.find_node("Hand").destroy()
    heir = app.world.spawn()
    app.step(0.25)
    assert (heir.row, heir.transform.position.x, x(animator)) == (row, 0, 11)


def test_a_script_holds_a_blend_shape_until_it_lets_go(app, animator):
    animator.play("Grin")
    animator.set_blend_shape_weight("Smile", 0.75)
    app.step(0.25)
    assert animator.blend_shape_weight("Smile") == 0.75
    animator.set_blend_shape_weight("Smile", None)
    assert animator.blend_shape_weight("Smile") == 0.25


@pytest.mark.parametrize(("names", "expected"), [([], []), (["Smile", "Wink"], [0.5, 1])])
def test_blend_shapes_follow_a_renderers_new_mesh(app, animator, names, expected):
    renderer = animator.find_node("Body")[MeshRenderer]
    assert animator.blend_shapes == ("Smile",)
    shapes = [BlendShape(name, np.ones((3, 3), np.float32)) for name in names]
    renderer.mesh = Mesh(np.eye(3), joints=[[0]] * 3, weights=[[1]] * 3, blend_shapes=shapes)
    animator.play("Grin")
    app.step(0.5)
    assert animator.blend_shapes == tuple(names)
    with nullcontext() if names else pytest.raises(NotFoundError, match="it has none"):
        animator.set_blend_shape_weight("Wink", 1)
    assert renderer.blend_weights.tolist() == pytest.approx(expected)


def test_a_clip_from_another_model_plays_on_this_copy_alone(app, spawn, caplog):
    bare = Model([ModelNode("Hips"), ModelNode("Arm", parent="Hips")], [DOLL.clips["Walk"]])
    first, second = (spawn(bare, Animator("Walk"))[Animator] for _ in range(2))
    app.step(0.25)
    first.add_clip(DOLL.clips["Wave"], "Greet")
    first.add_layer("Arm").play("Greet")
    second.find_node("Arm").transform.position = (2, 0, 0)
    app.step(0.25)
    assert [x(each, node) for each in (first, second) for node in ("Hips", "Arm")] == [0.5, 7, 0.5, 2]
    assert list(second.clips) == ["Walk"]
    first.add_clip(DOLL.clips["Run"])
    assert "no match for 'Hand'" in caplog.text
    with pytest.raises(ArgumentError, match="would move nothing"):
        first.add_clip(DOLL.clips["Grin"])


def test_mistakes_name_the_fix_and_change_nothing(app, spawn, animator):
    animator.play("Walk")
    for call in (lambda: animator.cross_fade("run"), lambda: animator.blend({"Walk": 1, "run": 1})):
        with pytest.raises(NotFoundError, match="Did you mean 'Run'"):
            call()
    with pytest.raises(NotFoundError, match="Did you mean 'Hand'"):
        animator.add_layer(["Hnad"])
    with pytest.raises(NotFoundError, match="it has 'Smile'"):
        animator.set_blend_shape_weight("Frown", 1)
    with pytest.raises(ArgumentError, match="exactly one"):
        animator.play_at("Run")
    assert (animator.weights, len(animator.layers)) == ({"Walk": 1}, 1)
    count = app.world.entity_count
    with pytest.raises(NotFoundError):
        spawn(DOLL, Animator("Fly"))
    with pytest.raises(ComponentError, match="requires ModelInstance"):
        app.world.spawn(Animator())
    assert app.world.entity_count == count


def test_removing_the_model_takes_its_animator(app, animator):
    entity = animator.entity
    animator.play("Walk")
    entity.remove(ModelInstance)
    app.step()
    assert not entity.has(Animator)
    with pytest.raises(StateError, match="has no model"):
        animator.play("Walk")


def test_a_model_can_be_swapped_under_a_script_that_requires_the_animator(spawn):
    @require(Animator)
    class Hero(Behaviour):
        pass

    hero = spawn(DOLL, Hero())
    hero.remove(ModelInstance)
    assert not hero.children
    hero.add(ModelInstance(DOLL))
    hero[Animator].play("Wave")
    assert x(hero[Animator]) == 50


def test_a_layer_of_an_earlier_model_refuses_to_play(spawn):
    hero = spawn(DOLL, Animator())
    layer = hero[Animator].add_layer()
    hero.remove(ModelInstance)
    hero.add(ModelInstance(DOLL))
    with pytest.raises(StateError, match="add_layer"):
        layer.play("Wave")
    assert x(hero[Animator]) == 0


def test_a_model_is_freed_with_its_last_instance(app, spawn):
    model = doll()
    spawn(model, Animator("Walk", root_motion="Hips")).destroy()
    app.step()
    clip = weakref.ref(model.clips["Walk"])
    del model
    gc.collect()
    gc.collect()
    assert clip() is None


ORDERS = [
    lambda a, name: a.layers[-1].play(name, loop=False),
    lambda a, name: a.layers[-1].cross_fade(name, 0.3),
    lambda a, name: a.cross_fade(name, 0.3, loop=False),
    lambda a, name: a.blend({name: 1, "Left": 2}, fade=0.2),
    lambda a, name: a.layers[-1].stop(fade=0.2),
    lambda a, name: a.add_layer("Arm", weight=0.5),
    lambda a, name: a.add_event(name, 0.25, "event"),
    lambda a, name: a.add_clip(GROW),
    lambda a, name: setattr(a, "speed", -a.speed),
    lambda a, name: setattr(a, "root_motion", None if a.root_motion else "Hips"),
    lambda a, name: setattr(a, "enabled", not a.enabled),
]
GROW = Clip("Grow", [Track("Hand", "scale", [0, 1], [(1, 1, 1), (2, 2, 2)])])


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from(ORDERS), st.sampled_from(list(DOLL.clips))), max_size=25))
def test_a_character_in_a_crowd_moves_as_it_would_alone(orders):
    def poses(others):
        with App(headless=True, plugins=["models"]) as app:
            crowd = [copy[Animator] for copy in app.world.spawn_many(3 if others else 1, ModelInstance(DOLL))]
            bones = app.world.transforms(crowd[0].entity[ModelInstance].nodes.values())
            for who, order, name in orders:
                if who < len(crowd):
                    order(crowd[who], name)
                app.step(0.11)
                yield bones.world_matrices

    for alone, among in zip(poses(others=False), poses(others=True), strict=True):
        assert among == pytest.approx(alone, abs=1e-3)


def test_new_weights_show_at_once_between_frames(app, animator):
    hips = animator.find_node("Hips").transform
    for run in (0.25, 0.5, 0.75):
        animator.blend({"Walk": 1 - run, "Run": run})
        assert hips.position.x == pytest.approx(10 * run)
        app.step(0)


def test_a_cut_is_seen_by_the_next_update_and_outlasts_its_animator(app, spawn):
    class Look(Behaviour):
        def update(self, dt):
            self.seen = self.entity[ModelInstance].nodes["Hips"].transform.position.x

    model = Model([ModelNode("Hips")], [DOLL.clips["Walk"]])
    statue, walker = spawn(model), spawn(model, Look())
    statue[Animator].play_at("Walk", seconds=0.25)
    statue.remove(Animator)
    walker[Animator].play_at("Walk", seconds=0.5)
    app.step()
    assert (statue.children[0].transform.position.x, walker[Look].seen) == (0.25, 0.5)


def test_a_clip_that_scales_may_come_after_others_have_played(app, spawn):
    grow = Clip("Grow", [Track("Hips", "scale", [0, 1], [(2, 2, 2), (4, 4, 4)])])
    model = Model([ModelNode("Hips", scale=2)], [DOLL.clips["Walk"], grow])
    walker, grower = (spawn(model, Animator("Walk"))[Animator] for _ in range(2))
    grower.add_layer(weight=0.5).play("Walk")
    app.step(0.25)
    grower.layers[1].play("Grow")
    app.step(0.5)
    assert [each.find_node("Hips").transform.scale.x for each in (walker, grower)] == pytest.approx([2, 2.5])


def test_an_animator_that_waits_for_its_next_model_can_be_loaded(app, spawn):
    hero = spawn(DOLL, Animator(speed=2))
    hero.remove(ModelInstance)
    loaded = Animator()
    loaded.load_state(hero[Animator].save_state())
    app.world.spawn(loaded).add(ModelInstance(DOLL))
    loaded.play("Walk")
    app.step(0.25)
    assert x(loaded) == 0.5
