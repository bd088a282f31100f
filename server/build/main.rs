//! Builds the console for wasm32 and lists its files in `$OUT_DIR/assets.rs`, for the binary to embed.
//!
//! Trunk serves the same files in development: keep the two in step (see `frontend/index.html`).

mod assets;
mod module;
mod pages;
mod toolchain;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Files by the path that they are served at.
type Files = Vec<(String, Vec<u8>)>;

const SKIP: &str = "QUARTERDECK_SKIP_CONSOLE";
const SOURCES: [&str; 7] =
    ["frontend", "style", "public", "crates/core", ".cargo", "Cargo.toml", "Cargo.lock"];

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("The console could not be built. {error}");
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let release = env::var("PROFILE")? == "release";

    println!("cargo::rerun-if-env-changed={SKIP}");
    // Clippy compiles its own copy of this script, so a real build never sees that copy's output.
    if cfg!(clippy) || env::var_os(SKIP).is_some() {
        return Ok(fs::write(out.join("assets.rs"), "&[]")?);
    }
    for source in SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    let mut files = module::build(&root, &out, release)?;
    files.extend(files_in(&root.join("public"))?);
    pages::add(&mut files, &root)?;

    let assets = files.iter().map(|(path, body)| assets::asset(path, body, &out, release));
    Ok(fs::write(out.join("assets.rs"), format!("&[{}]", assets.collect::<Result<String>>()?))?)
}

fn files_in(directory: &Path) -> Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type()?.is_file() && !name.starts_with('.') {
            files.push((format!("/assets/{name}"), fs::read(entry.path())?));
        }
    }
    files.sort();
    Ok(files)
}
