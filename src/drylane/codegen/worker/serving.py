"""The worker's main loop.

It ends as soon as its input closes, even within a job, and so never outlives its parent.
"""

from __future__ import annotations

import os
from queue import SimpleQueue
from threading import Thread
from typing import Any, NoReturn

from drylane.codegen.messages import REFUSAL, UNFIT, Receiver, send
from drylane.codegen.worker import resources
from drylane.codegen.worker.backend import compile_module
from drylane.codegen.worker.llvm import Llvm, LlvmError, UnfitError


def serve(kind: str, library: str) -> NoReturn:
    """Answer each (marker, job) with (error, result). A job with no marker is only a rehearsal."""
    resources.leave_no_core_file()
    resources.keep_freed_memory()
    try:
        llvm = _load(kind, library)
    except LlvmError as error:
        os.write(2, (REFUSAL + str(error)).encode(errors="replace"))
        os._exit(1)
    requests: SimpleQueue[tuple[bytes, dict[str, Any]]] = SimpleQueue()
    # Not sooner: on Windows a pending read can stall a load.
    Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        marker, job = requests.get()
        if not marker and not requests.empty():
            continue  # real work is already waiting
        resources.limit(*job.pop("budget"))
        os.write(1, marker)
        reply: tuple[str, object]
        try:
            reply = "", compile_module(llvm, **job)
        except UnfitError:
            reply = UNFIT, None
        except LlvmError as error:
            reply = str(error), None
        if marker:
            send(1, reply, prefix=marker)
        llvm.end_job()


def _load(kind: str, library: str) -> Llvm:
    if kind == "llvmlite":
        from drylane.codegen.worker.llvmlite import Llvmlite

        return Llvmlite(library)
    from drylane.codegen.worker.c_api import CApi

    return CApi(library)


def _listen(requests: SimpleQueue[Any]) -> None:
    receiver = Receiver(0)
    try:
        while True:
            requests.put(receiver.message())
    finally:
        os._exit(0)
