import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ancon import App, ArgumentError, Behaviour, NotFoundError, Phase, StateError, deterministic
from ancon_audio import Audio, AudioClip


def test_a_stereo_clip_comes_out_as_it_went_in(audio, signal):
    sound = audio.play(AudioClip(signal.noise(0.5), 48000))
    heard = audio.mix(0.5)
    assert (heard.dtype, heard.shape) == (np.float32, (24000, 2))
    np.testing.assert_allclose(heard, signal.noise(0.5), atol=1e-6)
    assert (sound.finished, sound.playing, sound.time) == (True, False, 0.5)
    assert not audio.mix(0.1).any()


@pytest.mark.parametrize("volume", [0, 0.25, 1, 4])
def test_volume_multiplies_the_samples(audio, signal, volume):
    audio.play(signal.tone(), volume)
    assert signal.level(audio.mix(0.1)) == pytest.approx([0.5 * volume] * 2, rel=1e-3)


@pytest.mark.parametrize(("pan", "expected"), [(-1, [1, 0]), (-0.5, [1, 0.7071]), (0, [1, 1]), (1, [0, 1])])
def test_pan_fades_the_far_side(audio, signal, pan, expected):
    sound = audio.play(signal.tone(level=1), pan=pan)
    assert signal.level(audio.mix(0.1)) == pytest.approx(expected, abs=1e-3)
    sound.pan = -pan
    assert signal.level(audio.mix(0.1)) == pytest.approx(expected[::-1], abs=1e-3)


def test_pitch_changes_frequency_and_length(audio, signal):
    sound = audio.play(signal.tone(440), pitch=2)
    assert signal.pitch(audio.mix(0.25)) == pytest.approx(880, abs=1)
    sound.pitch = 0.5
    heard = audio.mix(0.99)
    assert signal.pitch(heard) == pytest.approx(220, abs=1)
    assert (heard[:, 0] == heard[:, 1]).all()
    assert sound.playing
    audio.mix(0.01)
    assert sound.finished


def test_start_seek_pause_and_resume_land_on_the_right_sample(audio, signal):
    noise = signal.noise()

    def assert_plays_from(seconds):
        at = round(seconds * 48000)
        np.testing.assert_allclose(audio.mix(0.1)[480:], noise[at + 480 : at + 4800], atol=1e-6)
        assert sound.time == pytest.approx(seconds + 0.1)

    sound = audio.play(AudioClip(noise, 48000), start=0.5)
    assert_plays_from(0.5)
    sound.seek(0.125)
    assert_plays_from(0.125)
    sound.paused = True
    assert not audio.mix(2.0)[480:].any()
    assert (sound.paused, sound.playing, sound.finished) == (True, False, False)
    sound.paused = False
    assert_plays_from(0.225)


def test_seeking_past_the_end_finishes_a_sound_and_wraps_a_loop(audio, signal):
    once, looped = audio.play(signal.tone()), audio.play(signal.tone(), 0, loop=True, start=2.25)
    audio.mix(0.1)
    once.seek(5)
    assert once.finished
    assert looped.time == pytest.approx(0.35)
    assert not audio.mix(0.1)[480:].any()


@pytest.mark.parametrize("action", ["stop", "pause", "seek"])
def test_interrupting_a_wave_at_its_peak_does_not_click(audio, signal, action):
    sound = audio.play(signal.tone(50, level=1))
    before = audio.mix(0.105)
    {"stop": sound.stop, "pause": lambda: setattr(sound, "paused", True), "seek": lambda: sound.seek(0.515)}[action]()
    assert np.abs(np.diff(np.concatenate([before, audio.mix(0.1)]), axis=0)).max() < 0.05


def test_a_loop_repeats_sample_for_sample_until_it_is_turned_off(audio, signal):
    noise = signal.noise(0.1003)
    sound = audio.play(AudioClip(noise, 48000), loop=True)
    first = audio.mix(0.35)
    sound.loop = False
    heard = np.concatenate([first, audio.mix(0.15)])
    np.testing.assert_allclose(heard[: 4 * len(noise)], np.tile(noise, (4, 1)), atol=1e-6)
    assert not heard[4 * len(noise) :].any()
    assert sound.finished


def test_fades_follow_a_quarter_sine(audio):
    steady = AudioClip(np.ones(4800), 48000)
    curve = np.sin(np.linspace(0, np.pi / 2, 48000))
    sound = audio.play(steady, 0.5, loop=True, fade=1)
    np.testing.assert_allclose(audio.mix(1)[:, 0], 0.5 * curve, atol=0.01)
    sound.stop(fade=1)
    assert sound.playing
    np.testing.assert_allclose(audio.mix(1)[:, 0], 0.5 * curve[::-1], atol=0.01)
    assert sound.finished


def test_fade_glides_to_a_volume_and_setting_one_ends_it(audio, signal):
    sound = audio.play(signal.tone(level=1), loop=True)
    sound.fade(0.2, 0.5)
    audio.mix(0.25)
    assert sound.volume == pytest.approx(math.sqrt((1 + 0.2**2) / 2))
    audio.mix(0.25)
    assert signal.level(audio.mix(0.1)) == pytest.approx([0.2, 0.2], rel=1e-3)
    sound.fade(0, 1)
    sound.volume = 0.6
    assert signal.level(audio.mix(0.5)) == pytest.approx([0.6, 0.6], rel=1e-3)


def test_a_fade_waits_for_a_paused_sound_unless_it_is_stopping(audio, signal):
    sound = audio.play(signal.tone())
    sound.fade(0, 0.1)
    sound.paused = True
    audio.mix(0.2)
    assert sound.volume == 1
    sound.stop(fade=0.1)
    sound.stop(fade=9)
    audio.mix(0.1)
    assert sound.finished


def test_a_finished_handle_cannot_touch_the_sound_that_took_its_place(audio, signal):
    old = audio.play(signal.tone())
    old.stop()
    audio.play(signal.tone())
    old.volume, old.pitch, old.pan, old.paused = 0, 2, 1, True
    for action in (old.stop, lambda: old.seek(0.9), lambda: old.fade(0, 0.01)):
        action()
    assert signal.level(audio.mix(0.5)) == pytest.approx([0.5, 0.5], rel=1e-3)


@pytest.mark.parametrize(
    "options",
    [{"volume": -1}, {"volume": 80}, {"pitch": 0}, {"pan": 2}, {"start": math.nan}, {"fade": -1}, {"loop": "no"}],
)
def test_a_bad_option_is_named_and_starts_nothing(audio, signal, options):
    with pytest.raises(ArgumentError, match=next(iter(options))):
        audio.play(signal.tone(), **options)
    assert not audio.mix(0.01).any()


def test_buses_multiply_down_the_tree(audio, signal):
    audio.add_bus("steps", parent="effects").volume = 0.5
    audio.bus("effects").volume = 0.4
    audio.bus("master").volume = 0.5
    for hertz, bus in ((400, "steps"), (800, "effects"), (1200, "music")):
        audio.play(signal.tone(hertz, level=1), bus=bus)
    heard = audio.mix(0.2)
    assert [signal.level_at(heard, hertz) for hertz in (400, 800, 1200)] == pytest.approx([0.1, 0.2, 0.5], rel=0.01)
    assert [bus.name for bus in audio.buses] == ["master", "music", "effects", "steps"]


@pytest.mark.parametrize(("switch", "time"), [("muted", 0.2), ("paused", 0.1)])
def test_a_muted_bus_keeps_time_and_a_paused_one_waits(audio, signal, switch, time):
    audio.add_bus("steps", parent="effects")
    sound = audio.play(signal.tone(), bus="steps")
    audio.mix(0.1)
    setattr(audio.bus("effects"), switch, True)
    assert not audio.mix(0.1)[480:].any()
    assert sound.time == pytest.approx(time)
    setattr(audio.bus("effects"), switch, False)
    assert signal.level(audio.mix(0.1)) == pytest.approx([0.5, 0.5], rel=1e-3)


def test_stopping_a_bus_spares_the_others(audio, signal):
    audio.add_bus("steps", parent="effects")
    sounds = [audio.play(signal.tone(), bus=bus) for bus in ("steps", "music", "effects")]
    audio.stop("effects")
    assert [sound.finished for sound in sounds] == [True, False, True]


def test_bus_names_are_checked(audio, signal):
    with pytest.raises(NotFoundError, match="Did you mean 'music'"):
        audio.play(signal.tone(), bus="musik")
    with pytest.raises(ArgumentError, match="already"):
        audio.add_bus("music")


def test_frames_advance_sounds_in_real_seconds_with_no_mixing(app, audio, signal):
    app.time.scale = 0
    sound = audio.play(AudioClip(signal.noise(), 48000))
    audio.mix(0.01)
    for _ in range(30):
        app.step(1 / 60)
    assert sound.time == pytest.approx(0.5)
    np.testing.assert_allclose(audio.mix(0.1)[480:], signal.noise()[24480:28800], atol=1e-6)
    app.step(0.5)
    assert sound.finished


@pytest.mark.parametrize("dt", [1 / 60, 1 / 144])
def test_mixing_between_frames_records_without_a_gap(app, audio, signal, dt):
    audio.play(AudioClip(signal.noise(), 48000))
    parts = []
    for _ in range(50):
        parts.append(audio.mix(dt))
        app.step(dt)
    heard = np.concatenate(parts)
    np.testing.assert_allclose(heard, signal.noise()[: len(heard)], atol=1e-6)


def test_two_apps_do_not_hear_each_other(audio, signal):
    low, high = signal.tone(400), signal.tone(900, 11)
    audio.play(low)
    with App(headless=True, plugins=["audio"]) as other:
        other[Audio].play(high)
        for _ in range(2):
            here, there = audio.mix(0.1), other[Audio].mix(0.1)
            assert [signal.level_at(here, 400), signal.level_at(here, 900)] == pytest.approx([0.5, 0], abs=1e-3)
            assert [signal.level_at(there, 400), signal.level_at(there, 900)] == pytest.approx([0, 0.5], abs=1e-3)
        other[Audio].play(low)
        other[Audio].mix(0.1)
    assert signal.level(audio.mix(0.1)) == pytest.approx([0.5, 0.5], rel=1e-3)


def test_a_closed_app_has_finished_its_sounds_and_plays_no_more(app, audio, signal):
    sound = audio.play(signal.tone(), loop=True)
    audio.mix(0.01)
    app.close()
    assert sound.finished
    with pytest.raises(StateError, match="closed"):
        audio.play(signal.tone())


def test_a_deterministic_behaviour_may_play_but_not_read_the_sound_clock(app, signal):
    @deterministic
    class Reader(Behaviour):
        def update(self, dt):
            return self.app[Audio].play(signal.tone()).time

    app.world.spawn(Reader())
    with pytest.raises(StateError, match="how far a sound has played"):
        app.step()


def test_another_thread_may_load_during_a_frame_but_not_play_or_stop(app, audio, signal, write):
    sound, name, results = audio.play(signal.tone()), write("a.wav", signal.sine()), []

    def frame(_):
        with ThreadPoolExecutor(1) as pool:
            calls = (lambda: audio.load(name), lambda: audio.play(name), sound.stop)
            results.extend(type(pool.submit(call).exception()) for call in calls)

    app.add_system(frame, Phase.UPDATE, name="test")
    app.step()
    assert (results, sound.playing) == ([type(None), StateError, StateError], True)
