"""The llvm dialect's syntax and verifiers, against upstream's."""

import pytest

import drylane
from drylane.ir.registry import op_names

from support.llvm_dialect import ARGUMENTS, LLVM_OPS, STORED_CONSTANTS, SYMBOLS, V4, function
from support.mlir import (
    assert_agrees_with_upstream,
    assert_read_alike,
    assert_refused_like_upstream,
    assert_upstream_refuses_each,
    parse_error,
)

SAMPLES = [function("\n".join(LLVM_OPS), ARGUMENTS), STORED_CONSTANTS, SYMBOLS]


@pytest.mark.parametrize("text", SAMPLES, ids=["ops", "constants", "symbols"])
def test_agrees_with_upstream(text):
    assert_agrees_with_upstream(text)


def test_the_samples_have_every_op():
    found = {op.name for text in SAMPLES for op in drylane.parse(text).walk()}
    assert set(op_names("llvm")) <= found


def test_prints_as_upstream_does():
    lines = [
        "%0 = llvm.mlir.constant(1 : i32) : i32",
        "%1 = llvm.intr.smax(%0, %0) : (i32, i32) -> i32",
        '%2 = llvm.icmp "slt" %0, %1 : i32',
        "%3 = llvm.getelementptr inbounds|nuw %arg0[%1, 1] : (!llvm.ptr, i32) -> !llvm.ptr, vector<2xf32>",
    ]
    printed = str(drylane.parse(function("\n".join(lines), "%arg0: !llvm.ptr")))
    assert [line.strip() for line in printed.splitlines()[2:6]] == lines


def test_properties_are_plain_values():
    body = """
        llvm.add %i, %j overflow<nuw, nsw> : i32
        llvm.getelementptr nusw|inbounds %p[%i, 1] : (!llvm.ptr, i32) -> !llvm.ptr, vector<2xf32>
        llvm.atomicrmw fadd %p, %f syncscope("agent") monotonic : !llvm.ptr, f32"""
    add, address, atomic, _ = drylane.parse(function(body, ARGUMENTS)).body.ops[0].body.ops
    assert add["overflowFlags"] == ("nsw", "nuw")
    assert (address["noWrapFlags"], address["rawConstantIndices"]) == (("inbounds",), (-(2**31), 1))
    assert atomic.props == {"bin_op": "fadd", "syncscope": "agent", "ordering": "monotonic"}


REFUSED = {
    "llvm.add %f, %f : f32": "must be signless integer",
    "llvm.fadd %i, %i : i32": "operand 'lhs' must be a float that LLVM has, alone or in a 1-D",
    'llvm.icmp "oeq" %i, %i : i32': "one of eq, ne",
    "llvm.zext %i : i32 to i16": "needs a result wider than i32",
    "llvm.sext %i : i32 to vector<2xi64>": "cannot change the shape",
    "llvm.bitcast %p : !llvm.ptr to i64": "cannot turn a pointer into another type; use ptrtoint",
    "llvm.bitcast %p : !llvm.ptr to !llvm.ptr<1>": "cannot turn a pointer into another type; use ptrtoint",
    "llvm.mlir.constant(1 : i32) : f32": "cannot make f32 from an integer",
    "llvm.mlir.constant(1.0 : f32) : f64": "cannot make f64 from a number of type f32",
    "llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<4xi32>": "has 2 elements for a type of 4",
    "llvm.mlir.constant(dense<1> : vector<1xi32>) : i32": "cannot make the scalar i32 from dense elements",
    'llvm.mlir.constant("ab") : !llvm.array<3 x i8>': "needs !llvm.array<2 x i8> for this string",
    "llvm.mlir.constant([1 : i32]) : !llvm.struct<(i32, i32)>": "has a list of 1 for a type of 2 members",
    "llvm.mlir.constant(@f) : !llvm.ptr": "cannot make a constant of this kind of attribute",
    "llvm.mlir.undef : index": "result 'res' must be a type that LLVM has, but got 'index'",
    "llvm.extractvalue %s[2] : !llvm.struct<(i32, array<2 x f32>)>": "finds no member",
    "llvm.insertvalue %f, %s[1, 2] : !llvm.struct<(i32, array<2 x f32>)>": "finds no member",
    "llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32)>": "needs a constant for index #1, which picks a field",
    "llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32)>": "has no field 1 to pick with index #1",
    "llvm.getelementptr %p[0, 1] : (!llvm.ptr) -> !llvm.ptr, i32": "has index #1 into i32, which has no members",
    "llvm.load %p atomic release {alignment = 4} : !llvm.ptr -> i32": "cannot have the ordering 'release'",
    "llvm.load %p atomic acquire : !llvm.ptr -> i32": "is atomic, so it needs an alignment",
    "llvm.load %p atomic acquire {alignment = 1} : !llvm.ptr -> i1": "cannot access i1 atomically",
    'llvm.store %i, %p {syncscope = "agent"} : i32, !llvm.ptr': "has a syncscope, but is not atomic",
    "llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32": "needs floats for 'fadd', not i32",
    "llvm.atomicrmw add %p, %f monotonic : !llvm.ptr, f32": "needs an integer for 'add', not f32",
    "llvm.atomicrmw add %p, %i unordered : !llvm.ptr, i32": "needs 'monotonic' or a stronger ordering",
    "llvm.cmpxchg %p, %f, %f monotonic monotonic : !llvm.ptr, f32": "integers and pointers",
    "llvm.cmpxchg %p, %i, %i acq_rel release : !llvm.ptr, i32": "stores nothing when it fails, so its second ordering cannot be",
    "llvm.fence monotonic": "needs an ordering stronger than 'monotonic'",
    "llvm.call @missing() : () -> ()": "calls 'missing', which this module lacks",
    "llvm.call @f(%i) : (i32) -> ()": "the operands of @f",
    'llvm.call_intrinsic "foo"() : () -> ()': "takes only names of the form llvm.*",
    "llvm.mlir.addressof @missing : !llvm.ptr": "names no llvm.mlir.global or llvm.func of this module",
    "llvm.return %i : i32\n^next:": "returned from @f",
    "llvm.cond_br %b weights([1]), ^a, ^a\n^a:": "needs one branch weight for each successor",
    '"llvm.intr.assume"(%b, %i) <{op_bundle_sizes = array<i32: 1>}> : (i1, i32) -> ()': "a tag for each",
}


@pytest.mark.parametrize("body", REFUSED)
def test_refuses(body):
    assert REFUSED[body] in parse_error(function(body, ARGUMENTS)).message


def test_upstream_refuses_the_same():
    assert_upstream_refuses_each(function(body, ARGUMENTS) for body in REFUSED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("llvm.func @f(index)", "expected LLVM types"),
        ("llvm.func @f() -> (i32, i32)", "an llvm.func has at most one result"),
        ("llvm.func internal @f()", "has no body, so its linkage is 'external' or 'extern_weak'"),
        (
            "llvm.func @f() attributes {no_inline, always_inline} { llvm.return }",
            "cannot be both no_inline and always_inline",
        ),
        (
            'llvm.mlir.global @g("ab") : !llvm.array<1 x i8>',
            "needs !llvm.array<2 x i8> for this string",
        ),
        ("llvm.func @f() comdat(@none::@f) { llvm.return }", "expected comdat symbol"),
        ("llvm.comdat @c { llvm.func @f() }", "nothing but"),
        ("llvm.mlir.global @g() : tensor<4xf32>", "cannot hold tensor<4xf32>"),
        (
            "llvm.mlir.global @g() : i32 {\n%0 = llvm.mlir.undef : i8\nllvm.return %0 : i8\n}",
            "the initial value must be (i32)",
        ),
        (
            "llvm.mlir.global @g() : i32\n" + function("llvm.mlir.addressof @g : !llvm.ptr<1>"),
            "needs a pointer into the address space of its global",
        ),
    ],
)
def test_refuses_symbols_that_upstream_refuses(text, message):
    assert_refused_like_upstream(text, message)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("llvm.bitcast %i : i32 to i64", "sizes differ"),
        ("llvm.trunc %i : i32 to i64", "narrower than i32"),
        ("llvm.fpext %d : f64 to f32", "wider than f64"),
        ("llvm.shufflevector %v, %v [8] : vector<4xf32>", "indices below 8"),
        ("llvm.select %m, %i, %i : vector<4xi1>, i32", "cannot choose"),
        (f"llvm.intr.vector.extract %v[1] : vector<2xf32> from {V4}", "a multiple of 2"),
        (f"llvm.intr.vector.insert %v, %v[4] : {V4} into {V4}", "inside"),
        (f"llvm.intr.vector.extract %v[0] : vector<2xi32> from {V4}", "one element type"),
        (
            "llvm.load %p {alignment = 3} : !llvm.ptr -> i32",
            "needs 'alignment' to be an integer of type i64, one of 0, 1",
        ),
        ("llvm.getelementptr %p[1] : (!llvm.ptr) -> !llvm.ptr<1>, i8", "cannot give"),
    ],
)
def test_refuses_what_has_no_llvm_ir(body, message):
    assert message in parse_error(function(body, ARGUMENTS)).message


TYPED = "%t: !llvm.ptr<f32, 1>, %i: i32, %f: f32, %ps: !llvm.vec<4 x ptr<1>>"
NO = "%no = llvm.mlir.constant(false) : i1\n"
SPELLINGS = {
    "llvm.mlir.null : !llvm.ptr<i8>": "llvm.mlir.zero : !llvm.ptr",
    "llvm.load %t {alignment = 4} : !llvm.ptr<f32, 1>": "llvm.load %t {alignment = 4} : !llvm.ptr<1> -> f32",
    "llvm.store volatile %f, %t : !llvm.ptr<f32, 1>": "llvm.store volatile %f, %t : f32, !llvm.ptr<1>",
    "llvm.getelementptr %t[%i] : (!llvm.ptr<f32, 1>, i32) -> !llvm.ptr<f32, 1>": "llvm.getelementptr %t[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32",
    '"llvm.getelementptr"(%t) <{elem_type = f32, inbounds, rawConstantIndices = array<i32: 2>}> : (!llvm.ptr<1>) -> !llvm.ptr<1>': "llvm.getelementptr inbounds %t[2] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f32",
    "llvm.freeze %ps : !llvm.vec<4 x ptr<1>>": "llvm.freeze %ps : vector<4x!llvm.ptr<1>>",
    '"llvm.add"(%i, %i) <{overflowFlags = #llvm.overflow<nsw>}> : (i32, i32) -> i32': "llvm.add %i, %i overflow<nsw> : i32",
    "llvm.intr.lifetime.end 4, %t : !llvm.ptr<1>": "llvm.intr.lifetime.end %t : !llvm.ptr<1>",
    "llvm.intr.experimental.stepvector : vector<4xi32>": "llvm.intr.stepvector : vector<4xi32>",
    NO + '"llvm.intr.ctlz"(%i, %no) : (i32, i1) -> i32': NO
    + '"llvm.intr.ctlz"(%i) <{is_zero_poison = false}> : (i32) -> i32',
    '"llvm.call"(%t) : (!llvm.ptr<1>) -> ()': "llvm.call %t() : !llvm.ptr<1>, () -> ()",
    'llvm.call_intrinsic "llvm.sqrt"(%f) : (f32) -> f32 {fastmathFlags = #llvm.fastmath<afn>}': 'llvm.call_intrinsic "llvm.sqrt"(%f) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32',
    "llvm.call %t() {memory_effects = #llvm.memory_effects<other = read, argMem = none, inaccessibleMem = write>} : !llvm.ptr<1>, () -> ()": "llvm.call %t() {memory_effects = #llvm.memory_effects<other = read, argMem = none, inaccessibleMem = write, errnoMem = read, targetMem0 = write, targetMem1 = write>} : !llvm.ptr<1>, () -> ()",
}


@pytest.mark.parametrize("old", SPELLINGS, ids=lambda old: old[:40])
def test_another_releases_spelling_is_read_as_todays(old):
    assert_read_alike(function(old, TYPED), function(SPELLINGS[old], TYPED))


def test_upstream_reads_the_upgraded_spellings():
    bodies = [body.removeprefix(NO) for body in SPELLINGS]
    assert_agrees_with_upstream(str(drylane.parse(function(NO + "\n".join(bodies), TYPED))))


def test_an_unknown_op_may_hold_symbols():
    def scope(callee):
        return f'"some.scope"() ({{\n{function(f"llvm.call @{callee}() : () -> ()")}}}) : () -> ()'

    assert "llvm.call @f()" in str(drylane.parse(scope("f"), allow_unregistered_dialects=True))
    with pytest.raises(drylane.DrylaneError, match="which this module lacks"):
        drylane.parse(scope("g"), allow_unregistered_dialects=True)
