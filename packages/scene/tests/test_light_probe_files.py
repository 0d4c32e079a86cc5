import json
import zlib

import numpy as np
import pytest

from ancon import ArgumentError, AssetError
from ancon_scene import LightProbes, LightProbeVolume

PROBES = LightProbes(np.random.default_rng(0).random((2, 1, 3, 9, 9, 4)))


def test_probes_come_back_from_a_file_as_they_were(app, tmp_path):
    PROBES.save(tmp_path / "new/café.probes")
    loaded = app.assets.load(tmp_path / "new/café.probes", LightProbes)
    assert loaded.counts == (2, 1, 3)
    assert np.array_equal(loaded.texels, PROBES.texels)


def headed(body, **header):
    return json.dumps({"format": "ancon-light-probes", "version": 1, "counts": [1, 1, 1], **header}).encode() + body


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "does not hold light probes"),
        (b"[" * 900, "does not hold light probes"),
        (headed(b"", version=2), "version 2"),
        (headed(b"\n" + zlib.compress(bytes(648))[:-3]), "cut short"),
        (headed(b"\n" + zlib.compress(bytes(10**7))), "more than 648 bytes"),
        (headed(b"\n" + zlib.compress(bytes(640))), "does not hold 1 probes"),
        (headed(b"\n" + zlib.compress(b"\xff" * 648)), "damaged"),
        (headed(b"\nnot zlib"), "damaged"),
        (headed(b"", counts=[999, 999, 999]), "32,768"),
        (headed(b"", counts=[-1, -1, 1]), "damaged"),
        (headed(b"", counts="many"), "damaged"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_by_name(app, tmp_path, data, words):
    (tmp_path / "bad.probes").write_bytes(data)
    with pytest.raises(AssetError, match=f"bad.probes.*{words}"):
        app.assets.load(tmp_path / "bad.probes", LightProbes)


def test_too_many_probes_are_refused_before_any_is_baked(app):
    with pytest.raises(ArgumentError, match="Space them more widely"):
        app.world.spawn(LightProbeVolume(1000))[LightProbeVolume].bake()
