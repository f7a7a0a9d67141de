"""The backlog, tasks, sessions and routines show what a person needs, and take their decisions."""

import re

from playwright.sync_api import expect
from stage import card, delaying, press


def column(page, title):
    return page.get_by_role("region", name=title, exact=True).locator("article")


def take(stage, agent, *steps):
    job = stage.call(agent, "take_job")["job"]
    for step, words in steps:
        stage.call(agent, "step_job", job_id=job["id"], attempt=job["attempt"], step=step, **words)
    return job


def test_a_person_adds_sends_back_accepts_retries_and_cancels(stage):
    page = stage.visit(view="#view=board")
    for title in "Add the column", "Expose it", "Announce it":
        press(page, "Add a job")
        page.get_by_label("Title").fill(title)
        if title == "Add the column":
            page.get_by_label("Review the work").check()
        else:
            page.get_by_text("Comes after other jobs").click()
            page.locator("dialog details input").last.check()
        press(page, "Add")
        expect(page.get_by_role("article", name=title)).to_be_visible()
    expect(column(page, "Waiting").first).to_contain_text("Waits for Add the column")

    job = take(stage, "schema", ("progress", {"note": "Half way"}))
    expect(column(page, "Taken")).to_contain_text([re.compile("Held by schema.*Half way")])
    hand_in = {"job_id": job["id"], "attempt": 1, "step": "submit"}
    stage.call("schema", "step_job", **hand_in, evidence="It runs")
    expect(card(page, "inbox", "notice").first).to_contain_text('"Add the column" is submitted')
    press(column(page, "In review").filter(has_text="It runs"), "Send back")
    page.get_by_label("What should change").fill("Add an index")
    press(page.locator("dialog"), "Send back")
    expect(column(page, "Taken")).to_contain_text(["Add an index"])
    stage.call("schema", "step_job", **hand_in, evidence="Indexed")
    press(column(page, "In review").filter(has_text="Indexed"), "Accept")
    expect(column(page, "Done")).to_contain_text(["Add the column"])

    for agent in "api", "schema", "spare":
        take(stage, agent, ("fail", {"note": "No route"}))
    expect(column(page, "Stuck")).to_contain_text(["No route", "Announce it"])
    press(page, "Retry")
    expect(column(page, "Stuck")).to_have_count(0)
    press(column(page, "Ready"), "Expose it")
    page.reload()
    press(page, "Cancel")
    press(page, "Cancel the job")
    expect(page.locator("#board article")).to_contain_text("cancelled")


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


def test_a_jobs_title_can_be_typed_before_the_other_jobs_arrive(stage):
    first = stage.call(None, "add_job", title="Add the column")["job"]["id"]
    page = stage.visit(view="#view=board")
    with delaying(page, "list_jobs"):
        press(page, "Add a job")
        page.keyboard.type("Expose it")
    page.get_by_text("Comes after other jobs").click()
    page.get_by_role("checkbox", name="Add the column").check()
    expect(page.get_by_label("Title")).to_have_value("Expose it")
    press(page, "Add")
    expect(page.locator("dialog")).to_have_count(0)
    added = stage.call(None, "list_jobs", status="waiting")["jobs"]
    assert [(job["title"], job["after"]) for job in added] == [("Expose it", [first])]
