"""What the player chose, from one run to the next."""

import json
from collections import namedtuple
from contextlib import contextmanager

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import AnconError, App, check
from ancon_save import PlayerSettings, SaveError, Saves, SaveSettings


@contextmanager
def run(folder):
    with App(headless=True, plugins=["save"], settings=[SaveSettings(folder=folder)]) as app:
        yield app, app[PlayerSettings]


def write(folder, version=1, **values):
    (folder / "settings.json").write_text(
        json.dumps({"format": "ancon-settings", "version": version, "values": values})
    )


def read(folder):
    return json.loads((folder / "settings.json").read_text("utf-8"))["values"]


PLAIN = (st.booleans(), st.integers(), st.floats(-1e38, 1e38), st.text())


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.text(), st.one_of(*(st.tuples(kind, kind) for kind in (*PLAIN, st.tuples(*PLAIN)))))
def test_a_choice_is_there_in_the_next_run(tmp_path_factory, name, values):
    folder, (default, chosen), applied = tmp_path_factory.mktemp("player"), values, []
    with run(folder) as (_, player):
        assert player.define(name, default) == default
        player[name] = chosen
    with run(folder) as (_, player):
        assert [player.define(name, default, applied.append)] == applied == [chosen]
        assert type(player[name]) is type(default)


def test_it_is_written_once_changes_have_stopped_and_no_rollback_undoes_it(tmp_path):
    with run(tmp_path) as (app, player):
        player.define("volume", 1.0)
        snapshot, app.time.scale = app[Saves].snapshot(), 0
        for step in range(20):
            player["volume"] = step / 20
            app.step(0.1)
        assert not player.path.exists()
        app[Saves].restore(snapshot)
        for _ in range(11):
            app.step(0.1)
        assert read(tmp_path) == {"volume": player["volume"]} == {"volume": 0.95}


def test_names_of_other_builds_are_kept_and_a_reset_forgets_the_choice(tmp_path):
    write(tmp_path, volume=0.5, later={"a": [1]})
    with run(tmp_path) as (_, player):
        player.define("volume", 1.0, (applied := []).append), player.define("untouched", 3)
        player.reset()
    assert (applied, read(tmp_path)) == ([0.5, 1], {"later": {"a": [1]}})


@pytest.mark.parametrize("bad", ["loud", True, None, [1], 99, 0.3, 10**400])
def test_a_bad_value_in_the_file_costs_only_its_own_setting(tmp_path, caplog, bad):
    write(tmp_path, volume=bad, name="Åsa")
    with run(tmp_path) as (_, player):
        volume = player.define("volume", 1.0, lambda v: check.number(v, "Volume", most=1), options=[0, 1, 99])
        assert (volume, player.define("name", "")) == (1, "Åsa")
        assert "'volume'" in caplog.text
        with pytest.raises(AnconError):
            player["volume"] = bad
        assert player["volume"] == 1


@pytest.mark.parametrize("damage", ["cut", "newer", "nan", "large", "binary"])
def test_a_file_that_cannot_be_read_gives_defaults_and_is_kept(tmp_path, caplog, damage):
    write(tmp_path, 1 + (damage == "newer"), volume=0.5, x={"nan": float("nan"), "large": "x" * 2**20}.get(damage))
    file = tmp_path / "settings.json"
    file.write_bytes(before := {"cut": file.read_bytes()[:-5], "binary": b"\xff\0\x81"}.get(damage, file.read_bytes()))
    with run(tmp_path) as (_, player):
        assert player.define("volume", 1.0) == 1
        player["volume"] = 0.25
    assert "cannot be read" in caplog.text
    assert (read(tmp_path), (tmp_path / "settings.json.bak").read_bytes()) == ({"volume": 0.25}, before)


def test_a_folder_that_cannot_be_written_only_warns(tmp_path, caplog):
    (tmp_path / "file").touch()
    with run(tmp_path / "file") as (_, player):
        player.define("volume", 1.0)
        with pytest.raises(SaveError):
            player.save()
        player["volume"] = 0
        with pytest.raises(AnconError, match="Did you mean"):
            player["volum"]
    assert "are not kept" in caplog.text


def test_an_option_comes_back_as_itself_and_one_that_has_gone_gives_the_default(tmp_path):
    size = namedtuple("Size", "width height")
    for options, expected in (([None, size(8, 6)], None), ([None, size(8, 6)], size(8, 6)), ([None, "auto"], None)):
        with run(tmp_path) as (_, player):
            assert repr(player.define("size", None, options=options)) == repr(expected)
            player["size"] = options[1]
    with run(tmp_path) as (_, player):
        player.define("size", "auto", options=["auto", None])
        player["size"] = None
    assert read(tmp_path) == {"size": None}
