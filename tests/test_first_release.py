"""What was written against the first release still installs and runs. Its files come from the repository's history."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
RELEASE = "d2c9a84e8248"
ship = pytest.mark.skipif(not os.environ.get("ANCON_TEST_SHIP"), reason="It runs in the tox environment ship.")
# As it was in a clone that has since been brought up to date.
NEW = """
import sys
from pathlib import Path
from ancon_tools import _new

assert Path(_new.__file__).is_relative_to(Path.cwd())
_new.origin = lambda package: Path(sys.argv[1], "packages", package.removeprefix("ancon-")).as_uri()
_new.make_project(Path("roll"), "game")
_new.make_project(Path("day-cycle"), "plugin")
"""


def run(*command, cwd, **variables):
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"} | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = [
        "git",
        "archive",
        "--output",
        folder / "files.tar",
        RELEASE,
        "examples",
        "packages/core",
        "packages/tools",
    ]
    if subprocess.run(command, cwd=ROOT, capture_output=True, check=False).returncode:
        pytest.skip(f"This copy of the repository lacks the commit {RELEASE}.")
    with tarfile.open(folder / "files.tar") as files:
        files.extractall(folder, filter="data")
    sources = os.pathsep.join(str(folder / "packages" / name / "src") for name in ("core", "tools"))
    run(sys.executable, "-c", NEW, ROOT, cwd=folder, PYTHONPATH=sources)
    return folder


def test_its_new_game_passes_its_test_and_draws(release):
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-q", cwd=release / "roll").stdout
    run(sys.executable, "-m", "ancon", "run", "main.py", "--headless", "--screenshot", "a.png", cwd=release / "roll")
    assert (release / "roll/a.png").stat().st_size > 10_000  # A blank picture takes 4,000 bytes.


@ship
@pytest.mark.parametrize(("project", "said"), [("roll", "1 passed"), ("day-cycle", "2 passed")])
def test_its_new_game_and_plugin_install_from_their_own_lists(release, project, said):
    command = [find_uv_bin(), "run", "--python", sys.executable, "--with", "pytest", "pytest", "-q"]
    assert said in run(*command, cwd=release / project).stdout


@ship
def test_its_examples_run_and_warn_of_nothing(release):
    folders = {"simulation", "showcase"}  # Those are programs of several files.
    examples = [path for path in release.glob("examples/**/*.py") if folders.isdisjoint(path.parts)]
    assert len(examples) > 35
    for example in (*examples, release / "examples/showcase/main.py"):
        command = [sys.executable, "-m", "ancon", "run", example, "--headless", "--frames", "3"]
        said = run(*command, cwd=release).stderr.splitlines()
        assert [line for line in said if not line.startswith("Compiling the XPBD solver")] == [], example
