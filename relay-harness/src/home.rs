use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, Harness};

/// The folder in which one harness keeps its stores, such as `~/.codex`.
///
/// It parses from `HARNESS=PATH`, or from `HARNESS` alone for [`Home::from_env`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Home {
    /// Whose folder it is.
    pub harness: Harness,
    /// Where it is. It need not exist yet.
    pub path: PathBuf,
}

impl Home {
    /// A home at a folder of the caller's choice.
    pub fn new(harness: Harness, path: impl Into<PathBuf>) -> Self {
        Self { harness, path: path.into() }
    }

    /// The home that the harness itself would use, given this process's environment.
    pub fn from_env(harness: Harness) -> Result<Self, Error> {
        Self::resolve(
            harness,
            std::env::consts::OS,
            |name| std::env::var_os(name),
            std::env::home_dir(),
        )
    }

    /// The transcript of the conversation with this id, if it is here and of a kind that can be read.
    pub fn transcript(&self, native_id: &str) -> Option<PathBuf> {
        (self.harness.adapter().transcripts.as_ref()?.find)(&self.path, native_id)
    }

    fn resolve(
        harness: Harness,
        system: &str,
        variable: impl Fn(&str) -> Option<OsString>,
        user: Option<PathBuf>,
    ) -> Result<Self, Error> {
        let default = harness.adapter().home.as_ref().ok_or(Error::NoHome(harness))?;
        let named = |name| variable(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = named(default.variable).or_else(|| match default.on_windows {
            Some(folder) if system == "windows" => {
                let local =
                    named("LOCALAPPDATA").or_else(|| Some(user?.join("AppData").join("Local")));
                Some(local?.join(folder))
            }
            _ => Some(user?.join(default.folder)),
        });
        Ok(Self { harness, path: path.ok_or(Error::NoHome(harness))? })
    }
}

impl FromStr for Home {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let Some((name, path)) = text.split_once('=') else {
            return Self::from_env(text.parse()?);
        };
        let harness = name.parse()?;
        // Not every shell expands a tilde that follows an equals sign.
        let path = match path.strip_prefix("~/") {
            Some(rest) => std::env::home_dir().map(|user| user.join(rest)),
            None => (!path.is_empty()).then(|| path.into()),
        };
        Ok(Self { harness, path: path.ok_or(Error::NoHome(harness))? })
    }
}

/// Names one session of one harness.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Locator {
    /// The harness that owns the session.
    pub harness: Harness,
    /// The harness's own id for it.
    #[serde(rename = "session_id")]
    pub native_id: String,
    /// The file that records it, where known. It takes no part in matching.
    #[serde(serialize_with = "crate::json::optional_path")]
    pub path: Option<PathBuf>,
}

impl Locator {
    /// A locator with no path.
    pub fn new(harness: Harness, native_id: impl Into<String>) -> Self {
        Self { harness, native_id: native_id.into(), path: None }
    }

    /// Adds the file that records the session.
    #[must_use]
    pub fn at(mut self, path: impl Into<PathBuf>) -> Self {
        self.path = Some(path.into());
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_harnesss_variable_wins_over_the_users_folder_unless_it_is_empty() {
        let codex = |value: &str| {
            let variable = |name: &str| (name == "CODEX_HOME").then(|| value.into());
            Home::resolve(Harness::CODEX, "linux", variable, Some("/u".into())).unwrap().path
        };
        assert_eq!(codex("/elsewhere"), PathBuf::from("/elsewhere"));
        assert_eq!(codex(""), PathBuf::from("/u/.codex"));
    }

    #[test]
    fn on_windows_hermes_alone_lives_in_the_local_application_data() {
        let home = |harness, local: &str| {
            let variable = |name: &str| (name == "LOCALAPPDATA").then(|| local.into());
            Home::resolve(harness, "windows", variable, Some("/u".into())).unwrap().path
        };
        assert_eq!(home(Harness::HERMES, "/local"), PathBuf::from("/local/hermes"));
        assert_eq!(home(Harness::HERMES, ""), PathBuf::from("/u/AppData/Local/hermes"));
        assert_eq!(home(Harness::CODEX, "/local"), PathBuf::from("/u/.codex"));
    }

    #[test]
    fn a_home_parses_from_a_name_and_a_path() {
        assert_eq!("codex=/a=b".parse::<Home>().unwrap(), Home::new(Harness::CODEX, "/a=b"));
        assert_eq!("claude=/a".parse::<Home>().unwrap(), Home::new(Harness::CLAUDE_CODE, "/a"));
        assert!(matches!("codex=".parse::<Home>(), Err(Error::NoHome(_))));
        assert!(matches!("orchestrator".parse::<Home>(), Err(Error::NoHome(_))));
        assert!("vim=/a".parse::<Home>().unwrap_err().to_string().contains("claude-code, codex"));
    }
}
