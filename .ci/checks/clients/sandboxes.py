"""The shells of the real Claude Code and Codex, in their sandboxes."""

import json
import subprocess

from scene import CODEX_EXEC, RELAY, Scene, call, launcher, run_all

LINES = [
    f"{RELAY} claims check tax.py; echo check=$?; {RELAY} claims acquire cart.py; echo acquire=$?",
    "echo Mine > tax.py",
    "git add tax.py; git -c user.name=Ana -c user.email=ana@example.com commit -m Mine; echo commit=$?",
]


def run_lines(client: str, *flags: str) -> list[str]:
    """What the model has read after each line, while a peer guards tax.py."""
    with Scene(client) as scene:
        scene.relay("setup", client, *flags)
        scene.relay("setup", "git")
        scene.relay("--as", scene.peer(), "claims", "acquire", "--guarded", "tax.py")
        if client == "codex":
            item = {"type": "function_call", "name": "exec_command"}
            script = [
                {"item": {**item, "call_id": f"c{nth}", "arguments": json.dumps({"cmd": line})}}
                for nth, line in enumerate(LINES)
            ]
            scene.start(script, launcher(client), *CODEX_EXEC, "Work.")
        else:
            scene.start([call("Bash", command=line) for line in LINES], launcher(client), "-p", "Work.")
        scene.finish()
        assert subprocess.run(["git", "rev-parse", "HEAD"], cwd=scene.work, capture_output=True).returncode != 0
        requests: list[str] = scene.requests()
        return requests[1:]


def check_in_a_sandbox_checks_work_and_a_write_names_its_cure() -> None:
    for client, target in (("claude-code", "claude"), ("codex", "codex")):
        checked, written, committed = run_lines(client)
        assert "check=5" in checked and "acquire=6" in checked, checked[-2000:]
        assert f"relay setup {target} --shell-writes" in checked
        assert "changed while your tool ran" in written
        # Codex's sandbox lets nothing write to .git.
        assert client == "codex" or "commit=1" in committed and "leave your changes" in committed


def check_writes_work_once_the_sandbox_is_opened() -> None:
    for client in ("claude-code", "codex"):
        checked, *_ = run_lines(client, "--shell-writes")
        assert "acquire=0" in checked, checked[-2000:]


if __name__ == "__main__":
    run_all(globals())
