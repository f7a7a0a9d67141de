"""The real Claude Code: with no screen, on its screen, and beside the real Codex."""

import json
import shlex
import time

from scene import CODEX_EXEC, RELAY, Scene, call, eventually, launcher, run_all

CLAUDE = launcher("claude-code")
SUBMISSION = {"operation": "submit", "evidence": "It is written."}


def check_a_piped_claude_code_is_briefed_gets_mail_after_a_failure_and_returns():
    with Scene("claude-code") as scene:
        peer = scene.peer()
        scene.relay("--as", peer, "claims", "acquire", "notes.md", "--reason", "Rewording")
        script = [
            call("mcp__relay__relay_check", task="Migrate the schema"),
            {**call("Bash", command="exit 3"), **scene.pause("failing")},
            call("Write", file_path=str(scene.work / "notes.md"), content="Mine"),
            {"say": "Done.", **scene.pause("stopping")},
        ]
        scene.start(script, "sh", "-c", 'echo Start. | "$0" | cat', CLAUDE)
        for moment in ("failing", "stopping"):
            scene.reach(moment)
            scene.ask("claude", f"While {moment}?")
            scene.resume(moment)
        scene.finish()

        first, _, failed, warned, continued = scene.requests()
        assert "relay-briefing" in first and peer in first
        assert "mcp__relay__relay_reply" in [tool["name"] for tool in json.loads(first)["tools"]]
        assert "While failing?" in failed and "is under a claim" in warned
        assert continued.count("While stopping?") == 1
        assert (scene.work / "notes.md").exists()
        session = scene.session("claude")
        assert (session["task"], session["state"]) == ("Migrate the schema", "away"), session


def check_on_its_screen_it_is_woken_after_escape_and_after_a_clear():
    with Scene("claude-code") as scene:
        script = [
            call("mcp__relay__relay_send", text="Before the clear"),
            {"say": "Sent."},
            {"say": "Never shown.", **scene.pause("thinking")},
            {"say": "Awake."},
            call("mcp__relay__relay_send", text="After the clear"),
        ]
        scene.start_screen(script, CLAUDE)
        eventually(lambda: scene.session("claude").get("wakeable"))
        scene.ask("claude", "Are you awake?")
        scene.hears("Are you awake?")
        eventually(lambda: "Sent." in scene.screen())
        assert "error" not in scene.screen().lower() and "hook feedback" not in scene.screen()

        scene.type("Think hard")
        scene.reach("thinking")
        scene.tmux("send-keys", "Escape")
        eventually(lambda: not scene.session("claude").get("working"))
        scene.ask("claude", "After the escape?")
        scene.hears("After the escape?")
        eventually(lambda: "Awake." in scene.screen())

        scene.tmux("send-keys", "C-u")
        scene.type("/clear")
        eventually(lambda: scene.session("claude")["generation"] == 1 and scene.session("claude").get("wakeable"))
        scene.ask("claude", "After clearing?")
        eventually(lambda: "After the clear" in [message["text"] for message in scene.relay("messages")])


def check_on_its_screen_a_wait_for_permission_shows_and_a_compaction_briefs():
    with Scene("claude-code") as scene:
        settings = scene.root / "home/.claude/settings.json"
        settings.write_text(settings.read_text().replace('"Write"', '"Glob"'))
        scene.start_screen([call("Write", file_path=str(scene.work / "a.md"), content="A"), {"say": "Wrote."}], CLAUDE)
        eventually(lambda: scene.session("claude").get("wakeable"))
        scene.type("Write it")
        eventually(lambda: scene.session("claude").get("needs_input") and "Yes" in scene.screen())
        time.sleep(0.5)
        scene.tmux("send-keys", "Enter")
        eventually(lambda: "Wrote." in scene.screen() and not scene.session("claude").get("working"))
        assert not scene.session("claude").get("needs_input")

        peer = scene.peer()
        scene.type("/compact")
        eventually(lambda: "Compacted" in scene.screen())
        scene.type("Go on")
        assert peer in scene.hears("relay-briefing")


def check_claude_code_and_codex_take_two_jobs_are_stopped_ask_and_finish():
    with Scene("claude-code", "codex") as scene:
        scene.relay("setup", "claude", "--shell-writes")
        cart, tax = (
            scene.relay("jobs", "add", f"Write {name}", "--resource", name)["job"]["id"]
            for name in ("cart.py", "tax.py")
        )
        # Claude Code uses `relay` from its shell, and Codex the tools from code.
        pick = "python3 -c 'import json, sys; print(next(it[{}] for it in json.load(sys.stdin)[{}] if {}))'"
        holder = pick.format('"handle"', '"claims"', 'it["resource"] == "file:tax.py"')
        question = pick.format('"id"', '"messages"', 'it["kind"] == "question"')
        talk = f"""
            {RELAY} send --kind question --to "$({RELAY} --json claims | {holder})" "Will you add VAT?"
            until id=$({RELAY} --json inbox --peek | {question}); do sleep 0.2; done 2>/dev/null
            {RELAY} reply "$id" "I will add the total."
        """
        claude = [
            call("mcp__relay__relay_job", operation="take", job_id=cart),
            {**call("Write", file_path=str(scene.work / "tax.py"), content="by claude"), **scene.pause("claude")},
            call("Bash", command=talk),
            call("Write", file_path=str(scene.work / "cart.py"), content="by claude\n"),
            {**call("mcp__relay__relay_job", **SUBMISSION), **scene.pause("claude done")},
            *[{"say": "Done."}] * 4,
        ]
        patch = "text(await tools.apply_patch('*** Begin Patch\\n*** Add File: {}\\n+by codex\\n*** End Patch'))"
        converse = """
            const relay = async (name, input) => (await tools['mcp__relay__relay_' + name](input)).structuredContent;
            const {claims} = await relay('claim', {operation: 'list'});
            const to = claims.find(claim => claim.resource == 'file:cart.py').handle;
            const heard = [await relay('ask', {to, question: 'Will you add the total?'})];
            const {inbox} = await relay('check', {});
            const question_id = inbox.messages.find(line => line.startsWith('- question')).split(' ')[2];
            await relay('reply', {question_id, answer: 'I will.'});
            // A question that comes first ends the wait, and the answer is then mail.
            while (!JSON.stringify(heard).includes('add the total.')) heard.push(await relay('check', {}));
            text(JSON.stringify(heard));
        """
        take = {"operation": "take", "job_id": tax}
        codex = [
            in_code("take", f"text(await tools.mcp__relay__relay_job({json.dumps(take)}))"),
            {**in_code("cross", patch.format("cart.py")), **scene.pause("codex")},
            in_code("talk", converse),
            in_code("write", patch.format("tax.py")),
            in_code("submit", f"text(await tools.mcp__relay__relay_job({json.dumps(SUBMISSION)}))"),
            {"say": "Done.", **scene.pause("codex done")},
        ]
        run_codex = shlex.join([launcher("codex"), *CODEX_EXEC, "-m", "gpt-6.1-sol", "Work."])
        script = [{**step, "thread": "claude"} for step in claude] + codex
        scene.start(script, "sh", "-c", f'{run_codex} & "$0" -p Work. && wait $!', CLAUDE)
        for suffix in ("", " done"):
            for step in (scene.reach, scene.resume):
                step("claude" + suffix)
                step("codex" + suffix)
        scene.finish()

        for thread, other, file in (("claude", "codex", "tax.py"), ("main", "claude", "cart.py")):
            denial = scene.requests(thread)[2]
            assert f"is under a guarded claim of {scene.session(other)['handle']}" in denial and file in denial
        assert "I will add the total." in scene.requests("main")[-1] and "I will." in scene.requests("claude")[-1]
        assert [(scene.work / name).read_text() for name in ("cart.py", "tax.py")] == ["by claude\n", "by codex\n"]
        assert [scene.relay("jobs", job)["job"]["status"] for job in (cart, tax)] == ["done", "done"]


def in_code(call_id, program):
    return {"item": {"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": program}}


if __name__ == "__main__":
    run_all(globals())
