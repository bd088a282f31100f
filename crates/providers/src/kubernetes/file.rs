//! Reads the operator's own kubeconfig. kube's reader would refuse the whole file for one broken context.

use std::fs::File;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use quarterdeck_core::document::{list, text};
use quarterdeck_core::text::{count, plain};
use serde_json::{Value, json};

use crate::inside::Entry;
use crate::{Environment, Error, Found};

const MAX_MIB: u64 = 8;

#[derive(Clone, PartialEq)]
pub struct Context {
    pub name: String,
    /// Empty if it has none that can be used.
    pub server: String,
    /// What may be shown of it.
    pub document: Value,
    pub entry: Result<Entry, Error>,
}

/// Of two entries with one name the first counts, as when kubectl merges files.
pub fn read(path: &Path, chosen: Option<&[String]>) -> Result<Vec<Context>, Error> {
    let file = parse(path)?;
    let mut names = Vec::from_iter(list(&file["contexts"]).iter().filter_map(|entry| name(&entry["name"])));
    if let Some(chosen) = chosen {
        names = chosen.to_vec();
    }
    names.sort();
    names.dedup();
    // Half of a file that is being written must not look like one without clusters.
    if names.is_empty() {
        return Err(Error::config(
            format!("{} has no contexts.", path.display()),
            "Check that it is a kubeconfig, and whole.",
        ));
    }
    Ok(names.into_iter().map(|name| context(&file, name, path.parent().unwrap_or(path))).collect())
}

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    let paths: Vec<PathBuf> = match environment.var("KUBECONFIG") {
        Some(named) => std::env::split_paths(named).map(|path| environment.working_dir.join(path)).collect(),
        None => Vec::from_iter(environment.home().map(|home| home.join(".kube/config"))),
    };
    let found = |path: PathBuf| {
        let contexts = read(&path, None)?;
        let stem = path.file_stem().filter(|stem| *stem != "config").unwrap_or_default();
        let broken =
            Vec::from_iter(contexts.iter().filter(|it| it.entry.is_err()).map(|it| it.name.as_str()));
        Ok(Found {
            name: stem.to_string_lossy().into_owned(),
            table: toml::Table::from_iter([(
                "kubeconfig".to_owned(),
                path.to_string_lossy().as_ref().into(),
            )]),
            source: format!("{} in {}", count(contexts.len() as i64, "context"), path.display()),
            note: (!broken.is_empty())
                .then(|| format!("Mend these, or leave them out with `contexts`: {}.", broken.join(", "))),
        })
    };
    paths.into_iter().filter(|path| path.is_file()).map(found).collect()
}

fn parse(path: &Path) -> Result<Value, Error> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        let message = format!("{} cannot be read: {cause}.", path.display());
        Error::config(message, "Check `kubeconfig`, and that Quarterdeck's user can read the file.")
    };
    let file = File::open(path).map_err(|cause| unreadable(&cause))?;
    if file.metadata().is_ok_and(|about| about.len() > MAX_MIB << 20) {
        return Err(unreadable(&format_args!("it is larger than {MAX_MIB} MiB")));
    }
    let options = serde_saphyr::options! { with_snippet: false, strict_booleans: true, leading_zero_numbers_as_strings: true };
    serde_saphyr::from_reader_with_options(file, options).map_err(|error| match &error {
        serde_saphyr::Error::IOError { cause, .. } => unreadable(cause),
        // The parser's own words may quote a key.
        _ => {
            let line = error.location().map(|at| format!(", line {}", at.line())).unwrap_or_default();
            let message = format!("{}{line}: this is not one valid YAML document.", path.display());
            Error::config(
                message,
                "Check that line and the one before it. Indent with spaces, and give each key once.",
            )
        }
    })
}

/// A name such as `2024` needs no quotes.
fn name(value: &Value) -> Option<String> {
    text(value).or_else(|| (value.is_number() || value.is_boolean()).then(|| plain(value)))
}

fn context(file: &Value, own_name: String, dir: &Path) -> Context {
    let find = |kind: &str, wanted: &str| {
        let entry = list(&file[format!("{kind}s")])
            .iter()
            .find(|entry| name(&entry["name"]).as_deref() == Some(wanted));
        let missing = || {
            Error::config(
                format!("The kubeconfig has no {kind} `{wanted}`."),
                "Add it, or remove the context.",
            )
        };
        entry
            .map(|entry| Value::from(entry[kind].as_object().cloned().unwrap_or_default()))
            .ok_or_else(missing)
    };
    let context = find("context", &own_name);
    let [cluster, user, namespace] =
        ["cluster", "user", "namespace"].map(|key| name(&context.as_ref().ok()?[key]));
    let site = context.and_then(|_| find("cluster", cluster.as_deref().unwrap_or_default()));
    let server = site.clone().and_then(|site| Entry::new(site, Value::Null).server());
    let server = server.map(|url| url.as_str().trim_end_matches('/').to_owned()).unwrap_or_default();
    let entry = site.and_then(|mut site| {
        let mut user = user.as_deref().map_or(Ok(json!({})), |user| find("user", user))?;
        resolve_files(&mut site, &mut user, dir)?;
        Ok(Entry { namespace: namespace.clone(), ..Entry::new(site, user) })
    });
    let document = json!({"context": own_name, "cluster": cluster, "user": user, "namespace": namespace, "server": server});
    Context { name: own_name, server, document, entry }
}

/// Paths are relative to the kubeconfig. What they name is read here, so that a file which is renewed is noticed.
fn resolve_files(cluster: &mut Value, user: &mut Value, dir: &Path) -> Result<(), Error> {
    let content = |owner: &mut Value, key: &str| {
        let Some(path) = text(&owner[key].take()).map(|path| dir.join(path)) else { return Ok(None) };
        crate::read_pem(&path).map(Some).map_err(|cause| {
            let message =
                format!("The kubeconfig's `{key}` names {}, which cannot be read: {cause}.", path.display());
            Error::config(message, "Check the path, and that Quarterdeck's user can read the file.")
        })
    };
    let inline = |owner: &mut Value, key: &str| {
        let data = format!("{key}-data");
        owner[&data] = match text(&owner[&data]) {
            // It may have been folded over several lines.
            Some(given) => given.split_whitespace().collect::<String>().into(),
            None => content(owner, key)?.map(|pem| BASE64_STANDARD.encode(pem)).into(),
        };
        Ok::<_, Error>(())
    };
    inline(cluster, "certificate-authority")?;
    inline(user, "client-certificate")?;
    inline(user, "client-key")?;
    let token = content(user, "tokenFile")?
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .or(name(&user["token"]));
    user["token"] = token.as_deref().map(|token| token.trim_start_matches('\u{feff}').trim()).into();
    if let Some(command) = user.pointer_mut("/exec/command")
        && let Some(path) = command.as_str().filter(|it| it.contains('/'))
    {
        *command = dir.join(path).to_string_lossy().into();
    }
    Ok(())
}
