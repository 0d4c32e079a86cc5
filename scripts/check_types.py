"""Checks users' code with strict mypy and pyright: a new game and plugin, the showcase, and every public name."""

import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ANCON_KERNEL"] = "0"  # As `api` needs.

import api


def every_name() -> str:
    """Strict pyright reports any of these whose type is even partly unknown."""
    not_imported = ("ancon.check", "ancon.kernel", "ancon_ui.gui", "ancon_tools", "ancon_kernel", "ancon_wgpu")
    lines = [f"import {name}" for name in api.MODULES if name not in not_imported]
    for number, entry in enumerate(entry for name in api.MODULES for entry in api.entries(name)):
        owner, _, member = entry.path.rpartition(".")
        if entry.inherited or member.startswith("__"):
            continue
        home, _, short = owner.rpartition(".")
        if owner in api.MODULES or entry.shape.startswith("="):
            lines.append(f"print({entry.path})")
        else:
            generic = "[float]" * bool(inspect.getattr_static(getattr(api.module(home), short), "__parameters__", ()))
            lines.append(f"def use_{number}(one: {owner}{generic}) -> object: return one.{member}")
    return "\n".join(lines) + "\n"


def main() -> int:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for words in (["game"], ["--plugin", "wind"]):
            subprocess.run([sys.executable, "-m", "ancon", "new", *words], cwd=folder, check=True, capture_output=True)
        shutil.copytree(api.ROOT / "examples" / "showcase" / "lamplighter", folder / "lamplighter")
        (folder / "every_name.py").write_text(every_name(), "utf-8")
        paths = ["every_name.py", "game/main.py", "wind/src", "lamplighter"]
        (folder / "pyrightconfig.json").write_text(json.dumps({"include": paths, "typeCheckingMode": "strict"}))
        cache = f"--cache-dir={api.ROOT / '.mypy_cache'}"
        checks = (["mypy", "--strict", cache, *paths], ["pyright", "--pythonpath", sys.executable])
        return max(
            subprocess.run([sys.executable, "-m", *words], cwd=folder, check=False).returncode for words in checks
        )


if __name__ == "__main__":
    sys.exit(main())
