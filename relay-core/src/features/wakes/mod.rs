//! Wakes. Each costs a model's turn, so there is one at a time, within a budget, and a pause.

pub(crate) mod machine;
pub(crate) mod records;

use relay_protocol::{
    Done, EffectKind, EffectOutcome, Error, ErrorCode, EventKind, HoldWaker, Pause, PauseId,
    Paused, ReceiptState, ReleaseWaker, Resume, SessionId, Settings, WakerLease, make,
};

use self::records::WakeState;
use crate::{
    Result,
    features::{
        effects,
        effects::records::EffectRecord,
        mail,
        mail::{machine::WakeNeed, records::ReceiptRecord},
        sessions,
        sessions::{Change, parts::Waker, records::SessionRecord},
        settings,
    },
    frame::{Actor, Feature, Input, PAGE, Rewind, Rule, SessionCheck, Timed, Tx, kinds},
    limits::{LABEL_CHARS, LINGER_SECONDS, seconds},
    text::count,
    view::Record,
};

pub(super) static FEATURE: Feature =
    Feature { records: kinds![WakeState: timed], ..Feature::EMPTY };

async fn state(tx: &mut Tx<'_>, session: &SessionId) -> Result<WakeState> {
    Ok(tx.get(session).await?.unwrap_or_else(|| WakeState {
        session: session.clone(),
        effect: None,
        covered: 0,
        covered_before: 0,
        budget: Default::default(),
        retry_at: None,
    }))
}

/// The queued messages that call for a wake and have not had one, if a wake may go at all.
async fn wanting_a_wake(
    tx: &mut Tx<'_>,
    session: &SessionRecord,
    covered: u64,
) -> Result<Vec<ReceiptRecord>> {
    if !sessions::has_waker(tx, session) || settings::current(tx).await?.pause.is_some() {
        return Ok(Vec::new());
    }
    let queued = (&session.id, ReceiptRecord::rank(ReceiptState::Queued));
    let scan = ReceiptRecord::by(ReceiptRecord::PENDING, queued, PAGE).after(covered);
    let mut receipts = tx.scan_all(scan).await?.records;
    receipts.retain(|receipt| receipt.urgency > WakeNeed::Quiet);
    Ok(receipts)
}

/// Whether this message can no longer be the cause of a wake.
pub(crate) async fn has_had_its_wake(tx: &mut Tx<'_>, receipt: &ReceiptRecord) -> Result<bool> {
    Ok(receipt.seq <= state(tx, &receipt.session).await?.covered)
}

fn is_exempt(calling: &[ReceiptRecord]) -> bool {
    calling.iter().any(|receipt| receipt.urgency == WakeNeed::Exempt)
}

/// Raises a wake if the session's mail calls for one now. Safe to call whenever that may be so.
pub(crate) async fn consider(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<()> {
    if session.waker.is_none() {
        return Ok(());
    }
    let mut state = state(tx, &session.id).await?;
    if state.effect.is_some() {
        return Ok(());
    }
    let calling = wanting_a_wake(tx, session, state.covered).await?;
    let exempt = is_exempt(&calling);
    if calling.is_empty() || state.retry_at.is_some() && !exempt {
        return Ok(());
    }
    state.budget.rest(tx.now);
    let mut tell = false;
    let held_until = if exempt { None } else { state.budget.held_until(tx.now, tx.limits) };
    match held_until {
        None => state.effect = Some(effects::raise(tx, EffectKind::Wake, &session.id)),
        Some(until) => {
            state.retry_at = Some(until);
            tell = state.budget.tell_once();
        }
    }
    tx.put(state);
    if tell {
        let text = format!(
            "{} was woken {} times within an hour, so it is now woken at most every {} minutes. \
             Its mail is kept. Agents may be keeping each other going.",
            session.handle,
            tx.limits.wakes_per_hour,
            tx.limits.slow_wake_seconds / 60
        );
        mail::notify_owner(tx, text).await?;
    }
    Ok(())
}

/// Charges for a wake as a host takes it, and counts its messages. None means that it is needless.
pub(crate) async fn take(tx: &mut Tx<'_>, session: &SessionRecord) -> Result<u32> {
    let mut state = state(tx, &session.id).await?;
    let calling = wanting_a_wake(tx, session, state.covered).await?;
    if let Some(last) = calling.last() {
        state.covered_before = state.covered;
        state.covered = last.seq;
        if !is_exempt(&calling) {
            state.budget.spend(tx.now, tx.limits);
        }
        tx.put(state);
        spend_request(tx).await?;
    }
    Ok(count(calling.len()))
}

pub(crate) async fn concluded(
    tx: &mut Tx<'_>,
    id: &SessionId,
    outcome: Option<EffectOutcome>,
) -> Result<()> {
    let mut state = state(tx, id).await?;
    state.effect = None;
    // Only a certain failure is tried again: a second wake after a doubtful one could cost a turn.
    if outcome == Some(EffectOutcome::Failed) {
        state.covered = state.covered_before;
        state.retry_at = Some(tx.now + seconds(LINGER_SECONDS));
        tx.put(state);
        return Ok(());
    }
    tx.put(state);
    let session = tx.need(id).await?;
    consider(tx, &session).await
}

/// Ends a session's waker, and with it a wake that no one has taken.
pub(crate) async fn drop_waker(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    if session.waker.is_none() {
        return Ok(());
    }
    session.waker = None;
    let state = state(tx, &session.id).await?;
    if let Some(id) = &state.effect {
        let effect: EffectRecord = tx.need(id).await?;
        if effect.lease.is_none() {
            effects::remove(tx, &effect, None);
            tx.put(WakeState { effect: None, ..state });
        }
    }
    Ok(())
}

/// Ends a session's waker if its lease has run out.
pub(crate) async fn lapse(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    if session.waker.as_ref().is_some_and(|waker| waker.until <= tx.now) {
        drop_waker(tx, session).await?;
    }
    sessions::store(tx, session, Change::Quiet).await
}

impl Rule for HoldWaker {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("renew", &self.renew)?;
        input.ids("process.machine", self.process.iter().map(|process| &process.machine))?;
        input.range("lease_seconds", self.lease_seconds, effects::LEASE_SECONDS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<WakerLease> {
        let mut session = actor.session(tx).await?;
        if let (Some(own), Some(current)) = (&self.renew, session.waker.as_ref())
            && *own != current.lease
        {
            return Err(Error::new(ErrorCode::Conflict, "a newer waker has the session; stop"));
        }
        let lease = self.renew.clone().unwrap_or_else(|| tx.host.new_id("lse"));
        let until = tx.now + seconds(self.lease_seconds.unwrap_or(60));
        let waker = Waker {
            lease: lease.clone(),
            renewed_at: tx.now,
            until,
            process: self.process.clone(),
        };
        session.waker = Some(waker);
        sessions::store(tx, &mut session, Change::Quiet).await?;
        consider(tx, &session).await?;
        Ok(make!(WakerLease { lease, expires_at: until }))
    }
}

impl Rule for ReleaseWaker {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("lease", &self.lease)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        let mut session = actor.session(tx).await?;
        if let Some(waker) =
            session.waker.as_ref().filter(|waker| waker.lease == self.lease).cloned()
        {
            if self.linger {
                let until = tx.now + seconds(LINGER_SECONDS);
                session.waker = Some(Waker { until, process: None, ..waker });
            } else {
                drop_waker(tx, &mut session).await?;
            }
            sessions::store(tx, &mut session, Change::Quiet).await?;
        }
        Ok(Done::default())
    }
}

fn pause(tx: &mut Tx<'_>, settings: &mut Settings, reason: Option<String>) {
    let id: PauseId = tx.host.new_id("pause");
    tx.emit(EventKind::Paused { pause_id: id.clone() });
    settings.pause = Some(make!(Paused { id, since: tx.now, reason }));
}

/// Counts one wake or hook delivery against the owner's budget, and latches a pause at its end.
pub(crate) async fn spend_request(tx: &mut Tx<'_>) -> Result<()> {
    let mut settings = settings::current(tx).await?;
    let Some(left) = settings.request_budget else { return Ok(()) };
    settings.request_budget = left.checked_sub(1).filter(|&left| left > 0);
    if settings.request_budget.is_none() {
        pause(tx, &mut settings, Some("The request budget is spent.".to_owned()));
        let text = "The request budget is spent, so wakes and hook deliveries are paused.";
        mail::notify_owner(tx, text.to_owned()).await?;
    }
    settings::store(tx, settings);
    Ok(())
}

impl Rule for Pause {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("reason", &mut self.reason, LABEL_CHARS)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Settings> {
        let mut settings = settings::current(tx).await?;
        if settings.pause.is_none() {
            pause(tx, &mut settings, self.reason.clone());
            settings::store(tx, settings.clone());
        }
        Ok(settings)
    }
}

impl Rule for Resume {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("pause_id", &self.pause_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Settings> {
        let mut settings = settings::current(tx).await?;
        match settings.pause.take() {
            None => return Ok(settings),
            Some(pause) if pause.id == self.pause_id => {
                tx.emit(EventKind::Resumed { pause_id: pause.id });
            }
            Some(pause) => {
                let message =
                    format!("the pause in force is {}; name that one to resume", pause.id);
                return Err(Error::new(ErrorCode::Conflict, message));
            }
        }
        settings::store(tx, settings.clone());
        for session in sessions::present(tx).await? {
            consider(tx, &session).await?;
        }
        Ok(settings)
    }
}

impl Timed for WakeState {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        let session = tx.need(&self.session).await?;
        tx.put(Self { retry_at: None, ..self });
        consider(tx, &session).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.retry_at.iter_mut().for_each(|at| rewind.apply(at));
    }
}
