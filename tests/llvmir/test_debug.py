import re
from pathlib import Path

import pytest

import drylane

from support import run_oracle
from support.llvm_dialect import ARGUMENTS, LLVM_OPS, SYMBOLS, function
from support.translation import translated

KERNELS = """\
gpu.module @m {
  func.func @twice(%x: f32) -> f32 {
    %y = arith.addf %x, %x : f32
    return %y : f32
  }
  gpu.func @k(%a: memref<64xf32>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %a[%i] : memref<64xf32>
    %y = func.call @twice(%x) : (f32) -> f32
    gpu.barrier
    memref.store %y, %a[%i] : memref<64xf32>
    gpu.return
  }
}
"""


def lines_of_instructions(hsaco, folder):
    """For each mnemonic, the place that llvm-objdump gives for its last use."""
    (folder / "k.hsaco").write_bytes(hsaco)
    found, place = {}, None
    for line in run_oracle("llvm-objdump-22", "-d", "-l", folder / "k.hsaco").stdout.splitlines():
        if at := re.fullmatch(r"; (.*):(\d+)", line):
            place = Path(at[1]), int(at[2])
        elif line.startswith("\t"):
            found[line.split()[0]] = place
    return found


@pytest.mark.parametrize("name", ["k.mlir", 'a "b" é.mlir'])
def test_instructions_lead_back_to_their_lines(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(name).write_text(KERNELS)
    code = drylane.compile(Path(name), "gfx942", debug=True, cache=False)
    found = lines_of_instructions(code.hsaco, tmp_path)
    lines = {"global_load_dword": 8, "v_add_f32_e32": 3, "s_barrier": 10, "global_store_dword": 11}
    assert {key: found[key] for key in lines} == {k: (tmp_path / name, n) for k, n in lines.items()}
    run_oracle("llvm-dwarfdump-22", "--verify", tmp_path / "k.hsaco")


def test_line_tables_do_not_change_the_code():
    def instructions(debug):
        text = drylane.compile(KERNELS, "gfx1100", emit="asm", debug=debug, cache=False).text
        return [
            line.split(";")[0].strip() for line in text.splitlines() if re.match(r"\t[a-z]", line)
        ]

    assert instructions(debug=True) == instructions(debug=False)


@pytest.mark.parametrize(
    "text", [function("\n".join(LLVM_OPS), ARGUMENTS), SYMBOLS], ids=["ops", "symbols"]
)
def test_every_instruction_has_a_place(text):
    done = run_oracle("opt-22", "-S", input=translated(text, debug=True))
    assert done.stderr == ""  # LLVM only warns of invalid line tables, and drops them
    instructions = re.findall(r"^  (?!switch|.*= phi)\S.*", done.stdout, re.M)
    assert instructions and all(", !dbg !" in line for line in instructions)
