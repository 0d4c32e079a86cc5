"""The runtime for the system that we are on: this Python and its standard library, frozen by PyInstaller.

It holds no package, so it is the same for every game and is made once. Packages are copied whole beside it,
with their data and entry points, which PyInstaller's search of imports would miss.
"""

import re
import shutil
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from ancon import atomic_replace
from ancon_tools._builder import conda
from ancon_tools._builder.fast_gpu import ask_for_the_fast_gpu
from ancon_tools._builder.optional import UNUSED_MODULES
from ancon_tools._builder.packages import copy_own_licence, strip
from ancon_tools._builder.programs import cached, run
from ancon_tools._errors import ToolError

# Graphics drivers load these too, and fail on copies older than the system's.
_SYSTEM_LIBRARIES = ("libgcc_s.so*", "libstdc++.so*", "libz.so*")
_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so.*")
_STARTER = """\
import multiprocessing, os, runpy, sys
boot = runpy.run_path(os.path.join(sys._MEIPASS, "boot.py"))
boot["add_paths"]()
multiprocessing.freeze_support()
boot["main"]()
"""


def add_runtime(build: Path, name: str, *, windowed: bool) -> Path:
    """Returns the executable."""
    windowed &= sys.platform == "win32"  # Only there does a program say whether it wants a console.
    recipe = (Path(__file__).read_bytes(), sorted(UNUSED_MODULES), windowed)
    key = (sys.version, sys.base_prefix, metadata.version("pyinstaller"), recipe)
    runtime = cached(sys.platform, key, lambda folder, scratch: _freeze(folder, scratch, windowed))
    shutil.copytree(
        runtime, build, dirs_exist_ok=True, ignore=lambda at, _: ["game", "game.exe"] * (at == str(runtime))
    )
    suffix = ".exe" * (sys.platform == "win32")
    executable = Path(shutil.copy(runtime / f"game{suffix}", build / f"{name}{suffix}"))
    if windowed:
        ask_for_the_fast_gpu(executable)
    return executable


def add_openal(build: Path, say: Callable[[str], None]) -> None:
    """Copy Linux's OpenAL and what it links to. The game falls back to these if a player has none."""
    listing = run("list the system's libraries", shutil.which("ldconfig") or "/sbin/ldconfig", "-p")
    wanted = re.search(r"libopenal\.so\.1 \(libc6,(?:x86-64|AArch64).*=> (.+)", listing)
    if wanted is None:
        raise ToolError("The game has sound, and there is no OpenAL here to give players. Install libopenal1.")
    folder = build / "runtime" / "openal"
    folder.mkdir()
    for library in map(Path, (wanted[1], *re.findall(r"=> (/.+) \(", run("inspect OpenAL", "ldd", wanted[1])))):
        if not _GLIBC.fullmatch(library.name):
            shutil.copyfile(library, folder / library.name)
            _copy_system_licence(library.name, build / "licenses")


def _freeze(folder: Path, scratch: Path, windowed: bool) -> None:
    (scratch / "game.py").write_text(_STARTER)
    library = Path(sysconfig.get_path("stdlib"))
    options = ["--name=game", "--contents-directory=runtime", "--noupx"]
    options += ["--windowed"] * windowed
    for module in sorted(sys.stdlib_module_names - UNUSED_MODULES):
        options.append(f"--hidden-import={module}")
        for file in sorted((library / module).rglob("*.py")):
            parts = file.relative_to(library).with_suffix("").parts
            if not {"test", "__main__"} & set(parts):
                options.append(f"--hidden-import={'.'.join(parts).removesuffix('.__init__')}")
    options += [f"--exclude-module={module}" for module in sorted({*UNUSED_MODULES, "setuptools", "_distutils_hack"})]
    # In a file, since the options are longer than Windows lets a command be.
    (scratch / "freeze.py").write_text(
        f"import PyInstaller.__main__\nPyInstaller.__main__.run({[*options, 'game.py']})"
    )
    run("freeze Python", sys.executable, "-P", "freeze.py", cwd=scratch)
    atomic_replace(scratch / "dist" / "game", folder)

    runtime, licences = folder / "runtime", folder / "licenses"
    (licences / "python").mkdir(parents=True)
    for place in (library / "LICENSE.txt", *Path(sys.base_prefix).glob("LICENSE*.txt")):
        if place.is_file():
            shutil.copyfile(place, licences / "python" / "LICENSE.txt")
    copy_own_licence("pyinstaller", licences / "pyinstaller")  # The executable is its bootloader.
    if sys.platform == "linux":
        for pattern in _SYSTEM_LIBRARIES:
            for file in runtime.glob(pattern):
                file.unlink()
        strip([file for file in runtime.rglob("*.so*") if not file.is_symlink()])
    libraries = {file.name for pattern in ("lib*.so*", "*.dll") for file in runtime.glob(pattern)}
    libraries -= conda.copy_licences(Path(sys.base_prefix), libraries, licences)
    for name in libraries if sys.platform == "linux" else ():
        if not name.startswith("libpython"):
            _copy_system_licence(name, licences)


def _copy_system_licence(library: str, licences: Path) -> None:
    """Copy a system library's licence. This works only on Debian and its derivatives, where its place is known."""
    with suppress(ToolError, FileNotFoundError):
        package = run("find a library's package", "dpkg-query", "--search", f"*/{library}").partition(":")[0]
        text = Path("/usr/share/doc", package, "copyright").read_bytes()
        (licences / package).mkdir(parents=True, exist_ok=True)
        (licences / package / "copyright").write_bytes(text)
