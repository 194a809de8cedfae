"""Threads and memory for batches of games."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path

MAX_THREADS = 1024


def run_in_slices(work: Callable[[slice], object], count: int, threads: int, most: int) -> None:
    """Call `work` on slices of at most `most` items. Kernels hear Ctrl-C only between calls."""
    if threads == 1 and count <= most:
        work(slice(0, count))
        return
    for start in range(0, count, most * threads):
        size = min(most * threads, count - start)
        edges = [start + size * i // threads for i in range(threads + 1)]
        parts = [slice(a, b) for a, b in pairwise(edges) if a < b]
        futures = [_pool(os.getpid()).submit(work, part) for part in parts[1:]]
        try:
            work(parts[0])
        finally:
            wait(futures)
        for future in futures:
            future.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="pg_env")


def check_memory(what: str, needed: int) -> None:
    limit = _memory_limit()
    if needed > limit:
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB, and this machine has {limit / 1e9:,.1f} GB"
        )


@cache
def _memory_limit() -> int:
    limits = [1 << 42]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)
