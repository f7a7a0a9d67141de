//! From a hook's event to its conversation's session.

use std::{
    env,
    path::{Path, PathBuf},
};

use relay_core::{
    Error, ErrorCode, Handover, Identify, Open, Process, ReadSession, Request, Response, Result,
    hooks::{Dialect, HookEvent, Moment},
};
use relay_server::Caller;

use super::PATIENCE;
use crate::{
    agent::{self, journal::Journal},
    caller::BlockingCaller,
    checkout::Checkout,
    context::{Context, Globals},
    failure::Outcome,
    paths::Paths,
};

pub(super) struct Connection<'a> {
    pub globals: Globals,
    pub client: Option<Process>,
    pub journal: Option<&'a Journal>,
}

pub(super) struct Session {
    pub caller: BlockingCaller,
    agents: Caller,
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
        let mut context = Context::in_folder(self.globals, starting_folder(event))?;
        context.lock_timeout = Some(PATIENCE / 2);
        let start = Checkout::around(&context.folder);
        let checkout = locate(event, start, self.client.as_ref());
        let mut conversation =
            agent::describe(event.conversation(), &checkout).enforces_claims(true);
        conversation.process = self.client;
        let agents = context.agents()?;
        let caller = BlockingCaller::new(agents.attach(conversation.clone())?)?;
        let session = Session { caller, agents };
        // Before a tool nothing is opened or written.
        if event.moment == Some(Moment::BeforeTool) {
            return Ok(Some(session));
        }
        let Some(journal) = self.journal else { return Ok(Some(session)) };
        let seats = journal.read();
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

/// An agent may change folder, and its tool server stays in the one that the client started in.
fn starting_folder(event: &HookEvent) -> PathBuf {
    let start = match event.dialect {
        Dialect::Claude => env::var_os("CLAUDE_PROJECT_DIR"),
        Dialect::Gemini => env::var_os("GEMINI_PROJECT_DIR"),
        Dialect::Cursor => env::var_os("CURSOR_PROJECT_DIR"),
        _ => None,
    };
    let mut folders =
        start.map(PathBuf::from).into_iter().chain(event.folder.iter().map(PathBuf::from));
    folders.find(|folder| folder.is_dir()).unwrap_or_else(|| ".".into())
}

/// Tells the event where the agent and its files are, and returns the checkout that it is in now.
fn locate(event: &mut HookEvent, start: Checkout, client: Option<&Process>) -> Checkout {
    let folder = event.folder.as_deref().map_or(start.root.as_path(), Path::new).to_owned();
    let paths = Paths::new(&folder, start.clone());
    let (resources, checkouts): (Vec<_>, Vec<_>) =
        event.files.iter().map(|file| paths.of_file(file)).unzip();
    event.resources = resources;
    let machine = client.map_or("", |client| &client.machine);
    event.checkout_id = checkouts.into_iter().flatten().next().map(|checkout| checkout.id(machine));

    let moved = folder.canonicalize().ok().filter(|folder| *folder != start.root);
    let checkout = moved.and_then(|folder| start.sibling_around(&folder)).unwrap_or(start);
    event.checkout = Some(checkout.label());
    event.branch = checkout.branch();
    checkout
}

/// Hands the session of a conversation that was cleared to the one that took its place.
async fn inherit(agents: &Caller, cleared: &str, heir: Open) -> Result<()> {
    let cleared = agents.attach(Open::new(&heir.harness, cleared))?;
    let Some(id) = cleared.call(Identify::new()).await?.session_id else { return Ok(()) };
    let generation = cleared.call(ReadSession::new(&id)).await?.generation;
    agents.call(heir.handover(Handover::new(id, generation))).await.map(drop)
}

pub(super) fn is_over(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::Closed | ErrorCode::StaleGeneration)
}
