"""Puts a stage's source together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from ancon import suggest
from ancon_scene import Shader, ShaderError, SourceLine

Use = Literal["surface", "sky", "post", "compute"]
_USES = {"surface": "on a mesh", "sky": "as a Skybox", "post": "as a PostEffect", "compute": "as a compute shader"}
_FOLDER = Path(__file__).parent.parent / "_shaders"
_INCLUDE = re.compile(r"\s*#\s*include\s*<([^>]*)>\s*")
_FOR_USERS = tuple(f"ancon/{name}.glsl" for name in ("vertex", "surface", "sky", "post", "view", "sprite", "screen"))


@cache
def built_in(name: str) -> tuple[SourceLine, ...]:
    lines = (_FOLDER / name).read_text(encoding="ascii").splitlines()
    return tuple(SourceLine(text, f"<{name}>", number) for number, text in enumerate(lines, 1))


def check_use(shader: Shader, use: Use) -> None:
    """Refuse a shader that was written for another kind of pass: it would link, and read the wrong values."""
    if (use == "compute") != any("local_size_" in line.text for line in shader.fragment):
        fix = "Declare its layout(local_size_x = 64) in;" if use == "compute" else "Run it with Display.compute()."
        raise ShaderError(f"{shader.name!r} is {'no' if use == 'compute' else 'a'} compute shader. {fix}")
    for line in shader.fragment:
        include = _INCLUDE.fullmatch(line.text)
        meant = Path(include[1]).stem if include else use
        if meant != use and meant in _USES:
            raise ShaderError(
                f"{line.file}, line {line.number}: with <ancon/{meant}.glsl> it works {_USES[meant]}, "
                f"and it is used {_USES[use]}. For that, include <ancon/{use.replace('compute', 'view')}.glsl>."
            )


def assemble(stage: Sequence[SourceLine], defines: Iterable[str]) -> list[SourceLine]:
    header = ["#version 450 core", *(f"#define {name}" for name in sorted(defines))]
    return [*(SourceLine(text, "<header>", 1) for text in header), *_expanded(stage, set())]


def _expanded(lines: Sequence[SourceLine], seen: set[str]) -> Iterator[SourceLine]:
    for line in lines:
        include = _INCLUDE.fullmatch(line.text) if "include" in line.text else None
        if include is None:
            yield line
        elif include[1] not in _FOR_USERS and not re.fullmatch(r"<[\w/]+\.\w+>", line.file):
            raise ShaderError(
                f"{line.file}, line {line.number}: the engine has no <{include[1]}>; it has {', '.join(_FOR_USERS)}. "
                f"Put a file of your own in quotes.{suggest(include[1], _FOR_USERS)}"
            )
        elif include[1] not in seen:
            seen.add(include[1])
            yield from _expanded(built_in(include[1]), seen)
