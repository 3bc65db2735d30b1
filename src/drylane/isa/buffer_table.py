"""Every buffer instruction. The assembler, the disassembler and their messages all read `ROWS`."""

# ruff: noqa: E501 (a row stays on one line)

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from drylane.isa.encodings import FAMILIES, Encoding, Family
from drylane.target.requirements import all_of

LOAD, STORE, ATOMIC = "load", "store", "atomic"
LDS_STORE = "store from LDS"
CACHE = "cache control"
SCOPED_CACHE = "cache control with a scope"
CACHE_KINDS = (CACHE, SCOPED_CACHE)

PLAIN, TO_LDS, RETURNING = "plain", "lds", "returning"


class Row(NamedTuple):
    """One instruction of one family. A chip has it if it is of `family` and meets `requires`."""

    family: Family
    requires: str
    names: tuple[str, ...]
    """The mnemonic, then the older ones that the family still reads."""
    lineage: tuple[str, ...]
    """What any generation calls the operation."""
    opcode: int
    kind: str
    dwords: int
    """Of its data operand; 0 if it has none."""
    variant: str

    @property
    def is_typed(self) -> bool:
        return self.names[0].startswith("tbuffer")

    @property
    def full_requirement(self) -> str:
        """Both conditions in one, to say which chips have the row."""
        return all_of(self.family.requires, self.requires)

    @property
    def encoding(self) -> Encoding:
        return self.family.typed if self.is_typed else self.family.untyped

    @property
    def mask(self) -> int:
        """A word is this row's if `word & mask == bits`."""
        returns = _return_bit(self.encoding) if self.kind == ATOMIC else 0
        return self.encoding.opcode_mask | self.encoding.fields.mask("lds") | returns

    @property
    def bits(self) -> int:
        encoding = self.encoding
        variants = {PLAIN: 0, TO_LDS: encoding.fields.mask("lds"), RETURNING: _return_bit(encoding)}
        return encoding.opcode_bits(self.opcode) | variants[self.variant]


def _return_bit(encoding: Encoding) -> int:
    """The bit that makes an atomic return the old value."""
    fields = encoding.fields
    return fields.pack(th=1) if "th" in fields else fields.mask("glc")


class _Operation(NamedTuple):
    names: str
    """Without the prefix. Where gfx11 and then gfx12 renamed it, the later names follow."""
    kind: str
    dwords: int
    opcodes: tuple[int | None, ...]
    """In the order of `FAMILIES`."""
    requires: str = ""
    lds: str | None = None
    """What the form that loads to LDS needs, if there is one."""
    returning: str | None = None
    """What an atomic's returning form needs, if that differs."""
    elsewhere: str = ""
    """The name under which other generations have it, on another line."""


_: None = None  # no such instruction in that family
_Op = _Operation
_FORMAT = "!gfx1250-insts"
_PACKED = "!unpacked-d16-vmem,!gfx1250-insts"
_UNPACKED = "unpacked-d16-vmem"
_D16 = "gfx9-insts"
_D16_FORMAT = "gfx9-insts,!gfx1250-insts"
_F32 = "atomic-fmin-fmax-global-f32"
_F64 = "atomic-fmin-fmax-global-f64"
_PK_F16 = "atomic-buffer-global-pk-add-f16-insts"
_BEFORE_CDNA3 = "!gfx940-insts"

# fmt: off
# These exist as buffer_* and as tbuffer_*. Opcodes:                gfx6 gfx8 gfx10 gfx11 gfx12
_FORMAT_OPERATIONS = (
    _Op("load_format_x",                                    LOAD,  1, (0,  0,   0,  0,  0), _FORMAT, lds=""),
    _Op("load_format_xy",                                   LOAD,  2, (1,  1,   1,  1,  1), _FORMAT),
    _Op("load_format_xyz",                                  LOAD,  3, (2,  2,   2,  2,  2), _FORMAT),
    _Op("load_format_xyzw",                                 LOAD,  4, (3,  3,   3,  3,  3), _FORMAT),
    _Op("store_format_x",                                   STORE, 1, (4,  4,   4,  4,  4), _FORMAT),
    _Op("store_format_xy",                                  STORE, 2, (5,  5,   5,  5,  5), _FORMAT),
    _Op("store_format_xyz",                                 STORE, 3, (6,  6,   6,  6,  6), _FORMAT),
    _Op("store_format_xyzw",                                STORE, 4, (7,  7,   7,  7,  7), _FORMAT),
    _Op("load_format_d16_x load_d16_format_x",              LOAD,  1, (_,  8, 128,  8,  8), _FORMAT),
    _Op("load_format_d16_xy load_d16_format_xy",            LOAD,  1, (_,  9, 129,  9,  9), _PACKED),
    _Op("load_format_d16_xyz load_d16_format_xyz",          LOAD,  2, (_, 10, 130, 10, 10), _PACKED),
    _Op("load_format_d16_xyzw load_d16_format_xyzw",        LOAD,  2, (_, 11, 131, 11, 11), _PACKED),
    _Op("store_format_d16_x store_d16_format_x",            STORE, 1, (_, 12, 132, 12, 12), _FORMAT),
    _Op("store_format_d16_xy store_d16_format_xy",          STORE, 1, (_, 13, 133, 13, 13), _PACKED),
    _Op("store_format_d16_xyz store_d16_format_xyz",        STORE, 2, (_, 14, 134, 14, 14), _PACKED),
    _Op("store_format_d16_xyzw store_d16_format_xyzw",      STORE, 2, (_, 15, 135, 15, 15), _PACKED),
    _Op("load_format_d16_xy",                               LOAD,  2, (_,  9,   _,  _,  _), _UNPACKED),
    _Op("load_format_d16_xyz",                              LOAD,  3, (_, 10,   _,  _,  _), _UNPACKED),
    _Op("load_format_d16_xyzw",                             LOAD,  4, (_, 11,   _,  _,  _), _UNPACKED),
    _Op("store_format_d16_xy",                              STORE, 2, (_, 13,   _,  _,  _), _UNPACKED),
    _Op("store_format_d16_xyz",                             STORE, 3, (_, 14,   _,  _,  _), _UNPACKED),
    _Op("store_format_d16_xyzw",                            STORE, 4, (_, 15,   _,  _,  _), _UNPACKED),
)

_UNTYPED_OPERATIONS = (
    _Op("load_format_d16_hi_x load_d16_hi_format_x",        LOAD,  1, (_,  38, 38, 38, 38), _D16_FORMAT),
    _Op("store_format_d16_hi_x store_d16_hi_format_x",      STORE, 1, (_,  39, 39, 39, 39), _D16_FORMAT),

    _Op("load_ubyte load_u8",                               LOAD,  1, (8,  16,  8, 16, 16), lds=""),
    _Op("load_sbyte load_i8",                               LOAD,  1, (9,  17,  9, 17, 17), lds=""),
    _Op("load_ushort load_u16",                             LOAD,  1, (10, 18, 10, 18, 18), lds=""),
    _Op("load_sshort load_i16",                             LOAD,  1, (11, 19, 11, 19, 19), lds=""),
    _Op("load_dword load_b32",                              LOAD,  1, (12, 20, 12, 20, 20), lds=""),
    _Op("load_dwordx2 load_b64",                            LOAD,  2, (13, 21, 13, 21, 21)),
    _Op("load_dwordx3 load_b96",                            LOAD,  3, (15, 22, 15, 22, 22), lds="gfx950-insts"),
    _Op("load_dwordx4 load_b128",                           LOAD,  4, (14, 23, 14, 23, 23), lds="gfx950-insts"),
    _Op("load_ubyte_d16 load_d16_u8",                       LOAD,  1, (_,  32, 32, 30, 30), _D16),
    _Op("load_ubyte_d16_hi load_d16_hi_u8",                 LOAD,  1, (_,  33, 33, 33, 33), _D16),
    _Op("load_sbyte_d16 load_d16_i8",                       LOAD,  1, (_,  34, 34, 31, 31), _D16),
    _Op("load_sbyte_d16_hi load_d16_hi_i8",                 LOAD,  1, (_,  35, 35, 34, 34), _D16),
    _Op("load_short_d16 load_d16_b16",                      LOAD,  1, (_,  36, 36, 32, 32), _D16),
    _Op("load_short_d16_hi load_d16_hi_b16",                LOAD,  1, (_,  37, 37, 35, 35), _D16),

    _Op("store_byte store_b8",                              STORE, 1, (24, 24, 24, 24, 24)),
    _Op("store_short store_b16",                            STORE, 1, (26, 26, 26, 25, 25)),
    _Op("store_dword store_b32",                            STORE, 1, (28, 28, 28, 26, 26)),
    _Op("store_dwordx2 store_b64",                          STORE, 2, (29, 29, 29, 27, 27)),
    _Op("store_dwordx3 store_b96",                          STORE, 3, (31, 30, 31, 28, 28)),
    _Op("store_dwordx4 store_b128",                         STORE, 4, (30, 31, 30, 29, 29)),
    _Op("store_byte_d16_hi store_d16_hi_b8",                STORE, 1, (_,  25, 25, 36, 36), _D16),
    _Op("store_short_d16_hi store_d16_hi_b16",              STORE, 1, (_,  27, 27, 37, 37), _D16),
    _Op("store_lds_dword",                              LDS_STORE, 0, (_,  61,  _,  _,  _), _BEFORE_CDNA3),

    _Op("atomic_swap atomic_swap_b32",                     ATOMIC, 1, (48, 64, 48, 51, 51)),
    _Op("atomic_cmpswap atomic_cmpswap_b32",               ATOMIC, 2, (49, 65, 49, 52, 52)),
    _Op("atomic_add atomic_add_u32",                       ATOMIC, 1, (50, 66, 50, 53, 53)),
    _Op("atomic_sub atomic_sub_u32",                       ATOMIC, 1, (51, 67, 51, 54, 54)),
    _Op("atomic_csub atomic_csub_u32 atomic_sub_clamp_u32", ATOMIC, 1, (_,  _, 52, 55, 55), "gfx10_b-encoding"),
    _Op("atomic_cond_sub_u32",                             ATOMIC, 1, (_,   _,  _,  _, 80)),
    _Op("atomic_smin atomic_min_i32",                      ATOMIC, 1, (53, 68, 53, 56, 56)),
    _Op("atomic_umin atomic_min_u32",                      ATOMIC, 1, (54, 69, 54, 57, 57)),
    _Op("atomic_smax atomic_max_i32",                      ATOMIC, 1, (55, 70, 55, 58, 58)),
    _Op("atomic_umax atomic_max_u32",                      ATOMIC, 1, (56, 71, 56, 59, 59)),
    _Op("atomic_and atomic_and_b32",                       ATOMIC, 1, (57, 72, 57, 60, 60)),
    _Op("atomic_or atomic_or_b32",                         ATOMIC, 1, (58, 73, 58, 61, 61)),
    _Op("atomic_xor atomic_xor_b32",                       ATOMIC, 1, (59, 74, 59, 62, 62)),
    _Op("atomic_inc atomic_inc_u32",                       ATOMIC, 1, (60, 75, 60, 63, 63)),
    _Op("atomic_dec atomic_dec_u32",                       ATOMIC, 1, (61, 76, 61, 64, 64)),

    _Op("atomic_swap_x2 atomic_swap_b64",                  ATOMIC, 2, (80,  96, 80, 65, 65)),
    _Op("atomic_cmpswap_x2 atomic_cmpswap_b64",            ATOMIC, 4, (81,  97, 81, 66, 66)),
    _Op("atomic_add_x2 atomic_add_u64",                    ATOMIC, 2, (82,  98, 82, 67, 67)),
    _Op("atomic_sub_x2 atomic_sub_u64",                    ATOMIC, 2, (83,  99, 83, 68, 68)),
    _Op("atomic_smin_x2 atomic_min_i64",                   ATOMIC, 2, (85, 100, 85, 69, 69)),
    _Op("atomic_umin_x2 atomic_min_u64",                   ATOMIC, 2, (86, 101, 86, 70, 70)),
    _Op("atomic_smax_x2 atomic_max_i64",                   ATOMIC, 2, (87, 102, 87, 71, 71)),
    _Op("atomic_umax_x2 atomic_max_u64",                   ATOMIC, 2, (88, 103, 88, 72, 72)),
    _Op("atomic_and_x2 atomic_and_b64",                    ATOMIC, 2, (89, 104, 89, 73, 73)),
    _Op("atomic_or_x2 atomic_or_b64",                      ATOMIC, 2, (90, 105, 90, 74, 74)),
    _Op("atomic_xor_x2 atomic_xor_b64",                    ATOMIC, 2, (91, 106, 91, 75, 75)),
    _Op("atomic_inc_x2 atomic_inc_u64",                    ATOMIC, 2, (92, 107, 92, 76, 76)),
    _Op("atomic_dec_x2 atomic_dec_u64",                    ATOMIC, 2, (93, 108, 93, 77, 77)),

    _Op("atomic_fcmpswap atomic_cmpswap_f32",              ATOMIC, 2, (62,  _, 62, 80,  _)),
    _Op("atomic_fmin atomic_min_f32 atomic_min_num_f32",   ATOMIC, 1, (63,  _, 63, 81, 81), _F32),
    _Op("atomic_fmax atomic_max_f32 atomic_max_num_f32",   ATOMIC, 1, (64,  _, 64, 82, 82), _F32),
    _Op("atomic_fcmpswap_x2",                              ATOMIC, 4, (94,  _, 94,  _,  _)),
    _Op("atomic_fmin_x2",                                  ATOMIC, 2, (95,  _, 95,  _,  _), _F64, elsewhere="atomic_min_f64"),
    _Op("atomic_fmax_x2",                                  ATOMIC, 2, (96,  _, 96,  _,  _), _F64, elsewhere="atomic_max_f64"),
    _Op("atomic_min_f64 atomic_min_num_f64",               ATOMIC, 2, (_,  80,  _,  _, 91), _F64),
    _Op("atomic_max_f64 atomic_max_num_f64",               ATOMIC, 2, (_,  81,  _,  _, 92), _F64),
    _Op("atomic_add_f64",                                  ATOMIC, 2, (_,  79,  _,  _, 85), "flat-buffer-global-fadd-f64-inst"),
    _Op("atomic_add_f32",                                  ATOMIC, 1, (_,  77,  _, 86, 86), "atomic-fadd-no-rtn-insts", returning="atomic-fadd-rtn-insts"),
    _Op("atomic_pk_add_f16",                               ATOMIC, 1, (_,  78,  _,  _, 89), f"{_PK_F16}|atomic-buffer-global-pk-add-f16-no-rtn-insts", returning=_PK_F16),
    _Op("atomic_pk_add_bf16",                              ATOMIC, 1, (_,  82,  _,  _, 90), "atomic-buffer-pk-add-bf16-inst"),

    _Op("wbinvl1",                                          CACHE, 0, (113, 62,  _,  _,  _), _BEFORE_CDNA3),
    _Op("wbinvl1_sc",                                       CACHE, 0, (112,  _,  _,  _,  _), "!ci-insts"),
    _Op("wbinvl1_vol",                                      CACHE, 0, (112, 63,  _,  _,  _), "ci-insts,!gfx940-insts"),
    _Op("wbl2",                                      SCOPED_CACHE, 0, (_,  40,   _,  _,  _), "gfx90a-insts"),
    _Op("invl2",                                            CACHE, 0, (_,  41,   _,  _,  _), "gfx90a-insts,!gfx940-insts"),
    _Op("inv",                                       SCOPED_CACHE, 0, (_,  41,   _,  _,  _), "gfx940-insts"),
    _Op("gl0_inv",                                          CACHE, 0, (_,   _, 113, 43,  _)),
    _Op("gl1_inv",                                          CACHE, 0, (_,   _, 114, 44,  _)),
)
# fmt: on


def _typed(operation: _Operation) -> _Operation:
    """Typed opcodes are the same in every family: those of gfx8's untyped instructions."""
    opcode = operation.opcodes[1]
    opcodes = tuple(None if known is None else opcode for known in operation.opcodes)
    return operation._replace(opcodes=opcodes, lds=None)


def _rows(prefix: str, operation: _Operation) -> Iterator[Row]:
    history = [prefix + name for name in operation.names.split()]
    lineage = (*history, *(prefix + name for name in operation.elsewhere.split()))
    kind, requires = operation.kind, operation.requires
    for family, opcode in zip(FAMILIES, operation.opcodes, strict=True):
        if opcode is None:
            continue
        variants = {TO_LDS if kind == LDS_STORE else PLAIN: requires}
        if kind == ATOMIC:
            variants[RETURNING] = operation.returning or requires
        if operation.lds is not None and "lds" in family.untyped.fields:
            variants[TO_LDS] = all_of(requires, operation.lds)
        names = tuple(reversed(history[: family.renamings + 1]))
        for variant, needed in variants.items():
            dwords = 0 if variant == TO_LDS else operation.dwords
            yield Row(family, needed, names, lineage, opcode, kind, dwords, variant)


ROWS = (
    *(row for op in _FORMAT_OPERATIONS + _UNTYPED_OPERATIONS for row in _rows("buffer_", op)),
    *(row for op in _FORMAT_OPERATIONS for row in _rows("tbuffer_", _typed(op))),
)
