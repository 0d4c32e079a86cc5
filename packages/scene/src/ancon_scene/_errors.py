"""The errors of drawing."""

from ancon import AnconError


class ShaderError(AnconError, ValueError):
    """A shader cannot be read or compiled, or has no such uniform."""


class DisplayError(AnconError, RuntimeError):
    """A window or a graphics context cannot be created, or cannot do what was asked."""
