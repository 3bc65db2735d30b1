"""`drylane mc` as a command: its files, its streams and its status."""

import tracemalloc

import pytest

from drylane.cli import main
from drylane.isa import byte_text

from support import run_drylane
from support.mc import drylane_mc

TEXT = "; café\nx = 4\n\nbuffer_load_dword v1, off, s[4:7], 0 offset:x // é\nbuffer_wbinvl1\n"
LISTING = ".set x, 4\n\n\tbuffer_load_dword v1, off, s[4:7], 0 offset:4\n\tbuffer_wbinvl1\n"
FLUSH = "0x00,0x00,0xf8,0xe0,0x00,0x00,0x00,0x00"
SAVED = {
    "utf-8": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "no last newline": lambda text: text.rstrip().encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(save, tmp_path, capsys):
    path = tmp_path / "my kérnel.s"
    path.write_bytes(save(TEXT))
    assert drylane_mc(capsys, path, "--chipset", "gfx900") == (0, LISTING, "")
    path.write_bytes(save(f"# café\n{FLUSH.replace(',', ' ')}\n"))
    assert drylane_mc(capsys, path, "-mcpu=gfx900", "-disassemble") == (0, "\tbuffer_wbinvl1\n", "")


def test_standard_input_and_the_lines_after_a_bad_one():
    done = run_drylane("mc", "-mcpu=tonga", input="buffer_gl0_inv\nbuffer_wbinvl1\n")
    assert (done.returncode, done.stdout) == (1, "\tbuffer_wbinvl1\n")
    assert done.stderr.startswith("<stdin>:1:1: error: buffer_gl0_inv is not available on gfx802")


def test_the_output_file_is_whole_or_untouched(tmp_path, capsys):
    path, output = tmp_path / "k.s", tmp_path / "out.s"
    path.write_text(TEXT, "utf-8")
    assert drylane_mc(capsys, path, "-mcpu=gfx900", "-o", str(output)) == (0, "", "")
    assert drylane_mc(capsys, path, "-mcpu=gfx1100", "-o", str(output)).status == 1
    assert drylane_mc(capsys, tmp_path / "absent.s", "-o", str(output)).status == 1
    assert output.read_text() == LISTING
    assert sorted(tmp_path.iterdir()) == [path, output]


def test_names_from_the_input_cannot_drive_a_terminal(tmp_path, capsys):
    path = tmp_path / "k.s"
    path.write_bytes(b'"a\x1b[2J\xff": \x1b[31m\n.set "b\x07", c+\x1b\nbuffer_wbinvl1 \x00\xfe\n')
    printed = drylane_mc(capsys, path)
    assert printed.lines_with("error") == [1, 2, 3]
    assert printed.out.startswith('"a\\x1b[2J')
    assert "".join((printed.out + printed.err).split()).isprintable()


def test_gfx6_disassembles_though_llvm_does_not(tmp_path, capsys):
    path = tmp_path / "k.txt"
    path.write_text("0x04 0x80 0x30 0xe0 0x02 0x01 0x01 0x01")
    expected = "\tbuffer_load_dword v1, v[2:3], s[4:7], s1 addr64 offset:4\n"
    assert drylane_mc(capsys, path, "-mcpu=tahiti", "-disassemble").out == expected


@pytest.mark.parametrize("count", [1, 5000])
@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_bad_word_is_placed_and_passed_over(count, separator, tmp_path, capsys):
    path = tmp_path / "k.txt"
    before = f"{FLUSH}{separator}" * count
    path.write_text(f"{before}  0xff,0xff,\n0xff,0xff\n{FLUSH}\n0x00\n")
    printed = drylane_mc(capsys, path, "-mcpu=gfx900", "-disassemble")
    assert (printed.status, printed.out) == (0, "\tbuffer_wbinvl1\n" * (count + 1))
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 3
    assert printed.err.startswith(f"{path}:{line}:{column}: warning: invalid instruction encoding")
    assert printed.lines_with("warning") == [line, line + 3]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0x100", "1:1: error: '0x100' is not a byte"),
        ("0x00,0x0g", "1:6: error: '0x0g' is not a byte"),
        ("0x00;0x01", "1:1: error: '0x00;0x01' is not a byte"),
        ("0 zz", "1:3: error: 'zz' is not a byte"),
        ("]", "1:1: error: this ']' has no '['"),
        ("[[", "1:2: error: blocks cannot nest"),
        ("[", "error: the last '[' has no ']'"),
    ],
)
def test_text_that_is_not_bytes(text, words, tmp_path, capsys):
    path = tmp_path / "k.txt"
    path.write_text(text)
    printed = drylane_mc(capsys, path, "-mcpu=gfx900", "-disassemble")
    assert printed.status == 1
    assert words in printed.err


def test_wrong_flags(tmp_path, capsys):
    path = tmp_path / "k.s"
    path.write_text("buffer_wbinvl1\n")
    assert "Invalid chipset name: gfx9x" in drylane_mc(capsys, path, "-mcpu=gfx9x").err
    assert "gfx000 stands for no chip" in drylane_mc(capsys, path, "-mcpu=gfx000").err
    unknown = drylane_mc(capsys, path, "-mattr=+wavefrontsize46", "-filetype=null")
    assert (unknown.status, unknown.out) == (0, "")
    assert "did you mean wavefrontsize" in unknown.err
    with pytest.raises(SystemExit) as raised:
        main(["mc", "-triple=x86_64", str(path)])
    assert raised.value.code == 2


def test_mattr_cannot_add_a_field_to_the_encoding(tmp_path, capsys):
    path = tmp_path / "k.s"
    path.write_text("buffer_load_dword v1, off, s[4:7], s0 dlc\n")
    printed = drylane_mc(capsys, path, "-mcpu=gfx900", "-mattr=+vscnt")
    assert "1:39: error: buffer_load_dword takes no dlc on gfx900" in printed.err


def test_an_endless_line_is_refused(tmp_path, capsys):
    path = tmp_path / "k.s"
    path.write_text("\n" + "x" * (byte_text.LINE_CHARACTERS + (1 << 17)))
    printed = drylane_mc(capsys, path, "-disassemble")
    assert ":2:1: error: the line is longer than the limit" in printed.err


def test_memory_does_not_grow_with_the_bytes(tmp_path, monkeypatch):
    for name in ("memo.CAPACITY", "printing._INSTRUCTIONS_KEPT"):
        monkeypatch.setattr(f"drylane.isa.{name}", 256)
    monkeypatch.setattr("drylane.isa.byte_text._BATCH_CHARACTERS", 4096)
    line = "0x00 0x00 0xd8 0xd8 {:#04x} 0x00 0x00 {:#04x}\n"
    path, peaks = tmp_path / "k.txt", []
    for count in (10, 1000, 8000):
        path.write_text("".join(line.format(*divmod(n, 256)) for n in range(count)))
        tracemalloc.start()
        assert main(["mc", "-mcpu=gfx1200", "-disassemble", str(path), "-o", f"{path}.s"]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_an_object_file_with_includes_and_defined_symbols(tmp_path, capsys):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "pause.inc").write_text(".macro pause\ns_nop N\n.endm\n")
    path, output = tmp_path / "k.s", tmp_path / "k.o"
    path.write_text('.include "pause.inc"\ntop: pause\ns_branch top\n')
    flags = "-mcpu=gfx942", "-filetype=obj", "-I", str(tmp_path / "parts"), "-defsym=N=3"
    assert drylane_mc(capsys, path, *flags, "-o", str(output)) == (0, "", "")
    assert bytes.fromhex("030080bf feff82bf") in output.read_bytes()
    path.write_text("s_branch nowhere\n")
    assert drylane_mc(capsys, path, *flags, "-o", str(output)).lines_with("error") == [1]
