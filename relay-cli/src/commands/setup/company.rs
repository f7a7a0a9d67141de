//! Where a client is connected, and who else is there. Every other check passes for someone alone.

use relay_core::{Discover, Identify, ListMembers, Member, Presence};

use super::check::{self, Finding};
use crate::{caller::BlockingCaller, context::Context, failure::Outcome};

/// The most members that are named.
const NAMED: usize = 10;

pub(super) fn finding(context: &Context, flags: &[String]) -> Finding {
    let context = match flags {
        [] => context.moved_to(context.folder.clone()),
        flags => context.as_a_client_starts(flags),
    };
    match context.and_then(|context| describe(&context)) {
        Ok(description) => check::finding(description, Ok(())),
        Err(failure) => check::finding("The workspace says who is there", Err(failure.to_string())),
    }
}

fn describe(context: &Context) -> Outcome<String> {
    let place = match context.server() {
        Some(url) => url.to_owned(),
        None => format!("the workspace {} in {}", context.workspace_id()?, context.store()?),
    };
    let agents = BlockingCaller::new(context.agents()?)?;
    let own = agents.call(Identify::new())?.member.map(|member| member.id);
    let sessions = agents.call(Discover::new().limit(100))?.sessions;
    let mut others = agents.call(ListMembers::new())?.members;
    others.retain(|member| !member.revoked && Some(&member.id) != own.as_ref());
    let name = |member: &Member| match sessions
        .iter()
        .filter(|session| session.member_id == member.id && session.presence != Presence::Offline)
        .count()
    {
        0 => member.name.clone(),
        1 => format!("{} (1 agent)", member.name),
        count => format!("{} ({count} agents)", member.name),
    };
    let mut names: Vec<_> = others.iter().take(NAMED).map(name).collect();
    names.extend((others.len() > NAMED).then(|| format!("{} more", others.len() - NAMED)));
    let company = if names.is_empty() { "no other person".to_owned() } else { names.join(", ") };
    Ok(format!("Connected to {place}, with {company}"))
}
