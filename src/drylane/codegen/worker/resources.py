"""The worker's use of time and memory: its limits, and how it takes memory from the system."""

from __future__ import annotations

import os
import signal
import sys
from ctypes import CDLL, c_size_t, c_void_p

# M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD
_MALLOC_OPTIONS = {-1: 64 << 20, -2: 16 << 20, -3: 32 << 20}
_HEAP_BYTES = 24 << 20
_MADV_HUGEPAGE = 14


def leave_no_core_file() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def limit(seconds: float, size: int) -> None:
    """Past that much more CPU time the system ends this process. Zero is no limit."""
    if sys.platform != "win32":
        import resource

        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        if sys.platform == "linux":  # macOS does not enforce it
            most = resource.getrlimit(resource.RLIMIT_AS)[1]
            fits = size and (most == resource.RLIM_INFINITY or size < most)
            resource.setrlimit(resource.RLIMIT_AS, (size if fits else most, most))


def keep_freed_memory() -> None:
    """glibc hands memory back after each pass, and faulting it in again is a tenth of a job.

    Taking the heap in huge pages saves as much of the first job.
    """
    if sys.platform == "linux" and hasattr(libc := CDLL(None), "mallopt"):
        for option, size in _MALLOC_OPTIONS.items():
            libc.mallopt(option, size)
        libc.malloc.restype = c_void_p
        if block := libc.malloc(c_size_t(_HEAP_BYTES)):
            start = c_void_p(block - block % os.sysconf("SC_PAGE_SIZE"))
            libc.madvise(start, c_size_t(_HEAP_BYTES), _MADV_HUGEPAGE)
            libc.free(c_void_p(block))
