"""What becomes walkable, and the file that holds it."""

import math
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, AssetError, Plugin, euler, hookimpl, vec3
from ancon_nav import NavArea, Navigation, NavigationError, NavMesh, NavObstacle
from ancon_nav._bake.geometry import Gatherer
from ancon_nav._query.portals import find_portals
from ancon_scene import Mesh, MeshRenderer


def test_a_floor_loses_one_radius_on_each_side(level):
    level.floor(20, 10)
    assert level.bake().mesh.area == pytest.approx(19.2 * 9.2)


@pytest.mark.parametrize(("width", "passes"), [(1.2, True), (0.8, False)])
def test_a_doorway_must_be_wider_than_the_agent(level, width, passes):
    level.floor(8, 8), level.doorway(width)
    assert level.bake().path((-3, 0, 2), (3, 0, 2)).complete == passes


@pytest.mark.parametrize("yaw", [30, 45, 52])
def test_a_passage_at_an_angle_is_open_with_six_cells_to_spare(level, yaw):
    across, along = (euler(yaw=yaw) * way for way in (vec3(0, 0, 6), vec3(3, 0, 0)))
    level.floor(8, 8), level.box(across, (2, 3, 10), yaw), level.box(-across, (2, 3, 10), yaw)
    assert level.bake().path(-along, along).length == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize(("gap", "passes"), [(1.85, True), (1.75, False)])
def test_a_beam_must_be_higher_than_the_agent(level, gap, passes):
    level.floor(8, 4), level.box((0, gap + 0.1, 0), (0.1, 0.2, 4))
    assert level.bake().path((-3, 0, 0), (3, 0, 0)).complete == passes


@pytest.mark.parametrize(("rise", "passes"), [(0.4, True), (0.42, False)])
def test_a_step_may_be_as_high_as_step_height(level, rise, passes):
    level.floor(8, 4), level.box((2, rise / 2, 0), (4, rise, 4))
    assert level.bake().path((-3, 0, 0), (3, rise, 0)).complete == passes


@pytest.mark.parametrize(("slope", "step"), [(20, 0.4), (44, 0.4), (44, 0), (47, 0.4)])
def test_a_ramp_is_climbed_up_to_the_slope_limit(level, slope, step):
    cos, sin = math.cos(math.radians(slope)), math.sin(math.radians(slope))
    level.floor(4, 4, at=(-2, 0, 0)), level.floor(4, 4, at=(6 * cos + 2, 6 * sin, 0))
    level.box((3 * cos + 0.1 * sin, 3 * sin - 0.1 * cos, 0), (6, 0.2, 4), roll=slope)
    navigation = level.bake(step_height=step)
    assert navigation.path((-2, 0, 0), (6 * cos + 2, 6 * sin, 0)).complete == (slope < 45)
    if slope < 45:
        assert navigation.nearest((2.5 * cos, 2.5 * sin, 0.3)).y == pytest.approx(2.5 * sin, abs=0.002)


def test_stairs_lead_to_a_bridge_that_can_also_be_walked_under(level):
    level.floor(), level.floor(10, 2, at=(2, 3, 0))
    for step in range(14):
        level.box((-7.05 + 0.3 * step, 0.1 * (step + 1), 0), (0.3, 0.2 * (step + 1), 2))
    navigation = level.bake()
    assert navigation.path((4, 0, -5), (4, 0, 5)).length == pytest.approx(10)
    path = navigation.path((4, 0, 0), (4, 3, 0))
    assert (path.complete, path.points[:, 0].min() < -6, path.points[-1, 1]) == (True, True, 3)
    assert navigation.raycast((4, 3, 0), (4, 3, 5)).distance == pytest.approx(0.6)


@pytest.mark.parametrize("mirror", [1, -1])
def test_nothing_is_walkable_inside_a_solid(level, mirror):
    level.floor(), level.box((0, 2, 0), (4 * mirror, 6, 4), yaw=30)
    assert level.bake().nearest((0, 0, 0), 2.3) is None


def test_a_room_that_faces_inwards_is_hollow(level):
    room = Mesh(Mesh.cube().positions, Mesh.cube().indices[:, ::-1])
    level.world.spawn(MeshRenderer(room), parent=level.root, position=(0, 2, 0), scale=(8, 4, 8))
    assert level.bake().path((-3, 0, -3), (3, 0, 3)).complete


class Hills(Plugin):
    name, api = "hills", 1

    def __init__(self, pieces=None):
        x, z = np.meshgrid(*[np.linspace(-10, 10, 41)] * 2)
        corners = np.arange(41 * 41).reshape(41, 41)[:-1, :-1].reshape(-1, 1)
        points = np.stack((x, np.sin(x / 2) * np.cos(z / 3), z), axis=-1).reshape(-1, 3)
        self.pieces = pieces or [(points, (corners + np.array((0, 41, 1, 1, 41, 42))).reshape(-1, 3))]

    @hookimpl
    def ancon_nav_geometry(self):
        return self.pieces


@pytest.mark.parametrize(("copies", "words"), [(1, "cell_size of"), (3000, "8,388,608 triangles")])
def test_a_huge_terrain_is_refused_before_its_triangles_are_read(new_level, monkeypatch, copies, words):
    ((points, triangles),) = Hills().pieces
    level = new_level(Hills([(points * 100, triangles)] * copies))
    monkeypatch.delattr(Gatherer, "gather")
    with level.app, pytest.raises(NavigationError, match=words):
        level.navigation.bake()


def test_a_plugins_hills_are_followed_closely(new_level):
    level = new_level(Hills())
    with level.app:
        level.navigation.bake()
        for _ in range(2):
            x, y, z = np.array([level.navigation.random_point() for _ in range(40)]).T
            np.testing.assert_allclose(y, np.sin(x / 2) * np.cos(z / 3), atol=0.03)
            assert level.navigation.rebake((0, 0, 0), 1).area == pytest.approx(19.2**2)


@pytest.mark.parametrize(
    ("points", "triangles", "words"),
    [
        ([(0, 0, 0)] * 3, [(0, 1, 3)], "index outside"),
        ([(0, 0, 0)] * 3, [0, 1, 2], r"must be \(m, 3\)"),
        ([(0, math.nan, 0)] * 3, [(0, 1, 2)], "finite"),
        ([(0, 1e9, 0)] * 3, [(0, 1, 2)], "reaches past"),
    ],
)
def test_a_plugins_bad_geometry_is_refused(new_level, points, triangles, words):
    level = new_level(Hills([(points, triangles)]))
    with level.app, pytest.raises(ArgumentError, match=words):
        level.navigation.bake()


@settings(max_examples=5)
@given(seed=st.integers(0, 2**32), x=st.floats(-12, 12), z=st.floats(-12, 12), height=st.floats(0.1, 3))
def test_a_rebake_gives_what_a_whole_bake_does(new_level, seed, x, z, height):
    level = new_level()
    with level.app:
        level.floor(), level.clutter(seed, 6)
        navigation = level.bake()
        level.box((x, height / 2, z), (2.5, height, 2.5))
        navigation.rebake((x, 0, z), 2.5)
        mended, whole = navigation._graph(), level.bake()._graph()
        assert mended.key == whole.key
        np.testing.assert_array_equal(mended.arrays.portals, whole.arrays.portals)


@pytest.mark.slow
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_portals_that_were_mended_are_those_found_anew(new_level, seed):
    level, random = new_level(), np.random.default_rng(seed)
    with level.app:
        level.floor(), level.floor(9, 9, at=(0, 3, 0)), level.clutter(seed, 20)
        navigation = level.bake(radius=0.25)
        assert navigation.mesh.polygon_count > 400
        for turn in range(9):
            navigation._graph()
            place = random.uniform(-9, 9, 3) * (1, 0, 1)
            if turn % 3:
                level.world.spawn(NavArea("mud", 2) if turn % 2 else NavObstacle(2), position=place)
            else:
                level.box(place, (2, turn / 5 + 0.2, 2)), navigation.rebake(place, 2)
            mended = navigation._graph()
            np.testing.assert_array_equal(mended.arrays.portals, find_portals((mended.arrays, mended.hashes), None)[1])


@pytest.mark.parametrize("yaw", range(5, 90, 10))
def test_a_door_at_an_angle_needs_four_cells_more_than_the_agent(level, yaw):
    level.doorway(1.6)
    level.root.transform.rotation = euler(yaw=yaw)
    level.floor(8, 8).transform.world_rotation = euler()
    across = level.root.transform.rotation * vec3(2, 0, 0)
    assert level.bake().path(-across, across).length == pytest.approx(4, abs=0.1)


def test_bakes_across_frames_take_turns_and_give_what_the_others_do(level):
    level.floor(), level.clutter(1, 6)
    level.box((8, 0, 8), (5, 0.1, 5), roll=10)  # So that a carved tile has heights of its own.
    navigation, app = level.navigation, level.app
    for x in (-8, 0, 8):
        level.world.spawn(NavObstacle(), position=(x, 0.5, x))
    first = navigation.bake_async(meshes=level.root)
    assert navigation.mesh is None
    assert first.result() is navigation.mesh
    places = [(-8, 1, -6), (5, 1, -8), (-5, 1, 8)]
    for place in places:
        level.box(place, 2)
    loadings = [navigation.rebake_async(place, 2) for place in places[:2]]
    app.assets.budget = 1e-9
    app.step(), app.step()
    navigation.rebake(places[2], 2)  # Under the first of them.
    assert loadings[1].result() is navigation.mesh
    mended = navigation._graph()
    assert mended.key == level.bake()._graph().key
    with pytest.raises(NavigationError, match="nothing to bake"):
        navigation.bake_async().result()
    assert navigation._graph().key == mended.key


def test_a_rebake_leaves_other_tiles_alone(level):
    level.floor(30, 8)
    navigation = level.bake()
    level.box((-10, 1, 0), (1, 2, 8)), level.box((10, 1, 0), (1, 2, 8))
    navigation.rebake((10, 1, 0), (1, 2, 8))
    assert [navigation.path((0, 0, 0), (x, 0, 0)).complete for x in (-13, 13)] == [True, False]


def test_layers_and_bounds_choose_what_is_baked(level):
    level.floor(1e4, 1e4)
    level.box((0, 1, 0), (2, 2, 2)).layer = "Props"
    assert level.bake(layers="Default", bounds=((-5, -1, -5), (5, 9, 5))).mesh.area == pytest.approx(100)
    assert level.navigation.rebake((0, 0, 0), 1e3).area == pytest.approx(100)


def test_a_level_that_cannot_be_baked_says_why_and_changes_nothing(level):
    with pytest.raises(NavigationError, match="nothing to bake from"):
        level.bake()
    floor = level.floor()
    mesh = level.bake().mesh
    for scale, words in (
        ((0.5, 1, 9), "None of the 12 triangles"),
        ((5000, 1, 5000), r"625,000,000 cells.*of 1\.3 or"),
    ):
        floor.transform.scale = scale
        with pytest.raises(NavigationError, match=words):
            level.bake()
    with pytest.raises(NavigationError, match="the limit is 16,777,216"):
        level.navigation.rebake((0, 0, 0), 1e4)
    assert level.navigation.mesh is mesh


@pytest.mark.parametrize(
    "options",
    [
        {"radius": 0},
        {"height": "tall"},
        {"step_height": 2},
        {"slope_limit": 90},
        {"cell_size": 1e-3},
        {"bounds": (1, 2)},
    ],
)
def test_a_bad_setting_is_named(level, options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        level.bake(**options)


def test_baking_without_the_plugin_says_so():
    with App(plugins=[]) as app, pytest.raises(NavigationError, match="plugin 'nav'"):
        app[Navigation].bake()


def test_a_saved_mesh_gives_the_same_paths(level, tmp_path):
    level.floor(), level.clutter(3)
    navigation, ends = level.bake(radius=0.3), ((-9, 0, -9), (9, 0, 9))
    before = navigation.path(*ends)
    navigation.mesh.save(tmp_path / "level.navmesh")
    navigation.mesh = level.app.assets.load("level.navmesh", NavMesh)
    np.testing.assert_array_equal(navigation.path(*ends).points, before.points)
    assert (navigation.mesh.radius, navigation.mesh.height, navigation.mesh.cell_size) == (0.3, 1.8, 0.15)


def with_body(data, edit):
    header, _, body = data.partition(b"\n")
    return header + b"\n" + zlib.compress(edit(zlib.decompress(body)))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda _: b"", "does not hold a navigation mesh"),
        (lambda _: b"\x89PNG\r\n", "does not hold a navigation mesh"),
        (lambda data: data.replace(b'"version": 1', b'"version": 2'), "version 2"),
        (lambda data: data.replace(b'"radius": 0.4', b'"radius": -1'), "damaged. The radius"),
        (lambda data: data[:-3], "cut short"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda data: with_body(data, lambda body: body[:-4]), "a height for each corner"),
        (lambda data: with_body(data, lambda body: b"\x40\0\0\0" + body[4:]), "in one tile"),
    ],
)
def test_a_damaged_file_is_refused(level, tmp_path, damage, words):
    level.floor(4, 4)
    level.bake().mesh.save(file := tmp_path / "level.navmesh")
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(AssetError, match=words):
        level.app.assets.load(file, NavMesh)
