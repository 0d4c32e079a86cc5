"""Navigation meshes, paths and crowds."""

__all__: list[str] = []
