"""The package's error."""

import errno
import os
import shutil

from ancon import AnconError


class ToolError(AnconError, RuntimeError):
    """A project cannot be made or built."""


def explained(error: Exception) -> str:
    """An error's message. A failed `copytree` has one for every file, of which the first is enough."""
    reason = str(error.args[0][0][2] if isinstance(error, shutil.Error) and isinstance(error.args[0], list) else error)
    return f"{reason}. Make room on that disk." if os.strerror(errno.ENOSPC) in reason else reason
