//! The process that stays with one launch of a spawned session.

use std::{env, path::Path, sync::Arc, time::Duration};

use relay_core::{
    Check, Open, Spend, TakeJob,
    worker::{Connection, Worker},
};
use tokio::time::{Instant, sleep};

use super::{
    GRANT_VARIABLE,
    home::{CONVERSATION, END, EXIT, Exit, Home, INTERRUPT, ORDER, Order},
};
use crate::{
    Error, Protocol, Result, Settings,
    agents::{Desk, Ending, acp::Conversation},
    log::Log,
    mail,
    process::{AT_A_LIMIT, Launch},
    shop::Voice,
};

/// How often it looks for its launcher's word.
const LOOK: Duration = Duration::from_millis(100);
const SETTING: &str = "Your user has let you be started for the prompt above, and you work \
                       unattended. What you say last is given to the session that spawned you.";

struct Attendant<'a> {
    settings: &'a Settings,
    home: &'a Home,
    order: Order,
    log: Log,
    grant: String,
}

/// Runs the launch whose folder this is, and leaves word there of how it ended.
///
/// Of the settings it uses `relay` and `variables` and, for an agent that speaks ACP, what is allowed
/// and the limits of a turn. Only for such an agent is `attach` called, as a [runner's](crate::Runner::new) is.
pub async fn attend<C: Connection>(
    folder: &Path,
    settings: &Settings,
    attach: impl FnOnce(Open) -> Result<C>,
) -> Result<()> {
    let home = &Home(folder.to_owned());
    let attended = async {
        let missing = || Error::Invalid(format!("{} has no launch", folder.display()));
        let order: Order = home.read(ORDER).ok_or_else(missing)?;
        let log = Log::open(order.log.as_ref())?;
        let grant = env::var(GRANT_VARIABLE).unwrap_or_default();
        let attendant = Attendant { settings, home, order, log, grant };
        match attendant.order.agent.protocol {
            Protocol::Program => attendant.run_program().await,
            Protocol::Acp => attendant.converse(attach).await,
        }
    };
    let failed = |error: Error| Exit { detail: error.to_string(), ..Exit::default() };
    home.write(EXIT, &attended.await.unwrap_or_else(failed))
}

impl Attendant<'_> {
    /// Waits for the launcher's word, and says which it is.
    async fn word(&self) -> &'static str {
        loop {
            if let Some(word) = [END, INTERRUPT].into_iter().find(|word| self.home.remove(word)) {
                return word;
            }
            sleep(LOOK).await;
        }
    }

    /// The program joins by itself, through its hooks or its tool server.
    async fn run_program(&self) -> Result<Exit> {
        let Self { settings, home, order, log, grant } = self;
        let mut variables = settings.variables.clone();
        variables.push((GRANT_VARIABLE.into(), grant.into()));
        let place = home.place(order.folder.as_ref());
        let launch = Launch::new(&settings.relay, &place, &order.agent.command);
        let mut process = launch.for_worker(&settings.relay, &variables).start(log)?;
        let mut after = "";
        let code = loop {
            tokio::select! {
                biased;
                code = process.wait() => break code,
                word = self.word() => if word == END {
                    break process.end().await;
                },
            }
            process.interrupt();
            after = ", after SIGINT";
        };
        let detail = format!("exit status: {code}{after}: {}", process.tail.last_line());
        let detail = detail.trim_end_matches([':', ' ']).to_owned();
        Ok(Exit { detail, spent: Spend::default(), is_at_a_limit: code == AT_A_LIMIT })
    }

    /// Joins for the agent, and gives it one turn with what is in its inbox.
    async fn converse<C: Connection>(
        &self,
        attach: impl FnOnce(Open) -> Result<C>,
    ) -> Result<Exit> {
        let Self { settings, home, order, log, grant } = self;
        let open = crate::conversation(order.session.to_string());
        let worker = Worker::new(attach(open.clone())?, TakeJob::new());
        let variables = &settings.variables_for(&open);
        let joining = open.grant(grant.as_str()).checkout(order.folder.to_string_lossy());
        let name = worker.call(joining).await?.handle.to_string();
        let inbox = worker.call(Check::new().peek(true)).await?.inbox;

        let voice = &Voice { name, job: None, listener: Arc::new(drop), worker };
        let place = &home.place(order.folder.as_ref());
        let deadline = Instant::now() + settings.time_limit;
        let agent = &order.agent;
        let desk = Desk { settings, agent, variables, voice, log, place, job: None, deadline };
        let mut conversation: Conversation = home.read(CONVERSATION).unwrap_or_default();
        let stop = async {
            self.word().await;
            voice.worker.stop();
            std::future::pending().await
        };
        let turn = mail::turn(&desk, &mut conversation, &inbox, SETTING);
        let taken = futures_lite::future::or(turn, stop).await;
        home.write(CONVERSATION, &conversation)?;

        let (ending, spent) = taken?;
        let is_at_a_limit = matches!(ending, Ending::Limit(..));
        let detail = match ending {
            Ending::Limit(why, _) => format!("it is at its usage limit: {why}"),
            Ending::Died(why) | Ending::Failed(why) => why,
            Ending::Stopped | Ending::Interrupted => "its turn was stopped".to_owned(),
            _ => "its turn is over".to_owned(),
        };
        Ok(Exit { detail, spent, is_at_a_limit })
    }
}
