"""The process that converts one model. It opens no model files itself, and asks its parent for each."""

import os
import posixpath
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np

from ancon import AssetError
from ancon_models._convert import collada, messages, obj
from ancon_models._convert.assimp import Assimp
from ancon_models._convert.export import Exporter
from ancon_models._convert.fbx.motion import correct
from ancon_models._convert.glb import Glb
from ancon_models._convert.materials import Looks
from ancon_models._convert.source import Source

_MOST_MEMORY = 8 * 2**30
_OPTIONS = {"IMPORT_NO_SKELETON_MESHES": 1, "IMPORT_FBX_READ_ANIMATIONS": 0, "IMPORT_FBX_PRESERVE_PIVOTS": 1}


def convert(name: str, data: bytes, read: Callable[[str], bytes | None]) -> bytes:
    """`name` has no folder, and a suffix in lower case."""
    warnings: dict[str, None] = {}
    warn, assimp, own_name = warnings.setdefault, Assimp(), f"model{name[name.rfind('.') :]}"
    mended, folders = dict[str, bytes](), list[str]()
    if name.endswith(".obj"):
        data, mended[obj.LIBRARY], folders = obj.mended(name, data, read, warn)
    elif name.endswith(".dae"):
        data = collada.mended(data, warn)
    mended[own_name] = data

    def offer(path: str) -> bytes | None:
        path = posixpath.normpath(path.replace("\\", "/"))
        return (mended[path] or None) if path in mended else read(path) or read(posixpath.basename(path))

    def picture(path: str) -> bytes | None:
        return next(filter(None, (read(posixpath.join(folder, path)) for folder in (*folders, ""))), None)

    source = Source(assimp, assimp.load(own_name, offer, _OPTIONS))
    if name.endswith(".fbx"):
        correct(source, data, warn)
    if not source.takes and not any(node.meshes for node in source.nodes):
        warn("there are no meshes and no clips. Check what was selected for export.")
    glb = Glb()
    Exporter(source, glb, Looks(source, glb, name, picture, warn), warn).write()
    if warnings:
        glb.json["asset"]["extras"] = {"ancon_warnings": list(warnings)}
    return glb.finish()


def main() -> None:
    inbox, outbox = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not pass for a message.
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))

    @cache
    def read(relative: str) -> bytes | None:
        messages.send(outbox, messages.WANT, relative.encode(errors="replace"))
        kind, body = messages.receive(inbox)
        return body if kind == messages.FILE else None

    name, data = (messages.receive(inbox)[1] for _ in range(2))
    try:
        with np.errstate(all="ignore"):
            reply = messages.DONE, convert(name.decode(), data, read)
    except AssetError as error:
        reply = messages.REFUSED, str(error).encode(errors="replace")
    except Exception as error:  # Assimp passes on much that is damaged.
        reply = messages.REFUSED, f"it is damaged ({error!r:.200}). Export it again.".encode(errors="replace")
    messages.send(outbox, *reply)
    os._exit(0)  # Freeing a damaged scene could crash, and the answer is already sent.


if __name__ == "__main__":
    main()
