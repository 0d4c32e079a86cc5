"""Fuzzes the glTF reader and the animator. Run by hand, with atheris installed:

    python packages/models/tests/fuzz_gltf.py CORPUS -max_total_time=600 -timeout=20 -rss_limit_mb=2000

CORPUS is a folder of small .glb files. Anything but an AnconError is a fault: keep it in test_gltf_faults.py.
"""

import json
import logging
import random
import struct
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["ancon_models"]):
    import ancon_models._gltf.reader  # noqa: F401
    from ancon import AnconError, App
    from ancon_models import Animator, Model, ModelInstance
    from ancon_scene import Renderables

ODD = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    4,
    6,
    255,
    65536,
    2**31,
    10**400,
    0.5,
    -1e38,
    3e38,
    1e-40,
    float("nan"),
    "",
    "\ud800",
    [],
    {},
]
ODD += [
    5120,
    5121,
    5123,
    5125,
    5126,
    "SCALAR",
    "VEC3",
    "VEC4",
    "MAT4",
    "CUBICSPLINE",
    "STEP",
    "weights",
    "a\0b",
    "data:,",
]
FILE = Path(tempfile.mkdtemp()) / "model.glb"
APP = App(headless=True, plugins=["models"])


def places(value):
    """Each (container, key) in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutate(data, max_size, seed):
    """Mostly keeps the container whole, so that changes reach past the JSON parser."""
    chance = random.Random(seed)
    try:
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        document, binary = json.loads(data[20:end]), bytearray(data[end + 8 :])
        spots = list(places(document))
        (container, key), (other, other_key) = chance.choice(spots), chance.choice(spots)
    except (ValueError, IndexError, struct.error, RecursionError):
        return atheris.Mutate(data, max_size)
    roll = chance.random()
    if roll < 0.02:
        return atheris.Mutate(data, max_size)
    if roll < 0.25 and binary:
        at = chance.randrange(len(binary))
        binary[at : at + 4] = chance.choice(
            [chance.randbytes(4), b"\xff\xff\x7f\x7f", bytes(4), bytes([binary[at] ^ 1]) + binary[at + 1 : at + 4]]
        )
    elif roll < 0.35:
        del container[key]
    elif roll < 0.5:
        container[other_key if type(container) is type(other) is dict else key] = json.loads(
            json.dumps(other[other_key])
        )
    elif roll < 0.7 and type(container[key]) is int:
        container[key] += chance.choice((-4, -1, 1, 4))
    else:
        container[key] = chance.choice(ODD)
    text = json.dumps(document).encode()
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return (struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)[:max_size]


def try_one(data):
    FILE.write_bytes(data)
    try:
        with warnings.catch_warnings(action="error"):
            model = APP.assets.load(FILE, Model)
    except AnconError:
        return
    with np.errstate(all="ignore"):  # A model may well be too large for float32, and that is no fault.
        entity = APP.world.spawn(ModelInstance(model))
        for number, clip in enumerate(list(model.clips)[:3]):
            entity[Animator].cross_fade(clip, 0.5 * number)
            APP.step(0.3)
        APP[Renderables].refresh()
    assert all(
        np.isfinite(part).all() for part in APP.world.table.local_poses(np.array([e.row for e in APP.world.find_all()]))
    )
    APP.world.clear()
    APP.assets.unload()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    atheris.Setup(sys.argv, try_one, custom_mutator=mutate)
    atheris.Fuzz()
