//! Builds the console for wasm32 and lists its files in `$OUT_DIR/assets.rs`, for the binary to embed.
//!
//! Trunk serves the same files in development: keep the two in step (see `frontend/index.html`).

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
/// Files by the path that they are served at.
type Files = Vec<(String, Vec<u8>)>;

const TARGET: &str = "wasm32-unknown-unknown";
const PACKAGE: &str = "quarterdeck-frontend";
const LOADER: &str = "parts.js";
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

    let module = fs::read(compile(&root, &out, release)?)?;
    let (main, mut files) = if release {
        split(&module, &emptied(out.join("split"))?)?
    } else {
        (parse(&module, false)?, vec![])
    };
    files.extend(bind(main, &emptied(out.join("bound"))?, release)?);
    files.extend(files_in(&root.join("public"))?);
    files.push(("/assets/style/console.css".to_owned(), stylesheet(&root.join("style"))?.into()));
    files.push(("/index.html".to_owned(), page(&root.join("frontend/index.html"), &files)?.into()));
    complete_wall_page(&mut files, &root)?;

    let assets = files.iter().map(|(path, body)| asset(path, body, &out, release));
    Ok(fs::write(out.join("assets.rs"), format!("&[{}]", assets.collect::<Result<String>>()?))?)
}

/// A cargo whose toolchain can build for wasm32: this build's own, or else one that `./dev` has installed.
fn cargo_for_wasm() -> Result<Command> {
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

/// `console.css` with its imports written out, so that it is one request.
fn stylesheet(directory: &Path) -> Result<String> {
    let index = fs::read_to_string(directory.join("console.css"))?;
    let imports = index.lines().filter_map(|line| line.strip_prefix("@import \"")?.strip_suffix("\";"));
    imports.map(|name| Ok(fs::read_to_string(directory.join(name))?)).collect()
}

/// The page without the lines that are instructions to Trunk, and asking early for the script that loads parts.
fn page(file: &Path, files: &Files) -> Result<String> {
    let page: String =
        fs::read_to_string(file)?.split_inclusive('\n').filter(|line| !line.contains("data-trunk")).collect();
    let loader = files.iter().find(|(path, _)| path.ends_with(LOADER));
    let link = loader.map(|(path, _)| format!(r#"<link rel="modulepreload" href="{path}" />"#));
    Ok(page.replace("</head>", &format!("{}</head>", link.unwrap_or_default())))
}

/// Makes the wall's page one file, so that a screen has all of it or none, and writes into it a hash of the whole
/// build, by which a screen knows a new release.
fn complete_wall_page(files: &mut Files, root: &Path) -> Result<()> {
    let (style, script) =
        (fs::read_to_string(root.join("style/wall.css"))?, fs::read_to_string(root.join("public/wall.js"))?);
    let mut hash = DefaultHasher::new();
    (&files, &style).hash(&mut hash);
    let (_, page) = files.iter_mut().find(|(path, _)| path == "/assets/wall.html").ok_or("No wall page.")?;
    let whole = String::from_utf8_lossy(page)
        .replace("BUILD", &format!("{:016x}", hash.finish()))
        .replace(
            r#"<link rel="stylesheet" href="/assets/style/wall.css" />"#,
            &format!("<style>{style}</style>"),
        )
        .replace(r#"<script src="/assets/wall.js"></script>"#, &format!("<script>{script}</script>"));
    // Browsers hash the text with its line ends made plain.
    *page = whole.replace("\r\n", "\n").into();
    Ok(())
}

/// What a content security policy must list to allow a page's inline script and style.
fn inline_hashes(page: &str) -> String {
    let inside = |tag| Some(page.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    let texts = ["script", "style"].into_iter().filter_map(inside);
    texts.map(|text| format!(" 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))).collect()
}

/// Saves a file in each of its encodings, and returns the `Asset` expression that includes them.
fn asset(path: &str, body: &[u8], out: &Path, compress: bool) -> Result<String> {
    let include = |suffix: &str, bytes: &[u8]| -> Result<String> {
        let file = out.join(path.replace('/', "_") + suffix);
        fs::write(&file, bytes)?;
        Ok(format!("include_bytes!({file:?})"))
    };
    let encoded = |suffix: &str, encode: fn(&[u8]) -> Result<Vec<u8>>| -> Result<String> {
        Ok(if compress { format!("Some({})", include(suffix, &encode(body)?)?) } else { "None".to_owned() })
    };
    let mut hash = DefaultHasher::new();
    hash.write(body);
    Ok(format!(
        "Asset {{ path: {path:?}, content_type: {:?}, body: {}, brotli: {}, gzip: {}, etag: {:?}, inline: {:?} }},\n",
        content_type(path)?,
        include("", body)?,
        encoded(".br", brotli)?,
        encoded(".gz", gzip)?,
        format!("\"{:016x}\"", hash.finish()),
        if path.ends_with(".html") { inline_hashes(std::str::from_utf8(body)?) } else { String::new() },
    ))
}

fn content_type(path: &str) -> Result<&'static str> {
    match path.rsplit('.').next() {
        Some("html") => Ok("text/html; charset=utf-8"),
        Some("css") => Ok("text/css; charset=utf-8"),
        Some("js") => Ok("text/javascript; charset=utf-8"),
        Some("svg") => Ok("image/svg+xml"),
        Some("wasm") => Ok("application/wasm"),
        _ => Err(format!("Add the content type of {path} to server/build.rs.").into()),
    }
}

fn brotli(mut body: &[u8]) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    brotli::BrotliCompress(&mut body, &mut packed, &Default::default())?;
    Ok(packed)
}

fn gzip(body: &[u8]) -> Result<Vec<u8>> {
    // Further passes take seconds each, and gain almost nothing.
    let options =
        zopfli::Options { iteration_count: NonZeroU64::MIN, maximum_block_splits: 100, ..Default::default() };
    let mut packed = Vec::new();
    zopfli::compress(options, zopfli::Format::Gzip, body, &mut packed)?;
    Ok(packed)
}
