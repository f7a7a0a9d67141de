//! A host's veto over what sessions do.

use relay_protocol::{
    AddJob, ClaimMode, Data, DecideJob, Handle, MemberId, MessageKind, Request, SessionId,
    SessionKind, Spawn, StepJob, WorkspaceId,
};

/// Allows or refuses each message, task, job, claim and spawn, inside the transaction that makes it.
///
/// It must give the same answer to the same proposal, and must not block: a call may be decided more
/// than once, and others wait meanwhile. A refusal is `forbidden`, and takes back the whole call.
///
/// ```
/// use relay_core::host::{Action, Proposal};
/// use relay_core::{AcquireClaim, Open, Post, Relay, blocking};
/// use relay_store_memory::MemoryStore;
///
/// fn guard(proposal: &Proposal<'_>) -> Result<(), String> {
///     let is_for_release = proposal.to.iter().any(|to| to.handle.as_str() == "release");
///     match proposal.action {
///         action if action.touches("vendor/**") => {
///             Err("vendor/ is generated; change the manifest instead".into())
///         }
///         Action::Message { text, .. } if is_for_release && !text.contains("#") => {
///             Err("name a ticket when you write to release".into())
///         }
///         _ => Ok(()),
///     }
/// }
///
/// let relay = blocking::Relay::from(Relay::builder(MemoryStore::new()).guard(guard).build());
/// let team = relay.workspace("shop")?;
/// let me = team.open(Open::new("my-harness", "c1"))?;
/// team.open(Open::new("my-harness", "c2").handle("release"))?;
///
/// let refusal = me.call(AcquireClaim::new("vendor/zlib/**")).unwrap_err();
/// assert!(refusal.message().ends_with("change the manifest instead"));
/// assert!(me.call(AcquireClaim::new("**")).is_err());
/// assert!(me.call(Post::note("Ship it").to(["release"])).is_err());
/// me.call(Post::note("Ship #41").to(["release"]))?;
/// # Ok::<(), relay_core::Error>(())
/// ```
pub trait Guard: Send + Sync + 'static {
    /// `Err` holds the reason, which the caller reads. Say what it should do instead.
    fn review(&self, proposal: &Proposal<'_>) -> Result<(), String>;
}

impl<F: Fn(&Proposal<'_>) -> Result<(), String> + Send + Sync + 'static> Guard for F {
    fn review(&self, proposal: &Proposal<'_>) -> Result<(), String> {
        self(proposal)
    }
}

/// Who means to do what, and to whom. Its texts have been redacted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Proposal<'a> {
    /// Where.
    pub workspace: &'a WorkspaceId,
    /// Who, unless it is the host or a member with no session.
    pub from: Option<Party<'a>>,
    /// The recipients of a message, of the room's too, or the peer of a task.
    pub to: &'a [Party<'a>],
    /// What.
    pub action: Action<'a>,
    /// The whole command, for what `action` leaves out, such as an attachment's text. For what
    /// comes from a paired relay it is the exchange that carried it.
    pub request: &'a Request,
}

/// A session, as a [`Guard`] sees it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Party<'a> {
    /// Its address.
    pub session_id: &'a SessionId,
    /// Its short name.
    pub handle: &'a Handle,
    /// Its member.
    pub member_id: &'a MemberId,
    /// Whether it is an agent's or a person's.
    pub kind: SessionKind,
    /// Its harness.
    pub harness: &'a str,
    /// The paired relay that it is on, unless it is on this one.
    pub relay: Option<&'a str>,
}

/// What a [`Guard`] is asked about. One call may propose several: a task and then its notice, or a
/// spawn and then its prompt.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Action<'a> {
    /// A message that a session sends, causes, or schedules for later. What the relay says on its
    /// own account is not proposed.
    #[non_exhaustive]
    Message {
        /// Its kind. A step of a task reaches the other side as a notice.
        kind: MessageKind,
        /// Its subject.
        subject: Option<&'a str>,
        /// Its text.
        text: &'a str,
        /// Its data.
        data: Option<&'a Data>,
    },
    /// The offer of a task, to its first peer or to another.
    #[non_exhaustive]
    Task {
        /// What is to be done.
        objective: &'a str,
        /// When it is done.
        criteria: &'a str,
    },
    /// A job for the backlog.
    Job(&'a AddJob),
    /// What a job's taker reports of it.
    JobStep(&'a StepJob),
    /// What a job's author decides about it.
    JobDecision(&'a DecideJob),
    /// A claim or its renewal, by itself or with a job.
    #[non_exhaustive]
    Claim {
        /// The resource, in its normal spelling.
        resource: &'a str,
        /// Whether others may claim it too.
        mode: ClaimMode,
    },
    /// A new session.
    Spawn(&'a Spawn),
}
