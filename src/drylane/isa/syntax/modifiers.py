"""The words after the operands: reading them, finding their bits in a row, and printing them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from drylane.isa.architecture import Architecture
from drylane.isa.lexer import Refusal, is_name
from drylane.isa.syntax import formats, lanes
from drylane.isa.syntax.reader import Reader, within
from drylane.isa.table import NO_BIT, Modifier, Shape
from drylane.support.diagnostics import listed
from drylane.target.wording import chips_have

POLICY = ("glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv", "th", "scope", "scale_offset")
"""These may come in any order among themselves."""
_ADDRESSING = ("offen", "idxen", "addr64", "lds")
_FLAGS = (
    *POLICY[:8],
    "scale_offset",
    "clamp",
    "gds",
    "tfe",
    "r128",
    "matrix_a_reuse",
    "matrix_b_reuse",
)
_NUMBERS = """
    offset offset0 offset1 row_mask bank_mask bound_ctrl fi cbsz abid blgp bitop3 byte_sel
    index_key scale_sel
"""
_ARRAYS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi", "neg")
_NAMED = """
    th scope dst_sel dst_unused src0_sel src1_sel matrix_a_fmt matrix_b_fmt matrix_a_scale
    matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt
"""
# The printer leaves a 0 out, so the table has no name for it.
_ZERO_NAMES = {
    "SCOPE_SE": "SCOPE_CU", "MATRIX_FMT_BF8": "MATRIX_FMT_FP8",
    "MATRIX_SCALE_ROW1": "MATRIX_SCALE_ROW0", "MATRIX_SCALE_FMT_E5M3": "MATRIX_SCALE_FMT_E8",
}  # fmt: skip
_OUTPUT_SCALES = {"mul:1": 0, "div:1": 0, "mul:2": 1, "mul:4": 2, "div:2": 3}
_HINTS = {
    "LOAD": ("RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""),
    "STORE": ("RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"),
    "ATOMIC": ("RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""),
}
_BYPASS, _CASCADE = 3, 4
_DEVICE, _SYSTEM = 2, 3

formats_of = cache(lambda isa: formats.Formats(isa.has))


class Given(NamedTuple):
    """A modifier as a line gives it."""

    name: str
    value: Any
    """A number, a tuple for an array, or a name."""
    word: str
    """How it starts, such as `row_shl` for a dpp_ctrl."""
    at: int


def _after_colon(read: Callable[[Reader, str], Any]) -> Callable[[Reader, str], Any]:
    def whole(reader: Reader, word: str) -> Any:
        reader.expect(":")
        return read(reader, word)

    return whole


def _read_number(reader: Reader, word: str) -> int | tuple[int]:
    """A swizzle comes as a tuple, since only one instruction takes it."""
    is_swizzle = word == "offset" and reader.accept_call("swizzle")
    return (lanes.read_swizzle(reader),) if is_swizzle else reader.absolute()


def _read_name(reader: Reader, word: str) -> str | int:
    takes_number = word == "scope" or word.startswith("matrix_")
    is_number = takes_number and not reader.peek().startswith(("SCOPE_", "MATRIX_"))
    if not is_number and not is_name(reader.peek()):
        raise reader.unexpected(f"a name after '{word}:'")
    return reader.absolute() if is_number else reader.take()


def _read_output_scale(reader: Reader, word: str) -> int:
    at = reader.at
    text = f"{word}:{reader.absolute()}"
    if text not in _OUTPUT_SCALES:
        raise Refusal(f"{text} is none of {listed(_OUTPUT_SCALES)}", at)
    return _OUTPUT_SCALES[text]


def _read_dpp_control(reader: Reader, word: str) -> int:
    if not reader.isa.has(requirement := lanes.dpp_requirement(word)):
        message = f"{word} is not available on {reader.isa.chip}"
        raise Refusal(message, reader.at - len(word), [f"{chips_have(requirement)} it"])
    return lanes.read_dpp_control(reader, word)


def _read_format(reader: Reader, word: str) -> int:
    return formats.read_format(reader, word, formats_of(reader.isa))


# By its first word: a modifier's name in the table, and how to read the rest
_READERS: dict[str, tuple[str, Callable[[Reader, str], Any]]] = {
    **{word: (word, lambda reader, word: 1) for word in (*_FLAGS, *_ADDRESSING)},
    **{f"no{word}": (word, lambda reader, word: 0) for word in _FLAGS},
    **{word: (word, _after_colon(_read_number)) for word in _NUMBERS.split()},
    **{word: (word, _after_colon(_read_name)) for word in _NAMED.split()},
    **{
        word: (
            "blgp" if word == "neg" else word,
            _after_colon(lambda reader, word: reader.numbers(word, 1, range(1, 5))),
        )
        for word in _ARRAYS
    },
    "inst_offset": ("offset", _after_colon(_read_number)),
    **dict.fromkeys(("mul", "div"), ("omod", _after_colon(_read_output_scale))),
    **dict.fromkeys(lanes.DPP_CONTROLS, ("dpp_ctrl", _read_dpp_control)),
    **dict.fromkeys(("format", "dfmt", "nfmt"), ("format", _after_colon(_read_format))),
    "dpp8": (
        "dpp8",
        _after_colon(lambda reader, word: lanes.packed(reader.numbers(word, 7, range(8, 9)), 3)),
    ),
}
WORDS = _READERS.keys()
_BARE = frozenset(
    [*_FLAGS, *_ADDRESSING, *(f"no{w}" for w in _FLAGS), "row_mirror", "row_half_mirror"]
)


def is_next(reader: Reader) -> bool:
    return reader.peek() in _BARE or (reader.peek() in _READERS and reader.peek(1) == ":")


def read(reader: Reader) -> Given:
    at, word = reader.at, reader.take()
    name, read_rest = _READERS[word]
    return Given(name, read_rest(reader, word), word, at)


def spelling(modifier: Modifier) -> str:
    """A short reminder of how it is written."""
    if modifier.kind == "flag":
        return modifier.name
    others = {"omod": "mul:", "dpp_ctrl": "a DPP control"}
    return "neg:" if _is_neg(modifier) else others.get(modifier.name, f"{modifier.name}:")


def _is_neg(modifier: Modifier) -> bool:
    """The 64-bit matrix instructions of CDNA3 use blgp to negate."""
    return modifier.name == "blgp" and modifier.kind == "array"


def _hint_kind(shape: Shape) -> str:
    if not shape.flags.isdisjoint(("atomic_return", "atomic_no_return")):
        return "ATOMIC"
    return "STORE" if "store_hints" in shape.flags else "LOAD"


def _hint_names(shape: Shape, scope: int) -> list[str]:
    """By value; "" for one that has no meaning."""
    kind = _hint_kind(shape)
    names = list(_HINTS[kind])
    if kind != "ATOMIC" and scope == _SYSTEM:
        names[_BYPASS] = "BYPASS"
    return [name and f"TH_{kind}_{name}" for name in names]


def _hint_text(shape: Shape, value: int, scope: int) -> str:
    names = _hint_names(shape, scope)
    if _hint_kind(shape) == "ATOMIC" and value & _CASCADE:
        return names[value & ~1] if scope >= _DEVICE else f"TH_ATOMIC_{value:#x}"
    return names[value] or hex(value)


def _hint_value(shape: Shape, modifier: Modifier, given: Given, scope: int) -> int:
    names = _hint_names(shape, scope)[: 1 << len(modifier.bits)]
    name = {"TH_DEFAULT": names[0], "TH_ATOMIC_RT_RETURN": "TH_ATOMIC_RETURN"}.get(
        given.value, given.value
    )
    if _hint_kind(shape) == "ATOMIC":
        returns = "atomic_return" in shape.flags
        names = [each if value % 2 == returns else "" for value, each in enumerate(names)]
        if scope == _SYSTEM:  # LLVM takes this value for a bypass, which an atomic cannot do
            names[_BYPASS] = ""
    if name not in names:
        note = f"with this scope and these operands it can be {listed(filter(None, names), 'or')}"
        raise Refusal(f"th cannot be {given.value[:100]} here", given.at, [note])
    return names.index(name)


def _accumulates_half(shape: Shape, modifier: Modifier) -> bool:
    """Whether src2 is the result's half of a register, whose bit op_sel may then repeat."""
    result = shape.operands[0]
    return modifier.name == "op_sel" and result.half != NO_BIT and "src2" in result.ties


def _array_value(shape: Shape, modifier: Modifier, given: Given, default: int) -> int:
    value = lanes.packed(given.value, 1)
    if modifier.name == "op_sel_hi":  # people write it for three sources whatever there are
        value &= sum(1 << index for index, bit in enumerate(modifier.bits) if bit != NO_BIT)
    elif _accumulates_half(shape, modifier) and value >> 3:
        value &= ~4
    if fixed := (value ^ default) & ~modifier.changeable:
        index = fixed.bit_length() - 1
        raise Refusal(f"element {index} of {given.word} must be {default >> index & 1}", given.at)
    return value


def named_value(modifier: Modifier, given: Given) -> int:
    if isinstance(given.value, int):
        return within(given.value, given.word, 0, (1 << len(modifier.bits)) - 1, given.at)
    names = modifier.names.split()
    names[0] = _ZERO_NAMES.get(names[1], names[0])
    if given.value not in names:
        note = f"it can be {listed(filter(is_name, names), 'or')}"
        raise Refusal(f"{given.word} cannot be {given.value[:100]}", given.at, [note])
    return names.index(given.value)


def value_of(
    isa: Architecture, shape: Shape, modifier: Modifier, given: Given, default: int, scope: int
) -> int:
    """What the modifier's bits must hold. `scope` is what the line gives for that."""
    kind, value, largest = modifier.kind, given.value, (1 << len(modifier.bits)) - 1
    if kind == "swizzle" and isinstance(value, tuple):
        return int(value[0])
    if isinstance(value, tuple) != (kind == "array"):
        raise Refusal(f"expected {spelling(modifier)} and a number or list that fits it", given.at)
    if kind == "array":
        return _array_value(shape, modifier, given, default)
    if kind == "th":
        return _hint_value(shape, modifier, given, scope)
    if kind == "dpp8_fi":
        return within(value, given.word, 0, 1, given.at) + 1
    if kind == "dpp_ctrl" and modifier.highest and not modifier.lowest <= value <= modifier.highest:
        control = lanes.dpp_control_text(isa, modifier.lowest) or ""
        raise Refusal(f"64-bit DPP has no control but {control[:-2]}", given.at)
    if kind == "named":
        value = named_value(modifier, given)
    elif modifier.bits and kind != "dpp_ctrl":
        within(value, given.word, modifier.lowest, modifier.highest or largest, given.at)
    if kind == "bound_ctrl" and not isa.has("gfx11-insts"):
        value = 1  # as AMD's first assembler had it, `bound_ctrl:0` sets the bit too
    accepts = modifier.accepts if modifier.bits else (1,)
    if accepts is not None and value not in accepts:
        what = given.word if kind in ("flag", "omod") else f"{given.word}:{given.value}"
        raise Refusal(f"{what} does not go with this instruction and these operands", given.at)
    return int(value)


def text_of(isa: Architecture, shape: Shape, modifier: Modifier, word: int, default: int) -> str:
    """With a space before it, or "" if it is not printed."""
    kind, name, value = modifier.kind, modifier.name, modifier.value_in(word)
    if kind == "format":
        return str(formats_of(isa).texts[value])
    if kind == "array":
        if value == default and not modifier.always:
            return ""
        return f" {spelling(modifier)}[{lanes.elements(value, 1, len(modifier.bits))}]"
    if kind == "named":
        text = modifier.names.split()[value]
        return "" if text == "-" else f" {name}:{text}"
    if kind == "dpp_ctrl":
        return f" {lanes.dpp_control_text(isa, value)}"
    if kind == "dpp8":
        return f" dpp8:[{lanes.elements(value, 3, 8)}]"
    if kind == "hex":
        return f" {name}:{value:#x}"
    value -= kind == "dpp8_fi"
    if not value:
        return ""
    if kind == "th":
        scope = next(each for each in shape.modifiers if each.name == "scope").value_in(word)
        return f" th:{_hint_text(shape, value, scope)}"
    if kind == "omod":
        return f" {list(_OUTPUT_SCALES)[value + 1]}"
    if kind == "swizzle":
        return f" offset:{lanes.swizzle_text(value)}"
    if kind == "bitop3" and value > 10:
        return f" bitop3:{value:#x}"
    return f" {name}" if kind == "flag" else f" {name}:{value}"
