"""What is done to a build's Python: asking for the fast GPU, and gathering conda's licences."""

import json
import plistlib
import re
import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

from ancon_tools._builder import conda, macos
from ancon_tools._builder.fast_gpu import ask_for_the_fast_gpu
from ancon_tools._builder.targets import MACOS
from ancon_tools._errors import ToolError

REQUESTS = ["AmdPowerXpressRequestHighPerformance", "NvOptimusEnablement"]


def binutils(program, *words):
    if not shutil.which(program) or "pei-x86-64" not in subprocess.getoutput("objdump --info"):
        pytest.skip("It needs binutils for x86-64.")
    return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout


def exports(executable):
    """As binutils reads them: the first four bytes at each name, in the table's order."""
    said = binutils("objdump", "--private-headers", executable)
    base = int(re.search(r"ImageBase\s+(\w+)", said)[1], 16)
    addresses = dict(re.findall(r"\[ *(\d+)\] \+base\[ *\d+\] +(\w+) Export RVA", said))
    found = {}
    for ordinal, name in re.findall(
        r"\[ *(\d+)\].* (\w+)$", said.partition("Pointer] Table")[2].split("\n\n")[0], re.M
    ):
        at = base + int(addresses[ordinal], 16)
        dump = binutils("objdump", "-s", f"--start-address={at}", f"--stop-address={at + 4}", executable)
        found[name] = int.from_bytes(bytes.fromhex(dump.splitlines()[-1].split()[1]), "little")
    return found


def test_an_executable_exports_both_requests_and_keeps_what_was_appended(tmp_path):
    executable = tmp_path / "game.exe"
    executable.write_bytes(files("distlib").joinpath("w64.exe").read_bytes() + b"An archive")
    code = binutils("objdump", "--full-contents", "--section=.text", executable)
    ask_for_the_fast_gpu(executable)
    assert exports(executable) == dict.fromkeys(REQUESTS, 1)
    assert binutils("objdump", "--full-contents", "--section=.text", executable) == code
    assert executable.read_bytes().endswith(b"An archive")


def test_it_keeps_the_exports_that_it_had_and_all_stay_sorted(tmp_path):
    (tmp_path / "a.s").write_text(".data\n.globl OPENSSL_Applink, Alpha\nOPENSSL_Applink: .long 7\nAlpha: .long 9\n")
    (tmp_path / "a.def").write_text("EXPORTS\nOPENSSL_Applink DATA\nAlpha DATA\n")
    binutils("as", "-o", tmp_path / "a.o", tmp_path / "a.s")
    binutils("objcopy", "-O", "pe-x86-64", tmp_path / "a.o")
    binutils("ld", "-m", "i386pep", "-s", "-e", "0", "-o", tmp_path / "a.exe", tmp_path / "a.o", tmp_path / "a.def")
    ask_for_the_fast_gpu(tmp_path / "a.exe")
    expected = [("Alpha", 9), *((name, 1) for name in REQUESTS), ("OPENSSL_Applink", 7)]
    assert list(exports(tmp_path / "a.exe").items()) == expected


def test_a_32_bit_executable_is_refused_and_left_as_it_was(tmp_path):
    original = files("distlib").joinpath("w32.exe").read_bytes()
    (tmp_path / "game.exe").write_bytes(original)
    with pytest.raises(ToolError, match="64-bit"):
        ask_for_the_fast_gpu(tmp_path / "game.exe")
    assert (tmp_path / "game.exe").read_bytes() == original


def test_each_conda_package_with_a_file_in_the_build_has_its_terms_there(tmp_path):
    (tmp_path / "conda-meta").mkdir()
    for name, file in (("libmpdec", "lib/libmpdec.so.4"), ("libsqlite", "Library/bin/sqlite3.dll"), ("tk", "tk.dll")):
        record = {"name": name, "version": "1", "license": "blessing", "files": [file]}
        record["extracted_package_dir"] = str(tmp_path / name)
        (tmp_path / "conda-meta" / f"{name}.json").write_text(json.dumps(record))
    (tmp_path / "libmpdec/info/licenses").mkdir(parents=True)
    (tmp_path / "libmpdec/info/licenses/COPYRIGHT.txt").write_text("Its terms")
    found = conda.copy_licences(tmp_path, {"libmpdec.so.4", "sqlite3.dll", "libother.so"}, tmp_path / "out")
    assert found == {"libmpdec.so.4", "sqlite3.dll"}
    assert {file.parent.name: file.read_text() for file in tmp_path.glob("out/*/*")} == {
        "libmpdec": "Its terms",
        "libsqlite": "Name: libsqlite\nVersion: 1\nLicense: blessing\n",
    }


def test_a_bundles_launcher_hands_every_word_to_its_own_python_whatever_the_games_name(tmp_path):
    name = "Été $HOME `id` & co"
    executable = macos.add_launcher(tmp_path / f"{name}.app", name)
    runtime = tmp_path / f"{name}.app" / MACOS.resources / "runtime"
    (runtime / "bin").mkdir(parents=True)
    (runtime / "bin/python").symlink_to(sys.executable)
    (runtime / "boot.py").write_text("import sys; print(sys.argv[1:], sys.flags.isolated)")
    said = subprocess.run([executable, "--frames", "a b"], capture_output=True, text=True, check=True, env={}).stdout
    assert said == "['--frames', 'a b'] 1\n"
    about = plistlib.loads((executable.parents[1] / "Info.plist").read_bytes())
    assert about["CFBundleExecutable"] == name
    assert re.fullmatch(r"[A-Za-z0-9.-]+", about["CFBundleIdentifier"])
