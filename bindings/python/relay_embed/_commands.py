# Generated from relay-protocol by `cargo run --bin generate` in bindings/. Do not edit.
# ruff: noqa: E501
from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any
from uuid import UUID

from . import types
from ._wire import Arguments, Reply

if TYPE_CHECKING:
    from ._asyncio import AsyncClient, AsyncSessionClient
    from ._blocking import Client, SessionClient


class Commands(ABC):
    """Every command, as a method."""

    @abstractmethod
    def _call(self, command: str, reply: type[Reply], arguments: Arguments) -> Reply: ...

    @abstractmethod
    def _open(self, arguments: Arguments) -> SessionClient: ...

    @abstractmethod
    def _attach(self, arguments: Arguments) -> Client: ...

    def configure(self, *, ignore_case: bool | None = None, public_url: str | None = None, request_budget: int | None = None, retention_seconds: int | timedelta | None = None, spawning: bool | None = None) -> types.Settings:
        """Changes the workspace's settings, and returns them all. Changing any is for the owner.

        ignore_case: Whether resources that differ only in letter case are the same resource.
        public_url: Where a server offers this workspace, for invitations' links. Empty removes it.
        request_budget: Pauses after this many more wakes and hook deliveries. 0 removes the budget.
        retention_seconds: Prunes history older than this from now on: an hour or more. 0 keeps it for ever.
        spawning: Whether sessions may spawn others."""
        return self._call("configure", types.Settings, locals())

    def read_usage(self) -> types.Usage:
        """Reads how much a workspace holds, for the host, the owner or an admin. Its cost does not grow with the history."""
        return self._call("read_usage", types.Usage, locals())

    def heartbeat(self) -> types.Done:
        """Says that the session is still there. Any other call does that too."""
        return self._call("heartbeat", types.Done, locals())

    def keep_alive(self, lease: types.LeaseId, *, lease_seconds: int | timedelta | None = None) -> types.Done:
        """Promises that the session's process is running, for a host that cannot look at it. If the promise is not renewed in time, the process is taken to have ended. It is not activity, and opens no session.

        lease: The same for as long as the process runs. One that is heard again was only cut off, as on a laptop that slept, and its session gets back what it can of its jobs.
        lease_seconds: How long the promise lasts: 60 by default."""
        return self._call("keep_alive", types.Done, locals())

    def leave(self, *, ended: bool | None = None, session: types.SessionRef | None = None) -> types.Done:
        """Makes a session away. Its mail waits, and its next call brings it back.

        ended: The harness says that the conversation has ended, so even a spawned session that is still at work goes away.
        session: Another session, which only a person or the host may name."""
        return self._call("leave", types.Done, locals())

    def close(self) -> types.Closed:
        """Closes the caller's session for good, which frees its claims and finishes its intent."""
        return self._call("close", types.Closed, locals())

    def sweep(self) -> types.Swept:
        """Makes away every session whose process has died. A host calls this now and then."""
        return self._call("sweep", types.Swept, locals())

    def set_intent(self, summary: str, *, mode: types.IntentMode | None = None, resources: Sequence[str | PathLike[str]] | None = None, state: types.IntentState | None = None) -> types.IntentChanged:
        """Replaces the caller's intent. An intent is awareness, never permission.

        summary: One line on what the session is doing.
        mode: The sort of work.
        resources: What it expects to touch.
        state: How it is going."""
        return self._call("set_intent", types.IntentChanged, locals())

    def clear_intent(self) -> types.IntentChanged:
        """Marks the caller's intent done."""
        return self._call("clear_intent", types.IntentChanged, locals())

    def enrol(self, name: str, *, or_existing: bool | None = None, request_id: types.RequestId | UUID | None = None, role: types.Role | None = None, tokens: bool | None = None) -> types.Enrolled:
        """Adds a member without an invitation. For hosts only. A name that is taken is a conflict. With `Role::Owner` it gives the owner this name.

        name: Unique in the workspace, ignoring letter case and invisible characters.
        or_existing: Finds the member who has this name and role, if there is one. Use it only for a name that you chose: whoever chose it gets that member's authority.
        request_id: Makes it safe to retry.
        role: The role of a new member.
        tokens: Issues tokens, which replace any that the member had."""
        return self._call("enrol", types.Enrolled, locals())

    def set_role(self, member_id: types.MemberId, role: types.Role) -> types.Member:
        """Makes a member an admin, or an admin a member. For the owner.

        member_id: Whose role.
        role: The new role."""
        return self._call("set_role", types.Member, locals())

    def confirm_member(self, member_id: types.MemberId) -> types.Member:
        """Vouches that a member who joined by an agent's invitation is a person. For the owner and admins, in person.

        member_id: Who is vouched for."""
        return self._call("confirm_member", types.Member, locals())

    def issue_tokens(self, member_id: types.MemberId, *, agent_only: bool | None = None) -> types.Enrolled:
        """Gives a member new tokens, and ends their old ones. For a person themselves, for the owner or an admin over someone of a lower role, and for the host.

        member_id: Whose tokens.
        agent_only: Leaves the person token as it is, so that a lost reply cannot lock its holder out."""
        return self._call("issue_tokens", types.Enrolled, locals())

    def list_members(self) -> types.Members:
        """Lists the members by name and, to whoever may invite, the open invitations."""
        return self._call("list_members", types.Members, locals())

    def identify(self) -> types.Identity:
        """Says who the caller is, which also proves that its token or key still works."""
        return self._call("identify", types.Identity, locals())

    def discover(self, *, active_only: bool | None = None, include_closed: bool | None = None, include_inactive: bool | None = None, include_people: bool | None = None, limit: int | None = None, offset: int | None = None, person: str | None = None, topic: str | None = None) -> types.Discovery:
        """Lists other agents' sessions: the most recently seen first. If they fill more than a page, those that are there come before those that have ended.

        active_only: Only those seen in the last 90 seconds.
        include_closed: Also the closed sessions of the caller's own member.
        include_inactive: Also those silent for over seven days.
        include_people: Also the sessions through which people read and write.
        limit: The size of the page: 10 by default, at most 1,000.
        offset: How many matches to skip.
        person: Part of a member's name, in any letter case, or a member's id.
        topic: Words, any of which must be in the focus or the checkout."""
        return self._call("discover", types.Discovery, locals())

    def read_session(self, session: types.SessionRef) -> types.Session:
        """Looks up one session by id or handle, in any state.

        session: The session."""
        return self._call("read_session", types.Session, locals())

    def select(self, target_session_id: types.SessionRef, *, expected_session_id: types.SessionRef | None = None) -> types.Selection:
        """Saves which of a member's sessions the caller means when it writes to that member.

        target_session_id: The session to choose.
        expected_session_id: The current choice. Needed to switch away from it."""
        return self._call("select", types.Selection, locals())

    def ask(self, to: types.Target, question: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, live: bool | None = None, request_id: types.RequestId | UUID | None = None, ttl_seconds: int | timedelta | None = None) -> types.Sent:
        """Asks one session a question. `Post::question` asks several.

        to: Whom to ask.
        question: The question.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        live: Fails with `not_live`, queueing nothing, if no one is there.
        request_id: Makes it safe to retry.
        ttl_seconds: How long the question stays open. The asker is told if it expires unanswered."""
        return self._call("ask", types.Sent, locals())

    def answer(self, question_id: types.MessageId, answer: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, phase: types.Phase | None = None, request_id: types.RequestId | UUID | None = None) -> types.Sent:
        """Replies to a question or a request that the caller received.

        question_id: What is being answered.
        answer: The answer.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        phase: Whether more will follow.
        request_id: Makes it safe to retry."""
        return self._call("answer", types.Sent, locals())

    def post(self, kind: types.MessageKind, text: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, live: bool | None = None, request_id: types.RequestId | UUID | None = None, subject: str | None = None, supersedes: Sequence[types.MessageId] | None = None, thread_id: types.MessageId | None = None, to: Sequence[types.Target] | None = None, ttl_seconds: int | timedelta | None = None, withdraws: Sequence[types.MessageId] | None = None) -> types.Sent:
        """Sends a note, a question, a request or a decision.

        kind: One of those four kinds.
        text: The text.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        live: Fails with `not_live`, queueing nothing, if any recipient is not there.
        request_id: Makes it safe to retry.
        subject: One line on what it is about.
        supersedes: Earlier decisions that this decision replaces.
        thread_id: An earlier message whose thread this one joins.
        to: The recipients. With none, a note or a decision goes to the room.
        ttl_seconds: How long it stays pending.
        withdraws: Earlier decisions that this decision takes back."""
        return self._call("post", types.Sent, locals())

    def withdraw(self, message_id: types.MessageId) -> types.MessageDetail:
        """Takes back an open question or request that the caller sent.

        message_id: The question."""
        return self._call("withdraw", types.MessageDetail, locals())

    def acknowledge(self, *, message_ids: Sequence[types.MessageId] | None = None) -> types.Receipts:
        """Tells senders that the caller has taken note of these messages.

        message_ids: The messages. There is no way to say 'all'."""
        return self._call("acknowledge", types.Receipts, locals())

    def read_message(self, message_id: types.MessageId, *, peek: bool | None = None) -> types.MessageDetail:
        """Reads one message whole, with its receipts.

        message_id: A message that the caller sent or received, or one of the room's.
        peek: Moves no receipt."""
        return self._call("read_message", types.MessageDetail, locals())

    def poll(self, *, all: bool | None = None, answers: bool | None = None, message_id: types.MessageId | None = None, message_ids: Sequence[types.MessageId] | None = None) -> types.Waited:
        """Says whether a wait would end now. It consumes nothing and never blocks.

        all: Ends at the last of them to be settled, and not at the first. Their own answers then do not end it early, though other mail does.
        answers: Gives their final answers too.
        message_id: A question whose answer is awaited.
        message_ids: Further such questions, up to 32 in all."""
        return self._call("poll", types.Waited, locals())

    def create_task(self, to: types.Target, objective: str, criteria: str, note: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, deadline_seconds: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Offers a task to a peer.

        to: The peer.
        objective: What is to be done.
        criteria: How to tell that it is done.
        note: A word to the peer.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        deadline_seconds: How long until the task is blocked: an hour by default, from a minute to a day.
        request_id: Makes it safe to retry."""
        return self._call("create_task", types.Stepped, locals())

    def step_task(self, task_id: types.TaskId, version: int, step: types.Step, note: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, evidence: str | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Moves a task on, and tells the other side in the same commit. The host, and a person who oversees either side, can also cancel it.

        task_id: The task.
        version: The version that the caller last saw.
        step: The move.
        note: A word to the other side.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        evidence: What shows that the criteria are met. Needed to submit and to complete.
        request_id: Makes it safe to retry."""
        return self._call("step_task", types.Stepped, locals())

    def reassign_task(self, task_id: types.TaskId, version: int, to: types.Target, note: str, *, deadline_seconds: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Offers an active task to another peer, with its history. The first can no longer step it. For its coordinator, a person who oversees the coordinator, and the host.

        task_id: The task.
        version: The version that the caller last saw.
        to: The new peer.
        note: A word to it.
        deadline_seconds: How long from now until the task is blocked: an hour by default.
        request_id: Makes it safe to retry."""
        return self._call("reassign_task", types.Stepped, locals())

    def read_task(self, task_id: types.TaskId) -> types.TaskHistory:
        """Reads one task with all of its steps.

        task_id: The task."""
        return self._call("read_task", types.TaskHistory, locals())

    def list_tasks(self, *, cursor: int | None = None, limit: int | None = None) -> types.Tasks:
        """Lists the caller's tasks, or those that a person may oversee: active first, newest first.

        cursor: The `next_cursor` of the page before.
        limit: The most to return: 20 by default, at most 200."""
        return self._call("list_tasks", types.Tasks, locals())

    def invite(self, *, request_id: types.RequestId | UUID | None = None) -> types.Invitation:
        """Creates a single-use invitation. For owners and admins, and their agents. Whoever joins by an agent's invitation is unconfirmed, since the agent could have redeemed it itself.

        request_id: Makes it safe to retry. A retry gets a new code, and the first stops working."""
        return self._call("invite", types.Invitation, locals())

    def cancel_invitation(self, invitation_id: types.InvitationId) -> types.Done:
        """Makes an open invitation useless. For owners and admins, and their agents.

        invitation_id: As `ListMembers` gives it."""
        return self._call("cancel_invitation", types.Done, locals())

    def redeem(self, code: types.Secret, name: str, *, request_id: types.RequestId | UUID | None = None) -> types.Enrolled:
        """Joins the workspace with an invitation. The code is the only credential that it needs.

        code: The invitation's code.
        name: The new member's name.
        request_id: Makes it safe to retry until the invitation would have expired, or the member is given other tokens. A retry gets new tokens, and the first stop working."""
        return self._call("redeem", types.Enrolled, locals())

    def renew_tokens(self) -> types.Invitation:
        """Gives a person a code that, when they `Redeem` it under their name, replaces both of their tokens. That can be retried, so a lost reply cannot lock them out. The code stops working if their tokens are replaced in any other way."""
        return self._call("renew_tokens", types.Invitation, locals())

    def hold_waker(self, *, lease_seconds: int | timedelta | None = None, process: types.Process | None = None, renew: types.LeaseId | None = None) -> types.WakerLease:
        """Says that the caller can wake its session, for a while. It replaces any other waker. Wakes are made only while a session has a waker. Holding one is not activity, but keeps the session listed and at least idle.

        lease_seconds: How long it holds: a minute by default, at most an hour.
        process: The waker's own process, so that it lapses as soon as that is seen to be dead.
        renew: The lease to renew. One that another waker has replaced gets `conflict`."""
        return self._call("hold_waker", types.WakerLease, locals())

    def release_waker(self, lease: types.LeaseId, *, linger: bool | None = None) -> types.Done:
        """Gives up a waker. Giving up one that has lapsed or been replaced is harmless.

        lease: The waker's lease.
        linger: Lets it stand for another minute, as for a hook that the next hook will follow."""
        return self._call("release_waker", types.Done, locals())

    def pause(self, *, reason: str | None = None) -> types.Settings:
        """Stops all wakes and hook deliveries. Mail is still stored. For the owner.

        reason: Why, for whoever finds it paused."""
        return self._call("pause", types.Settings, locals())

    def resume(self, pause_id: types.PauseId) -> types.Settings:
        """Lifts a pause. It must be named, so that a newer one is not lifted by mistake.

        pause_id: The pause in force."""
        return self._call("resume", types.Settings, locals())

    def check(self, *, after: int | None = None, if_new: bool | None = None, native_session_id: str | UUID | None = None, peek: bool | None = None, focus: str | None = None) -> types.Checked:
        """Reads the caller's inbox, which marks what it returns whole as retrieved.

        after: Reads the history after this cursor, from 0, instead of what is pending.
        if_new: Gives no message unless one is new. A check that waits sets it.
        native_session_id: Binds a session that was opened with no native id.
        peek: Moves no receipt.
        focus: Replaces what the session says that it is working on."""
        return self._call("check", types.Checked, locals())

    def next_turn(self, *, max_bytes: int | None = None, mid_turn: bool | None = None, retrieve: bool | None = None, stopping: bool | None = None) -> types.Inbox:
        """Says what a harness should show its agent now, and marks that offered. That is queued mail, and reminders of earlier mail on which something is owed.

        max_bytes: The most bytes that the messages may take when rendered for a model.
        mid_turn: The turn is already under way, so a reminder is repeated only after a minute.
        retrieve: What is given whole is sure to reach the model, so mark it retrieved. A note then leaves the inbox, and is not paid for again at the next check.
        stopping: The turn is about to end, so remind the session, once, of a job that it still holds."""
        return self._call("next_turn", types.Inbox, locals())

    def list_messages(self, *, all: bool | None = None, cursor: int | None = None, kind: types.MessageKind | None = None, limit: int | None = None) -> types.MessagePage:
        """Lists the caller's messages and the room's, newest first, without bodies. Moves no receipt.

        all: Every message that a person may oversee: for the host, the owner and admins all of them, and for a member those of their own sessions.
        cursor: The `next_cursor` of the page before.
        kind: Only this kind.
        limit: The size of the page: 20 by default, at most 500."""
        return self._call("list_messages", types.MessagePage, locals())

    def acquire_claim(self, resource: str | PathLike[str], *, also: Sequence[str | PathLike[str]] | None = None, guarded: bool | None = None, lease_seconds: int | timedelta | None = None, mode: types.ClaimMode | None = None, reason: str | None = None, request_id: types.RequestId | UUID | None = None, take_over: bool | None = None) -> types.Acquired:
        """Claims a resource, or renews the caller's claim on it.

        resource: A URI such as `file:src/auth`, which covers all that is under it. With no scheme, `file:` is meant. `file://shop/src/auth` is that path in one repository only.
        also: More resources, on the same terms. All are granted, or none.
        guarded: Asks harnesses that can to enforce it. Otherwise it is advice. A renewal keeps a guard.
        lease_seconds: How long it lasts. By default, for as long as its holder is there, up to a day.
        mode: Whether others may claim it too.
        reason: Why, for whoever it gets in the way of.
        request_id: Makes it safe to retry.
        take_over: Ends the claims in its way if their holders have all gone, and tells them."""
        return self._call("acquire_claim", types.Acquired, locals())

    def release_claim(self, resource: str | PathLike[str], *, fence: int | None = None, holder: types.SessionRef | None = None) -> types.Released:
        """Releases a claim. Releasing one that is not held is harmless.

        resource: The resource, in any spelling.
        fence: Only the grant with this fence, and no later one.
        holder: Another holder, which only a person or the host may name."""
        return self._call("release_claim", types.Released, locals())

    def list_claims(self, *, resource: str | PathLike[str] | None = None) -> types.Claims:
        """Lists the live claims.

        resource: Only those that overlap this resource."""
        return self._call("list_claims", types.Claims, locals())

    def check_edits(self, *, resources: Sequence[str | PathLike[str]] | None = None, subagent: str | None = None) -> types.Obstacles:
        """Says which claims stand in the way of changing these files. It writes nothing, and opens no session. A claim whose holder has left or died is in no one's way.

        resources: The files, as a claim would name them.
        subagent: The native id of the caller's subagent that makes the edit. The claims of its other subagents then stand in the way."""
        return self._call("check_edits", types.Obstacles, locals())

    def report_edits(self, checkout_id: str, *, resources: Sequence[str | PathLike[str]] | None = None, subagent: str | None = None, within_ms: int | None = None) -> types.Obstacles:
        """Says that the caller has changed these files, and returns the guarded claims that this broke. Their holders are told. If no one has claimed a file, and another live session has just changed it in the same checkout, each of the two is told once.

        checkout_id: What tells this checkout from every other, such as a digest of its machine and path.
        resources: The files, as a claim would name them.
        subagent: The native id of the caller's subagent that made the edit.
        within_ms: For files that were only seen to change while a command ran: how long ago it started, in milliseconds. Those that their holder has changed since then are passed over."""
        return self._call("report_edits", types.Obstacles, locals())

    def handoff(self, done: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, blockers: str | None = None, close: bool | None = None, data: Any | None = None, release_claims: bool | None = None, remaining: str | None = None, request_id: types.RequestId | UUID | None = None, subject: str | None = None, text: str | None = None, to: Sequence[types.Target] | None = None, ttl_seconds: int | timedelta | None = None, verification: str | None = None) -> types.Sent:
        """Passes work on, and can release the caller's claims and close it in the same commit.

        done: What is finished.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        blockers: What stands in the way.
        close: Closes the caller's session, which releases its claims too.
        data: For programs.
        release_claims: Releases all of the caller's claims.
        remaining: What is left.
        request_id: Makes it safe to retry.
        subject: One line on what it is about.
        text: Anything else, put first.
        to: The recipients. With none it goes to the room.
        ttl_seconds: How long it stays pending.
        verification: How the finished part was checked."""
        return self._call("handoff", types.Sent, locals())

    def list_approvals(self) -> types.Approvals:
        """Lists the approvals of the last day: a session's own, or those that a person may decide."""
        return self._call("list_approvals", types.Approvals, locals())

    def settle_approval(self, approval_id: types.ApprovalId, approve: bool, *, asked_at: types.Timestamp | None = None, note: str | None = None, state: types.ApprovalState | None = None) -> types.Approval:
        """Settles an approval, and tells the agent. Only a verified person can.

        approval_id: The approval.
        approve: Whether to allow it.
        asked_at: Its `asked_at` as the person saw it. If it has lapsed and been raised again since, perhaps in other words, the call gets `conflict`.
        note: A word to the agent.
        state: Its state as the person saw it. If another has decided otherwise since, the call gets `conflict`. Without this, an approval overrules a denial."""
        return self._call("settle_approval", types.Approval, locals())

    def subscribe(self, *, digest_minutes: int | timedelta | None = None, events: Sequence[types.WatchEvent] | None = None, exclude: Sequence[types.SessionRef] | None = None, heartbeat_minutes: int | timedelta | None = None, match: str | None = None, once: bool | None = None, quiet_hours: types.QuietHours | None = None, request_id: types.RequestId | UUID | None = None, sessions: Sequence[types.SessionRef] | None = None, stalled_minutes: int | timedelta | None = None) -> types.Subscription:
        """Has the relay tell the caller, in notices, what other sessions do.

        digest_minutes: Gathers events into one notice this often.
        events: What to be told. By default all but `question_answered`, `task_started`, `task_finished` and `relay_restarted`.
        exclude: Up to 50 sessions to leave out of `all`.
        heartbeat_minutes: Reports the sessions this often while any is busy.
        match: Only events whose text holds this, in any letter case.
        once: Ends the subscription at its first event.
        quiet_hours: Holds events during this window.
        request_id: Makes it safe to retry.
        sessions: Up to 50 sessions, or the one word `all`.
        stalled_minutes: How long a working session must be quiet to be stalled: 15 by default, up to 1,440."""
        return self._call("subscribe", types.Subscription, locals())

    def unsubscribe(self, subscription_id: types.SubscriptionId) -> types.Done:
        """Ends one of the caller's subscriptions, and drops the events that only it was holding.

        subscription_id: The subscription."""
        return self._call("unsubscribe", types.Done, locals())

    def list_subscriptions(self) -> types.Subscriptions:
        """Lists the caller's subscriptions, or those that a person may oversee."""
        return self._call("list_subscriptions", types.Subscriptions, locals())

    def transfer_subscriptions(self, *, from_: types.SessionRef | None = None, subscription_id: types.SubscriptionId | None = None, to: types.SessionRef | None = None) -> types.Subscriptions:
        """Moves subscriptions, with their held events, between two sessions of one member.

        from_: Whose they are. By default the caller's.
        subscription_id: Only this one.
        to: Whose they become. By default the caller's."""
        return self._call("transfer_subscriptions", types.Subscriptions, locals())

    def create_schedule(self, text: str, *, at: types.Timestamp | None = None, every_minutes: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, title: str | None = None) -> types.Schedule:
        """Puts a prompt in an inbox later, once or at an interval.

        text: The prompt.
        at: The first firing, up to 366 days ahead. By default one interval from now.
        every_minutes: The interval of a series, from 5 to 10,080.
        request_id: Makes it safe to retry.
        session: Whose inbox. By default the caller's.
        title: What to call it."""
        return self._call("create_schedule", types.Schedule, locals())

    def cancel_schedule(self, schedule_id: types.ScheduleId) -> types.Done:
        """Ends a schedule, and withdraws its prompt if that is unread. For its target, its setter or a person.

        schedule_id: The schedule."""
        return self._call("cancel_schedule", types.Done, locals())

    def list_schedules(self) -> types.Schedules:
        """Lists the schedules that the caller set or is the target of, or that a person may oversee."""
        return self._call("list_schedules", types.Schedules, locals())

    def ask_user(self, question: str, *, detail: str | None = None, options: Sequence[str] | None = None, recommendation: str | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, urgency: types.Urgency | None = None) -> types.UserQuestion:
        """Asks the caller's user. The answer arrives as a notice.

        question: The question.
        detail: What the person needs to know to decide.
        options: Up to 8 answers to pick from.
        recommendation: What the agent would do.
        request_id: Makes it safe to retry.
        session: A session that the caller may prompt, on whose behalf it asks.
        urgency: How soon."""
        return self._call("ask_user", types.UserQuestion, locals())

    def withdraw_user_question(self, question_id: types.UserQuestionId) -> types.UserQuestion:
        """Takes back a pending user question that the caller asked.

        question_id: The question."""
        return self._call("withdraw_user_question", types.UserQuestion, locals())

    def answer_user_question(self, question_id: types.UserQuestionId, *, option: str | None = None, text: str | None = None) -> types.UserQuestion:
        """Answers with an option, with text or with both. Only a verified person can.

        question_id: The question.
        option: One of its options: its text in any letter case, or its number from 1.
        text: The person's own words."""
        return self._call("answer_user_question", types.UserQuestion, locals())

    def dismiss_user_question(self, question_id: types.UserQuestionId) -> types.UserQuestion:
        """Declines to answer. Only a verified person can.

        question_id: The question."""
        return self._call("dismiss_user_question", types.UserQuestion, locals())

    def list_user_questions(self) -> types.UserQuestions:
        """Lists the user questions that are pending, and up to 500 settled in the last day: the caller's, or those that a person may answer."""
        return self._call("list_user_questions", types.UserQuestions, locals())

    def add_job(self, title: str, *, after: Sequence[types.JobId] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, criteria: str | None = None, data: Any | None = None, description: str | None = None, key: str | None = None, labels: Sequence[str] | None = None, not_before: types.Timestamp | None = None, priority: int | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, resources: Sequence[str | PathLike[str]] | None = None, review: bool | None = None, reviewer: types.SessionRef | None = None) -> types.JobReply:
        """Adds a job to the backlog.

        title: One line, of up to 200 characters.
        after: Jobs that must be done first.
        attachments: Long texts that it needs.
        criteria: How to tell that it is done.
        data: For programs.
        description: What is to be done.
        key: A name of your choice, unique in the workspace, which works wherever its id does.
        labels: Words to find it by.
        not_before: The time before which it is not ready.
        priority: From 0, which is taken first, to 4. The default is 2.
        queue: The queue that it waits in: `default` unless another is named.
        request_id: Makes it safe to retry.
        resources: What its taker claims with it, such as `file:src/auth/**`.
        review: Whether submitted work waits to be accepted.
        reviewer: The session that accepts it, in place of its author."""
        return self._call("add_job", types.JobReply, locals())

    def take_job(self, *, idle: bool | None = None, job_id: types.JobId | None = None, lands: bool | None = None, own_member: bool | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, supervises: bool | None = None, until_done: bool | None = None, wait_seconds: int | timedelta | None = None) -> types.Taken:
        """Takes a ready job, and claims its resources in the same commit. A caller that finds none is told why, and gets a notice when one is ready. To wait for one, use `Client::wait_for_job`. A session that has started again is first given the job that it holds.

        idle: The caller is at work on no job, so one that it still holds is given first, such as work that was sent back to it.
        job_id: This job and no other, even if it is backing off or the caller is rested.
        lands: Also one that is accepted and waits to land.
        own_member: Only a job of the caller's own member, or of its agents.
        queue: Otherwise the first of this queue, by priority and then age.
        request_id: Makes it safe to retry.
        supervises: The caller shares its session with an agent whose work it checks. From now on the agent's takes are refused, and a submit without `to_land` only leaves its evidence in a note.
        until_done: Ends that wait once no job can move without a person.
        wait_seconds: For how long the caller goes on waiting, and so is the first to be offered a job."""
        return self._call("take_job", types.Taken, locals())

    def step_job(self, job_id: types.JobId, attempt: int, step: types.JobStep, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, evidence: str | None = None, next: Mapping[str, Any] | None = None, note: str | None = None, options: Sequence[str] | None = None, parts: Sequence[Mapping[str, Any]] | None = None, question: str | None = None, request_id: types.RequestId | UUID | None = None, seconds: int | timedelta | None = None, to_land: bool | None = None, until: types.Timestamp | None = None, usage: types.Spend | None = None) -> types.JobReply:
        """Moves on a job that the caller has taken.

        job_id: The job, or an empty id for the one that the caller holds.
        attempt: The attempt that the take began, or 0 for the caller's own. An older one gets `conflict`.
        step: The move.
        attachments: Long texts, which join the job's.
        data: For programs. It replaces the job's `output`.
        evidence: What shows that it is done. Needed to submit.
        next: A take to make in the same commit. Its queue is this job's unless it names another.
        note: How far it has got, or why it stops.
        options: The answers to choose from.
        parts: The jobs that it is split into. They inherit its author, queue and review.
        question: What a person is asked. Needed to block.
        request_id: Makes it safe to retry.
        seconds: Or how long it lasts.
        to_land: That submitted work, once it is accepted, still has to land.
        until: When a snooze ends.
        usage: What has been spent since the last step."""
        return self._call("step_job", types.JobReply, locals())

    def decide_job(self, job_id: types.JobId, decision: types.JobDecision, *, attempt: int | None = None, note: str | None = None, request_id: types.RequestId | UUID | None = None, status: types.JobStatus | None = None, submission: int | None = None) -> types.JobReply:
        """Accepts, sends back, cancels or retries a job.

        job_id: The job.
        decision: What is to become of it.
        attempt: The attempt that was judged. If the job has been taken again since, it gets `conflict`.
        note: Why.
        request_id: Makes it safe to retry.
        status: Its status as the caller saw it. If it has another now, it gets `conflict`.
        submission: The submission that was read. If there has been a later one, it gets `conflict`. It is needed once work has been handed in twice, unless the caller itself sent it back."""
        return self._call("decide_job", types.JobReply, locals())

    def edit_job(self, job_id: types.JobId, *, after: Sequence[types.JobId] | None = None, criteria: str | None = None, data: Any | None = None, description: str | None = None, edits: int | None = None, labels: Sequence[str] | None = None, not_before: types.Timestamp | None = None, priority: int | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, resources: Sequence[str | PathLike[str]] | None = None, review: bool | None = None, reviewer: types.SessionRef | None = None, title: str | None = None) -> types.JobReply:
        """Changes an unfinished job, and tells its taker. What is left out stays as it is.

        job_id: The job.
        after: All that it comes after. If one is not done, its taker loses it. Cancelled parts are dropped too.
        criteria: Its criteria. Empty ones remove them.
        data: Its data.
        description: Its description. An empty one removes it.
        edits: Its `edits` as the caller saw them. If it was edited since, it gets `conflict`.
        labels: All of its labels.
        not_before: The time before which it is not ready. One that has passed ends a snooze or a back-off.
        priority: Its priority.
        queue: Its queue.
        request_id: Makes it safe to retry.
        resources: All of its resources.
        review: Whether submitted work waits to be accepted.
        reviewer: Its reviewer.
        title: Its title."""
        return self._call("edit_job", types.JobReply, locals())

    def apply_plan(self, *, dry_run: bool | None = None, jobs: Sequence[Mapping[str, Any]] | None = None, request_id: types.RequestId | UUID | None = None) -> types.AppliedPlan:
        """Adds a whole plan in one commit, or not at all. Applied again, it changes the unfinished jobs that differ and adds the new ones. It leaves those that it does not name. An error's field, such as `jobs[3].after`, says which job is at fault.

        dry_run: Only says what would change.
        jobs: Up to 1,000, in any order, each with a key.
        request_id: Makes it safe to retry."""
        return self._call("apply_plan", types.AppliedPlan, locals())

    def configure_queue(self, queue: str, *, budget: float | None = None, max_taken: int | None = None, paused: bool | None = None, token_budget: int | None = None) -> types.Queue:
        """Pauses or limits a queue. What is left out stays as it is.

        queue: The queue, which need have no job yet.
        budget: The cost at which takes stop. 0 is no limit.
        max_taken: The most of its jobs that are taken at once. 0 is no limit.
        paused: Whether nothing is taken from it. Work in hand goes on.
        token_budget: The tokens, in and out together, at which takes stop. 0 is no limit."""
        return self._call("configure_queue", types.Queue, locals())

    def read_backlog(self, *, without_workers: bool | None = None) -> types.Backlog:
        """Counts the whole backlog without reading it, and says what in it needs a person.

        without_workers: Leaves out the workers, so that the reply does not grow with the team."""
        return self._call("read_backlog", types.Backlog, locals())

    def poll_jobs(self, *, job_ids: Sequence[types.JobId] | None = None, queue: str | None = None) -> types.JobResults:
        """Says whether jobs have ended, and with what. To wait for that, use `Client::wait_for_jobs`.

        job_ids: Up to 100. With none, it is over once no job can move without a person.
        queue: With no ids, only this queue counts."""
        return self._call("poll_jobs", types.JobResults, locals())

    def read_job(self, job_id: types.JobId) -> types.JobReply:
        """Reads one job whole.

        job_id: The job."""
        return self._call("read_job", types.JobReply, locals())

    def list_jobs(self, *, cursor: int | None = None, label: str | None = None, limit: int | None = None, query: str | None = None, queue: str | None = None, status: types.JobStatus | None = None, stuck: bool | None = None) -> types.Jobs:
        """Lists jobs without their long parts: the unfinished oldest first, then the rest, last to end first.

        cursor: The `next_cursor` of the page before.
        label: Only those with this label.
        limit: The size of the page: 20 by default, at most 500.
        query: Only those whose key, text or labels hold all these words.
        queue: Only of this queue.
        status: Only these.
        stuck: Only those that are, or are not, stuck."""
        return self._call("list_jobs", types.Jobs, locals())

    def browse_jobs(self, *, cursor: int | None = None, job_ids: Sequence[types.JobId] | None = None, limit: int | None = None, query: str | None = None, queue: str | None = None, status: types.JobStatus | None = None, stuck: bool | None = None) -> types.JobEntries:
        """Lists jobs without their long parts: unfinished ones in the order of taking, by priority and then age, and finished ones from the last to end. A search of finished ones goes through a bounded stretch, so follow `next_cursor` even past an empty page.

        cursor: The `next_cursor` of the page before.
        job_ids: In place of a status, up to 500 ids or keys. One that names no job is left out.
        limit: The size of the page: 20 by default, at most 500.
        query: Only those whose key, text or labels hold all these words.
        queue: Only of this queue.
        status: Only these. By default, all that are unfinished.
        stuck: Only those that are, or are not, stuck."""
        return self._call("browse_jobs", types.JobEntries, locals())

    def set_pair(self, relay: str, level: types.PairLevel, *, key: bool | None = None) -> types.Paired:
        """Makes this side of a pair, or changes its level. For the owner.

        relay: What to call the other relay: 1 to 63 of `a-z 0-9 . _ -`. Its sessions are then `NAME/HANDLE`.
        level: What it may do here.
        key: Issues the key with which the other relay dials this one, in place of any earlier key."""
        return self._call("set_pair", types.Paired, locals())

    def revoke_pair(self, relay: str) -> types.Pair:
        """Ends a pair for good, and tells those whose mail had yet to cross. For the owner.

        relay: The other relay."""
        return self._call("revoke_pair", types.Pair, locals())

    def list_pairs(self) -> types.Pairs:
        """Lists the pairs. For people."""
        return self._call("list_pairs", types.Pairs, locals())

    def unlock_pair(self, relay: str, session: types.SessionRef, *, lock: bool | None = None) -> types.Done:
        """Lets a session's present conversation use a pair. For a person who oversees the session.

        relay: The other relay.
        session: The session.
        lock: Takes that back instead."""
        return self._call("unlock_pair", types.Done, locals())

    def exchange(self, *, batch: str | None = None, failure: types.ErrorBody | None = None, key: types.Secret | None = None, relay: str | None = None) -> types.Exchanged:
        """Takes a batch from a paired relay, if one is given, and returns ours for it. For the host. Batches may be lost, repeated and reordered. `relay_core::pairing` drives this command.

        batch: Its batch.
        failure: Why the last attempt to reach it failed.
        key: The key that the other relay showed, on the side that is dialled.
        relay: The other relay, on the side that dials."""
        return self._call("exchange", types.Exchanged, locals())

    def link(self, parent: types.SessionRef, *, session: types.SessionRef | None = None) -> types.Placed:
        """Puts a root, with its subtree, under a parent.

        parent: The parent, which the caller must be allowed to message.
        session: Another session than the caller, which only a person may name."""
        return self._call("link", types.Placed, locals())

    def unlink(self, *, session: types.SessionRef | None = None) -> types.Placed:
        """Makes a session, with its subtree, a tree of its own. For people, unless policy allows.

        session: Another session than the caller, which only a person may name."""
        return self._call("unlink", types.Placed, locals())

    def rename(self, handle: types.Handle, *, session: types.SessionRef | None = None) -> types.Placed:
        """Changes a handle. The id, the mail, the relations and the scopes that named it all hold.

        handle: A free handle.
        session: Another session than the caller."""
        return self._call("rename", types.Placed, locals())

    def rename_machine(self, from_: str, to: str) -> types.Done:
        """Follows a machine's change of name in its sessions. For the host and admins.

        from_: Its old name.
        to: Its new name."""
        return self._call("rename_machine", types.Done, locals())

    def set_scope(self, *, allow_in: Sequence[types.Selector] | None = None, allow_out: Sequence[types.Selector] | None = None, group: str | None = None, preset: types.Preset | None = None, session: types.SessionRef | None = None) -> types.Scope:
        """Sets whom a session may message and hear from, and returns the lists that then bind it. Set on oneself it is one's own list, and set on another it is a cap. It replaces what the caller and its descendants had set, and nothing else. With no preset and no list it only reads.

        allow_in: Who may write to it, in place of the preset's list.
        allow_out: Whom it may write to, in place of the preset's list.
        group: A group, by id or name, instead of a session. For the owner and admins.
        preset: Both lists at once.
        session: A descendant of the caller, or for a person anyone that they oversee."""
        return self._call("set_scope", types.Scope, locals())

    def explain(self, to: types.SessionRef, *, session: types.SessionRef | None = None) -> types.Explanation:
        """Says whether one session may message another, and why.

        to: The recipient.
        session: A sender that the caller has authority over, instead of the caller."""
        return self._call("explain", types.Explanation, locals())

    def set_status(self, state: types.WorkState, *, note: str | None = None) -> types.Placed:
        """Sets the caller's status.

        state: How its work stands.
        note: A few words on it."""
        return self._call("set_status", types.Placed, locals())

    def list_groups(self) -> types.Groups:
        """Lists the groups, as far as the caller may see their sessions."""
        return self._call("list_groups", types.Groups, locals())

    def arrange_group(self, group: str, *, dissolve: bool | None = None, name: str | None = None, order: Sequence[types.SessionRef] | None = None, position: int | None = None) -> types.Groups:
        """Renames, reorders or dissolves a group. For people.

        group: The group, by id or by name in any letter case.
        dissolve: Takes everyone out and removes the group.
        name: A new name.
        order: Members to come first, after the head, in this order.
        position: The group's place in the list, from 0."""
        return self._call("arrange_group", types.Groups, locals())

    def spawn(self, text: str, *, cwd: str | PathLike[str] | None = None, effort: str | None = None, group: str | None = None, mode: str | None = None, model: str | None = None, preset: types.Preset | None = None, provider: str | None = None, relay: str | None = None, request_id: types.RequestId | UUID | None = None, title: str | None = None, worktree: bool | None = None) -> types.Spawned:
        """Has the host start a new agent under the caller, with a prompt in its inbox. It is off until the owner turns it on with `Configure`.

        text: The prompt.
        cwd: The folder to work in.
        effort: How hard it should think, in the host's terms.
        group: An existing group, by id or name, instead of the caller's.
        mode: Its permission mode, in the host's terms. `ask` and `plan` count as read-only.
        model: One of that provider's models.
        preset: A cap on its scope.
        provider: The harness to launch. By default the caller's own, or else the catalog's first.
        relay: A paired relay to start it on, which must grant the level `full`. It is linked under the caller, and takes no `group` or `preset`. If that relay refuses, a notice says why.
        request_id: Makes it safe to retry.
        title: What to call it.
        worktree: Asks the host to give it a git worktree and a branch of its own."""
        return self._call("spawn", types.Spawned, locals())

    def update_session(self, session: types.SessionRef, *, cwd: str | PathLike[str] | None = None, effort: str | None = None, group: str | None = None, may_spawn: bool | None = None, mode: str | None = None, model: str | None = None, settings: dict[str, str] | None = None, title: str | None = None) -> types.Updated:
        """Changes another session's settings for its later turns, all or nothing.

        session: The session.
        cwd: The folder to work in, which cannot change while it works.
        effort: How hard it should think.
        group: A group by id or name. A new name makes that group, and `none` takes the session out.
        may_spawn: Whether this spawned session may spawn in its turn. For the owner.
        mode: Its permission mode.
        model: One of its provider's models.
        settings: The host's own settings. An empty value removes one.
        title: What to call it."""
        return self._call("update_session", types.Updated, locals())

    def prompt(self, session: types.SessionRef, text: str, *, request_id: types.RequestId | UUID | None = None) -> types.Sent:
        """Puts a prompt in another session's inbox, which starts a turn. A spawned session of the caller's member, whose exit the host has reported, is launched again.

        session: The session.
        text: The prompt.
        request_id: Makes it safe to retry."""
        return self._call("prompt", types.Sent, locals())

    def stop(self, session: types.SessionRef) -> types.Done:
        """Asks the host to interrupt another session's current turn.

        session: The session."""
        return self._call("stop", types.Done, locals())

    def archive(self, session: types.SessionRef) -> types.Closed:
        """Closes another session.

        session: The session."""
        return self._call("archive", types.Closed, locals())

    def report_exit(self, session: types.SessionRef, *, detail: str | None = None) -> types.Done:
        """Says that a launched process has ended, so that its creator is told. For the host.

        session: The session that it was launched for.
        detail: How it ended, such as its exit status."""
        return self._call("report_exit", types.Done, locals())

    def publish_catalog(self, *, providers: Sequence[types.Provider] | None = None) -> types.Catalog:
        """Replaces the list of what can be launched. For the host.

        providers: Up to 32 providers, each with up to 200 models."""
        return self._call("publish_catalog", types.Catalog, locals())

    def read_catalog(self) -> types.Catalog:
        """Reads the list of what can be launched, and how much use remains."""
        return self._call("read_catalog", types.Catalog, locals())

    def report(self, happening: types.Happening, *, branch: str | None = None, checkout: str | None = None, exit_code: int | None = None, mode: str | None = None, notices_only: bool | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, task_id: str | None = None, text: str | None = None) -> types.Done:
        """Reports what a session is doing, for its presence and its watchers.

        happening: What happened.
        branch: With `checkout`, the branch there, if it is on one.
        checkout: The label of the folder that the session has moved to.
        exit_code: A background task's exit code.
        mode: The session's permission mode now. `ask` and `plan` count as read-only.
        notices_only: Whether a turn that starts only handles the relay's notices. If this is absent, it is so when all of the session's unread mail is such notices.
        request_id: Makes it safe to retry.
        session: The session, when the host reports for it.
        task_id: The harness's own name for a background task.
        text: The last reply, the error, the question, or a background task's title or output."""
        return self._call("report", types.Done, locals())

    def announce_restart(self, *, request_id: types.RequestId | UUID | None = None, wanted_by: str | None = None) -> types.Done:
        """Tells those who watch for it that the relay's host was restarted on purpose. For the host.

        request_id: Makes it safe to retry.
        wanted_by: Who wanted it."""
        return self._call("announce_restart", types.Done, locals())

    def read_output(self, session: types.SessionRef, task_id: str, *, lines: int | None = None) -> types.Output:
        """Reads the last lines that were reported for a background task, until an hour after its end.

        session: The session.
        task_id: The background task.
        lines: How many: 40 by default, at most 200."""
        return self._call("read_output", types.Output, locals())

    def inspect(self, session: types.SessionRef) -> types.Inspection:
        """Reads a session's state, settings, background tasks and open questions.

        session: The session."""
        return self._call("inspect", types.Inspection, locals())

    def lease_effects(self, *, kinds: Sequence[types.EffectKind] | None = None, lease_seconds: int | timedelta | None = None, limit: int | None = None) -> types.Effects:
        """Takes effects to carry out: any for the host, and its own wakes and stops for a session. Each is given out once. If its lease runs out unreported, a wake counts as unknown and a launch as failed.

        kinds: Only these kinds. By default wake, launch, stop and push, and never a kind added later.
        lease_seconds: How long the host has to report: a minute by default, at most an hour.
        limit: The most to take: 16 by default, at most 100."""
        return self._call("lease_effects", types.Effects, locals())

    def report_effect(self, effect_id: types.EffectId, lease: types.LeaseId, outcome: types.EffectOutcome, *, detail: str | None = None) -> types.Done:
        """Says how an effect went. After its lease has ended this gets `conflict`.

        effect_id: The effect.
        lease: The lease that it was taken under.
        outcome: How it went.
        detail: Why it failed, for whoever asked for it."""
        return self._call("report_effect", types.Done, locals())

    def open(self, provider: str, *, branch: str | None = None, data: Any | None = None, enforces_claims: bool | None = None, grant: types.Secret | None = None, handle: types.Handle | None = None, handover: types.Handover | None = None, heartbeat_seconds: int | timedelta | None = None, ignores_case: bool | None = None, insert_only: bool | None = None, keyed: bool | None = None, manages_life_cycle: bool | None = None, native_session_id: str | UUID | None = None, parent_native_id: str | None = None, process: types.Process | None = None, request_id: types.RequestId | UUID | None = None, session_id: types.SessionId | None = None, takes_own_stops: bool | None = None, focus: str | None = None, workspace: str | None = None) -> SessionClient:
        """Opens the session of a native conversation: the one it already has, or a new one. With `handover` it hands an existing session to this conversation.

        provider: The harness's name, such as `codex`. Any name will do.
        branch: The branch that it works on.
        data: For programs. It replaces what an earlier open gave, and reading the session shows it.
        enforces_claims: Whether the harness stops its agent from breaking guarded claims.
        grant: A spawn's grant, which makes this conversation the session that is starting.
        handle: The short name of a new session. One is made up if this is absent. If another session of the member holds it, and is closed or its process is dead, a host takes that session over.
        handover: The session to hand over to this conversation.
        heartbeat_seconds: How often the host promises a heartbeat or another call.
        ignores_case: Whether its checkout takes names that differ only in letter case for one file. The workspace's claims then do too.
        insert_only: Refuses a taken id or handle instead of taking its session over, as for an id that was reserved ahead of time.
        keyed: Issues a session key, which replaces any earlier one. Always so under a token.
        manages_life_cycle: Whether the harness reports the conversation's start and end.
        native_session_id: The harness's own id for the conversation.
        parent_native_id: For a subagent, its parent's native id. A new session is put under that one's.
        process: The process whose end makes the session away.
        request_id: Makes it safe to retry when there is no native id to recognise it by.
        session_id: The id of a new session, for hosts only. It takes over in the same way as a handle.
        takes_own_stops: Whether it leases its own stops, which the host is then not offered.
        focus: What the session is working on, shown to others.
        workspace: A label for the folder that it works in."""
        return self._open(locals())

    def attach(self, provider: str, *, branch: str | None = None, data: Any | None = None, enforces_claims: bool | None = None, grant: types.Secret | None = None, handle: types.Handle | None = None, handover: types.Handover | None = None, heartbeat_seconds: int | timedelta | None = None, ignores_case: bool | None = None, insert_only: bool | None = None, keyed: bool | None = None, manages_life_cycle: bool | None = None, native_session_id: str | UUID | None = None, parent_native_id: str | None = None, process: types.Process | None = None, request_id: types.RequestId | UUID | None = None, session_id: types.SessionId | None = None, takes_own_stops: bool | None = None, focus: str | None = None, workspace: str | None = None) -> Client:
        """A client for whichever session a native conversation has, opened at first use.

        provider: The harness's name, such as `codex`. Any name will do.
        branch: The branch that it works on.
        data: For programs. It replaces what an earlier open gave, and reading the session shows it.
        enforces_claims: Whether the harness stops its agent from breaking guarded claims.
        grant: A spawn's grant, which makes this conversation the session that is starting.
        handle: The short name of a new session. One is made up if this is absent. If another session of the member holds it, and is closed or its process is dead, a host takes that session over.
        handover: The session to hand over to this conversation.
        heartbeat_seconds: How often the host promises a heartbeat or another call.
        ignores_case: Whether its checkout takes names that differ only in letter case for one file. The workspace's claims then do too.
        insert_only: Refuses a taken id or handle instead of taking its session over, as for an id that was reserved ahead of time.
        keyed: Issues a session key, which replaces any earlier one. Always so under a token.
        manages_life_cycle: Whether the harness reports the conversation's start and end.
        native_session_id: The harness's own id for the conversation.
        parent_native_id: For a subagent, its parent's native id. A new session is put under that one's.
        process: The process whose end makes the session away.
        request_id: Makes it safe to retry when there is no native id to recognise it by.
        session_id: The id of a new session, for hosts only. It takes over in the same way as a handle.
        takes_own_stops: Whether it leases its own stops, which the host is then not offered.
        focus: What the session is working on, shown to others.
        workspace: A label for the folder that it works in."""
        return self._attach(locals())

    def revoke(self, member_id: types.MemberId) -> types.Member:
        """Ends a member's access, closes their sessions and refuses mail to them.

        member_id: Who loses access."""
        return self._call("revoke", types.Member, locals())

    def brief(self) -> types.Briefing:
        """Tells a session who else is there, what they have claimed, and what it has in hand itself. It is for the start of a conversation, and for after a compaction."""
        return self._call("brief", types.Briefing, locals())

    def search_messages(self, *, cursor: int | None = None, from_: types.SessionRef | None = None, kind: types.MessageKind | None = None, limit: int | None = None, query: str | None = None, thread_id: types.MessageId | None = None) -> types.Matches:
        """Finds the messages that the caller may read, newest first. It moves no receipt. Each call goes through a bounded stretch of the history, so follow `next_cursor` until there is none, even past an empty page.

        cursor: The `next_cursor` of the page before.
        from_: Only from this session.
        kind: Only of this kind.
        limit: The size of the page: 20 by default, at most 500.
        query: Words that must all be in the text or the subject, in any letter case.
        thread_id: Only in the thread of this message."""
        return self._call("search_messages", types.Matches, locals())

    def read_thread(self, thread_id: types.MessageId, *, cursor: int | None = None) -> types.ThreadPage:
        """Reads what the caller may of a thread, oldest first. It moves no receipt.

        thread_id: Any message of the thread.
        cursor: The `next_cursor` of the page before."""
        return self._call("read_thread", types.ThreadPage, locals())

    def read_attachment(self, attachment_id: types.AttachmentId, *, max_bytes: int | None = None, offset: int | None = None) -> types.AttachmentPage:
        """Reads a page of an attachment whose message, task or job the caller may read.

        attachment_id: The attachment.
        max_bytes: The most bytes that the page's JSON takes: 12,000 by default, at most 1,000,000.
        offset: Where to start, in bytes: 0, or the `next_offset` of the page before."""
        return self._call("read_attachment", types.AttachmentPage, locals())

    def read_audit(self, *, after: int | None = None, limit: int | None = None) -> types.AuditPage:
        """Reads the last 30 days of the audit trail, as far as the caller may see its sessions.

        after: The `next_cursor` of the page before.
        limit: How many rows to go through: 100 by default, at most 1,000."""
        return self._call("read_audit", types.AuditPage, locals())

    def browse_sessions(self, *, busy_first: bool | None = None, cursor: str | None = None, limit: int | None = None, older: bool | None = None, query: str | None = None) -> types.SessionEntries:
        """Lists sessions with their claims, jobs and groups. Of the current ones, those that need input come first. Then come the agents that are there, by group, as each was arranged, and by handle; then people; then the agents that have gone. A search, or a listing with the older ones, goes by handle through a bounded stretch for each call, so follow `next_cursor` even past an empty page.

        busy_first: Only the agents that are there: those that need input, those whose turn ended in an error, those that work or hold a job, and then the idle. It is ignored with `query` or `older`.
        cursor: The `next_cursor` of the page before.
        limit: The size of the page: 20 by default, at most 100.
        older: Also those long silent, and the closed ones of the caller's member or of any it oversees.
        query: Words that must all be in its names, focus, checkout, status, intent, claims or group. They are looked for in every session, however old."""
        return self._call("browse_sessions", types.SessionEntries, locals())

    def browse_messages(self, *, cursor: int | None = None, kind: types.MessageKind | None = None, limit: int | None = None, query: str | None = None, session: types.SessionRef | None = None, thread_id: types.MessageId | None = None) -> types.MessageEntries:
        """Lists the messages that the caller may read, whole and newest first. It moves no receipt. Each call goes through a bounded stretch, so follow `next_cursor` even past an empty page.

        cursor: The `next_cursor` of the page before.
        kind: Only of this kind.
        limit: The size of the page: 20 by default, at most 100.
        query: Words that must all be in the text or the subject, in any letter case.
        session: Only from or to this session.
        thread_id: Only in the thread of this message."""
        return self._call("browse_messages", types.MessageEntries, locals())

    def browse_inbox(self, *, cursor: int | None = None, limit: int | None = None) -> types.MessageEntries:
        """Lists the caller's pending mail, whole: what needs a reply, then what needs an acknowledgement, then the rest, each oldest first. It moves no receipt.

        cursor: The `next_cursor` of the page before.
        limit: The size of the page: 20 by default, at most 100."""
        return self._call("browse_inbox", types.MessageEntries, locals())

    def read_events(self, *, after: int | None = None, limit: int | None = None) -> types.EventPage:
        """Reads the event log, leaving out what the caller may not see.

        after: The cursor: the `seq` of the last event already read, or 0.
        limit: How many events to go through: 100 by default, at most 1,000."""
        return self._call("read_events", types.EventPage, locals())

    def prune(self, older_than_seconds: int | timedelta, *, cursor: str | None = None, dry_run: bool | None = None) -> types.Pruned:
        """Removes one bounded step's worth of old history. For the owner. Repeat it with each `next_cursor` until there is none. It never removes anything pending or active, nor what recognises a retry of the last seven days.

        older_than_seconds: How long ago a record must have last changed.
        cursor: The `next_cursor` of the step before.
        dry_run: Only counts what would go."""
        return self._call("prune", types.Pruned, locals())


class AsyncCommands(ABC):
    """Every command, as a method."""

    @abstractmethod
    async def _call(self, command: str, reply: type[Reply], arguments: Arguments) -> Reply: ...

    @abstractmethod
    async def _open(self, arguments: Arguments) -> AsyncSessionClient: ...

    @abstractmethod
    def _attach(self, arguments: Arguments) -> AsyncClient: ...

    async def configure(self, *, ignore_case: bool | None = None, public_url: str | None = None, request_budget: int | None = None, retention_seconds: int | timedelta | None = None, spawning: bool | None = None) -> types.Settings:
        """Changes the workspace's settings, and returns them all. Changing any is for the owner.

        ignore_case: Whether resources that differ only in letter case are the same resource.
        public_url: Where a server offers this workspace, for invitations' links. Empty removes it.
        request_budget: Pauses after this many more wakes and hook deliveries. 0 removes the budget.
        retention_seconds: Prunes history older than this from now on: an hour or more. 0 keeps it for ever.
        spawning: Whether sessions may spawn others."""
        return await self._call("configure", types.Settings, locals())

    async def read_usage(self) -> types.Usage:
        """Reads how much a workspace holds, for the host, the owner or an admin. Its cost does not grow with the history."""
        return await self._call("read_usage", types.Usage, locals())

    async def heartbeat(self) -> types.Done:
        """Says that the session is still there. Any other call does that too."""
        return await self._call("heartbeat", types.Done, locals())

    async def keep_alive(self, lease: types.LeaseId, *, lease_seconds: int | timedelta | None = None) -> types.Done:
        """Promises that the session's process is running, for a host that cannot look at it. If the promise is not renewed in time, the process is taken to have ended. It is not activity, and opens no session.

        lease: The same for as long as the process runs. One that is heard again was only cut off, as on a laptop that slept, and its session gets back what it can of its jobs.
        lease_seconds: How long the promise lasts: 60 by default."""
        return await self._call("keep_alive", types.Done, locals())

    async def leave(self, *, ended: bool | None = None, session: types.SessionRef | None = None) -> types.Done:
        """Makes a session away. Its mail waits, and its next call brings it back.

        ended: The harness says that the conversation has ended, so even a spawned session that is still at work goes away.
        session: Another session, which only a person or the host may name."""
        return await self._call("leave", types.Done, locals())

    async def close(self) -> types.Closed:
        """Closes the caller's session for good, which frees its claims and finishes its intent."""
        return await self._call("close", types.Closed, locals())

    async def sweep(self) -> types.Swept:
        """Makes away every session whose process has died. A host calls this now and then."""
        return await self._call("sweep", types.Swept, locals())

    async def set_intent(self, summary: str, *, mode: types.IntentMode | None = None, resources: Sequence[str | PathLike[str]] | None = None, state: types.IntentState | None = None) -> types.IntentChanged:
        """Replaces the caller's intent. An intent is awareness, never permission.

        summary: One line on what the session is doing.
        mode: The sort of work.
        resources: What it expects to touch.
        state: How it is going."""
        return await self._call("set_intent", types.IntentChanged, locals())

    async def clear_intent(self) -> types.IntentChanged:
        """Marks the caller's intent done."""
        return await self._call("clear_intent", types.IntentChanged, locals())

    async def enrol(self, name: str, *, or_existing: bool | None = None, request_id: types.RequestId | UUID | None = None, role: types.Role | None = None, tokens: bool | None = None) -> types.Enrolled:
        """Adds a member without an invitation. For hosts only. A name that is taken is a conflict. With `Role::Owner` it gives the owner this name.

        name: Unique in the workspace, ignoring letter case and invisible characters.
        or_existing: Finds the member who has this name and role, if there is one. Use it only for a name that you chose: whoever chose it gets that member's authority.
        request_id: Makes it safe to retry.
        role: The role of a new member.
        tokens: Issues tokens, which replace any that the member had."""
        return await self._call("enrol", types.Enrolled, locals())

    async def set_role(self, member_id: types.MemberId, role: types.Role) -> types.Member:
        """Makes a member an admin, or an admin a member. For the owner.

        member_id: Whose role.
        role: The new role."""
        return await self._call("set_role", types.Member, locals())

    async def confirm_member(self, member_id: types.MemberId) -> types.Member:
        """Vouches that a member who joined by an agent's invitation is a person. For the owner and admins, in person.

        member_id: Who is vouched for."""
        return await self._call("confirm_member", types.Member, locals())

    async def issue_tokens(self, member_id: types.MemberId, *, agent_only: bool | None = None) -> types.Enrolled:
        """Gives a member new tokens, and ends their old ones. For a person themselves, for the owner or an admin over someone of a lower role, and for the host.

        member_id: Whose tokens.
        agent_only: Leaves the person token as it is, so that a lost reply cannot lock its holder out."""
        return await self._call("issue_tokens", types.Enrolled, locals())

    async def list_members(self) -> types.Members:
        """Lists the members by name and, to whoever may invite, the open invitations."""
        return await self._call("list_members", types.Members, locals())

    async def identify(self) -> types.Identity:
        """Says who the caller is, which also proves that its token or key still works."""
        return await self._call("identify", types.Identity, locals())

    async def discover(self, *, active_only: bool | None = None, include_closed: bool | None = None, include_inactive: bool | None = None, include_people: bool | None = None, limit: int | None = None, offset: int | None = None, person: str | None = None, topic: str | None = None) -> types.Discovery:
        """Lists other agents' sessions: the most recently seen first. If they fill more than a page, those that are there come before those that have ended.

        active_only: Only those seen in the last 90 seconds.
        include_closed: Also the closed sessions of the caller's own member.
        include_inactive: Also those silent for over seven days.
        include_people: Also the sessions through which people read and write.
        limit: The size of the page: 10 by default, at most 1,000.
        offset: How many matches to skip.
        person: Part of a member's name, in any letter case, or a member's id.
        topic: Words, any of which must be in the focus or the checkout."""
        return await self._call("discover", types.Discovery, locals())

    async def read_session(self, session: types.SessionRef) -> types.Session:
        """Looks up one session by id or handle, in any state.

        session: The session."""
        return await self._call("read_session", types.Session, locals())

    async def select(self, target_session_id: types.SessionRef, *, expected_session_id: types.SessionRef | None = None) -> types.Selection:
        """Saves which of a member's sessions the caller means when it writes to that member.

        target_session_id: The session to choose.
        expected_session_id: The current choice. Needed to switch away from it."""
        return await self._call("select", types.Selection, locals())

    async def ask(self, to: types.Target, question: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, live: bool | None = None, request_id: types.RequestId | UUID | None = None, ttl_seconds: int | timedelta | None = None) -> types.Sent:
        """Asks one session a question. `Post::question` asks several.

        to: Whom to ask.
        question: The question.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        live: Fails with `not_live`, queueing nothing, if no one is there.
        request_id: Makes it safe to retry.
        ttl_seconds: How long the question stays open. The asker is told if it expires unanswered."""
        return await self._call("ask", types.Sent, locals())

    async def answer(self, question_id: types.MessageId, answer: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, phase: types.Phase | None = None, request_id: types.RequestId | UUID | None = None) -> types.Sent:
        """Replies to a question or a request that the caller received.

        question_id: What is being answered.
        answer: The answer.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        phase: Whether more will follow.
        request_id: Makes it safe to retry."""
        return await self._call("answer", types.Sent, locals())

    async def post(self, kind: types.MessageKind, text: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, live: bool | None = None, request_id: types.RequestId | UUID | None = None, subject: str | None = None, supersedes: Sequence[types.MessageId] | None = None, thread_id: types.MessageId | None = None, to: Sequence[types.Target] | None = None, ttl_seconds: int | timedelta | None = None, withdraws: Sequence[types.MessageId] | None = None) -> types.Sent:
        """Sends a note, a question, a request or a decision.

        kind: One of those four kinds.
        text: The text.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        live: Fails with `not_live`, queueing nothing, if any recipient is not there.
        request_id: Makes it safe to retry.
        subject: One line on what it is about.
        supersedes: Earlier decisions that this decision replaces.
        thread_id: An earlier message whose thread this one joins.
        to: The recipients. With none, a note or a decision goes to the room.
        ttl_seconds: How long it stays pending.
        withdraws: Earlier decisions that this decision takes back."""
        return await self._call("post", types.Sent, locals())

    async def withdraw(self, message_id: types.MessageId) -> types.MessageDetail:
        """Takes back an open question or request that the caller sent.

        message_id: The question."""
        return await self._call("withdraw", types.MessageDetail, locals())

    async def acknowledge(self, *, message_ids: Sequence[types.MessageId] | None = None) -> types.Receipts:
        """Tells senders that the caller has taken note of these messages.

        message_ids: The messages. There is no way to say 'all'."""
        return await self._call("acknowledge", types.Receipts, locals())

    async def read_message(self, message_id: types.MessageId, *, peek: bool | None = None) -> types.MessageDetail:
        """Reads one message whole, with its receipts.

        message_id: A message that the caller sent or received, or one of the room's.
        peek: Moves no receipt."""
        return await self._call("read_message", types.MessageDetail, locals())

    async def poll(self, *, all: bool | None = None, answers: bool | None = None, message_id: types.MessageId | None = None, message_ids: Sequence[types.MessageId] | None = None) -> types.Waited:
        """Says whether a wait would end now. It consumes nothing and never blocks.

        all: Ends at the last of them to be settled, and not at the first. Their own answers then do not end it early, though other mail does.
        answers: Gives their final answers too.
        message_id: A question whose answer is awaited.
        message_ids: Further such questions, up to 32 in all."""
        return await self._call("poll", types.Waited, locals())

    async def create_task(self, to: types.Target, objective: str, criteria: str, note: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, deadline_seconds: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Offers a task to a peer.

        to: The peer.
        objective: What is to be done.
        criteria: How to tell that it is done.
        note: A word to the peer.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        deadline_seconds: How long until the task is blocked: an hour by default, from a minute to a day.
        request_id: Makes it safe to retry."""
        return await self._call("create_task", types.Stepped, locals())

    async def step_task(self, task_id: types.TaskId, version: int, step: types.Step, note: str, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, evidence: str | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Moves a task on, and tells the other side in the same commit. The host, and a person who oversees either side, can also cancel it.

        task_id: The task.
        version: The version that the caller last saw.
        step: The move.
        note: A word to the other side.
        attachments: Long texts, such as a diff or a log.
        data: For programs.
        evidence: What shows that the criteria are met. Needed to submit and to complete.
        request_id: Makes it safe to retry."""
        return await self._call("step_task", types.Stepped, locals())

    async def reassign_task(self, task_id: types.TaskId, version: int, to: types.Target, note: str, *, deadline_seconds: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None) -> types.Stepped:
        """Offers an active task to another peer, with its history. The first can no longer step it. For its coordinator, a person who oversees the coordinator, and the host.

        task_id: The task.
        version: The version that the caller last saw.
        to: The new peer.
        note: A word to it.
        deadline_seconds: How long from now until the task is blocked: an hour by default.
        request_id: Makes it safe to retry."""
        return await self._call("reassign_task", types.Stepped, locals())

    async def read_task(self, task_id: types.TaskId) -> types.TaskHistory:
        """Reads one task with all of its steps.

        task_id: The task."""
        return await self._call("read_task", types.TaskHistory, locals())

    async def list_tasks(self, *, cursor: int | None = None, limit: int | None = None) -> types.Tasks:
        """Lists the caller's tasks, or those that a person may oversee: active first, newest first.

        cursor: The `next_cursor` of the page before.
        limit: The most to return: 20 by default, at most 200."""
        return await self._call("list_tasks", types.Tasks, locals())

    async def invite(self, *, request_id: types.RequestId | UUID | None = None) -> types.Invitation:
        """Creates a single-use invitation. For owners and admins, and their agents. Whoever joins by an agent's invitation is unconfirmed, since the agent could have redeemed it itself.

        request_id: Makes it safe to retry. A retry gets a new code, and the first stops working."""
        return await self._call("invite", types.Invitation, locals())

    async def cancel_invitation(self, invitation_id: types.InvitationId) -> types.Done:
        """Makes an open invitation useless. For owners and admins, and their agents.

        invitation_id: As `ListMembers` gives it."""
        return await self._call("cancel_invitation", types.Done, locals())

    async def redeem(self, code: types.Secret, name: str, *, request_id: types.RequestId | UUID | None = None) -> types.Enrolled:
        """Joins the workspace with an invitation. The code is the only credential that it needs.

        code: The invitation's code.
        name: The new member's name.
        request_id: Makes it safe to retry until the invitation would have expired, or the member is given other tokens. A retry gets new tokens, and the first stop working."""
        return await self._call("redeem", types.Enrolled, locals())

    async def renew_tokens(self) -> types.Invitation:
        """Gives a person a code that, when they `Redeem` it under their name, replaces both of their tokens. That can be retried, so a lost reply cannot lock them out. The code stops working if their tokens are replaced in any other way."""
        return await self._call("renew_tokens", types.Invitation, locals())

    async def hold_waker(self, *, lease_seconds: int | timedelta | None = None, process: types.Process | None = None, renew: types.LeaseId | None = None) -> types.WakerLease:
        """Says that the caller can wake its session, for a while. It replaces any other waker. Wakes are made only while a session has a waker. Holding one is not activity, but keeps the session listed and at least idle.

        lease_seconds: How long it holds: a minute by default, at most an hour.
        process: The waker's own process, so that it lapses as soon as that is seen to be dead.
        renew: The lease to renew. One that another waker has replaced gets `conflict`."""
        return await self._call("hold_waker", types.WakerLease, locals())

    async def release_waker(self, lease: types.LeaseId, *, linger: bool | None = None) -> types.Done:
        """Gives up a waker. Giving up one that has lapsed or been replaced is harmless.

        lease: The waker's lease.
        linger: Lets it stand for another minute, as for a hook that the next hook will follow."""
        return await self._call("release_waker", types.Done, locals())

    async def pause(self, *, reason: str | None = None) -> types.Settings:
        """Stops all wakes and hook deliveries. Mail is still stored. For the owner.

        reason: Why, for whoever finds it paused."""
        return await self._call("pause", types.Settings, locals())

    async def resume(self, pause_id: types.PauseId) -> types.Settings:
        """Lifts a pause. It must be named, so that a newer one is not lifted by mistake.

        pause_id: The pause in force."""
        return await self._call("resume", types.Settings, locals())

    async def check(self, *, after: int | None = None, if_new: bool | None = None, native_session_id: str | UUID | None = None, peek: bool | None = None, focus: str | None = None) -> types.Checked:
        """Reads the caller's inbox, which marks what it returns whole as retrieved.

        after: Reads the history after this cursor, from 0, instead of what is pending.
        if_new: Gives no message unless one is new. A check that waits sets it.
        native_session_id: Binds a session that was opened with no native id.
        peek: Moves no receipt.
        focus: Replaces what the session says that it is working on."""
        return await self._call("check", types.Checked, locals())

    async def next_turn(self, *, max_bytes: int | None = None, mid_turn: bool | None = None, retrieve: bool | None = None, stopping: bool | None = None) -> types.Inbox:
        """Says what a harness should show its agent now, and marks that offered. That is queued mail, and reminders of earlier mail on which something is owed.

        max_bytes: The most bytes that the messages may take when rendered for a model.
        mid_turn: The turn is already under way, so a reminder is repeated only after a minute.
        retrieve: What is given whole is sure to reach the model, so mark it retrieved. A note then leaves the inbox, and is not paid for again at the next check.
        stopping: The turn is about to end, so remind the session, once, of a job that it still holds."""
        return await self._call("next_turn", types.Inbox, locals())

    async def list_messages(self, *, all: bool | None = None, cursor: int | None = None, kind: types.MessageKind | None = None, limit: int | None = None) -> types.MessagePage:
        """Lists the caller's messages and the room's, newest first, without bodies. Moves no receipt.

        all: Every message that a person may oversee: for the host, the owner and admins all of them, and for a member those of their own sessions.
        cursor: The `next_cursor` of the page before.
        kind: Only this kind.
        limit: The size of the page: 20 by default, at most 500."""
        return await self._call("list_messages", types.MessagePage, locals())

    async def acquire_claim(self, resource: str | PathLike[str], *, also: Sequence[str | PathLike[str]] | None = None, guarded: bool | None = None, lease_seconds: int | timedelta | None = None, mode: types.ClaimMode | None = None, reason: str | None = None, request_id: types.RequestId | UUID | None = None, take_over: bool | None = None) -> types.Acquired:
        """Claims a resource, or renews the caller's claim on it.

        resource: A URI such as `file:src/auth`, which covers all that is under it. With no scheme, `file:` is meant. `file://shop/src/auth` is that path in one repository only.
        also: More resources, on the same terms. All are granted, or none.
        guarded: Asks harnesses that can to enforce it. Otherwise it is advice. A renewal keeps a guard.
        lease_seconds: How long it lasts. By default, for as long as its holder is there, up to a day.
        mode: Whether others may claim it too.
        reason: Why, for whoever it gets in the way of.
        request_id: Makes it safe to retry.
        take_over: Ends the claims in its way if their holders have all gone, and tells them."""
        return await self._call("acquire_claim", types.Acquired, locals())

    async def release_claim(self, resource: str | PathLike[str], *, fence: int | None = None, holder: types.SessionRef | None = None) -> types.Released:
        """Releases a claim. Releasing one that is not held is harmless.

        resource: The resource, in any spelling.
        fence: Only the grant with this fence, and no later one.
        holder: Another holder, which only a person or the host may name."""
        return await self._call("release_claim", types.Released, locals())

    async def list_claims(self, *, resource: str | PathLike[str] | None = None) -> types.Claims:
        """Lists the live claims.

        resource: Only those that overlap this resource."""
        return await self._call("list_claims", types.Claims, locals())

    async def check_edits(self, *, resources: Sequence[str | PathLike[str]] | None = None, subagent: str | None = None) -> types.Obstacles:
        """Says which claims stand in the way of changing these files. It writes nothing, and opens no session. A claim whose holder has left or died is in no one's way.

        resources: The files, as a claim would name them.
        subagent: The native id of the caller's subagent that makes the edit. The claims of its other subagents then stand in the way."""
        return await self._call("check_edits", types.Obstacles, locals())

    async def report_edits(self, checkout_id: str, *, resources: Sequence[str | PathLike[str]] | None = None, subagent: str | None = None, within_ms: int | None = None) -> types.Obstacles:
        """Says that the caller has changed these files, and returns the guarded claims that this broke. Their holders are told. If no one has claimed a file, and another live session has just changed it in the same checkout, each of the two is told once.

        checkout_id: What tells this checkout from every other, such as a digest of its machine and path.
        resources: The files, as a claim would name them.
        subagent: The native id of the caller's subagent that made the edit.
        within_ms: For files that were only seen to change while a command ran: how long ago it started, in milliseconds. Those that their holder has changed since then are passed over."""
        return await self._call("report_edits", types.Obstacles, locals())

    async def handoff(self, done: str, *, artifacts: Sequence[str | PathLike[str]] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, blockers: str | None = None, close: bool | None = None, data: Any | None = None, release_claims: bool | None = None, remaining: str | None = None, request_id: types.RequestId | UUID | None = None, subject: str | None = None, text: str | None = None, to: Sequence[types.Target] | None = None, ttl_seconds: int | timedelta | None = None, verification: str | None = None) -> types.Sent:
        """Passes work on, and can release the caller's claims and close it in the same commit.

        done: What is finished.
        artifacts: References to files, commits or pages.
        attachments: Long texts, such as a diff or a log.
        blockers: What stands in the way.
        close: Closes the caller's session, which releases its claims too.
        data: For programs.
        release_claims: Releases all of the caller's claims.
        remaining: What is left.
        request_id: Makes it safe to retry.
        subject: One line on what it is about.
        text: Anything else, put first.
        to: The recipients. With none it goes to the room.
        ttl_seconds: How long it stays pending.
        verification: How the finished part was checked."""
        return await self._call("handoff", types.Sent, locals())

    async def list_approvals(self) -> types.Approvals:
        """Lists the approvals of the last day: a session's own, or those that a person may decide."""
        return await self._call("list_approvals", types.Approvals, locals())

    async def settle_approval(self, approval_id: types.ApprovalId, approve: bool, *, asked_at: types.Timestamp | None = None, note: str | None = None, state: types.ApprovalState | None = None) -> types.Approval:
        """Settles an approval, and tells the agent. Only a verified person can.

        approval_id: The approval.
        approve: Whether to allow it.
        asked_at: Its `asked_at` as the person saw it. If it has lapsed and been raised again since, perhaps in other words, the call gets `conflict`.
        note: A word to the agent.
        state: Its state as the person saw it. If another has decided otherwise since, the call gets `conflict`. Without this, an approval overrules a denial."""
        return await self._call("settle_approval", types.Approval, locals())

    async def subscribe(self, *, digest_minutes: int | timedelta | None = None, events: Sequence[types.WatchEvent] | None = None, exclude: Sequence[types.SessionRef] | None = None, heartbeat_minutes: int | timedelta | None = None, match: str | None = None, once: bool | None = None, quiet_hours: types.QuietHours | None = None, request_id: types.RequestId | UUID | None = None, sessions: Sequence[types.SessionRef] | None = None, stalled_minutes: int | timedelta | None = None) -> types.Subscription:
        """Has the relay tell the caller, in notices, what other sessions do.

        digest_minutes: Gathers events into one notice this often.
        events: What to be told. By default all but `question_answered`, `task_started`, `task_finished` and `relay_restarted`.
        exclude: Up to 50 sessions to leave out of `all`.
        heartbeat_minutes: Reports the sessions this often while any is busy.
        match: Only events whose text holds this, in any letter case.
        once: Ends the subscription at its first event.
        quiet_hours: Holds events during this window.
        request_id: Makes it safe to retry.
        sessions: Up to 50 sessions, or the one word `all`.
        stalled_minutes: How long a working session must be quiet to be stalled: 15 by default, up to 1,440."""
        return await self._call("subscribe", types.Subscription, locals())

    async def unsubscribe(self, subscription_id: types.SubscriptionId) -> types.Done:
        """Ends one of the caller's subscriptions, and drops the events that only it was holding.

        subscription_id: The subscription."""
        return await self._call("unsubscribe", types.Done, locals())

    async def list_subscriptions(self) -> types.Subscriptions:
        """Lists the caller's subscriptions, or those that a person may oversee."""
        return await self._call("list_subscriptions", types.Subscriptions, locals())

    async def transfer_subscriptions(self, *, from_: types.SessionRef | None = None, subscription_id: types.SubscriptionId | None = None, to: types.SessionRef | None = None) -> types.Subscriptions:
        """Moves subscriptions, with their held events, between two sessions of one member.

        from_: Whose they are. By default the caller's.
        subscription_id: Only this one.
        to: Whose they become. By default the caller's."""
        return await self._call("transfer_subscriptions", types.Subscriptions, locals())

    async def create_schedule(self, text: str, *, at: types.Timestamp | None = None, every_minutes: int | timedelta | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, title: str | None = None) -> types.Schedule:
        """Puts a prompt in an inbox later, once or at an interval.

        text: The prompt.
        at: The first firing, up to 366 days ahead. By default one interval from now.
        every_minutes: The interval of a series, from 5 to 10,080.
        request_id: Makes it safe to retry.
        session: Whose inbox. By default the caller's.
        title: What to call it."""
        return await self._call("create_schedule", types.Schedule, locals())

    async def cancel_schedule(self, schedule_id: types.ScheduleId) -> types.Done:
        """Ends a schedule, and withdraws its prompt if that is unread. For its target, its setter or a person.

        schedule_id: The schedule."""
        return await self._call("cancel_schedule", types.Done, locals())

    async def list_schedules(self) -> types.Schedules:
        """Lists the schedules that the caller set or is the target of, or that a person may oversee."""
        return await self._call("list_schedules", types.Schedules, locals())

    async def ask_user(self, question: str, *, detail: str | None = None, options: Sequence[str] | None = None, recommendation: str | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, urgency: types.Urgency | None = None) -> types.UserQuestion:
        """Asks the caller's user. The answer arrives as a notice.

        question: The question.
        detail: What the person needs to know to decide.
        options: Up to 8 answers to pick from.
        recommendation: What the agent would do.
        request_id: Makes it safe to retry.
        session: A session that the caller may prompt, on whose behalf it asks.
        urgency: How soon."""
        return await self._call("ask_user", types.UserQuestion, locals())

    async def withdraw_user_question(self, question_id: types.UserQuestionId) -> types.UserQuestion:
        """Takes back a pending user question that the caller asked.

        question_id: The question."""
        return await self._call("withdraw_user_question", types.UserQuestion, locals())

    async def answer_user_question(self, question_id: types.UserQuestionId, *, option: str | None = None, text: str | None = None) -> types.UserQuestion:
        """Answers with an option, with text or with both. Only a verified person can.

        question_id: The question.
        option: One of its options: its text in any letter case, or its number from 1.
        text: The person's own words."""
        return await self._call("answer_user_question", types.UserQuestion, locals())

    async def dismiss_user_question(self, question_id: types.UserQuestionId) -> types.UserQuestion:
        """Declines to answer. Only a verified person can.

        question_id: The question."""
        return await self._call("dismiss_user_question", types.UserQuestion, locals())

    async def list_user_questions(self) -> types.UserQuestions:
        """Lists the user questions that are pending, and up to 500 settled in the last day: the caller's, or those that a person may answer."""
        return await self._call("list_user_questions", types.UserQuestions, locals())

    async def add_job(self, title: str, *, after: Sequence[types.JobId] | None = None, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, criteria: str | None = None, data: Any | None = None, description: str | None = None, key: str | None = None, labels: Sequence[str] | None = None, not_before: types.Timestamp | None = None, priority: int | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, resources: Sequence[str | PathLike[str]] | None = None, review: bool | None = None, reviewer: types.SessionRef | None = None) -> types.JobReply:
        """Adds a job to the backlog.

        title: One line, of up to 200 characters.
        after: Jobs that must be done first.
        attachments: Long texts that it needs.
        criteria: How to tell that it is done.
        data: For programs.
        description: What is to be done.
        key: A name of your choice, unique in the workspace, which works wherever its id does.
        labels: Words to find it by.
        not_before: The time before which it is not ready.
        priority: From 0, which is taken first, to 4. The default is 2.
        queue: The queue that it waits in: `default` unless another is named.
        request_id: Makes it safe to retry.
        resources: What its taker claims with it, such as `file:src/auth/**`.
        review: Whether submitted work waits to be accepted.
        reviewer: The session that accepts it, in place of its author."""
        return await self._call("add_job", types.JobReply, locals())

    async def take_job(self, *, idle: bool | None = None, job_id: types.JobId | None = None, lands: bool | None = None, own_member: bool | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, supervises: bool | None = None, until_done: bool | None = None, wait_seconds: int | timedelta | None = None) -> types.Taken:
        """Takes a ready job, and claims its resources in the same commit. A caller that finds none is told why, and gets a notice when one is ready. To wait for one, use `Client::wait_for_job`. A session that has started again is first given the job that it holds.

        idle: The caller is at work on no job, so one that it still holds is given first, such as work that was sent back to it.
        job_id: This job and no other, even if it is backing off or the caller is rested.
        lands: Also one that is accepted and waits to land.
        own_member: Only a job of the caller's own member, or of its agents.
        queue: Otherwise the first of this queue, by priority and then age.
        request_id: Makes it safe to retry.
        supervises: The caller shares its session with an agent whose work it checks. From now on the agent's takes are refused, and a submit without `to_land` only leaves its evidence in a note.
        until_done: Ends that wait once no job can move without a person.
        wait_seconds: For how long the caller goes on waiting, and so is the first to be offered a job."""
        return await self._call("take_job", types.Taken, locals())

    async def step_job(self, job_id: types.JobId, attempt: int, step: types.JobStep, *, attachments: Sequence[types.NewAttachment | PathLike[str]] | None = None, data: Any | None = None, evidence: str | None = None, next: Mapping[str, Any] | None = None, note: str | None = None, options: Sequence[str] | None = None, parts: Sequence[Mapping[str, Any]] | None = None, question: str | None = None, request_id: types.RequestId | UUID | None = None, seconds: int | timedelta | None = None, to_land: bool | None = None, until: types.Timestamp | None = None, usage: types.Spend | None = None) -> types.JobReply:
        """Moves on a job that the caller has taken.

        job_id: The job, or an empty id for the one that the caller holds.
        attempt: The attempt that the take began, or 0 for the caller's own. An older one gets `conflict`.
        step: The move.
        attachments: Long texts, which join the job's.
        data: For programs. It replaces the job's `output`.
        evidence: What shows that it is done. Needed to submit.
        next: A take to make in the same commit. Its queue is this job's unless it names another.
        note: How far it has got, or why it stops.
        options: The answers to choose from.
        parts: The jobs that it is split into. They inherit its author, queue and review.
        question: What a person is asked. Needed to block.
        request_id: Makes it safe to retry.
        seconds: Or how long it lasts.
        to_land: That submitted work, once it is accepted, still has to land.
        until: When a snooze ends.
        usage: What has been spent since the last step."""
        return await self._call("step_job", types.JobReply, locals())

    async def decide_job(self, job_id: types.JobId, decision: types.JobDecision, *, attempt: int | None = None, note: str | None = None, request_id: types.RequestId | UUID | None = None, status: types.JobStatus | None = None, submission: int | None = None) -> types.JobReply:
        """Accepts, sends back, cancels or retries a job.

        job_id: The job.
        decision: What is to become of it.
        attempt: The attempt that was judged. If the job has been taken again since, it gets `conflict`.
        note: Why.
        request_id: Makes it safe to retry.
        status: Its status as the caller saw it. If it has another now, it gets `conflict`.
        submission: The submission that was read. If there has been a later one, it gets `conflict`. It is needed once work has been handed in twice, unless the caller itself sent it back."""
        return await self._call("decide_job", types.JobReply, locals())

    async def edit_job(self, job_id: types.JobId, *, after: Sequence[types.JobId] | None = None, criteria: str | None = None, data: Any | None = None, description: str | None = None, edits: int | None = None, labels: Sequence[str] | None = None, not_before: types.Timestamp | None = None, priority: int | None = None, queue: str | None = None, request_id: types.RequestId | UUID | None = None, resources: Sequence[str | PathLike[str]] | None = None, review: bool | None = None, reviewer: types.SessionRef | None = None, title: str | None = None) -> types.JobReply:
        """Changes an unfinished job, and tells its taker. What is left out stays as it is.

        job_id: The job.
        after: All that it comes after. If one is not done, its taker loses it. Cancelled parts are dropped too.
        criteria: Its criteria. Empty ones remove them.
        data: Its data.
        description: Its description. An empty one removes it.
        edits: Its `edits` as the caller saw them. If it was edited since, it gets `conflict`.
        labels: All of its labels.
        not_before: The time before which it is not ready. One that has passed ends a snooze or a back-off.
        priority: Its priority.
        queue: Its queue.
        request_id: Makes it safe to retry.
        resources: All of its resources.
        review: Whether submitted work waits to be accepted.
        reviewer: Its reviewer.
        title: Its title."""
        return await self._call("edit_job", types.JobReply, locals())

    async def apply_plan(self, *, dry_run: bool | None = None, jobs: Sequence[Mapping[str, Any]] | None = None, request_id: types.RequestId | UUID | None = None) -> types.AppliedPlan:
        """Adds a whole plan in one commit, or not at all. Applied again, it changes the unfinished jobs that differ and adds the new ones. It leaves those that it does not name. An error's field, such as `jobs[3].after`, says which job is at fault.

        dry_run: Only says what would change.
        jobs: Up to 1,000, in any order, each with a key.
        request_id: Makes it safe to retry."""
        return await self._call("apply_plan", types.AppliedPlan, locals())

    async def configure_queue(self, queue: str, *, budget: float | None = None, max_taken: int | None = None, paused: bool | None = None, token_budget: int | None = None) -> types.Queue:
        """Pauses or limits a queue. What is left out stays as it is.

        queue: The queue, which need have no job yet.
        budget: The cost at which takes stop. 0 is no limit.
        max_taken: The most of its jobs that are taken at once. 0 is no limit.
        paused: Whether nothing is taken from it. Work in hand goes on.
        token_budget: The tokens, in and out together, at which takes stop. 0 is no limit."""
        return await self._call("configure_queue", types.Queue, locals())

    async def read_backlog(self, *, without_workers: bool | None = None) -> types.Backlog:
        """Counts the whole backlog without reading it, and says what in it needs a person.

        without_workers: Leaves out the workers, so that the reply does not grow with the team."""
        return await self._call("read_backlog", types.Backlog, locals())

    async def poll_jobs(self, *, job_ids: Sequence[types.JobId] | None = None, queue: str | None = None) -> types.JobResults:
        """Says whether jobs have ended, and with what. To wait for that, use `Client::wait_for_jobs`.

        job_ids: Up to 100. With none, it is over once no job can move without a person.
        queue: With no ids, only this queue counts."""
        return await self._call("poll_jobs", types.JobResults, locals())

    async def read_job(self, job_id: types.JobId) -> types.JobReply:
        """Reads one job whole.

        job_id: The job."""
        return await self._call("read_job", types.JobReply, locals())

    async def list_jobs(self, *, cursor: int | None = None, label: str | None = None, limit: int | None = None, query: str | None = None, queue: str | None = None, status: types.JobStatus | None = None, stuck: bool | None = None) -> types.Jobs:
        """Lists jobs without their long parts: the unfinished oldest first, then the rest, last to end first.

        cursor: The `next_cursor` of the page before.
        label: Only those with this label.
        limit: The size of the page: 20 by default, at most 500.
        query: Only those whose key, text or labels hold all these words.
        queue: Only of this queue.
        status: Only these.
        stuck: Only those that are, or are not, stuck."""
        return await self._call("list_jobs", types.Jobs, locals())

    async def browse_jobs(self, *, cursor: int | None = None, job_ids: Sequence[types.JobId] | None = None, limit: int | None = None, query: str | None = None, queue: str | None = None, status: types.JobStatus | None = None, stuck: bool | None = None) -> types.JobEntries:
        """Lists jobs without their long parts: unfinished ones in the order of taking, by priority and then age, and finished ones from the last to end. A search of finished ones goes through a bounded stretch, so follow `next_cursor` even past an empty page.

        cursor: The `next_cursor` of the page before.
        job_ids: In place of a status, up to 500 ids or keys. One that names no job is left out.
        limit: The size of the page: 20 by default, at most 500.
        query: Only those whose key, text or labels hold all these words.
        queue: Only of this queue.
        status: Only these. By default, all that are unfinished.
        stuck: Only those that are, or are not, stuck."""
        return await self._call("browse_jobs", types.JobEntries, locals())

    async def set_pair(self, relay: str, level: types.PairLevel, *, key: bool | None = None) -> types.Paired:
        """Makes this side of a pair, or changes its level. For the owner.

        relay: What to call the other relay: 1 to 63 of `a-z 0-9 . _ -`. Its sessions are then `NAME/HANDLE`.
        level: What it may do here.
        key: Issues the key with which the other relay dials this one, in place of any earlier key."""
        return await self._call("set_pair", types.Paired, locals())

    async def revoke_pair(self, relay: str) -> types.Pair:
        """Ends a pair for good, and tells those whose mail had yet to cross. For the owner.

        relay: The other relay."""
        return await self._call("revoke_pair", types.Pair, locals())

    async def list_pairs(self) -> types.Pairs:
        """Lists the pairs. For people."""
        return await self._call("list_pairs", types.Pairs, locals())

    async def unlock_pair(self, relay: str, session: types.SessionRef, *, lock: bool | None = None) -> types.Done:
        """Lets a session's present conversation use a pair. For a person who oversees the session.

        relay: The other relay.
        session: The session.
        lock: Takes that back instead."""
        return await self._call("unlock_pair", types.Done, locals())

    async def exchange(self, *, batch: str | None = None, failure: types.ErrorBody | None = None, key: types.Secret | None = None, relay: str | None = None) -> types.Exchanged:
        """Takes a batch from a paired relay, if one is given, and returns ours for it. For the host. Batches may be lost, repeated and reordered. `relay_core::pairing` drives this command.

        batch: Its batch.
        failure: Why the last attempt to reach it failed.
        key: The key that the other relay showed, on the side that is dialled.
        relay: The other relay, on the side that dials."""
        return await self._call("exchange", types.Exchanged, locals())

    async def link(self, parent: types.SessionRef, *, session: types.SessionRef | None = None) -> types.Placed:
        """Puts a root, with its subtree, under a parent.

        parent: The parent, which the caller must be allowed to message.
        session: Another session than the caller, which only a person may name."""
        return await self._call("link", types.Placed, locals())

    async def unlink(self, *, session: types.SessionRef | None = None) -> types.Placed:
        """Makes a session, with its subtree, a tree of its own. For people, unless policy allows.

        session: Another session than the caller, which only a person may name."""
        return await self._call("unlink", types.Placed, locals())

    async def rename(self, handle: types.Handle, *, session: types.SessionRef | None = None) -> types.Placed:
        """Changes a handle. The id, the mail, the relations and the scopes that named it all hold.

        handle: A free handle.
        session: Another session than the caller."""
        return await self._call("rename", types.Placed, locals())

    async def rename_machine(self, from_: str, to: str) -> types.Done:
        """Follows a machine's change of name in its sessions. For the host and admins.

        from_: Its old name.
        to: Its new name."""
        return await self._call("rename_machine", types.Done, locals())

    async def set_scope(self, *, allow_in: Sequence[types.Selector] | None = None, allow_out: Sequence[types.Selector] | None = None, group: str | None = None, preset: types.Preset | None = None, session: types.SessionRef | None = None) -> types.Scope:
        """Sets whom a session may message and hear from, and returns the lists that then bind it. Set on oneself it is one's own list, and set on another it is a cap. It replaces what the caller and its descendants had set, and nothing else. With no preset and no list it only reads.

        allow_in: Who may write to it, in place of the preset's list.
        allow_out: Whom it may write to, in place of the preset's list.
        group: A group, by id or name, instead of a session. For the owner and admins.
        preset: Both lists at once.
        session: A descendant of the caller, or for a person anyone that they oversee."""
        return await self._call("set_scope", types.Scope, locals())

    async def explain(self, to: types.SessionRef, *, session: types.SessionRef | None = None) -> types.Explanation:
        """Says whether one session may message another, and why.

        to: The recipient.
        session: A sender that the caller has authority over, instead of the caller."""
        return await self._call("explain", types.Explanation, locals())

    async def set_status(self, state: types.WorkState, *, note: str | None = None) -> types.Placed:
        """Sets the caller's status.

        state: How its work stands.
        note: A few words on it."""
        return await self._call("set_status", types.Placed, locals())

    async def list_groups(self) -> types.Groups:
        """Lists the groups, as far as the caller may see their sessions."""
        return await self._call("list_groups", types.Groups, locals())

    async def arrange_group(self, group: str, *, dissolve: bool | None = None, name: str | None = None, order: Sequence[types.SessionRef] | None = None, position: int | None = None) -> types.Groups:
        """Renames, reorders or dissolves a group. For people.

        group: The group, by id or by name in any letter case.
        dissolve: Takes everyone out and removes the group.
        name: A new name.
        order: Members to come first, after the head, in this order.
        position: The group's place in the list, from 0."""
        return await self._call("arrange_group", types.Groups, locals())

    async def spawn(self, text: str, *, cwd: str | PathLike[str] | None = None, effort: str | None = None, group: str | None = None, mode: str | None = None, model: str | None = None, preset: types.Preset | None = None, provider: str | None = None, relay: str | None = None, request_id: types.RequestId | UUID | None = None, title: str | None = None, worktree: bool | None = None) -> types.Spawned:
        """Has the host start a new agent under the caller, with a prompt in its inbox. It is off until the owner turns it on with `Configure`.

        text: The prompt.
        cwd: The folder to work in.
        effort: How hard it should think, in the host's terms.
        group: An existing group, by id or name, instead of the caller's.
        mode: Its permission mode, in the host's terms. `ask` and `plan` count as read-only.
        model: One of that provider's models.
        preset: A cap on its scope.
        provider: The harness to launch. By default the caller's own, or else the catalog's first.
        relay: A paired relay to start it on, which must grant the level `full`. It is linked under the caller, and takes no `group` or `preset`. If that relay refuses, a notice says why.
        request_id: Makes it safe to retry.
        title: What to call it.
        worktree: Asks the host to give it a git worktree and a branch of its own."""
        return await self._call("spawn", types.Spawned, locals())

    async def update_session(self, session: types.SessionRef, *, cwd: str | PathLike[str] | None = None, effort: str | None = None, group: str | None = None, may_spawn: bool | None = None, mode: str | None = None, model: str | None = None, settings: dict[str, str] | None = None, title: str | None = None) -> types.Updated:
        """Changes another session's settings for its later turns, all or nothing.

        session: The session.
        cwd: The folder to work in, which cannot change while it works.
        effort: How hard it should think.
        group: A group by id or name. A new name makes that group, and `none` takes the session out.
        may_spawn: Whether this spawned session may spawn in its turn. For the owner.
        mode: Its permission mode.
        model: One of its provider's models.
        settings: The host's own settings. An empty value removes one.
        title: What to call it."""
        return await self._call("update_session", types.Updated, locals())

    async def prompt(self, session: types.SessionRef, text: str, *, request_id: types.RequestId | UUID | None = None) -> types.Sent:
        """Puts a prompt in another session's inbox, which starts a turn. A spawned session of the caller's member, whose exit the host has reported, is launched again.

        session: The session.
        text: The prompt.
        request_id: Makes it safe to retry."""
        return await self._call("prompt", types.Sent, locals())

    async def stop(self, session: types.SessionRef) -> types.Done:
        """Asks the host to interrupt another session's current turn.

        session: The session."""
        return await self._call("stop", types.Done, locals())

    async def archive(self, session: types.SessionRef) -> types.Closed:
        """Closes another session.

        session: The session."""
        return await self._call("archive", types.Closed, locals())

    async def report_exit(self, session: types.SessionRef, *, detail: str | None = None) -> types.Done:
        """Says that a launched process has ended, so that its creator is told. For the host.

        session: The session that it was launched for.
        detail: How it ended, such as its exit status."""
        return await self._call("report_exit", types.Done, locals())

    async def publish_catalog(self, *, providers: Sequence[types.Provider] | None = None) -> types.Catalog:
        """Replaces the list of what can be launched. For the host.

        providers: Up to 32 providers, each with up to 200 models."""
        return await self._call("publish_catalog", types.Catalog, locals())

    async def read_catalog(self) -> types.Catalog:
        """Reads the list of what can be launched, and how much use remains."""
        return await self._call("read_catalog", types.Catalog, locals())

    async def report(self, happening: types.Happening, *, branch: str | None = None, checkout: str | None = None, exit_code: int | None = None, mode: str | None = None, notices_only: bool | None = None, request_id: types.RequestId | UUID | None = None, session: types.SessionRef | None = None, task_id: str | None = None, text: str | None = None) -> types.Done:
        """Reports what a session is doing, for its presence and its watchers.

        happening: What happened.
        branch: With `checkout`, the branch there, if it is on one.
        checkout: The label of the folder that the session has moved to.
        exit_code: A background task's exit code.
        mode: The session's permission mode now. `ask` and `plan` count as read-only.
        notices_only: Whether a turn that starts only handles the relay's notices. If this is absent, it is so when all of the session's unread mail is such notices.
        request_id: Makes it safe to retry.
        session: The session, when the host reports for it.
        task_id: The harness's own name for a background task.
        text: The last reply, the error, the question, or a background task's title or output."""
        return await self._call("report", types.Done, locals())

    async def announce_restart(self, *, request_id: types.RequestId | UUID | None = None, wanted_by: str | None = None) -> types.Done:
        """Tells those who watch for it that the relay's host was restarted on purpose. For the host.

        request_id: Makes it safe to retry.
        wanted_by: Who wanted it."""
        return await self._call("announce_restart", types.Done, locals())

    async def read_output(self, session: types.SessionRef, task_id: str, *, lines: int | None = None) -> types.Output:
        """Reads the last lines that were reported for a background task, until an hour after its end.

        session: The session.
        task_id: The background task.
        lines: How many: 40 by default, at most 200."""
        return await self._call("read_output", types.Output, locals())

    async def inspect(self, session: types.SessionRef) -> types.Inspection:
        """Reads a session's state, settings, background tasks and open questions.

        session: The session."""
        return await self._call("inspect", types.Inspection, locals())

    async def lease_effects(self, *, kinds: Sequence[types.EffectKind] | None = None, lease_seconds: int | timedelta | None = None, limit: int | None = None) -> types.Effects:
        """Takes effects to carry out: any for the host, and its own wakes and stops for a session. Each is given out once. If its lease runs out unreported, a wake counts as unknown and a launch as failed.

        kinds: Only these kinds. By default wake, launch, stop and push, and never a kind added later.
        lease_seconds: How long the host has to report: a minute by default, at most an hour.
        limit: The most to take: 16 by default, at most 100."""
        return await self._call("lease_effects", types.Effects, locals())

    async def report_effect(self, effect_id: types.EffectId, lease: types.LeaseId, outcome: types.EffectOutcome, *, detail: str | None = None) -> types.Done:
        """Says how an effect went. After its lease has ended this gets `conflict`.

        effect_id: The effect.
        lease: The lease that it was taken under.
        outcome: How it went.
        detail: Why it failed, for whoever asked for it."""
        return await self._call("report_effect", types.Done, locals())

    async def open(self, provider: str, *, branch: str | None = None, data: Any | None = None, enforces_claims: bool | None = None, grant: types.Secret | None = None, handle: types.Handle | None = None, handover: types.Handover | None = None, heartbeat_seconds: int | timedelta | None = None, ignores_case: bool | None = None, insert_only: bool | None = None, keyed: bool | None = None, manages_life_cycle: bool | None = None, native_session_id: str | UUID | None = None, parent_native_id: str | None = None, process: types.Process | None = None, request_id: types.RequestId | UUID | None = None, session_id: types.SessionId | None = None, takes_own_stops: bool | None = None, focus: str | None = None, workspace: str | None = None) -> AsyncSessionClient:
        """Opens the session of a native conversation: the one it already has, or a new one. With `handover` it hands an existing session to this conversation.

        provider: The harness's name, such as `codex`. Any name will do.
        branch: The branch that it works on.
        data: For programs. It replaces what an earlier open gave, and reading the session shows it.
        enforces_claims: Whether the harness stops its agent from breaking guarded claims.
        grant: A spawn's grant, which makes this conversation the session that is starting.
        handle: The short name of a new session. One is made up if this is absent. If another session of the member holds it, and is closed or its process is dead, a host takes that session over.
        handover: The session to hand over to this conversation.
        heartbeat_seconds: How often the host promises a heartbeat or another call.
        ignores_case: Whether its checkout takes names that differ only in letter case for one file. The workspace's claims then do too.
        insert_only: Refuses a taken id or handle instead of taking its session over, as for an id that was reserved ahead of time.
        keyed: Issues a session key, which replaces any earlier one. Always so under a token.
        manages_life_cycle: Whether the harness reports the conversation's start and end.
        native_session_id: The harness's own id for the conversation.
        parent_native_id: For a subagent, its parent's native id. A new session is put under that one's.
        process: The process whose end makes the session away.
        request_id: Makes it safe to retry when there is no native id to recognise it by.
        session_id: The id of a new session, for hosts only. It takes over in the same way as a handle.
        takes_own_stops: Whether it leases its own stops, which the host is then not offered.
        focus: What the session is working on, shown to others.
        workspace: A label for the folder that it works in."""
        return await self._open(locals())

    def attach(self, provider: str, *, branch: str | None = None, data: Any | None = None, enforces_claims: bool | None = None, grant: types.Secret | None = None, handle: types.Handle | None = None, handover: types.Handover | None = None, heartbeat_seconds: int | timedelta | None = None, ignores_case: bool | None = None, insert_only: bool | None = None, keyed: bool | None = None, manages_life_cycle: bool | None = None, native_session_id: str | UUID | None = None, parent_native_id: str | None = None, process: types.Process | None = None, request_id: types.RequestId | UUID | None = None, session_id: types.SessionId | None = None, takes_own_stops: bool | None = None, focus: str | None = None, workspace: str | None = None) -> AsyncClient:
        """A client for whichever session a native conversation has, opened at first use.

        provider: The harness's name, such as `codex`. Any name will do.
        branch: The branch that it works on.
        data: For programs. It replaces what an earlier open gave, and reading the session shows it.
        enforces_claims: Whether the harness stops its agent from breaking guarded claims.
        grant: A spawn's grant, which makes this conversation the session that is starting.
        handle: The short name of a new session. One is made up if this is absent. If another session of the member holds it, and is closed or its process is dead, a host takes that session over.
        handover: The session to hand over to this conversation.
        heartbeat_seconds: How often the host promises a heartbeat or another call.
        ignores_case: Whether its checkout takes names that differ only in letter case for one file. The workspace's claims then do too.
        insert_only: Refuses a taken id or handle instead of taking its session over, as for an id that was reserved ahead of time.
        keyed: Issues a session key, which replaces any earlier one. Always so under a token.
        manages_life_cycle: Whether the harness reports the conversation's start and end.
        native_session_id: The harness's own id for the conversation.
        parent_native_id: For a subagent, its parent's native id. A new session is put under that one's.
        process: The process whose end makes the session away.
        request_id: Makes it safe to retry when there is no native id to recognise it by.
        session_id: The id of a new session, for hosts only. It takes over in the same way as a handle.
        takes_own_stops: Whether it leases its own stops, which the host is then not offered.
        focus: What the session is working on, shown to others.
        workspace: A label for the folder that it works in."""
        return self._attach(locals())

    async def revoke(self, member_id: types.MemberId) -> types.Member:
        """Ends a member's access, closes their sessions and refuses mail to them.

        member_id: Who loses access."""
        return await self._call("revoke", types.Member, locals())

    async def brief(self) -> types.Briefing:
        """Tells a session who else is there, what they have claimed, and what it has in hand itself. It is for the start of a conversation, and for after a compaction."""
        return await self._call("brief", types.Briefing, locals())

    async def search_messages(self, *, cursor: int | None = None, from_: types.SessionRef | None = None, kind: types.MessageKind | None = None, limit: int | None = None, query: str | None = None, thread_id: types.MessageId | None = None) -> types.Matches:
        """Finds the messages that the caller may read, newest first. It moves no receipt. Each call goes through a bounded stretch of the history, so follow `next_cursor` until there is none, even past an empty page.

        cursor: The `next_cursor` of the page before.
        from_: Only from this session.
        kind: Only of this kind.
        limit: The size of the page: 20 by default, at most 500.
        query: Words that must all be in the text or the subject, in any letter case.
        thread_id: Only in the thread of this message."""
        return await self._call("search_messages", types.Matches, locals())

    async def read_thread(self, thread_id: types.MessageId, *, cursor: int | None = None) -> types.ThreadPage:
        """Reads what the caller may of a thread, oldest first. It moves no receipt.

        thread_id: Any message of the thread.
        cursor: The `next_cursor` of the page before."""
        return await self._call("read_thread", types.ThreadPage, locals())

    async def read_attachment(self, attachment_id: types.AttachmentId, *, max_bytes: int | None = None, offset: int | None = None) -> types.AttachmentPage:
        """Reads a page of an attachment whose message, task or job the caller may read.

        attachment_id: The attachment.
        max_bytes: The most bytes that the page's JSON takes: 12,000 by default, at most 1,000,000.
        offset: Where to start, in bytes: 0, or the `next_offset` of the page before."""
        return await self._call("read_attachment", types.AttachmentPage, locals())

    async def read_audit(self, *, after: int | None = None, limit: int | None = None) -> types.AuditPage:
        """Reads the last 30 days of the audit trail, as far as the caller may see its sessions.

        after: The `next_cursor` of the page before.
        limit: How many rows to go through: 100 by default, at most 1,000."""
        return await self._call("read_audit", types.AuditPage, locals())

    async def browse_sessions(self, *, busy_first: bool | None = None, cursor: str | None = None, limit: int | None = None, older: bool | None = None, query: str | None = None) -> types.SessionEntries:
        """Lists sessions with their claims, jobs and groups. Of the current ones, those that need input come first. Then come the agents that are there, by group, as each was arranged, and by handle; then people; then the agents that have gone. A search, or a listing with the older ones, goes by handle through a bounded stretch for each call, so follow `next_cursor` even past an empty page.

        busy_first: Only the agents that are there: those that need input, those whose turn ended in an error, those that work or hold a job, and then the idle. It is ignored with `query` or `older`.
        cursor: The `next_cursor` of the page before.
        limit: The size of the page: 20 by default, at most 100.
        older: Also those long silent, and the closed ones of the caller's member or of any it oversees.
        query: Words that must all be in its names, focus, checkout, status, intent, claims or group. They are looked for in every session, however old."""
        return await self._call("browse_sessions", types.SessionEntries, locals())

    async def browse_messages(self, *, cursor: int | None = None, kind: types.MessageKind | None = None, limit: int | None = None, query: str | None = None, session: types.SessionRef | None = None, thread_id: types.MessageId | None = None) -> types.MessageEntries:
        """Lists the messages that the caller may read, whole and newest first. It moves no receipt. Each call goes through a bounded stretch, so follow `next_cursor` even past an empty page.

        cursor: The `next_cursor` of the page before.
        kind: Only of this kind.
        limit: The size of the page: 20 by default, at most 100.
        query: Words that must all be in the text or the subject, in any letter case.
        session: Only from or to this session.
        thread_id: Only in the thread of this message."""
        return await self._call("browse_messages", types.MessageEntries, locals())

    async def browse_inbox(self, *, cursor: int | None = None, limit: int | None = None) -> types.MessageEntries:
        """Lists the caller's pending mail, whole: what needs a reply, then what needs an acknowledgement, then the rest, each oldest first. It moves no receipt.

        cursor: The `next_cursor` of the page before.
        limit: The size of the page: 20 by default, at most 100."""
        return await self._call("browse_inbox", types.MessageEntries, locals())

    async def read_events(self, *, after: int | None = None, limit: int | None = None) -> types.EventPage:
        """Reads the event log, leaving out what the caller may not see.

        after: The cursor: the `seq` of the last event already read, or 0.
        limit: How many events to go through: 100 by default, at most 1,000."""
        return await self._call("read_events", types.EventPage, locals())

    async def prune(self, older_than_seconds: int | timedelta, *, cursor: str | None = None, dry_run: bool | None = None) -> types.Pruned:
        """Removes one bounded step's worth of old history. For the owner. Repeat it with each `next_cursor` until there is none. It never removes anything pending or active, nor what recognises a retry of the last seven days.

        older_than_seconds: How long ago a record must have last changed.
        cursor: The `next_cursor` of the step before.
        dry_run: Only counts what would go."""
        return await self._call("prune", types.Pruned, locals())
