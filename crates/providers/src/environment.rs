//! What this crate may know of the machine, as a value, so that tests and the demo can hide it all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// It holds secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct Environment {
    pub vars: BTreeMap<String, String>,
    pub working_dir: PathBuf,
    /// Where the machine's own configuration is: `/etc`.
    pub system_dir: Option<PathBuf>,
}

impl Environment {
    /// Leaves out variables that are not Unicode.
    pub fn of_process() -> Self {
        let vars = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self {
            vars: vars.collect(),
            working_dir: std::env::current_dir().unwrap_or_else(|_| ".".into()),
            system_dir: Some("/etc".into()),
        }
    }

    /// No variables, no home and no system files.
    pub fn empty(working_dir: impl AsRef<Path>) -> Self {
        Self { vars: BTreeMap::new(), working_dir: working_dir.as_ref().to_owned(), system_dir: None }
    }

    /// An empty variable counts as unset.
    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.var("HOME").map(Path::new)
    }

    /// `path` with a leading `~` expanded, or else taken relative to `dir`.
    pub(crate) fn resolve(&self, dir: &Path, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~").ok().zip(self.home()) {
            Some((rest, home)) => home.join(rest),
            None => dir.join(path),
        }
    }
}
