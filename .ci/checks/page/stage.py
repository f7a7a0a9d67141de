"""A server, the agents that a test plays through its API, and the people who watch in a browser."""

import contextlib
import http.client
import json
import os
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import expect

CONFIG = """
[limits]
recipient_per_minute = 0
recipient_per_hour = 0
tree_per_minute = 0
tree_per_hour = 0
fan_out_per_minute = 0
pending_messages = 1_000_000
job_backoff_seconds = 0
[serve.limits]
requests_per_second = 100_000
"""


class Refused(Exception):
    pass


class Stage:
    def __init__(self, relay, browser, folder):
        self.relay, self.browser, self.folder = relay, browser, folder
        self.faults, self.pages, self.processes = [], [], []
        self.serve()

    def serve(self, *flags, store=None):
        """Starts a server on a new store, which is the one that is used from now on."""
        self.home = Path(tempfile.mkdtemp())
        (self.home / "config.toml").write_text(CONFIG)
        self.environment = os.environ | {
            "RELAY_STORE": store or str(self.home / "relay.db"),
            "RELAY_CONFIG": str(self.home / "config.toml"),
            "RELAY_WORKSPACE": "shop",
            "RELAY_LOG": "error",
        }
        self.owner = self.command("init", "--name", "Ana", "--tokens")
        self.me = self.owner["member"]["session_id"]
        serve = [self.relay, "--json", "serve", "--listen", "127.0.0.1:0", *flags]
        self.processes.append(subprocess.Popen(serve, stdout=subprocess.PIPE, env=self.environment))
        self.address = json.loads(self.processes[-1].stdout.readline())["url"].removeprefix("http://")
        self.url = f"http://{self.address}/workspaces/shop/"
        self.local = threading.local()
        self.tokens = {}

    def command(self, *arguments):
        """Runs `relay` as a person does, at a terminal."""
        ends = os.openpty()
        try:
            command = [self.relay, "--json", *arguments]
            return json.loads(subprocess.check_output(command, env=self.environment, stdin=ends[1]))
        finally:
            for end in ends:
                os.close(end)

    def close(self):
        for context in {page.context for page in self.pages}:
            context.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def post(self, path, token, body):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        connection = getattr(self.local, "connection", None) or http.client.HTTPConnection(self.address)
        connection.request("POST", f"/workspaces/shop/{path}", json.dumps(body), headers)
        reply = connection.getresponse()
        answer = json.load(reply)
        if reply.status != 200:
            raise Refused(answer["code"], answer["message"])
        return answer

    def call(self, agent, command, **arguments):
        """Calls as an agent, or with None as the owner in person."""
        body = {"command": command, "arguments": arguments}
        if agent is None:
            return self.post("call", self.owner["person_token"], body)
        body["conversation"] = {"provider": "codex", "native_session_id": agent, "handle": agent}
        return self.post("call", self.tokens.get(agent, self.owner["agent_token"]), body)

    def refusal(self, agent, command, **arguments):
        try:
            self.call(agent, command, **arguments)
        except Refused as refused:
            return refused.args[0]

    def many(self, count, call):
        """Makes calls side by side, on connections that stay open."""

        def connect():
            self.local.connection = http.client.HTTPConnection(self.address)

        with ThreadPoolExecutor(32, initializer=connect) as pool:
            list(pool.map(call, range(count)))

    def open(self, *agents):
        for agent in agents:
            self.call(agent, "heartbeat")

    def send(self, sender, to, text, kind="note", **more):
        return self.call(sender, "post", kind=kind, text=text, to=[{"session": to}] if to else [], **more)["event_id"]

    def inbox(self, agent):
        return self.call(agent, "check", peek=True)["inbox"]["messages"]

    def enrol(self, name, *agents, inviter=None):
        joined = self.post("join", "none", {"code": self.call(inviter, "invite")["code"], "name": name})
        self.tokens |= dict.fromkeys(agents, joined["agent_token"])
        return joined

    def tab(self, context=None, **options):
        options = {"viewport": {"width": 1360, "height": 820}, "ignore_https_errors": True} | options
        page = (context or self.browser.new_context(**options)).new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Failed to load" in line.text or self.faults.append(line.text))
        self.pages.append(page)
        return page

    def visit(self, member=None, view="", **options):
        """Signs in, as the owner unless another is given."""
        page = self.tab(**options)
        page.goto(self.url + view)
        page.get_by_label("Person token").fill((member or self.owner)["person_token"])
        page.keyboard.press("Enter")
        expect(page.locator("#connection")).to_have_text("live")
        return page


def card(page, pane, words):
    return page.locator(f"#{pane} article", has_text=words)


def control(within, name):
    return within.get_by_role("button", name=name, exact=True).or_(within.get_by_role("link", name=name, exact=True))


def press(within, name):
    control(within, name).click()


def lose_replies(page, path, wanted=lambda body: True):
    """Lets requests reach the server and drops their replies, until the returned list is cleared."""
    losing = [True]

    def handle(route):
        if losing and wanted(route.request.post_data_json):
            route.fetch()
            route.abort()
        else:
            route.continue_()

    page.route(f"**/{path}", handle)
    return losing


@contextlib.contextmanager
def delaying(page, command):
    """Keeps the page's calls of a command from the server until the block ends."""
    held = []
    is_over = False

    def handle(route):
        if not is_over and route.request.post_data_json["command"] == command:
            held.append(route)
        else:
            route.continue_()

    page.route("**/call", handle)
    yield
    is_over = True
    for route in held:
        route.continue_()
