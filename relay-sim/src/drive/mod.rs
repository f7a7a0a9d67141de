//! A relay on a virtual clock, driven by lines of JSON.

mod time;

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use relay_core::{
    Enrol, Enrolled, Error, Limits, Process, Relay, Request, Result, Role, Timestamp, Workspace,
    host::{Clock, Liveness, SeededRandom},
    port::{Access, Store},
    tools::ToolSet,
};
use serde::Deserialize;
use serde_json::{Value, json};
use time::{IdleReportingStore, Time};

const WORKSPACE: &str = "sim";
/// Ten years.
const MAX_ADVANCE_SECONDS: f64 = 3_660.0 * 86_400.0;

/// One relay on any store, with a virtual clock and seeded chance. This is `relay-sim drive`.
///
/// The same seed and lines give the same answers on every store that starts empty.
///
/// ```
/// use relay_core::Limits;
/// use relay_sim::Driver;
///
/// let (store, start) = (relay_store_memory::MemoryStore::new(), "2027-01-04T09:00:00Z".parse()?);
/// let mut driver = Driver::new(store, 7, start, Limits::default())?;
/// let answer = driver.answer(r#"{"advance_seconds": 3600}"#);
/// assert_eq!(answer["ok"]["now"], "2027-01-04T10:00:00Z");
/// # Ok::<(), relay_core::Error>(())
/// ```
pub struct Driver {
    store: Arc<dyn Store>,
    time: Time,
    random: SeededRandom,
    limits: Limits,
    relay: Relay,
    /// By name in lower case. The tokens are the callers', so a restart does not lose them.
    members: BTreeMap<String, Enrolled>,
    has_owner: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    member: Option<String>,
    tool: Option<String>,
    command: Option<String>,
    arguments: Option<Value>,
    advance_seconds: Option<f64>,
    down: Option<bool>,
    restart: Option<bool>,
}

impl Driver {
    /// The longest line that is read.
    pub const MAX_LINE_BYTES: usize = 1 << 20;

    /// Prepares the store, and stops the clock at `start`.
    pub fn new(store: impl Store, seed: u64, start: Timestamp, limits: Limits) -> Result<Self> {
        let store: Arc<dyn Store> = Arc::new(store);
        let time = Time::new(start);
        let earlier = time.run(async {
            Relay::new(store.clone()).prepare().await?;
            let transaction = store.begin(&WORKSPACE.parse()?, Access::Read).await?;
            Ok::<_, Error>(transaction.head().map(|_| transaction.revision()))
        })?;
        // A second run with one seed on one store must not draw the first run's ids again.
        let random =
            SeededRandom::new(seed ^ earlier.map_or(0, |revision| revision.0.cast_unsigned()));
        let relay = boot(&store, &time, &random, &limits);
        let members = BTreeMap::new();
        Ok(Self { store, time, random, limits, relay, members, has_owner: earlier.is_some() })
    }

    /// Carries out one line, and gives `{"ok": ...}` or `{"error": {"code": ..., "message": ...}}`.
    pub fn answer(&mut self, line: &str) -> Value {
        match self.carry_out(line) {
            Ok(result) => json!({"ok": result}),
            Err(error) => json!({"error": error}),
        }
    }

    fn carry_out(&mut self, line: &str) -> Result<Value> {
        let unreadable = |error| Error::invalid("line", format_args!("cannot be read: {error}"));
        let line =
            serde_json::from_str::<serde_json::Map<_, _>>(line.trim_start_matches('\u{feff}'));
        let line = line.and_then(|line| serde_json::from_value(line.into())).map_err(unreadable)?;
        let Line { member, tool, command, arguments, advance_seconds, down, restart } = line;
        let is_bare = member.is_none() && arguments.is_none();
        let arguments = arguments.unwrap_or_else(|| json!({}));
        match (tool, command, advance_seconds, restart, member) {
            (Some(tool), None, None, None, Some(member)) if down.is_none() => {
                let token = self.member(&member)?.agent_token.unwrap_or_default();
                let agents =
                    self.workspace()?.with_token(token).with_tools(ToolSet::ALL.iter().copied());
                self.time.run(agents.call_tool(&tool, arguments)).into_result()
            }
            (None, Some(command), None, None, member) if down.is_none() => {
                self.command(member.as_deref(), json!({"command": command, "arguments": arguments}))
            }
            (None, None, Some(seconds), None, _) if is_bare => {
                let timers =
                    if down == Some(true) { Timers::RunAtTheEnd } else { Timers::RunWhenDue };
                self.advance(seconds, timers)
            }
            (None, None, None, Some(true), _) if is_bare && down.is_none() => {
                self.relay = boot(&self.store, &self.time, &self.random, &self.limits);
                Ok(json!({"now": self.time.now()}))
            }
            _ => Err(Error::invalid(
                "line",
                "takes one of: member, tool and arguments; command and arguments; \
                 advance_seconds; restart: true",
            )),
        }
    }

    fn workspace(&self) -> Result<Workspace> {
        self.relay.workspace(WORKSPACE)
    }

    fn member(&mut self, name: &str) -> Result<Enrolled> {
        let key = name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        if let Some(member) = self.members.get(&key) {
            return Ok(member.clone());
        }
        let role = if self.has_owner { Role::Member } else { Role::Owner };
        let enrol = Enrol::new(name).or_existing(true).tokens(true);
        // In a store from an earlier run, the name may be the owner's or an admin's.
        let known = self.time.run(self.workspace()?.call(relay_core::ListMembers::new()))?.members;
        let is_named = |it: &&relay_core::Member| !it.revoked && it.name.to_lowercase() == key;
        let role = known.iter().find(is_named).map_or(role, |member| member.role);
        let member = self.time.run(self.workspace()?.call(enrol.role(role)))?;
        self.has_owner = true;
        Ok(self.members.entry(key).or_insert(member).clone())
    }

    /// Runs a typed command as a member in person, or as the host.
    fn command(&mut self, member: Option<&str>, request: Value) -> Result<Value> {
        let request: Request = serde_json::from_value(request)
            .map_err(|error| Error::invalid("command", format_args!("cannot be read: {error}")))?;
        let client = match member {
            Some(name) => {
                self.workspace()?.with_token(self.member(name)?.person_token.unwrap_or_default())
            }
            None => self.workspace()?.as_host(),
        };
        self.time.run(client.call(request)).map(|response| json!(response))
    }

    fn advance(&self, seconds: f64, timers: Timers) -> Result<Value> {
        if !(0.0..=MAX_ADVANCE_SECONDS).contains(&seconds) {
            let problem = format_args!("takes 0 to {MAX_ADVANCE_SECONDS}, which is ten years");
            return Err(Error::invalid("advance_seconds", problem));
        }
        let clock = &self.time.clock;
        let end = clock.now() + Duration::from_secs_f64(seconds);
        if timers == Timers::RunAtTheEnd {
            clock.set(end);
        }
        while let Some(next) = self.time.run(self.relay.tick())?.filter(|&next| next <= end) {
            clock.set(next.max(clock.now()));
        }
        clock.set(end);
        Ok(json!({"now": end}))
    }
}

/// What becomes of the timers that fall due while the clock advances.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Timers {
    RunWhenDue,
    /// The relay is down meanwhile.
    RunAtTheEnd,
}

fn boot(store: &Arc<dyn Store>, time: &Time, random: &SeededRandom, limits: &Limits) -> Relay {
    Relay::builder(IdleReportingStore(store.clone(), time.clone()))
        .clock(time.clone())
        .random(random.clone())
        .process_probe(|_: &Process| Liveness::Unknown)
        .limits(limits.clone())
        .build()
}

impl fmt::Debug for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver").field("now", &self.time.now()).finish_non_exhaustive()
    }
}
