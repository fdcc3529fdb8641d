"""Threads and progress of the compiled calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from numbers import Integral
from typing import NamedTuple

from omicsieve._native import available_memory, available_threads, instruction_set

__all__ = [
    "Control",
    "available_memory",
    "available_threads",
    "control",
    "instruction_set",
    "progress",
]

ProgressCallback = Callable[[str, int, int], None]

_listener: ContextVar[ProgressCallback | None] = ContextVar("progress", default=None)


class Control(NamedTuple):
    """What a compiled call needs to know about how to run."""

    threads: int
    progress: Callable[[int, int], None] | None


@contextmanager
def progress(callback: ProgressCallback) -> Iterator[None]:
    """Call ``callback(stage, done, total)`` as the analyses inside the block advance."""
    token = _listener.set(callback)
    try:
        yield
    finally:
        _listener.reset(token)


def control(n_jobs: int | None = None, stage: str | None = None) -> Control:
    """Settle the thread count. Only a call with a ``stage`` name reports progress.

    ``None`` and -1 mean every core that the process may use, and -2 all but one.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a nonzero integer or None, not {n_jobs!r}")
    allowed = available_threads()
    wanted = -1 if n_jobs is None else int(n_jobs)
    threads = min(wanted, allowed) if wanted > 0 else max(1, allowed + 1 + wanted)
    listener = _listener.get()
    return Control(threads, partial(listener, stage) if listener and stage else None)
