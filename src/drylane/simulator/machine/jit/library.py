"""Compiles native functions when they are first needed, and keeps them in the disk cache.

The cache has one entry for each host and wave size: a list of objects, each with the functions
that it defines and those that it calls.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm
import msgpack

import drylane
from drylane.codegen import cache as disk
from drylane.simulator.machine.jit.functions import Function
from drylane.simulator.machine.jit.text import Body
from drylane.support.diagnostics import DrylaneError

CPU_VARIABLE = "DRYLANE_HOST_CPU"
"""LLVM's name for a processor to compile for in place of this one, such as x86-64-v3."""
_SOURCES = ("simulator/machine", "target")
_ENTRY_BYTES = 16 << 20
_lock = Lock()


class _Object(NamedTuple):
    defines: list[str]
    calls: list[str]
    code: bytes


class Library:
    """The native functions for one wave size. Their code stays until the process ends."""

    def __init__(self, lanes: int, cpu: str) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        features = llvm.get_host_cpu_features()
        if platform.machine().lower() in ("x86_64", "amd64") and not features.get("f16c"):
            raise DrylaneError("running machine code needs a processor with F16C")
        self._host = (cpu, "") if cpu else (llvm.get_host_cpu_name(), features.flatten())
        self.lanes = lanes
        self._chunk = 16 if features.get("avx512bw") and not cpu else 8
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), self._machine())
        identity = (_fingerprint(), llvmlite.__version__, llvm.get_process_triple(), self._host)
        self._key = blake2b(repr((identity, lanes)).encode(), digest_size=20).hexdigest()
        self._stored = {name: each for each in self._read() for name in each.defines}
        self._loaded: set[str] = set()
        self._addresses: dict[Function, int] = {}

    def _machine(self) -> Any:
        target = llvm.Target.from_triple(llvm.get_process_triple())
        return target.create_target_machine(*self._host, opt=2, jit=True)

    def addresses(self, functions: Iterable[Function]) -> dict[Function, int]:
        """A mapping that has at least these."""
        with _lock:
            if missing := {each: each.symbol for each in functions if each not in self._addresses}:
                self._compile([each for each, name in missing.items() if name not in self._stored])
                self._load(list(missing.values()))
                self._engine.finalize_object()
                for function, name in missing.items():
                    self._addresses[function] = self._engine.get_function_address(name)
        return self._addresses

    def _load(self, names: list[str]) -> None:
        while names:
            if (name := names.pop()) not in self._loaded:
                found = self._stored[name]
                self._engine.add_object_file(llvm.ObjectFileRef.from_data(found.code))
                self._loaded.update(found.defines)
                names += found.calls

    def _compile(self, pending: list[Function]) -> None:
        if not pending:
            return
        texts: dict[str, str] = {}
        declarations: dict[str, str] = {}
        while pending:
            function = pending.pop()
            if (name := function.symbol) not in texts and name not in self._stored:
                body = Body(self.lanes, self._chunk)
                definition = function.trace(body)
                texts[name] = "\n".join([*body.constants, definition])
                declarations |= body.declarations
                pending += body.callees
        outside = {name: text for name, text in declarations.items() if name not in texts}
        attributes = 'attributes #0 = { nounwind "prefer-vector-width"="512" }'
        code = self._object_code("\n".join([*outside.values(), *texts.values(), attributes]))
        made = _Object(list(texts), [name for name in outside if name in self._stored], code)
        self._stored |= dict.fromkeys(made.defines, made)
        self._write(made)

    def _object_code(self, text: str) -> bytes:
        machine = self._machine()
        module = llvm.parse_assembly(text, llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        # Tracing leaves little to do, and the whole pipeline would take three times as long.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        return bytes(machine.emit_object(module))

    def _read(self) -> list[_Object]:
        """The cache verifies an entry against its key, so a damaged or foreign one is a miss."""
        entry = disk.get(self._key)
        return [_Object(*each) for each in msgpack.unpackb(entry)] if entry else []

    def _write(self, made: _Object) -> None:
        """Add to what other processes have stored by now, with every object that ours calls."""
        objects = self._read()
        if sum(len(each.code) for each in objects) > _ENTRY_BYTES:
            objects = []
        known = {name for each in objects for name in each.defines}
        needed = list(made.defines)
        while needed:
            if (name := needed.pop()) not in known:
                objects.append(self._stored[name])
                known.update(objects[-1].defines)
                needed += objects[-1].calls
        disk.put(self._key, msgpack.packb(objects))


def library_for(lanes: int) -> Library:
    with _lock:
        return _library(lanes, os.environ.get(CPU_VARIABLE, ""))


_library = cache(Library)


def _fingerprint() -> list[tuple[str, int, int]]:
    """What stands for the code that is traced, as in Python's own bytecode cache."""
    package = Path(drylane.__file__).parent
    paths = sorted(path for folder in _SOURCES for path in (package / folder).rglob("*.py"))
    return [(str(path), (status := path.stat()).st_mtime_ns, status.st_size) for path in paths]
