"""General file handling: text decoding, atomic writes, and pyproject.toml."""
