"""Which back ends a build has, and the bundle for macOS, which is inspected since it cannot run here."""

import hashlib
import os
import plistlib
import re
import shutil
import subprocess
import sys
from pathlib import Path
from struct import unpack_from

import pytest

from ancon_tools._builder.choosing import choose_plugins, with_back_ends
from ancon_tools._builder.game import read_game
from ancon_tools._builder.targets import LINUX, MACOS, WINDOWS
from ancon_tools._errors import ToolError

ROOT = Path(__file__).parents[1]
ARM64 = 0x0100000C


@pytest.mark.parametrize(
    ("listed", "target", "shipped"),
    [
        (["render"], LINUX, ["render-gl", "render-wgpu"]),
        (["renderer"], MACOS, ["render-wgpu"]),
        (["render-gl"], WINDOWS, ["render-gl"]),
        (["render", "render-wgpu"], LINUX, ["render-wgpu"]),
        (None, MACOS, ["render-wgpu"]),
        (["render-gl"], MACOS, "'render-gl' cannot draw on macOS. List the plugin 'render'"),
        (["render-gl", "render-wgpu"], MACOS, "'render-gl' cannot draw on macOS"),
    ],
)
def test_a_build_has_the_back_ends_that_the_game_names_or_else_all_that_draw_there(tmp_path, listed, target, shipped):
    (tmp_path / "main.py").write_text(f"App(plugins={listed})")
    game = read_game(tmp_path)
    if isinstance(shipped, str):
        with pytest.raises(ToolError, match=shipped):
            with_back_ends(choose_plugins(game), game, target)
    else:
        assert [name for name in with_back_ends(choose_plugins(game), game, target) if "render-" in name] == shipped


def arm_code(file):
    """The part of a Mach-O file for ARM, or None for any other kind of file."""
    data = file.read_bytes()
    if data[:4] == b"\xca\xfe\xba\xbe":
        parts = [unpack_from(">5I", data, 8 + 20 * at) for at in range(unpack_from(">I", data, 4)[0])]
        ((start, size),) = [(start, size) for cpu, _, start, size, _ in parts if cpu == ARM64]
        data = data[start : start + size]
    assert data[:4] != b"\x7fELF", file
    if data[:4] != b"\xcf\xfa\xed\xfe":
        return None
    assert unpack_from("<I", data, 4) == (ARM64,), file
    return data


def load_commands(code):
    at = 32
    for _ in range(unpack_from("<I", code, 16)[0]):
        kind, size = unpack_from("<2I", code, at)
        yield kind & 0xFFFF, code[at : at + size]
        at += size


def path_in(command):
    return command[unpack_from("<I", command, 8)[0] :].partition(b"\0")[0].decode()


def is_signed(code):
    """A Mac on ARM kills a process that maps a page whose hash is not the one in its file's signature."""
    (start,) = [unpack_from("<I", command, 8)[0] for kind, command in load_commands(code) if kind == 0x1D]
    at = start + unpack_from(">I", code, start + 16)[0]
    hashes, _, _, pages, end, size, kind, _, shift = unpack_from(">5I4B", code, at + 16)
    digest = {1: hashlib.sha1, 2: hashlib.sha256}[kind]
    found = b"".join(digest(code[page << shift : min((page + 1) << shift, end)]).digest() for page in range(pages))
    return found == code[at + hashes : at + hashes + pages * size]


@pytest.mark.skipif(not os.environ.get("ANCON_TEST_SHIP"), reason="It runs in the tox environment ship.")
@pytest.mark.skipif(not shutil.which("micromamba"), reason="Python for macOS is fetched with micromamba.")
def test_a_bundle_for_macos_holds_signed_code_for_arm_and_all_that_it_links_to(tmp_path):
    command = [sys.executable, "-m", "ancon", "build", ROOT / "examples/showcase/main.py", "--target", "macos"]
    done = subprocess.run([*command, "--output", tmp_path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    (bundle,) = tmp_path.glob("macos/*.app")
    about = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())
    assert os.access(bundle / "Contents/MacOS" / about["CFBundleExecutable"], os.X_OK)
    runtime = bundle / "Contents/Resources/runtime"
    assert os.access(runtime / "bin/python", os.X_OK)
    binaries = {file: code for file in bundle.rglob("*") if file.is_file() and (code := arm_code(file))}
    names = " ".join(file.relative_to(runtime).as_posix() for file in binaries)
    for needed in ("bin/python", "/_ctypes.", "ancon_kernel/_native", "libwgpu_native", "libglfw", "rapier3d"):
        assert needed in names
    assert ("openal/libopenal.dylib" in names) != ("brew install openal-soft" in done.stdout)
    assert {path.name for path in runtime.glob("packages/*")} & {"ancon_gl", "rubicon"} == {"rubicon"}
    for file, code in binaries.items():
        assert is_signed(code), file
        commands = list(load_commands(code))
        searched = [path_in(command) for kind, command in commands if kind == 0x1C]
        for linked in (path_in(command) for kind, command in commands if kind == 0xC):
            places = [linked.replace("@rpath", folder) for folder in searched] or [linked]
            inside = any(Path(each.replace("@loader_path", str(file.parent))).is_file() for each in places)
            assert inside or re.match("/usr/lib/|/System/", linked), (file, linked)
