"""Compiles the kernel's C. The build hook calls it, and `ancon build` runs it to make the library for another system.

It imports only the standard library, since it runs before anything is installed.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Target(NamedTuple):
    triple: str  # zig's name for it.
    tag: str  # Of the wheel.
    system: str  # Its `sys.platform`.


TARGETS = {
    "linux-x86_64": Target("x86_64-linux-gnu.2.17", "manylinux_2_17_x86_64", "linux"),
    "linux-aarch64": Target("aarch64-linux-gnu.2.17", "manylinux_2_17_aarch64", "linux"),
    "windows-x86_64": Target("x86_64-windows-gnu", "win_amd64", "win32"),
    "macos-x86_64": Target("x86_64-macos.11.0", "macosx_11_0_x86_64", "darwin"),
    "macos-arm64": Target("aarch64-macos.11.0", "macosx_11_0_arm64", "darwin"),
}
# The marker keeps an install from failing on a machine for which zig has no wheel.
ZIG = (
    "ziglang>=0.17,<0.18; sys_platform in 'linux darwin win32' "
    "and platform_machine in 'x86_64 aarch64 arm64 AMD64 ARM64'"
)
# A fused multiply and add rounds once where NumPy rounds twice, so contraction would make results depend on the CPU.
_FLAGS = ("-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden")
# What the kernel may call in Windows' ucrtbase.dll. Each of the second list has a form for floats too.
_UCRT = "calloc free malloc memchr memcmp memcpy memmove memset qsort realloc strchr strcmp strcspn strlen strstr"
_UCRT_MATHS = "acos asin atan atan2 cbrt ceil cos exp exp2 expm1 floor fmax fmin fmod log log2 pow round sin tan trunc"
_PROBE = "#include <math.h>\n#include <stdlib.h>\nint main(void) { return EXIT_SUCCESS; }\n"
# Python's headers are the same on every system, but for pyconfig.h. This is what the stable ABI needs of it.
_CONFIG = """\
#pragma once
#ifdef __linux__
#define _POSIX_C_SOURCE 200809L
#endif
#include <errno.h>
#include <stddef.h>
#include <sys/types.h>
#include <wchar.h>
#define HAVE_SSIZE_T 1
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define SIZEOF_VOID_P __SIZEOF_POINTER__
#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
#ifdef _WIN32
#define MS_WINDOWS 1
#define MS_WIN64 1
#define HAVE_DECLSPEC_DLL 1
#define Py_ENABLE_SHARED 1
#else
#define HAVE_PTHREAD_H 1
#endif
"""


class CompileError(Exception):
    """The kernel cannot be compiled. The message is a cause and a fix."""


def headers() -> Path | None:
    """The folder of this Python's headers, if it has them."""
    folder = Path(sysconfig.get_path("include"))
    return folder if (folder / "Python.h").is_file() else None


def own_compiler() -> list[str] | None:
    """The command of the machine's compiler: CC, or else the first usual one. It must be able to link a program."""
    named = os.environ.get("CC")
    with TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text(_PROBE)
        for command in [shlex.split(named, posix=os.name != "nt")] if named else [["cc"], ["gcc"], ["clang"]]:
            try:
                _run([*command, "-std=c11", "probe.c", "-o", "probe"], Path(folder))
            except CompileError:
                continue
            return command
    return None


def compile_kernel(
    sources: Path, folder: Path, *, target: str | None = None, zig: Path | None = None, flags: Sequence[str] = ()
) -> Path:
    """Write the library into `folder`, and return it. `zig` is that program, if `ziglang` is not installed."""
    if target is not None and target not in TARGETS:
        raise CompileError(f"there is no target {target!r}; choose from {', '.join(TARGETS)}")
    if (include := headers()) is None:
        raise CompileError("Python's headers are missing; on Debian and Ubuntu, install python3-dev")
    compiler = None if target else own_compiler()
    zig_command = [str(zig)] if zig else [sys.executable, "-m", "ziglang"]
    if compiler is None:
        if zig is None and find_spec("ziglang") is None:
            lack = "ziglang is needed for another system; install it"
            raise CompileError(lack if target else "no C compiler works here; install gcc or clang")
        compiler = [*zig_command, "cc", "-s", "-mcpu=baseline"]
        if target is None and sysconfig.get_platform() == "win-amd64":
            target = "windows-x86_64"  # The same commands as from another system.

    system = TARGETS[target].system if target else sys.platform
    name = "_native.pyd" if system == "win32" else "_native.abi3.so"
    linking = {
        "win32": [str(Path(sys.base_prefix, "libs", "python3.lib"))],
        "darwin": ["-undefined", "dynamic_lookup"],
    }.get(system, ["-fPIC", "-lm"])
    with TemporaryDirectory() as scratch:
        work = Path(scratch)
        if target:
            compiler += ["-target", TARGETS[target].triple]
            include = shutil.copytree(include, work / "include", copy_function=shutil.copyfile)
            (include / "pyconfig.h").write_text(_CONFIG)
        else:
            compiler += shlex.split(os.environ.get("CFLAGS", ""))
        files = sorted(map(str, sources.absolute().glob("*.c")))
        compiler += [*_FLAGS, *flags, "-isystem", str(include)]
        if target and system == "win32":
            _build_for_windows(zig_command, compiler, files, include, work)
        else:
            _run([*compiler, "-shared", *files, *linking, "-o", name], work)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)  # It may be a hard link into an installer's cache.
        return Path(shutil.copy(work / name, folder))


def _build_for_windows(zig: list[str], command: list[str], files: list[str], include: Path, work: Path) -> None:
    """It links straight to Windows' own C library. Left to itself, zig would first spend minutes building MinGW's."""
    apart = [f"-fno-builtin-{name}" for name in ("sin", "cos", "sinf", "cosf")]  # Windows has no sincos.
    for number, file in enumerate(files):
        _run([*command, *apart, "-c", file, "-o", f"{number}.obj"], work)
    python = {name for file in include.glob("*.h") for name in re.findall(r"\b_?Py\w+", file.read_text("utf-8"))}
    maths = [name + suffix for name in _UCRT_MATHS.split() for suffix in ("", "f")]
    for library, names in {"python3": python, "ucrtbase": [*_UCRT.split(), *maths], "ntdll": ["__chkstk"]}.items():
        (work / f"{library}.def").write_text("\n".join([f"LIBRARY {library}.dll", "EXPORTS", *sorted(names)]))
        _run([*zig, "dlltool", "-m", "i386:x86-64", "-d", f"{library}.def", "-l", f"{library}.lib"], work)
    parts = sorted(file.name for file in work.iterdir() if file.suffix in (".obj", ".lib"))
    options = ["-dll", "-noentry", "-nodefaultlib", "-Brepro", "-alternatename:___chkstk_ms=__chkstk"]
    _run([*zig, "lld-link", *options, *parts, "-out:_native.pyd"], work)


def _run(command: list[str], folder: Path) -> None:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    except OSError as error:
        raise CompileError(f"{command[0]} does not start: {error.strerror}; name another compiler in CC") from None
    if done.returncode:
        lines = (done.stderr + done.stdout).splitlines()
        first = next((line for line in lines if "error" in line), lines[-1] if lines else f"status {done.returncode}")
        failure = CompileError(f"{Path(command[0]).name} failed with {first.strip()!r}; check CC and CFLAGS")
        failure.add_note("\n".join(lines))
        raise failure


def _main() -> None:
    parser = argparse.ArgumentParser(description="Compile the C that is installed with this package.")
    parser.add_argument("folder", type=Path, help="where the library goes")
    parser.add_argument("--target", choices=TARGETS, help="by default, this machine")
    parser.add_argument("--zig", type=Path, help="the zig program")
    parser.add_argument("--flags", type=shlex.split, default=(), help="more for the compiler")
    try:
        compile_kernel(Path(__file__).with_name("c"), **vars(parser.parse_args()))
    except CompileError as error:
        sys.exit("\n".join([*getattr(error, "__notes__", ()), f"The kernel cannot be compiled: {error}."]))


if __name__ == "__main__":
    _main()
