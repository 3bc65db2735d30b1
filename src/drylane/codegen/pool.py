"""The worker processes: started on demand, and kept for the next job.

Each LLVM in use has at most one for each core.
"""

from __future__ import annotations

import atexit
import os
from collections.abc import Callable
from contextlib import suppress
from threading import RLock, Semaphore
from typing import Any

from drylane.codegen.failures import death, failure, lines_of
from drylane.codegen.messages import UNFIT, send
from drylane.codegen.process import WorkerProcess
from drylane.support import limits
from drylane.support.diagnostics import DrylaneError
from drylane.target import Target

_JOBS_PER_WORKER = 1000  # LLVM leaks a little in each

# Compiling this builds the chip's tables and pages in most of what a real kernel needs.
_REHEARSAL = b"""
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [%id, %entry], [%next, %loop]
  %at = getelementptr float, ptr addrspace(1) %p, i32 %i
  %x = load float, ptr addrspace(1) %at
  %y = fadd float %x, 1.0
  store float %y, ptr addrspace(1) %at
  %next = add i32 %i, 64
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
"""


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def warm_up(
    target: Target | None = None, *, count: int = 1, fork: bool = False, llvm: str = ""
) -> None:
    """Have `count` workers load LLVM, and rehearse for `target`, while the caller does other work.

    `fork` spares them Python's start-up, but they keep a copy of this process's memory, so it suits
    a command and not a library. A failure here is left for `run` to meet and report.
    """
    with suppress(DrylaneError, OSError), _pool.lock:
        while sum(worker.llvm == llvm for worker in _pool.workers) < min(count, cores()):
            worker = _pool.start(llvm, fork)
            _pool.idle.append(worker)
            if target is not None and target.chip.has_backend:
                send(worker.requests, (b"", job_for(target, _REHEARSAL)))


def dismiss() -> None:
    """Let the forked workers end, which takes milliseconds, while the command finishes."""
    with _pool.lock:
        for worker in _pool.idle:
            if worker.is_forked:
                worker.kill()


def job_for(target: Target, text: bytes, **options: object) -> dict[str, object]:
    """The arguments of `backend.compile_module`, and the seconds and bytes that it may take."""
    machine = {"chip": target.chip.name, "features": target.llvm_features}
    share = 0 if os.environ.get(limits.UNLIMITED_LLVM) else 1 + len(text) / (1 << 20)
    budget = limits.LLVM_SECONDS * share, int(limits.LLVM_BYTES * share)
    return {"text": text, **machine, "opt_level": 2, "as_object": True, "budget": budget, **options}


def run(
    job: dict[str, object], llvm: str = "", meanwhile: Callable[[], object] | None = None
) -> tuple[Any, list[str]]:
    """The result of `job`, and the lines that LLVM printed on the way.

    `llvm` is the path of the user's own library. `meanwhile` is called while LLVM works.
    """
    with _pool.turns:
        while True:
            with _pool.lock:
                idle = _pool.take_idle(llvm)
                worker = idle or _pool.start(llvm)
            marker = os.urandom(16)
            taken = False
            try:
                _hand_over(worker, marker, job)
                taken = True
                if meanwhile:
                    meanwhile()
                printed = worker.replies.until(marker)
                error, result = worker.replies.message()
            except EOFError:
                status = _pool.end(worker)
                if idle and not taken:
                    continue  # it died before this job, which is not to blame
                raise death(status, bytes(worker.replies.unread)) from None
            except BaseException:  # Ctrl-C, most likely
                _pool.end(worker)
                raise
            if error == UNFIT:
                _pool.end(worker)
                continue
            _pool.put_back(worker)
            if error:
                raise failure(error)
            return result, lines_of(printed)


def _hand_over(worker: WorkerProcess, marker: bytes, job: dict[str, object]) -> None:
    with suppress(OSError):  # it is dead, and reading will find its last words
        send(worker.requests, (marker, job))
    worker.replies.until(marker)


class _Pool:
    __slots__ = ("idle", "lock", "turns", "workers")

    def __init__(self) -> None:
        self.lock = RLock()
        self.workers: set[WorkerProcess] = set()
        self.disown()

    def disown(self) -> None:
        """After a fork: the workers stay the parent's, and must see their pipes close with it."""
        for worker in self.workers:
            worker.release()
        self.workers = set()
        self.idle: list[WorkerProcess] = []
        self.turns = Semaphore(cores())

    def take_idle(self, llvm: str) -> WorkerProcess | None:
        worker = next((worker for worker in reversed(self.idle) if worker.llvm == llvm), None)
        if worker:
            self.idle.remove(worker)
        return worker

    def start(self, llvm: str, fork: bool = False) -> WorkerProcess:
        try:
            worker = WorkerProcess(llvm, fork)
        except OSError as error:
            raise DrylaneError(f"cannot start the LLVM worker process: {error}") from None
        self.workers.add(worker)
        return worker

    def put_back(self, worker: WorkerProcess) -> None:
        worker.jobs += 1
        if worker.jobs >= _JOBS_PER_WORKER:
            self.end(worker)
        else:
            self.idle.append(worker)

    def end(self, worker: WorkerProcess) -> int:
        with self.lock:
            if worker not in self.workers:
                return 0
            self.workers.remove(worker)
            try:
                worker.kill()
                return worker.wait()
            finally:
                worker.release()

    def end_all(self) -> None:
        with self.lock:
            self.idle.clear()
            for worker in self.workers:  # all first, so that they wind down side by side
                worker.kill()
            for worker in list(self.workers):
                self.end(worker)


_pool = _Pool()
atexit.register(_pool.end_all)
if hasattr(os, "register_at_fork"):
    # The lock keeps a fork from copying the pipes of a worker that is not on the list yet.
    os.register_at_fork(before=_pool.lock.acquire, after_in_parent=_pool.lock.release)
    os.register_at_fork(after_in_child=_pool.lock.release)
    os.register_at_fork(after_in_child=_pool.disown)
