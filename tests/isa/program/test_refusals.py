import pytest

from drylane import DrylaneError

from support.assembly import kernel, loaded_sections, program

BOMB = ".macro m0\n.endm\n" + "".join(f".macro m{i + 1}\nm{i}\nm{i}\n.endm\n" for i in range(40))
CASES = [
    (".byte 1\n.byte 256", "2:7", "256 does not fit 8 bits"),
    (".short later\nlater = 1 << 20", "1:8", "does not fit 16 bits"),
    ("a:\n a:", "2:2", "'a' is already defined"),
    ("a: .set a, 1", "1:9", "'a' is already defined"),
    (".long a\na = b\nb = a", "1:7", "defined in terms of itself"),
    (".if 1\n.byte 1", "1:1", "has no .endif"),
    (".if 0\n.elseif what\n.endif", "2:9", "'what' has no value"),
    (".if 1\n.else\n.endif\n.else", "4:1", "has no .if"),
    (" .macro m\n.byte 1", "1:2", "has no .endm"),
    (".macro m a\n.endm\nm 1, 2", "3:6", "takes 1 argument"),
    (".macro m a:req\n.endm\nm", "3:2", "needs a value for 'a'"),
    (".macro m alpha\n.endm\nm alpah=1", "3:3", "did you mean alpha"),
    (".p2algin 8", "1:1", "did you mean .p2align"),
    (".octa x", "1:7", "expected a number"),
    ('.base64 "A"', "1:9", "not in base 64"),
    (".byte 1\n/* open\n.byte 2", "2:1", "has no '*/'"),
    ("#ifdef A\n.byte 1\n#endif", "1:1", "C preprocessor"),
    ('.error "too big"', "1:8", "too big"),
    ('.include "absent.inc"', "1:10", "cannot find the file"),
    (".bss\n.long 1", "2:1", "only zeros"),
    (".fill e - s + 1, 1, 0\n".replace(".fill", "s: .fill") + "e:", "1:1", "changes whenever"),
    ("s_branch nowhere", "1:10", "'nowhere' is not defined"),
    ("s_branch 1f", "1:10", "no label 1: follows"),
    ("s_branch far\n.zero 1 << 17\nfar:", "1:10", "a branch reaches 128 KiB"),
    ("a:\n.data\nb:\n.rodata\n.long a - b", "5:7", "labels of one section"),
    ('.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"', "1:16", "only for gfx90a"),
    (".hsa_code_object_version 2,1", "1:1", "code object version 2"),
    (kernel(settings=".amdhsa_accum_offset 12"), "13:24", "must be from 4 to 8"),
    (kernel(settings=".amdhsa_ieee_mode 0"), "9:1", "needs .amdhsa_accum_offset"),
    (kernel(settings=".amdhsa_accum_offset 8\n.amdhsa_wavefront_size32 0"), "14:1", "not available on gfx942"),
    (kernel().replace("    .sgpr_count: 22\n", ""), "19:5", ".sgpr_count is missing"),
    (kernel().replace("[1, 2]", "[1, 2"), "18:15", "not valid YAML"),
    (kernel(arguments="[{.size: 4, .offset: 0, .value_kind: by_val}]"), "21:49", "did you mean by_value"),
    (kernel().replace(".globl k\n", "\n"), "9:1", "is not exported"),
    (kernel().replace(".end_amdhsa", ".amdhsa_group_segment_fixed_size 65540\n.end_amdhsa"), "9:1", "65540 bytes of LDS"),
    (kernel().replace(".p2align 8", ".long 0"), "9:1", "multiple of 256"),
    (kernel().replace(".symbol: k.kd", ".symbol: j.kd"), "15:1", "no .amdhsa_kernel defines"),
    (".macro m\nm\n.endm\nm", "2:1", "nested deeper than the limit of 100"),
    (".rept 1 << 40\n.endr", "1:1", "limit of 1,000,000 lines"),
    (".rept 9000\n.rept 9000\n.endr\n.endr", "1:1", "1,000,000 lines"),
    (".macro m a\nm \\a\\a\\a\\a\n.endm\nm x", "2:1", "longer than the limit"),
    (".zero 1 << 40", "1:1", "limit of 256 MiB"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "place", "words"), CASES, ids=[case[2] for case in CASES])
def test_refusal(text, place, words):
    with pytest.raises(DrylaneError) as caught:
        program(text).code_object()
    first = str(caught.value.diagnostics[0])
    assert first.startswith(f"<string>:{place}: error:")
    assert words in first


@pytest.mark.parametrize(
    "text",
    [
        BOMB.replace("m0\n", "m0\ns_nop 0\n", 1) + "m40",
        ".macro f n\n.if \\n\ns_nop 0\nf \\n-1\nf \\n-2+1\n.endif\n.endm\nf 30",
        ".rept 10\n" * 9 + "s_nop 0\n" + ".endr\n" * 9,
        ".irp x, 1, 2, 3\n" * 20 + "s_nop \\x\n" + ".endr\n" * 20,
        "n = 1100\n.rept n\n.rept n\ns_nop 0\n.endr\n.endr",
    ],
    ids=["macros", "recursion", "rept", "irp", "just over"],
)
def test_runaway_growth_is_stopped_long_before_the_limit(text):
    built = program(text)
    (found,) = built.diagnostics
    assert "more than the limit" in found.message
    assert len(built.instructions) < 30_000


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("i = 0\n.rept 900\n.if !i\n.rept 9000\ns_nop 0\n.endr\n.endif\ni = 1\n.endr", 9000),
        ("n = 9000\n.rept 900\n.rept n\ns_nop 0\n.endr\nn = n / 9000\n.endr", 9001),
        (".macro m n\n.rept \\n\ns_nop 0\n.endr\n.endm\nm 15000\n" + "m 1\n" * 99, 15099),
    ],
    ids=["condition", "count", "argument"],
)
def test_a_long_first_turn_is_no_runaway(text, count):
    assert len(program(text).accepted().instructions) == count


def test_an_error_in_a_macro_names_its_use_once():
    (found,) = program(".macro m n\n  .byte 1, \\n\n.endm\n.rept 9\n m 300\n.endr").diagnostics
    assert (found.line, found.column) == (2, 12)
    assert found.notes == (
        "expanded, the line is: .byte 1, 300",
        "in the macro m, used at <string>:5:2",
    )


def test_includes(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a.inc").write_bytes(b'\xef\xbb\xbf.byte N\r\n.include "b.inc" ; \xe9\r\n')
    (tmp_path / "lib" / "b.inc").write_text('.incbin "c.bin", 1, 2')
    (tmp_path / "lib" / "c.bin").write_bytes(b"wxyz")
    (tmp_path / "k.s").write_text('.include "a.inc"')
    built = program(tmp_path / "k.s", include_dirs=[tmp_path / "lib"], defines={"N": 65})
    assert loaded_sections(built.object_file())[".text"][2] == b"Axy"

    (tmp_path / "k.s").write_text('.include "k.s"')
    assert "nested deeper" in program(tmp_path / "k.s").diagnostics[0].message


def test_a_constant_that_is_set_later_is_no_distance():
    """llvm-mc takes it for an address, and leaves a relocation."""
    (placed,) = program("s_mov_b32 s0, later\nlater = 1234").accepted().instructions
    assert placed.data[4:] == (1234).to_bytes(4, "little")


def test_variables_that_double_are_worked_out_once():
    text = "x = later\n.rept 40\nx = x - x + x\n.endr\n.long x\nlater = 5"
    assert loaded_sections(program(text).object_file())[".text"][2] == bytes([5, 0, 0, 0])
