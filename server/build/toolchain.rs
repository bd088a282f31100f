//! Finds the Rust toolchain that builds the console.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::{Result, SKIP};

pub const TARGET: &str = "wasm32-unknown-unknown";

/// A cargo whose toolchain can build for wasm32: this build's own, or else one that `./dev` has installed.
pub fn cargo_for_wasm() -> Result<Command> {
    let has_target = |rustc: &Path| {
        let printed = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
        printed.is_ok_and(|printed| Path::new(String::from_utf8_lossy(&printed.stdout).trim()).is_dir())
    };
    if has_target(Path::new(&env::var("RUSTC")?)) {
        return Ok(Command::new(env::var("CARGO")?));
    }
    let cache = env::var_os("XDG_CACHE_HOME").filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let cache = cache.or(env::home_dir().map(|home| home.join(".cache"))).unwrap_or_default();
    let installed = fs::read_dir(cache.join("quarterdeck")).into_iter().flatten().flatten();
    let toolchains = installed.filter(|entry| entry.file_name().to_string_lossy().starts_with("rust-"));
    let bin =
        toolchains.map(|entry| entry.path().join("bin")).filter(|bin| has_target(&bin.join("rustc"))).max();
    let bin = bin.ok_or(format!(
        "This Rust toolchain lacks the {TARGET} target.\n\
         Run `rustup target add {TARGET}`, or else `./dev build` in a checkout, which installs a toolchain that has it.\n\
         To build the server without its console, set {SKIP}=1."
    ))?;
    let mut cargo = Command::new(bin.join("cargo"));
    let path = env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?);
    // The outer cargo points the loader at its own toolchain's libraries.
    cargo.env("RUSTC", bin.join("rustc")).env_remove("LD_LIBRARY_PATH");
    Ok(cargo)
}
