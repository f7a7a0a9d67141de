"""A real client that `relay setup` has configured, in a jail with a scripted model, beside a peer.

What the client sent to its model is the evidence, since it exits with 0 even when a hook fails.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RELAY = os.environ["RELAY"]
RUN = Path(__file__).resolve().parents[3] / "scripts/clients/run"
# The flag stands in for a person trusting the hooks in /hooks.
CODEX_EXEC = ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"]
# The last key lets it start inside the jail.
CLAUDE_SANDBOX = {"enabled": True, "failIfUnavailable": True, "enableWeakerNestedSandbox": True}


def launcher(client):
    return os.environ["RELAY_TEST_" + client.upper().replace("-", "_")]


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def call(name, **arguments):
    return {"item": {"name": name, "input": arguments}}


class Scene:
    def __init__(self, *clients):
        # Short, since it holds sockets, and not in /tmp, which Codex's sandbox leaves writable.
        self.folder = tempfile.TemporaryDirectory(prefix="rc", dir="/var/tmp", ignore_cleanup_errors=True)
        self.root = Path(self.folder.name).resolve()
        self.work = self.root / "work"
        self.client = clients[0]
        self.running = []
        subprocess.run(["git", "init", "--quiet", self.work], check=True)
        for client in clients:
            subprocess.run([RUN, client, self.root, RELAY, "setup", client], check=True, stdout=subprocess.DEVNULL)
        if "claude-code" in clients:
            settings = self.root / "home/.claude/settings.json"
            settings.write_text(json.dumps({**json.loads(settings.read_text()), "sandbox": CLAUDE_SANDBOX}))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.output(), *(request[-3000:] for request in self.requests()[-1:]), sep="\n", file=sys.stderr)
            if (self.root / "tmux").exists():
                print(self.screen(), file=sys.stderr)
        if (self.root / "tmux").exists():
            self.tmux("kill-server")
        for process in self.running:
            process.terminate()
            process.communicate()
        self.folder.cleanup()

    def relay(self, *arguments):
        """What the command prints, run by a script of the person's."""
        environment = {"HOME": str(self.root / "home"), "PATH": "/usr/bin:/bin", "USER": "ana"}
        command = [RELAY, "--json", *arguments]
        ran = subprocess.run(command, cwd=self.work, env=environment, input="", capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        lines = [json.loads(line) for line in ran.stdout.splitlines()]
        return lines if arguments[0] in ("log", "messages") else lines[0]

    def peer(self):
        """Starts another agent, and returns its handle."""
        environment = {"HOME": str(self.root / "home")}
        event = json.dumps({"session_id": "peer", "hook_event_name": "sessionStart"})
        subprocess.run([RELAY, "hook", "cursor"], cwd=self.work, env=environment, input=event.encode(), check=True)
        return self.session("cursor")["handle"]

    def session(self, harness):
        sessions = [session for session in self.relay("who")["sessions"] if session["provider"] == harness]
        assert len(sessions) <= 1, sessions
        return sessions[0] if sessions else {}

    def ask(self, harness, question):
        return self.relay("send", "--to", self.session(harness)["handle"], "--kind", "question", question)["event_id"]

    def pause(self, name):
        """A step's fields, with which the model waits until `resume` is called."""
        return {"touch": str(self.root / f"{name}.reached"), "wait_for": str(self.root / f"{name}.over")}

    def reach(self, name):
        eventually((self.root / f"{name}.reached").exists)

    def resume(self, name):
        (self.root / f"{name}.over").touch()

    def start(self, script, *command):
        (self.root / "script.json").write_text(json.dumps(script))
        with (self.root / "output").open("a") as output:
            arguments = [RUN, self.client, self.root, *command]
            self.running.append(subprocess.Popen(arguments, stdout=output, stderr=subprocess.STDOUT))

    def finish(self):
        assert self.running[-1].wait(90) == 0
        self.running.pop()

    def output(self):
        return "".join(path.read_text() for path in self.root.glob("output"))

    def requests(self, *threads):
        lines = "".join(path.read_text() for path in self.root.glob("model.log")).split("\n")[:-1]
        entries = [entry for entry in map(json.loads, lines) if entry["thread"] in (threads or ("main", "claude"))]
        return [json.dumps(entry["body"]) for entry in entries]

    def hears(self, words):
        return eventually(lambda: next((request for request in self.requests() if words in request), None))

    def start_screen(self, script, *command):
        server = f"tmux -u -S {self.root}/tmux -f /dev/null"
        session = f"{server} new-session -d -x 160 -y 50 {shlex.quote(shlex.join(command))}"
        self.start(script, "sh", "-c", f"{session}; while {server} has-session; do sleep 0.2; done")

    def tmux(self, *arguments):
        return subprocess.run(["tmux", "-S", self.root / "tmux", *arguments], capture_output=True, text=True).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def type(self, line):
        self.tmux("send-keys", "-l", line)
        eventually(lambda: line in self.screen())
        # Enter that comes with the text is taken for part of a paste.
        time.sleep(0.5)
        self.tmux("send-keys", "Enter")


def run_all(checks):
    """Runs the module's checks, or those whose names hold a word of the command line."""
    for name, check in list(checks.items()):
        if name.startswith("check_") and any(word in name for word in sys.argv[1:] or [""]):
            check()
            print("passed:", name.removeprefix("check_").replace("_", " "), flush=True)
