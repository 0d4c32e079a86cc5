import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ancon import App, euler
from ancon_audio import Audio, AudioClip, AudioListener, AudioSettings, AudioSource


@pytest.fixture
def emit(app, ears, signal):
    def emit(position=(0, 0, -1), clip=None, parent=None, **options):
        source = AudioSource(clip or signal.tone(), spatial=True, loop=True, play_on_start=True, **options)
        return app.world.spawn(source, position=position, parent=parent)

    return emit


@pytest.fixture
def loudness(audio, signal):
    return lambda: float(np.hypot(*signal.level(audio.mix(0.05))))


def test_a_source_is_heard_on_its_own_side(audio, signal, emit):
    source = emit((2, 0, 0))
    left, right = signal.level(audio.mix(0.1))
    assert right > 5 * left
    source.transform.position = (-2, 0, 0)
    assert signal.level(audio.mix(0.1)) == pytest.approx([right, left], abs=1e-3)


@pytest.mark.parametrize("position", [(0, 0, -2), (0, 0, 2), (0, 2, 0), (0, 0, 0), (1e-5, 0, 0)])
def test_a_source_in_the_middle_is_heard_evenly(audio, signal, emit, position):
    emit(position)
    left, right = signal.level(audio.mix(0.1))
    assert left == pytest.approx(right, rel=0.01)
    assert left > 0.05


def test_both_ends_follow_their_world_poses(app, audio, signal, ears, emit):
    rig, cart = app.world.spawn(position=(100, 0, 0), scale=3), app.world.spawn(position=(100, 0, -4))
    ears.parent = rig
    emit((0, 0, 2), parent=cart)
    rig.transform.rotation = euler(yaw=90)  # A turn to the left puts what was ahead on the right.
    left, right = signal.level(audio.mix(0.1))
    assert right > 5 * left
    cart.transform.position = (100, 0, 2)
    assert signal.level(audio.mix(0.1)) == pytest.approx([right / 2, left / 2], abs=1e-3)


def test_only_the_pose_relative_to_the_listener_matters(app, audio, signal, ears, emit):
    rig = app.world.spawn()
    ears.parent = rig
    emit((1, 0.5, -2), parent=rig, cone=(10, 350))
    expected = signal.level(audio.mix(0.05))

    @settings(max_examples=30)
    @given(st.tuples(*[st.floats(-100, 100)] * 3), st.floats(-180, 180), st.floats(-180, 180), st.floats(-180, 180))
    def check(position, pitch, yaw, roll):
        rig.transform.position, rig.transform.rotation = position, euler(pitch=pitch, yaw=yaw, roll=roll)
        assert signal.level(audio.mix(0.05)) == pytest.approx(expected, rel=0.01)

    check()


@pytest.mark.parametrize(
    ("rolloff", "expected"),
    [
        ("inverse", {1: 1, 4: 1 / 2, 16: 1 / 8, 20: 1 / 10 / 2, 22: 0, 500: 0}),
        ("linear", {1: 1, 7: 3 / 4, 17: 1 / 4, 22: 0}),
        ("none", {1: 1, 18: 1, 20: 1 / 2, 22: 0}),
    ],
)
def test_level_against_distance(emit, loudness, rolloff, expected):
    source = emit((0, 0, -2), min_distance=2, max_distance=22, rolloff=rolloff)
    full = loudness()
    for distance, gain in expected.items():
        source.transform.position = (0, 0, -distance)
        assert loudness() / full == pytest.approx(gain, abs=1e-3)


def test_a_cone_fades_between_its_angles(emit, loudness):
    source = emit((0, 0, 1), cone=(60, 180), cone_volume=0.2)
    full = loudness()
    for yaw, gain in {29: 1, 60: 0.6, -60: 0.6, 90: 0.2, 180: 0.2}.items():
        source.transform.rotation = euler(yaw=yaw)
        assert loudness() / full == pytest.approx(gain, abs=1e-3)


def test_a_stereo_clip_is_mixed_down_and_placed(audio, signal, emit):
    emit((1, 0, 0), AudioClip(np.stack([signal.sine(400), signal.sine(900)], axis=1), 48000))
    heard = audio.mix(0.2)
    left, right = signal.level(heard)
    assert right > 5 * left
    assert signal.level_at(heard, 400) == pytest.approx(signal.level_at(heard, 900), rel=0.01)


def record(app, frames, move):
    parts = []
    for frame in range(frames):
        move(frame)
        app.step(1 / 60)
        parts.append(app[Audio].mix(1 / 60))
    return np.concatenate(parts)


@pytest.mark.parametrize(
    ("source_speed", "listener_speed", "doppler", "expected"),
    [
        (34.3, 0, 1, 1000 / 0.9),
        (-34.3, 0, 1, 1000 / 1.1),
        (0, -34.3, 1, 1100),
        (34.3, 34.3, 1, 1000),
        (34.3, 0, 2, 1000 / 0.8),
        (34.3, 0, 0, 1000),
        (600, 0, 1, 2000),
    ],
)
def test_doppler_pitch(app, signal, ears, emit, source_speed, listener_speed, doppler, expected):
    source = emit((0, 0, -500), max_distance=2000, rolloff="none", doppler=doppler)

    def move(_):
        source.transform.translate((0, 0, source_speed / 60))
        ears.transform.translate((0, 0, listener_speed / 60))

    record(app, 3, move)
    assert signal.pitch(record(app, 20, move)) == pytest.approx(expected, abs=1)
    record(app, 2, lambda _: None)
    assert signal.pitch(record(app, 20, lambda _: None)) == pytest.approx(1000, abs=1)


def test_a_camera_cut_is_not_heard_as_speed(app, ears, emit):
    source = emit((0, 0, -20))[AudioSource]
    record(app, 10, lambda frame: ears.transform.translate((0, 0, -2 * (frame == 5))))
    assert source.sound.time == pytest.approx(10 / 60)


def test_play_at_needs_no_entity(audio, signal, ears):
    sound = audio.play_at(signal.tone(), (4, 0, 0))
    left, right = signal.level(audio.mix(0.1))
    assert right > 5 * left
    ears.transform.position = (6, 0, 0)
    assert signal.level(audio.mix(0.1)) == pytest.approx([2 * right, 2 * left], abs=1e-3)
    audio.mix(0.8)
    assert sound.finished


def test_hrtf_delays_the_far_ear_and_leaves_2d_sound_alone(signal):
    def lag(heard):
        left, right = heard[2400:7200].T
        return (np.correlate(left, right, "full").argmax() - (len(left) - 1)) / 48000

    with App(headless=True, plugins=["audio"], settings=[AudioSettings(hrtf=True)]) as app:
        audio, noise = app[Audio], AudioClip(signal.noise(), 48000)
        app.world.spawn(AudioListener())
        audio.play(noise)
        np.testing.assert_allclose(audio.mix(1.0), signal.noise(), atol=1e-6)
        audio.play_at(noise, (1, 0, 0))
        assert 0.0004 < lag(audio.mix(0.2)) < 0.001  # A head is about 0.7 ms wide.
        audio.hrtf = False
        heard = audio.mix(0.2)
        assert heard[:, 1].std() > 0.05
        assert abs(lag(heard)) < 0.0001 or heard[:, 0].std() < 1e-3


def test_a_second_listener_is_reported_once_and_takes_over_when_the_first_goes(app, audio, signal, ears, emit, caplog):
    emit((1, 0, 0))
    app.world.spawn("Rival", AudioListener(), position=(2, 0, 0))
    app.step()
    app.step()
    (warning,) = caplog.records
    assert "'Ears' and 'Rival'" in warning.message
    left, right = signal.level(audio.mix(0.1))
    assert right > left
    ears.destroy()
    assert signal.level(audio.mix(0.1)) == pytest.approx([right, left], abs=1e-3)


def test_listeners_may_swap_within_a_frame(app, ears, caplog):
    app.world.spawn(AudioListener())
    ears.active = False
    app.step()
    assert not caplog.records


def test_with_no_listener_sound_is_heard_from_the_origin_with_a_warning(audio, signal, ears, emit, caplog):
    ears.transform.position = (9, 0, 0)
    emit((1, 0, 0))
    audio.mix(0.1)
    ears.destroy()
    left, right = signal.level(audio.mix(0.1))
    assert right > left
    (warning,) = caplog.records
    assert "no AudioListener" in warning.message
