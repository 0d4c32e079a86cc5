"""Articulated bodies from URDF and MJCF."""

__all__: list[str] = []
