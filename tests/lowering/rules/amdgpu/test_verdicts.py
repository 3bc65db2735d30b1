"""What is refused or done in our own way, and what the user is told."""

import re

import pytest

import drylane

from support import corpus_files
from support.amdgpu import (
    dpp,
    ext_matrix,
    function,
    gather,
    gpu_module,
    kernel,
    mfma,
    refusal,
    scaled_wmma,
    to_rocdl,
    wmma,
)

F32X4 = "vector<4xf32>"
FP8 = "vector<8xf8E4M3FNUZ>"


def tile_copy(extents, rows=""):
    """The descriptor of a copy of f16, which gathers if `rows` is the type of its row numbers."""
    kind = "gather_" if rows else ""
    base = f"!amdgpu.tdm_{kind}base<f16{rows and ', ' + rows}>"
    indices = f"vector<3x{rows}>"
    return (
        f"%b = amdgpu.make_{kind}dma_base %g{{memref<f16>}}[], %l{{memref<f16, 3>}}[]"
        f" : memref<f16>, memref<f16, 3> -> {base}\n"
        f"%d = amdgpu.make_{kind}dma_descriptor %b{rows and f'[%r{{{indices}}}]'} {extents}"
        f" : {base}{rows and ', ' + indices} -> !amdgpu.tdm_descriptor\n"
        "amdgpu.tensor_load_to_lds %d : !amdgpu.tdm_descriptor"
    )


def words_of(op, group):
    """The words of one group of the descriptor; None for one that is not constant."""
    [transfer] = [
        op
        for op in drylane.parse(to_rocdl(function(op), "gfx1250")).walk()
        if op.name == "rocdl.tensor.load.to.lds"
    ]
    words, insert = [], transfer.operands[group].op
    while insert.name == "llvm.insertelement":
        word = insert.operands[1].op
        words.insert(0, word["value"].value % 2**32 if word.name.endswith("constant") else None)
        insert = insert.operands[0].op
    return words


@pytest.mark.parametrize(
    ("op", "chip", "parts"),
    [
        (
            mfma("16x16x8", "vector<2xf32>", F32X4, "{reducePrecision}"),
            "gfx950",
            ["16x16x8 xf32 is not available on gfx950", "xf32-insts", "gfx942 have", "16x16x4"],
        ),
        (mfma("16x16x8", "vector<2xf32>", F32X4), "gfx942", ["any other chip", "reducePrecision"]),
        (mfma("16x16x4", "f32", F32X4), "gfx90c", ["mai-insts", "gfx90c has no matrix unit"]),
        (mfma("16x16x4", "f32", F32X4), "gfx1100", ["gfx1100 has amdgpu.wmma"]),
        (mfma("16x16x4", "f32", F32X4), "gfx000", ["not available on gfx000"]),
        (mfma("16x16x32", FP8, F32X4), "gfx950", ["fp8-fnuz", "reads these bits as f8E4M3FN,"]),
        (mfma("16x16x32", FP8, F32X4), "gfx90a", ["the types are f32 into f32"]),
        (mfma("16x16x4", "f64", "vector<4xf64>", "{negateA}"), "gfx90a", ["arith.negf"]),
        (mfma("16x16x4", "f32", F32X4, "{cbsz = 9 : i32}"), "gfx942", ["from 0 to 7"]),
        (
            mfma("16x16x128", "vector<32xf8E5M2>", F32X4, blgp="bcast_first_32"),
            "gfx950",
            ["has no cbsz, abid or blgp"],
        ),
        (wmma("16xf16", "16xf16", "8xf32"), "gfx1201", ["wmma-256b-insts", "takes 8 f16"]),
        (wmma("8xi4", "8xi4", "4xi32"), "gfx1100", ["takes 16 i4"]),
        (wmma("8xf16", "8xf16", "8xf16", "{subwordOffset = 1 : i32}"), "gfx1201", ["subword"]),
        (dpp("row_bcast_15"), "gfx1030", ["row_bcast_15", "dpp-wave-insts", "gpu.shuffle"]),
        (dpp("row_mirror"), "gfx700", ["feature dpp,"]),
        (dpp("row_mirror {row_mask = 16 : i32}"), "gfx942", ["'row_mask' must be from 0 to 15"]),
        (dpp("row_mirror", "memref<4xf32>"), "gfx942", ["numbers and vectors"]),
        ("amdgpu.swizzle_bitmode %x{i32} 32 0 0 : i32", "gfx942", ["from 0 to 31"]),
        ("amdgpu.permlane_swap %x{i32} 32 : i32", "gfx1250", ["permlane32-swap"]),
        ("amdgpu.ext_packed_fp8 %x{f8E5M2}[0] : f8E5M2 to f32", "gfx942", ["f8E5M2FNUZ"]),
        ("amdgpu.ext_packed_fp8 %x{f8E5M2}[2] : f8E5M2 to vector<2xf32>", "gfx950", ["0 to 1"]),
        (gather("vector<4xi32>", "8xi8", "8xi8, 3"), "gfx942", ["1, 2 and 4 bytes work"]),
        (gather("i32", "8xi8", "8xi8, 3"), "gfx1100", ["vmem-to-lds-load-insts", "vector.load"]),
        (gather("i32", "8x8xi8", "8xi8, 3"), "gfx942", ["needs 2 indices"]),
        ("amdgpu.memory_counter_wait tensor(0)", "gfx1201", ["gfx1250-insts"]),
        ("amdgpu.memory_counter_wait load(0)", "gfx000", ["depends on the chip"]),
        (tile_copy("globalSize [4] globalStride [1] sharedSize [4]"), "gfx950", ["gfx1250 and"]),
        (tile_copy("globalSize [4] globalStride [1] sharedSize [65536]"), "gfx1250", ["65535"]),
    ],
)
def test_a_refusal_says_why_and_what_would_work(op, chip, parts):
    text = refusal(op, chip)
    assert [part for part in ["'amdgpu.", *parts] if part not in text] == []


def test_a_wmma_for_the_other_wave_size_names_the_flag():
    text = gpu_module([kernel(wmma("16xf16", "16xf16", "4xf32"))])
    assert drylane.compile(text, chipset="gfx1100", wave=64).hsaco
    with pytest.raises(drylane.DrylaneError, match="--wave 64"):
        drylane.compile(text, chipset="gfx1100")


@pytest.mark.parametrize("chip", ["gfx900", "gfx908", "gfx000"])
def test_the_lds_barrier_needs_no_inline_assembly(chip):
    names = re.findall(r"llvm\.\w+|rocdl\S+", to_rocdl(function("amdgpu.lds_barrier"), chip))
    ops = [name for name in names if "mmra" not in name]
    assert ops == ["llvm.fence", "rocdl.s.barrier", "llvm.fence"]


@pytest.mark.parametrize(("chip", "fenced"), [("gfx942", 0), ("gfx1030", 1), ("gfx1201", 0)])
def test_a_wait_for_stores_is_a_fence_where_waitcnt_does_not_count_them(chip, fenced):
    assert to_rocdl(function("amdgpu.memory_counter_wait store(0)"), chip).count("fence") == fenced


@pytest.mark.parametrize(("rows", "word"), [("i16", 0x80000001), ("i32", 0xC0000001)])
def test_gather_mode_is_bit_31_as_in_the_manual(rows, word):
    op = tile_copy("globalSize [9, 8] globalStride [8, 1] sharedSize [1, 8]", rows)
    assert words_of(op, 0)[0] == word
    assert words_of(op, 1)[4] == 3  # the count of rows stands where the tile's height would


def test_each_dimension_of_a_tile_has_its_own_size():
    op = tile_copy("globalSize [9, 9, 9, 9] globalStride [8, 4, 2, 1] sharedSize [7, 6, 5, 4]")
    assert words_of(op, 1)[3:5] == [4 << 16, 6 << 16 | 5]
    assert words_of(op, 2)[3] == 7 << 16


def test_a_barrier_in_lds_sets_its_bit():
    barrier = "atomicBarrier(%s{memref<i64, 3>}[] : memref<i64, 3>)"
    words = words_of(tile_copy(f"globalSize [4] globalStride [1] sharedSize [4] {barrier}"), 1)
    assert words[:2] == [1 << 18 | 1 << 16, None]


def test_padding_and_the_timeout_are_encoded():
    text = gpu_module(
        [
            kernel(
                "%a = arith.constant 3 : i32\n%n = arith.constant 16 : i32\n"
                "%no = arith.constant false\n%w = arith.constant dense<true> : vector<16xi1>\n"
                + tile_copy(
                    "globalSize [4] globalStride [1] sharedSize [4]"
                    " padShared(%a every %n) workgroupMask %w earlyTimeout %no"
                )
            )
        ]
    )
    assembly = drylane.compile(text, chipset="gfx1250", emit="asm").text
    assert hex(2 << 25 | 3 << 22 | 1 << 20 | 1 << 16 | 0xFFFF) in assembly


def test_wmma_scales_whose_bits_are_zero_are_still_scales():
    op = re.sub(r"%[st]\{[^}]*\}", "%zeros", scaled_wmma(16, "64xf8E5M2", "64xf8E5M2", "8xf32"))
    zeros = "%zeros = arith.constant dense<0x00> : vector<4xf8E8M0FNU>"
    assembly = drylane.compile(gpu_module([kernel(f"{zeros}\n{op}")]), "gfx1250", emit="asm").text
    assert re.search(r"v_wmma_scale\w+ .*\], v\d+, v\d+\b", assembly)


def test_a_scale_selector_is_the_manuals():
    text = gpu_module([kernel(ext_matrix("8xf8E5M2", 32, 16, 0))])
    assert "scale_sel:1\n" in drylane.compile(text, "gfx1250", emit="asm").text  # its table 37


@pytest.mark.parametrize("path", corpus_files("traps/*.mlir"))
def test_the_traps(path):
    text = path.read_text()
    chips = {key: names.split() for key, names in re.findall(r"// (compiles|refused): (.*)", text)}
    for chip in chips["compiles"]:
        assert drylane.compile(path, chipset=chip).hsaco
    for chip in chips.get("refused", ()):
        with pytest.raises(drylane.DrylaneError) as caught:
            drylane.compile(path, chipset=chip)
        [diagnostic] = caught.value.diagnostics
        assert text.splitlines()[diagnostic.line - 1].endswith("// here")
        assert chip in diagnostic.message
        assert re.search(r"needs features? .*, which gfx", diagnostic.notes[0])
