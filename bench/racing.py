"""How the Python benchmarks take times."""

import statistics
import time


def race(entrants, wait=lambda: None):
    """Median seconds of a call. The entrants take turns, each for about 20 ms."""
    times = [[] for _ in entrants]
    for turn in range(6):
        for own, work in zip(times, entrants, strict=True):
            calls = int(0.02 / own[-1]) + 1 if turn else 1
            wait()
            start = time.perf_counter()
            for _ in range(calls):
                work()
            wait()
            own.append((time.perf_counter() - start) / calls)
    return [statistics.median(own[1:]) for own in times]
