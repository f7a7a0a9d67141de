//! From a path on this machine to the resource that a claim names. A file is named from the top of
//! its checkout, so that it is one resource from any folder and in any worktree.

use std::path::{Component, Path, PathBuf};

use crate::checkout::Checkout;

#[derive(Clone, Debug)]
pub(crate) struct Paths {
    /// Where relative paths start.
    folder: PathBuf,
    checkout: Checkout,
}

impl Paths {
    /// Paths that start in `folder`, for the repository of `checkout`.
    pub(crate) fn new(folder: &Path, checkout: Checkout) -> Self {
        Self { folder: std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()), checkout }
    }

    pub(crate) fn from_folder(folder: &Path) -> Self {
        Self::new(folder, Checkout::around(folder))
    }

    /// The resource of a file that a tool changes, and the checkout that it is in.
    pub(crate) fn of_file(&self, file: &str) -> (String, Option<Checkout>) {
        let (name, checkout) = self.locate(&self.folder.join(file));
        (literal(&name), checkout)
    }

    /// The resource of what a person types. As for git, a bare path starts in the current folder.
    pub(crate) fn of_argument(&self, word: &str) -> String {
        self.of_word(word, |path| self.folder.join(path))
    }

    /// The resource of what a model writes, whose bare paths start at the top unless only its own
    /// folder has such a file.
    pub(crate) fn of_tool_argument(&self, word: &str) -> String {
        self.of_word(word.trim(), |path| {
            let from_top = self.checkout.root.join(path);
            let from_folder = self.folder.join(path);
            if from_folder.exists() && !from_top.exists() { from_folder } else { from_top }
        })
    }

    fn of_word(&self, word: &str, place: impl Fn(&str) -> PathBuf) -> String {
        let (scheme, path) = match word.split_once(':') {
            // A single letter is a Windows drive.
            Some((scheme, path)) if scheme.len() > 1 && !scheme.contains(['/', '\\']) => {
                (Some(scheme), path)
            }
            _ => (None, word),
        };
        if path.is_empty() || scheme.is_some_and(|scheme| !scheme.eq_ignore_ascii_case("file")) {
            return word.to_owned();
        }
        let tree = path.strip_suffix("/**").or((path == "**").then_some("."));
        let path = tree.unwrap_or(path);
        let whole = if scheme.is_some() { self.checkout.root.join(path) } else { place(path) };
        let is_folder = tree.is_some() || whole.is_dir() || path.ends_with('/') && !whole.is_file();
        match self.locate(&whole).0.as_str() {
            "" => "file:**".to_owned(),
            name if is_folder => format!("file:{name}/**"),
            name => format!("file:{name}"),
        }
    }

    /// A path from the top of its checkout, or whole if it is in none of this repository's.
    fn locate(&self, path: &Path) -> (String, Option<Checkout>) {
        let real = follow_links(path);
        let checkout = self.checkout.sibling_around(&real);
        let inside = checkout.as_ref().and_then(|checkout| real.strip_prefix(&checkout.root).ok());
        (inside.unwrap_or(&real).to_string_lossy().into_owned(), checkout)
    }
}

/// The resource of a file with this name from the top, even one that no claim could name alone.
pub(crate) fn literal(name: &str) -> String {
    format!("file:{}", name.replace(|c: char| c == '*' || c.is_control(), "_"))
}

/// Resolves as much of a path as exists, since a file is claimed before it is made.
fn follow_links(path: &Path) -> PathBuf {
    let existing = path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, start)));
    let Some((mut real, start)) = existing else { return path.to_owned() };
    for part in path.components().skip(start.components().count()) {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    real
}
