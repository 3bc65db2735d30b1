"""Spoils valid MLIR, and says what must hold for any text: a result, or a located error."""

import re
from contextlib import contextmanager
from unittest import mock

import drylane
from drylane import DrylaneError
from drylane.ir.parsing.repeats import Repeats
from drylane.ir.printer import print_ir
from drylane.ir.reading import read_module
from drylane.ir.registry import op_names
from drylane.llvmir import translate
from drylane.passes.manager import Manager
from drylane.passes.pipelines import Nest, parse_step
from drylane.passes.table import PASSES
from drylane.support.diagnostics import Source


def _items(separator, text):
    return text.split(separator)


CHIPS = _items(" ", "gfx803 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx1250")
SCALARS = _items(
    " ",
    "i1 i2 i3 i4 i6 i8 i16 i24 i32 i48 i64 i128 i1024 si8 ui32 index f16 bf16 f32 f64 tf32 f80 f128 "
    "f4E2M1FN f6E2M3FN f8E4M3FN f8E4M3FNUZ f8E5M2 f8E3M4 f8E8M0FNU",
)
TYPES = _items(
    "|",
    "none|complex<f32>|tensor<4xf32>|tensor<?xi32>|(i32) -> i32|!t.opaque|!gpu.async.token|"
    "vector<f32>|vector<1xi1>|vector<3xi8>|vector<2x3xf16>|vector<1x1xi32>|vector<4xindex>|"
    "vector<[4]xf32>|vector<2x!llvm.ptr>|memref<f32>|memref<0xf32>|memref<?x?xi4>|memref<*xf32>|"
    "memref<4xvector<2x2xf32>>|memref<2xmemref<f32>>|memref<2x!llvm.ptr>|memref<4xcomplex<f32>>|"
    "!llvm.ptr|!llvm.ptr<3>|!llvm.ptr<5>|!llvm.ptr<7>|!llvm.ptr<8>|!llvm.ptr<99>|!llvm.void|"
    "!llvm.array<0 x i8>|!llvm.array<2 x f32>|!llvm.struct<()>|!llvm.struct<(i32, ptr)>|"
    "!llvm.func<void ()>|!amdgpu.tdm_descriptor",
)
SHAPES = _items("|", "|1x|2x|3x|5x|16x|33x|?x|0x|1x1x|2x3x|4x1x|?x4x|2x2x2x")
MEMREF_ENDS = _items(
    "|",
    '|, 1|, 3|, 4|, 5|, 7|, 8|, 99|, -1|, "far"|, #gpu.address_space<workgroup>|'
    ", #gpu.address_space<private>|, #amdgpu.address_space<fat_raw_buffer>|"
    ", #amdgpu.address_space<buffer_rsrc>|, strided<[?], offset: ?>|, strided<[0]>|"
    ", strided<[-1], offset: 3>|, strided<[?, 2]>|, affine_map<(d0) -> (d0 mod 2)>",
)
NUMBERS = [
    *map(
        str, (-2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 63, 64, 65, 255, 256, 1025, 65537)
    ),
    *(
        str(sign * (2**bits + step))
        for bits in (31, 32, 63)
        for step in (-1, 0)
        for sign in (1, -1)
    ),
    *("0.5", "1.0e400", "0x7FC00000", "?"),
]
ATTRIBUTES = _items(
    "|",
    'unit|true|-1|0 : i32|3 : index|1.5 : f32|""|"a\\00\\0A\\22\\FF"|"1,2"|@k|@m::@k|@none|[]|[0]|[[1], "a"]|'
    "[true, false]|{}|[{}]|array<i32>|array<i32: 0, -1, 9>|array<i64: 1, 0>|array<f32: 1.0, 2.0, 3.0>|"
    "f32|() -> ()|dense<1> : vector<2xi32>|dense<> : tensor<0xf32>|dense_resource<r> : tensor<4xf32>|"
    "affine_map<() -> ()>|affine_map<(d0) -> (d0 floordiv 0)>|affine_map<(d0, d1)[s0] -> (0, d0 mod s0)>|"
    "#t.other<x>|#llvm.zero|#ub.poison|#rocdl.target<chip = 1, O = x>|#llvm.loop_annotation<unroll = <count = x>>",
)
ATTRIBUTE_NAMES = _items(
    " ",
    "alignment nontemporal gpu.kernel rocdl.kernel gpu.known_block_size gpu.known_grid_size range "
    "known_block_size rocdl.reqd_work_group_size rocdl.flat_work_group_size rocdl.waves_per_eu "
    "rocdl.max_flat_work_group_size rocdl.uniform_work_group_size llvm.align llvm.noalias llvm.range "
    "llvm.dereferenceable llvm.byval llvm.mmra loop_annotation upper_bound in_bounds sym_name "
    "passthrough fastmath operandSegmentSizes",
)
_LLVM_HAD_TO_SAY_IT = r"LLVM (failed|cannot parse|needed)|the LLVM (worker|IR is not valid)"
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[%^@#!]?[\w$.]+|->|\S')
_SCALAR = r"(?:(?<=[\d?]x)|\b)(?:[su]?i\d+|b?f\d+\w*|index)\b"
_SHAPED = r"(?:vector|memref|tensor|!llvm\.\w+)<(?:[^<>]|<[^<>]*>)*>|!llvm\.ptr\b(?!<)"
_NUMBER = r"(?<![\w%^#.])-?\d+(?:\.\d+(?:e[-+]\d+)?)?(?![\w.])"
_ENTRY = r'(?<=\w = )(?:"[^"]*"|\[[^][]*\]|[\w#.]+<(?:->|[^<>])*>|[-\w.@]+)(?: : \w+(?:<[^<>]*>)?)?(?=[,}])'


def mutate(text, random, donor=""):
    """One to three changes, most of which leave the syntax whole. `donor` lends words."""
    for _ in range(random.choice((1, 1, 1, 2, 2, 3))):
        text = _mutate_once(text, random, donor or text)
    return text


def _mutate_once(text, random, donor):
    pick = random.choice

    def like(pattern, among=text):
        return lambda _: pick(re.findall(pattern, among) or [""])

    def another_op(name):
        return pick(op_names(name.partition(".")[0]))

    def entry(_=""):
        return f"{pick(ATTRIBUTE_NAMES)} = {pick(ATTRIBUTES)}"

    # A pattern, what a match becomes, and the chance that all equal matches change with it
    changes = [
        *[(_SCALAR, lambda _: pick(SCALARS), 0.8)] * 4,
        (_SCALAR, lambda old: f"vector<{pick(SHAPES)}{old}>", 0.9),
        *[(f"{_SHAPED}|{_SCALAR}", lambda _: pick(TYPES), 0.9)] * 2,
        (_SHAPED, like(_SHAPED, donor), 0.8),
        (r"vector<[\dx]*\w+>", lambda old: re.search(_SCALAR, old + " i8")[0], 0.9),
        *[(r"(?:(?<=vector<)|(?<=memref<))(?:[\d?]+x)*", lambda _: pick(SHAPES), 0.9)] * 3,
        (r"memref<[\w?]+>", lambda old: f"{old[:-1]}{pick(MEMREF_ENDS)}>", 0.9),
        (r"(?<=\w), (?:\d|#[\w.]+<\w+>)(?=>)", lambda _: pick(MEMREF_ENDS), 0.9),
        (r"(?<=[<x])\d+(?=x)", lambda _: pick(NUMBERS), 0.9),
        *[(_NUMBER, lambda _: pick(NUMBERS), 0.2)] * 3,
        (r"%[\w#]+", like(r"%[\w#]+"), 0),
        (r"\^\w+|@\w+", like(r"\^\w+|@\w+"), 0),
        (
            r"@\w+",
            lambda _: pick(('@""', '@"a b\\0A\\22\\FF"', "@llvm.trap", "@k.kd", "@__ocml_exp_f32")),
            0.9,
        ),
        *[(_ENTRY, lambda _: pick(ATTRIBUTES), 0)] * 2,
        (r"\{(?=\w)", lambda _: f"{{{entry()}, ", 0),
        (r" : (?=\()|(?<=\w)(?=\) attributes)", lambda old: f" {{{entry()}}}{old}", 0),
        (r", (?:%[\w#]+|-?\d+|\w+ = [^,{}<>]+)", lambda old: pick(("", old * 2)), 0.3),
        (r"\[[^][]*\]", lambda old: pick(("[]", f"[{old[1:-1]}, {old[1:-1]}]")), 0.3),
        (r"(?<![#!\w.])(?:arith|math|vector|amdgpu|rocdl|llvm|gpu|memref)\.[\w.]+", another_op, 0),
        (r"(?<=<)[a-z_]+(?=>)|(?<= )[a-z_]+(?=[ ,])", like(r"[a-z_]{2,}", donor), 0),
        (r".*\n", lambda old: pick(("", old * 2, pick(donor.splitlines(True) or [""]))), 0),
        (r"\{\n[^{}]*\}", lambda _: pick(("{}", "{\n^bb0:\n}", "")), 0),
        (_TOKEN, lambda old: pick(("", f"{old}\n", f"{old} {old}", like(_TOKEN, donor)(old))), 0),
    ]
    if random.random() < 0.1:
        return _with_constant_argument(text, random)
    for _ in range(20):
        pattern, change, everywhere = pick(changes)
        if matches := list(re.finditer(pattern, text)):
            found = pick(matches)
            old, new = found[0], change(found[0])
            if random.random() < everywhere:
                return re.sub(pattern, lambda m: new if m[0] == old else m[0], text)  # noqa: B023
            return text[: found.start()] + new + text[found.end() :]
    return text


def _with_constant_argument(text, random):
    """Constants take the paths that fold."""
    arguments = re.findall(rf"(%arg\d+): ({_SCALAR}|vector<\w+>)", text)
    if not arguments:
        return text
    name, type = random.choice(arguments)
    number = random.choice(NUMBERS[:-4]) + ".0" * ("f" in type)
    value = f"dense<{number}>" if "<" in type else number
    op = random.choice([f"arith.constant {value}"] * 4 + ["ub.poison"])
    text = text.replace(f"{name}:", f"{name}_:", 1)
    return text.replace("gpu.kernel} {\n", f"gpu.kernel}} {{\n{name} = {op} : {type}\n", 1)


@contextmanager
def may_be_refused():
    try:
        yield
    except DrylaneError as error:
        _check_error(error)


def _check_error(error):
    assert all(diagnostic.file and diagnostic.line for diagnostic in error.diagnostics), error
    assert not re.match(_LLVM_HAD_TO_SAY_IT, error.diagnostics[0].message), error
    str(error).encode()


def read(text):
    """All that reading gives: the IR with its locations and the warnings, or the error."""
    try:
        module, warnings = read_module(Source("<string>", text), "generic")
    except DrylaneError as error:
        _check_error(error)
        return None, str(error)
    return module, (print_ir(module, generic=True, locations=True), list(map(str, warnings)))


def check_reading(text):
    """The fast path changes nothing, and printing then parsing is stable. Gives the module."""
    module, outcome = read(text)
    with mock.patch.object(Repeats, "replay", lambda self, position, *_: position):
        assert read(text)[1] == outcome, "the fast path differs"
    if module is not None:
        expected = print_ir(module, generic=True)
        for printed in (str(module), expected):
            again, error = read(printed)
            assert again is not None, f"what was printed is refused: {error}"
            assert print_ir(again, generic=True) == expected, "printing changes the IR"
    return module


def check_everything(text, random, through_llvm=False):
    """Take the text down every path that MLIR can go."""
    module = check_reading(text)
    for chip in random.sample(CHIPS, 2 if module else 1):
        options = {"index_bits": random.choice((32, 64, 64)), "debug": random.random() < 0.2}
        emit = "hsaco" if through_llvm else random.choice(("llvm", "llvm", "mlir"))
        with may_be_refused():
            code = drylane.compile(text, chip, emit=emit, cache=False, **options)
            if emit == "mlir":
                again, error = read(code.text)
                assert again is not None, f"what was lowered is refused: {error}"
            elif emit == "hsaco":
                assert code.kernels
    if module is None:
        return
    with may_be_refused():
        translate(module)
    for name in random.sample(sorted(set(PASSES) - {"gpu-module-to-binary"}), 4):
        option = f"chipset={random.choice(CHIPS)}" if "chipset" in PASSES[name].options else ""
        with may_be_refused():
            changed = module.clone()
            Manager().run(changed, Nest("any", [parse_step(name, option)]))
            str(changed)
