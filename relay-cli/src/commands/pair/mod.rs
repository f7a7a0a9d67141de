//! `relay pair`: connecting this workspace with one on another relay.

pub(crate) mod addresses;

use std::io::{self, Read};

use addresses::{Address, Addresses};
use clap::{Args, Subcommand};
use relay_core::{
    ListPairs, PairLevel, PairState, RevokePair, Secret, SetPair, UnlockPair, Workspace,
};

use crate::{
    caller::{self, BlockingCaller},
    context::{Context, at_terminal},
    failure::{Failure, Outcome},
    input::without_bom,
    output::{Output, ago},
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Pair {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List the pairs (the default)
    List,
    /// Print a key with which another relay can dial this one. Any earlier key stops working
    Offer(Terms),
    /// Dial another relay, with the key that it offered on standard input
    Add {
        #[command(flatten)]
        terms: Terms,
        /// Its workspace, as in https://rack.example.com/workspaces/shop
        url: String,
        /// Send the key and all mail unencrypted, even off this machine
        #[arg(long)]
        allow_http: bool,
    },
    /// Change what a paired relay may do here
    Level { relay: String, level: PairLevel },
    /// Let a session's present conversation use a pair
    Unlock { relay: String, session: String },
    /// Take that back
    Lock { relay: String, session: String },
    /// End a pair for good, on both sides
    Revoke { relay: String },
}

#[derive(Debug, Args)]
struct Terms {
    /// What to call the other relay. Its sessions become RELAY/HANDLE
    relay: String,
    /// What it may do here: read, prompt or full [default: as it is, or read]
    #[arg(long)]
    level: Option<PairLevel>,
}

impl Terms {
    fn command(&self, current: Option<&relay_core::Pair>) -> SetPair {
        let level = self.level.or(current.map(|pair| pair.level));
        SetPair::new(&self.relay, level.unwrap_or(PairLevel::Read))
    }
}

impl Pair {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let output = &context.output;
        let pair = match self.action.unwrap_or(Action::List) {
            Action::List => {
                let listed = context.administrator()?.call(ListPairs::new())?;
                return output.data(&listed, |output| show(output, &listed.pairs));
            }
            Action::Offer(terms) => return offer(context, &terms),
            Action::Unlock { relay, session } => {
                return unlock(context, UnlockPair::new(relay, session));
            }
            Action::Lock { relay, session } => {
                return unlock(context, UnlockPair::new(relay, session).lock(true));
            }
            Action::Add { terms, url, allow_http } => {
                add(context, &terms, &Address { url, key: read_key(output)?, allow_http })?
            }
            Action::Level { relay, level } => {
                let host = context.administrator()?;
                if live(&host, &relay)?.is_none() {
                    return Err(Failure::invalid(format!("no relay is paired as {relay:?}")));
                }
                host.call(SetPair::new(relay, level))?.pair
            }
            Action::Revoke { relay } => revoke(context, &relay)?,
        };
        output.data(&pair, |output| show(output, std::slice::from_ref(&pair)))
    }
}

fn live(host: &BlockingCaller, relay: &str) -> Outcome<Option<relay_core::Pair>> {
    let pairs = host.call(ListPairs::new())?.pairs;
    Ok(pairs.into_iter().find(|pair| pair.relay == relay && pair.state != PairState::Revoked))
}

fn offer(context: &Context, terms: &Terms) -> Outcome {
    let host = context.administrator()?;
    let paired = host.call(terms.command(live(&host, &terms.relay)?.as_ref()).key(true))?;
    context.output.data(&paired, |output| {
        if let Some(key) = &paired.key {
            output.line(key.expose())?;
        }
        output.remark(
            "The key is shown only now; keep it away from agents. On the other relay, give it to \
             `relay pair add NAME URL`, with the URL that `relay serve` prints here.",
        );
        Ok(())
    })
}

fn unlock(context: &Context, unlock: UnlockPair) -> Outcome {
    let done = context.decide(unlock)?;
    context.output.data(&done, |output| output.line("Done."))
}

/// Never from an argument, which other users and the shell's history can see.
fn read_key(output: &Output) -> Outcome<Secret> {
    if at_terminal() {
        output.remark("Paste the key that `relay pair offer` printed on the other relay:");
    }
    let mut line = String::new();
    io::BufRead::read_line(&mut io::stdin().lock().take(1_000), &mut line)?;
    let key = Secret::from(without_bom(&line));
    if key.expose().is_empty() {
        return Err(Failure::invalid("give the other relay's key on standard input"));
    }
    Ok(key)
}

fn dial_once(workspace: &Workspace, relay: &str, address: &Address) -> Outcome {
    Ok(caller::runtime()?.block_on(workspace.dial_once(relay, &address.transport()?))?)
}

fn add(context: &Context, terms: &Terms, address: &Address) -> Outcome<relay_core::Pair> {
    address.transport()?;
    let team = context.workspace()?;
    let relay = &terms.relay;
    let host = BlockingCaller::new(team.as_async().as_host())?;
    let current = live(&host, relay)?;
    let made = host.call(terms.command(current.as_ref()))?.pair;
    match dial_once(team.as_async(), relay, address) {
        Ok(()) => {}
        Err(Failure::Relay(error)) if error.is_retryable() => {
            context.output.remark(format!("It cannot be reached now: {}", error.message()));
        }
        Err(refusal) => {
            current.is_none().then(|| team.call(RevokePair::new(relay))).transpose()?;
            return Err(refusal);
        }
    }
    let addresses = Addresses::of(&context.config, team.id());
    addresses.write(relay, address)?;
    let path = addresses.path(relay);
    context.output.remark(format!(
        "The key is in {}. Mail crosses while `relay serve` runs here.",
        path.display()
    ));
    Ok(live(&host, relay)?.unwrap_or(made))
}

fn revoke(context: &Context, relay: &str) -> Outcome<relay_core::Pair> {
    let pair = context.administrator()?.call(RevokePair::new(relay))?;
    if context.server().is_some() {
        return Ok(pair);
    }
    let team = context.workspace()?;
    let addresses = Addresses::of(&context.config, team.id());
    if let Some(address) = addresses.read(relay)? {
        match dial_once(team.as_async(), relay, &address) {
            Err(Failure::Relay(error)) if error.is_retryable() => {
                context.output.remark("It cannot be reached now; `relay serve` will tell it.");
            }
            _ => addresses.remove(relay)?,
        }
    }
    Ok(pair)
}

fn show(output: &Output, pairs: &[relay_core::Pair]) -> Outcome {
    let mut table = Table::new(["RELAY", "STATE", "IT MAY", "WE MAY", "HEARD", "QUEUED"]);
    for pair in pairs {
        let tone = if pair.state == PairState::Up { Tone::Good } else { Tone::Warning };
        table.row([
            Cell::toned(&pair.relay, Tone::Strong),
            Cell::toned(pair.state, tone),
            pair.level.into(),
            pair.granted.map_or("", PairLevel::as_str).into(),
            ago(pair.contact_at.unwrap_or_default()).into(),
            pair.queued.into(),
        ]);
    }
    output.table(&table, "No pairs. `relay pair offer` and `relay pair add` make one.")?;
    for pair in pairs {
        if let Some(problem) = &pair.problem {
            output.remark(format!("{}: {problem}", pair.relay));
        }
    }
    Ok(())
}
