//! The server that a repository has joined. It is kept in the user's config folder, and not in the
//! repository, where it could be committed or planted.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use relay_core::Secret;
use serde::{Deserialize, Serialize};

use crate::{
    checkout::Checkout,
    failure::{Failure, Outcome},
    input::read_text,
    retry::random_id,
    store::make_private_folder,
};

const FILE: &str = "connection.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Joined {
    pub server: String,
    pub token_file: PathBuf,
    pub person_token_file: PathBuf,
}

fn all() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("relay").join("joined"))
}

/// The connection of the repository around a folder.
pub(crate) fn find(folder: &Path) -> Outcome<Option<Joined>> {
    // Most people have joined nothing, and every hook comes this way.
    let Some(all) = all().filter(|all| all.exists()) else { return Ok(None) };
    let path = all.join(Checkout::around(folder).workspace()?.as_str()).join(FILE);
    let text = match read_text(&path, 1) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|cause| Failure::file("read", &path, cause))?,
    };
    serde_json::from_str(&text).map(Some).map_err(|cause| Failure::file("read", &path, cause))
}

/// Where one repository's connection is kept.
pub(crate) struct Place(PathBuf);

impl Place {
    pub(crate) fn make(folder: &Path) -> Outcome<Self> {
        let all = all().ok_or_else(|| Failure::invalid("there is no home folder"))?;
        let place = all.join(Checkout::around(folder).keep_workspace()?.as_str());
        make_private_folder(&place)?;
        Ok(Self(place))
    }

    /// The tokens get new files, since those of an earlier connection may be their only copy.
    pub(crate) fn save(&self, server: &str, agent: &Secret, person: &Secret) -> Outcome<Joined> {
        let stem = random_id().split_off(24);
        let joined = Joined {
            server: server.to_owned(),
            token_file: self.0.join(format!("agent-{stem}.token")),
            person_token_file: self.0.join(format!("person-{stem}.token")),
        };
        write_private(&joined.token_file, agent.expose())?;
        write_private(&joined.person_token_file, person.expose())?;
        let path = self.0.join(FILE);
        let text = serde_json::to_string_pretty(&joined);
        write_private(&path, &text.map_err(|cause| Failure::file("write", &path, cause))?)?;
        Ok(joined)
    }

    /// Forgets the connection, and says where its tokens still are.
    pub(crate) fn leave(&self) -> Outcome<&Path> {
        let path = self.0.join(FILE);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                Err(Failure::invalid("this repository has joined no server"))
            }
            Err(cause) => Err(Failure::file("remove", &path, cause)),
            Ok(()) => Ok(&self.0),
        }
    }
}

fn write_private(path: &Path, line: &str) -> Outcome {
    let written = crate::private::draft(path).and_then(|mut draft| {
        writeln!(draft, "{line}")?;
        draft.commit()
    });
    written.map_err(|cause| Failure::file("write", path, cause))
}
