import base64
import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ancon import AssetError, NotFoundError
from ancon_scene import SpriteRenderer
from ancon_tiles import TiledMap, TiledObject, TileMap
from ancon_tiles._tiled.documents import zstd

MAPS = Path(__file__).with_name("maps")
LEVEL = (MAPS / "level.tmx").read_text("utf-8")
GROUND = [[0, TileMap.FLIP_X | 2, 3], [1, 1, 1]]
PACKED = np.array(GROUND, "<u4").tobytes()


@pytest.fixture
def load(app, tmp_path):
    shutil.copytree(MAPS, tmp_path, dirs_exist_ok=True)
    Image.new("RGB", (16, 16), "#ff00ff").save(tmp_path / "sheet.png")

    def load(data):
        (tmp_path / "mine.tmx").write_bytes(data if isinstance(data, bytes) else data.encode())
        return app.assets.load("mine.tmx", TiledMap)

    return load


def with_ground(data):
    return re.sub(r'(?s)<data encoding="csv">.*?</data>', data, LEVEL)


@pytest.mark.parametrize(
    "data",
    [
        LEVEL,
        (MAPS / "level.tmj").read_bytes(),
        LEVEL.replace("\n", "\r\n").encode("utf-8-sig"),
        ("\n" + LEVEL).encode("utf-16"),
        LEVEL.encode("cp1252"),
        with_ground(f'<data encoding="base64">\n   {base64.b64encode(PACKED).decode()}\n</data>'),
        with_ground(
            f'<data encoding="base64" compression="gzip">{base64.b64encode(gzip.compress(PACKED)).decode()}</data>'
        ),
        with_ground(
            f'<data encoding="base64" compression="zstd">{base64.b64encode(zstd.compress(PACKED)).decode()}</data>'
        ),
        with_ground("<data><tile/>" + "".join(f'<tile gid="{cell}"/>' for cell in np.ravel(GROUND)[1:]) + "</data>"),
    ],
    ids=["xml", "json", "windows", "utf-16", "cp1252", "base64", "gzip", "zstd", "elements"],
)
def test_a_level_is_the_same_however_it_was_saved(app, load, data):
    level, find = load(data), app.world.find
    root = level.spawn(app.world, pixels_per_metre=8)
    assert (level.size, level.background) == ((3, 2), "#10203080")
    assert level.properties == {"title": "Café", "story": "Once,\ntwice.", "boss": {"lives": 3}}
    assert [child.name for child in root.children] == ["Sky", "Ground", "Things", "Roof"]

    sky, ground, roof = (find(name)[TileMap] for name in ("Sky", "Ground", "Roof"))
    assert [each.sorting_layer for each in (sky, ground, roof)] == [-2, -1, 1]
    assert (sky.parallax, sky.tile_set.size, sky.transform.position) == ((0.5, 1), (16, 16), (0.5, 0, 0))
    assert (ground.cells.tolist(), ground.tint, ground.center_of(0, 0)) == (GROUND, (1, 0, 0, 0.5), (1.5, -2.5, 0))
    assert (roof.enabled, roof[1, 0]) == (False, 4)

    rock, slope, coin = level.tile_set.tiles[:3]
    assert (rock.kind, rock.solid, slope.shapes) == ("Rock", True, (((0, 8), (8, 0), (8, 8)),))
    assert (coin.sprite.durations, coin.sprite.frames[1].region) == ((0.1, 0.25), (8, 8, 8, 8))
    assert not rock.sprite.texture.pixels[..., 3].any()

    door, gold = find("Door"), find("Gold")
    assert (door[TiledObject].kind, door[TiledObject].size, door.transform.position) == ("Exit", (2, 1), (0.5, -2, 0))
    assert tuple(door.transform.right) == pytest.approx((0, -1, 0), abs=1e-6)
    assert (find("Start")[TiledObject].shape, find("Start").transform.position) == ("point", (0.5, -1.5, 0))
    assert find("Path")[TiledObject].points.tolist() == [[0, 0], [1, -1], [2, 0]]
    assert (gold[TiledObject].kind, gold[TiledObject].properties) == ("Coin", {"worth": 2.5, "shine": "#ffcc0080"})
    assert (gold.transform.position, gold.transform.scale) == ((3, -3, 0), (2, 1, 1))
    assert (gold[SpriteRenderer].sprite, gold[SpriteRenderer].flip_x) == (coin.sprite, True)


def test_an_infinite_map_keeps_its_chunks_where_they_were(app, load):
    chunks = '<chunk x="-2" y="-1" width="2" height="1">1,2</chunk><chunk x="2" y="0" width="2" height="1">3,4</chunk>'
    load(with_ground(f'<data encoding="csv">{chunks}</data>').replace('infinite="0"', 'infinite="1"')).spawn(app.world)
    ground = app.world.find("Ground")[TileMap]
    assert ground.cells.tolist() == [[1, 2, 0, 0, 0, 0], [0, 0, 0, 0, 3, 4]]
    assert ground.center_of(4, 1) == ((8 + 2.5 * 8) / 16, -(16 + 4) / 16, 0)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"orthogonal"', '"isometric"', "isometric, and only orthogonal"),
        ('"zlib"', '"zstd"', "layer 'Roof': its cells are damaged"),
        ('"zlib"', '"lz4"', "layer 'Roof': lz4 compression"),
        ("1,1,1", "1,1", "layer 'Ground': it has 5 cells"),
        ("1,1,1", "1,1,9", "uses tile 9"),
        ("1,1,1", "1,1,-1", "layer 'Ground'"),
        ('"Ground" width="3"', '"Ground" width="3000000000"', "may have 4,194,304 cells"),
        ('firstgid="1"', 'firstgid="200000"', "from 1 to 131,072"),
        ("sheet.tsx", "coin.tx", "not a Tiled tileset"),
        ("sheet.tsx", "shet.tsx", "shet.tsx"),
        (' tilewidth="8"', "", "'tilewidth' is missing"),
        ('x="4" y="12"', 'x="nan" y="12"', "layer 'Things'"),
        ("</map>", "", "not whole XML"),
    ],
)
def test_a_fault_is_named_with_its_place(load, old, new, words):
    with pytest.raises(AssetError, match=words):
        load(LEVEL.replace(old, new))


def test_colliders_need_physics_and_leave_nothing_without_it(app, load):
    with pytest.raises(NotFoundError, match=r"ancon-tiles\[physics\]"):
        load(LEVEL).spawn(app.world, colliders=True)
    assert app.world.entity_count == 0


@pytest.mark.parametrize("form", ["xml", "json"])
def test_lists_keep_their_types_and_a_file_property_is_an_assets_path(app, tmp_path, form):
    items = [{"type": "int", "value": 1}, {"value": "a"}, {"type": "file", "value": "next.tmx"}]
    properties = [
        {"name": "music", "type": "file", "value": "../sound/cave.ogg"},
        {"name": "unset", "type": "file", "value": ""},
        {
            "name": "loot",
            "type": "list",
            "value": [*items, {"type": "list", "value": [{"type": "bool", "value": True}]}],
        },
    ]
    texts = {
        "json": json.dumps({"width": 1, "height": 1, "tilewidth": 8, "tileheight": 8, "properties": properties}),
        "xml": """<map width="1" height="1" tilewidth="8" tileheight="8"><properties>
            <property name="music" type="file" value="../sound/cave.ogg"/><property name="unset" type="file" value=""/>
            <property name="loot" type="list">
                <item type="int" value="1"/><item>a</item><item type="file" value="next.tmx"/>
                <item type="list"><item type="bool" value="true"/></item>
            </property></properties></map>""",
    }
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "cave").write_text(texts[form])
    expected = {"music": "sound/cave.ogg", "unset": "", "loot": [1, "a", "maps/next.tmx", [True]]}
    assert app.assets.load("maps/cave", TiledMap).properties == expected


def test_capsules_faded_objects_and_emptied_collision_shapes(app, load, tmp_path):
    sheet = tmp_path / "sheet.tsx"
    sheet.write_text(sheet.read_text().replace("</tileset>", '<tile id="3"><objectgroup/></tile></tileset>'))
    more = '<object name="Pill" width="64" height="32"><capsule/></object><object name="Mist" gid="4" opacity="0.25"/>'
    load(LEVEL.replace("</objectgroup>", f"{more}</objectgroup>")).spawn(app.world)
    pill = app.world.find("Pill")[TiledObject]
    assert (pill.shape, pill.transform.position, len(pill.points)) == ("capsule", (2, -1, 0), 18)
    assert np.hypot(np.abs(pill.points[:, 0]) - 1, pill.points[:, 1]) == pytest.approx(1)
    assert app.world.find("Mist")[SpriteRenderer].tint == (1, 1, 1, 0.25)
