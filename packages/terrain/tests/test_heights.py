import math

import numpy as np
import pytest
from PIL import Image

from ancon import AnconError, ArgumentError, AssetError, FrozenError, StateError, euler, vec3
from ancon_save import Saves
from ancon_scene import HitTesters, Mesh, Ray, Texture
from ancon_terrain import Heightmap, Scatter, Terrain, TerrainLayer


@pytest.fixture
def app(make_app, tmp_path):
    return make_app(plugins=["save", "terrain"], assets=tmp_path)


def test_heights_run_along_x_by_column_and_along_z_by_row_about_the_entity(app):
    terrain = app.world.spawn(Terrain([[0, 1, 2], [10, 11, 20]], size=(4, 8)), position=(100, 5, 0))[Terrain]
    assert [terrain.height_at(x, z) for x, z in ((98, -4), (102, -4), (98, 4), (102, 4))] == [5, 7, 15, 25]
    assert terrain.height_at(101, 0) == pytest.approx(5 + (2 + 11) / 2)  # On the cell's diagonal.
    assert math.isnan(terrain.height_at(102.1, 0))
    assert terrain.height_at([[98], [100]], [-4, 4]).tolist() == [[5, 15], [6, 16]]
    assert np.isnan(terrain.height_at([np.nan, 1e30, 0], 0)).all()


@pytest.mark.parametrize("seed", range(4))
def test_numbers_arrays_rays_and_normals_agree_however_it_is_placed(app, hills, seed):
    random = np.random.default_rng(seed)
    pose = {"position": random.normal(0, 9, 3), "rotation": euler(yaw=seed * 70), "scale": random.uniform(0.5, 2, 3)}
    terrain = app.world.spawn(Terrain(hills(40, 70, seed), size=(150, 100)), **pose)[Terrain]
    x, z = random.uniform(-9, 9, (2, 30)) + pose["position"][::2, None]
    for at_x, at_z, y, normal in zip(x, z, terrain.height_at(x, z), terrain.normal_at(x, z), strict=True):
        assert terrain.height_at(at_x, at_z) == pytest.approx(y)
        assert tuple(terrain.normal_at(at_x, at_z)) == pytest.approx(normal, abs=1e-5)
        rise = (terrain.height_at(at_x + 1e-6, at_z) - y) / 1e-6
        assert rise == pytest.approx(-normal[0] / normal[1], abs=1e-3)
        origin = vec3(at_x, y, at_z) + vec3(*random.normal(0, 5, 3)) + vec3(0, 30, 0)
        hit = terrain.raycast(origin, vec3(at_x, y, at_z) - origin)
        assert hit.point.y == pytest.approx(terrain.height_at(hit.point.x, hit.point.z), abs=1e-3)
        before = np.linspace(np.array(origin), np.array(hit.point), 50)[:-1]
        assert not (before[:, 1] < terrain.height_at(before[:, 0], before[:, 2])).any()
        assert terrain.raycast(origin, hit.point - origin, hit.distance * 0.99) is None


def test_rays_and_pointers_pass_through_holes(app):
    holes = np.zeros((4, 4), bool)
    holes[0, 3] = True
    entity = app.world.spawn(Terrain(np.ones((5, 5)), size=4, holes=holes))
    assert math.isnan(entity[Terrain].height_at(1.5, -1.5))
    assert app[HitTesters].cast(Ray(vec3(1.5, 9, -1.5), vec3(0, -1, 0))) is None
    hit = app[HitTesters].cast(Ray(vec3(-1.5, 9, 1.5), vec3(0, -1, 0)))
    assert (hit.entity, hit.point, hit.normal) == (entity, vec3(-1.5, 1, 1.5), vec3(0, 1, 0))


def test_sculpting_is_a_round_hill_in_metres_and_leaves_a_shared_heightmap_alone(app):
    flat = Heightmap(np.zeros((101, 51)))
    one, other = (app.world.spawn(Terrain(flat, size=100), scale=(1, 2, 1))[Terrain] for _ in range(2))
    one.sculpt(10, -20, radius=8, by=3)
    one.sculpt(500, 0, radius=8, by=3)
    assert one.height_at([10, 14, 10, 18], [-20, -20, -24, -20]) == pytest.approx([3, 1.5, 1.5, 0])
    assert not other.heights.any()


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_are_rolled_back_and_saved(app, hills, seed):
    random, saves, expected, holes = np.random.default_rng(seed), app[Saves], hills(70, 100), np.zeros((69, 99), bool)
    layers = [TerrainLayer(Texture(np.ones((2, 2))), height_range=(None, 3)), TerrainLayer(color="#ff0000")]
    plants = Scatter(Mesh.cube(), density=0.5, slope_range=(0, 30))
    terrain, history = app.world.spawn(Terrain(expected, size=99, layers=layers), plants)[Terrain], []
    for _ in range(6):
        history.append((saves.snapshot(), expected.copy(), holes.copy()))
        (row, column), shape = random.choice((0, 5, 31, 32, 33), 2).tolist(), random.integers(1, 36, 2)
        place = np.s_[row : row + shape[0], column : column + shape[1]]
        expected[place], holes[place] = random.normal(size=shape), random.random(shape) < 0.1
        terrain.set_heights(expected[place], row=row, column=column)
        terrain.set_holes(holes[place], row=row, column=column)
    places = plants.matrices(0, 0, radius=40)
    saves.load_bytes(saves.save_bytes())
    loaded = app.world.single(Terrain)
    assert np.array_equal(loaded.heights, expected)
    assert np.array_equal(loaded.holes, holes)
    assert loaded.layers[0].height_range == (None, 3)
    assert np.array_equal(app.world.single(Scatter).matrices(0, 0, radius=40), places)
    for index in random.permutation(6):
        saves.restore(history[index][0])
        assert np.array_equal(terrain.heights, history[index][1])
        assert np.array_equal(terrain.holes, history[index][2])


def test_a_save_holds_the_path_of_a_file_and_the_edited_tiles_which_outlast_a_reload(app, tmp_path):
    values = np.random.default_rng(0).integers(0, 2**16, (257, 257), np.uint16)
    Image.fromarray(values).save(tmp_path / "map.png")
    terrain = app.world.spawn(Terrain(app.assets.load("map.png", Heightmap, height=10), size=256))[Terrain]
    terrain.set_heights([[50]], row=5, column=5)
    data = app[Saves].save_bytes()
    assert len(data) < 10_000
    app[Saves].load_bytes(data)
    Image.fromarray(values * 0).save(tmp_path / "map.png")
    app.assets.reload("map.png")
    assert app.world.single(Terrain).height_at([-123, 100], [-123, 100]).tolist() == [50, 0]


def test_copies_have_their_own_edits(app):
    template = Terrain(np.zeros((3, 3)), size=2)
    template.set_heights([[1]])
    first, second = (entity[Terrain] for entity in app.world.spawn_many(2, template))
    first.set_heights([[2]])
    assert (first.heights[0, 0], second.heights[0, 0]) == (2, 1)


LEVELS = np.array([[0, 1, 257], [32768, 65534, 65535], [7, 8, 9]], np.uint16)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.png", lambda path: Image.fromarray(LEVELS).save(path)),
        ("a.tif", lambda path: Image.fromarray(LEVELS).save(path)),
        ("big_endian.tif", lambda path: Image.fromarray(LEVELS.astype(">u2")).save(path)),
        ("floats.tif", lambda path: Image.fromarray((LEVELS / 65535).astype(np.float32)).save(path)),
        ("a.R16", lambda path: path.write_bytes(LEVELS.astype("<u2").tobytes())),
        ("a.r32", lambda path: path.write_bytes((LEVELS / 65535).astype("<f4").tobytes())),
    ],
)
def test_a_file_keeps_all_sixteen_bits(app, tmp_path, name, write):
    write(tmp_path / name)
    assert app.assets.load(name, Heightmap, height=655.35).heights == pytest.approx(LEVELS / 100, rel=1e-6)


def test_bytes_in_the_other_order_are_not_taken_for_heights(app, tmp_path, hills):
    levels = ((hills(65, 65) + 10) * 3000).astype(">u2")
    levels.tofile(tmp_path / "mac.raw")
    with pytest.raises(AssetError, match='byte_order="big"'):
        app.assets.load("mac.raw", Heightmap, height=65535)
    assert np.array_equal(app.assets.load("mac.raw", Heightmap, height=65535, byte_order="big").heights, levels)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P"])
def test_an_eight_bit_picture_gives_the_same_in_every_mode(app, tmp_path, mode):
    Image.fromarray(np.array([[0, 51], [102, 255]], np.uint8)).convert(mode).save(tmp_path / "a.png")
    assert app.assets.load("a.png", Heightmap, height=5).heights.tolist() == [[0, 1], [2, 5]]


def test_files_that_would_be_misread_are_refused(app, tmp_path):
    Image.fromarray(LEVELS).save(tmp_path / "good.png")
    Image.new("RGB", (4, 4), "#ff8000").save(tmp_path / "colour.png")
    Image.new("1", (8194, 2)).save(tmp_path / "wide.png")
    Image.fromarray(np.full((2, 2), -3e38, np.float32)).save(tmp_path / "gaps.tif")
    Image.fromarray(np.array([[5, 6], [-9999, 7]], np.float32)).save(tmp_path / "void.tif", tiffinfo={42113: "-9999"})
    (tmp_path / "odd.raw").write_bytes(bytes(12))
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:50])
    for name, cause in {
        "colour.png": "in colour",
        "wide.png": "8,193",
        "gaps.tif": "gaps",
        "void.tif": "marked as -9999",
        "odd.raw": "no square",
        "cut.png": "no picture",
    }.items():
        with pytest.raises(AssetError, match=f"{name}.*{cause}"):
            app.assets.load(name, Heightmap, height=1)
    with pytest.raises(AssetError, match="height=200"):
        app.assets.load("good.png", Heightmap)


def test_bad_input_is_refused_and_changes_nothing(app):
    terrain = app.world.spawn(Terrain(np.zeros((3, 3)), size=2))[Terrain]
    seven = [TerrainLayer(Texture(np.ones((1, 1)))) for _ in range(7)]
    for act, cause in (
        (lambda: Terrain(np.zeros((1, 5)), size=1), "2 to 8,193"),
        (lambda: Terrain([[0, 0], [0, math.nan]], size=1), "nan at"),
        (lambda: Terrain("map.png", size=1), "Heightmap"),
        (lambda: Terrain(np.zeros((3, 3)), size=(1, 0)), "size"),
        (lambda: Terrain(np.zeros((3, 3)), size=1, holes=np.zeros((3, 3), bool)), r"\(2, 2\)"),
        (lambda: setattr(terrain, "layers", seven), "limit is 6"),
        (lambda: terrain.set_heights(np.ones((2, 2)), row=2), "do not fit"),
        (lambda: terrain.height_at([1, 2], [1, 2, 3]), "one shape"),
        (lambda: TerrainLayer(slope_range=(50, 10)), "Swap"),
        (lambda: Scatter(Mesh.cube(), density=100, max_distance=100), "2,000,000"),
    ):
        with pytest.raises(ArgumentError, match=cause):
            act()
    with pytest.raises(FrozenError):
        terrain.heights[0, 0] = 1
    with pytest.raises(AnconError, match="requires Terrain"):
        app.world.spawn(Scatter(Mesh.cube(), density=1))
    terrain.sculpt(1e30, -1e30, radius=1, by=1)
    assert not terrain.heights.any()
    terrain.transform.rotation = euler(pitch=10)
    with pytest.raises(StateError, match="tilted"):
        terrain.height_at(0, 0)


def test_navigation_gets_the_triangles_of_a_box_without_holes(app, hills):
    terrain = app.world.spawn(Terrain(hills(101, 101), size=100), position=(50, 0, 50))[Terrain]
    terrain.set_holes([[True]], row=22, column=12)
    plugin = app.plugins["terrain"]
    ((points, triangles),) = plugin.ancon_nav_geometry(app, vec3(10, -99, 20), vec3(18, 99, 28), terrain.entity.layer)
    a, b, c = points[triangles.T]
    middles = (a + b + c) / 3
    assert np.cross(b - a, c - a)[:, 1].sum() / 2 == pytest.approx(8 * 8 - 1)
    assert middles[:, 1] == pytest.approx(terrain.height_at(middles[:, 0], middles[:, 2]), abs=1e-5)


def test_plants_keep_to_their_density_rules_and_seed(app, hills):
    left_half = Texture(np.array([[255, 0]], np.uint8))
    everywhere, other = (Scatter(Mesh.cube(), density=2, seed=seed, scale=(1, 3)) for seed in (1, 2))
    ruled = Scatter(
        Mesh.cube(), density=2, seed=1, height_range=(0, None), slope_range=(5, 25), density_map=left_half, align=1
    )
    terrain = app.world.spawn(Terrain(hills(101, 101), size=100), everywhere, other, ruled, position=(0, 7, 0))[Terrain]
    matrices = everywhere.matrices(0, 0, radius=40)
    x, y, z = matrices[:, :3, 3].T
    assert len(x) == pytest.approx(2 * math.pi * 40**2, rel=0.01)
    assert y == pytest.approx(terrain.height_at(x, z), abs=1e-4)
    assert np.percentile(matrices[:, 1, 1], (0, 50, 100)) == pytest.approx((1, 2, 3), abs=0.05)

    def spots(scatter, *middle, radius):
        return {tuple(spot) for spot in scatter.matrices(*middle, radius=radius)[:, :3, 3].tolist()}

    assert set() < spots(everywhere, 9, 9, radius=5) < spots(everywhere, 0, 0, radius=40)
    assert not spots(other, 0, 0, radius=40) & spots(everywhere, 0, 0, radius=40)
    slopes = np.degrees(np.arccos(terrain.normal_at(x, z)[:, 1]))
    allowed = (x < 0) & (y > 7) & (slopes > 5) & (slopes < 25)
    assert len(spots(ruled, 0, 0, radius=40) ^ {tuple(spot) for spot in matrices[allowed, :3, 3].tolist()}) <= 2
    leaning = ruled.matrices(0, 0, radius=10)
    ups = leaning[:, :3, 1] / np.linalg.norm(leaning[:, :3, 1], axis=1, keepdims=True)
    assert ups == pytest.approx(terrain.normal_at(leaning[:, 0, 3], leaning[:, 2, 3]), abs=1e-4)
