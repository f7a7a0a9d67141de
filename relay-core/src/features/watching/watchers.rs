//! Watchers: bringing events to those who subscribe, and turning them into notices.

use std::collections::BTreeSet;

use relay_protocol::{Presence, SessionId, WatchEvent};

use super::{
    machine::{Lines, Observation, Worker},
    records::{WatchLink, Watcher},
};
use crate::{
    Result,
    features::{
        mail::{topics, topics::Topic},
        pairs::machine::{every_session_beside, is_remote},
        scopes,
        scopes::machine::Occasion,
        seams, sessions,
        sessions::{liveness, records::SessionRecord},
    },
    frame::{OrSkip, PAGE, Rewind, Timed, Tx, unless_damaged},
    view::Record,
};

pub(crate) async fn of(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<Watcher> {
    Ok(tx.get(&session.id).await?.unwrap_or_else(|| Watcher {
        session: session.id.clone(),
        member: session.member.clone(),
        watch: Default::default(),
        verified: false,
        due_at: None,
        links: Vec::new(),
        told: Lines::default(),
        restarting: false,
    }))
}

/// Scope is checked as each event happens, so a subscription never outlasts the right to it.
pub(crate) async fn may_watch(
    tx: &mut Tx<'_>,
    watcher: &Watcher,
    subject: &SessionRecord,
) -> Result<bool> {
    let own: SessionRecord = tx.need(&watcher.session).await?;
    if !watcher.verified && seams::is_locked_to(tx, &own, subject).await? {
        return Ok(false);
    }
    let occasion = Occasion { from_verified_person: watcher.verified, reply: false };
    let reaches = scopes::decide(tx, &own, subject, occasion).await?.passes();
    Ok(own.id != subject.id && (reaches || scopes::is_above(tx, &own.id, subject).await?))
}

async fn linked(tx: &mut Tx<'_>, targets: &[&str]) -> Result<Vec<Watcher>> {
    let scans: Vec<_> = targets.iter().map(|&target| WatchLink::under(target, PAGE)).collect();
    tx.prefetch(scans.iter().cloned().map(Into::into).collect::<Vec<_>>()).await?;
    let mut ids = BTreeSet::new();
    let mut watchers = Vec::new();
    for scan in scans {
        ids.extend(tx.scan_all(scan).await?.records.into_iter().map(|link| link.watcher));
    }
    for id in &ids {
        // One damaged watcher must not stop the session that it watches from reporting.
        watchers.extend(tx.get::<Watcher>(id).await.or_skip()?);
    }
    Ok(watchers)
}

/// Tells a session's watchers of something that it did, except those in `informed`.
pub(crate) async fn announce(
    tx: &mut Tx<'_>,
    subject: &SessionRecord,
    event: WatchEvent,
    text: &str,
    informed: &[SessionId],
) -> Result<()> {
    for watcher in linked(tx, &[subject.id.as_str(), WatchLink::ALL]).await? {
        if !informed.contains(&watcher.session) {
            unless_damaged!(tx, announce_to(tx, watcher, subject, event, text));
        }
    }
    Ok(())
}

async fn announce_to(
    tx: &mut Tx<'_>,
    mut watcher: Watcher,
    subject: &SessionRecord,
    event: WatchEvent,
    text: &str,
) -> Result<()> {
    if !may_watch(tx, &watcher, subject).await? {
        return Ok(());
    }
    if is_remote(&watcher.session) {
        return Box::pin(seams::announce_across(tx, &watcher, subject, event, text)).await;
    }
    // Replies, errors, output and a person's answers stay within their member's sessions.
    let private = watcher.member != subject.member && event != WatchEvent::QuestionAsked;
    let about = Some((&subject.id, &subject.handle));
    let text = if private { "" } else { text };
    let observation = Observation { event, about, text, at: tx.now };
    if watcher.watch.observe(&observation, tx.now, tx.limits) {
        store(tx, watcher).await?;
    }
    Ok(())
}

pub(crate) async fn announce_restart(tx: &mut Tx<'_>, text: &str) -> Result<()> {
    let observation =
        Observation { event: WatchEvent::RelayRestarted, about: None, text, at: tx.now };
    for mut watcher in linked(tx, &[WatchLink::RELAY]).await? {
        // Left out of this one, or a session that restarts the relay on hearing of it would loop.
        watcher.restarting =
            !watcher.restarting && watcher.watch.observe(&observation, tx.now, tx.limits);
        unless_damaged!(tx, store(tx, watcher));
    }
    Ok(())
}

/// A turn has ended, so a restart that the session had been told of is behind it.
pub(crate) async fn finish_restart(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    if let Some(watcher) = tx.get::<Watcher>(session).await?.filter(|watcher| watcher.restarting)
        && !watcher.watch.holds(WatchEvent::RelayRestarted)
        && topics::queued(tx, session, &Topic::Subscriptions).await?.is_none()
    {
        store(tx, Watcher { restarting: false, ..watcher }).await?;
    }
    Ok(())
}

/// Lets a session's watchers know that it has started or stopped working.
pub(crate) async fn note_work(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    let every = every_session_beside(&session.id);
    let every = every.as_ref().map_or(WatchLink::ALL, SessionId::as_str);
    for watcher in linked(tx, &[session.id.as_str(), every]).await? {
        unless_damaged!(tx, note_work_to(tx, watcher, session));
    }
    Ok(())
}

async fn note_work_to(
    tx: &mut Tx<'_>,
    mut watcher: Watcher,
    session: &SessionRecord,
) -> Result<()> {
    let busy = session.is_working() && may_watch(tx, &watcher, session).await?;
    set_busy(tx, &mut watcher, session, busy).await?;
    store(tx, watcher).await
}

/// Notes whether a watched session is at work. The death of one that is must be noticed soon.
pub(crate) async fn set_busy(
    tx: &mut Tx<'_>,
    watcher: &mut Watcher,
    session: &SessionRecord,
    busy: bool,
) -> Result<()> {
    watcher.watch.set_busy(&session.id, busy);
    if busy {
        liveness::watch(tx, session).await?;
    }
    Ok(())
}

/// The sessions at work that a watcher's subscriptions cover, and that it may watch.
pub(crate) async fn covered_workers(
    tx: &mut Tx<'_>,
    watcher: &Watcher,
) -> Result<Vec<SessionRecord>> {
    let mut workers = Vec::new();
    for session in sessions::live(tx).await?.sessions {
        let is_covered = watcher.watch.subscriptions.iter().any(|it| it.covers(&session.id));
        if is_covered && session.is_working() && may_watch(tx, watcher, &session).await? {
            workers.push(session);
        }
    }
    Ok(workers)
}

/// The sessions at work that someone is watching.
pub(crate) async fn watched_workers(tx: &mut Tx<'_>) -> Result<Vec<SessionId>> {
    let watchers = tx.scan_all(Watcher::under((), PAGE)).await?.records;
    Ok(watchers.into_iter().flat_map(|watcher| watcher.watch.busy.into_keys()).collect())
}

/// A watcher's time has come.
pub(crate) async fn tick(tx: &mut Tx<'_>, id: &SessionId) -> Result<()> {
    // First, since a death changes the watcher too.
    for busy in tx.need::<Watcher>(id).await?.watch.busy.keys() {
        if let Some(mut session) = tx.get(busy).await.or_skip()? {
            sessions::notice_death(tx, &mut session).await?;
        }
    }
    let Some(mut watcher) = tx.get::<Watcher>(id).await? else { return Ok(()) };
    let mut workers = Vec::new();
    for busy in watcher.watch.busy.clone().into_keys() {
        match tx.get::<SessionRecord>(&busy).await.or_skip()? {
            Some(session) if session.is_working() && may_watch(tx, &watcher, &session).await? => {
                workers.push(Worker {
                    progress_at: session.activity.progress_at.unwrap_or(session.last_seen),
                    // Silence from a relay that cannot be reached is no stall.
                    needs_input: session.activity.needs_input
                        || session.told_presence() == Some(Presence::Offline),
                    id: session.id,
                    handle: session.handle,
                });
            }
            _ => watcher.watch.set_busy(&busy, false),
        }
    }
    watcher.watch.tick(&workers, tx.now, tx.limits);
    store(tx, watcher).await
}

pub(crate) async fn end(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    match tx.get::<Watcher>(&session.id).await? {
        Some(watcher) => store(tx, Watcher { watch: Default::default(), ..watcher }).await,
        None => Ok(()),
    }
}

/// Delivers what is due, and brings the watcher's links and row in line with its state.
pub(crate) async fn store(tx: &mut Tx<'_>, mut watcher: Watcher) -> Result<()> {
    watcher.watch.review(tx.now);
    if let Some(lines) = watcher.watch.take_due(tx.now) {
        deliver(tx, &mut watcher, lines).await?;
    }
    let watched_across = watcher.links.iter().any(is_remote);
    relink(tx, &mut watcher);
    if watched_across || watcher.links.iter().any(is_remote) {
        Box::pin(seams::watching_across_changed(tx, &watcher)).await?;
    }
    watcher.due_at = watcher.watch.next_due(tx.now);
    if watcher.watch.subscriptions.is_empty() && watcher.watch.parcels.is_empty() {
        tx.remove(&watcher);
    } else {
        tx.put(watcher);
    }
    Ok(())
}

fn relink(tx: &mut Tx<'_>, watcher: &mut Watcher) {
    let mut targets = BTreeSet::new();
    for subscription in &watcher.watch.subscriptions {
        if subscription.all {
            targets.insert(WatchLink::ALL.to_owned());
        } else {
            targets.extend(subscription.sessions.iter().map(SessionId::to_string));
        }
        if subscription.events.contains(&WatchEvent::RelayRestarted) {
            targets.insert(WatchLink::RELAY.to_owned());
        }
    }
    let before = BTreeSet::from_iter(watcher.links.drain(..));
    for target in before.difference(&targets) {
        tx.delete::<WatchLink>((target, &watcher.session));
    }
    for target in targets.difference(&before) {
        tx.put(WatchLink { target: target.clone(), watcher: watcher.session.clone() });
    }
    watcher.links.extend(targets);
}

async fn deliver(tx: &mut Tx<'_>, watcher: &mut Watcher, lines: Lines) -> Result<()> {
    let to = &watcher.session;
    // What an earlier notice lists is forgotten with the watcher's last subscription.
    if watcher.told.len() > 0
        && let Some(mut notice) = topics::growing(tx, to, &Topic::Subscriptions).await?
    {
        watcher.told.absorb(lines);
        notice.text = notice_text(&watcher.told);
        topics::rewrite(tx, to, notice);
        return Ok(());
    }
    watcher.told = lines;
    topics::tell(tx, to, &Topic::Subscriptions, notice_text(&watcher.told)).await
}

fn notice_text(lines: &Lines) -> String {
    let mut text = "The relay reports, for your subscriptions:".to_owned();
    lines.listed.iter().for_each(|line| text.extend(["\n- ", &line.text]));
    if lines.more > 0 {
        text += &format!("\nAnd {} more.", lines.more);
    }
    text
}

impl Timed for Watcher {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        tick(tx, &self.session).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.watch.rewind(rewind);
        self.due_at = self.watch.next_due(rewind.now);
    }
}
