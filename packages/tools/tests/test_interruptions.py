"""Ctrl-C, a kill or a full disk, at any moment, loses nothing and leaves nothing running."""

import errno
import itertools
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ancon_tools import _new
from ancon_tools._drafts import draft, replace
from ancon_tools._errors import explained
from ancon_tools._processes import finish

CHANGES = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}


def stopped(work, how, step):
    """Do `work` in a child, which is stopped just before its `step`th use of a file. Returns whether it was."""
    if not (child := os.fork()):
        steps = itertools.count()

        def hook(event, _):
            if event in CHANGES and next(steps) == step:
                if how == "kill":
                    os._exit(1)
                raise KeyboardInterrupt if how == "ctrl-c" else OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        try:
            sys.addaudithook(hook)
            work()
        finally:
            os._exit(int(next(steps) > step))
    return bool(os.waitpid(child, 0)[1])


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".ancon-draft" not in str(file))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def put(final, text):
    with draft(final.parent) as scratch:
        (scratch / "new").mkdir()
        for name in "ab":
            (scratch / "new" / name).write_text(text)
        replace(final, scratch / "new")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("how", ["ctrl-c", "kill", "full"])
def test_a_folder_is_the_old_one_or_the_new_one_wherever_its_maker_stops(tmp_path, how):
    seen = set()
    for step in itertools.count():
        final = tmp_path / str(step) / "game"
        put(final, "old")
        if not stopped(lambda: put(final, "new"), how, step):  # noqa: B023
            break
        if how == "kill":
            with draft(final.parent):  # The next build mends what a kill between two renames leaves.
                pass
            assert not list(final.parent.glob(".*/work"))
        assert contents(final) in ({"a": b"old", "b": b"old"}, {"a": b"new", "b": b"new"})
        seen.add(contents(final)["a"])
    assert seen == {b"old", b"new"}


def test_a_draft_in_use_is_left_alone(tmp_path):
    with draft(tmp_path) as first, draft(tmp_path) as second:
        assert first.is_dir()
        assert second.is_dir()
    assert not any(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("how", "is_there"), [("kill", False), ("ctrl-c", True), ("full", True)])
def test_a_new_game_is_whole_or_absent_wherever_it_stops(tmp_path, monkeypatch, how, is_there):
    words = _new._substitutions("game", "game")
    monkeypatch.setattr(
        _new, "_substitutions", lambda *_: words
    )  # These two only read, and would be most of the steps.
    monkeypatch.setitem(_new._PACKAGES, "game", ())
    _new.make_project(tmp_path / "whole", "game")
    for step in itertools.count():
        folder = tmp_path / str(step) / "game"
        (folder if is_there else folder.parent).mkdir(parents=True)
        if not stopped(lambda: _new.make_project(folder, "game"), how, step):  # noqa: B023
            break
        if not contents(folder):
            _new.make_project(folder, "game")
        assert contents(folder) == contents(tmp_path / "whole")
    assert step > 10


def test_new_says_that_its_files_do_not_fit(tmp_path):
    done = subprocess.run(
        [sys.executable, "-B", "-m", "ancon", "new", tmp_path / "game"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stderr == f"ancon: {tmp_path / 'game'} cannot be made: File too large. Choose another place.\n"
    assert not any(tmp_path.iterdir())


def test_a_full_disk_is_named_once():
    reason = str(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    assert explained(shutil.Error([("a", "b", reason)] * 99)) == f"{reason}. Make room on that disk."


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_program_outlives_the_command_that_ran_it(tmp_path, how):
    os.mkfifo(tmp_path / "alive")  # It reads as ended once the program and its child are both gone.
    script = "exec >alive; sleep 60 & echo up; wait"
    code = f"""
import signal
from ancon_tools._processes import finish
signal.signal(signal.SIGINT, signal.default_int_handler)
finish(["sh", "-c", {script!r}])
"""
    with (
        subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stderr=subprocess.DEVNULL) as command,
        Path(tmp_path, "alive").open("rb", buffering=0) as alive,
    ):
        assert alive.read(3) == b"up\n"
        command.send_signal(how)
        assert select.select([alive], [], [], 20)[0]
        assert alive.read(1) == b""


def test_a_service_that_a_program_starts_is_not_waited_for():
    done = finish(["sh", "-c", "sleep 60 & echo said; echo wrong >&2; exit 3"], timeout=20)
    assert (done.returncode, done.stdout, done.stderr) == (3, "said\n", "wrong\n")
