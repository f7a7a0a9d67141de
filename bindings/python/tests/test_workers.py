import asyncio
import enum
import logging
import pickle
import signal
import sqlite3
import threading
import typing
import uuid
from datetime import timedelta
from pathlib import Path

import pydantic
import pytest
import relay_embed
from relay_embed import AsyncRelay, ClosedError, FromReply, HostFailedError, NotFoundError, Relay, RelayError, types
from relay_embed.simulation import SimulationFailure, sweep
from test_clients import START, script, store  # noqa: F401

ROOT = Path(__file__).parents[3]


def backlog(relay, *keys):
    team = relay.workspace("shop")
    for key in keys:
        team.add_job(key, key=key)
    return team, team.open("test", native_session_id="w1")


def test_the_readmes_program_runs_as_printed(tmp_path):
    source = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    assert script(source, tmp_path).communicate(timeout=60)[0] == "did Add tenant_id\n"


def test_an_exception_fails_the_job_and_the_loop_goes_on(store, caplog):  # noqa: F811
    with Relay(store, limits={"job_attempts": 1}) as relay:
        team, me = backlog(relay, "bad", "open", "good")
        for job in me.jobs(until_done=True):
            with job:
                if job.key == "bad":
                    raise ValueError("no database")
                if job.key == "good":
                    job.submit("Green", data={"n": 1})
        bad, left_open, good = team.wait_for_jobs(["bad", "open", "good"]).jobs
    assert (bad.status, bad.note) == ("failed", "ValueError: no database")
    assert (left_open.status, good.output) == ("failed", {"n": 1})
    assert "no database" in caplog.text


def test_a_loop_that_is_left_hands_back_the_job_that_it_had_taken_next():
    team, me = backlog(Relay(":memory:"), "first", "second")
    for job in me.jobs():
        job.submit("Green")
        break
    second = team.read_job("second").job
    assert (second.status, second.failures) == ("ready", 0)


def test_ctrl_c_hands_the_job_back_with_no_attempt_used(tmp_path):
    team, _ = backlog(Relay(tmp_path / "relay.db"), "slow")
    worker = """
        import signal, time
        from relay_embed import Relay
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background shell ignores it
        with Relay("relay.db") as relay:
            for job in relay.workspace("shop").open("test").jobs():
                with job:
                    print("working", flush=True)
                    time.sleep(60)
    """
    child = script(worker, tmp_path)
    assert child.stdout.readline() == "working\n"
    child.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in child.communicate(timeout=60)[0]
    job = team.read_job("slow").job
    assert (job.status, job.failures) == ("ready", 0)


def test_a_handler_learns_that_its_job_is_cancelled():
    team, me = backlog(Relay(":memory:"), "slow")
    for job in me.jobs(until_done=True):
        assert job.wait_for_interruption(0) is None
        team.decide_job("slow", "cancel")
        assert (job.wait_for_interruption(timedelta(minutes=1)), job.interruption) == ("cancelled", "cancelled")


def test_another_thread_stops_a_worker_that_waits():
    _, me = backlog(Relay(":memory:"))
    worker = me.jobs()
    threading.Timer(0.1, worker.stop).start()
    assert list(worker) == []


def test_an_asyncio_worker_splits_a_job_and_gets_its_parts_results():
    async def handle(job):
        if job.title == "whole" and not job.earlier:
            await job.split(["one", {"title": "two", "priority": 0}])
        else:
            await job.submit("+".join(part.evidence for part in job.earlier) or job.title)

    async def main():
        async with AsyncRelay(":memory:") as relay, await relay.workspace("shop").open("test") as me:
            await me.add_job("whole", key="whole")
            await me.jobs(until_done=True).run(handle)
            return (await me.read_job("whole")).job.evidence

    assert asyncio.run(main()) == "one+two"


def test_closing_ends_waits_and_lets_go_of_the_file(tmp_path):
    with Relay(tmp_path / "relay.db") as relay:
        _, me = backlog(relay, "a")
        threading.Timer(0.1, relay.close).start()
        with pytest.raises(ClosedError):
            me.wait()
    with pytest.raises(ClosedError):
        me.check()
    assert not (tmp_path / "relay.db-wal").exists()
    assert repr(me).endswith("closed>")


def test_each_code_has_its_exception():
    codes = {kind.code for kind in RelayError.__subclasses__() if kind.__name__ in relay_embed.__all__}
    assert codes == set(typing.get_args(types.ErrorCode))
    with pytest.raises(NotFoundError) as caught:
        Relay(":memory:").workspace("shop").read_job("absent")
    assert type(pickle.loads(pickle.dumps(caught.value))) is NotFoundError


def test_a_page_iterates_through_those_that_follow(tmp_path):
    keys = [f"j{n}" for n in range(7)]
    team, _ = backlog(Relay(tmp_path / "relay.db"), *keys)
    page = team.list_jobs(limit=2)
    assert (len(page.jobs), [job.key for job in page]) == (2, keys)
    assert pickle.loads(pickle.dumps(page)) == page

    async def main():
        return [job.key async for job in await AsyncRelay(tmp_path / "relay.db").workspace("shop").list_jobs(limit=2)]

    assert asyncio.run(main()) == keys


def test_pythons_own_types_are_taken_where_they_are_natural(tmp_path):
    class Size(enum.Enum):
        LARGE = "large"

    class Ticket(pydantic.BaseModel):
        id: uuid.UUID

    relay = Relay(":memory:", virtual_time=START)
    _, me = backlog(relay)
    ticket = Ticket(id=uuid.uuid4())
    (tmp_path / "fix.diff").write_text("+é\n")
    job = me.add_job(
        "Work",
        request_id=ticket.id,
        resources=[Path("src/a.py")],
        data=[ticket, Size.LARGE],
        attachments=[tmp_path / "fix.diff"],
    ).job
    assert (job.resources, job.data) == (["file:src/a.py"], [{"id": str(ticket.id)}, "large"])
    assert me.read_attachment(job.attachments[0].id).text == "+é\n"
    assert me.acquire_claim("b", lease_seconds=timedelta(minutes=5)).claim.expires_at == START + timedelta(minutes=5)
    assert relay_embed.__version__ and repr(relay) == "<Relay ':memory:'>" and me.id in repr(me)


def test_a_lost_job_reaches_the_standard_logger(caplog):
    relay = Relay(":memory:", virtual_time=START)
    team, me = backlog(relay, "a")
    job = me.take_job().job
    relay.advance(timedelta(hours=1))
    team.read_backlog()
    [lost] = [record for record in caplog.records if job.id in record.message]
    assert (lost.name, lost.levelno, "was lost" in lost.message) == ("relay_embed", logging.WARNING, True)


def test_events_do_not_pass_over_a_gap():
    relay = Relay(":memory:", virtual_time=START)
    team, _ = backlog(relay, "a")
    relay.advance(timedelta(days=2))
    team.add_job("b")
    team.prune(3_600)
    with pytest.raises(NotFoundError) as caught:
        next(team.events())
    assert next(team.events(caught.value.details["after"])).seq > 1


def test_the_hosts_sql_commits_with_a_call_in_its_own_file(tmp_path):
    own = sqlite3.connect(tmp_path / "app.db", isolation_level=None)
    own.execute("CREATE TABLE jobs (ticket INTEGER PRIMARY KEY, job TEXT)")
    team = Relay(tmp_path / "app.db", table_prefix="relay_").workspace("shop")
    recording = team.with_sql("INSERT INTO jobs VALUES (?, ?)", 41, FromReply("job.id"))
    job = recording.add_job("Once").job
    with pytest.raises(HostFailedError, match="UNIQUE"):
        recording.add_job("Twice")
    assert own.execute("SELECT * FROM jobs").fetchall() == [(41, job.id)]
    assert [job.title for job in team.list_jobs()] == ["Once"]


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_the_hosts_sql_commits_with_a_call_on_postgres(store):  # noqa: F811
    table = f"public.test_{uuid.uuid4().hex}"
    team = Relay(store).workspace("shop")
    made = team.with_sql(f"CREATE TABLE {table} (ticket bigint PRIMARY KEY, job text)")
    insert = (f"INSERT INTO {table} VALUES ($1, $2)", 41, FromReply("job.id"))
    made.with_sql(*insert).add_job("Once")
    with pytest.raises(HostFailedError, match="duplicate key"):
        team.with_sql(*insert).add_job("Twice")
    team.with_sql(f"DROP TABLE {table}").add_job("Last")
    assert [job.title for job in team.list_jobs()] == ["Once", "Last"]


def test_an_async_actor_sleeps_on_the_virtual_clock_and_its_failure_names_the_seed():
    def scene(sim):
        @sim.before
        async def sleeper(node):
            start = node.relay.now()
            await node.sleep(timedelta(days=1))
            pytest.fail(f"slept {node.relay.now() - start}")

    with pytest.raises(SimulationFailure, match="(?s)slept 1 day.*RELAY_SEED=7"):
        sweep(scene, seeds=[7])


def test_events_do_not_pass_over_a_log_that_has_gone_back():
    team, _ = backlog(Relay(":memory:"), "a")
    with pytest.raises(NotFoundError) as caught:
        next(team.events(500))
    assert caught.value.details["after"] == team.read_events().last_seq


def test_a_damaged_event_is_raised_after_the_others_of_its_page(tmp_path):
    backlog(Relay(tmp_path / "relay.db"), "a", "b", "c")
    own = sqlite3.connect(tmp_path / "relay.db", isolation_level=None)
    own.execute("UPDATE events SET body = 'torn' WHERE seq = 2")
    given = []
    with pytest.raises(RelayError, match="damaged"):
        for event in Relay(tmp_path / "relay.db").workspace("shop").events():
            given.append(event.seq)
    assert given[:2] == [1, 3]


def test_the_hosts_sql_is_given_fields_that_a_reply_leaves_out_and_keys_of_its_data(tmp_path):
    own = sqlite3.connect(tmp_path / "app.db", isolation_level=None)
    own.execute("CREATE TABLE seen (key, failures, ticket)")
    team = Relay(tmp_path / "app.db", table_prefix="relay_").workspace("shop")
    fields = map(FromReply, ["job.key", "job.failures", "job.data.ticketId"])
    team.with_sql("INSERT INTO seen VALUES (?, ?, ?)", *fields).add_job("One", data={"ticketId": 41})
    assert own.execute("SELECT * FROM seen").fetchall() == [(None, 0, 41)]
    with pytest.raises(HostFailedError, match="job.kye"):
        team.with_sql("SELECT ?", FromReply("job.kye")).add_job("Two")


def test_the_hosts_sql_is_refused_where_it_would_not_run(tmp_path):
    _, me = backlog(Relay(tmp_path / "relay.db"), "a")
    with pytest.raises(RelayError, match="sql"):
        me.with_sql("DELETE FROM absent").wait_for_job(timeout=0)
    with pytest.raises(HostFailedError, match="absent"):
        me.with_sql("DELETE FROM absent").only_tools(["relay_check"]).take_job()


def test_an_async_loop_that_is_left_has_ended_before_the_next_begins_or_the_relay_closes(tmp_path):
    async def work():
        async with AsyncRelay(tmp_path / "relay.db") as relay:
            me = await relay.workspace("shop").open("test", native_session_id="w1")
            async for _ in me.jobs():
                break
            async for job in me.jobs():
                assert (await me.read_job("a")).job.failures == 1
                raise KeyError(job.key)

    team, _ = backlog(Relay(tmp_path / "relay.db"), "a", "b")
    with pytest.raises(KeyError, match="b"):
        asyncio.run(work())
    assert team.read_job("b").job.failures == 1


def test_an_actor_that_returns_a_coroutine_fails_and_a_short_sleep_is_short():
    async def check(node):
        pass

    def nap(node):
        start = node.relay.now()
        node.sleep(timedelta(milliseconds=100))
        assert node.relay.now() - start == timedelta(milliseconds=100)

    sweep(lambda sim: sim.before(nap), seeds=1)
    with pytest.raises(SimulationFailure, match="async def"):
        sweep(lambda sim: sim.after(lambda node: check(node)), seeds=1)
