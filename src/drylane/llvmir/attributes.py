"""The attributes of functions, calls, parameters and results."""

from __future__ import annotations

from math import prod
from typing import Any

from drylane.dialects.llvm.control import CALL_HINTS
from drylane.dialects.llvm.props import ALIGNMENTS, RANGE
from drylane.dialects.llvm.symbols import FUNCTION_OPTIONS
from drylane.dialects.llvm_types import PointerType
from drylane.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DictAttr,
    IntegerAttr,
    StringAttr,
    TypeAttr,
    quoted,
    split_outside_brackets,
    wrap,
)
from drylane.ir.core import Operation
from drylane.ir.types import Type
from drylane.llvmir.spelling import TYPES
from drylane.llvmir.writer import Writer
from drylane.objects.signature import DEFAULT_WORKGROUP_LIMIT
from drylane.support.diagnostics import DrylaneError

_FLAT_SIZE = "amdgpu-flat-work-group-size"
_SET_BY_TARGET = ("wavefrontsize", "xnack", "sramecc")
_KEYWORDS = """
    alwaysinline cold convergent hot inlinehint minsize mustprogress naked nobuiltin nocallback
    noduplicate nofree noimplicitfloat noinline nomerge norecurse noreturn nosync nounwind
    null_pointer_is_valid optnone optsize speculatable strictfp uwtable willreturn
"""
"""What `passthrough` can name that LLVM does not take as a string."""

_ON_POINTERS = (
    "noalias nocapture nofree nonnull readnone readonly writeonly writable dead_on_unwind"
)
# By the name after `llvm.`: the spelling, the class of its value, and the types that it fits.
_PARAMETERS: dict[str, tuple[str, type[Attribute] | None, str]] = {
    **{name: (name, None, "pointer") for name in _ON_POINTERS.split()},
    **{name: (name, None, "") for name in ("inreg", "noundef", "returned")},
    **{name: (name, None, "integer") for name in ("signext", "zeroext")},
    **{name: (name + "({})", TypeAttr, "pointer") for name in ("byval", "byref", "sret")},
    "elementtype": ("elementtype({})", TypeAttr, "pointer"),
    "dereferenceable": ("dereferenceable({})", IntegerAttr, "pointer"),
    "dereferenceable_or_null": ("dereferenceable_or_null({})", IntegerAttr, "pointer"),
    "align": ("align {}", IntegerAttr, "pointer"),
}


def range_bounds(bounds: tuple[Type, int, int], type: Type) -> tuple[int, int] | None:
    """The bounds as `type` holds them, or None if they say nothing."""
    given, low, high = bounds
    if type.width > given.width:  # they are unsigned
        low, high = low % (1 << given.width), (high - 1) % (1 << given.width) + 1
    low, high = wrap(low, type.element), wrap(high, type.element)
    return None if low == high else (low, high)


def range_attribute(bounds: tuple[Type, int, int], type: Type) -> str:
    """With a space after it."""
    held = range_bounds(bounds, type)
    return f"range({type.element} {held[0]}, {held[1]}) " if held else ""


def parameter_attributes(attributes: DictAttr, type: Type, w: Writer) -> str:
    """Each with a space after it. Those of other dialects are not LLVM's business."""
    text = ""
    for key, attribute in sorted(attributes.entries.items()):
        if key.startswith("llvm.") and key[5:] in _PARAMETERS:
            text += _parameter_attribute(key[5:], attribute, type) + " "
        elif key == "llvm.range" and w.is_current and type.element.is_integer:
            bounds = RANGE.read(attribute)
            text += range_attribute(bounds, type) if bounds else ""
    return text


def _parameter_attribute(name: str, attribute: Attribute, type: Type) -> str:
    spelling, kind, fits = _PARAMETERS[name]
    is_pointer = isinstance(type.element, PointerType)
    if not {"pointer": is_pointer, "integer": type.is_integer, "": True}[fits]:
        raise DrylaneError(f'"llvm.{name}" attribute attached to non-{fits} type {type}')
    if kind is None:
        return spelling
    if kind is TypeAttr and isinstance(attribute, TypeAttr):
        return spelling.format(TYPES[attribute.value])
    if not (kind is IntegerAttr and isinstance(attribute, IntegerAttr)):
        raise DrylaneError(f"llvm.{name} takes {'a type' if kind is TypeAttr else 'an integer'}")
    number = attribute.value
    if number <= 0 or (name == "align" and number not in ALIGNMENTS):
        raise DrylaneError(f"llvm.{name} cannot be {number}")
    return spelling.format(number)


def call_attributes(op: Operation, w: Writer) -> list[str]:
    """What a call and a function have in common."""
    found = [keyword for name, keyword in CALL_HINTS.items() if name in op.props]
    if "memory_effects" in op.props:
        found.append(_memory(op.props["memory_effects"], w))
    return found


def _memory(attribute: Attribute, w: Writer) -> str:
    from drylane.llvmir.metadata import Fields

    effects = Fields(attribute)
    places = {"argMem": "argmem", "inaccessibleMem": "inaccessiblemem"}
    if w.is_current:
        places |= {"errnoMem": "errnomem", "targetMem0": "target_mem0", "targetMem1": "target_mem1"}
    if not {*effects.values()} <= {"none", "read", "write", "readwrite"}:
        raise DrylaneError("a memory effect is none, read, write or readwrite")
    other = effects["other"]
    own = [
        f"{name}: {effects[key]}"
        for key, name in places.items()
        if effects.get(key, other) != other
    ]
    return f"memory({', '.join([other, *own])})"


def is_kernel(op: Operation) -> bool:
    return "rocdl.kernel" in op.attrs or op.props.get("CConv") == "amdgpu_kernelcc"


def required_size(op: Operation) -> tuple[int, ...] | None:
    size = _given(op, "reqd_work_group_size", DenseArrayAttr)
    size = op.props.get("reqd_work_group_size") if size is None else size
    if size is not None and (len(size) != 3 or min(size) < 1):
        raise DrylaneError("the required work-group size must be three positive numbers")
    return size


def function_attributes(op: Operation, w: Writer) -> list[str]:
    keywords = call_attributes(op, w) + ["optnone"] * op["optimize_none"]
    strings = _kernel_attributes(op, w)
    for item in op["passthrough"].items if op["passthrough"] else ():
        key, text = _passed_through(item)
        if key in _KEYWORDS.split():
            keywords.append(key)
        else:
            strings[key] = text
    for name in FUNCTION_OPTIONS.keys() & op.props.keys():
        value = op.props[name]
        strings[name.replace("_", "-")] = str(value).lower() if isinstance(value, bool) else value
    if op["frame_pointer"]:
        strings["frame-pointer"] = op["frame_pointer"].body.strip('"')
    if op["target_features"]:
        strings["target-features"] = _own_features(op["target_features"].body)
    if w.target:
        # A wave size that is not the target's would make LLVM drop the function without a word.
        own = strings.get("target-features", "").split(",")
        kept = [name for name in own if name and not name[1:].startswith(_SET_BY_TARGET)]
        strings["target-features"] = ",".join([*kept, w.target.llvm_features])
        strings["target-cpu"] = w.target.chip.name
        # It may hold a barrier or a shuffle. LLVM takes the mark away where it finds none.
        keywords += [] if is_kernel(op) else ["convergent"]
    pairs = [f"{quoted(k)}={quoted(v)}" if v else quoted(k) for k, v in sorted(strings.items())]
    return [*dict.fromkeys(keywords), *pairs]


def _passed_through(item: Attribute) -> tuple[str, str]:
    """The key and the value, which may be empty, of an entry of `passthrough`."""
    parts = item.items if isinstance(item, ArrayAttr) else (item,)
    words = [part.value for part in parts if isinstance(part, StringAttr)]
    if len(words) != len(parts) or len(words) not in (1, 2):
        raise DrylaneError("expected 'passthrough' to contain strings, or pairs of them")
    return words[0], "".join(words[1:])


def _own_features(strings: str) -> str:
    """From `["+a", "-b"]` to `+a,-b`."""
    from drylane.llvmir.metadata import literal

    features = split_outside_brackets(strings[1:-1], ",")
    return ",".join([literal(text, StringAttr) for text in features])


def _kernel_attributes(op: Operation, w: Writer) -> dict[str, str]:
    found = {}
    if "rocdl.kernel" in op.attrs:
        found[_FLAT_SIZE] = f"1,{max(DEFAULT_WORKGROUP_LIMIT, prod(required_size(op) or ()))}"
        if w.is_current:
            found["uniform-work-group-size"] = "true"
    if (largest := _given(op, "max_flat_work_group_size", IntegerAttr)) is not None:
        found[_FLAT_SIZE] = f"1,{largest}"
    if (sizes := _given(op, "flat_work_group_size", StringAttr)) is not None:
        found[_FLAT_SIZE] = sizes
    if w.target and _FLAT_SIZE in found:
        _check_sizes(found[_FLAT_SIZE], required_size(op), w.target.chip.max_workgroup_size)
    if (waves := _given(op, "waves_per_eu", IntegerAttr)) is not None:
        found["amdgpu-waves-per-eu"] = str(waves)
    for name, key in (
        ("uniform_work_group_size", "uniform-work-group-size"),
        ("unsafe_fp_atomics", "amdgpu-unsafe-fp-atomics"),
    ):
        if (switch := _given(op, name, IntegerAttr)) is not None:
            found[key] = "true" if switch else "false"
    return found


def _check_sizes(flat: str, required: tuple[int, ...] | None, limit: int) -> None:
    """LLVM passes over bounds that it cannot meet, and the launch then fails or goes wrong."""
    bounds = [int(part) if part.strip().isdecimal() else 0 for part in flat[:40].split(",")]
    if len(bounds) != 2 or not 1 <= bounds[0] <= bounds[1] <= limit:
        message = f"the flat work-group size must be 'least,most', from 1 to {limit}, not '{flat}'"
        raise DrylaneError(message)
    if required and not bounds[0] <= prod(required) <= bounds[1]:
        threads = f"{prod(required)} threads"
        raise DrylaneError(f"the required size of {threads} is outside the flat size '{flat}'")


def _given(op: Operation, name: str, kind: type[Attribute]) -> Any:
    """The value of the attribute `rocdl.NAME`, or None."""
    attribute: Any = op.attrs.get(f"rocdl.{name}")
    if attribute is None:
        return None
    if not isinstance(attribute, kind):
        expected = {IntegerAttr: "an integer", StringAttr: "a string"}.get(kind, "an array<i32>")
        raise DrylaneError(f"rocdl.{name} must be {expected}")
    return getattr(attribute, "values" if kind is DenseArrayAttr else "value")
