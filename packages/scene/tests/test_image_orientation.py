import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from ancon_scene import Texture

PIXELS = np.arange(0, 180, 10, dtype=np.uint8).reshape(2, 3, 3)


def saved(kind, exif):
    Image.fromarray(PIXELS).save(stream := io.BytesIO(), kind, exif=exif)
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_photo_comes_upright_as_viewers_show_it(kind):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        data = saved(kind, exif)
        pixels = Texture.from_bytes(data).pixels
        assert pixels.shape == ((3, 2, 3) if orientation > 4 else (2, 3, 3))
        assert pixels.tolist() == np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data)))).tolist()


def test_damaged_exif_does_not_cost_the_picture():
    assert Texture.from_bytes(saved("PNG", b"Exif\0\0nonsense")).pixels.tolist() == PIXELS.tolist()
