//! The TOML config.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use relay_core::{Limits, WorkspaceId};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};

/// Far more than any config; it stops a mistaken path from being read whole.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    /// The folder that relative paths in the file start from.
    #[serde(skip)]
    pub folder: PathBuf,
    pub store: Option<String>,
    pub workspace: Option<WorkspaceId>,
    /// What the owner of a new workspace is called.
    pub name: Option<String>,
    pub limits: Limits,
}

impl Config {
    /// Reads the named file, or else the user's own if there is one.
    pub(crate) fn load(named: Option<&Path>) -> Outcome<Self> {
        let Some(path) = named.map(Path::to_owned).or_else(default_path) else {
            return Self::parse("").map_err(Failure::invalid);
        };
        let text = match read_text(&path) {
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
        named.limits.into_iter().for_each(|(name, value)| limits[name] = value);
        let limits =
            serde_json::from_value(limits).map_err(|error| format!("[limits]: {error}"))?;
        Ok(Self { limits, ..config })
    }
}

fn preset() -> Limits {
    Limits::default()
}

fn default_path() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("relay").join("config.toml"))
}

/// A problem with the number of its line. The line itself is left out, as it may hold a password.
pub(crate) fn at_line(text: &str, span: Option<std::ops::Range<usize>>, problem: &str) -> String {
    let before = &text.as_bytes()[..span.map_or(0, |span| span.start).min(text.len())];
    format!("line {}: {}", 1 + before.iter().filter(|&&byte| byte == b'\n').count(), problem.trim())
}

/// Reads a small text file that a person may have saved.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(fs::File::open(path)?, MAX_BYTES + 1), &mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(io::Error::other("it is over 1 MiB"));
    }
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}
