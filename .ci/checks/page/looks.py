"""Every view, light and dark, wide and at 320 px: what axe finds, what fits, and the keyboard."""

import os
from pathlib import Path

from playwright.sync_api import expect
from reading import DIFF
from stage import card, control, press
from work import take


def fill(stage):
    """A small team at work."""
    stage.enrol("Bo", "schema")
    stage.call("auth", "check", task="Split the auth module into sessions and tokens")
    stage.call("auth", "acquire_claim", resource="src/auth/**", reason="Moving token refresh")
    stage.call("schema", "check", task="Migrate orders to the tenant schema")
    stage.call("docs", "check", task="Rewrite the sign-in guide")
    for agent in "auth", "docs":
        stage.call(None, "update_session", session=agent, group="Sign-in")
    stage.enrol("Cy", inviter="auth")
    stage.call(None, "acknowledge", event_ids=[it["id"] for it in stage.inbox(None)])
    jobs = [
        stage.call(None, "add_job", title=title, review=title.startswith("Backfill"), criteria="The tests pass")["job"]
        for title in ("Add tenant_id", "Backfill old orders", "Scope the queries", "Index the column")
    ]
    stage.call(None, "add_job", title="Drop the old column", after=[jobs[1]["id"], jobs[2]["id"]])
    take(stage, "schema", ("submit", {"evidence": "Migration 0042 runs"}))
    take(stage, "schema", ("submit", {"evidence": "1.2 million rows, none left null"}))
    take(stage, "auth", ("progress", {"note": "Orders done, invoices next"}))
    offer = {"objective": "Document token refresh", "criteria": "The example runs", "note": "Over to you."}
    stage.call("auth", "create_task", to={"session": "docs"}, **offer)
    stage.call("docs", "create_schedule", text="Rebuild the guide", every_minutes=1_440)
    asked = stage.send("auth", "schema", "Is `tenant_id` nullable once your migration has run?", "question")
    answer = "**No.** It is backfilled first:\n\n```sql\nALTER TABLE orders ALTER tenant_id SET NOT NULL;\n```"
    stage.call("schema", "answer", question_id=asked, answer=answer, attachments=[{"name": "fix.diff", "text": DIFF}])
    stage.call(None, "configure", spawning=True)
    stage.refusal("auth", "spawn", text="Test token refresh", title="Refresh tests")
    stage.call("auth", "ask_user", question="How long should a refresh token live?", options=["7 days", "30 days"])
    return jobs[1]["id"]


def examine(stage, page, name):
    expect(page.get_by_text("Loading…")).to_have_count(0)
    page.wait_for_timeout(650)
    page.screenshot(path=stage.folder / f"{name}.png")
    results = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [it for it in results if it["impact"] in ("serious", "critical")]
    assert not serious, (name, [(it["id"], it["nodes"][0]["html"], it["nodes"][0]["failureSummary"]) for it in serious])
    too_wide = "[document.documentElement, ...document.querySelectorAll('.scroll, .bar, nav, dialog')]"
    assert page.evaluate(f"{too_wide}.every(it => it.scrollWidth <= it.clientWidth)"), name


def test_every_view_is_accessible_and_fits(stage):
    job = fill(stage)
    views = {name: f"view={name}" for name in ("board", "tasks", "routines", "members")}
    views |= {"job": f"view=board&job={job}", "messages": ""}
    for scheme in "light", "dark":
        for width, height, more in (1360, 820, {}), (320, 640, {"sessions": "view=sessions", "inbox": "view=inbox"}):
            page = stage.visit(viewport={"width": width, "height": height}, color_scheme=scheme)
            page.evaluate(Path(os.environ["AXE"]).read_text())
            for name, view in (views | more).items():
                page.goto(f"{stage.url}#{view}")
                if name == "messages":
                    page.get_by_text("fix.diff").click()
                examine(stage, page, f"view-{name}-{width}-{scheme}")
                if width == 320:
                    controls = "[...document.querySelectorAll('button, select, nav a, a.quiet')]"
                    heights = page.evaluate(f"{controls}.map(it => it.offsetHeight).filter(Boolean)")
                    assert min(heights) >= 44, name
            expect(control(page, "Ana")).to_be_in_viewport(ratio=1)
            page.goto(f"{stage.url}#view=board")
            press(page, "Add a job")
            examine(stage, page, f"view-dialog-{width}-{scheme}")


def test_a_notice_on_a_phone_shows_words_and_no_id(stage):
    fill(stage)
    page = stage.visit(viewport={"width": 320, "height": 640})
    gist = page.locator(".notice .gist", has_text="offers it")
    assert "tsk_" not in gist.text_content() and gist.bounding_box()["width"] > 180


def tab_to(page, target):
    for _ in range(80):
        if target.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("Tab never gets there")


def test_it_works_from_the_keyboard_and_dismissing_keeps_the_focus(stage):
    fill(stage)
    for text in "First note", "Second note":
        stage.send("docs", stage.me, text)
    page = stage.visit()
    for target, outcome in [
        (control(page, "Approve"), page.get_by_text("Settled lately (1)")),
        (control(page, "30 days"), page.get_by_text("Settled lately (2)")),
        (control(card(page, "inbox", "First note"), "Dismiss"), page.locator("article:focus", has_text="Second note")),
        (control(page, "Backlog"), page.get_by_text("Drop the old column")),
        (control(page, "Accept"), page.get_by_role("region", name="Done").get_by_text("Backfill old orders")),
        (control(card(page, "sessions", "Migrate orders"), "Write"), page.locator("#composer textarea:focus")),
    ]:
        tab_to(page, target)
        page.keyboard.press("Enter")
        expect(outcome).to_be_visible()
        expect(page.locator(":focus")).to_have_count(1)
    page.keyboard.type("All by keys")
    page.keyboard.press("Control+Enter")
    expect(card(page, "conversation", "All by keys")).to_contain_text("schema: queued")
