"""Where things land in the picture, and that changes to the scene reach it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import Behaviour, euler, mat4
from ancon_scene import BlendShape, Draw, Mesh, MeshRenderer, Skin, SkinnedMeshRenderer, StandardMaterial

RED, GREEN, BLUE, BLACK = (0.8, 0, 0), (0, 0.8, 0), (0, 0, 0.8), [0, 0, 0]


def test_a_quad_covers_the_pixels_that_its_pose_says_in_the_colour_that_was_typed(stage):
    stage.add((0.8, 0.4, 0.2), position=(2, 1, 0), scale=(2, 4, 1))
    picture = stage.shot()
    assert stage.extent(picture.any(axis=2)) == (40, 8, 56, 40)
    assert stage.at(picture, 2, 1) == pytest.approx([204, 102, 51], abs=1)


def test_the_nearer_thing_hides_the_farther_even_a_centimetre_apart_and_far_away(stage):
    stage.perspective((0, 0, 900))
    stage.add(RED, position=(0, 0, 0.01), scale=200)
    stage.add(GREEN, scale=400)
    stage.add(BLUE, position=(0, 0, -0.01), scale=200)
    assert (stage.shot()[28:36, 28:36] == (204, 0, 0)).all()


def test_backs_are_hidden_unless_double_sided_and_mirroring_shows_the_front(stage):
    stage.add(RED, position=(-2, 0, 0), rotation=euler(yaw=180))
    stage.add(StandardMaterial(color=GREEN, unlit=True, double_sided=True), rotation=euler(yaw=180))
    stage.add(BLUE, position=(2, 0, 0), scale=(-1, 1, 1))
    picture = stage.shot()
    assert [stage.at(picture, x, 0) for x in (-2, 0, 2)] == [BLACK, [0, 204, 0], [0, 0, 204]]


def test_equal_looks_are_one_draw_whatever_their_tints_and_what_is_out_of_view_is_culled(stage):
    white = StandardMaterial(unlit=True)
    for x, tint in ((-2, RED), (0, GREEN), (2, BLUE), (50, RED)):
        stage.add(white, position=(x, 0, 0), tint=tint)
    stage.add(white, Mesh.sphere(), position=(0, 2, 0))
    picture = stage.shot()
    assert [stage.at(picture, x, 0) for x in (-2, 0, 2)] == [[204, 0, 0], [0, 204, 0], [0, 0, 204]]
    assert (stage.app.stats["render.draws"], stage.app.stats["render.objects"]) == (1, 4)


def test_blended_things_are_sorted_again_when_the_camera_goes_round(stage):
    for z, color in ((1, (1, 0, 0, 0.5)), (-1, (0, 0, 1, 0.5))):
        stage.add(StandardMaterial(color=color, unlit=True, double_sided=True), position=(0, 0, z))
    assert stage.at(stage.light(), 0, 0) == pytest.approx([0.5, 0, 0.25], abs=0.01)
    stage.perspective((0, 0, -10))
    assert stage.at(stage.light(), 0, 0) == pytest.approx([0.25, 0, 0.5], abs=0.01)


def test_order_beats_distance_and_no_depth_test_shows_through(stage):
    stage.add(StandardMaterial(color=(1, 0, 0, 0.5), unlit=True), position=(0, 0, 1))
    stage.add(StandardMaterial(color=(0, 0, 1, 0.5), unlit=True, order=1), position=(0, 0, -1))
    stage.add(RED, position=(2, 0, 1))
    stage.add(StandardMaterial(color=(0, 1, 0), unlit=True, depth_test=False), position=(2, 0, -1))
    light = stage.light()
    assert stage.at(light, 0, 0) == pytest.approx([0.25, 0, 0.5], abs=0.01)
    assert stage.at(light, 2, 0) == [0, 1, 0]


def test_additive_adds_and_a_mask_cuts(stage):
    stage.add((1, 0, 0), scale=8)
    stage.add(StandardMaterial(color=(0, 1, 0, 0.5), unlit=True, alpha_mode="additive"), position=(-2, 0, 1))
    for x, cutoff in ((0, 0.3), (2, 0.5)):
        material = StandardMaterial(color=(0, 0, 1, 0.4), unlit=True, alpha_mode="mask", alpha_cutoff=cutoff)
        stage.add(material, position=(x, 0, 1))
    light = stage.light()
    assert [stage.at(light, x, 0) for x in (-2, 0, 2)] == [[1, 0.5, 0], [0, 0, 1], [1, 0, 0]]


def test_vertex_colours_lines_and_points_are_drawn_unlit(stage):
    stage.add(None, Mesh([(-3, 1.06, 0), (3, 1.06, 0)], colors=[RED, RED], topology="lines"))
    stage.add(None, Mesh([(0, -2, 0)], colors=[GREEN], topology="points"))
    picture = stage.shot()
    assert stage.extent(picture[..., 0] == 204) == (8, 23, 56, 24)
    assert stage.extent(picture[..., 1] == 204) == (31, 47, 33, 49)


def test_an_updated_mesh_may_change_its_size_and_its_attributes(stage):
    mesh, neighbour = Mesh.quad().copy(), Mesh.quad().copy()
    stage.add(StandardMaterial(unlit=True), mesh)
    stage.add(BLUE, neighbour, position=(0, 3, 0))
    stage.shot()
    mesh.update(positions=mesh.positions * 4, colors=[RED] * 4)
    assert stage.extent(stage.shot()[..., 0] == 204) == (16, 16, 48, 48)
    mesh.update(positions=[], indices=None, normals=None, uvs=None, colors=None)
    assert stage.extent(stage.shot().any(axis=2)) == (28, 4, 36, 12)


def test_skinning_and_blend_shapes_put_the_mesh_where_world_vertices_says(stage):
    quad, world = Mesh.quad(), stage.world
    weights = np.full((4, 6), 1 / 6)
    shape = BlendShape("Wide", quad.positions * (2, 0, 0))
    mesh = Mesh(quad.positions, quad.indices, joints=[range(6)] * 4, weights=weights, blend_shapes=[shape])
    bones = [world.spawn() for _ in range(6)]
    renderer = SkinnedMeshRenderer(mesh, StandardMaterial(unlit=True), skin=Skin([np.identity(4)] * 6), bones=bones)
    world.spawn(renderer)
    assert stage.extent(stage.shot().any(axis=2)) == (28, 28, 36, 36)
    bones[5].transform.position, renderer.blend_weights = (6, 12, 0), [0.5]
    assert np.allclose(renderer.world_vertices().max(axis=0), (2, 2.5, 0))
    assert stage.extent(stage.shot().any(axis=2)) == (32, 12, 48, 20)


def test_meshes_and_lines_from_render_last_one_frame(stage):
    class Once(Behaviour):
        def render(self):
            draw = self.app[Draw]
            draw.mesh(Mesh.quad(), StandardMaterial(unlit=True), mat4(), tint=RED)
            draw.line((-3, 0.06, -1), (3, 0.06, -1), GREEN)
            draw.line((0.06, -3, -1), (0.06, 3, -1), BLUE, depth_test=False)
            self.enabled = False

    stage.world.spawn(Once())
    picture = stage.shot()
    assert stage.at(picture, -0.3, 0.06) == [204, 0, 0]
    assert stage.at(picture, -2, 0.06) == [0, 204, 0]
    assert stage.at(picture, 0.06, 0.3) == [0, 0, 204]
    assert not stage.shot().any()


CELLS = [(x, y, 0) for x in (-3, -1, 1, 3) for y in (-2, 0, 2)]
ACTIONS = ("toggle", "tint", "material", "recolor", "mesh", "hide", "mirror", "move", "pan", "draw", "draw")


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 11), st.integers(0, 2)), min_size=20, max_size=60))
def test_after_any_edits_the_cached_picture_is_the_one_that_a_fresh_app_draws(make_stage, edits):
    def play(stage, *, drawing):
        materials = [StandardMaterial(unlit=True), StandardMaterial(), StandardMaterial(color=(1, 1, 1, 0.5))]
        meshes, things = [Mesh.quad().copy(), Mesh.cube().copy(), Mesh.sphere(segments=6).copy()], {}
        stage.sun((1, 1, 2), shadows=True)
        stage.add(stage.chalk(), position=(0, 0, -1), scale=20)
        for action, cell, pick in [("toggle", cell, cell % 3) for cell in range(8)] + edits:
            thing, color = things.get(cell), (RED, GREEN, BLUE)[cell % 3]
            if action == "draw" and drawing:
                stage.app.step()
            elif action == "pan":
                stage.eye.transform.position = (pick * 2, 0, 10)
            elif action == "recolor":
                materials[pick].color, materials[pick].alpha_mode = (
                    (*color, 0.6),
                    ("opaque", "blend", "mask")[cell // 4],
                )
            elif action == "toggle" and thing is None:
                things[cell] = stage.add(materials[pick], meshes[cell % 3], position=CELLS[cell])
            elif thing is not None:
                renderer = thing[MeshRenderer]
                {
                    "toggle": lambda cell=cell: things.pop(cell).destroy(),
                    "tint": lambda r=renderer, pick=pick: setattr(r, "tint", (RED, GREEN, BLUE)[pick]),
                    "material": lambda r=renderer, pick=pick: setattr(r, "material", materials[pick]),
                    "mesh": lambda r=renderer: r.mesh.update(positions=r.mesh.positions * 0.9),
                    "hide": lambda t=thing: setattr(t, "active", not t.active),
                    "mirror": lambda t=thing: setattr(t.transform, "scale", t.transform.scale * (-1, 1, 1)),
                    "move": lambda t=thing, cell=cell, pick=pick: setattr(
                        t.transform, "position", np.add(CELLS[cell], pick / 4)
                    ),
                    "draw": lambda: None,
                }[action]()
        with stage.app:
            return stage.shot()

    cached, fresh = (play(make_stage(sun_shadow_resolution=128), drawing=drawing) for drawing in (True, False))
    assert np.array_equal(cached, fresh)
