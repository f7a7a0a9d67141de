//! Hooks of the relay's own, ahead of those that it must not change: husky's, a tracked folder, or
//! one that all of a user's repositories share.
//!
//! The repository's config includes a `core.hooksPath` at its end. That outranks the one which husky
//! sets on each install, and holds in worktrees where husky has not been installed. Each hook there
//! goes on to the one that git would have run.

use super::{ConfigFile, HOOKS, Wanted, Work, script};
use crate::failure::Outcome;

/// In git's folder.
pub(super) const FOLDER: &str = "relay/hooks";

const PASSED_ON: &str = "applypatch-msg commit-msg post-applypatch post-checkout post-commit \
    post-merge post-rewrite pre-applypatch pre-auto-gc pre-merge-commit pre-push pre-rebase \
    sendemail-validate";
/// Git does otherwise, or is slower, merely because one of these exists.
const PASSED_ON_IF_THERE: &str = "post-index-change post-receive post-update pre-receive \
    proc-receive push-to-checkout reference-transaction update";

const GO_ON: &str = r#"# Written by `relay setup git`. It goes on to the hook that git would have run.
hooks=$(git config --type=path --get-all core.hooksPath | grep -v 'relay/hooks$' | tail -n 1)
next="${hooks:-$(git rev-parse --git-common-dir)/hooks}/${0##*/}"
[ ! -x "$next" ] || exec "$next" "$@"
"#;

/// When git starts to use them.
#[derive(Clone, Copy)]
pub(super) enum Start {
    Now,
    /// Once husky is installed, if it ever is. Until then they would only be in the way, since other
    /// hook managers refuse a repository that has a `core.hooksPath`.
    Husky,
}

pub(super) fn plan(work: &mut Work<'_>, wanted: Wanted, start: Start) -> Outcome {
    let checkout = work.repository.checkout.clone();
    let (Some(common), Some((for_worktrees, by_whole_path))) =
        (checkout.common_folder(), checkout.hooks_of_worktrees())
    else {
        return Ok(());
    };
    let displaced = work.repository.hooks_path.clone().unwrap_or(work.repository.hooks.clone());
    let is_there = |name: &&str| wanted == Wanted::No || displaced.join(name).exists();
    let others = PASSED_ON.split(' ').chain(PASSED_ON_IF_THERE.split(' ').filter(is_there));
    for name in HOOKS.into_iter().chain(others) {
        let check =
            if HOOKS.contains(&name) { script::line(work.choices, name)? } else { String::new() };
        let file = ConfigFile::read(common.join(FOLDER).join(name))?.of_script();
        work.whole(file, wanted, &format!("{}{check}{GO_ON}", script::SHEBANG))?;
    }

    // A path from the top still holds when the repository is moved, or mounted in a container.
    let from_top = format!(
        "[core]\n\thooksPath = .git/{FOLDER}\n\
         [includeIf \"gitdir:**/worktrees/*\"]\n\tpath = worktrees.config\n"
    );
    let config = if common.ends_with(".git") { &from_top } else { &by_whole_path };
    work.whole(ConfigFile::read(for_worktrees)?, wanted, &by_whole_path)?;
    work.whole(ConfigFile::read(common.join("relay/config"))?, wanted, config)?;

    // Git skips an include that it cannot find, as it cannot one through a folder that is missing.
    let detour = match start {
        Start::Now => "",
        Start::Husky => "../.husky/_/../../.git/",
    };
    let include =
        format!("[includeIf \"gitdir:**\"] path = {detour}relay/config {}\n", script::MARK);
    let file = ConfigFile::read(common.join("config"))?.with_no_copy();
    work.change(file, wanted, |text| script::ending_with(text, &include), script::without_line)
}
