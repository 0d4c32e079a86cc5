"""KTX2 files, from their bytes to the picture."""

import struct
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ancon import AssetError
from ancon_render._back.textures import Textures
from ancon_scene import Cubemap, SpriteRenderer, StandardMaterial, Texture, to_linear

R, G, B, GREY, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (128, 128, 128, 255), (255, 0, 0, 0)
QUARTERS = np.uint8([[R, G], [B, GREY]])


def ktx2(*levels, size=None, faces=1, layers=0, format=0, pairs=b""):
    """UASTC, written from the specifications. A level is (rows, columns, 4), with a colour for each block of 4 x 4."""
    images = [
        b"".join((0x17 | int.from_bytes(color, "little") << 5).to_bytes(16, "little") for color in level.reshape(-1, 4))
        for level in levels
    ]
    channels = 3 if levels[0][..., 3].min() < 255 else 0
    description = struct.pack("<2I2H4B4BQH2B3I", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, 16, 0, 127, channels, 0, 0, 1)
    pairs = pairs and struct.pack("<I", len(pairs)) + pairs + bytes(-len(pairs) % 4)
    start = 80 + 24 * len(levels)
    width, height = size or (4 * levels[0].shape[1], 4 * levels[0].shape[0] // faces)
    places = start, 44, start + 44 if pairs else 0, len(pairs), 0, 0
    head = b"\xabKTX 20\xbb\r\n\x1a\n"
    head += struct.pack("<13I2Q", format, 1, width, height, 0, layers, faces, len(levels), 0, *places)
    at = start + 44 + len(pairs)
    for image in images:
        head, at = head + struct.pack("<3Q", at, len(image), len(image)), at + len(image)
    return head + description + pairs + b"".join(images)


def with_mipmaps(top):
    """64 texels a side. Its smaller levels are yellow, as no average of its own colours is."""
    yellow = [np.full((side, side, 4), (255, 255, 0, 255), np.uint8) for side in (8, 4, 2, 1, 1, 1)]
    return ktx2(top.repeat(8, 0).repeat(8, 1), *yellow)


def quarters(stage):
    light = stage.light()
    return np.array([stage.at(light, x, y) for y in (2, -2) for x in (-2, 2)])


@pytest.fixture
def formats(monkeypatch):
    """Of each image that a texture has had on the GPU."""
    seen, image = [], Textures.image

    def recording(self, texture, **options):
        made = image(self, texture, **options)
        seen.extend([made.format] * (getattr(texture, "name", "").endswith("ktx2")))
        return made

    monkeypatch.setattr(Textures, "image", recording)
    return seen


@pytest.mark.slow
def test_it_stays_compressed_with_its_own_mipmaps_until_it_is_changed(make_stage, tmp_path, formats):
    (tmp_path / "tiles.ktx2").write_bytes(with_mipmaps(QUARTERS))
    stage = make_stage(assets=tmp_path)
    texture = stage.app.assets.load("tiles.ktx2", Texture)
    quad = stage.add(StandardMaterial(color_map=texture, unlit=True), scale=8)
    expected = to_linear(QUARTERS.reshape(4, 4)[:, :3] / 255)
    assert quarters(stage) == pytest.approx(expected, abs=0.01)
    quad.transform.scale = 1
    assert stage.light()[32, 32] == pytest.approx((1, 1, 0), abs=0.01)
    assert (set(formats), texture.size, texture._pixels) == ({"bc7_srgb"}, (64, 64), None)
    quad.transform.scale = 8
    texture.update(texture.pixels[::-1, ::-1])
    assert quarters(stage) == pytest.approx(expected[::-1], abs=0.01)
    texture.reload(Texture.from_bytes(with_mipmaps(QUARTERS)), stage.app)
    assert quarters(stage) == pytest.approx(expected, abs=0.01)
    assert formats[-2:] == ["srgb8", "bc7_srgb"]


@pytest.mark.slow
def test_it_is_decoded_only_where_its_blocks_cannot_serve(stage, formats, monkeypatch):
    holed = np.uint8([[R, G], [B, CLEAR]])
    large = holed.repeat(8, 0).repeat(8, 1)

    def drawn(data, sprite=False, alpha_mode="mask", **options):
        texture = Texture.from_bytes(data, name="a.ktx2", **options)
        if sprite:
            entity = stage.world.spawn(SpriteRenderer(texture, pixels_per_metre=8))
        else:
            entity = stage.add(StandardMaterial(color_map=texture, unlit=True, alpha_mode=alpha_mode), scale=8)
        assert quarters(stage) == pytest.approx(np.eye(4, 3), abs=0.01)
        entity.destroy()
        return formats[-1]

    assert drawn(with_mipmaps(holed)) == drawn(with_mipmaps(holed), alpha_mode="blend") == "bc7_srgb"
    assert drawn(ktx2(large), mipmaps=False) == drawn(ktx2(large)) == "bc7_srgb"
    assert drawn(ktx2(large, size=(62, 63)), mipmaps=False) == "srgb8"
    assert drawn(ktx2(large[::-1], pairs=b"KTXorientation\0ru\0"), mipmaps=False) == "srgb8"
    assert drawn(with_mipmaps(holed), sprite=True) == "srgb8"
    monkeypatch.setattr(Textures, "stays_compressed", lambda *_: False)  # As on a device without BC7.
    assert drawn(with_mipmaps(holed)) == "srgb8"


@pytest.mark.parametrize("size", [(64, 64), (100, 12)])
def test_missing_mipmaps_are_made_as_blocks_that_another_decoder_reads(size):
    down, across = np.mgrid[: size[1] // 4, : size[0] // 4]
    top = np.dstack((across * 10, 255 - across * 10, down * 3, across * 4 + down)).astype(np.uint8)
    texture = Texture.from_bytes(ktx2(top))
    assert len(texture.blocks) == max(size).bit_length()
    halved = Image.frombytes("RGBA", (size[0] // 2, size[1] // 2), texture.blocks[1].tobytes(), "bcn", 7)
    assert np.asarray(halved) == pytest.approx(top.repeat(2, 0).repeat(2, 1), abs=4)
    last = np.asarray(Image.frombytes("RGBA", (1, 1), texture.blocks[-1].tobytes(), "bcn", 7))[0, 0]
    assert to_linear(last / 255) == pytest.approx(to_linear(top / 255).mean(axis=(0, 1)), abs=0.03)


def test_six_faces_are_a_cubemap(make_stage, tmp_path):
    faces = np.uint8([[R], [G], [B], [GREY], [G], [R]])
    (tmp_path / "sky.ktx2").write_bytes(ktx2(faces, faces=6))
    sky = make_stage(assets=tmp_path).app.assets.load("sky.ktx2", Cubemap)
    assert sky.faces[:, 0, 0].tolist() == faces[:, 0, :3].tolist()


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (ktx2(QUARTERS, format=43), "Vulkan format 43.*ktx create"),
        (ktx2(QUARTERS, layers=2), "is an array"),
        (ktx2(QUARTERS, size=(16388, 4)), "each side must be 1 to 16384"),
        (ktx2(QUARTERS)[:-1], "cannot be read"),
        (ktx2(QUARTERS)[:40], "cannot be read"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_used_is_named_with_the_fix(data, advice):
    with pytest.raises(AssetError, match=rf"'wall\.ktx2'.*{advice}"):
        Texture.from_bytes(data, name="wall.ktx2")


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)
    with pytest.raises(AssetError, match=r"Install ancon-scene\[ktx2\]"):
        Texture.from_bytes(ktx2(QUARTERS))


@settings(max_examples=200)
@given(st.integers(12, 211), st.integers(0, 255))
def test_a_damaged_file_is_refused_at_the_load_or_can_be_decoded(at, byte):
    data = bytearray(ktx2(QUARTERS))
    data[at] = byte
    try:
        texture = Texture.from_bytes(data)
    except AssetError:
        return
    assert texture.pixels.shape[1::-1] == texture.size
