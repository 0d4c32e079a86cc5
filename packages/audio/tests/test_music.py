import numpy as np
import pytest

from ancon_audio import AudioClip


@pytest.mark.parametrize("seconds", [0.01, 0.5, 0.7303])
def test_a_streamed_loop_repeats_sample_for_sample(audio, signal, write, seconds):
    noise = signal.noise(seconds)
    audio.play_music(audio.load(write("a.wav", noise, "FLOAT"), stream=True))
    np.testing.assert_allclose(audio.mix(2.5), np.resize(noise, (120000, 2)), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "options"), [("a.ogg", {}), ("a.mp3", {}), ("a", {"format": "OGG", "subtype": "OPUS"})]
)
def test_a_lossy_stream_loops_with_no_padding_and_seeks_to_the_sample(audio, signal, write, name, options):
    clip = audio.load(write(name, signal.noise(1.3), **options), stream=True)
    assert clip.frames == 62400
    music = audio.play_music(clip)
    np.testing.assert_allclose(audio.mix(3.9), np.tile(clip.samples, (3, 1)), atol=1e-5)
    for frame in (100, 9000, 31111, 50000):
        music.seek(frame / 48000)
        np.testing.assert_allclose(audio.mix(0.2)[480:], clip.samples[frame + 480 : frame + 9600], atol=0.01)


@pytest.mark.parametrize("pitch", [1, 8])
def test_a_resampled_stream_has_no_seam(audio, signal, write, pitch):
    clip = audio.load(write("a.wav", signal.sine(100 / pitch, 0.8, 44100), "FLOAT", 44100), stream=True)
    audio.play(clip, pitch=pitch, loop=True)
    heard = audio.mix(3.0)
    assert signal.roughness(heard[100:]) < 3e-4  # The sine's own is 0.9e-4, and one lost sample makes 65e-4.
    assert signal.level(heard) == pytest.approx([0.5, 0.5], rel=0.01)


@pytest.mark.parametrize("when", [0.1, 10.4])
def test_a_long_clip_ends_where_its_loop_is_turned_off(audio, when):
    rate = 1500  # OpenAL resamples in fixed point, which is exact for 1/32 and at such low rates drifts otherwise.
    music = audio.play_music(AudioClip(np.linspace(0.1, 0.9, int(10.5 * rate)), rate))
    audio.mix(when)
    music.loop = False
    assert audio.mix(10.49 - when)[-1] == pytest.approx([0.9, 0.9], abs=0.01)
    assert not audio.mix(0.3)[960:].any()
    assert (music.finished, audio.music) == (True, None)


def test_a_stream_whose_end_is_already_read_can_still_be_looped(audio, signal, write):
    sound = audio.play(audio.load(write("a.wav", signal.sine(seconds=0.3)), stream=True))
    audio.mix(0.1)
    sound.loop = True
    assert signal.level(audio.mix(1.0)) == pytest.approx([0.5, 0.5], rel=0.01)


def test_a_cross_fade_keeps_its_loudness(audio, signal, write):
    first = audio.play_music(write("a.flac", signal.sine(400, 11)))
    audio.mix(0.5)
    second = audio.play_music(write("b.flac", signal.sine(900, 11)), fade=1)
    tenths = np.split(audio.mix(1.0), 10)
    angles = (np.arange(10) + 0.5) / 10 * np.pi / 2
    assert [signal.level_at(part, 400) for part in tenths] == pytest.approx(0.5 * np.cos(angles), abs=0.01)
    assert [signal.level_at(part, 900) for part in tenths] == pytest.approx(0.5 * np.sin(angles), abs=0.01)
    assert (first.finished, audio.music) == (True, second)


def test_asking_for_the_same_music_does_not_restart_it(audio, signal):
    clip = signal.tone()
    music = audio.play_music(clip)
    audio.mix(0.25)
    assert audio.play_music(clip, 0.5) is music
    assert (music.time, music.volume) == pytest.approx((0.25, 0.5))
    audio.stop("music", fade=1)
    assert audio.play_music(clip) is not music


def test_music_is_where_it_should_be_after_a_long_frame(app, audio, signal, write):
    noise = signal.noise(11)
    audio.play_music(write("a.wav", noise, "FLOAT"))
    audio.mix(0.1)
    app.step(30.0)
    np.testing.assert_allclose(audio.mix(1.0)[480:], noise[8 * 48000 + 480 : 9 * 48000], atol=1e-6)


def test_a_file_that_goes_bad_while_it_plays_is_a_warning(audio, signal, write, tmp_path, caplog):
    samples = signal.sine(seconds=11)
    samples[3 * 48000] = np.inf
    music = audio.play_music(write("a.wav", samples, "FLOAT"))
    heard = audio.mix(4.0)
    assert np.isfinite(heard).all()
    assert music.time == pytest.approx(4.0)
    (tmp_path / "a.wav").unlink()
    music.seek(1)
    assert not audio.mix(0.1).any()
    assert ["'a.wav'" in record.message for record in caplog.records] == [True, True]
