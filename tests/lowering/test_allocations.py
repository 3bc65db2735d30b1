"""Each time that an allocation runs it gives memory of its own, or the kernel is refused."""

import pytest

import drylane

from support.kernels import after, kernel, values

LDS, STACK = "memref<128xindex, 3>", "memref<128xindex, 5>"
CONSTANTS = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
%first = arith.cmpi eq, %t, %c0 : index
"""
HELPERS = """func.func @make() -> M {
  %a = memref.alloc() : M // here
  return %a : M
}
func.func @wrap() -> M {
  %a = func.call @make() : () -> M
  return %a : M
}
func.func @same(%a: M) -> M { return %a : M }"""
MAKE, WRAP = "func.call @make() : () -> M", "func.call @wrap() : () -> M"


def cf_loop(new, passed="%new"):
    return f"""%zeroth = memref.alloca() : M
    cf.br ^loop(%zeroth : M)
    ^loop(%old: M):
    {new}
    cf.cond_br %first, ^loop({passed} : M), ^done
    ^done:"""


@pytest.mark.parametrize(
    ("type", "body", "beside", "message"),
    [
        (STACK, cf_loop("%new = memref.alloca() : M // here"), "", "each iteration"),
        (LDS, cf_loop("%a = memref.alloc() : M // here\n%new = arith.select %first, %a, %old : M"), "", "each iteration"),
        (STACK, cf_loop("%a = memref.alloca() : M // here\n%new = func.call @same(%a) : (M) -> M"), HELPERS.splitlines()[-1], "each iteration"),
        (LDS, cf_loop(f"%new = {WRAP}"), HELPERS, "each iteration"),
        (LDS, f"%a = {MAKE}\n%b = {WRAP}", HELPERS, "each call of @make"),
        (LDS, f"%a = {WRAP}\n%b = {WRAP}", HELPERS, "each call of @wrap"),
        (STACK, f"%a = {MAKE}", HELPERS, "cannot outlive @make"),
        (LDS, "func.call @f() : () -> ()", "func.func @f() {\n%a = memref.alloc() : M // here\nfunc.call @f() : () -> ()\nreturn }", "each call of @f"),
        (STACK, """%all = memref.alloca() : memref<3xindex>
        scf.for %i = %c0 to %c3 step %c1 {
          %a = memref.alloca() : M // here
          %address = memref.extract_aligned_pointer_as_index %a : M -> index
          memref.store %address, %all[%i] : memref<3xindex>
        }""", "", "each iteration"),
    ],
)  # fmt: skip
def test_a_buffer_that_would_be_shared_is_refused(type, body, beside, message):
    text = kernel("", CONSTANTS + body, beside).replace("M", type)
    passes = "convert-scf-to-cf, gpu.module(convert-gpu-to-rocdl{chipset=gfx942})"
    for lower in (lambda: drylane.compile(text, "gfx942"), lambda: after(passes, text)):
        with pytest.raises(drylane.DrylaneError, match=message) as caught:
            lower()
        assert text.splitlines()[caught.value.diagnostics[0].line - 1].endswith("// here")


def test_a_helper_that_is_called_once_may_return_its_lds():
    body = f"""%a = {WRAP}
    memref.store %t, %a[%t] : M
    %r0 = memref.load %a[%t] : M"""
    got = values(body.replace("M", LDS), 1, threads=4, beside=HELPERS.replace("M", LDS))
    assert got.tolist() == [[0, 1, 2, 3]]


def test_a_buffer_may_be_chosen_within_an_iteration():
    body = f"""{CONSTANTS}%r0 = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %t) -> index {{
      %a = memref.alloca() : M
      %b = memref.alloca() : M
      %m = scf.if %first -> M {{ scf.yield %a : M }} else {{ scf.yield %b : M }}
      memref.store %i, %m[%t] : M
      %x = memref.load %m[%t] : M
      %next = arith.addi %sum, %x : index
      scf.yield %next : index
    }}"""
    assert values(body.replace("M", STACK), 1, threads=2).tolist() == [[3, 4]]


def test_scratch_lds_is_not_written_again_while_other_waves_read_it():
    helper = """func.func @reverse(%x: index, %t: index) -> index {
      %a = memref.alloc() : M
      memref.store %x, %a[%t] : M
      gpu.barrier
      %other = affine.apply affine_map<(t) -> (127 - t)>(%t)
      %y = memref.load %a[%other] : M
      return %y : index
    }""".replace("M", LDS)
    body = """%r0 = func.call @reverse(%t, %t) : (index, index) -> index
    %r1 = func.call @reverse(%r0, %t) : (index, index) -> index"""
    want = [[*range(127, -1, -1)], [*range(128)]]
    assert values(body, 2, threads=128, beside=helper).tolist() == want
    guarded = helper.replace("return %y", "gpu.barrier\nreturn %y")
    assert (
        drylane.compile(kernel("", body, guarded), "gfx942", emit="mlir").text.count("s.barrier")
        == 2
    )


STORE, LOAD = "memref.store %x, %a[%t] : M", "%y = memref.load %a[%other] : M"
OTHER = "%other = affine.apply affine_map<(t) -> (127 - t)>(%t)"


@pytest.mark.parametrize(
    "uses",
    [
        f"{STORE}\nfunc.call @sync() : () -> ()\n{LOAD}",
        "%y = func.call @swap(%a, %x, %t) : (M, index, index) -> index",
        f"{STORE}\nscf.for %i = %c0 to %c1 step %c1 {{ gpu.barrier }}\n{LOAD}",
        f"{STORE}\ncf.br ^next(%a : M)\n^next(%b: M):\ngpu.barrier\n{LOAD.replace('%a', '%b')}",
        f"""%flat = memref.memory_space_cast %a : M to memref<128xindex>
        {STORE}\ngpu.barrier\n%y = memref.load %flat[%other] : memref<128xindex>""",
    ],
)
@pytest.mark.parametrize("new", ["memref.alloc() : M", MAKE])
def test_reused_lds_is_guarded_wherever_its_barrier_stands(new, uses):
    helpers = f"""{HELPERS}
    func.func @sync() {{ gpu.barrier\nreturn }}
    func.func @swap(%a: M, %x: index, %t: index) -> index {{
      {OTHER}\n{STORE}\ngpu.barrier\n{LOAD}\nreturn %y : index
    }}
    func.func @reverse(%x: index, %t: index) -> index {{
      {CONSTANTS}{OTHER}\n%a = {new}\n{uses}\nreturn %y : index
    }}""".replace("M", LDS)
    body = """%r0 = func.call @reverse(%t, %t) : (index, index) -> index
    %r1 = func.call @reverse(%r0, %t) : (index, index) -> index"""
    want = [[*range(127, -1, -1)], [*range(128)]]
    assert values(body, 2, threads=128, beside=helpers).tolist() == want


def test_lds_that_threads_do_not_share_gets_no_barrier():
    body = f"""{CONSTANTS}%r0 = scf.for %i = %c0 to %t step %c1 iter_args(%x = %t) -> index {{
      %a = memref.alloc() : M
      {STORE}
      %y = memref.load %a[%t] : M
      scf.yield %y : index
    }}
    gpu.barrier"""
    assert values(body.replace("M", LDS), 1, threads=128).tolist() == [[*range(128)]]


def test_a_scope_gives_back_the_stack_that_it_took():
    body = f"""{CONSTANTS}%size = arith.addi %t, %c1 : index
    %r0 = memref.alloca_scope -> index {{
      %a = memref.alloca(%size) : memref<?xindex>
      memref.store %size, %a[%t] : memref<?xindex>
      %x = memref.load %a[%t] : memref<?xindex>
      memref.alloca_scope.return %x : index
    }}"""
    assert values(body, 1, threads=3).tolist() == [[1, 2, 3]]
    assert "llvm.stackrestore" in drylane.compile(kernel("", body), "gfx942", emit="llvm").text
