import numpy as np
import pytest

from ancon import euler
from ancon_scene import Draw, Light, Material, Mesh, MeshRenderer, Shader, StandardMaterial, Texture

pytestmark = pytest.mark.slow


@pytest.fixture
def wall(stage):
    """A wall behind a quad 2 m in front of it, under a sun 45 degrees to the right: the shadow is 2 m to the left."""
    stage.wall = stage.add(stage.chalk(), scale=8)
    stage.sun((1, 0, 1), shadows=True)
    return stage


def shadow(stage):
    dark = stage.light()[..., 0] < 0.35
    return stage.extent(dark) if dark.any() else None


@pytest.mark.parametrize("scale", [1, (-1, 1, 1)])
def test_the_suns_shadow_falls_where_its_rays_say(wall, scale):
    wall.add((1, 1, 1), position=(1, 1, 2), scale=scale)
    assert shadow(wall) == (20, 20, 28, 28)


def test_what_is_out_of_view_or_faces_away_still_casts(wall):
    wall.add((1, 1, 1), position=(300, 0, 300), rotation=euler(yaw=180))
    assert shadow(wall) == (28, 28, 36, 36)


def test_casting_and_receiving_can_be_turned_off(wall):
    caster = wall.add((1, 1, 1), position=(1, 1, 2), cast_shadows=False)[MeshRenderer]
    assert shadow(wall) is None
    caster.cast_shadows = True
    assert shadow(wall)
    wall.wall[MeshRenderer].receive_shadows = False
    assert shadow(wall) is None


def test_a_mask_shapes_the_shadow_and_a_blend_casts_none(wall):
    texture = Texture(np.array([[(255, 255), (255, 0)]], np.uint8), filter="nearest")
    material = StandardMaterial(color_map=texture, unlit=True, alpha_mode="mask")
    wall.add(material, position=(1, 1, 2))
    assert shadow(wall) == (20, 20, 24, 28)
    texture.update(texture.pixels[:, ::-1])
    assert shadow(wall) == (24, 20, 28, 28)
    material.alpha_mode = "blend"
    assert shadow(wall) is None


def test_a_vertex_shader_moves_the_shadow_as_time_passes(wall):
    vertex = """#include <ancon/vertex.glsl>
    void main() { Vertex v = ancon_vertex(); v.position.y += ancon.time; ancon_emit(v); }"""
    fragment = "#include <ancon/surface.glsl>\nvoid main() { ancon_output(vec4(1.0)); }"
    wall.add(Material(Shader(fragment, vertex)), position=(1, 1, 2))
    assert shadow(wall) == (20, 20, 28, 28)
    wall.app.step(1)
    assert shadow(wall) == (20, 12, 28, 20)


def shine(stage, kind, toward):
    if kind == "sun":
        return stage.sun(toward, shadows=True)
    light = Light.point(intensity=100) if kind == "point" else Light.spot(intensity=100, angle=100)
    entity = stage.world.spawn(light, position=np.multiply(toward, 6 / np.linalg.norm(toward)))
    entity.transform.look_at((0, 0, 0), up=(0, 1, 0.01))
    light.shadows = True
    return entity


@pytest.mark.parametrize("kind", ["sun", "spot", "point"])
@pytest.mark.parametrize("toward", [(0, 1, 0), (1, 1, 1), (1, 0.15, 0.4)])
@pytest.mark.parametrize("mesh", [None, Mesh.sphere()], ids=["floor", "ball"])
def test_what_nothing_shades_has_no_acne(make_stage, kind, toward, mesh):
    stage = make_stage((128, 128))
    stage.perspective((0, 2, 5))
    stage.floor(150) if mesh is None else stage.add(stage.chalk(), mesh, scale=3)
    light = shine(stage, kind, toward)[Light]
    shadowed = stage.light()
    light.shadows = False
    plain = stage.light()
    assert np.abs(shadowed - plain).max() < 0.03 * plain.max()


@pytest.mark.parametrize("kind", ["sun", "spot", "point"])
def test_no_light_leaks_where_a_box_stands_on_the_floor(make_stage, kind):
    stage = make_stage((256, 256))
    stage.perspective((-3, 2, 0))
    stage.floor()
    stage.add(stage.chalk(), Mesh.cube(), position=(0.5, 0.5, 0))
    shine(stage, kind, (1, 1, 0))
    light = stage.light()
    assert [stage.at(light, x, 0, 0)[0] for x in (-0.02, -0.05, -0.5)] == [0, 0, 0]
    assert stage.at(light, -0.1, 0, 0.8)[0] > 0.2


@pytest.mark.parametrize("size", [0.01, 1, 300])
def test_cascades_fit_a_scene_of_any_size(stage, size):
    stage.perspective(np.multiply((0, 6, 6), size))
    stage.camera.near, stage.camera.far = 0.1 * size, 100 * size
    stage.floor(10 * size)
    stage.add(stage.chalk(), Mesh.cube(), position=(0, 2 * size, 0), scale=size)
    stage.sun((1, 1, 0), shadows=True)
    light = stage.light()
    assert stage.at(light, -2 * size, 0, 0)[0] == 0
    assert stage.at(light, -2 * size, 0, 0.9 * size)[0] > 0.6


def test_shadows_reach_from_the_feet_to_the_shadow_distance(make_stage):
    stage = make_stage((256, 256))
    stage.perspective((0, 10, 0), (0, 0, -20), fov=110)
    stage.floor(2000)
    for z in (-3, -10, -30, -80, -400):
        stage.add(stage.chalk(), Mesh.cube(), position=(100, 100, z), scale=(2, 2, -z / 2))
    stage.sun((1, 1, 0), shadows=True)
    light = stage.light()
    assert [stage.at(light, 0, 0, z)[0] < 0.05 for z in (-3, -10, -30, -80, -400)] == [True] * 4 + [False]


@pytest.mark.parametrize("way", [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1), (1, 1, 1)])
def test_a_point_light_casts_every_way(stage, way):
    way = np.divide(way, np.linalg.norm(way))
    aside = np.cross(way, (0.3, 0.5, 0.8)) / np.linalg.norm(np.cross(way, (0.3, 0.5, 0.8)))
    stage.world.spawn(Light.point(intensity=50, shadows=True))
    stage.add(stage.chalk(), Mesh.sphere(), position=way + aside * 0.25, scale=0.2)
    stage.add(stage.chalk(), position=way * 4, scale=8).transform.look_at(way * 8, up=aside)
    stage.perspective(way * 1.5, way * 4, fov=100)
    light = stage.light()
    assert stage.at(light, *way * 4 + aside)[0] == 0
    assert stage.at(light, *way * 4 - aside)[0] > 0.5


def test_only_the_nearest_lamps_cast_and_each_keeps_its_own_map(make_stage):
    stage = make_stage(shadowed_lamps=2)
    stage.add(stage.chalk(), scale=8)
    lamps = []
    for x, make in ((-2.5, Light.spot), (0, Light.point), (3, Light.spot)):
        lamps.append(stage.world.spawn(make(intensity=5, range=2.2, shadows=True), position=(x - 0.3, 0, 1.5)))
        stage.add(stage.chalk(), position=(x - 0.15, 0, 0.75), scale=0.14)

    def dark():
        light = stage.light((128, 128))
        return [stage.at(light, x + 0.03, 0)[0] < 0.01 for x in (-2.5, 0, 3)]

    stage.eye.transform.position = (-0.5, 0, 10)
    assert dark() == [True, True, False]
    lamps[0][Light].shadows = False
    assert dark() == [False, True, True]


@pytest.mark.parametrize("kind", ["sun", "spot", "point"])
def test_a_map_is_drawn_again_only_when_something_in_it_changes(stage, kind):
    def redrawn():
        stage.app.step()
        return stage.app.stats["render.shadow_maps"]

    stage.perspective((0, 3, 6))
    stage.floor()
    box, far_off = stage.add(stage.chalk(), Mesh.cube()), stage.add(stage.chalk(), position=(0, 0, 900))
    shine(stage, kind, (1, 2, 0))
    assert redrawn() > 0
    assert redrawn() == 0
    far_off.transform.translate((1, 0, 0))
    stage.add(StandardMaterial(color=(1, 0, 0)), Mesh.cone(), position=(0, 0, 950))
    box[MeshRenderer].material.color = (0, 1, 0)
    stage.eye.transform.translate((1e-3, 0, 0))
    assert redrawn() == 0
    box.transform.translate((0, 0.1, 0))
    assert redrawn() > 0
    box.destroy()
    assert redrawn() > 0


def test_a_shadow_follows_a_vertex_shader_that_follows_the_camera(stage):
    vertex = "void main() { Vertex v = ancon_vertex(); v.position.x += ancon.camera_position.z - 10.0; ancon_emit(v); }"
    shader = Shader("#include <ancon/surface.glsl>\nvoid main() {}", "#include <ancon/vertex.glsl>\n" + vertex)
    stage.add(stage.chalk(), scale=8)
    stage.add(
        Material(shader), position=(0, 0, 2), rotation=euler(yaw=180)
    )  # Seen from behind, so only its shadow shows.
    stage.world.spawn(Light.point(intensity=100, range=50, shadows=True), position=(0, 0, 4))
    for x in (0, 1):
        stage.eye.transform.position = (0, 0, 10 + x)
        assert stage.extent(stage.light()[..., 0] < 0.01) == pytest.approx((24 + 16 * x, 24, 40 + 16 * x, 40), abs=1)
    stage.app.step()
    stage.app.step()
    assert stage.app.stats["render.shadow_maps"] == 0


def test_a_mesh_that_is_drawn_alike_in_each_frame_keeps_its_shadow(wall):
    matrix, drawn = np.identity(4, np.float32), []
    for z in (2, 2, 3):
        matrix[2, 3] = z
        wall.app[Draw].mesh(Mesh.quad(), None, matrix)
        wall.app.step()
        drawn.append(wall.app.stats["render.shadow_maps"] > 0)
    assert drawn == [True, False, True]
    assert shadow(wall) == pytest.approx((4, 28, 12, 36), abs=1)
