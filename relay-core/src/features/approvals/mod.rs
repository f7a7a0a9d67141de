//! Approvals: questions that only a person can settle.
//!
//! A rule asks for one last, after all of its other checks, so an invalid call never raises one.

pub(crate) mod records;

use relay_protocol::{
    Approval, ApprovalId, ApprovalKind, ApprovalState, Approvals, AuditAction, Error, ErrorCode,
    EventKind, ListApprovals, Role, SessionId, SettleApproval, make,
};

use self::records::ApprovalRecord;
use crate::{
    Result,
    features::{
        audit, mail,
        mail::Exemption,
        seams, sessions,
        sessions::{Change, records::SessionRecord},
    },
    frame::{
        Actor, BoxedResult, Feature, Input, KeptOnRefusal, PAGE, Rewind, Rule, Timed, Tx,
        forbidden, kinds,
    },
    limits::{LABEL_CHARS, seconds},
    port::{Access, Key},
    secrets::Digest,
    text::{one_line, quote},
    view::Record,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![ApprovalRecord: timed], ..Feature::EMPTY };

fn is_remembered(kind: ApprovalKind) -> bool {
    matches!(kind, ApprovalKind::Spawn | ApprovalKind::Control | ApprovalKind::Watch)
}

fn is_needed(tx: &Tx<'_>, kind: ApprovalKind) -> bool {
    tx.limits.approvals && !tx.host.policy.pre_approved.contains(&kind)
}

/// What a session wants to do.
#[derive(Clone, Copy)]
pub(crate) struct Purpose<'a> {
    /// They follow "it wants to", and come before any prompt.
    pub words: &'a str,
    pub prompt: Option<&'a str>,
}

impl<'a> From<&'a str> for Purpose<'a> {
    fn from(words: &'a str) -> Self {
        Self { words, prompt: None }
    }
}

const SUMMARY_CHARS: usize = 1_000;

/// The approval that `session` would need. Identical calls get the same id, and so share one.
fn draft(
    tx: &Tx<'_>,
    session: &SessionRecord,
    kind: ApprovalKind,
    purpose: Purpose<'_>,
) -> ApprovalRecord {
    let action = match purpose.prompt {
        Some(prompt) => &format!("{} {}", purpose.words, quote(prompt)),
        None => purpose.words,
    };
    let line = one_line(action, SUMMARY_CHARS);
    let mark = if line == one_line(action, usize::MAX) { "" } else { "…" };
    let shared = is_remembered(kind) || kind == ApprovalKind::ManyPrompts;
    let call = format!("{}\n{kind}\n{}", session.id, if shared { "" } else { action });
    let approval = make!(Approval {
        id: format!("apr_{}", &Digest::fingerprint(call.as_bytes()).as_str()[..16]).into(),
        kind,
        state: ApprovalState::Pending,
        session_id: session.id.clone(),
        summary: format!("{} wants to {line}{mark}", session.handle),
        action: Some(purpose.words.to_owned()),
        prompt: purpose.prompt.map(str::to_owned),
        asked_at: tx.now,
    });
    let expires_at = tx.now + seconds(tx.limits.approval_seconds);
    ApprovalRecord { approval, member: session.member.clone(), expires_at, is_used: false }
}

impl KeptOnRefusal for ApprovalRecord {
    fn keep<'a>(self: Box<Self>, tx: &'a mut Tx<'_>) -> BoxedResult<'a, ()> {
        store(tx, *self);
        Box::pin(std::future::ready(Ok(())))
    }
}

fn store(tx: &mut Tx<'_>, record: ApprovalRecord) {
    let Approval { id: approval_id, session_id, state, .. } = record.approval.clone();
    tx.emit(EventKind::ApprovalChanged { approval_id, session_id, state });
    tx.put(record);
}

fn remove(tx: &mut Tx<'_>, record: &ApprovalRecord) {
    tx.remove(record);
    if record.approval.state == ApprovalState::Pending {
        let Approval { id: approval_id, session_id, .. } = record.approval.clone();
        tx.emit(EventKind::ApprovalChanged {
            approval_id,
            session_id,
            state: ApprovalState::Lapsed,
        });
    }
}

/// Frees the id of an approval that has been given, and keeps a copy for people to look back on.
fn use_up(tx: &mut Tx<'_>, mut record: ApprovalRecord) {
    remove(tx, &record);
    if record.approval.state == ApprovalState::Approved {
        record.approval.id = tx.host.new_id("apr");
        record.is_used = true;
        tx.put(record);
    }
}

pub(crate) async fn for_decider(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &ApprovalId,
) -> Result<Option<ApprovalRecord>> {
    Ok(tx.get::<ApprovalRecord>(id).await?.filter(|record| actor.oversees(&record.member)))
}

async fn of_session(tx: &mut Tx<'_>, session: &SessionId) -> Result<Vec<ApprovalRecord>> {
    Ok(tx.scan_all(ApprovalRecord::by(ApprovalRecord::BY_SESSION, session, PAGE)).await?.records)
}

pub(crate) async fn end_all(tx: &mut Tx<'_>, session: &SessionId) -> Result<()> {
    of_session(tx, session).await?.iter().for_each(|record| remove(tx, record));
    Ok(())
}

/// Goes on only if a person has allowed what the caller wants.
pub(crate) async fn require(
    tx: &mut Tx<'_>,
    actor: &Actor,
    kind: ApprovalKind,
    action: Purpose<'_>,
) -> Result<()> {
    if !is_needed(tx, kind) || actor.administers(Role::Member) {
        return Ok(());
    }
    let session = actor.session(tx).await?;
    if session.place.permits.contains(&kind) {
        return Ok(());
    }
    let wanted = draft(tx, &session, kind, action);
    must_be_approved(tx, wanted).await
}

/// Goes on only if the person whose session `parent` is has agreed to have `child` under it.
pub(crate) async fn require_consent_to_link(
    tx: &mut Tx<'_>,
    child: &SessionRecord,
    parent: &SessionRecord,
) -> Result<()> {
    if tx.host.policy.pre_approved.contains(&ApprovalKind::Link) {
        return Ok(());
    }
    let action = format!("join the tree of another member's {} ({})", parent.handle, parent.id);
    let mut wanted = draft(tx, child, ApprovalKind::Link, action.as_str().into());
    wanted.member = parent.member.clone();
    must_be_approved(tx, wanted).await
}

/// Uses up an approval that has been given, or refuses and has it raised.
async fn must_be_approved(tx: &mut Tx<'_>, wanted: ApprovalRecord) -> Result<()> {
    let id = wanted.approval.id.clone();
    match tx.get::<ApprovalRecord>(&id).await? {
        Some(record) if record.approval.state == ApprovalState::Approved => {
            use_up(tx, record);
            return Ok(());
        }
        Some(record) if record.approval.state == ApprovalState::Denied => {
            return Err(forbidden(format!("a person denied this ({id}); do not ask again")));
        }
        Some(_) => {}
        None => {
            let own = of_session(tx, &wanted.approval.session_id).await?;
            let max = tx.limits.pending_approvals;
            if own.iter().filter(|record| record.approval.state == ApprovalState::Pending).count()
                >= max
            {
                let message = format!("{max} of your calls already await approval; wait for those");
                return Err(Error::new(ErrorCode::Limit, message));
            }
            tx.kept_on_refusal.push(Box::new(wanted));
        }
    }
    let message =
        format!("a person must approve this ({id}); you will get a notice, then call again");
    Err(Error::new(ErrorCode::ApprovalRequired, message)
        .with(|details| details.approval_id = Some(id)))
}

fn is_past_prompt_limit(tx: &Tx<'_>, session: &SessionRecord) -> bool {
    !tx.host.policy.pre_approved.contains(&ApprovalKind::ManyPrompts)
        && session.is_agent()
        && session.place.prompts >= tx.limits.unapproved_prompts
}

const MANY_PROMPTS: Purpose<'_> =
    Purpose { words: "go on prompting other agents, with no word from a person", prompt: None };

/// Counts a prompt from the caller to another agent, with the approvals that it may need.
pub(crate) async fn count_prompt(
    tx: &mut Tx<'_>,
    actor: &Actor,
    action: Purpose<'_>,
) -> Result<()> {
    if !tx.limits.approvals {
        return Ok(());
    }
    let session = actor.session(tx).await?;
    let mode = session.place.profile.mode.as_deref().unwrap_or_default();
    if ["ask", "plan"].iter().any(|read_only| mode.eq_ignore_ascii_case(read_only)) {
        require(tx, actor, ApprovalKind::PromptReadOnly, action).await?;
    }
    if is_past_prompt_limit(tx, &session) {
        require(tx, actor, ApprovalKind::ManyPrompts, MANY_PROMPTS).await?;
    }
    add_prompt(tx, session).await
}

/// Counts the firing of a schedule against its setter, or asks a person and says that it must wait.
pub(crate) async fn count_firing(tx: &mut Tx<'_>, setter: SessionRecord) -> Result<bool> {
    if !is_past_prompt_limit(tx, &setter) {
        add_prompt(tx, setter).await?;
        return Ok(true);
    }
    let wanted = draft(tx, &setter, ApprovalKind::ManyPrompts, MANY_PROMPTS);
    if tx.get::<ApprovalRecord>(&wanted.approval.id).await?.is_none() {
        store(tx, wanted);
    }
    Ok(false)
}

async fn add_prompt(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    if session.is_agent() {
        session.place.prompts = session.place.prompts.saturating_add(1);
        sessions::store(tx, &mut session, Change::Quiet).await?;
    }
    Ok(())
}

/// A person has written to this session or let it go on, so its prompts count from nothing again.
pub(crate) async fn reset_prompts(tx: &mut Tx<'_>, id: &SessionId) -> Result<()> {
    let mut session: SessionRecord = tx.need(id).await?;
    if session.place.prompts > 0 {
        let approval = draft(tx, &session, ApprovalKind::ManyPrompts, MANY_PROMPTS).approval.id;
        if let Some(record) = tx.get(&approval).await? {
            use_up(tx, record);
        }
        session.place.prompts = 0;
        sessions::store(tx, &mut session, Change::Quiet).await?;
        seams::prompts_reset(tx, id).await?;
    }
    Ok(())
}

impl Rule for SettleApproval {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("approval_id", &self.approval_id)?;
        input.optional("note", &mut self.note, LABEL_CHARS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Approval> {
        let id = &self.approval_id;
        let Some(mut record) = for_decider(tx, actor, id).await? else {
            let message = format!("no approval {} awaits you; list them", quote(id.as_str()));
            return Err(Error::new(ErrorCode::NotFound, message));
        };
        if self.asked_at.is_some_and(|seen| seen != record.approval.asked_at) {
            let message = format!("{id} has been raised again since you read it; read it again");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let (state, action) = if self.approve {
            (ApprovalState::Approved, AuditAction::Approved)
        } else {
            (ApprovalState::Denied, AuditAction::Denied)
        };
        // A denial can be thought better of. An approval may already have been acted on.
        match std::mem::replace(&mut record.approval.state, state) {
            before if before == state => return Ok(record.approval),
            ApprovalState::Approved => {
                return Err(Error::new(ErrorCode::Conflict, format!("{id} is already approved")));
            }
            before if self.state.is_some_and(|seen| seen != before) => {
                return Err(Error::new(ErrorCode::Conflict, format!("{id} is already {before}")));
            }
            _ => store(tx, record.clone()),
        }
        let Approval { kind, session_id, summary, .. } = &record.approval;
        if self.approve && is_remembered(*kind) {
            let mut session: SessionRecord = tx.need(session_id).await?;
            session.place.permits.push(*kind);
            sessions::store(tx, &mut session, Change::Quiet).await?;
        } else if self.approve && *kind == ApprovalKind::ManyPrompts {
            reset_prompts(tx, session_id).await?;
        }
        audit::record(tx, actor, action, &[session_id], kind.as_str()).await?;
        let next = if self.approve { "Make the same call again." } else { "Do not ask again." };
        let note = self
            .note
            .as_ref()
            .map(|note| format!(" Their note: {}", quote(note)))
            .unwrap_or_default();
        let text = format!("A person has {state} {id} ({}). {next}{note}", quote(summary));
        mail::notify(tx, session_id, text, Exemption::Verdict).await?;
        Ok(record.approval)
    }
}

impl Rule for ListApprovals {
    const ACCESS: Access = Access::Read;
    const SHOWS_ONLY_STATE: bool = true;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Approvals> {
        let mut records;
        if actor.administers(Role::Member) {
            records =
                tx.scan_all(ApprovalRecord::by(ApprovalRecord::BY_AGE, (), PAGE)).await?.records;
            records.retain(|record| actor.oversees(&record.member));
        } else {
            records = of_session(tx, actor.own_id()?).await?;
            records.retain(|record| !record.is_used);
            for record in &mut records {
                record.approval.action = None;
                record.approval.prompt = None;
            }
        }
        Ok(make!(Approvals {
            approvals: records.into_iter().map(|record| record.approval).collect()
        }))
    }
}

impl Timed for ApprovalRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        remove(tx, &self);
        Ok(())
    }

    /// Even a damaged one goes when its time is up.
    async fn on_due_damaged(tx: &mut Tx<'_>, key: Key, _: Error) -> Result<()> {
        tx.view.delete(Self::TABLE, key);
        Ok(())
    }

    fn rewind(&mut self, rewind: Rewind) {
        rewind.apply(&mut self.expires_at);
    }
}
