"""What every package's tests share."""

import os
import select
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")
os.environ["ANCON_GL_DEBUG"] = "1"  # Any OpenGL error fails its test, in child processes too.


@pytest.fixture(autouse=True)
def user_folder(tmp_path_factory, monkeypatch):
    """Saves go here, and not among the developer's own."""
    folder = tmp_path_factory.getbasetemp() / "players" / os.urandom(6).hex()
    monkeypatch.setenv("ANCON_USER_FOLDER", str(folder))
    return folder


@pytest.fixture(params=["gl", "wgpu"])
def renderer(request, monkeypatch):
    """Runs a test on each back end."""
    monkeypatch.setenv("ANCON_RENDERER", request.param)
    return request.param


@pytest.fixture(scope="session")
def differences():
    """How far apart two pictures are, from 0 to 255, in each block of so many pixels a side."""
    import numpy as np

    def by_block(first, second, side):
        apart = np.asarray(first, np.float32) - np.asarray(second, np.float32)
        rows, columns = len(apart) // side, apart.shape[1] // side
        return np.abs(apart[: rows * side, : columns * side].reshape(rows, side, columns, side, -1).mean(axis=(1, 3)))

    return by_block


@pytest.fixture(scope="session")
def data():
    """The folder of public models, sounds and art, which is not part of the repository."""
    folder = Path(os.environ.get("ANCON_TEST_DATA") or Path(__file__).parent.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        pytest.skip(f"The public test data is not at {folder}. Set ANCON_TEST_DATA to its folder.")
    return folder


@pytest.fixture(scope="session")
def x_display():
    """The DISPLAY of an X server of our own, with a window manager."""
    missing = [program for program in ("Xvfb", "openbox", "xdotool") if not shutil.which(program)]
    if missing:
        pytest.skip(f"A window cannot be tested without {', '.join(missing)}.")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert select.select([server.stdout], [], [], 60)[0], "Xvfb did not start."
            display = f":{int(server.stdout.readline())}"
            quiet = {
                "env": {**os.environ, "DISPLAY": display},
                "stdout": subprocess.DEVNULL,
                "stderr": subprocess.DEVNULL,
            }
            if shutil.which("xrandr"):  # Now, since GLFW lists the modes once. 24 MHz over 800 by 500 is 60 Hz.
                for words in ("--newmode small 24 640 656 752 800 480 490 492 500", "--addmode screen small"):
                    subprocess.run(["xrandr", *words.split()], check=True, timeout=30, **quiet)
            with subprocess.Popen(["openbox", "--sm-disable"], **quiet) as manager:
                try:
                    deadline = time.monotonic() + 60
                    while subprocess.run(["xdotool", "get_num_desktops"], check=False, **quiet).returncode:
                        assert time.monotonic() < deadline, "The window manager did not start."
                        time.sleep(0.05)
                    yield display
                finally:
                    manager.kill()
        finally:
            server.terminate()
