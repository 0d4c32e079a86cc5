"""Fills a build's folder of packages: whole distributions, less what no game uses."""

import csv
import py_compile
import shutil
import sys
import warnings
from collections import Counter
from contextlib import suppress
from importlib import metadata
from pathlib import Path, PurePath
from py_compile import PycInvalidationMode

from packaging.utils import canonicalize_name
from uv import find_uv_bin

from ancon_tools._builder.choosing import Needs, source_folder
from ancon_tools._builder.programs import run
from ancon_tools._builder.targets import Target
from ancon_tools._errors import ToolError

_UNUSED = (
    "bin",
    "*.dist-info/direct_url.json",  # It holds paths of the machine that built the game.
    "*.dist-info/uv_*.json",
    "*.dist-info/sboms",
    ".lock",
    "**/*.pyi",
    "**/*.pdb",
    "ancon_*/conformance*",
    "numpy/**/tests",
    "numpy/**/*.a",
    "numpy/**/*.lib",
    "numpy/**/*.pxd",
    "numpy/conftest.py",  # These six serve only NumPy's own tests.
    "numpy/_core/_simd.*",
    "numpy/_core/_rational_tests.*",
    "numpy/_core/_operand_flag_tests.*",
    "numpy/_core/_struct_ufunc_tests.*",
    "numpy/_core/_umath_tests.*",
    "numpy/_core/include",
    "numpy/distutils",
    "numpy/f2py/src",
    "numpy/random/_examples",
    "numpy/doc",
    "numpy/_pyinstaller",
    "cffi/*.h",  # For compiling extensions.
    "pyglm-stubs",
    "PIL/_avif*",  # Pillow treats AVIF as optional, and it is a third of its size.
    "pillow.libs/libavif*",
    "PIL/_imagingtk*",
    "font_roboto/files/Roboto-*Italic.ttf",
    "font_roboto/files/Roboto-Black.ttf",
    "font_roboto/files/Roboto-Light.ttf",
    "font_roboto/files/Roboto-Medium.ttf",
    "font_roboto/files/Roboto-Thin.ttf",
    "xr/api_layer/*/*_api_dump.*",  # These layers are for developers, and take 200 MB.
    "xr/api_layer/*/*_validation.*",
    "xr/library/*openxr_loader*",
    "OpenGL/DLLS",
)
# Large, and known not to read their own source.
_BYTECODE_ONLY = ("numpy", "PIL", "OpenGL", "cffi", "pycparser", "packaging", "bs4", "soupsieve")
_NATIVE_ON_TARGET = {("pyopenal", "windows")}  # It is pure Python here, and its Windows wheel holds OpenAL Soft.
_LICENCE_WORDS = ("licen", "copying", "notice", "authors")


def install(needs: Needs, site: Path, target: Target) -> None:
    """Copy what is installed here. For another system, fetch the same versions of what is not pure Python."""
    site.mkdir(parents=True)
    fetch: list[str | Path] = []
    for name, distribution in needs.installed.items():
        if folder := source_folder(distribution):
            fetch += [folder, "--reinstall-package", name]
        elif target.cross and ((name, target.name) in _NATIVE_ON_TARGET or not _is_pure(distribution)):
            fetch += [f"{name}=={distribution.version}", "--only-binary", name]
        else:
            _copy(distribution, site)
    uv: list[str | Path] = [find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", site]
    uv += ["--link-mode", "copy", "--no-sources"]  # Files get stripped, which must not reach uv's cache.
    uv += ["--python-platform", target.wheels] * target.cross
    if fetch:
        run("gather the game's packages", *uv, "--no-deps", *fetch, cwd=site)
    if needs.foreign:
        run(f"gather what only {target.title} needs", *uv, "--only-binary", ":all:", *needs.foreign, cwd=site)


def copy_file(source: Path, copy: Path) -> None:
    """Keep the executable bit. Other permissions are dropped, so that the copy can be stripped, shared and deleted."""
    shutil.copyfile(source, copy)
    if source.stat().st_mode & 0o100:
        copy.chmod(0o755)


def trim(site: Path, target: Target) -> None:
    system = f"{target.name}_{target.machine}"
    libraries = (file for kind in ("so", "dll", "dylib") for file in site.glob(f"xr/*/*/*.{kind}"))
    other_systems = [file for file in libraries if file.parent.name != system]
    for path in (*other_systems, *(path for pattern in _UNUSED for path in list(site.glob(pattern)))):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    if target.name == "linux":
        for distribution in metadata.distributions(path=[str(site)]):
            files = _files(distribution, site)
            # auditwheel rewrites the libraries of a wheel that has a .libs folder, and strip then corrupts them.
            if not any(file.parent.suffix == ".libs" for file in files):
                strip([file for file in files if file.suffix == ".so" and file.name.count(".") > 1])


def strip(libraries: list[Path]) -> None:
    """Drop debugging symbols, which are 35 of PyGLM's 40 MB."""
    if libraries and (program := shutil.which("strip")):
        run("strip the libraries", program, "--strip-unneeded", *libraries)


def compile_modules(folder: Path) -> None:
    """The bytecode ignores files' dates, which copying a build changes, and holds no path of this machine."""
    for source in list(folder.rglob("*.py")):
        name = source.relative_to(folder)
        alone = name.parts[0] in _BYTECODE_ONLY
        bytecode = source.with_suffix(".pyc") if alone else _cached(source)
        with warnings.catch_warnings(action="ignore"), suppress(py_compile.PyCompileError):  # Such as a template.
            py_compile.compile(str(source), str(bytecode), str(name), True, 0, PycInvalidationMode.CHECKED_HASH)
            if alone:
                source.unlink()


def copy_licences(site: Path, licences: Path) -> None:
    copy_own_licence("ancon-tools", licences / "ancon")  # All of Ancon's packages have the same terms.
    for distribution in metadata.distributions(path=[str(site)]):
        name, about = canonicalize_name(distribution.name), distribution.metadata
        folder = licences / name
        folder.mkdir(parents=True)
        texts = [file for file in _files(distribution, site) if _is_licence(file)]
        for number, file in enumerate(texts):
            shutil.copyfile(file, folder / (f"{number}-{file.name}" if (folder / file.name).exists() else file.name))
            if ".dist-info/" in file.as_posix():  # One copy is enough.
                file.unlink()
        if not texts:
            fields = ("Name", "Version", "Author", "Home-page", "Project-URL", "License-Expression", "License")
            lines = [f"{key}: {value}" for key in fields for value in about.get_all(key, [])]
            lines += [each for each in about.get_all("Classifier", []) if each.startswith("License")]
            (folder / "NOTICE.txt").write_text("\n".join(lines) + "\n", "utf-8")


def copy_own_licence(package: str, folder: Path) -> None:
    """Copy the terms of a package that is installed here."""
    for file in metadata.files(package) or ():
        if _is_licence(Path(file)) and file.parts[0].endswith(".dist-info"):
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.locate(), folder / file.name)


def sizes(site: Path) -> Counter[str]:
    """Bytes by distribution, with its bytecode."""
    counts: Counter[str] = Counter()
    for distribution in metadata.distributions(path=[str(site)]):
        files = _listed(distribution, site)
        files += [each for file in files if file.suffix == ".py" for each in (_cached(file), file.with_suffix(".pyc"))]
        counts[canonicalize_name(distribution.name)] = sum(file.stat().st_size for file in files if file.exists())
    return counts


def _cached(source: Path) -> Path:
    return source.parent / "__pycache__" / f"{source.stem}.{sys.implementation.cache_tag}.pyc"


def _listed(distribution: metadata.Distribution, site: Path) -> list[Path]:
    """The files in its RECORD.

    From Python 3.12, `distribution.files` omits a source file that was replaced by bytecode.
    """
    rows = csv.reader((distribution.read_text("RECORD") or "").splitlines())
    return [site / row[0] for row in rows if row and _is_shipped(PurePath(row[0]))]


def _files(distribution: metadata.Distribution, site: Path) -> list[Path]:
    return [file for file in _listed(distribution, site) if file.is_file()]


def _is_shipped(file: PurePath) -> bool:
    return not {"..", "__pycache__"} & set(file.parts)


def _is_licence(file: Path) -> bool:
    named = file.name.lower().startswith(_LICENCE_WORDS) or ".dist-info/licenses/" in file.as_posix()
    return named and file.suffix not in (".py", ".pyc")


def _is_pure(distribution: metadata.Distribution) -> bool:
    tags = [line for line in (distribution.read_text("WHEEL") or "").splitlines() if line.startswith("Tag:")]
    return bool(tags) and all(tag.endswith("-any") for tag in tags)


def _copy(distribution: metadata.Distribution, site: Path) -> None:
    if distribution.files is None:
        raise ToolError(f"{distribution.name} was installed with no list of its files. Reinstall it with pip or uv.")
    for file in filter(_is_shipped, distribution.files):
        if (source := Path(file.locate())).is_file():
            (site / file).parent.mkdir(parents=True, exist_ok=True)
            copy_file(source, site / file)
