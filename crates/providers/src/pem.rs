//! Certificates and keys as people save them.

use std::path::Path;

/// Without the byte order mark and the blanks around lines, which PEM parsers refuse.
pub fn read_pem(path: &Path) -> std::io::Result<Vec<u8>> {
    let text = std::fs::read_to_string(path)?;
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| [line.trim(), "\n"]);
    Ok(lines.collect::<String>().into_bytes())
}
