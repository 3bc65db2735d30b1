"""What is wrong with a hand-built buffer descriptor, and which generation it was meant for.

The words are lowest first, and one that is not known is None.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from drylane.support.diagnostics import listed
from drylane.target.descriptor import LAYOUTS, WORDS, DescriptorLayout, lacks_format

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_WORD_MASK = 0xFFFFFFFF
_WORD_3_SHIFT = 96


def looks_indexed(layout: DescriptorLayout, words: Sequence[int | None]) -> bool:
    """Whether the descriptor has records, and so is probably for accesses with idxen."""
    field = layout.known_fields(words)
    if layout.cache_swizzle and field.get("cache_swizzle"):
        return False
    # gfx1250 keeps its stride where the others keep their format.
    if layout.is_wide and _is_foreign_raw_buffer(layout, words[3] or 0):
        return False
    return bool(field.get("stride"))


def descriptor_problems(
    layout: DescriptorLayout, words: Sequence[int | None], indexed: bool | None = None
) -> list[str]:
    """`indexed` is whether accesses use idxen; if None, a stride is taken to mean that they do.

    Where the bits suit another generation, the last entry says so.
    """
    found = list(_faults(layout, words, indexed))
    if found and words[3] is not None:
        found += _meant_for(layout, words[3] & _WORD_MASK)
    return found


def operand_problems(layout: DescriptorLayout, flags: int, stride: int | None = None) -> list[str]:
    """`descriptor_problems` for the constant operands of `make.buffer.rsrc`."""
    flags &= _WORD_MASK
    if flags > layout.operands.largest("flags"):
        width = layout.operands.spans["flags"][1]
        fault = f"{layout.name} takes {width} bits of flags, and drops the rest of {flags:#010x}"
        return [fault, *_meant_for(layout, flags)]
    words = layout.operands.to_words(WORDS, flags=flags, stride=stride or 0)
    if stride is None:
        indexed = not _is_foreign_raw_buffer(layout, flags)
        return descriptor_problems(layout, (None, None, None, words[3]), indexed)
    return descriptor_problems(layout, (None, words[1], None, words[3]))


def _faults(
    layout: DescriptorLayout, words: Sequence[int | None], indexed: bool | None
) -> Iterator[str]:
    if words[3] is None or all(word == 0 for word in words):  # all zero is the null buffer
        return
    field = layout.known_fields(words)
    if indexed is None:
        indexed = looks_indexed(layout, words)
    if field["type"]:
        yield f"type is {field['type']}, not 0 for a buffer, so accesses are ignored"
    if lacks_format(field) and field.get("num_records") != 0:
        yield "the format is 0, which unbinds the buffer: loads give 0 and stores are dropped"
    if reserved := layout.fields.mask("reserved", "reserved_high") >> _WORD_3_SHIFT & words[3]:
        yield f"word 3 sets bits {reserved:#010x}, which are reserved on {layout.name}"
    if field.get("resource_level") == 0:
        yield f"resource_level is 0, and {layout.name} needs 1"
    if field.get("swizzle") == 2:
        yield f"swizzle is 2, which is reserved on {layout.name}"
    if not layout.is_wide:
        yield from _oob_select_faults(field, indexed)
    elif not indexed:
        yield from _wide_raw_faults(field)


def _oob_select_faults(field: dict[str, int], indexed: bool) -> Iterator[str]:
    stride = field.get("stride")
    if field.get("oob_select") == 0 and (stride == 0 or not indexed):
        outcome = "every access is" if stride == 0 else "with a stride of 0 every access is"
        yield f"oob_select is 0, which holds offsets to the stride, so {outcome} out of range"
    elif field.get("oob_select") == 1 and not indexed and not field["add_tid"]:
        yield "oob_select is 1, which checks only the index, so a raw access goes unchecked"


def _wide_raw_faults(field: dict[str, int]) -> Iterator[str]:
    if field["oob_select"] and not field["stride"] and not field["swizzle"]:
        yield "oob_select is 1 with a stride of 0, so every access is out of range"
    if field["swizzle"]:
        yield "swizzle is set, which reorders a raw buffer and turns its range check off"
    if field["stride"]:
        yield f"word 3 holds a stride of {field['stride']}, which a raw access has no use for"


def _other_generations(layout: DescriptorLayout) -> list[DescriptorLayout]:
    return [other for other in reversed(LAYOUTS) if other.fields is not layout.fields]


def _is_foreign_raw_buffer(layout: DescriptorLayout, word3: int) -> bool:
    """Whether compilers give a raw buffer this word on another generation."""
    others = _other_generations(layout)
    return any(word3 == other.raw_flags(checked) for other in others for checked in (True, False))


def _meant_for(layout: DescriptorLayout, word3: int) -> list[str]:
    suited = [
        other.name
        for other in _other_generations(layout)
        if "mtype" not in other.fields  # gfx6 to gfx8 give every bit a meaning, so any word suits
        and not any(_faults(other, (None, None, None, word3), indexed=False))
    ]
    if not suited:
        return []
    return [
        f"{word3:#010x} is meant for {listed(dict.fromkeys(suited), 'or')}; "
        f"a checked raw buffer on {layout.name} has {layout.raw_flags():#010x}"
    ]
