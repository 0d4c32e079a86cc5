"""Keeping native libraries from printing."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_log = logging.getLogger("ancon.audio")


@contextmanager
def quiet() -> Iterator[None]:
    """Send what native code writes to stderr to the debug log. ALSA and mpg123 write there whatever is asked."""
    with ExitStack() as stack:
        try:
            stderr = os.dup(2)
            stack.callback(os.close, stderr)
            capture = stack.enter_context(tempfile.TemporaryFile())
        except OSError:  # There is no stderr, or nowhere to write.
            capture = None
        if capture is None:
            yield
            return
        os.dup2(capture.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            capture.seek(0)
            if text := capture.read().decode(errors="replace").strip():
                _log.debug("A sound library said:\n%s", text)
