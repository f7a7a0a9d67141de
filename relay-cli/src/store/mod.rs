//! Where the records are kept.

mod remembering;
mod stamp;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use relay_core::{Relay, RelayBuilder};
use relay_store_sqlite::SqliteOptions;

use self::remembering::RememberingStore;
use crate::failure::{Failure, Outcome};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Location {
    /// The user's own file, whose folder is made when it is needed.
    Default(PathBuf),
    File(PathBuf),
    Postgres(String),
}

impl Location {
    /// Reads a path or a URL. A relative path starts from `folder`.
    pub(crate) fn parse(text: &str, folder: &Path) -> Outcome<Self> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(text.to_owned())),
            Some(_) => Err(Failure::invalid("store takes a file path or a postgres:// URL")),
            None => Ok(Self::File(resolve(text, folder))),
        }
    }

    pub(crate) fn in_state_folder() -> Outcome<Self> {
        Ok(Self::Default(state_folder()?.join("relay.db")))
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::Default(path) | Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }

    /// Opens the store. `options` apply if it is a file, and so does `reads_file`, which keeps what this
    /// process reads for the next.
    pub(crate) fn open(
        &self,
        options: &SqliteOptions,
        lock_timeout: Option<Duration>,
        reads_file: Option<&Path>,
    ) -> Outcome<RelayBuilder> {
        let options = lock_timeout.into_iter().fold(options.clone(), SqliteOptions::lock_timeout);
        if let Self::Default(path) = self {
            path.parent().map(make_private_folder).transpose()?;
        }
        match self {
            Self::Default(path) | Self::File(path) => Ok(match reads_file {
                Some(file) => Relay::builder(RememberingStore::new(path, options, file.to_owned())),
                None => Relay::builder(options.open(path)?),
            }),
            #[cfg(feature = "postgres")]
            Self::Postgres(url) => {
                use relay_store_postgres::PostgresOptions;
                let options = lock_timeout
                    .into_iter()
                    .fold(PostgresOptions::new(), PostgresOptions::lock_timeout);
                // Only `relay serve` opens a store inside a runtime, and it keeps that running.
                let inside = tokio::runtime::Handle::try_current().ok();
                let options = inside.into_iter().fold(options, PostgresOptions::runtime);
                Ok(Relay::builder(options.open(url)?))
            }
            #[cfg(not(feature = "postgres"))]
            Self::Postgres(_) => Err(Failure::invalid("this build has no `postgres` feature")),
        }
    }
}

/// Hides a URL, which may hold a password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default(path) | Self::File(path) => path.display().fmt(f),
            Self::Postgres(_) => f.write_str("PostgreSQL"),
        }
    }
}

/// A path as a person writes it in a file, where no shell expands `~`.
pub(crate) fn resolve(text: &str, folder: &Path) -> PathBuf {
    match (text.strip_prefix("~/"), dirs::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => folder.join(text),
    }
}

/// The user's own folder for what the command keeps. It may not exist yet.
pub(crate) fn state_folder() -> Outcome<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir);
    Ok(folder
        .ok_or_else(|| Failure::invalid("there is no home folder; give --store"))?
        .join("relay"))
}

pub(crate) fn make_private_folder(folder: &Path) -> Outcome {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|cause| Failure::file("create", folder, cause))
}
