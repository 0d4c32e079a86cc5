"""Low-pass filters, reverbs and zones, as they come out of OpenAL's loopback."""

from dataclasses import replace

import numpy as np
import pytest

from ancon import AnconError, euler
from ancon_audio import AudioClip, Reverb, ReverbZone

RATE = 48000
PLAIN = Reverb(decay=0.5, level=0.5, damping=0, pre_delay=0)


@pytest.fixture
def clap(signal):
    return AudioClip(signal.noise(0.02, 1), RATE)


def loudness(samples, start, end):
    return np.sqrt(np.mean(np.square(samples[round(start * RATE) : round(end * RATE)], dtype=float)))


def tail(audio, clap, **options):
    audio.mix(0.6)
    audio.play(clap, **options)
    return loudness(audio.mix(0.2), 0.08, 0.2)


@pytest.mark.parametrize("cutoff", [200, 800, 5000])
@pytest.mark.parametrize("spatial", [False, True])
def test_a_low_pass_halves_the_power_at_its_cutoff(audio, ears, signal, cutoff, spatial):
    def passed(hertz):
        clip, levels = signal.tone(hertz), []
        sound = audio.play_at(clip, (0, 0, -1)) if spatial else audio.play(clip)
        for audio.bus("master").low_pass in (None, cutoff):
            levels.append(signal.level(audio.mix(0.11))[0])
        sound.stop(), audio.mix(0.02)
        return levels[1] / levels[0]

    assert passed(cutoff) == pytest.approx(0.5**0.5, rel=0.05)
    assert passed(cutoff // 4) == pytest.approx(1, rel=0.02)
    if cutoff < 1000:
        assert passed(4 * cutoff) == pytest.approx(1 / 16, rel=0.2)  # 12 dB to an octave.


def test_the_lowest_filter_above_a_sound_counts_and_other_buses_are_untouched(audio, signal):
    audio.add_bus("steps", parent="effects").low_pass, audio.bus("effects").low_pass = 4000, 250
    audio.play(signal.tone(1000), bus="steps"), audio.play(signal.tone(3000), bus="music")
    samples = audio.mix(0.2)
    assert signal.level_at(samples, 1000) == pytest.approx(0.5 / 16, rel=0.1)
    assert signal.level_at(samples, 3000) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("decay", [0.5, 2])
def test_a_tail_falls_60_decibels_in_its_decay_time(audio, clap, decay):
    audio.bus("effects").reverb = replace(PLAIN, decay=decay)
    audio.play(clap)
    samples = audio.mix(0.3 + decay / 2)
    fall = loudness(samples, 0.15, 0.3) / loudness(samples, 0.15 + decay / 2, 0.3 + decay / 2)
    assert 20 * np.log10(fall) == pytest.approx(30, abs=4)


def test_a_reverb_is_heard_on_its_bus_and_below_until_it_is_taken_off(audio, clap):
    audio.add_bus("steps", parent="effects")
    audio.bus("effects").reverb = PLAIN
    assert tail(audio, clap, bus="music") == 0
    wet = tail(audio, clap, bus="steps")
    assert wet > 1e-3
    audio.hrtf = True  # Opens another device.
    assert tail(audio, clap) > wet / 4
    audio.bus("effects").reverb = None
    assert tail(audio, clap) < wet / 500


def test_a_zone_follows_its_entity_and_fades_over_its_blend_distance(app, audio, ears, clap):
    zone = app.world.spawn(ReverbZone(PLAIN, (10, 2, 2), blend_distance=4), scale=2, rotation=euler(yaw=90))
    inside = tail(audio, clap)
    for place, share in (((0, 0, 9.9), 1), ((0, 0, 11), 0.75), ((4, 0, 0), 0.5), ((6.1, 0, 0), 0)):
        ears.transform.position = place
        assert tail(audio, clap) / inside == pytest.approx(share, abs=0.02)
    zone.transform.position = 6, 0, 0
    assert tail(audio, clap) / inside == pytest.approx(1, abs=0.02)
    zone.destroy()
    assert tail(audio, clap) / inside < 0.01


def test_of_zones_that_overlap_the_higher_and_then_the_smaller_wins(app, audio, ears, clap):
    cupboard = app.world.spawn(ReverbZone(None, 2))
    hall = app.world.spawn(ReverbZone(PLAIN, 20))[ReverbZone]
    assert tail(audio, clap) == 0
    hall.priority = 1
    assert tail(audio, clap) > 1e-3
    hall.priority, cupboard.transform.scale = 0, 0
    assert tail(audio, clap) > 1e-3


def test_walking_through_zones_makes_no_click(app, audio, ears, signal):
    chance = np.random.default_rng(3)
    for x, reverb in enumerate((Reverb.room(), Reverb.cave(), None, Reverb.hall())):
        app.world.spawn(ReverbZone(reverb, chance.uniform(1, 3)), position=(3 * x, 0, 0))
    audio.play(signal.tone(200), loop=True, fade=0.05)
    heard = []
    for frame in range(120):
        ears.transform.position = frame / 6 - 5, 0, 0
        heard.append(audio.mix(1 / 60))
        app.step(1 / 60)
    assert signal.roughness(np.vstack(heard)) < 0.02


def test_bad_values_are_refused(app, audio):
    for make in (
        lambda: Reverb(decay=0),
        lambda: ReverbZone("hall"),
        lambda: ReverbZone(PLAIN, (1, 0, 1)),
        lambda: app.world.spawn(ReverbZone(PLAIN, bus="efects")),
        lambda: setattr(audio.bus("music"), "low_pass", 0.5),
        lambda: setattr(audio.bus("music"), "reverb", True),
    ):
        with pytest.raises(AnconError):
            make()
    assert app.world.entity_count == 0
