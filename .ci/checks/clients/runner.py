"""Real agents under `relay work`, through ACP and with no `relay setup`."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from scene import RELAY, RUN, call, eventually, launcher, run_all

CHECK = "! grep -rs BUG --include='*.txt' ."


class Shop:
    """A repository and a plan in a jail. `steps` is what the model does for the job with each title."""

    def __init__(self, clients, agents):
        self.folder = tempfile.TemporaryDirectory(prefix="rw", ignore_cleanup_errors=True)
        self.root = Path(self.folder.name).resolve()
        self.client, self.steps, self.plan, self.runner = clients[0], [], [], None
        for client in clients:
            subprocess.run([RUN, client, self.root, "true"], check=True)
        self.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        commands = "".join(f"[work.agents.{name}]\ncommand = {json.dumps(words)}\n" for name, words in agents.items())
        self.write("home/.config/relay/config.toml", f"[work]\nrest = '2s'\npatience = '1m'\n{commands}")
        self.write("work/README", "A shop\n")
        for words in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Start"]):
            self.run("git", *words)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self.runner and self.runner.poll() is None:
            os.killpg(self.runner.pid, signal.SIGTERM)
        if failure:
            for log in sorted(self.root.glob("home/.local/state/relay/*/*/logs/*")):
                print(f"--- {log.name}\n{log.read_text()[-1500:]}")
        self.folder.cleanup()

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def run(self, *words, stdin=subprocess.DEVNULL):
        home = {"HOME": str(self.root / "home"), "PATH": "/usr/bin:/bin"}
        return subprocess.check_output(words, cwd=self.root / "work", env=home, stdin=stdin, text=True)

    def relay(self, *words):
        return json.loads(self.run(RELAY, "--json", *words))

    def script(self, title, *steps):
        self.steps += [{"about": f": {title}\\n\\n## ", **step} for step in steps]

    def job(self, key, *steps, after=()):
        self.plan.append(f"[[job]]\nkey = '{key}'\ntitle = 'Do {key}'\nafter = {json.dumps(list(after))}\n")
        self.script(f"Do {key}", *steps)

    def start(self, *flags, variables=()):
        self.write("script.json", json.dumps(self.steps))
        self.write("plan.toml", "".join(self.plan))
        self.relay("jobs", "apply", self.root / "plan.toml")
        self.launch(*variables, RELAY, "work", "--check", CHECK, *flags)

    def launch(self, *words):
        command = [RUN, self.client, self.root, *words]
        self.runner = subprocess.Popen(command, env={**os.environ, "JAIL_SECONDS": "900"}, start_new_session=True)

    def await_true(self, look):
        def look_while_running():
            assert self.runner.poll() is None, "the runner has ended"
            return look()

        return eventually(look_while_running, seconds=600)

    def answer(self, words):
        def pending():
            return [it for it in self.relay("questions")["questions"] if it["state"] == "pending"]

        [question] = self.await_true(pending)
        self.in_person("answer", question["question_id"], words)
        return question["question"]

    def in_person(self, *words):
        screen, terminal = os.openpty()
        self.run(RELAY, *words, stdin=terminal)
        os.close(screen), os.close(terminal)

    def as_lead(self, tool, **arguments):
        """Calls a tool as the agent `lead`."""
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        params = {"_meta": meta, "name": tool, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        self.write("call.json", json.dumps(request) + "\n")
        with (self.root / "call.json").open() as call:
            words = ["env", "CLAUDE_CODE_SESSION_ID=lead", RELAY, "mcp", "--harness", "claude", "--tools", "core,team"]
            reply = json.loads(self.run(*words, stdin=call))["result"]
        assert not reply.get("isError"), reply
        return reply["structuredContent"]

    def kill_agent_of(self, key):
        """Kills the child of the keeper that the runner has in this job's worktree."""
        for pid in descendants(self.runner.pid):
            try:
                words, folder = Path(f"/proc/{pid}/cmdline").read_bytes(), os.readlink(f"/proc/{pid}/cwd")
            except OSError:
                continue
            if b"keep-for-runner" in words and f"/relay-{key}-job_" in folder:
                return os.kill(children(pid)[0], signal.SIGKILL)
        raise AssertionError(f"no agent is at work on {key}")

    def requests(self):
        return [json.loads(line) for line in (self.root / "model.log").read_text().splitlines()]

    def landed(self, name):
        return self.run("git", "show", f"relay/done:{name}")


def children(parent):
    listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(parent)], capture_output=True, text=True)
    return [int(pid) for pid in listed.stdout.split()]


def descendants(parent):
    return [pid for child in children(parent) for pid in (child, *descendants(child))]


def end_with(operation, **arguments):
    return {"job": {"operation": operation, **arguments}}, {"say": "That is all."}


def done(command, **rendezvous):
    return {"run": command, **rendezvous}, *end_with("submit", evidence="It is done.")


def both():
    agents = {"claude": [launcher("claude-agent-acp")], "codex": [launcher("codex-acp")]}
    variables = [f"CLAUDE_CODE_EXECUTABLE={launcher('claude-code')}", f"CODEX_PATH={launcher('codex')}"]
    return Shop(["claude-code", "codex"], agents), variables


def check_claude_and_codex():
    shop, variables = both()
    with shop:

        def mark(name):
            return str(shop.root / name)

        shop.job("left", *done("echo left >sign.txt", wait_for=mark("right"), touch=mark("left")))
        shop.job("right", *done("echo right >sign.txt", wait_for=mark("left"), touch=mark("right")))
        # Whichever lands second gets this.
        shop.steps += [{**step, "about": "Your work conflicts"} for step in done("echo both >sign.txt")]
        shop.job("base", *done("echo base >base.txt"))
        shop.job("asks", *end_with("block", question="Tea or coffee?"), *done("echo tea >asks.txt"))
        hang = {"status": 500, "touch": mark("hanging"), "wait_for": mark("killed")}
        shop.job("killed", hang, *done("cp base.txt killed.txt"), after=["base"])
        shop.job("limited", {"status": 429, "say": "Slow down"}, *done("cp base.txt limited.txt"), after=["base"])
        shop.job("idle", {"say": "I will do it later."}, *done("cp base.txt idle.txt"), after=["base"])
        shop.job("buggy", *done("echo BUG >buggy.txt"), *done("cp base.txt buggy.txt"), after=["base"])
        parts = ["First half", "Second half"]
        shop.job("large", *end_with("split", parts=parts), *done("cat half1.txt half2.txt >large.txt"))
        for number, title in enumerate(parts, 1):
            shop.script(title, *done(f"echo {number} >half{number}.txt"))
        shop.job("joined", *done("cat killed.txt limited.txt >joined.txt"), after=["killed", "limited"])
        shop.job("notes", *done("cat sign.txt large.txt >notes.txt"), after=["left", "right", "large"])
        shop.job("last", *done("cat *.txt | wc -l >count"), after=["joined", "notes", "asks", "idle", "buggy"])

        shop.start("--agent", "claude", "--agent", "codex", "--workers", "3", "--allow", "execute", variables=variables)
        # The runner cannot come to rest before the answer, since one agent hangs until after it.
        assert shop.answer("Tea") == "Tea or coffee?"
        shop.await_true(Path(mark("hanging")).exists)
        shop.kill_agent_of("killed")
        Path(mark("killed")).touch()
        assert shop.runner.wait() == 0

        report = shop.relay("jobs", "report")
        jobs = {job.get("key", job["title"]): job for job in report["jobs"]}
        assert [job["status"] for job in jobs.values()] == ["done"] * 14
        assert not any(job.get("failures") for job in jobs.values()), jobs
        assert {it["handle"].split("-")[0] for it in report["backlog"]["workers"]} == {"claude", "codex"}
        assert shop.relay("jobs", "show", "limited")["job"]["attempts"][0]["end"] == "snoozed"
        assert (shop.landed("notes.txt"), shop.landed("joined.txt")) == ("both\n1\n2\n", "base\nbase\n")
        assert shop.landed("count").strip() == "16"

        requests = shop.requests()
        said = json.dumps(requests)
        for words in ["Your process ended", "The job is still yours", "buggy.txt:BUG", 'or coffee?\\": Tea']:
            assert words in said, words
        # The model counts one token each way for a reply. What names a conversation is no part of a turn.
        replies = sum(it["status"] == 200 and it["thread"] != "aside" for it in requests)
        assert (report["usage"]["tokens_in"], report["usage"]["tokens_out"]) == (replies, replies), report["usage"]


def check_leave():
    """In its strictest mode, each agent asks before a command that changes anything."""

    def escalated(command):
        arguments = json.dumps({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "Why"})
        return {"item": {"type": "function_call", "call_id": command, "name": "exec_command", "arguments": arguments}}

    for agent, mode, step in (("claude", "default", lambda it: {"run": it}), ("codex", "read-only", escalated)):
        shop, variables = both()
        with shop:
            with (shop.root / "home/.config/relay/config.toml").open("a") as config:
                print(f"[work.agents.{agent}.options]\nmode = '{mode}'", file=config)
            shop.write("home/.claude/settings.json", "{}")
            steps = map(step, ["touch listed.txt", "cp README allowed.txt", "cp README refused.txt"])
            edit = [call("Write", file_path="edited.txt", content="Mine")] if agent == "claude" else []
            shop.job("a", *edit, *steps, *end_with("submit", evidence="It is done."))
            shop.start("--agent", agent, "--allow", "touch", variables=variables)
            assert shop.answer("allow").endswith("run: cp README allowed.txt")
            assert shop.answer("refuse").endswith("run: cp README refused.txt")
            assert shop.runner.wait() == 0
            files = shop.run("git", "ls-tree", "--name-only", "relay/done").split()
            assert files == ["README", "allowed.txt", *["edited.txt" for _ in edit], "listed.txt"], files


def models_asked(shop, words):
    """The model of each request of a turn whose conversation has these words."""
    requests = shop.requests() if (shop.root / "model.log").exists() else []
    return [it["body"]["model"] for it in requests if it["thread"] != "aside" and words in json.dumps(it["body"])]


MODELS = {"claude": "haiku", "codex": "gpt-5.5"}


def check_mail():
    for agent, model in MODELS.items():
        shop, variables = both()
        with shop:
            shop.job("a", *done("touch a.txt"))
            shop.start("--agent", agent, "--allow", "execute", "--follow", variables=variables)
            shop.await_true(lambda shop=shop: shop.relay("jobs", "show", "a")["job"]["status"] == "done")
            shop.in_person("team", "update", f"{agent}-1", "--model", model)
            shop.relay("team", "prompt", f"{agent}-1", "What has landed?")
            [asked] = shop.await_true(lambda shop=shop: models_asked(shop, "What has landed?"))
            assert model in asked and model not in models_asked(shop, "Do a")[0], asked


def check_spawned():
    for agent, model in MODELS.items():
        shop, variables = both()
        with shop:
            config = shop.root / "home/.config/relay/config.toml"
            provider = f"[serve.launch.providers.{agent}]\nagent = '{agent}'\nmodels = ['{model}']\n"
            config.write_text(f"{config.read_text()}[policy]\npre_approved = ['spawn']\n{provider}")
            shop.write("script.json", json.dumps([{"about": "Count the routes", "say": "There are 41."}]))
            shop.in_person("team", "spawning", "on")
            shop.launch(*variables, RELAY, "serve", "--listen", "127.0.0.1:0")
            spawned = shop.as_lead("relay_spawn", operation="create", provider=agent, text="Count the routes")
            worker = spawned["result"]["session_id"]
            shop.await_true(lambda shop=shop: "There are 41." in json.dumps(shop.as_lead("relay_check")))

            shop.in_person("team", "update", worker, "--model", model)
            shop.relay("team", "prompt", worker, "And the tables?")
            shop.await_true(lambda shop=shop: "has exited" in json.dumps(shop.as_lead("relay_check")))
            # The second process had the first one's conversation, and the new model.
            first, second = models_asked(shop, "Count the routes")
            assert model in second and model not in first, (first, second)
            [provider] = shop.as_lead("relay_spawn", operation="usage")["result"]["providers"]
            assert "2 tokens in and 2 out" in provider["usage"], provider


def check_signed_out():
    for agent in ("claude", "codex"):
        shop, variables = both()
        with shop:
            shop.job("a")
            shop.write("home/.codex/config.toml", "")
            shop.write("plan.toml", "".join(shop.plan))
            shop.relay("jobs", "apply", shop.root / "plan.toml")
            command = [RUN.with_name("jail"), shop.root, *variables, RELAY, "work", "--agent", agent]
            ran = subprocess.run(command, capture_output=True, text=True)
            assert ran.returncode == 2 and f"{agent} is not signed in" in ran.stderr, ran
            assert shop.relay("jobs", "show", "a")["job"]["attempt"] == 0


def shorter_run(client, *words):
    with Shop([client], {client: [launcher(client), *words]}) as shop:
        shop.job("base", *done("echo BUG >base.txt"), *done("echo base >base.txt"))
        limit = [{"status": 429, "say": "Slow down"}]
        shop.job("next", *limit, *done("cp base.txt next.txt"), after=["base"])
        allowed = ["echo BUG >base.txt", "echo base >base.txt", "cp"]
        shop.start("--agent", client, *(f"--allow={words}" for words in allowed))
        assert shop.runner.wait() == 0
        assert shop.landed("next.txt") == "base\n"


def check_gemini():
    shorter_run("gemini", "--acp")


def check_opencode():
    shorter_run("opencode", "acp")


if __name__ == "__main__":
    run_all(globals())
