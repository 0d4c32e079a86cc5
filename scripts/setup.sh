# Sourced by the other scripts. Moves to the repository's root and offers the two kinds of set-up.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# need_system PACKAGE...: installs those of the Debian or Ubuntu packages that are missing.
need_system() {
    if ! command -v dpkg-query >/dev/null; then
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

# need_python REQUIREMENT...: installs them in .venv, which it makes if need be, and puts that on PATH.
need_python() {
    if [[ ! -x .venv/bin/uv ]]; then
        python3 -c 'import ensurepip' 2>/dev/null || need_system python3 python3-venv
        echo "Making .venv, with uv in it"
        python3 -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
    fi
    PATH=$PWD/.venv/bin:$PATH
    for versions in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[1-3]*/bin; do
        [[ ! -d $versions ]] || PATH=$PATH:$versions
    done
    echo "Installing in .venv: $*"
    uv pip install --quiet --python .venv --constraint constraints.txt "$@"
}

GL_PACKAGES=(libegl1 libgl1 libgl1-mesa-dri libglx-mesa0 libx11-6 libxcursor1 libxi6 libxinerama1 libxrandr2)
