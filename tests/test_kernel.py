"""Saves open with the kernel or without it, and a rollback replays bit for bit either way."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def play(*arguments, kernel):
    command = [sys.executable, Path(__file__).with_name("kernel_game.py"), *arguments]
    printed = json.loads(subprocess.check_output(command, env={**os.environ, "ANCON_KERNEL": str(int(kernel))}))
    assert printed["kernel"] is kernel
    return printed["result"]


@pytest.mark.parametrize("kernel", [True, False])
def test_a_world_that_was_saved_one_way_opens_whole_the_other_way(kernel):
    assert play("save", "slot.json", kernel=kernel) == play("load", "slot.json", kernel=not kernel)


@pytest.mark.parametrize("kernel", [True, False])
@pytest.mark.parametrize("solver", ["rapier", pytest.param("xpbd", marks=pytest.mark.slow)])
def test_a_replay_has_the_same_bits_on_every_frame(solver, kernel):
    first, again, with_snapshots = play("replay", solver, kernel=kernel)
    assert len({poses for poses, _ in first}) == len(first) == 40
    assert first == again == with_snapshots
