"""Which installed plugins provide a capability such as "renderer", and which are the renderer's back ends."""

from contextlib import suppress
from importlib import metadata
from typing import Any


def providers(word: str) -> list[str]:
    """The names of the plugins that provide `word`, in the order in which an app tries them.

    One that cannot be loaded provides nothing.
    """
    names = []
    for entry in metadata.entry_points(group="ancon.plugins"):
        with suppress(Exception, SystemExit):
            if word in entry.load()().provides:
                names.append(entry.name)
    return sorted(names)


def back_ends() -> dict[str, tuple[Any, str]]:
    """Each back end with the name of its distribution, in the order in which the renderer tries them."""
    found = {}
    for entry in sorted(metadata.entry_points(group="ancon.plugins"), key=lambda entry: entry.name):
        if entry.name.startswith("render-") and entry.dist:
            with suppress(Exception, SystemExit):
                if hasattr(plugin := entry.load()(), "open_device"):
                    found[entry.name] = plugin, entry.dist.name
    return found
