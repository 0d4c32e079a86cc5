"""libassimp, and every correction that pyassimp needs. Only the worker process imports this.

Of pyassimp, only the struct definitions are used. Importing the package would need distutils, and
would load any library in the working directory whose name contains "assimp".
"""

import ctypes
import ctypes.util
import importlib.util
import io
import os
import sys
from collections.abc import Mapping
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_size_t, c_ssize_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from ancon import AssetError, decode_text

_LIBRARIES = {
    "linux": ("libassimp.so.6", "libassimp.so.5"),
    "darwin": ("/opt/homebrew/lib/libassimp.dylib", "libassimp.dylib"),  # Homebrew's is on no search path.
}
_OLDEST = (5, 2)
_WIDE_KEYS = (5, 4, 3)  # From here a quaternion key also holds its interpolation.

_Read = CFUNCTYPE(c_size_t, c_void_p, c_void_p, c_size_t, c_size_t)
_Tell = CFUNCTYPE(c_size_t, c_void_p)
_Seek = CFUNCTYPE(c_int, c_void_p, c_ssize_t, c_int)
_Open = CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_char_p)
_Close = CFUNCTYPE(None, c_void_p, c_void_p)


class _File(Structure):
    _fields_ = (
        ("read", _Read),
        ("write", c_void_p),
        ("tell", _Tell),
        ("size", _Tell),
        ("seek", _Seek),
        ("flush", c_void_p),
        ("user", c_void_p),
    )


class _FileSystem(Structure):
    _fields_ = (("open", _Open), ("close", _Close), ("user", c_void_p))


class Assimp:
    def __init__(self) -> None:
        self.structs = _structs()
        self._library = library = _library()
        self.version = (library.aiGetVersionMajor(), library.aiGetVersionMinor(), library.aiGetVersionPatch())
        if self.version < _OLDEST:
            raise AssetError(f"libassimp is version {self.version[0]}.{self.version[1]}. Install 5.2 or later.")
        self.rotation_key_size = 32 if self.version >= _WIDE_KEYS else 24
        name, count, *rest = self.structs.Bone._fields_  # pyassimp leaves out two pointers.
        fields = [name, count, ("mArmature", c_void_p), ("mNode", c_void_p), *rest]
        self.bone: Any = type("Bone", (Structure,), {"_fields_": fields})
        library.aiCreatePropertyStore.restype = c_void_p
        library.aiSetImportPropertyInteger.argtypes = (c_void_p, c_char_p, c_int)
        library.aiImportFileExWithProperties.argtypes = (c_char_p, c_uint, c_void_p, c_void_p)
        library.aiImportFileExWithProperties.restype = POINTER(self.structs.Scene)
        library.aiGetErrorString.restype = c_char_p

    def load(self, name: str, files: Mapping[str, bytes]) -> Any:
        """The scene struct, which lives until the process ends. Assimp sees only `files`."""
        store = self._library.aiCreatePropertyStore()
        self._library.aiSetImportPropertyInteger(store, b"IMPORT_NO_SKELETON_MESHES", 1)
        opened: list[_File] = []

        def open_file(_: int, path: bytes, mode: bytes) -> int | None:
            data = None if b"w" in mode else files.get(decode_text(path).removeprefix("./"))
            if not data:
                return None
            opened.append(_file(data))
            return ctypes.addressof(opened[-1])

        system = _FileSystem(_Open(open_file), _Close(lambda *_: None))
        # No post-processing steps: Assimp's triangulation fills concave faces wrongly.
        scene = self._library.aiImportFileExWithProperties(name.encode(), 0, ctypes.byref(system), store)
        if not scene:
            reason = " ".join(decode_text(self._library.aiGetErrorString()).split())[:300].rstrip(".")
            raise AssetError(f"Assimp refuses it ({reason}). Export it again, as glTF if you can.")
        return scene.contents


def _file(data: bytes) -> _File:
    stream = io.BytesIO(data)

    def read(_: int, destination: int, size: int, count: int) -> int:
        chunk = stream.read(size * count)
        ctypes.memmove(destination, chunk, len(chunk))
        return len(chunk) // size if size else 0

    def seek(_: int, offset: int, origin: int) -> int:
        place = (0, stream.tell(), len(data))[origin] + offset
        return -1 if not 0 <= place <= len(data) else stream.seek(place) - place

    return _File(_Read(read), None, _Tell(lambda _: stream.tell()), _Tell(lambda _: len(data)), _Seek(seek))


def _structs() -> Any:
    package = importlib.util.find_spec("pyassimp")
    if package is None or package.origin is None:
        raise AssetError("its format needs pyassimp. Install ancon-models[assimp], or export the model as glTF.")
    spec = importlib.util.spec_from_file_location("pyassimp_structs", Path(package.origin).with_name("structs.py"))
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _library() -> ctypes.CDLL:
    chosen = os.environ.get("ANCON_ASSIMP")
    names = [chosen] if chosen else _LIBRARIES.get(sys.platform) or [ctypes.util.find_library("assimp")]
    for name in filter(None, names):
        try:
            return ctypes.CDLL(name)
        except OSError as error:
            if chosen:
                raise AssetError(
                    f"the library that ANCON_ASSIMP names cannot be loaded ({error}). Correct it."
                ) from None
    raise AssetError(
        "its format needs libassimp, which is not installed. On Debian or Ubuntu, run: sudo apt install libassimp5. "
        "On macOS: brew install assimp. Elsewhere, set ANCON_ASSIMP to the library's full path, "
        "or export the model as glTF."
    )
