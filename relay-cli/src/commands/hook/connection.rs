//! From a hook's event to its conversation's session.

use std::path::Path;

use relay_core::{
    Handover, Identify, Open, Process, ReadSession, Request, Response, Result,
    hooks::{HookEvent, Moment},
};
use relay_server::Caller;

use super::{PATIENCE, files};
use crate::{
    agent::{self, journal::Journal},
    caller::BlockingCaller,
    checkout::Checkout,
    context::{Context, Globals},
    failure::Outcome,
    guard::{Guard, is_over},
};

#[derive(Clone)]
pub(super) struct Connection<'a> {
    pub globals: Globals,
    pub client: Option<Process>,
    pub journal: Option<&'a Journal>,
}

pub(super) struct Session {
    pub caller: BlockingCaller,
    agents: Caller,
    /// Why the event's files could not be looked up everywhere.
    pub trouble: Option<relay_core::Error>,
}

impl Session {
    pub(super) async fn call(&self, request: Request) -> Result<Response> {
        match self.caller.as_async().call(request.clone()).await {
            // A conversation that has no session any more must still keep off what others guard.
            Err(error) if is_over(&error) && matches!(request, Request::CheckEdits(_)) => {
                self.agents.call(request).await
            }
            outcome => outcome,
        }
    }
}

impl Connection<'_> {
    /// `None` for a conversation that has closed its session, where a call would open another.
    pub(super) fn open(self, event: &mut HookEvent) -> Outcome<Option<Session>> {
        let seats = self.journal.map(Journal::read).unwrap_or_default();
        let start = agent::starting_folder(event, seats.folder(&event.native_id));
        let mut context = Context::in_folder(self.globals, start)?;
        // A check that has waited in vain to run a timer is then answered without, and needs time for that.
        let is_check = event.moment == Some(Moment::BeforeTool);
        context.lock_timeout = Some(PATIENCE / if is_check { 4 } else { 2 });
        context.reads_file = self.journal.map(Journal::reads_file);
        let folder = context.folder.join(event.folder.as_deref().unwrap_or_default());
        let checkout = current_checkout(Checkout::around(&context.folder), &folder);
        event.checkout = Some(checkout.label());
        event.branch = checkout.branch();
        let mut conversation =
            agent::describe(event.conversation(), &checkout).enforces_claims(true);
        conversation.process = self.client;
        let guard = Guard::new(&context)?;
        let caller = BlockingCaller::new(guard.agents.attach(conversation.clone())?)?;
        let trouble = caller.run(files::locate(event, &guard, &folder, &conversation)).err();
        let session = Session { caller, agents: guard.agents, trouble };
        // Before a tool nothing is opened or written.
        if event.moment == Some(Moment::BeforeTool) {
            return Ok(Some(session));
        }
        let Some(journal) = self.journal else { return Ok(Some(session)) };
        if let Some(cleared) = seats.cleared(&event.native_id) {
            match session.caller.run(inherit(&session.agents, cleared, conversation)) {
                // The next hook tries again.
                Err(error) if error.is_retryable() => return Err(error.into()),
                _ => journal.forget_cleared(&event.native_id),
            }
        }
        if seats.has_closed(&event.native_id) {
            return match session.caller.call(Identify::new()) {
                Err(error) if is_over(&error) => Ok(None),
                identity => Ok(identity?.session_id.map(|_| session)),
            };
        }
        Ok(Some(session))
    }
}

/// The worktree of its own repository that an agent has moved to, or else the one that it started in.
fn current_checkout(start: Checkout, folder: &Path) -> Checkout {
    let moved = folder.canonicalize().ok().filter(|folder| *folder != start.root);
    moved.and_then(|folder| start.sibling_around(&folder)).unwrap_or(start)
}

/// Hands the session of a conversation that was cleared to the one that took its place.
async fn inherit(agents: &Caller, cleared: &str, heir: Open) -> Result<()> {
    let cleared = agents.attach(Open::new(&heir.harness, cleared))?;
    let Some(id) = cleared.call(Identify::new()).await?.session_id else { return Ok(()) };
    let generation = cleared.call(ReadSession::new(&id)).await?.generation;
    agents.call(heir.handover(Handover::new(id, generation))).await.map(drop)
}
