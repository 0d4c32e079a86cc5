"""Text boundaries: line breaks (UAX 14), grapheme clusters (UAX 29), and words."""

import re
from functools import lru_cache
from itertools import accumulate

from unicode_segmentation_rs import graphemes, line_break_units

# The spaces that allow a break.
SPACES = " \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u200b\u205f\u3000"
SOFT_HYPHEN = "\xad"


def line_breaks(paragraph: str) -> list[int]:
    """The indices at which a new line may start, and the end."""
    places = list(accumulate(map(len, line_break_units(paragraph))))
    # The rules allow a break between a space and an accent on it.
    return places if paragraph.isascii() else [at for at in places if not continues(paragraph, at)]


def continues(text: str, at: int) -> bool:
    """Whether the character at `at` is part of the one before: an accent, a skin tone, the rest of a flag."""
    return 0 < at < len(text) and not text.isascii() and at not in _grapheme_ends(text)


def step(text: str, at: int, by: int) -> int:
    """One character on from `at`, or back if `by` is -1."""
    at = min(max(at + by, 0), len(text))
    while continues(text, at):
        at += by
    return at


def step_word(text: str, at: int, by: int) -> int:
    """Past any spaces, and then past a word."""
    rest = text[at:] if by > 0 else text[:at][::-1]
    found = re.match(r"\s*\S*", rest)
    return at + by * (found.end() if found else 0)


@lru_cache(maxsize=2)
def _grapheme_ends(text: str) -> frozenset[int]:
    return frozenset(accumulate(map(len, graphemes(text, True))))
