import numpy as np
import pytest

from ancon import App, ArgumentError, AssetError, Behaviour, NotFoundError, PluginError, StateError
from ancon_audio import AudioClip, AudioSource


def test_play_on_start_begins_in_the_first_frame_from_the_first_sample(app, audio, signal, write):
    source = app.world.spawn(AudioSource(write("a.wav", signal.noise(), "FLOAT"), play_on_start=True))[AudioSource]
    app.step()
    assert source.playing
    assert source.clip.path == "a.wav"
    np.testing.assert_allclose(audio.mix(1.0), signal.noise(), atol=1e-6)
    assert not source.playing


def test_a_source_waits_to_be_played(app, audio, signal):
    app.world.spawn(AudioSource(signal.tone()))
    app.world.spawn(AudioSource(signal.tone(), play_on_start=True), active=False)
    app.world.spawn(AudioSource(signal.tone(), play_on_start=True))[AudioSource].stop()
    app.world.spawn(AudioSource(signal.tone(), play_on_start=True)).destroy()
    assert not audio.mix(0.1).any()


def test_a_behaviour_may_choose_the_clip_as_it_starts(app, audio, signal):
    class Chooser(Behaviour):
        def start(self):
            self.entity[AudioSource].clip = signal.tone(700)

    app.world.spawn(Chooser(), AudioSource(play_on_start=True))
    app.step()
    assert signal.pitch(audio.mix(0.2)) == pytest.approx(700, abs=1)


@pytest.mark.parametrize(
    "end",
    [
        lambda entity: entity.destroy(),
        lambda entity: entity.parent.destroy(),
        lambda entity: entity.remove(AudioSource),
        lambda entity: entity.world.clear(),
        lambda entity: setattr(entity.parent, "active", False),
        lambda entity: setattr(entity[AudioSource], "enabled", False),
    ],
)
def test_all_that_a_source_plays_ends_with_it(app, audio, signal, ears, end):
    source = AudioSource(signal.tone(), spatial=True, loop=True)
    entity = app.world.spawn(source, parent=app.world.spawn())
    sounds = [source.play(), source.play(fade=5), source.play_one_shot(signal.tone())]
    assert audio.mix(0.1).any()
    end(entity)
    assert all(sound.finished for sound in sounds)
    assert np.abs(audio.mix(0.1)[480:]).max() < 1e-4
    with pytest.raises(StateError, match="play_at"):
        source.play()


def test_play_on_start_plays_again_when_reactivated(app, audio, signal):
    entity = app.world.spawn(AudioSource(signal.tone(), play_on_start=True))
    audio.mix(0.5)
    entity.active = False
    entity.active = True
    audio.mix(0.1)
    assert entity[AudioSource].sound.time == pytest.approx(0.1)


def test_play_replaces_the_last_and_one_shots_overlap(app, audio, signal):
    source = app.world.spawn(AudioSource(signal.tone(400), volume=0.5))[AudioSource]
    source.play()
    source.play()
    source.play_one_shot(signal.tone(900), 0.5)
    source.play_one_shot(signal.tone(900), 0.25)
    heard = audio.mix(0.2)
    assert [signal.level_at(heard, 400), signal.level_at(heard, 900)] == pytest.approx([0.25, 0.1875], rel=0.01)


def test_attributes_are_heard_while_it_plays(app, audio, signal, ears):
    source = AudioSource(signal.tone(400), loop=True, play_on_start=True)
    app.world.spawn(source, position=(-1, 0, 0))
    audio.mix(0.1)
    audio.bus("music").volume = 0.5
    source.volume, source.pitch, source.pan, source.bus = 0.5, 2, 1, "music"
    heard = audio.mix(0.2)
    assert signal.level(heard) == pytest.approx([0, 0.125], abs=1e-3)
    assert signal.pitch(heard) == pytest.approx(800, abs=1)
    source.spatial = True
    left, right = signal.level(audio.mix(0.1))
    assert left > 5 * right
    source.min_distance, source.max_distance = 0.1, 0.5
    assert np.abs(audio.mix(0.1)[480:]).max() < 1e-4


def test_setting_one_attribute_keeps_what_was_done_through_the_handle(app, audio, signal):
    source = app.world.spawn(AudioSource(signal.tone(), loop=True))[AudioSource]
    sound = source.play()
    sound.loop = False
    sound.fade(0, 0.1)
    source.pitch = 2
    audio.mix(0.1)
    assert (sound.loop, sound.volume) == (False, 0)


def test_spawn_many_shares_the_clip_and_not_the_playing(app, audio):
    clip = AudioClip(np.full(100, 0.1), 48000)
    crowd = app.world.spawn_many(3, AudioSource(clip, loop=True, play_on_start=True))
    assert audio.mix(0.1)[-1] == pytest.approx([0.3, 0.3])
    crowd[0][AudioSource].stop()
    assert audio.mix(0.1)[-1] == pytest.approx([0.2, 0.2])
    assert all(entity[AudioSource].clip is clip for entity in crowd)


@pytest.mark.parametrize(
    ("options", "error"), [({"clip": "missing.wav"}, AssetError), ({"bus": "voices"}, NotFoundError)]
)
def test_what_cannot_be_found_undoes_the_spawn(app, options, error):
    with pytest.raises(error, match=next(iter(options.values()))):
        app.world.spawn(AudioSource(**options))
    assert app.world.entity_count == 0


@pytest.mark.parametrize(
    "options",
    [{"min_distance": 0}, {"max_distance": 0.5}, {"rolloff": "log"}, {"cone": (90, 30)}, {"doppler": -1}, {"clip": 3}],
)
def test_bad_options_are_named(options):
    ((name, value),) = options.items()
    with pytest.raises(ArgumentError, match=name):
        AudioSource(**options)
    source = AudioSource()
    with pytest.raises(ArgumentError, match=name):
        setattr(source, name, value)
    assert getattr(source, name) == getattr(AudioSource(), name)


def test_a_source_with_no_clip_says_so(app):
    with pytest.raises(StateError, match="'Radio' has no clip"):
        app.world.spawn("Radio", AudioSource())[AudioSource].play()


def test_a_missing_plugin_is_explained():
    with App(headless=True, plugins=[]) as app, pytest.raises(PluginError, match="ancon-audio"):
        app.world.spawn(AudioSource())


def test_a_subclass_need_not_call_super(app, signal):
    class Alarm(AudioSource):
        def on_enable(self):
            pass

        def on_disable(self):
            pass

    alarm = app.world.spawn(Alarm(signal.tone(), play_on_start=True))[Alarm]
    app.step()
    assert alarm.playing
    alarm.enabled = False
    assert not alarm.playing


def test_stop_reaches_every_one_shot_among_many_that_have_finished(app, signal):
    source, short = app.world.spawn(AudioSource())[AudioSource], signal.tone(seconds=0.02)
    long_ones = []
    for _ in range(40):
        long_ones.append(source.play_one_shot(signal.tone()))
        for _ in range(5):
            source.play_one_shot(short)
        app.step(1 / 60)
    assert all(sound.playing for sound in long_ones)
    source.stop()
    app.step()
    assert app.stats["audio.sounds"] == 0
