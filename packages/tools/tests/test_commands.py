import ast
import subprocess
import sys
import tomllib

import pytest

from ancon_tools import _doctor, _new


@pytest.mark.parametrize("name", ["racer", 'Café "Run" $5', "競争"])
def test_a_new_game_is_valid_whatever_its_name(ancon, tmp_path, name):
    assert ancon("new", name).returncode == 0
    project = tomllib.loads((tmp_path / name / "pyproject.toml").read_text("utf-8"))
    assert project["tool"]["ancon"]["plugins"] == ["render", "physics", "audio", "ui", "save"]
    assert {"ancon-core", "ancon-tools"} <= set(project["tool"]["uv"]["sources"])
    tree = ast.parse((tmp_path / name / "main.py").read_bytes())
    assert name in [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert (tmp_path / name / "assets/coin.wav").read_bytes().startswith(b"RIFF")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("installed", [True, False])
def test_a_new_game_depends_on_the_kernel_if_that_is_installed(monkeypatch, tmp_path, installed):
    monkeypatch.setattr(_new, "_is_installed", lambda _: installed)
    _new.make_project(tmp_path / "game", "game")
    assert ('"ancon-kernel>=' in (tmp_path / "game/pyproject.toml").read_text("utf-8")) == installed


def test_new_names_the_packages_that_the_game_lacks(monkeypatch, tmp_path):
    monkeypatch.setitem(_new._PACKAGES, "game", ("ancon-core", "ancon-absent"))
    assert _new.make_project(tmp_path / "game", "game") == ["ancon-absent"]


def test_new_fills_an_empty_folder_and_touches_no_other(ancon, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".venv").mkdir()
    assert ancon("new", ".").returncode == 0
    (tmp_path / "main.py").write_text("mine")
    done = ancon("new", ".")
    assert (done.returncode, "exists already" in done.stderr, (tmp_path / "main.py").read_text()) == (1, True, "mine")


@pytest.mark.parametrize("name", ["3d", "class", "json", "numpy", "tools", "ancon", "風"])
def test_a_plugin_needs_a_free_name_that_python_can_import(tmp_path, name):
    with pytest.raises(_new.ToolError, match="Choose a"):
        _new.make_project(tmp_path / name, "plugin")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("file:///a%20b/core", {"path": "/a b/core", "editable": True}),
        ("file:///dist/a.whl", {"path": "/dist/a.whl"}),
        (
            "git+ssh://git@example.org/a@1f#subdirectory=p/core",
            {"git": "ssh://git@example.org/a", "rev": "1f", "subdirectory": "p/core"},
        ),
        ("https://example.org/a.whl", {"url": "https://example.org/a.whl"}),
    ],
)
def test_a_new_project_tells_uv_where_ancon_came_from(url, source):
    assert tomllib.loads(f"a = {_new._uv_source(url)}")["a"] == source


@pytest.mark.parametrize(
    ("core", "source"),
    [
        ("file:///ancon/packages/core", "file:///ancon/packages/kernel"),
        ("git+file:///ancon@1f#subdirectory=packages/core", "git+file:///ancon@1f#subdirectory=packages/kernel"),
        ("file:///dist/ancon_core.whl", "./packages/kernel"),
    ],
)
def test_the_doctor_looks_for_a_missing_kernel_beside_the_core(monkeypatch, core, source):
    monkeypatch.delenv("ANCON_KERNEL", raising=False)
    monkeypatch.setattr(_doctor.kernel, "reason_unused", lambda: "It is not installed.")
    monkeypatch.setattr(_doctor, "origin", {"ancon-core": core}.get)
    state, text = _doctor._answer("kernel")
    assert (state, "slower" in text, text.endswith(f' "{source}"')) == ("absent", True, True)


def test_the_doctor_says_what_to_install(monkeypatch):
    monkeypatch.setattr(_doctor, "find_spec", lambda _: None)
    assert _doctor.examine("assimp") == ("absent", "If you need it, install ancon-models[assimp].")


@pytest.mark.parametrize(
    ("renderer", "integrated"),
    [
        ("Intel(R) UHD Graphics 630", True),
        ("Intel(R) Arc(TM) Graphics", True),
        ("AMD Radeon(TM) Graphics", True),
        ("AMD Radeon(TM) Vega 8 Graphics", True),
        ("AMD Radeon 780M Graphics", True),
        ("Intel(R) Arc(TM) A770 Graphics", False),
        ("AMD Radeon RX 6600M", False),
        ("NVIDIA GeForce RTX 4060 Laptop GPU/PCIe/SSE2", False),
    ],
)
def test_on_windows_the_doctor_speaks_of_a_faster_gpu_only_on_an_integrated_one(monkeypatch, renderer, integrated):
    monkeypatch.setattr(sys, "platform", "win32")
    assert _doctor._may_have_a_faster_gpu(renderer) == integrated


def test_the_doctor_names_an_error_that_is_not_the_engines(monkeypatch):
    monkeypatch.setitem(_doctor.PROBES, "xr", _doctor.PROBES["xr"]._replace(run=lambda: __import__("absent")))
    state, text = _doctor._answer("xr")
    assert (state, "No module named 'absent'" in text, "Reinstall ancon-xr" in text) == ("failed", True, True)


@pytest.mark.parametrize(
    ("program", "said"), [("kill -SEGV $$", "crashed (status -11)"), ("exec sleep 9", "no answer")]
)
def test_the_doctor_outlives_a_driver_that_crashes_or_hangs(monkeypatch, tmp_path, program, said):
    (tmp_path / "python").write_text(f"#!/bin/sh\n{program}\n")
    (tmp_path / "python").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr(_doctor, "find_spec", lambda _: True)
    monkeypatch.setattr(_doctor, "_TIMEOUT", 1)
    state, text = _doctor.examine("graphics")
    assert (state, said in text, "the graphics driver" in text) == ("failed", True, True)


def test_a_build_does_not_replace_a_folder_that_is_not_one(ancon, write):
    folder = write({"main.py": "", "builds/linux/game/notes.txt": "mine"})
    done = ancon("build", "--target", "linux", cwd=folder)
    assert (done.returncode, "is not a build" in done.stderr) == (1, True)
    assert (folder / "builds/linux/game/notes.txt").read_text() == "mine"


def test_loading_the_plugin_imports_none_of_its_work():
    code = "import sys, ancon; ancon.App(plugins=['tools']); print(*[m for m in sys.modules if 'ancon_tools' in m])"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(loaded.split()) == {"ancon_tools", "ancon_tools._cli", "ancon_tools._errors"}
