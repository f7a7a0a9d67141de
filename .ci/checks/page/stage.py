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
worker_rest_seconds = 0
[serve.limits]
requests_per_second = 100_000
"""


QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 320, "height": 640}
LAPTOP = {"width": 1280, "height": 800}
# The redactor takes it for a GitHub token.
SECRET = "ghp_" + "a1B2" * 9
# It stands in the page, since Firefox does not show a request's body to the test.
BAD_NETWORK = """{
    const fetchWell = fetch;
    window.fetch = async (path, options) => {
        const call = path === "call" ? JSON.parse(options.body).command : path;
        while (sessionStorage.getItem(`delay ${call}`)) await new Promise((resolve) => setTimeout(resolve, 20));
        const reply = await fetchWell(path, options);
        const toLose = Number(sessionStorage.getItem(`lose ${call}`));
        if (!toLose) return reply;
        sessionStorage.setItem(`lose ${call}`, toLose - 1);
        throw new TypeError("The reply was lost");
    };
}"""


def launch(playwright, program):
    if "firefox" in Path(program).name:
        # Mozilla's own build, over WebDriver BiDi.
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    return playwright.chromium.launch(executable_path=program, args=QUIET)


def is_a_fault(text):
    """A refused request is none, and nor is the style that Playwright adds to Firefox for a screenshot."""
    return "Failed to load" not in text and "sha256-YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT" not in text


class Refused(Exception):
    pass


class Stage:
    def __init__(self, relay, browser, folder):
        self.relay, self.browser, self.folder = relay, browser, folder
        self.faults, self.pages, self.processes = [], [], []
        self.serve()

    def serve(self, *flags, store=None, limits=""):
        """Starts a server on a new store, which is the one that is used from now on."""
        self.home = Path(tempfile.mkdtemp())
        (self.home / "config.toml").write_text(CONFIG.replace("[limits]", f"[limits]\n{limits}"))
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
        self.clients = {}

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
        harness = "claude" if agent in self.clients else "codex"
        body["conversation"] = {"provider": harness, "native_session_id": agent, "handle": agent}
        return self.post("call", self.tokens.get(agent, self.owner["agent_token"]), body)

    def hook(self, agent, *events, **fields):
        """Gives `relay hook` events as Claude Code does. A process of the test's stands for the client."""
        if agent not in self.clients:
            self.clients[agent] = subprocess.Popen(["sleep", "600"])
            self.processes.append(self.clients[agent])
            self.open(agent)
        environment = self.environment | {"CLAUDE_PID": str(self.clients[agent].pid)}
        for name in events:
            event = {"session_id": agent, "hook_event_name": name, "cwd": str(self.home)} | fields
            command = [self.relay, "hook", "claude"]
            done = subprocess.run(command, input=json.dumps(event), env=environment, capture_output=True, text=True)
            assert (done.returncode, done.stderr) == (0, ""), done

    def kill(self, agent):
        """Ends an agent's client, with no word to the relay."""
        self.clients[agent].kill()
        self.clients[agent].wait()
        self.call(None, "sweep")

    def add(self, title, **more):
        return self.call(None, "add_job", title=title, **more)["job"]["id"]

    def take(self, agent, job=None, *steps):
        """Takes a job, and makes each step with its arguments."""
        job = self.call(agent, "take_job", job_id=job)["job"]["id"]
        for step, words in steps:
            self.step(agent, job, step, **words)
        return job

    def step(self, agent, job, step, **words):
        self.call(agent, "step_job", job_id=job, attempt=0, step=step, **words)

    def job(self, job):
        return self.call(None, "read_job", job_id=job)["job"]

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

    def come_and_go(self, agent):
        self.open(agent)
        self.call(agent, "leave")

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
        page.add_init_script(BAD_NETWORK)
        if files := os.environ.get("PAGE"):
            page.route(
                "**/room/**", lambda route: route.fulfill(path=f"{files}/{route.request.url.split('/room/')[1]}")
            )
        page.on("pageerror", lambda error: is_a_fault(str(error)) and self.faults.append(str(error)))
        page.on("console", lambda line: is_a_fault(line.text) and self.faults.append(line.text))
        self.pages.append(page)
        return page

    def visit(self, member=None, view="#view=messages", **options):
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


def cut_stream(page):
    """Leaves the page as it is, with no word of what happens next."""
    page.route("**/events*", lambda route: route.abort())
    page.reload()
    expect(page.locator("#connection")).to_have_text("reconnecting")
    expect(page.get_by_text("Loading…")).to_have_count(0)


def lose_replies(page, call, times=1_000):
    """Lets the page's next calls of a command, or of `join`, reach the server, and drops their replies."""
    page.evaluate("([key, times]) => sessionStorage.setItem(key, times)", [f"lose {call}", times])


@contextlib.contextmanager
def delaying(page, command):
    """Keeps the page's calls of a command from the server until the block ends."""
    page.evaluate("key => sessionStorage.setItem(key, 1)", f"delay {command}")
    yield
    page.evaluate("key => sessionStorage.removeItem(key)", f"delay {command}")
