"""Atomics, masked accesses, copies, globals and private memory."""

import numpy as np
import pytest

from drylane import DrylaneError

from support.simulator import each_lane, ints, kernel, refusal, run, run_clean

ONES = (1 << 32) - 1


def signed(x):
    return x - (x >> 31 << 32)


UPDATES = {
    "xchg": lambda old, x: x,
    "add": lambda old, x: old + x,
    "sub": lambda old, x: old - x,
    "_and": lambda old, x: old & x,
    "nand": lambda old, x: ~(old & x),
    "_or": lambda old, x: old | x,
    "_xor": lambda old, x: old ^ x,
    "max": lambda old, x: max(old, x, key=signed),
    "min": lambda old, x: min(old, x, key=signed),
    "umax": max,
    "umin": min,
    "uinc_wrap": lambda old, x: 0 if old >= x else old + 1,
    "udec_wrap": lambda old, x: x if old == 0 or old > x else old - 1,
    "usub_cond": lambda old, x: old - x if old >= x else old,
    "usub_sat": lambda old, x: max(old - x, 0),
    "cmpxchg": lambda old, x: x if old == x >> 1 else old,
}


@pytest.mark.parametrize("name", UPDATES)
def test_atomics_take_effect_one_lane_after_another(name):
    rng = np.random.default_rng(0)
    keys = np.where(rng.random(300) < 0.5, 0, rng.integers(0, 40, 300)).astype(np.int32)
    values = rng.choice(np.array([0, 1, 2, 3, 7, 1 << 31, ONES], np.uint32), 300)
    slots, found = np.ones(40, np.uint32), ints(300)
    atomic = f"%old = llvm.atomicrmw {name} %p, %x monotonic : !llvm.ptr, i32"
    if name == "cmpxchg":
        atomic = """%guess = arith.shrui %x, %i1 : i32
            %pair = llvm.cmpxchg %p, %guess, %x monotonic monotonic : !llvm.ptr, i32
            %old = llvm.extractvalue %pair[0] : !llvm.struct<(i32, i1)>"""
    body = f"""%key = memref.load %keys[%gid]
        %x = memref.load %values[%gid]
        %p = llvm.getelementptr %slots[%key] : (!llvm.ptr, i32) -> !llvm.ptr, i32
        {atomic}
        memref.store %old, %found[%gid]"""
    parameters = (
        "%slots: !llvm.ptr, %keys: memref<?xi32>, %values: memref<?xi32>, %found: memref<?xi32>"
    )
    run_clean(kernel(parameters, body), slots, keys, values, found, grid=3, block=100)
    memory, olds = [1] * 40, []
    for key, x in zip(keys.tolist(), values.tolist(), strict=True):
        olds.append(memory[key])
        memory[key] = UPDATES[name](memory[key], x) & ONES
    assert (slots.tolist(), found.view(np.uint32).tolist()) == (memory, olds)


@pytest.mark.parametrize("name", ["fmin", "fmax"])
@pytest.mark.parametrize("first", [0.0, -0.0])
def test_a_float_atomic_puts_minus_zero_below_zero(name, first):
    held = np.array([first], np.float16)
    body = f"%old = llvm.atomicrmw {name} %p, %x monotonic : !llvm.ptr, f16"
    run_clean(kernel("%p: !llvm.ptr, %x: f16", body), held, -first)
    assert np.signbit(held[0]) == (name == "fmin")


def test_a_float_atomic_rounds_after_each_lane():
    body = """%v = arith.constant dense<[1.0, 0.5]> : vector<2xf16>
        %old = llvm.atomicrmw fadd %p, %v monotonic : !llvm.ptr, vector<2xf16>"""
    total = np.array([2040, 0], np.float16)
    report = run_clean(kernel("%p: !llvm.ptr", body), total)
    assert total.tolist() == [2048, 32]
    assert "lane order" in report.notes[0]


DATA = np.arange(32, dtype=np.int32).reshape(8, 4) + 1
MASKS = np.array([0, 15, 1, 8, 5, 6, 11, 14], np.uint8)
ENABLED = MASKS[:, None] >> np.arange(4) & 1 == 1
INPUTS = [("vector<4xi32>", DATA), ("vector<4xi1>", MASKS)]
V, M = "vector<4xi32>", "vector<4xi1>"
BACKWARDS = f"""%steps = arith.constant dense<[3, 2, 1, 0]> : {V}
    %each = llvm.getelementptr %own[%steps] : (!llvm.ptr<5>, {V}) -> vector<4x!llvm.ptr<5>>, i32"""
OWN = f"""%own = llvm.alloca %i4 x i32 : (i32) -> !llvm.ptr<5>
    %zero = llvm.mlir.zero : {V}\n"""


def packed_rows(place):
    want = np.zeros_like(DATA)
    for row, data, on in zip(want, DATA, ENABLED, strict=True):
        place(row, data, on)
    return want


@pytest.mark.parametrize(
    ("text", "want"),
    [
        (f"%r = llvm.intr.masked.load %own, %b, %zero {{alignment = 4 : i32}} : (!llvm.ptr<5>, {M}, {V}) -> {V}", DATA * ENABLED),
        (f"{BACKWARDS}\n%r = llvm.intr.masked.gather %each, %b, %zero {{alignment = 4 : i32}} : (vector<4x!llvm.ptr<5>>, {M}, {V}) -> {V}", DATA[:, ::-1] * ENABLED),
        (f'%r = "llvm.intr.masked.expandload"(%own, %b, %zero) : (!llvm.ptr<5>, {M}, {V}) -> {V}', packed_rows(lambda row, data, on: np.place(row, on, data))),
    ],
)  # fmt: skip
def test_masked_loads(text, want):
    rows = each_lane(f"{OWN}llvm.store %a, %own : {V}, !llvm.ptr<5>\n{text}", INPUTS, (V, 16))
    np.testing.assert_array_equal(rows.view(np.int32), want)


@pytest.mark.parametrize(
    ("text", "want"),
    [
        (f"llvm.intr.masked.store %a, %own, %b {{alignment = 4 : i32}} : {V}, {M} into !llvm.ptr<5>", DATA * ENABLED),
        (f"{BACKWARDS}\nllvm.intr.masked.scatter %a, %each, %b {{alignment = 4 : i32}} : {V}, {M} into vector<4x!llvm.ptr<5>>", (DATA * ENABLED)[:, ::-1]),
        (f'"llvm.intr.masked.compressstore"(%a, %own, %b) : ({V}, !llvm.ptr<5>, {M}) -> ()', packed_rows(lambda row, data, on: np.put(row, range(on.sum()), data[on]))),
        ('%n = arith.remui %ti, %i5 : i32\n%bytes = arith.muli %n, %i4 : i32\n"llvm.intr.memcpy"(%own, %qa, %bytes) <{isVolatile = false}> : (!llvm.ptr<5>, !llvm.ptr, i32) -> ()', DATA * (np.arange(4) < np.arange(8)[:, None] % 5)),
        ('%one = arith.constant 1 : i8\n"llvm.intr.memset"(%own, %one, %i6) <{isVolatile = false}> : (!llvm.ptr<5>, i8, i32) -> ()', [[0x01010101, 0x0101, 0, 0]] * 8),
    ],
)  # fmt: skip
def test_masked_stores_and_copies(text, want):
    text = f"{OWN}llvm.store %zero, %own : {V}, !llvm.ptr<5>\n{text}\n%r = llvm.load %own : !llvm.ptr<5> -> {V}"
    np.testing.assert_array_equal(each_lane(text, INPUTS, (V, 16)).view(np.int32), want)


def test_a_struct_is_laid_out_with_its_padding():
    dtype = np.dtype([("a", "i1"), ("b", "i4"), ("c", "i2", 3)], align=True)
    data = np.array([(1, 2, (3, 4, 5)), (6, 7, (8, 9, 10))], dtype)
    type = "!llvm.struct<(i8, i32, array<3 x i16>)>"
    text = f"""%p = llvm.getelementptr %qa[0, 2, 1] : (!llvm.ptr) -> !llvm.ptr, {type}
        %x = llvm.load %p : !llvm.ptr -> i16
        %r = llvm.insertvalue %x, %a[2, 2] : {type}"""
    found = each_lane(text, [(type, data)], (type, dtype.itemsize)).view(dtype)[:, 0]
    assert (found["b"].tolist(), found["c"].tolist()) == ([2, 7], [[3, 4, 4], [8, 9, 9]])


def test_globals_have_their_first_values():
    before = """llvm.mlir.global internal constant @table(dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>) {addr_space = 4 : i32} : !llvm.array<2 x array<2 x i32>>
      llvm.mlir.global internal constant @link() {addr_space = 1 : i32} : !llvm.ptr<4> {
        %p = llvm.mlir.addressof @table : !llvm.ptr<4>
        %q = llvm.getelementptr %p[1] : (!llvm.ptr<4>) -> !llvm.ptr<4>, i32
        llvm.return %q : !llvm.ptr<4>
      }"""
    body = """%link = llvm.mlir.addressof @link : !llvm.ptr<1>
        %table = llvm.load %link : !llvm.ptr<1> -> !llvm.ptr<4>
        %p = llvm.getelementptr %table[%ti] : (!llvm.ptr<4>, i32) -> !llvm.ptr<4>, i32
        %x = llvm.load %p : !llvm.ptr<4> -> i32
        memref.store %x, %out[%t]"""
    out = ints(3)
    run_clean(kernel("%out: memref<3xi32>", body, before=before), out, block=3)
    assert out.tolist() == [2, 3, 4]


FIBONACCI = """func.func @fib(%n: i32) -> i32 {
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %kept = memref.alloca() : memref<i32, PRIVATE>
    %small = arith.cmpi ult, %n, %two : i32
    %r = scf.if %small -> i32 {
      scf.yield %n : i32
    } else {
      %a = arith.subi %n, %one : i32
      %x = func.call @fib(%a) : (i32) -> i32
      memref.store %x, %kept[] : memref<i32, PRIVATE>
      %b = arith.subi %n, %two : i32
      %y = func.call @fib(%b) : (i32) -> i32
      %z = memref.load %kept[] : memref<i32, PRIVATE>
      %sum = arith.addi %y, %z : i32
      scf.yield %sum : i32
    }
    return %r : i32
  }"""


def test_recursion_keeps_each_calls_private_memory():
    body = "%n = arith.addi %ti, %from : i32\n%x = func.call @fib(%n) : (i32) -> i32\nmemref.store %x, %out[%t]"
    text, out = kernel("%out: memref<9xi32>, %from: i32", body, before=FIBONACCI), ints(9)
    run_clean(text, out, 0, block=9)
    assert out.tolist() == [0, 1, 1, 2, 3, 5, 8, 13, 21]
    with pytest.raises(DrylaneError, match="nested more than 256 deep"):
        run(text, out, 1000, block=9)


def test_the_padding_of_a_struct_is_neither_read_nor_written():
    type = "!llvm.struct<(i8, i32, i8)>"
    body = f"%x = llvm.load %a : !llvm.ptr -> {type}\nllvm.store %x, %b : {type}, !llvm.ptr"
    a, b = np.full(9, 1, np.uint8), np.full(12, 7, np.uint8)
    run_clean(kernel("%a: !llvm.ptr, %b: !llvm.ptr", body), a, b, block=1)
    assert b.tolist() == [1, 7, 7, 7, 1, 1, 1, 1, 1, 7, 7, 7]


def test_an_alloca_whose_memory_may_outlive_its_turn_is_refused():
    body = """%none = llvm.mlir.zero : !llvm.ptr<5>
        %last = scf.for %k = %c0 to %c2 step %c1 iter_args(%before = %none) -> !llvm.ptr<5> {
          %p = llvm.alloca %i1 x i32 : (i32) -> !llvm.ptr<5>
          llvm.store %i1, %p : i32, !llvm.ptr<5>
          scf.yield %p : !llvm.ptr<5>
        }"""
    assert "a later turn may use its memory" in refusal(kernel("", body))
    run_clean(kernel("", body.replace("yield %p", "yield %before")))
