"""Puts a stage's source together, and reads the driver's complaints back to where they belong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from ancon import suggest
from ancon_scene import Shader, ShaderError, SourceLine

Use = Literal["surface", "sky", "post"]
_USES = {"surface": "on a mesh", "sky": "as a Skybox", "post": "as a PostEffect"}
_FOLDER = Path(__file__).parent.parent / "_shaders"
_INCLUDE = re.compile(r"\s*#\s*include\s*<([^>]*)>\s*")
_FOR_USERS = tuple(f"ancon/{name}.glsl" for name in ("vertex", "surface", "sky", "post", "view", "sprite"))
# Mesa writes "0:12(3):", NVIDIA "0(12) :", and AMD and Intel "ERROR: 0:12:".
_PLACE = re.compile(r"(?:(ERROR|WARNING): )?\d+[:(](\d+)\)?(?:\(\d+\))? ?: ?(.*)")


@cache
def built_in(name: str) -> tuple[SourceLine, ...]:
    lines = (_FOLDER / name).read_text(encoding="ascii").splitlines()
    return tuple(SourceLine(text, f"<{name}>", number) for number, text in enumerate(lines, 1))


def check_use(shader: Shader, use: Use) -> None:
    """One that was written for another use would link, and read another pass's numbers."""
    for line in shader.fragment:
        include = _INCLUDE.fullmatch(line.text)
        meant = Path(include[1]).stem if include else use
        if meant != use and meant in _USES:
            raise ShaderError(
                f"{line.file}, line {line.number}: with <ancon/{meant}.glsl> it works {_USES[meant]}, "
                f"and it is used {_USES[use]}. For that, include <ancon/{use}.glsl>."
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


def text(lines: Sequence[SourceLine]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def explained(log: str, lines: Sequence[SourceLine]) -> str:
    """A compiler's log, with each place as the file and line that it came from."""
    result = []
    for message in filter(None, map(str.strip, log.splitlines())):
        place = _PLACE.match(message)
        if place is None:
            result.append(message)
        else:
            line = lines[min(max(int(place[2]), 1), len(lines)) - 1]
            severity = f"{place[1].lower()}: " if place[1] else ""
            result.append(f"{line.file}, line {line.number}: {severity}{place[3]}\n    {line.text.strip()}".rstrip())
    return "\n".join(result)
