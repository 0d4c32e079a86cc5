"""Tile maps."""

__all__: list[str] = []
