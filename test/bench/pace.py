"""How fast the machine is running, which on a shared host can change twofold within a minute."""

import json
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TEXT = json.dumps([{"name": str(n), "items": [n, {"text": "x" * 20}]} for n in range(1500)])
_INTERVAL_S = 0.25


@contextmanager
def reference_task() -> Iterator[Callable[[], float]]:
    """Repeats a small fixed task. Gives a function for its mean CPU time so far, in ms."""
    times_ms: list[float] = []
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            started_s = time.thread_time()
            json.loads(_TEXT)
            times_ms.append(1000 * (time.thread_time() - started_s))
            stop.wait(_INTERVAL_S)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        # The slowest tenth is left out: a garbage collection may have fallen in them.
        yield lambda: statistics.mean(sorted(times_ms)[:max(1, len(times_ms) * 9 // 10)])
    finally:
        stop.set()
        thread.join()
