"""Every amdgpu op on every chip family: upstream's intrinsics and constants, and a code object."""

import re
from functools import cache
from itertools import product as combinations

import pytest

import drylane
from drylane.dialects.amdgpu.examples import EXAMPLES
from drylane.frontend import pipeline
from drylane.ir.attributes import split_outside_brackets
from drylane.target import Target, find_chip
from drylane.target.matrix import instructions_of

from support import run_oracle
from support.amdgpu import (
    FAT,
    body_of,
    cast,
    dpp,
    ext_matrix,
    function,
    gather,
    gpu_module,
    kernel,
    mfma,
    module,
    product,
    scaled_wmma,
    sparse,
    to_rocdl,
)

CHIPS = [
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1151",
    "gfx1201",
    "gfx1250",
]
SOME_BY_DEFAULT = [
    pytest.param(chip, marks=() if chip in ("gfx950", "gfx1100") else pytest.mark.exhaustive)
    for chip in CHIPS
]
OCP, FNUZ = ("f8E4M3FN", "f8E5M2"), ("f8E4M3FNUZ", "f8E5M2FNUZ")
FP8_PAIRS = [*combinations(OCP, OCP), *combinations(FNUZ, FNUZ)]
SMALL = (*OCP, "f6E2M3FN", "f6E3M2FN", "f4E2M1FN")
WIDE = ("f32", "f16", "bf16")


def spell(count, element):
    return element if count == 1 else f"vector<{count}x{element}>"


def mfma_ops():
    """Every product that 64 lanes could hold; the verifier and the chip sort them out."""
    pairs = [(type, type) for type in (*WIDE, "f64", "i8")] + FP8_PAIRS
    for m, k, blocks in combinations((4, 16, 32), (1, 2, 4, 8, 16, 32, 64), (1, 2, 4, 16)):
        sources, results = m * k * blocks // 64, m * m * blocks // 64
        for a, b in pairs if 1 <= sources <= 16 and 1 <= results <= 32 else ():
            c = spell(results, {"f64": "f64", "i8": "i32"}.get(a, "f32"))
            attributes = f"{{blocks = {blocks} : i32{', reducePrecision' * (a == 'f32')}}}"
            yield mfma(f"{m}x{m}x{k}", spell(sources, a), c, attributes, b=spell(sources, b))
    broadcast = "{blocks = 4 : i32, cbsz = 2 : i32, abid = 3 : i32}"
    for pattern in ("bcast_first_32", "rotate_16_right", "bcast_fourth_16"):
        yield mfma("16x16x1", "f32", "vector<16xf32>", broadcast, pattern)
    for flags in ("negateA", "negateB, negateC"):
        yield mfma("16x16x4", "f64", "vector<4xf64>", f"{{{flags}}}")
    yield mfma("32x32x4", "i32", "vector<32xi32>", "{blocks = 2 : i32}")
    yield mfma("16x16x32", "i64", "vector<4xi32>")
    shapes = [("16x16x128", "vector<4xf32>"), ("32x32x64", "vector<16xf32>")]
    for (shape, c), a, b in combinations(shapes, SMALL, SMALL):
        a, b, four = spell(32, a), spell(32, b), "vector<4xf8E8M0FNU>"
        yield mfma(shape, a, c, b=b)
        yield (
            f"amdgpu.scaled_mfma {shape} (%s{{{four}}}[3] * %a{{{a}}})"
            f" * (%t{{f8E8M0FNU}}[0] * %b{{{b}}}) + %c{{{c}}} : {four}, {a}, f8E8M0FNU, {b}, {c}"
        )


def sparse_ops():
    pairs = [(type, type) for type in ("f16", "bf16", "i8")] + FP8_PAIRS
    for m, k, (a, b) in combinations((16, 32), (16, 32, 64, 128), pairs):
        c = f"{m * m // 64}x{'i32' if a == 'i8' else 'f32'}"
        sources = f"{m * k // 128}x{a}", f"{m * k // 64}x{b}"
        indices = "4xi8" if "16" in a else "2xi16"
        yield sparse(f"{m}x{m}x{k}", *sources, c, indices, "{abid = 1 : i32}")


def wmma_ops():
    types = [
        *[(type, type, result) for type in WIDE for result in dict.fromkeys((type, "f32"))],
        *[(type, type, "i32") for type in ("i8", "i4")],
        *[(a, b, result) for a, b, result in combinations(OCP, OCP, ("f32", "f16"))],
    ]
    for k, (a, b, c), results in combinations((4, 16, 32, 64, 128), types, (4, 8, 16)):
        for sources in (k // 4, k // 2, k):
            attributes = "{unsignedB, clamp}" if c == "i32" else ""
            attributes += "{subwordOffset = 1 : i32}" * (results == 16)
            vectors = spell(sources, a), spell(sources, b), spell(results, c)
            yield product("wmma", f"16x16x{k}", *vectors, attributes)
    scaled = [scaled_wmma(16, f"64x{a}", f"64x{b}", "8xf32") for a, b in combinations(SMALL, SMALL)]
    scaled += [
        scaled_wmma(16, "64xf8E5M2", "64xf4E2M1FN", "8xf32", scale_b="f8E4M3FN", lane=16),
        scaled_wmma(32, "128xf4E2M1FN", "64xf4E2M1FN", "16xf32", "f8E4M3FN", "f8E4M3FN"),
    ]
    yield from scaled
    yield from (op.replace("<4xf8", "<8xf8") for op in scaled[-2:])


def buffer_ops():
    for type in [
        "i8",
        "f16",
        "bf16",
        "f32",
        "i64",
        "2xi8",
        "1xf32",
        "2xf16",
        "3xf32",
        "12xi8",
        "8xbf16",
        "2xf64",
        "4xf8E5M2",
    ]:
        value = f"vector<{type}>" if type[0].isdigit() else type
        buffer = f"memref<8x16x{type.rpartition('x')[2]}>"
        place = f"%m{{{buffer}}}[%i{{i32}}, %j{{i32}}] sgprOffset %s{{i32}}"
        yield f"amdgpu.raw_buffer_load {place} : {buffer}, i32, i32 -> {value}"
        yield f"amdgpu.raw_buffer_store %v{{{value}}} -> {place} : {value} -> {buffer}, i32, i32"
    view = "memref<4x4xf32, strided<[32, 2], offset: 5>>"
    yield f"amdgpu.raw_buffer_load %m{{{view}}}[%i{{i32}}, %i] : {view}, i32, i32 -> f32"
    yield "amdgpu.raw_buffer_load {indexOffset = 3 : i32} %m{memref<f32>}[] : memref<f32> -> f32"
    for value, element in (("f32", "f32"), ("i64", "i64"), ("vector<2xf16>", "f16")):
        buffer = f"memref<8x{element}>"
        rest = f"-> %m{{{buffer}}}[%i{{i32}}] : {value} -> {buffer}, i32"
        yield f"amdgpu.raw_buffer_atomic_cmpswap %v{{{value}}}, %c{{{value}}} {rest}"
        yield f"amdgpu.raw_buffer_atomic_fadd %v{{{value}}} {rest}"
    yield cast("8x8xf16", f"8x8xf16, {FAT}", "cacheSwizzleStride(%s{i14})")
    yield cast("?xi8, strided<[1], offset: ?>", f"?xi8, {FAT}", "resetOffset")
    for type, source in combinations(("i8", "i16", "i32", "vector<3xi32>"), ("", ", 7")):
        yield gather(type, f"64xi8{source}", "64xi8, 3")
    for type in ("4xf16", "4xbf16", "4xi16", "8xf8E5M2", "16xf4E2M1FN", "16xi6"):
        yield f"amdgpu.transpose_load %m{{memref<i8, 3>}}[] : memref<i8, 3> -> vector<{type}>"


def lane_ops():
    for pattern in (
        "quad_perm([3 : i32, 0 : i32, 2 : i32, 2 : i32]) {bound_ctrl = true}",
        *(f"row_{shift}(7 : i32)" for shift in ("shl", "shr", "ror")),
        *(f"wave_{shift}" for shift in ("shl", "shr", "rol", "ror")),
        "row_half_mirror {row_mask = 5 : i32, bank_mask = 3 : i32}",
        "row_bcast_31",
    ):
        yield dpp(pattern)
    yield from (dpp("row_mirror", type) for type in ("i8", "i16", "bf16", "i32", "i64", "f64"))
    for type in ("i1", "bf16", "f64", "vector<3xi32>", "vector<8xf16>"):
        yield f"amdgpu.swizzle_bitmode %x{{{type}}} 7 16 9 : {type}"
        yield f"amdgpu.permlane_swap %x{{{type}}} 16 {{fetch_inactive = true}} : {type}"
        yield f"amdgpu.permlane_swap %x{{{type}}} 32 {{bound_ctrl = true}} : {type}"
    for counts in ("", "load(17)", "store(1)", "load(2) store(3)", "ds(100)", "tensor(4)"):
        yield f"amdgpu.memory_counter_wait {counts}"
    yield "amdgpu.sched_barrier allow = <none>"
    yield "amdgpu.sched_barrier allow = <mfma_wmma|ds_read|transcendental>"


def conversion_ops():
    for type in (*OCP, *FNUZ):
        word = f"vector<4x{type}>"
        into = f"into %e{{{word}}}"
        yield f"amdgpu.ext_packed_fp8 %x{{{type}}}[0] : {type} to f32"
        yield f"amdgpu.ext_packed_fp8 %x{{{word}}}[3] : {word} to f32"
        yield f"amdgpu.ext_packed_fp8 %x{{{word}}}[0] : {word} to vector<2xf32>"
        types = f"f32 to {word} into {word}"
        yield f"amdgpu.packed_trunc_2xfp8 %x{{f32}}, undef {into}[word 1] : {types}"
        yield f"amdgpu.packed_stoch_round_fp8 %x{{f32}} + %r{{i32}} into undef[3] : f32 to {word}"
    for word, wide in combinations(("4xf8E4M3FN", "4xf8E5M2", "8xf4E2M1FN"), WIDE):
        word, pair = f"vector<{word}>", f"vector<2x{wide}>"
        yield f"amdgpu.scaled_ext_packed %x{{{word}}}[1], %s{{f32}} : {word} to {pair}"
        rest = f"[1], %s{{f32}} : {pair} to {word} into {word}"
        yield f"amdgpu.packed_scaled_trunc %x{{{pair}}} into %e{{{word}}}{rest}"
    for type, wide in combinations(SMALL, WIDE):
        count = 16 if type.startswith("f6") else 8
        for selection in ((32, 0, 0), (32, 16, 2), (16, 0, 0)):
            yield ext_matrix(f"{count}x{type}", *selection, f"{count}x{wide}")


def tensor_ops():
    def transfer(sizes, strides, tile, rest="", element="i32"):
        tensor, lds, base = f"memref<{element}>", f"memref<{element}, 3>", f"tdm_base<{element}>"
        return (
            f"%b = amdgpu.make_dma_base %g{{{tensor}}}[], %l{{{lds}}}[]"
            f" : {tensor}, {lds} -> !amdgpu.{base}\n"
            f"%d = amdgpu.make_dma_descriptor %b globalSize [{sizes}] globalStride [{strides}]"
            f" sharedSize [{tile}] {rest} : !amdgpu.{base} -> !amdgpu.tdm_descriptor\n"
            "amdgpu.tensor_load_to_lds %d : !amdgpu.tdm_descriptor"
        )

    yield from (transfer("70000", "1", "9", element=type) for type in ("i8", "f16", "f64"))
    yield transfer("100001, 3, 5, 7, 9", "5000000000000, 80000, 70000, 16, 1", "2, 3, 3, 5, 6")
    yield transfer("%n{index}, 4", "%n, 1", "2, %n", "workgroupMask %w{vector<16xi1>}")
    constants = "%p = arith.constant 16 : i32\n%k = arith.constant 200 : index\n"
    yield constants + transfer("2, 3, 4", "12, 4, 1", "2, 2, 2", "iterate %k, %p, %k")


def is_valid(text):
    try:
        drylane.parse(text)
    except drylane.DrylaneError:
        return False
    return True


@pytest.mark.exhaustive
def test_the_verifiers_agree_on_every_product():
    sources = [f"64x{type}" for type in ("f8E5M2", "f6E2M3FN", "f4E2M1FN")] + ["128xf4E2M1FN"]
    scales = ("f8E8M0FNU", "f8E4M3FN")
    ops = [*mfma_ops(), *sparse_ops(), *wmma_ops()]
    for m, a, b, *scale_types in combinations((16, 32), sources, sources, scales, scales):
        ops.append(scaled_wmma(m, a, b, f"{m // 2}xf32", *scale_types))
    texts = [function(op).replace("@f", f"@f{i}") for i, op in enumerate(ops)]
    text = "// -----\n".join(texts)
    printed = run_oracle("mlir-opt-22", "--split-input-file", input=text, check=False).stdout
    theirs = [ops[int(i)] for i in re.findall(r"@f(\d+)", printed)]
    assert 0 < len(theirs) < len(ops)
    assert [op for op, text in zip(ops, texts, strict=True) if is_valid(text)] == theirs


@cache
def all_ops():
    families = (mfma_ops, sparse_ops, wmma_ops, buffer_ops, lane_ops, conversion_ops, tensor_ops)
    ops = [op for family in families for op in family()]
    ops += [body_of(example) for found in EXAMPLES.values() for example in found]
    return [op for op in ops if is_valid(function(op))]


@cache
def lowered(chip):
    """What we make of each op that the chip has."""
    found = {}
    for op in all_ops():
        try:
            found[op] = to_rocdl(function(op), chip)
        except drylane.DrylaneError as error:
            assert chip in error.diagnostics[0].message
    return found


def calls(text, *passes):
    """For each function: the AMDGPU intrinsics that it calls, with their constant arguments."""
    finished = ["--convert-to-llvm", "--reconcile-unrealized-casts"]
    text = run_oracle("mlir-opt-22", *passes, *finished, input=text).stdout
    llvm_ir = run_oracle("mlir-translate-22", "--mlir-to-llvmir", input=text).stdout
    return [
        [
            (name, [re.sub(r"%\d+", "_", item) for item in split_outside_brackets(arguments, ",")])
            for name, arguments in re.findall(r"@llvm\.amdgcn\.([\w.]+)\((.*)\)", body)
        ]
        for body in re.findall(r"^define.*?^}", llvm_ir, re.DOTALL | re.MULTILINE)
    ]


def differs_on_purpose(op, ours, chip):
    """The rows of docs/upstream.md that these ops meet. Other tests hold us to them."""
    return (
        "cmpswap" in ours and "cmpswap" not in op,
        "lds_barrier" in op and chip in ("gfx900", "gfx908"),
        "sparse_mfma" in op and "vector<4xbf16>" in op and chip == "gfx950",
        "amdgpu.mfma" in op and re.search(r"%a\{i(32|64)", op),
    )


@pytest.mark.parametrize("chip", SOME_BY_DEFAULT)
def test_the_intrinsics_and_constants_are_upstreams(chip):
    ops = [op for op, ours in lowered(chip).items() if not any(differs_on_purpose(op, ours, chip))]
    # Only the lowering of the gpu dialect knows its memory spaces by name.
    text = module(map(function, ops)).replace("#gpu.address_space<workgroup>", "3")
    theirs = calls(text, f"--convert-amdgpu-to-rocdl=chipset={chip}")
    ours = calls(to_rocdl(text, chip))
    assert len(ours) == len(ops) > 50
    assert dict(zip(ops, ours, strict=True)) == dict(zip(ops, theirs, strict=True))


@pytest.mark.parametrize("chip", SOME_BY_DEFAULT)
def test_every_matrix_instruction_with_an_op_is_reached(chip):
    reached = set(re.findall(r"rocdl\.((?:mfma|smfmac|wmma)\S+)", "".join(lowered(chip).values())))
    without_op = r"swmmac|tied|bf16f32|wmma\.f32\.\d+x16x128\.(f8f6f4|f4)"
    names = {row.name for row in instructions_of(find_chip(chip))}
    assert {name.replace("_", ".") for name in reached} == {
        name for name in names if not re.search(without_op, name)
    }


@pytest.mark.exhaustive
def test_every_op_is_compared_on_some_chip():
    compared = "\n".join(op for chip in CHIPS for op in lowered(chip))
    assert [name for name in EXAMPLES if not re.search(rf"{name}\b", compared)] == []


def suits(text, target):
    verdict = pipeline.lower(pipeline.load(gpu_module([text])), target).verdict
    return all(reason.kind != "unsupported" for reason in verdict.reasons)


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", CHIPS)
def test_whatever_is_lowered_becomes_a_code_object(chip):
    waiting = [kernel(op) for op in lowered(chip)]
    for wave in find_chip(chip).wave_sizes:
        suited = [text for text in waiting if suits(text, Target(find_chip(chip), wave))]
        if suited:
            code = drylane.compile(gpu_module(suited), chipset=chip, wave=wave)
            assert len(code.kernels) == len(suited)
        waiting = [text for text in waiting if text not in suited]
    assert not waiting
