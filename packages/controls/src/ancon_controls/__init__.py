"""Ready cameras, movers and splines."""

__all__: list[str] = []
