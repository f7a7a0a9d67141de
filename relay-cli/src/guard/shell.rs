//! Noticing what a shell command changes under guarded claims, by a look before it and one after.
//!
//! Only files that differ from git's last commit count, so a build's ignored output does not, and
//! nor does what a pull or a checkout brings in. A file that is claimed or named outright always does.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use relay_core::{Obstacles, Result, hooks::HookEvent};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Editor, Guard, check_as, spellings};
use crate::{
    checkout::Checkout,
    git,
    paths::follow_links,
    store::{make_private_folder, state_folder},
};

/// The most words of a command that are tried as paths, and checkouts that are watched for them.
const WORDS: usize = 256;
const CHECKOUTS: usize = 4;
/// A look that no hook has come back for by then is of a command that never ran.
const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// The guarded files as they were before a command.
#[derive(Serialize, Deserialize)]
struct Look {
    at: SystemTime,
    /// The guarded files and folders.
    guarded: BTreeSet<PathBuf>,
    files: BTreeMap<PathBuf, Option<Stamp>>,
}

/// A file's length, and when it was written.
type Stamp = (u64, SystemTime);

/// Takes the first look, if anything within the command's reach is guarded.
pub(crate) async fn before(
    guard: &Guard,
    event: &HookEvent,
    folder: &Path,
    editor: Editor<'_>,
) -> Result<()> {
    let Some(file) = file_for(event) else { return Ok(()) };
    let named = named_paths(event.command.as_deref().unwrap_or_default(), folder);
    let mut guarded = BTreeSet::new();
    // What the other workspaces have said still holds.
    let mut asked = Ok(());
    for top in tops(guard, folder, &named) {
        let names = guard.paths.names(&top);
        let found = check_as(&guard.agents, &names, editor).await?;
        guarded.extend(guarded_under(&top, &names, found));
        for neighbour in guard.neighbours(std::slice::from_ref(&top)) {
            match neighbour.check(editor).await {
                Ok(found) => guarded.extend(guarded_under(&top, &neighbour.resources, found)),
                Err(error) => asked = Err(error),
            }
        }
    }
    if guarded.is_empty() {
        return asked;
    }
    let at = SystemTime::now();
    let is_guarded = |path: &PathBuf| guarded.iter().any(|guarded| path.starts_with(guarded));
    let outright = named.into_iter().filter(is_guarded).chain(guarded.iter().cloned());
    let files = uncommitted(&guarded).into_iter().chain(outright);
    let files = files.map(|file| (file.clone(), stamp(&file))).collect();
    let _then_the_commit_is_still_checked = keep(&file, &Look { at, guarded, files });
    asked
}

/// The guarded files that have changed since the first look, and how long ago that was.
pub(crate) fn after(event: &HookEvent) -> Option<(Vec<PathBuf>, Duration)> {
    let file = file_for(event)?;
    let look: Look = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
    let _it_is_swept_later = fs::remove_file(file);
    let mut changed = uncommitted(&look.guarded);
    changed.retain(|file| !look.files.contains_key(file) && !file.is_dir());
    let differs = |(file, before): &(PathBuf, Option<Stamp>)| stamp(file) != *before;
    changed.extend(look.files.into_iter().filter(differs).map(|(file, _)| file));
    Some((changed.into_iter().collect(), look.at.elapsed().unwrap_or_default()))
}

fn named_paths(command: &str, folder: &Path) -> Vec<PathBuf> {
    let words = command.split(|c: char| c.is_whitespace() || ";|&<>()'\"`=,".contains(c));
    let words = words.filter(|word| !word.is_empty() && !word.starts_with('-')).take(WORDS);
    let path = |word| follow_links(&folder.join(spellings::of_new_file(word, |_| true)));
    words.map(path).collect()
}

/// The tops of the checkouts that a command runs in or names.
fn tops(guard: &Guard, folder: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    let mut tops = Vec::new();
    for path in [&follow_links(folder)].into_iter().chain(named) {
        let top = guard.paths.checkout_of(path).map(|checkout| checkout.root);
        tops.extend(top.filter(|top| !tops.contains(top)));
    }
    tops.truncate(CHECKOUTS);
    tops
}

/// The paths of the guarded claims that were found on a checkout, which has these `names`.
fn guarded_under(top: &Path, names: &[String], found: Vec<Obstacles>) -> Vec<PathBuf> {
    let mut resources = Vec::new();
    for found in found {
        let others = found.obstacles.into_iter().filter(|obstacle| obstacle.guarded);
        resources.extend(others.map(|obstacle| obstacle.claim.map(|claim| claim.resource)));
        resources.extend(found.own.into_iter().map(Some));
    }
    let inside = |resource: &str| {
        let rest =
            names.iter().find_map(|name| resource.strip_prefix(name.trim_end_matches('*')))?;
        Some(top.join(rest.trim_end_matches(['*', '/'])))
    };
    // A claim that is hidden, or that is on more than the checkout, may be on anything in it.
    let path = |resource: Option<String>| resource.and_then(|it| inside(&it));
    resources.into_iter().map(|resource| path(resource).unwrap_or_else(|| top.into())).collect()
}

/// The files at or under these paths that are not as git has them. Outside git, that is all of them.
fn uncommitted(guarded: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    let mut by_checkout = BTreeMap::<_, Vec<_>>::new();
    for path in guarded {
        let checkout = Checkout::around(path);
        match path.strip_prefix(&checkout.root) {
            Ok(inside) if checkout.is_repository() => {
                let pathspec = format!(":(literal,icase){}", inside.display());
                by_checkout.entry(checkout.root).or_default().push(pathspec);
            }
            _ => files.extend(spellings::files_under(path)),
        }
    }
    for (top, pathspecs) in by_checkout {
        const STATUS: &str = "--no-optional-locks -c core.fsmonitor=false status --porcelain -z \
                              --no-renames --untracked-files=all --ignore-submodules=all --";
        let words: Vec<_> = STATUS.split(' ').chain(pathspecs.iter().map(String::as_str)).collect();
        let is_merging =
            Checkout::around(&top).git_file("MERGE_HEAD").is_some_and(|it| it.exists());
        for entry in git::run(&top, &words).unwrap_or_default().split_terminator('\0') {
            let Some((status, name)) = entry.split_at_checked(3) else { continue };
            let came_with_merge = is_merging && (status.ends_with("  ") || status.contains('U'));
            if !came_with_merge {
                files.insert(top.join(name));
            }
        }
    }
    files
}

fn stamp(file: &Path) -> Option<Stamp> {
    let found = file.symlink_metadata().ok().filter(|found| !found.is_dir())?;
    Some((found.len(), found.modified().ok()?))
}

fn file_for(event: &HookEvent) -> Option<PathBuf> {
    let call = event.call_id.as_ref().or(event.command.as_ref())?;
    let digest = Sha256::digest([event.native_id.as_str(), call].join("\0"));
    Some(state_folder().ok()?.join("commands").join(format!("{digest:.32x}.json")))
}

fn keep(file: &Path, look: &Look) -> Option<()> {
    let folder = file.parent()?;
    make_private_folder(folder).ok()?;
    for old in folder.read_dir().ok()?.flatten().map(|entry| entry.path()) {
        if stamp(&old).is_some_and(|(_, at)| at.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            let _another_hook_was_first = fs::remove_file(old);
        }
    }
    fs::write(file, serde_json::to_vec(look).ok()?).ok()
}
