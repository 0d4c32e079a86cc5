"""KTX2 files that hold Basis Universal data, whose transcoder is an extra."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ancon import AnyArray, AssetError, freeze
from ancon_scene._assets import bc7

MAGIC = b"\xabKTX 20\xbb\r\n\x1a\n"
_HEADER = struct.Struct("<12x I 4x 6I 12x 2I")
_ENCODE = "Make it with `ktx create --encode uastc` or `basisu`."


class Ktx2:
    """One file. It is read through at once, so that damage is found at the load."""

    def __init__(self, data: bytes, name: str, most: int, *, mipmaps: bool = False) -> None:
        self._data, self._name = data, name
        with self._reading():
            format, width, height, depth, layers, self._faces, levels, start, length = _HEADER.unpack_from(data)
        if not (0 < width <= most and 0 < height <= most):
            raise AssetError(f"The image {name!r} is {width} x {height}, and each side must be 1 to {most}. Resize it.")
        if depth > 1 or layers > 1:
            raise AssetError(f"The image {name!r} is an array or a volume. Save each layer as a file of its own.")
        if format:
            raise AssetError(f"The image {name!r} has the Vulkan format {format}, and not ETC1S or UASTC. {_ENCODE}")
        self.size: tuple[int, int] = width, height
        self._bottom_up = b"KTXorientation\0ru" in data[start : start + length]
        self.blocks: tuple[AnyArray, ...] = ()
        """Each level as BC7. Empty if a GPU could not use the levels as they are."""
        with self._reading():
            from opengl_basisu import Texture

            file = Texture(data)
            self.has_alpha = bool(file.has_alpha)
            if not (width % 4 or height % 4 or self._bottom_up or self._faces > 1):
                count = min(max(levels, 1), max(self.size).bit_length())
                self.blocks = tuple(freeze(file.transcode("bc7", level).data) for level in range(count))
                if mipmaps and count == 1:
                    self.blocks += tuple(map(freeze, bc7.mipmaps(file.transcode("rgba8").data, srgb=file.srgb)))

    def pixels(self) -> AnyArray:
        """(height, width, 3 or 4), top row first. A cube's faces lie one below another."""
        with self._reading():
            from opengl_basisu import Texture

            file = Texture(self._data)
            faces = [file.transcode("rgba8", 0, face).data for face in range(self._faces)]
        return np.concatenate([face[:: -1 if self._bottom_up else 1, :, : 3 + self.has_alpha] for face in faces])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise AssetError(f"The image {self._name!r} is KTX2. Install ancon-scene[ktx2] to read it.") from None
        except (ValueError, IndexError, struct.error) as error:
            raise AssetError(f"The image {self._name!r} cannot be read: {error}. {_ENCODE}") from None
