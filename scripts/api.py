"""Reads the public API off the installed packages, and writes its record and its reference.

Run it after adding a public name: `python scripts/api.py`. It refuses to record a change that breaks a program.
With `--print` it writes nothing, and prints what the tests compare.
"""

import ast
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from enum import Enum
from functools import cache, cached_property
from importlib.metadata import entry_points
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, get_args, get_origin

if __name__ == "__main__":
    os.environ["ANCON_KERNEL"] = "0"  # Compiled functions have no source to read, and their twins define the API.

from ancon import App, Component, Phase, check, kernel, vec3
from ancon_render import RenderStages
from ancon_scene import Camera
from ancon_tools._builder.project import BUILD_OPTIONS, TABLE_KEYS

ROOT = Path(__file__).resolve().parent.parent
RECORD, REFERENCE = ROOT / "tests" / "api.json", ROOT / "docs" / "reference"
MODULES = (
    *("ancon", "ancon.check", "ancon_scene", "ancon_gl", "ancon_models", "ancon_physics", "ancon_physics.solver"),
    *("ancon_physics.conformance", "ancon_xpbd", "ancon_audio", "ancon_ui", "ancon_ui.gui", "ancon_interact"),
    *("ancon_profiler", "ancon_xr", "ancon_save", "ancon_tools", "ancon.kernel", "ancon_kernel"),
    *("ancon_render", "ancon_render.device", "ancon_render.window", "ancon_render.conformance", "ancon_wgpu"),
    "ancon_controls",
    "ancon_tiles",
    "ancon_nav",
    "ancon_net",
    "ancon_terrain",
    *("ancon_robots", "ancon_robots.vector", "ancon_physics.articulation"),
)
# Users get these from the engine, so their constructors are free to change.
NOT_CONSTRUCTED = {
    *("CameraPass", "RenderStages", "Network", "Peer", "NavHit", "NavMesh", "NavPath", "Navigation"),
    *("CameraEffects", "Captures", "DecalList", "Decals", "LodTable", "Monitor", "DeviceRequest", "Setup"),
    "PipelineState",
    *("AssetFile", "Assets", "Commands", "Coroutine", "Entity", "Gamepad", "Layers", "Mark", "Time", "Transform"),
    *("TransformBatch", "TransformTable", "World", "Draw", "Environment", "HitTesters", "Renderables", "Scene"),
    *("AnimationLayer", "BodyBatch", "Physics", "PhysicsSnapshot", "Pipeline", "State", "Audio", "Bus", "Sound"),
    *("Painter", "Drag", "Gestures", "Profiler", "SimulatedHand", "Xr", "Saves", "Snapshot"),
    *("Dispatcher", "Input", "TransformWatch", "XpbdSolver", "TiledMap", "Loading", "PlayerSettings"),
}
# Users override the methods of these, so even an optional new parameter would break them.
OVERRIDDEN = re.compile(
    r".*\.(Solver|HitTester|Drawable|Constraint|Saveable|Asset|Tracer|FrameSource|Display|ColliderSource|Predicted)\.\w+"
    r"|ancon_render\.device\.(Backend|BindGroup|Buffer|Device|GpuImage|Program|Timestamp)\.\w+"
    r"|.*\.(Mover\.steer|WorldsEnv\.(build|start_episode|act|observe|score))"
)
_OPERATORS = (
    "__invert__",
    "__bool__",
    "__exit__",
    "__getitem__",
    "__setitem__",
    "__contains__",
    "__iter__",
    "__len__",
    "__enter__",
    "__and__",
    "__or__",
)


class Entry(NamedTuple):
    path: str
    shape: str  # What a program may rely on, in a form that `breaks` reads.
    shown: str
    doc: str
    inherited: bool = False


def module(name: str) -> Any:
    return {"ancon.check": check, "ancon.kernel": kernel}.get(name) or importlib.import_module(name)


def entries(name: str) -> Iterator[Entry]:
    assert kernel.reason_unused(), "Set ANCON_KERNEL=0 before Ancon is imported."
    for short in module(name).__all__:
        thing, path = getattr(module(name), short), f"{name}.{short}"
        if inspect.isclass(thing) and thing.__module__.startswith("ancon"):
            yield from _class_entries(path, thing)
        elif inspect.isfunction(thing):
            yield Entry(path, _shape(thing), short + _shown(thing), inspect.getdoc(thing) or "")
        elif inspect.ismodule(thing):
            doc = (thing.__doc__ or "").partition("\n")[0] or _assignment(module(name), short)[1]
            yield Entry(path, "module", short, doc)
        else:
            shown, doc = _assignment(module(name), short)
            fixed = f"= {_default(thing)}" if isinstance(thing, vec3) else " ".join(["value", *_choices(thing)])
            yield Entry(path, fixed, shown, doc)


@cache
def _public_classes() -> set[type]:
    found = (getattr(module(name), short) for name in MODULES for short in module(name).__all__)
    return {thing for thing in found if inspect.isclass(thing)}


def _class_entries(path: str, cls: type) -> Iterator[Entry]:
    bases = [
        base
        for base in cls.__mro__[1:-1]
        if base in _public_classes() or (base.__module__ == "builtins" and base is not tuple)
    ]
    maker = cls.__new__ if issubclass(cls, tuple) else cls.__init__
    made = cls.__name__ not in NOT_CONSTRUCTED and inspect.isfunction(maker) and not issubclass(cls, Enum)
    doc = inspect.cleandoc(vars(cls).get("__doc__") or "")
    doc = "" if doc.startswith(f"{cls.__name__}(") else doc
    if made and "__init__" in vars(cls) and maker.__doc__:
        doc += "\n\n" + inspect.cleandoc(maker.__doc__)
    nearest = [base for base in bases if not any(issubclass(other, base) for other in bases if other is not base)]
    extends = f"\n\nExtends {', '.join(f'`{base.__name__}`' for base in nearest)}." if nearest else ""
    shown = cls.__name__ + (_shown(maker, cls) if made else "")
    yield Entry(path, _shape(maker, skip=1) if made else "class", shown, doc and doc + extends)
    if bases:
        yield Entry(f"{path}<", " ".join(base.__name__ for base in bases), "", "", inherited=True)
    owners = [base for base in cls.__mro__ if base.__module__.startswith("ancon")]
    covered = {ancestor for base in bases for ancestor in base.__mro__}
    own = [owner for owner in owners if owner not in covered]
    for name in dict.fromkeys(name for owner in own for name in (*_attributes(_node(owner)), *vars(owner))):
        if _is_for_users(cls, name):
            described = [_attributes(_node(owner))[name] for owner in own if name in _attributes(_node(owner))]
            best = max(described, key=lambda found: bool(found[1]), default=("", ""))
            entry = _member(f"{path}.{name}", cls, inspect.getattr_static(cls, name, None), *best)
            above = (base for base in owners if base in covered)
            yield entry._replace(inherited=any(name in dir(base) or name in _attributes(_node(base)) for base in above))


def _is_for_users(cls: type, name: str) -> bool:
    """Not what only the engine or pytest calls on a built-in class, such as its handlers of messages."""
    member = getattr(cls, name, None)
    if name.startswith("_"):
        return name in _OPERATORS and member is not None and not issubclass(cls, Enum)
    if name.startswith("on_") and inspect.isfunction(member):
        return bool(member.__doc__)
    is_fixture = type(member).__module__.startswith("_pytest")
    return not (name.startswith(("test_", "ancon_")) or is_fixture) and (name != "plugin" or cls is Component)


def _member(path: str, cls: type, member: Any, hint: str, doc: str) -> Entry:
    name = path.rpartition(".")[2]
    function = getattr(member, "__func__", member)
    if isinstance(member, Enum):
        return Entry(path, f"= {member.value!r}", name, doc)
    if inspect.isfunction(function):
        skip = 0 if isinstance(member, staticmethod) else 1
        owner = f"{cls.__name__}." if function is not member else ""
        return Entry(path, _shape(function, skip), owner + name + _shown(function), inspect.getdoc(function) or "")
    if isinstance(member, property | cached_property) and not isinstance(member, check.Field):
        getter = getattr(member, "fget", None) or member.func
        fixed = not getattr(member, "fset", None)
        shown = f"{name}: {_shown(getter).rpartition(' -> ')[2]}" + _spelled(getter) + "  # read only" * fixed
        return Entry(path, "get" if fixed else "get set", shown, inspect.getdoc(getter) or "")
    frozen = issubclass(cls, tuple) or getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    if isinstance(member, check.Field):
        words = {"above": "above", "least": "at least", "most": "at most"}
        limits = [f"{words[key]} {limit:,.10g}" for key, limit in member._limits.items() if key in words]
        limits += [" | ".join(map(repr, member._limits["options"]))] if "options" in member._limits else []
        shape = ["get", "set", *_choices(member._limits.get("options"))]
        shape += [f"{key}={limit!r}" for key, limit in member._limits.items() if key in words]
        return Entry(path, " ".join(shape), name + (f"  # {', '.join(limits)}" if limits else ""), doc)
    frozen |= cls.__name__ in NOT_CONSTRUCTED - {"Input"}
    frozen |= cls is App and name not in ("frame_source", "on_error", "tracer")
    return Entry(path, "get" if frozen else "get set", f"{name}: {hint}" if hint else name, doc)


def _choices(kind: Any) -> list[str]:
    """The strings that a collection holds, or that an annotation's `Literal`s allow."""
    if isinstance(kind, tuple | dict | frozenset | MappingProxyType):
        return [repr(one) for one in sorted(one for one in kind if isinstance(one, str))]
    if get_origin(kind) is Literal:
        return _choices(get_args(kind))
    return list(dict.fromkeys(word for inner in get_args(kind) for word in _choices(inner)))


def _parameters(function: Any) -> Iterator[inspect.Parameter]:
    """With `**options: Unpack[Options]` spelled out."""
    for parameter in inspect.signature(function).parameters.values():
        options = getattr(parameter.annotation, "__args__", [None])[0] if parameter.kind is parameter.VAR_KEYWORD else 0
        if hasattr(options, "__total__"):
            yield from (
                inspect.Parameter(name, parameter.KEYWORD_ONLY, default=...) for name in options.__annotations__
            )
        else:
            yield parameter


def _default(value: Any) -> str:
    if hasattr(value, "to_tuple"):
        return repr(tuple(int(part) if part.is_integer() else part for part in value.to_tuple()))
    text = "..." if value is ... or (repr(value).startswith("<") and not isinstance(value, Enum)) else repr(value)
    return f"{type(value).__name__}.{value.name}" if isinstance(value, Enum) else text if len(text) < 60 else "..."


def _shape(function: Any, skip: int = 0) -> str:
    """Parameters joined by "; ". A keyword-only one starts with ":", and a positional-only one with "/".

    After a bar come the strings that parameters allow.
    """
    marks = ("/", "", "*", ":", "**")
    parts = [
        marks[one.kind] + one.name + ("" if one.default is one.empty else f"={_default(one.default)}")
        for one in list(_parameters(function))[skip:]
    ]
    choices = [f"{one.name}:{word}" for one in _parameters(function) for word in _choices(one.annotation)]
    return " | ".join([f"({'; '.join(parts)})", *[" ".join(choices)] * bool(choices)])


def _shown(function: Any, cls: type | None = None) -> str:
    """The signature, with the annotations as the source spells them."""
    node = _node(inspect.unwrap(function))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        arguments = [one for one in ast.walk(node.args) if isinstance(one, ast.arg) and one.annotation]
        hints = {one.arg: _text(one.annotation) for one in arguments}
    else:  # A dataclass or a named tuple.
        hints = {name: hint for name, (hint, _) in _attributes(_node(cls)).items()}
    parts, starred = [], False
    for one in _parameters(function):
        if one.kind is one.KEYWORD_ONLY and not starred:
            parts.append("*")
        starred |= one.kind in (one.KEYWORD_ONLY, one.VAR_POSITIONAL)
        if one.name not in ("self", "cls", "_cls") or hints.get(one.name):
            hint = f": {hints[one.name]}" if hints.get(one.name) else ""
            if (words := _choices(one.annotation)) and "Literal" not in hint:  # An alias that users cannot look up.
                hint += f"[{', '.join(words)}]"
            default = "" if one.default is one.empty else f" = {_default(one.default)}"
            parts.append({one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, "") + one.name + hint + default)
    returns = _text(node.returns) if isinstance(node, ast.FunctionDef) and node.returns else "None"
    return f"({', '.join(parts)})" + ("" if returns == "None" else f" -> {returns}")


def _spelled(getter: Any) -> str:
    words = _choices(getter.__annotations__.get("return"))
    return f"[{', '.join(words)}]" if words and "Literal" not in _shown(getter) else ""


def _text(node: Any) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ast.unparse(node)


@cache
def _tree(file: str) -> ast.Module:
    return ast.parse(Path(file).read_text("utf-8"))


@cache
def _node(thing: Any) -> Any:
    """The definition of a class or function, or None if no source has it."""
    code = getattr(thing, "__code__", None)
    file = code.co_filename if code else getattr(sys.modules[thing.__module__], "__file__", "")
    nodes = [
        node
        for node in (ast.walk(_tree(file)) if file.endswith(".py") else ())
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef if code else ast.ClassDef)
        and node.name == thing.__name__
    ]
    return next((node for node in nodes if not code or node.end_lineno >= code.co_firstlineno), None)


@cache
def _attributes(node: Any) -> dict[str, tuple[str, str]]:
    """The annotation and the docstring of what a module, a class or its `__init__` assigns."""
    body = list(getattr(node, "body", ()))
    for inner in list(body):
        if isinstance(inner, ast.If) or getattr(inner, "name", None) == "__init__":
            body += [ast.Pass(), *inner.body]
    found: dict[str, tuple[str, str]] = {}
    for statement, after in pairwise([*body, ast.Pass()]):
        targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
        doc = after.value.value if isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant) else ""
        hint = _text(statement.annotation) if isinstance(statement, ast.AnnAssign) else ""
        hint = f"= {_text(statement.value)}" if hint == "TypeAlias" else hint
        for target in (part for one in targets for part in getattr(one, "elts", [one])):
            own = isinstance(target, ast.Attribute) and getattr(target.value, "id", None) == "self"
            if own or (isinstance(target, ast.Name) and not _is_local(node, statement)):
                before = found.get(name := target.attr if own else target.id, ("", ""))
                found[name] = before[0] or hint, before[1] or inspect.cleandoc(doc)
    return found


def _is_local(node: Any, statement: Any) -> bool:
    return any(statement in inner.body for inner in node.body if isinstance(inner, ast.FunctionDef))


def _assignment(home: Any, name: str) -> tuple[str, str]:
    """A constant or an alias, found by following its import."""
    tree = _tree(home.__file__)
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            if not node.module.startswith("ancon"):
                return name, f"From `{node.module}`."
            return _assignment(sys.modules[node.module], name)
    hint, doc = _attributes(tree).get(name, ("", ""))
    value = _default(getattr(home, name))
    return f"{name} {hint}" if hint.startswith("=") else f"{name} = {value}" if value != "..." else name, doc


def _extension_points() -> dict[str, str]:
    """Hooks, stages and their order, messages, commands, flags and keys of pyproject.toml."""
    with App(headless=True, plugins=[one.name for one in entry_points(group="ancon.plugins")]) as app:
        found = {f"hook {name}": f"({'; '.join(hook.spec.argnames)})" for name, hook in vars(app.hooks).items()}
        found |= {f"stage {name}": phase.name for phase in Phase for name in app.systems(phase)}
        found |= {f"order of {phase.name}": " < ".join(["first", *app.systems(phase)]) for phase in Phase}
        found["order of render stages"] = " < ".join(["first", *app[RenderStages].names])
        found |= {f"plugin {name}": "plugin" for name in app.plugins}
        found |= {f"message {name}": "message" for plugin in app.plugins.values() for name in plugin.messages}
        found |= {f"action {name}": " ".join(controls) for name, controls in app.input.actions.items()}
        found |= {f"axis {name}": " ".join(up + down) for name, (up, down) in app.input.axes.items()}
    for file in ROOT.glob("packages/*/src/**/*.py"):  # A package that is no plugin has nowhere to declare its messages.
        sent = re.findall(r'\.send\([\w.]+, "(on_\w+)"', file.read_text("utf-8"))
        found |= {f"message {name}": "message" for name in sent}
    found |= {f"key tool.ancon.{key}": "key" for key in TABLE_KEYS}
    found |= {f"key tool.ancon.build.{key}": kind.__name__ for key, kind in BUILD_OPTIONS.items()}
    found |= {f"solver {one.name}": "solver" for one in entry_points(group="ancon.solvers")}
    found |= {f"default Camera.{name}": f"= {_default(value)}" for name, value in Camera().save_state().items()}

    def usage(*words: str) -> str:
        return subprocess.check_output([sys.executable, "-m", "ancon", *words, "--help"], text=True)

    for command in re.findall(r"^    (\w+)  ", usage(), re.MULTILINE):
        found |= {
            f"command {command} {flag}": "flag" for flag in re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage(command), re.M)
        }
    return found


def _glsl() -> dict[str, str]:
    """The includes that the manual names, and the type of each of their functions and members that it names."""
    manual, found = (ROOT / "docs" / "shaders.md").read_text("utf-8"), {}
    named = {*re.findall(r"\w+", manual)}
    for include in sorted({*re.findall(r"<(ancon/\w+\.glsl)>", manual)}):
        found[f"glsl <{include}>"] = "include"
    for file in sorted(ROOT.glob("packages/render/src/ancon_render/_shaders/ancon/*.glsl")):
        code = re.sub(r"//.*", "", file.read_text("utf-8"))
        for result, name, parameters in re.findall(r"(?m)^(\w+) (ancon_\w+)\(([^)]*)\)", code):
            if name in named:
                kinds = ", ".join(each.strip().rpartition(" ")[0] for each in parameters.split(","))
                found[f"glsl {name}({kinds})"] = result
        for name, members, instance in re.findall(r"(?:struct|uniform) (\w+) \{([^}]*)\} ?(\w*);", code):
            for kind, member in re.findall(r"(\w+) (\w+);", members) if (instance or name) in named else ():
                if member in named:
                    found[f"glsl {instance or name}.{member}"] = kind
        found |= {f"glsl {name}": kind for kind, name in re.findall(r"(?m)^in (\w+) (\w+);", code) if name in named}
    return found


def record() -> dict[str, str]:
    found = {entry.path: entry.shape for name in MODULES for entry in entries(name) if not entry.inherited}
    found |= {entry.path: entry.shape for name in MODULES for entry in entries(name) if entry.path.endswith("<")}
    return dict(sorted((found | _extension_points() | _glsl()).items()))


def breaks(old: dict[str, str], new: dict[str, str]) -> list[str]:
    """What a program written against `old` could no longer do."""
    return [
        f"{path} was {shape}, and is {new.get(path, 'gone')}"
        for path, shape in old.items()
        if path not in new
        or not _still_serves(shape, new[path])
        or (OVERRIDDEN.fullmatch(path) and shape != new[path] and shape[0] == "(")
    ]


def _still_serves(old: str, new: str) -> bool:
    if old.startswith("="):
        return old == new
    if " < " in old:
        return [name for name in new.split(" < ") if name in old.split(" < ")] == old.split(" < ")
    if not (old.startswith("(") and new.startswith("(")):
        return _allows_all(old, new) or (old == "class" and new.startswith("("))
    (old, _, old_choices), (new, _, new_choices) = old.partition(" | "), new.partition(" | ")
    if not _allows_all(old_choices, new_choices):
        return False
    before, after = ([part.partition("=") for part in shape[1:-1].split("; ") if part] for shape in (old, new))
    places = {name.lstrip("/:"): (at, name, default) for at, (name, _, default) in enumerate(after)}
    for at, (name, _, default) in enumerate(before):
        now = places.pop(name.lstrip("/:"), None)
        if now is None or default not in ("", now[2]) or (now[1][0] in "/:" and now[1][0] != name[0]):
            return False
        if not name.startswith((":", "**")) and now[0] != at:
            return False
    return all(default or name.startswith("*") for _, name, default in places.values())


def _allows_all(old: str, new: str) -> bool:
    """Every word is still there, and no range has narrowed."""
    words, ranges = [], []
    for shape in (old, new):
        limits = dict(re.findall(r"(above|least|most)=(\S+)", shape))
        words.append({word for word in shape.split() if word.partition("=")[0] not in limits})
        low = (float(limits.get("above", limits.get("least", "-inf"))), "above" in limits)
        ranges.append((low, float(limits.get("most", "inf"))))
    return words[0] <= words[1] and ranges[1][0] <= ranges[0][0] and ranges[1][1] >= ranges[0][1]


def pages() -> dict[str, str]:
    index = "".join(f"| [`{name}`]({name}.md) | {module(name).__doc__.partition(chr(10))[0]} |\n" for name in MODULES)
    head = "# API reference\n\n`python scripts/api.py` writes these pages from the source.\n\n| Module | |\n|---|---|\n"
    return {"README.md": head + index} | {f"{name}.md": _page(name) for name in MODULES}


def _page(name: str) -> str:
    lines = [f"# `{name}`", "", inspect.getdoc(module(name))]
    for entry in entries(name):
        short = entry.path.removeprefix(f"{name}.")
        if "." not in short and not entry.inherited:
            doc = re.sub(r"\n +(\w+):", r"\n- `\1`:", entry.doc.replace("Args:\n", "\n")).replace("\n\n\n", "\n\n")
            lines += ["", f"## {short}", "", *([f"`{entry.shown}`", ""] if entry.shown != short else []), doc, ""]
        elif not entry.inherited:
            code, _, remark = entry.shown.partition("  # ")
            words = " ".join(f"{remark and f'({remark})'} {entry.doc}".split())
            words = re.sub(r" Args:(.*)", lambda args: re.sub(r" (\w+): ", r"\n  - `\1`: ", args[1]), words)
            lines.append(f"- `{code}` {words}".rstrip())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


if __name__ == "__main__":
    now = record()
    if sys.argv[1:] == ["--print"]:
        print(json.dumps({"record": now, "pages": pages(), "entries": [list(entries(name)) for name in MODULES]}))
        sys.exit()
    if faults := breaks(json.loads(RECORD.read_text("utf-8")) if RECORD.exists() else {}, now):
        sys.exit("\n".join(["These would break released programs:", *faults]))
    RECORD.write_text(json.dumps(now, indent=0) + "\n", "utf-8")
    REFERENCE.mkdir(exist_ok=True)
    for file, text in pages().items():
        (REFERENCE / file).write_text(text, "utf-8")
