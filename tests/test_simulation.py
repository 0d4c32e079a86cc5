"""The example environment: Gymnasium's rules, seeds, solving it, processes and Ray."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

FOLDER = Path(__file__).parent.parent / "examples" / "simulation"
RED, GREEN = 0, 1


@pytest.fixture(autouse=True)
def roller(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    yield importlib.import_module("roller")
    del sys.modules["roller"], gym.registry["Roller-v0"]


def trail(env, seed, steps=25):
    """The observations of an episode in which the ball is pushed at a crate."""
    seen = [env.reset(seed=seed)[0]]
    for _ in range(steps):
        seen.append(env.step(np.clip(seen[-1][6:8] - seen[-1][:2], -1, 1))[0])
    return np.array(seen)


def spot(pixels, channel):
    """X and Z of the middle of what has this colour, as the camera 15 m up sees it through 42 degrees."""
    colours = pixels.astype(int)
    rows, columns = np.nonzero(colours[..., channel] > 1.5 * np.delete(colours, channel, axis=2).max(axis=2))
    return (np.array((columns.mean(), rows.mean())) - 31.5) / 32 * 15 * np.tan(np.radians(21))


@pytest.mark.parametrize("pixels", [False, True])
@pytest.mark.slow
def test_it_passes_gymnasiums_checks(pixels):
    with gym.make("Roller-v0", pixels=pixels) as env:
        check_env(env.unwrapped)  # A warning fails the test too.


def test_a_seed_gives_the_same_bits_whatever_came_before():
    with gym.make("Roller-v0") as fresh, gym.make("Roller-v0") as used:
        first, other = trail(fresh, 3), trail(used, 4)
        assert np.abs(first[-1, 6:8] - first[0, 6:8]).max() > 0.5  # There were contacts to get wrong.
        assert not np.array_equal(first[0], other[0])
        assert np.array_equal(trail(used, 3), first)


def test_the_script_reaches_every_goal_and_is_paid_for_the_way(roller):
    with gym.make("Roller-v0") as env:
        for seed in range(10):
            state, _ = env.reset(seed=seed)
            total, arrived = roller.play(env, seed)
            way = np.linalg.norm(state[4:6] - state[:2])
            assert arrived
            assert way - 0.75 < total - 5 <= way


def test_an_idle_ball_runs_out_of_time_and_a_reckless_one_falls():
    with gym.make("Roller-v0") as env:
        env.reset(seed=0)
        steps = [env.step(np.zeros(2, np.float32)) for _ in range(100)]
        assert [step[2:4] for step in steps] == [(False, False)] * 99 + [(False, True)]
        state, _ = env.reset(seed=0)
        away, ended = np.sign(state[:2] - state[4:6]), False
        while not ended:
            state, reward, ended, timed_out, info = env.step(away)
            assert not timed_out
        assert np.abs(state[:2]).max() > 5
        assert reward < -5
        assert not info["is_success"]


@pytest.mark.slow
def test_the_pixels_show_the_state_and_are_enough_to_solve_it(roller):
    with gym.make("Roller-v0", pixels=True) as env, gym.make("Roller-v0") as twin:
        for seed in range(2):
            (pixels, _), (state, _), over = env.reset(seed=seed), twin.reset(seed=seed), False
            goal, before = spot(pixels, GREEN), spot(pixels, RED)
            assert np.abs(goal - state[4:6]).max() < 0.2
            while not over:
                ball = spot(pixels, RED)
                assert np.abs(ball - state[:2]).max() < 0.35
                action = roller.steer(np.concatenate((ball, (ball - before) / roller.TICK, goal))).astype(np.float32)
                (pixels, _, ended, timed_out, info), state = env.step(action), twin.step(action)[0]
                over, before = ended or timed_out, ball
            assert info["is_success"]


@pytest.mark.parametrize(("pixels", "context"), [(False, "fork"), (True, "spawn")])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_other_processes_see_what_this_one_does(pixels, context):
    """This one goes first, so that its threads and its GL are running when the others start."""

    def run(**options):
        with closing(gym.make_vec("Roller-v0", 2, pixels=pixels, **options)) as envs:
            envs.reset(seed=5)
            return [envs.step(np.full((2, 2), 0.7, np.float32))[0] for _ in range(20)]

    here = run(vectorization_mode="sync")
    assert np.array_equal(run(vectorization_mode="async", vector_kwargs={"context": context}), here)


@pytest.mark.parametrize(("name", "words"), [("roller", "reached 20 goals of 20"), ("vector", "2 processes reached")])
@pytest.mark.slow
def test_a_script_says_what_it_found_and_nothing_else(name, words):
    command = [sys.executable, FOLDER / f"{name}.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert words in result.stdout


@pytest.mark.slow
def test_the_search_improves_on_doing_nothing_and_the_result_is_recorded(tmp_path):
    """A small search. The whole one runs on Ray, below."""
    reach = importlib.import_module("reach")
    with closing(reach.Reach(12)) as env:
        policy = reach.search(partial(reach.rate, env), 12, generations=3, episodes=1)
        idle, trained = reach.rate(env, np.stack([0 * policy, policy] * 6), [100])[:2]
    assert trained > 0.9 * idle  # Returns are negative.
    reach.record(policy, tmp_path / "reach.gif", episodes=1, size=(48, 27))
    with Image.open(tmp_path / "reach.gif") as image:
        assert image.n_frames > 5


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed. Run scripts/test -e ray.")
def test_a_ray_cluster_keeps_to_loopback_and_trains_the_arm(tmp_path):
    """In a network of its own, in case a release of Ray reaches out in some new way."""
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", *["--map-root-user"] * bool(os.geteuid())]
    isolated += ["--mount-proc", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if (refusal := subprocess.run([*isolated, "true"], capture_output=True, text=True, check=False)).returncode:
        pytest.skip(f"No loopback-only network can be made for Ray: {refusal.stderr.strip()}")
    assert shutil.which("strace"), "Install strace, which shows whom Ray calls."
    traced = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-o", tmp_path / "calls"]
    command = [*isolated, *traced, sys.executable, FOLDER / "cluster.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stderr
    assert float(re.search(r"2 workers of 32 arms found a policy that ends (\S+) cm", result.stdout)[1]) < 3
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"(.*?)"', (tmp_path / "calls").read_text()))
    assert set() < addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
