"""Finding the files that a robot's file names."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ancon import AssetError, AssetFile, AssetNotFoundError
from ancon_robots._files.xml import Element

_MAX_LEVELS = 4  # How far above its robot a package's folder may be.
_MAX_FOLDERS = 8  # How many trailing parts of another machine's path are searched for here.
_NON_RELATIVE = re.compile(r"(package|model|file)://|\$\(find\s+([^)\s]+)\)|[a-z]:|/", re.IGNORECASE)
_URL = re.compile(r"(?!package:|model:|file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)


def find_file(element: Element, path: str, *beside: AssetFile) -> AssetFile:
    """Find a file that a robot names.

    As with a model's side files, a URL is never fetched, and an absolute path is never opened as it stands.
    """
    if _URL.match(path):
        element.fail(f"names the URL {path!r:.200}, and none is ever fetched. Put the file beside the robot.")
    for file in beside:
        for name in dict.fromkeys((path, unquote(path))):
            for relative in _candidates(name.replace("\\", "/"), file):
                try:
                    return file.sibling(relative)
                except AssetError:
                    continue
    raise AssetNotFoundError(
        f"{element.file.path!r} cannot be read: on line {element.line}, <{element.tag}> names {path!r:.200}, which is "
        "missing. Put it there, relative to the robot; a package's folder may lie beside the robot or above it."
    )


def _candidates(path: str, file: AssetFile) -> Iterator[str]:
    start = _NON_RELATIVE.match(path)
    if start is None:
        yield path
        return
    parts = [part for part in posixpath.normpath(f"/{start[2] or ''}/{path[start.end() :]}").split("/") if part]
    parts = [part for part in parts[-_MAX_FOLDERS:] if ":" not in part]
    # A file that was found among the assets looks no higher than their folder.
    levels = min(_MAX_LEVELS, file.path.count("/")) if not file.path.startswith("..") else 0
    # The longest match wins, since a package is often unpacked under another name.
    for first in range(len(parts)):
        for level in range(levels + 1):
            yield "../" * level + "/".join(parts[first:])
