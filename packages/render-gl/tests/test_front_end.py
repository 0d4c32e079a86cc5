"""Culling, batching, clusters and cascades against brute force. No GL."""

import itertools
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, euler, vec3
from ancon_gl._front import cascades, clusters
from ancon_gl._front.batching import Queue, Recipe, Sorting
from ancon_gl._front.culling import cull
from ancon_gl._front.frustum import Frustum
from ancon_scene import Mesh, MeshRenderer, Renderables, StandardMaterial, View

LENSES = (
    glm.perspective(1.0, 1.5, 0.1, 60),
    glm.infinitePerspective(1.4, 1, 0.1),
    glm.frustum(-0.02, 0.15, -0.1, 0.04, 0.1, 60),
    glm.ortho(-12, 12, -8, 8, -10, 60),
)
seeds = st.integers(0, 2**31)


@st.composite
def views(draw):
    turn = euler(pitch=draw(st.integers(-90, 90)), yaw=draw(st.integers(0, 360)), roll=draw(st.integers(0, 360)))
    pose = glm.translate(vec3(*draw(st.tuples(*[st.integers(-5, 5)] * 3)))) * glm.mat4_cast(turn)
    return View(glm.inverse(glm.scale(pose, vec3(draw(st.sampled_from((1, 0.5, 3)))))), draw(st.sampled_from(LENSES)))


def in_view(view, points):
    """Each point's place from -1 to 1, and whether that is inside, by OpenGL's own rule."""
    clip = np.c_[points, np.ones(len(points))] @ np.array(glm.dmat4(view.projection) * glm.dmat4(view.matrix)).T
    return clip[:, :3] / clip[:, 3:], (np.abs(clip[:, :3]) < clip[:, 3:] * 0.9999).all(axis=1)


def scatter(app, random, count, materials=(None,)):
    for _ in range(count):
        renderer = MeshRenderer(Mesh.cube(), materials[random.integers(len(materials))])
        scale = random.uniform(0.2, 3, 3) * random.choice((-1, 1), 3)
        app.world.spawn(
            renderer, position=random.uniform(-25, 25, 3), rotation=euler(*random.uniform(0, 360, 3)), scale=scale
        )
    app[Renderables].refresh()
    return app[Renderables]


@given(views(), seeds)
def test_culling_keeps_all_that_shows_and_drops_what_is_well_behind(view, seed):
    with App(headless=True, plugins=[]) as app:
        objects, frustum = scatter(app, np.random.default_rng(seed), 30), Frustum(view)
        kept = cull(objects, frustum.planes, 1).tolist()
        for slot, renderer in enumerate(objects.renderers):
            if in_view(view, renderer.world_vertices())[1].any():
                assert slot in kept
            if glm.dot(renderer.transform.position - view.position, view.forward) < frustum.near - 6:
                assert slot not in kept
        assert len(cull(objects, frustum.planes, 2)) == 0


@given(
    seeds, st.lists(st.tuples(st.sampled_from(Queue), st.integers(-1, 1), st.integers(0, 2)), min_size=5, max_size=5)
)
def test_batches_draw_each_object_once_with_its_own_mesh_and_in_order(seed, rules):
    with App(headless=True, plugins=[]) as app:
        objects = scatter(app, np.random.default_rng(seed), 40, [StandardMaterial() for _ in rules])
        recipes = {look: Recipe(*rules[look], 36, 100 * look, 0) for look in objects.looks}
        plane = np.array((0, 0, -1, 0), np.float32)
        batches = Sorting(recipes, len(recipes), by_winding=True).batch(objects, np.arange(40), plane)
        drawn = []
        for run in batches.runs:
            for _, instances, first_index, _, start in batches.commands[run.first : run.first + run.commands]:
                for slot in batches.slots[start : start + instances]:
                    recipe = recipes[objects.look_numbers[slot]]
                    assert (recipe.first_index, recipe.queue, recipe.step) == (first_index, run.queue, run.step)
                    assert objects.mirrored[slot] == run.mirrored
                    drawn.append(((recipe.queue, recipe.order, objects.boxes[2, slot] * bool(recipe.queue)), slot))
        assert sorted(slot for _, slot in drawn) == list(range(40))
        assert [key for key, _ in drawn] == sorted(key for key, _ in drawn)


@given(views(), seeds)
def test_every_lit_point_finds_its_lamp_in_its_cluster(view, seed):
    random, frustum = np.random.default_rng(seed), Frustum(view)
    centers, radii = random.uniform(-20, 20, (150, 3)).astype("f4"), random.uniform(0.2, 12, 150).astype("f4")
    ways = random.normal(size=(150, 20, 3))
    points = centers[:, None] + ways / np.linalg.norm(ways, axis=2, keepdims=True) * radii[:, None, None] * 0.99
    places, shown = (part.reshape(150, 20, -1) for part in in_view(view, points.reshape(-1, 3)))
    seen = clusters.touching(frustum, centers, radii)
    assert seen[shown.any(axis=(1, 2))].all()
    if seen.any():
        found = clusters.cluster(frustum, centers[seen], radii[seen])
        bits = np.unpackbits(found.masks, axis=1, bitorder="little").reshape(3, clusters.CELLS, -1)
        lamp, sample = np.nonzero(shown[seen][..., 0])
        x, y, _ = places[seen][lamp, sample].T
        depths = (points[seen][lamp, sample] - view.position.to_tuple()) @ view.forward.to_tuple()
        shift, scale, offset = found.slicing
        cells = ((1 + x) * 16, (1 - y) * 16, np.log2(depths + shift) * scale + offset)
        for axis, cell in enumerate(cells):
            assert bits[axis, cell.clip(0, 31).astype(int), lamp].all()


@given(views(), st.tuples(*[st.integers(-3, 3)] * 3).filter(any), st.floats(0.5, 20), st.floats(0.1, 25))
def test_cascades_hold_all_that_is_seen(view, toward, nearest, depth):
    frustum = Frustum(view)
    farthest = min(nearest + depth, frustum.far)
    fitted = cascades.fit([frustum], (nearest, farthest), glm.normalize(vec3(toward)), 100, 2048)
    for point in frustum.corners(np.linspace(nearest, farthest, 9)).reshape(-1, 3):
        reach = np.abs(fitted.axes @ point - fitted.cubes[:, :3]).max(axis=1) / fitted.cubes[:, 3]
        assert reach.min() < 0.95


def test_cascades_keep_their_size_and_move_by_whole_texels_as_the_camera_wanders():
    fits = []
    for step in range(40):
        pose = glm.translate(vec3(step * 0.37, 2, math.sin(step))) * glm.mat4_cast(euler(pitch=-step, yaw=step * 23))
        view = Frustum(View(glm.inverse(pose), LENSES[0]))
        fits.append(cascades.fit([view], (0, 50), glm.normalize(vec3(1, 2, 3)), 100, 2048).cubes)
    for before, after in itertools.pairwise(fits):
        assert (before[:, 3] == after[:, 3]).all()
        texels = (after - before)[:, :3] / (2 * after[:, 3:] / 2048)
        assert np.allclose(texels, texels.round(), atol=1e-6)
