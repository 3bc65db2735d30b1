"""The user's own libLLVM, through LLVM's C API. A test compares SIGNATURES with its headers."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from drylane.codegen.worker.llvm import RELEASE, TRIPLE, Llvm, LlvmError

_REF, _REF_OUT, _TEXT, _TEXT_OUT = c_void_p, POINTER(c_void_p), c_char_p, POINTER(c_char_p)
_PIC, _DEFAULT_CODE_MODEL, _RETURN_STATUS = 2, 0, 2
_EXAMPLE = "name the shared library itself, such as /usr/lib/llvm-22/lib/libLLVM.so"

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "GetVersion": (None, *[POINTER(c_uint)] * 3),
    "ParseCommandLineOptions": (None, c_int, POINTER(_TEXT), _TEXT),
    "DisposeMessage": (None, _TEXT),
    "GetErrorMessage": (_TEXT, _REF),
    "ContextCreate": (_REF,),
    "ContextDispose": (None, _REF),
    "CreateMemoryBufferWithMemoryRangeCopy": (_REF, _TEXT, c_size_t, _TEXT),
    "GetBufferStart": (_REF, _REF),
    "GetBufferSize": (c_size_t, _REF),
    "DisposeMemoryBuffer": (None, _REF),
    "ParseIRInContext2": (c_int, _REF, _REF, _REF_OUT, _TEXT_OUT),
    "VerifyModule": (c_int, _REF, c_int, _TEXT_OUT),
    "PrintModuleToString": (_REF, _REF),
    "WriteBitcodeToMemoryBuffer": (_REF, _REF),
    "LinkModules2": (c_int, _REF, _REF),
    "GetDataLayoutStr": (_TEXT, _REF),
    "SetDataLayout": (None, _REF, _TEXT),
    "SetTarget": (None, _REF, _TEXT),
    "GetFirstFunction": (_REF, _REF),
    "GetNextFunction": (_REF, _REF),
    "GetFirstGlobal": (_REF, _REF),
    "GetNextGlobal": (_REF, _REF),
    "GetValueName": (_TEXT, _REF),
    "SetValueName": (None, _REF, _TEXT),
    "IsDeclaration": (c_int, _REF),
    "GetLinkage": (c_int, _REF),
    "SetLinkage": (None, _REF, c_int),
    "GetTargetFromTriple": (c_int, _TEXT, _REF_OUT, _TEXT_OUT),
    "CreateTargetMachine": (_REF, _REF, *[_TEXT] * 3, *[c_int] * 3),
    "SetTargetMachineAsmVerbosity": (None, _REF, c_int),
    "TargetMachineEmitToMemoryBuffer": (c_int, _REF, _REF, c_int, _TEXT_OUT, _REF_OUT),
    "CreatePassBuilderOptions": (_REF,),
    "DisposePassBuilderOptions": (None, _REF),
    "RunPasses": (_REF, _REF, _TEXT, _REF, _REF),
}


class CApi(Llvm):
    """A libLLVM of release 22 or later."""

    PREFIX = "LLVM"
    SIGNATURES = SIGNATURES

    def __init__(self, path: str) -> None:
        try:
            super().__init__(library := ctypes.CDLL(path))
        except OSError as error:
            reason = str(error).removeprefix(f"{path}: ")
            raise LlvmError(f"cannot load {path}: {reason}\n{_EXAMPLE}") from None
        if not hasattr(library, "LLVMContextCreate"):
            raise LlvmError(f"{path} is not a libLLVM: it lacks LLVM's C API\n{_EXAMPLE}")
        release = c_uint()
        if hasattr(library, "LLVMGetVersion"):
            self.GetVersion(byref(release), None, None)
        if release.value < RELEASE:
            found = f"LLVM {release.value or '15 or older'}"
            raise LlvmError(f"{path} holds {found}, but drylane needs {RELEASE} or later")
        if not hasattr(library, "LLVMInitializeAMDGPUTarget"):
            raise LlvmError(f"{path} was built without the AMDGPU target")
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter"):
            library[f"LLVMInitializeAMDGPU{part}"]()

    def parse(self, context: int, text: bytes) -> int:
        module = self._read(context, text, "<string>", "LLVM cannot parse the LLVM IR")
        self._checked("the LLVM IR is not valid", self.VerifyModule, module, _RETURN_STATUS)
        return module

    def parse_bitcode(self, context: int, data: bytes, name: str) -> int:
        return self._read(context, data, "", f"LLVM cannot read {name}")

    def link(self, module: int, library: int, name: str) -> None:
        self.SetDataLayout(library, self.GetDataLayoutStr(module))
        self.SetTarget(library, TRIPLE)
        if self.LinkModules2(module, library):
            raise LlvmError(f"LLVM cannot link {name}")

    def optimize(self, machine: int, module: int, opt_level: int) -> None:
        options = self.CreatePassBuilderOptions()
        passes = f"default<O{opt_level}>" + ("" if opt_level else ",globaldce")
        error = self.RunPasses(module, passes.encode(), machine, options)
        self.DisposePassBuilderOptions(options)
        if error:
            raise LlvmError(f"LLVM cannot optimise: {self.GetErrorMessage(error).decode()}")

    def text_of(self, module: int) -> bytes:
        return self._take(c_char_p(self.PrintModuleToString(module)))

    def bitcode_of(self, module: int) -> bytes:
        return self._take_buffer(self.WriteBitcodeToMemoryBuffer(module))

    def emit(self, machine: int, module: int, as_object: bool) -> bytes:
        buffer = c_void_p()
        self._checked(
            "LLVM cannot generate code",
            lambda message: self.TargetMachineEmitToMemoryBuffer(
                machine, module, as_object, message, byref(buffer)
            ),
        )
        return self._take_buffer(buffer)

    def _read(self, context: int, data: bytes, name: str, failure: str) -> int:
        buffer = self.CreateMemoryBufferWithMemoryRangeCopy(data, len(data), name.encode())
        module = c_void_p()
        try:
            self._checked(failure, self.ParseIRInContext2, context, buffer, byref(module))
        finally:
            self.DisposeMemoryBuffer(buffer)
        return module.value or 0

    def _parse_option(self, option: bytes) -> None:
        self.ParseCommandLineOptions(2, (c_char_p * 2)(b"drylane", option), b"")

    def _new_machine(self, chip: bytes, features: bytes, opt_level: int) -> int:
        target = c_void_p()
        self._checked(
            "LLVM has no AMDGPU back end", self.GetTargetFromTriple, TRIPLE, byref(target)
        )
        settings = opt_level, _PIC, _DEFAULT_CODE_MODEL
        return int(self.CreateTargetMachine(target, TRIPLE, chip, features, *settings))

    def _values(self, module: int, kind: str) -> Iterator[int]:
        value = getattr(self, f"GetFirst{kind}")(module)
        while value:
            yield value
            value = getattr(self, f"GetNext{kind}")(value)

    def _take(self, text: c_char_p) -> bytes:
        value = text.value or b""
        self.DisposeMessage(text)
        return value

    def _take_buffer(self, buffer: object) -> bytes:
        data = ctypes.string_at(self.GetBufferStart(buffer), self.GetBufferSize(buffer))
        self.DisposeMemoryBuffer(buffer)
        return data
