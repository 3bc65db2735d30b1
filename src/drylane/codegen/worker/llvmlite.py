"""LLVM, through the C functions of llvmlite's shared library.

llvmlite's Python layer takes three times as long to import as the library takes to load, so it is
passed over. The release of llvmlite is pinned, and a test compares SIGNATURES with its own.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from drylane.codegen.worker.llvm import RELEASE, TRIPLE, Llvm, LlvmError

_REF, _TEXT, _TEXT_OUT = c_void_p, c_char_p, POINTER(c_char_p)

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "GetVersionInfo": (c_uint,),
    "InitializeAllTargetInfos": (None,),
    "InitializeAllTargets": (None,),
    "InitializeAllTargetMCs": (None,),
    "InitializeAllAsmPrinters": (None,),
    "SetCommandLine": (None, _TEXT, _TEXT),
    "DisposeString": (None, _TEXT),
    "ContextCreate": (_REF,),
    "ContextDispose": (None, _REF),
    "ParseAssembly": (_REF, _REF, _TEXT, _TEXT_OUT),
    "ParseBitcode": (_REF, _REF, _TEXT, c_size_t, _TEXT_OUT),
    "VerifyModule": (c_bool, _REF, _TEXT_OUT),
    "PrintModuleToString": (None, _REF, _TEXT_OUT),
    "WriteBitcodeToString": (None, _REF, _TEXT_OUT, POINTER(c_size_t)),
    "LinkModules": (c_int, _REF, _REF, _TEXT_OUT),
    "GetDataLayout": (None, _REF, _TEXT_OUT),
    "SetDataLayout": (None, _REF, _TEXT),
    "SetTarget": (None, _REF, _TEXT),
    "ModuleFunctionsIter": (_REF, _REF),
    "FunctionsIterNext": (_REF, _REF),
    "DisposeFunctionsIter": (None, _REF),
    "ModuleGlobalsIter": (_REF, _REF),
    "GlobalsIterNext": (_REF, _REF),
    "DisposeGlobalsIter": (None, _REF),
    "GetValueName": (_TEXT, _REF),
    "SetValueName": (None, _REF, _TEXT),
    "IsDeclaration": (c_int, _REF),
    "GetLinkage": (c_int, _REF),
    "SetLinkage": (None, _REF, c_int),
    "GetTargetFromTriple": (_REF, _TEXT, _TEXT_OUT),
    "CreateTargetMachine": (_REF, _REF, *[_TEXT] * 3, c_int, _TEXT, _TEXT, c_int, c_int, _TEXT),
    "SetTargetMachineAsmVerbosity": (None, _REF, c_int),
    "TargetMachineEmitToMemory": (_REF, _REF, _REF, c_int, _TEXT_OUT),
    "GetBufferStart": (_REF, _REF),
    "GetBufferSize": (c_size_t, _REF),
    "DisposeMemoryBuffer": (None, _REF),
    "CreatePipelineTuningOptions": (_REF,),
    "PTOSetLoopVectorization": (None, _REF, c_bool),
    "PTOSetSLPVectorization": (None, _REF, c_bool),
    "DisposePipelineTuningOptions": (None, _REF),
    "CreatePassBuilder": (_REF, _REF, _REF),
    "DisposePassBuilder": (None, _REF),
    "buildPerModuleDefaultPipeline": (_REF, _REF, c_int),
    "module_AddGlobalDCEPass": (None, _REF),
    "RunNewModulePassManager": (None, _REF, _REF, _REF),
    "DisposeNewModulePassManger": (None, _REF),
}


class Llvmlite(Llvm):
    """The LLVM that comes with drylane."""

    PREFIX = "LLVMPY_"
    SIGNATURES = SIGNATURES

    def __init__(self, path: str) -> None:
        try:
            super().__init__(ctypes.CDLL(path))
        except OSError as error:
            raise LlvmError(f"cannot load llvmlite's library: {error}") from None
        if (release := self.GetVersionInfo() >> 16) != RELEASE:
            raise LlvmError(f"the installed llvmlite holds LLVM {release}, not {RELEASE}")
        self.InitializeAllTargetInfos()
        self.InitializeAllTargets()
        self.InitializeAllTargetMCs()
        self.InitializeAllAsmPrinters()

    def parse(self, context: int, text: bytes) -> int:
        module = self._checked("LLVM cannot parse the LLVM IR", self.ParseAssembly, context, text)
        self._checked("the LLVM IR is not valid", self.VerifyModule, module)
        return module

    def parse_bitcode(self, context: int, data: bytes, name: str) -> int:
        return self._checked(
            f"LLVM cannot read {name}", self.ParseBitcode, context, data, len(data)
        )

    def link(self, module: int, library: int, name: str) -> None:
        layout = c_char_p()
        self.GetDataLayout(module, byref(layout))
        self.SetDataLayout(library, layout)
        self.SetTarget(library, TRIPLE)
        self._checked(f"LLVM cannot link {name}", self.LinkModules, module, library)

    def optimize(self, machine: int, module: int, opt_level: int) -> None:
        tuning = self.CreatePipelineTuningOptions()
        self.PTOSetLoopVectorization(tuning, opt_level >= 2)
        self.PTOSetSLPVectorization(tuning, opt_level >= 2)
        builder = self.CreatePassBuilder(machine, tuning)  # good for one run only
        passes = self.buildPerModuleDefaultPipeline(builder, opt_level)
        if opt_level == 0:
            self.module_AddGlobalDCEPass(passes)
        self.RunNewModulePassManager(passes, module, builder)
        self.DisposeNewModulePassManger(passes)
        self.DisposePassBuilder(builder)
        self.DisposePipelineTuningOptions(tuning)

    def text_of(self, module: int) -> bytes:
        text = c_char_p()
        self.PrintModuleToString(module, byref(text))
        return self._take(text)

    def bitcode_of(self, module: int) -> bytes:
        start, size = c_char_p(), c_size_t()
        self.WriteBitcodeToString(module, byref(start), byref(size))
        data = ctypes.string_at(start, size.value)
        self.DisposeString(start)
        return data

    def emit(self, machine: int, module: int, as_object: bool) -> bytes:
        emit = self.TargetMachineEmitToMemory
        buffer = self._checked("LLVM cannot generate code", emit, machine, module, as_object)
        data = ctypes.string_at(self.GetBufferStart(buffer), self.GetBufferSize(buffer))
        self.DisposeMemoryBuffer(buffer)
        return data

    def _parse_option(self, option: bytes) -> None:
        self.SetCommandLine(b"drylane", option)

    def _new_machine(self, chip: bytes, features: bytes, opt_level: int) -> int:
        target = self._checked("LLVM has no AMDGPU back end", self.GetTargetFromTriple, TRIPLE)
        settings = opt_level, b"pic", b"default", False, False, b""
        return int(self.CreateTargetMachine(target, TRIPLE, chip, features, *settings))

    def _values(self, module: int, kind: str) -> Iterator[int]:
        cursor = getattr(self, f"Module{kind}sIter")(module)
        while value := getattr(self, f"{kind}sIterNext")(cursor):
            yield value
        getattr(self, f"Dispose{kind}sIter")(cursor)

    def _take(self, text: c_char_p) -> bytes:
        value = text.value or b""
        self.DisposeString(text)
        return value
