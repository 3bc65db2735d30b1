"""scf, cf, affine and func by value: lowered at once, and by the named passes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import drylane

from support.kernels import BY_PASSES, kernel, run, values

T = np.arange(8)
both_ways = pytest.mark.parametrize("passes", [None, BY_PASSES], ids=["compile", "passes"])
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(6))


@both_ways
def test_loops_carry_and_swap_values(passes):
    body = f"""{CONSTANTS}
    %r0, %r1 = scf.for %i = %c0 to %t step %c1 iter_args(%a = %c0, %b = %c1) -> (index, index) {{
      %sum = arith.addi %a, %b : index
      scf.yield %b, %sum : index, index
    }}
    %r2, %other = scf.for %i = %c0 to %t step %c1 iter_args(%a = %c2, %b = %c3) -> (index, index) {{
      scf.yield %b, %a : index, index
    }}
    %top = arith.constant -9223372036854775807 : index
    %big = arith.constant 0x4000000000000001 : index
    %r3 = scf.for unsigned %i = %c0 to %top step %big iter_args(%n = %c0) -> (index) {{
      scf.yield %c1 : index
    }}"""
    got = values(body, 4, threads=8, passes=passes)
    fibonacci = [0, 1, 1, 2, 3, 5, 8, 13, 21]
    assert got.tolist() == [fibonacci[:8], fibonacci[1:], [2, 3] * 4, [1] * 8]


@both_ways
def test_while_switch_and_regions(passes):
    body = f"""{CONSTANTS}
    %rest, %r0 = scf.while (%n = %t, %bits = %c0) : (index, index) -> (index, index) {{
      %more = arith.cmpi ne, %n, %c0 : index
      scf.condition(%more) %n, %bits : index, index
    }} do {{
    ^bb0(%n: index, %bits: index):
      %half = arith.shrui %n, %c1 : index
      %next = arith.addi %bits, %c1 : index
      scf.yield %half, %next : index, index
    }}
    %r1 = scf.index_switch %t -> index
    case 2 {{ scf.yield %c5 : index }}
    case 7 {{ scf.yield %c4 : index }}
    default {{ scf.yield %t : index }}
    %small = arith.cmpi ult, %t, %c3 : index
    %r2 = scf.execute_region -> index {{
      cf.cond_br %small, ^yes, ^no(%t : index)
    ^no(%x: index):
      %twice = arith.addi %x, %x : index
      scf.yield %twice : index
    ^yes:
      scf.yield %c1 : index
    }}
    %r3 = scf.parallel (%i, %j) = (%c0, %c1) to (%t, %c4) step (%c1, %c2) init (%c0) -> index {{
      %p = arith.muli %i, %j : index
      scf.reduce(%p : index) {{
      ^bb0(%a: index, %b: index):
        %s = arith.addi %a, %b : index
        scf.reduce.return %s : index
      }}
    }}"""
    assert values(body, 4, threads=8, passes=passes).tolist() == [
        [t.bit_length() for t in range(8)],
        [0, 1, 5, 3, 4, 5, 6, 4],
        np.where(T < 3, 1, 2 * T).tolist(),
        [sum(i * j for i in range(t) for j in (1, 3)) for t in range(8)],
    ]


def test_a_value_of_one_branch_is_not_reused_in_the_other():
    body = f"""{CONSTANTS}
    %small = arith.cmpi ult, %t, %c3 : index
    %r0 = scf.if %small -> index {{
      %x = arith.muli %t, %t : index
      scf.yield %x : index
    }} else {{
      %x = arith.muli %t, %t : index
      %y = arith.addi %x, %c1 : index
      scf.yield %y : index
    }}
    %r1 = arith.muli %t, %t : index"""
    assert values(body, 2, threads=8).tolist() == [(T * T + (T >= 3)).tolist(), (T * T).tolist()]


@both_ways
def test_affine_loops_sets_and_index_maps(passes):
    body = f"""{CONSTANTS}
    %r0 = affine.for %i = max affine_map<()[s] -> (s - 3, 0)>()[%t] to min affine_map<()[s] -> (s * 2, 9)>()[%t]
        step 2 iter_args(%sum = %c0) -> (index) {{
      %next = arith.addi %sum, %i : index
      affine.yield %next : index
    }}
    %r1 = affine.if affine_set<()[s] : (s - 2 >= 0, s mod 2 == 0)>()[%t] -> index {{
      affine.yield %c5 : index
    }} else {{
      affine.yield %c1 : index
    }}
    %shifted = affine.apply affine_map<()[s] -> (s * 7 - 20)>()[%t]
    %r2, %r3, %r4 = affine.delinearize_index %shifted into (%c3, 4) : index, index, index
    %r5 = affine.linearize_index [%r2, %r3, %r4] by (9, %c3, 4) : index
    %r6 = affine.min affine_map<()[s] -> (s, 5, 9 - s)>()[%t]"""
    x = T * 7 - 20
    assert values(body, 7, threads=8, passes=passes).tolist() == [
        [sum(range(max(t - 3, 0), min(2 * t, 9), 2)) for t in range(8)],
        np.where((T >= 2) & (T % 2 == 0), 5, 1).tolist(),
        *(row.tolist() for row in (x // 12, x // 4 % 3, x % 4, x)),
        np.minimum(np.minimum(T, 5), 9 - T).tolist(),
    ]


_DIVISIONS = {
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": lambda a, b: a % b,
}
_LANES = np.arange(64) - 32


def _grown(parts):
    divisors = st.sampled_from([(str(n), n) for n in (1, 2, 3, 7, 8, 64)] + [("s1", 5)])
    return st.one_of(
        st.builds(lambda a, b: (f"({a[0]} + {b[0]})", a[1] + b[1]), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} - {b[0]})", a[1] - b[1]), parts, parts),
        st.builds(lambda a, n: (f"({a[0]} * {n})", a[1] * n), parts, st.integers(-9, 9)),
        st.builds(
            lambda a, kind, d: (f"({a[0]} {kind} {d[0]})", _DIVISIONS[kind](a[1], d[1])),
            parts,
            st.sampled_from(sorted(_DIVISIONS)),
            divisors,
        ),
    )


_LEAVES = st.just(("s0", _LANES)) | st.integers(-40, 40).map(lambda n: (f"({n})", 0 * _LANES + n))


@both_ways
@settings(max_examples=8)
@given(st.lists(st.recursive(_LEAVES, _grown, max_leaves=8), min_size=8, max_size=8))
def test_affine_expressions_agree_with_python(passes, expressions):
    body = (
        "%x = affine.apply affine_map<()[s] -> (s - 32)>()[%t]\n%five = arith.constant 5 : index\n"
    )
    for i, (text, _) in enumerate(expressions):
        body += f"%r{i} = affine.apply affine_map<()[s0, s1] -> ({text})>()[%x, %five]\n"
    got = values(body, 8, threads=64, passes=passes)
    assert got.tolist() == [want.tolist() for _, want in expressions]


@pytest.mark.parametrize("op", ["%r = affine.vector_load", "affine.vector_store %v,"])
def test_an_affine_vector_access_needs_neighbouring_elements(op):
    type = "memref<8xf32, strided<[2]>>"
    text = kernel(f"%m: {type}, %v: vector<4xf32>", f"{op} %m[0] : {type}, vector<4xf32>")
    with pytest.raises(drylane.DrylaneError, match=r":5:\d+: error: .* innermost stride of 1"):
        drylane.compile(text, "gfx942")


def test_an_affine_divisor_must_be_positive():
    with pytest.raises(drylane.DrylaneError, match=r":5:6: error: .* 'mod 0'"):
        drylane.compile(kernel("", "%r = affine.apply affine_map<(d) -> (d mod 0)>(%t)"), "gfx942")


@both_ways
def test_calls_pass_memrefs_and_return_several_values(passes):
    beside = """
    func.func private @split(%m: memref<4xi32>, %v: vector<2x2xi32>) -> (memref<4xi32>, vector<2x2xi32>, i32) {
      %c1 = arith.constant 1 : index
      %x = memref.load %m[%c1] : memref<4xi32>
      %w = arith.addi %v, %v : vector<2x2xi32>
      return %m, %w, %x : memref<4xi32>, vector<2x2xi32>, i32
    }"""
    body = """
    %c1 = arith.constant 1 : index
    %m = memref.alloca() : memref<4xi32>
    %id = arith.index_cast %t : index to i32
    memref.store %id, %m[%c1] : memref<4xi32>
    %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
    %same, %w, %r0 = func.call @split(%m, %v) : (memref<4xi32>, vector<2x2xi32>) -> (memref<4xi32>, vector<2x2xi32>, i32)
    %r1 = vector.extract %w[1, 0] : i32 from vector<2x2xi32>
    %r2 = memref.load %same[%c1] : memref<4xi32>"""
    got = values(body, 3, "i32", threads=8, beside=beside, passes=passes)
    assert got.tolist() == [T.tolist(), [6] * 8, T.tolist()]


def test_blocks_take_memrefs_as_arguments():
    body = """
    %odd = arith.index_cast %t : index to i1
    %x = arith.constant 7 : i32
    cf.cond_br %odd, ^store(%a : memref<?xi32>), ^store(%b : memref<?xi32>)
    ^store(%m: memref<?xi32>):
    memref.store %x, %m[%t] : memref<?xi32>"""
    a, b = np.zeros((2, 4), np.int32)
    run(kernel("%a: memref<?xi32>, %b: memref<?xi32>", body), a, b, block=4)
    assert (a.tolist(), b.tolist()) == ([0, 7, 0, 7], [7, 0, 7, 0])


def test_a_failed_assertion_stops_the_run_with_its_message():
    text = kernel("%holds: i1", 'cf.assert %holds, "must hold"')
    run(text, 1)
    with pytest.raises(drylane.DrylaneError, match="must hold"):
        run(text, 0)


@pytest.mark.parametrize(
    ("beside", "body", "message"),
    [
        ("func.func private @f()", "func.call @f() : () -> ()", "@f"),
        ("gpu.func @other() kernel { gpu.return }", "func.call @other() : () -> ()", "only the host"),
        ("", "%n = gpu.wait async", "cannot be used in device code"),
    ],
)  # fmt: skip
def test_what_a_kernel_cannot_do_is_refused_at_its_line(beside, body, message):
    with pytest.raises(drylane.DrylaneError, match=f"(?s)^<string>:5:.*{message}"):
        drylane.compile(kernel("", body, beside), "gfx942")
