import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, ArgumentError, AssetError, AssetNotFoundError, FrozenError
from ancon_audio import Audio, AudioClip

FORMATS = [
    *(("a.wav", subtype, {}) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    ("a.wav", "PCM_24", {"format": "WAVEX"}),
    ("a.flac", "PCM_24", {}),
    ("a.ogg", "VORBIS", {}),
    ("a.opus", "OPUS", {"format": "OGG"}),
    ("a.mp3", "MPEG_LAYER_III", {}),
]


@pytest.mark.parametrize("stream", [False, True])
def test_public_recordings_match_their_facts_and_play_at_their_level(audio, data, stream):
    facts = json.loads((data / "audio" / "facts.json").read_text())
    assert len(facts) == len([*data.glob("audio/real/*"), *data.glob("audio/transcoded/*")])
    for name, fact in facts.items():
        clip = audio.load(data / "audio" / name, stream=stream)
        assert (clip.channels, clip.rate, clip.frames) == (fact["channels"], fact["rate"], fact["frames"]), name
        samples = clip.samples.astype(float)
        assert np.abs(samples).max() == pytest.approx(fact["peak"], abs=2e-4), name
        assert np.sqrt(np.mean(samples**2, axis=0)) == pytest.approx(fact["rms"], abs=2e-4), name

        sound = audio.play(clip)
        heard = np.sqrt(np.mean(audio.mix(clip.length_seconds) ** 2, axis=0))
        audio.mix(0.01)
        assert sound.finished, name
        if clip.channels <= 2:
            assert heard == pytest.approx(np.broadcast_to(fact["rms"], 2), rel=0.03), name
        else:
            assert heard.min() > fact["rms"][0], name


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("name", "subtype", "options"), FORMATS)
def test_each_format_plays_what_was_written(audio, signal, write, name, subtype, options, stream):
    stereo = np.stack([signal.sine(440, level=0.5), signal.sine(440, level=0.25)], axis=1)
    audio.play(audio.load(write(name, stereo, subtype, **options), stream=stream))
    heard = audio.mix(1.0)
    assert signal.level(heard) == pytest.approx([0.5, 0.25], rel=0.03)
    assert signal.pitch(heard) == pytest.approx(440, abs=0.5)


@pytest.mark.parametrize("rate", [4000, 11025, 44100, 96000, 192000, 384000])
def test_any_rate_keeps_its_pitch_and_length(audio, signal, rate):
    audio.play(signal.tone(440, 0.5, rate))
    assert signal.pitch(audio.mix(0.5)) == pytest.approx(440, abs=0.5)
    assert not audio.mix(0.1)[48:].any()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.wav", [(1, 0), (0, 1), (0.707, 0.707), (0, 0), (0.707, 0), (0, 0.707)]),
        ("a.ogg", [(1, 0), (0.707, 0.707), (0, 1), (0.707, 0), (0, 0.707), (0, 0)]),
    ],
)
def test_surround_is_folded_down_in_the_order_of_its_format(audio, signal, write, name, expected):
    one_at_a_time = np.kron(np.eye(6), signal.sine(400, 0.25)[:, None])
    audio.play(write(name, one_at_a_time))
    for shares in expected:
        assert signal.level(audio.mix(0.25)[2400:-2400]) / 0.5 == pytest.approx(shares, abs=0.04)


@pytest.mark.parametrize("channels", [3, 4, 5, 7, 8, 9, 64])
def test_any_channel_count_is_heard_evenly(audio, signal, channels):
    audio.play(AudioClip(np.tile(signal.sine(seconds=0.1, level=0.1)[:, None], channels), 48000))
    left, right = signal.level(audio.mix(0.1))
    assert left == pytest.approx(right)
    assert 0.099 < left < 0.32


@pytest.mark.parametrize(
    "samples",
    [
        [-1.0, 0.0, 0.5],
        np.array([-32768, 0, 16384], np.int16),
        np.array([-(2**31), 0, 2**30], np.int32),
        np.array([0, 128, 192], np.uint8),
    ],
)
def test_arrays_are_scaled_by_their_type(samples):
    clip = AudioClip(samples, 8000)
    assert clip.samples.tolist() == [[-1], [0], [0.5]]
    assert (clip.frames, clip.channels, clip.length_seconds, clip.path) == (3, 1, 3 / 8000, None)


def test_a_clip_owns_its_samples():
    samples = np.ones(4, np.float32)
    clip = AudioClip(samples, 8000)
    samples[:] = 0
    assert clip.samples.all()
    with pytest.raises(FrozenError):
        clip.samples[0] = 0


@pytest.mark.parametrize(
    ("samples", "rate", "words"),
    [
        ([], 8000, "not empty"),
        ([[0.0], [0.0, 1.0]], 8000, "same number of channels"),
        (np.zeros((2, 8000)), 8000, r"samples\.T"),
        ([0.0, np.nan], 8000, "nan"),
        (np.arange(4, dtype=np.int64), 8000, "int64"),
        ([0.0], 0, "rate"),
        ("a.wav", 8000, "Audio.*load"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, words):
    with pytest.raises(ArgumentError, match=words):
        AudioClip(samples, rate)


def test_a_bare_array_is_told_how_to_become_a_clip(audio):
    with pytest.raises(ArgumentError, match=r"AudioClip\(samples, rate\)"):
        audio.play(np.zeros(10))


def test_a_file_is_read_once_and_streamed_only_if_long(audio, signal, write):
    short, long = write("short.wav", signal.sine(seconds=10)), write("long.wav", signal.sine(seconds=10.1))
    assert audio.load(short) is audio.load("SHORT.wav")
    assert [audio.load(short).streamed, audio.load(long).streamed] == [False, True]
    assert [audio.load(short, stream=True).streamed, audio.load(long, stream=False).streamed] == [True, False]


@pytest.mark.parametrize("name", ["ström 音.ogg", "no extension", "really flac.wav", "a.raw", "a.mp3", "-"])
def test_content_and_not_the_name_tells_the_format(audio, signal, write, tmp_path, name):
    (tmp_path / write("source.flac", signal.sine())).rename(tmp_path / name)
    assert audio.load(name).samples[:, 0] == pytest.approx(signal.sine(), abs=1e-4)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_clips_play_from_a_pak(signal, write, tmp_path, compression, stream):
    (tmp_path / "game").mkdir()
    with zipfile.ZipFile(tmp_path / "game" / "assets.pak", "w", compression) as pak:
        pak.write(tmp_path / write("a.wav", signal.noise(), "FLOAT"), "sfx/a.wav")
    with App(headless=True, plugins=["audio"], assets=tmp_path / "game") as app:
        app[Audio].play(app[Audio].load("sfx/a.wav", stream=stream), loop=True)
        np.testing.assert_allclose(app[Audio].mix(2.0), np.tile(signal.noise(), (2, 1)), atol=1e-6)


def test_a_missing_file_is_named(audio):
    with pytest.raises(AssetNotFoundError, match=r"nothing\.wav"):
        audio.play("nothing.wav")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ["bad.wav", "bad.mp3", "bad.au", "bad.gsm", "bad.raw"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 99, b"RIFF\x24\0\0\0WAVEfmt "])
def test_a_file_that_is_no_sound_is_named(audio, tmp_path, capfd, name, content, stream):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AssetError, match=f"'{name}' cannot be read as a sound"):
        audio.load(name, stream=stream)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ["cut.flac", "cut.ogg", "cut.mp3"])
def test_a_compressed_file_that_was_cut_short_is_named(audio, signal, write, tmp_path, name, stream):
    path = tmp_path / write(name, signal.noise(2.0))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AssetError, match=f"'{name}'.*cut short"):
        audio.load(name, stream=stream)


@pytest.mark.parametrize("stream", [False, True])
def test_tags_around_a_file_are_no_damage(audio, signal, write, tmp_path, stream):
    cover, title = b"ID3\3\0\0\0\1\0\0" + bytes(2**14), b"TAG" + bytes(125)
    for name, before in (("a.mp3", cover), ("a.ogg", b"")):
        path = tmp_path / write(name, signal.noise())
        path.write_bytes(before + path.read_bytes() + title)
        assert audio.load(name, stream=stream).frames == 48000


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("way", [1, -1], ids=["loud first", "quiet first"])
def test_an_mp3_that_does_not_record_its_length_plays_whole(audio, signal, write, tmp_path, capfd, stream, way):
    samples = np.concatenate((signal.noise(), np.zeros((48000, 2))))[::way]
    path = tmp_path / write("a.mp3", samples, bitrate_mode="VARIABLE", compression_level=0.5)
    content = path.read_bytes()
    path.write_bytes(content[content.index(b"\xff\xfb", 100) :])  # From the frame after the tag's.
    clip = audio.load("a.mp3", stream=stream)
    assert clip.length_seconds == pytest.approx(2, abs=0.1)
    audio.play(clip, loop=True)
    np.testing.assert_allclose(audio.mix(2 * clip.length_seconds), np.tile(clip.samples, (2, 1)), atol=1e-4)
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="Open files cannot be counted here.")
def test_no_file_is_left_open(app, audio, signal, write, tmp_path):
    (tmp_path / "bad.wav").write_bytes(b"nothing")
    write("good.wav", signal.sine()), audio.mix(0)
    before = len(list(Path("/dev/fd").iterdir()))
    with pytest.raises(AssetError):
        audio.load("bad.wav")
    audio.play(audio.load("good.wav", stream=True))
    audio.mix(1.5)
    assert len(list(Path("/dev/fd").iterdir())) == before


def test_a_wav_written_to_a_pipe_has_the_length_of_its_content(audio, signal, write, tmp_path):
    path = tmp_path / write("piped.wav", signal.sine())
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    path.write_bytes(content)
    assert audio.load("piped.wav").frames == 48000


def test_samples_that_are_not_numbers_are_refused(audio, write):
    with pytest.raises(AssetError, match=r"'nan\.wav'.*not finite"):
        audio.load(write("nan.wav", np.array([0, np.nan]), "FLOAT"))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3"])
def test_damage_is_an_asset_error_or_finite_sound(app, audio, signal, write, tmp_path, name):
    whole = (tmp_path / write(name, signal.noise(0.2))).read_bytes()

    @settings(max_examples=25)
    @given(st.dictionaries(st.integers(0, 63) | st.integers(0, len(whole) - 1), st.integers(0, 255)), st.booleans())
    def check(damage, stream):
        (tmp_path / name).write_bytes(bytes(damage.get(at, byte) for at, byte in enumerate(whole)))
        app.assets.unload()
        try:
            audio.play(audio.load(name, stream=stream), loop=True)
        except AssetError as error:
            assert name in str(error)  # noqa: PT017
        assert np.isfinite(audio.mix(0.02)).all()
        audio.stop()

    check()
