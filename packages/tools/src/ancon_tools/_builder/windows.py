"""The Windows runtime, made on Linux: conda-forge's Python, and distlib's launcher as the game's executable."""

import io
import shutil
import zipfile
from importlib.resources import files
from pathlib import Path

from ancon_tools._builder import conda
from ancon_tools._builder.fast_gpu import ask_for_the_fast_gpu
from ancon_tools._builder.optional import UNUSED_MODULES
from ancon_tools._builder.packages import copy_own_licence
from ancon_tools._builder.programs import cached

_BESIDE_PYTHON = ("python*.exe", "python3*.dll", "vcruntime140*.dll", "msvcp140*.dll", "ucrtbase.dll")
_LIBRARIES = ("ffi", "libbz2", "libcrypto", "libexpat", "liblzma", "libmpdec", "libssl", "sqlite3", "zlib.", "zstd.")
_STARTER = """\
import os, runpy, sys
boot = runpy.run_path(os.path.join(os.path.dirname(sys.executable), "boot.py"))
boot["add_paths"]()
boot["main"]()
"""


def add_runtime(build: Path, name: str, *, windowed: bool) -> Path:
    """Returns the executable."""
    key = (conda.PYTHON, Path(__file__).read_bytes(), sorted(UNUSED_MODULES))
    shutil.copytree(cached("windows", key, _fetch), build, dirs_exist_ok=True)
    launcher, python = ("w64.exe", "pythonw.exe") if windowed else ("t64.exe", "python.exe")
    if windowed:
        ask_for_the_fast_gpu(build / "runtime" / python)  # The launcher only starts it.
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as starter:
        starter.writestr(zipfile.ZipInfo("__main__.py"), _STARTER)
    copy_own_licence("distlib", build / "licenses" / "distlib")
    executable = build / f"{name}.exe"
    shebang = f"#!<launcher_dir>\\runtime\\{python} -I\n".encode()
    executable.write_bytes(files("distlib").joinpath(launcher).read_bytes() + shebang + archive.getvalue())
    return executable


def _fetch(folder: Path, scratch: Path) -> None:
    prefix, runtime = (
        conda.create("Python for Windows", "win-64", f"python={conda.PYTHON}", scratch),
        folder / "runtime",
    )
    (runtime / "DLLs").mkdir(parents=True)
    for file in (
        *(file for pattern in _BESIDE_PYTHON for file in prefix.glob(pattern)),
        *(file for file in prefix.glob("Library/bin/*.dll") if file.name.startswith(_LIBRARIES)),
    ):
        shutil.copyfile(file, runtime / file.name)
    for file in prefix.glob("DLLs/*.pyd"):
        if file.stem not in UNUSED_MODULES and "test" not in file.stem:
            shutil.copyfile(file, runtime / "DLLs" / file.name)

    stem = f"python{conda.PYTHON.replace('.', '')}"
    (runtime / f"{stem}._pth").write_text(f"{stem}.zip\nDLLs\n")  # Python then ignores the registry and environment.
    conda.zip_library(prefix / "Lib", runtime / f"{stem}.zip")
    conda.copy_licences(prefix, {file.name for file in runtime.iterdir() if file.is_file()}, folder / "licenses")
