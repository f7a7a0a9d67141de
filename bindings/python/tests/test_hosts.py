"""What a host process does around its relay: it uses the file itself, and it exits."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from relay_embed import Relay

WRITER = """
import sys
from relay_embed import Relay
for turn in range(12):
    # Opened afresh, so that each close is a chance to take itself for the last user.
    me = Relay(sys.argv[1]).workspace("shop").open("test", native_session_id=sys.argv[2])
    for nth in range(10):
        print(me.post("note", f"{sys.argv[2]} {turn} {nth}").message_id, flush=True)
    del me
"""


def test_the_hosts_own_sqlite_beside_three_writing_processes_loses_nothing(tmp_path):
    (folder := tmp_path / "store").mkdir()
    path = folder / "relay.db"
    team = Relay(path).workspace("shop")
    me = team.open("test", native_session_id="host")
    confirmed = [me.post("note", "First").message_id]
    command = [sys.executable, "-c", WRITER, path]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE, text=True) for name in "abc"]
    rows = 0
    while rows < 20 or any(writer.poll() is None for writer in writers):
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as own:
            own.execute("CREATE TABLE IF NOT EXISTS app_rows (n)")
            own.execute("INSERT INTO app_rows SELECT count(*) FROM messages")
            rows += 1
        confirmed.append(me.post("note", "From the host").message_id)
        shutil.copytree(folder, tmp_path / "copy", dirs_exist_ok=True)
    for writer in writers:
        confirmed += writer.communicate()[0].split()
        assert writer.returncode == 0
    del me, team

    with closing(sqlite3.connect(path)) as own:
        assert own.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert own.execute("SELECT count(*) FROM app_rows").fetchone() == (rows,)
        stored = [id for (id,) in own.execute("SELECT json_extract(body, '$.id') FROM messages")]
    assert sorted(stored) == sorted(confirmed)


PRELUDE = """
import asyncio, atexit, sys, threading, time
from relay_embed import AsyncRelay, Relay
async def call():
    await (await AsyncRelay(":memory:").workspace("shop").open("h")).leave()
async def call_for_ever():
    while True: await call()
def in_daemon(work):
    threading.Thread(target=work, daemon=True).start()
    time.sleep(0.05)
me = Relay(":memory:").workspace("shop").open("h")
"""
ENDINGS = {
    "just after a call": "asyncio.run(call())",
    "with a loop in a daemon thread": "in_daemon(lambda: asyncio.run(call_for_ever()))",
    "with blocking calls in a daemon thread": "in_daemon(lambda: all(me.check() for _ in iter(int, 1)))",
    "with a wait in a daemon thread": "in_daemon(lambda: me.wait(cancel=threading.Event()))",
    "by an exception in a task": "async def stop(): asyncio.create_task(call_for_ever()); await call(); sys.exit()\n"
    "asyncio.run(stop())",
    "with a call in an exit handler": "AsyncRelay(':memory:'); atexit.register(lambda: asyncio.run(call()))",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_way_of_exiting_aborts(ending):
    def run(_):
        ran = subprocess.run([sys.executable, "-c", PRELUDE + ENDINGS[ending]], capture_output=True, timeout=60)
        return ran.returncode, ran.stderr

    # It would be a race, which a busy machine loses more often.
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(run, range(12))) == {(0, b"")}
