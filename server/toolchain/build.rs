//! Stops a build that could not make the console. With no dependencies, this runs as soon as cargo has a core to spare.

use std::process::ExitCode;

#[path = "src/lib.rs"]
mod toolchain;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=src");
    let is_needed = !cfg!(clippy) && std::env::var_os(toolchain::SKIP).is_none();
    let Some(Err(error)) = is_needed.then(toolchain::cargo_for_wasm) else { return ExitCode::SUCCESS };
    eprintln!("The console cannot be built. {error}");
    ExitCode::FAILURE
}
