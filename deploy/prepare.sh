# shellcheck shell=bash
# Shared by deploy/run, tests/run and .ci/run, which source it. Everything here writes to stderr,
# leaving stdout to the program that they go on to run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build/venv

build_packages=(
  capnproto cmake g++ libabsl-dev libcaf-dev libcapnp-dev libcli11-dev libexpected-dev libfmt-dev
  libleveldb-dev libmimalloc-dev libspdlog-dev libssl-dev libtomlplusplus-dev libxxhash-dev
  ninja-build pkgconf prometheus-cpp-dev zlib1g-dev
)
# Debian 12's default Boost is older than Boost.JSON and Boost.URL.
if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
  build_packages+=(libboost-context1.81-dev libboost-json1.81-dev libboost-url1.81-dev)
else
  build_packages+=(libboost-context-dev libboost-json-dev libboost-url-dev)
fi

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    sudo "$@"
  fi
}

# install_packages NAME...: installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so these are taken to be installed: $*"
    return
  fi
  local name missing=()
  for name in "$@"; do
    if [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$name" 2>&1) != installed* ]]; then
      missing+=("$name")
    fi
  done
  if ((${#missing[@]} > 0)); then
    echo "Installing Debian packages: ${missing[*]}"
    as_root apt-get update --quiet=2
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install --yes --quiet=2 --no-install-recommends "${missing[@]}"
  fi
} >&2 </dev/null

# install_python_tools FILE: installs a file of pinned requirements into the virtual environment.
install_python_tools() {
  if [[ ! -x $venv/bin/pip ]]; then
    /usr/bin/python3 -m venv "$venv"
  fi
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$1"
} >&2 </dev/null

# build TARGET...: builds in build/, optimized.
build() {
  if [[ ! -f $root/build/build.ninja ]]; then
    cmake -S "$root" --preset release --log-level=WARNING
  fi
  cmake --build "$root/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
} >&2 </dev/null
