"""Each reader refuses a file that is past a limit before it spends the memory or the time that the file asks for."""

import base64
import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import soundfile

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's limit on address space.")
HUGE = 2**31 + 1
DEEP = 200_000
READ = """
import json, resource, sys
import psutil, PIL.PngImagePlugin, uharfbuzz
import ancon_audio, ancon_models, ancon_save, ancon_scene, ancon_ui
from ancon import AnconError, App

KINDS = {name: kind for package in (ancon_audio, ancon_models, ancon_save, ancon_scene, ancon_ui)
         for name, kind in vars(package).items()}
with App(headless=True, plugins=["models", "save"], assets=sys.argv[1]) as app:
    room = psutil.Process().memory_info().vms + 400 * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    for name, kind in json.loads(sys.argv[2]):
        try:
            app.assets.load(name, KINDS[kind], **{"stream": False} if kind == "AudioClip" else {})
            result = "It was read."
        except Exception as error:
            result = str(error) if isinstance(error, AnconError) else f"It raised {type(error).__name__}."
        print(json.dumps([name, result]), flush=True)
"""


def png(width, height):
    """Its header, and the first of its pixels."""
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(bytes(99)), b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def gltf(count=3, node=(), primitive=(), **more):
    """One mesh, whose vertices are all zero and so take no room in the file."""
    accessors = [{"componentType": 5126, "type": "VEC3", "count": count}, *more.pop("accessors", ())]
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, **dict(primitive)}]}]
    parts = {"asset": {"version": "2.0"}, "nodes": [{"mesh": 0, **dict(node)}], "meshes": meshes}
    return json.dumps(parts | {"accessors": accessors} | more).encode()


def painted(picture):
    image = {"uri": "data:image/png;base64," + base64.b64encode(picture).decode()}
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}
    return gltf(primitive={"material": 0}, materials=[material], textures=[{"source": 0}], images=[image])


def copies(count):
    instancing = {"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}}
    return gltf(node=instancing, accessors=[{"componentType": 5126, "type": "VEC3", "count": count}])


def long_wave(file):
    with soundfile.SoundFile(file, "w", 48000, 2, "PCM_16") as sound:
        sound.write(np.zeros((8, 2)))
    with file.open("r+b") as stream:
        for at, size in ((4, 2**30 + 36), (40, 2**30)):
            stream.seek(at)
            stream.write(struct.pack("<I", size))
        stream.truncate(2**30 + 44)


def huge_buffer(file):
    write(file.with_suffix(".bin"), HUGE)
    views = {"bufferViews": [{"buffer": 0, "byteLength": 12}], "buffers": [{"byteLength": HUGE, "uri": "buffer.bin"}]}
    indices = {"bufferView": 0, "componentType": 5125, "type": "SCALAR", "count": 3}
    file.write_bytes(gltf(primitive={"indices": 1}, accessors=[indices], **views))


def huge_include(file):
    write(file.with_suffix(".glsl"), HUGE)
    file.write_text('#include "include.glsl"')


def write(file, content):
    """A number makes a file of that size, which takes no room on disk."""
    if callable(content):
        content(file)
    elif isinstance(content, bytes):
        file.write_bytes(content)
    else:
        with file.open("wb") as stream:
            stream.truncate(content)


BYTES, SIDE = "limit is 2,147,483,648", "must be 1 to 16384"
# Each file's kind, its content, and what the refusal says.
FILES = {
    "huge.png": ("Texture", HUGE, BYTES),
    "huge.hdr": ("Cubemap", HUGE, BYTES),
    "huge.ttf": ("Font", HUGE, BYTES),
    "huge.glb": ("Model", HUGE, BYTES),
    "huge.obj": ("Model", HUGE, BYTES),
    "huge.fbx": ("Model", HUGE, BYTES),
    "large.frag": ("Shader", 2**22 + 1, "4,194,304"),
    "include.frag": ("Shader", huge_include, "limit"),
    "huge.json": ("Prefab", 2**28 + 1, "268,435,456"),
    "buffer.gltf": ("Model", huge_buffer, BYTES),
    "wide.png": ("Texture", png(16385, 1), SIDE),
    "vast.png": ("Texture", png(60000, 60000), SIDE),
    "vast.hdr": ("Texture", b"#?RADIANCE\n\n-Y 60000 +X 60000\n", SIDE),
    "vast.bmp": ("Texture", b"BM" + struct.pack("<I4xIIiiHH24x", 99, 54, 40, 60000, 60000, 1, 24), SIDE),
    "picture.gltf": ("Model", painted(png(60000, 60000)), SIDE),
    "vertices.gltf": ("Model", gltf(2**31), "limit"),
    "copies.gltf": ("Model", copies(3_000_000), "limit"),
    "deep.gltf": ("Model", b"[" * DEEP + b"]" * DEEP, "JSON"),
    "deep.json": ("Prefab", b"[" * DEEP + b"]" * DEEP, "deep"),
    "comments.frag": ("Shader", b"/* " * DEEP, "comment"),
    "long.wav": ("AudioClip", long_wave, "268,435,456"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """What one process, with little memory to spare, says of each file."""
    folder = tmp_path_factory.mktemp("oversized")
    for name, (_, content, _) in FILES.items():
        write(folder / name, content)
    wanted = json.dumps([(name, kind) for name, (kind, _, _) in FILES.items()])
    run = subprocess.run([sys.executable, "-c", READ, folder, wanted], capture_output=True, text=True, check=False)
    for file in folder.iterdir():
        file.unlink()
    return dict(map(json.loads, run.stdout.splitlines())), run.stderr


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_by_name_under_a_memory_cap(name, refusals):
    said, crash = refusals
    assert name in said, crash
    assert FILES[name][2] in said[name]
    assert name.partition(".")[0] in said[name]
