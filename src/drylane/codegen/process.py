"""Starting and ending one worker process.

multiprocessing is no use here: it runs an unguarded main script again, and refuses to start from
a daemon process.
"""

from __future__ import annotations

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from drylane.codegen.library import llvm_library
from drylane.codegen.messages import Receiver

if TYPE_CHECKING:
    from subprocess import Popen
    from typing import Any

# For Popen. In a group of its own a child misses Ctrl-C, which is the parent's to act on.
_OWN_GROUP: dict[str, Any] = (
    {"creationflags": 0x200}  # CREATE_NEW_PROCESS_GROUP
    if sys.platform == "win32"
    else {"start_new_session": True}
)
_BOOTSTRAP = (
    "import sys; sys.path.insert(0, sys.argv[1]); import drylane; del sys.path[0];"
    "from drylane.codegen.worker.serving import serve; serve(*sys.argv[2:])"
)


class WorkerProcess:
    """A running worker, with a pipe for `requests` and a Receiver for its `replies`."""

    __slots__ = ("_child", "_replies_pipe", "jobs", "llvm", "pid", "replies", "requests")

    def __init__(self, llvm: str = "", fork: bool = False) -> None:
        library = ("own", llvm) if llvm else ("llvmlite", llvm_library())
        self.llvm = llvm
        self.jobs = 0
        self._child: Popen[bytes] | None = None
        pipes: list[int] = []
        try:
            pipes += os.pipe()
            pipes += os.pipe()
            stdin, self.requests, self._replies_pipe, stdout = pipes
            if fork and _can_fork():
                self.pid = _fork(library, stdin, stdout)
            else:
                self._child = _spawn(library, stdin, stdout)
                self.pid = self._child.pid
            pipes = [stdin, stdout]
        finally:
            for pipe in pipes:
                os.close(pipe)
        self.replies = Receiver(self._replies_pipe)

    @property
    def is_forked(self) -> bool:
        return self._child is None

    def kill(self) -> None:
        if self._child is not None:
            self._child.kill()
        elif sys.platform != "win32":
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def wait(self) -> int:
        """The exit status, or minus the signal that ended the process."""
        if self._child is not None:
            return self._child.wait()
        try:
            return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        except ChildProcessError:  # SIGCHLD is ignored, so the status is lost
            return 0

    def release(self) -> None:
        """Close the pipes of a process that has ended, or that is another process's child."""
        os.close(self.requests)
        os.close(self._replies_pipe)
        if self._child is not None:
            self._child.returncode = 0  # or Popen warns that it still runs


def _can_fork() -> bool:
    """A fork is safe only with no other thread, native ones included, which Linux can tell."""
    try:
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    except OSError:
        return False


def _fork(library: tuple[str, str], stdin: int, stdout: int) -> int:
    parent = os.getpid()
    try:
        if pid := os.fork():
            return pid
        gc.freeze()  # the parent's garbage may hold files, and is not ours to close
        os.setpgid(0, 0)
        for pipe, standard in ((stdin, 0), (stdout, 1), (stdout, 2)):
            os.dup2(pipe, standard)
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        from drylane.codegen.worker.serving import serve

        serve(*library)
    finally:
        if os.getpid() != parent:
            os._exit(1)


def _spawn(library: tuple[str, str], stdin: int, stdout: int) -> Popen[bytes]:
    import subprocess

    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return subprocess.Popen(
        [sys.executable or "", "-S", "-P", "-c", _BOOTSTRAP, root, *library],
        stdin=stdin,
        stdout=stdout,
        stderr=stdout,
        **_OWN_GROUP,
    )
