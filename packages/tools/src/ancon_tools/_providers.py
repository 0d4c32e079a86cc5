"""Which installed plugins can stand for a word such as "renderer"."""

from contextlib import suppress
from importlib import metadata


def providers(word: str) -> list[str]:
    """Their names, in the order in which an app tries them. One that cannot be loaded provides nothing."""
    names = []
    for entry in metadata.entry_points(group="ancon.plugins"):
        with suppress(Exception, SystemExit):
            if word in entry.load()().provides:
                names.append(entry.name)
    return sorted(names)
