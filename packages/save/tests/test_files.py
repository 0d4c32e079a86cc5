"""Files that are old, new, damaged or edited by hand; where they go; and how they are written."""

import json
import os
import subprocess
import sys
import time
import zlib
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, Behaviour, GamepadButton, Key, Saveable, Service, vec3
from ancon_save import SaveError, Saves, SaveSettings


@dataclass
class Hero(Behaviour):
    title: str = "Zoë"
    pack: Any = None


def write(saves, *components, **top):
    saves.folder.mkdir(parents=True, exist_ok=True)
    entities = [{"name": "Ok", "components": [{"type": "Hero"}]}, {"name": "It", "components": list(components)}]
    content = {"format": "ancon-world", "version": 1, "entities": entities} | top
    (saves.folder / "f.json").write_text(json.dumps(content))


def holding(value):
    return {"type": "Hero", "state": {"pack": value}}


@pytest.fixture
def good(world, saves):
    friend = world.spawn("Friend", position=(1, 2, 3))
    world.spawn("Hero", Hero(pack=[friend, vec3(1), {1: b"x"}, Key.A]), parent=friend)
    saves.save("f.json")
    return (saves.folder / "f.json").read_bytes()


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent="\t").encode(),
        lambda text: json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1]))).encode(),
    ],
)
def test_a_file_saved_by_an_editor_loads_the_same(saves, good, edit):
    (saves.folder / "Edited.JSON").write_bytes(edit(good.decode()))
    saves.load("edited.json")
    saves.save("edited.json")
    assert (saves.folder / "Edited.JSON").read_bytes() == good


def test_a_file_cut_anywhere_is_refused_and_changes_nothing(world, saves, good):
    before = world.find_all()
    for length in range(0, len(good) - 1, 7):
        (saves.folder / "f.json").write_bytes(good[:length])
        with pytest.raises(SaveError, match="cut short"):
            saves.load("f.json")
        assert world.find_all() == before


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


_json = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 3) | st.floats() | st.sampled_from(["", "Hero", "$entity", "Friend"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["$entity", "$shared", "$array", "$method", "$object", "type"]), inner, max_size=1
        )
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.integers(0, 999), _json)
def test_any_wrong_value_either_loads_or_is_a_save_error_that_changes_nothing(world, saves, good, where, value):
    content = json.loads(good)
    spots = list(places(content))
    holder, key = spots[where % len(spots)]
    holder[key] = value
    (saves.folder / "f.json").write_text(json.dumps(content))
    before = world.find_all()
    try:
        saves.load("f.json")
    except SaveError:
        assert world.find_all() == before
    else:
        assert not any(entity.alive for entity in before)


_bomb = b64encode(zlib.compress(bytes(10**6))).decode()


@pytest.mark.parametrize(
    ("component", "top", "words"),
    [
        ({"type": "Hero"}, {"version": 3}, "format version 3.*Upgrade"),
        ({"type": "Hero"}, {"format": "gltf"}, "another kind of file"),
        ({"type": "Hero"}, {"entites": []}, "Did you mean 'entities'"),
        ({"type": "Heroo"}, {}, "On 'It'.*'Heroo' is unknown"),
        ({"type": "subprocess.Popen"}, {}, "unknown"),
        ({"type": "ancon_physics.Hero"}, {}, "Load the plugin of ancon_physics"),
        ({"type": "ancon.LayerMask"}, {}, "not a kind of Component"),
        ({"type": "Hero", "version": 2}, {}, "Hero has version 2"),
        ({"type": "Hero", "state": {"titel": ""}}, {}, "Did you mean 'title'"),
        ({"type": "Hero", "state": {"entity": 1}}, {}, "no saved value 'entity'"),
        (holding({"$entity": 9}), {}, "none in the file has that id"),
        (holding({"$record": {"type": "pstats.FunctionProfile"}}), {}, "unknown"),
        (holding({"$method": [{"$app": "app"}, "__init__"]}), {}, "no method"),
        (holding({"$array": {"dtype": "O", "shape": [1], "values": [1]}}), {}, "must hold numbers"),
        (holding({"$bytes": {"bytes": 5, "zlib": _bomb}}), {}, "damaged"),
        (holding({"$bytes": {"bytes": 2**40, "zlib": _bomb}}), {}, "the limit"),
        (holding({"$shared": "1"}), {"shared": {"1": [{"$shared": "1"}]}}, "contains itself"),
        (holding(1), {"entities": [{"id": 1, "parent": 2}, {"id": 2, "parent": 1}]}, "cannot be the parent"),
        (holding(1), {"entities": [{"id": 1}, {"id": 1}]}, "Two entities"),
    ],
)
def test_a_faulty_file_gets_a_clear_error_and_changes_nothing(world, saves, component, top, words):
    old = world.spawn("Old", Hero())
    write(saves, component, **top)
    with pytest.raises(SaveError, match=f"f.json cannot be loaded: .*{words}"):
        saves.load("f.json")
    assert world.find_all() == [old]


@pytest.mark.parametrize(("text", "words"), [("[" * 10**6, "nest"), ('{"a": 1, "b": 1, "a": 2}', "'a' twice")])
def test_odd_json_is_refused(saves, tmp_path, text, words):
    (tmp_path / "f.json").write_text(text)
    with pytest.raises(SaveError, match=words):
        saves.load(tmp_path / "f.json")


def test_a_huge_file_is_refused_unread(saves, tmp_path):
    with (tmp_path / "f.json").open("wb") as file:
        file.truncate(2**28 + 1)
    with pytest.raises(SaveError, match="the limit is 268,435,456"):
        saves.load(tmp_path / "f.json")


def test_services_are_put_back_when_a_later_one_fails(app, saves):
    class Weather(Service, Saveable):
        def __init__(self, app):
            self.rain = 1

    write(saves, services=[{"type": "Weather", "state": {"rain": 2}}, {"type": "Nothing"}])
    with pytest.raises(SaveError):
        saves.load("f.json")
    assert app[Weather].rain == 1


def test_old_state_is_migrated_step_by_step_and_a_renamed_class_is_found(world, saves):
    @dataclass
    class Vitals(Behaviour):
        save_version = 3
        former_names = ("Health",)
        share: float = 1.0
        armour: int = 4

        @classmethod
        def migrate_state(cls, state, version):
            return {"percent": state["points"] * 10} if version == 1 else {"share": state["percent"] / 100}

    write(saves, {"type": "old_module.Health", "state": {"points": 5}})
    saves.load("f.json")
    assert (world.single(Vitals).share, world.single(Vitals).armour) == (0.5, 4)
    saves.save("f.json")
    assert '"version": 3' in (saves.folder / "f.json").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="The folder is Linux's.")
@pytest.mark.parametrize(("title", "folder"), [("Café Racer", "Café Racer"), ("../a: b.", ".._a_ b_"), ("nul", "_nul")])
def test_saves_go_in_the_platforms_folder_for_the_title(monkeypatch, tmp_path, title, folder):
    monkeypatch.delenv("ANCON_USER_FOLDER")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with App(title, headless=True, plugins=["save"]) as app:
        app[Saves].save("slots\\1.json")
    assert (tmp_path / folder / "slots" / "1.json").is_file()


def test_the_settings_folder_wins(tmp_path):
    with App(headless=True, plugins=["save"], settings=[SaveSettings(folder=tmp_path)]) as app:
        assert app[Saves].folder == tmp_path


@pytest.mark.parametrize("name", ["../up.json", "a/../../up", "what?.json", "CON.json", "a\0b", "."])
def test_a_typed_name_cannot_leave_the_folder(saves, name):
    with pytest.raises(SaveError, match="cannot name a file"):
        saves.save(name)


def test_a_missing_file_says_where_levels_come_from(saves):
    with pytest.raises(SaveError, match=r"no file .*app\.assets\.find"):
        saves.load("level.json")


_CHILD = """
import os, resource, signal, sys
from ancon import App
from ancon_save import Saves
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell that runs the tests in the background ignores it.
with App(headless=True, plugins=["save"]) as app:
    app.world.spawn_many(200)
    {}
    app[Saves].save("f.json")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It needs signals and limits.")
@pytest.mark.parametrize(
    ("fault", "says", "left"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))", "Any earlier file there is whole", 1),
        ("os.fsync = lambda _: signal.raise_signal(signal.SIGINT)", "KeyboardInterrupt", 1),
        ("os.fsync = lambda _: signal.raise_signal(signal.SIGKILL)", "", 2),
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_last_save_whole(saves, good, fault, says, left):
    done = subprocess.run([sys.executable, "-c", _CHILD.format(fault)], capture_output=True, text=True, check=False)
    assert done.returncode
    assert says in done.stderr
    assert (saves.folder / "f.json").read_bytes() == good
    assert len(list(saves.folder.iterdir())) == left
    for file in saves.folder.iterdir():
        os.utime(file, (0, time.time() - 7200))
    saves.save("f.json")
    assert sorted(file.name for file in saves.folder.iterdir()) == ["f.json", "f.json.bak"]


def test_rebound_controls_return_over_the_games_own(app, saves):
    assert saves.load_bindings() is False
    app.input.bind_action("Jump", Key.J, GamepadButton.Y, "xr/left/trigger")
    app.input.bind_axis("Horizontal", positive=Key.L, negative=Key.H)
    saves.save_bindings()
    with App(headless=True, plugins=["save"]) as later:
        later.input.bind_action("Added since", Key.E)
        assert later[Saves].load_bindings() is True
        assert later.input.actions == {**app.input.actions, "Added since": (Key.E,)}
        later.input.press(Key.H)
        later.step()
        assert later.input.axis("Horizontal") == -1


def test_faulty_bindings_bind_nothing(app, saves):
    saves.save_bindings()
    file, before = saves.folder / "bindings.json", dict(app.input.actions)
    file.write_text(file.read_text().replace(Key.SPACE, Key.J).replace(Key.ESCAPE, "key/escap"))
    with pytest.raises(SaveError, match="In the action 'Cancel'"):
        saves.load_bindings()
    assert app.input.actions == before


def test_too_many_entities_are_refused_both_ways(world, saves, monkeypatch):
    world.spawn_many(3)
    saves.save("crowd.json")
    monkeypatch.setattr("ancon_save._files.document.MAX_ENTITIES", 2)
    for attempt in (saves.save, saves.load):
        with pytest.raises(SaveError, match="3 entities, and the limit is 2"):
            attempt("crowd.json")
