//! A provider is a module in `core`, `providers` and `sandbox`, and is named nowhere else.

use std::path::{Path, PathBuf};

use quarterdeck_core::provider::providers;

fn sources(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    std::fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect()
}

#[test]
fn the_console_server_engine_and_store_name_no_provider() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let neutral =
        ["frontend/src", "style", "server/src", "server/api/src", "crates/engine/src", "crates/store/src"];
    for file in neutral.iter().flat_map(|dir| sources(&root.join(dir))) {
        let source = std::fs::read_to_string(&file).unwrap();
        let text = source.to_lowercase();
        let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
        for provider in providers() {
            // Every cluster is a Kubernetes one, so that provider counts as named only by its quoted name.
            let is_named = match provider.name {
                "kubernetes" => source.contains("\"kubernetes\""),
                name => words.contains(&name),
            };
            assert!(!is_named, "{} names {}", file.display(), provider.name);
        }
    }
}
