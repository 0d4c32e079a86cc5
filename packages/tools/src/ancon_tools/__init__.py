"""The commands `ancon new`, `ancon doctor` and `ancon build`."""

from ancon_tools._cli import ToolsPlugin

__all__ = ["ToolsPlugin"]
