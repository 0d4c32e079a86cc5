"""The process that converts one model. It opens no model files itself, and asks its parent for each."""

import os
import posixpath
import sys
from contextlib import suppress
from functools import cache

import numpy as np

from ancon import AssetError
from ancon_models._convert import messages
from ancon_models._convert.collada.reader import read_collada
from ancon_models._convert.export import Exporter
from ancon_models._convert.fbx.reader import read_fbx
from ancon_models._convert.glb import Glb
from ancon_models._convert.materials import MaterialWriter
from ancon_models._convert.obj import read_obj
from ancon_models._convert.source import Read

_MAX_MEMORY = 8 * 2**30
# A new Blender scene has one light, by either name, which is exported with most models.
_UNASKED_LIGHTS: tuple[list[str], ...] = ([], ["Light (light)"], ["Lamp (light)"])


def convert(name: str, data: bytes, read: Read) -> bytes:
    """`name` has no folder, and a suffix in lower case."""
    warnings: dict[str, None] = {}
    warn, folders = warnings.setdefault, list[str]()
    if name.endswith(".obj"):
        source, folders = read_obj(name, data, read, warn)
    else:
        source = read_fbx(data, warn) if name.endswith(".fbx") else read_collada(data, warn)

    def image(path: str) -> bytes | None:
        return next(filter(None, (read(posixpath.join(folder, path)) for folder in (*folders, ""))), None)

    if not source.takes and not any(node.meshes for node in source.nodes):
        warn("there are no meshes and no clips. Check what was selected for export.")
    if [node.name for node in source.nodes if node.light] not in _UNASKED_LIGHTS:
        warn("its lights start disabled, as the format gives brightness no unit. Set and enable each.")
    glb = Glb()
    materials = MaterialWriter(glb, name, image, warn)
    Exporter(source, glb, materials, warn).write()
    materials.report()
    if warnings:
        glb.json["asset"]["extras"] = {"ancon_warnings": list(warnings)}
    return glb.finish()


def main() -> None:
    inbox, outbox = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be mistaken for a message.
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))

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
    except Exception as error:  # A damaged file can trip the readers anywhere.
        reply = messages.REFUSED, f"it is damaged ({error!r:.200}). Export it again.".encode(errors="replace")
    messages.send(outbox, *reply)
    os._exit(0)  # Freeing a damaged scene could crash, and the answer is already sent.


if __name__ == "__main__":
    main()
