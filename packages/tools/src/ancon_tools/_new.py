"""Makes a game or a plugin from the folders in _templates."""

import json
import keyword
import math
import re
import struct
import sys
import unicodedata
import wave
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ancon import atomic_replace
from ancon_tools._drafts import PREFIX, draft
from ancon_tools._errors import ToolError

_TEMPLATES = Path(__file__).with_name("_templates")
_PACKAGES = {
    "game": (
        "ancon-core",
        "ancon-scene",
        "ancon-render",
        "ancon-render-gl",
        "ancon-render-wgpu",
        "ancon-physics",
        "ancon-audio",
        "ancon-ui",
        "ancon-save",
    ),
    "plugin": ("ancon-core",),
}


def make_project(folder: Path, kind: Literal["game", "plugin"]) -> list[str]:
    """Returns the packages that it needs and that are not installed."""
    folder = folder.resolve()
    try:
        is_there = folder.exists()
        if is_there and (not folder.is_dir() or any(map(_is_in_the_way, folder.iterdir()))):
            raise ToolError(f"{folder} exists already. Choose another name, or move that away.")
        words = _substitutions(folder.name, kind)
        # An empty folder may be the working directory or a mount point, so it is filled and not replaced.
        with draft(folder if is_there else folder.parent) as scratch:
            _write(scratch / "new", kind, words)
            if is_there:
                _move_all(scratch / "new", folder)
            else:
                atomic_replace(scratch / "new", folder)
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "its name is not valid Unicode"
        raise ToolError(f"{folder} cannot be made: {reason}. Choose another place.") from None
    return [package for package in _PACKAGES[kind] if not any(metadata.distributions(name=package))]


def _is_in_the_way(path: Path) -> bool:
    return path.name not in (".git", ".venv") and not path.name.startswith(PREFIX)


def _write(folder: Path, kind: str, words: dict[str, str]) -> None:
    for template in (_TEMPLATES / kind).rglob("*.in"):
        path = template.relative_to(_TEMPLATES / kind).with_suffix("").as_posix()
        file = folder / path.replace("gitignore", ".gitignore").replace("MODULE", words["module"])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(Template(template.read_text("utf-8")).substitute(words), "utf-8")
    if kind == "game":
        _write_chime(folder / "assets" / "coin.wav")


def _move_all(source: Path, folder: Path) -> None:
    items = list(source.iterdir())
    try:
        for item in items:
            atomic_replace(item, folder / item.name)
    except BaseException:
        for item in items:
            if not item.exists():
                atomic_replace(folder / item.name, item)
        raise


def _substitutions(title: str, kind: str) -> dict[str, str]:
    """What the templates' $names stand for."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", title) if not unicodedata.combining(letter))
    parts = re.findall("[a-z0-9]+", plain.lower())
    module = "_".join(parts)
    if kind == "plugin":
        taken = {entry.name for entry in metadata.entry_points(group="ancon.plugins")}
        if not module.isidentifier() or keyword.iskeyword(module):
            raise ToolError(f"{title!r} cannot name a Python package. Choose a name such as 'day-cycle'.")
        if module in sys.stdlib_module_names or _is_installed(module) or "-".join(parts) in taken:
            raise ToolError(f"{title!r} is the name of an installed module or plugin. Choose another.")
    # The kernel is optional, and if it is not installed we cannot say where it is to be had.
    packages = [*_PACKAGES[kind], *["ancon-kernel"] * (kind == "game" and _is_installed("ancon_kernel"))]
    origins = {package: origin(package) for package in (*packages, *["ancon-tools"] * (kind == "game"))}
    return {
        "title": json.dumps(title, ensure_ascii=False),
        "name": "-".join(parts) or "game",
        "module": module,
        "Name": "".join(part.capitalize() for part in parts),
        "dependencies": "".join(f'\n    "{package}>={_version(package)},<0.2",' for package in packages),
        "sources": "".join(f"{package} = {_uv_source(url)}\n" for package, url in origins.items() if url),
        "core": json.dumps(f"ancon-core @ {origins['ancon-core']}" if origins["ancon-core"] else "ancon-core"),
    }


def _version(package: str) -> str:
    """The installed version, since a project that is written against it may not run on an earlier one."""
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "0.1"


def _is_installed(module: str) -> bool:
    spec = find_spec(module)
    return spec is not None and spec.origin is not None  # With no origin it is just a folder, perhaps this one.


def origin(package: str) -> str | None:
    """The URL that a package was installed from. Ancon is not on PyPI, so a new project must say where it is."""
    try:
        record = json.loads(metadata.distribution(package).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    url: str | None = record.get("url")
    if source := record.get("vcs_info"):
        url = f"{source['vcs']}+{url}@{source['commit_id']}"
    return f"{url}#subdirectory={record['subdirectory']}" if record.get("subdirectory") else url


def _uv_source(url: str) -> str:
    url, _, subdirectory = url.partition("#subdirectory=")
    if url.startswith("git+"):
        fields = dict(zip(("git", "rev"), url.removeprefix("git+").rsplit("@", 1), strict=True))
    else:
        fields = {"path": url2pathname(urlsplit(url).path)} if url.startswith("file:") else {"url": url}
    fields |= {"subdirectory": subdirectory} if subdirectory else {}
    settings = [f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in fields.items()]
    if "path" in fields and not url.endswith((".whl", ".tar.gz", ".zip")):
        settings.append("editable = true")  # As a checkout's packages are to each other. uv refuses a mixture.
    return "{ " + ", ".join(settings) + " }"


def _write_chime(path: Path) -> None:
    rate = 22_050
    times = (number / rate for number in range(rate * 3 // 10))
    samples = [round(12_000 * math.exp(-14 * t) * math.sin(math.tau * (988 if t < 0.07 else 1319) * t)) for t in times]
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, rate, len(samples), "NONE", ""))
        sound.writeframes(struct.pack(f"={len(samples)}h", *samples))
