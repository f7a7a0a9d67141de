// Generated from relay-protocol by `cargo run --bin generate` in bindings/. Do not edit.

/** Tells senders that the caller has taken note of these messages. */
export interface Acknowledge {
  /** The messages. There is no way to say "all". */
  messageIds?: MessageId[];
}
/** Claims a resource, or renews the caller's claim on it. */
export interface AcquireClaim {
  /** A URI such as `file:src/auth`, which covers all that is under it. With no scheme, `file:` is meant. `file://shop/src/auth` is that path in one repository only. */
  resource: string;
  /** More resources, on the same terms. All are granted, or none. */
  also?: string[];
  /** Asks harnesses that can to enforce it. Otherwise it is advice. A renewal keeps a guard. */
  guarded?: boolean;
  /** How long it lasts. By default, for as long as its holder is there, up to a day. */
  leaseSeconds?: number | null;
  /** Whether others may claim it too. */
  mode?: ClaimMode;
  /** Why, for whoever it gets in the way of. */
  reason?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Ends the claims in its way if their holders have all gone, and tells them. */
  takeOver?: boolean;
}
/** A claim that the caller now holds. */
export interface Acquired {
  /** The claim. */
  claim: Claim;
  /** Whether the caller held it already. */
  renewed: boolean;
  /** The claims on the resources in `also`. */
  also?: Claim[];
  /** True, unless this is a retry and the claim has ended since. */
  held?: boolean;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** Adds a job to the backlog. */
export interface AddJob {
  /** One line, of up to 200 characters. */
  title: string;
  /** Jobs that must be done first. */
  after?: JobId[];
  /** Long texts that it needs. */
  attachments?: NewAttachment[];
  /** How to tell that it is done. */
  criteria?: string | null;
  /** For programs. */
  data?: unknown;
  /** What is to be done. */
  description?: string | null;
  /** A name of your choice, unique in the workspace, which works wherever its id does. */
  key?: string | null;
  /** Words to find it by. */
  labels?: string[];
  /** The time before which it is not ready. */
  notBefore?: Timestamp | null;
  /** From 0, which is taken first, to 4. The default is 2. */
  priority?: number | null;
  /** The queue that it waits in: `default` unless another is named. */
  queue?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** What its taker claims with it, such as `file:src/auth/**`. */
  resources?: string[];
  /** Whether submitted work waits to be accepted. */
  review?: boolean;
  /** The session that accepts it, in place of its author. */
  reviewer?: SessionRef | null;
}
/** How many agents are there, by what they are doing. */
export interface AgentCounts {
  /** Held up until a person answers them. */
  needsInput: number;
  /** Stopped by an error, such as a usage limit. */
  inError: number;
  /** In a turn, or holding a job. */
  working: number;
  /** The rest. */
  idle: number;
}
/** Tells those who watch for it that the relay's host was restarted on purpose. For the host. */
export interface AnnounceRestart {
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Who wanted it. */
  wantedBy?: string | null;
}
/** Replies to a question or a request that the caller received. */
export interface Answer {
  /** What is being answered. */
  questionId: MessageId;
  /** The answer. */
  answer: string;
  /** References to files, commits or pages. */
  artifacts?: string[];
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** For programs. */
  data?: unknown;
  /** Whether more will follow. */
  phase?: Phase;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** Answers with an option, with text or with both. Only a verified person can. */
export interface AnswerUserQuestion {
  /** The question. */
  questionId: UserQuestionId;
  /** One of its options: its text in any letter case, or its number from 1. */
  option?: string | null;
  /** The person's own words. */
  text?: string | null;
}
/** What a plan did. */
export interface AppliedPlan {
  /** In the plan's order. */
  jobs: PlannedJob[];
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** Adds a whole plan in one commit, or not at all. Applied again, it changes the unfinished jobs that differ and adds the new ones. It leaves those that it does not name. An error's field, such as `jobs[3].after`, says which job is at fault. */
export interface ApplyPlan {
  /** Only says what would change. */
  dryRun?: boolean;
  /** Up to 1,000, in any order, each with a key. */
  jobs?: AddJob[];
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** A question that only a person can settle. */
export interface Approval {
  /** Its id. */
  id: ApprovalId;
  /** What it is for. */
  kind: ApprovalKind;
  /** Where it stands. */
  state: ApprovalState;
  /** The session that needs it. */
  sessionId: SessionId;
  /** What that session wants to do, on one line. It ends in `…` if it was cut. */
  summary: string;
  /** When it was raised. */
  askedAt: Timestamp;
  /** All of it but the prompt, in words that follow "it wants to". Only people are given it. */
  action?: string | null;
  /** The whole prompt that it would send. Only people are given it. */
  prompt?: string | null;
}
/** A question that only a person can settle. */
export type ApprovalId = string;
/** What an approval is for. */
export type ApprovalKind = "spawn" | "control" | "watch" | "watch_widely" | "prompt_read_only" | "many_prompts" | "link";
/** Where an approval stands. */
export type ApprovalState = "pending" | "approved" | "lapsed" | "denied";
/** Some approvals. */
export interface Approvals {
  /** Pending first, oldest first. */
  approvals: Approval[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Closes another session. */
export interface Archive {
  /** The session. */
  session: SessionRef;
}
/** Renames, reorders or dissolves a group. For people. */
export interface ArrangeGroup {
  /** The group, by id or by name in any letter case. */
  group: string;
  /** Takes everyone out and removes the group. */
  dissolve?: boolean;
  /** A new name. */
  name?: string | null;
  /** Members to come first, after the head, in this order. */
  order?: SessionRef[];
  /** The group's place in the list, from 0. */
  position?: number | null;
}
/** Asks one session a question. `Post::question` asks several. */
export interface Ask {
  /** Whom to ask. */
  to: Target;
  /** The question. */
  question: string;
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** For programs. */
  data?: unknown;
  /** Fails with `not_live`, queueing nothing, if no one is there. */
  live?: boolean;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** How long the question stays open. The asker is told if it expires unanswered. */
  ttlSeconds?: number | null;
}
/** Asks the caller's user. The answer arrives as a notice. */
export interface AskUser {
  /** The question. */
  question: string;
  /** What the person needs to know to decide. */
  detail?: string | null;
  /** Up to 8 answers to pick from. */
  options?: string[];
  /** What the agent would do. */
  recommendation?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** A session that the caller may prompt, on whose behalf it asks. */
  session?: SessionRef | null;
  /** How soon. */
  urgency?: Urgency;
}
/** A stored attachment, without its content. */
export interface Attachment {
  /** What `ReadAttachment` takes. */
  id: AttachmentId;
  /** What its sender called it. */
  name: string;
  /** The size of its content. */
  bytes: number;
  /** Whether it is anything but UTF-8, so that its pages have `base64`. */
  binary?: boolean;
  /** Whether its sender had secrets taken out of it, so that it differs from their file. */
  redacted?: boolean;
}
/** A long text that goes with a message, a task's step or a job. */
export type AttachmentId = string;
/** Part of an attachment. */
export interface AttachmentPage {
  /** Which. */
  attachment: Attachment;
  /** The text from the offset on. In a binary one, what is not UTF-8 is spelled out as `\xFC`. */
  text: string;
  /** The same part of a binary one, byte for byte. */
  base64?: string | null;
  /** Where it goes on, if it does. */
  nextOffset?: number | null;
}
/** One take of a job. */
export interface Attempt {
  /** Its number, from 1. */
  number: number;
  /** When it began. */
  startedAt: Timestamp;
  /** Whether it counts as one of the job's failures. */
  counts?: boolean;
  /** How. */
  end?: AttemptEnd | null;
  /** When it ended. */
  endedAt?: Timestamp | null;
  /** That worker's short name at the time. */
  handle?: Handle | null;
  /** What its steps reported. */
  usage?: Spend;
  /** Its worker, unless the reader may not see that session. */
  worker?: SessionId | null;
}
/** How an attempt ended. */
export type AttemptEnd = "submitted" | "failed" | "released" | "blocked" | "split" | "snoozed" | "left" | "died" | "silent" | "timed_out" | "taken_back";
/** What a row of the audit trail records. */
export type AuditAction = "linked" | "unlinked" | "renamed" | "scoped" | "spawned" | "approved" | "denied" | "paired" | "unlocked" | "revoked" | "refused";
/** One page of the audit trail. */
export interface AuditPage {
  /** Oldest first. */
  rows: AuditRow[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the trail goes on, if it does. */
  nextCursor?: number | null;
}
/** One row of the audit trail. It never holds the text of a message. */
export interface AuditRow {
  /** Its place in the trail. */
  seq: number;
  /** When. */
  at: Timestamp;
  /** What. */
  action: AuditAction;
  /** The sessions that it was done to or with. */
  sessions: SessionId[];
  /** A few words more. */
  detail: string;
  /** The member who acted, or `None` for the host. */
  byMember?: MemberId | null;
  /** The session that acted. */
  bySession?: SessionId | null;
}
/** Why a session is away. */
export type AwayReason = "left" | "process_ended";
/** How a background task stands. */
export type BackgroundState = "running" | "finished" | "failed";
/** Something that a harness runs beside a session's turns. */
export interface BackgroundTask {
  /** The harness's own name for it. */
  id: string;
  /** How it stands. */
  state: BackgroundState;
  /** Its exit code. */
  exitCode?: number | null;
  /** What it is. */
  title?: string | null;
}
/** The whole backlog. */
export interface Backlog {
  /** The jobs of all queues. */
  counts: JobCounts;
  /** What they have cost. */
  usage: Spend;
  /** Up to 200 queues, by name. Those with unfinished jobs are the last to be left out. */
  queues: Queue[];
  /** The workers that the caller may see. */
  workers: WorkerStanding[];
  /** The first 20 of each kind that only a person can move on: blocked, failed, and submitted with no agent there to review it. */
  forAPerson: Job[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Tells a session who else is there, what they have claimed, and what it has in hand itself. It is for the start of a conversation, and for after a compaction. */
export type Brief = Record<string, never>;
/** A session's surroundings, in words for its model. */
export interface Briefing {
  /** At most 1,500 bytes. There is none for an agent that is alone and has nothing in hand. */
  text?: string | null;
}
/** Lists the caller's pending mail, whole: what needs a reply, then what needs an acknowledgement, then the rest, each oldest first. It moves no receipt. */
export interface BrowseInbox {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** The size of the page: 20 by default, at most 100. */
  limit?: number | null;
}
/** Lists jobs without their long parts: unfinished ones in the order of taking, by priority and then age, and finished ones from the last to end. A search of finished ones goes through a bounded stretch, so follow `next_cursor` even past an empty page. */
export interface BrowseJobs {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** In place of a status, up to 500 ids or keys. One that names no job is left out. */
  jobIds?: JobId[];
  /** The size of the page: 20 by default, at most 500. */
  limit?: number | null;
  /** Only those whose key, text or labels hold all these words. */
  query?: string | null;
  /** Only of this queue. */
  queue?: string | null;
  /** Only these. By default, all that are unfinished. */
  status?: JobStatus | null;
  /** Only those that are, or are not, stuck. */
  stuck?: boolean | null;
}
/** Lists the messages that the caller may read, whole and newest first. It moves no receipt. Each call goes through a bounded stretch, so follow `next_cursor` even past an empty page. */
export interface BrowseMessages {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** Only of this kind. */
  kind?: MessageKind | null;
  /** The size of the page: 20 by default, at most 100. */
  limit?: number | null;
  /** Words that must all be in the text or the subject, in any letter case. */
  query?: string | null;
  /** Only from or to this session. */
  session?: SessionRef | null;
  /** Only in the thread of this message. */
  threadId?: MessageId | null;
}
/** Lists sessions with their claims, jobs and groups. Of the current ones, those that need input come first. Then come the agents that are there, by group, as each was arranged, and by handle; then people; then the agents that have gone. A search, or a listing with the older ones, goes by handle through a bounded stretch for each call, so follow `next_cursor` even past an empty page. */
export interface BrowseSessions {
  /** Only the agents that are there: those that need input, those whose turn ended in an error, those that work or hold a job, and then the idle. It is ignored with `query` or `older`. */
  busyFirst?: boolean;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
  /** The size of the page: 20 by default, at most 100. */
  limit?: number | null;
  /** Also those long silent, and the closed ones of the caller's member or of any it oversees. */
  older?: boolean;
  /** Words that must all be in its names, focus, checkout, status, intent, claims or group. They are looked for in every session, however old. */
  query?: string | null;
}
/** Makes an open invitation useless. For owners and admins, and their agents. */
export interface CancelInvitation {
  /** As `ListMembers` gives it. */
  invitationId: InvitationId;
}
/** Ends a schedule, and withdraws its prompt if that is unread. For its target, its setter or a person. */
export interface CancelSchedule {
  /** The schedule. */
  scheduleId: ScheduleId;
}
/** What can be launched. */
export interface Catalog {
  /** The providers. With none published, the relay checks no name. */
  providers: Provider[];
}
/** Reads the caller's inbox, which marks what it returns whole as retrieved. */
export interface Check {
  /** Reads the history after this cursor, from 0, instead of what is pending. */
  after?: (number | bigint) | null;
  /** Gives no message unless one is new. A check that waits sets it. */
  ifNew?: boolean;
  /** Binds a session that was opened with no native id. */
  nativeSessionId?: string | null;
  /** Moves no receipt. */
  peek?: boolean;
  /** Replaces what the session says that it is working on. */
  focus?: string | null;
}
/** Says which claims stand in the way of changing these files. It writes nothing, and opens no session. A claim whose holder has left or died is in no one's way. */
export interface CheckEdits {
  /** The files, as a claim would name them. */
  resources?: string[];
  /** The native id of the caller's subagent that makes the edit. The claims of its other subagents then stand in the way. */
  subagent?: string | null;
}
/** The result of a check. */
export interface Checked {
  /** The caller's session. */
  sessionId: SessionId;
  /** What it is working on. */
  focus: string;
  /** Its selections. */
  selections: Selection[];
  /** Its mail. */
  inbox: Inbox;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** What a search leaves the caller to do. */
export type Choice = "no_match" | "one_match" | "choose_session";
/** A hold on a resource. */
export interface Claim {
  /** The resource in its normal spelling. */
  resource: string;
  /** The holder. */
  sessionId: SessionId;
  /** The holder's short name. */
  handle: Handle;
  /** Whether others may claim it too. */
  mode: ClaimMode;
  /** Whether harnesses that can should enforce it. Not while its holder has left or died. */
  guarded: boolean;
  /** The soonest that it can run out. */
  expiresAt: Timestamp;
  /** A number that rises with each grant in the workspace, and that a renewal keeps. Pass it to whatever the claim protects, which can then refuse a holder that has been overtaken. */
  fence?: number;
  /** The job that it was taken with, and ends with. */
  jobId?: JobId | null;
  /** Why it is held. */
  reason?: string | null;
}
/** Why a claim ended. */
export type ClaimEnd = "released" | "expired" | "closed" | "freed" | "taken_over";
/** Whether others may claim the same resource. */
export type ClaimMode = "exclusive" | "shared";
/** Live claims. */
export interface Claims {
  /** By holder, then by resource. */
  claims: Claim[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Marks the caller's intent done. */
export type ClearIntent = Record<string, never>;
/** Closes the caller's session for good, which frees its claims and finishes its intent. */
export type Close = Record<string, never>;
/** Why a session was closed. */
export type CloseReason = "closed" | "revoked" | "displaced" | "archived" | "never_joined";
/** A session that is now closed. */
export interface Closed {
  /** True, unless a paired relay has only been asked to close it. */
  closed: boolean;
  /** The session. */
  sessionId: SessionId;
}
/** Changes the workspace's settings, and returns them all. Changing any is for the owner. */
export interface Configure {
  /** Whether resources that differ only in letter case are the same resource. */
  ignoreCase?: boolean | null;
  /** Where a server offers this workspace, for invitations' links. Empty removes it. */
  publicUrl?: string | null;
  /** Pauses after this many more wakes and hook deliveries. 0 removes the budget. */
  requestBudget?: number | null;
  /** Prunes history older than this from now on: an hour or more. 0 keeps it for ever. */
  retentionSeconds?: number | null;
  /** Whether sessions may spawn others. */
  spawning?: boolean | null;
}
/** Pauses or limits a queue. What is left out stays as it is. */
export interface ConfigureQueue {
  /** The queue, which need have no job yet. */
  queue: string;
  /** The cost at which takes stop. 0 is no limit. */
  budget?: number | null;
  /** The most of its jobs that are taken at once. 0 is no limit. */
  maxTaken?: number | null;
  /** Whether nothing is taken from it. Work in hand goes on. */
  paused?: boolean | null;
  /** The tokens, in and out together, at which takes stop. 0 is no limit. */
  tokenBudget?: (number | bigint) | null;
}
/** Vouches that a member who joined by an agent's invitation is a person. For the owner and admins, in person. */
export interface ConfirmMember {
  /** Who is vouched for. */
  memberId: MemberId;
}
/** Puts a prompt in an inbox later, once or at an interval. */
export interface CreateSchedule {
  /** The prompt. */
  text: string;
  /** The first firing, up to 366 days ahead. By default one interval from now. */
  at?: Timestamp | null;
  /** The interval of a series, from 5 to 10,080. */
  everyMinutes?: number | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Whose inbox. By default the caller's. */
  session?: SessionRef | null;
  /** What to call it. */
  title?: string | null;
}
/** Offers a task to a peer. */
export interface CreateTask {
  /** The peer. */
  to: Target;
  /** What is to be done. */
  objective: string;
  /** How to tell that it is done. */
  criteria: string;
  /** A word to the peer. */
  note: string;
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** For programs. */
  data?: unknown;
  /** How long until the task is blocked: an hour by default, from a minute to a day. */
  deadlineSeconds?: number | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** Accepts, sends back, cancels or retries a job. */
export interface DecideJob {
  /** The job. */
  jobId: JobId;
  /** What is to become of it. */
  decision: JobDecision;
  /** The attempt that was judged. If the job has been taken again since, it gets `conflict`. */
  attempt?: (number | bigint) | null;
  /** Why. */
  note?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Its status as the caller saw it. If it has another now, it gets `conflict`. */
  status?: JobStatus | null;
  /** The submission that was read. If there has been a later one, it gets `conflict`. It is needed once work has been handed in twice, unless the caller itself sent it back. */
  submission?: (number | bigint) | null;
}
/** How things stood with one recipient at the moment of sending. */
export interface Delivery {
  /** The recipient. */
  sessionId: SessionId;
  /** Its receipt. */
  state: ReceiptState;
  /** Whether anyone was there. */
  reach: Reach;
  /** Whether it had been seen in the last 90 seconds. */
  recentActivity: boolean;
}
/** Lists other agents' sessions: the most recently seen first. If they fill more than a page, those that are there come before those that have ended. */
export interface Discover {
  /** Only those seen in the last 90 seconds. */
  activeOnly?: boolean;
  /** Also the closed sessions of the caller's own member. */
  includeClosed?: boolean;
  /** Also those silent for over seven days. */
  includeInactive?: boolean;
  /** Also the sessions through which people read and write. */
  includePeople?: boolean;
  /** The size of the page: 10 by default, at most 1,000. */
  limit?: number | null;
  /** How many matches to skip. */
  offset?: number;
  /** Part of a member's name, in any letter case, or a member's id. */
  person?: string | null;
  /** Words, any of which must be in the focus or the checkout. */
  topic?: string | null;
}
/** One page of the sessions that matched. */
export interface Discovery {
  /** The page. */
  sessions: Session[];
  /** How many matched in all, or if the search was capped, how many at least. */
  total: number;
  /** Whether none, one or several matched. */
  selection: Choice;
  /** Whether the search stopped before the oldest sessions. */
  capped?: boolean;
  /** Records that could not be read. */
  damaged?: string[];
  /** The offset of the next page, if there is one. */
  nextOffset?: number | null;
}
/** Declines to answer. Only a verified person can. */
export interface DismissUserQuestion {
  /** The question. */
  questionId: UserQuestionId;
}
/** The reply of a command that has nothing to report. */
export type Done = Record<string, never>;
/** What came of a job that a taken one comes after. */
export interface EarlierJob {
  /** Its id. */
  id: JobId;
  /** The start of its title. */
  title: string;
  /** Its attachments. */
  attachments?: Attachment[];
  /** The data that its taker gave or, with none, that it was added with. */
  data?: unknown;
  /** Its evidence. */
  evidence?: string | null;
  /** Its key. */
  key?: string | null;
  /** Whether any of this was cut to fit. `ReadJob` gives all of it. */
  truncated?: boolean;
}
/** Changes an unfinished job, and tells its taker. What is left out stays as it is. */
export interface EditJob {
  /** The job. */
  jobId: JobId;
  /** All that it comes after. If one is not done, its taker loses it. Cancelled parts are dropped too. */
  after?: JobId[] | null;
  /** Its criteria. Empty ones remove them. */
  criteria?: string | null;
  /** Its data. */
  data?: unknown;
  /** Its description. An empty one removes it. */
  description?: string | null;
  /** Its `edits` as the caller saw them. If it was edited since, it gets `conflict`. */
  edits?: (number | bigint) | null;
  /** All of its labels. */
  labels?: string[] | null;
  /** The time before which it is not ready. One that has passed ends a snooze or a back-off. */
  notBefore?: Timestamp | null;
  /** Its priority. */
  priority?: number | null;
  /** Its queue. */
  queue?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** All of its resources. */
  resources?: string[] | null;
  /** Whether submitted work waits to be accepted. */
  review?: boolean | null;
  /** Its reviewer. */
  reviewer?: SessionRef | null;
  /** Its title. */
  title?: string | null;
}
/** Something for a host to do, and then report. */
export interface Effect {
  /** Its id. */
  id: EffectId;
  /** What to do. */
  kind: EffectKind;
  /** The host's hold on it. */
  lease: LeaseId;
  /** When that hold ends. */
  expiresAt: Timestamp;
  /** The session that it is about. */
  sessionId: SessionId;
  /** That session's harness or, for a launch, the provider that was asked for. */
  provider: string;
  /** For a launch, what to start. */
  launch?: Launch | null;
  /** For a wake, how many new messages call for it. A wake never carries their text. */
  messages?: number;
  /** That session's native conversation. */
  nativeSessionId?: string | null;
}
/** Something that a host is asked to do. */
export type EffectId = string;
/** What a host is asked to do. */
export type EffectKind = "wake" | "launch" | "stop" | "push";
/** How an effect went. */
export type EffectOutcome = "done" | "failed" | "unknown";
/** The effects that a host now holds. */
export interface Effects {
  /** Oldest first within each kind. */
  effects: Effect[];
}
/** Adds a member without an invitation. For hosts only. A name that is taken is a conflict. With `Role::Owner` it gives the owner this name. */
export interface Enrol {
  /** Unique in the workspace, ignoring letter case and invisible characters. */
  name: string;
  /** Finds the member who has this name and role, if there is one. Use it only for a name that you chose: whoever chose it gets that member's authority. */
  orExisting?: boolean;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** The role of a new member. */
  role?: Role;
  /** Issues tokens, which replace any that the member had. */
  tokens?: boolean;
}
/** A member who has joined. */
export interface Enrolled {
  /** The member. */
  member: Member;
  /** The token for the member's agents, if tokens were issued. */
  agentToken?: Secret | null;
  /** The token for the person, which alone can answer, approve or administer. */
  personToken?: Secret | null;
}
/** A failed call: a stable code, a message that says what to do next, and typed details. */
export interface ErrorBody {
  code: ErrorCode;
  message: string;
  /** The approval that a person must give. */
  approvalId?: ApprovalId | null;
  /** The argument at fault, by its wire name. */
  field?: string | null;
  /** Whether the holder of a claim is still there. If it is not, the claim can be taken over. */
  holderPresent?: boolean | null;
  /** How long until a rate limit lifts. */
  retryAfterMs?: number | null;
  /** Whether the key that was refused belongs to a pair that has been revoked. */
  revoked?: boolean;
  /** The session that holds the claim, or is selected, in a conflict. */
  sessionId?: SessionId | null;
  /** The current status of a task, in a conflict. */
  status?: TaskStatus | null;
  /** Valid names close to the one that was given. */
  suggestions?: string[];
  /** The current version of a task, attempt of a job or generation of a session, in a conflict. */
  version?: number | null;
}
/** Why a call failed. The wire names never change. */
export type ErrorCode = "invalid" | "unauthenticated" | "forbidden" | "not_found" | "conflict" | "stale_generation" | "closed" | "limit" | "rate_limited" | "not_live" | "approval_required" | "unavailable" | "outcome_unknown" | "incompatible_store" | "corrupt" | "host_failed";
/** The workspace became durable. Always the first event. */
export interface WorkspaceMaterialisedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.materialised";
  reason: string;
}
/** A setting changed. */
export interface WorkspaceConfiguredEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.configured";
}
/** A backup was restored, so read the state afresh. The log goes on from the highest number that it had reached: the `undone` events just before this one are gone. */
export interface WorkspaceRestoredEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.restored";
  undone: number;
}
/** A timer could not be run because a record is damaged, and was set aside. */
export interface WorkspaceTimerSetAsideEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.timer_set_aside";
  timer: string;
}
/** An invitation was made. */
export interface MemberInvitedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "member.invited";
  invitationId: InvitationId;
}
/** An open invitation was cancelled. */
export interface InvitationCancelledEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "InvitationCancelled";
  invitationId: InvitationId;
}
/** A member joined. */
export interface MemberJoinedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "member.joined";
  memberId: MemberId;
  role: Role;
}
/** A member's name, role or tokens changed. */
export interface MemberChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "member.changed";
  memberId: MemberId;
  role: Role;
}
/** A member's access ended. */
export interface MemberRevokedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "member.revoked";
  memberId: MemberId;
}
/** An agent session was made. */
export interface SessionOpenedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.opened";
  sessionId: SessionId;
  memberId: MemberId;
  handle: Handle;
}
/** A session's focus, status or settings changed. */
export interface SessionUpdatedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.updated";
  sessionId: SessionId;
}
/** A session moved to another conversation at its member's request. */
export interface SessionHandedOverEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.handed_over";
  sessionId: SessionId;
  generation: number;
}
/** A host took over a session that was closed or dead. */
export interface SessionReplacedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.replaced";
  sessionId: SessionId;
  generation: number;
}
/** A spawned session was opened with its grant. */
export interface SessionJoinedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.joined";
  sessionId: SessionId;
}
/** A session's parent, handle, machine or scope changed. */
export interface SessionPlacedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.placed";
  sessionId: SessionId;
}
/** A group was made, changed or removed. */
export interface GroupsChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "groups.changed";
}
/** An approval was raised or decided. */
export interface ApprovalChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "approval.changed";
  approvalId: ApprovalId;
  sessionId: SessionId;
  state: ApprovalState;
}
/** A session went away. */
export interface SessionAwayEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.away";
  sessionId: SessionId;
  reason: AwayReason;
}
/** A session came back. */
export interface SessionReturnedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.returned";
  sessionId: SessionId;
}
/** A session was closed. */
export interface SessionClosedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.closed";
  sessionId: SessionId;
  reason: CloseReason;
}
/** A session set or finished its intent. */
export interface IntentChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "intent.changed";
  sessionId: SessionId;
  state: IntentState;
}
/** A claim was acquired or renewed. */
export interface ClaimAcquiredEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "claim.acquired";
  sessionId: SessionId;
  resource: string;
  mode: ClaimMode;
}
/** A claim ended. */
export interface ClaimEndedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "claim.ended";
  sessionId: SessionId;
  resource: string;
  reason: ClaimEnd;
}
/** A session chose another. */
export interface SelectionChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "selection.changed";
  sessionId: SessionId;
  targetId: SessionId;
}
/** A message was stored, with a receipt for each of `to`. */
export interface MessageSentEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "message.sent";
  messageId: MessageId;
  kind: MessageKind;
  to: SessionId[];
  from?: SessionId | null;
  room?: boolean;
}
/** A message was withdrawn or superseded, or expired. */
export interface MessageEndedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "message.ended";
  messageId: MessageId;
  standing: Standing;
  from?: SessionId | null;
}
/** A receipt moved forward. */
export interface ReceiptMovedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "receipt.moved";
  messageId: MessageId;
  sessionId: SessionId;
  state: ReceiptState;
  from?: SessionId | null;
}
/** A notice that was still pending gained or lost a line. */
export interface MessageExtendedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "message.extended";
  messageId: MessageId;
  sessionId: SessionId;
}
/** A session subscribed, unsubscribed, or gave or took subscriptions. */
export interface SubscriptionsChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "subscriptions.changed";
  sessionId: SessionId;
}
/** A schedule changed. `slots` counts those that came due, or that its prompt stands for. */
export interface ScheduleChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "schedule.changed";
  scheduleId: ScheduleId;
  sessionId: SessionId;
  setterId: SessionId;
  change: ScheduleChange;
  slots: number;
}
/** A user question was asked or settled. */
export interface UserQuestionChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "user_question.changed";
  questionId: UserQuestionId;
  askerId: SessionId;
  sessionId: SessionId;
  state: UserQuestionState;
}
/** There is something for a host to do. */
export interface EffectRaisedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "effect.raised";
  effectId: EffectId;
  kind: EffectKind;
  sessionId: SessionId;
}
/** An effect is over. It has no outcome if no host took it. */
export interface EffectEndedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "effect.ended";
  effectId: EffectId;
  kind: EffectKind;
  sessionId: SessionId;
  outcome?: EffectOutcome | null;
}
/** Wakes and hook deliveries were paused. */
export interface WorkspacePausedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.paused";
  pauseId: PauseId;
}
/** A pause was lifted. */
export interface WorkspaceResumedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "workspace.resumed";
  pauseId: PauseId;
}
/** A pair was made or changed, or its relays lost or regained contact. */
export interface PairChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "pair.changed";
  relay: string;
  state: PairState;
}
/** A task was made, stepped, or ran out of time. */
export interface TaskChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "task.changed";
  taskId: TaskId;
  coordinatorId: SessionId;
  peerId: SessionId;
  status: TaskStatus;
  version: number;
}
/** A job was added, taken, stepped or decided, or what it waits for changed. */
export interface JobChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "job.changed";
  jobId: JobId;
  status: JobStatus;
  attempt: number;
  authorId?: SessionId | null;
  takerId?: SessionId | null;
}
/** A take that is waiting has a job to try or, with none, must look again, as when its queue has come to rest. */
export interface JobOfferedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "job.offered";
  sessionId: SessionId;
  jobId?: JobId | null;
}
/** A queue was paused, resumed or limited, or has reached its budget. */
export interface QueueChangedEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "queue.changed";
  queue: string;
}
/** A session's turn ended in an error, such as a usage limit. */
export interface SessionErrorEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "session.error";
  sessionId: SessionId;
}
/** An event of a newer relay, which this program does not know. */
export interface UnknownEvent {
  /** Its place in the log: from 1, without gaps, in commit order. */
  seq: number;
  /** When it happened, by the clock of whoever committed it. */
  at: Timestamp;
  type: "unknown";
}
/** One change of meaning. Events name messages but never carry their text. */
export type Event = WorkspaceMaterialisedEvent | WorkspaceConfiguredEvent | WorkspaceRestoredEvent | WorkspaceTimerSetAsideEvent | MemberInvitedEvent | InvitationCancelledEvent | MemberJoinedEvent | MemberChangedEvent | MemberRevokedEvent | SessionOpenedEvent | SessionUpdatedEvent | SessionHandedOverEvent | SessionReplacedEvent | SessionJoinedEvent | SessionPlacedEvent | GroupsChangedEvent | ApprovalChangedEvent | SessionAwayEvent | SessionReturnedEvent | SessionClosedEvent | IntentChangedEvent | ClaimAcquiredEvent | ClaimEndedEvent | SelectionChangedEvent | MessageSentEvent | MessageEndedEvent | ReceiptMovedEvent | MessageExtendedEvent | SubscriptionsChangedEvent | ScheduleChangedEvent | UserQuestionChangedEvent | EffectRaisedEvent | EffectEndedEvent | WorkspacePausedEvent | WorkspaceResumedEvent | PairChangedEvent | TaskChangedEvent | JobChangedEvent | JobOfferedEvent | QueueChangedEvent | SessionErrorEvent | UnknownEvent;
/** One page of the log. */
export interface EventPage {
  /** In order. */
  events: Event[];
  /** The cursor for the next page. */
  nextCursor: number;
  /** The `seq` of the newest event in the log. */
  lastSeq: number;
  /** Records that could not be read. */
  damaged?: string[];
  /** Whether events after the given cursor had been pruned, and so are missing. */
  pruned?: boolean;
}
/** Takes a batch from a paired relay, if one is given, and returns ours for it. For the host. Batches may be lost, repeated and reordered. `relay_core::pairing` drives this command. */
export interface Exchange {
  /** Its batch. */
  batch?: string | null;
  /** Why the last attempt to reach it failed. */
  failure?: ErrorBody | null;
  /** The key that the other relay showed, on the side that is dialled. */
  key?: Secret | null;
  /** The other relay, on the side that dials. */
  relay?: string | null;
}
/** What there is for a paired relay. */
export interface Exchanged {
  /** The batch to send it, as JSON text. */
  batch: string;
  /** Whether the batch holds news, or acknowledges some. Otherwise it only keeps contact. */
  ready: boolean;
  /** Whether a rate guard on either side is holding entries back, so that haste is useless. */
  held: boolean;
  /** Whether the two are in contact. */
  state: PairState;
}
/** Says whether one session may message another, and why. */
export interface Explain {
  /** The recipient. */
  to: SessionRef;
  /** A sender that the caller has authority over, instead of the caller. */
  session?: SessionRef | null;
}
/** A scope decision. */
export interface Explanation {
  /** Whether the message would pass. */
  allowed: boolean;
  /** Why, in sentences. */
  reasons: string[];
}
/** Sessions that are shown together. */
export interface Group {
  /** Its id. */
  id: GroupId;
  /** Its name, or else its head's title. */
  name: string;
  /** How many sessions it has. */
  size: number;
  /** The head, those placed by hand, and then the rest by latest activity. */
  sessions: SessionId[];
  /** The session that heads it. */
  head?: SessionId | null;
  /** How many were placed by hand. */
  placed?: number;
}
/** A group of sessions. */
export type GroupId = string;
/** The groups of a workspace. */
export interface Groups {
  /** In the order that people have given them, and otherwise oldest first. */
  groups: Group[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** A session's short name: 1 to 63 of `a-z 0-9 . _ -`, unique in its workspace. */
export type Handle = string;
/** Passes work on, and can release the caller's claims and close it in the same commit. */
export interface Handoff {
  /** What is finished. */
  done: string;
  /** References to files, commits or pages. */
  artifacts?: string[];
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** What stands in the way. */
  blockers?: string | null;
  /** Closes the caller's session, which releases its claims too. */
  close?: boolean;
  /** For programs. */
  data?: unknown;
  /** Releases all of the caller's claims. */
  releaseClaims?: boolean;
  /** What is left. */
  remaining?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** One line on what it is about. */
  subject?: string | null;
  /** Anything else, put first. */
  text?: string | null;
  /** The recipients. With none it goes to the room. */
  to?: Target[];
  /** How long it stays pending. */
  ttlSeconds?: number | null;
  /** How the finished part was checked. */
  verification?: string | null;
}
/** Which session a handover moves, and from which generation. */
export interface Handover {
  /** The session to move. */
  session: SessionRef;
  /** Its current generation. */
  generation: number;
}
/** Something that a host or a hook saw a session do. */
export type Happening = "user_prompt" | "turn_started" | "progress" | "needs_input" | "turn_ended" | "error" | "subagent_finished" | "task_started" | "task_output" | "task_finished" | "task_failed";
/** Says that the session is still there. Any other call does that too. */
export type Heartbeat = Record<string, never>;
/** Says that the caller can wake its session, for a while. It replaces any other waker. Wakes are made only while a session has a waker. Holding one is not activity, but keeps the session listed and at least idle. */
export interface HoldWaker {
  /** How long it holds: a minute by default, at most an hour. */
  leaseSeconds?: number | null;
  /** The waker's own process, so that it lapses as soon as that is seen to be dead. */
  process?: Process | null;
  /** The lease to renew. One that another waker has replaced gets `conflict`. */
  renew?: LeaseId | null;
}
/** Says who the caller is, which also proves that its token or key still works. */
export type Identify = Record<string, never>;
/** Who a caller is. */
export interface Identity {
  /** Whether the caller is a verified person. */
  verified: boolean;
  /** The member, or `None` for the host. */
  member?: Member | null;
  /** The session, if the caller has one. */
  sessionId?: SessionId | null;
}
/** One page of a session's mail. */
export interface Inbox {
  /** Queued first, then offered, then retrieved, each oldest first. In the history, by `seq`. */
  messages: Message[];
  /** How many messages were pending when the page was made, on it or not. */
  pending: number;
  /** Whether there is more than this page. */
  hasMore: boolean;
  /** The session's active tasks. */
  coordinationTasks?: TaskBrief[];
  /** Messages or other records that could not be read. */
  damaged?: string[];
  /** Where the history goes on. `None` when this is not the history. */
  nextCursor?: number | null;
  /** How many pending messages the page left out. */
  omitted?: number;
  /** Whether messages after the history's cursor may have been pruned, and so be missing. */
  pruned?: boolean;
}
/** Reads a session's state, settings, background tasks and open questions. */
export interface Inspect {
  /** The session. */
  session: SessionRef;
}
/** A closer look at one session. */
export interface Inspection {
  /** The session. */
  session: Session;
  /** How it is meant to run, if it is the caller's own member's. */
  profile: Profile;
  /** Its background tasks, if it is the caller's own member's. */
  backgroundTasks: BackgroundTask[];
  /** Its pending user questions, if it is the caller's own member's. */
  questions: UserQuestion[];
  /** Its group's name. */
  group?: string | null;
  /** Its harness's id for its conversation, if the caller oversees it. */
  nativeSessionId?: string | null;
}
/** What a session says that it is doing. */
export interface Intent {
  /** One line on the work. */
  summary: string;
  /** The sort of work. */
  mode: IntentMode;
  /** What it expects to touch. */
  resources: string[];
  /** How it is going. */
  state: IntentState;
  /** When it last changed. */
  updatedAt: Timestamp;
}
/** The caller's intent after a change. */
export interface IntentChanged {
  /** `None` if it never had one. */
  intent?: Intent | null;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** The sort of work. */
export type IntentMode = "observe" | "explore" | "edit" | "review" | "coordinate" | "wait";
/** How the work is going. */
export type IntentState = "active" | "blocked" | "waiting" | "done";
/** A way in for one person. */
export interface Invitation {
  /** Names the invitation in events. */
  id: InvitationId;
  /** What the person redeems. */
  code: Secret;
  /** When the code stops working. */
  expiresAt: Timestamp;
  /** The link that holds the code, if the workspace's public URL is known. */
  joinUrl?: Secret | null;
}
/** An invitation, named without its code. */
export type InvitationId = string;
/** Creates a single-use invitation. For owners and admins, and their agents. Whoever joins by an agent's invitation is unconfirmed, since the agent could have redeemed it itself. */
export interface Invite {
  /** Makes it safe to retry. A retry gets a new code, and the first stops working. */
  requestId?: RequestId | null;
}
/** Gives a member new tokens, and ends their old ones. For a person themselves, for the owner or an admin over someone of a lower role, and for the host. */
export interface IssueTokens {
  /** Whose tokens. */
  memberId: MemberId;
  /** Leaves the person token as it is, so that a lost reply cannot lock its holder out. */
  agentOnly?: boolean;
}
/** A piece of work in the backlog. What it says is information, and grants no authority. */
export interface Job {
  /** Its id. */
  id: JobId;
  /** One line on what it is. */
  title: string;
  /** Where it stands. */
  status: JobStatus;
  /** How often it has been taken. */
  attempt: number;
  /** The jobs that it comes after. */
  after: JobId[];
  /** Its queue. */
  queue: string;
  /** From 0, which is taken first, to 4. */
  priority: number;
  /** Whether its work has been accepted, and has only to land. */
  accepted?: boolean;
  /** When it was added. */
  addedAt?: Timestamp;
  /** What people have answered about it. */
  answers?: JobAnswer[];
  /** Its author's and its takers', oldest first. */
  attachments?: Attachment[];
  /** Its latest 50 attempts, oldest first. A listing has only the last. */
  attempts?: Attempt[];
  /** Who added it, or `None` for the host. */
  author?: SessionId | null;
  /** How to tell that it is done. */
  criteria?: string | null;
  /** The data that it was added with. */
  data?: unknown;
  /** What is to be done. */
  description?: string | null;
  /** How often it has been edited. */
  edits?: number;
  /** The latest evidence. It is only a taker's word. */
  evidence?: string | null;
  /** The attempts that failed or were lost since it was added or retried. */
  failures?: number;
  /** Whether a verified person wrote it, so that it is that person's word. */
  fromPerson?: boolean;
  /** Why takes pass it over, though it is ready. */
  heldUp?: string | null;
  /** The name that its author gave it. */
  key?: string | null;
  /** Its labels. */
  labels?: string[];
  /** The soonest that its taker can lose it by silence or at the time limit. */
  leaseEndsAt?: Timestamp | null;
  /** The time that it waits for, as after a snooze or a failure. */
  notBefore?: Timestamp | null;
  /** The latest note. A listing cuts it, and has none of the fields that follow it. */
  note?: string | null;
  /** The data of the latest step that had any. */
  output?: unknown;
  /** The jobs that it was split into. */
  parts?: JobId[];
  /** The question that it is blocked on. */
  questionId?: UserQuestionId | null;
  /** What its taker claims with it. */
  resources?: string[];
  /** Whether submitted work waits to be accepted. */
  review?: boolean;
  /** Who accepts it, in place of its author. */
  reviewer?: SessionId | null;
  /** How long its attempts that have ended took. */
  seconds?: number;
  /** Whether it is behind one that has failed or was cancelled, however far. */
  stuck?: boolean;
  /** The key or the id of that one. */
  stuckBehind?: string | null;
  /** How often it has been handed in. */
  submission?: number;
  /** Who has it, or who handed it in, unless the reader may not see that session. */
  taker?: SessionId | null;
  /** When it last changed, which for one that has ended is when it did. */
  updatedAt?: Timestamp;
  /** What its steps have reported. */
  usage?: Spend;
  /** Those of `after` and `parts` that are not done. */
  waitingFor?: JobId[];
}
/** A person's answer, which stays with the job for whoever takes it. */
export interface JobAnswer {
  /** What a worker asked. */
  question: string;
  /** The answer, or `None` if the question was dismissed. */
  answer?: string | null;
}
/** How many jobs have each status. Pruned ones are not counted. */
export interface JobCounts {
  /** Waiting for other jobs, or for a time. */
  waiting: number;
  /** Ready. */
  ready: number;
  /** Taken. */
  taken: number;
  /** Waiting for a person's answer. */
  blocked: number;
  /** Waiting for review. */
  submitted: number;
  /** Accepted, and waiting to land. */
  landing: number;
  /** Done. */
  done: number;
  /** Failed. */
  failed: number;
  /** Cancelled. */
  cancelled: number;
  /** Those of `waiting` that are behind one which failed or was cancelled. */
  stuck: number;
  /** Those of `waiting` that wait only for a time. */
  delayed: number;
  /** Those of `ready` that takes have passed over, for a claim, a cap or the host's guard. */
  heldUp: number;
}
/** What a job's author, a person who oversees them or the host decides. */
export type JobDecision = "accept" | "revise" | "cancel" | "retry" | "reopen";
/** One page of jobs. */
export interface JobEntries {
  /** The page. */
  entries: JobEntry[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: number | null;
  /** How many the whole listing has, unless that takes going through more finished jobs. */
  total?: number | null;
}
/** A job, with what is shown beside it. */
export interface JobEntry {
  /** The job, as a listing shows it. */
  job: Job;
  /** Whether the caller may edit, cancel or retry it. */
  mayChange: boolean;
  /** Whether the caller may accept its work, or send that back. */
  mayReview: boolean;
  /** For a ready job, a claim that keeps it from being taken by any but the claim's holder. */
  claim?: Claim | null;
  /** The start of its latest evidence. */
  evidence?: string | null;
  /** The start of the last thing that was said of it, with its writer. */
  lastNote?: JobNote | null;
}
/** A job of the backlog. */
export type JobId = string;
/** Something that was said of a job. */
export interface JobNote {
  /** The step or the decision that it came with, or `answer` or `edit`. */
  kind: string;
  /** When. */
  at: Timestamp;
  /** In which attempt. */
  attempt: number;
  /** Which submission it led up to or was about, from 1. */
  round: number;
  /** What was attached. */
  attachments?: Attachment[];
  /** Who said it, unless it was the host or the reader may not see that session. */
  by?: SessionId | null;
  /** For work that was sent back, the evidence that it had been handed in with. */
  evidence?: string | null;
  /** That session's short name at the time. */
  handle?: Handle | null;
  /** The words. */
  text?: string | null;
}
/** A job that was read or changed. */
export interface JobReply {
  /** The job. */
  job: Job;
  /** What the step's `next` took, unless that take was refused. The step stands either way. */
  next?: Taken | null;
  /** For a read, the latest 200 things that were said of it, oldest first. */
  notes?: JobNote[];
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
  /** Whether this answers a retry, and the job has moved on since. It is shown as it stands now. */
  replayed?: boolean;
}
/** How some jobs stand. */
export interface JobResults {
  /** Whether each has ended or is stuck or, with none named, nothing more can move. */
  isOver: boolean;
  /** Those that were named, with their evidence and output. */
  jobs: Job[];
  /** The jobs of the queue, or of all. */
  counts: JobCounts;
}
/** Where a job stands. The last three are its endings. */
export type JobStatus = "waiting" | "ready" | "taken" | "blocked" | "submitted" | "landing" | "done" | "failed" | "cancelled";
/** What a job's taker does with it. */
export type JobStep = "progress" | "submit" | "fail" | "release" | "block" | "split" | "snooze" | "land";
/** One page of jobs. */
export interface Jobs {
  /** A page may be short, even empty, when few pass the filters. */
  jobs: Job[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: number | null;
}
/** Promises that the session's process is running, for a host that cannot look at it. If the promise is not renewed in time, the process is taken to have ended. It is not activity, and opens no session. */
export interface KeepAlive {
  /** The same for as long as the process runs. One that is heard again was only cut off, as on a laptop that slept, and its session gets back what it can of its jobs. */
  lease: LeaseId;
  /** How long the promise lasts: 60 by default. */
  leaseSeconds?: number | null;
}
/** What a host needs to launch a session. Every text in it is an agent's choice. */
export interface Launch {
  /** What the new agent opens with, once. See `Open::grant`. */
  grant: Secret;
  /** The member that it must open as. */
  memberId: MemberId;
  /** How it is meant to run. */
  profile: Profile;
}
/** Takes effects to carry out: any for the host, and its own wakes and stops for a session. Each is given out once. If its lease runs out unreported, a wake counts as unknown and a launch as failed. */
export interface LeaseEffects {
  /** Only these kinds. By default wake, launch, stop and push, and never a kind added later. */
  kinds?: EffectKind[];
  /** How long the host has to report: a minute by default, at most an hour. */
  leaseSeconds?: number | null;
  /** The most to take: 16 by default, at most 100. */
  limit?: number | null;
}
/** A host's hold on an effect, or on waking a session. */
export type LeaseId = string;
/** Makes a session away. Its mail waits, and its next call brings it back. */
export interface Leave {
  /** The harness says that the conversation has ended, so even a spawned session that is still at work goes away. */
  ended?: boolean;
  /** Another session, which only a person or the host may name. */
  session?: SessionRef | null;
}
/** Puts a root, with its subtree, under a parent. */
export interface Link {
  /** The parent, which the caller must be allowed to message. */
  parent: SessionRef;
  /** Another session than the caller, which only a person may name. */
  session?: SessionRef | null;
}
/** Lists the approvals of the last day: a session's own, or those that a person may decide. */
export type ListApprovals = Record<string, never>;
/** Lists the live claims. */
export interface ListClaims {
  /** Only those that overlap this resource. */
  resource?: string | null;
}
/** Lists the groups, as far as the caller may see their sessions. */
export type ListGroups = Record<string, never>;
/** Lists jobs without their long parts: the unfinished oldest first, then the rest, last to end first. */
export interface ListJobs {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** Only those with this label. */
  label?: string | null;
  /** The size of the page: 20 by default, at most 500. */
  limit?: number | null;
  /** Only those whose key, text or labels hold all these words. */
  query?: string | null;
  /** Only of this queue. */
  queue?: string | null;
  /** Only these. */
  status?: JobStatus | null;
  /** Only those that are, or are not, stuck. */
  stuck?: boolean | null;
}
/** Lists the members by name and, to whoever may invite, the open invitations. */
export type ListMembers = Record<string, never>;
/** Lists the caller's messages and the room's, newest first, without bodies. Moves no receipt. */
export interface ListMessages {
  /** Every message that a person may oversee: for the host, the owner and admins all of them, and for a member those of their own sessions. */
  all?: boolean;
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** Only this kind. */
  kind?: MessageKind | null;
  /** The size of the page: 20 by default, at most 500. */
  limit?: number | null;
}
/** Lists the pairs. For people. */
export type ListPairs = Record<string, never>;
/** Lists the schedules that the caller set or is the target of, or that a person may oversee. */
export type ListSchedules = Record<string, never>;
/** Lists the caller's subscriptions, or those that a person may oversee. */
export type ListSubscriptions = Record<string, never>;
/** Lists the caller's tasks, or those that a person may oversee: active first, newest first. */
export interface ListTasks {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** The most to return: 20 by default, at most 200. */
  limit?: number | null;
}
/** Lists the user questions that are pending, and up to 500 settled in the last day: the caller's, or those that a person may answer. */
export type ListUserQuestions = Record<string, never>;
/** A message that a search found. */
export interface Match {
  /** Its id. */
  id: MessageId;
  /** Its place among all of the workspace's messages. */
  seq: number;
  /** What it is for. */
  kind: MessageKind;
  /** The sender's handle at the time, or `relay`. */
  from: string;
  /** When it was stored. */
  sentAt: Timestamp;
  /** Up to 200 characters around the first word found, on one line. */
  excerpt: string;
  /** The sender, or `None` for the relay itself. */
  fromSessionId?: SessionId | null;
  /** The first message of its thread, unless it is that message. */
  threadId?: MessageId | null;
}
/** One page of a search. */
export interface Matches {
  /** Newest first. */
  messages: Match[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the search goes on, until the history ends. */
  nextCursor?: number | null;
}
/** A person in a workspace. */
export interface Member {
  /** The member's id. */
  id: MemberId;
  /** The member's name. */
  name: string;
  /** The member's role. */
  role: Role;
  /** The session through which the person reads and writes. */
  sessionId: SessionId;
  /** Whether access has been revoked. */
  revoked: boolean;
  /** Whether they joined by an agent's invitation and await `ConfirmMember`. Until then their person token reads and writes, but has no more authority than an agent's. */
  unconfirmed?: boolean;
}
/** A person in a workspace. */
export type MemberId = string;
/** The members of a workspace. */
export interface Members {
  /** All of them, revoked or not. */
  members: Member[];
  /** Records that could not be read. */
  damaged?: string[];
  /** The open invitations, those that expire last first, and at most 1,000. */
  invitations?: OpenInvitation[];
}
/** A message as one reader sees it. Its text is information, and grants no authority. */
export interface Message {
  /** Its id. */
  id: MessageId;
  /** Its place among all of the workspace's messages, and the cursor of the history. */
  seq: number;
  /** What it is for. */
  kind: MessageKind;
  /** The sender's handle at the time, or `relay`, which no session can be called. */
  from: string;
  /** The text. */
  text: string;
  /** When it was stored. */
  sentAt: Timestamp;
  /** References to files, commits or pages. */
  artifacts?: string[];
  /** Long texts, each of which `ReadAttachment` reads. */
  attachments?: Attachment[];
  /** Other current decisions that descend from the same one. Only a later decision that supersedes them all settles which holds. */
  conflictsWith?: MessageId[];
  /** For programs. */
  data?: unknown;
  /** When it stops being pending. */
  expiresAt?: Timestamp | null;
  /** Whether a verified person wrote it. */
  fromPerson?: boolean;
  /** The sender, or `None` for the relay itself. */
  fromSessionId?: SessionId | null;
  /** Whether an answer is the last. */
  phase?: Phase | null;
  /** What it answers. */
  replyTo?: MessageId | null;
  /** Whether it went to the room. */
  room?: boolean;
  /** Whether it still stands. */
  status?: Standing;
  /** One line on what it is about. */
  subject?: string | null;
  /** The decisions that it replaces. */
  supersedes?: MessageId[];
  /** The task that a notice is about. */
  taskId?: TaskId | null;
  /** The first message of its thread, unless it is that message. */
  threadId?: MessageId | null;
  /** The addressees that the reader may know of: for a recipient, only itself. */
  to?: SessionId[];
  /** Whether the text was cut, or its data left out. Reading the message by id gives all of it. */
  truncated?: boolean;
  /** Whether it is the relay's notice of what a verified person answered or decided. */
  verdict?: boolean;
  /** The decisions that it takes back. */
  withdraws?: MessageId[];
}
/** One whole message. */
export interface MessageDetail {
  /** The message. */
  message: Message;
  /** For its sender all of them, and for a recipient its own. */
  receipts: Receipt[];
}
/** One page of messages. It ends early once it holds 256 KiB. */
export interface MessageEntries {
  /** The page. */
  entries: MessageEntry[];
  /** What the sessions on this page are called: an agent's handle, or a person's name. */
  names: Record<string, string>;
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: number | null;
  /** For an inbox, how many messages are pending in all. */
  pending?: number;
}
/** A message, with what is shown beside it. */
export interface MessageEntry {
  /** The message. */
  message: Message;
  /** Those of its receipts that the caller may see. */
  receipts: Receipt[];
  /** The start of what it answers, if the caller may read that. */
  question?: string | null;
}
/** A message. */
export type MessageId = string;
/** What a message is for, which decides what its recipient owes. */
export type MessageKind = "note" | "question" | "request" | "prompt" | "answer" | "decision" | "handoff" | "notice";
/** One page of a listing. */
export interface MessagePage {
  /** Newest first. A page may be short, even empty, when few are of the kind asked for. */
  messages: MessageSummary[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: number | null;
}
/** A message without its body. */
export interface MessageSummary {
  /** Its id. */
  id: MessageId;
  /** Its place among all of the workspace's messages. */
  seq: number;
  /** What it is for. */
  kind: MessageKind;
  /** The sender's handle at the time, or `relay`. */
  from: string;
  /** The size of its text. */
  textBytes: number;
  /** When it was stored. */
  sentAt: Timestamp;
  /** How many artifacts it names. */
  artifacts?: number;
  /** The sender, or `None` for the relay itself. */
  fromSessionId?: SessionId | null;
  /** Whether it went to the room. */
  room?: boolean;
  /** Whether it still stands. */
  status?: Standing;
  /** Its subject, cut to 160 bytes. */
  subject?: string | null;
}
/** A file of up to 4 MiB to attach, such as a diff or a log. It comes back byte for byte. */
export interface NewAttachment {
  /** What to call it, such as `fix.diff`. */
  name: string;
  /** Any other content, in place of `text`. */
  base64?: string | null;
  /** What to do if it seems to hold a secret. */
  secrets?: Secrets;
  /** Its content, if that is UTF-8. */
  text?: string;
}
/** Says what a harness should show its agent now, and marks that offered. That is queued mail, and reminders of earlier mail on which something is owed. */
export interface NextTurn {
  /** The most bytes that the messages may take when rendered for a model. */
  maxBytes?: number | null;
  /** The turn is already under way, so a reminder is repeated only after a minute. */
  midTurn?: boolean;
  /** What is given whole is sure to reach the model, so mark it retrieved. A note then leaves the inbox, and is not paid for again at the next check. */
  retrieve?: boolean;
  /** The turn is about to end, so remind the session, once, of a job that it still holds. */
  stopping?: boolean;
}
/** Why a take found nothing. */
export type NoJob = "finished" | "held_up" | "no_such_queue" | "paused" | "full" | "over_budget" | "resting";
/** Another session's claim on something that the caller means to change. */
export interface Obstacle {
  /** Those of the caller's resources that it covers. */
  resources: string[];
  /** Whether the edit should be refused. Otherwise it deserves a warning. */
  guarded: boolean;
  /** The claim's fence, which tells it from any other claim. */
  fence: number;
  /** The claim, unless its holder is hidden from the caller. */
  claim?: Claim | null;
}
/** What stands in the way of some edits. */
export interface Obstacles {
  /** The guarded ones first. */
  obstacles: Obstacle[];
  /** The resources of the caller's own guarded claims on any of them. */
  own?: string[];
}
/** Opens the session of a native conversation: the one it already has, or a new one. With `handover` it hands an existing session to this conversation. */
export interface Open {
  /** The harness's name, such as `codex`. Any name will do. */
  provider: string;
  /** The branch that it works on. */
  branch?: string | null;
  /** For programs. It replaces what an earlier open gave, and reading the session shows it. */
  data?: unknown;
  /** Whether the harness stops its agent from breaking guarded claims. */
  enforcesClaims?: boolean;
  /** A spawn's grant, which makes this conversation the session that is starting. */
  grant?: Secret | null;
  /** The short name of a new session. One is made up if this is absent. If another session of the member holds it, and is closed or its process is dead, a host takes that session over. */
  handle?: Handle | null;
  /** The session to hand over to this conversation. */
  handover?: Handover | null;
  /** How often the host promises a heartbeat or another call. */
  heartbeatSeconds?: number | null;
  /** Whether its checkout takes names that differ only in letter case for one file. The workspace's claims then do too. */
  ignoresCase?: boolean;
  /** Refuses a taken id or handle instead of taking its session over, as for an id that was reserved ahead of time. */
  insertOnly?: boolean;
  /** Issues a session key, which replaces any earlier one. Always so under a token. */
  keyed?: boolean;
  /** Whether the harness reports the conversation's start and end. */
  managesLifeCycle?: boolean;
  /** The harness's own id for the conversation. */
  nativeSessionId?: string | null;
  /** For a subagent, its parent's native id. A new session is put under that one's. */
  parentNativeId?: string | null;
  /** The process whose end makes the session away. */
  process?: Process | null;
  /** Makes it safe to retry when there is no native id to recognise it by. */
  requestId?: RequestId | null;
  /** The id of a new session, for hosts only. It takes over in the same way as a handle. */
  sessionId?: SessionId | null;
  /** Whether it leases its own stops, which the host is then not offered. */
  takesOwnStops?: boolean;
  /** What the session is working on, shown to others. */
  focus?: string | null;
  /** A label for the folder that it works in. */
  workspace?: string | null;
}
/** An invitation that no one has used yet. */
export interface OpenInvitation {
  /** Its id. */
  id: InvitationId;
  /** Whether an agent made it, and not a person. */
  byAgent: boolean;
  /** When it stops working. */
  expiresAt: Timestamp;
  /** Who made it, or `None` for the host. */
  memberId?: MemberId | null;
}
/** A session that has been opened, with what its agent needs to pick up where it was. */
export interface Opened {
  /** The session's address. */
  sessionId: SessionId;
  /** How many times the session has changed hands. */
  generation: number;
  /** The session's short name. */
  handle: Handle;
  /** What the session is working on. */
  focus: string;
  /** Whether the session existed before. */
  resumed: boolean;
  /** Its selections. */
  selections: Selection[];
  /** Its active tasks. */
  coordinationTasks?: TaskBrief[];
  /** Its intent. */
  intent?: Intent | null;
  /** The jobs that it has taken, as a listing shows them. */
  jobs?: Job[];
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
  /** The session's key, if the open was keyed. */
  sessionKey?: Secret | null;
}
/** The end of a background task's output. */
export interface Output {
  /** The task. */
  task: BackgroundTask;
  /** Its last lines, without secrets. */
  lines: string[];
}
/** One side's view of a pair. */
export interface Pair {
  /** What the other relay is called here. */
  relay: string;
  /** Whether the two are in contact. */
  state: PairState;
  /** What it may do here. */
  level: PairLevel;
  /** How many entries of the outbox it has yet to acknowledge. */
  queued: number;
  /** When it was last heard from, to within a few seconds. */
  contactAt?: Timestamp | null;
  /** What we may do there, once it has said. */
  granted?: PairLevel | null;
  /** Why it cannot be reached, or who revoked the pair. */
  problem?: string | null;
}
/** What a paired relay may do here. Each level includes those before it. */
export type PairLevel = "read" | "prompt" | "full";
/** Whether two paired relays are in contact. */
export type PairState = "waiting" | "up" | "down" | "revoked";
/** A pair that has been made or changed. */
export interface Paired {
  /** The pair. */
  pair: Pair;
  /** The key, if one was issued. Keep it away from agents. */
  key?: Secret | null;
}
/** The pairs of a workspace. */
export interface Pairs {
  /** By name, revoked or not. */
  pairs: Pair[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Stops all wakes and hook deliveries. Mail is still stored. For the owner. */
export interface Pause {
  /** Why, for whoever finds it paused. */
  reason?: string | null;
}
/** One pause of wakes. */
export type PauseId = string;
/** A pause in force. */
export interface Paused {
  /** What `Resume` must name. */
  id: PauseId;
  /** When it began. */
  since: Timestamp;
  /** Why. */
  reason?: string | null;
}
/** Whether an answer is the last. */
export type Phase = "progress" | "final";
/** A session after a change to its place. */
export interface Placed {
  /** The session. */
  session: Session;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** What applying a plan does to one of its jobs. */
export type PlanChange = "added" | "changed" | "unchanged" | "finished";
/** One job of a plan. */
export interface PlannedJob {
  /** Its key. */
  key: string;
  /** What became of it. */
  change: PlanChange;
  /** The fields that differed. */
  fields?: string[];
  /** Its id, unless a dry run would have added it. */
  id?: JobId | null;
}
/** Says whether a wait would end now. It consumes nothing and never blocks. */
export interface Poll {
  /** Ends at the last of them to be settled, and not at the first. Their own answers then do not end it early, though other mail does. */
  all?: boolean;
  /** Gives their final answers too. */
  answers?: boolean;
  /** A question whose answer is awaited. */
  messageId?: MessageId | null;
  /** Further such questions, up to 32 in all. */
  messageIds?: MessageId[];
}
/** Says whether jobs have ended, and with what. To wait for that, use `Client::wait_for_jobs`. */
export interface PollJobs {
  /** Up to 100. With none, it is over once no job can move without a person. */
  jobIds?: JobId[];
  /** With no ids, only this queue counts. */
  queue?: string | null;
}
/** Sends a note, a question, a request or a decision. */
export interface Post {
  /** One of those four kinds. */
  kind: MessageKind;
  /** The text. */
  text: string;
  /** References to files, commits or pages. */
  artifacts?: string[];
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** For programs. */
  data?: unknown;
  /** Fails with `not_live`, queueing nothing, if any recipient is not there. */
  live?: boolean;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** One line on what it is about. */
  subject?: string | null;
  /** Earlier decisions that this decision replaces. */
  supersedes?: MessageId[];
  /** An earlier message whose thread this one joins. */
  threadId?: MessageId | null;
  /** The recipients. With none, a note or a decision goes to the room. */
  to?: Target[];
  /** How long it stays pending. */
  ttlSeconds?: number | null;
  /** Earlier decisions that this decision takes back. */
  withdraws?: MessageId[];
}
/** How likely a session is to respond, derived from its state, its process and its activity. */
export type Presence = "online" | "idle" | "offline";
/** A ready-made scope, for both directions. */
export type Preset = "open" | "tree" | "parent" | "none";
/** An operating-system process, named well enough to tell it from a later one with the same pid. */
export interface Process {
  /** The machine's name. */
  machine: string;
  /** The process id. */
  pid: number;
  /** When it started, in whatever unit the machine's process probe uses. */
  startTime: (number | bigint);
  /** Which start of its machine it belongs to, since two machines may have one name. */
  boot?: number | null;
  /** The set of pids that it belongs to, where a machine has several. */
  namespace?: (number | bigint) | null;
  /** Which installed system ran it, where that is known. It tells a restart from another machine. */
  system?: number | null;
}
/** How a session is meant to run. The relay records it, and the host applies it. */
export interface Profile {
  /** The folder that it works in. */
  cwd?: string | null;
  /** How hard it should think. */
  effort?: string | null;
  /** Its permission mode. */
  mode?: string | null;
  /** Its model. */
  model?: string | null;
  /** The host's own settings. */
  settings?: Record<string, string>;
  /** What to call it. */
  title?: string | null;
  /** Whether it is to have a git worktree of its own. */
  worktree?: boolean;
}
/** Puts a prompt in another session's inbox, which starts a turn. A spawned session of the caller's member, whose exit the host has reported, is launched again. */
export interface Prompt {
  /** The session. */
  session: SessionRef;
  /** The prompt. */
  text: string;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** One provider of models that the host can launch. */
export interface Provider {
  /** The harness's name. */
  name: string;
  /** The models that may be asked for. */
  models?: string[];
  /** How much of its allowance remains, in the host's own words. */
  usage?: string | null;
}
/** Removes one bounded step's worth of old history. For the owner. Repeat it with each `next_cursor` until there is none. It never removes anything pending or active, nor what recognises a retry of the last seven days. */
export interface Prune {
  /** How long ago a record must have last changed. */
  olderThanSeconds: number;
  /** The `next_cursor` of the step before. */
  cursor?: string | null;
  /** Only counts what would go. */
  dryRun?: boolean;
}
/** One step of pruning. */
export interface Pruned {
  /** How many records went, or in a dry run would go, by table. */
  removed: Record<string, number>;
  /** Records that were kept because they, or ones that they need, could not be read. */
  damaged?: string[];
  /** Where to go on, unless this was the last step. */
  nextCursor?: string | null;
}
/** Replaces the list of what can be launched. For the host. */
export interface PublishCatalog {
  /** Up to 32 providers, each with up to 200 models. */
  providers?: Provider[];
}
/** A queue. */
export interface Queue {
  /** Its name. */
  name: string;
  /** Its jobs. */
  counts: JobCounts;
  /** The cost at which takes stop. */
  budget?: number | null;
  /** The most of its jobs that are taken at once. */
  maxTaken?: number | null;
  /** Whether nothing is taken from it. */
  paused?: boolean;
  /** The tokens at which takes stop. */
  tokenBudget?: number | null;
  /** What its jobs' steps have reported. */
  usage?: Spend;
}
/** A daily window of local time in which events are held. It may run overnight. */
export interface QuietHours {
  /** When it starts, such as `23:00`. */
  from: string;
  /** When it ends, such as `07:30`. */
  to: string;
  /** An IANA zone, such as `Europe/Berlin`. */
  tz: string;
}
/** Whether anyone was there when a message was sent. */
export type Reach = "starting" | "running" | "offline" | "ended";
/** Reads a page of an attachment whose message, task or job the caller may read. */
export interface ReadAttachment {
  /** The attachment. */
  attachmentId: AttachmentId;
  /** The most bytes that the page's JSON takes: 12,000 by default, at most 1,000,000. */
  maxBytes?: number | null;
  /** Where to start, in bytes: 0, or the `next_offset` of the page before. */
  offset?: (number | bigint);
}
/** Reads the last 30 days of the audit trail, as far as the caller may see its sessions. */
export interface ReadAudit {
  /** The `next_cursor` of the page before. */
  after?: (number | bigint);
  /** How many rows to go through: 100 by default, at most 1,000. */
  limit?: number | null;
}
/** Counts the whole backlog without reading it, and says what in it needs a person. */
export interface ReadBacklog {
  /** Leaves out the workers, so that the reply does not grow with the team. */
  withoutWorkers?: boolean;
}
/** Reads the list of what can be launched, and how much use remains. */
export type ReadCatalog = Record<string, never>;
/** Reads the event log, leaving out what the caller may not see. */
export interface ReadEvents {
  /** The cursor: the `seq` of the last event already read, or 0. */
  after?: (number | bigint);
  /** How many events to go through: 100 by default, at most 1,000. */
  limit?: number | null;
}
/** Reads one job whole. */
export interface ReadJob {
  /** The job. */
  jobId: JobId;
}
/** Reads one message whole, with its receipts. */
export interface ReadMessage {
  /** A message that the caller sent or received, or one of the room's. */
  messageId: MessageId;
  /** Moves no receipt. */
  peek?: boolean;
}
/** Reads the last lines that were reported for a background task, until an hour after its end. */
export interface ReadOutput {
  /** The session. */
  session: SessionRef;
  /** The background task. */
  taskId: string;
  /** How many: 40 by default, at most 200. */
  lines?: number | null;
}
/** Looks up one session by id or handle, in any state. */
export interface ReadSession {
  /** The session. */
  session: SessionRef;
}
/** Reads one task with all of its steps. */
export interface ReadTask {
  /** The task. */
  taskId: TaskId;
}
/** Reads what the caller may of a thread, oldest first. It moves no receipt. */
export interface ReadThread {
  /** Any message of the thread. */
  threadId: MessageId;
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
}
/** Reads how much a workspace holds, for the host, the owner or an admin. Its cost does not grow with the history. */
export type ReadUsage = Record<string, never>;
/** Offers an active task to another peer, with its history. The first can no longer step it. For its coordinator, a person who oversees the coordinator, and the host. */
export interface ReassignTask {
  /** The task. */
  taskId: TaskId;
  /** The version that the caller last saw. */
  version: (number | bigint);
  /** The new peer. */
  to: Target;
  /** A word to it. */
  note: string;
  /** How long from now until the task is blocked: an hour by default. */
  deadlineSeconds?: number | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** How far one message has got with one recipient. */
export interface Receipt {
  /** The message. */
  messageId: MessageId;
  /** The recipient. */
  sessionId: SessionId;
  /** How far. */
  state: ReceiptState;
  /** When it got there. */
  at: Timestamp;
  /** Whether the recipient's paired relay refused the message, so that it gets no further. */
  refused?: boolean;
}
/** How far a message has got with one recipient. It only moves forward, in this order. */
export type ReceiptState = "queued" | "offered" | "retrieved" | "acknowledged" | "answered";
/** Receipts after an acknowledgement. */
export interface Receipts {
  /** One for each message named. */
  receipts: Receipt[];
}
/** Joins the workspace with an invitation. The code is the only credential that it needs. */
export interface Redeem {
  /** The invitation's code. */
  code: Secret;
  /** The new member's name. */
  name: string;
  /** Makes it safe to retry until the invitation would have expired, or the member is given other tokens. A retry gets new tokens, and the first stop working. */
  requestId?: RequestId | null;
}
/** Releases a claim. Releasing one that is not held is harmless. */
export interface ReleaseClaim {
  /** The resource, in any spelling. */
  resource: string;
  /** Only the grant with this fence, and no later one. */
  fence?: (number | bigint) | null;
  /** Another holder, which only a person or the host may name. */
  holder?: SessionRef | null;
}
/** Gives up a waker. Giving up one that has lapsed or been replaced is harmless. */
export interface ReleaseWaker {
  /** The waker's lease. */
  lease: LeaseId;
  /** Lets it stand for another minute, as for a hook that the next hook will follow. */
  linger?: boolean;
}
/** The result of a release. */
export interface Released {
  /** Whether there was such a claim. */
  released: boolean;
}
/** Changes a handle. The id, the mail, the relations and the scopes that named it all hold. */
export interface Rename {
  /** A free handle. */
  handle: Handle;
  /** Another session than the caller. */
  session?: SessionRef | null;
}
/** Follows a machine's change of name in its sessions. For the host and admins. */
export interface RenameMachine {
  /** Its old name. */
  from: string;
  /** Its new name. */
  to: string;
}
/** Gives a person a code that, when they `Redeem` it under their name, replaces both of their tokens. That can be retried, so a lost reply cannot lock them out. The code stops working if their tokens are replaced in any other way. */
export type RenewTokens = Record<string, never>;
/** Reports what a session is doing, for its presence and its watchers. */
export interface Report {
  /** What happened. */
  happening: Happening;
  /** With `checkout`, the branch there, if it is on one. */
  branch?: string | null;
  /** The label of the folder that the session has moved to. */
  checkout?: string | null;
  /** A background task's exit code. */
  exitCode?: number | null;
  /** The session's permission mode now. `ask` and `plan` count as read-only. */
  mode?: string | null;
  /** Whether a turn that starts only handles the relay's notices. If this is absent, it is so when all of the session's unread mail is such notices. */
  noticesOnly?: boolean | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** The session, when the host reports for it. */
  session?: SessionRef | null;
  /** The harness's own name for a background task. */
  taskId?: string | null;
  /** The last reply, the error, the question, or a background task's title or output. */
  text?: string | null;
}
/** Says that the caller has changed these files, and returns the guarded claims that this broke. Their holders are told. If no one has claimed a file, and another live session has just changed it in the same checkout, each of the two is told once. */
export interface ReportEdits {
  /** What tells this checkout from every other, such as a digest of its machine and path. */
  checkoutId: string;
  /** The files, as a claim would name them. */
  resources?: string[];
  /** The native id of the caller's subagent that made the edit. */
  subagent?: string | null;
  /** For files that were only seen to change while a command ran: how long ago it started, in milliseconds. Those that their holder has changed since then are passed over. */
  withinMs?: number | null;
}
/** Says how an effect went. After its lease has ended this gets `conflict`. */
export interface ReportEffect {
  /** The effect. */
  effectId: EffectId;
  /** The lease that it was taken under. */
  lease: LeaseId;
  /** How it went. */
  outcome: EffectOutcome;
  /** Why it failed, for whoever asked for it. */
  detail?: string | null;
}
/** Says that a launched process has ended, so that its creator is told. For the host. */
export interface ReportExit {
  /** The session that it was launched for. */
  session: SessionRef;
  /** How it ended, such as its exit status. */
  detail?: string | null;
}
/** The caller's own name for one request, which makes it safe to retry. */
export type RequestId = string;
/** Lifts a pause. It must be named, so that a newer one is not lifted by mistake. */
export interface Resume {
  /** The pause in force. */
  pauseId: PauseId;
}
/** Ends a member's access, closes their sessions and refuses mail to them. */
export interface Revoke {
  /** Who loses access. */
  memberId: MemberId;
}
/** Ends a pair for good, and tells those whose mail had yet to cross. For the owner. */
export interface RevokePair {
  /** The other relay. */
  relay: string;
}
/** What a member may do to the workspace. */
export type Role = "member" | "admin" | "owner";
/** A prompt for later. */
export interface Schedule {
  /** Its id. */
  scheduleId: ScheduleId;
  /** Whose inbox it goes to. */
  sessionId: SessionId;
  /** Who set it. */
  setterId: SessionId;
  /** The prompt. */
  text: string;
  /** Slots that have passed since its last prompt. */
  waitingSlots: number;
  /** Whether it is held until a person writes to its setter or approves. */
  held: boolean;
  /** The interval of a series. */
  everyMinutes?: number | null;
  /** Its next slot. A single firing that is held has none. */
  nextAt?: Timestamp | null;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
  /** What it is called. */
  title?: string | null;
}
/** What happened to a schedule. */
export type ScheduleChange = "created" | "due" | "fired" | "held" | "ended";
/** A prompt for later. */
export type ScheduleId = string;
/** Some schedules. */
export interface Schedules {
  /** Soonest first. */
  schedules: Schedule[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** The lists that bind a session. Every one of a direction must admit the other side. */
export interface Scope {
  /** Who may write to it. */
  allowIn: ScopeList[];
  /** Whom it may write to. */
  allowOut: ScopeList[];
}
/** One list that binds a session. */
export interface ScopeList {
  /** Whose it is: `own`, `person`, `policy`, `group`, or the id of an ancestor. */
  source: string;
  /** Whom it admits. */
  entries: Selector[];
  /** Whom it also admits as long as its author can reach them. */
  widened?: Selector[];
}
/** Finds the messages that the caller may read, newest first. It moves no receipt. Each call goes through a bounded stretch of the history, so follow `next_cursor` until there is none, even past an empty page. */
export interface SearchMessages {
  /** The `next_cursor` of the page before. */
  cursor?: (number | bigint) | null;
  /** Only from this session. */
  from?: SessionRef | null;
  /** Only of this kind. */
  kind?: MessageKind | null;
  /** The size of the page: 20 by default, at most 500. */
  limit?: number | null;
  /** Words that must all be in the text or the subject, in any letter case. */
  query?: string | null;
  /** Only in the thread of this message. */
  threadId?: MessageId | null;
}
/** A token, session key, invitation code or grant. `Debug` hides it and there is no `Display`. It does serialise in full, since that is how it reaches its holder. */
export type Secret = string;
/** What to do with an attachment that seems to hold a secret. */
export type Secrets = "refuse" | "redact" | "keep";
/** Saves which of a member's sessions the caller means when it writes to that member. */
export interface Select {
  /** The session to choose. */
  targetSessionId: SessionRef;
  /** The current choice. Needed to switch away from it. */
  expectedSessionId?: SessionRef | null;
}
/** A session's saved choice among one member's sessions. */
export interface Selection {
  /** The member. */
  memberId: MemberId;
  /** The chosen session. */
  sessionId: SessionId;
  /** What that session is working on. */
  recap: string;
  /** Where that session is in its life. */
  state: SessionState;
  /** Whether the member has been revoked. */
  accessRevoked: boolean;
}
/** One entry of a scope list. `*`; a session's handle or id; a glob over handles such as `api-*`; `harness:NAME`, `kind:human`, `label:CHECKOUT`, `group:NAME`, `tree:ROOT` or `machine:NAME`; or a relation: `tree`, `root`, `parent`, `siblings`, `children`, `ancestors[:DEPTH]`, `descendants[:DEPTH]`. */
export type Selector = string;
/** A message that has been stored. */
export interface Sent {
  /** The message. */
  messageId: MessageId;
  /** One for each recipient. */
  receipts: Delivery[];
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
  /** How many sessions it would have reached unasked, had they been able to take it. */
  skipped?: number;
}
/** A session as others see it. */
export interface Session {
  /** Its address. */
  id: SessionId;
  /** Its short name. */
  handle: Handle;
  /** Whether it is an agent's or a person's. */
  kind: SessionKind;
  /** Its member. */
  memberId: MemberId;
  /** Its member's name. */
  person: string;
  /** Its harness. */
  provider: string;
  /** What it is working on. */
  focus: string;
  /** The focus on one short line. */
  recap: string;
  /** The label of the folder that it works in. */
  workspace: string;
  /** How likely it is to respond. */
  presence: Presence;
  /** Whether it was seen in the last 90 seconds. */
  recentActivity: boolean;
  /** When it was last seen, to within a few seconds. */
  lastSeen: Timestamp;
  /** Where it is in its life. */
  state: SessionState;
  /** Whether it belongs to the caller's member. */
  own: boolean;
  /** How many times it has changed hands. */
  generation: number;
  /** Whether the caller has selected it. */
  selected: boolean;
  /** The branch that it works on. */
  branch?: string | null;
  /** What it was opened with. Discovery leaves it out. */
  data?: unknown;
  /** Whether its harness stops it from breaking guarded claims. */
  enforcesClaims?: boolean;
  /** The error that its last turn ended with, such as a usage limit. Only its own member reads the words. */
  error?: string | null;
  /** Its group. */
  groupId?: GroupId | null;
  /** What it says that it is doing. */
  intent?: Intent | null;
  /** The machine that it runs on. */
  machine?: string | null;
  /** Whether its harness reports the conversation's start and end. */
  managesLifeCycle?: boolean;
  /** Whether its turn is held up until a person answers it, as at a request for permission. */
  needsInput?: boolean;
  /** Its parent on the other side of a pair. It is still a root on its own. */
  pairedParentId?: SessionId | null;
  /** Its parent, if it has one that the caller may see. */
  parentId?: SessionId | null;
  /** The paired relay that it is on, unless it is on this one. */
  relay?: string | null;
  /** What it says about its work. */
  status?: Status | null;
  /** What its creator calls it. */
  title?: string | null;
  /** Whether something can wake it. */
  wakeable?: boolean;
  /** Whether it is starting or in a turn. With no turns reported, whether its status says so. */
  working?: boolean;
}
/** One page of sessions. */
export interface SessionEntries {
  /** The page. */
  entries: SessionEntry[];
  /** With `busy_first`, all that the listing has. */
  counts?: AgentCounts | null;
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: string | null;
}
/** A session, with what is shown beside it. */
export interface SessionEntry {
  /** The session. */
  session: Session;
  /** Its live claims. */
  claims: Claim[];
  /** The name of its group. */
  group?: string | null;
  /** Those of the jobs that it holds which the caller may see, as a listing shows them. */
  jobs?: Job[];
}
/** A durable address with an inbox. */
export type SessionId = string;
/** Who is behind a session. */
export type SessionKind = "agent" | "human";
/** A session named by its id or by its handle. */
export type SessionRef = string;
/** Where a session is in its life. Stored mail is kept in every state. */
export type SessionState = "starting" | "open" | "away" | "closed";
/** Replaces the caller's intent. An intent is awareness, never permission. */
export interface SetIntent {
  /** One line on what the session is doing. */
  summary: string;
  /** The sort of work. */
  mode?: IntentMode;
  /** What it expects to touch. */
  resources?: string[];
  /** How it is going. */
  state?: IntentState;
}
/** Makes this side of a pair, or changes its level. For the owner. */
export interface SetPair {
  /** What to call the other relay: 1 to 63 of `a-z 0-9 . _ -`. Its sessions are then `NAME/HANDLE`. */
  relay: string;
  /** What it may do here. */
  level: PairLevel;
  /** Issues the key with which the other relay dials this one, in place of any earlier key. */
  key?: boolean;
}
/** Makes a member an admin, or an admin a member. For the owner. */
export interface SetRole {
  /** Whose role. */
  memberId: MemberId;
  /** The new role. */
  role: Role;
}
/** Sets whom a session may message and hear from, and returns the lists that then bind it. Set on oneself it is one's own list, and set on another it is a cap. It replaces what the caller and its descendants had set, and nothing else. With no preset and no list it only reads. */
export interface SetScope {
  /** Who may write to it, in place of the preset's list. */
  allowIn?: Selector[];
  /** Whom it may write to, in place of the preset's list. */
  allowOut?: Selector[];
  /** A group, by id or name, instead of a session. For the owner and admins. */
  group?: string | null;
  /** Both lists at once. */
  preset?: Preset | null;
  /** A descendant of the caller, or for a person anyone that they oversee. */
  session?: SessionRef | null;
}
/** Sets the caller's status. */
export interface SetStatus {
  /** How its work stands. */
  state: WorkState;
  /** A few words on it. */
  note?: string | null;
}
/** A workspace's settings. */
export interface Settings {
  /** Whether resources that differ only in letter case are the same resource. */
  ignoreCase?: boolean;
  /** The pause of wakes and hook deliveries that is in force. */
  pause?: Paused | null;
  /** Where a server offers this workspace. */
  publicUrl?: string | null;
  /** How many more wakes and hook deliveries there will be before a pause. */
  requestBudget?: number | null;
  /** The age past which history is pruned, unless it is kept for ever. */
  retentionSeconds?: number | null;
  /** Whether sessions may spawn others. */
  spawning?: boolean;
}
/** Settles an approval, and tells the agent. Only a verified person can. */
export interface SettleApproval {
  /** The approval. */
  approvalId: ApprovalId;
  /** Whether to allow it. */
  approve: boolean;
  /** Its `asked_at` as the person saw it. If it has lapsed and been raised again since, perhaps in other words, the call gets `conflict`. */
  askedAt?: Timestamp | null;
  /** A word to the agent. */
  note?: string | null;
  /** Its state as the person saw it. If another has decided otherwise since, the call gets `conflict`. Without this, an approval overrules a denial. */
  state?: ApprovalState | null;
}
/** Has the host start a new agent under the caller, with a prompt in its inbox. It is off until the owner turns it on with `Configure`. */
export interface Spawn {
  /** The prompt. */
  text: string;
  /** The folder to work in. */
  cwd?: string | null;
  /** How hard it should think, in the host's terms. */
  effort?: string | null;
  /** An existing group, by id or name, instead of the caller's. */
  group?: string | null;
  /** Its permission mode, in the host's terms. `ask` and `plan` count as read-only. */
  mode?: string | null;
  /** One of that provider's models. */
  model?: string | null;
  /** A cap on its scope. */
  preset?: Preset | null;
  /** The harness to launch. By default the caller's own, or else the catalog's first. */
  provider?: string | null;
  /** A paired relay to start it on, which must grant the level `full`. It is linked under the caller, and takes no `group` or `preset`. If that relay refuses, a notice says why. */
  relay?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** What to call it. */
  title?: string | null;
  /** Asks the host to give it a git worktree and a branch of its own. */
  worktree?: boolean;
}
/** A session that is starting. */
export interface Spawned {
  /** Its address, which takes mail already. */
  sessionId: SessionId;
  /** Its short name. */
  handle: Handle;
  /** The group that it is in. Empty on a paired relay, whose groups are its own. */
  groupId: GroupId;
  /** Its prompt. */
  messageId: MessageId;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** Tokens and money. */
export interface Spend {
  /** In whatever currency the team keeps, to a millionth. */
  cost?: number;
  /** Tokens that a model read. */
  tokensIn?: number;
  /** Tokens that it wrote. */
  tokensOut?: number;
}
/** Whether a message still stands. */
export type Standing = "current" | "withdrawn" | "superseded" | "expired";
/** What a session says about its work. */
export interface Status {
  /** How it stands. */
  state: WorkState;
  /** A few words on it. */
  note?: string | null;
}
/** A move that one side makes. */
export type Step = "accept" | "submit" | "revise" | "complete" | "block" | "cancel";
/** Moves on a job that the caller has taken. */
export interface StepJob {
  /** The job, or an empty id for the one that the caller holds. */
  jobId: JobId;
  /** The attempt that the take began, or 0 for the caller's own. An older one gets `conflict`. */
  attempt: (number | bigint);
  /** The move. */
  step: JobStep;
  /** Long texts, which join the job's. */
  attachments?: NewAttachment[];
  /** For programs. It replaces the job's `output`. */
  data?: unknown;
  /** What shows that it is done. Needed to submit. */
  evidence?: string | null;
  /** A take to make in the same commit. Its queue is this job's unless it names another. */
  next?: TakeJob | null;
  /** How far it has got, or why it stops. */
  note?: string | null;
  /** The answers to choose from. */
  options?: string[];
  /** The jobs that it is split into. They inherit its author, queue and review. */
  parts?: AddJob[];
  /** What a person is asked. Needed to block. */
  question?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Or how long it lasts. */
  seconds?: number | null;
  /** That submitted work, once it is accepted, still has to land. */
  toLand?: boolean;
  /** When a snooze ends. */
  until?: Timestamp | null;
  /** What has been spent since the last step. */
  usage?: Spend | null;
}
/** Moves a task on, and tells the other side in the same commit. The host, and a person who oversees either side, can also cancel it. */
export interface StepTask {
  /** The task. */
  taskId: TaskId;
  /** The version that the caller last saw. */
  version: (number | bigint);
  /** The move. */
  step: Step;
  /** A word to the other side. */
  note: string;
  /** Long texts, such as a diff or a log. */
  attachments?: NewAttachment[];
  /** For programs. */
  data?: unknown;
  /** What shows that the criteria are met. Needed to submit and to complete. */
  evidence?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
}
/** A task after a step. */
export interface Stepped {
  /** The task. */
  task: Task;
  /** The notice to the other side. */
  messageId: MessageId;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** Asks the host to interrupt another session's current turn. */
export interface Stop {
  /** The session. */
  session: SessionRef;
}
/** Has the relay tell the caller, in notices, what other sessions do. */
export interface Subscribe {
  /** Gathers events into one notice this often. */
  digestMinutes?: number | null;
  /** What to be told. By default all but `question_answered`, `task_started`, `task_finished` and `relay_restarted`. */
  events?: WatchEvent[];
  /** Up to 50 sessions to leave out of `all`. */
  exclude?: SessionRef[];
  /** Reports the sessions this often while any is busy. */
  heartbeatMinutes?: number | null;
  /** Only events whose text holds this, in any letter case. */
  match?: string | null;
  /** Ends the subscription at its first event. */
  once?: boolean;
  /** Holds events during this window. */
  quietHours?: QuietHours | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** Up to 50 sessions, or the one word `all`. */
  sessions?: SessionRef[];
  /** How long a working session must be quiet to be stalled: 15 by default, up to 1,440. */
  stalledMinutes?: number | null;
}
/** One session's standing wish to hear about others. */
export interface Subscription {
  /** Its id. */
  subscriptionId: SubscriptionId;
  /** Who is told. */
  watcherId: SessionId;
  /** Whether it watches every session. */
  all: boolean;
  /** The sessions that it watches. */
  sessions: SessionId[];
  /** What it tells of. */
  events: WatchEvent[];
  /** How long a working session must be quiet to be stalled. */
  stalledMinutes: number;
  /** How many events it is holding. */
  held: number;
  /** How often it delivers. */
  digestMinutes?: number | null;
  /** The sessions that it leaves out of all. */
  exclude?: SessionId[];
  /** How often it reports while any session is busy. */
  heartbeatMinutes?: number | null;
  /** When the first of those go. */
  heldUntil?: Timestamp | null;
  /** What an event's text must hold. */
  match?: string | null;
  /** Whether it ends at its first event. */
  once?: boolean;
  /** When it holds events. */
  quietHours?: QuietHours | null;
}
/** One session's standing wish to hear about others. */
export type SubscriptionId = string;
/** Some subscriptions. */
export interface Subscriptions {
  /** Oldest first for each watcher. */
  subscriptions: Subscription[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Makes away every session whose process has died. A host calls this now and then. */
export type Sweep = Record<string, never>;
/** What a sweep found. */
export interface Swept {
  /** The sessions that it made away. */
  away: SessionId[];
}
/** Takes a ready job, and claims its resources in the same commit. A caller that finds none is told why, and gets a notice when one is ready. To wait for one, use `Client::wait_for_job`. A session that has started again is first given the job that it holds. */
export interface TakeJob {
  /** The caller is at work on no job, so one that it still holds is given first, such as work that was sent back to it. */
  idle?: boolean;
  /** This job and no other, even if it is backing off or the caller is rested. */
  jobId?: JobId | null;
  /** Also one that is accepted and waits to land. */
  lands?: boolean;
  /** Only a job of the caller's own member, or of its agents. */
  ownMember?: boolean;
  /** Otherwise the first of this queue, by priority and then age. */
  queue?: string | null;
  /** Makes it safe to retry. */
  requestId?: RequestId | null;
  /** The caller shares its session with an agent whose work it checks. From now on the agent's takes are refused, and a submit without `to_land` only leaves its evidence in a note. */
  supervises?: boolean;
  /** Ends that wait once no job can move without a person. */
  untilDone?: boolean;
  /** For how long the caller goes on waiting, and so is the first to be offered a job. */
  waitSeconds?: number | null;
}
/** The result of a take. */
export interface Taken {
  /** Whether there was none, and no job can move without a person or a reviewer. */
  atRest?: boolean;
  /** Whether the search stopped at its limit, with ready jobs still to look at. */
  capped?: boolean;
  /** The claims on its resources, each with its fence. */
  claims?: Claim[];
  /** Records that could not be read. */
  damaged?: string[];
  /** The jobs that it comes after, and its parts. */
  earlier?: EarlierJob[];
  /** The job, which is now the caller's, or `None` if there was none to take. */
  job?: Job | null;
  /** How many ready jobs of the queue are passed over because their resources are held. */
  passedOver?: number;
  /** Why there was none. */
  reason?: NoJob | null;
  /** Whether the caller held the job already. */
  resumed?: boolean;
}
/** This session. */
export interface SessionTarget {
  session: SessionRef;
}
/** The caller's selection for this member. */
export interface MemberTarget {
  member: MemberId;
}
/** Whom to write to: an exact session, or whichever session the caller selected for a member. */
export type Target = string | SessionTarget | MemberTarget;
/** Shared work. */
export interface Task {
  /** Its id. */
  id: TaskId;
  /** Where it stands. */
  status: TaskStatus;
  /** 1 when it is made, and one more with each step. */
  version: number;
  /** The session that made it. */
  coordinatorId: SessionId;
  /** The session that it was offered to. */
  peerId: SessionId;
  /** What is to be done. */
  objective: string;
  /** How to tell that it is done. */
  criteria: string;
  /** The latest step's note. */
  note: string;
  /** When it is blocked if it is still active. */
  deadline: Timestamp;
  /** The latest step's attachments. */
  attachments?: Attachment[];
  /** The latest data. A listing leaves it out. */
  data?: unknown;
  /** The latest evidence. It is only a participant's word. */
  evidence?: string | null;
}
/** An active task, as an inbox shows it. */
export interface TaskBrief {
  /** Its id. */
  id: TaskId;
  /** Where it stands. */
  status: TaskStatus;
  /** The version that the next step needs. */
  version: number;
  /** The reader's side. */
  role: TaskRole;
  /** The start of the objective. */
  objective: string;
  /** When it is blocked if it is still active. */
  deadline: Timestamp;
}
/** A task and how it got there. */
export interface TaskHistory {
  /** The task. */
  task: Task;
  /** Every step, oldest first. */
  history: TaskStep[];
}
/** A coordination task. */
export type TaskId = string;
/** A session's side of a task. */
export type TaskRole = "coordinator" | "peer";
/** Where a task stands. The first three are active and the rest are final. */
export type TaskStatus = "offered" | "working" | "submitted" | "complete" | "blocked" | "cancelled";
/** One entry in a task's history. */
export interface TaskStep {
  /** The version that it made. */
  version: number;
  /** The status that it led to. */
  status: TaskStatus;
  /** Its note. */
  note: string;
  /** When. */
  at: Timestamp;
  /** Its attachments. */
  attachments?: Attachment[];
  /** Who made the step, or `None` for the deadline or the host. */
  by?: SessionId | null;
  /** Its data. */
  data?: unknown;
  /** Its evidence. */
  evidence?: string | null;
  /** The peer that it took the task from, if it reassigned it. */
  reassignedFrom?: SessionId | null;
}
/** Some tasks. */
export interface Tasks {
  /** Active first, newest first. */
  tasks: Task[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the listing goes on, if it does. */
  nextCursor?: number | null;
}
/** One page of a thread. */
export interface ThreadPage {
  /** Oldest first, each of them whole. */
  messages: Message[];
  /** Records that could not be read. */
  damaged?: string[];
  /** Where the thread goes on, if it does. */
  nextCursor?: number | null;
}
/** A point in time, to the millisecond, from 1970 to the end of 9999. RFC 3339 on the wire. Arithmetic saturates at those ends, so no input can make it overflow. */
export type Timestamp = string;
/** Moves subscriptions, with their held events, between two sessions of one member. */
export interface TransferSubscriptions {
  /** Whose they are. By default the caller's. */
  from?: SessionRef | null;
  /** Only this one. */
  subscriptionId?: SubscriptionId | null;
  /** Whose they become. By default the caller's. */
  to?: SessionRef | null;
}
/** Makes a session, with its subtree, a tree of its own. For people, unless policy allows. */
export interface Unlink {
  /** Another session than the caller, which only a person may name. */
  session?: SessionRef | null;
}
/** Lets a session's present conversation use a pair. For a person who oversees the session. */
export interface UnlockPair {
  /** The other relay. */
  relay: string;
  /** The session. */
  session: SessionRef;
  /** Takes that back instead. */
  lock?: boolean;
}
/** Ends one of the caller's subscriptions, and drops the events that only it was holding. */
export interface Unsubscribe {
  /** The subscription. */
  subscriptionId: SubscriptionId;
}
/** Changes another session's settings for its later turns, all or nothing. */
export interface UpdateSession {
  /** The session. */
  session: SessionRef;
  /** The folder to work in, which cannot change while it works. */
  cwd?: string | null;
  /** How hard it should think. */
  effort?: string | null;
  /** A group by id or name. A new name makes that group, and `none` takes the session out. */
  group?: string | null;
  /** Whether this spawned session may spawn in its turn. For the owner. */
  maySpawn?: boolean | null;
  /** Its permission mode. */
  mode?: string | null;
  /** One of its provider's models. */
  model?: string | null;
  /** The host's own settings. An empty value removes one. */
  settings?: Record<string, string>;
  /** What to call it. */
  title?: string | null;
}
/** The result of an update. */
export interface Updated {
  /** The names of the settings that changed. */
  changed: string[];
  /** Whether it is on its way to a paired relay, which will say what changed in a notice. */
  forwarded?: boolean;
  /** Whether a secret was removed from the text. */
  redacted?: boolean;
}
/** How soon the agent needs the person. */
export type Urgency = "normal" | "now";
/** What a workspace holds, as its quotas count it. */
export interface Usage {
  /** Agents' sessions that are not closed. */
  sessions: number;
  /** Messages that have not been pruned. */
  messages: number;
  /** The bytes of all its records, as JSON. A store takes more, for its indexes. */
  bytes: number;
}
/** A question put to a person. */
export interface UserQuestion {
  /** Its id. */
  questionId: UserQuestionId;
  /** Where it stands. */
  state: UserQuestionState;
  /** Who asked. */
  askerId: SessionId;
  /** On whose behalf, which is usually the asker's own. */
  sessionId: SessionId;
  /** Whose sessions those are. */
  memberId: MemberId;
  /** The question. */
  question: string;
  /** Answers to pick from. */
  options: string[];
  /** How soon. */
  urgency: Urgency;
  /** When it was asked. */
  askedAt: Timestamp;
  /** The person's own words. */
  answer?: string | null;
  /** What the person needs to know to decide. */
  detail?: string | null;
  /** The job that it is about, which keeps the answer. */
  jobId?: JobId | null;
  /** The option that the person picked. */
  option?: string | null;
  /** What the agent would do. */
  recommendation?: string | null;
  /** Whether a secret was removed from the question or, in the reply to an answer, from that. */
  redacted?: boolean;
  /** When it stopped being pending. */
  settledAt?: Timestamp | null;
}
/** A question put to a person. */
export type UserQuestionId = string;
/** Where a user question stands. All but the first are final. */
export type UserQuestionState = "pending" | "answered" | "dismissed" | "withdrawn" | "cancelled";
/** Some user questions. */
export interface UserQuestions {
  /** Pending ones oldest first, and then settled ones newest first. */
  questions: UserQuestion[];
  /** Records that could not be read. */
  damaged?: string[];
}
/** Why a wait ended. */
export type WaitReason = "message" | "answered" | "unanswerable" | "recipients_gone" | "timeout";
/** How a wait ended. */
export interface Waited {
  /** Whether nothing happened. */
  timedOut: boolean;
  /** What ended it. */
  reason: WaitReason;
  /** If they were asked for, the final answers so far, within one page. Their receipts do not move. */
  answers?: Message[];
  /** Those of `Poll::question_ids` that are answered, or no longer can be. */
  settled?: MessageId[];
}
/** A hold on waking a session. */
export interface WakerLease {
  /** Names it, to renew or release it. */
  lease: LeaseId;
  /** When it lapses unless it is renewed. */
  expiresAt: Timestamp;
}
/** What a watcher can be told of. Tasks here are a harness's background tasks. */
export type WatchEvent = "question_asked" | "question_answered" | "error" | "turn_end" | "subagent_finished" | "task_started" | "task_finished" | "task_failed" | "stalled" | "all_idle" | "relay_restarted" | "session_lost";
/** Takes back an open question or request that the caller sent. */
export interface Withdraw {
  /** The question. */
  messageId: MessageId;
}
/** Takes back a pending user question that the caller asked. */
export interface WithdrawUserQuestion {
  /** The question. */
  questionId: UserQuestionId;
}
/** What a session says about its work. Going offline clears the first two. */
export type WorkState = "working" | "waiting" | "blocked" | "done";
/** A session that has reported usage or failed a job. */
export interface WorkerStanding {
  /** The session. */
  sessionId: SessionId;
  /** Its short name. */
  handle: Handle;
  /** What its steps have reported. */
  usage: Spend;
  /** Until when it is given no job, having failed three in a row. */
  restsUntil?: Timestamp | null;
}

/** What any call may be given beside its arguments. */
export interface CallOptions {
  /** Calls it off. A command then takes effect whole or not at all. */
  signal?: AbortSignal;
}

/** A page's list, its field that says where the next starts, and the argument that takes that. */
export type Paging = [items: string, next: string, argument: string];

/** Every command, as a method. */
export abstract class Commands {
  protected abstract call<Reply>(command: string, args: object, options?: CallOptions): Promise<Reply>;
  protected abstract page<Reply>(command: string, args: object, paging: Paging, options?: CallOptions): Promise<Reply>;
  /** Changes the workspace's settings, and returns them all. Changing any is for the owner. */
  configure(args: Configure = {}, options?: CallOptions): Promise<Settings> {
    return this.call("configure", args, options);
  }
  /** Reads how much a workspace holds, for the host, the owner or an admin. Its cost does not grow with the history. */
  readUsage(args: ReadUsage = {}, options?: CallOptions): Promise<Usage> {
    return this.call("read_usage", args, options);
  }
  /** Says that the session is still there. Any other call does that too. */
  heartbeat(args: Heartbeat = {}, options?: CallOptions): Promise<Done> {
    return this.call("heartbeat", args, options);
  }
  /** Promises that the session's process is running, for a host that cannot look at it. If the promise is not renewed in time, the process is taken to have ended. It is not activity, and opens no session. */
  keepAlive(args: KeepAlive, options?: CallOptions): Promise<Done> {
    return this.call("keep_alive", args, options);
  }
  /** Makes a session away. Its mail waits, and its next call brings it back. */
  leave(args: Leave = {}, options?: CallOptions): Promise<Done> {
    return this.call("leave", args, options);
  }
  /** Closes the caller's session for good, which frees its claims and finishes its intent. */
  close(args: Close = {}, options?: CallOptions): Promise<Closed> {
    return this.call("close", args, options);
  }
  /** Makes away every session whose process has died. A host calls this now and then. */
  sweep(args: Sweep = {}, options?: CallOptions): Promise<Swept> {
    return this.call("sweep", args, options);
  }
  /** Replaces the caller's intent. An intent is awareness, never permission. */
  setIntent(args: SetIntent, options?: CallOptions): Promise<IntentChanged> {
    return this.call("set_intent", args, options);
  }
  /** Marks the caller's intent done. */
  clearIntent(args: ClearIntent = {}, options?: CallOptions): Promise<IntentChanged> {
    return this.call("clear_intent", args, options);
  }
  /** Adds a member without an invitation. For hosts only. A name that is taken is a conflict. With `Role::Owner` it gives the owner this name. */
  enrol(args: Enrol, options?: CallOptions): Promise<Enrolled> {
    return this.call("enrol", args, options);
  }
  /** Makes a member an admin, or an admin a member. For the owner. */
  setRole(args: SetRole, options?: CallOptions): Promise<Member> {
    return this.call("set_role", args, options);
  }
  /** Vouches that a member who joined by an agent's invitation is a person. For the owner and admins, in person. */
  confirmMember(args: ConfirmMember, options?: CallOptions): Promise<Member> {
    return this.call("confirm_member", args, options);
  }
  /** Gives a member new tokens, and ends their old ones. For a person themselves, for the owner or an admin over someone of a lower role, and for the host. */
  issueTokens(args: IssueTokens, options?: CallOptions): Promise<Enrolled> {
    return this.call("issue_tokens", args, options);
  }
  /** Lists the members by name and, to whoever may invite, the open invitations. */
  listMembers(args: ListMembers = {}, options?: CallOptions): Promise<Members> {
    return this.call("list_members", args, options);
  }
  /** Says who the caller is, which also proves that its token or key still works. */
  identify(args: Identify = {}, options?: CallOptions): Promise<Identity> {
    return this.call("identify", args, options);
  }
  /** Lists other agents' sessions: the most recently seen first. If they fill more than a page, those that are there come before those that have ended. */
  discover(args: Discover = {}, options?: CallOptions): Promise<Discovery & AsyncIterable<Session>> {
    return this.page("discover", args, ["sessions", "nextOffset", "offset"], options);
  }
  /** Looks up one session by id or handle, in any state. */
  readSession(args: ReadSession, options?: CallOptions): Promise<Session> {
    return this.call("read_session", args, options);
  }
  /** Saves which of a member's sessions the caller means when it writes to that member. */
  select(args: Select, options?: CallOptions): Promise<Selection> {
    return this.call("select", args, options);
  }
  /** Asks one session a question. `Post::question` asks several. */
  ask(args: Ask, options?: CallOptions): Promise<Sent> {
    return this.call("ask", args, options);
  }
  /** Replies to a question or a request that the caller received. */
  answer(args: Answer, options?: CallOptions): Promise<Sent> {
    return this.call("answer", args, options);
  }
  /** Sends a note, a question, a request or a decision. */
  post(args: Post, options?: CallOptions): Promise<Sent> {
    return this.call("post", args, options);
  }
  /** Takes back an open question or request that the caller sent. */
  withdraw(args: Withdraw, options?: CallOptions): Promise<MessageDetail> {
    return this.call("withdraw", args, options);
  }
  /** Tells senders that the caller has taken note of these messages. */
  acknowledge(args: Acknowledge = {}, options?: CallOptions): Promise<Receipts> {
    return this.call("acknowledge", args, options);
  }
  /** Reads one message whole, with its receipts. */
  readMessage(args: ReadMessage, options?: CallOptions): Promise<MessageDetail> {
    return this.call("read_message", args, options);
  }
  /** Says whether a wait would end now. It consumes nothing and never blocks. */
  poll(args: Poll = {}, options?: CallOptions): Promise<Waited> {
    return this.call("poll", args, options);
  }
  /** Offers a task to a peer. */
  createTask(args: CreateTask, options?: CallOptions): Promise<Stepped> {
    return this.call("create_task", args, options);
  }
  /** Moves a task on, and tells the other side in the same commit. The host, and a person who oversees either side, can also cancel it. */
  stepTask(args: StepTask, options?: CallOptions): Promise<Stepped> {
    return this.call("step_task", args, options);
  }
  /** Offers an active task to another peer, with its history. The first can no longer step it. For its coordinator, a person who oversees the coordinator, and the host. */
  reassignTask(args: ReassignTask, options?: CallOptions): Promise<Stepped> {
    return this.call("reassign_task", args, options);
  }
  /** Reads one task with all of its steps. */
  readTask(args: ReadTask, options?: CallOptions): Promise<TaskHistory> {
    return this.call("read_task", args, options);
  }
  /** Lists the caller's tasks, or those that a person may oversee: active first, newest first. */
  listTasks(args: ListTasks = {}, options?: CallOptions): Promise<Tasks & AsyncIterable<Task>> {
    return this.page("list_tasks", args, ["tasks", "nextCursor", "cursor"], options);
  }
  /** Creates a single-use invitation. For owners and admins, and their agents. Whoever joins by an agent's invitation is unconfirmed, since the agent could have redeemed it itself. */
  invite(args: Invite = {}, options?: CallOptions): Promise<Invitation> {
    return this.call("invite", args, options);
  }
  /** Makes an open invitation useless. For owners and admins, and their agents. */
  cancelInvitation(args: CancelInvitation, options?: CallOptions): Promise<Done> {
    return this.call("cancel_invitation", args, options);
  }
  /** Joins the workspace with an invitation. The code is the only credential that it needs. */
  redeem(args: Redeem, options?: CallOptions): Promise<Enrolled> {
    return this.call("redeem", args, options);
  }
  /** Gives a person a code that, when they `Redeem` it under their name, replaces both of their tokens. That can be retried, so a lost reply cannot lock them out. The code stops working if their tokens are replaced in any other way. */
  renewTokens(args: RenewTokens = {}, options?: CallOptions): Promise<Invitation> {
    return this.call("renew_tokens", args, options);
  }
  /** Says that the caller can wake its session, for a while. It replaces any other waker. Wakes are made only while a session has a waker. Holding one is not activity, but keeps the session listed and at least idle. */
  holdWaker(args: HoldWaker = {}, options?: CallOptions): Promise<WakerLease> {
    return this.call("hold_waker", args, options);
  }
  /** Gives up a waker. Giving up one that has lapsed or been replaced is harmless. */
  releaseWaker(args: ReleaseWaker, options?: CallOptions): Promise<Done> {
    return this.call("release_waker", args, options);
  }
  /** Stops all wakes and hook deliveries. Mail is still stored. For the owner. */
  pause(args: Pause = {}, options?: CallOptions): Promise<Settings> {
    return this.call("pause", args, options);
  }
  /** Lifts a pause. It must be named, so that a newer one is not lifted by mistake. */
  resume(args: Resume, options?: CallOptions): Promise<Settings> {
    return this.call("resume", args, options);
  }
  /** Reads the caller's inbox, which marks what it returns whole as retrieved. */
  check(args: Check = {}, options?: CallOptions): Promise<Checked> {
    return this.call("check", args, options);
  }
  /** Says what a harness should show its agent now, and marks that offered. That is queued mail, and reminders of earlier mail on which something is owed. */
  nextTurn(args: NextTurn = {}, options?: CallOptions): Promise<Inbox> {
    return this.call("next_turn", args, options);
  }
  /** Lists the caller's messages and the room's, newest first, without bodies. Moves no receipt. */
  listMessages(args: ListMessages = {}, options?: CallOptions): Promise<MessagePage & AsyncIterable<MessageSummary>> {
    return this.page("list_messages", args, ["messages", "nextCursor", "cursor"], options);
  }
  /** Claims a resource, or renews the caller's claim on it. */
  acquireClaim(args: AcquireClaim, options?: CallOptions): Promise<Acquired> {
    return this.call("acquire_claim", args, options);
  }
  /** Releases a claim. Releasing one that is not held is harmless. */
  releaseClaim(args: ReleaseClaim, options?: CallOptions): Promise<Released> {
    return this.call("release_claim", args, options);
  }
  /** Lists the live claims. */
  listClaims(args: ListClaims = {}, options?: CallOptions): Promise<Claims> {
    return this.call("list_claims", args, options);
  }
  /** Says which claims stand in the way of changing these files. It writes nothing, and opens no session. A claim whose holder has left or died is in no one's way. */
  checkEdits(args: CheckEdits = {}, options?: CallOptions): Promise<Obstacles> {
    return this.call("check_edits", args, options);
  }
  /** Says that the caller has changed these files, and returns the guarded claims that this broke. Their holders are told. If no one has claimed a file, and another live session has just changed it in the same checkout, each of the two is told once. */
  reportEdits(args: ReportEdits, options?: CallOptions): Promise<Obstacles> {
    return this.call("report_edits", args, options);
  }
  /** Passes work on, and can release the caller's claims and close it in the same commit. */
  handoff(args: Handoff, options?: CallOptions): Promise<Sent> {
    return this.call("handoff", args, options);
  }
  /** Lists the approvals of the last day: a session's own, or those that a person may decide. */
  listApprovals(args: ListApprovals = {}, options?: CallOptions): Promise<Approvals> {
    return this.call("list_approvals", args, options);
  }
  /** Settles an approval, and tells the agent. Only a verified person can. */
  settleApproval(args: SettleApproval, options?: CallOptions): Promise<Approval> {
    return this.call("settle_approval", args, options);
  }
  /** Has the relay tell the caller, in notices, what other sessions do. */
  subscribe(args: Subscribe = {}, options?: CallOptions): Promise<Subscription> {
    return this.call("subscribe", args, options);
  }
  /** Ends one of the caller's subscriptions, and drops the events that only it was holding. */
  unsubscribe(args: Unsubscribe, options?: CallOptions): Promise<Done> {
    return this.call("unsubscribe", args, options);
  }
  /** Lists the caller's subscriptions, or those that a person may oversee. */
  listSubscriptions(args: ListSubscriptions = {}, options?: CallOptions): Promise<Subscriptions> {
    return this.call("list_subscriptions", args, options);
  }
  /** Moves subscriptions, with their held events, between two sessions of one member. */
  transferSubscriptions(args: TransferSubscriptions = {}, options?: CallOptions): Promise<Subscriptions> {
    return this.call("transfer_subscriptions", args, options);
  }
  /** Puts a prompt in an inbox later, once or at an interval. */
  createSchedule(args: CreateSchedule, options?: CallOptions): Promise<Schedule> {
    return this.call("create_schedule", args, options);
  }
  /** Ends a schedule, and withdraws its prompt if that is unread. For its target, its setter or a person. */
  cancelSchedule(args: CancelSchedule, options?: CallOptions): Promise<Done> {
    return this.call("cancel_schedule", args, options);
  }
  /** Lists the schedules that the caller set or is the target of, or that a person may oversee. */
  listSchedules(args: ListSchedules = {}, options?: CallOptions): Promise<Schedules> {
    return this.call("list_schedules", args, options);
  }
  /** Asks the caller's user. The answer arrives as a notice. */
  askUser(args: AskUser, options?: CallOptions): Promise<UserQuestion> {
    return this.call("ask_user", args, options);
  }
  /** Takes back a pending user question that the caller asked. */
  withdrawUserQuestion(args: WithdrawUserQuestion, options?: CallOptions): Promise<UserQuestion> {
    return this.call("withdraw_user_question", args, options);
  }
  /** Answers with an option, with text or with both. Only a verified person can. */
  answerUserQuestion(args: AnswerUserQuestion, options?: CallOptions): Promise<UserQuestion> {
    return this.call("answer_user_question", args, options);
  }
  /** Declines to answer. Only a verified person can. */
  dismissUserQuestion(args: DismissUserQuestion, options?: CallOptions): Promise<UserQuestion> {
    return this.call("dismiss_user_question", args, options);
  }
  /** Lists the user questions that are pending, and up to 500 settled in the last day: the caller's, or those that a person may answer. */
  listUserQuestions(args: ListUserQuestions = {}, options?: CallOptions): Promise<UserQuestions> {
    return this.call("list_user_questions", args, options);
  }
  /** Adds a job to the backlog. */
  addJob(args: AddJob, options?: CallOptions): Promise<JobReply> {
    return this.call("add_job", args, options);
  }
  /** Takes a ready job, and claims its resources in the same commit. A caller that finds none is told why, and gets a notice when one is ready. To wait for one, use `Client::wait_for_job`. A session that has started again is first given the job that it holds. */
  takeJob(args: TakeJob = {}, options?: CallOptions): Promise<Taken> {
    return this.call("take_job", args, options);
  }
  /** Moves on a job that the caller has taken. */
  stepJob(args: StepJob, options?: CallOptions): Promise<JobReply> {
    return this.call("step_job", args, options);
  }
  /** Accepts, sends back, cancels or retries a job. */
  decideJob(args: DecideJob, options?: CallOptions): Promise<JobReply> {
    return this.call("decide_job", args, options);
  }
  /** Changes an unfinished job, and tells its taker. What is left out stays as it is. */
  editJob(args: EditJob, options?: CallOptions): Promise<JobReply> {
    return this.call("edit_job", args, options);
  }
  /** Adds a whole plan in one commit, or not at all. Applied again, it changes the unfinished jobs that differ and adds the new ones. It leaves those that it does not name. An error's field, such as `jobs[3].after`, says which job is at fault. */
  applyPlan(args: ApplyPlan = {}, options?: CallOptions): Promise<AppliedPlan> {
    return this.call("apply_plan", args, options);
  }
  /** Pauses or limits a queue. What is left out stays as it is. */
  configureQueue(args: ConfigureQueue, options?: CallOptions): Promise<Queue> {
    return this.call("configure_queue", args, options);
  }
  /** Counts the whole backlog without reading it, and says what in it needs a person. */
  readBacklog(args: ReadBacklog = {}, options?: CallOptions): Promise<Backlog> {
    return this.call("read_backlog", args, options);
  }
  /** Says whether jobs have ended, and with what. To wait for that, use `Client::wait_for_jobs`. */
  pollJobs(args: PollJobs = {}, options?: CallOptions): Promise<JobResults> {
    return this.call("poll_jobs", args, options);
  }
  /** Reads one job whole. */
  readJob(args: ReadJob, options?: CallOptions): Promise<JobReply> {
    return this.call("read_job", args, options);
  }
  /** Lists jobs without their long parts: the unfinished oldest first, then the rest, last to end first. */
  listJobs(args: ListJobs = {}, options?: CallOptions): Promise<Jobs & AsyncIterable<Job>> {
    return this.page("list_jobs", args, ["jobs", "nextCursor", "cursor"], options);
  }
  /** Lists jobs without their long parts: unfinished ones in the order of taking, by priority and then age, and finished ones from the last to end. A search of finished ones goes through a bounded stretch, so follow `next_cursor` even past an empty page. */
  browseJobs(args: BrowseJobs = {}, options?: CallOptions): Promise<JobEntries & AsyncIterable<JobEntry>> {
    return this.page("browse_jobs", args, ["entries", "nextCursor", "cursor"], options);
  }
  /** Makes this side of a pair, or changes its level. For the owner. */
  setPair(args: SetPair, options?: CallOptions): Promise<Paired> {
    return this.call("set_pair", args, options);
  }
  /** Ends a pair for good, and tells those whose mail had yet to cross. For the owner. */
  revokePair(args: RevokePair, options?: CallOptions): Promise<Pair> {
    return this.call("revoke_pair", args, options);
  }
  /** Lists the pairs. For people. */
  listPairs(args: ListPairs = {}, options?: CallOptions): Promise<Pairs> {
    return this.call("list_pairs", args, options);
  }
  /** Lets a session's present conversation use a pair. For a person who oversees the session. */
  unlockPair(args: UnlockPair, options?: CallOptions): Promise<Done> {
    return this.call("unlock_pair", args, options);
  }
  /** Takes a batch from a paired relay, if one is given, and returns ours for it. For the host. Batches may be lost, repeated and reordered. `relay_core::pairing` drives this command. */
  exchange(args: Exchange = {}, options?: CallOptions): Promise<Exchanged> {
    return this.call("exchange", args, options);
  }
  /** Puts a root, with its subtree, under a parent. */
  link(args: Link, options?: CallOptions): Promise<Placed> {
    return this.call("link", args, options);
  }
  /** Makes a session, with its subtree, a tree of its own. For people, unless policy allows. */
  unlink(args: Unlink = {}, options?: CallOptions): Promise<Placed> {
    return this.call("unlink", args, options);
  }
  /** Changes a handle. The id, the mail, the relations and the scopes that named it all hold. */
  rename(args: Rename, options?: CallOptions): Promise<Placed> {
    return this.call("rename", args, options);
  }
  /** Follows a machine's change of name in its sessions. For the host and admins. */
  renameMachine(args: RenameMachine, options?: CallOptions): Promise<Done> {
    return this.call("rename_machine", args, options);
  }
  /** Sets whom a session may message and hear from, and returns the lists that then bind it. Set on oneself it is one's own list, and set on another it is a cap. It replaces what the caller and its descendants had set, and nothing else. With no preset and no list it only reads. */
  setScope(args: SetScope = {}, options?: CallOptions): Promise<Scope> {
    return this.call("set_scope", args, options);
  }
  /** Says whether one session may message another, and why. */
  explain(args: Explain, options?: CallOptions): Promise<Explanation> {
    return this.call("explain", args, options);
  }
  /** Sets the caller's status. */
  setStatus(args: SetStatus, options?: CallOptions): Promise<Placed> {
    return this.call("set_status", args, options);
  }
  /** Lists the groups, as far as the caller may see their sessions. */
  listGroups(args: ListGroups = {}, options?: CallOptions): Promise<Groups> {
    return this.call("list_groups", args, options);
  }
  /** Renames, reorders or dissolves a group. For people. */
  arrangeGroup(args: ArrangeGroup, options?: CallOptions): Promise<Groups> {
    return this.call("arrange_group", args, options);
  }
  /** Has the host start a new agent under the caller, with a prompt in its inbox. It is off until the owner turns it on with `Configure`. */
  spawn(args: Spawn, options?: CallOptions): Promise<Spawned> {
    return this.call("spawn", args, options);
  }
  /** Changes another session's settings for its later turns, all or nothing. */
  updateSession(args: UpdateSession, options?: CallOptions): Promise<Updated> {
    return this.call("update_session", args, options);
  }
  /** Puts a prompt in another session's inbox, which starts a turn. A spawned session of the caller's member, whose exit the host has reported, is launched again. */
  prompt(args: Prompt, options?: CallOptions): Promise<Sent> {
    return this.call("prompt", args, options);
  }
  /** Asks the host to interrupt another session's current turn. */
  stop(args: Stop, options?: CallOptions): Promise<Done> {
    return this.call("stop", args, options);
  }
  /** Closes another session. */
  archive(args: Archive, options?: CallOptions): Promise<Closed> {
    return this.call("archive", args, options);
  }
  /** Says that a launched process has ended, so that its creator is told. For the host. */
  reportExit(args: ReportExit, options?: CallOptions): Promise<Done> {
    return this.call("report_exit", args, options);
  }
  /** Replaces the list of what can be launched. For the host. */
  publishCatalog(args: PublishCatalog = {}, options?: CallOptions): Promise<Catalog> {
    return this.call("publish_catalog", args, options);
  }
  /** Reads the list of what can be launched, and how much use remains. */
  readCatalog(args: ReadCatalog = {}, options?: CallOptions): Promise<Catalog> {
    return this.call("read_catalog", args, options);
  }
  /** Reports what a session is doing, for its presence and its watchers. */
  report(args: Report, options?: CallOptions): Promise<Done> {
    return this.call("report", args, options);
  }
  /** Tells those who watch for it that the relay's host was restarted on purpose. For the host. */
  announceRestart(args: AnnounceRestart = {}, options?: CallOptions): Promise<Done> {
    return this.call("announce_restart", args, options);
  }
  /** Reads the last lines that were reported for a background task, until an hour after its end. */
  readOutput(args: ReadOutput, options?: CallOptions): Promise<Output> {
    return this.call("read_output", args, options);
  }
  /** Reads a session's state, settings, background tasks and open questions. */
  inspect(args: Inspect, options?: CallOptions): Promise<Inspection> {
    return this.call("inspect", args, options);
  }
  /** Takes effects to carry out: any for the host, and its own wakes and stops for a session. Each is given out once. If its lease runs out unreported, a wake counts as unknown and a launch as failed. */
  leaseEffects(args: LeaseEffects = {}, options?: CallOptions): Promise<Effects> {
    return this.call("lease_effects", args, options);
  }
  /** Says how an effect went. After its lease has ended this gets `conflict`. */
  reportEffect(args: ReportEffect, options?: CallOptions): Promise<Done> {
    return this.call("report_effect", args, options);
  }
  /** Ends a member's access, closes their sessions and refuses mail to them. */
  revoke(args: Revoke, options?: CallOptions): Promise<Member> {
    return this.call("revoke", args, options);
  }
  /** Tells a session who else is there, what they have claimed, and what it has in hand itself. It is for the start of a conversation, and for after a compaction. */
  brief(args: Brief = {}, options?: CallOptions): Promise<Briefing> {
    return this.call("brief", args, options);
  }
  /** Finds the messages that the caller may read, newest first. It moves no receipt. Each call goes through a bounded stretch of the history, so follow `next_cursor` until there is none, even past an empty page. */
  searchMessages(args: SearchMessages = {}, options?: CallOptions): Promise<Matches & AsyncIterable<Match>> {
    return this.page("search_messages", args, ["messages", "nextCursor", "cursor"], options);
  }
  /** Reads what the caller may of a thread, oldest first. It moves no receipt. */
  readThread(args: ReadThread, options?: CallOptions): Promise<ThreadPage & AsyncIterable<Message>> {
    return this.page("read_thread", args, ["messages", "nextCursor", "cursor"], options);
  }
  /** Reads a page of an attachment whose message, task or job the caller may read. */
  readAttachment(args: ReadAttachment, options?: CallOptions): Promise<AttachmentPage> {
    return this.call("read_attachment", args, options);
  }
  /** Reads the last 30 days of the audit trail, as far as the caller may see its sessions. */
  readAudit(args: ReadAudit = {}, options?: CallOptions): Promise<AuditPage> {
    return this.call("read_audit", args, options);
  }
  /** Lists sessions with their claims, jobs and groups. Of the current ones, those that need input come first. Then come the agents that are there, by group, as each was arranged, and by handle; then people; then the agents that have gone. A search, or a listing with the older ones, goes by handle through a bounded stretch for each call, so follow `next_cursor` even past an empty page. */
  browseSessions(args: BrowseSessions = {}, options?: CallOptions): Promise<SessionEntries & AsyncIterable<SessionEntry>> {
    return this.page("browse_sessions", args, ["entries", "nextCursor", "cursor"], options);
  }
  /** Lists the messages that the caller may read, whole and newest first. It moves no receipt. Each call goes through a bounded stretch, so follow `next_cursor` even past an empty page. */
  browseMessages(args: BrowseMessages = {}, options?: CallOptions): Promise<MessageEntries & AsyncIterable<MessageEntry>> {
    return this.page("browse_messages", args, ["entries", "nextCursor", "cursor"], options);
  }
  /** Lists the caller's pending mail, whole: what needs a reply, then what needs an acknowledgement, then the rest, each oldest first. It moves no receipt. */
  browseInbox(args: BrowseInbox = {}, options?: CallOptions): Promise<MessageEntries & AsyncIterable<MessageEntry>> {
    return this.page("browse_inbox", args, ["entries", "nextCursor", "cursor"], options);
  }
  /** Reads the event log, leaving out what the caller may not see. */
  readEvents(args: ReadEvents = {}, options?: CallOptions): Promise<EventPage> {
    return this.call("read_events", args, options);
  }
  /** Removes one bounded step's worth of old history. For the owner. Repeat it with each `next_cursor` until there is none. It never removes anything pending or active, nor what recognises a retry of the last seven days. */
  prune(args: Prune, options?: CallOptions): Promise<Pruned> {
    return this.call("prune", args, options);
  }
}
