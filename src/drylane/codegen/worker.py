"""The process that holds LLVM, and the messages that pass to and from it.

A request arrives on standard input. The answer leaves on the pipe that is both standard output
and standard error, so that LLVM's last words arrive even if it aborts:

    the request's marker, whatever LLVM prints, the marker again, the reply

The worker ends as soon as its input closes, even within a job, and so never outlives its parent.
"""

from __future__ import annotations

import marshal
import os
import sys
from _queue import SimpleQueue
from _thread import start_new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_LENGTH_BYTES = 8
_PIPE_BYTES = 1 << 16
# M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD
_MALLOC_OPTIONS = {-1: 64 << 20, -2: 16 << 20, -3: 32 << 20}
_HEAP_BYTES = 24 << 20
_MADV_HUGEPAGE = 14


def send(pipe: int, message: Any, prefix: bytes = b"") -> None:
    body = marshal.dumps(message)
    rest = memoryview(prefix + len(body).to_bytes(_LENGTH_BYTES) + body)
    while rest:
        rest = rest[os.write(pipe, rest) :]


class Receiver:
    """The reading end of a pipe. Its methods raise EOFError once the other end is closed."""

    __slots__ = ("_pipe", "unread")

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self.unread = bytearray()

    def until(self, marker: bytes) -> bytes:
        start = 0
        while (end := self.unread.find(marker, start)) < 0:
            start = max(0, len(self.unread) - len(marker))
            self._fill()
        return bytes(self._take(end + len(marker))[:end])

    def message(self) -> Any:
        return marshal.loads(self._take(int.from_bytes(self._take(_LENGTH_BYTES))))

    def _take(self, size: int) -> bytearray:
        while len(self.unread) < size:
            self._fill()
        taken = self.unread[:size]
        del self.unread[:size]
        return taken

    def _fill(self) -> None:
        chunk = os.read(self._pipe, _PIPE_BYTES)
        if not chunk:
            raise EOFError
        self.unread += chunk


def serve(library: str) -> NoReturn:
    """Answer each (marker, job) with (error, result). A job with no marker is only a rehearsal."""
    from drylane.codegen.backend import compile_module
    from drylane.codegen.llvm import Llvm, LlvmError

    _leave_no_core_file()
    _keep_freed_memory()
    try:
        llvm = Llvm(library)
    except LlvmError as error:
        os.write(2, str(error).encode(errors="replace"))
        os._exit(1)
    requests: SimpleQueue[tuple[bytes, dict[str, Any]]] = SimpleQueue()
    start_new_thread(_listen, (requests,))  # not sooner: on Windows a pending read can stall a load
    while True:
        marker, job = requests.get()
        if not marker and not requests.empty():
            continue  # real work is already waiting
        _limit(*job.pop("budget"))
        os.write(1, marker)
        context = llvm.ContextCreate()  # a new one, so that no job shapes the next
        reply: tuple[str, object]
        try:
            reply = "", compile_module(llvm, context, **job)
        except LlvmError as error:
            reply = str(error), None
        if marker:
            send(1, reply, prefix=marker)
        llvm.ContextDispose(context)


def _listen(requests: SimpleQueue[Any]) -> None:
    receiver = Receiver(0)
    try:
        while True:
            requests.put(receiver.message())
    finally:
        os._exit(0)


def _leave_no_core_file() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _limit(seconds: float, size: int) -> None:
    """Past that much more CPU time the system ends this process. Zero is no limit."""
    if sys.platform != "win32":
        import _signal as signal  # type: ignore[import-not-found]  # `signal` is slow to import
        import resource

        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        if sys.platform == "linux":  # macOS does not enforce it
            most = resource.getrlimit(resource.RLIMIT_AS)[1]
            fits = size and (most == resource.RLIM_INFINITY or size < most)
            resource.setrlimit(resource.RLIMIT_AS, (size if fits else most, most))


def _keep_freed_memory() -> None:
    """glibc hands memory back after each pass, and faulting it in again is a tenth of a job.

    Taking the heap in huge pages saves as much of the first job.
    """
    from ctypes import CDLL, c_size_t, c_void_p

    if sys.platform == "linux" and hasattr(libc := CDLL(None), "mallopt"):
        for option, size in _MALLOC_OPTIONS.items():
            libc.mallopt(option, size)
        libc.malloc.restype = c_void_p
        if block := libc.malloc(c_size_t(_HEAP_BYTES)):
            start = c_void_p(block - block % os.sysconf("SC_PAGE_SIZE"))
            libc.madvise(start, c_size_t(_HEAP_BYTES), _MADV_HUGEPAGE)
            libc.free(c_void_p(block))
