//! Locks between workers and between runners. Each ends with the processes that hold it.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
    process::Stdio,
    time::Duration,
};

use crate::{Error, Result};

const LONGEST_PAUSE: Duration = Duration::from_millis(25);

/// An exclusive lock on a file.
#[derive(Debug)]
pub(crate) struct Lock(File);

pub(crate) fn open(path: &Path) -> std::io::Result<File> {
    path.parent().map(fs::create_dir_all).transpose()?;
    File::options().read(true).append(true).create(true).open(path)
}

impl Lock {
    pub(crate) fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open(path).map_err(|cause| Error::file("open", path, cause))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::file("lock", path, cause)),
        }
    }

    pub(crate) async fn take(path: &Path) -> Result<Self> {
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(lock) = Self::try_take(path)? {
                return Ok(lock);
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// An empty input, by which a child that outlives the runner holds the lock until it ends.
    pub(crate) fn as_input(&self) -> std::io::Result<Stdio> {
        self.0.try_clone().map(Stdio::from)
    }
}
