//! The files that a client may take a model's path for.
//!
//! Each client mends paths in its own ways, and learns more with each release. So every reading that
//! any of them is known to make is checked for all of them.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
};

use percent_encoding::percent_decode_str;
use relay_core::hooks::{Dialect, HookEvent};

use crate::paths::{follow_links, without_dots};

/// The most entries that a search of a folder looks at.
const SEARCHED: usize = 20_000;

/// The resolved paths that the event's editing tool may change. `folder` is the one that it runs in.
pub(crate) fn of_edit(event: &HookEvent, folder: &Path) -> Vec<PathBuf> {
    let searches = event.dialect == Dialect::Gemini && event.tool.as_deref() == Some("replace");
    let mut files = Vec::new();
    for word in &event.files {
        let readings = readings(word);
        let mut paths: Vec<_> = readings.iter().map(|it| folder.join(it)).collect();
        if searches && !paths.iter().any(|path| path.exists()) {
            paths.extend(files_under(folder).filter(|file| ends_with_any(file, &readings)).take(8));
        }
        // A reading that is a folder names no file, and would overlap every claim in it.
        paths.retain(|path| !path.is_dir());
        paths.sort_by_key(|path| !path.exists());
        for file in paths.iter().flat_map(|path| resolutions(path)) {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    files
}

/// Where the system takes a path to lead, where Node does, and the link itself if it is one.
fn resolutions(path: &Path) -> Vec<PathBuf> {
    let mut all = vec![follow_links(path), follow_links(&without_dots(path))];
    if let (true, Some(folder), Some(name)) = (path.is_symlink(), path.parent(), path.file_name()) {
        all.push(follow_links(folder).join(name));
    }
    all
}

/// Gemini CLI takes a path that leads nowhere for the end of one that it can find.
fn ends_with_any(file: &Path, ends: &[PathBuf]) -> bool {
    ends.iter().any(|end| {
        file.file_name() == end.file_name()
            && file.to_string_lossy().ends_with(&*end.to_string_lossy())
    })
}

/// A path as it stands, and then with each mix of the mendings that clients make.
pub(crate) fn readings(word: &str) -> Vec<PathBuf> {
    const MENDINGS: [fn(&str) -> Option<String>; 8] = [
        |word| Some(word.replace('\0', "").trim().to_owned()),
        |word| Some(word.replace(char::is_whitespace, " ")),
        |word| Some(word.replace('\\', "/")),
        |word| Some(word.strip_prefix("@/")?.to_owned()),
        |word| Some(word.strip_prefix('@')?.to_owned()),
        |word| Some(word.strip_prefix("file://")?.trim_start_matches("localhost").to_owned()),
        |word| Some(percent_decode_str(word).decode_utf8().ok()?.into_owned()),
        in_home,
    ];
    let mut words = vec![word.to_owned()];
    for mend in MENDINGS {
        for mended in Vec::from_iter(words.iter().filter_map(|word| mend(word))) {
            if !words.contains(&mended) {
                words.push(mended);
            }
        }
    }
    words.into_iter().map(PathBuf::from).collect()
}

/// The one reading of a path that does not exist yet. `@types/new.ts` stays as it is where there is
/// such a folder.
pub(crate) fn of_new_file(word: &str, exists: impl Fn(&Path) -> bool) -> PathBuf {
    let first = |path: &str| exists(Path::new(path.split('/').next().unwrap_or(path)));
    let word = word.strip_prefix('@').filter(|rest| first(rest) && !first(word)).unwrap_or(word);
    in_home(word).unwrap_or_else(|| word.to_owned()).into()
}

fn in_home(word: &str) -> Option<String> {
    let rest = word.strip_prefix("~/").or(word.strip_prefix("$HOME/"))?;
    Some(dirs::home_dir()?.join(rest).to_string_lossy().into_owned())
}

/// The files in a folder, the nearest first, leaving out git's own and installed packages.
pub(super) fn files_under(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let mut folders = VecDeque::from([folder.to_owned()]);
    let entries = std::iter::from_fn(move || {
        let listed = folders.pop_front()?.read_dir().into_iter().flatten().flatten();
        let mut entries = Vec::new();
        for entry in listed.take(SEARCHED) {
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_folder && entry.file_name() != ".git" && entry.file_name() != "node_modules" {
                folders.push_back(entry.path());
            }
            entries.push((!is_folder).then(|| entry.path()));
        }
        Some(entries)
    });
    entries.flatten().take(SEARCHED).flatten()
}
