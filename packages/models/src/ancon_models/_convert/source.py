"""An intermediate model: what each reader produces, and what is then written as glTF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ancon import AnyArray

Warn: TypeAlias = Callable[[str], object]
Read: TypeAlias = Callable[[str], bytes | None]
"""Gives a side file, by its path from the model."""
Slot: TypeAlias = Literal["color", "opacity", "normal", "bump", "emissive", "occlusion", "roughness", "metallic"]
Tracks: TypeAlias = dict[tuple["SourceNode", str], tuple[AnyArray, AnyArray]]
"""By node and channel: seconds and values."""
FULL_TRANSPARENCY = "its full transparency, which some exporters write for solid"
_TINT = 0.1  # The least difference between channels that shows in a highlight.


@dataclass(frozen=True)
class SourceMap:
    """One use of an image. UVs start at its bottom left, and are scaled, turned and then offset."""

    path: str
    embedded: bytes | None = None
    factor: tuple[float, ...] = (1, 1, 1)  # Takes the place of the material's colour.
    scale: tuple[float, float] = (1, 1)
    rotation: float = 0  # Radians anticlockwise.
    offset: tuple[float, float] = (0, 0)
    wrap: tuple[str, str] = ("repeat", "repeat")
    nearest: bool = False
    uv_set: str | int = 0
    channel: str = ""  # For a map of one number: R, G, B, A or L. By default, whichever holds it.
    remap: tuple[float, float] = (0, 1)  # An offset and a factor: a stored value becomes offset + factor * value.


@dataclass(eq=False)
class SourceMaterial:
    """Colours are linear."""

    name: str
    color: tuple[float, ...] = (0.6, 0.6, 0.6)
    opacity: float = 1
    metallic: float = 0
    roughness: float = 1
    emissive: tuple[float, ...] = (0, 0, 0)  # May pass 1.
    normal_scale: float = 1
    double_sided: bool = False
    unlit: bool = False
    maps: dict[Slot, SourceMap] = field(default_factory=dict)
    # The features that it uses which are not converted. They matter only if a mesh uses the material.
    omitted: list[str] = field(default_factory=list)


@dataclass(eq=False)
class SourceNode:
    name: str
    matrix: AnyArray
    meshes: list["SourceMesh"]
    parent: "SourceNode | None"
    pose: tuple[AnyArray, AnyArray, AnyArray] | None = None  # If known. Tracks need the same signs of scale.
    visible: bool = True  # Of its own meshes alone.
    camera: dict[str, Any] | None = None  # As glTF has it, as is `light`.
    light: dict[str, Any] | None = None
    lod: "SourceLod | None" = None

    def lineage(self) -> list["SourceNode"]:
        """Itself, and then each node above it."""
        nodes = [self]
        while nodes[-1].parent:
            nodes.append(nodes[-1].parent)
        return nodes


@dataclass
class SourceLod:
    """As `Lod` takes them, in the file's unit."""

    levels: list[SourceNode]
    sizes: list[float] | None = None
    distances: list[float] | None = None
    max_distance: float | None = None


@dataclass
class SourceBone:
    name: str
    inverse_bind: AnyArray
    points: AnyArray
    weights: AnyArray
    node: SourceNode | None = None


@dataclass
class SourceShape:
    """Offsets, a row per point."""

    name: str
    weight: float
    positions: AnyArray
    normals: AnyArray | None


@dataclass
class SourceMesh:
    """Faces are made of corners, and corners share points. The parts of one mesh share all but their faces."""

    name: str
    material: SourceMaterial
    faces: AnyArray
    attributes: dict[str, AnyArray]  # By glTF's names, a row per corner.
    points: AnyArray  # The point of each corner, by which bones and shapes know it.
    uv_names: tuple[str, ...] = ()
    bones: list[SourceBone] = field(default_factory=list)
    shapes: list[SourceShape] = field(default_factory=list)


@dataclass
class SourceTake:
    name: str
    length: float
    ticks_per_second: float
    tracks: Tracks


@dataclass
class SourceModel:
    nodes: list[SourceNode]  # Parents first.
    takes: list[SourceTake]


def is_tinted(specular: Sequence[float]) -> bool:
    """Whether a specular colour is not grey. Every exporter writes a grey one, which roughness covers; any other is the
    artist's choice.
    """
    return max(specular) - min(specular) > _TINT


def roughness_of(shininess: float, most: float) -> float:
    """From a Phong exponent, as Blender maps it."""
    return max(1 - float(max(shininess / most, 0) ** 0.5), 0.05)
