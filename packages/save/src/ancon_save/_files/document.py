"""JSON text that starts with a header giving the format's name and version."""

import json
import marshal
import os
import zlib
from typing import Any, NamedTuple

from ancon import AssetFile, decode_text, suggest
from ancon_save._errors import SaveError

WORLD, BINDINGS, SETTINGS = "ancon-world", "ancon-bindings", "ancon-settings"
VERSIONS = {WORLD: 2, BINDINGS: 1, SETTINGS: 1}  # The newest of each.
MAX_BYTES = 2**28  # Half a million entities. Parsing takes some ten times a file's size in memory.
MAX_ENTITIES = 1_000_000  # Without a limit, a file of empty entities could take minutes and all available memory.
_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


class Document(NamedTuple):
    content: dict[str, Any]
    """The content after the header."""
    untouched: bool
    """Whether it has a checksum that matches its content."""


def dump(kind: str, content: dict[str, Any], *, checksum: bool = False) -> bytes:
    """Serialise a document, with the lowest format version that can express it, so that older builds can open it."""
    _check_count(content)
    body = "".join(f',\n  "{key}": {_section(value)}' for key, value in content.items()) + "\n}\n"
    data = body.encode(errors="backslashreplace")  # Half of a surrogate pair becomes its JSON escape.
    newer = (
        checksum
        or content.keys() & {"repeated", "timers", "unsaved"}
        or any("removed" in entity or "built_ids" in entity for entity in content.get("entities", ()))
    )
    head = f'{{\n  "format": "{kind}",\n  "version": {2 if newer else 1}'
    if checksum:
        head += f',\n  "checksum": "{_checksum(data)}"'
    _check_size(len(head) + len(data))
    return head.encode() + data


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data.rstrip()):08x}"


def _section(value: Any) -> str:
    """A line for each item and for each of an entity's components, so that a diff shows what changed."""
    if isinstance(value, list) and value:
        text = "[\n    " + ",\n    ".join(map(_line, value)) + "\n  ]"
        # Quotes are escaped inside strings, so these match only between values.
        return text.replace('[{"type": ', '[\n      {"type": ').replace(', {"type": ', ',\n      {"type": ')
    if isinstance(value, dict) and value:
        return "{\n" + ",\n".join(f"    {_line(key)}: {_line(item)}" for key, item in value.items()) + "\n  }"
    return _line(value)


def read(file: AssetFile, kind: str) -> Document:
    with file.open() as stream:
        _check_size(stream.seek(0, os.SEEK_END))
    return _parse(file.read_text(), kind)


def read_bytes(data: bytes, kind: str) -> Document:
    _check_size(len(data))
    return _parse(decode_text(data), kind)


def _parse(text: str, kind: str) -> Document:
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise SaveError(
            f"It is cut short, or is not JSON. At line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at')}. "
            "Mend that place, or use an earlier copy."
        ) from None
    except RecursionError:
        raise SaveError("Its brackets nest far deeper than any save's. Use an earlier copy.") from None
    if not isinstance(content, dict) or content.pop("format", None) != kind:
        raise SaveError(f'It does not say "format": "{kind}", so it is another kind of file. Check the path.')
    version = content.pop("version", None)
    if type(version) is not int or version < 1:
        raise SaveError(f'Its "version" must be a whole number from 1, not {version!r}.')
    if version > VERSIONS[kind]:
        raise SaveError(
            f"It has format version {version}, and this Ancon reads up to {VERSIONS[kind]}. Upgrade the game."
        )
    _check_count(content)
    if kind != WORLD or "checksum" not in content:
        return Document(content, untouched=False)
    checksum = content.pop("checksum")
    body = text.partition(f'"{checksum}"')[2].replace("\r\n", "\n")
    return Document(content, untouched=_checksum(body.encode(errors="backslashreplace")) == checksum)


def fingerprint(value: Any) -> bytes:
    """A quick key for a JSON value."""
    try:
        return marshal.dumps(value, 2)  # Later marshal versions encode object identity, so equal values could differ.
    except ValueError:  # marshal rejects subclasses of str.
        return repr(value).encode()


def is_whole(data: bytes) -> bool:
    try:
        return isinstance(json.loads(decode_text(data)), dict)
    except (ValueError, RecursionError):
        return False


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        key = next(key for (key, _), first in zip(pairs, [*merged, None], strict=False) if key != first)
        raise SaveError(f"One of its objects has the key {key!r} twice. Keep one.")
    return merged


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SaveError(f"It takes {size:,} bytes, and the limit is {MAX_BYTES:,}. Keep large data in asset files.")


def _check_count(content: dict[str, Any]) -> None:
    if isinstance(entities := content.get("entities"), list) and len(entities) > MAX_ENTITIES:
        raise SaveError(f"It has {len(entities):,} entities, and the limit is {MAX_ENTITIES:,}. Split it into levels.")


def fields(value: object, what: str, known: dict[str, Any]) -> dict[str, Any]:
    """`value`, if it is an object whose keys are all `known`, each with a value of the type given there."""
    if not isinstance(value, dict):
        raise SaveError(f"{what} must be an object in braces, not {value!r:.60}.")
    for key, item in value.items():
        if isinstance(item, known.get(key, ())):
            continue
        if key in known:
            raise SaveError(f"{what} has a {key!r} of the wrong kind: {item!r:.60}.")
        raise SaveError(f"{what} has the unknown key {key!r}.{suggest(key, known)} It may have: {', '.join(known)}.")
    return value
