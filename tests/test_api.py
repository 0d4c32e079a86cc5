"""Programs written against a released API keep working, and its reference is whole and current."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest

_spec = importlib.util.spec_from_file_location("api", Path(__file__).parents[1] / "scripts" / "api.py")
api = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(api)


@pytest.fixture(scope="module")
def found():
    """From another process, since this one may have the kernel's compiled functions in place of their twins."""
    return json.loads(subprocess.check_output([sys.executable, api.__file__, "--print"]))


def test_nothing_recorded_is_broken_and_nothing_public_is_unrecorded(found):
    recorded, now = json.loads(api.RECORD.read_text("utf-8")), found["record"]
    assert api.breaks(recorded, now) == []
    assert now == recorded, "Run python scripts/api.py"


def test_the_reference_is_what_the_source_gives(found):
    written = {page.name: page.read_text("utf-8") for page in api.REFERENCE.iterdir()}
    assert written == found["pages"], "Run python scripts/api.py"


def test_every_package_is_covered():
    assert {path.name for path in api.ROOT.glob("packages/*/src/ancon*") if path.suffix == ""} <= set(api.MODULES)


def test_every_public_name_has_a_docstring(found):
    entries = [api.Entry(*entry) for module in found["entries"] for entry in module]
    needed = [entry for entry in entries if not (entry.inherited or entry.shape.startswith("=") or ".__" in entry.path)]
    assert len(needed) > 1000
    assert [entry.path for entry in needed if not entry.doc] == []


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("(a; b=1)", "(a; b=1; c=2; :d=3; **e)", False),
        ("(a; :b=1)", "(a=0; b=1)", False),
        ("get", "get set", False),
        ("(a; b=1)", "(a; c=1)", True),
        ("(a; b=1)", "(a; c=2; b=1)", True),
        ("(a; b=1)", "(a; b=2)", True),
        ("(a; b=1)", "(a; :b=1)", True),
        ("(a)", "(a; :b)", True),
        ("get set 'a' least=0 most=1", "get set 'a' 'b' least=-1", False),
        ("get set least=0", "get set above=0", True),
        ("get set", "get set most=9", True),
        ("(a) | a:'x' a:'y'", "(a) | a:'x'", True),
        ("get set", "get", True),
        ("get", "()", True),
        ("first < a < b", "first < a < c < b", False),
        ("first < a < b", "first < b < a", True),
        ("= 'key/a'", "= 'a'", True),
    ],
)
def test_the_guard_tells_a_break_from_an_addition(old, new, breaks):
    assert bool(api.breaks({"name": old}, {"name": new, "added": "()"})) == breaks
    assert api.breaks({"name": old}, {})
