"""Write the table of the types that each intrinsic takes, from LLVM 22's TableGen files."""

from generating.signatures import intrinsic_records
from generating.tables import main

# Of the intrinsics that belong to no target, those that mean something on an AMD GPU.
GENERAL = """
    abs acos arithmetic.fence asin assume atan atan2 bitreverse bswap canonicalize ceil copysign cos
    cosh ctlz ctpop cttz debugtrap donothing exp exp10 exp2 expect fabs floor fma fmuladd fptosi.sat
    fptoui.sat frexp fshl fshr get.active.lane.mask get.rounding is.constant is.fpclass ldexp
    lifetime.end lifetime.start llrint llround log log10 log2 lrint lround masked.compressstore
    masked.expandload masked.gather masked.load masked.scatter masked.store maximum maximumnum
    maxnum memcpy memcpy.inline memmove memset memset.inline minimum minimumnum minnum nearbyint pow
    powi prefetch ptrmask readcyclecounter readsteadycounter rint round roundeven sadd.sat
    sadd.with.overflow scmp set.rounding sideeffect sin sincos sinh smax smin smul.with.overflow
    sqrt sshl.sat ssub.sat ssub.with.overflow stackrestore stacksave stepvector tan tanh trap trunc
    uadd.sat uadd.with.overflow ucmp umax umin umul.with.overflow ushl.sat usub.sat
    usub.with.overflow vector.extract vector.insert vector.reverse
"""
QUOTES = '"""'
FAMILIES = ("amdgcn.", "vector.reduce.", "vp.reduce.")
OPEN_TYPES = {"Any": "any", "iAny": "int", "fAny": "float", "pAny": "pointer", "vAny": "vector"}


def spelling(record):
    classes = record["!superclasses"]
    if "LLVMVectorOfAnyPointersToElt" in classes:
        return "pointers"
    if "LLVMVectorElementType" in classes:
        return f"${record['Number']}.element"
    if "LLVMScalarOrSameVectorWidth" in classes:
        return f"${record['Number']}.mask"  # in these intrinsics its element is always i1
    if "LLVMMatchType" in classes:
        return f"${record['Number']}"
    if "LLVMQualPointerType" in classes:
        return f"p{record['Sig'][1] if record['Sig'][1:] else 0}"
    name = record["VT"]["def"]
    return {**OPEN_TYPES, "MetadataVT": "metadata", "isVoid": "..."}.get(name, name)


def signature(record, records):
    results, operands = (
        [spelling(records[reference["def"]]) for reference in record[side]]
        for side in ("RetTypes", "ParamTypes")
    )
    properties = [records[reference["def"]] for reference in record["IntrProperties"]]
    # Number 0 is the result.
    immediates = {p["ArgNo"] - 1 for p in properties if "ImmArg" in p["!superclasses"]}
    for found in properties:
        if "Range" in found["!superclasses"] and found["ArgNo"] - 1 in immediates:
            operands[found["ArgNo"] - 1] += f":{found['Lower']}:{found['Upper']}"
    operands = ["#" * (i in immediates) + text for i, text in enumerate(operands)]
    return f"{' '.join(results)}({' '.join(operands)})"


def rows(records):
    for key in records["!instanceof"]["Intrinsic"]:
        name = key.removeprefix("int_").replace("_", ".")
        if name.startswith(FAMILIES) or name in GENERAL.split():
            yield name, signature(records[key], records)


def render():
    lines = [f"{name} {text}" for name, text in sorted(rows(intrinsic_records()))]
    summary = (
        '"""The types of each intrinsic, by the name that follows `llvm.`. See `signatures`."""'
    )
    return "\n".join(["# ruff: noqa: E501", summary, "", f"TABLE = {QUOTES}", *lines, QUOTES, ""])


if __name__ == "__main__":
    main(__doc__, "dialects/generated/signature_table.py", render)
