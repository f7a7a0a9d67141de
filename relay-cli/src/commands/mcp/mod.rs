//! `relay mcp`: the tools on standard input and output, bound to the client's conversation.

mod codex;
mod conversations;
mod keeping_alive;

use std::{sync::Arc, time::Duration};

use clap::Args;
use conversations::Conversations;
use relay_core::{blocking, tools::ToolSet};
use relay_server::{
    Caller,
    mcp::{Handler, Incoming, Resolve},
};
use serde_json::Value;

use crate::{
    caller, checkout::Checkout, context::Context, failure::Outcome, paths::Paths, store::Location,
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
    /// The sets of tools to offer: core, work, team, attention [default: core,work]
    #[arg(long, value_name = "SETS", value_delimiter = ',')]
    tools: Vec<ToolSet>,
    /// Do not run `codex queue` when mail comes for an idle Codex
    #[arg(long)]
    no_wake: bool,
}

impl Mcp {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let mut agents = context.agents()?;
        if !self.tools.is_empty() {
            agents = agents.with_tools(self.tools);
        }
        let checkout = Checkout::around(&context.folder);
        let conversations = Conversations::new(agents, checkout, self.harness, self.native_id)?;
        let conversations = Arc::new(conversations);
        let paths = Paths::from_folder(&context.folder);
        // A relay in a file is on this machine, and can look at the process itself.
        let is_far =
            context.server().is_some() || matches!(context.store()?, Location::Postgres(_));
        let lease = is_far.then(|| Arc::new(keeping_alive::Lease::new()));
        let resolver =
            Resolver { conversations: conversations.clone(), paths, lease: lease.clone() };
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
    paths: Paths,
    lease: Option<Arc<keeping_alive::Lease>>,
}

impl Resolve for Resolver {
    async fn resolve(&self, request: &Incoming) -> relay_core::Result<Caller> {
        let caller = self.conversations.caller(request)?;
        if let Some(lease) = &self.lease {
            lease.begin_for(request.tool.as_deref(), &caller).await;
        }
        Ok(caller)
    }

    fn localise(&self, request: &Incoming, arguments: &mut Value) {
        let field = match request.tool.as_deref() {
            Some("relay_claim") => "resource",
            Some("relay_job") => "resources",
            _ => return,
        };
        let Some(given) = arguments.get_mut(field) else { return };
        // Models send lists as strings too.
        if let Some(list @ Value::Array(_)) = given.as_str().and_then(|text| text.parse().ok()) {
            *given = list;
        }
        let words = match given {
            Value::Array(words) => words.as_mut_slice(),
            word => std::slice::from_mut(word),
        };
        for word in words {
            if let Value::String(word) = word {
                *word = self.paths.of_tool_argument(word);
            }
        }
    }
}

/// Some clients send a signal rather than close the input.
async fn asked_to_stop() {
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
