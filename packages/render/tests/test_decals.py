"""Decals, seen along -Z. One that is turned by `WALL` projects that way, with its picture upright."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ancon import LayerMask, euler
from ancon_render import RenderStages
from ancon_render._back.atlas import MAX_PICTURE, MAX_SIDE, pack
from ancon_scene import Decal, Draw, Light, Material, Mesh, MeshRenderer, Shader, StandardMaterial, Texture

WALL = euler(pitch=90)
RED, GREEN, BLUE, BLACK = [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]
CORNERS = np.array([[RED, GREEN], [BLUE, [1, 1, 1]]], np.uint8) * 255


def paint(stage, x=0, y=0, z=0, scale=1, texture=None, layer="Default", **options):
    decal = Decal(texture, **options)
    stage.world.spawn(decal, position=(x, y, z), scale=scale, rotation=WALL, layer=layer)
    return decal


def colors(stage, *points):
    light = stage.light()
    return np.round([stage.at(light, *point) for point in points], 2).tolist()


def test_a_picture_lies_upright_within_its_box_and_follows_its_entity_and_its_texture(stage):
    stage.add((0, 0, 0), scale=8)
    assert "decals.gather" not in stage.app[RenderStages].names
    texture = Texture(CORNERS, filter="nearest")
    decal = paint(stage, 1, 1, scale=(4, 1, 2), texture=texture)
    assert stage.extent(stage.shot().any(axis=2)) == (24, 16, 56, 32)
    assert stage.app[RenderStages].names[:2] == ("decals.gather", "opaque")
    assert colors(stage, (0.9, 1.1), (1.1, 1.1), (0.9, 0.9), (1.1, 0.9)) == [RED, GREEN, BLUE, [1, 1, 1]]

    texture.update(CORNERS[::-1])
    decal.transform.translate((-2, 0, 0), space="world")
    paint(stage, 3, -3, texture=Texture(np.full((5, 3, 4), (0, 255, 0, 128), np.uint8)))
    assert colors(stage, (-1.1, 1.1), (-1.1, 0.9), (2, 1), (3, -3)) == [BLUE, RED, BLACK, [0, 0.5, 0]]
    for hiding in ({"position": (0, 0, 0.6)}, {"position": (0, 0, 0), "scale": (4, 0, 2)}):
        for name, value in hiding.items():
            setattr(decal.transform, name, value)
        assert not stage.light()[:48].any()


def test_each_fade_is_as_much_as_its_geometry_says(stage):
    stage.add((0, 0, 0), scale=8)
    paint(stage, -3, opacity=0.5, tint=(1, 1, 1, 0.5))
    paint(stage, -1, z=0.45)  # A tenth of the way in, where the fade takes a fifth.
    paint(stage, 1, max_distance=101**0.5 / 0.9)
    ageing = paint(stage, 3, lifetime=2, fade_seconds=1)
    paint(stage, 0, 2, max_angle=50).transform.rotation = euler(pitch=45)
    paint(stage, 0, -2, max_angle=85).transform.rotation = euler(pitch=-90)
    paint(stage, 2, -2, max_angle=180).transform.rotation = euler(pitch=-90)
    stage.app.step(1.75)
    slant = (np.cos(np.radians(45)) - np.cos(np.radians(50))) / (np.cos(np.radians(40)) - np.cos(np.radians(50)))
    found = colors(stage, (-3, 0), (-1, 0), (1, 0), (3, 0), (0, 2), (0, -2), (2, -2))
    assert [red for red, _, _ in found] == pytest.approx([0.25, 0.5, 0.5, 0.25, slant, 0, 1], abs=0.011)
    stage.app.step(0.25)
    assert not ageing.entity.alive
    assert colors(stage, (3, 0)) == [BLACK]


def test_layers_choose_surfaces_and_cameras_and_order_decides_what_is_on_top(stage):
    stage.add((0, 0, 0), position=(-2, 0, 0))
    paint(stage, scale=(8, 1, 1), tint=RED, layers=~LayerMask("Hero"))
    assert colors(stage, (-2, 0)) == [RED]
    for number in range(29):  # The last layer has the highest bit.
        stage.world.layers.index(f"Spare {number}")
    stage.add((0, 0, 0), layer="Hero")
    stage.add((0, 0, 0), position=(2, 0, 0), layer="Last")
    assert colors(stage, (-2, 0), (0, 0), (2, 0)) == [RED, BLACK, RED]
    newer = paint(stage, scale=(8, 1, 1), tint=GREEN, layers=["Hero", "Last"], layer="Spare 3")
    assert colors(stage, (-2, 0), (0, 0), (2, 0)) == [RED, GREEN, GREEN]
    newer.order = -1
    stage.app[Draw].mesh(Mesh.quad(), StandardMaterial(unlit=True), np.eye(4) + np.eye(4, k=3) * 3, layer="Hero")
    stage.app.step()
    assert colors(stage, (2, 0), (3, 0)) == [RED, GREEN]
    stage.camera.culling_mask = ~LayerMask("Spare 3")
    assert colors(stage, (0, 0)) == [BLACK]


@pytest.mark.slow
def test_it_is_lit_exactly_as_a_surface_of_its_own_material_would_be(stage):
    stage.perspective((1, 2, 6))
    stage.sun((1, 2, 3), shadows=True)
    stage.world.spawn(Light.point(intensity=9), position=(-2, 0, 3))
    stage.add(stage.chalk(), Mesh.cube(), position=(0.6, 1.2, 2.6), scale=0.5, layer="Caster")
    ball = stage.add(StandardMaterial(color="#3c6", roughness=0.3, metallic=0.5), Mesh.sphere(), scale=4)
    wanted = stage.light()
    shader = "#include <ancon/surface.glsl>\nvoid main() { ancon_output(ancon_shade(ancon_surface())); }"
    decal = paint(stage, scale=6, tint="#3c6", roughness=0.3, metallic=0.5, max_angle=180, layers="Default")
    for material in (stage.chalk(color="#f00"), Material(Shader(shader))):
        ball[MeshRenderer].material = material
        assert np.abs(stage.light() - wanted).max() < 0.004
    decal.emission = 2
    assert stage.at(stage.light() - wanted, 0, 0, 2) == pytest.approx([0.066, 1.208, 0.266], abs=0.01)


def test_a_normal_map_bends_the_light_as_a_materials_would(stage):
    stage.sun((1, 2, 2))
    bumps = Texture(np.array([[(204, 128, 230), (128, 204, 230)]], np.uint8).repeat(8, 1))
    stage.add(stage.chalk(normal_map=bumps), position=(-2, 0, 0), scale=2)
    stage.add(stage.chalk(), position=(2, 0, 0), scale=4)
    paint(stage, 2, scale=2, normal_map=bumps)
    left, right, *painted, plain = np.array(colors(stage, (-2.5, 0), (-1.5, 0), (1.5, 0), (2.5, 0), (3.5, 0)))[:, 0]
    assert painted == pytest.approx([left, right], abs=0.011)
    assert plain < left < right


def test_hundreds_each_lie_in_their_place_and_add_no_draw(stage, caplog, monkeypatch):
    stage.perspective((2, -5, 7))
    stage.add((0, 0, 0), scale=9)
    places = [(x * 0.4 - 3.8, y * 0.4 - 3.8) for x in range(20) for y in range(20)]
    tints = np.random.default_rng(1).integers(0, 2, (400, 3)).tolist()
    for place, tint in zip(places, tints, strict=True):
        paint(stage, *place, scale=0.38, tint=tint)
    stage.app.step()
    assert stage.app.stats["render.draws"] == 1
    light, view = stage.light((256, 256)), stage.camera.view(1)
    seen = [at for at, place in enumerate(places) if max(abs(view.project((*place, 0)).xy - 0.5)) < 0.49]
    assert len(seen) > 300
    assert [stage.at(light, *places[at]) for at in seen] == [tints[at] for at in seen]

    monkeypatch.setattr("ancon_render._passes.effects.MAX_DECALS", 50)
    light = stage.light((256, 256))
    shown = [places[at] for at in seen if any(stage.at(light, *places[at]))]
    assert 20 < len(shown) <= 50
    assert max(y for _, y in shown) < -1
    assert "nearest decals" in caplog.text


@given(st.lists(st.tuples(st.integers(1, 16384), st.integers(1, 16384)), min_size=1, max_size=40))
def test_pictures_never_overlap_in_the_atlas(sizes):
    (width, height), rects = pack(sizes)
    assert max(width, height) <= MAX_SIDE
    for at, (x, y, wide, tall) in enumerate(rects):
        assert 0 <= x < x + wide <= width
        assert 0 <= y < y + tall <= height
        assert max(wide, tall) <= MAX_PICTURE
        assert not any(x < a + c and a < x + wide and y < b + d and b < y + tall for a, b, c, d in rects[:at])
