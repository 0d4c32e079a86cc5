"""Fetches packages for another system from conda-forge, and gathers the licences of the parts that a build ships."""

import json
import shutil
import sys
import zipfile
from collections.abc import Iterator, Set
from pathlib import Path, PurePosixPath
from typing import Any

from ancon_tools._builder.optional import UNUSED_MODULES
from ancon_tools._builder.programs import run
from ancon_tools._errors import ToolError

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"  # Ours, so that bytecode compiled here runs there.


def create(what: str, platform: str, package: str, scratch: Path) -> Path:
    """Returns the prefix that it was installed in."""
    micromamba, prefix = shutil.which("micromamba"), scratch / "prefix"
    if micromamba is None:
        raise ToolError(f"{what} is fetched with micromamba, which is not on PATH. Install micromamba.")
    where = ("--prefix", prefix, "--platform", platform, "--override-channels", "--channel", "conda-forge")
    run(f"fetch {what}", micromamba, "create", "--yes", "--quiet", *where, package)
    return prefix


def original_files(prefix: Path) -> dict[str, Path]:
    """Each installed file, as it is in its package. Installing writes the prefix into some, which breaks signatures."""
    return {
        path: Path(record["extracted_package_dir"], path) for record in _records(prefix) for path in record["files"]
    }


def zip_library(library: Path, archive: Path) -> None:
    """Python's standard library, as bytecode."""
    with zipfile.PyZipFile(str(archive), "w", zipfile.ZIP_DEFLATED) as zipped:
        for module in sorted(library.iterdir()):
            if module.stem not in UNUSED_MODULES and (module.suffix == ".py" or (module / "__init__.py").exists()):
                zipped.writepy(str(module), filterfunc=lambda path: Path(path).name != "test")


def copy_licences(prefix: Path, shipped: Set[str], licences: Path) -> set[str]:
    """Copy the terms of each package in `prefix` that has a file by one of these names. Returns the names found."""
    found: set[str] = set()
    for record in _records(prefix):
        if names := {PurePosixPath(path).name for path in record.get("files", ())} & shipped:
            found |= names
            folder, unpacked = licences / record["name"], record.get("extracted_package_dir")
            if unpacked and (texts := Path(unpacked, "info", "licenses")).is_dir():
                shutil.copytree(texts, folder, dirs_exist_ok=True)
            else:  # It has no such file, or conda's cache was cleared.
                folder.mkdir(parents=True, exist_ok=True)
                notice = f"Name: {record['name']}\nVersion: {record['version']}\nLicense: {record.get('license')}\n"
                (folder / "NOTICE.txt").write_text(notice, "utf-8")
    return found


def _records(prefix: Path) -> Iterator[dict[str, Any]]:
    return (json.loads(file.read_text("utf-8")) for file in prefix.glob("conda-meta/*.json"))
