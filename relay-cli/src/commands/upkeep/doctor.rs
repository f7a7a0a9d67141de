//! `relay doctor`.

use clap::Args;
use relay_core::{Error, ErrorCode, WorkspaceId, blocking, upkeep::Diagnosis};
use relay_store_sqlite::SqliteOptions;
use serde::Serialize;

use super::{existing, progress::Progress, records};
use crate::{context::Context, failure::Outcome, output::Output, terminal::Tone};

#[derive(Debug, Args)]
pub(crate) struct Doctor {
    /// Every workspace in the store, not only this one
    #[arg(long, short)]
    all: bool,
}

#[derive(Serialize)]
struct Checked {
    workspace: WorkspaceId,
    sound: bool,
    #[serde(flatten)]
    diagnosis: Diagnosis,
    /// Why it could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl Doctor {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let relay = existing(context)?;
        check_file(context)?;
        let mut page = self.page(context, &relay, None)?;
        let mut unsound = 0;
        let mut unread = None;
        if page.is_empty() {
            context.output.remark(format!("{} has no workspaces.", context.store()?));
        }
        while let Some(last) = page.last().cloned() {
            for id in page {
                let checked = check(&relay, id)?;
                match checked.error.as_ref().filter(|error| error.code() != ErrorCode::Corrupt) {
                    Some(error) => unread = Some(error.clone()),
                    None => unsound += u64::from(!checked.sound),
                }
                context.output.data(&checked, |output| show(output, &checked))?;
            }
            page = self.page(context, &relay, Some(last))?;
        }
        if unsound > 0 {
            let message = format!("workspaces that did not pass: {unsound}");
            return Err(Error::new(ErrorCode::Corrupt, message).into());
        }
        unread.map_or(Ok(()), |error| Err(error.into()))
    }

    fn page(
        &self,
        context: &Context,
        relay: &blocking::Relay,
        after: Option<WorkspaceId>,
    ) -> Outcome<Vec<WorkspaceId>> {
        Ok(match after {
            _ if self.all => blocking::block_on(relay.as_async().workspaces(after, 1_000))?,
            None => vec![context.workspace_id()?],
            Some(_) => Vec::new(),
        })
    }
}

/// A damaged index can hide records, and the rest may then still agree with each other.
fn check_file(context: &Context) -> Outcome {
    let location = context.store()?;
    let Some(path) = location.file() else { return Ok(()) };
    let damage = SqliteOptions::new().create(false).open(path)?.damage()?;
    let Some(first) = damage.first() else { return Ok(()) };
    let message = format!(
        "{location} is damaged, in {} places or more: {first}; restore a backup",
        damage.len()
    );
    Err(Error::new(ErrorCode::Corrupt, message).into())
}

fn check(relay: &blocking::Relay, workspace: WorkspaceId) -> Outcome<Checked> {
    let mut progress = Progress::new();
    progress.show(|| format!("Checking {workspace}"));
    let (diagnosis, error) = match relay.workspace(&workspace)?.doctor() {
        Ok(diagnosis) => (diagnosis, None),
        // A lone agent leaves no trace, so an absent workspace is an ordinary thing.
        Err(error) if error.code() == ErrorCode::NotFound => (Diagnosis::default(), None),
        Err(error) => (Diagnosis::default(), Some(error)),
    };
    let sound = error.is_none() && diagnosis.problems.is_empty();
    Ok(Checked { workspace, sound, diagnosis, error })
}

fn show(output: &Output, checked: &Checked) -> Outcome {
    let Checked { workspace, sound, diagnosis, error } = checked;
    let verdict = match error {
        Some(error) => format!("could not be checked: {error}"),
        None if diagnosis.records.is_empty() && *sound => "nothing is stored".to_owned(),
        None if *sound => format!("sound, {}", records(&diagnosis.records)),
        None => format!("not sound, {}", records(&diagnosis.records)),
    };
    let tone = if *sound { Tone::Good } else { Tone::Warning };
    output.spans(&[(Tone::Strong, &format!("{workspace}: ")), (tone, &verdict)])?;
    for problem in &diagnosis.problems {
        output.line(format!("  {} {}", problem.record, problem.fault))?;
    }
    if diagnosis.omitted > 0 {
        output.line(format!("  and {} more", diagnosis.omitted))?;
    }
    for warning in &diagnosis.warnings {
        output.line(format!("  warning: {warning}"))?;
    }
    Ok(())
}
