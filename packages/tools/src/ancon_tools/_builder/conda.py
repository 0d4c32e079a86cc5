"""The licences of what a build takes from a conda environment."""

import json
import shutil
from collections.abc import Set
from pathlib import Path, PurePosixPath


def copy_licences(prefix: Path, shipped: Set[str], licences: Path) -> set[str]:
    """Copy the terms of each package in `prefix` that has a file by one of these names. Returns the names found."""
    found: set[str] = set()
    for file in prefix.glob("conda-meta/*.json"):
        record = json.loads(file.read_text("utf-8"))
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
