# Sourced by the other scripts. Moves to the repository's root and offers the kinds of set-up.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# need_system PACKAGE...: installs those of the Debian or Ubuntu packages that are missing.
need_system() {
    if [[ $(uname) == Darwin ]]; then
        echo "For sound, and for OBJ and DAE models: brew install openal-soft assimp" >&2
        return
    elif ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. If something is missing, install your system's: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    if ((${#missing[@]})); then
        ((EUID == 0)) || as_root=(sudo)
        echo "Installing with apt: ${missing[*]}"
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
    fi
}

# need_headers: installs Python's headers, for the kernel. Debian's own Python comes without them.
need_headers() {
    python3 -c 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
        need_system python3-dev
}

# need_python REQUIREMENT...: installs them in .venv, which it makes if need be, and puts that on PATH.
need_python() {
    if [[ ! -x .venv/bin/uv ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_system python3 python3-venv
        echo "Making .venv, with uv in it"
        local python  # macOS's python3 is 3.9.
        for python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
            [[ -n $python ]] || { echo "Ancon needs Python 3.11 or later. Install that, and run this again." >&2 && exit 1; }
            if "$python" -c 'import tomllib' 2>/dev/null; then break; fi
        done
        "$python" -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
    fi
    PATH=$PWD/.venv/bin:$PATH
    for versions in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[1-4]*/bin; do
        [[ ! -d $versions ]] || PATH=$PATH:$versions
    done
    echo "Installing in .venv: $*"
    uv pip install --quiet --python .venv --constraint constraints.txt "$@"
}

# find_newest_python: names it for tox. If 3.14 is missing and micromamba is here, that fetches it from conda-forge.
find_newest_python() {
    local version fetched=$PWD/build/python3.14
    if ! runs python3.14 && [[ ! -x $fetched/bin/python3.14 ]] && command -v micromamba >/dev/null; then
        echo "Fetching Python 3.14 into $fetched"
        micromamba create --yes --quiet --prefix "$fetched" --override-channels --channel conda-forge python=3.14 ||
            rm -rf "$fetched"
    fi
    PATH=$PATH:$fetched/bin
    for version in 3.14 3.13 3.12 3.11; do
        if runs "python$version"; then break; fi
    done
    [[ $version == 3.14 ]] || echo "There is no Python 3.14, so $version stands for the newest." >&2
    export ANCON_NEWEST_PYTHON=python$version
}

# runs PROGRAM: whether some Python of that name on PATH starts. pyenv's shims are there for versions that do not.
runs() {
    local program
    while read -r program; do
        if "$program" -c '' 2>/dev/null; then return 0; fi
    done < <(type -ap "$1")
    return 1
}

GL_PACKAGES=(libegl1 libgl1 libgl1-mesa-dri libglx-mesa0 libx11-6 libxcursor1 libxi6 libxinerama1 libxrandr2)
VULKAN_PACKAGES=(libvulkan1 mesa-vulkan-drivers)
