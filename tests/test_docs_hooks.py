"""The manual has an entry for every hook and stage, and its guide to plugins works."""

import re
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

from ancon import App, Phase

DOCS = Path(__file__).parents[1] / "docs"


def test_every_hook_is_documented():
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    with App(headless=True, plugins=entry_points(group="ancon.plugins").names) as app:
        hooks = set(vars(app.hooks))
    assert {"ancon_setup", "ancon_import_model"} <= hooks
    assert hooks - set(re.findall(r"`(ancon_\w+)[(`]", manual)) == set()


def test_the_table_of_stages_is_the_frame_with_every_plugin():
    rows = re.findall(r"^\| `([A-Z_]+)` \| (.+) \|$", (DOCS / "plugins.md").read_text("utf-8"), re.MULTILINE)
    documented = {phase: re.findall("`(.+?)`", stages) for phase, stages in rows}
    with App(headless=True, plugins=entry_points(group="ancon.plugins").names) as app:
        assert documented == {phase.name: list(app.systems(phase)) for phase in Phase}


def test_the_guide_builds_a_plugin_whose_tests_pass(tmp_path):
    subprocess.run([sys.executable, "-m", "ancon", "new", "--plugin", "buoyancy"], cwd=tmp_path, check=True)
    project, files = tmp_path / "buoyancy", {}
    guide = (DOCS / "writing-a-plugin.md").read_text("utf-8")
    for name, code in re.findall(r"```python\n# (\S+\.py).*\n((?s:.*?))```", guide):
        files[name] = files.get(name, "") + code
    for name, code in files.items():
        (project / name).write_text(code)
    about = project / "src" / "buoyancy-0.1.dist-info"  # What installing it would add.
    about.mkdir()
    (about / "METADATA").write_text("Name: buoyancy\nVersion: 0.1\n")
    (about / "entry_points.txt").write_text("[ancon.plugins]\nbuoyancy = buoyancy:BuoyancyPlugin\n")
    command = [sys.executable, "-m", "pytest", "-q", "-o", "pythonpath=src"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert "2 passed" in done.stdout, done.stdout
