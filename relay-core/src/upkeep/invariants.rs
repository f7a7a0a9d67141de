//! What holds between the records of a sound workspace.

use std::collections::BTreeMap;

use relay_protocol::{
    Attachment, AuditRow, Event, EventKind, JobId, JobStatus, MemberId, Role, SessionId,
    SessionState, Standing, Timestamp, UserQuestion,
};

use super::doctor::{Doctor, Findings};
use crate::{Result, records::*};

pub(super) async fn check(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    sessions(doctor, head).await?;
    members(doctor, head).await?;
    mail(doctor, head).await?;
    work(doctor, head).await?;
    jobs(doctor, head).await?;
    attachments(doctor).await?;
    effects(doctor).await?;
    teams(doctor, head).await?;
    attention(doctor).await?;
    pairs(doctor, head).await?;
    log(doctor, head).await
}

/// What has a time needs its timer, or it would never end.
fn needs_timer(it: &mut Findings, due_at: Timestamp, timer: Timer) {
    it.needs::<TimerRecord>(TimerRecord::key(due_at, &timer));
}

/// A session that a retention may remove before the record that names it.
fn names_session(it: &mut Findings, head: &HeadState, id: &SessionId) {
    if !head.has_pruned_sessions {
        it.needs::<SessionRecord>(id);
    }
}

async fn sessions(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut handle = None;
    let mut agents = BTreeMap::<MemberId, u32>::new();
    let session = |session: SessionRecord, it: &mut Findings| {
        it.needs::<MemberRecord>(&session.member);
        if let Some(key) = &session.key {
            it.needs::<Credential>(key);
        }
        if let Some(native_id) = &session.native_id {
            it.needs::<Binding>((&session.member, &session.harness, native_id));
        }
        if let Some(waker) = session.waker() {
            needs_timer(it, waker.until, Timer::Waker(session.id.clone()));
        }
        let shared = handle.replace(session.handle.clone()).as_ref() == Some(&session.handle);
        it.require(!shared, "has another session's handle");
        let counts = session.is_agent() && !session.is_closed();
        *agents.entry(session.member).or_default() += u32::from(counts);
    };
    doctor.each_by(SessionRecord::BY_HANDLE, session).await?;
    let member = |member: MemberRecord, it: &mut Findings| {
        let said = member.agents;
        let found = agents.get(&member.id).copied().unwrap_or(0);
        it.require(said == found, format_args!("counts {said} agent sessions, but has {found}"));
        it.require(
            !member.revoked || found == 0 || head.next_timer == Some(Timer::at_once()),
            "is revoked, but has sessions that are not closed",
        );
    };
    doctor.each(member).await?;
    doctor.each(|binding: Binding, it| names_session(it, head, &binding.fence.session)).await?;
    let selection = |selection: SelectionRecord, it: &mut Findings| {
        names_session(it, head, &selection.session);
        names_session(it, head, &selection.target);
    };
    doctor.each(selection).await
}

async fn members(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut owners = 0;
    let member = |member: MemberRecord, it: &mut Findings| {
        owners += u32::from(member.role == Role::Owner);
        it.needs::<SessionRecord>(&member.session);
        member.tokens.iter().for_each(|token| it.needs::<Credential>(token));
    };
    doctor.each(member).await?;
    if owners != 1 {
        doctor.report("members", format!("has {owners} owners, not one"));
    }
    let credential = |credential: Credential, it: &mut Findings| match &credential.grants {
        Grants::Agents(member) | Grants::Person(member) => it.needs::<MemberRecord>(member),
        Grants::Session(_, fence) => names_session(it, head, &fence.session),
        Grants::Spawn(session) => it.needs::<SessionRecord>(session),
        Grants::Invitation(id) => it.needs::<InvitationRecord>(id),
        Grants::Pair { relay, .. } => it.needs::<PairRecord>(relay),
    };
    doctor.each(credential).await?;
    let invitation = |invitation: InvitationRecord, it: &mut Findings| {
        it.needs::<Credential>(&invitation.code);
        needs_timer(it, invitation.expires_at, Timer::Invitation(invitation.id));
    };
    doctor.each(invitation).await
}

async fn mail(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut pending = BTreeMap::<SessionId, u32>::new();
    let receipt = |receipt: ReceiptRecord, it: &mut Findings| {
        it.needs::<MessageRecord>(receipt.seq);
        let due = receipt.duty.is_pending_at(receipt.state);
        it.require(due || !receipt.pending, format_args!("is pending though {}", receipt.state));
        if !pending.contains_key(&receipt.session) {
            it.needs::<Mailbox>(&receipt.session);
        }
        *pending.entry(receipt.session).or_default() += u32::from(receipt.pending);
    };
    doctor.each(receipt).await?;
    let mailbox = |mailbox: Mailbox, it: &mut Findings| {
        it.needs::<SessionRecord>(&mailbox.session);
        let said = mailbox.pending;
        let found = pending.get(&mailbox.session).copied().unwrap_or(0);
        it.require(said == found, format_args!("counts {said} pending messages, but has {found}"));
    };
    doctor.each(mailbox).await?;
    let message = |message: MessageRecord, it: &mut Findings| {
        it.require(message.seq <= head.last_message, "is numbered past the head's last message");
        it.require(MessageRecord::seq_of(&message.id) == Some(message.seq), "has another's id");
        if let Some(sender) = message.sender() {
            it.needs::<Mailbox>(sender);
        }
        message.to.iter().for_each(|to| it.needs::<ReceiptRecord>((to, message.seq)));
        if message.task.is_none() {
            needs_attachments(it, &message.attachments);
        }
        if message.standing == Standing::Current {
            message.roots.iter().for_each(|&root| it.needs::<DecisionHead>((root, message.seq)));
        }
    };
    doctor.each(message).await?;
    doctor.each(|decision: DecisionHead, it| it.needs::<MessageRecord>(decision.seq)).await
}

async fn work(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let claim = |claim: ClaimRecord, it: &mut Findings| {
        it.needs::<SessionRecord>(&claim.session);
        it.require(claim.fence <= head.last_fence(), "has a fence past the head's last");
        match &claim.job {
            Some(job) => needs_job(it, job),
            None => needs_timer(it, claim.expires_at, Timer::Claim(claim.session, claim.resource)),
        }
    };
    doctor.each(claim).await?;
    let task = |task: TaskRecord, it: &mut Findings| {
        it.needs::<SessionRecord>(&task.coordinator.session);
        it.needs::<SessionRecord>(&task.peer.session);
        it.needs::<StepRecord>((&task.id, task.version));
        if task.status.is_active() {
            needs_timer(it, task.deadline, Timer::Deadline(task.id));
        }
    };
    doctor.each(task).await?;
    let step = |step: StepRecord, it: &mut Findings| match step.entry.version {
        0 | 1 => it.needs::<TaskRecord>(&step.task),
        version => it.needs::<StepRecord>((&step.task, version - 1)),
    };
    doctor.each(step).await
}

fn needs_job(it: &mut Findings, id: &JobId) {
    it.needs::<JobRecord>(JobRecord::seq_of(id).unwrap_or(0));
}

fn needs_attachments(it: &mut Findings, attachments: &[Attachment]) {
    attachments.iter().for_each(|attachment| it.needs::<AttachmentRecord>(attachment.id.as_str()));
}

async fn jobs(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let backlog = head.backlog();
    let mut unfinished = 0;
    let job = |job: JobRecord, it: &mut Findings| {
        unfinished += u32::from(!job.status.is_finished());
        it.require(job.seq <= backlog.last_job, "is numbered past the head's last job");
        job.author_id().into_iter().for_each(|id| it.needs::<SessionRecord>(id));
        job.taker.iter().for_each(|id| names_session(it, head, id));
        needs_attachments(it, &job.attachments);
        let is_held = job.taker.is_some() && job.due_at.is_some();
        it.require(
            job.status != JobStatus::Taken || is_held,
            "is taken, with no taker or no lease",
        );
        if job.status == JobStatus::Waiting {
            it.require(!job.waiting_for.is_empty(), "is waiting for nothing");
            for earlier in job.waiting_for.iter().filter_map(JobRecord::seq_of) {
                it.needs::<Dependency>((earlier, job.seq));
            }
        }
        if let Some(at) = job.due_at {
            needs_timer(it, at, Timer::Job(job.id));
        }
    };
    doctor.each(job).await?;
    let dependency = |dependency: Dependency, it: &mut Findings| {
        it.needs::<JobRecord>(dependency.earlier);
        it.needs::<JobRecord>(dependency.later);
    };
    doctor.each(dependency).await?;
    let mut seekers = 0;
    let seeker = |seeker: Seeker, it: &mut Findings| {
        seekers += 1;
        it.needs::<SessionRecord>(&seeker.session);
    };
    doctor.each(seeker).await?;
    for (what, said, found) in [
        ("unfinished jobs", backlog.unfinished, unfinished),
        ("seekers of jobs", backlog.seekers, seekers),
    ] {
        if said != found {
            doctor.report("head", format!("counts {said} {what}, but has {found}"));
        }
    }
    doctor.each(|edits: RecentEdits, it| it.needs::<SessionRecord>(&edits.session)).await?;
    doctor.each(|news: JobNews, it| it.needs::<SessionRecord>(&news.session)).await
}

async fn attachments(doctor: &mut Doctor) -> Result<()> {
    let attachment = |AttachmentRecord { attachment, owner }, it: &mut Findings| {
        for number in AttachmentPart::numbers(&attachment) {
            it.needs::<AttachmentPart>((attachment.id.as_str(), number));
        }
        match owner {
            AttachmentOwner::Message(id) => {
                it.needs::<MessageRecord>(MessageRecord::seq_of(&id).unwrap_or(0));
            }
            AttachmentOwner::Task(id) => it.needs::<TaskRecord>(&id),
            AttachmentOwner::Job(id) => needs_job(it, &id),
        }
    };
    doctor.each(attachment).await?;
    doctor
        .each(|part: AttachmentPart, it| it.needs::<AttachmentRecord>(part.attachment.as_str()))
        .await?;
    doctor.each(|data: SessionData, it| it.needs::<SessionRecord>(&data.session)).await
}

async fn effects(doctor: &mut Doctor) -> Result<()> {
    let effect = |effect: EffectRecord, it: &mut Findings| {
        it.needs::<SessionRecord>(&effect.session);
        needs_timer(it, effect.until, Timer::Effect(effect.id));
    };
    doctor.each(effect).await?;
    let wakes = |wakes: WakeState, it: &mut Findings| {
        if let Some(effect) = &wakes.effect {
            it.needs::<EffectRecord>(effect);
        }
        if let Some(at) = wakes.retry_at {
            needs_timer(it, at, Timer::Wake(wakes.session));
        }
    };
    doctor.each(wakes).await
}

async fn teams(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut parents = BTreeMap::new();
    let session = |session: SessionRecord, it: &mut Findings| {
        let Place { parent, spawn, .. } = session.place();
        if let Some(parent) = parent {
            it.needs::<SessionRecord>(parent);
            let mut ancestors = std::iter::successors(Some(parent), |&id| parents.get(id));
            // The link that would close a ring is never recorded, so this walk always ends.
            let ring = ancestors.any(|id| *id == session.id);
            it.require(!ring, "is its own ancestor");
            parents.extend((!ring).then(|| (session.id.clone(), parent.clone())));
        }

        if let Some(origin) = spawn.as_ref().filter(|_| session.state == SessionState::Starting) {
            if let Some(grant) = &origin.grant {
                it.needs::<Credential>(grant);
            }
            needs_timer(it, origin.join_by, Timer::Join(session.id.clone()));
        }
    };
    doctor.each(session).await?;
    let group = |group: GroupRecord, it: &mut Findings| {
        group.head.iter().chain(&group.order).for_each(|id| it.needs::<SessionRecord>(id));
    };
    doctor.each(group).await?;
    let approval = |record: ApprovalRecord, it: &mut Findings| {
        it.needs::<SessionRecord>(&record.approval.session_id);
        needs_timer(it, record.expires_at, Timer::Approval(record.approval.id));
    };
    doctor.each(approval).await?;
    let row = |row: AuditRow, it: &mut Findings| {
        it.require(row.seq <= head.last_audit(), "is numbered past the head's last audit row");
    };
    doctor.each(row).await
}

async fn attention(doctor: &mut Doctor) -> Result<()> {
    let background = |record: BackgroundRecord, it: &mut Findings| {
        it.needs::<SessionRecord>(&record.session);
        if let Some(at) = record.drop_at {
            needs_timer(it, at, Timer::Output(record.session, record.task.id));
        }
    };
    doctor.each(background).await?;
    let watcher = |watcher: Watcher, it: &mut Findings| {
        it.needs::<SessionRecord>(&watcher.session);
        watcher.links.iter().for_each(|target| it.needs::<WatchLink>((target, &watcher.session)));
        if let Some(at) = watcher.due_at {
            needs_timer(it, at, Timer::Watcher(watcher.session));
        }
    };
    doctor.each(watcher).await?;
    doctor.each(|link: WatchLink, it| it.needs::<Watcher>(&link.watcher)).await?;
    let schedule = |ScheduleRecord { schedule, .. }, it: &mut Findings| {
        it.needs::<SessionRecord>(&schedule.session_id);
        it.needs::<SessionRecord>(&schedule.setter_id);
        if let Some(at) = schedule.next_at {
            needs_timer(it, at, Timer::Schedule(schedule.id));
        }
    };
    doctor.each(schedule).await?;
    let question = |question: UserQuestion, it: &mut Findings| {
        it.needs::<SessionRecord>(&question.session_id);
        it.needs::<SessionRecord>(&question.asker_id);
    };
    doctor.each(question).await
}

async fn pairs(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let mut live = BTreeMap::new();
    let pair = |pair: PairRecord, it: &mut Findings| {
        it.needs::<MemberRecord>(&pair.member);
        if let Some(key) = &pair.key {
            it.needs::<Credential>(key);
        }
        if let Some(at) = pair.check_at {
            needs_timer(it, at, Timer::Contact(pair.relay.clone()));
        }
        if !pair.is_revoked() {
            live.insert(pair.id, pair.acked.saturating_add(1)..=pair.sent);
        }
    };
    doctor.each(pair).await?;
    if live.len() != head.pairs() as usize {
        doctor.report("head", format!("counts {} pairs, but has {}", head.pairs(), live.len()));
    }
    let queued = |queued: OutboxRecord, it: &mut Findings| {
        let is_due = live.get(&queued.pair).is_some_and(|due| due.contains(&queued.entry.seq));
        it.require(is_due, "is outside its pair's cursors, so it would never be sent");
    };
    doctor.each(queued).await?;
    let roster = |roster: RosterRecord, it: &mut Findings| {
        roster.sessions.iter().for_each(|session| it.needs::<SessionRecord>(session));
    };
    doctor.each(roster).await?;
    doctor.each(|state: PairSessionState, it| names_session(it, head, &state.session)).await?;
    doctor.each(|arrival: Arrival, it| it.needs::<MessageRecord>(arrival.seq)).await
}

/// A timer is cancelled with its record, so one without it shows that the record was lost.
fn needs_subject(it: &mut Findings, timer: &Timer) {
    match timer {
        Timer::Invitation(id) => it.needs::<InvitationRecord>(id),
        Timer::Claim(session, resource) => it.needs::<ClaimRecord>((session, resource)),
        Timer::Deadline(id) => it.needs::<TaskRecord>(id),
        Timer::Job(id) | Timer::Dependents(id, _) => needs_job(it, id),
        Timer::Effect(id) => it.needs::<EffectRecord>(id),
        Timer::Approval(id) => it.needs::<ApprovalRecord>(id),
        Timer::Watcher(session) => it.needs::<Watcher>(session),
        Timer::Schedule(id) => it.needs::<ScheduleRecord>(id),
        Timer::Output(session, task) => it.needs::<BackgroundRecord>((session, task)),
        Timer::Contact(relay) => it.needs::<PairRecord>(relay),
        Timer::Retention(_) => it.needs::<SettingsRecord>(SettingsRecord::KEY),
        _ => {}
    }
}

async fn log(doctor: &mut Doctor, head: &HeadState) -> Result<()> {
    let kept = head.pruned_event().saturating_add(1)..=head.last_event;
    let mut expected = head.last_event.saturating_sub(head.pruned_event());
    let event = |event: Event, it: &mut Findings| {
        it.require(kept.contains(&event.seq), "is outside the log");
        if let EventKind::Restored { undone } = event.kind {
            expected = expected.saturating_sub(undone);
        }
    };
    doctor.each(event).await?;
    if let missing @ 1.. = expected.saturating_sub(doctor.count::<Event>()) {
        doctor.report(
            "events",
            format!("lacks {missing} of the events {} to {}", kept.start(), kept.end()),
        );
    }

    let mut retention = head.prune_at();
    let timer = |timer: TimerRecord, it: &mut Findings| {
        let in_time = head.next_timer.is_some_and(|next| next <= timer.due_at);
        it.require(in_time, "is due before the head's next timer, so it would run late or never");
        needs_subject(it, &timer.timer);
        retention.take_if(|_| matches!(timer.timer, Timer::Retention(_)));
    };
    doctor.each(timer).await?;
    if retention.is_some() {
        doctor.report("head", "has a retention without its timer; set the retention again");
    }

    let aside = |timer: SetAside, it: &mut Findings| {
        it.require(false, format_args!("did not run at {}: {}", timer.at, timer.cause));
    };
    doctor.each(aside).await
}
