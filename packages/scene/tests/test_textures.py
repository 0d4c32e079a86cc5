import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from ancon import ArgumentError, AssetError, FrozenError
from ancon_scene import Cubemap, RenderTexture, Texture, TextureMap

PICTURE = np.zeros((16, 32, 3), np.uint8)
PICTURE[:8, :16], PICTURE[8:, 16:] = (255, 0, 0), (0, 0, 255)
HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
ONE, FOUR = bytes((128, 64, 0, 129)), bytes((0, 0, 128, 131))  # (1, 0.5, 0) and (0, 0, 4).


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *((kind, "RGB", {}) for kind in ("PNG", "BMP", "GIF", "TIFF", "DDS", "TGA")),
        ("PNG", "P", {}),
        ("JPEG", "RGB", {"quality": 98, "subsampling": 0, "progressive": True}),
        ("JPEG", "CMYK", {"quality": 98, "subsampling": 0}),
        ("WEBP", "RGBA", {"lossless": True}),
        ("TGA", "RGBA", {"compression": "tga_rle", "orientation": 1}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
    ],
)
def test_each_format_reads_top_row_first_whatever_its_name(app, tmp_path, kind, mode, options):
    (tmp_path / "wood.png").write_bytes(encoded(Image.fromarray(PICTURE).convert(mode), kind, **options))
    texture = app.assets.load("wood.png", Texture, filter="nearest")
    assert (texture.name, texture.size, texture.min_filter) == ("wood.png", (32, 16), "nearest")
    np.testing.assert_allclose(texture.pixels[..., :3], PICTURE, atol=4)


@pytest.mark.parametrize(
    ("image", "kind", "options", "pixel"),
    [
        (Image.new("1", (1, 1), 1), "PNG", {}, [255, 255, 255]),
        (Image.new("LA", (1, 1), (10, 20)), "PNG", {}, [10, 10, 10, 20]),
        (Image.new("RGB", (1, 1), (1, 2, 3)), "PNG", {"transparency": (1, 2, 3)}, [1, 2, 3, 0]),
        (Image.new("I;16", (1, 1), 0x8000), "PNG", {}, [128, 128, 128]),
        (Image.new("F", (1, 1), 0.25), "TIFF", {}, [0.25, 0.25, 0.25]),
    ],
)
def test_grey_deep_and_keyed_images_keep_their_values(image, kind, options, pixel):
    assert Texture.from_bytes(encoded(image, kind, **options)).pixels.tolist() == [[pixel]]


@pytest.mark.parametrize(
    "body",
    [
        b"-Y 2 +X 8\n" + ONE * 8 + FOUR * 8,
        b"+Y 2 +X 8\r\n" + FOUR * 8 + ONE * 8,
        b"-Y 2 +X 8\n" + b"\2\2\0\x08\x88\x80\x02\x40\x40\x86\x40\x88\0\x88\x81" + FOUR * 8,
        b"-Y 2 +X 8\n" + ONE + b"\1\1\1\7" + FOUR * 8,
    ],
    ids=["flat", "bottom first", "runs", "old runs"],
)
def test_radiance_files_give_linear_floats(body):
    assert Texture.from_bytes(HEADER + body).pixels.tolist() == [[[1, 0.5, 0]] * 8, [[0, 0, 4]] * 8]


def png_that_claims(width, height):
    data = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "format is unknown"),
        (b"version https://git-lfs", "format is unknown"),
        (encoded(Image.fromarray(PICTURE))[:60], "cannot be read"),
        (png_that_claims(20_000, 1), "each side must be 1 to 16384"),
        (HEADER, "no RGBE header"),
        (HEADER + b"-Y 16000 +X 16000\n" + ONE, "cut short or damaged at row 0"),
        (HEADER + b"-Y 1 +X 8\n" + b"\1\1\1\xff" * 20, "cut short or damaged"),
    ],
)
def test_a_broken_image_is_named(data, words):
    with pytest.raises(AssetError, match=f"'sky.img'.*{words}"):
        Texture.from_bytes(data, name="sky.img")


def test_arrays_are_copied_frozen_and_given_three_channels():
    grey = np.array([[10, 20]], np.uint8)
    texture = Texture(grey)
    grey[:] = 0
    assert texture.pixels.tolist() == [[[10] * 3, [20] * 3]]
    with pytest.raises(FrozenError):
        texture.pixels[0] = 0
    assert Texture([[True, False]]).pixels[0, :, 0].tolist() == [255, 0]
    assert Texture([[2.5]]).pixels.tolist() == [[[2.5] * 3]]


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        ("wood.png", r"app\.assets\.load"),
        ([[300]], "holds 300"),
        ([[np.inf]], "holds inf"),
        ([[1], [1, 2]], "one length"),
        (np.zeros((3, 8, 8)), "1 to 4 channels"),
        (np.zeros((0, 4)), "sides of 1"),
    ],
)
def test_bad_pixels_are_explained_and_change_nothing(pixels, words):
    texture = Texture(PICTURE)
    version = texture.version
    with pytest.raises(ArgumentError, match=words):
        texture.update(pixels)
    assert (texture.version, texture.size) == (version, (32, 16))


def test_a_change_of_sampling_advances_the_version():
    texture = Texture(PICTURE, wrap=("clamp", "mirror"))
    version = texture.version
    texture.wrap = "repeat"
    assert (texture.wrap, texture.version) == (("repeat", "repeat"), version + 1)


@pytest.mark.parametrize(
    "cells", [[[1, 2, 3, 4, 5, 6]], [[1], [2], [3], [4], [5], [6]], [[0, 3, 0, 0], [2, 5, 1, 6], [0, 4, 0, 0]]]
)
def test_a_cubemap_is_cut_from_a_strip_or_a_cross(app, tmp_path, cells):
    Image.fromarray(np.kron(cells, np.ones((2, 2))).astype(np.uint8)).save(tmp_path / "sky.png")
    cubemap = app.assets.load("sky.png", Cubemap)
    assert (cubemap.size, cubemap.faces.mean(axis=(1, 2, 3)).tolist()) == ((2, 2), [1, 2, 3, 4, 5, 6])


def test_mistakes_with_cubemaps_targets_and_maps_are_explained(app, tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "sky.png")
    with pytest.raises(AssetError, match="If it is a panorama"):
        app.assets.load("sky.png", Cubemap)
    for make, words in (
        (lambda: Cubemap([Texture(PICTURE)] * 6), "must be square"),
        (lambda: RenderTexture(0, 4), "The width"),
        (lambda: RenderTexture(4, 4).depth, "keeps no depth"),
        (lambda: TextureMap("wood.png"), "Load it"),
    ):
        with pytest.raises(ArgumentError, match=words):
            make()


def test_pillows_own_limit_on_pixels_does_not_apply_and_is_left_alone(monkeypatch):
    Image.new("RGB", (8, 8)).save(stream := io.BytesIO(), "PNG")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 4)
    assert (Texture.from_bytes(stream.getvalue()).size, Image.MAX_IMAGE_PIXELS) == ((8, 8), 4)
