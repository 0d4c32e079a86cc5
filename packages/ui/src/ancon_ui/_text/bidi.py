"""Which way each character runs: the implicit rules of Unicode's bidirectional algorithm (UAX 9).

The marks LRM and RLM count. Embedding and isolate controls do not, and brackets are not paired.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import TypeVar

_T = TypeVar("_T")
# A letter for each class, so that the rules can be patterns. All the others are neutral, "n".
_LETTERS = {"L": "L", "R": "R", "AL": "A", "EN": "e", "AN": "a", "ES": "s", "ET": "t", "CS": "c", "NSM": "m", "BN": "m"}


def is_right_to_left(paragraph: str) -> bool:
    """Whether its first letter is of a script that runs right to left."""
    kinds = () if paragraph.isascii() else map(unicodedata.bidirectional, paragraph)
    return next((kind != "L" for kind in kinds if kind in ("L", "R", "AL")), False)


def levels(paragraph: str, *, backwards: bool) -> list[int]:
    """A level for each character: odd ones run right to left."""
    if paragraph.isascii() and not backwards:
        return [0] * len(paragraph)
    edge = "R" if backwards else "L"
    kinds = edge + "".join(_LETTERS.get(unicodedata.bidirectional(character), "n") for character in paragraph)
    kinds = re.sub("([^m])m+", lambda run: run[1] * len(run[0]), kinds)  # W1
    kinds = re.sub("A[^LR]*", lambda run: run[0].replace("e", "a").replace("A", "R"), kinds)  # W2, W3
    kinds = re.sub("(?<=a)c(?=a)", "a", re.sub("(?<=e)[sc](?=e)", "e", kinds))  # W4
    kinds = re.sub("[te]+", lambda run: "e" * len(run[0]) if "e" in run[0] else run[0], kinds)  # W5
    kinds = re.sub("L[^R]*", lambda run: run[0].replace("e", "L"), re.sub("[stc]", "n", kinds)) + edge  # W6, W7

    def between(run: re.Match[str]) -> str:  # N1, N2
        before, after = run.string[run.start() - 1] == "L", run.string[run.end()] == "L"
        return ("RL"[before] if before == after else edge) * len(run[0])

    table = {"L": 2 * backwards, "R": 1, "e": 2, "a": 2}  # I1, I2
    return [table[kind] for kind in re.sub("n+", between, kinds)[1:-1]]


def reordered(runs: Sequence[tuple[int, _T]]) -> list[tuple[int, _T]]:
    """A line's (level, run) pairs, from left to right."""
    result = list(runs)
    for least in (2, 1):  # L2
        start = 0
        for at in range(len(result) + 1):
            if at == len(result) or result[at][0] < least:
                result[start:at] = result[start:at][::-1]
                start = at + 1
    return result
