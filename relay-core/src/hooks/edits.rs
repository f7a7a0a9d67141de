//! Before and after a tool that changes files.

use relay_protocol::{CheckEdits, ErrorCode, Obstacle, ReportEdits, Response};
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
    files.truncate(FILES);
    files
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
        let is_ours = |tool: &String| tool.contains("__relay_") || tool.starts_with("relay_relay_");
        if self.subagent.is_some() && self.tool.as_ref().is_some_and(is_ours) {
            let reason = "The relay session belongs to the main conversation. \
                          Put what you would send in your result instead.";
            return Ok(Some(self.denial(reason.to_owned())));
        }
        let obstacles = self.obstacles(relay).await?;
        let guarded = obstacles.iter().filter(|obstacle| obstacle.guarded).take(NAMED);
        let reasons: Vec<_> = guarded.map(render::obstacle).collect();
        if !reasons.is_empty() {
            return Ok(Some(self.denial(reasons.join("\n"))));
        }
        let warnings = if self.warns_late() { Vec::new() } else { warn_once(&obstacles, memory) };
        Ok((!warnings.is_empty()).then(|| self.output(warnings.join("\n"))))
    }

    /// Reports what was changed. Returns the warnings that could not be given beforehand.
    pub(super) async fn after_edits(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<Vec<String>> {
        if self.moment != Some(Moment::AfterTool) || self.resources.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(checkout) = &self.checkout_id {
            let report =
                ReportEdits::new(checkout).resources(self.resources.iter().take(FILES_A_CALL));
            match relay.call(report).await {
                // A name that no claim could have must not hold up the mail.
                Err(error) if error.code() == ErrorCode::Invalid => {}
                outcome => drop(outcome?),
            }
        }
        if !self.warns_late() {
            return Ok(Vec::new());
        }
        Ok(warn_once(&self.obstacles(relay).await.unwrap_or_default(), memory))
    }

    /// Whether the client takes context only after a tool.
    fn warns_late(&self) -> bool {
        !matches!(self.dialect, Dialect::Claude | Dialect::Codex)
    }

    async fn obstacles(&self, relay: &impl Calls) -> Result<Vec<Obstacle>> {
        let mut obstacles = Vec::new();
        for files in self.resources.chunks(FILES_A_CALL) {
            if let Response::CheckEdits(found) =
                relay.call(CheckEdits::new().resources(files)).await?
            {
                obstacles.extend(found.obstacles);
            }
        }
        Ok(obstacles)
    }
}

fn warn_once(obstacles: &[Obstacle], memory: &mut HookMemory) -> Vec<String> {
    let is_new = |obstacle: &&Obstacle| !memory.warned.contains(&obstacle.fence);
    let new: Vec<_> = obstacles.iter().filter(is_new).take(NAMED).collect();
    memory.warned.extend(new.iter().map(|obstacle| obstacle.fence));
    memory.warned.drain(..memory.warned.len().saturating_sub(REMEMBERED));
    new.into_iter().map(render::obstacle).collect()
}
