"""The parts of Python and Pillow that a build leaves out: always, or if none of its source code mentions them."""

import re
from pathlib import Path

UNUSED_MODULES = frozenset(
    {"antigravity", "distutils", "ensurepip", "idlelib", "lib2to3", "pydoc_data", "test", "this", "venv"}
    | {"_tkinter", "tkinter", "turtle", "turtledemo", "_curses", "_curses_panel", "curses", "nis"}
    | {"_dbm", "_gdbm", "readline"}  # Their libraries are under the GPL.
)
# Each pattern shows a use in source code. With no match, its files are removed from runtime/, on any system.
_PARTS = {
    rb"\bssl\b|urlopen|urlretrieve|HTTPS|_SSL|_TLS|starttls|xmlrpc|scrypt\b|pbkdf2|hashlib\.new": (
        "libssl*",
        "libcrypto*",
        "lib/libssl*",
        "lib/libcrypto*",
        "DLLs/_ssl.*",
        "**/lib-dynload/_ssl.*",
        "DLLs/_hashlib.*",  # hashlib has the usual digests without it.
        "**/lib-dynload/_hashlib.*",
    ),
    rb"sqlite3|\bshelve\b|\bdbm\b": ("*sqlite3*", "lib/*sqlite3*", "DLLs/_sqlite3.*", "**/lib-dynload/_sqlite3.*"),
    rb"ImageCms": ("packages/PIL/_imagingcms.*", "packages/pillow.libs/liblcms*"),
    rb"ImageDraw|ImageFont": (
        "packages/PIL/_imagingft.*",
        "packages/pillow.libs/libfreetype*",
        "packages/pillow.libs/libharfbuzz*",
        "packages/pillow.libs/libbrotli*",  # Only FreeType links to these two.
        "packages/pillow.libs/libpng*",
    ),
}


def drop_unused(build: Path) -> None:
    """Call this once NumPy and Pillow are bytecode only, since their source mentions all of these parts."""
    unused = dict(_PARTS)
    for source in build.rglob("*.py"):
        if source.is_relative_to(build / "runtime" / "packages" / "ancon_scene"):
            continue  # It draws text with Pillow's bitmap font, which needs none of these.
        text = source.read_bytes()
        unused = {words: files for words, files in unused.items() if not re.search(words, text)}
    for pattern in (pattern for patterns in unused.values() for pattern in patterns):
        for file in list((build / "runtime").glob(pattern)):
            file.unlink()
