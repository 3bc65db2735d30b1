"""Deep input works, and the caller's recursion limit and garbage collector stay as they were."""

import gc
import os
import sys
import threading

import pytest

import drylane
from drylane import ir
from drylane.ir.runtime import building_ir
from drylane.support.limits import AFFINE_OPERATORS, NESTING

from workloads.extremes import in_kernel

DEPTH = NESTING - 5
MAP = f"affine_map<(d)[s] -> (d{' floordiv s' * (AFFINE_OPERATORS - 1)})>"
DEEP = {
    "regions": in_kernel("scf.if %c {\n" * DEPTH + "gpu.barrier\n" + "}\n" * DEPTH, "%c: i1"),
    "map": in_kernel(f"%r = affine.apply {MAP}(%i)[%i]", "%i: index"),
    "struct": in_kernel(
        "%r = llvm.mlir.zero : TYPE\n%n = llvm.mlir.constant(1 : i32) : i32\n"
        "%p = llvm.alloca %n x TYPE : (i32) -> !llvm.ptr<5>\nllvm.store %r, %p : TYPE, !llvm.ptr<5>",
        "%i: index",
    ).replace("TYPE", "!llvm.struct<(" * DEPTH + "i32" + ")>" * DEPTH),
}
CALLS = {
    "str": lambda text: str(drylane.parse(text)),
    "verify": lambda text: ir.verify(drylane.parse(text).clone()),
    "compile": lambda text: drylane.compile(text, "gfx942", emit="llvm", cache=False),
    "check": lambda text: drylane.check(text, "gfx942"),
    "run": lambda text: drylane.run(text, 1, chipset="gfx942", grid=1, block=1),
}


@pytest.fixture(autouse=True)
def limit():
    """A low one, which is checked after each test."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(500)
    yield 500
    after = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(before)
    assert after == (500, True)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("input", DEEP)
def test_deep_input_works(input, call):
    CALLS[call](DEEP[input])


def test_deep_types_and_attributes_are_read_and_spelled():
    assert ir.parse_attribute(MAP).text.count("floordiv") == AFFINE_OPERATORS - 1
    assert ir.parse_type("tuple<" * DEPTH + "i8" + ">" * DEPTH).text.count("<") == DEPTH


@pytest.mark.parametrize("call", CALLS)
def test_after_an_error(call):
    with pytest.raises(drylane.DrylaneError):
        CALLS[call]("module {" * 1000)


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    drylane.parse("module {}")
    is_enabled = gc.isenabled()
    gc.enable()
    assert not is_enabled


def test_a_limit_that_the_program_sets_meanwhile_stays(limit):
    with building_ir():
        sys.setrecursionlimit(777)
    assert sys.getrecursionlimit() == 777
    sys.setrecursionlimit(limit)


@pytest.fixture
def finish_other_thread():
    entered, leave = threading.Event(), threading.Event()

    @building_ir()
    def work():
        entered.set()
        leave.wait()

    def finish():
        leave.set()
        thread.join()

    thread = threading.Thread(target=work)
    thread.start()
    entered.wait()
    yield finish
    finish()


def test_the_limit_stays_up_until_the_last_thread_is_done(finish_other_thread, limit):
    with building_ir():
        finish_other_thread()
        assert sys.getrecursionlimit() > limit


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_does_not_wait_for_threads_that_it_lacks(finish_other_thread, limit):
    if not (child := os.fork()):
        os._exit((sys.getrecursionlimit(), gc.isenabled()) != (limit, True))
    assert os.waitpid(child, 0)[1] == 0
