"""The commands of docs/install.md, run in fresh environments on a copy of the repository."""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "install.md").read_text("utf-8")
PACKAGES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
SETS = {
    name.lower(): rest for name, *rest in re.findall(r"\| (\w+) \| `(pip .+?)` \| `([a-z,-]+)` \| `(\S+\.py)` \|", PAGE)
}
SETS["everything"] = [re.search("^pip install .+", PAGE, re.MULTILINE)[0], ",".join(PACKAGES), "examples/demo.py"]
COMMANDS = dict(zip(("git", "wheels"), re.findall(r"\| `(pip install .+)` \|$", PAGE, re.MULTILINE)[-2:], strict=True))
ABSENT = {
    "core": {"glfw", "pyopengl", "pyopenal", "soundfile", "pyopenxr", "pillow", "rapier3d"},
    "server": {"glfw", "pyopengl", "pyopenal", "soundfile", "pyopenxr"},
    "desktop": {"pyopenxr", "pyopengl", "pyinstaller"},
    "everything": set(),
}
CASES = [("core", "pip", "git"), ("server", "pip", "clone"), ("desktop", "uv", "wheels"), ("everything", "uv", "clone")]
WHY_UNUSED = "python -c 'import ancon; print(ancon.kernel.reason_unused())'"
LINUX, WINDOWS, MACOS = "x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin"
TARGETS = [("3.11", WINDOWS), ("3.14", LINUX), ("3.13", MACOS)]
if os.environ.get("ANCON_TEST_SHIP"):
    TARGETS = list(itertools.product(("3.11", "3.12", "3.13", "3.14"), (LINUX, WINDOWS, MACOS)))
    CASES = list(itertools.product(SETS, ("pip", "uv"), ("clone", *COMMANDS)))


def shell(line, cwd, venv=None, **variables):
    folders = [*([venv / "bin"] if venv else []), Path(find_uv_bin()).parent, os.environ["PATH"]]
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    env |= {"PATH": os.pathsep.join(map(str, folders)), "PIP_COMPILE": "0", **variables}
    env |= {"VIRTUAL_ENV": str(venv)} if venv else {"UV_PYTHON": sys.executable}
    done = subprocess.run(
        ["bash", "-ec", line], cwd=cwd, env=env, capture_output=True, text=True, timeout=900, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources, committed in a repository of their own, with their sdists and the wheels of those in dist/."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "packages", copy / "packages", ignore=shutil.ignore_patterns("__pycache__", ".*", "*.so"))
    shutil.copytree(ROOT / "requirements", copy / "requirements")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    commit = "git -c user.name=Test -c user.email=test@example.org -c commit.gpgsign=false commit -qm All"
    shell(f"git init -q && git add . && {commit} && uv build --all-packages", copy)
    return copy


@pytest.fixture
def venv(tmp_path):
    shell("uv venv --seed venv", tmp_path)
    return tmp_path / "venv"


def installed(venv):
    return {each["name"].lower() for each in json.loads(shell("uv pip list --format json", venv, venv))}


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_ships_all_of_its_source_with_its_readme_and_ranges(repository, package):
    folder, stem = repository / "packages" / package, f"ancon_{package.replace('-', '_')}"
    tag = "cp311-abi3-*" if package == "kernel" else "py3-none-any"
    (wheel,), (sdist,) = (list(repository.glob(f"dist/{stem}-*{end}")) for end in (f"-{tag}.whl", ".tar.gz"))
    sources = {file.relative_to(folder / "src").as_posix() for file in folder.glob("src/**/*") if file.is_file()}
    if package == "kernel":
        sources |= {"ancon_kernel/_native.abi3.so", *(f"ancon_kernel/c/{file.name}" for file in folder.glob("c/*"))}
    with zipfile.ZipFile(wheel) as archive, tarfile.open(sdist) as tar:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == sources
        about = archive.read(next(name for name in archive.namelist() if name.endswith("/METADATA"))).decode()
        assert any(name.endswith("/README.md") for name in tar.getnames())
    assert any(name.endswith("/py.typed") for name in sources)
    assert (folder / "README.md").read_text("utf-8").strip() in about
    for sibling in map(Requirement, re.findall("^Requires-Dist: (ancon-.+)", about, re.MULTILINE)):
        project = ROOT / "packages" / sibling.name.removeprefix("ancon-") / "pyproject.toml"
        assert {each.operator for each in sibling.specifier} == {">=", "<"}, sibling
        assert tomllib.loads(project.read_text("utf-8"))["project"]["version"] in sibling.specifier


@pytest.mark.parametrize("name", SETS)
def test_a_sets_command_needs_nothing_of_a_shell_and_names_every_sibling_by_its_folder(name):
    command, packages, _ = SETS[name]
    listed = re.fullmatch(r"pip install -r ([a-z/]+\.txt)", command)[1]
    lines = [line for line in (ROOT / listed).read_text("utf-8").splitlines() if not line.startswith("#")]
    folders = [re.fullmatch(r"\./packages/([a-z-]+)(\[.+])?", line)[1] for line in lines]
    assert sorted(folders) == sorted(packages.split(","))


@pytest.mark.parametrize(("python", "system"), TARGETS)
def test_everything_installs_with_no_compiler(python, system):
    """The three that may come as source are pure Python."""
    resolve = f"uv pip compile --quiet --no-annotate --no-header --python-version {python} --python-platform {system}"
    resolve += " --only-binary :all: --no-binary pyassimp --no-binary font-roboto"
    resolve += " --no-binary pyopenal" * (system != WINDOWS)
    by_file = shell(f"{resolve} requirements/all.txt", ROOT)
    by_extra = shell(f"{resolve} pyproject.toml --extra all", ROOT)
    pins = [{line for line in said.splitlines() if "==" in line} for said in (by_file, by_extra)]
    assert pins[0] == pins[1]
    assert {"numpy", "rapier3d", "meshopt", "numba"} <= {pin.partition("==")[0] for pin in pins[0]}


@pytest.mark.parametrize(("name", "installer", "source"), CASES)
def test_a_set_installs_and_runs_its_example(repository, venv, tmp_path, name, installer, source):
    command, packages, example = SETS[name]
    if source != "clone":
        listed = packages.replace("-", "_") if source == "wheels" else packages
        command = COMMANDS[source].replace("{core,kernel,scene,physics}", f"{{{listed}}}")
    shell(f"uv {command}" if installer == "uv" else command, repository, venv, ANCON=repository.as_uri())
    found = installed(venv)
    assert {each for each in found if each.startswith("ancon")} == {f"ancon-{each}" for each in packages.split(",")}
    assert not found & ABSENT[name]
    assert shell(WHY_UNUSED, tmp_path, venv) == "None\n"
    if "tools" in packages:
        shell("ancon new roll && cd roll && uv lock", tmp_path, venv)

    shutil.copy(ROOT / example, tmp_path / "game.py")
    if "render-gl" in packages:
        shell("ancon run game.py --headless --screenshot shot.png", tmp_path, venv)
        assert (tmp_path / "shot.png").stat().st_size > 10_000  # A blank picture takes 4,000 bytes.
    else:
        assert shell("ancon run game.py --headless", tmp_path, venv)


def test_a_set_installs_though_the_compiler_fails_and_the_doctors_command_mends_it(repository, venv, tmp_path):
    install = f"uv {SETS['core'][0]} ./packages/tools"
    shell(install, repository, venv, ANCON_KERNEL_BUILD="", CFLAGS="--no-such-option")
    said = shell("ancon doctor", tmp_path, venv)
    command = re.search(r"kernel +absent .*--no-such-option.*\n.*slower.*\n.*: (pip install .+)", said)[1]
    shell(command, tmp_path, venv)
    assert shell(WHY_UNUSED, tmp_path, venv) == "None\n"


def test_an_editable_kernel_is_built_again_when_its_c_changes(repository, venv, tmp_path):
    project = shutil.copytree(repository / "packages/kernel", tmp_path / "kernel")
    (tmp_path / "editable.txt").write_text("--editable ./kernel")
    line = (
        "uv pip install --no-deps -r editable.txt && python -c 'import ancon_kernel._native as n; print(n.INTERFACE)'"
    )
    before = int(shell(line, tmp_path, venv))
    module = project / "c/module.c"
    module.write_text(module.read_text().replace(f"INTERFACE = {before}", "INTERFACE = 999"))
    assert int(shell(line, tmp_path, venv)) == 999
    assert list(project.rglob("*.so")) == []


def test_uv_takes_a_set_by_name_and_a_new_plugin_passes_its_tox(repository, venv, tmp_path):
    command = re.search(r'^uv pip install "ancon\[desktop].+', PAGE, re.MULTILINE)[0].replace(
        "desktop", "desktop,tools"
    )
    shell(command, tmp_path, venv, ANCON=repository.as_uri())
    expected = {"ancon", "ancon-tools", *(f"ancon-{each}" for each in SETS["desktop"][1].split(","))}
    assert {each for each in installed(venv) if each.startswith("ancon")} == expected

    shell("ancon new roll && cd roll && uv lock", tmp_path, venv)
    shell("uv pip install tox tox-uv && ancon new --plugin day-cycle", tmp_path, venv)
    assert "2 passed" in shell(f"tox -e py3{sys.version_info.minor}", tmp_path / "day-cycle", venv)
