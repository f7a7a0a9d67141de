"""bench_calls.py STORE: for relay-benches. It makes the calls on each line of input, and prints the milliseconds."""

import json
import sys
import time

from relay_embed import Relay


def main(store: str) -> None:
    team = Relay(store, limits={"pending_messages": 2**32 - 1}).workspace("shop")
    me = team.open("benchmark", native_session_id="python")
    print(0, flush=True)
    for line in sys.stdin:
        calls = json.loads(line)
        began = time.perf_counter()
        for command, arguments in calls:
            getattr(me, command)(**arguments)
        print((time.perf_counter() - began) * 1_000, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
