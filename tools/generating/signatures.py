"""The types of LLVM 22's AMDGPU intrinsics, read from its TableGen files."""

import functools
import json
import re
from typing import NamedTuple

from generating.calls import Call
from generating.programs import include_folder, output_of

FLOATS = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double"}
OPEN_TYPES = {"Any": "i32", "iAny": "i32", "fAny": "float", "pAny": "ptr", "vAny": "<2 x half>"}


class Signature(NamedTuple):
    """A type is its LLVM spelling, a key of OPEN_TYPES, or the number of an earlier open type."""

    name: str
    results: tuple[str | int, ...]
    operands: tuple[str | int, ...]
    immediates: frozenset[int]

    def open_places(self):
        """Where the open types are: "result", or the index of an operand."""
        places = [("result", kind) for kind in self.results] + list(enumerate(self.operands))
        return [place for place, kind in places if kind in OPEN_TYPES]

    def call(self, open_types=(), constants=(), used=True):
        """Open types left out take a default, and immediates left out are 0."""
        kinds = [kind for kind in self.results + self.operands if kind in OPEN_TYPES]
        chosen = [*open_types, *(OPEN_TYPES[kind] for kind in kinds[len(open_types) :])]
        fresh = iter(chosen)
        types = [
            chosen[kind] if isinstance(kind, int) else next(fresh) if kind in OPEN_TYPES else kind
            for kind in self.results + self.operands
        ]
        results, operands = types[: len(self.results)], types[len(self.results) :]
        result = f"{{ {', '.join(results)} }}" if results[1:] else results[0] if results else "void"
        values = dict.fromkeys(self.immediates, 0) | dict(constants)
        return Call(self.name, result, tuple(operands), tuple(sorted(values.items())), used)


def intrinsic_records():
    """TableGen's records of the AMDGPU and the target-independent intrinsics."""
    folder = include_folder()
    source = (folder / "llvm/IR/Intrinsics.td").read_text()
    source = re.sub(r'include "llvm/IR/Intrinsics(?!AMDGPU)\w+\.td"', "", source)
    return json.loads(output_of("llvm-tblgen-22", "-I", folder, "--dump-json", input=source))


@functools.cache
def signatures():
    """By the name that follows `llvm.amdgcn.`."""
    records = intrinsic_records()

    def types(references):
        return tuple(_type(records[reference["def"]]) for reference in references)

    found = {}
    for key in records["!instanceof"]["Intrinsic"]:
        if key.startswith("int_amdgcn_"):
            record, name = records[key], key.removeprefix("int_amdgcn_").replace("_", ".")
            properties = [records[reference["def"]] for reference in record["IntrProperties"]]
            # Number 0 is the result.
            immediates = {p["ArgNo"] - 1 for p in properties if "ImmArg" in p["!superclasses"]}
            results, operands = types(record["RetTypes"]), types(record["ParamTypes"])
            found[name] = Signature(name, results, operands, frozenset(immediates))
    return found


def _type(record):
    if "LLVMMatchType" in record["!superclasses"]:
        return record["Number"]
    if "LLVMQualPointerType" in record["!superclasses"]:
        return f"ptr addrspace({record['Sig'][1]})" if record["Sig"][1:] else "ptr"
    name = record["VT"]["def"]
    if vector := re.fullmatch(r"v(\d+)(\w+)", name):
        return f"<{vector[1]} x {FLOATS.get(vector[2], vector[2])}>"
    return "metadata" if name == "MetadataVT" else FLOATS.get(name, name)
