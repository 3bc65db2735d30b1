"""What LLVM prints must assemble to what LLVM itself emits, and a listing to what it lists."""

import pytest

import drylane
from drylane.isa.program.disassembly import Disassembly
from drylane.objects.loader import CodeObject

from support import CORPUS, ROOT, lacking, run_oracle, share
from support.assembly import loaded_sections, program, summary
from support.kernels import kernel

CHIPS = "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250"
KERNELS = sorted(
    path
    for folder in ("kernels", "wave", "gemms", "wrong-code")
    for path in (CORPUS / folder).glob("*.mlir")
    if not path.name.endswith(".wave.mlir")
)
CALLS = """
global int counter = 7; global int zero; constant char text[] = "hi\\n";
global int *global pointer = &counter;
__attribute__((noinline)) int later(int x);
kernel void k(global int *out) { out[0] = later(out[1]) + zero + *pointer; }
__attribute__((noinline)) int later(int x) { return x > 3 ? x * counter : text[x]; }
"""


def code_of(data):
    return loaded_sections(data)[".text"][2]


def round_trip(source, chip, **options):
    direct = drylane.compile(source, chip, **options).hsaco
    assembly = drylane.compile(source, chip, emit="asm", **options).text
    again = drylane.compile(assembly).hsaco
    assert code_of(again) == code_of(direct)
    for name in (".rodata", ".note"):
        assert loaded_sections(again)[name] == loaded_sections(direct)[name]
    return direct, again


@pytest.mark.parametrize("chip", CHIPS)
def test_an_example(chip):
    direct, again = map(CodeObject, round_trip(ROOT / "examples/reduce.mlir", chip, debug=True))
    assert (
        [row for row in again.lines.rows if row[1]]
        == [row for row in direct.lines.rows if row[1]]
        != []
    )
    listing = "\n".join(Disassembly(direct.file.data).listing())
    relisted = program(listing, chip).accepted().object_file()
    code = code_of(direct.file.data)
    if chip == "gfx90a":  # a listing spells buffer_wbl2 as llvm-objdump does, with no policy bits
        code = code.replace(b"\0\xc0\xa0\xe0", b"\0\0\xa0\xe0")
    assert code_of(relisted) == code
    ours, theirs = (
        CodeObject(data).descriptors[0].descriptor for data in (relisted, direct.file.data)
    )
    assert ours.directives() == theirs.directives()


def test_the_policy_bits_of_a_write_back_that_no_assembly_spells():
    direct, _ = round_trip(kernel("", "llvm.fence release"), "gfx90a")
    assert b"\0\xc0\xa0\xe0" in code_of(direct)


def test_swizzle_masks_that_overlap():
    body = "%y = amdgpu.swizzle_bitmode %x 27 6 11 : i32\nmemref.store %y, %m[] : memref<i32>"
    source = kernel("%x: i32, %m: memref<i32>", body)
    direct, _ = round_trip(source, "gfx942")
    assert 'swizzle(BITMASK_PERM,"pi10i")' in "".join(Disassembly(direct).listing())


@pytest.mark.exhaustive
@pytest.mark.parametrize("chip", CHIPS)
def test_the_corpus(chip):
    if not KERNELS:
        lacking("the corpus")
    compiled = 0
    sample = share(KERNELS, 8, chip)
    for path in sample:
        try:
            drylane.compile(path, chip)
        except drylane.DrylaneError:
            continue  # it is for other chips
        round_trip(path, chip)
        compiled += 1
    assert compiled > len(sample) // 4


@pytest.mark.parametrize(
    ("chip", "level"), [("gfx942", "-O0"), ("gfx1100", "-O2"), ("gfx1250", "-O2")]
)
def test_clangs_assembly(chip, level, tmp_path):
    flags = (
        "-target",
        "amdgcn-amd-amdhsa",
        f"-mcpu={chip}",
        "-nogpulib",
        "-cl-std=CL2.0",
        "-g",
        level,
    )
    source = "-x", "cl", "-", "-o", "-"
    assembly = run_oracle("clang-22", *flags, "-S", *source, input=CALLS).stdout
    direct = run_oracle("clang-22", *flags, "-c", *source, input=CALLS.encode(), text=False).stdout
    built = program(assembly, chip)
    assert summary(built.object_file()) == summary(direct)
    (tmp_path / "k.hsaco").write_bytes(built.code_object().file.data)
    verified = run_oracle("llvm-dwarfdump-22", "--debug-line", "--verify", tmp_path / "k.hsaco")
    assert "No errors" in verified.stdout
