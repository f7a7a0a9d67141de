//! Teams as text.

use std::collections::{HashMap, HashSet};

use relay_core::{
    AuditPage, Discovery, Explanation, Groups, Inspection, Scope, Selector, Session, SessionId,
};
use serde_json::json;

use crate::{
    commands::who,
    failure::Outcome,
    names::Names,
    output::{Output, ago},
    table::{Cell, Table},
    terminal::Tone,
};

pub(super) fn tree(output: &Output, found: &Discovery) -> Outcome {
    let sessions = &found.sessions;
    let listed: HashSet<_> = sessions.iter().map(|session| &session.id).collect();
    let mut children = HashMap::<Option<&SessionId>, Vec<&Session>>::new();
    for session in sessions {
        let parent = session.parent_id.as_ref().or(session.paired_parent_id.as_ref());
        children.entry(parent.filter(|id| listed.contains(id))).or_default().push(session);
    }
    // Links across a pair can close a circle, which has no root.
    let starts = children.remove(&None).into_iter().flatten().chain(sessions);
    let mut stack: Vec<_> = starts.rev().map(|root| (root, 0)).collect();
    let mut shown = HashSet::new();
    let mut table = Table::new(["HANDLE", "PRESENCE", "STATUS", "TASK"]);
    while let Some((session, depth)) = stack.pop() {
        if !shown.insert(&session.id) {
            continue;
        }
        let handle = Cell::toned(&session.handle, Tone::Strong).indented(2 * depth);
        let task = session.title.as_ref().unwrap_or(&session.recap);
        table.row([handle, who::presence(session), status(session).into(), task.into()]);
        let below = children.remove(&Some(&session.id)).into_iter().flatten();
        stack.extend(below.rev().map(|child| (child, depth + 1)));
    }
    output.table(&table, "No sessions.")?;
    if found.next_offset.is_some() || found.capped {
        output.remark("These are only the most recent.");
    }
    output.damaged(&found.damaged);
    Ok(())
}

fn status(session: &Session) -> String {
    match session.status.as_ref().map(|status| (status.state, &status.note)) {
        Some((state, Some(note))) => format!("{state}: {note}"),
        Some((state, None)) => state.to_string(),
        None if session.working => "working".to_owned(),
        None => "-".to_owned(),
    }
}

pub(super) fn inspection(output: &Output, inspection: &Inspection) -> Outcome {
    let session = &inspection.session;
    let mut table = Table::new(["SESSION", session.id.as_str()]);
    table.row(["handle".into(), Cell::toned(&session.handle, Tone::Strong)]);
    table.row(["presence".into(), who::presence(session)]);
    table.row(["status".into(), status(session).into()]);
    table.row(["task".into(), (&session.recap).into()]);
    // The rest goes by its JSON, so that a new setting needs nothing here.
    let whole = json!(inspection);
    let profile = json!(inspection.profile);
    for (name, value) in
        [&whole, &profile].into_iter().filter_map(|json| json.as_object()).flatten()
    {
        if !matches!(name.as_str(), "session" | "profile")
            && !value.is_null()
            && *value != json!([])
        {
            table.row([name.into(), value.as_str().map_or_else(|| value.into(), Into::into)]);
        }
    }
    output.table(&table, "")
}

pub(super) fn explanation(output: &Output, explanation: &Explanation) -> Outcome {
    let verdict =
        if explanation.allowed { (Tone::Good, "Allowed") } else { (Tone::Warning, "Refused") };
    output.spans(&[verdict])?;
    for reason in &explanation.reasons {
        output.quoted(Tone::Plain, reason)?;
    }
    Ok(())
}

pub(super) fn scope(output: &Output, names: &mut Names<'_>, scope: &Scope) -> Outcome {
    let mut table = Table::new(["LIST", "SET BY", "ADMITS", "WHILE ITS AUTHOR CAN"]);
    let mut words = |entries: &[Selector]| {
        let words: Vec<_> = entries.iter().map(|entry| names.in_place_of(entry.as_str())).collect();
        if words.is_empty() { "-".to_owned() } else { words.join(", ") }
    };
    for (direction, lists) in [("in", &scope.allow_in), ("out", &scope.allow_out)] {
        for list in lists {
            let source = words(&[list.source.as_str().into()]);
            table.row([
                direction.into(),
                source.into(),
                words(&list.entries).into(),
                words(&list.widened).into(),
            ]);
        }
    }
    output.table(&table, "No list binds it.")
}

pub(super) fn groups(output: &Output, names: &mut Names<'_>, listed: &Groups) -> Outcome {
    let mut table = Table::new(["NAME", "ID", "SIZE", "SESSIONS"]);
    for group in &listed.groups {
        let sessions: Vec<_> = group.sessions.iter().take(10).map(|id| names.of(id)).collect();
        let name = Cell::toned(&group.name, Tone::Strong);
        table.row([name, (&group.id).into(), group.size.into(), sessions.join(", ").into()]);
    }
    output.table(&table, "No groups.")
}

pub(super) fn audit(output: &Output, names: &mut Names<'_>, trail: &AuditPage) -> Outcome {
    let mut table = Table::new(["WHEN", "ACTION", "BY", "SESSIONS", "DETAIL"]);
    for row in &trail.rows {
        let by = row.by_session.as_ref().map_or_else(|| "the host".to_owned(), |id| names.of(id));
        let sessions: Vec<_> = row.sessions.iter().map(|id| names.of(id)).collect();
        table.row([
            ago(row.at).into(),
            row.action.into(),
            by.into(),
            sessions.join(", ").into(),
            (&row.detail).into(),
        ]);
    }
    output.table(&table, "Nothing in the last 30 days.")
}
