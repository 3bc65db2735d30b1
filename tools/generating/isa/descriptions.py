"""What LLVM's instruction descriptions mean. Its headers for them are not installed."""

import re
from functools import cache

from generating.isa.machine_code import machine

# LLVM numbers its operand names. These instructions have them all, in this order.
_OPERAND_NAMES = {
    "V_DOT2_F32_BF16_dpp_gfx11": "vdst old src0_modifiers src0 src1_modifiers src1 src2_modifiers "
    "src2 clamp op_sel op_sel_hi neg_lo neg_hi dpp_ctrl row_mask bank_mask bound_ctrl fi",
    "V_DUAL_FMA_F32_e64_X_FMA_F32_e64_e96_gfx1250": "vdstX vdstY src0X_modifiers src0X "
    "src1X_modifiers src1X src2X_modifiers src2X src0Y_modifiers src0Y src1Y_modifiers src1Y "
    "src2Y_modifiers src2Y",
    "V_DUAL_DOT2C_F32_BF16_e32_X_BITOP2_B32_e64_e96_gfx1250": "_ _ _ _ _ _ src2X",
    "V_DUAL_ADD_F32_e32_X_DOT2C_F32_BF16_e32_gfx11": "_ _ _ _ _ _ src2Y",
    "V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11": "_ _ _ _ immX _ _ imm",
    "V_WMMA_SCALE16_F32_16X16X128_F8F6F4_f4_f4_w32_gfx1250": "_ _ _ _ _ scale_src0 scale_src1 "
    "matrix_a_fmt matrix_b_fmt",
    "TBUFFER_LOAD_FORMAT_XYZW_ADDR64_gfx6_gfx7": "vdata vaddr srsrc soffset offset format cpol",
    "BUFFER_ATOMIC_ADD_ADDR64_RTN_gfx6_gfx7": "_ vdata_in",
    "GLOBAL_ATOMIC_ADD_F32_SADDR_vi": "_ _ saddr",
    "DS_WRITE2ST64_B32_gfx6_gfx7": "addr data0 data1",
    "DS_BVH_STACK_RTN_B32_gfx11": "_ _ addr_in",
    "TENSOR_LOAD_TO_LDS_gfx1250": "vaddr0 vaddr1 vaddr2 vaddr3",
    "V_CVT_SR_BF8_F32_gfx12_e64_dpp8_gfx12": "_ _ _ _ _ _ vdst_in byte_sel dpp8",
    "V_SMFMAC_F32_16X16X128_BF8_BF8_gfx940": "_ _ _ idx cbsz",
    "V_MFMA_F32_16X16X16F16_vi": "_ _ _ _ _ _ blgp",
    "S_ATOMIC_ADD_IMM_RTN_vi": "sdst sdata sbase",
    "S_SETREG_IMM32_B32_gfx6_gfx7": "_ simm16",
    "V_PERMLANE16_SWAP_B32_e32_gfx9": "_ src0_out",
    "V_SWAP_B32_vi": "_ vdst1",
}

# SIDefines.h's OperandType, from 13 on. Those of registers, plain numbers and branches come first.
_SOURCE_TYPES = """
    b32 b64 b16 f32 f64 bf16 f16 v2bf16 v2f16 splat_f16 v2b16 v2f16 v2b32 v2f32
    b16 b32 b64 bf16 f16 f32 f64 v2b16 v2bf16 v2f16 barrier f32 f16 f64 b32 f32 f64
"""
SOURCE_TYPES = dict(enumerate(_SOURCE_TYPES.split(), 13))
LITERAL_TYPES = (38, 39, 40)
BRANCH_TYPE = 4
SDWA_RESULT_TYPE = 46

# Bits of SIDefines.h's SIInstrFlags. The first encoding that fits is the instruction's.
_ENCODINGS = {
    "SOP1": 2, "SOP2": 3, "SOPC": 4, "SOPK": 5, "SOPP": 6, "VINTRP": 13, "VINTERP": 29,
    "LDSDIR": 28, "VOP3P": 12, "VOP3": 10, "VOP1": 7, "VOP2": 8, "VOPC": 9, "MUBUF": 17,
    "MTBUF": 18, "SMEM": 19, "MIMG": 20, "VIMAGE": 21, "VSAMPLE": 22, "EXP": 23, "GLOBAL": 51,
    "SCRATCH": 56, "FLAT": 24, "DS": 25,
}  # fmt: skip
_FLAGS = {
    "salu": 0, "valu": 1, "trans": 16, "vm_cnt": 32, "exp_cnt": 33, "lgkm_cnt": 34,
    "tensor_cnt": 38, "async_cnt": 41, "packed": 49, "mai": 54, "dot": 55, "atomic_no_return": 57,
    "atomic_return": 58, "wmma": 59, "gws": 62, "swmmac": 63,
}  # fmt: skip
_SDWA, _DPP = 14, 15
_ADDRESSING = "OFFEN OFFSET IDXEN BOTHEN ADDR64 RTN SADDR IMM SGPR TFE VBUFFER ST SVS M0 D2 OP_SEL"


@cache
def _opcodes():
    return machine("gfx900").opcodes()


def opcode_name(opcode):
    return _opcodes()[opcode][0]


@cache
def _operand_names():
    numbers = {name: opcode for opcode, (name, _) in enumerate(_opcodes())}
    return {
        operand[0]: name
        for example, names in _OPERAND_NAMES.items()
        for operand, name in zip(
            machine("gfx900").describe(numbers[example]).operands, names.split(), strict=False
        )
        if name != "_"
    }


def operand_names(description):
    return [_operand_names().get(operand[0], "") for operand in description.operands]


@cache
def _pseudos():
    return {real: pseudo for pseudo, (_, reals) in enumerate(_opcodes()) for real in reals}


def pseudo_of(opcode):
    """The instruction that the code generator has for this one on every chip."""
    return _pseudos().get(opcode, opcode)


def canonical_name(opcode):
    name = opcode_name(pseudo_of(opcode))
    if name.startswith("V_DUAL_"):
        return " :: ".join(_plain(f"V_{half}") for half in name[7:].split("_X_"))
    return _plain(name)


def _plain(name):
    name = re.sub(r"^V_\w+\dV_", "V_", re.match("[A-Z0-9_]+", name)[0]).rstrip("_")
    if name.startswith("BUFFER_LOAD"):
        name = name.replace("_LDS_", "_")
    return re.sub(f"(_({'|'.join(_ADDRESSING.split())}))+$", "", name).lower()


def encoding_of(description, opcode):
    if opcode_name(opcode).startswith("V_DUAL_"):
        return "VOPD"
    if opcode_name(opcode).startswith("TENSOR_"):
        return "TENSOR"
    return next((n for n, bit in _ENCODINGS.items() if description.ts_flags >> bit & 1), "")


def form_of(description):
    if description.ts_flags >> _DPP & 1:
        return "dpp8" if "dpp8" in operand_names(description) else "dpp16"
    return "sdwa" if description.ts_flags >> _SDWA & 1 else ""


def flags_of(chip, opcode, description):
    pseudo = chip.describe(pseudo_of(opcode))
    bits = description.ts_flags | pseudo.ts_flags
    flags = {name for name, bit in _FLAGS.items() if bits >> bit & 1}
    if any(operand[1] == BRANCH_TYPE for operand in description.operands):
        flags.add("branch")
    return flags | {*description.traits, *pseudo.traits}


def implicit_registers(names):
    return " ".join(dict.fromkeys(re.sub("_gfx.*|_lo$", "", name.lower()) for name in names))
