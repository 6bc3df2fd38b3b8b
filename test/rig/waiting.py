"""Waits on conditions. A limit only bounds a failure, so it is generous."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE_S = 120.0


def until(check: Callable[[], T | None], what: str, timeout_s: float = PATIENCE_S) -> T:
    """Returns the first true value of `check`."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.005
    while not (value := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s:g} s for {what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.2)
    return value


def holds(check: Callable[[], object], what: str, duration_s: float = 2.0) -> None:
    """Fails if `check` is false at any time within the duration."""
    deadline = time.monotonic() + duration_s
    while check():
        if time.monotonic() > deadline:
            return
        time.sleep(0.1)
    raise AssertionError(f"it is no longer so that {what}")
