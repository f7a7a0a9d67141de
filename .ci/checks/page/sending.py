"""A message goes where the page said that it would, the page says whether it went, and no typed text is lost."""

from playwright.sync_api import expect
from stage import PHONE, SECRET, card, cut_stream, lose_replies, press


def write(page, words, readers):
    page.get_by_label("Message", exact=True).fill(words)
    expect(page.locator("#destination")).to_contain_text(f"Goes to {readers}")
    press(page.locator("#composer"), "Send")
    expect(card(page, "conversation", words).and_(page.locator(":not(.unsent)"))).to_be_visible()
    expect(page.locator("#toast")).to_have_text(f"Sent to {readers}.")


def readers_of(stage, words):
    return [agent for agent in ("auth", "docs", "schema") if words in [it["text"] for it in stage.inbox(agent)]]


def test_a_message_in_a_thread_goes_to_that_threads_parties(stage):
    stage.open("auth", "docs", "schema")
    to_docs = stage.send("docs", stage.me, "Only for you")
    to_schema = stage.send("schema", stage.me, "Also private")
    between = stage.send("auth", "docs", "Between us")
    public = stage.send("auth", None, "For all")
    page = stage.visit(view=f"#thread={to_docs}")
    press(card(page, "conversation", "Only for you"), "Reply")
    page.keyboard.type("Begun for docs")

    page.goto(f"{stage.url}#thread={to_schema}")
    expect(page.get_by_placeholder("Write in this thread")).to_have_value("")
    write(page, "For schema", "schema")
    assert readers_of(stage, "For schema") == ["schema"]
    page.goto(f"{stage.url}#thread={between}")
    expect(page.locator("#destination")).to_contain_text(" and ")
    write(page, "For both", page.locator("#destination").text_content().split(".")[0].removeprefix("Goes to "))
    assert readers_of(stage, "For both") == ["auth", "docs"]
    page.goto(f"{stage.url}#thread={public}")
    write(page, "For everyone", "the room")
    assert readers_of(stage, "For everyone") == ["auth", "docs", "schema"]
    page.goto(f"{stage.url}#thread={to_docs}")
    expect(page.get_by_placeholder("Write in this thread")).to_have_value("Begun for docs")


def test_a_reply_to_an_idle_agents_note_wakes_it(stage):
    stage.hook("auth", "SessionStart", "UserPromptSubmit", "Stop")
    stage.call("auth", "hold_waker")
    stage.send("auth", stage.me, "I have stopped here")
    page = stage.visit()
    press(card(page, "conversation", "stopped here"), "Reply")
    write(page, "Please go on", "auth")
    events = stage.call(None, "read_events", limit=1_000)["events"]
    assert [event["kind"] for event in events if event["type"] == "effect.raised"] == ["wake"]


def test_a_message_that_a_search_hides_is_said_to_have_gone(stage):
    page = stage.visit(view="#q=quokka")
    page.get_by_label("Message", exact=True).fill("Nothing of the sort")
    press(page, "Send")
    expect(page.locator("#toast")).to_have_text("Sent to the room.")


def test_on_a_phone_a_refused_answer_is_kept_and_does_not_look_sent(stage):
    asked = stage.send("auth", stage.me, "Still needed?", "question")
    page = stage.visit(view="#view=inbox", viewport=PHONE)
    cut_stream(page)
    stage.call("auth", "withdraw", event_id=asked)
    page.get_by_label("Your answer").fill("Yes, by Friday")
    press(page, "Reply")
    expect(page.locator("#warning")).to_contain_text("Not sent to auth. That message is already withdrawn")
    page.reload()
    expect(card(page, "inbox", "not sent")).to_contain_text("Yes, by Friday")


def test_an_answer_that_was_redacted_is_said_to_have_been(stage):
    stage.call("auth", "ask_user", question="Which token?")
    stage.send("docs", stage.me, "And for me?", "question")
    page = stage.visit(view="#view=inbox")
    for asker, words, name in ("auth", "Which token?", "Answer"), ("docs", "And for me?", "Reply"):
        card(page, "inbox", words).get_by_label("Your answer").fill(f"Use {SECRET}")
        press(card(page, "inbox", words), name)
        expect(page.locator("#warning")).to_contain_text(f"to {asker}. Something in it looked like a secret")


def test_an_answer_outlasts_a_reload_and_its_question(stage):
    asked = stage.call("auth", "ask_user", question="Which index?")["question_id"]
    page = stage.visit(view="#view=inbox")
    page.get_by_label("Your answer").fill("The one on tenant_id")
    page.reload()
    expect(page.get_by_label("Your answer")).to_have_value("The one on tenant_id")
    expect(page.locator("#drafts")).to_have_count(0)
    stage.call("auth", "withdraw_user_question", question_id=asked)
    expect(card(page, "drafts", "Which index?")).to_contain_text("The one on tenant_id")
    press(page, "Discard")
    expect(page.locator("#drafts")).to_have_count(0)


def test_a_dialog_that_is_left_keeps_what_was_typed_until_that_is_sent(stage):
    first = stage.add("Add the column")
    page = stage.visit(view="#view=board")
    press(page, "Add a job")
    page.get_by_label("Title").fill("Expose it")
    page.get_by_label("Review the work").check()
    page.get_by_text("Comes after other jobs").click()
    page.get_by_role("checkbox", name="Add the column").check()
    page.keyboard.press("Escape")
    page.reload()
    press(page, "Add a job")
    press(page.locator("dialog"), "Add")
    expect(page.locator("dialog")).to_have_count(0)
    [added] = stage.call(None, "list_jobs", status="waiting")["jobs"]
    assert (added["title"], added["after"], added["review"]) == ("Expose it", [first], True)
    press(page, "Add a job")
    expect(page.get_by_label("Title")).to_have_value("")


def test_a_message_that_is_too_long_can_be_shortened(stage):
    page = stage.visit(viewport=PHONE)
    page.get_by_label("Message", exact=True).fill("word " * 2_000)
    press(page, "Send")
    unsent = card(page, "conversation", "not sent")
    expect(unsent.locator(".problem")).to_have_text("The text takes at most 8000 characters; shorten it.")
    press(unsent, "Edit")
    expect(page.locator("dialog textarea")).to_have_value("word " * 2_000)
    page.locator("dialog textarea").fill("In short, yes")
    press(page.locator("dialog"), "Send")
    expect(page.locator("#toast")).to_have_text("Sent to the room.")
    expect(page.locator("#conversation article")).to_contain_text(["In short, yes"])


def test_a_lost_reply_stores_once_and_the_same_words_again_are_a_second_message(stage):
    stage.open("auth")
    page = stage.visit()
    press(card(page, "sessions", "auth"), "Write")
    for sent, reloads in (1, False), (2, True), (3, False):
        lose_replies(page, "post")
        page.get_by_label("Message", exact=True).fill("status?")
        press(page, "Send")
        expect(card(page, "conversation", "auth: queued")).to_have_count(sent)
        if reloads:
            page.reload()
        expect(page.locator(".unsent")).to_contain_text("status?")
        lose_replies(page, "post", times=0)
        expect(page.locator(".unsent")).to_have_count(0)
        assert len(stage.inbox("auth")) == sent


def test_a_refused_message_is_kept_with_the_reason(stage):
    stage.open("auth")
    page = stage.visit()
    press(card(page, "sessions", "auth"), "Write")
    page.keyboard.type("Are you there?")
    stage.call("auth", "close")
    press(page, "Send")
    expect(card(page, "conversation", "not sent")).to_contain_text("closed")
    press(page.locator("#conversation"), "Discard")
    expect(page.locator(".unsent")).to_have_count(0)
