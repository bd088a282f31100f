# Finds or installs what ./dev needs, apart from Rust. Runs on bash 3.2, which macOS still ships.

say() {
  printf 'dev: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# system_install WHAT "DEBIAN PACKAGES" [HOMEBREW_PACKAGE]
system_install() {
  local what=$1 formula=${3:-} packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  read -ra packages <<<"$2"
  if has apt-get; then
    local by_hand="$what is missing. As root, run: apt-get install --no-install-recommends $2"
    if [[ $EUID != 0 ]]; then
      has sudo || die "$by_hand"
      apt=(sudo "${apt[@]}")
    fi
    say "installing $what with apt-get ($2)"
    # One unreachable source fails the update, though the others may have the package.
    "${apt[@]}" update >&2 || say "the package lists could not all be updated"
    "${apt[@]}" install -y --no-install-recommends "${packages[@]}" >&2 || die "$by_hand"
  elif has brew && [[ -n $formula ]]; then
    say "installing $what with Homebrew ($formula)"
    brew install "$formula" >&2
  else
    die "$what is missing. Install it (on Debian: $2), then run this again."
  fi
}

# conda_install WHAT DIRECTORY PACKAGE...
conda_install() {
  local what=$1 prefix=$2 conda
  shift 2
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    die "$what is missing. Install it, or install micromamba so that ./dev can."
  say "installing $what from conda-forge into $prefix"
  rm -rf "$prefix"
  "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2
}

# Sets $python. The lab's packages are pinned for 3.11.
need_python() {
  local own=$cache/python-3.11 is_right='import sys; sys.exit(sys.version_info[:2] != (3, 11))'
  for python in python3.11 python3 "$own/bin/python3"; do
    if "$python" -c "$is_right" 2>/dev/null; then break; fi
  done
  has "$python" || conda_install "Python 3.11" "$own" python=3.11
  "$python" -c 'import ensurepip' 2>/dev/null || system_install "Python's venv module" python3.11-venv
}

# need_venv WHAT DIRECTORY PINS
need_venv() {
  local what=$1 venv=$2 pins=$3
  need_python
  if ! cmp -s "$pins" "$venv/installed.txt"; then
    say "installing $what into $venv"
    "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install -q --disable-pip-version-check -r "$pins" >&2
    cp "$pins" "$venv/installed.txt"
  fi
}

# Sets $linters, the directory of ruff and mypy.
need_linters() {
  has shellcheck || system_install ShellCheck shellcheck shellcheck
  need_venv "ruff and mypy" "$cache/linters" scripts/linters.txt
  linters=$cache/linters/bin
}

# The tests check the simulated ACK against it.
need_ack_sdk() {
  need_venv "Alibaba's Python SDK" "$cache/ack-sdk" crates/sandbox/tests/sdk/requirements.txt
  export QUARTERDECK_TEST_ACK_SDK=$cache/ack-sdk/bin/python
}

need_node_modules() {
  { has node && has npm; } || system_install Node.js "nodejs npm" node
  [[ -f tests/browser/package-lock.json ]] || die "tests/browser/package-lock.json is missing."
  if [[ tests/browser/package-lock.json -nt tests/browser/node_modules/.package-lock.json ]]; then
    say "installing Playwright and the other packages of tests/browser"
    in_browser_tests npm ci --no-audit --no-fund >&2
  fi
}

need_chromium() {
  has chromium || has chromium-browser || system_install Chromium chromium chromium
}

in_browser_tests() {
  (cd tests/browser && "$@")
}
