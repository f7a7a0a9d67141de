"""room.py RELAY CHROMIUM FOLDER: a person uses the room page of a real `relay serve`."""

import contextlib
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from stage import is_a_fault, launch

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script> &amp; <b>bold</b>'


class Room:
    """A server, and the API through which the test plays the owner and the agents."""

    def __init__(self, relay: str) -> None:
        self.relay = [relay, "--json", "--workspace", "shop"]
        self.owner = json.loads(subprocess.check_output([*self.relay, "init", "--name", "Ana", "--tokens"]))
        self.tokens: dict[str, str] = {}
        self.address = "127.0.0.1:0"
        self.start()

    def start(self) -> None:
        self.server = subprocess.Popen([*self.relay, "serve", "--listen", self.address], stdout=subprocess.PIPE)
        assert self.server.stdout
        served = json.loads(self.server.stdout.readline())
        self.address, self.url = served["url"].removeprefix("http://"), served["workspace_url"]

    def kill(self) -> None:
        self.server.kill()
        self.server.wait()

    def call(self, agent: str | None, command: str, **arguments: Any) -> Any:
        """Calls as an agent, or with None as the owner in person."""
        body: dict[str, Any] = {"command": command, "arguments": arguments}
        token = self.owner["person_token"]
        if agent:
            harness = "claude" if agent in ("auth", "docs") else "codex"
            body["conversation"] = {"provider": harness, "native_session_id": agent, "handle": agent}
            token = self.tokens.get(agent, self.owner["agent_token"])
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        try:
            return json.load(urllib.request.urlopen(urllib.request.Request(f"{self.url}/call", json.dumps(body).encode(), headers)))
        except urllib.error.HTTPError as refusal:
            raise RuntimeError(refusal.read().decode()) from None


def visit(browser: Browser, url: str, faults: list[str], **options: Any) -> Page:
    page = browser.new_context(**options).new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)) if is_a_fault(str(error)) else None)
    page.on("console", lambda line: faults.append(line.text) if is_a_fault(line.text) else None)
    page.on("request", lambda request: faults.append(request.url) if not is_clean(request.url, url) else None)
    page.goto(url)
    return page


def is_clean(requested: str, page: str) -> bool:
    """On the server itself, and with nothing long enough to be a secret where a log would see it."""
    return requested.split("/")[2] == page.split("/")[2] and not re.search(r"\w{20}", requested.split("#")[0])


def card(page: Page, pane: str, words: str) -> Locator:
    return page.locator(f"#{pane} article", has_text=words)


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).or_(within.get_by_role("link", name=name, exact=True)).click()


def join(room: Room, ana: Page, browser: Browser, faults: list[str]) -> Page:
    ana.get_by_label("Person token").fill(room.owner["agent_token"])
    ana.keyboard.press("Enter")
    expect(ana.locator("#door .problem")).to_contain_text("needs your person token")
    ana.get_by_label("Person token").fill(room.owner["person_token"])
    ana.keyboard.press("Enter")
    press(ana, "Messages")
    expect(ana.get_by_text("No messages yet")).to_be_visible()
    press(ana, "Invite")
    link = ana.get_by_label("Link").input_value()
    ana.keyboard.press("Escape")

    bo = visit(browser, link, faults, viewport={"width": 390, "height": 780}, color_scheme="dark")
    bo.get_by_label("Your name").fill("Bo")
    bo.keyboard.press("Enter")
    room.tokens["schema"] = bo.get_by_label("Agent token").input_value()
    press(bo, "Done")
    assert "#" not in bo.url
    bo.reload()
    expect(bo.locator("#connection")).to_have_text("live")
    expect(bo.locator("#invite")).to_be_hidden()
    press(bo, "Messages")
    return bo


def agents_appear_and_receipts_advance(room: Room, ana: Page, bo: Page) -> None:
    room.call("auth", "check", task="Split the auth module into sessions and tokens")
    room.call("auth", "set_intent", summary="Moving token refresh", mode="edit")
    room.call("auth", "acquire_claim", resource="src/auth/**")
    room.call("schema", "check", task="Migrate orders to the tenant schema")
    expect(card(ana, "sessions", "Moving token refresh")).to_contain_text("file:src/auth/**")
    press(ana, "Sessions")
    ana.keyboard.press("/")
    ana.keyboard.type("tenant")
    expect(ana.locator("#sessions article")).to_have_count(1)
    ana.get_by_label("Search sessions").fill("")
    expect(ana.locator("#sessions article")).to_have_count(3)
    press(ana, "Messages")

    text = "Is tenant_id nullable once your migration has run?"
    question = room.call("auth", "ask", to={"session": "schema"}, question=text)["event_id"]
    for page in ana, bo:
        expect(card(page, "conversation", text)).to_contain_text("schema: queued")
    room.call("schema", "check")
    expect(card(bo, "conversation", text)).to_contain_text("schema: retrieved")
    room.call("schema", "answer", question_id=question, answer="No. It is backfilled first, and NOT NULL from 0042 on.")
    expect(card(bo, "conversation", text).first).to_contain_text("schema: answered")


def people_write_and_reply(room: Room, ana: Page, bo: Page) -> None:
    press(bo, "Team")
    press(card(bo, "sessions", "Migrate orders"), "Write")
    bo.keyboard.type("Can the backfill run while the shop is open?")
    bo.keyboard.press("Control+Enter")
    expect(card(bo, "conversation", "Can the backfill")).to_contain_text("schema: queued")
    mail = room.call("schema", "check")["inbox"]["messages"]
    assert [message["from_person"] for message in mail if "backfill" in message["text"]] == [True]

    me = room.owner["member"]["session_id"]
    asked = room.call("auth", "ask", to={"session": me}, question="May I rename the session cookie?")["event_id"]
    question = card(ana, "inbox", "session cookie")
    question.get_by_label("Your answer").fill("Yes, but read the old name for a week.")
    room.call("docs", "post", kind="note", text="The guide is rebuilt.", to=[{"session": me}])
    expect(card(ana, "inbox", "The guide is rebuilt")).to_be_visible()
    assert room.call(None, "check", peek=True)["inbox"]["pending"] == 2, "showing a note must not clear it"
    press(card(ana, "inbox", "The guide is rebuilt"), "Dismiss")
    press(question, "Reply")
    expect(ana.get_by_text("Nothing is waiting for you")).to_be_visible()
    answers = [message["text"] for message in room.call("auth", "check")["inbox"]["messages"] if message.get("reply_to") == asked]
    assert answers == ["Yes, but read the old name for a week."]
    expect(card(bo, "conversation", "session cookie")).to_have_count(0)


def tasks_show_their_steps(room: Room, ana: Page) -> None:
    room.call("docs", "check", task="Rewrite the sign-in guide")
    offer = {"objective": "Document token refresh", "criteria": "The example runs", "note": "Over to you."}
    task = room.call("auth", "create_task", to={"session": "docs"}, **offer)["task"]["id"]
    room.call("docs", "step_task", task_id=task, version=1, step="accept", note="On it.")
    press(ana, "Tasks")
    card(ana, "tasks", "Document token refresh").get_by_text("2 steps").click()
    room.call("docs", "step_task", task_id=task, version=2, step="submit", note="Ready.", evidence="12 doctests pass")
    expect(ana.locator("#tasks li").last).to_contain_text("12 doctests pass")
    expect(ana.locator("#tasks li").last).to_be_visible()
    press(ana, "Messages")


def refused(room: Room, agent: str, command: str, **arguments: Any) -> str:
    try:
        return f"allowed: {room.call(agent, command, **arguments)}"
    except RuntimeError as refusal:
        return str(json.loads(str(refusal))["code"])


def agents_turn_to_their_person(room: Room, ana: Page) -> None:
    room.call(None, "configure", spawning=True)
    assert refused(room, "auth", "spawn", text="Test token refresh", title="Refresh tests") == "approval_required"
    room.call("auth", "ask_user", question="How long should a refresh token live?", options=["7 days", "30 days"], recommendation="7 days, as now.")
    room.call("docs", "ask_user", question="Keep the page on API keys?")
    press(card(ana, "inbox", "API keys"), "Dismiss")
    expect(card(ana, "inbox", "API keys")).to_have_count(0)
    for words in "Split the auth", "Rewrite the sign-in":
        press(card(ana, "sessions", words), "Group")
        ana.keyboard.type("Sign-in")
        ana.keyboard.press("Enter")
        expect(ana.locator("dialog")).to_have_count(0)
    expect(ana.locator("#session-list > *")).to_contain_text(["Sign-in", "claude", "claude", "Not in a group", "codex"])


def questions_and_routines(room: Room, ana: Page) -> None:
    question = card(ana, "inbox", "refresh token live")
    question.get_by_label("Your answer").fill("Phones stay signed in.")
    press(question, "30 days")
    expect(question).to_have_count(0)
    settled = room.call("auth", "list_user_questions")["questions"][0]
    assert (settled["option"], settled["answer"]) == ("30 days", "Phones stay signed in.")

    assert refused(room, "auth", "subscribe", sessions=["docs"]) == "approval_required"
    approval = card(ana, "inbox", "approval").filter(has_not_text="spawn")
    press(approval, "Approve")
    expect(approval).to_have_count(0)
    room.call("auth", "subscribe", sessions=["docs"])
    room.call("auth", "create_schedule", text="Rerun the login tests", every_minutes=60)
    press(ana, "Routines")
    expect(card(ana, "routines", "watches")).to_contain_text("docs")
    press(card(ana, "routines", "Rerun the login tests"), "Cancel")
    press(ana, "Cancel it")
    expect(ana.get_by_text("No prompt is scheduled")).to_be_visible()
    press(ana, "Messages")


def approvals_groups_and_the_pause(room: Room, ana: Page) -> None:
    press(card(ana, "inbox", "Test token refresh"), "Approve")
    expect(card(ana, "inbox", "Test token refresh")).to_have_count(0)
    room.call("auth", "spawn", text="Test token refresh", title="Refresh tests")
    expect(card(ana, "sessions", "Refresh tests")).to_have_class(re.compile("depth-1"))

    press(ana.locator(".group", has_text="Sign-in"), "Arrange")
    ana.get_by_label("Name", exact=True).fill("Login")
    press(ana, "Save")
    expect(ana.get_by_role("heading", name="Login")).to_be_visible()

    press(ana, "Pause wakes")
    press(ana, "Pause")
    expect(ana.locator("#paused")).to_be_visible()
    assert room.call(None, "configure")["pause"]
    press(ana, "Resume wakes")
    expect(ana.locator("#paused")).to_be_hidden()

    room.call("docs", "close")
    expect(card(ana, "sessions", "sign-in guide")).to_have_count(0)
    ana.get_by_label("Older and closed").check()
    expect(card(ana, "sessions", "sign-in guide")).to_contain_text("closed")


def markup_stays_text(room: Room, ana: Page) -> None:
    room.call("auth", "check", task=MARKUP[:60])
    room.call("auth", "post", kind="note", text=MARKUP, subject=MARKUP, to=[{"session": room.owner["member"]["session_id"]}])
    for pane in "conversation", "inbox":
        expect(card(ana, pane, "onerror").locator(".markdown")).to_have_text(MARKUP.replace("&amp;", "&"))
    expect(card(ana, "sessions", "<img src=x")).to_be_visible()
    assert ana.locator("article img, article script").count() == 0 and "Relay" in ana.title()


def a_restart_misses_nothing(room: Room, bo: Page) -> None:
    room.kill()
    expect(bo.locator("#connection")).to_have_text("reconnecting")
    # Through a second server, so that it certainly happens while the page is cut off.
    address, room.address = room.address, "127.0.0.1:0"
    room.start()
    question = next(message for message in room.call("schema", "check")["inbox"]["messages"] if message["kind"] == "question")
    room.call("schema", "answer", question_id=question["id"], answer="Yes, in batches.")
    room.kill()
    room.address = address
    room.start()
    expect(bo.locator("#connection")).to_have_text("live")
    expect(card(bo, "conversation", "Yes, in batches.")).to_have_count(1)
    expect(card(bo, "conversation", "Can the backfill").first).to_contain_text("schema: answered")


def main(relay: str, chromium: str, folder: str) -> None:
    expect.set_options(timeout=60_000)
    room, faults = Room(relay), list[str]()
    with contextlib.ExitStack() as stack:
        stack.callback(room.kill)
        browser = launch(stack.enter_context(sync_playwright()), chromium)
        ana = visit(browser, room.url, faults, viewport={"width": 1360, "height": 820})
        stack.callback(lambda: sys.stderr.writelines(f"{fault}\n" for fault in faults))
        bo = join(room, ana, browser, faults)
        agents_appear_and_receipts_advance(room, ana, bo)
        people_write_and_reply(room, ana, bo)
        tasks_show_their_steps(room, ana)
        agents_turn_to_their_person(room, ana)
        for name, page in ("room", ana), ("room-phone", bo):
            page.screenshot(path=Path(folder, f"{name}.png"))
            assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")
        questions_and_routines(room, ana)
        approvals_groups_and_the_pause(room, ana)
        markup_stays_text(room, ana)
        a_restart_misses_nothing(room, bo)

        members = room.call(None, "list_members")["members"]
        room.call(None, "revoke", member_id=next(member["id"] for member in members if member["name"] == "Bo"))
        expect(bo.get_by_label("Person token")).to_be_visible()
        assert not faults
    print("room: ok")


if __name__ == "__main__":
    main(*sys.argv[1:])
