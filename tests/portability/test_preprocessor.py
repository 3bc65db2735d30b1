"""Our preprocessor against clang's, token for token."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drylane import DrylaneError
from drylane.portability.c_source.preprocessor import Preprocessed, Project
from drylane.portability.c_source.tokens import pieces_of
from drylane.support import limits
from drylane.support.files import read_source, source_of
from drylane.target import Target

from support import run_oracle

HIP = ("-xhip", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--target=x86_64-linux-gnu", "-w")


def preprocess(source, chip="gfx942", defines=(), include_dirs=()):
    source = source_of(source) if isinstance(source, str) else read_source(source)
    return Preprocessed(Project("hip", defines, include_dirs), source, Target.parse(chip))


def words(source, **options):
    return [token.text for token in preprocess(source, **options).tokens]


def clangs_words(text, *flags, chip="gfx942"):
    command = ("clang-22", *HIP, "-std=c++20", f"--offload-arch={chip}", *flags, "-E", "-P", "-")
    pieces = pieces_of(source_of(run_oracle(*command, input=text).stdout))
    return [token.text for piece in pieces if isinstance(piece, list) for token in piece]


MACROS = r"""
#define ONE 1
#define SELF SELF + ONE
#define PING PONG
#define PONG PING
#define CAT(a, b) a ## b
#define XCAT(a, b) CAT(a, b)
#define CAT3(a, b, c) a##b##c
#define STR(x) #x
#define TWICE(x) x x
#define APPLY(f, ...) f(__VA_ARGS__)
#define GNU(f, rest...) h(f, ## rest)
#define OPT(a, ...) h(a __VA_OPT__(, (x) ,) __VA_ARGS__)
#define NONE()
#define SPACED (x)
#define LONG(a) a + \
  a
#define f(a) a*g
#define g(a) f(a)
SELF PING CAT(ON, E) CAT(ONE, 2) XCAT(ONE, 2) CAT(, x) CAT(x, ) CAT3(a, , c) CAT3(, , )
STR(ONE) TWICE(TWICE(ONE)) TWICE TWICE((a, b)) APPLY(CAT, a, b) APPLY(TWICE, APPLY(STR, z))
GNU(1) GNU(1, 2, 3) OPT(1) OPT(1, 2) NONE() SPACED(1) LONG(2) f(2)(9)
TWICE(
#if ONE
  yes
#else
  no
#endif
)
#undef ONE
ONE
#pragma push_macro("STR")
#undef STR
STR(a)
#pragma pop_macro("STR")
STR(a)
"""
LEXING = r"""
a // comment \
continued
b /* one
#error two */ c "str // not \" comment" 'x' '\'' R"x(raw )" /*
#error no
)x" 1'000'000 0x1p-3 spl\
it
  #  if 0
it's not closed
#   error no
/* comment */ # else
d
#endif
#
"""
BRANCHES = """
#define HAS(x) defined(x)
#define EMPTY
#ifdef NOPE
a
#elifdef EMPTY
b
#else
c
#endif
#if 0
# if 1
d
# else
e
# endif
#elif defined EMPTY && !defined(NOPE) && (NOPE + 1)
f
#elif 1
g
#endif
#if defined(__has_builtin) && __has_builtin(__builtin_expect) and not __has_include(<no/such.h>)
h
#endif
#if __has_builtin(__builtin_amdgcn_no_such) || __has_builtin(__builtin_nvvm_fabs) || false
i
#endif
#if -1 > 0u && 'a' == 97 && 010 == 8 && 0b11 == 3 && (1 || 1 / 0) && true
j
#endif
#if __HIP_DEVICE_COMPILE__ && __clang_major__ >= 22
k
#endif
#if defined(__gfx942__) && __GFX9__ && __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)
cdna __amdgcn_processor__
#elif __GFX11__ && !__AMDGCN_CUMODE__
rdna
#endif
"""


@pytest.mark.parametrize("text", [MACROS, LEXING, BRANCHES], ids=["macros", "lexing", "branches"])
@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
def test_the_output_is_clangs(text, chip):
    assert words(text, chip=chip) == clangs_words(text, chip=chip)


def test_headers_and_options(tmp_path):
    files = {
        "first/a.h": '#pragma once\nfirst_a\n#include_next <a.h>\n#include "beside.h"',
        "first/beside.h": "beside",
        "second/a.h": "second_a\n#include <a.h>",
        "second/b.h": "#ifndef B\n#define B(x) [x]\n#include <b.h>\n#endif",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    text = '#include <a.h>\n#include "a.h"\n#define H <b.h>\n#include H\nB(N) M F(2)'
    folders, defines = [str(tmp_path / "first"), str(tmp_path / "second")], ["N=3", "M", "F(x)=x+x"]
    flags = [*(f"-I{folder}" for folder in folders), *(f"-D{define}" for define in defines)]
    assert words(text, defines=defines, include_dirs=folders) == clangs_words(text, *flags)


NUMBERS = st.sampled_from(["0", "1", "2", "7", "3u", "0x7fffffff", "0xffffffffffffffff", "NOPE"])
SIGNS = st.sampled_from(
    ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
)
EXPRESSIONS = st.recursive(
    NUMBERS,
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, SIGNS, inner),
        st.builds("{} ({})".format, st.sampled_from("-~!"), inner),
        st.builds("({} {})".format, inner, st.sampled_from(["/ 3", "% -3", "<< 2", ">> 1"])),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
    ),
    max_leaves=8,
)


@settings(max_examples=5)
@given(st.lists(EXPRESSIONS, min_size=40, max_size=40))
def test_conditions_have_clangs_values(expressions):
    text = "".join(
        f"#if {e}\nt{n}\n#endif\n#if ({e}) < 0\nn{n}\n#endif\n#if ({e}) & 4\nb{n}\n#endif\n"
        for n, e in enumerate(expressions)
    )
    assert words(text) == clangs_words(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n#if 1\n", "2:2: error: #if without #endif"),
        ("#else", "1:2: error: #else without #if"),
        ("a /* b", "1:3: error: unterminated /\\* comment"),
        ("#define", "#define needs a macro name"),
        ("#define F(a", "missing '\\)'"),
        ("#define F(a) a\nF((", "2:1: error: unterminated call of the macro 'F'"),
        ("#define F(a) a\n" + "F(" * 300 + ")" * 300, "nest deeper than the limit"),
    ],
)
def test_broken_source_is_an_error_with_its_place(text, message):
    with pytest.raises(DrylaneError, match=message):
        preprocess(text)


@pytest.mark.parametrize(
    "doubling",
    ["#define M{0} M{1} M{1}", "#define M{0}(x) M{1}(x x)", "#define M{0}(x) M{1}(x##x)"],
)
def test_macros_that_double_stop_at_a_limit(doubling, monkeypatch):
    monkeypatch.setattr(limits, "MACRO_TOKENS", 10_000)
    text = "\n".join([*(doubling.format(n, n + 1) for n in range(60)), "M0(a)"])
    with pytest.raises(DrylaneError, match=r"61:1: error: macros expand to more than the limit"):
        preprocess(text)


def test_a_header_that_includes_itself_stops_at_a_limit(tmp_path):
    (tmp_path / "a.h").write_text('#include "a.h"\n#include "a.h"\n')
    with pytest.raises(DrylaneError, match=r"a\.h:1:2: error: #include goes beyond the limit"):
        preprocess(tmp_path / "a.h")


@pytest.mark.parametrize("condition", ["", "1 +", "(1", "1.5", "(" * 999])
def test_a_condition_that_cannot_be_evaluated_is_false_with_a_note(condition):
    done = preprocess(f"#if {condition}\na\n#else\nb\n#endif")
    assert [token.text for token in done.tokens] == ["b"]
    assert "cannot evaluate this #if" in done.notes[0].message


def test_the_call_of_an_unknown_macro_is_zero_with_a_note():
    done = preprocess("#if AT_LEAST(6, (2)) || __gfx942__\na\n#endif")
    assert [token.text for token in done.tokens] == ["a"]
    assert "'AT_LEAST' is not defined" in done.notes[0].message


PIECES = [
    "\n#define ", "\n#undef ", "\n#if ", "\n#ifdef ", "\n#else", "\n#endif", "\n#include ", "\n",
    "\\\n", "(", ")", ",", "##", "#", "...", "F", "F(", "x", " ", '"', "'", "/*",
    "__VA_ARGS__", "__VA_OPT__", "defined", "__has_include",
]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=25))
@settings(max_examples=200)
def test_no_text_gives_another_exception(pieces):
    try:
        done = preprocess("".join(pieces))
    except DrylaneError as error:
        assert error.diagnostics[0].line
    else:
        assert all(token.text for token in done.tokens)
