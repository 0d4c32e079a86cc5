"""The package's error."""

from ancon import AnconError


class ToolError(AnconError, RuntimeError):
    """A project cannot be made or built."""
