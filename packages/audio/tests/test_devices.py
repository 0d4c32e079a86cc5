"""OpenAL reads its configuration once, so each test here runs a game in a process of its own."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

PRELUDE = """
import os, sys, time
import numpy as np
from ancon import App, StateError
from ancon_audio import *

tone = AudioClip(0.5 * np.sin(np.arange(48000) * 2 * np.pi / 480), 48000)

def run_for(app, seconds):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        app.step(0)
        time.sleep(0.01)

def run_until(app, condition):
    while not condition():
        run_for(app, 0.01)

def speakers(app):
    return app[Audio]._mixer._voices.device
"""
SILENT_GAME = """
with App(headless={headless}, plugins=["audio"]) as app:
    sound = app[Audio].play(tone)
    source = app.world.spawn(AudioSource(tone, spatial=True, play_on_start=True))[AudioSource]
    for _ in range(30):
        app.step(1 / 60)
    assert abs(sound.time - 0.5) < 1e-6 and source.playing
    if app.headless:
        assert app[Audio].mix(0.1).shape == (4800, 2) and not app[Audio].mix(0.1).any()
    app.step(1)
    assert sound.finished and not source.playing
"""
NO_LIBRARY = "import ctypes.util; ctypes.util.find_library = lambda name: None\n"


@pytest.fixture
def game(tmp_path):
    """Runs a script with an OpenAL driver that reaches no hardware, and returns the lines of its stderr."""

    def game(script, driver="null"):
        (tmp_path / "game.py").write_text(PRELUDE + textwrap.dedent(script))
        (tmp_path / "alsa.conf").write_text("")
        (tmp_path / "alsoft.conf").write_text(
            f"[general]\nfrequency = 48000\nchannels = stereo\nsample-type = float32\n"
            f"[wave]\nfile = {tmp_path / 'heard.wav'}\n"
        )
        configuration = {"ALSOFT_CONF": str(tmp_path / "alsoft.conf"), "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf")}
        done = subprocess.run(
            [sys.executable, "-W", "error", tmp_path / "game.py"],
            env={**os.environ, **configuration, "ALSOFT_DRIVERS": driver},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stderr.splitlines()

    return game


@pytest.fixture
def recorded(tmp_path):
    """What OpenAL's wave driver played in real time, from the first sound to the last."""

    def recorded():
        content = (tmp_path / "heard.wav").read_bytes()
        samples = np.frombuffer(content, np.float32, offset=content.index(b"data") + 8).reshape(-1, 2)
        sounding = np.flatnonzero(np.abs(samples[:, 0]) > 1e-4)
        return samples[sounding[0] : sounding[-1] + 1]

    return recorded


def test_with_no_device_there_is_one_warning_and_time_still_passes(game):
    (warning,) = game(SILENT_GAME.format(headless=False), driver="alsa")
    assert "without sound" in warning
    assert "no sound device" in warning


@pytest.mark.parametrize("headless", [False, True])
def test_with_no_openal_there_is_one_warning_and_time_still_passes(game, headless):
    (warning,) = game(NO_LIBRARY + SILENT_GAME.format(headless=headless))
    assert "libopenal1" in warning


def test_nothing_is_loaded_until_it_is_needed_and_nothing_is_left_changed(game):
    script = """
    path = os.environ["PATH"]
    with App(plugins=["audio"]) as quiet, App(headless=True, plugins=["audio"]) as server:
        quiet.world.spawn(AudioListener())
        server[Audio].play(tone)
        quiet.step(), server.step()
    assert not {"openal", "soundfile"} & set(sys.modules)

    unclosed = App(plugins=["audio"])
    unclosed[Audio].play(tone)
    unclosed.step()
    assert unclosed.stats["audio.voices"] == 1 and os.environ["PATH"] == path
    try:
        unclosed[Audio].mix(1)
    except StateError as error:
        sys.stderr.write(str(error))
    """
    (error,) = game(script)
    assert "headless=True" in error


def test_sounds_carry_on_across_a_change_of_device(game):
    script = """
    with App(plugins=["audio"], settings=[AudioSettings(device="Old headset")]) as app:
        audio = app[Audio]
        sound = audio.play(tone, pitch=0.01)
        run_for(app, 0.2)
        before = sound.time
        (audio.device,) = audio.devices()
        run_for(app, 0.2)
        assert sound.time > before > 0 and app.stats["audio.voices"] == 1
    """
    (warning,) = game(script)
    assert "'Old headset'" in warning


@pytest.mark.parametrize("ending", ["step", "close"])
def test_losing_the_device_while_music_streams_hangs_nothing(game, signal, write, ending):
    """The wave driver disconnects when a write fails, so a limit on the size of files pulls its plug."""
    pytest.importorskip("resource")
    write("music.wav", signal.sine(100, 0.7), "FLOAT")
    script = f"""
    import resource
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with App(plugins=["audio"]) as app:
        music = app[Audio].play_music(app[Audio].load("music.wav", stream=True))
        run_for(app, 0.2)
        unplugged = speakers(app)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
        while unplugged.connected():
            time.sleep(0.01)
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        time.sleep(0.3)  # The feeder meets the dead device first.
        if {ending == "step"}:
            app.step()
            before = music.time
            run_until(app, lambda: music.time != before)
            assert speakers(app) is not unplugged and app.stats["audio.voices"] == 1
    """
    assert not [line for line in game(script, driver="wave") if "Error writing" not in line]


def test_a_device_that_fails_whenever_it_opens_is_left_for_a_while_and_sounds_still_end(game):
    pytest.importorskip("resource")
    script = """
    import resource
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with App(plugins=["audio"]) as app:
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
        app[Audio].play(tone, loop=True)
        line = app[Audio].play(tone)
        while not line.finished:
            app.step(0.1)
            time.sleep(0.01)
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        run_until(app, lambda: app.stats["audio.voices"] == 1)
    """
    (warning,) = [line for line in game(script, driver="wave") if "Error writing" not in line]
    assert "fails each time" in warning


def test_a_device_that_would_not_open_is_tried_again_with_one_warning(game, tmp_path):
    script = """
    from ancon_audio._mixing import mixer
    mixer._RETRY = 0.05
    in_the_way = os.path.join(os.path.dirname(__file__), "heard.wav")
    os.mkdir(in_the_way)
    with App(plugins=["audio"]) as app:
        app[Audio].play(tone, loop=True)
        run_for(app, 0.3)
        assert app.stats["audio.voices"] == 0
        os.rmdir(in_the_way)
        run_until(app, lambda: app.stats["audio.voices"] == 1)
    """
    (warning,) = game(script, driver="wave")
    assert "no sound device" in warning


@pytest.mark.parametrize(
    ("wanted", "plugged_in", "moves"),
    [
        (None, ["Headset", "Speakers"], True),
        (None, ["Speakers", "Headset"], False),
        ("Headset", ["Speakers", "Headset"], True),
        ("Speakers", ["Headset", "Speakers"], False),
    ],
)
def test_as_on_windows_sound_moves_to_a_new_default_or_to_the_device_it_waited_for(game, wanted, plugged_in, moves):
    """No driver that runs here has two devices, so their list is replaced. The default comes first."""
    script = f"""
    from ancon_audio._openal import device
    names, looks = ["Speakers"], []
    device.Speakers._follows, device._POLL_INTERVAL = True, 0.01
    device._list_devices = lambda: looks.append(1) or list(names)
    with App(plugins=["audio"], settings=[AudioSettings(device={wanted!r})]) as app:
        sound = app[Audio].play(tone, loop=True)
        run_until(app, lambda: len(looks) > 3)
        first, names[:], looks[:] = speakers(app), {plugged_in}, []
        run_until(app, lambda: len(looks) > 3)
        assert (speakers(app) is not first) == {moves}
        assert sound.playing and app.stats["audio.voices"] == 1
    """
    assert all("cannot be opened" in line for line in game(script))


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the process's threads and files as Linux gives them.")
def test_a_dropped_app_closes_its_device(game):
    script = """
    import gc
    def held():
        return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))
    with App(plugins=["audio"]) as kept:
        before, app = held(), App(plugins=["audio"])
        app[Audio].play(tone, loop=True)
        app.step()
        assert held() > before
        del app
        gc.collect()
        run_until(kept, lambda: held() == before)
    """
    assert game(script, driver="wave") == []


@pytest.mark.slow
def test_a_sound_begun_before_a_long_frame_is_heard_whole(game, recorded):
    script = """
    with App(plugins=["audio"]) as app:
        sound = app[Audio].play(AudioClip(np.full(9600, 0.5), 48000))
        time.sleep(0.4)
        while not sound.finished:
            run_for(app, 0.01)
        run_for(app, 0.3)
    """
    assert game(script, driver="wave") == []
    assert len(recorded()) == 9600


@pytest.mark.slow
def test_music_loops_on_through_a_frame_that_is_longer_than_its_queue(game, recorded, signal, write):
    write("music.wav", signal.sine(100, 0.7), "FLOAT")
    script = """
    from ancon_audio._openal.device import Speakers
    Speakers._ahead = 1.0  # To keep the test short.
    with App(plugins=["audio"]) as app:
        app[Audio].play_music(app[Audio].load("music.wav", stream=True))
        app.step()
        until = time.monotonic() + 3
        while time.monotonic() < until:  # Busy, so the feeding thread must fight for the GIL.
            pass
        run_for(app, 0.1)
    """
    assert game(script, driver="wave") == []
    heard = recorded()[480:-2400]
    assert len(heard) > 2.8 * 48000
    assert signal.roughness(heard) < 3e-4
    assert (heard[:, 0] == heard[:, 1]).all()


@pytest.mark.slow
def test_music_starts_again_in_step_after_native_code_starves_it(game, recorded, signal, write):
    write("music.wav", signal.sine(100, 0.7), "FLOAT")
    script = """
    import ctypes
    from ancon_audio._openal.device import Speakers
    Speakers._ahead = 0.1
    with App(plugins=["audio"]) as app:
        app[Audio].play_music(app[Audio].load("music.wav", stream=True))
        app.step()
        ctypes.PyDLL(None).usleep(1_300_000)  # Keeps the GIL.
        time.sleep(0.6)
    """
    assert game(script, driver="wave") == []
    heard = recorded()
    assert len(heard) > 1.5 * 48000
    assert signal.level(heard[-9600:-2400]) == pytest.approx([0.5, 0.5], rel=0.05)
    assert (heard[:, 0] == heard[:, 1]).all()
