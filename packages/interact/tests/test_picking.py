import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyglm import glm

from ancon import App, euler, vec3
from ancon_scene import BlendShape, HitTesters, Mesh, MeshRenderer, Ray, Skin, SkinnedMeshRenderer, StandardMaterial


def cast(app, origin=(0, 0, 10), direction=(0, 0, -1), *reach, **options):
    return app[HitTesters].cast(Ray(vec3(origin), vec3(direction)), *reach, **options)


def test_a_hit_has_the_point_normal_and_distance_of_the_triangle(app):
    box = app.world.spawn(MeshRenderer(Mesh.cube()), rotation=euler(yaw=45), scale=2)
    hit = cast(app, (0.5, 0, 10))
    assert hit.entity is box
    assert (*hit.point, hit.distance) == pytest.approx((0.5, 0, math.sqrt(2) - 0.5, 10.5 - math.sqrt(2)), abs=1e-5)
    assert hit.normal.to_tuple() == pytest.approx((math.sqrt(0.5), 0, math.sqrt(0.5)), abs=1e-5)
    assert cast(app, (0.5, 0, 10), (0, 0, -1), 9) is None


def test_a_ray_through_a_corner_of_the_box_misses_the_ball_and_finds_what_is_behind(app):
    app.world.spawn(MeshRenderer(Mesh.sphere()))
    wall = app.world.spawn(MeshRenderer(Mesh.quad()), position=(0, 0, -3), scale=5)
    assert cast(app, (0.45, 0.45, 10)).entity is wall


def test_layers_and_activity_are_honoured(app):
    far = app.world.spawn(MeshRenderer(Mesh.quad()), layer="Far")
    near = app.world.spawn(MeshRenderer(Mesh.quad()), position=(0, 0, 1))
    assert (cast(app).entity, cast(app, layers="Far").entity, cast(app, layers="Nothing")) == (near, far, None)
    near.active = False
    assert cast(app).entity is far
    far[MeshRenderer].enabled = False
    assert cast(app) is None


@pytest.mark.parametrize("scale", [1, (-1, 1, 1), (1, 1, 0)])
def test_only_the_side_that_is_drawn_is_hit(app, scale):
    material = StandardMaterial()
    app.world.spawn(MeshRenderer(Mesh.quad(), material), scale=scale)
    assert cast(app).normal == (0, 0, 1)
    assert cast(app, (0, 0, -10), (0, 0, 1)) is None
    material.double_sided = True
    assert cast(app, (0, 0, -10), (0, 0, 1)).normal == (0, 0, -1)


def test_no_ray_slips_through_the_seams_of_a_large_mesh_or_misses_its_update(app):
    mesh = Mesh.plane(segments=40).copy()
    app.world.spawn(MeshRenderer(mesh), scale=40)
    assert all(
        cast(app, (x, 5, z), (0, -1, 0)).distance == pytest.approx(5) for x in range(-20, 21, 5) for z in (0, 7.5)
    )
    mesh.update(positions=mesh.positions + np.array((0, 0.05, 0)))
    assert cast(app, (0, 5, 0), (0, -1, 0)).distance == pytest.approx(3)


def test_a_character_is_hit_where_it_is_posed(app):
    quad = Mesh.quad()
    shape = BlendShape("Out", np.tile((0, 0, 1.0), (4, 1)))
    mesh = Mesh(quad.positions, quad.indices, joints=[[0]] * 4, weights=[[1]] * 4, blend_shapes=[shape])
    bone = app.world.spawn(position=(5, 0, 0))
    app.world.spawn(SkinnedMeshRenderer(mesh, skin=Skin([np.identity(4)]), bones=[bone], blend_weights=[0.5]))
    assert cast(app) is None
    assert cast(app, (5, 0, 10)).distance == pytest.approx(9.5)


def test_lines_and_empty_meshes_are_never_hit(app):
    assert cast(app) is None
    app.world.spawn(MeshRenderer(Mesh([(0, -1, 0), (0, 1, 0)], topology="lines")), MeshRenderer(Mesh([])))
    assert cast(app) is None


def nearest_by_glm(entities, ray):
    """Every cube's slabs, in its own space."""
    best = (math.inf, None)
    for entity in entities:
        inverse = glm.inverse(glm.dmat4(entity.transform.world_matrix))
        origin, direction = (
            inverse * glm.dvec4(glm.dvec3(ray.origin), 1),
            inverse * glm.dvec4(glm.dvec3(ray.direction), 0),
        )
        ends = [sorted(((-0.5 - origin[n]) / direction[n], (0.5 - origin[n]) / direction[n])) for n in range(3)]
        enter, leave = max(end[0] for end in ends), min(end[1] for end in ends)
        if 0 <= enter <= leave and enter < best[0]:
            best = (enter, entity)
    return best


@settings(max_examples=25)
@given(
    st.integers(0, 2**31),
    st.lists(st.tuples(st.sampled_from(("spawn", "destroy", "move")), st.sampled_from((1, 20, 300)))),
)
def test_the_tree_agrees_with_testing_everything_as_things_come_go_and_move(seed, edits):
    random, cubes = np.random.default_rng(seed), []
    with App(headless=True, plugins=["interact"]) as app:
        for action, count in [("spawn", 60), *edits[:6]]:
            if action == "spawn":
                poses = {"positions": random.uniform(-9, 9, (count, 3)), "scales": random.uniform(-2, 2, (count, 3))}
                cubes += app.world.spawn_many(count, MeshRenderer(Mesh.cube()), **poses)
            for cube in cubes[:count] if action != "spawn" else ():
                if action == "destroy":
                    cubes.remove(cube)
                    cube.destroy()
                else:
                    cube.transform.position, cube.transform.rotation = (
                        random.uniform(-9, 9, 3),
                        euler(*random.uniform(0, 360, 3)),
                    )
            for _ in range(4):
                origin = vec3(*random.uniform(-12, 12, 3))
                ray = Ray(origin, glm.normalize(vec3(*random.uniform(-3, 3, 3)) - origin))
                hit, (distance, entity) = app[HitTesters].cast(ray), nearest_by_glm(cubes, ray)
                assert (hit and hit.entity) is entity
                assert hit is None or hit.distance == pytest.approx(distance, abs=1e-3)
