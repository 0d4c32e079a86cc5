"""Where text may be parted: between lines, words and the characters that a reader sees."""

import re
import unicodedata

SPACES = " \u2002\u2003\u2009\u200b\u3000"  # Not the no-break ones.
_IDEOGRAPH = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_CLOSING = re.escape("、。，．！？：；）」』】〉》々ー・ゃゅょっャュョッ,.!?:;)]}")  # No line starts with these.
_OPENING = re.escape("（「『【〈《([{")
_LINE_BREAK = re.compile(
    rf"(?<=[{SPACES}])(?![{SPACES}])"
    rf"|(?<=\w[-\u2010\u2013\u2014])(?=[^\W\d])"
    rf"|(?:(?<=[{_IDEOGRAPH}])|(?=[{_IDEOGRAPH}]))(?<![{_OPENING}])(?![{_CLOSING}{SPACES}])"
)
_JOINER = "\u200d"


def line_breaks(paragraph: str) -> list[int]:
    """The indices at which a new line may start, and the end."""
    places = (found.start() for found in _LINE_BREAK.finditer(paragraph))
    return [*(at for at in places if 0 < at < len(paragraph) and not continues(paragraph, at)), len(paragraph)]


def continues(text: str, at: int) -> bool:
    """Whether the character at `at` is part of the one before: an accent, a skin tone, the rest of a flag."""
    if not 0 < at < len(text) or text[at] < "\u0300":
        return False
    character = text[at]
    if _is_flag_half(character):
        return next((n for n in range(min(at, 64)) if not _is_flag_half(text[at - n - 1])), at) % 2 == 1
    joined = character in (_JOINER, "\u200c") or text[at - 1] == _JOINER or "\U0001f3fb" <= character <= "\U0001f3ff"
    return joined or unicodedata.category(character)[0] == "M"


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


def _is_flag_half(character: str) -> bool:
    return "\U0001f1e6" <= character <= "\U0001f1ff"
