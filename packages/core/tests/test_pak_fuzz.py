"""Whatever is done to a pak, each way of reading it gives the right bytes or an `AssetError`."""

import io
import random
import struct
import tempfile
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, AssetError

FILES = {"a.txt": b"ab" * 40, "sub/é.bin": random.Random(1).randbytes(90), "empty": b""}
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def zipped(files, method=zipfile.ZIP_DEFLATED, **lies):
    """`lies` replace fields of each entry in the directory."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as pak:
        pak.comment = b"ancon-pak 1"
        for name, content in files.items():
            pak.writestr(entry := zipfile.ZipInfo(name), content, method)
            for field, value in lies.items():
                setattr(entry, field, value)
    return data.getvalue()


@contextmanager
def assets_in(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "assets.pak").write_bytes(data)
        with App(headless=True, plugins=[], assets=folder) as app:
            yield app.assets


def whole(file):
    return file.read()


def in_pieces(file):
    with file.open() as stream:
        return b"".join(iter(lambda: stream.read(7), b""))


def by_lines(file):
    with file.open() as stream:
        return b"".join(stream)


def measured_first(file):
    """As decoders do."""
    with file.open() as stream:
        size = stream.seek(0, io.SEEK_END)
        stream.seek(max(0, size - 3))
        stream.read(3)
        stream.seek(0)
        return stream.read()


WAYS = (whole, in_pieces, by_lines, measured_first)


@settings(max_examples=250)
@given(st.sampled_from(METHODS), st.sampled_from(WAYS), st.data())
def test_cut_and_changed_bytes_never_give_wrong_content_or_another_error(method, read, data):
    pak = bytearray(zipped(FILES, method))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, max(0, len(pak) - 1)))
        match data.draw(st.sampled_from(["flip", "flip", "fill", "drop", "cut"])):
            case "flip":
                pak[at : at + 1] = bytes(byte ^ 1 << data.draw(st.integers(0, 7)) for byte in pak[at : at + 1])
            case "fill":
                pak[at : at + 4] = data.draw(st.sampled_from([b"\xff\xff\xff\x7f", b"\xff" * 4, bytes(4)]))
            case "drop":
                del pak[at : at + 5]
            case "cut":
                del pak[at:]
    with assets_in(pak) as assets:
        for name, content in FILES.items():
            try:
                outcome = read(assets.find(name))
            except AssetError as error:
                outcome = str(error)
            assert outcome == content or "assets.pak" in outcome or "the limit is" in outcome


@pytest.mark.parametrize("read", WAYS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "lie", [{"file_size": 2**62}, {"file_size": 2**31}, {"file_size": 5}, {"CRC": 1}, {"header_offset": 2**63}], ids=str
)
def test_an_entry_that_is_not_as_declared_is_refused(read, method, lie):
    with assets_in(zipped(FILES, method, **lie)) as assets, pytest.raises(AssetError, match=r"is damaged|the limit is"):
        read(assets.find("a.txt"))


@pytest.mark.parametrize("read", WAYS)
@pytest.mark.parametrize("declared", [5, 2**31])
def test_a_false_size_takes_little_memory(read, declared):
    pak = zipped({"a": bytes(20_000_000 if declared == 5 else 5)}, file_size=declared)
    with assets_in(pak) as assets:
        tracemalloc.start()
        try:
            with pytest.raises(AssetError, match="is damaged"):
                read(assets.find("a"))
            assert tracemalloc.get_traced_memory()[1] < 5_000_000
        finally:
            tracemalloc.stop()


@settings(max_examples=40)
@given(st.sampled_from(METHODS[:2]), st.lists(st.tuples(st.integers(0, 40_000), st.integers(-1, 20_000)), max_size=6))
def test_two_streams_seek_and_read_as_files_do(method, moves):
    content = random.Random(2).randbytes(30_000)
    with assets_in(zipped({"a": content}, method)) as assets, assets.find("a").open() as one:
        with assets.find("a").open() as other:
            for (at, count), stream in zip(moves, [one, other] * 3, strict=False):
                assert stream.seek(at) == at
                expected = content[at:] if count < 0 else content[at : at + count]
                assert (stream.read(count), stream.tell()) == (expected, at + len(expected))
        assert one.seek(-4, io.SEEK_END) == len(content) - 4
        assert one.read() == content[-4:]


@pytest.mark.parametrize(("lie", "said"), [({"flag_bits": 1}, "a password"), ({"compress_type": 9}, "Deflate")])
def test_a_zip_that_python_cannot_read_is_not_called_damaged(lie, said):
    with assets_in(zipped(FILES, **lie)) as assets, pytest.raises(AssetError, match=f"'a.txt'.*{said}"):
        assets.find("a.txt").read()


def test_a_name_in_a_windows_code_page_is_read_from_its_unicode_field():
    legacy, name = "я.txt".encode("cp866"), "я.txt".encode()
    field = struct.pack("<HHBL", 0x7075, 5 + len(name), 1, zlib.crc32(legacy)) + name
    with assets_in(zipped({"#.txt": b"hello"}, extra=field).replace(b"#.txt", legacy)) as assets:
        assert assets.find("Я.txt").read() == b"hello"
