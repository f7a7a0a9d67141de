"""A person settles what they read, once, and the agent is told exactly that."""

import time

from playwright.sync_api import expect
from stage import card, control, cut_stream, lose_replies, press

# A second click's number, and the pause before it. The system decides what is a double click, however long the pause.
DOUBLE = (2, 1_000)
SEPARATE = (1, 350)


def tick_until(page, has_happened):
    """Moves the page's stopped clock on in small steps, so that a slow machine makes no pause longer."""
    for _ in range(400):
        if has_happened():
            return
        page.clock.run_for(50)
        page.wait_for_timeout(50)
    raise AssertionError("it never happens")


def press_twice(page, name, count, second_click):
    """Clicks the first of `count` buttons, and in the same place again once the next has moved up."""
    buttons = control(page, name)
    tick_until(page, lambda: buttons.count() == count and buttons.first.is_enabled())
    box = buttons.first.bounding_box()
    point = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    page.mouse.click(*point)
    tick_until(page, lambda: buttons.count() == count - 1)
    click_count, pause_ms = second_click
    page.clock.run_for(pause_ms)
    if click_count == 2 and page.context.browser.browser_type.name == "firefox":
        # WebDriver has no way to number a click.
        click = "new MouseEvent('click', {detail: 2, bubbles: true, cancelable: true})"
        page.evaluate(f"point => document.elementFromPoint(...point).dispatchEvent({click})", point)
    else:
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
    tick_until(page, buttons.first.is_enabled)
    assert buttons.count() == count - 1


def stop_clock(page):
    page.clock.install(time=time.time() - 60)
    page.clock.pause_at(time.time())
    page.reload()


def test_a_double_click_sends_one_answer_and_leaves_the_next_half_typed(stage):
    for number in range(3):
        stage.call("auth", "ask_user", question=f"Question {number}?")
        stage.send("auth", stage.me, f"Mail {number}?", "question")
    page = stage.visit(view="#view=inbox", viewport={"width": 1360, "height": 1400})
    boxes = page.get_by_label("Your answer")
    expect(boxes).to_have_count(6)
    for box in boxes.all():
        box.fill("Half typed")
    stop_clock(page)
    for name in "Answer", "Reply":
        press_twice(page, name, 3, DOUBLE)
        press_twice(page, name, 2, SEPARATE)
    assert sorted(message["kind"] for message in stage.inbox("auth")) == ["answer"] * 2 + ["notice"] * 2
    assert [box.input_value() for box in boxes.all()] == ["Half typed"] * 2


def test_approving_on_a_stale_card_what_was_denied_is_refused(stage):
    stage.refusal("auth", "subscribe", events=["relay_restarted"])
    page = stage.visit(view="#view=inbox")
    cut_stream(page)
    [approval] = stage.call(None, "list_approvals")["approvals"]
    stage.call(None, "settle_approval", approval_id=approval["id"], approve=False)
    press(page, "Approve")
    expect(page.locator("#warning span")).to_have_text("That request is already denied.")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert stage.refusal("auth", "subscribe", events=["relay_restarted"]) == "forbidden"


def test_an_approval_whose_reply_was_lost_is_confirmed_or_said_to_be_in_doubt(stage):
    page = stage.visit(view="#view=inbox")
    for agent, losses, place, words in [
        ("auth", 1, "#toast", "Approved the request of auth"),
        ("docs", 1_000, "#warning", "may or may not"),
    ]:
        lose_replies(page, "settle_approval", losses)
        stage.refusal(agent, "subscribe", events=["relay_restarted"])
        press(card(page, "inbox", agent), "Approve")
        expect(page.locator(place)).to_contain_text(words)
    expect(page.get_by_text("Settled lately (2)")).to_be_visible()


def test_a_double_click_settles_one(stage):
    agents = [f"agent-{number}" for number in range(5)]
    stage.open(*agents)
    for agent in agents:
        assert stage.refusal(agent, "subscribe", events=["relay_restarted"]) == "approval_required"
        stage.call(agents[0], "acquire_claim", resource=f"src/{agent}")
    page = stage.visit()
    stop_clock(page)
    tick_until(page, lambda: control(page, "Free").count() and not page.get_by_text("Loading…").count())

    presses = [(5, "Approve", DOUBLE), (4, "Approve", SEPARATE), (3, "Deny", DOUBLE), (2, "Deny", SEPARATE)]
    for count, name, second_click in presses:
        press_twice(page, name, count, second_click)
        states = [approval["state"] for approval in stage.call(None, "list_approvals")["approvals"]]
        assert states.count("pending") == count - 1, name
    tick_until(page, control(page, "Deny").is_enabled)
    press(page, "Deny")
    settled = page.get_by_text("Settled lately (5)")
    tick_until(page, settled.is_visible)
    settled.click()
    expect(page.locator("#settled .tag")).to_have_text(["denied"] * 3 + ["approved"] * 2)

    for count, second_click in (5, DOUBLE), (4, SEPARATE):
        press_twice(page, "Free", count, second_click)
        assert len(stage.call(None, "list_claims")["claims"]) == count - 1
    expect(page.locator("#toast")).to_contain_text("Freed file:src/agent-")
    for agent in agents[:3]:
        stage.call(agent, "ask_user", question="Go on?", options=["Yes", "No"])
    for count, second_click in (3, DOUBLE), (2, SEPARATE):
        press_twice(page, "Yes", count, second_click)

    page.clock.resume()
    expect(page.get_by_text("Settled lately (7)")).to_be_visible()
    expect(page.locator("#settled .tag")).to_have_text(["answered"] * 2 + ["denied"] * 3 + ["approved"] * 2)
    assert len(stage.call(None, "list_claims")["claims"]) == 3


def test_an_approval_shows_the_whole_prompt(stage):
    stage.open("lead", "worker")
    stage.call("lead", "report", happening="turn_started", mode="plan")
    prompt = "Tidy the imports.\n" * 78 + "[then]: drop-the-database\u200b"
    assert stage.refusal("lead", "prompt", session="worker", text=prompt) == "approval_required"
    page = stage.visit()
    shown = page.locator("#inbox .verbatim").first
    expect(shown).to_contain_text("drop-the-database")
    press(page, "Approve")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    stage.call("lead", "prompt", session="worker", text=prompt)
    [delivered] = [message["text"] for message in stage.inbox("worker")]
    page.reload()
    page.get_by_text("Settled lately (1)").click()
    assert shown.text_content() == delivered.replace("\u200b", "⟨U+200B⟩")


def test_reply_in_messages_answers_the_question(stage):
    asked = stage.send("auth", stage.me, "May I rename the cookie?", "question")
    page = stage.visit()
    press(card(page, "conversation", "rename the cookie"), "Reply")
    page.keyboard.type("Yes.")
    page.keyboard.press("Control+Enter")
    expect(card(page, "conversation", "Yes.").locator(".quote")).to_have_text("May I rename the cookie?")
    assert [(it["kind"], it["reply_to"]) for it in stage.inbox("auth")] == [("answer", asked)]
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_options_that_differ_in_case_are_told_apart(stage):
    stage.call("auth", "ask_user", question="Which name?", options=["userId", "userID"])
    page = stage.visit()
    press(page.locator("#inbox"), "Answer")
    expect(page.locator("#inbox .problem")).to_have_text("Choose an option, or write an answer.")
    press(page, "userID")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert '"userID"' in stage.inbox("auth")[0]["text"]


def test_a_question_comes_before_notes(stage):
    for number in range(25):
        stage.send("docs", stage.me, f"Note {number}")
    stage.send("auth", stage.me, "May I go on?", "question")
    page = stage.visit()
    expect(page.locator("#inbox article").first).to_contain_text("May I go on?")
    press(page, "Dismiss these 19 notes")
    press(page, "Dismiss these 6 notes")
    expect(page.locator("#inbox article")).to_have_count(1)


def test_a_question_that_is_withdrawn_or_expires_leaves_a_members_inbox(stage):
    bo = stage.enrol("Bo")
    page = stage.visit(bo)
    asked = stage.send("auth", bo["member"]["session_id"], "Still needed?", "question")
    expect(card(page, "inbox", "Still needed?")).to_be_visible()
    stage.call("auth", "withdraw", event_id=asked)
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    expect(card(page, "conversation", "Still needed?")).to_contain_text("withdrawn")
    stage.send("auth", bo["member"]["session_id"], "Quickly?", "question", ttl_seconds=6)
    expect(card(page, "inbox", "Quickly?")).to_be_visible()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_a_person_who_asks_is_notified(stage):
    page = stage.visit(permissions=["notifications"])
    page.evaluate("""() => {
        window.told = [];
        window.Notification = class extends Notification {
            constructor(title, options) { super(title, options); told.push(options.body); }
        };
        document.hasFocus = () => false;
    }""")
    stage.call("auth", "ask_user", question="Before asking to be told")
    expect(page).to_have_title("(1) shop · Relay")
    press(page, "Ana")
    page.get_by_label("Notify me").check()
    stage.send("auth", stage.me, "Only a note")
    stage.call("auth", "ask_user", question="The password is swordfish?")
    expect(page).to_have_title("(2) shop · Relay")
    assert page.evaluate("told") == ["An agent has a question for you."]
