# Generated from relay-protocol by `cargo run --bin generate` in bindings/. Do not edit.
# ruff: noqa: E501
"""What the relay returns, and the parts of its commands."""

from __future__ import annotations

from dataclasses import dataclass
from dataclasses import field as _field
from datetime import datetime
from typing import Any, Literal

from ._pages import Page as _Page


@dataclass(frozen=True, kw_only=True)
class Acquired:
    """A claim that the caller now holds."""
    claim: Claim
    """The claim."""
    renewed: bool
    """Whether the caller held it already."""
    also: list[Claim] = _field(default_factory=list)
    """The claims on the resources in `also`."""
    held: bool = False
    """True, unless this is a retry and the claim has ended since."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class AgentCounts:
    """How many agents are there, by what they are doing."""
    needs_input: int
    """Held up until a person answers them."""
    in_error: int
    """Stopped by an error, such as a usage limit."""
    working: int
    """In a turn, or holding a job."""
    idle: int
    """The rest."""


@dataclass(frozen=True, kw_only=True)
class AppliedPlan:
    """What a plan did."""
    jobs: list[PlannedJob]
    """In the plan's order."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Approval:
    """A question that only a person can settle."""
    id: ApprovalId
    """Its id."""
    kind: ApprovalKind
    """What it is for."""
    state: ApprovalState
    """Where it stands."""
    session_id: SessionId
    """The session that needs it."""
    summary: str
    """What that session wants to do, on one line. It ends in `…` if it was cut."""
    asked_at: Timestamp
    """When it was raised."""
    action: str | None = None
    """All of it but the prompt, in words that follow 'it wants to'. Only people are given it."""
    prompt: str | None = None
    """The whole prompt that it would send. Only people are given it."""


@dataclass(frozen=True, kw_only=True)
class Approvals:
    """Some approvals."""
    approvals: list[Approval]
    """Pending first, oldest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """A stored attachment, without its content."""
    id: AttachmentId
    """What `ReadAttachment` takes."""
    name: str
    """What its sender called it."""
    bytes: int
    """The size of its content."""
    binary: bool = False
    """Whether it is anything but UTF-8, so that its pages have `base64`."""
    redacted: bool = False
    """Whether its sender had secrets taken out of it, so that it differs from their file."""


@dataclass(frozen=True, kw_only=True)
class AttachmentPage:
    """Part of an attachment."""
    attachment: Attachment
    """Which."""
    text: str
    """The text from the offset on. In a binary one, what is not UTF-8 is spelled out as `\\xFC`."""
    base64: str | None = None
    """The same part of a binary one, byte for byte."""
    next_offset: int | None = None
    """Where it goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One take of a job."""
    number: int
    """Its number, from 1."""
    started_at: Timestamp
    """When it began."""
    counts: bool = False
    """Whether it counts as one of the job's failures."""
    end: AttemptEnd | None = None
    """How."""
    ended_at: Timestamp | None = None
    """When it ended."""
    handle: Handle | None = None
    """That worker's short name at the time."""
    usage: Spend | None = None
    """What its steps reported."""
    worker: SessionId | None = None
    """Its worker, unless the reader may not see that session."""


@dataclass(frozen=True, kw_only=True)
class AuditPage:
    """One page of the audit trail."""
    rows: list[AuditRow]
    """Oldest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the trail goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """One row of the audit trail. It never holds the text of a message."""
    seq: int
    """Its place in the trail."""
    at: Timestamp
    """When."""
    action: AuditAction
    """What."""
    sessions: list[SessionId]
    """The sessions that it was done to or with."""
    detail: str
    """A few words more."""
    by_member: MemberId | None = None
    """The member who acted, or `None` for the host."""
    by_session: SessionId | None = None
    """The session that acted."""


@dataclass(frozen=True, kw_only=True)
class BackgroundTask:
    """Something that a harness runs beside a session's turns."""
    id: str
    """The harness's own name for it."""
    state: BackgroundState
    """How it stands."""
    exit_code: int | None = None
    """Its exit code."""
    title: str | None = None
    """What it is."""


@dataclass(frozen=True, kw_only=True)
class Backlog:
    """The whole backlog."""
    counts: JobCounts
    """The jobs of all queues."""
    usage: Spend
    """What they have cost."""
    queues: list[Queue]
    """Up to 200 queues, by name. Those with unfinished jobs are the last to be left out."""
    workers: list[WorkerStanding]
    """The workers that the caller may see."""
    for_a_person: list[Job]
    """The first 20 of each kind that only a person can move on: blocked, failed, and submitted with no agent there to review it."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """A session's surroundings, in words for its model."""
    text: str | None = None
    """At most 1,500 bytes. There is none for an agent that is alone and has nothing in hand."""


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """What can be launched."""
    providers: list[Provider]
    """The providers. With none published, the relay checks no name."""


@dataclass(frozen=True, kw_only=True)
class Checked:
    """The result of a check."""
    session_id: SessionId
    """The caller's session."""
    focus: str
    """What it is working on."""
    selections: list[Selection]
    """Its selections."""
    inbox: Inbox
    """Its mail."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A hold on a resource."""
    resource: str
    """The resource in its normal spelling."""
    session_id: SessionId
    """The holder."""
    handle: Handle
    """The holder's short name."""
    mode: ClaimMode
    """Whether others may claim it too."""
    guarded: bool
    """Whether harnesses that can should enforce it. Not while its holder has left or died."""
    expires_at: Timestamp
    """The soonest that it can run out."""
    fence: int = 0
    """A number that rises with each grant in the workspace, and that a renewal keeps. Pass it to whatever the claim protects, which can then refuse a holder that has been overtaken."""
    job_id: JobId | None = None
    """The job that it was taken with, and ends with."""
    reason: str | None = None
    """Why it is held."""


@dataclass(frozen=True, kw_only=True)
class Claims:
    """Live claims."""
    claims: list[Claim]
    """By holder, then by resource."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Closed:
    """A session that is now closed."""
    closed: bool
    """True, unless a paired relay has only been asked to close it."""
    session_id: SessionId
    """The session."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """How things stood with one recipient at the moment of sending."""
    session_id: SessionId
    """The recipient."""
    state: ReceiptState
    """Its receipt."""
    reach: Reach
    """Whether anyone was there."""
    recent_activity: bool
    """Whether it had been seen in the last 90 seconds."""


@dataclass(frozen=True, kw_only=True)
class Discovery(_Page["Session"], items="sessions", next_field="next_offset", argument="offset"):
    """One page of the sessions that matched."""
    sessions: list[Session]
    """The page."""
    total: int
    """How many matched in all, or if the search was capped, how many at least."""
    selection: Choice
    """Whether none, one or several matched."""
    capped: bool = False
    """Whether the search stopped before the oldest sessions."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_offset: int | None = None
    """The offset of the next page, if there is one."""


@dataclass(frozen=True, kw_only=True)
class Done:
    """The reply of a command that has nothing to report."""


@dataclass(frozen=True, kw_only=True)
class EarlierJob:
    """What came of a job that a taken one comes after."""
    id: JobId
    """Its id."""
    title: str
    """The start of its title."""
    attachments: list[Attachment] = _field(default_factory=list)
    """Its attachments."""
    data: Any = None
    """The data that its taker gave or, with none, that it was added with."""
    evidence: str | None = None
    """Its evidence."""
    key: str | None = None
    """Its key."""
    truncated: bool = False
    """Whether any of this was cut to fit. `ReadJob` gives all of it."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """Something for a host to do, and then report."""
    id: EffectId
    """Its id."""
    kind: EffectKind
    """What to do."""
    lease: LeaseId
    """The host's hold on it."""
    expires_at: Timestamp
    """When that hold ends."""
    session_id: SessionId
    """The session that it is about."""
    provider: str
    """That session's harness or, for a launch, the provider that was asked for."""
    launch: Launch | None = None
    """For a launch, what to start."""
    messages: int = 0
    """For a wake, how many new messages call for it. A wake never carries their text."""
    native_session_id: str | None = None
    """That session's native conversation."""


@dataclass(frozen=True, kw_only=True)
class Effects:
    """The effects that a host now holds."""
    effects: list[Effect]
    """Oldest first within each kind."""


@dataclass(frozen=True, kw_only=True)
class Enrolled:
    """A member who has joined."""
    member: Member
    """The member."""
    agent_token: Secret | None = None
    """The token for the member's agents, if tokens were issued."""
    person_token: Secret | None = None
    """The token for the person, which alone can answer, approve or administer."""


@dataclass(frozen=True, kw_only=True)
class ErrorBody:
    """A failed call: a stable code, a message that says what to do next, and typed details."""
    code: ErrorCode
    message: str
    approval_id: ApprovalId | None = None
    """The approval that a person must give."""
    field: str | None = None
    """The argument at fault, by its wire name."""
    holder_present: bool | None = None
    """Whether the holder of a claim is still there. If it is not, the claim can be taken over."""
    retry_after_ms: int | None = None
    """How long until a rate limit lifts."""
    revoked: bool = False
    """Whether the key that was refused belongs to a pair that has been revoked."""
    session_id: SessionId | None = None
    """The session that holds the claim, or is selected, in a conflict."""
    status: TaskStatus | None = None
    """The current status of a task, in a conflict."""
    suggestions: list[str] = _field(default_factory=list)
    """Valid names close to the one that was given."""
    version: int | None = None
    """The current version of a task, attempt of a job or generation of a session, in a conflict."""


@dataclass(frozen=True, kw_only=True)
class WorkspaceMaterialisedEvent:
    """The workspace became durable. Always the first event."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.materialised"]
    reason: str


@dataclass(frozen=True, kw_only=True)
class WorkspaceConfiguredEvent:
    """A setting changed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.configured"]


@dataclass(frozen=True, kw_only=True)
class WorkspaceRestoredEvent:
    """A backup was restored, so read the state afresh. The log goes on from the highest number that it had reached: the `undone` events just before this one are gone."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.restored"]
    undone: int


@dataclass(frozen=True, kw_only=True)
class WorkspaceTimerSetAsideEvent:
    """A timer could not be run because a record is damaged, and was set aside."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.timer_set_aside"]
    timer: str


@dataclass(frozen=True, kw_only=True)
class MemberInvitedEvent:
    """An invitation was made."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["member.invited"]
    invitation_id: InvitationId


@dataclass(frozen=True, kw_only=True)
class InvitationCancelledEvent:
    """An open invitation was cancelled."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["InvitationCancelled"]
    invitation_id: InvitationId


@dataclass(frozen=True, kw_only=True)
class MemberJoinedEvent:
    """A member joined."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["member.joined"]
    member_id: MemberId
    role: Role


@dataclass(frozen=True, kw_only=True)
class MemberChangedEvent:
    """A member's name, role or tokens changed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["member.changed"]
    member_id: MemberId
    role: Role


@dataclass(frozen=True, kw_only=True)
class MemberRevokedEvent:
    """A member's access ended."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["member.revoked"]
    member_id: MemberId


@dataclass(frozen=True, kw_only=True)
class SessionOpenedEvent:
    """An agent session was made."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.opened"]
    session_id: SessionId
    member_id: MemberId
    handle: Handle


@dataclass(frozen=True, kw_only=True)
class SessionUpdatedEvent:
    """A session's focus, status or settings changed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.updated"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class SessionHandedOverEvent:
    """A session moved to another conversation at its member's request."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.handed_over"]
    session_id: SessionId
    generation: int


@dataclass(frozen=True, kw_only=True)
class SessionReplacedEvent:
    """A host took over a session that was closed or dead."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.replaced"]
    session_id: SessionId
    generation: int


@dataclass(frozen=True, kw_only=True)
class SessionJoinedEvent:
    """A spawned session was opened with its grant."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.joined"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class SessionPlacedEvent:
    """A session's parent, handle, machine or scope changed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.placed"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class GroupsChangedEvent:
    """A group was made, changed or removed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["groups.changed"]


@dataclass(frozen=True, kw_only=True)
class ApprovalChangedEvent:
    """An approval was raised or decided."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["approval.changed"]
    approval_id: ApprovalId
    session_id: SessionId
    state: ApprovalState


@dataclass(frozen=True, kw_only=True)
class SessionAwayEvent:
    """A session went away."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.away"]
    session_id: SessionId
    reason: AwayReason


@dataclass(frozen=True, kw_only=True)
class SessionReturnedEvent:
    """A session came back."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.returned"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class SessionClosedEvent:
    """A session was closed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.closed"]
    session_id: SessionId
    reason: CloseReason


@dataclass(frozen=True, kw_only=True)
class IntentChangedEvent:
    """A session set or finished its intent."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["intent.changed"]
    session_id: SessionId
    state: IntentState


@dataclass(frozen=True, kw_only=True)
class ClaimAcquiredEvent:
    """A claim was acquired or renewed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["claim.acquired"]
    session_id: SessionId
    resource: str
    mode: ClaimMode


@dataclass(frozen=True, kw_only=True)
class ClaimEndedEvent:
    """A claim ended."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["claim.ended"]
    session_id: SessionId
    resource: str
    reason: ClaimEnd


@dataclass(frozen=True, kw_only=True)
class SelectionChangedEvent:
    """A session chose another."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["selection.changed"]
    session_id: SessionId
    target_id: SessionId


@dataclass(frozen=True, kw_only=True)
class MessageSentEvent:
    """A message was stored, with a receipt for each of `to`."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["message.sent"]
    message_id: MessageId
    kind: MessageKind
    to: list[SessionId]
    from_: SessionId | None = None
    room: bool = False


@dataclass(frozen=True, kw_only=True)
class MessageEndedEvent:
    """A message was withdrawn or superseded, or expired."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["message.ended"]
    message_id: MessageId
    standing: Standing
    from_: SessionId | None = None


@dataclass(frozen=True, kw_only=True)
class ReceiptMovedEvent:
    """A receipt moved forward."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["receipt.moved"]
    message_id: MessageId
    session_id: SessionId
    state: ReceiptState
    from_: SessionId | None = None


@dataclass(frozen=True, kw_only=True)
class MessageExtendedEvent:
    """A notice that was still pending gained or lost a line."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["message.extended"]
    message_id: MessageId
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class SubscriptionsChangedEvent:
    """A session subscribed, unsubscribed, or gave or took subscriptions."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["subscriptions.changed"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class ScheduleChangedEvent:
    """A schedule changed. `slots` counts those that came due, or that its prompt stands for."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["schedule.changed"]
    schedule_id: ScheduleId
    session_id: SessionId
    setter_id: SessionId
    change: ScheduleChange
    slots: int


@dataclass(frozen=True, kw_only=True)
class UserQuestionChangedEvent:
    """A user question was asked or settled."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["user_question.changed"]
    question_id: UserQuestionId
    asker_id: SessionId
    session_id: SessionId
    state: UserQuestionState


@dataclass(frozen=True, kw_only=True)
class EffectRaisedEvent:
    """There is something for a host to do."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["effect.raised"]
    effect_id: EffectId
    kind: EffectKind
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class EffectEndedEvent:
    """An effect is over. It has no outcome if no host took it."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["effect.ended"]
    effect_id: EffectId
    kind: EffectKind
    session_id: SessionId
    outcome: EffectOutcome | None = None


@dataclass(frozen=True, kw_only=True)
class WorkspacePausedEvent:
    """Wakes and hook deliveries were paused."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.paused"]
    pause_id: PauseId


@dataclass(frozen=True, kw_only=True)
class WorkspaceResumedEvent:
    """A pause was lifted."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["workspace.resumed"]
    pause_id: PauseId


@dataclass(frozen=True, kw_only=True)
class PairChangedEvent:
    """A pair was made or changed, or its relays lost or regained contact."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["pair.changed"]
    relay: str
    state: PairState


@dataclass(frozen=True, kw_only=True)
class TaskChangedEvent:
    """A task was made, stepped, or ran out of time."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["task.changed"]
    task_id: TaskId
    coordinator_id: SessionId
    peer_id: SessionId
    status: TaskStatus
    version: int


@dataclass(frozen=True, kw_only=True)
class JobChangedEvent:
    """A job was added, taken, stepped or decided, or what it waits for changed."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["job.changed"]
    job_id: JobId
    status: JobStatus
    attempt: int
    author_id: SessionId | None = None
    taker_id: SessionId | None = None


@dataclass(frozen=True, kw_only=True)
class JobOfferedEvent:
    """A take that is waiting has a job to try or, with none, must look again, as when its queue has come to rest."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["job.offered"]
    session_id: SessionId
    job_id: JobId | None = None


@dataclass(frozen=True, kw_only=True)
class QueueChangedEvent:
    """A queue was paused, resumed or limited, or has reached its budget."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["queue.changed"]
    queue: str


@dataclass(frozen=True, kw_only=True)
class SessionErrorEvent:
    """A session's turn ended in an error, such as a usage limit."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["session.error"]
    session_id: SessionId


@dataclass(frozen=True, kw_only=True)
class UnknownEvent:
    """An event of a newer relay, which this program does not know."""
    seq: int
    """Its place in the log: from 1, without gaps, in commit order."""
    at: Timestamp
    """When it happened, by the clock of whoever committed it."""
    type: Literal["unknown"]


@dataclass(frozen=True, kw_only=True)
class EventPage:
    """One page of the log."""
    events: list[Event]
    """In order."""
    next_cursor: int
    """The cursor for the next page."""
    last_seq: int
    """The `seq` of the newest event in the log."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    pruned: bool = False
    """Whether events after the given cursor had been pruned, and so are missing."""


@dataclass(frozen=True, kw_only=True)
class Exchanged:
    """What there is for a paired relay."""
    batch: str
    """The batch to send it, as JSON text."""
    ready: bool
    """Whether the batch holds news, or acknowledges some. Otherwise it only keeps contact."""
    held: bool
    """Whether a rate guard on either side is holding entries back, so that haste is useless."""
    state: PairState
    """Whether the two are in contact."""


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """A scope decision."""
    allowed: bool
    """Whether the message would pass."""
    reasons: list[str]
    """Why, in sentences."""


@dataclass(frozen=True, kw_only=True)
class Group:
    """Sessions that are shown together."""
    id: GroupId
    """Its id."""
    name: str
    """Its name, or else its head's title."""
    size: int
    """How many sessions it has."""
    sessions: list[SessionId]
    """The head, those placed by hand, and then the rest by latest activity."""
    head: SessionId | None = None
    """The session that heads it."""
    placed: int = 0
    """How many were placed by hand."""


@dataclass(frozen=True, kw_only=True)
class Groups:
    """The groups of a workspace."""
    groups: list[Group]
    """In the order that people have given them, and otherwise oldest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Handover:
    """Which session a handover moves, and from which generation."""
    session: SessionRef
    """The session to move."""
    generation: int
    """Its current generation."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Who a caller is."""
    verified: bool
    """Whether the caller is a verified person."""
    member: Member | None = None
    """The member, or `None` for the host."""
    session_id: SessionId | None = None
    """The session, if the caller has one."""


@dataclass(frozen=True, kw_only=True)
class Inbox:
    """One page of a session's mail."""
    messages: list[Message]
    """Queued first, then offered, then retrieved, each oldest first. In the history, by `seq`."""
    pending: int
    """How many messages were pending when the page was made, on it or not."""
    has_more: bool
    """Whether there is more than this page."""
    coordination_tasks: list[TaskBrief] = _field(default_factory=list)
    """The session's active tasks."""
    damaged: list[str] = _field(default_factory=list)
    """Messages or other records that could not be read."""
    next_cursor: int | None = None
    """Where the history goes on. `None` when this is not the history."""
    omitted: int = 0
    """How many pending messages the page left out."""
    pruned: bool = False
    """Whether messages after the history's cursor may have been pruned, and so be missing."""


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """A closer look at one session."""
    session: Session
    """The session."""
    profile: Profile
    """How it is meant to run, if it is the caller's own member's."""
    background_tasks: list[BackgroundTask]
    """Its background tasks, if it is the caller's own member's."""
    questions: list[UserQuestion]
    """Its pending user questions, if it is the caller's own member's."""
    group: str | None = None
    """Its group's name."""
    native_session_id: str | None = None
    """Its harness's id for its conversation, if the caller oversees it."""


@dataclass(frozen=True, kw_only=True)
class Intent:
    """What a session says that it is doing."""
    summary: str
    """One line on the work."""
    mode: IntentMode
    """The sort of work."""
    resources: list[str]
    """What it expects to touch."""
    state: IntentState
    """How it is going."""
    updated_at: Timestamp
    """When it last changed."""


@dataclass(frozen=True, kw_only=True)
class IntentChanged:
    """The caller's intent after a change."""
    intent: Intent | None = None
    """`None` if it never had one."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Invitation:
    """A way in for one person."""
    id: InvitationId
    """Names the invitation in events."""
    code: Secret
    """What the person redeems."""
    expires_at: Timestamp
    """When the code stops working."""
    join_url: Secret | None = None
    """The link that holds the code, if the workspace's public URL is known."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """A piece of work in the backlog. What it says is information, and grants no authority."""
    id: JobId
    """Its id."""
    title: str
    """One line on what it is."""
    status: JobStatus
    """Where it stands."""
    attempt: int
    """How often it has been taken."""
    after: list[JobId]
    """The jobs that it comes after."""
    queue: str
    """Its queue."""
    priority: int
    """From 0, which is taken first, to 4."""
    accepted: bool = False
    """Whether its work has been accepted, and has only to land."""
    added_at: Timestamp | None = None
    """When it was added."""
    answers: list[JobAnswer] = _field(default_factory=list)
    """What people have answered about it."""
    attachments: list[Attachment] = _field(default_factory=list)
    """Its author's and its takers', oldest first."""
    attempts: list[Attempt] = _field(default_factory=list)
    """Its latest 50 attempts, oldest first. A listing has only the last."""
    author: SessionId | None = None
    """Who added it, or `None` for the host."""
    criteria: str | None = None
    """How to tell that it is done."""
    data: Any = None
    """The data that it was added with."""
    description: str | None = None
    """What is to be done."""
    edits: int = 0
    """How often it has been edited."""
    evidence: str | None = None
    """The latest evidence. It is only a taker's word."""
    failures: int = 0
    """The attempts that failed or were lost since it was added or retried."""
    from_person: bool = False
    """Whether a verified person wrote it, so that it is that person's word."""
    held_up: str | None = None
    """Why takes pass it over, though it is ready."""
    key: str | None = None
    """The name that its author gave it."""
    labels: list[str] = _field(default_factory=list)
    """Its labels."""
    lease_ends_at: Timestamp | None = None
    """The soonest that its taker can lose it by silence or at the time limit."""
    not_before: Timestamp | None = None
    """The time that it waits for, as after a snooze or a failure."""
    note: str | None = None
    """The latest note. A listing cuts it, and has none of the fields that follow it."""
    output: Any = None
    """The data of the latest step that had any."""
    parts: list[JobId] = _field(default_factory=list)
    """The jobs that it was split into."""
    question_id: UserQuestionId | None = None
    """The question that it is blocked on."""
    resources: list[str] = _field(default_factory=list)
    """What its taker claims with it."""
    review: bool = False
    """Whether submitted work waits to be accepted."""
    reviewer: SessionId | None = None
    """Who accepts it, in place of its author."""
    seconds: int = 0
    """How long its attempts that have ended took."""
    stuck: bool = False
    """Whether it is behind one that has failed or was cancelled, however far."""
    stuck_behind: str | None = None
    """The key or the id of that one."""
    submission: int = 0
    """How often it has been handed in."""
    taker: SessionId | None = None
    """Who has it, or who handed it in, unless the reader may not see that session."""
    updated_at: Timestamp | None = None
    """When it last changed, which for one that has ended is when it did."""
    usage: Spend | None = None
    """What its steps have reported."""
    waiting_for: list[JobId] = _field(default_factory=list)
    """Those of `after` and `parts` that are not done."""


@dataclass(frozen=True, kw_only=True)
class JobAnswer:
    """A person's answer, which stays with the job for whoever takes it."""
    question: str
    """What a worker asked."""
    answer: str | None = None
    """The answer, or `None` if the question was dismissed."""


@dataclass(frozen=True, kw_only=True)
class JobCounts:
    """How many jobs have each status. Pruned ones are not counted."""
    waiting: int
    """Waiting for other jobs, or for a time."""
    ready: int
    """Ready."""
    taken: int
    """Taken."""
    blocked: int
    """Waiting for a person's answer."""
    submitted: int
    """Waiting for review."""
    landing: int
    """Accepted, and waiting to land."""
    done: int
    """Done."""
    failed: int
    """Failed."""
    cancelled: int
    """Cancelled."""
    stuck: int
    """Those of `waiting` that are behind one which failed or was cancelled."""
    delayed: int
    """Those of `waiting` that wait only for a time."""
    held_up: int
    """Those of `ready` that takes have passed over, for a claim, a cap or the host's guard."""


@dataclass(frozen=True, kw_only=True)
class JobEntries(_Page["JobEntry"], items="entries", next_field="next_cursor", argument="cursor"):
    """One page of jobs."""
    entries: list[JobEntry]
    """The page."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the listing goes on, if it does."""
    total: int | None = None
    """How many the whole listing has, unless that takes going through more finished jobs."""


@dataclass(frozen=True, kw_only=True)
class JobEntry:
    """A job, with what is shown beside it."""
    job: Job
    """The job, as a listing shows it."""
    may_change: bool
    """Whether the caller may edit, cancel or retry it."""
    may_review: bool
    """Whether the caller may accept its work, or send that back."""
    claim: Claim | None = None
    """For a ready job, a claim that keeps it from being taken by any but the claim's holder."""
    evidence: str | None = None
    """The start of its latest evidence."""
    last_note: JobNote | None = None
    """The start of the last thing that was said of it, with its writer."""


@dataclass(frozen=True, kw_only=True)
class JobNote:
    """Something that was said of a job."""
    kind: str
    """The step or the decision that it came with, or `answer` or `edit`."""
    at: Timestamp
    """When."""
    attempt: int
    """In which attempt."""
    round: int
    """Which submission it led up to or was about, from 1."""
    attachments: list[Attachment] = _field(default_factory=list)
    """What was attached."""
    by: SessionId | None = None
    """Who said it, unless it was the host or the reader may not see that session."""
    evidence: str | None = None
    """For work that was sent back, the evidence that it had been handed in with."""
    handle: Handle | None = None
    """That session's short name at the time."""
    text: str | None = None
    """The words."""


@dataclass(frozen=True, kw_only=True)
class JobReply:
    """A job that was read or changed."""
    job: Job
    """The job."""
    next: Taken | None = None
    """What the step's `next` took, unless that take was refused. The step stands either way."""
    notes: list[JobNote] = _field(default_factory=list)
    """For a read, the latest 200 things that were said of it, oldest first."""
    redacted: bool = False
    """Whether a secret was removed from the text."""
    replayed: bool = False
    """Whether this answers a retry, and the job has moved on since. It is shown as it stands now."""


@dataclass(frozen=True, kw_only=True)
class JobResults:
    """How some jobs stand."""
    is_over: bool
    """Whether each has ended or is stuck or, with none named, nothing more can move."""
    jobs: list[Job]
    """Those that were named, with their evidence and output."""
    counts: JobCounts
    """The jobs of the queue, or of all."""


@dataclass(frozen=True, kw_only=True)
class Jobs(_Page["Job"], items="jobs", next_field="next_cursor", argument="cursor"):
    """One page of jobs."""
    jobs: list[Job]
    """A page may be short, even empty, when few pass the filters."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the listing goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """What a host needs to launch a session. Every text in it is an agent's choice."""
    grant: Secret
    """What the new agent opens with, once. See `Open::grant`."""
    member_id: MemberId
    """The member that it must open as."""
    profile: Profile
    """How it is meant to run."""


@dataclass(frozen=True, kw_only=True)
class Match:
    """A message that a search found."""
    id: MessageId
    """Its id."""
    seq: int
    """Its place among all of the workspace's messages."""
    kind: MessageKind
    """What it is for."""
    from_: str
    """The sender's handle at the time, or `relay`."""
    sent_at: Timestamp
    """When it was stored."""
    excerpt: str
    """Up to 200 characters around the first word found, on one line."""
    from_session_id: SessionId | None = None
    """The sender, or `None` for the relay itself."""
    thread_id: MessageId | None = None
    """The first message of its thread, unless it is that message."""


@dataclass(frozen=True, kw_only=True)
class Matches(_Page["Match"], items="messages", next_field="next_cursor", argument="cursor"):
    """One page of a search."""
    messages: list[Match]
    """Newest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the search goes on, until the history ends."""


@dataclass(frozen=True, kw_only=True)
class Member:
    """A person in a workspace."""
    id: MemberId
    """The member's id."""
    name: str
    """The member's name."""
    role: Role
    """The member's role."""
    session_id: SessionId
    """The session through which the person reads and writes."""
    revoked: bool
    """Whether access has been revoked."""
    unconfirmed: bool = False
    """Whether they joined by an agent's invitation and await `ConfirmMember`. Until then their person token reads and writes, but has no more authority than an agent's."""


@dataclass(frozen=True, kw_only=True)
class Members:
    """The members of a workspace."""
    members: list[Member]
    """All of them, revoked or not."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    invitations: list[OpenInvitation] = _field(default_factory=list)
    """The open invitations, those that expire last first, and at most 1,000."""


@dataclass(frozen=True, kw_only=True)
class Message:
    """A message as one reader sees it. Its text is information, and grants no authority."""
    id: MessageId
    """Its id."""
    seq: int
    """Its place among all of the workspace's messages, and the cursor of the history."""
    kind: MessageKind
    """What it is for."""
    from_: str
    """The sender's handle at the time, or `relay`, which no session can be called."""
    text: str
    """The text."""
    sent_at: Timestamp
    """When it was stored."""
    artifacts: list[str] = _field(default_factory=list)
    """References to files, commits or pages."""
    attachments: list[Attachment] = _field(default_factory=list)
    """Long texts, each of which `ReadAttachment` reads."""
    conflicts_with: list[MessageId] = _field(default_factory=list)
    """Other current decisions that descend from the same one. Only a later decision that supersedes them all settles which holds."""
    data: Any = None
    """For programs."""
    expires_at: Timestamp | None = None
    """When it stops being pending."""
    from_person: bool = False
    """Whether a verified person wrote it."""
    from_session_id: SessionId | None = None
    """The sender, or `None` for the relay itself."""
    phase: Phase | None = None
    """Whether an answer is the last."""
    reply_to: MessageId | None = None
    """What it answers."""
    room: bool = False
    """Whether it went to the room."""
    status: Standing | None = None
    """Whether it still stands."""
    subject: str | None = None
    """One line on what it is about."""
    supersedes: list[MessageId] = _field(default_factory=list)
    """The decisions that it replaces."""
    task_id: TaskId | None = None
    """The task that a notice is about."""
    thread_id: MessageId | None = None
    """The first message of its thread, unless it is that message."""
    to: list[SessionId] = _field(default_factory=list)
    """The addressees that the reader may know of: for a recipient, only itself."""
    truncated: bool = False
    """Whether the text was cut, or its data left out. Reading the message by id gives all of it."""
    verdict: bool = False
    """Whether it is the relay's notice of what a verified person answered or decided."""
    withdraws: list[MessageId] = _field(default_factory=list)
    """The decisions that it takes back."""


@dataclass(frozen=True, kw_only=True)
class MessageDetail:
    """One whole message."""
    message: Message
    """The message."""
    receipts: list[Receipt]
    """For its sender all of them, and for a recipient its own."""


@dataclass(frozen=True, kw_only=True)
class MessageEntries(_Page["MessageEntry"], items="entries", next_field="next_cursor", argument="cursor"):
    """One page of messages. It ends early once it holds 256 KiB."""
    entries: list[MessageEntry]
    """The page."""
    names: dict[str, str]
    """What the sessions on this page are called: an agent's handle, or a person's name."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the listing goes on, if it does."""
    pending: int = 0
    """For an inbox, how many messages are pending in all."""


@dataclass(frozen=True, kw_only=True)
class MessageEntry:
    """A message, with what is shown beside it."""
    message: Message
    """The message."""
    receipts: list[Receipt]
    """Those of its receipts that the caller may see."""
    question: str | None = None
    """The start of what it answers, if the caller may read that."""


@dataclass(frozen=True, kw_only=True)
class MessagePage(_Page["MessageSummary"], items="messages", next_field="next_cursor", argument="cursor"):
    """One page of a listing."""
    messages: list[MessageSummary]
    """Newest first. A page may be short, even empty, when few are of the kind asked for."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the listing goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class MessageSummary:
    """A message without its body."""
    id: MessageId
    """Its id."""
    seq: int
    """Its place among all of the workspace's messages."""
    kind: MessageKind
    """What it is for."""
    from_: str
    """The sender's handle at the time, or `relay`."""
    text_bytes: int
    """The size of its text."""
    sent_at: Timestamp
    """When it was stored."""
    artifacts: int = 0
    """How many artifacts it names."""
    from_session_id: SessionId | None = None
    """The sender, or `None` for the relay itself."""
    room: bool = False
    """Whether it went to the room."""
    status: Standing | None = None
    """Whether it still stands."""
    subject: str | None = None
    """Its subject, cut to 160 bytes."""


@dataclass(frozen=True, kw_only=True)
class NewAttachment:
    """A file of up to 4 MiB to attach, such as a diff or a log. It comes back byte for byte."""
    name: str
    """What to call it, such as `fix.diff`."""
    base64: str | None = None
    """Any other content, in place of `text`."""
    secrets: Secrets | None = None
    """What to do if it seems to hold a secret."""
    text: str | None = None
    """Its content, if that is UTF-8."""


@dataclass(frozen=True, kw_only=True)
class Obstacle:
    """Another session's claim on something that the caller means to change."""
    resources: list[str]
    """Those of the caller's resources that it covers."""
    guarded: bool
    """Whether the edit should be refused. Otherwise it deserves a warning."""
    fence: int
    """The claim's fence, which tells it from any other claim."""
    claim: Claim | None = None
    """The claim, unless its holder is hidden from the caller."""


@dataclass(frozen=True, kw_only=True)
class Obstacles:
    """What stands in the way of some edits."""
    obstacles: list[Obstacle]
    """The guarded ones first."""
    own: list[str] = _field(default_factory=list)
    """The resources of the caller's own guarded claims on any of them."""


@dataclass(frozen=True, kw_only=True)
class OpenInvitation:
    """An invitation that no one has used yet."""
    id: InvitationId
    """Its id."""
    by_agent: bool
    """Whether an agent made it, and not a person."""
    expires_at: Timestamp
    """When it stops working."""
    member_id: MemberId | None = None
    """Who made it, or `None` for the host."""


@dataclass(frozen=True, kw_only=True)
class Opened:
    """A session that has been opened, with what its agent needs to pick up where it was."""
    session_id: SessionId
    """The session's address."""
    generation: int
    """How many times the session has changed hands."""
    handle: Handle
    """The session's short name."""
    focus: str
    """What the session is working on."""
    resumed: bool
    """Whether the session existed before."""
    selections: list[Selection]
    """Its selections."""
    coordination_tasks: list[TaskBrief] = _field(default_factory=list)
    """Its active tasks."""
    intent: Intent | None = None
    """Its intent."""
    jobs: list[Job] = _field(default_factory=list)
    """The jobs that it has taken, as a listing shows them."""
    redacted: bool = False
    """Whether a secret was removed from the text."""
    session_key: Secret | None = None
    """The session's key, if the open was keyed."""


@dataclass(frozen=True, kw_only=True)
class Output:
    """The end of a background task's output."""
    task: BackgroundTask
    """The task."""
    lines: list[str]
    """Its last lines, without secrets."""


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One side's view of a pair."""
    relay: str
    """What the other relay is called here."""
    state: PairState
    """Whether the two are in contact."""
    level: PairLevel
    """What it may do here."""
    queued: int
    """How many entries of the outbox it has yet to acknowledge."""
    contact_at: Timestamp | None = None
    """When it was last heard from, to within a few seconds."""
    granted: PairLevel | None = None
    """What we may do there, once it has said."""
    problem: str | None = None
    """Why it cannot be reached, or who revoked the pair."""


@dataclass(frozen=True, kw_only=True)
class Paired:
    """A pair that has been made or changed."""
    pair: Pair
    """The pair."""
    key: Secret | None = None
    """The key, if one was issued. Keep it away from agents."""


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """The pairs of a workspace."""
    pairs: list[Pair]
    """By name, revoked or not."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Paused:
    """A pause in force."""
    id: PauseId
    """What `Resume` must name."""
    since: Timestamp
    """When it began."""
    reason: str | None = None
    """Why."""


@dataclass(frozen=True, kw_only=True)
class Placed:
    """A session after a change to its place."""
    session: Session
    """The session."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class PlannedJob:
    """One job of a plan."""
    key: str
    """Its key."""
    change: PlanChange
    """What became of it."""
    fields: list[str] = _field(default_factory=list)
    """The fields that differed."""
    id: JobId | None = None
    """Its id, unless a dry run would have added it."""


@dataclass(frozen=True, kw_only=True)
class Process:
    """An operating-system process, named well enough to tell it from a later one with the same pid."""
    machine: str
    """The machine's name."""
    pid: int
    """The process id."""
    start_time: int
    """When it started, in whatever unit the machine's process probe uses."""
    boot: int | None = None
    """Which start of its machine it belongs to, since two machines may have one name."""
    namespace: int | None = None
    """The set of pids that it belongs to, where a machine has several."""
    system: int | None = None
    """Which installed system ran it, where that is known. It tells a restart from another machine."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """How a session is meant to run. The relay records it, and the host applies it."""
    cwd: str | None = None
    """The folder that it works in."""
    effort: str | None = None
    """How hard it should think."""
    mode: str | None = None
    """Its permission mode."""
    model: str | None = None
    """Its model."""
    settings: dict[str, str] | None = None
    """The host's own settings."""
    title: str | None = None
    """What to call it."""
    worktree: bool = False
    """Whether it is to have a git worktree of its own."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    """One provider of models that the host can launch."""
    name: str
    """The harness's name."""
    models: list[str] = _field(default_factory=list)
    """The models that may be asked for."""
    usage: str | None = None
    """How much of its allowance remains, in the host's own words."""


@dataclass(frozen=True, kw_only=True)
class Pruned:
    """One step of pruning."""
    removed: dict[str, int]
    """How many records went, or in a dry run would go, by table."""
    damaged: list[str] = _field(default_factory=list)
    """Records that were kept because they, or ones that they need, could not be read."""
    next_cursor: str | None = None
    """Where to go on, unless this was the last step."""


@dataclass(frozen=True, kw_only=True)
class Queue:
    """A queue."""
    name: str
    """Its name."""
    counts: JobCounts
    """Its jobs."""
    budget: float | None = None
    """The cost at which takes stop."""
    max_taken: int | None = None
    """The most of its jobs that are taken at once."""
    paused: bool = False
    """Whether nothing is taken from it."""
    token_budget: int | None = None
    """The tokens at which takes stop."""
    usage: Spend | None = None
    """What its jobs' steps have reported."""


@dataclass(frozen=True, kw_only=True)
class QuietHours:
    """A daily window of local time in which events are held. It may run overnight."""
    from_: str
    """When it starts, such as `23:00`."""
    to: str
    """When it ends, such as `07:30`."""
    tz: str
    """An IANA zone, such as `Europe/Berlin`."""


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """How far one message has got with one recipient."""
    message_id: MessageId
    """The message."""
    session_id: SessionId
    """The recipient."""
    state: ReceiptState
    """How far."""
    at: Timestamp
    """When it got there."""
    refused: bool = False
    """Whether the recipient's paired relay refused the message, so that it gets no further."""


@dataclass(frozen=True, kw_only=True)
class Receipts:
    """Receipts after an acknowledgement."""
    receipts: list[Receipt]
    """One for each message named."""


@dataclass(frozen=True, kw_only=True)
class Released:
    """The result of a release."""
    released: bool
    """Whether there was such a claim."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """A prompt for later."""
    schedule_id: ScheduleId
    """Its id."""
    session_id: SessionId
    """Whose inbox it goes to."""
    setter_id: SessionId
    """Who set it."""
    text: str
    """The prompt."""
    waiting_slots: int
    """Slots that have passed since its last prompt."""
    held: bool
    """Whether it is held until a person writes to its setter or approves."""
    every_minutes: int | None = None
    """The interval of a series."""
    next_at: Timestamp | None = None
    """Its next slot. A single firing that is held has none."""
    redacted: bool = False
    """Whether a secret was removed from the text."""
    title: str | None = None
    """What it is called."""


@dataclass(frozen=True, kw_only=True)
class Schedules:
    """Some schedules."""
    schedules: list[Schedule]
    """Soonest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The lists that bind a session. Every one of a direction must admit the other side."""
    allow_in: list[ScopeList]
    """Who may write to it."""
    allow_out: list[ScopeList]
    """Whom it may write to."""


@dataclass(frozen=True, kw_only=True)
class ScopeList:
    """One list that binds a session."""
    source: str
    """Whose it is: `own`, `person`, `policy`, `group`, or the id of an ancestor."""
    entries: list[Selector]
    """Whom it admits."""
    widened: list[Selector] = _field(default_factory=list)
    """Whom it also admits as long as its author can reach them."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """A session's saved choice among one member's sessions."""
    member_id: MemberId
    """The member."""
    session_id: SessionId
    """The chosen session."""
    recap: str
    """What that session is working on."""
    state: SessionState
    """Where that session is in its life."""
    access_revoked: bool
    """Whether the member has been revoked."""


@dataclass(frozen=True, kw_only=True)
class Sent:
    """A message that has been stored."""
    message_id: MessageId
    """The message."""
    receipts: list[Delivery]
    """One for each recipient."""
    redacted: bool = False
    """Whether a secret was removed from the text."""
    skipped: int = 0
    """How many sessions it would have reached unasked, had they been able to take it."""


@dataclass(frozen=True, kw_only=True)
class Session:
    """A session as others see it."""
    id: SessionId
    """Its address."""
    handle: Handle
    """Its short name."""
    kind: SessionKind
    """Whether it is an agent's or a person's."""
    member_id: MemberId
    """Its member."""
    person: str
    """Its member's name."""
    provider: str
    """Its harness."""
    focus: str
    """What it is working on."""
    recap: str
    """The focus on one short line."""
    workspace: str
    """The label of the folder that it works in."""
    presence: Presence
    """How likely it is to respond."""
    recent_activity: bool
    """Whether it was seen in the last 90 seconds."""
    last_seen: Timestamp
    """When it was last seen, to within a few seconds."""
    state: SessionState
    """Where it is in its life."""
    own: bool
    """Whether it belongs to the caller's member."""
    generation: int
    """How many times it has changed hands."""
    selected: bool
    """Whether the caller has selected it."""
    branch: str | None = None
    """The branch that it works on."""
    data: Any = None
    """What it was opened with. Discovery leaves it out."""
    enforces_claims: bool = False
    """Whether its harness stops it from breaking guarded claims."""
    error: str | None = None
    """The error that its last turn ended with, such as a usage limit. Only its own member reads the words."""
    group_id: GroupId | None = None
    """Its group."""
    intent: Intent | None = None
    """What it says that it is doing."""
    machine: str | None = None
    """The machine that it runs on."""
    manages_life_cycle: bool = False
    """Whether its harness reports the conversation's start and end."""
    needs_input: bool = False
    """Whether its turn is held up until a person answers it, as at a request for permission."""
    paired_parent_id: SessionId | None = None
    """Its parent on the other side of a pair. It is still a root on its own."""
    parent_id: SessionId | None = None
    """Its parent, if it has one that the caller may see."""
    relay: str | None = None
    """The paired relay that it is on, unless it is on this one."""
    status: Status | None = None
    """What it says about its work."""
    title: str | None = None
    """What its creator calls it."""
    wakeable: bool = False
    """Whether something can wake it."""
    working: bool = False
    """Whether it is starting or in a turn. With no turns reported, whether its status says so."""


@dataclass(frozen=True, kw_only=True)
class SessionEntries(_Page["SessionEntry"], items="entries", next_field="next_cursor", argument="cursor"):
    """One page of sessions."""
    entries: list[SessionEntry]
    """The page."""
    counts: AgentCounts | None = None
    """With `busy_first`, all that the listing has."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: str | None = None
    """Where the listing goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class SessionEntry:
    """A session, with what is shown beside it."""
    session: Session
    """The session."""
    claims: list[Claim]
    """Its live claims."""
    group: str | None = None
    """The name of its group."""
    jobs: list[Job] = _field(default_factory=list)
    """Those of the jobs that it holds which the caller may see, as a listing shows them."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A workspace's settings."""
    ignore_case: bool = False
    """Whether resources that differ only in letter case are the same resource."""
    pause: Paused | None = None
    """The pause of wakes and hook deliveries that is in force."""
    public_url: str | None = None
    """Where a server offers this workspace."""
    request_budget: int | None = None
    """How many more wakes and hook deliveries there will be before a pause."""
    retention_seconds: int | None = None
    """The age past which history is pruned, unless it is kept for ever."""
    spawning: bool = False
    """Whether sessions may spawn others."""


@dataclass(frozen=True, kw_only=True)
class Spawned:
    """A session that is starting."""
    session_id: SessionId
    """Its address, which takes mail already."""
    handle: Handle
    """Its short name."""
    group_id: GroupId
    """The group that it is in. Empty on a paired relay, whose groups are its own."""
    message_id: MessageId
    """Its prompt."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Spend:
    """Tokens and money."""
    cost: float | None = None
    """In whatever currency the team keeps, to a millionth."""
    tokens_in: int = 0
    """Tokens that a model read."""
    tokens_out: int = 0
    """Tokens that it wrote."""


@dataclass(frozen=True, kw_only=True)
class Status:
    """What a session says about its work."""
    state: WorkState
    """How it stands."""
    note: str | None = None
    """A few words on it."""


@dataclass(frozen=True, kw_only=True)
class Stepped:
    """A task after a step."""
    task: Task
    """The task."""
    message_id: MessageId
    """The notice to the other side."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Subscription:
    """One session's standing wish to hear about others."""
    subscription_id: SubscriptionId
    """Its id."""
    watcher_id: SessionId
    """Who is told."""
    all: bool
    """Whether it watches every session."""
    sessions: list[SessionId]
    """The sessions that it watches."""
    events: list[WatchEvent]
    """What it tells of."""
    stalled_minutes: int
    """How long a working session must be quiet to be stalled."""
    held: int
    """How many events it is holding."""
    digest_minutes: int | None = None
    """How often it delivers."""
    exclude: list[SessionId] = _field(default_factory=list)
    """The sessions that it leaves out of all."""
    heartbeat_minutes: int | None = None
    """How often it reports while any session is busy."""
    held_until: Timestamp | None = None
    """When the first of those go."""
    match: str | None = None
    """What an event's text must hold."""
    once: bool = False
    """Whether it ends at its first event."""
    quiet_hours: QuietHours | None = None
    """When it holds events."""


@dataclass(frozen=True, kw_only=True)
class Subscriptions:
    """Some subscriptions."""
    subscriptions: list[Subscription]
    """Oldest first for each watcher."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Swept:
    """What a sweep found."""
    away: list[SessionId]
    """The sessions that it made away."""


@dataclass(frozen=True, kw_only=True)
class Taken:
    """The result of a take."""
    at_rest: bool = False
    """Whether there was none, and no job can move without a person or a reviewer."""
    capped: bool = False
    """Whether the search stopped at its limit, with ready jobs still to look at."""
    claims: list[Claim] = _field(default_factory=list)
    """The claims on its resources, each with its fence."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    earlier: list[EarlierJob] = _field(default_factory=list)
    """The jobs that it comes after, and its parts."""
    job: Job | None = None
    """The job, which is now the caller's, or `None` if there was none to take."""
    passed_over: int = 0
    """How many ready jobs of the queue are passed over because their resources are held."""
    reason: NoJob | None = None
    """Why there was none."""
    resumed: bool = False
    """Whether the caller held the job already."""


@dataclass(frozen=True, kw_only=True)
class SessionTarget:
    """This session."""
    session: SessionRef


@dataclass(frozen=True, kw_only=True)
class MemberTarget:
    """The caller's selection for this member."""
    member: MemberId


@dataclass(frozen=True, kw_only=True)
class Task:
    """Shared work."""
    id: TaskId
    """Its id."""
    status: TaskStatus
    """Where it stands."""
    version: int
    """1 when it is made, and one more with each step."""
    coordinator_id: SessionId
    """The session that made it."""
    peer_id: SessionId
    """The session that it was offered to."""
    objective: str
    """What is to be done."""
    criteria: str
    """How to tell that it is done."""
    note: str
    """The latest step's note."""
    deadline: Timestamp
    """When it is blocked if it is still active."""
    attachments: list[Attachment] = _field(default_factory=list)
    """The latest step's attachments."""
    data: Any = None
    """The latest data. A listing leaves it out."""
    evidence: str | None = None
    """The latest evidence. It is only a participant's word."""


@dataclass(frozen=True, kw_only=True)
class TaskBrief:
    """An active task, as an inbox shows it."""
    id: TaskId
    """Its id."""
    status: TaskStatus
    """Where it stands."""
    version: int
    """The version that the next step needs."""
    role: TaskRole
    """The reader's side."""
    objective: str
    """The start of the objective."""
    deadline: Timestamp
    """When it is blocked if it is still active."""


@dataclass(frozen=True, kw_only=True)
class TaskHistory:
    """A task and how it got there."""
    task: Task
    """The task."""
    history: list[TaskStep]
    """Every step, oldest first."""


@dataclass(frozen=True, kw_only=True)
class TaskStep:
    """One entry in a task's history."""
    version: int
    """The version that it made."""
    status: TaskStatus
    """The status that it led to."""
    note: str
    """Its note."""
    at: Timestamp
    """When."""
    attachments: list[Attachment] = _field(default_factory=list)
    """Its attachments."""
    by: SessionId | None = None
    """Who made the step, or `None` for the deadline or the host."""
    data: Any = None
    """Its data."""
    evidence: str | None = None
    """Its evidence."""
    reassigned_from: SessionId | None = None
    """The peer that it took the task from, if it reassigned it."""


@dataclass(frozen=True, kw_only=True)
class Tasks(_Page["Task"], items="tasks", next_field="next_cursor", argument="cursor"):
    """Some tasks."""
    tasks: list[Task]
    """Active first, newest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the listing goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class ThreadPage(_Page["Message"], items="messages", next_field="next_cursor", argument="cursor"):
    """One page of a thread."""
    messages: list[Message]
    """Oldest first, each of them whole."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""
    next_cursor: int | None = None
    """Where the thread goes on, if it does."""


@dataclass(frozen=True, kw_only=True)
class Updated:
    """The result of an update."""
    changed: list[str]
    """The names of the settings that changed."""
    forwarded: bool = False
    """Whether it is on its way to a paired relay, which will say what changed in a notice."""
    redacted: bool = False
    """Whether a secret was removed from the text."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a workspace holds, as its quotas count it."""
    sessions: int
    """Agents' sessions that are not closed."""
    messages: int
    """Messages that have not been pruned."""
    bytes: int
    """The bytes of all its records, as JSON. A store takes more, for its indexes."""


@dataclass(frozen=True, kw_only=True)
class UserQuestion:
    """A question put to a person."""
    question_id: UserQuestionId
    """Its id."""
    state: UserQuestionState
    """Where it stands."""
    asker_id: SessionId
    """Who asked."""
    session_id: SessionId
    """On whose behalf, which is usually the asker's own."""
    member_id: MemberId
    """Whose sessions those are."""
    question: str
    """The question."""
    options: list[str]
    """Answers to pick from."""
    urgency: Urgency
    """How soon."""
    asked_at: Timestamp
    """When it was asked."""
    answer: str | None = None
    """The person's own words."""
    detail: str | None = None
    """What the person needs to know to decide."""
    job_id: JobId | None = None
    """The job that it is about, which keeps the answer."""
    option: str | None = None
    """The option that the person picked."""
    recommendation: str | None = None
    """What the agent would do."""
    redacted: bool = False
    """Whether a secret was removed from the question or, in the reply to an answer, from that."""
    settled_at: Timestamp | None = None
    """When it stopped being pending."""


@dataclass(frozen=True, kw_only=True)
class UserQuestions:
    """Some user questions."""
    questions: list[UserQuestion]
    """Pending ones oldest first, and then settled ones newest first."""
    damaged: list[str] = _field(default_factory=list)
    """Records that could not be read."""


@dataclass(frozen=True, kw_only=True)
class Waited:
    """How a wait ended."""
    timed_out: bool
    """Whether nothing happened."""
    reason: WaitReason
    """What ended it."""
    answers: list[Message] = _field(default_factory=list)
    """If they were asked for, the final answers so far, within one page. Their receipts do not move."""
    settled: list[MessageId] = _field(default_factory=list)
    """Those of `Poll::question_ids` that are answered, or no longer can be."""


@dataclass(frozen=True, kw_only=True)
class WakerLease:
    """A hold on waking a session."""
    lease: LeaseId
    """Names it, to renew or release it."""
    expires_at: Timestamp
    """When it lapses unless it is renewed."""


@dataclass(frozen=True, kw_only=True)
class WorkerStanding:
    """A session that has reported usage or failed a job."""
    session_id: SessionId
    """The session."""
    handle: Handle
    """Its short name."""
    usage: Spend
    """What its steps have reported."""
    rests_until: Timestamp | None = None
    """Until when it is given no job, having failed three in a row."""


ApprovalId = str
"""A question that only a person can settle."""
ApprovalKind = Literal["spawn", "control", "watch", "watch_widely", "prompt_read_only", "many_prompts", "link"]
"""What an approval is for."""
ApprovalState = Literal["pending", "approved", "lapsed", "denied"]
"""Where an approval stands."""
AttachmentId = str
"""A long text that goes with a message, a task's step or a job."""
AttemptEnd = Literal["submitted", "failed", "released", "blocked", "split", "snoozed", "left", "died", "silent", "timed_out", "taken_back"]
"""How an attempt ended."""
AuditAction = Literal["linked", "unlinked", "renamed", "scoped", "spawned", "approved", "denied", "paired", "unlocked", "revoked", "refused"]
"""What a row of the audit trail records."""
AwayReason = Literal["left", "process_ended"]
"""Why a session is away."""
BackgroundState = Literal["running", "finished", "failed"]
"""How a background task stands."""
Choice = Literal["no_match", "one_match", "choose_session"]
"""What a search leaves the caller to do."""
ClaimEnd = Literal["released", "expired", "closed", "freed", "taken_over"]
"""Why a claim ended."""
ClaimMode = Literal["exclusive", "shared"]
"""Whether others may claim the same resource."""
CloseReason = Literal["closed", "revoked", "displaced", "archived", "never_joined"]
"""Why a session was closed."""
EffectId = str
"""Something that a host is asked to do."""
EffectKind = Literal["wake", "launch", "stop", "push"]
"""What a host is asked to do."""
EffectOutcome = Literal["done", "failed", "unknown"]
"""How an effect went."""
ErrorCode = Literal["invalid", "unauthenticated", "forbidden", "not_found", "conflict", "stale_generation", "closed", "limit", "rate_limited", "not_live", "approval_required", "unavailable", "outcome_unknown", "incompatible_store", "corrupt", "host_failed"]
"""Why a call failed. The wire names never change."""
Event = WorkspaceMaterialisedEvent | WorkspaceConfiguredEvent | WorkspaceRestoredEvent | WorkspaceTimerSetAsideEvent | MemberInvitedEvent | InvitationCancelledEvent | MemberJoinedEvent | MemberChangedEvent | MemberRevokedEvent | SessionOpenedEvent | SessionUpdatedEvent | SessionHandedOverEvent | SessionReplacedEvent | SessionJoinedEvent | SessionPlacedEvent | GroupsChangedEvent | ApprovalChangedEvent | SessionAwayEvent | SessionReturnedEvent | SessionClosedEvent | IntentChangedEvent | ClaimAcquiredEvent | ClaimEndedEvent | SelectionChangedEvent | MessageSentEvent | MessageEndedEvent | ReceiptMovedEvent | MessageExtendedEvent | SubscriptionsChangedEvent | ScheduleChangedEvent | UserQuestionChangedEvent | EffectRaisedEvent | EffectEndedEvent | WorkspacePausedEvent | WorkspaceResumedEvent | PairChangedEvent | TaskChangedEvent | JobChangedEvent | JobOfferedEvent | QueueChangedEvent | SessionErrorEvent | UnknownEvent
"""One change of meaning. Events name messages but never carry their text."""
GroupId = str
"""A group of sessions."""
Handle = str
"""A session's short name: 1 to 63 of `a-z 0-9 . _ -`, unique in its workspace."""
Happening = Literal["user_prompt", "turn_started", "progress", "needs_input", "turn_ended", "error", "subagent_finished", "task_started", "task_output", "task_finished", "task_failed"]
"""Something that a host or a hook saw a session do."""
IntentMode = Literal["observe", "explore", "edit", "review", "coordinate", "wait"]
"""The sort of work."""
IntentState = Literal["active", "blocked", "waiting", "done"]
"""How the work is going."""
InvitationId = str
"""An invitation, named without its code."""
JobDecision = Literal["accept", "revise", "cancel", "retry", "reopen"]
"""What a job's author, a person who oversees them or the host decides."""
JobId = str
"""A job of the backlog."""
JobStatus = Literal["waiting", "ready", "taken", "blocked", "submitted", "landing", "done", "failed", "cancelled"]
"""Where a job stands. The last three are its endings."""
JobStep = Literal["progress", "submit", "fail", "release", "block", "split", "snooze", "land"]
"""What a job's taker does with it."""
LeaseId = str
"""A host's hold on an effect, or on waking a session."""
MemberId = str
"""A person in a workspace."""
MessageId = str
"""A message."""
MessageKind = Literal["note", "question", "request", "prompt", "answer", "decision", "handoff", "notice"]
"""What a message is for, which decides what its recipient owes."""
NoJob = Literal["finished", "held_up", "no_such_queue", "paused", "full", "over_budget", "resting"]
"""Why a take found nothing."""
PairLevel = Literal["read", "prompt", "full"]
"""What a paired relay may do here. Each level includes those before it."""
PairState = Literal["waiting", "up", "down", "revoked"]
"""Whether two paired relays are in contact."""
PauseId = str
"""One pause of wakes."""
Phase = Literal["progress", "final"]
"""Whether an answer is the last."""
PlanChange = Literal["added", "changed", "unchanged", "finished"]
"""What applying a plan does to one of its jobs."""
Presence = Literal["online", "idle", "offline"]
"""How likely a session is to respond, derived from its state, its process and its activity."""
Preset = Literal["open", "tree", "parent", "none"]
"""A ready-made scope, for both directions."""
Reach = Literal["starting", "running", "offline", "ended"]
"""Whether anyone was there when a message was sent."""
ReceiptState = Literal["queued", "offered", "retrieved", "acknowledged", "answered"]
"""How far a message has got with one recipient. It only moves forward, in this order."""
RequestId = str
"""The caller's own name for one request, which makes it safe to retry."""
Role = Literal["member", "admin", "owner"]
"""What a member may do to the workspace."""
ScheduleChange = Literal["created", "due", "fired", "held", "ended"]
"""What happened to a schedule."""
ScheduleId = str
"""A prompt for later."""
Secret = str
"""A token, session key, invitation code or grant. `Debug` hides it and there is no `Display`. It does serialise in full, since that is how it reaches its holder."""
Secrets = Literal["refuse", "redact", "keep"]
"""What to do with an attachment that seems to hold a secret."""
Selector = str
"""One entry of a scope list. `*`; a session's handle or id; a glob over handles such as `api-*`; `harness:NAME`, `kind:human`, `label:CHECKOUT`, `group:NAME`, `tree:ROOT` or `machine:NAME`; or a relation: `tree`, `root`, `parent`, `siblings`, `children`, `ancestors[:DEPTH]`, `descendants[:DEPTH]`."""
SessionId = str
"""A durable address with an inbox."""
SessionKind = Literal["agent", "human"]
"""Who is behind a session."""
SessionRef = str
"""A session named by its id or by its handle."""
SessionState = Literal["starting", "open", "away", "closed"]
"""Where a session is in its life. Stored mail is kept in every state."""
Standing = Literal["current", "withdrawn", "superseded", "expired"]
"""Whether a message still stands."""
Step = Literal["accept", "submit", "revise", "complete", "block", "cancel"]
"""A move that one side makes."""
SubscriptionId = str
"""One session's standing wish to hear about others."""
Target = str | SessionTarget | MemberTarget
"""Whom to write to: an exact session, or whichever session the caller selected for a member."""
TaskId = str
"""A coordination task."""
TaskRole = Literal["coordinator", "peer"]
"""A session's side of a task."""
TaskStatus = Literal["offered", "working", "submitted", "complete", "blocked", "cancelled"]
"""Where a task stands. The first three are active and the rest are final."""
Timestamp = datetime
"""A point in time, to the millisecond, from 1970 to the end of 9999. RFC 3339 on the wire. Arithmetic saturates at those ends, so no input can make it overflow."""
Urgency = Literal["normal", "now"]
"""How soon the agent needs the person."""
UserQuestionId = str
"""A question put to a person."""
UserQuestionState = Literal["pending", "answered", "dismissed", "withdrawn", "cancelled"]
"""Where a user question stands. All but the first are final."""
WaitReason = Literal["message", "answered", "unanswerable", "recipients_gone", "timeout"]
"""Why a wait ended."""
WatchEvent = Literal["question_asked", "question_answered", "error", "turn_end", "subagent_finished", "task_started", "task_finished", "task_failed", "stalled", "all_idle", "relay_restarted", "session_lost"]
"""What a watcher can be told of. Tasks here are a harness's background tasks."""
WorkState = Literal["working", "waiting", "blocked", "done"]
"""What a session says about its work. Going offline clears the first two."""
