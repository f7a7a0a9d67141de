//! Before and after a tool that changes files.

use std::fmt::Display;

use relay_protocol::{CheckEdits, Error, ErrorCode, Obstacle, ReportEdits, Response, WorkspaceId};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{Calls, Dialect, HookEvent, HookMemory, Moment, event::whole};
use crate::{Result, render};

/// The most files of one edit that are checked, as many as one call takes at a time.
const FILES: usize = 2_000;
const FILES_A_CALL: usize = 200;
/// The most claims that are named at once, and that are remembered as named.
const NAMED: usize = 3;
const REMEMBERED: usize = 64;

/// An obstacle, and its workspace if that is not the conversation's.
type Found = (Option<WorkspaceId>, Obstacle);

/// Every name under which some client's tool takes a file or a patch.
#[derive(Deserialize)]
struct ToolInput {
    file_path: Option<Box<RawValue>>,
    #[serde(rename = "filePath")]
    file_path_in_camel_case: Option<Box<RawValue>>,
    notebook_path: Option<Box<RawValue>>,
    path: Option<Box<RawValue>>,
    command: Option<Box<RawValue>>,
    #[serde(rename = "patchText")]
    patch_text: Option<Box<RawValue>>,
}

/// The files that the input of an editing tool names.
pub(super) fn files(input: &RawValue) -> Vec<String> {
    const HEADERS: [&str; 4] = ["Add File:", "Update File:", "Delete File:", "Move to:"];
    let Ok(input) = serde_json::from_str::<ToolInput>(input.get()) else { return Vec::new() };
    let named = [input.file_path, input.file_path_in_camel_case, input.notebook_path, input.path];
    let mut files: Vec<String> = named.into_iter().filter_map(whole).collect();
    let patch = whole(input.command).or(whole(input.patch_text)).unwrap_or_default();
    for header in patch.lines().filter_map(|line| line.trim_start().strip_prefix("*** ")) {
        let file = HEADERS.iter().find_map(|start| header.strip_prefix(start));
        files.extend(file.map(|file| file.trim().to_owned()));
    }
    files.retain(|file| !file.is_empty());
    // One more than is checked, to show that there were more.
    files.truncate(FILES + 1);
    files
}

/// The command line in the input of a shell tool.
pub(super) fn command(input: &RawValue) -> Option<String> {
    whole(serde_json::from_str::<ToolInput>(input.get()).ok()?.command)
}

/// A file as a claim would name it, taking `folder` for the top of the checkout.
pub(super) fn resource(file: &str, folder: Option<&str>) -> String {
    let inside = folder.and_then(|folder| file.strip_prefix(folder)?.strip_prefix(['/', '\\']));
    format!("file:{}", inside.unwrap_or(file))
}

impl HookEvent {
    /// Refuses an edit under a guarded claim, and warns of any other claim.
    pub(super) async fn before_tool(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<Option<Value>> {
        // Subagents may share their parent's tool server, which cannot tell them apart.
        if self.subagent.is_some() && self.relay_tool().is_some() {
            let reason = "The relay session belongs to the main conversation. \
                          Put what you would send in your result instead.";
            return Ok(Some(self.denial(reason.to_owned())));
        }
        let found = self.obstacles(relay).await?;
        let guarded = found.iter().filter(|(_, obstacle)| obstacle.guarded).take(NAMED);
        let reasons: Vec<_> =
            guarded.map(|(place, it)| render::obstacle_in(it, place.as_ref())).collect();
        if !reasons.is_empty() {
            return Ok(Some(self.denial(reasons.join("\n"))));
        }
        if self.files.len() > FILES {
            return Err(Error::invalid("edit", format_args!("has more than {FILES} files")));
        }
        if self.warns_late() {
            memory.checked = self.files.first().cloned().or(memory.checked.take());
            return Ok(None);
        }
        let warnings = warn_once(&found, memory);
        Ok((!warnings.is_empty()).then(|| self.output(warnings.join("\n"))))
    }

    /// Reports what was changed. Returns the claims that this broke, and the warnings that could not
    /// be given beforehand.
    pub(super) async fn after_edits(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<Vec<String>> {
        if self.moment != Some(Moment::AfterTool) || self.resources.is_empty() {
            return Ok(Vec::new());
        }
        let mut broken = self.found_elsewhere();
        broken.extend(self.report_edits(relay).await?.into_iter().map(|it| (None, it)));
        broken.retain(|(_, obstacle)| obstacle.guarded);
        let mut texts: Vec<_> = broken
            .iter()
            .take(NAMED)
            .map(|(place, it)| render::broken_claim(it, place.as_ref()))
            .collect();
        if self.warns_late() && self.command.is_none() && texts.is_empty() {
            match self.obstacles(relay).await {
                // As in a report, a name that no claim could have must not hold up the mail.
                Err(error) if error.code() == ErrorCode::Invalid => {}
                found => texts = warn_once(&found?, memory),
            }
        }
        Ok(texts)
    }

    async fn report_edits(&self, relay: &impl Calls) -> Result<Vec<Obstacle>> {
        let mut broken = Vec::new();
        let Some(checkout) = &self.checkout_id else { return Ok(broken) };
        for files in self.resources.chunks(FILES_A_CALL) {
            let mut report = ReportEdits::new(checkout).resources(files);
            report.subagent.clone_from(&self.subagent);
            report.within_ms = self.within_ms;
            match relay.call(report).await {
                Ok(Response::ReportEdits(found)) => broken.extend(found.obstacles),
                // A name that no claim could have must not hold up the mail.
                Err(error) if error.code() == ErrorCode::Invalid => {}
                outcome => drop(outcome?),
            }
        }
        Ok(broken)
    }

    /// What the hook should print if it fails for this cause, so that no edit goes unchecked in silence.
    pub fn unchecked(&self, memory: &HookMemory, cause: impl Display) -> Option<Value> {
        let file = self.files.first()?;
        let is_due = match self.moment? {
            Moment::BeforeTool => !self.warns_late(),
            Moment::AfterTool => self.warns_late() && memory.checked.as_ref() != Some(file),
            _ => false,
        };
        let text = format!(
            "Relay: your edit of {} was not checked against other sessions' claims, and may have \
             broken one. The cause: {}. Tell your user if this goes on.",
            render::quote(file),
            render::quote(&cause.to_string())
        );
        is_due.then(|| self.output(text))
    }

    /// Whether the client takes context only after a tool.
    fn warns_late(&self) -> bool {
        !matches!(self.dialect, Dialect::Claude | Dialect::Codex)
    }

    fn found_elsewhere(&self) -> Vec<Found> {
        self.elsewhere.iter().map(|(place, it)| (Some(place.clone()), it.clone())).collect()
    }

    async fn obstacles(&self, relay: &impl Calls) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for files in self.resources.chunks(FILES_A_CALL) {
            let mut check = CheckEdits::new().resources(files);
            check.subagent.clone_from(&self.subagent);
            if let Response::CheckEdits(checked) = relay.call(check).await? {
                found.extend(checked.obstacles.into_iter().map(|it| (None, it)));
            }
        }
        found.extend(self.found_elsewhere());
        Ok(found)
    }
}

fn warn_once(found: &[Found], memory: &mut HookMemory) -> Vec<String> {
    let name = |(place, obstacle): &Found| (place.clone(), obstacle.fence);
    let is_new = |found: &&Found| !memory.warned_of.contains(&name(found));
    let new: Vec<_> = found.iter().filter(is_new).take(NAMED).collect();
    memory.warned_of.extend(new.iter().copied().map(name));
    memory.warned_of.drain(..memory.warned_of.len().saturating_sub(REMEMBERED));
    new.into_iter().map(|(place, it)| render::obstacle_in(it, place.as_ref())).collect()
}
