import sys
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App
from ancon_audio import Audio, AudioClip, AudioListener, AudioSettings, AudioSource
from ancon_audio._openal import buffers


@pytest.fixture
def app():
    with App(headless=True, plugins=["audio"], settings=[AudioSettings(voices=2)]) as app:
        yield app


@pytest.fixture
def audible(audio, signal):
    def audible():
        heard = audio.mix(0.11)[480:]
        return [hertz for hertz in (400, 800, 1200) if signal.level_at(heard, hertz) > 1e-3]

    return audible


def test_the_least_audible_yields_and_comes_back_in_time(audio, signal, audible):
    quiet = audio.play(signal.tone(400), 0.2)
    audio.play(signal.tone(800), 0.5)
    assert audible() == [400, 800]
    loud = audio.play(signal.tone(1200))
    assert audible() == [800, 1200]
    assert quiet.playing
    loud.stop()
    assert audible() == [400, 800]
    assert quiet.time == pytest.approx(0.33)


def test_distance_and_the_clips_own_level_count(audio, signal, ears, audible):
    audio.play_at(signal.tone(400), (0, 0, -30))
    audio.play_at(signal.tone(800), (0, 0, -2))
    audio.play(signal.tone(1200, level=0.05))
    assert audible() == [800, 1200]
    ears.transform.position = (0, 0, -30)
    assert audible() == [400, 1200]


def test_music_outranks_louder_effects(audio, signal, audible):
    audio.play_music(signal.tone(400), 0.1)
    audio.play(signal.tone(800), 0.5)
    audio.play(signal.tone(1200))
    assert audible() == [400, 1200]


def test_among_equals_the_newest_is_heard_and_near_equals_do_not_trade(audio, signal, audible):
    oldest, _ = audio.play(signal.tone(400)), audio.play(signal.tone(800))
    audible()
    audio.play(signal.tone(1200))
    assert audible() == [800, 1200]
    oldest.volume = 1.1
    assert audible() == [800, 1200]


def test_a_storm_of_sounds_raises_nothing(app, audio, signal):
    clip = signal.tone(seconds=0.05)
    for _ in range(40):
        for _ in range(50):
            audio.play(clip)
        assert np.abs(audio.mix(0.005)).max() <= 4 * 0.5
        app.step(0.005)
        assert app.stats["audio.voices"] == 2
    app.step(0.1)
    assert (app.stats["audio.sounds"], app.stats["audio.voices"]) == (0, 0)


def test_idle_buffers_make_way_for_new_ones(audio, monkeypatch):
    monkeypatch.setattr(buffers, "_BUDGET", 5 * 4800 * 16)
    audio.play(AudioClip(np.full(4800, 0.25), 48000), loop=True)
    for level in np.linspace(0.1, 0.5, 20):
        audio.play(AudioClip(np.full(4800, level), 48000))
        assert audio.mix(0.1)[-1] == pytest.approx([0.25 + level] * 2)
    assert audio._mixer._voices.device._cache.size <= buffers._BUDGET


def test_a_clip_that_nothing_uses_goes_with_its_buffers(audio):
    kept, clip = (AudioClip(np.full(4800, 0.25), 48000) for _ in range(2))
    audio.play(clip), audio.play_at(clip, (0, 0, 1))
    audio.mix(0.2)
    audio.play(kept)
    gone = weakref.ref(clip)
    del clip
    for _ in range(6):
        audio.mix(0.1)
    assert gone() is None
    assert audio._mixer._voices.device._cache.size == 4800 * 16


@pytest.mark.parametrize("listener_moves", [False, True])
def test_a_frame_runs_as_much_python_for_a_thousand_still_sources_as_for_ten(signal, listener_moves):
    def lines_run(count):
        lines = []

        def trace(*_):
            lines.append(None)
            return trace

        with App(headless=True, plugins=["audio"], settings=[AudioSettings(voices=4)]) as app:
            ears = app.world.spawn(AudioListener())
            source = AudioSource(signal.tone(), spatial=True, loop=True, play_on_start=True)
            app.world.spawn_many(count, source, positions=[(2 + index / 20, 0, 0) for index in range(count)])
            for tracer in (None, None, None, trace):
                ears.transform.translate((0, 0, 0.01)) if listener_moves else None
                previous = sys.gettrace()
                sys.settrace(tracer)
                app.step(1 / 60)
                app[Audio].mix(1 / 60)
                sys.settrace(previous)
        return len(lines)

    assert lines_run(1000) == lines_run(10)


ACTIONS = st.lists(
    st.tuples(
        st.sampled_from(["play", "play", "loop", "stop", "pause", "resume", "seek", "mix", "step"]),
        st.integers(0, 99),
    ),
    max_size=30,
)


@settings(max_examples=40)
@given(ACTIONS)
def test_what_is_heard_is_the_sum_of_the_loudest_sounds_that_say_they_play(actions):
    clips = [AudioClip(np.ones(frames), 1000) for frames in (150, 1000, 10_100)]
    with App(headless=True, plugins=["audio"], settings=[AudioSettings(voices=3)]) as app:
        audio = app[Audio]
        sounds = [audio.play(clips[0], 8)]
        for action, number in actions:
            sound = sounds[number % len(sounds)]
            if action == "play":
                sounds.append(audio.play(clips[number % 3], 8 * 0.75 ** len(sounds), loop=number > 50))
            elif action == "loop":
                sound.loop = not sound.loop
            elif action == "seek":
                sound.seek(round(sound.clip.length_seconds * number / 100, 2))
            elif action in ("mix", "step"):
                (audio.mix if action == "mix" else app.step)(number / 100)
            elif action == "stop":
                sound.stop()
            else:
                sound.paused = action == "pause"
        audio.mix(0.015)  # Every end falls on a hundredth of a second, so none is near.
        playing = sorted((sound.volume for sound in sounds if sound.playing), reverse=True)
        assert audio.mix(0.001)[-1, 0] == pytest.approx(sum(playing[:3]), rel=1e-3, abs=1e-4)
