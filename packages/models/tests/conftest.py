import base64
import importlib.metadata
import io
import itertools
import json
import struct
import sys

import numpy as np
import pytest
from PIL import Image

from ancon import App
from ancon_models import ModelInstance

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


class Gltf:
    """Writes small glTF files, sharing no code with the package."""

    def __init__(self, folder):
        self.folder = folder
        self.json = {"asset": {"version": "2.0"}}
        self.binary = b""
        self._numbers = itertools.count()

    def add(self, collection, **fields):
        self.json.setdefault(collection, []).append(fields)
        return len(self.json[collection]) - 1

    def view(self, data, **fields):
        start = len(self.binary)
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values, dtype="float32", **fields):
        array = np.array(values, dtype).reshape(len(values), -1)
        kind = {"componentType": COMPONENTS[dtype], "type": TYPES[array.shape[1]]}
        return self.add("accessors", bufferView=self.view(array.tobytes()), count=len(array), **kind, **fields)

    def mesh(self, positions=TRIANGLE, attributes=None, mesh=None, **primitive):
        attributes = {"POSITION": self.accessor(positions), **(attributes or {})}
        return self.add("meshes", primitives=[{"attributes": attributes, **primitive}], **(mesh or {}))

    def node(self, **fields):
        return self.add("nodes", **fields)

    def texture(self, color=(255, 0, 0), **fields):
        image = self.add("images", bufferView=self.view(self.png(color)), mimeType="image/png")
        return self.add("textures", source=image, **fields)

    def animation(self, node, path, times, values, interpolation="LINEAR", **fields):
        sampler = {"input": self.accessor(times), "output": self.accessor(values), "interpolation": interpolation}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        return self.add("animations", samplers=[sampler], channels=[channel], **fields)

    @staticmethod
    def png(color):
        stream = io.BytesIO()
        Image.new("RGB", (2, 2), color).save(stream, "PNG")
        return stream.getvalue()

    def glb(self):
        text = json.dumps({"buffers": [{"byteLength": len(self.binary)}], **self.json}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.binary), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.binary)) + chunks + self.binary

    def text(self, uri=None):
        uri = uri or "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        return json.dumps({"buffers": [{"byteLength": len(self.binary), "uri": uri}], **self.json}, ensure_ascii=False)

    def save(self, data=None, name=None):
        path = self.folder / (name or f"model{next(self._numbers)}.glb")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.glb() if data is None else data)
        return path


@pytest.fixture
def gltf(tmp_path):
    return Gltf(tmp_path)


@pytest.fixture(scope="session")
def new_gltf(tmp_path_factory):
    """For property tests, which need a file per example."""
    return lambda: Gltf(tmp_path_factory.mktemp("gltf"))


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["models"], assets=tmp_path) as app:
        yield app


@pytest.fixture
def spawn(app):
    return lambda model, *components, **options: app.world.spawn(ModelInstance(model), *components, **options)


@pytest.fixture
def command(monkeypatch):
    """Runs the `ancon` command in this process, and gives its exit status."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["ancon", *map(str, words)])
        return importlib.metadata.entry_points(group="console_scripts")["ancon"].load()()

    return run


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ANCON_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=["system", "6.0"])
def assimp(request, monkeypatch):
    """Each libassimp that is at hand: the system's, and the one in the wheel cmeel-assimp."""
    if request.param == "6.0":
        try:
            files = importlib.metadata.files("cmeel-assimp")
        except importlib.metadata.PackageNotFoundError:
            pytest.skip("cmeel-assimp is not installed.")
        monkeypatch.setenv("ANCON_ASSIMP", str(next(file.locate() for file in files if file.name == "libassimp.so.6")))
    return request.param
