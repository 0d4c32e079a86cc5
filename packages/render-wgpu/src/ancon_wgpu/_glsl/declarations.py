"""Parses a whole stage: its inputs, outputs, uniforms, blocks and functions."""

import re
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ancon_wgpu._glsl import functions
from ancon_wgpu._glsl.datatypes import DIMENSIONS, TYPES, VOID, Type, struct
from ancon_wgpu._glsl.expressions import LIBRARY_PREFIX
from ancon_wgpu._glsl.memory import STD140, Layout, Memory, Stored
from ancon_wgpu._glsl.preprocessor import preprocess
from ancon_wgpu._glsl.statements import Qualifiers, Statements
from ancon_wgpu._glsl.translation import Resource, SourceError, Stage, unsupported
from ancon_wgpu._glsl.values import Value, constant

# Each has its GLSL type, and WGSL's name for it if it is one of WGSL's inputs.
BUILT_IN: dict[Stage, dict[str, tuple[str, str]]] = {
    "vertex": {
        "gl_VertexID": ("int", "vertex_index"),
        "gl_InstanceID": ("int", "instance_index"),
        "gl_Position": ("vec4", ""),
        "gl_PointSize": ("float", ""),
    },
    "fragment": {
        "gl_FragCoord": ("vec4", "position"),
        "gl_FrontFacing": ("bool", "front_facing"),
        "gl_SampleID": ("int", "sample_index"),
        "gl_PointCoord": ("vec2", ""),
        "gl_FragDepth": ("float", ""),
    },
    "compute": {
        "gl_GlobalInvocationID": ("uvec3", "global_invocation_id"),
        "gl_LocalInvocationID": ("uvec3", "local_invocation_id"),
        "gl_LocalInvocationIndex": ("uint", "local_invocation_index"),
        "gl_WorkGroupID": ("uvec3", "workgroup_id"),
        "gl_NumWorkGroups": ("uvec3", "num_workgroups"),
    },
}
_SAMPLE_TYPES = {"float": "float", "int": "sint", "uint": "uint"}
_REFUSED_LAYOUTS = (
    *("offset", "align", "component", "index", "origin_upper_left", "pixel_center_integer", "early_fragment_tests"),
)
# OpenGL's guaranteed limits for a work group. Metal and Direct3D give as much, and the device asks for it.
_MAX_INVOCATIONS, _MAX_GROUP_DEPTH, _MAX_SHARED_BYTES = 1024, 64, 32768
_NAME = re.compile(r"\bg_\w+")


class Port(NamedTuple):
    """An input or an output of a stage."""

    name: str  # "Block.member" in an interface block.
    value: Value
    qualifiers: Qualifiers
    line: int


class Loose(NamedTuple):
    type: Type
    default: Any


class Bound(NamedTuple):
    resource: Resource
    wgsl: str  # Its type.
    memory: Memory | None = None


@lru_cache(maxsize=32)  # Many programs share a vertex stage.
def parse(text: str, stage: Stage) -> "Unit":
    tokens, lines = preprocess(text, stage)
    names = set(tokens)
    library = [token for name, paragraph in _library().items() if name in names for token in paragraph]
    unit = Unit(stage, library + tokens, [1] * len(library) + lines, not names.isdisjoint(functions.ATOMICS))
    try:
        with np.errstate(all="ignore"):
            unit.run()
    except SourceError as error:
        raise error.at(stage, unit.line) from None
    except RecursionError:
        raise SourceError("this is nested too deeply").at(stage, unit.line) from None
    return unit


@cache
def _library() -> dict[str, list[str]]:
    library = {}
    for paragraph in Path(__file__).with_name("library.glsl").read_text(encoding="ascii").split("\n\n")[1:]:
        copies = [("float", "int", "uint"), *((f"vec{n}", f"ivec{n}", f"uvec{n}") for n in (2, 3, 4))]
        tokens = preprocess(paragraph, "fragment")[0]
        generic = [dict(zip(("GenF", "GenI", "GenU"), copy, strict=True)) for copy in copies]
        name = tokens[1].removeprefix(LIBRARY_PREFIX)
        library[name] = [each.get(t, t) for each in generic[: 4 if "Gen" in paragraph else 1] for t in tokens]
    return library


class Unit(Statements):
    """One parsed stage. Its resources and loose uniforms (those outside any block) are keyed by their WGSL names."""

    def __init__(self, stage: Stage, tokens: list[str], lines: list[int], atomics: bool) -> None:
        super().__init__(stage, tokens, lines)
        self.inputs: list[Port] = []
        self.outputs: list[Port] = []
        self.loose: dict[str, Loose] = {}
        self.bound: dict[str, Bound] = {}
        self.workgroup_size = (1, 1, 1)
        self.used: set[str] = set()  # The names at module scope that `g_main` reaches.
        self._atomics = atomics
        self._shared_bytes: dict[str, int] = {}
        self._defaults: dict[str, Qualifiers] = {"uniform": {}, "buffer": {}}
        for name, (type, source) in BUILT_IN[stage].items():
            self.module[f"g_{name}"] = f"var<private> g_{name}: {TYPES[type].wgsl};"
            self.declare(name, Value(TYPES[type], f"g_{name}", None, not source and name != "gl_PointCoord"))

    def run(self) -> None:
        while self.peek():
            self._declaration()
        main = [function for function in self.functions.get("main", []) if not function.parameters]
        if not main or main[0].result is not VOID:
            raise SourceError("there is no `void main()'")
        # What is left in `statements` initialises the globals.
        self.module["g_main"] = "\n".join(["fn g_main() {", *self.variables, *self.statements, f"{main[0].code}(); }}"])
        self._mark_used("g_main", ())
        size = sum(size for code, size in self._shared_bytes.items() if code in self.used)
        if size > _MAX_SHARED_BYTES:  # wgpu would hand it to the driver unchecked.
            message = f"the shared variables take {size} bytes, and the most is {_MAX_SHARED_BYTES}"
            raise SourceError(message).at(self.stage, main[0].line)
        for name, overloads in self.functions.items():
            for function in overloads:
                if function.code in self.used and function.code not in self.module:
                    raise SourceError(f"the function `{name}' has no body").at(self.stage, function.line)

    def _mark_used(self, name: str, callers: tuple[str, ...]) -> None:
        self.used.add(name)
        for other in set(_NAME.findall(self.module.get(name, "").replace(name, "", 1))):
            if other == name or other in callers:
                glsl, line = next((n, f.line) for n, fs in self.functions.items() for f in fs if f.code == other)
                raise SourceError(f"the function `{glsl}' calls itself, which GLSL forbids").at(self.stage, line)
            if other not in self.used:
                self._mark_used(other, (*callers, name))

    def _declaration(self) -> None:
        if self.accept("precision"):
            return self.skip_precision()
        qualifiers = self.qualifiers()
        self._check(qualifiers)
        for old, new in (("attribute", "in"), ("varying", "out" if self.stage == "vertex" else "in")):
            if old in qualifiers:
                qualifiers[new] = 0
        if self.accept(";"):
            return self._set_defaults(qualifiers)
        if self.peek(1) == "{" and self.peek() != "struct":
            return self._block(qualifiers)
        if qualifiers and isinstance(self.find(self.peek()), Value):  # Such as `invariant gl_Position;`.
            list(self.declarators(VOID))
            return None
        type = self.type()
        if self.peek(1) == "(":
            return self.function(type)
        for name, each in self.declarators(type):
            self._variable(name, each, qualifiers)
        return None

    def _check(self, qualifiers: Qualifiers) -> None:
        for word in _REFUSED_LAYOUTS:
            if word in qualifiers:
                raise unsupported(f"`layout({word})'")

    def _set_defaults(self, qualifiers: Qualifiers) -> None:
        for kind in self._defaults.keys() & qualifiers.keys():
            self._defaults[kind] = _merge(self._defaults[kind], qualifiers)
        if self.stage == "compute" and "in" in qualifiers:
            x, y, z = (qualifiers.get(f"local_size_{axis}", 1) for axis in "xyz")
            if not (0 < x * y * z <= _MAX_INVOCATIONS and z <= _MAX_GROUP_DEPTH):
                most = f"It may have 1 to {_MAX_INVOCATIONS} invocations, and be {_MAX_GROUP_DEPTH} deep."
                raise SourceError(f"a work group cannot be {x} by {y} by {z}. {most}")
            self.workgroup_size = x, y, z
            self.scopes[0]["gl_WorkGroupSize"] = constant(TYPES["uvec3"], (x, y, z))

    def _variable(self, name: str, type: Type, qualifiers: Qualifiers) -> None:
        if name in BUILT_IN[self.stage]:
            return
        if name.startswith("gl_"):
            raise self.unknown(name)
        if "uniform" in qualifiers:
            self.declare(name, self._sampler(name, type) if type.opaque else self._uniform(name, type))
        elif "in" in qualifiers or "out" in qualifiers:
            self.check_variable(name, type)
            self.declare(name, self._port(name, self.private(name, type), qualifiers))
        elif "shared" in qualifiers and self.stage == "compute":
            self.check_variable(name, type)
            code, layout = self.unique("g_", name), Layout(std140=False, atomic=self._atomics)
            self._shared_bytes[code] = layout.size(type)
            self.module[code] = f"var<workgroup> {code}: {layout.declare(type, self.module)}; // {self.line}"
            self.declare(name, Stored(type, code, Memory(layout, writable=True)))
        else:
            self.define_variable(name, type, qualifiers)

    def _port(self, name: str, value: Value, qualifiers: Qualifiers) -> Value:
        if self.stage == "compute":
            raise SourceError(f"a compute stage has no inputs or outputs, so it cannot have `{name}'")
        (self.inputs if "in" in qualifiers else self.outputs).append(Port(name, value, qualifiers, self.line))
        return Value(value.type, value.code, None, "in" not in qualifiers)

    def _uniform(self, name: str, type: Type) -> Value:
        default = self.initialiser(type) if self.accept("=") else None
        if default and default.constant is None:
            raise unsupported(f"this initialiser of `{name}'", "Give it as plain numbers.")
        type = default.type if default else type
        self.check_variable(name, type)
        self.loose[f"g_u_{name}"] = Loose(type, default and default.constant)
        return Stored(type, f"g_loose.g_u_{name}", Memory(STD140))

    def _sampler(self, name: str, type: Type) -> Value:
        if type.shape == "Buffer":
            bound = Bound(Resource(name, "storage", type.name, size=16), f"array<{type.element.wgsl}>")
        else:
            resource = Resource(name, "texture", type.name, dimension=DIMENSIONS[type.shape], shadow=type.shadow)
            sample_type = "depth" if type.shadow else _SAMPLE_TYPES[type.element.base]
            bound = Bound(replace(resource, sample_type=sample_type, multisampled=type.shape == "2DMS"), type.wgsl)
        self.bound[f"g_t_{name}"] = bound
        return Value(type, f"g_t_{name}")

    def _block(self, qualifiers: Qualifiers) -> None:
        name = self.identifier()
        members, own = self.members()
        instance = "" if self.peek() == ";" else self.identifier()
        if self.peek() == "[":
            raise unsupported(f"the array of blocks `{name}'", "Put an array in one block.")
        self.expect(";")
        if name == "gl_PerVertex":
            return
        for each in own.values():
            self._check(each)
        if "uniform" in qualifiers or "buffer" in qualifiers:
            if any("row_major" in each or "column_major" in each for each in own.values()):
                raise unsupported("`row_major' or `column_major' on one member", "Put it on the block.")
            value = self._buffer(name, members, qualifiers)
        elif "in" in qualifiers or "out" in qualifiers:
            value = self.private(name, self.struct(name, members))
            inherited = {word: 0 for word in qualifiers if word != "location"}
            for key in members:
                self._port(f"{name}.{key}", value.member(key), inherited | own[key])
            value.writable = "in" not in qualifiers
        else:
            raise SourceError(f"syntax error: the block `{name}' needs `uniform', `buffer', `in' or `out'")
        for key, meaning in ({instance: value} if instance else {key: value.member(key) for key in members}).items():
            self.declare(key, meaning)

    def _buffer(self, name: str, members: dict[str, Type], qualifiers: Qualifiers) -> Value:
        storage = "buffer" in qualifiers
        qualifiers = _merge(self._defaults["buffer" if storage else "uniform"], qualifiers)
        for key, member in list(members.items())[: -1 if storage else None]:
            self.check_member(key, member)
        writable = storage and "readonly" not in qualifiers
        # With no packing named, the driver chooses. Mesa's choice for storage is std430, which suits NumPy's arrays.
        layout = Layout(not storage or "std140" in qualifiers, "row_major" in qualifiers, writable and self._atomics)
        type, code, memory = struct(name, self.unique("g_", name), members), f"g_b_{name}", Memory(layout, writable)
        if code in self.bound:
            raise SourceError(f"the block `{name}' is declared twice")
        wgsl = layout.declare(type, self.module, pad_end=not storage)
        size = -(-layout.offsets(type)[-1] // (step := layout.native_alignment(type) if storage else 16)) * step
        memory.size = size
        resource = Resource(name, "storage" if storage else "uniform", "block", size=size)
        self.bound[code] = Bound(resource, wgsl, memory)
        return Stored(type, code, memory)


def _merge(defaults: Qualifiers, given: Qualifiers) -> Qualifiers:
    """Merge qualifiers. `given` overrides the defaults for a block's packing and for its matrices' order."""
    overruled = {old for new, old in (("std430", "std140"), ("column_major", "row_major")) if new in given}
    return {word: 0 for word in defaults if word not in overruled} | given
