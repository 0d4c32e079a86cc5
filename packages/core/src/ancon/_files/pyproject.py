"""Reading a game's pyproject.toml."""

import os
from pathlib import Path
from typing import Any

from ancon._errors import PluginError, suggest
from ancon._files.text import decode_text


class PyProject:
    """A pyproject.toml, which is empty if there is no such file. A fault in it raises a `PluginError`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        import tomllib  # Apps that name their plugins skip this import.

        self.path = Path(path)
        """Where the file is."""
        try:
            self._document = tomllib.loads(decode_text(self.path.read_bytes())) if self.path.is_file() else {}
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise PluginError(f"{path} cannot be read: {error}. Correct that file.") from None

    def table(self, name: str) -> dict[str, Any]:
        """The table with this dotted name, such as "tool.ancon.build"; empty if it is absent."""
        table: Any = self._document
        for key in name.split("."):
            table = table.get(key, {}) if isinstance(table, dict) else {}
        if not isinstance(table, dict):
            raise PluginError(f"{name} in {self.path} must be a table. Write [{name}], and its settings below that.")
        return table

    @property
    def plugins(self) -> list[str] | None:
        """`[tool.ancon] plugins`, or None if the game lists none."""
        table = self.table("tool.ancon")
        plugins = table.get("plugins")
        if plugins is None and (slip := next((key for key in table if suggest(key, ["plugins"])), None)):
            raise PluginError(f"[tool.ancon] in {self.path} has {slip!r}, which nothing reads. Did you mean 'plugins'?")
        if plugins is not None and not (isinstance(plugins, list) and all(isinstance(name, str) for name in plugins)):
            raise PluginError(
                f'[tool.ancon] plugins in {self.path} must be a list of names, as ["render"], not {plugins!r}.'
            )
        return plugins
