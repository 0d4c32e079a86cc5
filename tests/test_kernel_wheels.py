"""The kernel as zig builds it: for every system, and for a machine with no compiler."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.skipif(not os.environ.get("ANCON_TEST_SHIP"), reason="It runs in the tox environment ship.")
ROOT = Path(__file__).parents[1]
WHEELS = {
    "manylinux_2_17_x86_64": ("_native.abi3.so", "ELF", "X86_64"),
    "manylinux_2_17_aarch64": ("_native.abi3.so", "ELF", "ARM64"),
    "win_amd64": ("_native.pyd", "PE", "X86_64"),
    "macosx_11_0_x86_64": ("_native.abi3.so", "MACHO", "X86_64"),
    "macosx_11_0_arm64": ("_native.abi3.so", "MACHO", "ARM64"),
}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "scripts/wheels", folder], check=True)
    return folder


@pytest.mark.parametrize("tag", WHEELS)
def test_a_wheel_holds_a_library_for_its_system_that_keeps_to_the_stable_abi(dist, tmp_path, tag):
    import lief

    (wheel,) = dist.glob(f"ancon_kernel-*-cp311-abi3-{tag}.whl")
    name, kind, machine = WHEELS[tag]
    with zipfile.ZipFile(wheel) as archive:
        library = lief.parse(archive.extract(f"ancon_kernel/{name}", tmp_path))
    assert (library.format.name, library.abstract.header.architecture.name) == (kind, machine)
    assert {each.name.lstrip("_") for each in library.abstract.exported_functions} - {
        "mh_dylib_header",
        "dso_handle",
    } == {"PyInit__native"}
    if kind == "PE":
        assert [each for each in library.libraries if each.startswith("python")] == ["python3.dll"]
    subprocess.run([sys.executable, "-m", "abi3audit", "--strict", wheel], check=True)


def passes_its_tests(site):
    env = {**os.environ, "PYTHONPATH": str(site)}
    where = "import ancon_kernel._native as native; print(native.__file__)"
    assert subprocess.check_output([sys.executable, "-c", where], env=env, text=True).startswith(str(site))
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not slow", "packages/kernel/tests"]
    return subprocess.call(tests, cwd=ROOT, env=env) == 0


def test_the_wheel_for_linux_passes_the_kernels_tests(dist, tmp_path):
    shutil.unpack_archive(next(dist.glob(f"*linux*{os.uname().machine}.whl")), tmp_path, "zip")
    assert passes_its_tests(tmp_path)


def test_with_no_compiler_the_sdist_builds_with_zig(dist, tmp_path):
    install = [find_uv_bin(), "pip", "install", "--python", sys.executable, "--no-deps", "--target", tmp_path]
    subprocess.run([*install, *dist.glob("*.tar.gz")], env={**os.environ, "PATH": ""}, check=True)
    assert passes_its_tests(tmp_path)
