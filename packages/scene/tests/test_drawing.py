import numpy as np
import pytest
from pyglm import glm

from ancon import ArgumentError, LayerMask, Phase, euler, mat4, vec3
from ancon_scene import BitmapFont, Draw, Hit, HitTester, HitTesters, Mesh, Ray, Sprite, StandardMaterial, Texture

SHEET, OTHER = Texture(np.zeros((20, 40), np.uint8)), Texture([[0]])


@pytest.fixture
def draw(app):
    return app[Draw]


def test_a_draw_lasts_one_frame_and_one_between_frames_counts_for_the_next(app, draw):
    counts = []
    app.add_system(lambda dt: draw.line((0, 0, 0), (1, 0, 0)), Phase.UPDATE, name="draw")
    app.add_system(lambda dt: counts.append(len(draw.segments)), Phase.RENDER, name="read")
    app.step()
    draw.line((0, 0, 0), (0, 1, 0))
    app.step(), app.step(render=False), app.step()
    assert (counts, len(draw.segments)) == ([1, 2, 1], 1)


def test_lines_are_copied_with_linear_colours(draw):
    ends = np.ones((2, 2, 3), np.float32)
    draw.lines(ends, [(0.5, 0, 0), (0, 1, 0)], depth_test=False)
    draw.lines([], [])
    ends[:] = 0
    lines, empty = draw.segments
    np.testing.assert_allclose(lines.colors, [(0.214041, 0, 0, 1), (0, 1, 0, 1)], atol=1e-6)
    assert (lines.ends.min(), lines.depth_test, empty.colors.shape) == (1, False, (0, 4))


def test_boxes_and_spheres_take_full_sizes(draw):
    draw.box((10, 0, 0), (2, 4, 6), rotation=euler(yaw=90))
    draw.sphere((0, 5, 0), 4)
    box, sphere = (lines.ends for lines in draw.segments)
    assert box.max(axis=(0, 1)) == pytest.approx((13, 2, 1))
    assert np.sort(np.linalg.norm(box[:, 1] - box[:, 0], axis=1)) == pytest.approx(np.repeat((2, 4, 6), 4))
    assert np.linalg.norm(sphere - (0, 5, 0), axis=2) == pytest.approx(2)


@pytest.mark.parametrize(
    ("shape", "count"),
    [(lambda m: m, 1), (np.array, 1), (lambda m: np.array(m).tolist(), 1), (lambda m: [m] * 4, 4)],
)
def test_a_mesh_takes_one_matrix_or_many(draw, shape, count):
    draw.mesh(Mesh.cube(), None, shape(glm.translate((1, 2, 3))))
    draw.mesh(Mesh.cube(), None, [])
    assert [mesh.matrices[:, :3, 3].tolist() for mesh in draw.meshes] == [[[1, 2, 3]] * count]


def test_bad_draws_are_explained_and_leave_nothing(draw):
    for attempt, words in (
        (lambda: draw.lines([[(0, 0, 0)] * 2], [(255, 0, 0)]), "Divide bytes by 255"),
        (lambda: draw.mesh(Mesh.cube(), None, None), "The matrix"),
        (lambda: draw.mesh(Mesh.cube(), None, vec3()), "The matrix"),
        (lambda: draw.mesh(Mesh.cube(), None, mat4(), tint=np.ones((2, 3))), "The colours"),
        (lambda: draw.overlay(Mesh.quad(), StandardMaterial(), span=(1, 2)), "at most 1"),
        (lambda: draw.overlay(Mesh.quad(), StandardMaterial(), span=2), r"\(first, count\)"),
        (lambda: draw.sprite("coin.png", (0, 0)), "Load it"),
        (lambda: draw.sprite(SHEET, (0, 0), color="red"), "#rrggbb"),
        (lambda: draw.text("Hi", (0, 0), font="font.png"), "must be a BitmapFont"),
        (lambda: draw.text(100, (0, 0)), "must be a string"),
    ):
        with pytest.raises(ArgumentError, match=words):
            attempt()
    assert not any((draw.segments, draw.meshes, draw.overlays))


def test_a_sprite_turns_anticlockwise_about_its_pivot(draw):
    draw.sprite(Sprite(SHEET, (10, 0, 20, 10), pivot=(0, 0.5)), (100, 50), rotation=90, color="#f00")
    mesh = draw.overlays[0].mesh
    np.testing.assert_allclose(mesh.positions[:, :2], [(95, 50), (105, 50), (105, 30), (95, 30)], atol=1e-4)
    assert mesh.uvs.tolist() == [[0.25, 0], [0.25, 0.5], [0.75, 0.5], [0.75, 0]]
    assert mesh.colors.tolist() == [[1, 0, 0, 1]] * 4


def test_sprites_share_a_mesh_as_far_as_their_order_allows(app, draw):
    for _ in range(2):
        for texture, order in ((SHEET, 0), (SHEET, 0), (OTHER, 0), (SHEET, 0), (SHEET, -1)):
            draw.sprite(texture, (0, 0), order=order)
            seen = [(each.material.color_map.texture, len(each.mesh.indices) // 2) for each in draw.overlays]
        assert seen == [(SHEET, 1), (SHEET, 2), (OTHER, 1), (SHEET, 1)]
        app.step()
    app.step()
    assert draw.overlays == []


def test_each_of_many_batches_keeps_its_own_quads_from_frame_to_frame(app, draw):
    for shift in (0, 0, 1):
        for number in range(30):
            draw.sprite(SHEET if number % 3 else OTHER, (number + shift, 0))
        lefts = []
        for mesh, _, _, span, _ in draw.overlays:
            first, count = span or (0, len(mesh.indices))
            lefts.append(mesh.positions[mesh.indices[first : first + count : 2, 0], 0].tolist())
        assert lefts == [run for x in range(shift, 30, 3) for run in ([x], [x + 1, x + 2])]
        app.step()


def test_text_fills_what_measure_says_with_the_glyphs_of_its_cells(draw):
    font = BitmapFont(SHEET, columns=2, characters="ab?c", advance=15)
    draw.text("a é\r\nc", (100, 50), font=font, scale=2)
    draw.text(" ", (0, 0), font=font)
    mesh = draw.overlays[0].mesh
    assert mesh.positions[::4, :2].tolist() == [[100, 50], [160, 50], [100, 70]]
    assert mesh.uvs[::4].tolist() == [[0, 0], [0, 0.5], [0.5, 0.5]]
    assert mesh.bounds.size.xy == font.measure("a é\r\nc", 2) == (100, 40)


def test_the_default_font_has_ink_for_every_visible_ascii_character():
    font = BitmapFont.default()
    for code in range(32, 127):
        x, y, width, height = map(int, font.region(chr(code)))
        assert font.texture.pixels[y : y + height, x : x + width, 3].any() == (code != 32)


class Wall(HitTester):
    def __init__(self, entity, distance, overlay=False):
        self.entity, self.distance, self.overlay = entity, distance, overlay

    def hit(self, query):
        self.query = query
        return Hit(self.entity, query.ray.at(self.distance), -query.ray.direction, self.distance, self.overlay)


def test_an_overlay_wins_and_else_the_nearest_living_hit(app):
    testers, ray = app[HitTesters], Ray((0, 0, 0), (0, 0, -5))
    testers.add(HitTester())
    assert testers.cast(ray) is None
    far, close, panel = Wall(app.world.spawn(), 9), Wall(app.world.spawn(), 2), Wall(app.world.spawn(), 50, True)
    for tester in (far, close, panel):
        testers.add(tester)
    assert testers.cast(ray).entity is panel.entity
    testers.remove(panel)
    assert testers.cast(ray, 20, layers="UI", screen=(3, 4)).point == (0, 0, -2)
    assert far.query[1:] == (20, LayerMask("UI"), (3, 4))
    close.entity.destroy()
    assert testers.cast(ray).entity is far.entity
    with pytest.raises(ArgumentError, match="must be a direction"):
        testers.cast(Ray((0, 0, 0), (0, 0, 0)))
