import pytest

from drylane import DrylaneError
from drylane.objects.elf import ElfFile
from drylane.objects.metadata import read_code_object

from support import run_oracle
from support.llvm_ir import build, kernel


def with_assembly(text):
    return kernel(f'call void asm sideeffect "{text}", ""()')


@pytest.mark.parametrize(
    ("chip", "wave", "version"),
    [("gfx90a:xnack-", 64, 5), ("gfx1100", 64, 6), ("gfx12-generic", 32, 6)],
)
def test_no_outside_program_is_needed(chip, wave, version, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    code_object = build(with_assembly(r".rept 2\0As_sleep 13\0A.endr"), chip, wave, version)
    monkeypatch.undo()
    info = read_code_object(code_object)
    assert (info.target, info.version, info.kernels[0].wave) == (chip, version, wave)
    (tmp_path / "k.hsaco").write_bytes(code_object)
    assert run_oracle("llvm-objdump-22", "-d", tmp_path / "k.hsaco").stdout.count("s_sleep 13") == 2


@pytest.mark.parametrize(
    "text",
    [
        with_assembly(""),
        with_assembly("; only a comment"),
        'module asm "s_nop 1"\n' + kernel(),
        '@s = addrspace(4) constant [9 x i8] c"call asm ", section "x"\n' + kernel(),
    ],
)
def test_other_forms(text):
    assert read_code_object(build(text)).kernels[0].name == "k"


@pytest.mark.parametrize(
    ("text", "words"),
    [("v_nonsense v0", "the line is: v_nonsense v0"), (r".include \22a\22", "cannot include")],
)
def test_what_is_refused(text, words):
    with pytest.raises(DrylaneError, match=words):
        build(with_assembly(text))


@pytest.mark.parametrize("name", ["a b", "1st", "x;y, z: #", "größe", "a-b@c"])
def test_unusual_names_pass_through_the_assembler(name):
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
