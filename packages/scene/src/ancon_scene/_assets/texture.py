"""Pictures that materials sample, and those that cameras draw."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from ancon import (
    AnyArray,
    App,
    ArgumentError,
    ArrayLike,
    Asset,
    AssetError,
    AssetFile,
    Saveable,
    Vec2Like,
    check,
    freeze,
)
from ancon_scene._assets.images import MAX_SIDE, decode
from ancon_scene._assets.ktx2 import MAGIC, Ktx2
from ancon_scene._assets.watching import notify_watchers

Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]
Filter: TypeAlias = Literal["linear", "nearest"]
ColorFormat: TypeAlias = Literal["srgb8", "rgba8", "rgba16f", "rgba32f"]
"""How a `RenderTexture` stores its colours."""
DepthFormat: TypeAlias = Literal["depth16", "depth24", "depth32f", "depth24_stencil8", "depth32f_stencil8"]


def _wrap(value: object, what: str) -> tuple[Wrap, Wrap]:
    u, v = value if isinstance(value, tuple | list) and len(value) == 2 else (value, value)
    return check.choice(u, what, get_args(Wrap)), check.choice(v, what, get_args(Wrap))


def _pixels(values: object, what: str, leading: tuple[int, ...] = ()) -> AnyArray:
    """(*leading, height, width, 3 or 4), as uint8 or float32."""
    if isinstance(values, str | bytes | os.PathLike):
        raise ArgumentError(f"{what} must be an array. For a file, use app.assets.load(path, Texture) or Cubemap.")
    try:
        source = np.asarray(values)
    except ValueError:
        raise ArgumentError(f"{what} must be an array whose rows have one length.") from None
    if source.ndim == len(leading) + 2:
        source = source[..., None]
    if source.dtype == np.bool_:  # A mask is black and white, not black and nearly black.
        source = source * np.uint8(255)
    dtype = np.float32 if source.dtype.kind == "f" else np.uint8
    shape = (*leading, None, None, None)
    if source.dtype == np.uint8 and source.ndim == len(shape) and source.shape[: len(leading)] == leading:
        pixels = np.array(source, order="C")  # Every byte is a valid value, so a video pays only for the copy.
    else:
        pixels = check.array(source, what, shape, dtype)
    height, width, channels = pixels.shape[-3:]
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE and 0 < channels <= 4):
        raise ArgumentError(
            f"{what} must be (height, width, 1 to 4 channels) with sides of 1 to {MAX_SIDE}, not {pixels.shape}."
        )
    return freeze(pixels if channels >= 3 else np.ascontiguousarray(pixels[..., [0, 0, 0, 1][: channels + 2]]))


class Sampled(Asset):
    """What a shader's sampler can read: the base of `Texture`, `Cubemap` and `RenderTexture`."""

    __slots__ = ("_filter", "_min_filter", "_mipmaps", "_version", "_wrap", "name")

    wrap = check.Field(_wrap, then="_touch")
    """What lies outside 0 to 1, across and down. Assign one mode for both, or a pair."""
    filter = check.Field(check.choice, options=get_args(Filter), then="_touch")
    """How texels blend when enlarged: "nearest" suits pixel art."""
    min_filter = check.Field(check.choice, options=get_args(Filter), then="_touch")
    """How texels blend when shrunk."""

    def __init__(self, name: str, wrap: object, filter: Filter, min_filter: Filter | None, mipmaps: bool) -> None:
        self.name = check.text(name, "A texture's name")
        """What errors call it."""
        self._version = 0
        self._mipmaps = check.flag(mipmaps, "mipmaps")
        self.wrap, self.filter, self.min_filter = wrap, filter, min_filter or filter

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.size[0]} x {self.size[1]}>"

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in texels."""
        raise NotImplementedError

    @property
    def mipmaps(self) -> bool:
        """Whether smaller copies are kept, so that it does not shimmer far away."""
        return self._mipmaps

    @property
    def version(self) -> int:
        """Advances with each change."""
        return self._version

    def _touch(self) -> None:
        self._version += 1
        notify_watchers(self)


class Texture(Sampled):
    """A picture. Load one with `app.assets.load("wood.png", Texture)`, which takes these keywords too.

    Args:
        pixels: (height, width) or (height, width, 1 to 4), top row first: bytes, or floats in linear light.
        srgb: Whether a custom shader should get bytes decoded from sRGB. `StandardMaterial` decides by the map.
    """

    __slots__ = ("_file", "_pixels", "_srgb")
    _file: Ktx2 | None  # While it stays compressed.
    _pixels: AnyArray | None

    def __init__(
        self,
        pixels: ArrayLike,
        *,
        srgb: bool = True,
        wrap: Wrap | tuple[Wrap, Wrap] = "repeat",
        filter: Filter = "linear",
        min_filter: Filter | None = None,
        mipmaps: bool = True,
        name: str = "Texture",
    ) -> None:
        super().__init__(name, wrap, filter, min_filter, mipmaps)
        self._srgb = check.flag(srgb, "srgb")
        self.update(pixels)

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, **options: Any) -> Self:
        """Read a PNG, JPEG, WebP, BMP, GIF, TIFF, DDS, TGA, KTX2 or Radiance .hdr file."""
        return cls.from_bytes(file.read(), **{"name": file.path, **options})

    @classmethod
    def from_bytes(cls, data: bytes, *, name: str = "Texture", **options: Any) -> Self:
        """Decode an image file that is already in memory. Errors call it `name`."""
        if not (data := bytes(data)).startswith(MAGIC):
            return cls(decode(data, name), name=name, **options)
        texture = cls(np.zeros((1, 1), np.uint8), name=name, **options)
        file = Ktx2(data, name, MAX_SIDE, mipmaps=texture.mipmaps)
        if file.blocks:
            texture._file, texture._pixels = file, None
        else:
            texture.update(file.pixels())
        return texture

    def reload(self, fresh: Self, app: App) -> None:
        if fresh._file is None:
            self.update(fresh.pixels)
        else:
            self._file, self._pixels = fresh._file, None
            self._touch()

    @property
    def pixels(self) -> AnyArray:
        """(height, width, 3 or 4), top row first; frozen. A compressed texture is decoded when this is first read."""
        if self._pixels is None:
            assert self._file is not None
            self._pixels = freeze(self._file.pixels())
        return self._pixels

    @property
    def blocks(self) -> tuple[AnyArray, ...]:
        """For a KTX2 file that can stay compressed, each mipmap as (rows, columns, 16) bytes of BC7. Else empty."""
        return self._file.blocks if self._file else ()

    @property
    def has_alpha(self) -> bool:
        """Whether it has a fourth channel."""
        return self._file.has_alpha if self._file else self.pixels.shape[2] == 4

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in texels."""
        return self._file.size if self._file else (self.pixels.shape[1], self.pixels.shape[0])

    @property
    def srgb(self) -> bool:
        """Whether its bytes are sRGB colours rather than plain data."""
        return self._srgb

    def update(self, pixels: ArrayLike) -> None:
        """Replace the picture. The size may change."""
        self._pixels = _pixels(pixels, f"The pixels of {self.name!r}")
        self._file = None
        self._touch()


class Cubemap(Sampled):
    """Six square faces in the order +X, -X, +Y, -Y, +Z, -Z, laid out as skybox tools lay them.

    As a sky, the fifth face (the front) lies along the engine's forward, -Z, so that none is mirrored.
    `app.assets.load("sky.png", Cubemap)` reads them from a strip, or from a horizontal cross.
    """

    __slots__ = ("_faces",)

    def __init__(self, faces: ArrayLike, *, filter: Filter = "linear", name: str = "Cubemap") -> None:
        super().__init__(name, "clamp", filter, None, mipmaps=True)
        if isinstance(faces, tuple | list):
            faces = [face.pixels if isinstance(face, Texture) else face for face in faces]
        self._faces = _pixels(faces, f"The six faces of {name!r}", (6,))
        if self._faces.shape[1] != self._faces.shape[2]:
            raise ArgumentError(f"The faces of {name!r} must be square, not {self._faces.shape[1:3]}.")

    @classmethod
    def from_file(cls, file: AssetFile, app: App, /, **options: Any) -> Self:
        """Cut the faces from one image."""
        pixels = decode(file.read(), file.path)
        height, width = pixels.shape[:2]
        cross = [(1, 2), (1, 0), (0, 1), (2, 1), (1, 1), (1, 3)]
        for down, across, cells in (
            (1, 6, [(0, i) for i in range(6)]),
            (6, 1, [(i, 0) for i in range(6)]),
            (3, 4, cross),
        ):
            side = width // across
            if (height, width) == (side * down, side * across):
                faces = [pixels[y * side : (y + 1) * side, x * side : (x + 1) * side] for y, x in cells]
                return cls(faces, **{"name": file.path, **options})
        raise AssetError(
            f"{file.path!r} is {width} x {height}, which is not a 6:1 or 1:6 strip or a 4:3 cross. "
            "If it is a panorama, load it as a Texture."
        )

    def reload(self, fresh: Self, app: App) -> None:
        self._faces = fresh.faces
        self._touch()

    def save_state(self) -> dict[str, Any]:
        return {name: value for name, value in super().save_state().items() if name != "mipmaps"}

    @property
    def faces(self) -> AnyArray:
        """(6, side, side, 3 or 4): sRGB bytes, or floats in linear light; frozen."""
        return self._faces

    @property
    def size(self) -> tuple[int, int]:
        """One face's width and height in texels."""
        return self._faces.shape[1], self._faces.shape[1]


class RenderTexture(Sampled):
    """A picture on the GPU: make it a camera's `target`, and use it as any material's texture.

    "srgb8" suits colours; "rgba16f" and "rgba32f" keep linear light above 1.
    """

    __slots__ = ("_color_format", "_depth_format", "_size")

    def __init__(
        self,
        width: int,
        height: int,
        *,
        color_format: ColorFormat = "srgb8",
        depth_format: DepthFormat | None = None,
        mipmaps: bool = False,
        wrap: Wrap | tuple[Wrap, Wrap] = "clamp",
        filter: Filter = "linear",
        name: str = "RenderTexture",
    ) -> None:
        super().__init__(name, wrap, filter, None, mipmaps)
        self._size = (
            check.integer(width, "The width", least=1, most=MAX_SIDE),
            check.integer(height, "The height", least=1, most=MAX_SIDE),
        )
        self._color_format: ColorFormat = check.choice(color_format, "color_format", get_args(ColorFormat))
        self._depth_format: DepthFormat | None = check.choice(
            depth_format, "depth_format", (None, *get_args(DepthFormat))
        )

    def save_state(self) -> dict[str, Any]:
        return {"width": self._size[0], "height": self._size[1], **super().save_state()}

    def load_state(self, state: Mapping[str, Any]) -> None:
        super().load_state({name: value for name, value in state.items() if name not in ("width", "height")})

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self._size

    @property
    def color_format(self) -> ColorFormat:
        """How its colours are stored."""
        return self._color_format

    @property
    def depth_format(self) -> DepthFormat | None:
        """How depth is kept for `depth`. Cameras sort by depth whether or not it is kept."""
        return self._depth_format

    @property
    def depth(self) -> "DepthTexture":
        """Its depth, for a custom shader to sample: 0 at the near plane and 1 at the far, as in OpenGL."""
        if self._depth_format is None:
            raise ArgumentError(f"{self.name!r} keeps no depth. Make it with depth_format='depth24'.")
        return DepthTexture(self)


@dataclass(frozen=True, slots=True)
class DepthTexture(Saveable):
    """What `RenderTexture.depth` gives."""

    target: RenderTexture
    """Whose depth it is."""


@dataclass(frozen=True, slots=True)
class TextureMap(Saveable):
    """A texture, with the way that a `StandardMaterial` lays it on a mesh.

    UVs are scaled, turned anticlockwise by `rotation` degrees, then offset. `uv_set` 1 reads `Mesh.uvs2`.
    """

    texture: Texture | RenderTexture
    """The picture."""
    _: KW_ONLY
    scale: Vec2Like = (1.0, 1.0)
    """How many times it repeats, across and down."""
    rotation: float = 0.0
    """Degrees anticlockwise."""
    offset: Vec2Like = (0.0, 0.0)
    """In widths and heights of the texture."""
    uv_set: int = 0
    """0 or 1."""

    def __post_init__(self) -> None:
        if not isinstance(self.texture, Texture | RenderTexture):
            hint = " Load it: app.assets.load(path, Texture)." if isinstance(self.texture, str) else ""
            raise ArgumentError(f"A map must be a Texture or a RenderTexture, not {self.texture!r}.{hint}")
        object.__setattr__(self, "scale", tuple(check.vec2(self.scale, "A map's scale")))
        object.__setattr__(self, "offset", tuple(check.vec2(self.offset, "A map's offset")))
        object.__setattr__(self, "rotation", check.number(self.rotation, "A map's rotation"))
        check.integer(self.uv_set, "A map's uv_set", least=0, most=1)
