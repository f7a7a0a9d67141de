// Generated from relay-protocol by `cargo run --bin generate` in bindings/. Do not edit.

export interface Acknowledge { event_ids?: MessageId[]; }
export interface AcquireClaim { resource: string; also?: string[]; guarded?: boolean; lease_seconds?: number | null; mode?: ClaimMode; reason?: string | null; request_id?: RequestId | null; take_over?: boolean; }
export interface Acquired { claim: Claim; renewed: boolean; also?: Claim[]; held?: boolean; redacted?: boolean; }
export interface AddJob { title: string; after?: JobId[]; attachments?: NewAttachment[]; criteria?: string | null; data?: unknown; description?: string | null; key?: string | null; labels?: string[]; not_before?: Timestamp | null; priority?: number | null; queue?: string | null; request_id?: RequestId | null; resources?: string[]; review?: boolean; reviewer?: SessionRef | null; }
export interface AgentCounts { needs_input: number; in_error: number; working: number; idle: number; }
export interface AnnounceRestart { request_id?: RequestId | null; wanted_by?: string | null; }
export interface Answer { question_id: MessageId; answer: string; artifacts?: string[]; attachments?: NewAttachment[]; data?: unknown; phase?: Phase; request_id?: RequestId | null; }
export interface AnswerUserQuestion { question_id: UserQuestionId; option?: string | null; text?: string | null; }
export interface AppliedPlan { jobs: PlannedJob[]; redacted?: boolean; }
export interface ApplyPlan { dry_run?: boolean; jobs?: AddJob[]; request_id?: RequestId | null; }
export interface Approval { id: ApprovalId; kind: ApprovalKind; state: ApprovalState; session_id: SessionId; summary: string; asked_at: Timestamp; action?: string | null; prompt?: string | null; }
export type ApprovalId = string;
export type ApprovalKind = "spawn" | "control" | "watch" | "watch_widely" | "prompt_read_only" | "many_prompts" | "link";
export type ApprovalState = "pending" | "approved" | "lapsed" | "denied";
export interface Approvals { approvals: Approval[]; damaged?: string[]; }
export interface Archive { session: SessionRef; }
export interface ArrangeGroup { group: string; dissolve?: boolean; name?: string | null; order?: SessionRef[]; position?: number | null; }
export interface Ask { to: Target; question: string; attachments?: NewAttachment[]; data?: unknown; live?: boolean; request_id?: RequestId | null; ttl_seconds?: number | null; }
export interface AskUser { question: string; detail?: string | null; options?: string[]; recommendation?: string | null; request_id?: RequestId | null; session?: SessionRef | null; urgency?: Urgency; }
export interface Attachment { id: AttachmentId; name: string; bytes: number; binary?: boolean; redacted?: boolean; }
export type AttachmentId = string;
export interface AttachmentPage { attachment: Attachment; text: string; base64?: string | null; next_offset?: number | null; }
export interface Attempt { number: number; started_at: Timestamp; counts?: boolean; end?: AttemptEnd | null; ended_at?: Timestamp | null; handle?: Handle | null; usage?: Spend; worker?: SessionId | null; }
export type AttemptEnd = "submitted" | "failed" | "released" | "blocked" | "split" | "snoozed" | "left" | "died" | "silent" | "timed_out" | "taken_back";
export type AuditAction = "linked" | "unlinked" | "renamed" | "scoped" | "spawned" | "approved" | "denied" | "paired" | "unlocked" | "revoked" | "refused";
export interface AuditPage { rows: AuditRow[]; damaged?: string[]; next_cursor?: number | null; }
export interface AuditRow { seq: number; at: Timestamp; action: AuditAction; sessions: SessionId[]; detail: string; by_member?: MemberId | null; by_session?: SessionId | null; }
export type AwayReason = "left" | "process_ended";
export type BackgroundState = "running" | "finished" | "failed";
export interface BackgroundTask { id: string; state: BackgroundState; exit_code?: number | null; title?: string | null; }
export interface Backlog { counts: JobCounts; usage: Spend; queues: Queue[]; workers: WorkerStanding[]; for_a_person: Job[]; damaged?: string[]; }
export type Brief = Record<string, never>;
export interface Briefing { text?: string | null; }
export interface BrowseInbox { cursor?: number | null; limit?: number | null; }
export interface BrowseJobs { cursor?: number | null; job_ids?: JobId[]; limit?: number | null; query?: string | null; queue?: string | null; status?: JobStatus | null; stuck?: boolean | null; }
export interface BrowseMessages { cursor?: number | null; kind?: MessageKind | null; limit?: number | null; query?: string | null; session?: SessionRef | null; thread_id?: MessageId | null; }
export interface BrowseSessions { busy_first?: boolean; cursor?: string | null; limit?: number | null; older?: boolean; query?: string | null; }
export interface CancelInvitation { invitation_id: InvitationId; }
export interface CancelSchedule { schedule_id: ScheduleId; }
export interface Catalog { providers: Provider[]; }
export interface Check { after?: number | null; if_new?: boolean; native_session_id?: string | null; peek?: boolean; task?: string | null; }
export interface CheckEdits { resources?: string[]; subagent?: string | null; }
export interface Checked { session_id: SessionId; task: string; selections: Selection[]; inbox: Inbox; redacted?: boolean; }
export type Choice = "no_match" | "one_match" | "choose_session";
export interface Claim { resource: string; session_id: SessionId; handle: Handle; mode: ClaimMode; guarded: boolean; expires_at: Timestamp; fence?: number; job_id?: JobId | null; reason?: string | null; }
export type ClaimEnd = "released" | "expired" | "closed" | "freed" | "taken_over";
export type ClaimMode = "exclusive" | "shared";
export interface Claims { claims: Claim[]; damaged?: string[]; }
export type ClearIntent = Record<string, never>;
export type Close = Record<string, never>;
export type CloseReason = "closed" | "revoked" | "displaced" | "archived" | "never_joined";
export interface Closed { closed: boolean; session_id: SessionId; }
export interface Configure { ignore_case?: boolean | null; public_url?: string | null; request_budget?: number | null; retention_seconds?: number | null; spawning?: boolean | null; }
export interface ConfigureQueue { queue: string; budget?: number | null; max_taken?: number | null; paused?: boolean | null; token_budget?: number | null; }
export interface ConfirmMember { member_id: MemberId; }
export interface CreateSchedule { text: string; at?: Timestamp | null; every_minutes?: number | null; request_id?: RequestId | null; session?: SessionRef | null; title?: string | null; }
export interface CreateTask { to: Target; objective: string; criteria: string; note: string; attachments?: NewAttachment[]; data?: unknown; deadline_seconds?: number | null; request_id?: RequestId | null; }
export interface DecideJob { job_id: JobId; decision: JobDecision; attempt?: number | null; note?: string | null; request_id?: RequestId | null; status?: JobStatus | null; submission?: number | null; }
export interface Delivery { session_id: SessionId; state: ReceiptState; reach: Reach; recent_activity: boolean; }
export interface Discover { active_only?: boolean; include_closed?: boolean; include_inactive?: boolean; include_people?: boolean; limit?: number | null; offset?: number; person?: string | null; topic?: string | null; }
export interface Discovery { sessions: Session[]; total: number; selection: Choice; capped?: boolean; damaged?: string[]; next_offset?: number | null; }
export interface DismissUserQuestion { question_id: UserQuestionId; }
export type Done = Record<string, never>;
export interface EarlierJob { id: JobId; title: string; attachments?: Attachment[]; data?: unknown; evidence?: string | null; key?: string | null; truncated?: boolean; }
export interface EditJob { job_id: JobId; after?: JobId[] | null; criteria?: string | null; data?: unknown; description?: string | null; edits?: number | null; labels?: string[] | null; not_before?: Timestamp | null; priority?: number | null; queue?: string | null; request_id?: RequestId | null; resources?: string[] | null; review?: boolean | null; reviewer?: SessionRef | null; title?: string | null; }
export interface Effect { id: EffectId; kind: EffectKind; lease: LeaseId; expires_at: Timestamp; session_id: SessionId; provider: string; launch?: Launch | null; messages?: number; native_session_id?: string | null; }
export type EffectId = string;
export type EffectKind = "wake" | "launch" | "stop" | "push";
export type EffectOutcome = "done" | "failed" | "unknown";
export interface Effects { effects: Effect[]; }
export interface Enrol { name: string; or_existing?: boolean; request_id?: RequestId | null; role?: Role; tokens?: boolean; }
export interface Enrolled { member: Member; agent_token?: Secret | null; person_token?: Secret | null; }
export interface ErrorBody { code: ErrorCode; message: string; approval_id?: ApprovalId | null; field?: string | null; holder_present?: boolean | null; retry_after_ms?: number | null; revoked?: boolean; session_id?: SessionId | null; status?: TaskStatus | null; suggestions?: string[]; version?: number | null; }
export type ErrorCode = "invalid" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "stale_generation" | "closed" | "limit" | "rate_limited" | "not_live" | "approval_required" | "unavailable" | "outcome_unknown" | "incompatible_store" | "corrupt" | "host_failed";
export interface WorkspaceMaterialisedEvent { seq: number; at: Timestamp; type: "workspace.materialised"; reason: string; }
export interface WorkspaceConfiguredEvent { seq: number; at: Timestamp; type: "workspace.configured"; }
export interface WorkspaceRestoredEvent { seq: number; at: Timestamp; type: "workspace.restored"; undone: number; }
export interface WorkspaceTimerSetAsideEvent { seq: number; at: Timestamp; type: "workspace.timer_set_aside"; timer: string; }
export interface MemberInvitedEvent { seq: number; at: Timestamp; type: "member.invited"; invitation_id: InvitationId; }
export interface InvitationCancelledEvent { seq: number; at: Timestamp; type: "InvitationCancelled"; invitation_id: InvitationId; }
export interface MemberJoinedEvent { seq: number; at: Timestamp; type: "member.joined"; member_id: MemberId; role: Role; }
export interface MemberChangedEvent { seq: number; at: Timestamp; type: "member.changed"; member_id: MemberId; role: Role; }
export interface MemberRevokedEvent { seq: number; at: Timestamp; type: "member.revoked"; member_id: MemberId; }
export interface SessionOpenedEvent { seq: number; at: Timestamp; type: "session.opened"; session_id: SessionId; member_id: MemberId; handle: Handle; }
export interface SessionUpdatedEvent { seq: number; at: Timestamp; type: "session.updated"; session_id: SessionId; }
export interface SessionHandedOverEvent { seq: number; at: Timestamp; type: "session.handed_over"; session_id: SessionId; generation: number; }
export interface SessionReplacedEvent { seq: number; at: Timestamp; type: "session.replaced"; session_id: SessionId; generation: number; }
export interface SessionJoinedEvent { seq: number; at: Timestamp; type: "session.joined"; session_id: SessionId; }
export interface SessionPlacedEvent { seq: number; at: Timestamp; type: "session.placed"; session_id: SessionId; }
export interface GroupsChangedEvent { seq: number; at: Timestamp; type: "groups.changed"; }
export interface ApprovalChangedEvent { seq: number; at: Timestamp; type: "approval.changed"; approval_id: ApprovalId; session_id: SessionId; state: ApprovalState; }
export interface SessionAwayEvent { seq: number; at: Timestamp; type: "session.away"; session_id: SessionId; reason: AwayReason; }
export interface SessionReturnedEvent { seq: number; at: Timestamp; type: "session.returned"; session_id: SessionId; }
export interface SessionClosedEvent { seq: number; at: Timestamp; type: "session.closed"; session_id: SessionId; reason: CloseReason; }
export interface IntentChangedEvent { seq: number; at: Timestamp; type: "intent.changed"; session_id: SessionId; state: IntentState; }
export interface ClaimAcquiredEvent { seq: number; at: Timestamp; type: "claim.acquired"; session_id: SessionId; resource: string; mode: ClaimMode; }
export interface ClaimEndedEvent { seq: number; at: Timestamp; type: "claim.ended"; session_id: SessionId; resource: string; reason: ClaimEnd; }
export interface SelectionChangedEvent { seq: number; at: Timestamp; type: "selection.changed"; session_id: SessionId; target_id: SessionId; }
export interface MessageSentEvent { seq: number; at: Timestamp; type: "message.sent"; message_id: MessageId; kind: MessageKind; to: SessionId[]; from?: SessionId | null; room?: boolean; }
export interface MessageEndedEvent { seq: number; at: Timestamp; type: "message.ended"; message_id: MessageId; standing: Standing; from?: SessionId | null; }
export interface ReceiptMovedEvent { seq: number; at: Timestamp; type: "receipt.moved"; message_id: MessageId; session_id: SessionId; state: ReceiptState; from?: SessionId | null; }
export interface MessageExtendedEvent { seq: number; at: Timestamp; type: "message.extended"; message_id: MessageId; session_id: SessionId; }
export interface SubscriptionsChangedEvent { seq: number; at: Timestamp; type: "subscriptions.changed"; session_id: SessionId; }
export interface ScheduleChangedEvent { seq: number; at: Timestamp; type: "schedule.changed"; schedule_id: ScheduleId; session_id: SessionId; setter_id: SessionId; change: ScheduleChange; slots: number; }
export interface UserQuestionChangedEvent { seq: number; at: Timestamp; type: "user_question.changed"; question_id: UserQuestionId; asker_id: SessionId; session_id: SessionId; state: UserQuestionState; }
export interface EffectRaisedEvent { seq: number; at: Timestamp; type: "effect.raised"; effect_id: EffectId; kind: EffectKind; session_id: SessionId; }
export interface EffectEndedEvent { seq: number; at: Timestamp; type: "effect.ended"; effect_id: EffectId; kind: EffectKind; session_id: SessionId; outcome?: EffectOutcome | null; }
export interface WorkspacePausedEvent { seq: number; at: Timestamp; type: "workspace.paused"; pause_id: PauseId; }
export interface WorkspaceResumedEvent { seq: number; at: Timestamp; type: "workspace.resumed"; pause_id: PauseId; }
export interface PairChangedEvent { seq: number; at: Timestamp; type: "pair.changed"; relay: string; state: PairState; }
export interface TaskChangedEvent { seq: number; at: Timestamp; type: "task.changed"; task_id: TaskId; coordinator_id: SessionId; peer_id: SessionId; status: TaskStatus; version: number; }
export interface JobChangedEvent { seq: number; at: Timestamp; type: "job.changed"; job_id: JobId; status: JobStatus; attempt: number; author_id?: SessionId | null; taker_id?: SessionId | null; }
export interface JobOfferedEvent { seq: number; at: Timestamp; type: "job.offered"; session_id: SessionId; job_id?: JobId | null; }
export interface QueueChangedEvent { seq: number; at: Timestamp; type: "queue.changed"; queue: string; }
export interface SessionErrorEvent { seq: number; at: Timestamp; type: "session.error"; session_id: SessionId; }
export interface UnknownEvent { seq: number; at: Timestamp; type: "unknown"; }
export type Event = WorkspaceMaterialisedEvent | WorkspaceConfiguredEvent | WorkspaceRestoredEvent | WorkspaceTimerSetAsideEvent | MemberInvitedEvent | InvitationCancelledEvent | MemberJoinedEvent | MemberChangedEvent | MemberRevokedEvent | SessionOpenedEvent | SessionUpdatedEvent | SessionHandedOverEvent | SessionReplacedEvent | SessionJoinedEvent | SessionPlacedEvent | GroupsChangedEvent | ApprovalChangedEvent | SessionAwayEvent | SessionReturnedEvent | SessionClosedEvent | IntentChangedEvent | ClaimAcquiredEvent | ClaimEndedEvent | SelectionChangedEvent | MessageSentEvent | MessageEndedEvent | ReceiptMovedEvent | MessageExtendedEvent | SubscriptionsChangedEvent | ScheduleChangedEvent | UserQuestionChangedEvent | EffectRaisedEvent | EffectEndedEvent | WorkspacePausedEvent | WorkspaceResumedEvent | PairChangedEvent | TaskChangedEvent | JobChangedEvent | JobOfferedEvent | QueueChangedEvent | SessionErrorEvent | UnknownEvent;
export interface EventPage { events: Event[]; next_cursor: number; last_seq: number; damaged?: string[]; pruned?: boolean; }
export interface Exchange { batch?: string | null; failure?: ErrorBody | null; key?: Secret | null; relay?: string | null; }
export interface Exchanged { batch: string; ready: boolean; held: boolean; state: PairState; }
export interface Explain { to: SessionRef; session?: SessionRef | null; }
export interface Explanation { allowed: boolean; reasons: string[]; }
export interface Group { id: GroupId; name: string; size: number; sessions: SessionId[]; head?: SessionId | null; placed?: number; }
export type GroupId = string;
export interface Groups { groups: Group[]; damaged?: string[]; }
export type Handle = string;
export interface Handoff { done: string; artifacts?: string[]; attachments?: NewAttachment[]; blockers?: string | null; close?: boolean; data?: unknown; release_claims?: boolean; remaining?: string | null; request_id?: RequestId | null; subject?: string | null; text?: string | null; to?: Target[]; ttl_seconds?: number | null; verification?: string | null; }
export interface Handover { session: SessionRef; generation: number; }
export type Happening = "user_prompt" | "turn_started" | "progress" | "needs_input" | "turn_ended" | "error" | "subagent_finished" | "task_started" | "task_output" | "task_finished" | "task_failed";
export type Heartbeat = Record<string, never>;
export interface HoldWaker { lease_seconds?: number | null; process?: Process | null; renew?: LeaseId | null; }
export type Identify = Record<string, never>;
export interface Identity { verified: boolean; member?: Member | null; session_id?: SessionId | null; }
export interface Inbox { messages: Message[]; pending: number; has_more: boolean; coordination_tasks?: TaskBrief[]; damaged?: string[]; next_cursor?: number | null; omitted?: number; pruned?: boolean; }
export interface Inspect { session: SessionRef; }
export interface Inspection { session: Session; profile: Profile; background_tasks: BackgroundTask[]; questions: UserQuestion[]; group?: string | null; native_session_id?: string | null; }
export interface Intent { summary: string; mode: IntentMode; resources: string[]; state: IntentState; updated_at: Timestamp; }
export interface IntentChanged { intent?: Intent | null; redacted?: boolean; }
export type IntentMode = "observe" | "explore" | "edit" | "review" | "coordinate" | "wait";
export type IntentState = "active" | "blocked" | "waiting" | "done";
export interface Invitation { id: InvitationId; code: Secret; expires_at: Timestamp; join_url?: Secret | null; }
export type InvitationId = string;
export interface Invite { request_id?: RequestId | null; }
export interface IssueTokens { member_id: MemberId; agent_only?: boolean; }
export interface Job { id: JobId; title: string; status: JobStatus; attempt: number; after: JobId[]; queue: string; priority: number; accepted?: boolean; added_at?: Timestamp; answers?: JobAnswer[]; attachments?: Attachment[]; attempts?: Attempt[]; author?: SessionId | null; criteria?: string | null; data?: unknown; description?: string | null; edits?: number; evidence?: string | null; failures?: number; from_person?: boolean; held_up?: string | null; key?: string | null; labels?: string[]; lease_ends_at?: Timestamp | null; not_before?: Timestamp | null; note?: string | null; output?: unknown; parts?: JobId[]; question_id?: UserQuestionId | null; resources?: string[]; review?: boolean; reviewer?: SessionId | null; seconds?: number; stuck?: boolean; stuck_behind?: string | null; submission?: number; taker?: SessionId | null; updated_at?: Timestamp; usage?: Spend; waiting_for?: JobId[]; }
export interface JobAnswer { question: string; answer?: string | null; }
export interface JobCounts { waiting: number; ready: number; taken: number; blocked: number; submitted: number; landing: number; done: number; failed: number; cancelled: number; stuck: number; delayed: number; held_up: number; }
export type JobDecision = "accept" | "revise" | "cancel" | "retry" | "reopen";
export interface JobEntries { entries: JobEntry[]; damaged?: string[]; next_cursor?: number | null; total?: number | null; }
export interface JobEntry { job: Job; may_change: boolean; may_review: boolean; claim?: Claim | null; evidence?: string | null; last_note?: JobNote | null; }
export type JobId = string;
export interface JobNote { kind: string; at: Timestamp; attempt: number; round: number; attachments?: Attachment[]; by?: SessionId | null; evidence?: string | null; handle?: Handle | null; text?: string | null; }
export interface JobReply { job: Job; next?: Taken | null; notes?: JobNote[]; redacted?: boolean; replayed?: boolean; }
export interface JobResults { is_over: boolean; jobs: Job[]; counts: JobCounts; }
export type JobStatus = "waiting" | "ready" | "taken" | "blocked" | "submitted" | "landing" | "done" | "failed" | "cancelled";
export type JobStep = "progress" | "submit" | "fail" | "release" | "block" | "split" | "snooze" | "land";
export interface Jobs { jobs: Job[]; damaged?: string[]; next_cursor?: number | null; }
export interface KeepAlive { lease: LeaseId; lease_seconds?: number | null; }
export interface Launch { grant: Secret; member_id: MemberId; profile: Profile; }
export interface LeaseEffects { kinds?: EffectKind[]; lease_seconds?: number | null; limit?: number | null; }
export type LeaseId = string;
export interface Leave { ended?: boolean; session?: SessionRef | null; }
export interface Link { parent: SessionRef; session?: SessionRef | null; }
export type ListApprovals = Record<string, never>;
export interface ListClaims { resource?: string | null; }
export type ListGroups = Record<string, never>;
export interface ListJobs { cursor?: number | null; label?: string | null; limit?: number | null; query?: string | null; queue?: string | null; status?: JobStatus | null; stuck?: boolean | null; }
export type ListMembers = Record<string, never>;
export interface ListMessages { all?: boolean; cursor?: number | null; kind?: MessageKind | null; limit?: number | null; }
export type ListPairs = Record<string, never>;
export type ListSchedules = Record<string, never>;
export type ListSubscriptions = Record<string, never>;
export interface ListTasks { cursor?: number | null; limit?: number | null; }
export type ListUserQuestions = Record<string, never>;
export interface Match { id: MessageId; seq: number; kind: MessageKind; from: string; sent_at: Timestamp; excerpt: string; from_session_id?: SessionId | null; thread_id?: MessageId | null; }
export interface Matches { messages: Match[]; damaged?: string[]; next_cursor?: number | null; }
export interface Member { id: MemberId; name: string; role: Role; session_id: SessionId; revoked: boolean; unconfirmed?: boolean; }
export type MemberId = string;
export interface Members { members: Member[]; damaged?: string[]; invitations?: OpenInvitation[]; }
export interface Message { id: MessageId; seq: number; kind: MessageKind; from: string; text: string; sent_at: Timestamp; artifacts?: string[]; attachments?: Attachment[]; conflicts_with?: MessageId[]; data?: unknown; expires_at?: Timestamp | null; from_person?: boolean; from_session_id?: SessionId | null; phase?: Phase | null; reply_to?: MessageId | null; room?: boolean; status?: Standing; subject?: string | null; supersedes?: MessageId[]; task_id?: TaskId | null; thread_id?: MessageId | null; to?: SessionId[]; truncated?: boolean; verdict?: boolean; withdraws?: MessageId[]; }
export interface MessageDetail { message: Message; receipts: Receipt[]; }
export interface MessageEntries { entries: MessageEntry[]; names: Record<string, string>; damaged?: string[]; next_cursor?: number | null; pending?: number; }
export interface MessageEntry { message: Message; receipts: Receipt[]; question?: string | null; }
export type MessageId = string;
export type MessageKind = "note" | "question" | "request" | "prompt" | "answer" | "decision" | "handoff" | "notice";
export interface MessagePage { messages: MessageSummary[]; damaged?: string[]; next_cursor?: number | null; }
export interface MessageSummary { id: MessageId; seq: number; kind: MessageKind; from: string; text_bytes: number; sent_at: Timestamp; artifacts?: number; from_session_id?: SessionId | null; room?: boolean; status?: Standing; subject?: string | null; }
export interface NewAttachment { name: string; base64?: string | null; secrets?: Secrets; text?: string; }
export interface NextTurn { max_bytes?: number | null; mid_turn?: boolean; retrieve?: boolean; stopping?: boolean; }
export type NoJob = "finished" | "held_up" | "no_such_queue" | "paused" | "full" | "over_budget" | "resting";
export interface Obstacle { resources: string[]; guarded: boolean; fence: number; claim?: Claim | null; }
export interface Obstacles { obstacles: Obstacle[]; own?: string[]; }
export interface Open { provider: string; branch?: string | null; data?: unknown; enforces_claims?: boolean; grant?: Secret | null; handle?: Handle | null; handover?: Handover | null; heartbeat_seconds?: number | null; ignores_case?: boolean; insert_only?: boolean; keyed?: boolean; manages_life_cycle?: boolean; native_session_id?: string | null; parent_native_id?: string | null; process?: Process | null; request_id?: RequestId | null; session_id?: SessionId | null; takes_own_stops?: boolean; task?: string | null; workspace?: string | null; }
export interface OpenInvitation { id: InvitationId; by_agent: boolean; expires_at: Timestamp; member_id?: MemberId | null; }
export interface Opened { session_id: SessionId; generation: number; handle: Handle; task: string; resumed: boolean; selections: Selection[]; coordination_tasks?: TaskBrief[]; intent?: Intent | null; jobs?: Job[]; redacted?: boolean; session_key?: Secret | null; }
export interface Output { task: BackgroundTask; lines: string[]; }
export interface Pair { relay: string; state: PairState; level: PairLevel; queued: number; contact_at?: Timestamp | null; granted?: PairLevel | null; problem?: string | null; }
export type PairLevel = "read" | "prompt" | "full";
export type PairState = "waiting" | "up" | "down" | "revoked";
export interface Paired { pair: Pair; key?: Secret | null; }
export interface Pairs { pairs: Pair[]; damaged?: string[]; }
export interface Pause { reason?: string | null; }
export type PauseId = string;
export interface Paused { id: PauseId; since: Timestamp; reason?: string | null; }
export type Phase = "progress" | "final";
export interface Placed { session: Session; redacted?: boolean; }
export type PlanChange = "added" | "changed" | "unchanged" | "finished";
export interface PlannedJob { key: string; change: PlanChange; fields?: string[]; id?: JobId | null; }
export interface Poll { all?: boolean; answers?: boolean; event_id?: MessageId | null; event_ids?: MessageId[]; }
export interface PollJobs { job_ids?: JobId[]; queue?: string | null; }
export interface Post { kind: MessageKind; text: string; artifacts?: string[]; attachments?: NewAttachment[]; data?: unknown; live?: boolean; request_id?: RequestId | null; subject?: string | null; supersedes?: MessageId[]; thread_id?: MessageId | null; to?: Target[]; ttl_seconds?: number | null; withdraws?: MessageId[]; }
export type Presence = "online" | "idle" | "offline";
export type Preset = "open" | "tree" | "parent" | "none";
export interface Process { machine: string; pid: number; start_time: number; boot?: number | null; namespace?: number | null; system?: number | null; }
export interface Profile { cwd?: string | null; effort?: string | null; mode?: string | null; model?: string | null; settings?: Record<string, string>; title?: string | null; worktree?: boolean; }
export interface Prompt { session: SessionRef; text: string; request_id?: RequestId | null; }
export interface Provider { name: string; models?: string[]; usage?: string | null; }
export interface Prune { older_than_seconds: number; cursor?: string | null; dry_run?: boolean; }
export interface Pruned { removed: Record<string, number>; damaged?: string[]; next_cursor?: string | null; }
export interface PublishCatalog { providers?: Provider[]; }
export interface Queue { name: string; counts: JobCounts; budget?: number | null; max_taken?: number | null; paused?: boolean; token_budget?: number | null; usage?: Spend; }
export interface QuietHours { from: string; to: string; tz: string; }
export type Reach = "starting" | "running" | "offline" | "ended";
export interface ReadAttachment { attachment_id: AttachmentId; max_bytes?: number | null; offset?: number; }
export interface ReadAudit { after?: number; limit?: number | null; }
export interface ReadBacklog { without_workers?: boolean; }
export type ReadCatalog = Record<string, never>;
export interface ReadEvents { after?: number; limit?: number | null; }
export interface ReadJob { job_id: JobId; }
export interface ReadMessage { event_id: MessageId; peek?: boolean; }
export interface ReadOutput { session: SessionRef; task_id: string; lines?: number | null; }
export interface ReadSession { session: SessionRef; }
export interface ReadTask { task_id: TaskId; }
export interface ReadThread { thread_id: MessageId; cursor?: number | null; }
export type ReadUsage = Record<string, never>;
export interface ReassignTask { task_id: TaskId; version: number; to: Target; note: string; deadline_seconds?: number | null; request_id?: RequestId | null; }
export interface Receipt { event_id: MessageId; session_id: SessionId; state: ReceiptState; at: Timestamp; refused?: boolean; }
export type ReceiptState = "queued" | "offered" | "retrieved" | "acknowledged" | "answered";
export interface Receipts { receipts: Receipt[]; }
export interface Redeem { code: Secret; name: string; request_id?: RequestId | null; }
export interface ReleaseClaim { resource: string; fence?: number | null; holder?: SessionRef | null; }
export interface ReleaseWaker { lease: LeaseId; linger?: boolean; }
export interface Released { released: boolean; }
export interface Rename { handle: Handle; session?: SessionRef | null; }
export interface RenameMachine { from: string; to: string; }
export type RenewTokens = Record<string, never>;
export interface Report { happening: Happening; branch?: string | null; checkout?: string | null; exit_code?: number | null; mode?: string | null; notices_only?: boolean | null; request_id?: RequestId | null; session?: SessionRef | null; task_id?: string | null; text?: string | null; }
export interface ReportEdits { checkout_id: string; resources?: string[]; subagent?: string | null; within_ms?: number | null; }
export interface ReportEffect { effect_id: EffectId; lease: LeaseId; outcome: EffectOutcome; detail?: string | null; }
export interface ReportExit { session: SessionRef; detail?: string | null; }
export type RequestId = string;
export interface Resume { pause_id: PauseId; }
export interface Revoke { member_id: MemberId; }
export interface RevokePair { relay: string; }
export type Role = "member" | "admin" | "owner";
export interface Schedule { schedule_id: ScheduleId; session_id: SessionId; setter_id: SessionId; text: string; waiting_slots: number; held: boolean; every_minutes?: number | null; next_at?: Timestamp | null; redacted?: boolean; title?: string | null; }
export type ScheduleChange = "created" | "due" | "fired" | "held" | "ended";
export type ScheduleId = string;
export interface Schedules { schedules: Schedule[]; damaged?: string[]; }
export interface Scope { allow_in: ScopeList[]; allow_out: ScopeList[]; }
export interface ScopeList { source: string; entries: Selector[]; widened?: Selector[]; }
export interface SearchMessages { cursor?: number | null; from?: SessionRef | null; kind?: MessageKind | null; limit?: number | null; query?: string | null; thread_id?: MessageId | null; }
export type Secret = string;
export type Secrets = "refuse" | "redact" | "keep";
export interface Select { target_session_id: SessionRef; expected_session_id?: SessionRef | null; }
export interface Selection { member_id: MemberId; session_id: SessionId; recap: string; state: SessionState; access_revoked: boolean; }
export type Selector = string;
export interface Sent { event_id: MessageId; receipts: Delivery[]; redacted?: boolean; skipped?: number; }
export interface Session { id: SessionId; handle: Handle; kind: SessionKind; member_id: MemberId; person: string; provider: string; task: string; recap: string; workspace: string; presence: Presence; recent_activity: boolean; last_seen: Timestamp; state: SessionState; own: boolean; generation: number; selected: boolean; branch?: string | null; data?: unknown; enforces_claims?: boolean; error?: string | null; group_id?: GroupId | null; intent?: Intent | null; machine?: string | null; manages_life_cycle?: boolean; needs_input?: boolean; paired_parent_id?: SessionId | null; parent_id?: SessionId | null; relay?: string | null; status?: Status | null; title?: string | null; wakeable?: boolean; working?: boolean; }
export interface SessionEntries { entries: SessionEntry[]; counts?: AgentCounts | null; damaged?: string[]; next_cursor?: string | null; }
export interface SessionEntry { session: Session; claims: Claim[]; group?: string | null; jobs?: Job[]; }
export type SessionId = string;
export type SessionKind = "agent" | "human";
export type SessionRef = string;
export type SessionState = "starting" | "open" | "away" | "closed";
export interface SetIntent { summary: string; mode?: IntentMode; resources?: string[]; state?: IntentState; }
export interface SetPair { relay: string; level: PairLevel; key?: boolean; }
export interface SetRole { member_id: MemberId; role: Role; }
export interface SetScope { allow_in?: Selector[]; allow_out?: Selector[]; group?: string | null; preset?: Preset | null; session?: SessionRef | null; }
export interface SetStatus { state: WorkState; note?: string | null; }
export interface Settings { ignore_case?: boolean; pause?: Paused | null; public_url?: string | null; request_budget?: number | null; retention_seconds?: number | null; spawning?: boolean; }
export interface SettleApproval { approval_id: ApprovalId; approve: boolean; asked_at?: Timestamp | null; note?: string | null; state?: ApprovalState | null; }
export interface Spawn { text: string; cwd?: string | null; effort?: string | null; group?: string | null; mode?: string | null; model?: string | null; preset?: Preset | null; provider?: string | null; relay?: string | null; request_id?: RequestId | null; title?: string | null; worktree?: boolean; }
export interface Spawned { session_id: SessionId; handle: Handle; group_id: GroupId; event_id: MessageId; redacted?: boolean; }
export interface Spend { cost?: number; tokens_in?: number; tokens_out?: number; }
export type Standing = "current" | "withdrawn" | "superseded" | "expired";
export interface Status { state: WorkState; note?: string | null; }
export type Step = "accept" | "submit" | "revise" | "complete" | "block" | "cancel";
export interface StepJob { job_id: JobId; attempt: number; step: JobStep; attachments?: NewAttachment[]; data?: unknown; evidence?: string | null; next?: TakeJob | null; note?: string | null; options?: string[]; parts?: AddJob[]; question?: string | null; request_id?: RequestId | null; seconds?: number | null; to_land?: boolean; until?: Timestamp | null; usage?: Spend | null; }
export interface StepTask { task_id: TaskId; version: number; step: Step; note: string; attachments?: NewAttachment[]; data?: unknown; evidence?: string | null; request_id?: RequestId | null; }
export interface Stepped { task: Task; event_id: MessageId; redacted?: boolean; }
export interface Stop { session: SessionRef; }
export interface Subscribe { digest_minutes?: number | null; events?: WatchEvent[]; exclude?: SessionRef[]; heartbeat_minutes?: number | null; match?: string | null; once?: boolean; quiet_hours?: QuietHours | null; request_id?: RequestId | null; sessions?: SessionRef[]; stalled_minutes?: number | null; }
export interface Subscription { subscription_id: SubscriptionId; watcher_id: SessionId; all: boolean; sessions: SessionId[]; events: WatchEvent[]; stalled_minutes: number; held: number; digest_minutes?: number | null; exclude?: SessionId[]; heartbeat_minutes?: number | null; held_until?: Timestamp | null; match?: string | null; once?: boolean; quiet_hours?: QuietHours | null; }
export type SubscriptionId = string;
export interface Subscriptions { subscriptions: Subscription[]; damaged?: string[]; }
export type Sweep = Record<string, never>;
export interface Swept { away: SessionId[]; }
export interface TakeJob { idle?: boolean; job_id?: JobId | null; lands?: boolean; own_member?: boolean; queue?: string | null; request_id?: RequestId | null; supervises?: boolean; until_done?: boolean; wait_seconds?: number | null; }
export interface Taken { at_rest?: boolean; capped?: boolean; claims?: Claim[]; damaged?: string[]; earlier?: EarlierJob[]; job?: Job | null; passed_over?: number; reason?: NoJob | null; resumed?: boolean; }
export interface SessionTarget { session: SessionRef; }
export interface MemberTarget { member: MemberId; }
export type Target = SessionTarget | MemberTarget;
export interface Task { id: TaskId; status: TaskStatus; version: number; coordinator_id: SessionId; peer_id: SessionId; objective: string; criteria: string; note: string; deadline: Timestamp; attachments?: Attachment[]; data?: unknown; evidence?: string | null; }
export interface TaskBrief { id: TaskId; status: TaskStatus; version: number; role: TaskRole; objective: string; deadline: Timestamp; }
export interface TaskHistory { task: Task; history: TaskStep[]; }
export type TaskId = string;
export type TaskRole = "coordinator" | "peer";
export type TaskStatus = "offered" | "working" | "submitted" | "complete" | "blocked" | "cancelled";
export interface TaskStep { version: number; status: TaskStatus; note: string; at: Timestamp; attachments?: Attachment[]; by?: SessionId | null; data?: unknown; evidence?: string | null; reassigned_from?: SessionId | null; }
export interface Tasks { tasks: Task[]; damaged?: string[]; next_cursor?: number | null; }
export interface ThreadPage { messages: Message[]; damaged?: string[]; next_cursor?: number | null; }
export type Timestamp = string;
export interface TransferSubscriptions { from?: SessionRef | null; subscription_id?: SubscriptionId | null; to?: SessionRef | null; }
export interface Unlink { session?: SessionRef | null; }
export interface UnlockPair { relay: string; session: SessionRef; lock?: boolean; }
export interface Unsubscribe { subscription_id: SubscriptionId; }
export interface UpdateSession { session: SessionRef; cwd?: string | null; effort?: string | null; group?: string | null; may_spawn?: boolean | null; mode?: string | null; model?: string | null; settings?: Record<string, string>; title?: string | null; }
export interface Updated { changed: string[]; forwarded?: boolean; redacted?: boolean; }
export type Urgency = "normal" | "now";
export interface Usage { sessions: number; messages: number; bytes: number; }
export interface UserQuestion { question_id: UserQuestionId; state: UserQuestionState; asker_id: SessionId; session_id: SessionId; member_id: MemberId; question: string; options: string[]; urgency: Urgency; asked_at: Timestamp; answer?: string | null; detail?: string | null; job_id?: JobId | null; option?: string | null; recommendation?: string | null; redacted?: boolean; settled_at?: Timestamp | null; }
export type UserQuestionId = string;
export type UserQuestionState = "pending" | "answered" | "dismissed" | "withdrawn" | "cancelled";
export interface UserQuestions { questions: UserQuestion[]; damaged?: string[]; }
export type WaitReason = "message" | "answered" | "unanswerable" | "recipients_gone" | "timeout";
export interface Waited { timed_out: boolean; reason: WaitReason; answers?: Message[]; settled?: MessageId[]; }
export interface WakerLease { lease: LeaseId; expires_at: Timestamp; }
export type WatchEvent = "question_asked" | "question_answered" | "error" | "turn_end" | "subagent_finished" | "task_started" | "task_finished" | "task_failed" | "stalled" | "all_idle" | "relay_restarted" | "session_lost";
export interface Withdraw { event_id: MessageId; }
export interface WithdrawUserQuestion { question_id: UserQuestionId; }
export type WorkState = "working" | "waiting" | "blocked" | "done";
export interface WorkerStanding { session_id: SessionId; handle: Handle; usage: Spend; rests_until?: Timestamp | null; }

export interface Commands {
  configure: { arguments: Configure; reply: Settings };
  read_usage: { arguments: ReadUsage; reply: Usage };
  heartbeat: { arguments: Heartbeat; reply: Done };
  keep_alive: { arguments: KeepAlive; reply: Done };
  leave: { arguments: Leave; reply: Done };
  close: { arguments: Close; reply: Closed };
  sweep: { arguments: Sweep; reply: Swept };
  set_intent: { arguments: SetIntent; reply: IntentChanged };
  clear_intent: { arguments: ClearIntent; reply: IntentChanged };
  enrol: { arguments: Enrol; reply: Enrolled };
  set_role: { arguments: SetRole; reply: Member };
  confirm_member: { arguments: ConfirmMember; reply: Member };
  issue_tokens: { arguments: IssueTokens; reply: Enrolled };
  list_members: { arguments: ListMembers; reply: Members };
  identify: { arguments: Identify; reply: Identity };
  discover: { arguments: Discover; reply: Discovery };
  read_session: { arguments: ReadSession; reply: Session };
  select: { arguments: Select; reply: Selection };
  ask: { arguments: Ask; reply: Sent };
  answer: { arguments: Answer; reply: Sent };
  post: { arguments: Post; reply: Sent };
  withdraw: { arguments: Withdraw; reply: MessageDetail };
  acknowledge: { arguments: Acknowledge; reply: Receipts };
  read_message: { arguments: ReadMessage; reply: MessageDetail };
  poll: { arguments: Poll; reply: Waited };
  create_task: { arguments: CreateTask; reply: Stepped };
  step_task: { arguments: StepTask; reply: Stepped };
  reassign_task: { arguments: ReassignTask; reply: Stepped };
  read_task: { arguments: ReadTask; reply: TaskHistory };
  list_tasks: { arguments: ListTasks; reply: Tasks };
  invite: { arguments: Invite; reply: Invitation };
  cancel_invitation: { arguments: CancelInvitation; reply: Done };
  redeem: { arguments: Redeem; reply: Enrolled };
  renew_tokens: { arguments: RenewTokens; reply: Invitation };
  hold_waker: { arguments: HoldWaker; reply: WakerLease };
  release_waker: { arguments: ReleaseWaker; reply: Done };
  pause: { arguments: Pause; reply: Settings };
  resume: { arguments: Resume; reply: Settings };
  check: { arguments: Check; reply: Checked };
  next_turn: { arguments: NextTurn; reply: Inbox };
  list_messages: { arguments: ListMessages; reply: MessagePage };
  acquire_claim: { arguments: AcquireClaim; reply: Acquired };
  release_claim: { arguments: ReleaseClaim; reply: Released };
  list_claims: { arguments: ListClaims; reply: Claims };
  check_edits: { arguments: CheckEdits; reply: Obstacles };
  report_edits: { arguments: ReportEdits; reply: Obstacles };
  handoff: { arguments: Handoff; reply: Sent };
  list_approvals: { arguments: ListApprovals; reply: Approvals };
  settle_approval: { arguments: SettleApproval; reply: Approval };
  subscribe: { arguments: Subscribe; reply: Subscription };
  unsubscribe: { arguments: Unsubscribe; reply: Done };
  list_subscriptions: { arguments: ListSubscriptions; reply: Subscriptions };
  transfer_subscriptions: { arguments: TransferSubscriptions; reply: Subscriptions };
  create_schedule: { arguments: CreateSchedule; reply: Schedule };
  cancel_schedule: { arguments: CancelSchedule; reply: Done };
  list_schedules: { arguments: ListSchedules; reply: Schedules };
  ask_user: { arguments: AskUser; reply: UserQuestion };
  withdraw_user_question: { arguments: WithdrawUserQuestion; reply: UserQuestion };
  answer_user_question: { arguments: AnswerUserQuestion; reply: UserQuestion };
  dismiss_user_question: { arguments: DismissUserQuestion; reply: UserQuestion };
  list_user_questions: { arguments: ListUserQuestions; reply: UserQuestions };
  add_job: { arguments: AddJob; reply: JobReply };
  take_job: { arguments: TakeJob; reply: Taken };
  step_job: { arguments: StepJob; reply: JobReply };
  decide_job: { arguments: DecideJob; reply: JobReply };
  edit_job: { arguments: EditJob; reply: JobReply };
  apply_plan: { arguments: ApplyPlan; reply: AppliedPlan };
  configure_queue: { arguments: ConfigureQueue; reply: Queue };
  read_backlog: { arguments: ReadBacklog; reply: Backlog };
  poll_jobs: { arguments: PollJobs; reply: JobResults };
  read_job: { arguments: ReadJob; reply: JobReply };
  list_jobs: { arguments: ListJobs; reply: Jobs };
  browse_jobs: { arguments: BrowseJobs; reply: JobEntries };
  set_pair: { arguments: SetPair; reply: Paired };
  revoke_pair: { arguments: RevokePair; reply: Pair };
  list_pairs: { arguments: ListPairs; reply: Pairs };
  unlock_pair: { arguments: UnlockPair; reply: Done };
  exchange: { arguments: Exchange; reply: Exchanged };
  link: { arguments: Link; reply: Placed };
  unlink: { arguments: Unlink; reply: Placed };
  rename: { arguments: Rename; reply: Placed };
  rename_machine: { arguments: RenameMachine; reply: Done };
  set_scope: { arguments: SetScope; reply: Scope };
  explain: { arguments: Explain; reply: Explanation };
  set_status: { arguments: SetStatus; reply: Placed };
  list_groups: { arguments: ListGroups; reply: Groups };
  arrange_group: { arguments: ArrangeGroup; reply: Groups };
  spawn: { arguments: Spawn; reply: Spawned };
  update_session: { arguments: UpdateSession; reply: Updated };
  prompt: { arguments: Prompt; reply: Sent };
  stop: { arguments: Stop; reply: Done };
  archive: { arguments: Archive; reply: Closed };
  report_exit: { arguments: ReportExit; reply: Done };
  publish_catalog: { arguments: PublishCatalog; reply: Catalog };
  read_catalog: { arguments: ReadCatalog; reply: Catalog };
  report: { arguments: Report; reply: Done };
  announce_restart: { arguments: AnnounceRestart; reply: Done };
  read_output: { arguments: ReadOutput; reply: Output };
  inspect: { arguments: Inspect; reply: Inspection };
  lease_effects: { arguments: LeaseEffects; reply: Effects };
  report_effect: { arguments: ReportEffect; reply: Done };
  open: { arguments: Open; reply: Opened };
  revoke: { arguments: Revoke; reply: Member };
  brief: { arguments: Brief; reply: Briefing };
  search_messages: { arguments: SearchMessages; reply: Matches };
  read_thread: { arguments: ReadThread; reply: ThreadPage };
  read_attachment: { arguments: ReadAttachment; reply: AttachmentPage };
  read_audit: { arguments: ReadAudit; reply: AuditPage };
  browse_sessions: { arguments: BrowseSessions; reply: SessionEntries };
  browse_messages: { arguments: BrowseMessages; reply: MessageEntries };
  browse_inbox: { arguments: BrowseInbox; reply: MessageEntries };
  read_events: { arguments: ReadEvents; reply: EventPage };
  prune: { arguments: Prune; reply: Pruned };
}
