# shellcheck shell=bash
# Installs what is missing. Sourced by the scripts that need more than Rust.

export REDLINE_EDITORS=${REDLINE_EDITORS:-${XDG_CACHE_HOME:-$HOME/.cache}/redline-tests}
# shellcheck disable=SC2034 # The scripts in tests/editors use it.
TEST_GROUPS=(neovim helix vscode zed agents terminal)

# conda_env NAME PACKAGE...: a conda-forge environment in $REDLINE_EDITORS/NAME.
conda_env() {
  local prefix=$REDLINE_EDITORS/$1
  shift
  [ -d "$prefix/conda-meta" ] && return
  command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches $*." >&2 && exit 1; }
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" || { rm -rf "$prefix" && exit 1; }
}

# debian PACKAGE...
debian() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "$@"
}

# npm_packages FOLDER
npm_packages() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] || npm ci --prefix "$1" --no-audit --no-fund
}

# A toolchain that can build the Zed extension, in $REDLINE_EDITORS/rust-wasm.
rust_for_wasm() {
  conda_env rust-wasm rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
}
