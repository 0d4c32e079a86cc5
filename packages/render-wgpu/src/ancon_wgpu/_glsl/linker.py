"""Joins parsed stages into a program: numbers what they use, and writes their entry points."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ancon_scene import SourceLine
from ancon_wgpu._glsl import textures
from ancon_wgpu._glsl.datatypes import TYPES, Type, struct, vector
from ancon_wgpu._glsl.declarations import BUILT_IN, Bound, Loose, Port, Unit, parse
from ancon_wgpu._glsl.memory import STD140, flatten
from ancon_wgpu._glsl.translation import Resource, SourceError, Stage, Translation, Uniform, unsupported
from ancon_wgpu._glsl.values import Value, cast

_MAX_VARYINGS = 15  # Vectors. WebGPU allows 16, and counts gl_FrontFacing among them.
_MAX_UNIFORM_BYTES = 65536
_MAX_BLOCKS = 3  # Lavapipe 22.3 may crash on a stage's fourth uniform block, so more are bound as storage.
_MAX_LOCATIONS = {"vertex": 16, "fragment": 8}  # Of vertex inputs, and of fragment outputs.
_POINT_SIZE = 2.0  # Pixels, unless the vertex stage says. The GL back end has the same.
_VIEWPORT = Bound(Resource("AnconViewport", "uniform", "block", size=16), "vec4f")
# Each point comes as four vertices, which move to the corners of a square.
_SQUARE = """
let corner = vec2f(vec2u(in.vertex_index, in.vertex_index >> 1u) & vec2u(1u));
let reach = (2.0 * corner - 1.0) * max(g_gl_PointSize, 1.0) / g_viewport.xy * g_gl_Position.w;
g_gl_Position += vec4f(reach, 0.0, 0.0);
"""


class _Entry:
    """A stage's entry point, which copies between WGSL's parameters and the globals that GLSL has."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.module = dict(unit.module)  # The unit is cached, and must not change.
        self.used = set(unit.used)
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.before: list[str] = []
        self.after: list[str] = []
        self.bindings: list[str] = []

    def uses(self, port: Port) -> bool:
        return port.value.code.partition(".")[0] in self.unit.used

    def source(self) -> str:
        unit = self.unit
        size = f" @workgroup_size{unit.workgroup_size}" * (unit.stage == "compute")
        entry = "\n".join(
            [
                *self.bindings,
                f"struct In {{ {', '.join(self.inputs)} }}" * bool(self.inputs),
                f"struct Out {{ {', '.join(self.outputs)} }}" * bool(self.outputs),
                f"@{unit.stage}{size} fn main({'in: In' * bool(self.inputs)}){' -> Out' * bool(self.outputs)} {{",
                *self.before,
                "g_main();",
                *(["var out: Out;", *self.after, "return out;"] if self.outputs else []),
                "}",
            ]
        )
        waiting = [entry]
        while waiting:
            found = set(re.findall(r"\bg_\w+", waiting.pop())) - self.used
            self.used |= found
            waiting += [self.module.get(name, "") for name in found]
        return "\n".join([*(text for name, text in self.module.items() if name in self.used), entry])


def translate(
    stages: Mapping[Stage, Sequence[SourceLine]],
    title: str,
    *,
    shared: frozenset[str] = frozenset(),
    points: bool = False,
) -> Translation:
    """Turns GLSL 4.50 into WGSL, or raises `ShaderError`. Resources named in `shared` go in group 0, and the rest in 1.

    With `points`, each four vertices in a row are one point, and are moved to the corners of its square. The
    program then has the resource "AnconViewport", which starts with the viewport's size in pixels as two floats.
    """
    try:
        return _link(stages, title, shared, points)
    except SourceError as error:
        raise error.explained(title, stages) from None


def _link(
    stages: Mapping[Stage, Sequence[SourceLine]], title: str, shared: frozenset[str], points: bool
) -> Translation:
    entries = {stage: _Entry(parse("\n".join(line.text for line in lines), stage)) for stage, lines in stages.items()}
    vertex, fragment, compute = entries.get("vertex"), entries.get("fragment"), entries.get("compute")
    for entry in entries.values():
        _connect_built_in(entry, points)
    inputs, outputs = {}, {}
    if vertex and fragment:
        inputs, outputs = _connect_attributes(vertex), _connect_targets(fragment)
        _connect_varyings(vertex, fragment, points)
    loose = _gather_uniforms(list(entries.values()))
    uniforms: dict[str, Uniform] = {}
    defaults = bytearray()
    if loose:
        block = _declare_uniforms(list(entries.values()), loose)
        defaults = bytearray(STD140.size(block))
        for (name, (type, default)), offset in zip(loose.items(), STD140.offsets(block), strict=False):
            uniforms.update(flatten(name.removeprefix("g_u_"), type, offset, default, defaults))
    resources = _bind(list(entries.values()), shared, points)
    return Translation(
        title,
        stages,
        {stage: entry.source() for stage, entry in entries.items()},
        inputs,
        outputs,
        uniforms,
        bytes(defaults),
        resources,
        compute.unit.workgroup_size if compute else None,
        bool(vertex and "g_gl_InstanceID" in vertex.used),
    )


def _connect_built_in(entry: _Entry, points: bool) -> None:
    for name, (glsl, source) in BUILT_IN[entry.unit.stage].items():
        squares = points and name == "gl_VertexID"
        if source and (f"g_{name}" in entry.used or squares):
            wgsl = TYPES[glsl].wgsl
            entry.inputs.append(f"@builtin({source}) {source}: {wgsl.replace('i32', 'u32')}")
            entry.before.append(f"g_{name} = {wgsl}(in.{source}{' / 4u' * squares});")
    if entry.unit.stage == "vertex":
        if points:
            entry.before.append(f"g_gl_PointSize = {_POINT_SIZE};")
            entry.after.append(_SQUARE)
        entry.outputs.append("@builtin(position) position: vec4f")
        entry.after.append("out.position = g_gl_Position;")
    elif "g_gl_FragDepth" in entry.used:
        entry.outputs.append("@builtin(frag_depth) depth: f32")
        entry.after.append("out.depth = g_gl_FragDepth;")


def _locate(entry: _Entry, ports: list[Port]) -> dict[int, Value]:
    """The scalar or vector at each location."""

    def vectors(value: Value) -> list[Value]:
        return [value] if value.type.simple else [each for part in value.parts() for each in vectors(part)]

    located: dict[int, Value] = {}
    limit = _MAX_LOCATIONS[entry.unit.stage]
    for port in sorted(ports, key=lambda port: "location" not in port.qualifiers):
        free = min(set(range(limit + 1)) - located.keys())
        for location, value in enumerate(vectors(port.value), port.qualifiers.get("location", free)):
            if location in located or location >= limit or value.type.base == "bool":
                message = f"`{port.name}' must be numbers, at a location of its own below {limit}"
                raise SourceError(message).at(entry.unit.stage, port.line)
            located[location] = value
    return located


def _connect_attributes(vertex: _Entry) -> dict[int, str]:
    located = _locate(vertex, [port for port in vertex.unit.inputs if vertex.uses(port)])
    for location, value in located.items():
        vertex.inputs.append(f"@location({location}) a{location}: {value.type.wgsl}")
        vertex.before.append(f"{value.code} = in.a{location};")
    return {location: value.type.name for location, value in located.items()}


def _connect_targets(fragment: _Entry) -> dict[int, str]:
    located = _locate(fragment, fragment.unit.outputs)
    for location, value in located.items():
        wgsl, rest = vector(value.type.base, 4).wgsl, ("0", "0", "0", "1")[value.type.length :]
        fragment.outputs.append(f"@location({location}) c{location}: {wgsl}")
        fragment.after.append(f"out.c{location} = {wgsl}({', '.join([value.code, *rest])});")
    return {location: value.type.name for location, value in located.items()}


def _connect_varyings(vertex: _Entry, fragment: _Entry, points: bool) -> None:
    """Connect the varyings that are read, packed four numbers to a location as GL's drivers pack them."""
    groups: dict[tuple[str, str], list[tuple[Value, Value]]] = {}
    for port in filter(fragment.uses, fragment.unit.inputs):
        source = _source(vertex, port)
        how = "linear" if "noperspective" in port.qualifiers else "perspective"
        how += "".join(f", {word}" for word in ("centroid", "sample") if word in port.qualifiers)
        for pair in zip(source.value.scalars(), port.value.scalars(), strict=True):
            base = "float" if pair[0].type.base == "float" else "uint"
            groups.setdefault((base, "flat" if "flat" in port.qualifiers or base == "uint" else how), []).append(pair)
    if points and "g_gl_PointCoord" in fragment.used:
        pairs = zip(*(Value(TYPES["vec2"], code).parts() for code in ("corner", "g_gl_PointCoord")), strict=True)
        groups.setdefault(("float", "perspective"), []).extend(pairs)
    slots = [(key, pairs[i : i + 4]) for key, pairs in groups.items() for i in range(0, len(pairs), 4)]
    if len(slots) > _MAX_VARYINGS:
        raise unsupported(f"passing more than {4 * _MAX_VARYINGS} numbers between stages")
    for location, ((base, how), slot) in enumerate(slots):
        wgsl = vector(base, 4).wgsl
        member = f"@location({location}) @interpolate({how}) v{location}: {wgsl}"
        vertex.outputs.append(member)
        fragment.inputs.append(member)
        codes = [cast(sent, base).code for sent, _ in slot] + ["0"] * (4 - len(slot))
        vertex.after.append(f"out.v{location} = {wgsl}({', '.join(codes)});")
        fragment.before += [f"{got.code} = {got.type.wgsl}(in.v{location}[{i}]);" for i, (_, got) in enumerate(slot)]


def _source(vertex: _Entry, port: Port) -> Port:
    outputs, location = vertex.unit.outputs, port.qualifiers.get("location", -1)
    matches = [each for each in outputs if each.qualifiers.get("location") == location]
    matches += [each for each in outputs if each.name == port.name]
    if not matches:
        raise SourceError(f"the fragment stage's input `{port.name}' has no matching output in the vertex stage")
    _check_same(port.name, matches[0].value.type, port.value.type)
    return matches[0]


def _check_same(name: str, first: Type, second: Type) -> None:
    def spelt(type: Type) -> object:
        return type.name, [(key, spelt(each)) for key, each in type.members.items()], type.inner and spelt(type.inner)

    if spelt(first) != spelt(second):
        raise SourceError(f"`{name}' differs between the stages: it is `{first.name}', and then `{second.name}'")


def _gather_uniforms(entries: list[_Entry]) -> dict[str, Loose]:
    gathered: dict[str, Loose] = {}
    for entry in entries:
        for name, loose in entry.unit.loose.items():
            if any(name in each.used for each in entries):
                known = gathered.setdefault(name, loose)
                _check_same(name.removeprefix("g_u_"), known.type, loose.type)
                if known.default is None:
                    gathered[name] = loose
    return gathered


def _declare_uniforms(entries: list[_Entry], loose: dict[str, Loose]) -> Type:
    block = struct("the uniforms", "", {name: each.type for name, each in loose.items()})
    if STD140.size(block) > _MAX_UNIFORM_BYTES:
        raise unsupported(f"having more than {_MAX_UNIFORM_BYTES} bytes of uniforms", "Use a storage block.")
    for entry in entries:
        if "g_loose" in entry.used:
            members = STD140.members(block, entry.module, pad_end=True, prefix="")
            entry.bindings.append(f"struct Loose {{ {members} }} @group(1) @binding(0) var<uniform> g_loose: Loose;")
    return block


def _bind(entries: list[_Entry], shared: frozenset[str], points: bool) -> dict[str, Resource]:
    """Assign bindings in the order of the names, so that programs with the same resources have the same layout."""
    users: dict[str, list[tuple[_Entry, str, Bound]]] = {}
    for entry in entries:
        for code, bound in entry.unit.bound.items():
            if code in entry.used:
                users.setdefault(bound.resource.name, []).append((entry, code, bound))
        if points and entry.unit.stage == "vertex":
            users[_VIEWPORT.resource.name] = [(entry, "g_viewport", _VIEWPORT)]
    resources, free = {}, [0, 1]
    blocks = sorted((name not in shared, name) for name, uses in users.items() if uses[0][2].resource.kind == "uniform")
    in_storage = {name for own, name in blocks[_MAX_BLOCKS - any("g_loose" in each.used for each in entries) :] if own}
    for name, uses in sorted(users.items()):
        group = int(name not in shared)
        resource = _describe(uses, group, free[group])
        resource = resources[name] = replace(resource, kind="storage") if name in in_storage else resource
        free[group] += 1 if resource.fetched_only else 2
        spaces = {"uniform": "<uniform>", "storage": f"<storage, read{'_write' * resource.written}>", "texture": ""}
        for entry, code, bound in uses:
            declared = [f"var{spaces[resource.kind]} {code}: {bound.wgsl};"]
            if not resource.fetched_only:
                declared.append(f"var {textures.sampler_of(code)}: {textures.sampler_type(TYPES[resource.type])};")
            for binding, text in enumerate(declared, resource.binding):
                entry.bindings.append(f"@group({group}) @binding({binding}) {text}")
    return resources


def _describe(uses: list[tuple[_Entry, str, Bound]], group: int, binding: int) -> Resource:
    resource = uses[0][2].resource
    if any(bound.resource != resource for _, _, bound in uses):
        raise SourceError(f"`{resource.name}' is declared in two different ways")
    stages = frozenset(entry.unit.stage for entry, _, _ in uses)
    written = any(bound.memory and bound.memory.written for _, _, bound in uses)
    # Two blocks may be bound to one buffer.
    written |= "compute" in stages and (resource.kind, resource.type) == ("storage", "block")
    if written and "vertex" in stages:
        raise unsupported(f"writing to `{resource.name}' while a vertex stage uses it")
    filtered = resource.kind == "texture" and any(textures.sampler_of(code) in entry.used for entry, code, _ in uses)
    slack = max(entry.unit.measured.get(code, 0) for entry, code, _ in uses)
    resource = replace(resource, group=group, binding=binding, stages=stages, written=written, slack=slack)
    return replace(resource, sampler_binding=binding + 1) if filtered else resource
