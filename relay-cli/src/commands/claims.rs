//! `relay claims`.

use clap::{Args, Subcommand};
use relay_core::{
    AcquireClaim, CheckEdits, Claim, ClaimMode, Configure, Error, ErrorCode, ListClaims, Obstacle,
    ReleaseClaim,
};
use serde_json::json;

use crate::{
    context::Context,
    failure::Outcome,
    git,
    output::{Output, ago},
    paths::{self, Paths},
    table::{Cell, Table},
    terminal::Tone,
};

/// As many as one call checks.
const FILES_A_CALL: usize = 200;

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
    Check {
        #[arg(required_unless_present = "staged", value_name = "PATH")]
        paths: Vec<String>,
        /// Check what git is about to commit
        #[arg(long)]
        staged: bool,
    },
    /// End a session's claim
    Free { session: String, resource: String },
    /// Say whether resources that differ only in letter case are one, as files are on macOS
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
    /// How long it lasts [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    lease: Option<u32>,
}

impl Claims {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let output = &context.output;
        match self.action {
            Some(Action::Acquire(acquire)) => acquire.run(context),
            Some(Action::Release { paths }) => release(context, &paths),
            Some(Action::Check { paths, staged }) => {
                let mut files = resources(context, &paths);
                if staged {
                    files.extend(staged_files(context)?);
                }
                check(context, &files)
            }
            Some(Action::Free { session, resource }) => {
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

fn resources(context: &Context, words: &[String]) -> Vec<String> {
    let paths = Paths::from_folder(&context.folder);
    words.iter().map(|word| paths.of_argument(word)).collect()
}

impl Acquire {
    /// If one is refused, those that it has just taken are released again.
    fn run(self, context: &Context) -> Outcome {
        let caller = context.caller()?;
        let mode = if self.shared { ClaimMode::Shared } else { ClaimMode::Exclusive };
        let mut taken = Vec::new();
        for resource in resources(context, &self.paths) {
            let mut acquire =
                AcquireClaim::new(resource).mode(mode).guarded(self.guarded).take_over(true);
            acquire.reason.clone_from(&self.reason);
            acquire.lease_seconds = self.lease;
            match caller.call(acquire) {
                Ok(acquired) => taken.push(acquired),
                Err(refusal) => {
                    for acquired in taken.into_iter().filter(|acquired| !acquired.renewed) {
                        let _it_expires_anyway =
                            caller.call(ReleaseClaim::new(acquired.claim.resource));
                    }
                    return Err(refusal.into());
                }
            }
        }
        let claims: Vec<_> = taken.into_iter().map(|acquired| acquired.claim).collect();
        context.output.data(&json!({"claims": claims}), |output| show(output, &claims))
    }
}

fn release(context: &Context, words: &[String]) -> Outcome {
    let caller = context.caller()?;
    let mut released = Vec::new();
    for resource in resources(context, words) {
        if caller.call(ReleaseClaim::new(&resource))?.released {
            released.push(resource);
        } else {
            context.output.remark(format!("You hold no claim on {resource}."));
        }
    }
    context.output.data(&json!({"released": released}), |output| {
        released.iter().try_for_each(|resource| output.line(format!("Released {resource}")))
    })
}

/// Both names of a renamed file count.
fn staged_files(context: &Context) -> Outcome<Vec<String>> {
    let diff = ["diff", "--cached", "--name-only", "--no-renames", "--no-relative", "-z"];
    Ok(git::run(&context.folder, &diff)?.split_terminator('\0').map(paths::literal).collect())
}

fn check(context: &Context, files: &[String]) -> Outcome {
    let caller = context.caller()?;
    let mut obstacles = Vec::new();
    for files in files.chunks(FILES_A_CALL) {
        obstacles.extend(caller.call(CheckEdits::new().resources(files))?.obstacles);
    }
    context.output.data(&json!({"obstacles": obstacles}), |output| {
        obstacles.iter().try_for_each(|obstacle| show_obstacle(output, obstacle))
    })?;
    if obstacles.iter().any(|obstacle| obstacle.guarded) {
        let message =
            "another session guards that; ask it to release its claim, or leave those files out";
        return Err(Error::new(ErrorCode::Conflict, message).into());
    }
    Ok(())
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
