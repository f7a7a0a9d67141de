"""bench.py STORE TEXT: for relay-benches. It sends for as many milliseconds as each line of input says."""

import itertools
import sys
import time

from relay_embed import Relay


def main(store: str, text: str) -> None:
    team = Relay(store, limits={"pending_messages": 2**32 - 1}).workspace("shop")
    me, peer = (team.open("benchmark", native_session_id=name, handle=name) for name in ("agent", "peer"))
    numbers = itertools.count()
    print(0, flush=True)
    for line in sys.stdin:
        end = time.perf_counter() + int(line) / 1_000
        sent = 0
        while sent == 0 or time.perf_counter() < end:
            me.post("note", text, to=[peer.id], request_id=f"req-{next(numbers)}")
            sent += 1
        print(sent, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
