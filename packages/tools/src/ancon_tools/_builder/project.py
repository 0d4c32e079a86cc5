"""Reads and checks what a game's pyproject.toml says about its build."""

from pathlib import Path
from typing import Any, NamedTuple

from ancon import PluginError, PyProject, suggest
from ancon_tools._errors import ToolError

TABLE_KEYS = ("plugins", "build")
BUILD_OPTIONS = {"name": str, "main": str, "include": list, "loose": list}


class Project(NamedTuple):
    name: str | None
    dependencies: list[str]
    is_a_game: bool  # Whether it has [tool.ancon].
    plugins: list[str] | None
    options: dict[str, Any]  # Those under [tool.ancon.build].


def read_project(path: Path) -> Project:
    try:
        file = PyProject(path)
        project, table, options = map(file.table, ("project", "tool.ancon", "tool.ancon.build"))
        plugins = file.plugins
    except PluginError as error:
        raise ToolError(str(error)) from None
    if unknown := next((key for key in options if key not in BUILD_OPTIONS), None):
        raise ToolError(
            f"[tool.ancon.build] in {path} has {unknown!r}, which nothing reads. "
            f"It takes {', '.join(BUILD_OPTIONS)}.{suggest(unknown, BUILD_OPTIONS)}"
        )
    for key in table:
        if key in BUILD_OPTIONS:
            raise ToolError(f"[tool.ancon] in {path} has {key!r}, which nothing reads. Put it in [tool.ancon.build].")
        if key not in TABLE_KEYS and (hint := suggest(key, TABLE_KEYS)):
            raise ToolError(f"[tool.ancon] in {path} has {key!r}, which nothing reads.{hint}")
    for values, kinds in ((project, {"name": str, "dependencies": list}), (options, BUILD_OPTIONS)):
        for key, kind in kinds.items():
            value = values.get(key, kind())
            if not (isinstance(value, str | list) and type(value) is kind and all(isinstance(i, str) for i in value)):
                wanted = "string" if kind is str else "list of strings"
                raise ToolError(f"{key} in {path} must be a {wanted}, not {value!r}.")
    return Project(project.get("name"), project.get("dependencies", []), bool(table), plugins, options)
