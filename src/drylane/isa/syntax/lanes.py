"""The patterns by which lanes read from other lanes: DPP's controls, and ds_swizzle_b32's."""

from __future__ import annotations

from drylane.isa.architecture import Architecture
from drylane.isa.lexer import Refusal
from drylane.isa.syntax.reader import Reader

# The code of each control by its argument, and who has it
_ROWS, _WAVES = range(1, 16), "dpp-wave-insts"
_CONTROLS: dict[str, tuple[dict[int | None, int], str]] = {
    "row_shl": ({n: 0x100 + n for n in _ROWS}, ""),
    "row_shr": ({n: 0x110 + n for n in _ROWS}, ""),
    "row_ror": ({n: 0x120 + n for n in _ROWS}, ""),
    "wave_shl": ({1: 0x130}, _WAVES),
    "wave_rol": ({1: 0x134}, _WAVES),
    "wave_shr": ({1: 0x138}, _WAVES),
    "wave_ror": ({1: 0x13C}, _WAVES),
    "row_mirror": ({None: 0x140}, ""),
    "row_half_mirror": ({None: 0x141}, ""),
    "row_bcast": ({15: 0x142, 31: 0x143}, _WAVES),
    "row_newbcast": ({n: 0x150 + n for n in range(16)}, "gfx90a-insts"),
    "row_share": ({n: 0x150 + n for n in range(16)}, "gfx10-insts"),
    "row_xmask": ({n: 0x160 + n for n in range(16)}, "gfx10-insts"),
}
DPP_CONTROLS = ("quad_perm", *_CONTROLS)
_QUAD, _ROTATE, _FFT = 0x8000, 0xC000, 0xE000
_LANE = 31


def packed(values: tuple[int, ...], width: int) -> int:
    return sum(value << width * index for index, value in enumerate(values))


def elements(value: int, width: int, count: int) -> str:
    return ",".join(str(value >> width * index & (1 << width) - 1) for index in range(count))


def dpp_requirement(word: str) -> str:
    return _CONTROLS[word][1] if word in _CONTROLS else ""


def read_dpp_control(reader: Reader, word: str) -> int:
    if word != "quad_perm" and None in _CONTROLS[word][0]:
        return _CONTROLS[word][0][None]
    reader.expect(":")
    if word == "quad_perm":
        return packed(reader.numbers(word, 3, range(4, 5)), 2)
    codes, at = _CONTROLS[word][0], reader.at
    arguments = [argument for argument in codes if argument is not None]
    argument = reader.number(word, arguments[0], arguments[-1])
    if argument not in codes:
        raise Refusal(f"{word} must be {arguments[0]} or {arguments[-1]}", at)
    return codes[argument]


def has_dpp_control(isa: Architecture, code: int) -> bool:
    ways = _CONTROLS.values()
    return code < 0x100 or any(code in codes.values() and isa.has(needs) for codes, needs in ways)


def dpp_control_text(isa: Architecture, code: int) -> str | None:
    """None if the chip has no such control."""
    if code < 0x100:
        return f"quad_perm:[{elements(code, 2, 4)}]"
    for word, (codes, requirement) in _CONTROLS.items():
        for argument, each in codes.items():
            if each == code and isa.has(requirement):
                return word if argument is None else f"{word}:{argument}"
    return None


def _bitmask(keep: int, set_bits: int, flip: int) -> int:
    return keep | set_bits << 5 | flip << 10


def _argument(reader: Reader, what: str, lowest: int, highest: int) -> int:
    reader.expect(",")
    return reader.number(what, lowest, highest)


def _group(reader: Reader, lowest: int, highest: int) -> int:
    at = reader.at
    size = _argument(reader, "the size of a group", lowest, highest)
    if size & size - 1:
        raise Refusal("the size of a group must be a power of two", at)
    return size


def _read_broadcast(reader: Reader) -> int:
    size = _group(reader, 2, 32)
    return _bitmask(32 - size, _argument(reader, "the lane", 0, size - 1), 0)


def _read_bitmask(reader: Reader) -> int:
    reader.expect(",")
    at, token = reader.at, reader.take()
    if len(token) != 7 or token[::6] != '""' or token[1:-1].strip("01pi"):
        raise Refusal("the mask must be five of 0, 1, p and i, in double quotes", at)
    keep, set_bits, flip = (
        sum((letter in letters) << 4 - index for index, letter in enumerate(token[1:-1]))
        for letters in ("pi", "1", "i")
    )
    return _bitmask(keep, set_bits, flip)


def _read_rotate(reader: Reader) -> int:
    direction = _argument(reader, "the direction", 0, 1)
    return _ROTATE | direction << 10 | _argument(reader, "the number of lanes", 0, _LANE) << 5


_SWIZZLES = {
    "QUAD_PERM": lambda r: _QUAD | packed(tuple(_argument(r, "a lane", 0, 3) for _ in "xyzw"), 2),
    "BITMASK_PERM": _read_bitmask,
    "SWAP": lambda reader: _bitmask(_LANE, 0, _group(reader, 1, 16)),
    "REVERSE": lambda reader: _bitmask(_LANE, 0, _group(reader, 2, 32) - 1),
    "BROADCAST": _read_broadcast,
    "FFT": lambda reader: _FFT | _argument(reader, "the FFT swizzle", 0, _LANE),
    "ROTATE": _read_rotate,
}


def read_swizzle(reader: Reader) -> int:
    """After `swizzle(`."""
    value = reader.choice("a swizzle", _SWIZZLES)(reader)
    reader.expect(")")
    return value


def swizzle_text(value: int) -> str:
    if value >= _FFT:
        return f"swizzle(FFT,{value & _LANE})"
    if value >= _ROTATE:
        return f"swizzle(ROTATE,{value >> 10 & 1},{value >> 5 & _LANE})"
    if value >= _QUAD:
        return f"swizzle(QUAD_PERM,{elements(value, 2, 4)})" if value >> 8 == 0x80 else str(value)
    keep, set_bits, flip = value & _LANE, value >> 5 & _LANE, value >> 10
    if (keep, set_bits) == (_LANE, 0) and flip.bit_count() == 1:
        return f"swizzle(SWAP,{flip})"
    if (keep, set_bits) == (_LANE, 0) and flip and not flip & flip + 1:
        return f"swizzle(REVERSE,{flip + 1})"
    size = 32 - keep
    if size > 1 and size.bit_count() == 1 and set_bits < size and not flip:
        return f"swizzle(BROADCAST,{size},{set_bits})"
    of_zero, of_one = set_bits ^ flip, (keep | set_bits) ^ flip
    letters = ("0pi1"[(of_zero >> bit & 1) * 2 + (of_one >> bit & 1)] for bit in range(4, -1, -1))
    return f'swizzle(BITMASK_PERM,"{"".join(letters)}")'
