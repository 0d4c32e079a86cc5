"""Height-map terrain and scattered plants."""

__all__: list[str] = []
