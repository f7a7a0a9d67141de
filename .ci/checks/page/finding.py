"""Everything can be found, however much has happened since, and the first screen costs the same."""

import os
import re

from playwright.sync_api import expect
from stage import card, control, press


def test_an_old_session_is_found_with_its_claim_and_group(stage):
    stage.enrol("Quiet Bo")
    stage.call("zeta", "acquire_claim", resource="src/ledger/**", reason="Rounding")
    stage.call("zeta", "set_status", state="blocked", note="Needs a decision on cents")
    stage.call(None, "update_session", session="zeta", group="Billing")
    stage.many(300, lambda number: stage.open(f"agent-{number}"))
    page = stage.visit()
    expect(page.get_by_label("To", exact=True)).to_contain_text("To Quiet Bo")
    for words in "zeta", "ledger", "CENTS", "billing", "rounding blocked":
        page.get_by_label("Search sessions").fill("nothing like it")
        expect(page.get_by_text("No session matches")).to_be_visible()
        page.get_by_label("Search sessions").fill(words)
        expect(page.locator("#sessions article")).to_contain_text(["file:src/ledger/**"])
        expect(page.get_by_role("heading", name="Billing")).to_be_visible()
    page.get_by_label("Search sessions").fill("")
    expect(page.locator("#sessions article")).to_have_count(30)
    press(page, "Show more sessions")
    expect(page.locator("#sessions article")).to_have_count(90)


def test_old_messages_are_found_by_word_session_and_thread(stage):
    stage.open("auth", "schema", "docs")
    stage.many(39, lambda number: stage.send("auth", "schema", f"Early {number}"))
    asked = stage.send("auth", "docs", "Is the quokka documented?", "question")
    stage.call("docs", "answer", question_id=asked, answer="Not yet.")
    stage.many(590, lambda number: stage.send("auth", "schema", f"Late {number}"))
    page = stage.visit()
    articles = page.locator("#conversation article")
    page.get_by_label("Search messages").fill("QUOKKA")
    expect(articles).to_have_count(1)
    press(articles, "Thread")
    expect(articles).to_contain_text(["quokka", "Not yet."])
    page.reload()
    expect(articles).to_have_count(2)
    page.go_back()
    expect(page.get_by_label("Search messages")).to_have_value("QUOKKA")
    press(card(page, "sessions", "docs"), "Mail")
    expect(page.locator(".chip")).to_contain_text("With docs")
    expect(articles).to_contain_text(["quokka", "Not yet."])
    page.locator(".chip").click()
    for shown in range(30, 631, 30):
        expect(articles).to_have_count(shown)
        page.get_by_text("Show earlier messages").click()
    expect(articles).to_have_count(631)
    expect(page.get_by_text("Show earlier messages")).to_have_count(0)


def test_a_hits_thread_opens_at_the_hit_and_back_returns_to_the_place(stage):
    stage.open("schema")
    first = stage.send("auth", "schema", "The start")
    stage.send("auth", "schema", "Is the Quokka documented?", thread_id=first)
    stage.many(140, lambda number: stage.send("auth", "schema", f"Later {number}", thread_id=first))
    page = stage.visit(view="#q=quokka")
    hit = card(page, "conversation", "documented")
    expect(hit.locator("mark")).to_have_text("Quokka")
    press(hit, "Thread")
    expect(page.locator("#conversation article")).to_have_count(142)
    expect(hit.locator("mark")).to_be_in_viewport()

    page.goto(f"{stage.url}#q=later")
    page.get_by_text("Show earlier messages").click()
    expect(page.locator("#conversation article")).to_have_count(60)
    seq = page.locator("#conversation article").nth(10).get_attribute("data-seq")
    read = page.locator(f"[data-seq='{seq}']")
    read.evaluate("card => card.scrollIntoView({block: 'center'})")
    control(read, "Thread").hover()
    place = read.bounding_box()["y"]
    press(read, "Thread")
    expect(page.get_by_text("One thread")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("One thread")).to_be_hidden()
    expect(read).to_be_in_viewport()
    assert abs(read.bounding_box()["y"] - place) < 2, (read.bounding_box(), place)


def test_an_admin_who_is_demoted_no_longer_sees_other_peoples_mail(stage):
    bo = stage.enrol("Bo")
    stage.call(None, "set_role", member_id=bo["member"]["id"], role="admin")
    stage.open("docs")
    stage.send("auth", "docs", "Between us")
    stage.send("auth", None, "For everyone")
    page = stage.visit(bo)
    expect(page.locator("#conversation article")).to_have_count(2)
    stage.call(None, "set_role", member_id=bo["member"]["id"], role="member")
    expect(page.locator("#conversation article")).to_have_text([re.compile("For everyone")])


def test_a_member_sees_their_own_mail_behind_other_peoples(stage):
    bo = stage.enrol("Bo", "schema")
    stage.open("auth", "docs", "schema")
    stage.send("auth", "schema", "For Bo's agent")
    stage.many(200, lambda number: stage.send("auth", "docs", f"Not for Bo {number}"))
    expect(stage.visit(bo).locator("#conversation article")).to_have_text([re.compile("For Bo's agent")])


def test_the_owner_sees_colleagues_closed_sessions(stage):
    bo = stage.enrol("Bo", "schema")
    stage.open("auth", "schema")
    for agent in "auth", "schema":
        stage.call(agent, "close")
    for member, closed in (None, 2), (bo, 1):
        page = stage.visit(member)
        page.get_by_label("Older and closed").check()
        expect(card(page, "sessions", "closed")).to_have_count(closed)


def first_screen(stage, sessions, messages):
    """The requests and the bytes of a reload of the overview and of the messages, for the owner and for a member."""
    stage.serve()
    bo = stage.enrol("Bo", "own")
    stage.open("own")
    stage.many(sessions, lambda number: stage.call(f"agent-{number}", "check", task=f"Work on part {number}"))
    stage.send("agent-0", "own", "The first of all")
    agents = [f"agent-{number}" for number in range(sessions)]
    stage.many(messages, lambda n: stage.send(agents[n % sessions], agents[(n + 1) % sessions], f"{n} " + "x" * 195))
    plan = [{"key": agent, "title": f"The part of {agent}"} for agent in agents[:1_000]]
    stage.call(None, "apply_plan", jobs=plan)
    spend = ("progress", {"usage": {"cost": 1}})
    stage.many(len(plan), lambda number: stage.take(agents[number], agents[number], spend))
    costs = []
    for member, view, lists in [
        (None, "", {"#at-work li": 20}),
        (None, "#view=messages", {"#conversation article": 30, "#sessions article": 30}),
        (bo, "#view=messages", {"#conversation article": 1, "#sessions article": 30}),
    ]:
        page = stage.visit(member, view)
        page.wait_for_timeout(500)
        page.reload()
        for selector, count in lists.items():
            expect(page.locator(selector)).to_have_count(count)
        expect(page.get_by_text("Loading…")).to_have_count(0)
        page.wait_for_timeout(1_000)
        loads = page.evaluate("performance.getEntriesByType('resource').map(it => [it.name, it.encodedBodySize])")
        loads = [(name, size) for name, size in loads if "icon.svg" not in name and "/events" not in name]
        data = sum(size for name, size in loads if "/room/" not in name)
        costs.append((len(loads), data, sum(size for _, size in loads)))
    page = stage.visit(view="#q=first+of+all")
    expect(card(page, "conversation", "The first of all")).to_be_visible(timeout=60_000)
    print(f"{sessions} sessions, {messages} messages: (requests, bytes of data, all bytes) {costs}")
    return costs


def test_the_first_screen_costs_the_same_for_a_large_team(stage):
    small = first_screen(stage, 50, 1_000)
    large = first_screen(stage, *((5_000, 100_000) if os.environ["SCALE"] == "full" else (500, 5_000)))
    for (requests, data, _), (more_requests, more_data, _) in zip(small, large, strict=True):
        assert more_requests == requests and 0 < more_data <= 2 * data


def test_a_link_changes_the_view_before_the_next_key_can_arrive(stage):
    page = stage.visit(view="#view=messages")
    follow = """async (link) => {
        link.click();
        await null;
        return link.getAttribute("aria-current");
    }"""
    assert page.get_by_role("link", name="Sessions", exact=True).evaluate(follow) == "page"
