"""Where a code object's functions were inlined, by its DWARF."""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple


class Call(NamedTuple):
    """The code from `start` to `end` is a function that was called at this place.

    `file` is a number in the line table that lies at the offset `table`.
    """

    start: int
    end: int
    table: int
    file: int
    line: int
    column: int


def inlined_calls(data: bytes) -> Iterator[Call]:
    """A call comes before those within it. Damaged input may raise anything."""
    from elftools.elf.elffile import ELFFile

    dwarf: Any = ELFFile(BytesIO(data)).get_dwarf_info(False, follow_links=False)
    for unit in dwarf.iter_CUs():
        top = _values(unit.get_top_DIE())
        for entry in islice(unit.iter_DIEs(), unit.size):  # damaged links may form a loop
            if entry.tag == "DW_TAG_inlined_subroutine":
                values = _values(entry)
                place = [values.get(f"call_{part}", 0) for part in ("file", "line", "column")]
                for start, end in _ranges(entry, top.get("low_pc", 0)):
                    yield Call(start, end, top["stmt_list"], *place)


def _values(entry: Any) -> dict[str, Any]:
    return {str(name).removeprefix("DW_AT_"): each.value for name, each in entry.attributes.items()}


def _ranges(entry: Any, base: int) -> Iterator[tuple[int, int]]:
    values = _values(entry)
    if "high_pc" in values:
        is_address = entry.attributes["DW_AT_high_pc"].form.startswith("DW_FORM_addr")
        yield values["low_pc"], values["high_pc"] + (0 if is_address else values["low_pc"])
    elif "ranges" in values:
        lists = entry.dwarfinfo.range_lists()
        for item in lists.get_range_list_at_offset(values["ranges"], entry.cu):
            if hasattr(item, "base_address"):
                base = item.base_address
            else:
                origin = 0 if item.is_absolute else base
                yield origin + item.begin_offset, origin + item.end_offset
