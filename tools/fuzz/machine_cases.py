"""Hostile code objects for machine.py. `spans` are the address and the size of each array."""

import struct
from functools import cache

import msgpack
import numpy as np

import drylane
from drylane.isa.decoding import LONGEST, decoder
from drylane.isa.printing import text
from drylane.objects.loader import CodeObject
from drylane.simulator.machine.state import (
    IMAGE_BASE,
    LDS_APERTURE,
    PRIVATE_APERTURE,
    SCRATCH_BASE,
)
from drylane.target import Target
from drylane.target.descriptor import layout_of

TARGETS = [
    *(("gfx908", 64), ("gfx90a", 64), ("gfx942", 64), ("gfx950", 64), ("gfx1030", 32)),
    *(("gfx1100", 32), ("gfx1100", 64), ("gfx1201", 32), ("gfx1250", 32)),
]
LDS_BYTES, SCRATCH_BYTES, SGPRS, ROOM = 1000, 100, 96, 1024
NOP = struct.pack("<I", 0xBF800000)
_MEMORY = ("DS", "FLAT", "GLOBAL", "SCRATCH", "MUBUF", "SMEM")
_EDGES = [0, 1, 3, 31, 32, 63, 64, 255, 256, 1023, 1024, 1025, 4096, 65535, 65536, 1 << 20]
_EDGES += [(1 << bits) + step for bits in (31, 32, 63) for step in (-1, 0)] + [-1, -4]
_HIDDEN = ["hostcall_buffer", "printf_buffer", "queue_ptr", "block_count_x", "dynamic_lds_size"]


def _metadata(wave):
    arguments = [{".offset": 0, ".size": 8, ".value_kind": "global_buffer"}]
    arguments += [{".offset": 8, ".size": 4, ".value_kind": "by_value"}]
    kernel = {
        ".name": "k",
        ".symbol": "k.kd",
        ".args": arguments,
        ".wavefront_size": wave,
        ".kernarg_segment_size": 16,
        ".kernarg_segment_align": 8,
        ".group_segment_fixed_size": LDS_BYTES,
        ".private_segment_fixed_size": SCRATCH_BYTES,
        ".vgpr_count": 256,
        ".sgpr_count": SGPRS,
        ".max_flat_workgroup_size": 1024,
    }
    return {"amdhsa.version": [1, 2], "amdhsa.kernels": [kernel]}


@cache
def frame(chip, wave):
    """A kernel that fills its registers from a table, and has ROOM bytes of s_nop after that.

    Its metadata has as much to spare.
    """
    target = Target.parse(chip, wave)
    is_new = target.has("gfx12-insts")
    wait = "s_wait_kmcnt 0\ns_wait_loadcnt 0" if is_new else "s_waitcnt 0"
    lines = ["s_load_dwordx2 s[96:97], s[0:1], 0", "v_and_b32 v0, 63, v0"]
    lines += ["v_lshlrev_b32 v0, 10, v0", wait]
    lines += [
        f"s_load_dwordx16 s[{n}:{n + 15}], s[96:97], {65536 + 4 * n}" for n in range(0, 96, 16)
    ]
    lines += [
        f"global_load_dwordx4 v[{n}:{n + 3}], v0, s[96:97] offset:{4 * n}"
        for n in range(252, -1, -4)
    ]
    lines += [wait, "s_mov_b32 m0, s95", *["s_nop 0"] * (ROOM // 4), "s_endpgm"]
    fields = {"user_sgpr_kernarg_segment_ptr": 1, "next_free_vgpr": 256, "next_free_sgpr": 100}
    fields |= {"group_segment_fixed_size": LDS_BYTES, "private_segment_fixed_size": SCRATCH_BYTES}
    if target.has("gfx90a-insts") and not is_new:
        fields |= {"next_free_vgpr": 512, "accum_offset": 256}
    if len(target.chip.wave_sizes) > 1:
        fields["wavefront_size32"] = int(wave == 32)
    lines += [".rodata", ".p2align 6", ".amdhsa_kernel k"]
    lines += [*(f".amdhsa_{name} {value}" for name, value in fields.items()), ".end_amdhsa_kernel"]
    note = msgpack.packb(_metadata(wave)).ljust(ROOM, b"\0")
    lines += ['.section .note,"a",@note', ".p2align 2", f".long 7, {ROOM}, 32"]
    lines += ['.ascii "AMDGPU\\0\\0"', ".byte " + ",".join(map(str, note))]
    source = "\n".join([".text", ".globl k", ".p2align 8", ".type k,@function", "k:", *lines, ""])
    return drylane.compile(source, chip, wave=wave).hsaco


def _address(random, spans):
    start, size = random.choice(
        [*spans, *spans, (LDS_APERTURE, LDS_BYTES), (PRIVATE_APERTURE, SCRATCH_BYTES)]
        + [(0, LDS_BYTES), (0, SCRATCH_BYTES), (0, 0)] * 3
        + [(IMAGE_BASE, 8192), (SCRATCH_BASE, 0), (random.getrandbits(64), 0)]
    )
    near = random.choice([0, size, size, random.randint(0, size)])
    return (start + near + random.choice([0, 0, random.randint(-70, 8)])) % (1 << 64)


def _registers(random, spans, chip):
    """For each of 64 lanes 256 VGPRs, and then the SGPRs, of which some are buffer descriptors."""
    rows = np.zeros((65, 128), np.uint64)
    for pair in range(128):
        step = random.choice([0, 1, 2, 4, 4, 8, 16, -4]) * np.arange(64)
        rows[:64, pair] = step.astype(np.uint64) + np.uint64(_address(random, spans))
        rows[random.randrange(64), pair] = rows[0, random.randrange(pair + 1)]
        rows[64, pair] = _address(random, spans)
    table, fields = rows.view(np.uint32), layout_of(Target.parse(chip).chip).fields
    for first in random.sample(range(0, SGPRS, 4), 10):
        values = {name: random.randint(0, fields.largest(name)) for name in fields.spans}
        values = {name: value * (random.random() < 0.3) for name, value in values.items()}
        values["base"] = _address(random, spans) & fields.largest("base")
        values["num_records"] = random.choice(_EDGES) & fields.largest("num_records")
        table[64, first : first + 4] = fields.to_words(4, **values)
    for number in random.sample(range(SGPRS), 10):
        table[64, number] = random.choice(_EDGES) % (1 << 32)
    return table


@cache
def _families(chip, wave):
    """The rows that reach memory or index registers are few, and matter most."""
    rows = decoder(chip, wave).isa.rows
    words = ("movrel", "gpr_idx", "lane", "setreg", "pc_", "barrier", "tensor", "_lds", "msb")
    named = [[row for row in rows if word in row.name] for word in (*words, "mfma", "wmma")]
    encodings = [*sorted({row.encoding for row in rows}), *_MEMORY * 4]
    groups = named + [[row for row in rows if row.encoding == name] for name in encodings]
    return [group for group in groups if group]


def instruction(random, chip, wave, row=None):
    """Any bits that decode, with short offsets more often than not. Empty if it finds none."""
    row = row or random.choice(random.choice(_families(chip, wave)))
    plain = sum(each.mask for each in row.shape.modifiers if random.random() < 0.7)
    plain |= sum(each.mask for each in row.shape.operands if each.name == "offset")
    for _ in range(30):
        word = row.bits ^ random.getrandbits(8 * LONGEST) & ~row.shape.mask & ~plain
        data = (word % (1 << 8 * LONGEST)).to_bytes(LONGEST, "little")
        if found := decoder(chip, wave).decode(data):
            return data[: found.size]
    return b""


def _with_code(random, spans, count, threads=(1, 33, 64, 64, 130)):
    chip, wave = random.choice(TARGETS)
    body = b"".join(instruction(random, chip, wave) for _ in range(count))
    code = frame(chip, wave).replace(NOP * (len(body) // 4), body, 1)
    options = {"grid": random.choice([1, 2]), "block": random.choice(threads)}
    return bytearray(code), [_registers(random, spans, chip), 1], options, wave


def instructions(random, spans):
    code, arguments, options, _ = _with_code(random, spans, 6)
    return bytes(code), arguments, options


def descriptor(random, spans):
    code, arguments, options, _ = _with_code(random, spans, 0)
    loaded = CodeObject(bytes(code))
    start = code.index(loaded.read(loaded.kernels[0].descriptor_address, 64, "the descriptor"))
    for _ in range(random.randint(1, 4)):
        if random.random() < 0.3:
            place = start + random.choice([0, 4, 8, 16])
            struct.pack_into("<I", code, place, random.choice(_EDGES) % (1 << 32))
        else:
            code[start + random.randrange(44, 60)] ^= random.getrandbits(8)
    return bytes(code), arguments, options


def metadata(random, spans):
    code, arguments, options, wave = _with_code(random, spans, 0, (None, 64, 1024, 4096))
    note, pick = _metadata(wave), random.choice
    old, (kernel,) = msgpack.packb(note), note["amdhsa.kernels"]
    for n, name in enumerate(random.sample(_HIDDEN, 2)):
        kernel[".args"].append({".offset": 16 + 8 * n, ".size": 8, ".value_kind": f"hidden_{name}"})
    for _ in range(random.randint(1, 3)):
        slot, number = pick(kernel[".args"]), pick(_EDGES)
        changes = [
            (kernel, pick([key for key in kernel if "size" in key or "count" in key]), number),
            (kernel, pick([".reqd_workgroup_size", ".cluster_dims"]), [number, pick([0, 1, 2]), 1]),
            (slot, pick([".offset", ".size"]), number),
            (slot, ".value_kind", pick(["dynamic_shared_pointer", "by_value", "image", "hidden_"])),
            (slot, ".address_space", "local"),
        ]
        where, key, value = pick(changes)
        where[key] = value
    new = msgpack.packb(note)
    code = code.replace(old.ljust(len(new), b"\0"), new.ljust(len(old), b"\0"))
    return bytes(code), [pick([arguments[0], 0, 300]), pick([1, -1, 1.5])], options


def container(random, spans):
    """The ELF header, and the tables of the segments and the sections."""
    code, arguments, options, _ = _with_code(random, spans, 0)
    (sections,), (segments,) = (
        struct.unpack_from(*each) for each in (("<Q", code, 40), ("<H", code, 56))
    )
    places = [*range(64, 64 + 56 * segments, 4)] * 4 + [*range(16, 64, 4)]
    places += range(sections, len(code) - 4, 4)
    for place in random.sample(places, random.randint(1, 2)):
        struct.pack_into("<I", code, place, random.choice(_EDGES) % (1 << 32))
    return bytes(code), arguments, options


KINDS = {each.__name__: each for each in (instructions, descriptor, metadata, container)}


def listing(code):
    """What stands in place of the s_nop."""
    loaded = CodeObject(code)
    (kernel,), chip = loaded.kernels, loaded.target.chip.name
    image, wave, lines = bytes(loaded.image()), kernel.descriptor.wave, []
    address = kernel.entry
    while (found := decoder(chip, wave).decode(image, address)) and found.name != "s_endpgm":
        lines += [text(found, chip, wave)] * (found.name != "s_nop")
        address += found.size
    return "\n".join([chip, *lines[[line[:13] for line in lines].index("s_mov_b32 m0,") + 1 :]])
