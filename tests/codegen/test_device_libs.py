import pytest

from drylane import DrylaneError
from drylane.codegen import device_libs
from drylane.objects.elf import ElfFile
from drylane.objects.metadata import read_code_object

from support import lacking, run_oracle
from support.llvm_ir import HEADER, build, kernel

TANGENT = "declare double @__ocml_tan_f64(double)\n" + kernel("""
  %x = load double, ptr addrspace(1) %out
  %y = call double @__ocml_tan_f64(double %x)
  store double %y, ptr addrspace(1) %out""")
PRINTF = """
declare i64 @__ockl_printf_begin(i64)
declare i64 @__ockl_printf_append_string_n(i64, ptr, i64, i32)
@text = internal addrspace(4) constant [3 x i8] c"hi\\00"
""" + kernel("""
  %m = call i64 @__ockl_printf_begin(i64 0)
  %text = addrspacecast ptr addrspace(4) @text to ptr
  call i64 @__ockl_printf_append_string_n(i64 %m, ptr %text, i64 3, i32 1)""")


@pytest.fixture
def installed():
    return device_libs.find("ocml") or lacking("rocm-device-libs")


@pytest.fixture
def none_installed(monkeypatch):
    monkeypatch.setattr(device_libs, "_USUAL_ROOTS", ())
    for name in (*device_libs._ROOT_VARIABLES, "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


def put(path, data=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return str(path)


def exported(code_object):
    return sorted(symbol.name for symbol in ElfFile(code_object).symbols() if symbol.binding)


@pytest.mark.parametrize(("chip", "level"), [("gfx942", 3), ("gfx1201", 3), ("gfx900", 0)])
@pytest.mark.parametrize("text", [TANGENT, PRINTF], ids=["ocml", "ockl"])
def test_amds_libraries_link(installed, text, chip, level):
    code_object = build(text, chip, opt_level=level)
    assert exported(code_object) == [b"k", b"k.kd"]
    kinds = [argument.kind for argument in read_code_object(code_object).kernels[0].arguments]
    assert text is not PRINTF or "hidden_hostcall_buffer" in kinds


@pytest.mark.parametrize(
    ("chip", "version", "constant", "value"),
    [
        ("gfx90a", 6, "ISA_version", 9010),
        ("gfx1151", 6, "ISA_version", 11501),
        ("gfx942", 5, "ABI_version", 500),
        ("gfx1100", 6, "wavefrontsize_log2", 5),
    ],
)
def test_the_constants_describe_the_target(tmp_path, chip, version, constant, value):
    library = f"""{HEADER}
@__oclc_{constant} = external addrspace(4) constant i32
define i32 @__ocml_probe() {{ %v = load i32, ptr addrspace(4) @__oclc_{constant}  ret i32 %v }}"""
    run_oracle("llvm-as-22", "-o", tmp_path / "ocml.bc", input=library)
    text = "declare i32 @__ocml_probe()\n" + kernel(
        "%v = call i32 @__ocml_probe()\nstore i32 %v, ptr addrspace(1) %out"
    )
    expected = build(kernel(f"store i32 {value}, ptr addrspace(1) %out"), chip, version=version)
    assert build(text, chip, version=version, device_libs=tmp_path) == expected


def test_without_the_library_the_error_says_how_to_get_it(none_installed):
    assert build()
    with pytest.raises(DrylaneError, match=r"(?s)'__ocml_tan_f64' needs .* ocml.bc.*--device-libs"):
        build(TANGENT)
    with pytest.raises(DrylaneError, match=r"(?s)ockl.bc, which was not found.*rocm-device-libs"):
        device_libs.require("__ockl_printf_begin")


def test_a_named_place_is_the_only_one_searched(installed, tmp_path):
    with pytest.raises(DrylaneError, match=f"is not in {tmp_path}"):
        build(TANGENT, device_libs=tmp_path)


def test_a_function_that_the_library_lacks(installed):
    with pytest.raises(DrylaneError, match="undefined symbol '__ocml_tangent'"):
        build(TANGENT.replace("tan_f64", "tangent"))


@pytest.mark.parametrize("data", [b"", b"not bitcode", b"BC\xc0\xde" + bytes(range(200))])
def test_a_damaged_library(tmp_path, data):
    with pytest.raises(DrylaneError, match=r"cannot read .*ocml\.bc"):
        build(TANGENT, device_libs=put(tmp_path / "ocml.bc", data))


def test_a_folder_a_root_or_a_file(tmp_path):
    ocml, ockl = (put(tmp_path / "amdgcn/bitcode" / name) for name in ("ocml.bc", "ockl.bc"))
    for place in (tmp_path, tmp_path / "amdgcn/bitcode", ocml, ockl):
        assert (device_libs.find("ocml", place), device_libs.find("ockl", place)) == (ocml, ockl)
    renamed = put(tmp_path / "math.bc")
    assert device_libs.find("ocml", renamed) == renamed


def test_rocm_path_and_its_newest_clang(none_installed, tmp_path, monkeypatch):
    paths = [put(tmp_path / f"lib/llvm/lib/clang/{n}/lib/amdgcn/bitcode/ocml.bc") for n in (9, 19)]
    monkeypatch.setenv("ROCM_PATH", str(tmp_path))
    assert device_libs.find("ocml") == paths[1]
