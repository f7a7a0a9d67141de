//! The TOML config.

pub(crate) mod recipes;
pub(crate) mod serve;
pub(crate) mod work;

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use relay_core::{Limits, Policy, WorkspaceId};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    failure::{Failure, Outcome},
    input::read_text,
};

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
    /// A shell command that gets the person's attention.
    pub notify: Option<String>,
    pub limits: Limits,
    pub serve: serve::ServeConfig,
    pub policy: Policy,
    pub wake: Wake,
    pub work: work::WorkConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Wake {
    /// The program, and any first arguments, that `queue` is added to.
    pub codex: Vec<String>,
}

impl Config {
    /// A program and its arguments, where a relative path starts from the config's folder.
    pub(crate) fn command_line(&self, words: &[String]) -> Vec<OsString> {
        let mut line = Vec::from_iter(words.iter().map(OsString::from));
        if let Some(program) = words.first().filter(|it| Path::new(it).components().count() > 1) {
            line[0] = crate::store::resolve(program, &self.folder).into();
        }
        line
    }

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
