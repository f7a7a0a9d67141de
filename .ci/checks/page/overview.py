"""The first screen says what needs a person, who is working on what, and how far the plan has got."""

import re

from playwright.sync_api import expect
from stage import card, press


def test_an_agents_line_follows_its_hooks(stage):
    stage.hook("auth", "SessionStart")
    overview, sessions = stage.visit(view=""), stage.visit(view="#view=sessions")
    for event, fields, state in [
        ("UserPromptSubmit", {"prompt": "Go"}, "working"),
        ("PermissionRequest", {"tool_name": "Bash"}, "needs input"),
        ("PostToolUse", {"tool_name": "Bash"}, "working"),
        ("Stop", {}, "idle"),
        ("UserPromptSubmit", {"prompt": "Go on"}, "working"),
        ("StopFailure", {"error": "rate_limit"}, "stopped"),
    ]:
        stage.hook("auth", event, **fields)
        expect(overview.locator("#at-work .state")).to_have_text(state)
        expect(sessions.locator("#sessions .state")).to_have_text(state)
    expect(overview.locator("#at-work")).to_contain_text("rate_limit")
    stage.hook("auth", "SessionEnd", reason="prompt_input_exit")
    expect(overview.get_by_text("No agent is here now")).to_be_visible()
    expect(sessions.locator("#sessions .state")).to_have_text("ended")


def test_an_agent_in_a_long_quiet_turn_is_still_working(stage):
    # Presence turns idle after three heartbeats.
    stage.serve(limits="heartbeat_seconds = 1")
    stage.hook("auth", "SessionStart", "UserPromptSubmit")
    page = stage.visit(view="#view=sessions")
    for _ in range(100):
        if stage.call(None, "read_session", session="auth")["presence"] == "idle":
            break
        page.wait_for_timeout(300)
    else:
        raise AssertionError("its presence never turns idle")
    page.reload()
    expect(page.locator("#sessions .state")).to_have_text("working")


def test_the_ended_do_not_hide_the_live_and_one_that_needs_input_is_in_the_inbox(stage):
    stage.many(90, lambda number: stage.come_and_go(f"agent-{number}"))
    stage.hook("worker", "SessionStart", "UserPromptSubmit")
    stage.hook("zeta", "SessionStart", "UserPromptSubmit", "PermissionRequest")
    page = stage.visit()
    names = page.locator("#sessions article > .row > b")
    expect(names).to_have_count(30)
    assert names.all_text_contents()[:3] == ["zeta", "worker", "agent-0"]
    expect(card(page, "inbox", "zeta")).to_contain_text("needs input")
    expect(page).to_have_title("(1) shop · Relay")
    stage.hook("zeta", "PostToolUse", tool_name="Bash")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_an_urgent_question_is_first(stage):
    stage.refusal("auth", "subscribe", events=["relay_restarted"])
    stage.call("auth", "ask_user", question="When you have a moment")
    stage.call("docs", "ask_user", question="Production is down", urgency="now")
    cards = stage.visit(view="").locator("#inbox article")
    expect(cards).to_contain_text(["Production is down", "approval", "When you have a moment"])
    expect(cards.first).to_contain_text("Production is down")


def test_the_plan_counts_no_cancelled_job_as_done_and_leads_to_its_columns(stage):
    jobs = [stage.add(f"Part {number}") for number in range(4)]
    stage.take("auth", jobs[0], ("submit", {"evidence": "It runs", "usage": {"cost": 1.5, "tokens_in": 2_000}}))
    stage.take("docs", jobs[1])
    stage.call(None, "decide_job", job_id=jobs[2], decision="cancel")
    page = stage.visit(view="")
    expect(page.locator("#plan")).to_contain_text(re.compile("1 of 3 done.*cost 1.50 · 2K tokens"))
    expect(page.get_by_role("listitem", name="docs")).to_contain_text("Part 1")
    expect(page.locator("#lately")).to_contain_text("Part 0")
    press(page, "1 Done")
    expect(page.get_by_role("region", name="Done").locator("article")).to_contain_text(["Part 0"])
    press(page, "1 cancelled")
    expect(page.get_by_role("region", name="Cancelled").locator("article")).to_contain_text(["Part 2"])
