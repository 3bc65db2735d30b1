"""The 16-bit operands with a syntax of their own: waits, delays, hardware registers, messages.

Each reader gives None if a plain number stands there instead.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from drylane.isa.architecture import Architecture
from drylane.isa.lexer import Refusal, is_name
from drylane.isa.syntax.reader import Reader, within
from drylane.target import wait_counters

Layout = Mapping[str, Sequence[int]]

_DEPENDENCIES = {
    "hold_cnt": (7,), "sa_sdst": (0,), "va_vdst": range(12, 16), "va_sdst": range(9, 12),
    "va_ssrc": (8,), "va_vcc": (1,), "vm_vsrc": range(2, 5),
}  # fmt: skip
_DELAYS = (
    "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1",
    "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2",
    "SALU_CYCLE_3",
)  # fmt: skip
_SKIPS = ("SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4")
# Each field's first bit, its largest value and its values' names
_DELAY_FIELDS = {
    "instid0": (0, 15, _DELAYS),
    "instskip": (4, 7, _SKIPS),
    "instid1": (7, 15, _DELAYS),
}
_INDEXED = ("SRC0", "SRC1", "SRC2", "DST")
_VERSIONS = {"GFX7": 0, "GFX10": 4, "GFX11": 6, "GFX12": 9}
_VERSION_BITS = {"W64_BIT": 0x2000, "W32_BIT": 0x4000, "MDP_BIT": 0x8000}
VERSION_SYMBOLS = {f"UC_VERSION_{n}": value for n, value in (_VERSIONS | _VERSION_BITS).items()}


@cache
def _waitcnt_layout(isa: Architecture) -> Layout:
    layout = next(layout for needs, layout in wait_counters.LAYOUTS if isa.has(needs))
    return {f"{name}cnt": bits for name, bits in layout.items()}


@cache
def _depctr_layout(isa: Architecture) -> Layout:
    known = [name for name in _DEPENDENCIES if name != "hold_cnt" or isa.has("gfx10_b-encoding")]
    return {f"depctr_{name}": _DEPENDENCIES[name] for name in known}


def _read_counters(reader: Reader, layout: Layout, is_waitcnt: bool) -> int | None:
    if not (is_name(reader.peek()) and reader.peek(1) == "("):
        return None
    spellings = {name + end: name for name in layout for end in ("", "_sat")[: 1 + is_waitcnt]}
    counts: dict[str, int] = {}
    while True:
        at, saturates = reader.at, reader.peek().endswith("_sat")
        name = reader.choice("a counter", spellings)
        if name in counts and not is_waitcnt:
            raise Refusal(f"{name} is given twice", at)
        reader.expect("(")
        at, count, most = reader.at, reader.absolute(), (1 << len(layout[name])) - 1
        counts[name] = most if saturates and not 0 <= count <= most else count
        within(counts[name], name, 0, most, at)
        reader.expect(")")
        if not (reader.accept("&") or reader.accept(",") or reader.peek()):
            return wait_counters.packed(layout, counts)


def _counters_text(layout: Layout, value: int) -> str:
    counts = wait_counters.unpacked(layout, value)
    waited = [name for name, count in counts.items() if count + 1 < 1 << len(layout[name])]
    return " ".join(f"{name}({counts[name]})" for name in waited or counts)


def _read_depctr(reader: Reader) -> int | None:
    return _read_counters(reader, _depctr_layout(reader.isa), False)


def _depctr_text(isa: Architecture, value: int) -> str:
    layout = _depctr_layout(isa)
    return (
        hex(value) if value & ~wait_counters.packed(layout, {}) else _counters_text(layout, value)
    )


def _read_delay(reader: Reader) -> int | None:
    if not (is_name(reader.peek()) and reader.peek(1) == "("):
        return None
    value = 0
    while True:
        shift, _, names = reader.choice("a field of s_delay_alu", _DELAY_FIELDS)
        reader.expect("(")
        value |= reader.choice("a delay", {name: n for n, name in enumerate(names)}) << shift
        reader.expect(")")
        if not reader.accept("|"):
            return value


def _delay_text(isa: Architecture, value: int) -> str:
    parts = []
    for field, (shift, largest, names) in _DELAY_FIELDS.items():
        if number := value >> shift & largest:
            unknown = f"/* invalid {field.rstrip('01')} value */"
            parts.append(f"{field}({names[number] if number < len(names) else unknown})")
    return " | ".join(parts) or "0"


def _read_register_number(reader: Reader) -> int:
    if reader.peek().startswith("HW_REG_") and reader.symbol(reader.peek()) is None:
        return reader.choice("a hardware register", reader.isa.symbols[0])
    return reader.number("a hardware register's number", 0, 63)


def _read_hwreg(reader: Reader) -> int | None:
    read: dict[str, Callable[[], int]] = {
        "id": lambda: _read_register_number(reader),
        "offset": lambda: reader.number("the first bit", 0, 31),
        "size": lambda: reader.number("the number of bits", 1, 32),
    }
    fields: dict[str, int] = {}
    if reader.accept_call("hwreg"):
        fields["id"] = read["id"]()
        if reader.accept(","):
            fields["offset"] = read["offset"]()
            reader.expect(",")
            fields["size"] = read["size"]()
        reader.expect(")")
    elif reader.accept("{"):
        while reader.accept(",") if fields else reader.peek() != "}":
            name = reader.peek()
            read_field = reader.choice(
                "a field", {k: v for k, v in read.items() if k not in fields}
            )
            reader.expect(":")
            fields[name] = read_field()
        reader.expect("}")
    else:
        return None
    return fields.get("id", 0) | fields.get("offset", 0) << 6 | fields.get("size", 32) - 1 << 11


def _hwreg_text(isa: Architecture, value: int) -> str:
    number, offset, size = value & 63, value >> 6 & 31, (value >> 11) + 1
    name = next((name for name, each in isa.symbols[0].items() if each == number), number)
    return f"hwreg({name})" if (offset, size) == (0, 32) else f"hwreg({name}, {offset}, {size})"


def _message_mask(isa: Architecture) -> int:
    """From gfx11 on, a message's number takes the bits of the operation too."""
    return 255 if isa.has("gfx11-insts") else 15


def _read_message(reader: Reader) -> int | None:
    if not reader.accept_call("sendmsg"):
        return None
    mask, at = _message_mask(reader.isa), reader.at
    known = {value: text.split(", ") for text, value in reader.isa.symbols[1].items()}
    is_named = reader.peek().startswith("MSG_") and reader.symbol(reader.peek()) is None
    if is_named:
        value = reader.choice("a message", {words[0]: n & mask for n, words in known.items()})
    else:
        value = reader.number("a message's number", 0, mask)
    given = 1
    if reader.accept(","):
        given += 1
        if "_OP_" in reader.peek() and reader.symbol(reader.peek()) is None:
            names = {w[1]: n & 0x70 for n, w in known.items() if n & mask == value and w[1:]}
            value |= reader.choice("an operation of this message", names)
        else:
            value |= reader.number("the operation", 0, 7 if mask == 15 else 0) << 4
        if reader.accept(","):
            given += 1
            value |= reader.number("the stream", 0, 3 if mask == 15 else 0) << 8
    reader.expect(")")
    if is_named and not (
        value in known and min(2, len(known[value])) <= given <= len(known[value])
    ):
        texts = [", ".join(words) for n, words in known.items() if n & mask == value & mask]
        note = f"it is written like sendmsg({texts[0]})"
        raise Refusal("the message does not take this operation and stream", at, [note])
    return value


def _message_text(isa: Architecture, value: int) -> str:
    mask = _message_mask(isa)
    used = 0x37F if mask == 15 else mask
    for text, number in isa.symbols[1].items():
        if number == value & used:
            return f"sendmsg({text})"
    if value & ~used:
        return str(value)
    return f"sendmsg({value & mask}, {(value & ~mask) >> 4 & 7}, {value >> 8})"


def _read_indexed(reader: Reader) -> int | None:
    if not reader.accept_call("gpr_idx"):
        return None
    value = 0
    while not reader.accept(")"):
        if value:
            reader.expect(",")
        left = {name: 1 << bit for bit, name in enumerate(_INDEXED) if not value >> bit & 1}
        value |= reader.choice("another operand to index", left)
    return value


def _indexed_text(isa: Architecture, value: int) -> str:
    names = [name for bit, name in enumerate(_INDEXED) if value >> bit & 1]
    return hex(value) if value >> len(_INDEXED) else f"gpr_idx({','.join(names)})"


def _version_text(isa: Architecture, value: int) -> str:
    if value & 0x1F00:
        return hex(value)
    names = {number: f"UC_VERSION_{name}" for name, number in _VERSIONS.items()}
    bits = [f"UC_VERSION_{name}" for name, bit in _VERSION_BITS.items() if value & bit]
    first = names.get(value & 255, str(value & 255))
    return "(" * max(0, len(bits) - 1) + "|".join([first, ")|".join(bits)] if bits else [first])


class Syntax(NamedTuple):
    text: Callable[[Architecture, int], str]
    read: Callable[[Reader], int | None] = lambda reader: None


NUMBERS = {
    "hex": Syntax(lambda isa, value: hex(value)),
    "decimal": Syntax(lambda isa, value: str(value)),
    "small": Syntax(lambda isa, value: str(value) if value <= 64 else hex(value)),
    "optional": Syntax(lambda isa, value: str(value or "")),
    "branch": Syntax(lambda isa, value: str(value % 2**16)),
    "version": Syntax(_version_text),
    "waitcnt": Syntax(
        lambda isa, value: _counters_text(_waitcnt_layout(isa), value),
        lambda reader: _read_counters(reader, _waitcnt_layout(reader.isa), True),
    ),
    "depctr": Syntax(_depctr_text, _read_depctr),
    "delay": Syntax(_delay_text, _read_delay),
    "hwreg": Syntax(_hwreg_text, _read_hwreg),
    "sendmsg": Syntax(_message_text, _read_message),
    "gpr_idx": Syntax(_indexed_text, _read_indexed),
}
"""Each kind of operand that is a number in a field."""
