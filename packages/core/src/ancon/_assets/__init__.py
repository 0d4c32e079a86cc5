"""Finding and caching the files of a game."""
