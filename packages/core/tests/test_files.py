import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import PluginError, PyProject, atomic_write, decode_text
from ancon._files import atomic


@settings(max_examples=100, derandomize=True)
@given(st.text(st.characters(min_codepoint=1, codec="utf-8", exclude_characters="\ufeff")))
def test_unicode_text_comes_back_whole(text):
    marked = [("\ufeff" + text).encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    assert [decode_text(data) for data in (text.encode(), *marked)] == [text] * 4


@pytest.mark.parametrize("text", ["é", "5 €", "“Größe” °", '<?xml encoding="koi8-r"?>é', "a" * 300_000 + "ñ"], ids=len)
def test_what_is_not_unicode_is_windows_1252(text):
    assert decode_text(text.encode("cp1252")) == text


def test_any_bytes_give_text():
    assert decode_text(b"a\x81\xe9")[::2] == "aé"


def test_a_write_makes_folders_keeps_the_previous_file_and_leaves_no_draft(tmp_path):
    slot, backup = tmp_path / "saves" / "slot", tmp_path / "saves" / "slot.bak"
    atomic_write(slot, b"1", backup=backup)
    assert not backup.exists()
    abandoned = slot.with_name(".0.ancon-draft")
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    atomic_write(slot, b"2", backup=backup)
    assert {path.name: path.read_bytes() for path in slot.parent.iterdir()} == {"slot": b"2", "slot.bak": b"1"}


@pytest.mark.parametrize(("refusals", "kept"), [(2, b"new"), (3, b"old")])
def test_a_file_that_windows_holds_is_waited_for_but_not_for_ever(tmp_path, monkeypatch, refusals, kept):
    tries, replace = [], Path.replace

    def held(self, target):
        tries.append(target)
        if len(tries) <= refusals:
            raise PermissionError("Access is denied")
        return replace(self, target)

    (slot := tmp_path / "slot").write_bytes(b"old")
    monkeypatch.setattr(atomic, "_PAUSES", (0, 0))
    monkeypatch.setattr(Path, "replace", held)
    if kept == b"new":
        atomic_write(slot, b"new")
    else:
        with pytest.raises(PermissionError):
            atomic_write(slot, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [kept]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_project_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "pyproject.toml"
    assert PyProject(path).plugins is None
    path.write_text('[project]\nname = "Café"\n[tool.ancon]\nplugins = ["ui"]\nbuild = 1', encoding, newline="\r\n")
    project = PyProject(path)
    assert (project.table("project"), project.plugins, project.table("tool.other")) == ({"name": "Café"}, ["ui"], {})
    with pytest.raises(PluginError, match=r"Write \[tool.ancon.build\]"):
        project.table("tool.ancon.build")
