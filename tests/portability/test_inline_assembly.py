"""Finding the `asm` statements of HIP and OpenCL source."""

import pytest

import drylane
from drylane.cli import main
from drylane.portability.c_source.inline_assembly import Operand, Statement, assembly_uses
from drylane.portability.c_source.tokens import pieces_of
from drylane.portability.c_source.uses import Code
from drylane.support.files import source_of

from support import corpus_path


def statements(source):
    (tokens,) = pieces_of(source_of(source))
    return [use.demand for use in assembly_uses(Code([token.text for token in tokens], "hip"))]


def test_the_template_and_the_operands_are_read():
    source = r"""typedef int i4 __attribute__((ext_vector_type(4)));
    template <int N> __device__ void f(float *p, i4 rsrc) {
      float v = 0;
      __asm__ __volatile__("a %0\n\t" R"(b %[n]\)" : "=&v"(v) : "s"(rsrc), [n] "n"(N * 4) : "memory", "m0");
      asm("c %" ); asm volatile("d" ::: "vcc");
    }
    __global__ void k() { f<2>(0, 0); }"""
    operands = Operand("", "=&v", None, 4), Operand("", "s", None, 16), Operand("n", "n", 8, None)
    assert set(statements(source)) == {
        Statement("a %0\n\tb %[n]\\", operands, ("memory", "m0"), True),
        Statement("c %", (), (), False),
        Statement("d", (), ("vcc",), True),
    }


@pytest.mark.parametrize(
    "source",
    [
        '__global__ void k(int x) { asm volatile("" : "+v"(x) :: "memory"); }',
        'void host() { asm("rdtsc"); } __global__ void k() {}',
        '__device__ inline void unused() { asm("nonsense"); } __global__ void k() {}',
        '__device__ int f(int) asm("other_name"); __global__ void k() { f(1); }',
    ],
)
def test_these_hold_no_instruction_for_the_chip(source):
    assert drylane.check(source, "gfx942")["chips"]["gfx942"]["status"] == "ok"


def test_assembly_that_clang_refuses_is_not_ok():
    report = drylane.check(corpus_path("wrong-answers/inline_asm.hip"), "gfx942,gfx1201")
    for chip in report["chips"].values():
        assert chip["status"] == "unsupported"
        assert chip["reasons"][0]["line"] == 5


def test_undecided_is_told_with_its_reason_and_is_no_failure(tmp_path, capsys):
    (tmp_path / "k.hip").write_text("__global__ void k() { asm((text())); }")
    assert main(["check", str(tmp_path / "k.hip"), "--chipset", "gfx942"]) == 0
    printed = capsys.readouterr().out
    assert printed.splitlines()[1].split() == ["undecided", "gfx942", "1"]
    assert "no string literal" in printed
