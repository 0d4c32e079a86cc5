"""The systems that a game can be built for."""

import platform
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ancon_tools._errors import ToolError


class Target(NamedTuple):
    name: str  # As `--target` has it.
    title: str
    system: str  # Its `sys.platform`.
    machine: str
    wheels: str = ""  # uv's name for it, if its Python and packages are fetched and are not this machine's.
    markers: Mapping[str, str] = {}  # How its environment markers differ from this machine's.
    suffix: str = ""  # Of a build's folder.
    resources: Path = Path()  # The folder inside a build that holds the game, its assets and `runtime`.

    @property
    def cross(self) -> bool:
        return bool(self.wheels)


def _fetched(name: str, title: str, system: str, machine: str, wheels: str, markers: str) -> Target:
    keys = ("sys_platform", "os_name", "platform_system", "platform_machine")
    return Target(name, title, system, machine, wheels, dict(zip(keys, (system, *markers.split()), strict=True)))


LINUX = Target("linux", "Linux", "linux", platform.machine())
WINDOWS = _fetched("windows", "Windows", "win32", "x86_64", "x86_64-pc-windows-msvc", "nt Windows AMD64")
MACOS = _fetched("macos", "macOS", "darwin", "arm64", "aarch64-apple-darwin", "posix Darwin arm64")._replace(
    suffix=".app", resources=Path("Contents", "Resources")
)
OLDEST_MACOS = "13.0"  # What uv fetches wheels for, and the first for which Numba has current ones.
_POSSIBLE = {
    "linux": (LINUX, WINDOWS, MACOS),
    "win32": (Target("windows", "Windows", "win32", "x86_64"),),
    "darwin": (MACOS,),
}


def usual_targets() -> list[str]:
    """What is made when none is named. A build for macOS is made elsewhere only on request."""
    return [each.name for each in _possible() if each is not MACOS or sys.platform == "darwin"]


def find_target(name: str) -> Target:
    for target in _possible():
        if target.name == name:
            return target
    where = "Use WSL" if sys.platform == "win32" else "Use that"
    raise ToolError(f"Builds for {name} are made on Linux. {where}, or give --target {usual_targets()[0]}.")


def _possible() -> tuple[Target, ...]:
    if sys.platform not in _POSSIBLE:
        raise ToolError(f"Games are built on Linux, Windows or macOS, and this is {sys.platform}. Use one of those.")
    return _POSSIBLE[sys.platform]
