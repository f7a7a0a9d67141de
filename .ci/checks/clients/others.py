"""The real Gemini CLI, opencode and pi: a briefing, a guarded file, a tool and mail."""

from scene import RELAY, Scene, call, launcher, run_all


def work_beside_a_peer(client, step, write, shell, tool, *command):
    with Scene(client) as scene:
        peer = scene.peer()
        scene.relay("--as", peer, "claims", "acquire", "--guarded", "tax.py", "cart.py")
        line = f"{RELAY} send From my shell; echo > cart.py"
        script = [
            step(*write(str(scene.work / "tax.py"))),
            {**step(shell, {"command": line, "description": "Send"}), **scene.pause("shell")},
            step(tool, {"task": "Migrate the schema"}),
        ]
        scene.start(script, *command)
        scene.reach("shell")
        scene.ask(client, "Is tenant_id nullable?")
        scene.resume("shell")
        scene.finish()

        first, denied, after_shell, *_, last = scene.requests()
        assert "relay-briefing" in first and peer in first
        assert "is under a guarded claim" in denied and not (scene.work / "tax.py").exists()
        assert "Is tenant_id nullable?" in (last if client == "gemini" else after_shell)
        assert "changed while your tool ran" in after_shell
        session = scene.session(client)
        assert session["task"] == "Migrate the schema", session
        assert [it["from"] for it in scene.relay("messages") if it["text"] == "From my shell"] == [session["handle"]]


def chat_step(name, arguments):
    return call(name, **arguments)


def check_gemini():
    def step(name, arguments):
        return {"item": {"functionCall": {"name": name, "args": arguments}}}

    def write(path):
        return "write_file", {"file_path": path, "content": "Mine"}

    command = [launcher("gemini"), "--yolo", "-p", "Start."]
    work_beside_a_peer("gemini", step, write, "run_shell_command", "mcp_relay_relay_check", *command)


def check_opencode():
    def write(path):
        return "write", {"filePath": path, "content": "Mine"}

    command = ["OPENCODE_PURE=0", launcher("opencode"), "run", "Start."]
    work_beside_a_peer("opencode", chat_step, write, "bash", "relay_relay_check", *command)


def check_pi():
    def write(path):
        return "write", {"path": path, "content": "Mine"}

    work_beside_a_peer("pi", chat_step, write, "bash", "mcp__relay__relay_check", launcher("pi"), "-p", "Start.")


if __name__ == "__main__":
    run_all(globals())
