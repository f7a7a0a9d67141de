//! A morning's work that leaves a record in every table. A new kind of record needs a scene here.

use std::{ops::Deref, time::Duration};

use relay_core::{
    blocking::{Client, Relay, Workspace},
    host::ManualClock,
    port::Store,
    *,
};
use serde_json::Value;

use super::{Call, Calls, Exports, export, relay_on};
use crate::Outcome;

/// The one workspace that is not sound, since only damage sets a timer aside.
pub const TORN: &str = "torn";

/// Plays it on an empty store, in which `sql` runs statements.
pub(super) fn play(
    store: impl Store + Clone,
    sql: impl Fn(&str) -> Outcome,
) -> Outcome<(Exports, Calls)> {
    let clock = ManualClock::new("2027-01-04T09:00:00Z".parse()?);
    let relay = set_a_timer_aside(store, &clock, sql)?;
    // A lone agent's workspace has yet to materialise.
    relay.workspace("lone")?.open(Open::new("codex", "thread-0").focus("Fix a typo"))?;

    let mut story = Story::new(relay.workspace("shop")?)?;
    story.members()?;
    story.guest()?;
    story.mail()?;
    story.work()?;
    story.backlog()?;
    story.team()?;
    story.pair(&relay.workspace("rack")?)?;
    story.attention()?;
    story.overview();

    // Whatever draws a new id comes last, since a later version may draw another.
    story.calls.sort_by_key(|call| call.reply.is_none());
    let calls = Calls { at: relay.as_async().clock().now(), calls: story.calls };
    Ok((export(&relay)?, calls))
}

fn set_a_timer_aside(
    store: impl Store + Clone,
    clock: &ManualClock,
    sql: impl Fn(&str) -> Outcome,
) -> Outcome<Relay> {
    let team = relay_on(store.clone(), clock, 1).workspace(TORN)?;
    team.call(Enrol::new("guest"))?;
    team.open(Open::new("codex", "thread-0"))?.call(AcquireClaim::new("a").lease_seconds(60))?;
    sql("UPDATE timers SET body = 'torn' WHERE name LIKE 'claims/%'")?;
    clock.advance(Duration::from_secs(60));

    // The first relay has the timer in its cache.
    let relay = relay_on(store, clock, 2);
    relay.workspace(TORN)?.attach(Open::new("codex", "thread-0"))?.call(ReleaseClaim::new("a"))?;
    Ok(relay)
}

/// A client, with the secrets that a later program needs to call as it.
#[derive(Clone)]
struct Caller {
    client: Client,
    token: Option<Secret>,
    key: Option<Secret>,
}

impl Caller {
    fn with_token(team: &Workspace, token: Option<Secret>) -> Outcome<Self> {
        let token = token.ok_or("no token was issued")?;
        Ok(Self { client: team.with_token(&token), token: Some(token), key: None })
    }

    fn open(&self, open: Open) -> Outcome<Self> {
        let key = self.call(open.keyed(true))?.session_key.ok_or("no key was issued")?;
        Ok(Self { client: self.with_key(&key), token: self.token.clone(), key: Some(key) })
    }

    fn seek_approval(&self, command: impl Command) -> Outcome<ApprovalId> {
        let refusal = self.call(command).err().ok_or("no approval was needed")?;
        Ok(refusal.details().approval_id.clone().ok_or(refusal)?)
    }

    fn later(&self, request: impl Into<Request>) -> Call {
        let token = self.token.clone();
        let key = self.key.clone();
        Call { workspace: "shop".to_owned(), token, key, request: request.into(), reply: None }
    }

    /// A later call whose reply must be what it is now.
    fn recall(&self, request: impl Into<Request>) -> Call {
        Call { reply: Some(Value::Null), ..self.later(request) }
    }
}

impl Deref for Caller {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

struct Story {
    team: Workspace,
    host: Caller,
    owner: Caller,
    agents: Caller,
    auth: Caller,
    schema: Caller,
    calls: Vec<Call>,
}

impl Story {
    fn new(team: Workspace) -> Outcome<Self> {
        let host = Caller { client: team.as_host(), token: None, key: None };
        let tokens = team.call(Enrol::new("owner").role(Role::Owner).tokens(true))?;
        let owner = Caller::with_token(&team, tokens.person_token)?;
        let agents = Caller::with_token(&team, tokens.agent_token)?;
        let auth = Open::new("codex", "thread-1").handle("auth").focus("Split the auth module");
        let auth = auth.checkout("shop").branch("main").process(Process::new("laptop", 41, 7));
        let auth = agents.open(auth.enforces_claims(true))?;
        let schema = agents.open(Open::new("claude", "chat-1").handle("schema"))?;
        Ok(Self { team, host, owner, agents, auth, schema, calls: Vec::new() })
    }

    fn members(&mut self) -> Outcome {
        let Self { team, host, owner, agents, calls, .. } = self;
        owner.call(Configure::new().spawning(true).retention_seconds(30 * 86_400))?;
        let zoe = team.call(Enrol::new("Zoë").role(Role::Admin).tokens(true))?;
        owner.call(Revoke::new(team.call(Enrol::new("leaver"))?.member.id))?;
        let code = owner.call(Invite::new())?.code;

        let old = agents.call(Open::new("gemini", "run-1").handle("docs"))?;
        let heir = agents
            .open(Open::new("gemini", "run-2").handover(Handover::new("docs", old.generation)))?;
        heir.call(Handoff::new("Wrote the guide").remaining("The index").to(["auth"]).close(true))?;

        calls.push(Caller::with_token(team, zoe.person_token)?.recall(Identify::new()));
        calls.push(host.later(Redeem::new(code, "newcomer")));
        Ok(())
    }

    /// Someone who has joined by an invitation, and whose agent has used up an approval.
    fn guest(&mut self) -> Outcome {
        let Self { team, host, owner, calls, .. } = self;
        let redeem = Redeem::new(owner.call(Invite::new())?.code, "guest").request_id("r1");
        let agents = Caller::with_token(team, team.call(redeem.clone())?.agent_token)?;
        let helper = agents.open(Open::new("pi", "run-3").handle("helper"))?;
        let link = Link::new("auth");
        owner.call(SettleApproval::new(helper.seek_approval(link.clone())?, true))?;
        helper.call(link)?;

        calls.push(host.later(redeem));
        Ok(())
    }

    fn mail(&mut self) -> Outcome {
        let Self { team, auth, schema, calls, .. } = self;
        auth.call(Select::new("schema"))?;
        let settled = auth.call(Ask::new("schema", "Is tenant_id nullable?"))?.message_id;
        schema.call(Check::new())?;
        schema.call(Answer::new(&settled, "No.").artifacts(["migrations/41.sql"]))?;
        auth.call(Withdraw::new(auth.call(Ask::new("schema", "Never mind"))?.message_id))?;
        let first = auth.call(Post::decision("Tabs").subject("Indentation"))?.message_id;
        schema.call(Post::decision("Spaces").supersedes([first]))?;

        schema.call(HoldWaker::new())?;
        let ask =
            Ask::new("schema", "Größe?\n\"語\" it's \\ 🦀").ttl_seconds(3_600).request_id("q1");
        let open = auth.call(ask.clone())?.message_id;
        for wake in team.call(LeaseEffects::new())?.effects {
            team.call(wake.report(EffectOutcome::Failed))?;
        }

        calls.push(auth.recall(ask));
        calls.push(auth.recall(ReadMessage::new(settled).peek(true)));
        calls.push(schema.recall(Check::new().peek(true)));
        calls.push(schema.later(Answer::new(open, "Groß")));
        Ok(())
    }

    fn work(&mut self) -> Outcome {
        let Self { auth, schema, calls, .. } = self;
        auth.call(
            SetIntent::new("Moving the login").mode(IntentMode::Edit).resources(["src/a.rs"]),
        )?;
        auth.call(AcquireClaim::new("src/auth/**").reason("Moving files"))?;
        auth.call(ReportEdits::new("shop-on-desk").resources(["README.md"]))?;
        let offer = CreateTask::new("schema", "Index tenant_id", "Login uses it", "Login is slow");
        let offer = offer.request_id("t1");
        let task = auth.call(offer.clone())?.task;
        let task = schema.call(task.step(Step::Accept, "On it"))?.task;

        calls.push(auth.recall(offer));
        calls.push(auth.recall(ReadTask::new(&task.id)));
        calls.push(schema.later(task.step(Step::Submit, "Added").evidence("An index scan")));
        calls.push(auth.later(ReleaseClaim::new("src/auth/**")));
        Ok(())
    }

    fn backlog(&mut self) -> Outcome {
        let Self { host, owner, agents, auth, calls, .. } = self;
        let data = serde_json::json!({"ticket": 41, "share": 0.1});
        let worker =
            agents.open(Open::new("codex", "thread-3").handle("worker").data(data.clone()))?;
        let first = auth.call(AddJob::new("Add tenant_id").data(data.clone()))?.job.id;
        let second = AddJob::new("Scope logins").after([&first]).resources(["src/login/**"]);
        let second = auth.call(second.review(true).priority(1).criteria("Green"))?.job.id;
        let last = host.call(AddJob::new("Release").after([&second]).description("Tag it"))?.job.id;
        let take = || {
            worker
                .call(TakeJob::new())?
                .job
                .ok_or_else(|| Box::<dyn std::error::Error>::from("no job was ready"))
        };
        let submit = take()?.submit("It migrates").data(data).attachments([("fix.diff", "+語\n")]);
        let diff = worker.call(submit)?.job.attachments.remove(0).id;
        let progress = take()?.step(JobStep::Progress).note("Half way");
        let job = worker.call(progress.usage(Spend::new(1_200, 300, 0.25)))?.job;
        worker.call(TakeJob::new().queue("docs"))?;

        calls.extend([first, second, last].map(|id| owner.recall(ReadJob::new(id))));
        calls.push(auth.recall(ReadAttachment::new(diff)));
        calls.push(owner.recall(ReadSession::new("worker")));
        calls.push(worker.later(job.submit("Scoped")));
        Ok(())
    }

    fn team(&mut self) -> Outcome {
        let Self { team, host, owner, auth, schema, calls, .. } = self;
        team.call(PublishCatalog::new().providers([Provider::new("codex", ["small"])]))?;
        schema.call(Link::new("auth"))?;
        schema.call(SetStatus::new(WorkState::Working).note("Indexing"))?;
        owner.call(SetScope::new().session("schema").preset(Preset::Tree))?;

        let spawn = Spawn::new("Run the tests").provider("codex").model("small").title("Tests");
        owner.call(SettleApproval::new(auth.seek_approval(spawn.clone())?, true))?;
        let worker = auth.call(spawn)?.session_id;
        let effect = team.call(LeaseEffects::new().kinds([EffectKind::Launch]))?.effects.pop();
        let effect = effect.ok_or("no launch was leased")?;
        let pending = schema.seek_approval(Spawn::new("Profile it"))?;

        calls.push(owner.recall(Inspect::new(worker)));
        calls.push(host.later(effect.report(EffectOutcome::Done)));
        let grant = effect.launch.ok_or("a launch had no grant")?.grant;
        calls.push(host.later(Open::new("codex", "thread-2").grant(grant)));
        calls.push(owner.later(SettleApproval::new(pending, false)));
        Ok(())
    }

    /// Another workspace stands for the other relay, so the fixture has both sides.
    fn pair(&mut self, rack: &Workspace) -> Outcome {
        let Self { team, host, owner, auth, calls, .. } = self;
        rack.open(Open::new("codex", "thread-9").handle("tests"))?;
        let key = rack.call(SetPair::new("laptop", PairLevel::Prompt).key(true))?.key;
        let to_rack = Exchange::new().key(key.ok_or("the pair has no key")?);
        team.call(SetPair::new("rack", PairLevel::Read))?;
        team.call(UnlockPair::new("rack", "auth"))?;
        let ours = || team.call(Exchange::new().relay("rack")).map(|ours| ours.batch);
        let exchange = || {
            let theirs = rack.call(to_rack.clone().batch(ours()?))?.batch;
            team.call(Exchange::new().relay("rack").batch(theirs))
        };
        exchange().and_then(|_| exchange())?;
        auth.call(Ask::new("rack/tests", "Is main green?"))?;
        exchange()?;
        auth.call(Post::note("This has yet to cross").to(["rack/tests"]))?;

        calls.push(owner.recall(ListPairs::new()));
        calls.push(Call { workspace: "rack".to_owned(), ..host.later(to_rack.batch(ours()?)) });
        Ok(())
    }

    fn attention(&mut self) -> Outcome {
        let Self { owner, auth, schema, calls, .. } = self;
        let quiet = QuietHours::new("22:00", "07:00", "Europe/Berlin");
        let watch =
            Subscribe::new().sessions(["schema"]).heartbeat_minutes(1_440).quiet_hours(quiet);
        owner.call(SettleApproval::new(auth.seek_approval(watch.clone())?, true))?;
        auth.call(watch)?;
        schema.call(Report::new(Happening::TurnStarted))?;
        for (happening, text) in [
            (Happening::TaskStarted, "cargo test"),
            (Happening::TaskOutput, "12 passed"),
            (Happening::TaskFinished, "ok"),
        ] {
            schema.call(Report::new(happening).task_id("b1").text(text))?;
        }
        schema.call(Report::new(Happening::TurnEnded).text("Indexed"))?;
        auth.call(CreateSchedule::new("Look at CI").every_minutes(1_440).title("Daily"))?;
        let question = auth.call(AskUser::new("Drop the old table?").options(["Yes", "No"]))?;
        let pause = owner.call(Pause::new().reason("Lunch"))?.pause.ok_or("nothing was paused")?;

        calls.push(auth.recall(ReadOutput::new("schema", "b1")));
        calls.push(owner.later(AnswerUserQuestion::new(question.id).option("No")));
        calls.push(owner.later(Resume::new(pause.id)));
        Ok(())
    }

    /// Reads everything back. An export copies records undecoded, so only this shows a field
    /// that a later version no longer reads.
    fn overview(&mut self) {
        let Self { owner, auth, calls, .. } = self;
        calls.extend([
            owner.recall(ListMembers::new()),
            owner.recall(Discover::new().include_closed(true).include_inactive(true)),
            owner.recall(ListMessages::new().all(true)),
            owner.recall(ListClaims::new()),
            owner.recall(ListGroups::new()),
            owner.recall(ListApprovals::new()),
            owner.recall(ListUserQuestions::new()),
            owner.recall(ReadAudit::new()),
            owner.recall(ReadCatalog::new()),
            owner.recall(ReadEvents::new()),
            auth.recall(Check::new().peek(true)),
            auth.recall(ListSchedules::new()),
            auth.recall(ListSubscriptions::new()),
        ]);
    }
}
