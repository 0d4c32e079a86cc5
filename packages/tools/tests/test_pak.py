import os
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, AssetError, Plugin
from ancon_tools._builder import pak, steps
from ancon_tools._builder.game import read_game
from ancon_tools._errors import ToolError


def pack(folder, home, engine=None, convert=lambda _: None):
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    home.mkdir(exist_ok=True)
    pak.write_pak(home / "assets.pak", pak.entries(files, engine or {}), convert)
    return home / "assets.pak"


def test_the_same_files_give_the_same_bytes(write, tmp_path):
    folder = write({"assets/b.txt": "b" * 999, "assets/a.ogg": "a"})
    first = pack(folder, tmp_path / "one").read_bytes()
    os.utime(folder / "assets/b.txt", (9, 9))
    (folder / "assets/a.ogg").chmod(0o700)
    assert pack(folder, tmp_path / "two").read_bytes() == first
    with zipfile.ZipFile(tmp_path / "two/assets.pak") as archive:
        assert archive.comment == b"ancon-pak 1"
        kinds = [(entry.filename, entry.compress_type) for entry in archive.infolist()]
    assert kinds == [("assets/a.ogg", zipfile.ZIP_STORED), ("assets/b.txt", zipfile.ZIP_DEFLATED)]


@settings(max_examples=40)
@given(st.lists(st.text("aBéÉe\u0301ßЖ漢 -", min_size=1, max_size=5), min_size=1, max_size=3), st.binary(), st.data())
def test_a_path_means_the_same_loose_and_packed(parts, content, data):
    spelling = data.draw(st.sampled_from([str, str.upper, str.lower]))(data.draw(st.sampled_from("/\\")).join(parts))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game", data.draw(st.sampled_from(["assets", ""])), *parts)
        file.parent.mkdir(parents=True)
        file.write_bytes(content)
        pack(Path(folder, "game"), Path(folder, "built"))
        for home in ("game", "built"):
            with App(headless=True, plugins=[], assets=Path(folder, home)) as app:
                assert app.assets.find(spelling).read() == content


def test_the_games_files_win_over_the_engines(write, tmp_path):
    folder = write({"assets/UI/Click.wav": "game's", "top.txt": "game's"})
    (tmp_path / "engine").write_text("engine's")
    pack(folder, tmp_path, dict.fromkeys(("ui/click.wav", "top.txt", "ui/hover.wav"), tmp_path / "engine"))
    with App(headless=True, plugins=[], assets=tmp_path) as app:
        found = [app.assets.find(path).read_text() for path in ("ui/click.wav", "top.txt", "ui/hover.wav")]
    assert found == ["game's", "game's", "engine's"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.png", "A.png"], "have one path"),
        (["caf\u00e9", "cafe\u0301"], "have one path"),
        (["..\\up.txt"], "would lead out of the pak"),
        (["bad\udcff"], "not valid Unicode"),
    ],
)
def test_names_that_a_pak_cannot_hold_are_refused(write, tmp_path, names, message):
    with pytest.raises(ToolError, match=message):
        pack(write(dict.fromkeys(names, "")), tmp_path)


def test_a_file_past_the_limit_is_refused_unread(write, tmp_path):
    folder = write({"huge": ""})
    os.truncate(folder / "huge", 2**31 + 1)
    with pytest.raises(ToolError, match="the limit is 2,147,483,648"):
        pack(folder, tmp_path)


@pytest.mark.parametrize("path", ["../up.txt", "a\\..\\..\\up.txt", "/top.txt", "C:\\top.txt"])
def test_a_pak_with_a_path_that_escapes_is_refused(tmp_path, path):
    with zipfile.ZipFile(tmp_path / "assets.pak", "w") as archive:
        archive.writestr(zipfile.ZipInfo(path), "")
    with App(headless=True, plugins=[], assets=tmp_path) as app, pytest.raises(AssetError, match="leads out of it"):
        app.assets.find("any.txt")


def test_a_plugins_files_are_found_from_source_unless_the_game_has_its_own(write):
    folder = write({"assets/a.txt": "game's", "plugin/a.txt": "plugin's", "plugin/b.txt": "plugin's"})
    plugin = type("Wind", (Plugin,), {"name": "wind", "api": 1, "assets": folder / "plugin"})()
    with App(headless=True, plugins=[plugin], assets=folder) as app:
        assert [app.assets.find(path).read_text() for path in ("a.txt", "b.txt")] == ["game's", "plugin's"]


def test_a_build_finds_the_files_that_the_source_finds(write, tmp_path):
    project = '[tool.ancon.build]\nloose = ["assets/keys.txt"]'
    files = {"assets/keys.txt": "game's", "one/a.txt": "one's", "two/A.txt": "two's", "two/keys.txt": "two's"}
    folder = write({**files, "main.py": "", "pyproject.toml": project, "two/.hidden": ""})
    plugins = [type("Made", (Plugin,), {"name": name, "api": 1, "assets": folder / name})() for name in ("one", "two")]
    steps._pack(read_game(folder), plugins, tmp_path, models=False)
    with zipfile.ZipFile(tmp_path / "assets.pak") as archive:
        assert archive.namelist() == ["A.txt"]  # The loose file is a player's to change, so nothing may hide it.
    for home, loaded in ((folder, plugins), (tmp_path, [])):
        with App(headless=True, plugins=loaded, assets=home) as app:
            assert app.assets.find("a.txt").read_text() == "two's"
