"""Every view of a large team, light and dark, wide and at 320 px: what axe finds, what fits, and the keyboard."""

import os
from pathlib import Path

from playwright.sync_api import expect
from stage import LAPTOP, PHONE, card, control, press
from team import fill, talk


def examine(stage, page, name):
    expect(page.get_by_text("Loading…")).to_have_count(0)
    page.mouse.move(0, 0)
    page.wait_for_timeout(200)
    page.screenshot(path=stage.folder / f"{name}.png")
    results = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [it for it in results if it["impact"] in ("serious", "critical")]
    assert not serious, (name, [(it["id"], it["nodes"][0]["html"], it["nodes"][0]["failureSummary"]) for it in serious])
    too_wide = "[document.documentElement, ...document.querySelectorAll('.scroll:not(#graph), .bar, nav, dialog')]"
    assert page.evaluate(f"{too_wide}.every(it => it.scrollWidth <= it.clientWidth)"), name


def examine_all(stage, page, job, look):
    views = {
        name: f"view={name}" for name in ("inbox", "board", "messages", "sessions", "tasks", "routines", "members")
    }
    views |= {mode: f"view=board&mode={mode}" for mode in ("graph", "queues")}
    views |= {"job": f"view=board&job={job}", "overview": ""}
    page.evaluate(Path(os.environ["AXE"]).read_text())
    for name, view in views.items():
        page.goto(f"{stage.url}#{view}")
        if name == "messages":
            page.get_by_text("fix.diff").click()
        examine(stage, page, f"view-{name}-{look}")
        if page.viewport_size == PHONE:
            controls = "[...document.querySelectorAll('button, select, nav a, a.quiet')]"
            heights = page.evaluate(f"{controls}.map(it => it.offsetHeight).filter(Boolean)")
            assert min(heights) >= 44, name
    expect(control(page, "Ana")).to_be_in_viewport(ratio=1)
    page.goto(f"{stage.url}#view=board")
    press(page, "Add a job")
    examine(stage, page, f"view-dialog-{look}")


def test_every_view_is_accessible_and_fits(stage):
    job = fill(stage)
    sessions = stage.call(None, "discover", include_inactive=True, topic="", offset=299)["sessions"]
    assert len(sessions) == 1, "there are not 300"
    for scheme in "light", "dark":
        for viewport in LAPTOP, PHONE:
            page = stage.visit(view="", viewport=viewport, color_scheme=scheme)
            examine_all(stage, page, job, f"{viewport['width']}-{scheme}")


def test_the_first_screen_and_the_board_need_no_scrolling(stage):
    fill(stage)
    for viewport, needs in (LAPTOP, "#inbox article"), (PHONE, "#digest li"):
        page = stage.visit(view="", viewport=viewport)
        expect(page.locator("#plan")).to_contain_text("of 300 done")
        expect(page.locator("#plan")).to_be_in_viewport(ratio=0.99)
        for lines in needs, "#at-work li":
            expect(page.locator(lines).nth(1)).to_be_in_viewport(ratio=0.99)
        press(page, "Backlog")
        for title in ("In review",) if viewport == PHONE else ("Waiting", "In review", "Stuck", "Done"):
            first = page.get_by_role("region", name=title, exact=True).locator("article").first
            expect(first).to_be_in_viewport(ratio=0.99)


def test_a_notice_on_a_phone_shows_words_and_no_id(stage):
    stage.open("schema", "docs")
    talk(stage)
    gist = stage.visit(viewport=PHONE).locator(".notice .gist", has_text="offers it")
    assert "tsk_" not in gist.text_content() and gist.bounding_box()["width"] > 180


def tab_to(page, target):
    for _ in range(80):
        if target.evaluate("it => it === document.activeElement"):
            return
        # Past the end of the page, the focus would go to the browser's own controls.
        is_behind = target.evaluate("it => it.compareDocumentPosition(document.activeElement) === 4")
        page.keyboard.press("Shift+Tab" if is_behind else "Tab")
    raise AssertionError("Tab never gets there")


def test_it_works_from_the_keyboard_and_keeps_the_focus(stage):
    stage.open("schema", "docs")
    talk(stage)
    stage.take("worker", stage.add("Backfill", review=True), ("submit", {"evidence": "No row is left"}))
    for text in "First note", "Second note":
        stage.send("docs", stage.me, text)
    page = stage.visit(view="")
    for target, outcome in [
        (control(page, "Approve"), page.get_by_text("Settled lately (1)")),
        (control(page, "30 days"), page.get_by_text("Settled lately (2)")),
        (control(card(page, "inbox", "First note"), "Dismiss"), page.locator("article:focus", has_text="Second note")),
        (control(page, "Backlog"), page.get_by_role("region", name="In review")),
        (control(page, "Backfill"), page.locator("#job:focus")),
        (control(page, "Accept"), page.locator("#job").get_by_text("Done by")),
        (control(page, "← Back"), page.get_by_role("region", name="Done").get_by_text("Backfill")),
        (control(page, "Sessions"), card(page, "sessions", "schema")),
        (control(card(page, "sessions", "schema"), "Write"), page.locator("#composer textarea:focus")),
    ]:
        tab_to(page, target)
        page.keyboard.press("Enter")
        expect(outcome).to_be_visible()
        expect(page.locator(":focus"), f"the focus after {target}").to_have_count(1)
    page.keyboard.type("All by keys")
    page.keyboard.press("Control+Enter")
    expect(card(page, "conversation", "schema: queued").last).to_contain_text("All by keys")
