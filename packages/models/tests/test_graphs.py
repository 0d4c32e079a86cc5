import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, Behaviour, ComponentError, NotFoundError, StateError
from ancon_models import (
    AnimationGraph,
    AnimationState,
    Animator,
    BlendSpace,
    Clip,
    Model,
    ModelInstance,
    ModelNode,
    StateMachine,
    Track,
    Transition,
)


def clip(name, start, seconds=1.0):
    """The hips' x tells the clip, and how far through it is."""
    return Clip(name, [Track("Hips", "position", [0, seconds], [(start, 0, 0), (start + 1, 0, 0)])])


POSE = Clip("Pose", [Track("Hips", "position", [0], [(0, 0, 0)])])
CLIPS = [clip("Idle", 0, 2), clip("Walk", 10), clip("Run", 20, 0.5), clip("Hit", 30), clip("Dead", 40), POSE]
DOLL = Model([ModelNode("Hips")], CLIPS, name="Doll")
GAITS = BlendSpace("speed", {"Idle": 0, "Walk": 1, "Run": 3})
GRAPH = AnimationGraph(
    [AnimationState("Move", GAITS), AnimationState("Hit", loop=False), AnimationState("Dead", loop=False), "Pose"],
    [
        Transition("Hit", "Move", exit_time=1, fade=0.1),
        Transition("*", "Dead", "health <= 0", fade=0),
        Transition("*", "Hit", "hit and health > 0", fade=0.1),
        Transition("*", "Pose", "frozen"),
        Transition(["Pose", "Dead"], "Move", "health > 0 and not frozen"),
    ],
    parameters={"speed": 0, "health": 10, "frozen": False},
    triggers=["hit"],
)


class Listener(Behaviour):
    def __init__(self):
        self.heard = []

    def on_animation_state(self, name):
        self.heard.append(name)

    on_animation_event = on_animation_state


@pytest.fixture
def hero(spawn):
    return spawn(DOLL, StateMachine(GRAPH), Listener())


def x(entity):
    return pytest.approx(entity[Animator].find_node("Hips").transform.position.x, abs=1e-3)


def test_a_blend_space_follows_its_parameter_with_its_clips_in_step(app, hero):
    app.step(0.5)
    assert (x(hero), hero[Animator].weights) == (0.25, {"Idle": 1})
    hero[StateMachine].set("speed", 2)
    app.step(0.075)  # A lap now takes 0.75 s.
    assert x(hero) == 15.35
    hero[StateMachine].set("speed", 9.0)
    app.step(0.05)
    assert (x(hero), hero[Animator].current, hero[StateMachine].loops_played) == (20.45, "Run", pytest.approx(0.45))


def test_a_single_pose_in_a_blend_space_does_not_hurry_the_others(app, spawn):
    space = BlendSpace("speed", {"Pose": 0, "Walk": 1})
    doll = spawn(DOLL, StateMachine(AnimationGraph([AnimationState("Move", space)], parameters={"speed": 0})))
    app.step(0.1)
    doll[StateMachine].set("speed", 0.5)
    app.step(0.1)
    assert x(doll) == 10.2 / 2


def test_only_the_heaviest_clip_sends_events(app, hero):
    for name, seconds in (("Walk", 0.5), ("Run", 0.25)):
        hero[Animator].add_event(name, seconds, name)
    for speed in (1.0, 3.0):
        hero[StateMachine].set("speed", speed)
        for _ in range(10):
            app.step(0.1)
    assert hero[Listener].heard == ["Walk", "Run", "Run"]


def test_a_trigger_fades_in_restarts_and_is_used_up_and_an_exit_time_leads_back(app, hero):
    machine = hero[StateMachine]
    app.step(0.2)
    machine.trigger("hit")
    app.step(0.05)
    assert (machine.state, machine.get("hit")) == ("Hit", False)
    assert hero[Animator].weights == pytest.approx({"Idle": 0.5, "Hit": 0.5})
    app.step(0.5)
    machine.trigger("hit")
    for _ in range(60):
        app.step(1 / 60)
    assert (machine.state, x(hero)) == ("Hit", 31)
    app.step(1 / 60)
    assert hero[Listener].heard == ["Hit", "Hit", "Move"]


def test_an_any_state_transition_keeps_its_state_against_later_ones(app, hero):
    hero[StateMachine].set("health", 0), hero[StateMachine].set("frozen", True)
    app.step(0.25), app.step(0.25)
    assert (hero[Listener].heard, x(hero)) == (["Dead"], 40.5)


def test_transitions_follow_one_another_within_a_frame(app, spawn):
    ways = [Transition("Idle", "Walk", "go"), Transition("Walk", "Run", fade=0)]
    doll = spawn(DOLL, StateMachine(AnimationGraph(["Idle", "Walk", "Run"], ways, triggers=["go"])), Listener())
    doll[StateMachine].trigger("go")
    app.step(0.25)
    assert (doll[Listener].heard, x(doll)) == (["Walk", "Run"], 20.5)


def test_a_loop_that_two_states_share_goes_on_and_a_state_has_a_speed(app, spawn):
    graph = AnimationGraph(["Walk", AnimationState("Hurry", "Walk", speed=2), AnimationState("Back", "Hit", speed=-1)])
    doll = spawn(DOLL, StateMachine(graph))
    app.step(0.3)
    doll[StateMachine].go_to("Hurry", 0)
    app.step(0.1)
    assert x(doll) == 10.5
    doll[StateMachine].go_to("Back", 0)
    app.step(0.1)
    assert x(doll) == 30.9


def test_a_second_machine_plays_on_a_layer_and_an_empty_state_gives_it_back(app, hero):
    ways = [Transition("None", "Hit", "hit", fade=0), Transition("Hit", "None", exit_time=0.5, fade=0)]
    hero[Animator].add_layer()
    upper = hero.add(StateMachine(AnimationGraph([AnimationState("None", ""), "Hit"], ways, triggers=["hit"]), layer=1))
    upper.trigger("hit")
    app.step(0.5)
    assert x(hero) == 30.5
    app.step(0.5)
    assert (upper.state, x(hero)) == ("None", 0.5)


def test_it_owns_its_layer_while_it_runs_and_waits_while_the_animator_is_paused(app, hero):
    machine, animator = hero[StateMachine], hero[Animator]
    app.step(0.1)
    animator.play("Dead")
    app.step(0.3)
    assert animator.weights == {"Idle": 1}
    machine.enabled = False
    machine.trigger("hit")
    animator.play("Dead")
    app.step(0.3)
    assert animator.current == "Dead"
    machine.enabled = animator.paused = True
    app.step(0.3)
    assert machine.state == "Move"
    animator.paused = False
    app.step(0.3)
    assert machine.state == "Hit"


def test_its_state_alone_is_plain_and_brings_another_to_the_same_place(app, spawn, hero):
    hero[StateMachine].trigger("hit")
    app.step(0.4)
    state = hero[StateMachine].save_state()
    values = {"speed": 0.0, "health": 10.0, "frozen": False, "hit": False}
    assert state == {"graph": GRAPH, "layer": 0, "state": "Hit", "loops_played": 0.4, "values": values}
    replica = spawn(DOLL, StateMachine(GRAPH))
    replica[StateMachine].load_state(state)
    app.step(0.3)
    assert x(replica) == 30.7


actions = st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["speed", "health", "hit"]), st.integers(0, 3)))


def act(app, heroes, script):
    for who, name, value in script:
        heroes[who][StateMachine].set(name, bool(value) if name == "hit" else value * 0.9)
        app.step(0.13)
    return [(hero[StateMachine].save_state(), hero[Animator].find_node("Hips").transform.position) for hero in heroes]


@settings(max_examples=15)
@given(actions, actions)
def test_a_rollback_replays_exactly(before, after):
    with App(headless=True, plugins=["models"]) as app:
        heroes = app.world.spawn_many(4, ModelInstance(DOLL), StateMachine(GRAPH))
        act(app, heroes, before)
        mark = app.world.mark()
        first = act(app, heroes, after)
        heroes[0].destroy()
        app.step(0.5)
        app.world.rewind(mark)
        assert act(app, heroes, after) == first


@pytest.mark.parametrize(
    "text", ["a > 1", "not on", "0 < a <= b", "abs(b) > 1 and (on or a == 2)", "b != -2 or not (a and on)", "True"]
)
def test_a_condition_means_what_it_does_in_python(app, text):
    cases = [{"a": a, "b": b, "on": on} for a in (0, 2) for b in (-2, 0, 2) for on in (False, True)]
    graph = AnimationGraph(["Idle", "Walk"], [Transition("Idle", "Walk", text)], parameters=cases[0])
    dolls = app.world.spawn_many(len(cases), ModelInstance(DOLL), StateMachine(graph))
    for doll, case in zip(dolls, cases, strict=True):
        for name, value in case.items():
            doll[StateMachine].set(name, value)
    app.step()
    assert [doll[StateMachine].state == "Walk" for doll in dolls] == [bool(eval(text, case)) for case in cases]


numbers = st.integers(-8, 8)


@settings(max_examples=30)
@given(st.lists(numbers, min_size=1, max_size=5, unique=True), st.floats(-10, 10))
def test_one_axis_interpolates_between_neighbours(places, value):
    weights = BlendSpace("x", {str(place): place for place in places}).weights(value)
    for place in places:
        hat = np.interp(value, sorted(places), [other == place for other in sorted(places)])
        assert weights.get(str(place), 0) == pytest.approx(hat, abs=1e-6)


@settings(max_examples=30)
@given(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=9, unique=True), st.floats(-20, 20), numbers)
def test_two_axes_give_each_clip_alone_at_its_place_and_change_smoothly(places, across, along):
    space = BlendSpace(("x", "y"), {str(place): place for place in places})
    assert all(space.weights(*place) == {str(place): 1} for place in places)
    here, near = space.weights(across, along), space.weights(across + 1e-5, along)
    assert sum(here.values()) == pytest.approx(1)
    assert all(0 < share == pytest.approx(near.get(name, 0), abs=1e-3) for name, share in here.items())


def test_a_machine_blends_over_two_axes(app, spawn):
    space = BlendSpace(("x", "y"), {"Idle": (0, 0), "Walk": (0, 1), "Hit": (1, 0), "Dead": (1, 1)})
    doll = spawn(DOLL, StateMachine(AnimationGraph([AnimationState("Move", space)], parameters={"y": 1, "x": 0.25})))
    app.step(0.1)
    assert doll[Animator].weights == pytest.approx({"Walk": 0.75, "Dead": 0.25})


def test_a_cycle_of_conditions_raises_and_costs_no_other_character_its_frame(app, spawn, hero):
    ways = [Transition("Idle", "Walk", "speed > 1"), Transition("Walk", "Idle", "speed < 3")]
    doll = spawn(DOLL, StateMachine(AnimationGraph(["Idle", "Walk"], ways, parameters={"speed": 2})))
    with pytest.raises(StateError, match=r"'Walk' -> 'Idle' -> 'Walk' would go round for ever, with speed = 2"):
        app.step(0.5)
    assert (doll[StateMachine].state, x(hero)) == ("Idle", 0.25)
    doll[StateMachine].set("speed", 4)
    app.step(0.5)
    assert doll[StateMachine].state == "Walk"


def graph_with(*ways, **options):
    return AnimationGraph(["A", "B", "C"], [Transition(*way) for way in ways], **options)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: graph_with("AB", "BC", "CB"), "'B' -> 'C' -> 'B' are all taken at once"),
        (lambda: graph_with("AA"), "'A' -> 'A'"),
        (lambda: graph_with("*B", "BC"), "'B' -> 'C' -> 'B'"),
        (lambda: graph_with("AD"), "no state 'D'"),
        (lambda: graph_with(("A", "B", "sped > 1"), parameters={"speed": 0}), "Did you mean 'speed'"),
        (lambda: graph_with(("A", "B", "x >")), "cannot be read"),
        (lambda: graph_with(("A", "B", "print('x')")), "cannot have"),
        (lambda: graph_with(("A", "B", "not " * 99 + "1")), "the limit is 200"),
        (lambda: graph_with(("A", "B", lambda: True)), "must be text"),
        (lambda: graph_with(parameters={"a": 0}, triggers=["a"]), "two parameters or triggers named 'a'"),
        (lambda: graph_with(parameters={"move speed": 0}), "as you would a variable"),
        (lambda: graph_with(triggers="jump"), "must be a list"),
        (lambda: AnimationGraph([]), "at least one state"),
        (lambda: AnimationGraph([AnimationState("Move", GAITS)]), "needs 'speed'"),
        (lambda: AnimationState("Move", GAITS, loop=False), "always loops"),
        (lambda: BlendSpace("x", {"A": 1, "B": 1.0}), "'A' and 'B' are both at 1"),
        (lambda: BlendSpace(("x", "y"), {"A": 1}), "The place of 'A'"),
        (lambda: StateMachine(GRAPH).set("sped", 1), "Did you mean 'speed'"),
        (lambda: StateMachine(GRAPH).trigger("speed"), "not a trigger"),
    ],
)
def test_a_bad_graph_is_refused_when_it_is_made(make, words):
    with pytest.raises((ArgumentError, NotFoundError), match=re.escape(words)):
        make()


def test_a_machine_that_does_not_fit_is_refused_whole(app, spawn, hero):
    with pytest.raises(NotFoundError, match="'Doll' has no clip 'Fly'"):
        spawn(DOLL, StateMachine(AnimationGraph(["Idle", "Fly"])))
    with pytest.raises(ArgumentError, match="no layer 1"):
        hero.add(StateMachine(GRAPH, layer=1))
    with pytest.raises(ComponentError, match="already has a StateMachine"):
        hero.add(StateMachine(GRAPH))
    with pytest.raises(ArgumentError, match="finite"):
        hero[StateMachine].set("speed", float("nan"))
    app.step(0.5)
    assert (len(app.world.components(StateMachine)), x(hero)) == (1, 0.25)
