"""Paths that a server gives, which must not lead out of a client's assets."""

import re

from ancon import ArgumentError, check

_LONGEST = 240
# A drive, a stream, a share or a device on Windows; or any control character.
_FORBIDDEN = re.compile(r'[\\:*?"<>|\x00-\x1f\x7f]|(^|/)(con|prn|aux|nul|com\d|lpt\d|conin\$|conout\$) *(\.|/|$)', re.I)


def stays_in_assets(path: str) -> bool:
    """Whether a path stays inside the assets. Windows drops trailing dots and spaces from a name, so ".. " would escape
    too.
    """
    parts = path.split("/")
    return len(path) <= _LONGEST and not _FORBIDDEN.search(path) and all(part.strip(". ") for part in parts)


def check_prefab(value: object, what: str) -> str:
    path = check.text(value, what)
    if not stays_in_assets(path):
        raise ArgumentError(
            f"{what} is {path!r:.80}, which clients would refuse. Give a plain name, or a path from the assets' "
            "folder with forward slashes, such as 'props/crate.json'."
        )
    return path
