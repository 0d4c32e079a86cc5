"""Drops the large native parts of Python and Pillow that none of a build's source code speaks of."""

import re
from pathlib import Path

# The words that show a use, and the files in runtime/ that go without one, on either system.
_PARTS = {
    rb"\bssl\b|urlopen|urlretrieve|HTTPS|_SSL|_TLS|starttls|xmlrpc|scrypt\b|pbkdf2|hashlib\.new": (
        "libssl*",
        "libcrypto*",
        "*/_ssl.*",
        "*/lib-dynload/_ssl.*",
        "*/_hashlib.*",  # hashlib has the usual digests without it.
        "*/lib-dynload/_hashlib.*",
    ),
    rb"sqlite3|\bshelve\b|\bdbm\b": ("*sqlite3*", "*/_sqlite3.*", "*/lib-dynload/_sqlite3.*"),
    rb"ImageCms": ("packages/PIL/_imagingcms.*", "packages/pillow.libs/liblcms*"),
}


def drop_unused(build: Path) -> None:
    """Call it once NumPy and Pillow, which name all of these, are bytecode alone."""
    unused = dict(_PARTS)
    for source in build.rglob("*.py"):
        text = source.read_bytes()
        unused = {words: files for words, files in unused.items() if not re.search(words, text)}
    for pattern in (pattern for patterns in unused.values() for pattern in patterns):
        for file in list((build / "runtime").glob(pattern)):
            file.unlink()
