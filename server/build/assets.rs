//! Writes a file as the server embeds it: compressed, tagged and typed.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::num::NonZeroU64;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::Result;

/// Saves a file in each of its encodings, and returns the `Asset` expression that includes them.
pub fn asset(path: &str, body: &[u8], out: &Path, compress: bool) -> Result<String> {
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

/// What a content security policy must list to allow a page's inline script and style.
fn inline_hashes(page: &str) -> String {
    let inside = |tag| Some(page.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    let texts = ["script", "style"].into_iter().filter_map(inside);
    texts.map(|text| format!(" 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))).collect()
}

fn content_type(path: &str) -> Result<&'static str> {
    match path.rsplit('.').next() {
        Some("html") => Ok("text/html; charset=utf-8"),
        Some("js") => Ok("text/javascript; charset=utf-8"),
        Some("svg") => Ok("image/svg+xml"),
        Some("wasm") => Ok("application/wasm"),
        _ => Err(format!("Add the content type of {path} to server/build/assets.rs.").into()),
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
