"""Ancon's hot leaf functions, in C. Installing it is all that is needed: it has no names for games to use."""

__all__: list[str] = []
