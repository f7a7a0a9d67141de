"""A friend's real Claude Code, from an invitation to a colleague's question, through a TLS proxy."""

import json
import os
import shlex
import subprocess
from pathlib import Path

from scene import RELAY, Scene, call, eventually, launcher, run_all

CLAUDE = launcher("claude-code")
PUBLIC = "https://localhost:8443"
QUESTION = "Is tenant_id nullable?"


class Hosted(Scene):
    """The colleague has the store, and the friend's home has nothing of the relay's."""

    def __init__(self) -> None:
        super().__init__("claude-code")
        remove = [RELAY, "setup", "claude", "--remove"]
        subprocess.run(remove, env={"HOME": str(self.root / "home")}, check=True, stdout=subprocess.DEVNULL)
        self.store = ["--store", str(self.root / "server.db"), "--workspace", "shop"]
        self.relay("init", "--name", "Ana")
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-keyout", "key.pem", "-out", "cert.pem", "-addext", "basicConstraints=CA:FALSE"]
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def relay(self, *arguments: str):
        return super().relay(*arguments, *self.store)

    def beside_the_server(self, *lines: str) -> list[str]:
        """The jail has a loopback of its own, so the server and its proxy start inside."""
        root = self.root
        script = f"""
            set -e
            trap 'kill $server $proxy' EXIT HUP
            {shlex.join([RELAY, *self.store])} serve --public-url {PUBLIC} >{root}/served 2>&1 & server=$!
            socat OPENSSL-LISTEN:8443,fork,verify=0,cert={root}/cert.pem,key={root}/key.pem TCP:127.0.0.1:7420 \
                2>/dev/null & proxy=$!
            export SSL_CERT_FILE={root}/cert.pem
            until grep -q Serving {root}/served && socat /dev/null TCP:127.0.0.1:8443; do sleep 0.1; done
        """
        return ["sh", "-c", "\n".join([script, *lines])]


def check_a_wheel_and_a_link_lead_to_a_wake() -> None:
    wheel = Path(os.environ["WHEEL"]).resolve()
    with Hosted() as scene:
        (scene.root / "bin").mkdir()
        (scene.root / "bin/claude").symlink_to(CLAUDE)
        before = [
            f"link=$({shlex.join([RELAY, *scene.store])} invite 2>/dev/null)",
            f"python3 -m venv {scene.root}/venv",
            f"PATH={scene.root}/venv/bin:{scene.root}/bin:$PATH",
        ]
        friend = [f"pip install --quiet --no-index {wheel}", 'relay join "$link" --name Bea --setup']
        script = [call("mcp__relay__relay_send", text="I am awake."), {"say": "Done."}]
        scene.start_screen(script, *scene.beside_the_server(*before, *friend, CLAUDE))
        eventually(lambda: scene.session("claude").get("wakeable"), 120)
        assert scene.session("claude")["person"] == "Bea"
        scene.ask("claude", QUESTION)
        scene.hears(QUESTION)
        eventually(lambda: "I am awake." in json.dumps(scene.relay("messages")))
        assert not (scene.root / "home/.local/state/relay/relay.db").exists()


def from_the_page(call: str) -> str:
    """What the room page shows to someone who has nothing installed."""
    module = Path(__file__).resolve().parents[3] / "relay-server/room/connecting.js"
    program = f"{module.read_text()}\nconsole.log({call})"
    return subprocess.check_output(["node", "--input-type=module"], input=program, text=True).strip()


def check_with_nothing_installed_mail_reaches_the_model() -> None:
    conversation = "5b1c7c1e-2f0a-4c57-9d55-3f2f1a7e9c10"
    with Hosted() as scene:
        (scene.root / "bin").mkdir()
        (scene.root / "bin/claude").symlink_to(CLAUDE)
        (scene.work / ".claude").mkdir()
        (scene.work / ".claude/settings.local.json").write_text(from_the_page("claudeSettings()"))
        token = scene.relay("init", "--tokens")["agent_token"]
        friend = [
            f"export RELAY_TOKEN={token} NODE_EXTRA_CA_CERTS=$SSL_CERT_FILE PATH={scene.root}/bin:$PATH",
            from_the_page(f'claudeCommand("{PUBLIC}/workspaces/shop/")'),
            f"claude --session-id {conversation} -p Work.",
        ]
        script = [
            call("mcp__relay__relay_open", provider="claude", task="Work", native_session_id=conversation),
            {**call("Bash", command="true"), **scene.pause("opened")},
            {"say": "Done."},
        ]
        scene.start(script, *scene.beside_the_server(*friend))
        scene.reach("opened")
        scene.ask("claude", QUESTION)
        scene.resume("opened")
        scene.finish()
        first, *_, last = scene.requests()
        assert f"for relay_open, is {conversation}" in first.replace('\\"', "") and QUESTION in last


if __name__ == "__main__":
    run_all(globals())
