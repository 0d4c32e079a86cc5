import os

import numpy as np
import pytest
import soundfile

from ancon import App
from ancon_audio import Audio, AudioClip, AudioListener

os.environ["ALSOFT_DRIVERS"] = "null"  # No test may reach the machine's own sound server, or its speakers.
RATE = 48000


class Signal:
    """Makes test signals, and measures what comes out."""

    @staticmethod
    def sine(hertz=1000, seconds=1.0, rate=RATE, level=0.5):
        return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)

    @staticmethod
    def tone(hertz=1000, seconds=1.0, rate=RATE, level=0.5):
        return AudioClip(Signal.sine(hertz, seconds, rate, level), rate)

    @staticmethod
    def noise(seconds=1.0, channels=2):
        return np.random.default_rng(1).uniform(-0.5, 0.5, (round(seconds * RATE), channels)).astype(np.float32)

    @staticmethod
    def level(samples):
        """The amplitude of a sine with the same power, per side, after 10 ms for changes to settle."""
        return np.sqrt(2 * np.mean(np.square(samples[480:]), axis=0))

    @staticmethod
    def spectrum(samples):
        window = np.hanning(len(samples))
        return np.abs(np.fft.rfft(samples.mean(axis=1) * window, 8 * RATE)) * 2 / window.sum()

    @staticmethod
    def pitch(samples):
        return Signal.spectrum(samples).argmax() / 8

    @staticmethod
    def level_at(samples, hertz):
        return Signal.spectrum(samples)[8 * hertz]

    @staticmethod
    def roughness(samples):
        """The largest second difference: tiny for a low sine, and large at any gap or click."""
        return np.abs(np.diff(samples, 2, axis=0)).max()


@pytest.fixture(scope="session")
def signal():
    return Signal


@pytest.fixture
def app(tmp_path):
    with App(headless=True, plugins=["audio"], assets=tmp_path) as app:
        yield app


@pytest.fixture
def audio(app):
    return app[Audio]


@pytest.fixture
def ears(app):
    return app.world.spawn("Ears", AudioListener())


@pytest.fixture
def write(tmp_path):
    """Writes a sound file among the app's assets, and returns its name."""

    def write(name, samples, subtype=None, rate=RATE, **options):
        with soundfile.SoundFile(tmp_path / name, "w", rate, samples[0].size, subtype, **options) as file:
            for at in range(0, len(samples), RATE):  # The Vorbis encoder overflows the stack on a long write.
                file.write(samples[at : at + RATE])
        return name

    return write
