"""Bells, noise and a waltz, from sine waves."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile  # type: ignore[import-untyped]

from ancon import AnyArray

RATE = 22050
BEAT = 0.4  # Seconds.
CHORDS = [
    (50, 66, 69),
    (47, 62, 66),
    (43, 62, 67),
    (45, 61, 64),
    (50, 66, 69),
    (42, 61, 66),
    (43, 62, 67),
    (45, 61, 64),
]
TUNE = """
    78 . 81  78 . 74  76 . 74  73 . .   74 . 78  81 . 85  83 81 79  76 . .
    78 . 81  86 . 83  83 81 79  81 . 76  78 76 74  73 . 69  71 74 76  73 . .
"""


def clock(seconds: float) -> AnyArray:
    return np.arange(round(seconds * RATE)) / RATE


def bell(note: float, seconds: float = 1.2, bright: float = 0.3) -> AnyArray:
    """`note` is a MIDI number. Its overtones die first."""
    t, hertz = clock(seconds), 440 * 2 ** ((note - 69) / 12)
    partials = ((1, 1, 5), (2, bright, 9), (4, bright / 2, 18))
    ring: AnyArray = sum(
        (level * np.sin(2 * np.pi * hertz * n * t) * np.exp(-decay * t / seconds) for n, level, decay in partials),
        0 * t,
    )
    return np.asarray(ring * np.minimum(t / 0.004, 1) * (1 - t / seconds))


def glide(start: float, end: float, seconds: float) -> AnyArray:
    """A soft tone that slides between two frequencies."""
    t = clock(seconds)
    phase = 2 * np.pi * np.cumsum(np.geomspace(start, end, len(t))) / RATE
    return np.asarray((np.sin(phase) + 0.2 * np.sin(3 * phase)) * np.minimum(t / 0.005, 1) * (1 - t / seconds))


def noise(seconds: float, low: float, high: float, decay: float = 0.0) -> AnyArray:
    """Between two frequencies. With no `decay` it loops."""
    t = clock(seconds)
    hertz = np.fft.rfftfreq(len(t), 1 / RATE)
    spectrum = np.fft.rfft(np.random.default_rng(round(low + high)).normal(size=len(t)))
    band = np.fft.irfft(spectrum * hertz**2 / (hertz**2 + low**2) / (1 + (hertz / high) ** 2), len(t))
    return np.asarray(band / np.abs(band).max() * np.exp(-decay * t / seconds))


def mix(seconds: float, parts: Iterable[tuple[float, AnyArray]]) -> AnyArray:
    """Adds each sound at its time. What runs past the end comes round again, so that music loops."""
    total = 0 * clock(seconds)
    for start, samples in parts:
        np.add.at(total, (round(start * RATE) + np.arange(len(samples))) % len(total), samples)
    return total


def chime(*notes: int, gap: float, ring: float) -> AnyArray:
    return mix(gap * len(notes) + ring, ((gap * number, bell(note, ring)) for number, note in enumerate(notes)))


def waltz() -> AnyArray:
    """Twice through: a music box, and then with a second an octave below."""
    parts, tune = [], TUNE.split()
    for beat in range(2 * len(tune)):
        bass, *chord = CHORDS[beat // 3 % len(CHORDS)]
        if beat % 3:
            parts += [(beat * BEAT + 0.015 * n, 0.2 * bell(note, 0.9, 0.15)) for n, note in enumerate(chord)]
        else:
            parts.append((beat * BEAT, 0.6 * bell(bass, 2.4, 0.5)))
        if (note := tune[beat % len(tune)]) != ".":
            octaves = (0,) if beat < len(tune) else (0, -12)
            parts += [(beat * BEAT, 0.45 * bell(int(note) + octave, 2)) for octave in octaves]
    dry = mix(2 * len(tune) * BEAT, parts)
    return mix(len(dry) / RATE, ((0, dry), (0.75 * BEAT, 0.25 * dry), (1.5 * BEAT, 0.1 * dry)))


def sounds() -> dict[str, AnyArray]:
    pops = np.random.default_rng(1).uniform(0, 2, 16)
    return {
        "music": waltz(),
        "sea": noise(6, 60, 500) * (0.65 + 0.35 * np.sin(2 * np.pi * clock(6) / 6)),
        "fire": mix(2, [(0, noise(2, 40, 200)), *((when, noise(0.03, 1500, 4000, 6)) for when in pops)]),
        "gears": mix(1, [(n / 6, noise(0.07, 300 + 200 * (n % 2), 900, 7)) for n in range(6)]),
        "whoosh": noise(0.7, 200, 700) * np.sin(np.pi * clock(0.7) / 0.7) ** 3,
        "step": noise(0.08, 150, 700, 7),
        "jump": glide(290, 620, 0.16),
        "land": mix(0.15, [(0, glide(140, 60, 0.12)), (0, noise(0.15, 100, 600, 7))]),
        "spark": chime(86, 93, gap=0.06, ring=0.5),
        "stomp": mix(0.3, [(0, glide(420, 110, 0.1)), (0.07, glide(250, 900, 0.2))]),
        "hurt": mix(0.35, [(0, glide(480, 130, 0.35)), (0, noise(0.2, 300, 2000, 6))]),
        "splash": mix(1, [(0, noise(1, 400, 2500, 6)), (0, 0.6 * glide(180, 520, 0.14))]),
        "lamp": chime(62, 69, 74, 78, 81, gap=0.08, ring=1.4),
        "firework": mix(1.2, [(0, noise(1.2, 30, 300, 7)), (0.1, 0.15 * noise(1, 2500, 6000, 5))]),
        "fanfare": chime(62, 66, 69, 74, 69, 74, 78, 81, 86, gap=0.14, ring=2.2),
    }


def write(path: Path, samples: AnyArray) -> None:
    soundfile.write(path, samples * 0.8 / np.abs(samples).max(), RATE, compression_level=0.8)
