//! Schedules. A slot is counted, its prompt is stored and the grid moves on, all in one commit.

pub(crate) mod records;
pub(crate) mod slots;
mod tool;

use std::time::Duration;

use relay_protocol::{
    CancelSchedule, CreateSchedule, Done, Error, ErrorCode, EventKind, ListSchedules, MessageKind,
    ReceiptState, Role, Schedule, ScheduleChange, Schedules, SessionId, Standing, make,
};

use self::records::ScheduleRecord;
use crate::{
    Result,
    features::{
        approvals,
        approvals::Purpose,
        discovery::selections,
        mail,
        mail::{Admitted, Exemption, receipts},
        scopes,
        scopes::machine::Occasion,
        sessions,
        sessions::records::SessionRecord,
        usage,
    },
    frame::{Actor, Feature, Input, OrSkip, PAGE, Rewind, Rule, Timed, Tx, guard, kinds},
    host::Action,
    limits::{LABEL_CHARS, SCHEDULE_AHEAD_SECONDS, seconds},
    port::{Access, Index},
    text::quote,
    view::Record,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![ScheduleRecord: timed], tools: &[tool::TOOL], ..Feature::EMPTY };

const SIDES: [&Index; 2] = [ScheduleRecord::BY_TARGET, ScheduleRecord::BY_SETTER];

fn interval(every_minutes: Option<u32>) -> Option<Duration> {
    every_minutes.map(|minutes| seconds(minutes) * 60)
}

fn emit(tx: &mut Tx<'_>, schedule: &Schedule, change: ScheduleChange, slots: u64) {
    let Schedule { id: schedule_id, session_id, setter_id, .. } = schedule.clone();
    tx.emit(EventKind::ScheduleChanged { schedule_id, session_id, setter_id, change, slots });
}

fn end(tx: &mut Tx<'_>, record: &ScheduleRecord) {
    tx.remove(record);
    emit(tx, &record.schedule, ScheduleChange::Ended, 0);
}

async fn on_side(
    tx: &mut Tx<'_>,
    side: &'static Index,
    session: &SessionId,
) -> Result<Vec<ScheduleRecord>> {
    Ok(tx.scan(ScheduleRecord::by(side, session, tx.limits.schedules)).await?.records)
}

async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<ScheduleRecord>> {
    let mut records = on_side(tx, ScheduleRecord::BY_TARGET, session).await?;
    let set = on_side(tx, ScheduleRecord::BY_SETTER, session).await?;
    records.extend(set.into_iter().filter(|record| record.schedule.session_id != *session));
    Ok(records)
}

pub(crate) async fn end_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    of_session(tx, session).await?.iter().for_each(|record| end(tx, record));
    Ok(())
}

/// A slot has come, and perhaps many have while no relay was running.
async fn reach_slot(tx: &mut Tx<'_>, mut record: ScheduleRecord) -> Result<()> {
    // It was set for a session that had already gone, and that has not come back.
    if tx.need_shared::<SessionRecord>(&record.schedule.session_id).await?.lapsed {
        end(tx, &record);
        return Ok(());
    }
    // It would otherwise go on adding to the workspace with no call that could be refused.
    if usage::is_spent(tx) {
        end(tx, &record);
        let id = &record.schedule.id;
        let text = format!("Your schedule {id} has ended, since this workspace is at its quota.");
        let setter = &record.schedule.setter_id;
        return mail::notify(tx, setter, text, Exemption::Schedule).await.map(drop);
    }
    let schedule = &mut record.schedule;
    let (slots, next_at) =
        slots::passed(schedule.next_at.unwrap_or(tx.now), interval(schedule.every_minutes), tx.now);
    schedule.waiting_slots = schedule.waiting_slots.saturating_add(slots);
    schedule.next_at = next_at;
    emit(tx, schedule, ScheduleChange::Due, slots);
    fire(tx, record).await
}

/// Fires the schedules that were held for want of a word from a person to their setter.
pub(crate) async fn release(tx: &mut Tx<'_>, setter: &SessionId) -> Result<()> {
    for record in on_side(tx, ScheduleRecord::BY_SETTER, setter).await? {
        if record.schedule.held {
            fire(tx, record).await?;
        }
    }
    Ok(())
}

/// Stores one prompt for all the slots that are waiting, unless something holds it back.
async fn fire(tx: &mut Tx<'_>, mut record: ScheduleRecord) -> Result<()> {
    let Schedule { id, session_id, setter_id, .. } = record.schedule.clone();
    if let Some(last) = &record.last_prompt
        && receipts::find(tx, &session_id, last)
            .await?
            .is_some_and(|r| r.state == ReceiptState::Queued)
    {
        tx.put(record);
        return Ok(());
    }
    let target: SessionRecord = tx.need(&session_id).await?;
    let setter: SessionRecord = tx.need(&setter_id).await?;
    if target.id != setter.id {
        let occasion = Occasion { from_verified_person: record.setter_verified, reply: false };
        if !scopes::decide(tx, &setter, &target, occasion).await?.passes() {
            end(tx, &record);
            let text = format!(
                "Your schedule {id} has ended, since you may no longer prompt its session."
            );
            return mail::notify(tx, &setter_id, text, Exemption::Schedule).await.map(drop);
        }
        let is_supervised = record.is_supervised || tx.limits.approvals;
        if is_supervised && !approvals::count_firing(tx, setter).await? {
            if !std::mem::replace(&mut record.schedule.held, true) {
                emit(tx, &record.schedule, ScheduleChange::Held, 0);
            }
            tx.put(record);
            return Ok(());
        }
    }
    // A hook only offers a prompt, so the old ones would otherwise pile up as pending.
    end_last_prompt(tx, &record, Standing::Superseded).await?;
    let mut prompt = mail::draft(tx, MessageKind::Prompt, prompt_text(&record));
    prompt.hops = record.hops;
    prompt.crossings = record.crossings;
    prompt.subject.clone_from(&record.schedule.title);
    let prompt = Admitted::exempt(prompt, target, Exemption::Schedule);
    record.last_prompt = Some(mail::store(tx, prompt).await?.message_id);
    let slots = std::mem::take(&mut record.schedule.waiting_slots);
    record.schedule.held = false;
    emit(tx, &record.schedule, ScheduleChange::Fired, slots);
    match record.schedule.next_at {
        Some(_) => tx.put(record),
        None => end(tx, &record),
    }
    Ok(())
}

/// Takes a schedule's last prompt out of the inbox, if it is still pending.
async fn end_last_prompt(
    tx: &mut Tx<'_>,
    record: &ScheduleRecord,
    standing: Standing,
) -> Result<()> {
    let target = &record.schedule.session_id;
    if let Some(last) = &record.last_prompt
        && receipts::find(tx, target, last).await?.is_some_and(|receipt| receipt.pending)
        && let Some(last) = mail::by_id(tx, last).await.or_skip()?
    {
        mail::end(tx, last, standing).await?;
    }
    Ok(())
}

fn prompt_text(record: &ScheduleRecord) -> String {
    let Schedule { id, text, waiting_slots, .. } = &record.schedule;
    let passed = match waiting_slots {
        0 | 1 => String::new(),
        slots => format!(" {slots} slots have passed since its last prompt."),
    };
    format!(
        "The relay is firing {id}, which {} set.{passed} It says: {}",
        record.setter,
        quote(text)
    )
}

impl Rule for CreateSchedule {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.text("text", &mut self.text, input.limits.message_chars)?;
        input.range(
            "every_minutes",
            self.every_minutes,
            input.limits.min_interval_minutes.max(1)..=10_080,
        )?;
        if self.at.is_none() && self.every_minutes.is_none() {
            return Err(Error::invalid(
                "at",
                "or every_minutes is needed, such as 2027-03-01T09:00:00Z or 60",
            ));
        }
        input.optional("title", &mut self.title, LABEL_CHARS)?;
        input.ids("session", &self.session)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Schedule> {
        let first = self.at.unwrap_or(tx.now + interval(self.every_minutes).unwrap_or_default());
        if first <= tx.now || first.since(tx.now) > seconds(SCHEDULE_AHEAD_SECONDS) {
            let days = SCHEDULE_AHEAD_SECONDS / 86_400;
            return Err(Error::invalid(
                "at",
                format_args!("takes a time within {days} days after {}, which is now", tx.now),
            ));
        }
        let setter = actor.session(tx).await?;
        let target = selections::own_or_promptable(tx, actor, self.session.as_ref()).await?;
        for (side, session) in SIDES.into_iter().zip([&target, &setter]) {
            let max = tx.limits.schedules;
            if on_side(tx, side, &session.id).await?.len() >= max {
                return Err(Error::new(
                    ErrorCode::Limit,
                    format!("{} has {max} schedules; cancel one", session.handle),
                ));
            }
        }
        let subject = self.title.as_deref();
        let prompt =
            Action::Message { kind: MessageKind::Prompt, subject, text: &self.text, data: None };
        guard::ask(tx, actor.session_id(), std::slice::from_ref(&target), prompt).await?;
        mail::charge_ahead(tx, actor, &target).await?;
        let schedule = make!(Schedule {
            id: tx.host.new_id("sch"),
            session_id: target.id.clone(),
            setter_id: setter.id.clone(),
            title: self.title.clone(),
            text: self.text.clone(),
            next_at: Some(first),
            every_minutes: self.every_minutes,
            waiting_slots: 0,
            held: false,
            redacted: tx.redacted,
        });
        emit(tx, &schedule, ScheduleChange::Created, 0);
        let (hops, crossings) = mail::next_hops(tx, actor).await?;
        let member = target.member;
        let setter_verified = actor.verified;
        tx.put(ScheduleRecord {
            schedule: schedule.clone(),
            member,
            setter: setter.handle,
            setter_verified,
            is_supervised: tx.limits.approvals,
            hops,
            crossings,
            last_prompt: None,
        });
        if target.id != setter.id {
            let at = self.at.map(|at| format!(" at {at}")).unwrap_or_default();
            let every =
                self.every_minutes.map(|n| format!(" every {n} minutes")).unwrap_or_default();
            let words = &format!("prompt {}{at}{every} with", target.handle);
            approvals::count_prompt(tx, actor, Purpose { words, prompt: Some(&self.text) }).await?;
        }
        Ok(schedule)
    }
}

async fn is_concerned(tx: &mut Tx<'_>, actor: &Actor, record: &ScheduleRecord) -> Result<bool> {
    let Schedule { session_id, setter_id, .. } = &record.schedule;
    Ok(actor.oversees(&record.member)
        || !sessions::own_or_overseen(tx, actor, vec![session_id, setter_id]).await?.is_empty())
}

impl Rule for CancelSchedule {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("schedule_id", &self.schedule_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        if let Some(record) = tx.get(&self.schedule_id).await?
            && is_concerned(tx, actor, &record).await?
        {
            end_last_prompt(tx, &record, Standing::Withdrawn).await?;
            end(tx, &record);
            return Ok(Done::default());
        }
        let message =
            format!("you have no schedule {}; list them", quote(self.schedule_id.as_str()));
        Err(Error::new(ErrorCode::NotFound, message))
    }
}

impl Rule for ListSchedules {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Schedules> {
        let records = if actor.administers(Role::Member) {
            tx.scan_all(ScheduleRecord::under((), PAGE)).await?.records
        } else {
            of_session(tx, actor.own_id()?).await?
        };
        let mut schedules = Vec::new();
        for record in records {
            if is_concerned(tx, actor, &record).await.or_skip()? {
                schedules.push(record.schedule);
            }
        }
        schedules.sort_by_key(|schedule| schedule.next_at);
        Ok(make!(Schedules { schedules }))
    }
}

impl Timed for ScheduleRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        reach_slot(tx, self).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        // A series keeps to its grid. A single firing was set for a time, and not for a span, so it stays.
        let schedule = &mut self.schedule;
        if let (Some(at), Some(every)) = (schedule.next_at, interval(schedule.every_minutes)) {
            let (slots, at) = slots::earlier(at, every, rewind.now, rewind.by);
            schedule.waiting_slots = schedule.waiting_slots.saturating_sub(slots);
            schedule.next_at = Some(at);
        }
    }
}
