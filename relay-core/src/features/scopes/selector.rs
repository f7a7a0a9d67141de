//! The entries of a scope list, and their spelling.

use std::{fmt, str::FromStr};

use relay_protocol::SessionKind;
use serde::{Deserialize, Serialize};

use crate::features::sessions::harness;

/// Selects sessions. Relations are seen from the session that the list binds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum ScopeEntry {
    Any,
    /// An id or a handle. A stored list holds the id, so that it survives a rename.
    Session(String),
    HandleGlob(String),
    Harness(String),
    Kind(SessionKind),
    Label(String),
    Group(String),
    /// Everyone in the tree of this root.
    TreeOf(String),
    Machine(String),
    OwnTree,
    Root,
    Parent,
    Siblings,
    Children,
    Ancestors(Option<usize>),
    Descendants(Option<usize>),
}

impl ScopeEntry {
    /// Whether it would select more if its session, as a root, were put under a parent.
    pub(crate) fn grows_upward(&self) -> bool {
        matches!(self, Self::OwnTree | Self::Root | Self::Siblings | Self::Ancestors(_))
    }
}

const FORMS: &str = "takes entries such as *, a handle or id, a glob like api-*, harness:NAME, \
                     kind:human, label:CHECKOUT, group:NAME, tree:ROOT, machine:NAME, tree, root, \
                     parent, siblings, children, ancestors[:DEPTH] or descendants[:DEPTH]";

impl FromStr for ScopeEntry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let Some((kind, value)) = text.split_once(':') else {
            return Ok(match text {
                "" => return Err(FORMS),
                "*" => Self::Any,
                "tree" => Self::OwnTree,
                "root" => Self::Root,
                "parent" => Self::Parent,
                "siblings" => Self::Siblings,
                "children" => Self::Children,
                "ancestors" => Self::Ancestors(None),
                "descendants" => Self::Descendants(None),
                glob if glob.contains('*') => Self::HandleGlob(glob.to_owned()),
                name => Self::Session(name.to_owned()),
            });
        };
        let value = Some(value.trim().to_owned()).filter(|value| !value.is_empty()).ok_or(FORMS)?;
        let depth = || value.parse().ok().filter(|&depth| depth > 0).ok_or(FORMS);
        Ok(match kind {
            "ancestors" => Self::Ancestors(Some(depth()?)),
            "descendants" => Self::Descendants(Some(depth()?)),
            "session" => Self::Session(value),
            "handle" => Self::HandleGlob(value),
            "harness" => Self::Harness(harness::canonical(&value)),
            "kind" => Self::Kind(value.parse().map_err(|_| FORMS)?),
            "label" => Self::Label(value),
            "group" => Self::Group(value),
            "tree" => Self::TreeOf(value),
            "machine" => Self::Machine(value),
            _ => return Err(FORMS),
        })
    }
}

impl fmt::Display for ScopeEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(f, "*"),
            Self::Session(name) => write!(f, "session:{name}"),
            Self::HandleGlob(glob) => write!(f, "handle:{glob}"),
            Self::Harness(name) => write!(f, "harness:{name}"),
            Self::Kind(kind) => write!(f, "kind:{kind}"),
            Self::Label(label) => write!(f, "label:{label}"),
            Self::Group(name) => write!(f, "group:{name}"),
            Self::TreeOf(root) => write!(f, "tree:{root}"),
            Self::Machine(name) => write!(f, "machine:{name}"),
            Self::OwnTree => write!(f, "tree"),
            Self::Root => write!(f, "root"),
            Self::Parent => write!(f, "parent"),
            Self::Siblings => write!(f, "siblings"),
            Self::Children => write!(f, "children"),
            Self::Ancestors(None) => write!(f, "ancestors"),
            Self::Ancestors(Some(depth)) => write!(f, "ancestors:{depth}"),
            Self::Descendants(None) => write!(f, "descendants"),
            Self::Descendants(Some(depth)) => write!(f, "descendants:{depth}"),
        }
    }
}

impl TryFrom<String> for ScopeEntry {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<ScopeEntry> for String {
    fn from(entry: ScopeEntry) -> Self {
        entry.to_string()
    }
}

/// Whether `text` matches a pattern in which `*` stands for anything.
pub(crate) fn glob_matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let find = |text: &'_ str, part: &str| text.find(part).map(|at| at + part.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, part| Some(at + find(&inner[at..], part)?)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_survives_being_stored() {
        let spellings = "* api session:parent api-* handle:x harness:Codex kind:human label:a:b \
                         group:Ops tree:lead machine:m tree root parent siblings children \
                         ancestors ancestors:2 descendants descendants:1";
        for spelling in spellings.split_whitespace() {
            let entry: ScopeEntry = spelling.parse().unwrap();
            assert_eq!(entry.to_string().parse(), Ok(entry), "{spelling}");
        }
        for spelling in ["", "colour:red", "kind:robot", "ancestors:0", "group:"] {
            assert!(spelling.parse::<ScopeEntry>().is_err(), "{spelling}");
        }
    }

    #[test]
    fn a_star_stands_for_anything() {
        for (pattern, text, expected) in [
            ("api-*", "api-1", true),
            ("api-*", "my-api-1", false),
            ("*-db", "a-db", true),
            ("a*b*c", "a-b-b-c", true),
            ("a*b*c", "ac", false),
            ("ab*ba", "aba", false),
            ("*ab*b*", "ab", false),
            ("api", "api", true),
        ] {
            assert_eq!(glob_matches(pattern, text), expected, "{pattern} {text}");
        }
    }

    #[test]
    fn only_entries_that_look_up_the_tree_grow_with_it() {
        let grows = |entry: &str| entry.parse::<ScopeEntry>().unwrap().grows_upward();
        assert_eq!(["tree", "root", "siblings", "ancestors"].map(grows), [true; 4]);
        assert_eq!(["*", "api", "children", "descendants"].map(grows), [false; 4]);
    }
}
