# Puts a Rust toolchain that can build for wasm32 on PATH, and builds with it.

wasm=wasm32-unknown-unknown
conda_rust=1.96.0
trunk_version=0.21.14

# Cargo prefers the subcommands in its own directory unless PATH says where that ranks.
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin

oldest_rust() {
  sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml
}

rust_is_recent() {
  local found oldest
  oldest=$(oldest_rust)
  found=$(rustc --version 2>/dev/null | cut -d. -f2) || return
  [[ $found -ge ${oldest#*.} ]]
}

rust_has_wasm() {
  [[ -d $(rustc --print target-libdir --target $wasm 2>/dev/null) ]]
}

need_rust() {
  has cc || system_install "A C compiler" build-essential
  if rust_is_recent && rust_has_wasm; then return; fi

  # If it is there, rustup has failed on this machine before.
  local own=$cache/rust-$conda_rust
  if [[ ! -f $own/conda-meta/history || ! -d $own/lib/rustlib/$wasm ]]; then
    if rust_is_recent && has rustup; then
      say "installing the $wasm target with rustup"
      if rustup target add $wasm >&2 && rust_has_wasm; then return; fi
    fi
    conda_install "Rust $(oldest_rust) or newer with the $wasm target" "$own" \
      rust=$conda_rust rust-std-$wasm=$conda_rust trunk=$trunk_version
  fi
  PATH=$own/bin:$PATH
}

need_rust_linters() {
  if ! { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1; then
    has rustup || die "clippy or rustfmt is missing. Install both for $(rustc --version)."
    say "installing clippy and rustfmt with rustup"
    rustup component add clippy rustfmt >&2
  fi
}

need_crates() {
  cargo fetch --locked --target "$(rustc --print host-tuple)" --target $wasm
}

need_trunk() {
  local tools=$cache/tools bindgen
  PATH=$tools/bin:$PATH
  if ! has trunk; then
    say "installing Trunk $trunk_version into $tools, which takes several minutes"
    cargo install --locked --root "$tools" trunk@$trunk_version
  fi
  # The tool reads only what the same version of the library wrote.
  bindgen=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $bindgen" ]]; then
    say "installing wasm-bindgen $bindgen into $tools, which takes several minutes"
    cargo install --locked --root "$tools" "wasm-bindgen-cli@$bindgen"
  fi
}

# build_release [WRAPPER...]
build_release() {
  say "building the release binary, which takes several minutes the first time"
  env -u QUARTERDECK_SKIP_CONSOLE "$@" cargo build --release --locked -p quarterdeck
}

release_binary() {
  (cd "$CARGO_TARGET_DIR/release" && echo "$PWD/quarterdeck")
}
