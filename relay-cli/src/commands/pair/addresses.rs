//! Where each dialled relay is, and the key to it: one private file beside the config, so that no
//! store, export or agent's tool ever holds a key that opens another relay.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use relay_core::{Secret, WorkspaceId};
use relay_server::HttpTransport;
use serde::{Deserialize, Serialize};

use crate::{
    config::{Config, at_line},
    failure::{Failure, Outcome},
    input::read_text,
    store::make_private_folder,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Address {
    pub url: String,
    pub key: Secret,
    #[serde(default)]
    pub allow_http: bool,
}

impl Address {
    pub(crate) fn transport(&self) -> Outcome<HttpTransport> {
        let open = if self.allow_http { HttpTransport::allowing_http } else { HttpTransport::new };
        Ok(open(&self.url, &self.key)?)
    }
}

/// The addresses of one workspace's pairs, each in `pairs/WORKSPACE/NAME.toml`.
#[derive(Clone, Debug)]
pub(crate) struct Addresses(PathBuf);

impl Addresses {
    pub(crate) fn of(config: &Config, workspace: &WorkspaceId) -> Self {
        Self(config.folder.join("pairs").join(workspace.as_str()))
    }

    /// The workspaces that have a folder of addresses.
    pub(crate) fn workspaces(config: &Config) -> Vec<WorkspaceId> {
        names_in(&config.folder.join("pairs")).filter_map(|name| name.parse().ok()).collect()
    }

    pub(crate) fn relays(&self) -> Vec<String> {
        names_in(&self.0).filter_map(|name| Some(name.strip_suffix(".toml")?.to_owned())).collect()
    }

    pub(crate) fn path(&self, relay: &str) -> PathBuf {
        self.0.join(format!("{relay}.toml"))
    }

    pub(crate) fn read(&self, relay: &str) -> Outcome<Option<Address>> {
        let path = self.path(relay);
        let text = match read_text(&path, 1) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Failure::file("read", &path, cause))?,
        };
        // The parser's own words could quote the key.
        toml_edit::de::from_str(&text).map(Some).map_err(|error| {
            let problem = at_line(&text, error.span(), "it takes url, key and allow_http");
            Failure::invalid(format!("{}, {problem}", path.display()))
        })
    }

    pub(crate) fn write(&self, relay: &str, address: &Address) -> Outcome {
        make_private_folder(&self.0)?;
        let path = self.path(relay);
        let text = toml_edit::ser::to_string(address);
        let save = || {
            // A temporary file is the user's alone, and keeps that mode when it is renamed.
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(text.map_err(io::Error::other)?.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(io::Error::from)
        };
        save().map_err(|cause: io::Error| Failure::file("write", &path, cause))
    }

    pub(crate) fn remove(&self, relay: &str) -> Outcome {
        let path = self.path(relay);
        fs::remove_file(&path).map_err(|cause| Failure::file("remove", &path, cause))
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}
