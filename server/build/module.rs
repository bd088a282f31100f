//! Compiles the console, and cuts it into the files that a browser loads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::toolchain::{TARGET, cargo_for_wasm};
use crate::{Files, Result, files_in};

const PACKAGE: &str = "quarterdeck-frontend";
pub const LOADER: &str = "parts.js";

pub fn build(root: &Path, out: &Path, release: bool) -> Result<Files> {
    let module = fs::read(compile(root, out, release)?)?;
    let (main, mut files) = if release {
        split(&module, &emptied(out.join("split"))?)?
    } else {
        (parse(&module, false)?, vec![])
    };
    files.extend(bind(main, &emptied(out.join("bound"))?, release)?);
    Ok(files)
}

/// Runs a second cargo, and returns the path of the module that it made.
fn compile(root: &Path, out: &Path, release: bool) -> Result<PathBuf> {
    // The outer cargo holds the lock on its own directory, so this one needs another.
    let build = out.ancestors().find(|directory| directory.ends_with("build"));
    let directory = build.and_then(|build| build.ancestors().nth(2)).unwrap_or(out).join("console");
    let (profile, folder) = if release { ("console", "console") } else { ("dev", "debug") };

    let mut cargo = cargo_for_wasm()?;
    cargo.current_dir(root).env("CARGO_TARGET_DIR", &directory).env("CARGO_BUILD_BUILD_DIR", &directory);
    cargo.args(["rustc", "--locked", "--package", PACKAGE, "--target", TARGET, "--profile", profile]);
    if release {
        // Relocations tell the splitter what refers to what.
        cargo.args(["--features", "parts", "--", "-Clink-arg=--emit-relocs"]);
    }
    for (name, _) in env::vars_os().filter(|(name, _)| describes_outer_build(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    if !cargo.status()?.success() {
        return Err("See the compiler's messages above.".into());
    }
    Ok(directory.join(TARGET).join(folder).join(PACKAGE.replace('-', "_")).with_extension("wasm"))
}

fn describes_outer_build(variable: &str) -> bool {
    variable.ends_with("RUSTFLAGS")
        || ["RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_TARGET"].contains(&variable)
        || ["CARGO_FEATURE_", "CARGO_CFG_"].iter().any(|prefix| variable.starts_with(prefix))
}

/// The main module, and the parts that it loads on demand (see `frontend/src/parts.rs`).
///
/// Parts share the main module's memory, so one from another build must never be loaded. They are served
/// from a directory that is named after the whole build's contents, and the main module imports that name.
fn split(module: &[u8], directory: &Path) -> Result<(walrus::Module, Files)> {
    let (main_file, bindings) = (directory.join("main.wasm"), format!("../{PACKAGE}.js"));
    let mut options = wasm_split_cli_support::Options::new(module);
    options.output_dir = directory;
    options.main_out_path = &main_file;
    options.main_module = &bindings;
    options.link_name = LOADER;
    wasm_split_cli_support::transform(options)?;

    let mut hash = DefaultHasher::new();
    files_in(directory)?.hash(&mut hash);
    let build = format!("{:016x}", hash.finish());

    let mut main = parse(&fs::read(&main_file)?, true)?;
    fs::remove_file(main_file)?;
    for import in main.imports.iter_mut().filter(|import| import.module == LOADER) {
        import.module = format!("./{build}/{LOADER}");
    }
    let mut parts = files_in(directory)?;
    for (path, body) in &mut parts {
        *path = path.replace("/assets/", &format!("/assets/{build}/"));
        if path.ends_with(".wasm") {
            *body = parse(body, true)?.emit_wasm();
        }
    }
    Ok((main, parts))
}

/// A module that is written out compactly.
fn parse(module: &[u8], release: bool) -> Result<walrus::Module> {
    let mut config = walrus::ModuleConfig::new();
    config.generate_name_section(!release).generate_producers_section(!release);
    // The copies of a generic function are much alike, and compress better side by side.
    config
        .function_order(|module, functions| functions.sort_by_cached_key(|it| generic_name(module, it.id())));
    Ok(config.parse(module)?)
}

/// The module, made ready for a browser, and the script that loads it.
fn bind(module: walrus::Module, directory: &Path, release: bool) -> Result<Files> {
    wasm_bindgen_cli_support::Bindgen::new()
        .input_module(PACKAGE, module)
        // Parts are linked through the table of functions.
        .keep_lld_exports(release)
        .web(true)?
        .typescript(false)
        .omit_default_module_path(false)
        .remove_name_section(release)
        .remove_producers_section(release)
        .generate(directory)?;
    files_in(directory)
}

/// A function's name, mangled or not, without the hash that tells its copies apart.
fn generic_name(module: &walrus::Module, function: walrus::FunctionId) -> &str {
    let name = module.funcs.get(function).name.as_deref().unwrap_or_default();
    name.rsplit_once("::h").or(name.rsplit_once("17h")).map_or(name, |(name, _)| name)
}

fn emptied(directory: PathBuf) -> Result<PathBuf> {
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    fs::create_dir(&directory)?;
    Ok(directory)
}
