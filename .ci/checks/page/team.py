"""A large team in the middle of a night's work, for the pictures."""

from reading import DIFF

AREAS = "orders invoices refunds logins coupons carts reviews stock shipping taxes search emails".split()
AREAS += (
    "exports webhooks wishlists payouts returns addresses ratings bundles gifts quotes alerts audits reports".split()
)
# Each area's jobs, with those that each comes after.
STEPS = {
    "Add tenant_id to {}": [],
    "Backfill old {}": [0],
    "Index {} by tenant": [0],
    "Scope the queries of {}": [1, 2],
    "Scope the API of {}": [3],
    "Cache {} for each tenant": [3],
    "Test that {} do not leak across tenants": [4, 5],
    "Document the new {} API": [4],
    "Load-test {}": [5],
    "Move the admin pages of {}": [4],
    "Drop the old columns of {}": [6, 8, 9],
    "Announce {}": [7, 10],
}
REVIEWED = 3


def plan():
    return [
        {
            "key": f"{area}-{at}",
            "title": title.format(area),
            "description": f"Every row of `{area}` belongs to one tenant. Keep the old reads working.",
            "criteria": "The tests pass",
            "after": [f"{area}-{earlier}" for earlier in after],
            "queue": "docs" if at in (7, 11) else "default",
            "priority": 1 if area == "logins" else 2,
            "review": at == REVIEWED and number % 4 == 3,
            "resources": [f"src/{area}/{at}/**"],
        }
        for number, area in enumerate(AREAS)
        for at, (title, after) in enumerate(STEPS.items())
    ]


def work_through(stage, number):
    """Each area has got as far as its number says, and its next job stands in one of several ways."""
    area, worker = AREAS[number], f"worker-{number + 1}"
    done = REVIEWED if number % 4 == 3 else number * 7 % 12
    usage = {"cost": 0.4 + number / 50, "tokens_in": 91_000, "tokens_out": 6_000}
    for at in range(done):
        stage.take(worker, f"{area}-{at}", ("submit", {"evidence": "214 tests pass", "usage": usage}))
    job = stage.take(worker, f"{area}-{done}", ("progress", {"note": "The model is done, and the handlers are next"}))
    stage.call(worker, "report", happening="user_prompt")
    diff = [{"name": "work.diff", "text": DIFF}]
    if number in (3, 7, 11):
        stage.step(worker, job, "submit", evidence="All 38 queries now filter by tenant", attachments=diff, usage=usage)
        stage.call(worker, "report", happening="turn_ended")
    if number == 3:
        stage.call(
            None, "decide_job", job_id=job, decision="revise", note="The password reset still reads every tenant."
        )
        stage.step(worker, job, "submit", evidence="The reset is scoped too, and tested", attachments=diff, usage=usage)
    if number == 4:
        question = {"question": "May a coupon be shared between tenants?", "options": ["Yes", "No"]}
        stage.step(worker, job, "block", **question)
    if number == 6:
        stage.step(worker, job, "fail", note="The fixture database does not start")
        for other in "auth", "docs":
            stage.take(other, job, ("fail", {"note": "The fixture database does not start"}))


def fill(stage):
    """300 jobs and 300 sessions. Returns the key of a job that is in review."""
    stage.enrol("Bo", "schema")
    stage.call("auth", "check", task="Split the auth module into sessions and tokens")
    stage.call("auth", "acquire_claim", resource="src/auth/**", reason="Moving token refresh")
    stage.call("schema", "check", task="Migrate orders to the tenant schema")
    stage.call("docs", "check", task="Rewrite the sign-in guide")
    for agent in "auth", "docs":
        stage.call(None, "update_session", session=agent, group="Sign-in")
    stage.enrol("Cy", inviter="auth")
    stage.call(None, "apply_plan", jobs=plan())
    stage.call(None, "configure_queue", queue="default", budget=150)
    stage.many(len(AREAS), lambda number: work_through(stage, number))
    stage.many(271, lambda number: stage.come_and_go(f"past-{number}"))
    stage.hook("deploy", "SessionStart", "UserPromptSubmit", "PermissionRequest")
    stage.call("deploy", "check", task="Roll the migration out to staging")
    while pending := stage.inbox(None):
        stage.call(None, "acknowledge", event_ids=[message["id"] for message in pending])
    talk(stage)
    return f"{AREAS[3]}-{REVIEWED}"


def talk(stage):
    offer = {"objective": "Document token refresh", "criteria": "The example runs", "note": "Over to you."}
    stage.call("auth", "create_task", to={"session": "docs"}, **offer)
    stage.call("docs", "create_schedule", text="Rebuild the guide", every_minutes=1_440)
    asked = stage.send("auth", "schema", "Is `tenant_id` nullable once your migration has run?", "question")
    answer = "**No.** It is backfilled first:\n\n```sql\nALTER TABLE orders ALTER tenant_id SET NOT NULL;\n```"
    stage.call("schema", "answer", question_id=asked, answer=answer, attachments=[{"name": "fix.diff", "text": DIFF}])
    stage.call(None, "configure", spawning=True)
    stage.refusal("auth", "spawn", text="Test token refresh", title="Refresh tests")
    stage.call("auth", "ask_user", question="How long should a refresh token live?", options=["7 days", "30 days"])
