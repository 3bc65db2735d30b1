"""Upstream MLIR 22's build of a kernel, and what to compare it by."""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from drylane.codegen.device_libs import find
from drylane.target import Target

from workloads.corpus import CORPUS

PROGRAMS = ("mlir-opt-22", "mlir-translate-22", "ld.lld-22", "llvm-readelf-22", "llvm-objdump-22")

_LOWERING = """
    convert-arith-to-amdgpu{{chipset={chip}}} convert-vector-to-scf expand-strided-metadata
    amdgpu-resolve-strided-metadata lower-affine
    arith-expand{{include-f8e8m0=true}} convert-scf-to-cf
    convert-gpu-to-rocdl{{chipset={chip}|runtime=HIP|use-bare-ptr-memref-call-conv={bare}}}
    convert-vector-to-llvm convert-arith-to-llvm convert-ub-to-llvm canonicalize cse
    reconcile-unrealized-casts"""
_DYNAMIC_ARGUMENT = re.compile(r"gpu\.func @[^{]*memref<[^{]*\?")
_INSTRUCTION = re.compile(r"^\t(\S+).*// [0-9A-F]{12}:", re.MULTILINE)
_MATRIX = ("v_mfma", "v_smfmac", "v_wmma", "v_swmmac")
_PADDING = ("s_nop", "s_code_end")


def corpus_kernels():
    """Each kernel of the corpus's gemms/ and wave/, with its chip."""
    index = json.loads((CORPUS / "wave/index.json").read_text())
    gemms = [path for path in sorted(CORPUS.glob("gemms/*.mlir")) if ".wave" not in path.suffixes]
    chips = {path: "gfx950" if path.stem.startswith("mxfp4") else "gfx942" for path in gemms}
    return chips | {CORPUS / "wave" / f"{name}.mlir": index[name]["chipset"] for name in index}


def shared_library():
    """The libLLVM that upstream's programs use."""
    command = ["llvm-config-22", "--libfiles", "--link-shared"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def lay_out_toolkit(folder):
    """Make `folder` look like the part of ROCm that gpu-module-to-binary uses."""
    ocml = find("ocml") or sys.exit("this needs rocm-device-libs")
    (folder / "llvm" / "bin").mkdir(parents=True)
    (folder / "llvm" / "bin" / "ld.lld").symlink_to(shutil.which("ld.lld-22"))
    shutil.copytree(Path(ocml).parent, folder / "amdgcn" / "bitcode")
    return folder


def _lowering(path, chip):
    bare = "false" if _DYNAMIC_ARGUMENT.search(path.read_text()) else "true"
    passes = _LOWERING.format(chip=chip, bare=bare).split()
    return f"gpu.module({','.join(passes).replace('|', ' ')})"


def to_llvm_ir(path, chip, threads=False):
    """Commands to be piped together. Threads only pay on a module of many kernels."""
    pipeline = f"--pass-pipeline=builtin.module({_lowering(path, chip)})"
    flags = ["--verify-each=false"] + ["--mlir-disable-threading"] * (not threads)
    return [
        ["mlir-opt-22", path, pipeline, *flags],
        ["sed", "/^module/d;/^}/d"],  # mlir-translate skips a gpu.module that is not the top op
        ["mlir-translate-22", "--no-implicit-module", "--mlir-to-llvmir", *flags[1:]],
    ]


def to_code_object(path, chip, toolkit, wave=None):
    """One command, whose output `code_object_in` reads."""
    wave64 = str(Target.parse(chip, wave).wave == 64).lower()
    passes = [
        _lowering(path, chip),
        f"rocdl-attach-target{{chip={chip} O=3 wave64={wave64}}}",
        f"gpu-module-to-binary{{toolkit={toolkit}}}",
    ]
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return [
        "mlir-opt-22",
        path,
        pipeline,
        "--verify-each=false",
        "--mlir-disable-threading",
    ]


def code_object_in(printed):
    """The bytes of the one `gpu.binary` in mlir-opt's output."""
    escaped = re.search(rb'"(\\7FELF[^"]*)"', printed)[1]
    return re.sub(
        rb"\\(\\|..)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), escaped
    )


def instructions(code_object):
    """How often each mnemonic occurs in a code object, which LLVM must read without complaint."""
    tables, listing = (
        subprocess.run(command, input=code_object, capture_output=True, check=True)
        for command in (["llvm-readelf-22", "--all", "-"], ["llvm-objdump-22", "-d", "-"])
    )
    assert not tables.stderr + listing.stderr, tables.stderr + listing.stderr
    found = Counter()
    for function in listing.stdout.decode().split(">:\n")[1:]:
        mnemonics = _INSTRUCTION.findall(function)
        while mnemonics and mnemonics[-1] in _PADDING:
            mnemonics.pop()
        found.update(mnemonics)
    assert found and not [name for name in found if name.startswith((".", "<"))], found
    return found


def matrix_instructions(mnemonics):
    return {name: count for name, count in mnemonics.items() if name.startswith(_MATRIX)}
