import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ancon import AssetError
from ancon_models import Model

CORNERS = np.array([[(0, 0, 0), (1.5, 0, 0), (0, 2, 0)], [(0, 0, 0), (0, 0, -0.25), (0, 2, 0)]])


def binary(corners=CORNERS, header=b"", attribute=0):
    faces = (struct.pack("<12x9fH", *face.ravel(), attribute) for face in corners)
    return header.ljust(80) + struct.pack("<I", len(corners)) + b"".join(faces)


def text(name="part", corners=CORNERS):
    loops = ("".join(f"  vertex {x:e} {y:e} {z:e}\n" for x, y, z in face) for face in corners)
    facets = "".join(f"facet normal 0 0 0\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


@pytest.fixture
def load(make_app, tmp_path):
    app = make_app(plugins=["models"], assets=tmp_path)

    def load(data):
        (tmp_path / "Part.STL").write_bytes(data)
        app.assets.unload()
        return app.assets.load("Part.STL", Model)

    return load


SAME = {
    "binary": binary(),
    "a header that says solid": binary(header=b"solid part"),
    "padding": binary() + bytes(30),
    "text": text().encode(),
    "no name": text("").encode(),
    "solid in its name": text("my solid vertex").encode(),
    "capitals from Windows": text().upper().replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": text("pièce").encode("utf-16"),
    "decimal commas": text().replace(".", ",").encode(),
    "one line": text().replace("\n", " ").encode(),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_flat_triangles(load, form, caplog):
    ((mesh, _),) = load(SAME[form]).nodes["Part"].parts
    assert np.array_equal(mesh.positions[mesh.indices], CORNERS)
    assert np.array_equal(mesh.normals, [(0, 0, 1)] * 3 + [(1, 0, 0)] * 3)
    assert not caplog.records


def test_each_solid_is_a_node_and_colours_get_a_warning(load, caplog):
    assert list(load((text("lid") + text("box") + text("lid")).encode()).nodes) == ["lid", "box", "lid (2)"]
    load(binary(attribute=0x801F))
    assert "colours are left out" in caplog.text


BROKEN = {
    "is empty": b"",
    "not STL": b"<html>Not found</html>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1",
    "counts 2 triangles, and it holds 1": binary()[:-1],
    "counts 4,294,967,295": bytes(80) + b"\xff" * 4,
    "no triangles": binary(CORNERS[:0]),
    "not finite": binary(CORNERS * np.nan),
    "cut short": text().encode()[:-30],
    "not three numbers": text().replace("1.5", "1.#").encode(),
    "5 vertices in 2 facets": text().replace("vertex", "", 1).encode(),
}


@pytest.mark.parametrize("words", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(load, words):
    with pytest.raises(AssetError, match=rf"'Part\.STL' cannot be read: .*{words}"):
        load(BROKEN[words])


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from([binary(), text().encode()]), st.integers(0, 180), st.binary(max_size=4))
def test_any_damage_is_read_or_refused(load, data, place, damage):
    try:
        sound = all(
            np.isfinite(node.parts[0][0].normals).all()
            for node in load(data[:place] + damage + data[place + 4 :]).nodes.values()
        )
    except AssetError as error:
        sound = "Part.STL" in str(error)
    assert sound
