"""Poses against the formulas of the glTF specification."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, ArgumentError, euler
from ancon_models import Animator, Clip, Model, ModelInstance, ModelNode, Track
from ancon_scene import MeshRenderer

KEYS = st.lists(st.integers(0, 40), min_size=1, max_size=6, unique=True).map(lambda ticks: np.sort(ticks) / 8)


def posed(tracks, seconds):
    model = Model([ModelNode("A"), ModelNode("B")], [Clip("Clip", tracks, length_seconds=5)])
    with App(headless=True, plugins=["models"]) as app:
        animator = app.world.spawn(ModelInstance(model))[Animator]
        animator.play_at("Clip", seconds=seconds)
        a, b = (animator.find_node(name).transform for name in "AB")
        return a.position, a.rotation, b.scale


def around(times, seconds):
    after = int(np.searchsorted(times, seconds + 1e-6, "right"))
    first, second = max(after - 1, 0), min(after, len(times) - 1)
    span = times[second] - times[first]
    return first, second, (seconds - times[first]) / span if span else 0, span


@given(KEYS, KEYS, KEYS, st.floats(0, 5), st.integers(0, 999))
def test_tracks_with_their_own_keys_and_interpolations(cubic, linear, step, seconds, seed):
    random = np.random.default_rng(seed)
    curve, turns, scales = (random.normal(size=size) for size in ((len(cubic), 3, 3), (len(linear), 4), (len(step), 3)))
    tracks = [
        Track("A", "position", cubic, curve.reshape(-1, 3), "cubic"),
        Track("A", "rotation", linear, turns),
        Track("B", "scale", step, scales, "step"),
    ]
    position, rotation, scale = posed(tracks, seconds)

    i, j, u, span = around(cubic, seconds)
    hermite = (2 * u**3 - 3 * u**2 + 1) * curve[i, 1] + (-2 * u**3 + 3 * u**2) * curve[j, 1]
    hermite += span * ((u**3 - 2 * u**2 + u) * curve[i, 2] + (u**3 - u**2) * curve[j, 0])
    assert tuple(position) == pytest.approx(hermite, abs=2e-3)
    i, j, u, _ = around(linear, seconds)
    slerp = glm.slerp(*(glm.normalize(glm.quat(*turns[key])) for key in (i, j)), float(u))
    assert np.array(glm.mat3_cast(rotation)) == pytest.approx(np.array(glm.mat3_cast(slerp)), abs=1e-3)
    assert tuple(scale) == pytest.approx(scales[around(step, seconds)[0]], abs=1e-6)


def test_a_rotation_takes_the_shortest_arc():
    rotation = posed([Track("A", "rotation", [0, 1], [tuple(euler(yaw=10)), tuple(euler(yaw=350))])], 0.5)[1]
    assert abs(rotation.w) == pytest.approx(1)


def test_a_step_at_a_time_that_float32_cannot_hold():
    assert posed([Track("A", "position", [0, 0.1], [(0, 0, 0), (1, 0, 0)], "step")], 0.1)[0].x == 1


def test_two_keys_at_one_time_make_a_jump():
    track = Track("A", "position", [0, 1, 1, 2], [(0, 0, 0), (1, 0, 0), (5, 0, 0), (6, 0, 0)])
    assert [posed([track], seconds)[0].x for seconds in (0.5, 1, 1.5)] == [0.5, 5, 5.5]


def test_a_track_is_checked():
    with pytest.raises(ArgumentError, match="never fall"):
        Track("A", "position", [1, 0], np.zeros((2, 3)))
    with pytest.raises(ArgumentError, match=r"shape \(6, 3\)"):
        Track("A", "position", [0, 1], np.zeros((2, 3)), "cubic")


def test_a_gltf_rotation_stored_as_shorts(gltf, spawn):
    gltf.animation(gltf.node(name="Top"), "rotation", [0, 1], [(0, 0, 0, 1)] * 2, name="Turn")
    gltf.json["animations"][0]["samplers"][0]["output"] = gltf.accessor(
        [(0, 0, 0, 32767), (0, 32767, 0, 0)], "int16", normalized=True
    )
    animator = spawn(gltf.save())[Animator]
    animator.play_at("Turn", ticks=500)
    assert tuple(animator.find_node("Top").transform.forward) == pytest.approx((-1, 0, 0), abs=1e-5)


def test_two_skins_with_six_weights_that_do_not_sum_to_one(gltf, spawn):
    bones = [gltf.node(translation=[x, 0, 0]) for x in range(6)]
    attributes = {
        "JOINTS_0": gltf.accessor([(0, 1, 2, 3)] * 3, "uint8"),
        "JOINTS_1": gltf.accessor([(4, 5, 200, 200)] * 3, "uint8"),
        "WEIGHTS_0": gltf.accessor([(1, 1, 1, 1)] * 3),
        "WEIGHTS_1": gltf.accessor([(1, 5, 0, 0)] * 3),
    }
    mesh = gltf.mesh(attributes=attributes)
    lowered = gltf.accessor([np.array(glm.translate((0, -2, 0))).T.ravel()] * 6)
    gltf.node(mesh=mesh, skin=gltf.add("skins", joints=bones), translation=[0, 0, 99])  # Which a skin ignores.
    gltf.node(mesh=mesh, skin=gltf.add("skins", joints=bones[::-1], inverseBindMatrices=lowered))
    first, second = spawn(gltf.save()).get_all_in_children(MeshRenderer)
    assert first.world_vertices()[0] == pytest.approx((3.5, 0, 0))
    assert second.world_vertices()[0] == pytest.approx((1.5, -2, 0))


def test_gltf_blend_shapes_have_names_defaults_and_tracks(gltf, spawn):
    targets = [{"POSITION": gltf.accessor([offset] * 3)} for offset in ((1, 0, 0), (0, 0, 1))]
    mesh = gltf.mesh(targets=targets, mesh={"weights": [0.5, 0], "extras": {"targetNames": ["Wide"]}})
    gltf.animation(gltf.node(mesh=mesh), "weights", [0, 2], [0, 0, 1, 4])
    face = spawn(gltf.save())
    renderer = face.get_in_children(MeshRenderer)
    assert face[Animator].blend_shapes == ("Wide", "1")
    assert renderer.world_vertices()[0].tolist() == [0.5, 0, 0]
    face[Animator].play_at("Animation 0", seconds=0.5)
    assert renderer.world_vertices()[0].tolist() == [0.25, 0, 1]


def test_the_simple_skin_sample_bends_its_top_by_a_right_angle(data, spawn):
    model = spawn(data / "gltf/SimpleSkin/glTF/SimpleSkin.gltf")
    model[Animator].play_at("Animation 0", seconds=1)
    renderer = model.get_in_children(MeshRenderer)
    top = renderer.mesh.positions[:, 1] == 2
    expected = [(-1, 1 + x, 0) for x, _, _ in renderer.mesh.positions[top]]
    assert renderer.world_vertices()[top] == pytest.approx(np.array(expected), abs=2e-3)


def test_meshopt_keeps_the_animation(data, spawn):
    foxes = [spawn(data / "gltf" / name) for name in ("Fox/glTF-Binary/Fox.glb", "derived-meshopt/Fox.meshopt.glb")]
    for fox in foxes:
        fox[Animator].play_at("Walk", seconds=0.3)
    plain, packed = (fox.get_in_children(MeshRenderer).world_bounds for fox in foxes)
    assert math.dist([*plain.min, *plain.max], [*packed.min, *packed.max]) < 1.5  # Of a fox 160 long.
