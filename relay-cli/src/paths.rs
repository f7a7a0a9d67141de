//! From a path on this machine to the resource that a claim names. A file is named from the top of
//! its checkout, so that it is one resource from any folder and in any worktree.

use std::path::{Component, Path, PathBuf};

use crate::{checkout::Checkout, guard::spellings};

/// Whose files a workspace is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// It is the default workspace of one repository or folder.
    Own,
    /// It is named or on a server, so a file's name has to say which repository it is in.
    Shared,
}

#[derive(Clone, Debug)]
pub(crate) struct Paths {
    /// Where relative paths start.
    folder: PathBuf,
    /// The checkout whose workspace the names are for.
    start: Checkout,
    scope: Scope,
}

/// What a word stands for.
pub(crate) struct Named {
    pub resource: String,
    /// Where that is on this machine, if it is a file or a folder.
    pub file: Option<PathBuf>,
}

impl Paths {
    pub(crate) fn new(start: &Path, scope: Scope) -> Self {
        Self { folder: follow_links(start), start: Checkout::around(start).project(), scope }
    }

    /// The same names, for relative paths that start in another folder.
    pub(crate) fn in_folder(self, folder: &Path) -> Self {
        Self { folder: follow_links(folder), ..self }
    }

    pub(crate) fn scope(&self) -> Scope {
        self.scope
    }

    pub(crate) fn start(&self) -> &Checkout {
        &self.start
    }

    /// The resource of what a person types. As for git, a bare path starts in the current folder.
    pub(crate) fn of_argument(&self, word: &str) -> String {
        self.argument(word).resource
    }

    pub(crate) fn argument(&self, word: &str) -> Named {
        self.read(word, |path| self.folder.join(path))
    }

    /// What a model writes, whose bare paths start at the top unless only its own folder has such a
    /// file.
    pub(crate) fn tool_argument(&self, word: &str) -> Named {
        self.read(word.trim(), |path| {
            let from_top = self.start.root.join(path);
            let from_folder = self.folder.join(path);
            if from_folder.exists() && !from_top.exists() { from_folder } else { from_top }
        })
    }

    fn read(&self, word: &str, place: impl Fn(&Path) -> PathBuf) -> Named {
        let unquoted = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let bare = unquoted.unwrap_or(word);
        let tree = bare.strip_suffix("/**").or(bare.strip_suffix("**").filter(|it| is_top(it)));
        let is_blank = tree.is_none() && is_top(bare.trim());
        let found = if is_blank { None } else { self.find(tree.unwrap_or(bare), place) };
        let Some(whole) = found else {
            return Named { resource: word.to_owned(), file: None };
        };
        let file = follow_links(&whole);
        let is_folder = tree.is_some() || file.is_dir() || bare.ends_with('/') && !file.is_file();
        let mut resource = self.name(&file);
        if file.exists() {
            resource = literal(&resource);
        }
        if is_folder || file == self.start.root {
            resource = as_tree(&resource);
        }
        // The relay cannot see that this is one file, and would take it for a list or a pattern.
        let looks_odd =
            resource["file:".len()..].contains([',', ';', ' ', '?', ':', '#', '~', '$']);
        if unquoted.is_some() || looks_odd && file.exists() {
            resource = format!("\"{resource}\"");
        }
        self.leave_word_at(&file);
        Named { resource, file: Some(file) }
    }

    /// The path that a word means, or `None` for a resource that is no file of this machine's.
    fn find(&self, word: &str, place: impl Fn(&Path) -> PathBuf) -> Option<PathBuf> {
        let top = &self.start.root;
        let (scheme, rest) = match word.split_once(':') {
            // A single letter is a Windows drive.
            Some((scheme, rest)) if scheme.len() > 1 && !scheme.contains(['/', '\\']) => {
                (Some(scheme), rest)
            }
            _ => (None, word),
        };
        let is_uri = scheme.is_some_and(|scheme| scheme.eq_ignore_ascii_case("file"));
        let path = match rest.strip_prefix("//") {
            Some(rest) if is_uri && !rest.starts_with('/') => self.after_repository(rest)?,
            _ if is_uri => rest,
            _ => word,
        };
        let place = |path: &Path| if is_uri { top.join(path) } else { place(path) };
        let readings = |path| spellings::readings(path).into_iter().map(|it| place(&it));
        let in_a_file = without_part(path).and_then(|file| readings(file).find(|it| it.is_file()));
        let found = readings(path).find(|it| it.exists()).or(in_a_file);
        match found {
            None if scheme.is_some() && !is_uri => None,
            None => Some(place(&spellings::of_new_file(path, |it| place(it).exists()))),
            found => found,
        }
    }

    /// The path in `file://REPOSITORY/PATH`, if that is in this checkout. Models also write
    /// `file://src/a.rs`.
    fn after_repository<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let (first, path) = rest.split_once('/').unwrap_or((rest, ""));
        match self.scope {
            _ if first == "localhost" => Some(&rest[first.len()..]),
            Scope::Shared if self.start.repository().is_some_and(|own| own == first) => Some(path),
            Scope::Shared if !self.start.root.join(first).exists() => None,
            _ => Some(rest),
        }
    }

    /// The resources under which a claim in this workspace can cover a resolved path.
    pub(crate) fn names(&self, file: &Path) -> Vec<String> {
        let mut names = vec![self.name(file)];
        if self.scope == Scope::Shared {
            let outer = Checkout::around(file).project().and_enclosing().skip(1);
            names.extend(outer.filter_map(|checkout| in_repository(&checkout, file)));
        }
        let is_folder = file.is_dir();
        let spell = |name: &String| if is_folder { as_tree(&literal(name)) } else { literal(name) };
        names.iter().map(spell).collect()
    }

    fn name(&self, file: &Path) -> String {
        let around = Checkout::around(file).project();
        if self.scope == Scope::Shared
            && let Some(name) = in_repository(&around, file)
        {
            return name;
        }
        let file = around.in_main_worktree(file);
        let own = self.start.sibling_around(&file);
        let inside = own.as_ref().and_then(|own| file.strip_prefix(&own.root).ok());
        format!("file:{}", inside.unwrap_or(&file).to_string_lossy())
    }

    /// Another repository's agents look for claims in the folders above it, and wherever it says.
    fn leave_word_at(&self, file: &Path) {
        let around = Checkout::around(file).project();
        let home = around.home();
        if self.scope == Scope::Own && !home.starts_with(self.start.home()) {
            around.note_visitor(&self.start);
        }
    }

    /// The working tree that a resolved path is in, unless it is in none and not the agent's folder.
    pub(crate) fn checkout_of(&self, file: &Path) -> Option<Checkout> {
        let around = Checkout::around(file).project();
        if around.is_repository() { Some(around) } else { self.start.sibling_around(file) }
    }
}

fn is_top(start: &str) -> bool {
    start.is_empty() || start.eq_ignore_ascii_case("file:")
}

fn in_repository(checkout: &Checkout, file: &Path) -> Option<String> {
    let inside = file.strip_prefix(&checkout.root).ok()?;
    Some(format!("file://{}/{}", checkout.repository()?, inside.to_string_lossy()))
}

fn as_tree(name: &str) -> String {
    let slash = if name.ends_with([':', '/']) { "" } else { "/" };
    format!("{name}{slash}**")
}

/// The file in `cart.py::total`, `cart.py#L10` or `Makefile:10-20`, but not in `deploy:staging`.
fn without_part(path: &str) -> Option<&str> {
    let start = path.rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let (name, part) = path[start..].split_once([':', '#'])?;
    let is_line = part.trim_start_matches('L').starts_with(|c: char| c.is_ascii_digit());
    (name.contains('.') || is_line).then(|| &path[..start + name.len()])
}

/// The resource of a file with just this name, even one that no claim could spell.
fn literal(name: &str) -> String {
    name.replace(|c: char| c == '*' || c.is_control(), "_")
}

/// Resolves as much of a path as exists, since a file is claimed before it is made.
pub(crate) fn follow_links(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;

    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MOST_LINKS {
        let existing = path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, start)));
        let Some((real, start)) = existing else { break };
        let mut rest = path.components().skip(start.components().count());
        let Some(first) = rest.next() else { return real };
        // A write through a link whose target is missing makes that target.
        let target = real.join(first).read_link().unwrap_or_else(|_| first.as_os_str().into());
        let next = without_dots(&real.join(target).components().chain(rest).collect::<PathBuf>());
        if next == path {
            break;
        }
        path = next;
    }
    path
}

/// Takes each `..` to undo the name before it, whether or not that is a link.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}
