//! The one path of every request: identify, recognise a retry, fence, decide, remember.

use relay_protocol::{Error, ErrorCode, Inbox, Request, RequestId, Response};
use serde_json::value::to_raw_value;

use crate::rules::{
    Actor, Caller, Gate, Input, Seat, Tx, callers, materialisation, members, receipts, sessions,
};
use crate::{
    Result,
    host::Host,
    port::{Access, Read},
    records::{Fence, Phase, RequestRecord, SessionRecord},
    secrets::Digest,
    text::quote,
    view::Record,
};

/// A request whose arguments have been admitted.
#[derive(Clone)]
pub(crate) struct Call {
    caller: Caller,
    request: Request,
    pub access: Access,
    gate: Gate,
    retry: Option<(RequestId, Digest)>,
    redacted: bool,
    attach_inbox: bool,
}

pub(crate) struct Outcome {
    pub response: Response,
    /// The caller's inbox, if it was asked for and the caller still has one.
    pub inbox: Option<Inbox>,
    /// The session that made the call, or that the call opened.
    pub fence: Option<Fence>,
}

impl Call {
    pub(crate) fn admit(host: &Host, caller: Caller, mut request: Request) -> Result<Self> {
        let mut input = Input::new(host);
        let (access, gate) = crate::rules::admit(&mut request, &mut input)?;
        // The fingerprint is taken after redaction, so not even the hash of a secret is stored.
        let fingerprint = || Digest::fingerprint(&serde_json::to_vec(&request).unwrap_or_default());
        let retry = input.request_id.map(|id| (id, fingerprint()));
        let redacted = input.redacted;
        Ok(Self { caller, request, access, gate, retry, redacted, attach_inbox: false })
    }

    /// Also reads the caller's inbox, in the same commit.
    pub(crate) fn with_inbox(self) -> Self {
        Self { attach_inbox: true, ..self }
    }

    /// Does not count as the session's activity.
    pub(crate) fn passively(self) -> Self {
        Self { gate: Gate::Passive, ..self }
    }

    /// The read that no cache can hold, so that a batch can make all of them at once.
    pub(crate) fn first_read(&self) -> Option<Read> {
        let (Seat::Fenced(fence), Some((id, _))) = (&self.caller.seat, &self.retry) else {
            return None;
        };
        Some(RequestRecord::at((&fence.session, fence.nonce, id)))
    }

    /// Stages everything that the call does, or nothing.
    pub(crate) async fn decide(&self, tx: &mut Tx<'_>) -> Result<Outcome> {
        let savepoint = tx.savepoint();
        tx.redacted = self.redacted;
        tx.aftermath.clear();
        tx.damaged.clear();
        let decided = async {
            let outcome = self.run(tx).await?;
            materialisation::conclude(tx, &savepoint).await?;
            Ok::<_, Error>(outcome)
        };
        decided.await.inspect_err(|_| tx.roll_back(&savepoint))?
    }

    /// The inner error is a refusal that has staged its aftermath. The outer keeps nothing.
    ///
    /// Rare branches are boxed here and along a send, since a future is as large as its largest
    /// branch and is copied whole at each level that awaits it.
    async fn run(&self, tx: &mut Tx<'_>) -> Result<Result<Outcome>> {
        if tx.ledger.phase == Phase::Absent {
            Box::pin(members::found(tx)).await?;
        }
        let mut actor = callers::identify(tx, &self.caller, self.gate).await?;
        // A retry comes before every check that could have changed since the first attempt.
        let response = match self.recall(tx, &actor).await? {
            Some(response) => response,
            None => {
                callers::let_in(tx, &mut actor, &self.caller, self.gate).await?;
                let before = tx.savepoint();
                let response = match crate::rules::apply(&self.request, tx, &actor).await {
                    Err(refusal) if !tx.aftermath.is_empty() => {
                        tx.roll_back(&before);
                        for aftermath in std::mem::take(&mut tx.aftermath) {
                            Box::pin(aftermath.keep(tx)).await?;
                        }
                        return Ok(Err(refusal));
                    }
                    decided => decided?,
                };
                self.remember(tx, &actor, &response)?;
                if let (Gate::Active, Some(fence)) = (self.gate, &actor.fence) {
                    let writing = tx.view.savepoint() > before.writes;
                    let progress = !matches!(self.request, Request::Heartbeat(_));
                    sessions::note_activity(tx, &fence.session, writing, progress).await?;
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
        let inbox = match &fence {
            Some(fence) if self.attach_inbox => {
                Box::pin(receipts::attached_inbox(tx, fence)).await?
            }
            _ => None,
        };
        Ok(Ok(Outcome { response, inbox, fence }))
    }

    async fn recall(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Option<Response>> {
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
        crate::rules::replay(&self.request, tx, stored).await.map(Some)
    }

    fn remember(&self, tx: &mut Tx<'_>, actor: &Actor, response: &Response) -> Result<()> {
        let Some((id, fingerprint)) = self.retry.clone() else { return Ok(()) };
        let reply = to_raw_value(crate::rules::concealed(response).as_ref().unwrap_or(response))
            .map_err(|error| Error::new(ErrorCode::Corrupt, error.to_string()))?;
        let (caller, nonce) = actor.request_scope();
        let (caller, at) = (caller.to_owned(), tx.now);
        tx.put(RequestRecord { caller, nonce, id, fingerprint, at, reply });
        Ok(())
    }
}
