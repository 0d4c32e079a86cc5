"""Keeps a game's text from being read as ImGui's markup."""

import re

_UNSENDABLE = re.compile("[\0\ud800-\udfff]")  # C strings end at a NUL, and UTF-8 has no lone surrogates.
_HASH = re.compile(r"#(?=#|\Z)")


def sendable(text: object) -> str:
    return _UNSENDABLE.sub("\ufffd", str(text))


def literal(text: object) -> str:
    """`text` as a label that shows as typed: ImGui would hide all from a `##` on. For slimgui's own calls."""
    return _HASH.sub("#\u200b", sendable(text))  # A zero-width space.


def labelled(label: object, key: object) -> str:
    """With a key, the label may change or repeat without changing the widget's identity."""
    return literal(label) if key is None else f"{literal(label)}###{literal(key)}"
