"""The commands `ancon new`, `ancon doctor` and `ancon build`."""

__all__: list[str] = []
