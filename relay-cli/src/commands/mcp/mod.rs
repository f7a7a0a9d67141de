//! `relay mcp`: the tools on standard input and output, bound to the client's conversation.

mod codex;
mod conversations;
mod keeping_alive;

use std::{path::PathBuf, sync::Arc, time::Duration};

use clap::Args;
use conversations::Conversations;
use relay_core::{blocking, tools::ToolSet};
use relay_server::{
    Caller,
    mcp::{Handler, Incoming, Resolve},
};
use serde_json::Value;

use crate::{
    caller,
    checkout::Checkout,
    context::Context,
    failure::Outcome,
    guard::{Editor, Guard},
    store::Location,
};

/// How long the end of the input waits for a store that does not answer.
const FAREWELL: Duration = Duration::from_secs(5);

#[derive(Debug, Args)]
pub(crate) struct Mcp {
    /// The harness, such as codex [default: what the client calls itself]
    #[arg(long, value_name = "NAME")]
    harness: Option<String>,
    /// The harness's id for the conversation [default: the client's, else one for this process]
    #[arg(long, value_name = "ID")]
    native_id: Option<String>,
    /// The sets of tools to offer: small, core, work, team, attention [default: core,work]
    #[arg(long, value_name = "SETS", value_delimiter = ',')]
    tools: Vec<ToolSet>,
    /// Do not run `codex queue` when mail comes for an idle Codex
    #[arg(long)]
    no_wake: bool,
    /// The project's folder, for a client that starts its servers elsewhere. Ignored if there is none such
    #[arg(long, value_name = "FOLDER")]
    folder: Option<std::ffi::OsString>,
}

impl Mcp {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let folder = self.folder.map(PathBuf::from).filter(|folder| folder.is_dir());
        let moved = folder.map(|folder| context.moved_to(folder)).transpose()?;
        let context = moved.as_ref().unwrap_or(context);
        let guard = Guard::new(context)?;
        let mut agents = guard.agents.clone();
        if !self.tools.is_empty() {
            agents = agents.with_tools(self.tools.clone());
        }
        let tools = if self.tools.is_empty() { ToolSet::DEFAULT.to_vec() } else { self.tools };
        let checkout = Checkout::around(&context.folder);
        let conversations = Conversations::new(agents, checkout, self.harness, self.native_id)?;
        let conversations = Arc::new(conversations);
        // A relay in a file is on this machine, and can look at the process itself.
        let is_far =
            context.server().is_some() || matches!(context.store()?, Location::Postgres(_));
        let needs_a_lease = is_far && crate::agent::shell::worker().is_none();
        let lease = needs_a_lease.then(|| Arc::new(keeping_alive::Lease::new()));
        let resolver =
            Resolver { conversations: conversations.clone(), guard, tools, lease: lease.clone() };
        let handler = Handler::new(resolver);
        let keep_alive = async {
            match &lease {
                Some(lease) => lease.renew(&conversations).await,
                None => std::future::pending().await,
            }
        };

        let runtime = caller::runtime()?;
        let serve = async {
            let served = tokio::select! {
                served = handler.serve_stdio() => served,
                () = asked_to_stop() => Ok(()),
                never = keep_alive => match never {},
                never = codex::wake(&conversations, &context.config), if !self.no_wake => match never {},
            };
            let _they_go_offline_anyway =
                tokio::time::timeout(FAREWELL, conversations.leave()).await;
            served
        };
        // As a blocking caller, it syncs on this thread and saves two switches for each commit.
        let served = blocking::block_on(async { runtime.block_on(serve) });
        runtime.shutdown_background();
        Ok(served?)
    }
}

struct Resolver {
    conversations: Arc<Conversations>,
    guard: Guard,
    tools: Vec<ToolSet>,
    lease: Option<Arc<keeping_alive::Lease>>,
}

impl Resolve for Resolver {
    fn tool_sets(&self) -> &[ToolSet] {
        &self.tools
    }

    async fn resolve(&self, request: &Incoming) -> relay_core::Result<Caller> {
        let (caller, conversation) = self.conversations.caller(request)?;
        if request.tool.as_deref() == Some("relay_claim")
            && request.arguments["operation"] == "acquire"
        {
            let mut files = Vec::new();
            for_each_path(request, &mut request.arguments.clone(), |word| {
                files.extend(self.guard.paths.tool_argument(word).file);
            });
            let editor = Editor { conversations: &[conversation], subagent: None };
            self.guard.must_be_free(&files, editor).await?;
        }
        if let Some(lease) = &self.lease {
            lease.begin_for(request.tool.as_deref(), &caller).await;
        }
        Ok(caller)
    }

    fn localise(&self, request: &Incoming, arguments: &mut Value) {
        for_each_path(request, arguments, |word| {
            *word = self.guard.paths.tool_argument(word).resource;
        });
    }
}

/// Visits each argument that names a resource.
fn for_each_path(request: &Incoming, arguments: &mut Value, mut visit: impl FnMut(&mut String)) {
    if !matches!(request.tool.as_deref(), Some("relay_claim" | "relay_job")) {
        return;
    }
    let mut pending = vec![arguments];
    while let Some(Value::Object(fields)) = pending.pop() {
        for (name, given) in fields {
            let names_paths = ["resource", "also", "resources"].contains(&name.as_str());
            if !names_paths && name != "jobs" {
                continue;
            }
            // Models send lists as strings too.
            if let Some(list @ Value::Array(_)) = given.as_str().and_then(|it| it.parse().ok()) {
                *given = list;
            }
            let items = match given {
                Value::Array(items) => items.as_mut_slice(),
                item => std::slice::from_mut(item),
            };
            for item in items {
                match item {
                    Value::String(word) if names_paths => visit(word),
                    Value::Object(_) => pending.push(item),
                    _ => {}
                }
            }
        }
    }
}

/// Some clients send a signal rather than close the input.
pub(super) async fn asked_to_stop() {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        if let (Ok(mut terminate), Ok(mut interrupt)) =
            (signal(SignalKind::terminate()), signal(SignalKind::interrupt()))
        {
            futures_lite::future::or(terminate.recv(), interrupt.recv()).await;
            return;
        }
    }
    std::future::pending::<()>().await;
}
