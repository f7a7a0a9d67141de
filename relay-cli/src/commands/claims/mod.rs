//! `relay claims`.

mod commit;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use commit::{Commit, Occasion};
use relay_core::{
    AcquireClaim, Claim, ClaimMode, Configure, Error, ErrorCode, ListClaims, Obstacle, ReleaseClaim,
};
use serde_json::json;

use crate::{
    agent::shell,
    caller::BlockingCaller,
    checkout::Checkout,
    context::Context,
    failure::{Failure, Outcome},
    guard::{self, Editor, Guard},
    output::{Output, ago},
    paths::{Named, Paths, Scope},
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Claims {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// Claim files or folders, or renew your claims on them
    Acquire(Acquire),
    /// Release your claims
    Release {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<String>,
    },
    /// Say who has claimed these. Exits with 5 if another live session guards one
    Check(Check),
    /// End a session's claim
    Free { session: String, resource: String },
    /// Make letter cases one resource, where no agent's checkout shows that they are
    IgnoreCase {
        #[arg(value_parser = ["on", "off"])]
        switch: String,
    },
}

#[derive(Debug, Args)]
struct Acquire {
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// Have others' edits and commits refused, and not just warned of
    #[arg(long)]
    guarded: bool,
    /// Let others hold shared claims on them too
    #[arg(long)]
    shared: bool,
    /// Why, for whoever it gets in the way of
    #[arg(long)]
    reason: Option<String>,
    /// How long it lasts [default: while you are there, up to a day]
    #[arg(long, value_name = "SECONDS")]
    lease: Option<u32>,
}

#[derive(Debug, Args)]
struct Check {
    #[arg(required_unless_present = "staged", value_name = "PATH")]
    paths: Vec<String>,
    /// Check what git is about to commit. A merge is judged by what you changed in it
    #[arg(long)]
    staged: bool,
    /// For git's prepare-commit-msg hook, which also runs for merges, cherry-picks and reverts
    #[arg(long, requires = "staged")]
    preparing: bool,
}

impl Claims {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let output = &context.output;
        match self.action {
            Some(Action::Acquire(acquire)) => acquire.run(&Claimant::of(context)?),
            Some(Action::Release { paths }) => release(&Claimant::of(context)?, &paths),
            Some(Action::Check(check)) => check.run(context),
            Some(Action::Free { session, resource }) => {
                let resource = context.paths()?.of_argument(&resource);
                let freed = context.decide(ReleaseClaim::new(resource).holder(session))?;
                let said = if freed.released { "Freed." } else { "It holds no such claim." };
                output.data(&freed, |output| output.line(said))
            }
            Some(Action::IgnoreCase { switch }) => {
                let settings = context.decide(Configure::new().ignore_case(switch == "on"))?;
                output.data(&settings, |output| output.line("Done."))
            }
            None => {
                let listed = context.administrator()?.call(ListClaims::new())?;
                output.damaged(&listed.damaged);
                output.data(&listed, |output| show(output, &listed.claims))
            }
        }
    }
}

/// Whoever runs the command, in the workspace where it keeps its claims.
struct Claimant {
    context: Context,
    caller: BlockingCaller,
    paths: Paths,
}

impl Claimant {
    /// An agent's shell may have moved into another repository than its session is in.
    fn of(here: &Context) -> Outcome<Self> {
        let mut context = here.moved_to(here.folder.clone())?;
        let mut session = context.session()?;
        if session.is_none()
            && let Some(start) = shell::starting_folder()
        {
            let there = here.moved_to(start)?;
            if let Some(found) = there.session()? {
                context = there;
                session = Some(found);
            }
        }
        let caller = session.map_or_else(|| context.caller(), Ok)?;
        let paths = context.paths()?.in_folder(&here.folder);
        Ok(Self { context, caller, paths })
    }

    /// What other workspaces have on these files.
    fn with_guard<T: Default>(
        &self,
        look: impl AsyncFnOnce(&Guard, Editor<'_>) -> relay_core::Result<T>,
    ) -> Outcome<T> {
        if self.paths.scope() == Scope::Shared {
            return Ok(T::default());
        }
        let editor = Editor { conversations: &shell::conversations(), subagent: None };
        Ok(self.caller.run(look(&Guard::new(&self.context)?, editor))?)
    }

    fn obstacles(&self, named: &[Named]) -> Outcome<Vec<Obstacle>> {
        let names = |it: &Named| match &it.file {
            Some(file) if !it.resource.contains('*') || file.exists() => self.paths.names(file),
            _ => vec![it.resource.clone()],
        };
        let resources: Vec<_> = named.iter().flat_map(names).collect();
        let found = self.caller.run(guard::check(self.caller.as_async(), &resources, None))?;
        let mut obstacles: Vec<_> = found.into_iter().flat_map(|it| it.obstacles).collect();
        let files = files_of(named);
        let elsewhere = self.with_guard(async |guard, it| Ok(guard.elsewhere(&files, it).await))?;
        obstacles.extend(elsewhere.obstacles.into_iter().map(|(_, obstacle)| obstacle));
        match elsewhere.trouble {
            Some(trouble) if !obstacles.iter().any(|it| it.guarded) => Err(trouble.into()),
            _ => Ok(obstacles),
        }
    }
}

fn files_of(named: &[Named]) -> Vec<PathBuf> {
    named.iter().filter_map(|named| named.file.clone()).collect()
}

impl Acquire {
    fn run(self, claimant: &Claimant) -> Outcome {
        let named: Vec<_> = self.paths.iter().map(|word| claimant.paths.argument(word)).collect();
        let files = files_of(&named);
        claimant.with_guard(async |guard, editor| guard.must_be_free(&files, editor).await)?;
        let mut resources = named.into_iter().map(|named| named.resource);
        let mode = if self.shared { ClaimMode::Shared } else { ClaimMode::Exclusive };
        let first = resources.next().unwrap_or_default();
        let mut acquire = AcquireClaim::new(first)
            .also(resources)
            .mode(mode)
            .guarded(self.guarded)
            .take_over(true);
        acquire.reason = self.reason;
        acquire.lease_seconds = self.lease;
        let acquired = claimant.caller.call(acquire)?;
        let claims = [vec![acquired.claim], acquired.also].concat();
        claimant.context.output.data(&json!({"claims": claims}), |output| show(output, &claims))
    }
}

fn release(claimant: &Claimant, words: &[String]) -> Outcome {
    let output = &claimant.context.output;
    let mut released = Vec::new();
    for word in words {
        let resource = claimant.paths.of_argument(word);
        let shown = resource.trim_matches('"').to_owned();
        if claimant.caller.call(ReleaseClaim::new(resource))?.released {
            released.push(shown);
        } else {
            output.remark(format!("You hold no claim on {shown}."));
        }
    }
    output.data(&json!({"released": released}), |output| {
        released.iter().try_for_each(|resource| output.line(format!("Released {resource}")))
    })
}

impl Check {
    fn run(self, context: &Context) -> Outcome {
        let occasion = self.preparing.then(Occasion::of_hook);
        if occasion == Some(Occasion::Unchecked) {
            return Ok(());
        }
        let found = self.find(context);
        // The check before the commit has said all that does not stop it.
        let is_repeat = occasion == Some(Occasion::Commit);
        let (obstacles, merged) = match found {
            Err(_) if is_repeat => return Ok(()),
            Err(failure) if self.staged => {
                context.output.remark("This commit is not checked against claims.");
                // Git's hook takes a conflict's exit code for a refusal.
                let is_like_refusal = failure.exit_code() == 5;
                return Err(if is_like_refusal {
                    Failure::Other(failure.to_string())
                } else {
                    failure
                });
            }
            found => found?,
        };
        let is_refused = obstacles.iter().any(|obstacle| obstacle.guarded);
        if is_repeat && !is_refused {
            return Ok(());
        }
        context.output.data(&json!({"obstacles": obstacles, "merged": merged}), |output| {
            obstacles.iter().try_for_each(|obstacle| show_obstacle(output, obstacle))?;
            if !merged.is_empty() {
                output
                    .line("The merge also brings in changes to these, which does not stop it:")?;
            }
            merged.iter().try_for_each(|obstacle| show_obstacle(output, obstacle))
        })?;
        let advice = match occasion {
            _ if !is_refused => return Ok(()),
            Some(Occasion::Pick) => "undo this with `git reset --merge`",
            _ => "leave your changes to those files out",
        };
        let message =
            format!("another session guards that; ask it to release its claim, or {advice}");
        Err(Error::new(ErrorCode::Conflict, message).into())
    }

    /// What is in the way of the caller's own changes, and of those that a merge brings in.
    fn find(&self, context: &Context) -> Outcome<(Vec<Obstacle>, Vec<Obstacle>)> {
        let claimant = Claimant::of(context)?;
        let mut commit = Commit::default();
        if self.staged {
            commit = Commit::staged(&Checkout::around(&context.folder))?;
        }
        let file = |path: &PathBuf| Named { resource: String::new(), file: Some(path.clone()) };
        // A submodule's pointer is no change to the files in it.
        let files = |paths: &[PathBuf]| {
            paths.iter().filter(|it| !is_checkout(it)).map(file).collect::<Vec<_>>()
        };
        let mut own = files(&commit.authored);
        own.extend(self.paths.iter().map(|word| claimant.paths.argument(word)));
        Ok((claimant.obstacles(&own)?, claimant.obstacles(&files(&commit.merged))?))
    }
}

fn is_checkout(path: &Path) -> bool {
    path.join(".git").exists()
}

fn show_obstacle(output: &Output, obstacle: &Obstacle) -> Outcome {
    let (tone, verb) =
        if obstacle.guarded { (Tone::Warning, "Guarded") } else { (Tone::Plain, "Claimed") };
    let holder = match &obstacle.claim {
        Some(claim) => format!(" by {}; it ends {}", claim.handle, ago(claim.expires_at)),
        None => " by another session".to_owned(),
    };
    output.spans(&[(tone, verb), (Tone::Plain, &holder)])?;
    if let Some(reason) = obstacle.claim.as_ref().and_then(|claim| claim.reason.as_ref()) {
        output.quoted(Tone::Plain, reason)?;
    }
    obstacle.resources.iter().try_for_each(|resource| output.line(format!("  {resource}")))
}

pub(super) fn show(output: &Output, claims: &[Claim]) -> Outcome {
    let mut table = Table::new(["RESOURCE", "SESSION", "MODE", "ENDS", "FENCE", "REASON"]);
    for claim in claims {
        let guarded = if claim.guarded { ", guarded" } else { "" };
        table.row([
            Cell::toned(&claim.resource, Tone::Strong),
            (&claim.handle).into(),
            format!("{}{guarded}", claim.mode).into(),
            ago(claim.expires_at).into(),
            claim.fence.into(),
            claim.reason.as_deref().unwrap_or_default().into(),
        ]);
    }
    output.table(&table, "Nothing is claimed.")
}
