//! What a client's hooks know and its tool server does not: which conversation the client has now,
//! and whether it is in a turn.
//!
//! It is a small file for each client process, on the client's machine wherever the store is. It
//! only ever refines a guess, so a journal that cannot be read or written counts as empty.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use relay_core::{
    Process, Timestamp,
    hooks::{Dialect, HookEvent, HookMemory, Moment},
    host::{Clock, Liveness, ProcessProbe, SystemClock, SystemProbe},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::store::{make_private_folder, state_folder};

/// An interrupted turn may fire no hook, so one that is silent this long counts as over.
const LONGEST_SILENCE: Duration = Duration::from_secs(5 * 60);
const STAMP_GRAIN: Duration = Duration::from_secs(30);
const MAX_SEATS: usize = 64;
/// The most subagents, and calls that have yet to arrive, that a seat keeps.
const MAX_NOTED: usize = 32;
/// Comes between a conversation's id and the pid of a second process that shows it.
const GUEST: char = '@';

#[derive(Clone, Debug)]
pub(crate) struct Journal {
    path: PathBuf,
    dialect: Dialect,
    client: Process,
}

#[derive(Debug, Serialize, Deserialize)]
struct Page {
    client: Process,
    seats: Seats,
}

/// The one heard from last comes last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seats(Vec<Seat>);

/// A place in the client that one conversation after another takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Seat {
    first: String,
    current: String,
    working_at: Option<Timestamp>,
    ended: bool,
    /// The conversation that was cleared, until its session has been handed to the current one.
    cleared: Option<String>,
    /// The model has called `relay_close`. A lone agent's close leaves nothing in the store.
    closed: bool,
    memory: HookMemory,
    /// The folder that it started in, whose workspace it stays in.
    folder: Option<PathBuf>,
    /// In Cursor, the calls that have started subagents, and those subagents' own ids.
    subagents: Vec<String>,
    /// In Cursor, its calls of the relay's tools that have yet to reach the tool server.
    calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Call {
    tool: String,
    /// A digest, since they may hold secrets.
    arguments: String,
}

impl Call {
    fn new(tool: &str, arguments: &Value) -> Self {
        let mut arguments = arguments.clone();
        arguments.sort_all_objects();
        let arguments = format!("{:.16x}", Sha256::digest(arguments.to_string()));
        Self { tool: tool.to_owned(), arguments }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Working,
    Idle,
    Ended,
}

impl Journal {
    pub(crate) fn of(dialect: Dialect, client: Process) -> Option<Self> {
        let name = format!("{dialect}-{}-{}.json", client.pid, client.start_time);
        Some(Self { path: state_folder().ok()?.join("clients").join(name), dialect, client })
    }

    pub(crate) fn read(&self) -> Seats {
        read(&self.path).map(|page| page.seats).unwrap_or_default()
    }

    /// Where this client's hooks keep what they last read of the store.
    pub(crate) fn reads_file(&self) -> PathBuf {
        reads_file(&self.path)
    }

    pub(crate) fn client_is_dead(&self) -> bool {
        is_dead(&self.client)
    }

    /// The id under which this client's conversation has its session. If another live process
    /// had the conversation first, this one is a guest, with an id and so a session of its own.
    pub(crate) fn name_for(&self, native_id: &str) -> String {
        let seats = self.read();
        let name = seats.own_name(native_id);
        if seats.seat(&name).is_some_and(|seat| !seat.ended) {
            name
        } else if self.is_held_elsewhere(native_id) {
            format!("{native_id}{GUEST}{}", self.client.pid)
        } else {
            native_id.to_owned()
        }
    }

    /// Whether another live process of the same client has this conversation open.
    pub(crate) fn is_held_elsewhere(&self, native_id: &str) -> bool {
        let start = format!("{}-", self.dialect);
        let is_kin = |path: &PathBuf| {
            *path != self.path
                && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&start))
        };
        let holds = |page: &Page| {
            page.seats.conversations().any(|id| id == native_id) && !is_dead(&page.client)
        };
        self.all_files().filter(is_kin).any(|path| read(&path).as_ref().is_some_and(holds))
    }

    /// Where a conversation started. A sandbox hides its client's process, so any client's will do.
    pub(crate) fn starting_folder(dialect: Dialect, native_id: &str) -> Option<PathBuf> {
        let files = fs::read_dir(state_folder().ok()?.join("clients")).ok()?.flatten();
        let start = format!("{dialect}-");
        let mut kin = files.filter(|file| file.file_name().to_string_lossy().starts_with(&start));
        kin.find_map(|file| read(&file.path())?.seats.seat(native_id)?.folder.clone())
    }

    /// Makes the event of a subagent of Cursor's, which has an id of its own, its parent's.
    pub(crate) fn find_parent(&self, event: &mut HookEvent) {
        let seats = self.read();
        let has = |id: &String| seats.0.iter().rfind(|seat| seat.subagents.contains(id));
        let by_call = event.parent_call_id.as_ref().and_then(|call| has(call).or(seats.0.last()));
        let Some(parent) = has(&event.native_id).or(by_call) else { return };
        if parent.current == event.native_id {
            return;
        }
        let own = std::mem::replace(&mut event.native_id, parent.current.clone());
        self.update_seat(&parent.current, |seat| {
            if !seat.subagents.contains(&own) {
                push_bounded(&mut seat.subagents, own.clone());
            }
        });
        event.subagent = Some(own);
    }

    /// The conversations whose hooks have announced this call. Cursor's chats share one tool server,
    /// and a call does not say whose it is. One that has just one caller is crossed off.
    pub(crate) fn callers_of(&self, tool: &str, arguments: &Value) -> Vec<String> {
        let call = Call::new(tool, arguments);
        let mut callers = Vec::new();
        let _only_a_hint = self.update(|seats| {
            let is_exact = seats.0.iter().any(|seat| seat.calls.contains(&call));
            let fits = |it: &Call| if is_exact { *it == call } else { it.tool == tool };
            let find = |seat: &Seat| seat.calls.iter().position(fits);
            let mut found: Vec<_> =
                seats.0.iter_mut().filter_map(|seat| Some((find(seat)?, seat))).collect();
            callers.extend(found.iter().map(|(_, seat)| seat.current.clone()));
            if let [(at, seat)] = found.as_mut_slice() {
                seat.calls.remove(*at);
            }
        });
        callers
    }

    /// Notes an event as it arrives.
    pub(crate) fn begin(&self, event: &HookEvent) {
        let _only_a_hint = self.update(|seats| seats.note(event, SystemClock.now()));
        if event.moment == Some(Moment::Start) {
            self.forget_dead_clients();
        }
    }

    pub(crate) fn remember(&self, native_id: &str, memory: &HookMemory) {
        self.update_seat(native_id, |seat| seat.memory.clone_from(memory));
    }

    /// Notes that a stop hook let the turn end.
    pub(crate) fn rest(&self, native_id: &str) {
        self.update_seat(native_id, |seat| seat.working_at = None);
    }

    /// Notes that the cleared conversation's session has been handed over, or never will be.
    pub(crate) fn forget_cleared(&self, native_id: &str) {
        self.update_seat(native_id, |seat| seat.cleared = None);
    }

    /// Notes that from now on only the model may open a session for this conversation.
    pub(crate) fn close(&self, native_id: &str) {
        self.update_seat(native_id, |seat| seat.closed = true);
    }

    fn update_seat(&self, native_id: &str, change: impl FnMut(&mut Seat)) {
        let _only_a_hint = self.update(|seats| {
            seats.0.iter_mut().filter(|seat| seat.current == native_id).for_each(change);
        });
    }

    fn update(&self, change: impl FnOnce(&mut Seats)) -> io::Result<()> {
        let open =
            || File::options().read(true).write(true).create(true).truncate(false).open(&self.path);
        let mut file = open().or_else(|_| {
            let _open_says_why = self.path.parent().map(make_private_folder);
            open()
        })?;
        file.lock()?;
        let before = parse(&file).map(|page| page.seats).unwrap_or_default();
        let mut page = Page { client: self.client.clone(), seats: before.clone() };
        change(&mut page.seats);
        if page.seats != before {
            let bytes = serde_json::to_vec(&page)?;
            file.rewind()?;
            file.write_all(&bytes)?;
            file.set_len(bytes.len() as u64)?;
        }
        Ok(())
    }

    fn all_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.path.parent().and_then(|folder| fs::read_dir(folder).ok());
        files.into_iter().flatten().flatten().map(|file| file.path())
    }

    fn forget_dead_clients(&self) {
        for path in self.all_files() {
            if read(&path).is_some_and(|page| is_dead(&page.client)) {
                let _another_hook_was_first = [reads_file(&path), path].map(fs::remove_file);
            }
        }
    }
}

/// Whether a name from [`Journal::name_for`] is a guest's.
pub(crate) fn is_guest(name: &str) -> bool {
    name.rsplit_once(GUEST).is_some_and(|(_, pid)| pid.parse::<u32>().is_ok())
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    list.drain(..list.len().saturating_sub(MAX_NOTED - 1));
    list.push(item);
}

fn reads_file(journal: &Path) -> PathBuf {
    let folder = journal.parent().unwrap_or(journal).with_file_name("reads");
    folder.join(journal.file_name().unwrap_or_default())
}

fn is_dead(process: &Process) -> bool {
    SystemProbe::default().liveness(process) == Liveness::Dead
}

fn read(path: &Path) -> Option<Page> {
    let file = File::open(path).ok()?;
    file.lock_shared().ok()?;
    parse(&file)
}

fn parse(file: &File) -> Option<Page> {
    let mut bytes = Vec::new();
    file.take(1 << 20).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok()
}

impl Seat {
    /// What tells apart the chats and subagents that share Cursor's tool server.
    fn note_calls(&mut self, event: &HookEvent) {
        let arguments = event.relay_arguments.as_ref().and_then(|json| json.parse().ok());
        let call = event.relay_tool().map(|tool| Call::new(tool, &arguments.unwrap_or_default()));
        match (event.moment, call, &event.call_id) {
            (Some(Moment::SubagentStart), _, Some(id)) => {
                push_bounded(&mut self.subagents, id.clone());
            }
            (Some(Moment::BeforeTool), Some(call), _) => push_bounded(&mut self.calls, call),
            (Some(Moment::AfterTool), Some(call), _) => self.calls.retain(|it| *it != call),
            (Some(Moment::BeforeTool | Moment::AfterTool), None, _) => {}
            _ => self.calls.clear(),
        }
    }
}

impl Seats {
    fn note(&mut self, event: &HookEvent, now: Timestamp) {
        let id = &event.native_id;
        // These run conversations side by side.
        let replaces =
            event.replaces && !matches!(event.dialect, Dialect::Codex | Dialect::Opencode);
        let mut seat = match self.0.iter().position(|seat| seat.current == *id) {
            Some(index) => self.0.remove(index),
            // The end of a conversation can be heard of after the start of its successor.
            None if event.moment == Some(Moment::End) => return,
            None => {
                let last = self.0.pop_if(|_| replaces);
                let first = last.as_ref().map_or(id, |last| &last.first).clone();
                let cleared = match last {
                    Some(last) if event.cleared => last.cleared.or(Some(last.current)),
                    _ => None,
                };
                Seat { first, current: id.clone(), cleared, ..Seat::default() }
            }
        };
        seat.ended = event.moment == Some(Moment::End);
        if event.moment == Some(Moment::Start) {
            seat.folder = Some(super::starting_folder(event, None));
        }
        if event.dialect == Dialect::Cursor {
            seat.note_calls(event);
        }
        match event.moment {
            // A compaction starts a conversation again in the middle of its turn.
            Some(Moment::Start | Moment::SubagentStop) => {}
            Some(Moment::End | Moment::Failure | Moment::Interrupt) => seat.working_at = None,
            _ => {
                seat.working_at =
                    seat.working_at.filter(|&at| now.since(at) < STAMP_GRAIN).or(Some(now));
            }
        }
        self.0.drain(..self.0.len().saturating_sub(MAX_SEATS - 1));
        self.0.push(seat);
    }

    /// The conversation of a tool server that was told `first` as it started. After a resume it
    /// may have been told an id that no hook ever saw.
    pub(crate) fn current(&self, first: Option<&str>) -> Option<&str> {
        let own = self.0.iter().rfind(|seat| Some(seat.first.as_str()) == first);
        own.or(self.0.last()).map(|seat| seat.current.as_str())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What this client's hooks call the conversation that it knows by this id.
    pub(crate) fn own_name(&self, native_id: &str) -> String {
        let is_named = |name: &&String| {
            name.strip_prefix(native_id)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(GUEST))
        };
        self.0
            .iter()
            .map(|seat| &seat.current)
            .rfind(is_named)
            .map_or(native_id, String::as_str)
            .to_owned()
    }

    pub(crate) fn memory(&self, native_id: &str) -> HookMemory {
        self.seat(native_id).map(|seat| seat.memory.clone()).unwrap_or_default()
    }

    /// Whether a turn has begun that no hook has ended, however long it has been silent.
    pub(crate) fn is_in_turn(&self, native_id: &str) -> bool {
        self.seat(native_id).is_some_and(|seat| seat.working_at.is_some())
    }

    pub(crate) fn conversations(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|seat| !seat.ended).map(|seat| seat.current.as_str())
    }

    fn seat(&self, native_id: &str) -> Option<&Seat> {
        self.0.iter().find(|seat| seat.current == native_id)
    }

    /// The conversation whose session this one has yet to be handed.
    pub(crate) fn cleared(&self, native_id: &str) -> Option<&str> {
        self.seat(native_id)?.cleared.as_deref()
    }

    pub(crate) fn folder(&self, native_id: &str) -> Option<&Path> {
        self.seat(native_id)?.folder.as_deref()
    }

    pub(crate) fn has_closed(&self, native_id: &str) -> bool {
        self.seat(native_id).is_some_and(|seat| seat.closed)
    }

    /// `None` for a conversation that the client does not have.
    pub(crate) fn activity(&self, native_id: &str) -> Option<Activity> {
        let seat = self.seat(native_id)?;
        Some(match seat.working_at {
            _ if seat.ended => Activity::Ended,
            Some(at) if SystemClock.now().since(at) < LONGEST_SILENCE => Activity::Working,
            _ => Activity::Idle,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(events: &[(&str, &str, bool)], now: Timestamp) -> Seats {
        let mut seats = Seats::default();
        for &(name, id, replaces) in events {
            let mut event = HookEvent::new(Dialect::Claude, name, id);
            event.replaces = replaces;
            seats.note(&event, now);
        }
        seats
    }

    #[test]
    fn conversations_side_by_side_keep_their_own_tool_servers() {
        let starts = [
            ("SessionStart", "a", false),
            ("SessionStart", "b", false),
            ("SessionStart", "c", true),
        ];
        let seats = after(&starts, SystemClock.now());
        assert_eq!([seats.current(Some("a")), seats.current(Some("b"))], [Some("a"), Some("c")]);
    }

    #[test]
    fn a_late_end_does_not_bring_a_cleared_conversation_back() {
        let events =
            [("SessionStart", "a", false), ("SessionStart", "b", true), ("SessionEnd", "a", false)];
        assert_eq!(after(&events, SystemClock.now()).current(None), Some("b"));
    }

    #[test]
    fn a_turn_that_was_interrupted_ends_by_itself() {
        let prompt = [("UserPromptSubmit", "a", false)];
        assert_eq!(after(&prompt, SystemClock.now()).activity("a"), Some(Activity::Working));
        let long_ago = SystemClock.now() - LONGEST_SILENCE;
        assert_eq!(after(&prompt, long_ago).activity("a"), Some(Activity::Idle));
    }
}
