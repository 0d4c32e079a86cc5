"""GLSL's types, and their names in WGSL. Each exists once, so they compare by identity."""

import re
from dataclasses import dataclass, field
from typing import Literal

from ancon_wgpu._glsl.translation import SourceError

_MAX_SCALARS = 1 << 26  # In any type. Its size in bytes must fit 32 bits, however it is padded.
_MAX_NESTING = 16  # Arrays and structs within each other. The downstream compilers recurse on them.
_SCALARS = {"float": ("", "f32"), "int": ("i", "i32"), "uint": ("u", "u32"), "bool": ("b", "bool")}
_RANKS = {"int": 0, "uint": 1, "float": 2}  # Each converts implicitly to the later ones.
DIMENSIONS = {"2D": "2d", "3D": "3d", "Cube": "cube", "2DArray": "2d-array", "CubeArray": "cube-array", "2DMS": "2d"}
REFUSED = re.compile(
    r"double|dvec[234]|dmat[234](x[234])?|atomic_uint|[iu]?(sampler|image)([123]D|Cube|Buffer)\w*|subroutine"
)


@dataclass(frozen=True, eq=False, slots=True)
class Type:
    name: str
    wgsl: str
    kind: Literal["void", "scalar", "vector", "matrix", "array", "struct", "sampler"]
    base: str = ""  # "float", "int", "uint" or "bool": of a scalar, vector or matrix.
    length: int = 1  # Components, columns or elements. 0 is an array with no size.
    inner: "Type | None" = None  # What indexing gives, or a texture's texel.
    members: "dict[str, Type]" = field(default_factory=dict)
    scalars: int = 1
    nesting: int = 0
    shape: str = ""  # A texture's, as in its name: "2D", "CubeArray"...
    arrays: "dict[int, Type]" = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.scalars > _MAX_SCALARS or self.nesting > _MAX_NESTING:
            raise SourceError(f"`{self.name}' is too large: at most {_MAX_SCALARS} numbers, {_MAX_NESTING} levels deep")

    @property
    def element(self) -> "Type":
        assert self.inner is not None
        return self.inner

    @property
    def simple(self) -> bool:
        return self.kind in ("scalar", "vector")

    @property
    def opaque(self) -> bool:
        return self.kind == "sampler"

    @property
    def shadow(self) -> bool:
        return self.name.endswith("Shadow")


TYPES = {"void": Type("void", "", "void")}
_VECTORS: dict[tuple[str, int], Type] = {}


def vector(base: str, length: int) -> Type:
    """A length of 1 is the scalar."""
    return _VECTORS[base, length]


def matrix(columns: int, rows: int) -> Type:
    return TYPES[f"mat{columns}x{rows}"]


def array(element: Type, length: int) -> Type:
    if length not in element.arrays:
        if element.opaque:
            raise SourceError(f"there can be no array of `{element.name}'. Give each a name of its own.")
        if element is VOID or (length and not element.length):
            raise SourceError(f"there can be no array of `{element.name}'")
        wgsl = f"array<{element.wgsl}, {length}>"
        stem, bracket, rest = element.name.partition("[")
        name, scalars = f"{stem}[{length or ''}]{bracket}{rest}", element.scalars * max(length, 1)
        element.arrays[length] = Type(name, wgsl, "array", "", length, element, {}, scalars, element.nesting + 1)
    return element.arrays[length]


def struct(name: str, wgsl: str, members: dict[str, Type]) -> Type:
    scalars, nesting = sum(m.scalars for m in members.values()), max(m.nesting for m in members.values())
    return Type(name, wgsl, "struct", members=members, scalars=scalars, nesting=nesting + 1)


def converts(source: Type, target: Type) -> bool:
    """Whether GLSL converts one to the other implicitly."""
    return source is target or (
        source.simple
        and (source.kind, source.length) == (target.kind, target.length)
        and _RANKS.get(source.base, 3) < _RANKS.get(target.base, -1)
    )


def common_base(types: list[Type]) -> str:
    """The base that all convert to, or "" if there is none."""
    bases = {each.base for each in types}
    if len(bases) == 1:
        return bases.pop()
    return max(bases, key=_RANKS.__getitem__) if bases and bases <= _RANKS.keys() else ""


def _define() -> None:
    for base, (letter, wgsl) in _SCALARS.items():
        TYPES[base] = _VECTORS[base, 1] = Type(base, wgsl, "scalar", base)
        for n in (2, 3, 4):
            made = Type(f"{letter}vec{n}", f"vec{n}<{wgsl}>", "vector", base, n, TYPES[base], scalars=n)
            TYPES[made.name] = _VECTORS[base, n] = made
    for n in (2, 3, 4):
        for rows in (2, 3, 4):
            name = f"mat{n}" if n == rows else f"mat{n}x{rows}"
            made = Type(name, f"mat{n}x{rows}<f32>", "matrix", "float", n, vector("float", rows), scalars=n * rows)
            TYPES[name] = TYPES[f"mat{n}x{rows}"] = made
    for base in _RANKS:
        (letter, wgsl), texel = _SCALARS[base], vector(base, 4)
        for shape in (*DIMENSIONS, "Buffer"):
            form = "multisampled_2d" if shape == "2DMS" else DIMENSIONS.get(shape, "").replace("-", "_")
            name = f"{letter}sampler{shape}"
            TYPES[name] = Type(name, f"texture_{form}<{wgsl}>", "sampler", inner=texel, shape=shape)
            if base == "float" and shape not in ("2DMS", "3D", "Buffer"):
                name += "Shadow"
                TYPES[name] = Type(name, f"texture_depth_{form}", "sampler", inner=TYPES[base], shape=shape)


_define()
VOID, FLOAT, INT, UINT, BOOL = (TYPES[name] for name in ("void", "float", "int", "uint", "bool"))
