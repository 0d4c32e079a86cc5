"""The fixtures that core offers to the authors of games and plugins."""

import subprocess
import sys

TESTS = """
made = []

def test_first(app, make_app):
    made.extend((app, make_app("Other", seed=5)))
    assert (app.headless, list(app.plugins), app.assets.find("story.txt").read_text()) == (True, [], "Once")
    assert (made[1].title, app.random.random()) == ("Other", make_app().random.random())

def test_second():
    assert [app.closed for app in made] == [True, True]
"""


def test_apps_follow_the_project_and_are_closed_after_the_test(tmp_path):
    for name, text in (("tests/test_it.py", TESTS), ("assets/story.txt", "Once")):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    (tmp_path / "pyproject.toml").write_text("[tool.ancon]\nplugins = []")
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path / "tests", capture_output=True, text=True, check=False)
    assert "2 passed" in done.stdout, done.stdout
