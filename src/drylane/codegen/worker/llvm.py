"""LLVM, through the C functions of llvmlite's shared library. Only the worker imports this.

llvmlite's Python layer takes three times as long to import as the library takes to load, so it is
passed over. The release of llvmlite is pinned, and a test compares SIGNATURES with its own.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

TRIPLE = b"amdgcn-amd-amdhsa"
_RELEASE = 22
_EXPORTED_LINKAGES = 0, 5, 6  # external, weak, weak_odr
_INTERNAL_LINKAGE = 8

_REF, _TEXT, _TEXT_OUT = c_void_p, c_char_p, POINTER(c_char_p)

# The result's type, then the arguments'.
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


class LlvmError(Exception):
    """A failure after which the worker can go on."""


class Llvm:
    """The loaded library. Each name of SIGNATURES is a method, and each handle an int."""

    def __init__(self, path: str) -> None:
        try:
            self._library = ctypes.CDLL(path)
        except OSError as error:
            raise LlvmError(f"cannot load llvmlite's library: {error}") from None
        if (release := self.GetVersionInfo() >> 16) != _RELEASE:
            raise LlvmError(f"the installed llvmlite holds LLVM {release}, not {_RELEASE}")
        self.InitializeAllTargetInfos()
        self.InitializeAllTargets()
        self.InitializeAllTargetMCs()
        self.InitializeAllAsmPrinters()
        self._machines: dict[tuple[str, str, int], int] = {}
        self._options: dict[str, int] = {}

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._library, "LLVMPY_" + name)
        function.restype, *arguments = SIGNATURES[name]
        function.argtypes = arguments
        setattr(self, name, function)
        return function

    def set_option(self, name: str, value: int) -> None:
        """One of LLVM's command-line options. It holds for later jobs too."""
        if self._options.get(name) != value:
            self._options[name] = value
            self.SetCommandLine(b"drylane", f"-{name}={value}".encode())

    def machine(self, chip: str, features: str, opt_level: int) -> int:
        """Machines are kept, since each builds its chip's tables on first use."""
        key = chip, features, opt_level
        if key not in self._machines:
            target = self._checked("LLVM has no AMDGPU back end", self.GetTargetFromTriple, TRIPLE)
            names = TRIPLE, chip.encode(), features.encode()
            machine = self.CreateTargetMachine(
                target, *names, opt_level, b"pic", b"default", False, False, b""
            )
            self.SetTargetMachineAsmVerbosity(machine, True)
            self._machines[key] = machine
        return self._machines[key]

    def parse(self, context: int, text: bytes) -> int:
        module = self._checked("LLVM cannot parse the LLVM IR", self.ParseAssembly, context, text)
        self._checked("the LLVM IR is not valid", self.VerifyModule, module)
        return module

    def parse_bitcode(self, context: int, data: bytes, name: str) -> int:
        return self._checked(
            f"LLVM cannot read {name}", self.ParseBitcode, context, data, len(data)
        )

    def link(self, module: int, library: int, name: str) -> None:
        """Move into `module` what it needs of `library`, which may be from an older LLVM."""
        layout = c_char_p()
        self.GetDataLayout(module, byref(layout))
        self.SetDataLayout(library, layout)
        self.SetTarget(library, TRIPLE)
        self._checked(f"LLVM cannot link {name}", self.LinkModules, module, library)

    def definitions(self, module: int, *kinds: str) -> Iterator[tuple[bytes, int]]:
        """The `Functions` or `Globals` that `module` defines, with their names."""
        for kind in kinds:
            cursor = getattr(self, f"Module{kind}Iter")(module)
            while value := getattr(self, f"{kind}IterNext")(cursor):
                if not self.IsDeclaration(value):
                    yield self.GetValueName(value), value
            getattr(self, f"Dispose{kind}Iter")(cursor)

    def exported_functions(self, module: int) -> set[bytes]:
        found = self.definitions(module, "Functions")
        return {name for name, value in found if self.GetLinkage(value) in _EXPORTED_LINKAGES}

    def internalize(self, value: int) -> None:
        self.SetLinkage(value, _INTERNAL_LINKAGE)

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

    def _checked(self, failure: str, function: Callable[..., int], *arguments: object) -> int:
        """Call a function whose last argument receives an error message."""
        message = c_char_p()
        result = function(*arguments, byref(message))
        if words := self._take(message):
            raise LlvmError(f"{failure}: {words.decode(errors='replace')}")
        return result

    def _take(self, text: c_char_p) -> bytes:
        value = text.value or b""
        self.DisposeString(text)
        return value
