"""What other tools make of the output: line tables, bundles, and names that need escaping."""

import json
import re

import numpy as np
import pytest

import drylane
from drylane.cli import main
from drylane.ir.attributes import quoted

from support import run_oracle
from support.samples import KERNEL

NAMES = ["a b", 'q"\\', "line\n.globl x", "\x1b[31m", "größe", "\udcff", "1st", "a;b,c"]


def line_of(words):
    return KERNEL[: KERNEL.index(words)].count("\n") + 1


def test_line_tables_point_into_the_file(tmp_path):
    source, output = tmp_path / "my kernel.mlir", tmp_path / "k.hsaco"
    source.write_text(KERNEL)
    output.write_bytes(drylane.compile(source, debug=True).hsaco)
    listing = run_oracle("llvm-objdump-22", "-d", "-l", output).stdout
    places = {}
    for line, code in re.findall(rf"; {re.escape(str(source))}:(\d+)\n((?:\t.*\n)+)", listing):
        places |= dict.fromkeys(re.findall(r"\t(\w+)", code), int(line))
    assert places["global_load_dword"] == line_of("%x = memref.load")
    assert places["global_store_dword"] == line_of("memref.store %value")


def test_assembly_carries_the_source_lines():
    text = drylane.compile(KERNEL, emit="asm", debug=True).text
    comments = re.findall(r"(?m)^; (\d+): (.*)", text[: text.index("global_store_dword")])
    assert comments[-1] == (
        str(line_of("memref.store %value")),
        "memref.store %value, %data[%i] : memref<64xi32>",
    )


def test_a_bundle_has_each_chips_own_code(tmp_path):
    chips = ["gfx90a", "gfx942", "gfx1100"]
    source, bundle, output = (tmp_path / name for name in ("k.mlir", "k.hsaco", "one"))
    source.write_text(KERNEL)
    assert main(["compile", str(source), "--chipset", ",".join(chips), "-o", str(bundle)]) == 0
    for chip in chips:
        flags = [
            f"--targets=hipv4-amdgcn-amd-amdhsa--{chip}",
            f"--input={bundle}",
            f"--output={output}",
        ]
        run_oracle("clang-offload-bundler-22", "--type=o", "--unbundle", *flags)
        assert output.read_bytes() == drylane.compile(KERNEL, chip).hsaco


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_a_name_is_escaped_wherever_it_is_written(name, tmp_path, capsys):
    """As the name of a kernel and of a file, and as a string."""
    text = KERNEL.replace("@step", "@" + quoted(name))
    text = text.replace(
        "gpu.barrier", f"%ok = arith.cmpi sge, %x, %x : i32\ncf.assert %ok, {quoted(name)}"
    )
    source, output = tmp_path / f"{name}.mlir", tmp_path / "k.hsaco"
    try:
        source.write_text(text)
    except OSError:
        pytest.skip("this file system refuses the name")

    def emitted(kind):
        return drylane.compile(source, emit=kind, debug=True)

    run_oracle("mlir-opt-22", input=emitted("mlir").output, text=False)
    run_oracle("opt-22", "-disable-output", input=emitted("llvm").output, text=False)
    assembly = emitted("asm").output
    run_oracle(
        "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", input=assembly, text=False
    )
    assert b"\n.globl x" not in assembly
    code = emitted("hsaco")
    assert list(code.kernels) == [name]
    output.write_bytes(code.hsaco)
    assert not drylane.run(source, np.zeros(64, np.int32), kernel=name, grid=1).findings

    assert main(["inspect", str(output), "--json"]) == 0
    assert json.dumps(name.replace("\udcff", "\\xff")) in json.dumps(
        json.loads(capsys.readouterr().out)
    )
    source.write_text(text.replace("array<i32: 64", "array<i32: 6400"))
    statuses = main(["inspect", str(output)]), main(["compile", str(source), "-o", str(output)])
    main(["check", str(source), "--chipset=gfx942"])
    said = "".join(capsys.readouterr())
    assert statuses == (0, 1)
    assert said.replace("\n", "").isprintable() and "\n.globl x" not in said
