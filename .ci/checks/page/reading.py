"""Messages stay where they are being read, and are shown as their writers meant."""

import re

from playwright.sync_api import expect
from stage import PHONE, card, control, press

DIFF = "--- a/auth.rs\n+++ b/auth.rs\n@@ -1,2 +1,2 @@\n fn login() {\n-    old();\n+    new();\n"


def test_new_and_earlier_mail_leave_the_text_where_it_is(stage):
    stage.open("schema")
    for number in range(70):
        stage.send("auth", "schema", f"Number {number}.")
    page = stage.visit()
    expect(card(page, "conversation", "Number 69.")).to_be_in_viewport()
    page.locator("#message-pane").evaluate("pane => pane.scrollTop = 0")
    read = card(page, "conversation", "Number 41.")
    place = read.bounding_box()["y"]
    changes = {31: lambda: stage.send("auth", "schema", "News"), 61: lambda: press(page, "Show earlier messages")}
    for count, change in changes.items():
        change()
        expect(page.locator("#conversation article")).to_have_count(count)
        assert abs(read.bounding_box()["y"] - place) < 2


def test_a_draft_keeps_its_words_recipient_and_kind(stage):
    stage.open("auth", "docs")
    page = stage.visit()
    page.get_by_label("To", exact=True).select_option(label="To auth")
    page.get_by_label("Kind", exact=True).select_option("request")
    page.get_by_label("To", exact=True).select_option(label="To docs")
    page.get_by_label("Message", exact=True).fill("Half a thought")
    page.reload()
    press(page, "Send")
    expect(card(page, "conversation", "docs: queued")).to_be_visible()
    assert [(it["kind"], it["text"]) for it in stage.inbox("docs")] == [("request", "Half a thought")]


def test_markdown_is_drawn_and_html_is_not(stage):
    text = "**Done.** See [the log](https://ci.example/7).\n\n```rust\nlet a = 1;\n```\n\n"
    tricks = '<a href="https://x.example">a</a> [b](javascript:alert(1)) ![c](https://x.example/c.png)\n\n[d]: hidden'
    deep = [">" * 7_000, "1. " * 2_600, "*a " * 2_000, "".join(" " * depth + "- a\n" for depth in range(0, 160, 2))]
    for words in text, tricks, "Line\n" * 400, *deep:
        stage.send("auth", None, words)
    page = stage.visit()
    cards = page.locator("#conversation article")
    expect(cards).to_have_count(7)
    expect(cards.nth(0).locator("strong")).to_have_text("Done.")
    expect(cards.nth(0).locator("pre")).to_have_text("let a = 1;")
    expect(cards.nth(0).locator("pre code")).to_have_css("font-family", re.compile("monospace"))
    expect(control(cards.nth(0), "the log")).to_have_attribute("href", "https://ci.example/7")
    expect(cards.nth(0)).to_contain_text("(ci.example)")
    for literal in '<a href="https://x.example">', "[b](javascript:alert(1))", "[d]: hidden":
        expect(cards.nth(1)).to_contain_text(literal)
    expect(page.locator("#conversation img, #conversation a[href^=javascript]")).to_have_count(0)
    assert cards.nth(2).bounding_box()["height"] < 400
    press(cards.nth(2), "Show all")
    expect(control(cards.nth(2), "Show less")).to_be_visible()
    assert cards.nth(2).bounding_box()["height"] > 5_000


def test_a_diff_reads_as_a_diff_and_a_long_log_is_paged(stage):
    attached = [{"name": "fix.diff", "text": DIFF}, {"name": "build.log", "text": "line of the log\n" * 5_000 + "END"}]
    stage.send("auth", None, "The fix", attachments=attached)
    message = card(stage.visit(), "conversation", "The fix")
    message.get_by_text("fix.diff").click()
    expect(message.locator("ins")).to_have_text(["+    new();"])
    expect(message.locator("del")).to_have_text(["-    old();"])
    expect(message.locator(".file > .row")).to_have_text("auth.rs+1 −1")
    message.get_by_text("build.log").click()
    press(message, "Show more of it")
    expect(message.locator("pre").last).to_contain_text("END")


def test_a_removed_sql_comment_is_a_change_whether_or_not_the_diff_has_its_counts(stage):
    lines = " SELECT 1;\n--- keep\n+-- kept\n"
    for head in "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n", "--- a/q.sql\n+++ b/q.sql\n@@ -1,9 +1,9 @@\n", "":
        stage.send("auth", None, f"```diff\n{head}{lines}```")
    page = stage.visit()
    expect(page.locator("#conversation del")).to_have_text(["--- keep"] * 3)
    expect(page.locator("#conversation ins")).to_have_text(["+-- kept"] * 3)


def test_a_notice_loses_the_relays_ids_and_none_of_anyones_words(stage):
    words = 'Rename job_id to sub_total, or "tsk_0123456789ab" at version 2?'
    asked = stage.call("auth", "ask_user", question=words)["question_id"]
    stage.call(None, "answer_user_question", question_id=asked, text="Yes")
    gist = stage.visit().locator(".notice .gist")
    expect(gist).to_have_text(f"To auth: The question (“{words}”) was answered by a person: “Yes”")


def test_numbers_stay_whole_entities_are_decoded_and_the_original_can_be_seen(stage):
    table = (
        "| Run | Rows | Day | Remark |\n|--|--:|--|--|\n| first | 1,234,567.89 | 2027-01-02 | " + "very long " * 9 + "|"
    )
    source = f"Fish &amp; chips &copy; &#8364;5 &#x202e; &nosuch; &constructor; `&amp;`\n\n{table}"
    stage.send("auth", None, source)
    message = card(stage.visit(viewport=PHONE), "conversation", "chips")
    expect(message.locator(".markdown p")).to_have_text("Fish & chips © €5 &#x202e; &nosuch; &constructor; &amp;")
    count_lines = """cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        return new Set([...range.getClientRects()].map(box => box.top)).size;
    }"""
    assert [message.locator("td").nth(at).evaluate(count_lines) for at in (1, 2)] == [1, 1]
    press(message, "Show original")
    assert message.locator(".verbatim").text_content() == source


def test_an_answer_shows_its_question_and_progress_does_not_look_final(stage):
    stage.open("schema", "docs")
    asked = stage.send("auth", "schema", "Is tenant_id nullable?", "question")
    stage.many(40, lambda number: stage.send("auth", "docs", f"Between {number}"))
    stage.call("schema", "answer", question_id=asked, answer="Looking.", phase="progress")
    answer = card(stage.visit(), "conversation", "Looking.")
    expect(answer).to_contain_text("Is tenant_id nullable?")
    expect(answer).to_contain_text("more to come")
