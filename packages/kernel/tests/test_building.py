"""The build hook, on machines that lack one thing or another."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ancon_kernel import _native
from ancon_kernel._compile import _UCRT, _UCRT_MATHS, ZIG

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="Its compilers are shell scripts.")]
PROJECT = Path(__file__).parents[1]
NO_HEADERS = "import sysconfig; sysconfig.get_path = lambda *_: '/absent'"
NO_ZIG = "import sys; sys.modules['ziglang'] = None"


def backend(call, setup="pass", *, project=PROJECT, **variables):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ANCON_KERNEL", "CC", "CFLAGS"))}
    command = [sys.executable, "-c", f"from hatchling.build import *; {setup}; print({call})"]
    return subprocess.run(command, cwd=project, env=env | variables, capture_output=True, text=True, check=False)


def build(folder, setup="pass", **options):
    """The wheel's name, and what Ancon says of the kernel in it."""
    done = backend(f"build_wheel({str(folder)!r})", setup, **options)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(folder / done.stdout.strip()) as wheel:
        wheel.extractall(folder / "site")
    game = "import ancon; ancon.App(plugins=[]).world.spawn(); print(ancon.kernel.reason_unused())"
    env = {**os.environ, "PYTHONPATH": str(folder / "site")}
    return done.stdout.strip(), subprocess.check_output([sys.executable, "-c", game], env=env, text=True).strip()


@pytest.fixture
def failing(tmp_path):
    """A compiler that passes for one, and then fails on the kernel."""
    script = tmp_path / "old-cc"
    script.write_text(
        '#!/bin/sh\ncase "$*" in *probe*) exit 0;; esac\necho "call.c:1: error: it\'s \\"new\\"" >&2; exit 1'
    )
    script.chmod(0o755)
    return str(script)


@pytest.mark.parametrize(
    ("setup", "variables", "asks"),
    [
        ("pass", {}, False),
        ("pass", {"PATH": ""}, True),
        ("pass", {"CC": "false"}, True),
        ("pass", {"ANCON_KERNEL_TARGET": "macos-arm64"}, True),
        ("pass", {"PATH": "", "ANCON_KERNEL_BUILD": "skip"}, False),
        (NO_HEADERS, {"PATH": ""}, False),
    ],
)
def test_it_asks_for_zig_only_where_it_would_use_it(setup, variables, asks):
    done = backend("get_requires_for_build_wheel(), get_requires_for_build_editable()", setup, **variables)
    assert (done.returncode, done.stdout.count("ziglang")) == (0, 2 * asks), done.stderr


def test_zig_is_not_asked_for_on_a_machine_that_it_has_no_wheel_for():
    machines = [("linux", "x86_64"), ("win32", "AMD64"), ("darwin", "arm64"), ("freebsd14", "amd64"), ("linux", "mips")]
    asks = [Requirement(ZIG).marker.evaluate({"sys_platform": a, "platform_machine": b}) for a, b in machines]
    assert asks == [True, True, True, False, False]


@pytest.mark.parametrize(
    ("setup", "variables", "said"),
    [
        (NO_ZIG, {"PATH": ""}, "install gcc or clang"),
        (NO_HEADERS, {}, "install python3-dev"),
        ("pass", {"ANCON_KERNEL_BUILD": "skip"}, "was skip"),
    ],
)
def test_where_it_cannot_be_compiled_it_installs_and_says_why(tmp_path, setup, variables, said):
    name, reason = build(tmp_path, setup, **variables)
    assert name.endswith("-py3-none-any.whl")
    assert said in reason


def test_a_compilers_failure_is_quoted(tmp_path, failing):
    assert "old-cc failed with 'call.c:1: error: it" in build(tmp_path, CC=failing)[1]


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"ANCON_KERNEL_BUILD": "require"}, "call.c:1: error"),
        ({"ANCON_KERNEL_BUILD": "yes"}, "require or skip"),
        ({"ANCON_KERNEL_TARGET": "windows"}, "choose from linux-x86_64"),
        ({"ANCON_KERNEL_TARGET": "windows-x86_64"}, "ziglang is needed"),
    ],
)
def test_a_kernel_that_is_asked_for_by_name_is_never_left_out(tmp_path, failing, variables, said):
    done = backend(f"build_wheel({str(tmp_path)!r})", NO_ZIG, CC=failing, **variables)
    assert (done.returncode, said in done.stderr, list(tmp_path.glob("*.whl"))) == (1, True, [])


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the symbols of a Linux library.")
def test_it_calls_only_those_of_the_c_librarys_functions_that_the_build_for_windows_offers():
    listed = subprocess.check_output(["nm", "--dynamic", "--undefined-only", _native.__file__], text=True)
    called = {line.split()[-1].partition("@")[0] for line in listed.splitlines()}
    offered = {*_UCRT.split(), *(name + end for name in (*_UCRT_MATHS.split(), "sincos") for end in ("", "f"))}
    assert "malloc" in called
    assert {name for name in called if not name.startswith(("Py", "_"))} <= offered


def test_a_warning_does_not_cost_the_kernel_and_nothing_is_left_in_the_source(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "mon projet é", ignore=shutil.ignore_patterns("__pycache__"))
    (project / "c/warns.c").write_text('#warning "New."\n')
    before = sorted(project.rglob("*"))
    name, reason = build(tmp_path, "import sys; sys.dont_write_bytecode = True", project=project)
    assert ("-cp311-abi3-" in name, reason) == (True, "None")
    assert sorted(project.rglob("*")) == before
