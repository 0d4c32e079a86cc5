"""Blows, chimes and two tunes. An action or an item plays the sound that has its name."""

import numpy as np

from ancon import AnyArray
from art.sounds import bell, chime, clock, glide, mix, noise

AIR = "69 . 72 74  76 . 74 72  69 . 67 .  69 . . .   69 . 72 74  76 79 77 76  74 . 72 71  69 . . ."
ROOTS = (45, 45, 43, 45, 41, 48, 43, 45)


def whoosh(seconds: float, low: float, high: float) -> AnyArray:
    return np.asarray(noise(seconds, low, high) * np.sin(np.pi * clock(seconds) / seconds) ** 4)


def tune(beat: float, lower: int, *, drums: bool) -> AnyArray:
    """One air serves both levels: on a harp in the wood, and low, over drums, in the barrow."""
    parts, notes = [], AIR.split()
    for count, note in enumerate(notes):
        root, now = ROOTS[count // 4], count * beat
        parts += [(now + n * beat / 2, 0.3 * bell(root + (0, 7, 12, 7)[(2 * count + n) % 4], 1.4, 0.5)) for n in (0, 1)]
        if note != ".":
            parts.append((now, 0.5 * bell(int(note) - lower, 2.2, 0.2)))
        if drums:
            parts.append((now, 0.2 * noise(0.12, 900, 3000, 7) if count % 2 else 0.9 * glide(110, 42, 0.3)))
    dry = mix(len(notes) * beat, parts)
    return mix(len(notes) * beat, ((0, dry), (0.75 * beat, 0.3 * dry)))


def sounds() -> dict[str, AnyArray]:
    clatter = enumerate(np.random.default_rng(2).uniform(0, 0.55, 12))
    return {
        "wood": tune(0.55, 0, drums=False),
        "barrow": tune(0.4, 12, drums=True),
        "swing": whoosh(0.3, 500, 1800),
        "backswing": whoosh(0.3, 700, 2400),
        "chop": 0.5 * mix(0.8, [(0, 0.5 * glide(70, 120, 0.45)), (0.35, whoosh(0.3, 300, 1200))]),
        "roll": whoosh(0.45, 120, 500),
        "hit": mix(0.25, [(0, noise(0.12, 700, 3500, 7)), (0, glide(260, 70, 0.2))]),
        "hurt": mix(0.4, [(0, glide(330, 110, 0.3)), (0, 0.5 * bell(81, 0.35, 0.9))]),
        "fall": mix(0.7, [(when, noise(0.05, 500 + 90 * n, 2200, 6) * (1 - when)) for n, when in clatter]),
        "ember": mix(1.2, [(0, noise(1.2, 30, 400, 6)), (0, glide(150, 35, 0.5))]),
        "potion": mix(0.6, [(0.13 * n, glide(260 + 70 * n, 620 + 70 * n, 0.12)) for n in range(4)]),
        "take": chime(88, 93, gap=0.06, ring=0.4),
        "cheer": chime(57, 64, 69, 73, 76, 73, 76, 81, gap=0.15, ring=2),
    }
