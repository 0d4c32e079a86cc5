"""Plumbing that any program needs: text from bytes, whole writes, and pyproject.toml."""
