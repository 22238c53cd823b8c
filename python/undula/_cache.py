"""The plans that the functions keep between calls."""

import itertools
import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

MOST_PLANS = 256
MOST_BYTES = 1 << 30

_clock = itertools.count()
_entries: dict[Hashable, list[Any]] = {}  # Each a plan, its bytes, and when it was last used.
_captured: set[Any] = set()
_lock = threading.Lock()


@dataclass(eq=False)
class Held:
    """A plan in the cache."""

    plan: Any
    held_bytes: int


def find(key: Hashable) -> Any:
    entry = _entries.get(key)
    if entry is None:
        return None
    entry[2] = next(_clock)
    return entry[0]


def add(key: Hashable, make: Callable[[], Any]) -> Any:
    """Makes a plan, and drops the least recently used ones that no longer fit beside it."""
    try:
        plan = make()
    except MemoryError:
        clear()
        plan = make()
    with _lock:
        _entries[key] = [plan, plan.held_bytes, next(_clock)]
        total = sum(entry[1] for entry in _entries.values())
        while len(_entries) > 1 and (len(_entries) > MOST_PLANS or total > MOST_BYTES):
            total -= _entries.pop(min(_entries, key=lambda known: _entries[known][2]))[1]
    return plan


def keep_for_graph(plan: object) -> None:
    """A CUDA graph uses a plan's kernels and memory for as long as anyone replays it."""
    _captured.add(plan)


def clear() -> None:
    """Frees the cached plans, except those that were captured in a CUDA graph."""
    with _lock:
        _entries.clear()


def _unlock_in_child() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)
