"""A short run of the soak in `benchmarks/`: nothing is timed, and every count stays flat."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The caches of recent frames, text and shapes are made small, so that a few cycles fill them.
RUN = """
import functools, gc, json
import ancon_physics._engine.shaping as shaping, ancon_profiler._profiler as profiler, ancon_ui._text.recent as recent
import soak

profiler.HISTORY, recent._FEW, recent._PATIENCE = 4, 4, 4
shaping._scale_remembered = functools.lru_cache(4)(shaping._scale)
# A full collection empties Python's free lists, which would pass for growth. What it finds is counted too.
soak.Watch.census = lambda watch, census=soak.Watch.census: {"old garbage": gc.collect()} | census(watch)
watch = soak.soak(420, entities=200, cycle=60, size=(96, 54))
print(json.dumps({"samples": [*watch.samples.values()], "asked": watch.asked.tolist()}))
"""


@pytest.mark.slow
def test_counts_stay_flat_through_spawns_loads_and_rollbacks():
    options = {
        "cwd": ROOT / "benchmarks",
        "env": {**os.environ, "GALLIUM_NOOP": "1", "GALLIUM_THREAD": "0"},
        "timeout": 600,
    }
    run = subprocess.run([sys.executable, "-c", RUN], capture_output=True, text=True, check=False, **options)
    assert (run.returncode, run.stderr) == (0, "")
    result = json.loads(run.stdout)
    assert {"save", "load", "snapshot", "rollback"} < set(result["asked"])
    early, late = result["samples"][3], result["samples"][-1]
    assert late["old garbage"] < 30
    assert 0 < late["client's entities"] <= 5
    for name, slack in {"Python blocks": 1500, "GL objects": 4, "OpenAL objects": 4, "entities": 0}.items():
        assert 0 < late[name] <= early[name] + slack, name


def test_the_engine_never_calls_pyglms_to_tuple():
    """It never frees the numbers that it returns. `tuple(vector)` does, and is quicker."""
    calls = [
        f"{path.name}:{node.lineno}"
        for path in ROOT.glob("packages/*/src/**/*.py")
        if "to_tuple()" in (source := path.read_text("utf-8")) and path.parent.name != "_rapier"  # It has its own.
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Attribute) and node.attr == "to_tuple"
    ]
    assert calls == []
