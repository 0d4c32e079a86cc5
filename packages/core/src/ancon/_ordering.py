"""The sort that orders both plugins and systems."""

from collections.abc import Mapping, Sequence

from ancon._errors import AnconError


def in_order(waits_for: Mapping[str, Sequence[str]], what: str, error: type[AnconError]) -> list[str]:
    """The keys in their given order, except that what one waits for is pulled to just before it."""
    done: dict[str, None] = {}

    def visit(name: str, path: list[str]) -> None:
        if name in path:
            cycle = " waits for ".join(map(repr, [*path[path.index(name) :], name]))
            raise error(f"These {what} cannot be ordered: {cycle}. Drop one of those constraints.")
        if name not in done:
            for earlier in waits_for:
                if earlier in waits_for[name]:
                    visit(earlier, [*path, name])
            done[name] = None

    for name in waits_for:
        visit(name, [])
    return list(done)
