"""Today's build, and a scratch machine on which it runs with nothing of the real environment."""

import json
import pty
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from manual import ROOT, Broken

TIMEOUT = 120


def output_of(command: Sequence[str | Path], **options: Any) -> str:
    """What a program prints, if it succeeds."""
    options.setdefault("stdin", subprocess.DEVNULL)
    try:
        ran = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, **options)
    except subprocess.TimeoutExpired as late:
        raise Broken(late) from None
    if ran.returncode != 0:
        raise Broken(f"exit code {ran.returncode}\n{ran.stdout}{ran.stderr}".rstrip())
    return str(ran.stdout)


class Build:
    # The workspace's crates, and those of its dependencies that a user of the manual has too.
    LIBRARIES = ("relay_", "axum", "serde_json", "sqlx", "tempfile", "tokio")

    def __init__(self) -> None:
        # With the examples among the targets, the features are those of `cargo test`, whose build is reused.
        cargo = "cargo build --quiet --locked --workspace --bins --examples --message-format=json-render-diagnostics"
        self.rustc_flags = ["--edition=2024"]
        for message in map(json.loads, subprocess.check_output(cargo.split(), cwd=ROOT).splitlines()):
            target = message.get("target", {})
            if target.get("kind") == ["lib"] and target["name"].startswith(self.LIBRARIES):
                self.rustc_flags.append(f"--extern={target['name']}={message['filenames'][0]}")
            elif target.get("name") == "relay":
                self.programs = Path(message["executable"]).parent
        self.rustc_flags.append(f"-Ldependency={self.programs / 'deps'}")


class Sandbox:
    """A repository with an edit in it, and a server on its store, `relay.db`, with the workspace `shop`."""

    def __init__(self, build: Build, stack: ExitStack) -> None:
        self.build = build
        self.stack = stack
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.folder = home / "shop"
        (self.folder / "src/auth").mkdir(parents=True)
        (home / ".config/relay").mkdir(parents=True)
        (home / ".config/relay/config.toml").write_text('serve.listen = "127.0.0.1:0"')
        self.variables = {
            "HOME": str(home),
            "USER": "ana",
            "PATH": f"{build.programs}:/usr/bin:/bin",
            "RELAY_STORE": str(self.folder / "relay.db"),
            "RELAY_WORKSPACE": "shop",
            "RELAY_LOG": "off",
        }
        self.shell("git init --quiet; echo old >notes; git add notes; echo new >notes")
        self.variables["RELAY_TOKEN"] = json.loads(self.shell("relay --json init --tokens"))["agent_token"]
        self.address = self.variables["RELAY_URL"] = self.serve("relay serve")

    def run(self, command: Sequence[str | Path], **variables: str) -> str:
        return output_of(command, cwd=self.folder, env=self.variables | variables)

    def shell(self, line: str, typed: str = "") -> str:
        """Runs a line as a person at a terminal does."""
        keyboard, terminal = pty.openpty()
        with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as stdin:
            keys.write(typed.encode())
            return output_of(["bash", "-eo", "pipefail", "-c", line], cwd=self.folder, env=self.variables, stdin=stdin)

    def serve(self, line: str) -> str:
        """Starts a server, and gives the address that it prints."""
        command = ["bash", "-c", f"exec {line}"]
        server = subprocess.Popen(command, cwd=self.folder, env=self.variables, stdout=subprocess.PIPE, text=True)
        self.stack.enter_context(server)
        self.stack.callback(server.kill)
        for printed in server.stdout or []:
            return printed.split()[-1]
        raise Broken("the server did not start")

    def request(self, method: str, path: str, body: object = None) -> tuple[int, str]:
        connection = HTTPConnection(self.address.removeprefix("http://"), timeout=TIMEOUT)
        self.stack.callback(connection.close)
        headers = {"Authorization": f"Bearer {self.variables['RELAY_TOKEN']}", "Content-Type": "application/json"}
        connection.request(method, path, json.dumps(body) if method == "POST" else None, headers)
        reply = connection.getresponse()
        return reply.status, "" if "event-stream" in reply.getheader("Content-Type", "") else reply.read().decode()

    def post(self, route: str, agent: str | None, **body: object) -> Any:
        """Posts to one of the workspace's routes, from the session of this handle."""
        if agent:
            body["conversation"] = {"provider": "check", "native_session_id": agent, "handle": agent}
        status, reply = self.request("POST", f"/workspaces/shop/{route}", body)
        if status != 200:
            raise Broken(f"{route} {body} gave {reply}")
        return json.loads(reply)

    def call(self, agent: str, command: str, **arguments: object) -> Any:
        return self.post("call", agent, command=command, arguments=arguments)


@contextmanager
def sandbox(build: Build) -> Iterator[Sandbox]:
    with ExitStack() as stack:
        yield Sandbox(build, stack)
