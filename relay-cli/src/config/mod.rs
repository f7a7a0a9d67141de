//! The TOML config.

pub(crate) mod recipes;
pub(crate) mod serve;

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use relay_core::{Limits, Policy, WorkspaceId};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// The folder that relative paths in the file start from.
    #[serde(skip)]
    pub folder: PathBuf,
    pub store: Option<String>,
    pub workspace: Option<WorkspaceId>,
    /// A workspace's URL, to be used in place of a store.
    pub server: Option<String>,
    pub token_file: Option<String>,
    pub person_token_file: Option<String>,
    /// What the owner of a new workspace is called.
    pub name: Option<String>,
    pub limits: Limits,
    pub serve: serve::ServeConfig,
    pub policy: Policy,
    pub wake: Wake,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Wake {
    /// The program, and any first arguments, that `queue` is added to.
    pub codex: Vec<String>,
}

impl Config {
    /// Reads the named file, or else the user's own if there is one.
    pub(crate) fn load(named: Option<&Path>) -> Outcome<Self> {
        let Some(path) = named.map(Path::to_owned).or_else(default_path) else {
            return Self::parse("").map_err(Failure::invalid);
        };
        let text = match read_text(&path, 1) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && named.is_none() => {
                String::new()
            }
            read => read.map_err(|cause| Failure::file("read", &path, cause))?,
        };
        let config = Self::parse(&text)
            .map_err(|problem| Failure::invalid(format!("{}, {problem}", path.display())))?;
        Ok(Self { folder: path.parent().unwrap_or(&path).to_owned(), ..config })
    }

    fn parse(text: &str) -> Result<Self, String> {
        /// Only the limits that the file names, since the rest come from the preset.
        #[derive(Deserialize)]
        struct Named {
            #[serde(default)]
            limits: Map<String, Value>,
        }

        if text.is_empty() {
            return Ok(Self { limits: preset(), ..Self::default() });
        }
        let explain = |error: toml_edit::de::Error| at_line(text, error.span(), error.message());
        let config: Self = toml_edit::de::from_str(text).map_err(explain)?;
        let named: Named = toml_edit::de::from_str(text).map_err(explain)?;
        let mut limits = json!(preset());
        for (name, value) in named.limits {
            limits[name] = value;
        }
        let limits: Limits =
            serde_json::from_value(limits).map_err(|error| format!("[limits]: {error}"))?;
        limits.check().map_err(|error| format!("[limits]: {}", error.message()))?;
        Ok(Self { limits, ..config })
    }
}

fn preset() -> Limits {
    Limits::supervised()
}

fn default_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("relay").join("config.toml"))
}

/// A problem with the number of its line. The line itself is left out, as it may hold a password.
pub(crate) fn at_line(text: &str, span: Option<std::ops::Range<usize>>, problem: &str) -> String {
    let before = &text.as_bytes()[..span.map_or(0, |span| span.start).min(text.len())];
    format!("line {}: {}", 1 + before.iter().filter(|&&byte| byte == b'\n').count(), problem.trim())
}

/// Reads a text file that a person may have saved. The cap stops a mistaken path from being read whole.
pub(crate) fn read_text(path: &Path, max_mib: u64) -> io::Result<String> {
    let text =
        String::from_utf8(read_bytes(path, max_mib)?).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub(crate) fn read_bytes(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let max_bytes = max_mib << 20;
    fs::File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(io::Error::other(format!("it is over {max_mib} MiB")));
    }
    Ok(bytes)
}
