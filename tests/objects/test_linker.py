import io

import pytest
from elftools.elf.elffile import ELFFile

from drylane import DrylaneError
from drylane.codegen.generate import generate
from drylane.objects.linker import link
from drylane.target import Target

from support import run_oracle
from support.llvm_ir import HEADER, build, kernel, module


def lookup(table):
    return f"""
  %at.{table} = getelementptr i32, ptr addrspace(4) @{table}, i32 %n
  %v.{table} = load i32, ptr addrspace(4) %at.{table}
  store volatile i32 %v.{table}, ptr addrspace(1) %out"""


def stores(*names):
    return "\n".join(f"store volatile i32 %n, ptr addrspace(1) @{name}" for name in names)


MODULES = {
    "plain": kernel(),
    "no_kernel": "define i32 @f(i32 %x) { ret i32 %x }",
    "many_kernels": "".join(kernel(name=f"kernel_with_a_long_name_{i}") for i in range(13)),
    "constants": """
@a = internal addrspace(4) constant [5 x i32] [i32 1, i32 7, i32 3, i32 9, i32 2]
@b = private unnamed_addr addrspace(4) constant [4 x i32] [i32 5, i32 6, i32 8, i32 1]
@c = private unnamed_addr addrspace(4) constant [12 x i8] c"hello world\\00"
@d = addrspace(4) constant [3 x i32] [i32 4, i32 5, i32 6], align 8192
"""
    + kernel("".join(map(lookup, "abcd"))),
    "calls": """
define i32 @open(i32 %x) noinline { %y = mul i32 %x, %x  ret i32 %y }
define internal i32 @own(i32 %x) noinline { %y = mul i32 %x, 77  ret i32 %y }
$shared = comdat any
define linkonce_odr hidden i32 @shared(i32 %x) noinline comdat { %y = xor i32 %x, 5  ret i32 %y }
"""
    + kernel("""
  %a = call i32 @open(i32 %n)
  %b = call i32 @own(i32 %a)
  %c = call i32 @shared(i32 %b)
  store i32 %c, ptr addrspace(1) %out"""),
    "globals": """
@open = addrspace(1) global i32 5
@guarded = protected addrspace(1) global i32 6
@unseen = hidden addrspace(1) global i32 7
@weak = weak addrspace(1) global i32 8
@zeros = addrspace(1) global [5000 x i32] zeroinitializer, align 256
@common = common addrspace(1) global i32 0
"""
    + kernel(stores("zeros", "weak", "open", "guarded", "unseen", "common")),
    "only_bss": "@z = protected addrspace(1) global i32 0, align 64\n" + kernel(stores("z")),
    "pointers": """
@open = addrspace(1) global [2 x i32] [i32 5, i32 6]
@own = internal addrspace(1) global i32 6
@p = addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @open, i32 1)
@q = addrspace(1) global ptr addrspace(1) @own
@functions = addrspace(4) constant [2 x ptr] [ptr @f, ptr @g]
define void @f() { ret void }
define internal void @g() { ret void }
"""
    + kernel(stores("own", "open")),
    "named_sections": """
@a = addrspace(1) global i32 5, section "mine"
@b = addrspace(4) constant [2 x i32] [i32 5, i32 9], section "table"
"""
    + kernel(stores("a") + lookup("b")),
}

WITH_LINES = f"""{HEADER}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) !dbg !3 {{
  %square = mul i32 %n, %n, !dbg !DILocation(line: 41, column: 3, scope: !3)
  store i32 %square, ptr addrspace(1) %out, !dbg !DILocation(line: 57, column: 3, scope: !3)
  ret void
}}
!llvm.dbg.cu = !{{!1}}
!llvm.module.flags = !{{!0, !4}}
!0 = !{{i32 2, !"Debug Info Version", i32 3}}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "square.mlir", directory: "/kernels")
!3 = distinct !DISubprogram(name: "k", file: !2, line: 40, type: !DISubroutineType(types: !{{}}),
                            spFlags: DISPFlagDefinition, unit: !1)
!4 = !{{i32 2, !"Dwarf Version", i32 VERSION}}
"""


def loaded_image(data):
    """All that the loader sees: the header but for where sections are, and every segment."""
    file = ELFFile(io.BytesIO(data))
    header = {k: v for k, v in file.header.items() if not k.startswith("e_sh")}
    segments = [
        (dict(segment.header), data[max(segment["p_offset"], 64) :][: size - skipped])
        for segment in file.iter_segments()
        for size, skipped in [(segment["p_filesz"], max(64 - segment["p_offset"], 0))]
        if size
    ]
    return header, segments, [dict(segment.header) for segment in file.iter_segments()]


def linked_by_lld(object_file, folder, *options):
    (folder / "in.o").write_bytes(object_file)
    run_oracle("ld.lld-22", "-shared", *options, folder / "in.o", "-o", folder / "lld.so")
    return (folder / "lld.so").read_bytes()


@pytest.mark.parametrize(("chip", "level"), [("gfx942", 3), ("gfx1100", 0), ("gfx1250", 3)])
@pytest.mark.parametrize("name", MODULES)
def test_the_loaded_image_is_that_of_lld(name, chip, level, tmp_path):
    object_file = build(MODULES[name], chip, emit="obj", opt_level=level)
    assert loaded_image(link(object_file)) == loaded_image(linked_by_lld(object_file, tmp_path))


def test_small_constants_stay_in_order_as_with_lld_at_o0(tmp_path):
    # By default lld orders mergeable constants of one size by their hashes.
    text = "".join(
        f"@{name} = private unnamed_addr addrspace(4) constant [2 x i32] [i32 {i}, i32 9]\n"
        for i, name in enumerate("abcd")
    )
    object_file = build(text + kernel("".join(map(lookup, "abcd"))), emit="obj")
    expected = linked_by_lld(object_file, tmp_path, "-O0")
    assert loaded_image(link(object_file)) == loaded_image(expected)


@pytest.mark.parametrize("name", MODULES)
def test_llvm_reads_it_cleanly(name, tmp_path):
    path = tmp_path / "k.hsaco"
    path.write_bytes(build(MODULES[name]))
    assert build(MODULES[name], emit="asm")  # nothing in it is taken for undefined
    assert run_oracle("llvm-readelf-22", "--all", path).stderr == ""
    listing = run_oracle("llvm-objdump-22", "-d", "-t", "-T", "-R", path)
    assert listing.stderr == ""
    assert "s_endpgm" in listing.stdout or "s_setpc_b64" in listing.stdout
    assert "<unknown>" not in listing.stdout


@pytest.mark.parametrize("dwarf", [4, 5])
def test_line_tables_are_relocated(dwarf, tmp_path):
    ir, target = WITH_LINES.replace("VERSION", str(dwarf)), Target.parse("gfx942")
    object_file = generate(ir, target, emit="obj").data
    (tmp_path / "ours.so").write_bytes(link(object_file))
    linked_by_lld(object_file, tmp_path)
    ours, theirs = (
        run_oracle("llvm-objdump-22", "-dl", tmp_path / name).stdout.partition("file format")[2]
        for name in ("ours.so", "lld.so")
    )
    assert "; /kernels/square.mlir:41" in ours
    assert "; /kernels/square.mlir:57" in ours
    assert ours == theirs
    run_oracle("llvm-dwarfdump-22", "--verify", tmp_path / "ours.so")


def test_an_address_in_read_only_data_is_refused():
    text = '@a = addrspace(1) global i32 5\nmodule asm ".section .rodata"\nmodule asm ".quad a"\n'
    assembly = generate(module(text + kernel()), Target.parse("gfx942"), emit="asm").data
    options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]
    object_file = run_oracle("llvm-mc-22", *options, input=assembly, text=False).stdout
    with pytest.raises(DrylaneError, match=r"cannot apply relocation type 3 in \.rodata"):
        link(object_file)
