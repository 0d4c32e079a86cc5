"""Culling, batching, clusters and cascades against brute force. No GL."""

import itertools
import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, euler, vec3
from ancon_render._front import cascades, clusters
from ancon_render._front.batching import Batcher, Entry, Queue
from ancon_render._front.casters import Casters
from ancon_render._front.culling import cull
from ancon_render._front.frustum import Frustum, box_planes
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
        kept = cull(objects, frustum.planes[None], 1).nonzero()[0].tolist()
        for slot, renderer in enumerate(objects.renderers):
            if in_view(view, renderer.world_vertices())[1].any():
                assert slot in kept
            if glm.dot(renderer.transform.position - view.position, view.forward) < frustum.near - 6:
                assert slot not in kept
        assert not cull(objects, frustum.planes[None], 2).any()


@given(
    seeds, st.lists(st.tuples(st.sampled_from(Queue), st.integers(-1, 1), st.integers(0, 2)), min_size=5, max_size=5)
)
def test_batches_draw_each_object_once_with_its_own_mesh_and_in_order(seed, rules):
    with App(headless=True, plugins=[]) as app:
        objects = scatter(app, np.random.default_rng(seed), 40, [StandardMaterial() for _ in rules])
        entries, batcher = {}, Batcher(by_winding=True)
        for look in objects.looks:
            queue, order, state = rules[look]
            entries[look] = Entry(queue, order, ("ba"[state % 2],), state, 36, 100 * look, 0)
            batcher.enter(look, entries[look])
        batches = batcher.batch(objects, np.arange(40), np.array((0, 0, -1, 0), np.float32))
        drawn = []
        for queue, runs in batches.runs.items():
            for state, mirrored, first, commands in runs:
                for _, instances, first_index, _, start in batches.commands[first : first + commands]:
                    for slot in batches.slots[start : start + instances]:
                        entry = entries[objects.look_numbers[slot]]
                        assert (entry.first_index, entry.queue, entry.state) == (first_index, queue, state)
                        assert objects.mirrored[slot] == mirrored
                        place = (objects.boxes[2, slot],) if queue else entry.program
                        drawn.append(((queue, entry.order, place), slot))
        assert sorted(slot for _, slot in drawn) == list(range(40))
        assert [key for key, _ in drawn] == sorted(key for key, _ in drawn)


@given(seeds)
def test_each_face_of_a_light_has_the_casters_in_its_own_frustum_and_range(seed):
    with App(headless=True, plugins=[]) as app:
        random, batcher, casters = np.random.default_rng(seed), Batcher(by_winding=False), Casters(512, 1)
        objects = scatter(app, random, 40)
        batcher.enter(0, Entry(Queue.OPAQUE, 0, (), 0, 36, 0, 0))
        rows, lenses = np.array([casters.add_row() for _ in range(4)]), np.zeros((4, 8), np.float32)
        lenses[:, :3], lenses[:, 3] = random.uniform(-10, 10, (4, 3)), random.uniform(5, 30, 4)
        lenses[2:, 4:] = (0, -1, 0, 0.5), (0.6, 0, 0.8, 1.7)
        casters.update(objects, batcher, rows, lenses)
        for renderer in objects.renderers[::3]:
            renderer.transform.position = random.uniform(-25, 25, 3)
        objects.refresh()
        casters.update(objects, batcher, rows, lenses)
        views, slots = casters.to_draw(rows)
        found, boxes = set(zip(*np.divmod(views, 6), slots, strict=True)), objects.boxes[:, :40]
        for light, face in [*itertools.product((0, 1), range(6)), (2, 0), (3, 0)]:
            reach = (box_planes(casters.clips[light, face]) @ boxes).min(axis=0)
            gaps = np.linalg.norm(np.maximum(np.abs(boxes[:3].T - lenses[light, :3]) - boxes[4:].T, 0), axis=1)
            for slot in range(40):
                if reach[slot] > 1e-4 and gaps[slot] < lenses[light, 3] - 1e-3:
                    assert (light, face, slot) in found
                elif reach[slot] < -0.1 or gaps[slot] > lenses[light, 3] + 1e-3:
                    assert (light, face, slot) not in found
        assert all(face == 0 for light, face, _ in found if light >= 2)


@given(views(), seeds)
def test_every_lit_point_finds_its_lamp_in_its_cluster(view, seed):
    random, frustum = np.random.default_rng(seed), Frustum(view)
    centers, radii = random.uniform(-20, 20, (150, 3)).astype("f4"), random.uniform(0.2, 12, 150).astype("f4")
    ways = random.normal(size=(150, 20, 3))
    points = centers[:, None] + ways / np.linalg.norm(ways, axis=2, keepdims=True) * radii[:, None, None] * 0.99
    places, shown = (part.reshape(150, 20, -1) for part in in_view(view, points.reshape(-1, 3)))
    spheres = np.vstack((centers.T, np.ones_like(radii), radii))
    seen = clusters.touching(frustum, spheres)
    assert seen[shown.any(axis=(1, 2))].all()
    if seen.any():
        found = clusters.cluster(frustum, np.ascontiguousarray(spheres[:, seen]))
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
