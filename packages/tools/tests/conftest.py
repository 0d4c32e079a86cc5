import subprocess
import sys

import pytest


@pytest.fixture
def write(tmp_path):
    """`write({"a/b.txt": "text"})` fills the folder "game", and returns it."""

    def make(files):
        for name, content in files.items():
            file = tmp_path / "game" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "game"

    return make


@pytest.fixture
def ancon(tmp_path):
    def run(*words, cwd=tmp_path):
        command = [sys.executable, "-m", "ancon", *words]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300, check=False)

    return run
