"""Noticing saves, however an editor makes them; and `ancon run --reload` from end to end."""

import os
import queue
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from ancon_tools._reload import watching
from ancon_tools._reload.watching import Watcher


@pytest.fixture
def watch(monkeypatch):
    """`watch(paths)` gives `play(seconds)`, which runs frames and returns what was reported. No real time passes."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(watching, "time", SimpleNamespace(monotonic=lambda: clock.now, time=time.time))

    def start(paths):
        watcher = Watcher(lambda: paths)

        def play(seconds):
            saved = []
            for _ in range(round(seconds * 60)):
                clock.now += 1 / 60
                saved += watcher.poll()
            return saved

        play(1)
        return play

    return start


def rename_over(path):
    path.with_suffix(".tmp").write_text("x = 2")
    path.with_suffix(".tmp").replace(path)


def keep_time_and_size(path):
    status = path.stat()
    path.write_text("x = 2")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def restore_an_old_copy(path):
    path.write_text("x = 2")
    os.utime(path, (1e9, 1e9))


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.py").write_text("x = 1")
    return tmp_path / "a.py"


@pytest.mark.parametrize("save", [rename_over, keep_time_and_size, restore_an_old_copy])
def test_a_save_is_reported_once(file, watch, save):
    play = watch([file])
    assert play(1) == []
    save(file)
    assert (play(0.8), play(1)) == ([file], [])


@pytest.mark.parametrize("begin", [lambda path: path.write_text(""), lambda path: path.unlink()])
def test_an_empty_or_missing_file_is_waited_for(file, watch, begin):
    play = watch([file])
    begin(file)
    assert play(1) == []
    file.write_text("x = 2")
    assert play(0.8) == [file]


def test_two_saves_that_a_coarse_clock_stamps_alike_are_told_apart(file, watch, monkeypatch):
    status = file.stat()
    monkeypatch.setattr(type(file), "stat", lambda *_, **__: status)  # As FAT does, which cannot be mounted here.
    play = watch([file])
    file.write_text("x = 2")
    assert play(0.8) == [file]


def test_every_one_of_many_files_is_watched(tmp_path, watch):
    paths = [tmp_path / f"{number}.png" for number in range(200)]
    for path in paths:
        path.write_text("1")
    play = watch(paths)
    for path in paths:
        path.write_text("22")
    assert sorted(play(0.8)) == sorted(paths)


GAME = """\
import time
from dataclasses import dataclass

from ancon import App, Behaviour
from tuning import WORD


@dataclass
class Talker(Behaviour):
    frames: int = 0

    def update(self, dt):
        self.frames += 1
        time.sleep(0.01)
        print("one", WORD, self.frames, flush=True)


if __name__ == "__main__":
    print("started", flush=True)
    app = App(plugins=[])
    app.world.spawn("Parrot", Talker())
    app.time.scale = 0
    LOOP
"""


class Run:
    def __init__(self, process):
        self.lines, self._coming = [], queue.Queue()
        self.reader = threading.Thread(target=lambda: [self._coming.put(line) for line in process.stdout])
        self.reader.start()

    def until(self, start):
        deadline = time.monotonic() + 60
        while True:
            assert time.monotonic() < deadline, [line for line in self.lines if not line[-2:-1].isdigit()]
            self.lines.append(self._coming.get(timeout=60))
            if self.lines[-1].startswith(start):
                return self.lines[-1]


@pytest.mark.slow
@pytest.mark.parametrize("loop", ["app.run()", "while not app.quitting: app.step()"])
def test_a_paused_game_takes_edits_and_outlives_its_errors(write, loop):
    text = GAME.replace("LOOP", loop)
    folder = write({"my game.py": text, "tuning.py": "WORD = 'a'\n"})
    script = folder / "my game.py"
    command = [sys.executable, "-m", "ancon", "run", "--reload", "--headless", "my game.py"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        run = Run(process)
        try:
            run.until("one a")
            script.write_bytes(b"\xef\xbb\xbf" + text.replace('"one"', '"two"').replace("\n", "\r\n").encode())
            assert int(run.until("two a").split()[-1]) > 1
            (folder / "tuning.py").write_text("WORD = 'b'\n")
            run.until("two b")

            script.write_text(text.replace("+= 1", "+= ("))
            run.until("SyntaxError")
            run.until("two b")
            script.write_text(text.replace("flush=True)", "flush=True); self.nothing", 1))
            assert run.until("  File").endswith('my game.py", line 15, in update\n')
            run.until("Raised in Talker.update on the entity 'Parrot'")
            run.until("one b")

            script.write_text(text.replace("import WORD", "import WORD; from more import NEW").replace('"one"', "NEW"))
            run.until("ModuleNotFoundError")
            (folder / "more.py").write_text("NEW = 'three'\n")
            run.until("three b")
            script.write_text(text.replace("self.frames += 1", "self.app.quit()"))
            assert process.wait(60) == 0
        finally:
            process.kill()
            run.reader.join()
    frames = [int(line.split()[-1]) for line in run.lines if line.startswith(("one ", "two ", "three "))]
    assert frames == list(range(1, len(frames) + 1))
    assert [sum(line.startswith(word) for line in run.lines) for word in ("started", "AttributeError")] == [1, 1]


def test_without_the_flag_an_error_ends_the_game(write, ancon):
    folder = write({"game.py": GAME.replace("LOOP", "app.run()").replace("+= 1", "/= 0"), "tuning.py": "WORD = 1"})
    assert ancon("run", "--headless", "--frames", "2", "game.py", cwd=folder).returncode == 1
