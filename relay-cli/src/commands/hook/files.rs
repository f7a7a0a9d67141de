//! Telling an event which files its tool changes, and what other workspaces have on them.

use std::path::{Path, PathBuf};

use relay_core::{
    Open, Process, ReportEdits, Result,
    hooks::{HookEvent, Moment},
};

use crate::guard::{Editor, Guard, shell, spellings};

/// `folder` is the one that the tool runs in. After an error the event can still be answered, though
/// not for every workspace.
pub(super) async fn locate(
    event: &mut HookEvent,
    guard: &Guard,
    folder: &Path,
    conversation: &Open,
) -> Result<()> {
    let subagent = event.subagent.clone();
    let editor =
        Editor { conversations: std::slice::from_ref(conversation), subagent: subagent.as_ref() };
    let is_before = event.moment == Some(Moment::BeforeTool);
    let files = match (event.moment, event.command.is_some()) {
        (Some(Moment::BeforeTool), true) => {
            return shell::before(guard, event, folder, editor).await;
        }
        (Some(Moment::BeforeTool), false) => spellings::of_edit(event, folder),
        (Some(Moment::AfterTool), true) => changed_by_command(event),
        (Some(Moment::AfterTool), false) => changed_by_edit(event, folder),
        _ => Vec::new(),
    };
    event.resources = files.iter().flat_map(|file| guard.paths.names(file)).collect();
    if is_before {
        let found = guard.elsewhere(&files, editor).await;
        event.elsewhere = found.obstacles;
        return found.trouble.map_or(Ok(()), Err);
    }

    // A Mac, which names no boot, takes a new name on each network.
    let machine = match &conversation.process {
        Some(Process { boot: None, system: Some(system), .. }) => &system.to_string(),
        Some(client) => &client.machine,
        None => "",
    };
    let checkout = files.iter().find_map(|file| guard.paths.checkout_of(file));
    event.checkout_id = checkout.map(|checkout| checkout.id(machine));
    let Some(checkout_id) = &event.checkout_id else { return Ok(()) };
    let mut report = ReportEdits::new(checkout_id);
    report.within_ms = event.within_ms;
    for neighbour in guard.neighbours(&files) {
        // Trouble in another workspace must not hold up this one's mail.
        let broken = neighbour.report(editor, &report).await.unwrap_or_default();
        event.elsewhere.extend(broken.into_iter().map(|it| (neighbour.workspace.clone(), it)));
    }
    Ok(())
}

fn changed_by_command(event: &mut HookEvent) -> Vec<PathBuf> {
    let Some((files, within)) = shell::after(event) else { return Vec::new() };
    event.within_ms = Some(within.as_millis().try_into().unwrap_or(u32::MAX));
    files
}

/// By now the disk shows which reading of each path the client took, unless it deleted the file.
fn changed_by_edit(event: &HookEvent, folder: &Path) -> Vec<PathBuf> {
    let mut files = spellings::of_edit(event, folder);
    if files.len() > event.files.len() && files.iter().any(|file| file.exists()) {
        files.retain(|file| file.exists());
    }
    files
}
