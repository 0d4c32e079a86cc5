from dataclasses import replace

import pytest

from ancon import ArgumentError, AssetError, BakedFormat

FORMAT = BakedFormat("wind-map", 2, "a wind map")


@pytest.fixture
def read(app, tmp_path):
    def read(max_bytes=100):
        with FORMAT.reading(app.assets.find(tmp_path / "wind")) as (header, unpack):
            return header, unpack(max_bytes)

    return read


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_versions_are_read_too(read, tmp_path, version):
    replace(FORMAT, version=version).write(tmp_path / "wind", {"title": "a\nb"}, b"\n\r\n")
    assert read() == ({"format": "wind-map", "version": version, "title": "a\nb"}, b"\n\r\n")


@pytest.mark.parametrize("version", [0, 3, "2", None, [2]])
def test_other_versions_are_refused(read, tmp_path, version):
    replace(FORMAT, version=version).write(tmp_path / "wind", {}, b"")
    with pytest.raises(AssetError, match="reads wind-map up to 2"):
        read()


def test_a_file_that_is_cut_anywhere_or_holds_too_much_is_refused(read, tmp_path):
    FORMAT.write(path := tmp_path / "wind", {}, b"gust")
    with pytest.raises(AssetError, match="more than 3 bytes"):
        read(3)
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(AssetError, match=r"does not hold a wind map|cut short"):
            read()


@pytest.mark.parametrize("header", [{"version": 7}, {"format": "rgb"}, {"title": "a" * 1000}])
def test_a_header_that_could_not_be_read_is_not_written(tmp_path, header):
    with pytest.raises(ArgumentError, match="A header"):
        FORMAT.write(tmp_path / "wind", header, b"")
    assert not list(tmp_path.iterdir())
