"""Tasks, sessions and routines show what a person needs, and take their decisions."""

import re
from datetime import datetime, timedelta, timezone

from playwright.sync_api import expect
from stage import card, control, delaying, press


def test_a_task_whose_peer_has_died_says_so_and_is_reassigned_or_cancelled(stage):
    stage.hook("docs", "SessionStart", "UserPromptSubmit")
    stage.open("spare")
    for objective in "First", "Second":
        offer = {"objective": objective, "criteria": "It runs", "note": "Yours"}
        task = stage.call("auth", "create_task", to={"session": "docs"}, **offer)["task"]["id"]
        stage.call("docs", "step_task", task_id=task, version=1, step="accept", note="On it")
    page = stage.visit(view="#view=tasks")
    states = page.locator("#tasks article > .row > .tag")
    expect(states).to_have_text(["working"] * 2)
    stage.kill("docs")
    expect(states).to_have_text(["docs has gone"] * 2)
    press(card(page, "tasks", "First"), "Reassign")
    page.get_by_label("Agent", exact=True).fill("spare")
    press(page.locator("dialog"), "Reassign")
    expect(card(page, "tasks", "First")).to_contain_text("offeredauthtospare")
    press(card(page, "tasks", "Second"), "Cancel")
    press(page, "Cancel the task")
    expect(states).to_have_text(["offered", "cancelled"])


def test_freeing_a_jobs_claim_warns_that_it_takes_the_job_away(stage):
    job = stage.take("auth", stage.add("Split the module", resources=["src/a.rs", "src/b.rs"]))
    page = stage.visit(view="#view=sessions")
    control(page, "Free…").first.click()
    expect(page.locator("dialog")).to_contain_text(re.compile("Take the job from auth.*Split the module"))
    assert stage.job(job)["status"] == "taken"
    press(page, "Take it away")
    expect(page.locator("#toast")).to_have_text("Took the job from auth, and freed all of its claims.")
    assert stage.job(job)["status"] == "ready"


def test_cancelling_a_schedule_withdraws_its_unread_prompt(stage):
    stage.open("auth")
    page = stage.visit(view="#view=routines")
    soon = (datetime.now(timezone.utc) + timedelta(seconds=5)).isoformat()
    stage.call("auth", "create_schedule", text="Deploy", at=soon, every_minutes=60)
    expect(card(page, "routines", "Deploy")).to_contain_text(re.compile("in (60m|1h)"))
    assert len(stage.inbox("auth")) == 1
    press(page, "Cancel")
    press(page, "Cancel it")
    expect(page.get_by_text("No prompt is scheduled")).to_be_visible()
    assert stage.inbox("auth") == []


def test_arranging_a_group_that_was_found_by_search_keeps_its_order(stage):
    for agent in "able", "baker", "charlie":
        stage.open(agent)
        stage.call(None, "update_session", session=agent, group="Crew")
    before = stage.call(None, "arrange_group", group="Crew", order=["charlie", "able", "baker"])["groups"][0][
        "sessions"
    ]
    page = stage.visit(view="#view=sessions&find=crew")
    press(page, "Arrange")
    expect(page.locator("dialog li")).to_contain_text(["charlie", "able", "baker"])
    press(page.locator("dialog li", has_text="baker"), "Move up")
    press(page, "Save")
    expect(page.locator("dialog")).to_have_count(0)
    assert stage.call(None, "list_groups")["groups"][0]["sessions"] == [before[0], before[2], before[1]]


def test_a_task_shows_why_it_was_sent_back_or_blocked_and_whose_word_is_whose(stage):
    stage.open("docs")
    page = stage.visit(view="#view=tasks")

    def play(objective, *steps):
        offer = {"objective": objective, "criteria": "It runs", "note": "Yours"}
        task = stage.call("auth", "create_task", to={"session": "docs"}, **offer)["task"]["id"]
        for version, (agent, step, note, evidence) in enumerate([("docs", "accept", "On it", None), *steps], 1):
            stage.call(agent, "step_task", task_id=task, version=version, step=step, note=note, evidence=evidence)
        return card(page, "tasks", objective)

    handed_in = ("docs", "submit", "Ready", "12 tests pass")
    expect(play("First", ("docs", "block", "No access", None))).to_contain_text("Blocked because No access")
    expect(play("Second", handed_in, ("auth", "revise", "Too short", None))).to_contain_text("back because Too short")
    completed = play("Third", handed_in, ("auth", "complete", "Good", "I read it"))
    expect(completed).to_contain_text(re.compile("unchecked 12 tests pass.*Coordinator's word I read it"))


def test_a_session_shows_a_blocked_intent_and_a_claims_reason_and_end(stage):
    stage.call("auth", "set_intent", summary="Move token refresh", mode="edit", state="blocked")
    stage.call("auth", "acquire_claim", resource="src/auth/**", reason="Splitting it", lease_seconds=7_200)
    session = card(stage.visit(), "sessions", "auth")
    expect(session).to_contain_text("Move token refresh blocked")
    expect(session).to_contain_text("Splitting it; ends in 2h")


def test_a_member_sees_the_schedule_that_their_agent_set_for_another_in_plain_words(stage):
    bo = stage.enrol("Bo", "schema")
    stage.open("auth", "schema")
    stage.call(None, "link", session="auth", parent="schema")
    stage.call("schema", "create_schedule", session="auth", text="Rerun the tests", every_minutes=10_080)
    assert stage.refusal("schema", "subscribe", sessions=["all"], events=["turn_end"]) == "approval_required"
    page = stage.visit(bo, "#view=routines")
    expect(card(page, "routines", "Rerun the tests")).to_contain_text("every week")
    press(page, "Overview")
    expect(page.locator("#inbox article")).to_contain_text("Wants to watch every session for: turn end.")


def test_the_list_keeps_the_arranged_order_while_agents_work(stage):
    for agent in "able", "baker", "charlie":
        stage.open(agent)
        stage.call(None, "update_session", session=agent, group="Crew")
    page = stage.visit()
    names = page.locator("#sessions article > .row > b")
    press(page, "Arrange")
    press(page.locator("dialog li", has_text="charlie"), "Move up")
    press(page, "Save")
    expect(names).to_have_text(["able", "charlie", "baker"])
    stage.call("baker", "check", task="Busy now")
    expect(card(page, "sessions", "Busy now")).to_be_visible()
    expect(names).to_have_text(["able", "charlie", "baker"])


def test_a_groups_name_can_be_typed_before_the_suggestions_arrive(stage):
    stage.open("auth", "docs")
    stage.call(None, "update_session", session="docs", group="Writers")
    page = stage.visit()
    with delaying(page, "list_groups"):
        press(card(page, "sessions", "auth"), "Group")
        page.keyboard.type("Sign")
    expect(page.locator("dialog option")).to_have_attribute("value", "Writers")
    page.keyboard.type("-in")
    expect(page.locator("dialog input")).to_have_value("Sign-in")
