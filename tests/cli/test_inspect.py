import contextlib
import json
import random
import re

import pytest

import drylane
from drylane import DrylaneError
from drylane.cli import main
from drylane.lookups.inspection import describe
from drylane.objects.bundle import write_bundle

from support import run_oracle
from support.llvm_ir import build, kernel

TILED = "@lds = internal addrspace(3) global [4096 x i32] poison\n" + kernel(
    'store volatile i32 %n, ptr addrspace(3) @lds\ncall void asm sideeffect "", "~{v19},~{s19}"()',
    "tiled",
    '"amdgpu-flat-work-group-size"="1,256"',
)
HIP = """
__attribute__((global)) void add(float *a, int n) {
  __attribute__((shared)) float tile[5000];
  tile[n] = a[0];
  a[n] = tile[a[1] > 0];
}"""


@pytest.fixture
def inspect(tmp_path, capsys):
    def inspect(data, *options, status=0):
        (tmp_path / "file").write_bytes(data)
        assert main(["inspect", str(tmp_path / "file"), *options]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return inspect


def test_the_report(inspect):
    assert inspect(build(TILED, "gfx90a:xnack-")).splitlines() == [
        "gfx90a:xnack-, code object version 6, 1 kernel",
        "",
        "kernel tiled",
        "  workgroup  up to 256, wave size 64",
        "  registers  20 VGPRs, 20 SGPRs",
        "  spills     0 VGPRs, 0 SGPRs",
        "  LDS        16384 bytes a workgroup",
        "  scratch    0 bytes a lane",
        "  occupancy  4 of 8 waves a SIMD in workgroups of 256, limited by LDS",
        "  arguments  12 bytes, aligned to 8",
        "    offset  size  kind",
        "         0     8  global_buffer              out",
        "         8     4  by_value                   n",
    ]


def test_json_of_a_bundle(inspect):
    bundle = write_bundle({chip: build(TILED, chip) for chip in ("gfx942", "gfx1100")})
    first, second = json.loads(inspect(bundle, "--json"))["code_objects"]
    assert (first["target"], second["target"], first["version"]) == ("gfx942", "gfx1100", 6)
    (tiled,) = first["kernels"]
    assert (tiled["name"], tiled["lds"], second["kernels"][0]["wave"]) == ("tiled", 16384, 32)
    assert tiled["occupancy"] == {
        "waves": 4,
        "max_waves": 8,
        "workgroup_size": 256,
        "limited_by": ["lds"],
    }
    assert tiled["arguments"][0] == {
        "name": "out",
        "offset": 0,
        "size": 8,
        "kind": "global_buffer",
        "address_space": "global",
        "type_name": "",
    }


@pytest.mark.parametrize("version", [4, 5, 6])
def test_what_clang_builds(inspect, tmp_path, version):
    options = "-x hip --cuda-device-only -nogpulib -nogpuinc -O2 --offload-arch=gfx1100,gfx90a"
    source, path = tmp_path / "add.hip", tmp_path / "add.co"
    source.write_text(HIP)
    run_oracle("clang-22", *options.split(), f"-mcode-object-version={version}", "-o", path, source)
    found = json.loads(inspect(path.read_bytes(), "--json"))["code_objects"]
    assert [(each["target"], each["version"]) for each in found] == [
        ("gfx1100", version),
        ("gfx90a", version),
    ]
    assert [(k["name"], k["lds"]) for k in found[1]["kernels"]] == [("_Z3addPfi", 20000)]


def test_names_are_escaped(inspect):
    data = build(kernel(name=r"a\1B[2J\0A{lds}\FFé"))
    assert r"kernel a\x1b[2J\n{lds}\xffé" in inspect(data).splitlines()
    (found,) = json.loads(inspect(data, "--json"))["code_objects"][0]["kernels"]
    assert found["name"] == "a\x1b[2J\n{lds}\\xffé"


def test_a_chip_from_the_future(inspect):
    report = inspect(build(chip="gfx1100").replace(b"gfx1100", b"gfx9900"))
    assert "occupancy  unknown for this target" in report


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: b"", "neither a code object nor an offload bundle"),
        (lambda: b"gpu.module @m {}", "neither a code object nor an offload bundle"),
        (lambda: build()[:18] + b"\x3e" + build()[19:], "not an ELF file for an AMD GPU"),
        (lambda: build()[:-1], "damaged or cut short"),
        (lambda: build().replace(b".vgpr_count", b".vgpr_cOUNT"), ".vgpr_count is missing"),
        (lambda: write_bundle({}), "no entry for an AMD GPU"),
        (lambda: write_bundle({"gfx942": b"BC\xc0\xde"}), "holds bitcode"),
    ],
)
def test_other_files(inspect, tmp_path, make, message):
    error = inspect(make(), status=1)
    assert error.startswith(f"{tmp_path / 'file'}:1:1: error: ")
    assert message in error


@pytest.mark.parametrize("bundled", [False, True])
def test_every_truncation_is_an_error(bundled):
    data = write_bundle({"gfx942": build()}) if bundled else build()
    for size in range(len(data)):
        with pytest.raises(DrylaneError):
            describe(data[:size])


@pytest.mark.parametrize("bundled", [False, True])
def test_mutations_give_a_report_or_an_error(bundled):
    data = write_bundle({"gfx942": build(TILED)}) if bundled else build(TILED)
    places = [i for i in range(len(data)) if any(data[max(i - 7, 0) : i + 1])]
    chance, reports = random.Random(7), 0
    for _ in range(3000):
        mutant = bytearray(data)
        for place in chance.sample(places, chance.randint(1, 3)):
            mutant[place] = chance.choice([0, 0xFF, 0x90, 0xC0, chance.randrange(256)])
        with contextlib.suppress(DrylaneError):
            reports += bool(json.dumps(describe(bytes(mutant))))
    assert 300 < reports < 2700


DYNAMIC = """gpu.module @m {
gpu.func @k(%x: i8) workgroup(%fixed: memref<1024xi8, #gpu.address_space<workgroup>>) kernel {
  %t = gpu.thread_id x
  %lds = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
  memref.store %x, %lds[%t] : memref<?xi8, #gpu.address_space<workgroup>>
  memref.store %x, %fixed[%t] : memref<1024xi8, #gpu.address_space<workgroup>>
  gpu.barrier
  %y = memref.load %fixed[%t] : memref<1024xi8, #gpu.address_space<workgroup>>
  memref.store %y, %lds[%t] : memref<?xi8, #gpu.address_space<workgroup>>
  gpu.return
}
}"""


def test_dynamic_lds(tmp_path, capsys):
    code = drylane.compile(DYNAMIC, "gfx942")
    (path := tmp_path / "k.hsaco").write_bytes(code.hsaco)
    assert main(["inspect", str(path)]) == main(["inspect", str(path), "--dynamic-lds=16384"]) == 0
    assert re.findall(r"(?m)^  (?:LDS|occupancy) +(.*)", capsys.readouterr().out) == [
        "1024 bytes a workgroup, and dynamic LDS of unknown size (give --dynamic-lds)",
        "at most 8 of 8 waves a SIMD in workgroups of 256",
        "1024 bytes a workgroup, and 16384 of dynamic LDS",
        "3 of 8 waves a SIMD in workgroups of 256, limited by LDS",
    ]
    k = code.kernels["k"]
    assert (k.dynamic_lds, k.occupancy.waves) == (None, 8)
    assert k.occupancy_with(dynamic_lds=16384) == (3, 8, 256, ("lds",))


@pytest.mark.parametrize(
    ("body", "dynamic_lds"),
    [
        ("store i32 %n, ptr addrspace(3) inttoptr (i32 64 to ptr addrspace(3))", None),
        ("%t = call i32 @llvm.amdgcn.workitem.id.x()\n%x = call i32 @llvm.amdgcn.ds.bpermute(i32 %t, i32 %t)\nstore i32 %x, ptr addrspace(1) %out", 0),
    ],
)  # fmt: skip
def test_lds_of_which_the_metadata_does_not_tell(body, dynamic_lds, tmp_path, capsys):
    (path := tmp_path / "k.co").write_bytes(build(kernel(body)))
    assert main(["inspect", str(path), "--json"]) == 0
    [code_object] = json.loads(capsys.readouterr().out)["code_objects"]
    assert code_object["kernels"][0]["dynamic_lds"] == dynamic_lds


def test_a_chip_that_only_the_header_names(tmp_path, capsys):
    data = drylane.compile(DYNAMIC, "gfx90a:xnack-").hsaco
    (path := tmp_path / "k.co").write_bytes(data.replace(b"amdhsa.target", b"amdhsa.unused"))
    assert main(["inspect", str(path)]) == 0
    assert capsys.readouterr().out.startswith("gfx90a:xnack-, code object version 6")
