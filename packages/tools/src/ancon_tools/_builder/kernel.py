"""Puts ancon-kernel in a build. It is optional, so a build that cannot have it goes on without."""

import os
import shutil
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from ancon import kernel
from ancon_tools._builder.programs import cached, run
from ancon_tools._builder.targets import Target
from ancon_tools._errors import ToolError

_LIBRARIES = ("_native.abi3.so", "_native.pyd")


def add(site: Path, say: Callable[[str], None], target: Target) -> None:
    """Copy the one that is installed. For another system, its library is compiled from the C that came with it."""
    distribution = next(iter(metadata.distributions(name="ancon-kernel")), None)
    if distribution is None or os.environ.get("ANCON_KERNEL") == "0":
        return
    try:
        library = _compiled(distribution, target) if target.cross else _installed_library(distribution)
    except (ToolError, ImportError) as error:
        say(f"Warning: The game will be slower, since the build has no kernel. {error}")
        return
    files = {Path("ancon_kernel", library.name): library}
    for file in distribution.files or ():
        is_about = file.parts[0].endswith(".dist-info") and file.name in ("METADATA", "LICENSE")
        if is_about or file.as_posix() == "ancon_kernel/__init__.py":
            files[Path(file)] = Path(file.locate())
    for name, source in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, site / name)
    about = next(name.parent for name in files if name.name == "METADATA")
    (site / about / "RECORD").write_text("".join(f"{name.as_posix()},,\n" for name in files), "utf-8")


def _installed_library(distribution: metadata.Distribution) -> Path:
    found = [Path(file.locate()) for file in distribution.files or () if file.name in _LIBRARIES]
    if (reason := kernel.reason_unused()) or not found:
        raise ToolError(reason or "ancon-kernel was installed with no library. Reinstall it.")
    return found[0]


def _compiled(distribution: metadata.Distribution, target: Target) -> Path:
    from ancon_kernel._compile import ZIG

    def fetch_zig(folder: Path, scratch: Path) -> None:
        uv: list[str | Path] = [find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", folder]
        run(f"fetch the compiler for {target.title}", *uv, "--only-binary", ":all:", ZIG, cwd=scratch)

    def make(folder: Path, _: Path) -> None:
        zig = cached("zig", ZIG, fetch_zig) / "ziglang" / "zig"
        options = ("--target", f"{target.name}-{target.machine}", "--zig", zig)
        run("compile the kernel", sys.executable, "-P", "-m", "ancon_kernel._compile", folder, *options)

    sources = sorted(file for file in distribution.files or () if file.suffix in (".c", ".h", ".py"))
    folder = cached(f"kernel-{target.name}", [file.read_binary() for file in sources], make)
    return folder / _LIBRARIES[target.system == "win32"]
