//! The one path of every request: identify, recognise a retry, fence, decide, record.

use std::sync::Arc;

use relay_protocol::{Error, ErrorCode, Inbox, Request, RequestId, Response, SessionState};
use serde_json::value::to_raw_value;

use super::{
    callers,
    callers::{Caller, SessionSource},
    dispatch,
};
use crate::{
    Limits, Result,
    features::{
        inbox,
        log::{materialisation, records::RequestRecord},
        members, sessions,
        sessions::{
            Grain, Sign,
            records::{Fence, SessionRecord},
        },
        usage,
    },
    frame::{Actor, Input, SessionCheck, Tx},
    host::Host,
    port::{Access, Read},
    secrets::Digest,
    text::quote,
    view::{Record, WorkspacePhase},
};

/// A request whose arguments have been admitted.
#[derive(Clone)]
pub(crate) struct Call {
    caller: Caller,
    request: Request,
    pub access: Access,
    check: SessionCheck,
    /// What it shows of its session.
    sign: Option<Sign>,
    retry: Option<(RequestId, Digest)>,
    redacted: bool,
    attach_inbox: Option<inbox::Reading>,
    /// The host's own work, which must be committed with it.
    pub alongside: Option<WorkFor>,
}

/// Makes the host's work for a reply.
pub(crate) type WorkFor = Arc<dyn Fn(Response) -> Option<crate::port::HostWork> + Send + Sync>;

pub(crate) struct Outcome {
    pub response: Response,
    /// The caller's inbox, if it was asked for and the caller still has one.
    pub inbox: Option<Inbox>,
    /// The session that made the call, or that the call opened.
    pub fence: Option<Fence>,
}

fn fingerprint(request: &Request) -> Digest {
    let essence = dispatch::essence(request);
    let json = serde_json::to_vec(essence.as_ref().unwrap_or(request));
    Digest::fingerprint(&json.unwrap_or_default())
}

impl Call {
    pub(crate) fn admit(
        host: &Host,
        limits: &Limits,
        caller: Caller,
        mut request: Request,
    ) -> Result<Self> {
        let mut input = Input::new(host, limits);
        let (access, check) = dispatch::admit(&mut request, &mut input)?;
        // The fingerprint is taken after redaction, so not even the hash of a secret is stored.
        let retry = input.request_id.map(|id| (id, fingerprint(&request)));
        let redacted = input.redacted;
        let sign = match (check, &request) {
            (SessionCheck::Active, Request::Heartbeat(_)) => Some(Sign::Life),
            (SessionCheck::Active, _) => Some(Sign::Progress),
            _ => None,
        };
        Ok(Self {
            caller,
            request,
            access,
            check,
            sign,
            retry,
            redacted,
            attach_inbox: None,
            alongside: None,
        })
    }

    pub(crate) fn name(&self) -> &'static str {
        self.request.name()
    }

    pub(crate) fn request(&self) -> &Request {
        &self.request
    }

    pub(crate) fn request_id(&self) -> Option<&RequestId> {
        self.retry.as_ref().map(|(id, _)| id)
    }

    pub(crate) fn with_work(self, work: WorkFor) -> Self {
        Self { alongside: Some(work), access: Access::Write, ..self }
    }

    /// The caller's session, if that is known before the store has been read.
    pub(crate) fn session(&self) -> Option<relay_protocol::SessionId> {
        match &self.caller.source {
            super::SessionSource::Fenced(fence) => Some(fence.session.clone()),
            _ => None,
        }
    }

    /// Also reads the caller's inbox, in the same commit.
    pub(crate) fn with_inbox(self, reading: inbox::Reading) -> Self {
        Self { attach_inbox: Some(reading), ..self }
    }

    /// Does not count as the session's activity.
    pub(crate) fn passively(self) -> Self {
        Self { check: SessionCheck::Passive, sign: None, ..self }
    }

    /// Shows that its session is there, and no more: it brings none back that has left.
    pub(crate) fn with_sign_of_life(self) -> Self {
        Self { sign: self.sign.and(Some(Sign::Life)), ..self.passively() }
    }

    /// Decides it without the stamp of its session's activity, for when nothing can be written.
    ///
    /// A sign of life is nothing but that stamp, and a session that is away must not be told that it
    /// is back. Those are decided as ever, and so show as writes.
    pub(crate) async fn decide_without_stamp(self, tx: &mut Tx<'_>) -> Result<Outcome> {
        let is_sign_of_life = matches!(self.request, Request::Heartbeat(_) | Request::Report(_));
        if self.check != SessionCheck::Active || is_sign_of_life || self.is_away(tx).await? {
            return self.decide(tx).await;
        }
        self.passively().decide(tx).await
    }

    async fn is_away(&self, tx: &mut Tx<'_>) -> Result<bool> {
        if tx.head.phase == WorkspacePhase::Absent {
            return Ok(false);
        }
        let Some(fence) = callers::identify(tx, &self.caller, self.check).await?.fence else {
            return Ok(false);
        };
        let session = tx.get_shared::<SessionRecord>(&fence.session).await?;
        Ok(session.is_some_and(|session| session.state == SessionState::Away))
    }

    /// The same for calls of one command by one caller, which are likely to read the same rows.
    pub(crate) fn habit(&self) -> u64 {
        let Caller { who, source } = &self.caller;
        let session = match source {
            SessionSource::None => None,
            SessionSource::Fenced(fence) => Some(fence.session.as_str()),
            SessionSource::Key(digest) => Some(digest.as_str()),
            SessionSource::Conversation { open, .. } => open.native_id.as_deref(),
        };
        std::hash::BuildHasher::hash_one(
            &foldhash::fast::FixedState::default(),
            (who, session, self.name()),
        )
    }

    /// The read of its request id, which no cache can hold, if the caller came with its fence.
    pub(crate) fn known_retry_read(&self) -> Option<Read> {
        let SessionSource::Fenced(fence) = &self.caller.source else { return None };
        let (id, _) = self.retry.as_ref()?;
        Some(RequestRecord::at((&fence.session, fence.nonce, id)))
    }

    /// The same for any other caller. One that cannot be identified is told so by its call.
    pub(crate) async fn looked_up_retry_read(&self, tx: &mut Tx<'_>) -> Option<Read> {
        if matches!(self.caller.source, SessionSource::Fenced(_)) {
            return None;
        }
        let (id, _) = self.retry.as_ref()?;
        let actor = callers::identify(tx, &self.caller, self.check).await.ok()?;
        let (caller, nonce) = actor.request_scope();
        Some(RequestRecord::at((caller, nonce, id)))
    }

    /// Stages everything that the call does, or nothing.
    pub(crate) async fn decide(&self, tx: &mut Tx<'_>) -> Result<Outcome> {
        let savepoint = tx.savepoint();
        tx.redacted = self.redacted;
        tx.request = tx.host.guard.as_ref().map(|_| Arc::new(self.request.clone()));
        tx.kept_on_refusal.clear();
        let decided = async {
            let outcome = self.run(tx).await?;
            materialisation::conclude(tx, &savepoint).await?;
            if tx.limits.quota_bytes > 0 && !tx.purged {
                Box::pin(usage::must_fit(tx, &self.request, &savepoint)).await?;
            }
            Ok::<_, Error>(outcome)
        };
        decided.await.inspect_err(|_| tx.roll_back(&savepoint))?
    }

    /// The inner error is a refusal that has staged what it keeps. The outer keeps nothing.
    ///
    /// Rare branches are boxed here and along a send, since a future is as large as its largest
    /// branch and is copied whole at each level that awaits it.
    async fn run(&self, tx: &mut Tx<'_>) -> Result<Result<Outcome>> {
        if tx.head.phase == WorkspacePhase::Absent {
            Box::pin(members::create_owner(tx)).await?;
        }
        let mut actor = callers::identify(tx, &self.caller, self.check).await?;
        // A retry comes before every check that could have changed since the first attempt.
        let response = match self.find_retry(tx, &actor).await? {
            Some(response) => response,
            None => {
                callers::check_fence(tx, &mut actor, &self.caller, self.check).await?;
                let before = tx.savepoint();
                tx.view.take_damaged();
                let mut response = match dispatch::apply(&self.request, tx, &actor).await {
                    Err(refusal) if !tx.kept_on_refusal.is_empty() => {
                        tx.roll_back(&before);
                        for kept in std::mem::take(&mut tx.kept_on_refusal) {
                            kept.keep(tx).await?;
                        }
                        return Ok(Err(refusal));
                    }
                    decided => decided?,
                };
                if let Some(damaged) = response.damaged_mut() {
                    *damaged = tx.view.take_damaged();
                }
                self.record_request(tx, &actor, &response)?;
                if let (Some(sign), Some(fence)) = (self.sign, &actor.fence) {
                    let wrote = tx.view.savepoint() > before.writes;
                    let grain = if wrote { Grain::Exact } else { Grain::Coalesced };
                    sessions::note_activity(tx, &fence.session, sign, grain).await?;
                }
                response
            }
        };
        let fence = match &response {
            Response::Open(opened) => {
                Some(tx.need::<SessionRecord>(&opened.session_id).await?.fence())
            }
            _ => actor.fence,
        };
        let inbox = match (&fence, self.attach_inbox) {
            (Some(fence), Some(reading)) => {
                Box::pin(inbox::attached_inbox(tx, fence, reading)).await?
            }
            _ => None,
        };
        Ok(Ok(Outcome { response, inbox, fence }))
    }

    async fn find_retry(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Option<Response>> {
        let Some((id, fingerprint)) = &self.retry else { return Ok(None) };
        let (caller, nonce) = actor.request_scope();
        let Some(first) = tx.get::<RequestRecord>((caller, nonce, id)).await? else {
            return Ok(None);
        };
        let id = quote(id.as_str());
        if first.fingerprint != *fingerprint {
            let message = format!("request_id {id} was used for other content; use a new one");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let stored = self.request.parse_response(first.reply.get()).map_err(|_| {
            let message = format!("request {id} was carried out, but its stored reply is damaged");
            Error::new(ErrorCode::Corrupt, message)
        })?;
        tx.has_replayed = true;
        dispatch::replay(&self.request, tx, actor, stored).await.map(Some)
    }

    fn record_request(&self, tx: &mut Tx<'_>, actor: &Actor, response: &Response) -> Result<()> {
        let Some((id, fingerprint)) = self.retry.clone() else { return Ok(()) };
        if !dispatch::is_final(response) {
            return Ok(());
        }
        let reply = to_raw_value(dispatch::concealed(response).as_ref().unwrap_or(response))
            .map_err(|error| Error::new(ErrorCode::Corrupt, error.to_string()))?;
        let (caller, nonce) = actor.request_scope();
        let caller = caller.to_owned();
        let at = tx.now;
        tx.put(RequestRecord { caller, nonce, id, fingerprint, at, reply });
        Ok(())
    }
}
