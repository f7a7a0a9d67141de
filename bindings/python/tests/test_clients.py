import asyncio
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from relay_embed import AsyncRelay, Cancelled, Relay, RelayError, types

START = datetime(2027, 1, 4, 9, tzinfo=timezone.utc)


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, tmp_path):
    if request.param != "postgres":
        return ":memory:" if request.param == "memory" else tmp_path / "relay.db"
    if "RELAY_TEST_POSTGRES_URL" not in os.environ and not os.environ.get("CI"):
        pytest.skip("RELAY_TEST_POSTGRES_URL is not set")
    url = os.environ["RELAY_TEST_POSTGRES_URL"]
    return f"{url}{'&' if '?' in url else '?'}schema=test_{uuid.uuid4().hex}"


def pair(relay):
    team = relay.workspace("shop")
    return [team.open("test", native_session_id=name, handle=name) for name in ("auth", "schema")]


def script(source, folder):
    command = [sys.executable, "-c", textwrap.dedent(source)]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def refusal(call):
    with pytest.raises(RelayError) as caught:
        call()
    return caught.value


def test_the_manuals_example_runs_as_written(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/bindings.md").read_text()
    schema = Relay(tmp_path / "relay.db").workspace("shop").open("test", handle="schema")
    child = script(manual.split("```python\n")[1].split("```")[0], tmp_path)
    assert schema.wait(30).reason == "message"
    schema.answer(schema.check().inbox.messages[0].id, "No.")
    assert child.communicate(timeout=30)[0] == "No.\n"


def test_a_question_is_answered_on_every_store_while_its_asker_waits_without_the_gil(store):
    auth, schema = pair(Relay(store))
    sent = auth.ask("schema", "Is tenant_id nullable?", request_id="q1")
    assert auth.ask("schema", "Is tenant_id nullable?", request_id="q1") == sent
    threading.Timer(0.1, schema.answer, [sent.message_id, "No."]).start()
    assert not auth.wait_for_answer(sent.message_id, timeout=30).timed_out
    [answer] = auth.check().inbox.messages
    assert (answer.from_, answer.text, answer.reply_to) == ("schema", "No.", sent.message_id)
    assert abs(answer.sent_at - datetime.now(timezone.utc)) < timedelta(minutes=5)


def test_asyncio_callers_share_commits_and_a_wait_can_be_cancelled(store):
    async def main():
        team = AsyncRelay(store).workspace("shop")
        auth, schema = [await team.open("test", handle=name) for name in ("auth", "schema")]
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(schema.wait(), 0.05)
        waiting = asyncio.create_task(schema.wait())
        sent = await asyncio.gather(*(auth.post("note", f"{n}", to=["schema"]) for n in range(50)))
        assert len({each.message_id for each in sent}) == 50 and (await waiting).reason == "message"
        async for event in team.events():
            if isinstance(event, types.MessageSentEvent):
                return event.to == [schema.id]

    assert asyncio.run(main())


def test_a_blocking_wait_ends_when_it_is_cancelled():
    auth, _ = pair(Relay(":memory:"))
    cancel = threading.Event()
    threading.Timer(0.05, cancel.set).start()
    with pytest.raises(Cancelled):
        auth.wait(cancel=cancel)


@pytest.mark.parametrize("wait", ["Relay", "AsyncRelay"])
def test_a_wait_ends_on_ctrl_c(wait, tmp_path):
    child = script(
        f"""
        import asyncio, signal
        from relay_embed import AsyncRelay, Relay
        signal.signal(signal.SIGINT, signal.default_int_handler)
        me = {wait}("relay.db").workspace("shop").attach("test", native_session_id="c1")
        print(flush=True)
        asyncio.run(me.wait())
        """,
        tmp_path,
    )
    child.stdout.readline()
    time.sleep(0.3)
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=30)[0].endswith("KeyboardInterrupt\n")


def test_a_fork_works_before_a_relay_is_opened_and_fails_clearly_after(tmp_path):
    child = script(
        """
        import asyncio, os, warnings
        from relay_embed import AsyncRelay, Relay, RelayError
        warnings.simplefilter("ignore")

        def forked(call):
            if os.fork() == 0:
                try:
                    print(call(), flush=True)
                except RelayError as error:
                    print("forked" in error.message and not error.retryable, flush=True)
                raise SystemExit
            assert os.wait()[1] == 0

        forked(lambda: Relay("relay.db").workspace("shop").open("test").opened.resumed)
        me = Relay("relay.db").workspace("shop").open("test")
        host = AsyncRelay("relay.db").workspace("shop")
        asyncio.run(host.identify())
        for call in me.check, lambda: Relay("relay.db"), lambda: asyncio.run(host.identify()):
            forked(call)
        print(me.post("note", "The parent goes on").message_id[:3])
        """,
        tmp_path,
    )
    assert child.communicate(timeout=60)[0].split() == ["False", "True", "True", "True", "msg"]


def test_a_virtual_clock_and_a_seed_make_a_run_repeatable():
    def run(seed):
        relay = Relay(":memory:", virtual_time=START, seed=seed)
        auth, schema = pair(relay)
        sent = auth.ask("schema", "Quickly?", ttl_seconds=60)
        assert relay.tick() == START + timedelta(seconds=60)
        relay.advance(61)
        assert auth.read_message(sent.message_id).message.status == "expired"
        assert relay.now() == START + timedelta(seconds=61) and relay.workspaces() == ["shop"]
        return sent, schema.id

    assert run(7) == run(7) != run(8)
    assert refusal(lambda: Relay(":memory:").advance(1)).field == "virtual_time"


def test_large_numbers_and_any_text_come_back_as_they_went():
    auth, schema = pair(Relay(":memory:"))
    data = {"event_id": 2**64 - 1, "task": "kept", "from_": [-(2**63), 2**53 + 1, 0.1, None], "語": {"a_b": True}}
    attachments = [types.NewAttachment(name="a", text="ß")]
    auth.post("note", "Grüße 😀 \ud83d", to=["schema"], data=data, attachments=attachments)
    [message] = schema.check().inbox.messages
    assert (message.text, message.data) == ("Grüße 😀 \ufffd", data)
    assert schema.read_attachment(message.attachments[0].id).text == "ß"


def test_a_wrong_argument_is_named_as_it_was_written():
    relay = Relay(":memory:")
    auth, _ = pair(relay)
    for field, call in [
        ("data", lambda: auth.post("note", "x", data={"n": 2**64})),
        ("data", lambda: auth.post("note", "x", data={1, 2})),
        ("data", lambda: auth.post("note", "x", data=float("nan"))),
        ("kind", lambda: auth.post("memo", "x")),
        ("text", lambda: auth.post("note", None)),
        ("ttl_seconds", lambda: auth.ask("schema", "x", ttl_seconds="soon")),
        ("attachments[0].text", lambda: auth.post("note", "x", attachments=[{"name": "a", "text": 1}])),
        ("focus", lambda: auth.check(focus="x" * 100_000)),
        ("focus", lambda: relay.workspace("shop").open("test", focus="x" * 100_000)),
        ("message_id", lambda: auth.read_message(7)),
        ("message_ids", lambda: auth.acknowledge()),
        ("timeout", lambda: auth.wait(-1)),
        ("at", lambda: auth.create_schedule("x", at=datetime(2030, 1, 1))),
        ("store", lambda: Relay("mysql://localhost/a")),
        ("limits.pending", lambda: Relay(":memory:", limits={"pending": 1})),
    ]:
        error = refusal(call)
        assert (error.code, error.field, error.retryable) == ("invalid", field, False)
        assert error.message.startswith(field)


def test_an_error_has_its_code_its_details_and_whether_to_retry():
    auth, schema = pair(Relay(":memory:", limits={"recipient_per_minute": 1}))
    auth.acquire_claim("src/**")
    conflict = refusal(lambda: schema.acquire_claim("src/a.rs"))
    assert (conflict.code, conflict.retryable, conflict.details["session_id"]) == ("conflict", False, auth.id)
    auth.ask("schema", "One")
    limited = refusal(lambda: auth.ask("schema", "Two"))
    assert limited.code == "rate_limited" and limited.retryable and limited.retry_after_ms > 0


def test_a_panic_becomes_an_exception():
    auth, _ = pair(Relay(":memory:"))
    error = refusal(lambda: auth._call("panic", object, {}))
    if error.field == "command":
        pytest.skip("only a debug build can be made to panic")
    assert "a test asked for it" in error.message and auth.check().inbox.pending == 0


def test_a_harness_is_woken_and_given_the_mail_and_the_tools():
    relay = Relay(":memory:")
    auth, schema = pair(relay)
    schema.hold_waker(process=relay.process())
    assert schema.next_turn_text() is None
    question = {"target_session_id": "schema", "question": "Null?", "request_id": "q"}
    assert not auth.call_tool("relay_ask", question).is_error
    [wake] = schema.wait_for_effects(30).effects
    assert wake.kind == "wake" and "relay_check" in schema.wake_text(wake)
    schema.report_effect(wake.id, wake.lease, "done")
    assert "Null?" in schema.next_turn_text() and "relay_check" in schema.instructions
    tools = {tool.name: tool for tool in schema.with_tools(["core"]).tools()}
    assert "event_ids" in tools["relay_ack"].input_schema["properties"] and "relay_job" not in tools
    assert schema.call_tool("relay_ack", {"event_idz": []}).is_error


def test_members_people_and_tokens():
    team = Relay(":memory:", owner_name="Ana").workspace("shop")
    bo = team.enrol("Bo", tokens=True)
    agent = team.with_token(bo.agent_token).open("test", keyed=True)
    asked = team.agents_of(bo.member.id).with_key(agent.opened.session_key).ask_user("Go on?")
    unverified = team.unverified_person(bo.member.id)
    assert refusal(lambda: unverified.answer_user_question(asked.question_id, text="Yes")).code == "forbidden"
    assert team.person(bo.member.id).answer_user_question(asked.question_id, text="Yes").state == "answered"
    assert [member.name for member in team.list_members().members] == ["Ana", "Bo"]
