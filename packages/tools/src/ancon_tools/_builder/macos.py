"""An unsigned bundle for macOS on ARM: conda-forge's Python, which a shell script starts."""

import plistlib
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from ancon_tools._builder import conda
from ancon_tools._builder.optional import UNUSED_MODULES
from ancon_tools._builder.programs import cached
from ancon_tools._builder.targets import MACOS, OLDEST_MACOS
from ancon_tools._errors import ToolError

_PLATFORM = "osx-arm64"
_STARTER = """\
#!/bin/sh
runtime="${0%/*}/../Resources/runtime"
exec "$runtime/bin/python" -I "$runtime/boot.py" "$@"
"""


def add_runtime(bundle: Path, name: str, *, windowed: bool) -> Path:
    """Returns the executable, which is the same with a window or without."""
    key = (conda.PYTHON, Path(__file__).read_bytes(), sorted(UNUSED_MODULES))
    shutil.copytree(cached("macos", key, _fetch_python), bundle / MACOS.resources, dirs_exist_ok=True)
    return add_launcher(bundle, name)


def add_launcher(bundle: Path, name: str) -> Path:
    about = {
        "CFBundleExecutable": name,
        "CFBundleIdentifier": "ancon.game." + name.encode("punycode").hex(),
        "CFBundleInfoDictionaryVersion": "6.0",
        "CFBundleName": name,
        "CFBundlePackageType": "APPL",
        "LSApplicationCategoryType": "public.app-category.games",
        "LSArchitecturePriority": ["arm64"],  # A script has no architecture, and Finder would ask for Rosetta.
        "LSMinimumSystemVersion": OLDEST_MACOS,
        "NSHighResolutionCapable": True,
    }
    executable = bundle / "Contents" / "MacOS" / name
    executable.parent.mkdir(parents=True)
    executable.write_text(_STARTER, newline="\n")
    executable.chmod(0o755)
    (bundle / "Contents" / "Info.plist").write_bytes(plistlib.dumps(about))
    return executable


def add_openal(resources: Path, say: Callable[[str], None]) -> None:
    """Apple's own OpenAL lacks the extensions that the mixer needs."""
    try:
        shutil.copytree(cached("macos-openal", _PLATFORM, _fetch_openal), resources, dirs_exist_ok=True)
    except ToolError as error:
        say(f"Warning: The game will be silent unless its player runs `brew install openal-soft`. {error}")


def _fetch_python(folder: Path, scratch: Path) -> None:
    prefix, version = conda.create("Python for macOS", _PLATFORM, f"python={conda.PYTHON}", scratch), conda.PYTHON
    files, runtime = conda.original_files(prefix), folder / "runtime"
    modules = {
        path: path
        for path in files
        if (found := re.fullmatch(rf"lib/python{version}/lib-dynload/(\w+)\..*so", path))
        and found[1] not in UNUSED_MODULES
        and "test" not in found[1]
    }
    names = _copy_with_libraries({f"bin/python{version}": "bin/python", **modules}, files, runtime, "lib")
    conda.zip_library(prefix / "lib" / f"python{version}", runtime / "lib" / f"python{version.replace('.', '')}.zip")
    conda.copy_licences(prefix, names, folder / "licenses")


def _fetch_openal(folder: Path, scratch: Path) -> None:
    prefix = conda.create("OpenAL Soft for macOS", _PLATFORM, "openal-soft", scratch)
    wanted, files = {"lib/libopenal.1.dylib": "libopenal.dylib"}, conda.original_files(prefix)
    conda.copy_licences(
        prefix, _copy_with_libraries(wanted, files, folder / "runtime/openal", "."), folder / "licenses"
    )


def _copy_with_libraries(wanted: Mapping[str, str], files: Mapping[str, Path], folder: Path, beside: str) -> set[str]:
    """Copy each of `wanted` to its place, and all that they link to into `beside`. Returns their original names."""
    waiting, done = dict(wanted), set()
    while waiting:
        path, place = waiting.popitem()
        if path not in files:
            raise ToolError(f"conda-forge's packages for macOS lack {path}. Run `micromamba clean --all`, and retry.")
        done.add(path)
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(files[path], folder / place)
        for name in map(bytes.decode, re.findall(rb"@rpath/([\w.+-]+\.dylib)\0", files[path].read_bytes())):
            if f"lib/{name}" not in done:
                waiting.setdefault(f"lib/{name}", f"{beside}/{name}")
    return {Path(path).name for path in done}
