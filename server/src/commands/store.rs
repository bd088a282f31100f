//! `backup`, `restore`, `move` and `admin hold`. After each, at most one store can send a waiting change unasked.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use quarterdeck_api::accounts::command_line;
use quarterdeck_core::text::count;
use quarterdeck_engine::hold_all_work;
use quarterdeck_store::{Found, Location, Store, Writer};
use tempfile::{NamedTempFile, TempPath};

use super::load;
use crate::cli::{BackupArgs, ConfigArg, MoveArgs};
use crate::config::{database, open_store};
use crate::run::say;

pub async fn back_up(args: &BackupArgs) -> Result<()> {
    let source = load(&args.file)?.database;
    let Location::Sqlite(path) = &source else {
        bail!("back {source} up with pg_dump, and run `quarterdeck admin hold` after restoring it");
    };
    if existing(&source).await? == Found::Older {
        bail!("{source} is from an older release. Back it up with that one, so that both can open the copy");
    }
    if args.backup.exists() {
        bail!("{} exists already; choose another name", args.backup.display());
    }
    let (copy, store) = draft(path, &args.backup).await?;
    let held = hold_in(&store).await;
    store.close().await;
    let held = held?;
    Store::seal(&copy).await?;
    keep(copy, &args.backup)?;
    say(format_args!("Copied {source} to {}. In the copy, {held}.", args.backup.display()));
    Ok(())
}

pub async fn restore(args: &BackupArgs) -> Result<()> {
    let (target, backup) = (load(&args.file)?.database, std::path::absolute(&args.backup)?);
    std::fs::File::open(&backup).map_err(|error| anyhow!("cannot read {}: {error}", backup.display()))?;
    existing(&Location::Sqlite(backup.clone()))
        .await
        .map_err(|error| anyhow!("nothing was restored: {error}"))?;
    let beside = match &target {
        Location::Sqlite(path) => refuse_leftovers(path).map(|()| path.clone())?,
        Location::Postgres(_) => std::env::temp_dir().join("quarterdeck.db"),
    };
    let (copy, store) = draft(&backup, &beside).await?;
    let restored = async {
        store.verify().await.map_err(|error| anyhow!("{}: {error}", backup.display()))?;
        // It may be a plain copy of a store.
        let held = hold_in(&store).await?;
        if matches!(target, Location::Postgres(_)) {
            Arrival::copy(&mut store.write().await?, &target).await?.commit().await?;
        }
        anyhow::Ok(held)
    };
    let held = restored.await;
    store.close().await;
    let held = held?;
    if let Location::Sqlite(path) = &target {
        keep(copy, path)?;
    }
    say(format_args!("Restored {} to {target}. There, {held}.", backup.display()));
    Ok(())
}

pub async fn move_store(args: &MoveArgs) -> Result<()> {
    let source = load(&args.file)?.database;
    let Ok(target @ Location::Postgres(_)) = database(&args.to, Path::new("")) else {
        bail!("--to must be a postgres:// URL");
    };
    if matches!(source, Location::Postgres(_)) {
        bail!("the store is in {source} already");
    }
    let (store, mut writer) = open_unserved(&source).await?;
    let arrival = Arrival::copy(&mut writer, &target).await?;
    // The original is held first, so that stopping at any point leaves no two stores that would send.
    hold_all_work(&mut writer, &command_line()).await?;
    writer.commit().await?;
    let rows = arrival
        .commit()
        .await
        .map_err(|error| anyhow!("{target}: {error}. The waiting changes in {source} are paused"))?;
    store.close().await;
    say(format_args!(
        "Moved {} to {target}. Set `database` in the config file to its URL.",
        count(rows, "row")
    ));
    say(format_args!("{source} stays as a backup, with its waiting changes and rollouts paused."));
    Ok(())
}

pub async fn hold(file: &ConfigArg) -> Result<()> {
    let location = load(file)?.database;
    existing(&location).await?;
    // Not `open_unserved`: a copy may list its original's servers as alive.
    let store = open_store(&location).await?;
    let held = hold_in(&store).await;
    store.close().await;
    say(format_args!("In {location}, {}.", held?));
    Ok(())
}

async fn existing(location: &Location) -> Result<Found> {
    match Store::probe(location).await {
        Ok(Found::Nothing) => bail!("there is no Quarterdeck store in {location}"),
        found => found.map_err(|error| anyhow!("{location}: {error}")),
    }
}

/// With the turn to write, so that no server can start on it meanwhile.
async fn open_unserved(location: &Location) -> Result<(Store, Writer)> {
    existing(location).await?;
    let store = open_store(location).await?;
    let mut writer = store.write().await?;
    if writer.is_served().await? {
        bail!("a server is running on {location}; stop it first");
    }
    Ok((store, writer))
}

/// SQLite would take the log of another database for this one's.
fn refuse_leftovers(path: &Path) -> Result<()> {
    let files = ["", "-wal", "-shm"].map(|suffix| PathBuf::from(format!("{}{suffix}", path.display())));
    match files.iter().find(|file| file.exists()) {
        Some(file) => bail!("{} is in the way. Stop the server, and move it elsewhere", file.display()),
        None => Ok(()),
    }
}

/// An open copy, in a private file in the directory of `place`, which is removed unless it is kept.
async fn draft(source: &Path, place: &Path) -> Result<(TempPath, Store)> {
    let place = std::path::absolute(place)?;
    let dir = place.parent().unwrap_or(&place);
    let failed = |error: &dyn std::fmt::Display| {
        anyhow!("cannot copy {} into {}: {error}", source.display(), dir.display())
    };
    let copy = NamedTempFile::with_prefix_in(".quarterdeck", dir)
        .map_err(|error| failed(&error.kind()))?
        .into_temp_path();
    Store::snapshot(source, &copy).await.map_err(|error| failed(&error))?;
    let store = open_store(&Location::Sqlite(copy.to_path_buf())).await?;
    Ok((copy, store))
}

fn keep(copy: TempPath, place: &Path) -> Result<()> {
    // Closing the store folds its log into the file. If that had failed, the file would lack the last writes.
    if Path::new(&format!("{}-wal", copy.display())).exists() {
        bail!("cannot finish writing {}; the disk may be full", place.display());
    }
    std::fs::File::open(&copy)?.sync_all()?;
    copy.persist_noclobber(place)
        .map_err(|failure| anyhow!("cannot write {}: {}", place.display(), failure.error))
}

async fn hold_in(store: &Store) -> Result<String> {
    let mut writer = store.write().await?;
    let (changes, rollouts) = hold_all_work(&mut writer, &command_line()).await?;
    writer.commit().await?;
    let (changes, rollouts) = (count(changes.into(), "change"), count(rollouts.into(), "rollout"));
    Ok(format!("{changes} and {rollouts} wait for a person to confirm them, and everyone is signed out"))
}

/// A copy in PostgreSQL, of which nothing shows until it is committed.
struct Arrival {
    store: Store,
    writer: Writer,
    rows: i64,
}

impl Arrival {
    async fn copy(source: &mut Writer, location: &Location) -> Result<Self> {
        let store = open_store(location).await?;
        let mut writer = store.write().await?;
        let copied = source.copy_into(&mut writer).await;
        let rows = copied.map_err(|error| anyhow!("nothing was copied to {location}: {error}"))?;
        Ok(Self { store, writer, rows })
    }

    /// Returns the number of rows.
    async fn commit(self) -> Result<i64> {
        self.writer.commit().await?;
        if let Err(error) = self.store.settle().await {
            eprintln!("quarterdeck: searches may be slow until PostgreSQL has analysed the tables: {error}");
        }
        self.store.close().await;
        Ok(self.rows)
    }
}
