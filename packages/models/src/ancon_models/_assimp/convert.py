"""Where the plugin finds the converter."""

from ancon_models._convert.cache import convert

__all__ = ["convert"]
