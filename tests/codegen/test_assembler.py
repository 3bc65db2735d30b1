import pytest

from drylane import DrylaneError
from drylane.objects.elf import ElfFile
from drylane.objects.metadata import read_code_object

from support import oracle, run_oracle
from support.llvm_ir import build, kernel


def with_assembly(text):
    return kernel(f'call void asm sideeffect "{text}", ""()')


@pytest.fixture
def only_on_path(monkeypatch, tmp_path):
    def only_on_path(*programs):
        for program in programs:
            (tmp_path / program.removesuffix("-22")).symlink_to(oracle(program))
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setenv("ROCM_PATH", str(tmp_path))

    return only_on_path


@pytest.mark.parametrize("program", ["llvm-mc-22", "clang-22"])
@pytest.mark.parametrize(
    ("chip", "wave", "version"),
    [("gfx90a:xnack-", 64, 5), ("gfx1100", 64, 6), ("gfx12-generic", 32, 6)],
)
def test_an_installed_assembler(program, chip, wave, version, only_on_path, monkeypatch, tmp_path):
    only_on_path(program)
    code_object = build(with_assembly("s_sleep 13"), chip, wave, version)
    monkeypatch.undo()
    info = read_code_object(code_object)
    assert (info.target, info.version, info.kernels[0].wave) == (chip, version, wave)
    (tmp_path / "k.hsaco").write_bytes(code_object)
    assert "s_sleep 13" in run_oracle("llvm-objdump-22", "-d", tmp_path / "k.hsaco").stdout


@pytest.mark.parametrize(
    "text",
    [with_assembly("s_nop 1"), with_assembly(r"; first\0As_nop 1"), 'module asm "s_nop 1"'],
)
def test_without_an_assembler_only_assembly_works(only_on_path, text):
    only_on_path()
    assert b"s_nop 1" in build(text, emit="asm")
    with pytest.raises(DrylaneError, match="needs llvm-mc or clang"):
        build(text)


@pytest.mark.parametrize(
    "text",
    [
        with_assembly(""),
        with_assembly("; only a comment"),
        '@s = addrspace(4) constant [9 x i8] c"call asm ", section "x"\n' + kernel(),
    ],
)
def test_what_needs_no_assembler(only_on_path, text):
    only_on_path()
    assert read_code_object(build(text)).kernels[0].name == "k"


def test_the_assemblers_complaint_is_passed_on(only_on_path):
    only_on_path("llvm-mc-22")
    with pytest.raises(DrylaneError, match=r"(?s)assembly: invalid instruction.*v_nonsense v0"):
        build(with_assembly("v_nonsense v0"))


@pytest.mark.parametrize("name", ["a b", "1st", "x;y, z: #", "größe", "a-b@c"])
def test_unusual_names_pass_through_the_assembler(name, only_on_path):
    only_on_path("llvm-mc-22")
    spelled = "".join(f"\\{byte:02X}" for byte in name.encode())
    text = f'@"v{spelled}" = addrspace(1) global i32 1\n' + kernel(
        f'store i32 %n, ptr addrspace(1) @"v{spelled}"\ncall void asm sideeffect "s_nop 1", ""()',
        spelled,
    )
    assert build(text, emit="asm")
    code_object = build(text)
    (found,) = read_code_object(code_object).kernels
    assert (found.name, found.symbol) == (name, f"{name}.kd")
    exported = {each.name.decode() for each in ElfFile(code_object).symbols() if each.binding}
    assert exported == {name, f"{name}.kd", f"v{name}"}


def test_what_assembly_cannot_spell_is_escaped():
    text = with_assembly("s_nop 1").replace('@"k"', r'@"k\0As_trap 2\1B\22\5C\FF"')
    assembly = build(text, emit="asm").decode()
    assert '.amdhsa_kernel "k%0As_trap 2%1B%22%5C%FF"' in assembly
    assert "\x1b" not in assembly
    assert "\ns_trap" not in assembly
    run_oracle("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", input=assembly)
    with pytest.raises(DrylaneError, match="cannot pass through an assembler"):
        build(text)
