"""Runs other programs, and leaves none of their child processes behind."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def finish(
    command: Sequence[str | Path], *, cwd: Path | None = None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Run it to its end. Its output goes to files, since a service that it starts would hold pipes open."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors, _process_group() as group:
        status = subprocess.call(
            command, cwd=cwd, timeout=timeout, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, process_group=group
        )
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(command, status, *(f.read().decode(errors="replace") for f in (out, errors)))


@contextmanager
def _process_group() -> Iterator[int | None]:
    """A process group whose leader kills all members when our pipe to it closes, even if we were killed."""
    if sys.platform == "win32":
        yield None
    else:
        with subprocess.Popen("read _; kill -s KILL 0", shell=True, stdin=subprocess.PIPE, process_group=0) as leader:
            yield leader.pid
