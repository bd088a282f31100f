//! Makes each page one file, with its script, style and icon in it. The console's then starts sooner, and a screen
//! has all of the wall's or none.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::module::LOADER;
use crate::{Files, Result};

/// `files` holds the module's files and those of `public`.
pub fn add(files: &mut Files, root: &Path) -> Result<()> {
    let mut take = |name: &str| -> Result<String> {
        let found = files.extract_if(.., |(path, _)| *path == format!("/assets/{name}")).next();
        Ok(String::from_utf8(found.ok_or(format!("There is no public/{name}."))?.1)?)
    };
    // Browsers ask for an icon's file again whenever the address changes, as it does with each key in a filter.
    let icon = format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(take("mark.svg")?));
    let wall = take("wall.html")?;
    let mut whole = |page: &str, script: &str, style: &str| -> Result<String> {
        let (code, rules) = (take(script)?, stylesheet(&root.join("style"), style)?);
        let page = page
            .replace("/assets/mark.svg", &icon)
            .replace(
                &format!(r#"<script src="/assets/{script}"></script>"#),
                &format!("<script>{code}</script>"),
            )
            .replace(
                &format!(r#"<link rel="stylesheet" href="/assets/style/{style}" />"#),
                &format!("<style>{rules}</style>"),
            );
        // Browsers hash the text with its line ends made plain.
        Ok(page.replace("\r\n", "\n"))
    };
    let wall = whole(&wall, "wall.js", "wall.css")?;
    let index = fs::read_to_string(root.join("frontend/index.html"))?;
    let index: String = index.split_inclusive('\n').filter(|line| !line.contains("data-trunk")).collect();
    let index = whole(&index, "boot.js", "console.css")?;

    let loader = files.iter().find(|(path, _)| path.ends_with(LOADER));
    let link = loader.map(|(path, _)| format!(r#"<link rel="modulepreload" href="{path}" />"#));
    let index = index.replacen("<script>", &format!("{}<script>", link.unwrap_or_default()), 1);
    files.push(("/index.html".to_owned(), index.into()));

    // By this a screen knows a new release.
    let mut hash = DefaultHasher::new();
    (&files, &wall).hash(&mut hash);
    let wall = wall.replacen("BUILD", &format!("{:016x}", hash.finish()), 1);
    files.push(("/assets/wall.html".to_owned(), wall.into()));
    Ok(())
}

/// With its imports written out.
fn stylesheet(directory: &Path, name: &str) -> Result<String> {
    let written = |line: &str| match line.strip_prefix("@import \"").and_then(|rest| rest.strip_suffix("\";"))
    {
        Some(imported) => Ok(fs::read_to_string(directory.join(imported))?),
        None => Ok(format!("{line}\n")),
    };
    fs::read_to_string(directory.join(name))?.lines().map(written).collect()
}
