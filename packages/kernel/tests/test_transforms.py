"""Transforms, checks and the hierarchy, with the kernel and without."""

import gc
import inspect
import os
import pickle
import subprocess
import sys
import weakref
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import UP, App, ArgumentError, DeadEntityError, Transform, check, euler, freeze, kernel, quat, vec3
from ancon._transforms.hierarchy import CompiledHierarchy, Hierarchy
from ancon_kernel import _native

numbers = st.one_of(
    st.floats(), st.integers(), st.floats(-9, 9), st.sampled_from([True, "1", None, np.float32(2), 10**400])
)
parts = st.floats(-9, 9, width=32) | st.floats(width=32)
vectors, quats = st.builds(vec3, parts, parts, parts), st.builds(quat, parts, parts, parts, parts)
turns = st.builds(euler, st.floats(-400, 400), st.floats(-400, 400))
tuples = st.lists(numbers, min_size=2, max_size=4).map(tuple)
values = st.one_of(numbers, tuples, tuples.map(list), vectors, vectors.map(freeze), quats, turns, turns.map(freeze))


def outcome(function, *args, **keywords):
    try:
        result = function(*args, **keywords)
    except Exception as error:
        return type(error), str(error)
    return type(result), result if isinstance(result, float) else tuple(result)


@pytest.mark.parametrize("name", ["number", "vec3", "scale", "quat"])
@given(value=values)
def test_a_check_gives_the_same_value_or_the_same_error(name, value):
    assert outcome(getattr(check, name), value, "It") == outcome(kernel._twins[name], value, "It")


@given(numbers, st.dictionaries(st.sampled_from(["above", "least", "most", "mist"]), st.none() | st.integers(-2, 2)))
def test_limits_are_kept_alike(value, limits):
    assert outcome(check.number, value, "It", **limits) == outcome(kernel._twins["number"], value, "It", **limits)


angles = st.floats(-720, 720) | st.sampled_from([0, 90, "1", np.nan])


@given(st.lists(angles, max_size=4), st.dictionaries(st.sampled_from(["pitch", "yaw", "roll", "spin"]), angles))
def test_euler_agrees(given, named):
    kind, value = outcome(kernel._twins["euler"], *given, **named)
    assert outcome(euler, *given, **named) == (kind, pytest.approx(value, abs=1e-6))


def test_what_replaces_a_public_function_pickles_and_shows_its_parameters():
    for function in (euler, check.number, check.vec3):
        assert pickle.loads(pickle.dumps(function)) is function
        twin = kernel._twins[function.__name__]
        assert list(inspect.signature(function).parameters) == list(inspect.signature(twin).parameters)
        assert b"ancon_kernel" not in pickle.dumps(function)


def run(program, switch):
    env = {**os.environ, "ANCON_KERNEL": switch}
    return subprocess.check_output([sys.executable, "-c", program], env=env, text=True).splitlines()


DESCRIBE = """
import inspect
from ancon import Transform, check, euler

members = {name: one for name, one in vars(Transform).items() if name[0] != "_"}
for name, one in (members | {name: getattr(check, name) for name in check.__all__} | {"euler": euler}).items():
    parameters = inspect.signature(one).parameters.values() if callable(one) else ()
    print(name, inspect.getdoc(one), [(each.name, each.default) for each in parameters])
"""


def test_help_reads_the_same():
    assert run(DESCRIBE, "1") == run(DESCRIBE, "0")
    assert Transform.position.__doc__.startswith("Metres from")


PLAY = """
import numpy as np
from ancon import *

random, world = np.random.default_rng(1), App(plugins=[]).world
poses = [world.spawn().transform]
for depth in range(24):
    scale = random.choice([-1.1, 0.9, 1], 3)
    poses.append(world.spawn(parent=poses[-1].entity, position=random.normal(size=3), scale=scale).transform)
odd = [None, "up", (1, 2), (0, 0, 0), (1e39, 0, 0), vec3(np.nan), [1, 2, 3], np.ones(3), 2]
odd += [quat(0, 0, 0, 0), quat(2, 0, 0, 0)]
spaces = [(), ("self",), ("parent",), ("world",), ("local",), ("self", 1)]
for step in range(3000):
    pose, (x, y, z) = poses[random.integers(len(poses))], random.uniform(0.7, 1.3, 3).tolist()
    value = [(x, y, z), vec3(x, y, -z), UP, euler(99 * x, 99 * y), odd[step % len(odd)]][random.integers(5)]
    name = ["position", "rotation", "scale", "world_position", "world_rotation", "forward", "right", "up"][step % 8]
    space = spaces[random.integers(len(spaces))]
    before = pose.position, pose.rotation, pose.scale
    try:
        match random.integers(6):
            case 0: setattr(pose, name, value)
            case 1: pose.translate(value, *space)
            case 2: pose.rotate(value, [40 * x, 3, np.inf, "9"][step % 4], *space)
            case 3: pose.rotate(value, 40 * x, space="self")
            case 4: pose.translate(offset=value)
            case 5: delattr(pose, name)
    except Exception as error:
        print(type(error).__name__, error)
    read = getattr(pose, name)
    print("=", type(read).__name__, *read, *pose.position, *pose.rotation)
    pose.position, pose.rotation, pose.scale = before
"""


def test_a_transform_gives_the_same_values_and_the_same_errors():
    ours, theirs = run(PLAY, "1"), run(PLAY, "0")
    assert 500 < sum(line.startswith("ArgumentError") for line in ours) < 2500
    for line, twin in zip(ours, theirs, strict=True):
        if line[0] == "=":
            assert line.split()[:2] == twin.split()[:2]
            assert np.array(line.split()[2:], float) == pytest.approx(np.array(twin.split()[2:], float), abs=1e-3)
        else:
            assert line == twin


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from([2, 40, 400]), st.sampled_from([1, 3, 1000]))
def test_both_hierarchies_stamp_and_compute_alike(seed, count, reach):
    def play(kind):
        random, results = np.random.default_rng(seed), []
        with App(plugins=[]) as app:
            table, entities = app.world.table, app.world.spawn_many(count, positions=random.normal(size=(count, 3)))
            table._hierarchy, rows = kind(app.world._columns), table.rows()
            order = random.permutation(count)  # So that parents come before and after their children.
            for place in range(1, count):
                entities[order[place]].parent = entities[order[max(place - random.integers(1, reach + 1), 0)]]
            for _ in range(6):
                version = table.sync()
                for number in random.integers(count, size=random.choice([1, count])):
                    entities[number].transform.rotate(random.normal(size=3), 10)
                entities[random.integers(count)].parent = None
                results += [table.changed(rows, version), table.world_matrices(random.choice(rows, count // 2))]
        return results

    for ours, theirs in zip(play(CompiledHierarchy), play(Hierarchy), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-3)


@given(st.tuples(*[st.floats(0.1, 9)] * 3), st.floats(-400, 400), st.sampled_from(["parent", "self"]))
def test_the_bits_of_a_turn_do_not_depend_on_whether_writes_are_waiting(axis, degrees, space):
    with App(plugins=[]) as app:
        first, second = (app.world.spawn().transform for _ in range(2))
        first.rotation = euler(20, 30)
        first.rotate(axis, degrees, space)
        app.world.table.defer(lambda: setattr(second, "rotation", euler(20, 30)))
        second.rotate(axis, degrees, space)
        assert tuple(first.rotation) == tuple(second.rotation)


USES = ["t.position", "t.scale = 2", "t.world_position", "t.world_position = UP", "t.world_rotation = euler()", "t.up"]


@pytest.mark.parametrize("use", [*USES, "t.translate(UP)", "t.rotate(UP, 1)"])
def test_a_deferred_write_that_fails_or_frees_the_entity_raises_from_the_next_use(world, use):
    entity = world.spawn()
    names = {"t": entity.transform, "UP": UP, "euler": euler}
    for write, error in ((lambda: 1 / 0, ZeroDivisionError), (entity.destroy, DeadEntityError)):
        world.table.defer(write)
        with pytest.raises(error):
            exec(use, names)


def test_no_call_keeps_a_reference(world):
    pose, values = world.spawn().transform, [vec3(1, 2, 3), [1, 2, 3], object(), euler(9)]
    held = [pose, world._columns, Transform, type(pose.position), type(pose.rotation), *values]

    def use():
        for value in values:
            for call in (pose.translate, euler, partial(pose.rotate, degrees=2.5), partial(check.vec3, what="It")):
                with suppress(ArgumentError):
                    call(value)
            for name in ("position", "rotation", "scale", "world_position", "world_rotation", "up"):
                world.table.defer(int)
                with suppress(ArgumentError, AttributeError):
                    setattr(pose, name, value)
                getattr(pose, name)
        world.spawn().destroy()

    use(), gc.collect()
    counts = list(map(sys.getrefcount, held))
    use(), gc.collect()
    assert list(map(sys.getrefcount, held)) == counts


def test_a_method_that_was_kept_from_a_freed_transform_leaves_the_next_entity_alone(world):
    first = world.spawn()
    rotate, row = first.transform.rotate, first.row
    first.destroy()
    second = world.spawn()
    with pytest.raises(DeadEntityError):
        rotate(UP, 90)
    assert (second.row, second.transform.rotation) == (row, quat())


def test_a_transform_follows_its_columns_as_they_grow_and_holds_no_app():
    app = App(plugins=[])
    pose = app.world.spawn(position=(1, 2, 3)).transform
    app.world.spawn_many(3000)
    pose.translate(UP)
    assert app.world.transforms([pose.entity]).positions.tolist() == [[1, 3, 3]]
    app.world.table.defer(lambda pose=pose: pose)  # A cycle through the compiled part.
    columns = weakref.ref(app.world._columns)
    del app, pose
    gc.collect()
    gc.collect()
    assert columns() is None


def test_the_bases_refuse_misuse(world):
    pose = world.spawn().transform
    row, pose._row = pose._row, 10**9
    with pytest.raises(IndexError):
        pose.rotate(UP, 1)
    pose._row = row
    with pytest.raises(TypeError):
        _native.Store().bind(*[np.zeros(1)] * 5)
    with pytest.raises(AttributeError):
        _ = _native.Pose().position
    for function in (_native.learn_classes, _native.learn_values, _native.register_twin):
        for wrong in ((), (int, int)):
            with pytest.raises(TypeError):
                function(*wrong)
    assert not _native.learn_values(vec3(3, 2, 1), vec3(3, 2, 1), quat(), quat())
    assert check.vec3((1, 2, 3), "It") == vec3(1, 2, 3)


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("os.environ['ANCON_KERNEL'] = '0'", "ANCON_KERNEL is 0"),
        ("sys.modules['ancon_kernel._native'] = None", "does not load"),
        ("import ancon_kernel._native as n; n.INTERFACE = 0", "another version"),
        ("import ancon_kernel._native as n; n.learn_values = lambda *_: False", "PyGLM"),
    ],
)
def test_without_a_usable_kernel_ancon_runs_and_says_why(setup, reason):
    game = "import ancon; print(ancon.kernel.reason_unused(), ancon.App(plugins=[]).world.spawn().transform.up.y)"
    printed = subprocess.check_output([sys.executable, "-c", f"import os, sys; {setup}; {game}"], text=True)
    assert reason in printed
    assert printed.endswith(" 1.0\n")
