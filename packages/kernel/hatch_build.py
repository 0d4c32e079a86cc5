"""Puts the compiled library in the wheel. Where that cannot be made, the wheel holds a module that says why.

ANCON_KERNEL_TARGET names another system to build for. ANCON_KERNEL_BUILD is "require", to fail instead, or "skip".
"""

import os
import runpy
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags

HERE = Path(__file__).parent
PACKAGE = HERE / "src" / "ancon_kernel"
TARGET, MODE = os.environ.get("ANCON_KERNEL_TARGET") or None, os.environ.get("ANCON_KERNEL_BUILD") or None
compiling = SimpleNamespace(**runpy.run_path(str(PACKAGE / "_compile.py")))


class KernelHook(BuildHookInterface):
    """Writes nothing in the source tree, so any number of builds may run at once."""

    def dependencies(self) -> list[str]:
        """Ask for zig only where it would be used."""
        wanted = MODE != "skip" and compiling.headers() and (TARGET or not compiling.own_compiler())
        return [compiling.ZIG] if wanted else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile, and name the files and the tag of the wheel."""
        if MODE not in (None, "require", "skip"):
            raise ValueError(f"ANCON_KERNEL_BUILD is {MODE!r}. Set it to require or skip, or unset it.")
        self._scratch = TemporaryDirectory()
        folder = Path(self._scratch.name)
        try:
            if MODE == "skip":
                raise compiling.CompileError("ANCON_KERNEL_BUILD was skip; unset it")
            module = compiling.compile_kernel(HERE / "c", folder, target=TARGET)
        except compiling.CompileError as error:
            if TARGET or MODE == "require":
                raise
            self.app.display_warning(f"Ancon will run without its kernel: {error}.")
            module = folder / "_native.py"
            module.write_text(f"raise ImportError({f'it was not compiled: {error}'!r})\n", "utf-8")
        else:
            here = next(tag for tag in platform_tags() if not tag.startswith(("manylinux", "musllinux")))
            build_data.update(pure_python=False, tag=f"cp311-abi3-{compiling.TARGETS[TARGET].tag if TARGET else here}")

        files = [module, HERE / "c"]  # From the C, `ancon build` makes the library for Windows.
        if version == "editable":  # A copy, so that each environment has a library of its own.
            files += [*PACKAGE.glob("*.py"), *PACKAGE.glob("*.pyi"), PACKAGE / "py.typed"]
        build_data["force_include"] |= {str(file): f"ancon_kernel/{file.name}" for file in files}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Clear up."""
        self._scratch.cleanup()
