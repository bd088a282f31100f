//! `init`: writes a config that points at the credentials already on this machine. It copies no secret.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use quarterdeck_core::provider::providers;
use quarterdeck_providers::{Environment, Found, discover};

use crate::cli::ConfigArg;
use crate::config::DEFAULT_FILE;
use crate::run::say;

const HEAD: &str = "\
# Paths are relative to this file. A secret is a string, { env = \"NAME\" } or { file = \"PATH\" }.
listen = \"127.0.0.1:8080\"
database = \"quarterdeck.db\"
";

pub fn init(args: &ConfigArg) -> Result<()> {
    let path = args.config.as_deref().unwrap_or(Path::new(DEFAULT_FILE));
    let mut found: Vec<Found> = Vec::new();
    for one in discover(&Environment::of_process()) {
        match one {
            Ok(one) => found.push(one),
            Err(error) => eprintln!("Left out: {} {}", error.message, error.remedy.unwrap_or_default()),
        }
    }
    let text = config_text(&found);
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).map_err(
        |error| match error.kind() {
            ErrorKind::AlreadyExists => {
                anyhow!("{} already exists, and has been left as it is", path.display())
            }
            _ => anyhow!("cannot write {}: {error}", path.display()),
        },
    )?;

    say(format_args!("Wrote {}.", path.display()));
    for Found { name, source, note, .. } in &found {
        say(format_args!("  {name}: {source}"));
        note.iter().for_each(|note| say(format_args!("    {note}")));
    }
    if found.is_empty() {
        say("No credentials were found, so it holds only an example. Edit it.");
    }
    say("Next: `quarterdeck check`, then `quarterdeck serve`.");
    Ok(())
}

fn config_text(found: &[Found]) -> String {
    let mut text = HEAD.to_owned();
    for Found { name, table, .. } in found {
        text.push_str(&format!("\n[connections.{name}]\n"));
        let mut keys: Vec<_> = table.iter().collect();
        keys.sort_by_key(|(key, _)| *key != "provider");
        text.extend(keys.into_iter().map(|(key, value)| format!("{key} = {value}\n")));
    }
    for provider in providers().iter().filter(|_| found.is_empty()) {
        text.push('\n');
        text.extend(provider.example_config.lines().map(|line| format!("# {line}\n")));
    }
    text
}
