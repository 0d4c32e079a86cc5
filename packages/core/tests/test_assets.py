import zipfile

import pytest

from ancon import App, ArgumentError, Asset, AssetError, AssetNotFoundError


class Note(Asset):
    @classmethod
    def from_file(cls, file, app, /, *, loud=False):
        note = cls()
        note.text = file.read_text().upper() if loud else file.read_text()
        return note


def write(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(path.name.encode() if content is None else content)


def pack(folder, files, comment=b"ancon-pak 1", compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "assets.pak", "w", compression) as pak:
        pak.comment = comment
        for name, content in files.items():
            pak.writestr(name, content)
    return folder / "assets.pak"


@pytest.fixture
def assets(game):
    with App(plugins=[]) as app:
        yield app.assets


@pytest.fixture(params=["disk", "pak", "zipped folder"])
def put(request, game):
    def put(files):
        if request.param == "disk":
            for name, content in files.items():
                write(game / "assets" / name, content)
        else:
            pack(game, {"assets/" * (request.param != "pak") + name: content for name, content in files.items()})

    return put


def test_the_pak_comes_first_then_assets_then_the_games_folder_and_never_the_working_one(game, assets, monkeypatch):
    pack(game, {"a": b"pak"})
    for folder, names in (("assets", "ab"), (".", "abc"), ("cwd", "abcd")):
        for name in names:
            write(game / folder / name, folder.encode())
    monkeypatch.chdir(game / "cwd")
    assert [assets.find(name).read() for name in "abc"] == [b"pak", b"assets", b"."]
    assert (assets.exists("d"), assets.find(game / "cwd" / "d").read()) == (False, b"cwd")


def test_given_folders_start_at_the_main_script(game):
    write(game / "mod" / "a", b"mod"), write(game / "base" / "a", b"base"), write(game / "base" / "b")
    with App(plugins=[], assets=["mod", game / "base"]) as app:
        assert (app.assets.find("a").read(), app.assets.exists("b")) == (b"mod", True)
    with pytest.raises(ArgumentError, match="nowhere does not exist"):
        App(plugins=[], assets="nowhere")


@pytest.mark.parametrize("path", ["Sfx\\Café.txt", "./SFX//café.TXT", "Sfx/Cafe\u0301.txt", "x/../Sfx/Café.txt"])
def test_slashes_case_and_unicode_form_do_not_matter(put, assets, path):
    put({"Sfx/Café.txt": b"hello"})
    assert assets.load(path, Note) is assets.load("Sfx/Café.txt", Note)


def test_of_two_names_that_differ_in_case_the_exact_one_wins(game, assets):
    pack(game, {"a.txt": b"small", "A.txt": b"capital"})
    assert (assets.find("a.txt").read(), assets.find("A.txt").read()) == (b"small", b"capital")


def test_a_sibling_is_relative_to_its_file(put, assets):
    put({"models/ship.gltf": b"", "textures/Hull.png": b"hull"})
    hull = assets.find("models/ship.gltf").sibling("..\\textures\\hull.png")
    assert (hull.read(), hull.path, hull) == (b"hull", "textures/hull.png", assets.find(hull.path))


def test_a_missing_asset_says_where_to_put_it_and_what_is_near(put, game, assets):
    put({"sfx/click.wav": b""})
    with pytest.raises(AssetNotFoundError, match=r"Did you mean 'sfx/click\.wav'") as caught:
        assets.find("sfx/clik.wav")
    assert str(game / "assets") in str(caught.value)


@pytest.mark.parametrize("path", ["sfx", "a\0b", "x" * 5000, "sfx/click.wav/inner"])
def test_what_cannot_be_a_file_is_not_found(put, assets, path):
    put({"sfx/click.wav": b""})
    with pytest.raises(AssetNotFoundError):
        assets.find(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_read_as_editors_save_it(put, assets, encoding):
    put({"a.txt": "né\r\nb\rc".encode(encoding)})
    assert assets.find("a.txt").read_text() == "né\nb\nc"


def test_a_stream_can_seek(put, assets):
    put({"a": b"0123456789"})
    with assets.find("a").open() as stream:
        assert (stream.seek(7), stream.read(), stream.seek(1), stream.read(1)) == (7, b"789", 1, b"1")


def test_a_file_is_loaded_once_for_each_set_of_options_until_unloaded(put, assets):
    put({"a": b"a", "b": b"b"})
    a, b = assets.load("a", Note), assets.load("b", Note)
    assert (assets.load("a", Note, loud=True).text, assets.load("a", Note)) == ("A", a)
    assets.unload("a")
    assert (assets.load("a", Note) is a, assets.load("b", Note) is b) == (False, True)


def test_what_is_loaded_needs_its_file_no_more_until_it_is_unloaded(game, assets):
    write(game / "a")
    note = assets.load("a", Note)
    (game / "a").unlink()
    assert assets.load("./a", Note) is note
    with pytest.raises(AssetNotFoundError):
        assets.load("a", Note, loud=True)
    write(game / "assets" / "a", b"new")
    assets.unload("a")
    assert (assets.loaded, assets.load("a", Note).text) == ((), "new")


def test_mistakes_in_a_load_are_explained(game, assets):
    write(game / "a")
    for kind, options, words in (
        (str, {}, "a class of asset"),
        (Asset, {}, "Make it in code"),
        (Note, {"loud": []}, "hashable"),
        (Note, {"lound": True}, "Did you mean 'loud'"),
    ):
        with pytest.raises(ArgumentError, match=words):
            assets.load("a", kind, **options)


def test_a_file_past_the_limit_is_refused_unread(game, assets, monkeypatch):
    monkeypatch.setattr("ancon._assets.files.MAX_FILE_BYTES", 4)
    write(game / "loose", b"12345"), pack(game, {"packed": b"12345"})
    for name in ("loose", "packed"):
        with pytest.raises(AssetError, match="holds 5 bytes"):
            assets.find(name).read()


def test_a_plain_zip_from_another_tool_is_a_pak(game, assets):
    pak = pack(game, {"sfx\\": b"", "sfx\\caf__.txt": b"hello"}, comment=b"")
    pak.write_bytes(pak.read_bytes().replace(b"caf__", "café".encode()))  # UTF-8 with no flag, as macOS writes.
    assert (assets.find("sfx/café.txt").read(), assets.exists("sfx")) == (b"hello", False)


def test_a_pak_from_a_later_release_is_refused(game, assets):
    pack(game, {"a": b""}, comment=b"ancon-pak 2")
    with pytest.raises(AssetError, match=r"format 2.*Upgrade"):
        assets.find("a")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
def test_damage_anywhere_in_a_pak_is_named_or_harmless(game, compression):
    content = bytes(range(40))
    pak = pack(game, {"a": content}, compression=compression)
    whole = pak.read_bytes()
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            pak.write_bytes(damaged)
            with App(plugins=[]) as app:
                try:
                    outcome = app.assets.find("a").read()
                except AssetError as error:
                    outcome = str(error)
            assert outcome == content or "assets.pak" in outcome
